//! Puts comparisons to the prover of implied conditions, where it has a chance.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::graph::{Graph, Member, Reason};
use crate::analysis::Facts;
use crate::analysis::implied::{self, Given};
use crate::ir::{Constant, Id, Node, Op, Signature, Type};
use crate::region::Problem;

const MAX_FAILURES: usize = 6;
const MAX_GIVEN: usize = 32;

/// What a graph has to ask the prover, and to tell it.
#[derive(Clone, Debug, Default)]
pub struct Inquiry {
    /// The comparisons that the root depends on.
    questions: SmallVec<[Id; 4]>,
    /// Ids below this are those of the problem's own nodes.
    originals: usize,
    pub given: Vec<Given>,
    /// Disjoint sets of inputs, each of which facts tie together.
    ties: SmallVec<[u64; 4]>,
    /// The inputs of which something was assumed since the questions were last asked.
    pub unasked: u64,
    /// The guards that were not proved since then.
    failures: RefCell<Vec<Attempt>>,
}

/// A guard's family of rules, and its first and last variable.
type Attempt = (usize, Id, Id);

impl Inquiry {
    /// `ids` has the graph's id for each node of `problem`.
    pub fn new(problem: &Problem, ids: &[Id]) -> Inquiry {
        let mut questions: SmallVec<_> =
            problem.term.iter().filter(|(_, node)| is_question(node)).map(|(id, _)| id).collect();
        if !problem.facts.is_empty() && !questions.is_empty() {
            let is_needed = problem.term.cone([problem.root]);
            questions.retain(|&mut id| is_needed[usize::from(id)]);
        }
        questions.iter_mut().for_each(|id| *id = ids[usize::from(*id)]);
        let originals = ids.iter().max().map_or(0, |&last| usize::from(last) + 1);
        Inquiry { questions, originals, unasked: u64::MAX, ..Inquiry::default() }
    }

    /// `inputs`, and all that facts tie to them.
    pub fn group_of(&self, inputs: u64) -> u64 {
        self.ties.iter().filter(|&group| group & inputs != 0).fold(inputs, |all, group| all | group)
    }

    /// Runs `prove`, unless it has failed before or too many others have.
    pub fn attempt(&self, attempt: Attempt, prove: impl FnOnce() -> bool) -> bool {
        let mut failures = self.failures.borrow_mut();
        if failures.len() == MAX_FAILURES || failures.contains(&attempt) {
            return false;
        }
        let is_proved = prove();
        failures.extend((!is_proved).then_some(attempt));
        is_proved
    }
}

fn is_question(node: &Node) -> bool {
    matches!(node.op.signature(), Signature::Compare | Signature::Overflow)
}

fn with_all_flags(member: &Member) -> Node {
    member.node.with_flags(member.flags())
}

/// A graph, and beyond its ids some nodes that are only supposed.
pub struct Supposed<'a> {
    graph: &'a Graph,
    nodes: Vec<(Node, Facts)>,
}

impl<'a> Supposed<'a> {
    pub fn new(graph: &'a Graph) -> Supposed<'a> {
        Supposed { graph, nodes: Vec::new() }
    }

    pub fn add(&mut self, node: Node, facts: Facts) -> Id {
        self.nodes.push((node, facts));
        (self.graph.size() + self.nodes.len() - 1).into()
    }

    fn get(&self, value: Id) -> Option<&(Node, Facts)> {
        self.nodes.get(usize::from(value).checked_sub(self.graph.size())?)
    }

    /// Whether `condition`, which depends on these `inputs`, is shown to be true or poison.
    pub fn proves(&self, condition: Id, inputs: u64) -> bool {
        let question = self.get(condition).map_or(implied::condition(condition), |supposed| supposed.0);
        implied::proves(self, &self.graph.facts_about(inputs).0, &question, self.graph.guard_steps)
    }
}

impl implied::Graph for Supposed<'_> {
    fn canonical(&self, value: Id) -> Id {
        if self.get(value).is_some() { value } else { self.graph.find(value) }
    }

    fn nodes(&self, value: Id) -> impl Iterator<Item = Node> {
        let supposed = self.get(value).map(|supposed| supposed.0);
        let members = if supposed.is_some() { &[] } else { self.graph.members_of(value) };
        // What rules have added says the same again.
        let first = members.iter().map(|member| usize::from(member.id)).min().unwrap_or_default();
        let end = self.graph.inquiry.originals.max(first + 1);
        members.iter().filter(move |member| usize::from(member.id) < end).map(with_all_flags).chain(supposed)
    }

    fn facts(&self, value: Id) -> &Facts {
        self.get(value)
            .map_or_else(|| &self.graph.class(self.graph.find(value)).facts, |supposed| &supposed.1)
    }

    fn ty(&self, value: Id) -> Type {
        self.get(value).map_or_else(|| self.graph.class(value).ty, |supposed| supposed.0.ty)
    }
}

impl Graph {
    /// The value of a comparison, if that of its opposite is known.
    pub(super) fn opposed(&self, op: Op, a: Id, b: Id) -> Option<bool> {
        let (opposite, swaps) = op.negated()?;
        let args = if swaps { [b, a] } else { [a, b] };
        let class = self.lookup(Node::new(opposite, self.class(a).ty.condition(), &args))?;
        self.class(class).facts.as_constant().map(|value| value == 0)
    }

    /// Records that the condition `id` is poison or has this `answer`.
    pub(super) fn answer(&mut self, id: Id, answer: bool) {
        let answer = self.add_constant(Constant::splat(self.class(id).ty, answer.into()));
        self.refine(id, answer, Reason::Analysis("implied condition"));
    }

    /// Notes that the value of `member` has become known. Rules go on to spell it in other ways, which
    /// tell the prover nothing new.
    pub(super) fn note_fact(&mut self, member: &Member) {
        let (node, answer) =
            (with_all_flags(member), self.class(self.find(member.class)).facts.as_constant());
        let is_constant = |&arg: &Id| self.class(self.find(arg)).is_constant;
        let given = match (node.op, answer) {
            _ if self.inquiry.unasked == 0 || self.inquiry.given.len() == MAX_GIVEN => return,
            _ if !node.ty.is_bool() => Given::Equal(node, member.class),
            _ if self.is_plain_bound(&node) => return,
            // These have made facts of their operands.
            (Op::And, Some(1)) | (Op::Or, Some(0)) | (_, None) => return,
            (Op::And | Op::Or | Op::Xor, _) if node.args().iter().any(is_constant) => return,
            (Op::Select, _) if is_constant(&node.arg(0)) => return,
            (_, Some(answer)) => Given::Answer(node, answer == 1),
        };
        let support = self.support_of(&node);
        let group = self.inquiry.group_of(support);
        self.inquiry.ties.retain(|old| *old & support == 0);
        self.inquiry.ties.push(group);
        self.inquiry.given.push(given);
    }

    /// Asks about each open question that an assumption may bear on, and tells whether any was decided.
    pub(super) fn decide_comparisons(&mut self, steps: usize) -> bool {
        let unasked = std::mem::take(&mut self.inquiry.unasked);
        if unasked == 0 || self.is_contradictory {
            return false;
        }
        let unasked = self.inquiry.group_of(unasked);
        self.inquiry.failures.get_mut().clear();
        let decide = |&id: &Id| {
            let class = Some(self.find(id)).filter(|&class| self.constant(class).is_none())?;
            let member = self
                .members_of(class)
                .iter()
                .find(|member| !member.is_redundant && is_question(&member.node))?;
            let question =
                Some(with_all_flags(member)).filter(|node| self.support_of(node) & unasked != 0)?;
            Some((id, implied::decide(&Supposed::new(self), &self.prospects(&question)?, &question, steps)?))
        };
        let answers: Vec<_> = self.inquiry.questions.iter().filter_map(decide).collect();
        answers.iter().for_each(|&(id, answer)| self.answer(id, answer));
        !answers.is_empty()
    }
}
