//! A bounded prover of conditions from other conditions.
//!
//! Values become linear forms over exact integers, in which a sum that may wrap is off by a variable
//! multiple of `2^width`. So signed and unsigned views, different widths and overflow all meet in
//! one system, which a simplex with case splits refutes. Other operations add the inequalities that
//! they obey. As everywhere in the analyses, an answer means "this, or poison".

mod conditions;
mod encoder;
mod linear;
mod operations;
mod search;
mod simplex;

use encoder::Encoder;
use search::Search;

use super::Facts;
use crate::ir::{Id, Node, Op, Type};

/// Values, each with the nodes that are exactly equal to it.
pub trait Graph {
    /// The one id that stands for all that are equal to `value`.
    fn canonical(&self, value: Id) -> Id {
        value
    }

    fn nodes(&self, value: Id) -> impl Iterator<Item = Node>;

    fn facts(&self, value: Id) -> &Facts;

    fn ty(&self, value: Id) -> Type;
}

/// Something that is known, and is not poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    /// An `i1` node, which need not be in the graph, has this answer.
    Answer(Node, bool),
    /// An integer node equals this value.
    Equal(Node, Id),
}

impl Given {
    pub fn node(&self) -> &Node {
        let (Given::Answer(node, _) | Given::Equal(node, _)) = self;
        node
    }
}

/// A node that stands for the condition `value` itself.
pub fn condition(value: Id) -> Node {
    Node::hedge(Type::BOOL, value, 0)
}

/// An integer comparison of two values.
pub fn comparison(op: Op, a: Id, b: Id) -> Node {
    Node::new(op, Type::BOOL, &[a, b])
}

/// The answer to `question` in each lane in which `given` hold, if it is found within `steps`.
pub fn decide(graph: &impl Graph, given: &[Given], question: &Node, steps: usize) -> Option<bool> {
    first_proved(graph, given, question, [true, false], steps)
}

/// Whether `question` is shown to be true within `steps`.
pub fn proves(graph: &impl Graph, given: &[Given], question: &Node, steps: usize) -> bool {
    first_proved(graph, given, question, [true], steps).is_some()
}

fn first_proved<const N: usize>(
    graph: &impl Graph,
    given: &[Given],
    question: &Node,
    answers: [bool; N],
    mut steps: usize,
) -> Option<bool> {
    let mut encoder = Encoder::new(graph);
    encoder.visit_operands(question);
    given.iter().for_each(|given| encoder.assume(given));
    let denials = answers.map(|answer| (answer, encoder.case(|encoder| encoder.claim(question, !answer))));
    let (mut simplex, known) = encoder.finish();
    let is_proved = |(_, denial): &&_| Search::refutes(&mut simplex, [&known, denial], &mut steps);
    denials.iter().find(is_proved).map(|denial| denial.0)
}
