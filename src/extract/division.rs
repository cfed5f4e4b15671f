//! Which fresh divisions add no undefined behaviour.
//!
//! The hypothesis may be false at run time, so the e-graph's facts cannot show this. What can is that
//! the problem's own divisions have run before the root.

use super::Extractor;
use super::choice::{Choices, Source};
use crate::ir::{Id, Node, Op, int_min, low_bits};
use crate::region::{Problem, Role};

pub struct Divisions<'a> {
    problem: &'a Problem,
    /// The problem's nodes that are neither zero nor poison in any lane.
    nonzero: Vec<Id>,
}

fn is_signed(op: Op) -> bool {
    matches!(op, Op::SDiv | Op::SRem)
}

/// The arm of a select whose other arm is zero.
fn other_than_zero<'n>(problem: &Problem, node: &'n Node) -> Option<&'n [Id]> {
    let is_zero = |arm| problem.term.constant(node.arg(arm)).is_some_and(|arm| arm.as_splat() == Some(0));
    let zero = [1, 2].into_iter().find(|&arm| node.op == Op::Select && is_zero(arm))?;
    Some(std::slice::from_ref(&node.args()[3 - zero]))
}

/// The operand of `division` that is a fresh select on an input, and that input. With the input frozen,
/// the division is one of two.
pub fn chosen_operand(division: &Node, choices: &Choices<'_>) -> Option<(usize, Id)> {
    let condition = |position: usize| {
        let operand = &choices[division.arg(position)];
        let is_fresh_select = operand.node.op == Op::Select && matches!(operand.source, Source::Fresh { .. });
        let condition = is_fresh_select.then(|| operand.node.arg(0))?;
        (choices[condition].node.op == Op::Input).then_some((position, condition))
    };
    division.op.can_trap().then(|| condition(1).or(condition(0)))?
}

impl<'a> Divisions<'a> {
    pub fn new(problem: &'a Problem) -> Divisions<'a> {
        let mut nonzero = Vec::new();
        for (id, node) in problem.term.iter().rev() {
            let operands = match node.op {
                Op::ZExt | Op::SExt | Op::Trunc | Op::Abs | Op::Mul | Op::And => node.args(),
                Op::Shl | Op::LShr | Op::AShr => &node.args()[..1],
                Op::Insert => &node.args()[1..2],
                _ => &[],
            };
            let operands = other_than_zero(problem, node).unwrap_or(operands);
            if !operands.is_empty() && nonzero.contains(&id) {
                nonzero.extend(operands);
            }
            nonzero.extend(node.op.can_trap().then(|| node.arg(1)));
        }
        Divisions { problem, nonzero }
    }

    /// `division`'s operands are choices.
    pub fn is_safe(&self, division: &Node, choices: &Choices<'_>) -> bool {
        let Some((position, _)) = chosen_operand(division, choices) else {
            return self.is_safe_as_it_is(division, choices);
        };
        choices[division.arg(position)].node.args()[1..].iter().all(|&arm| {
            let mut case = *division;
            case.args_mut()[position] = arm;
            self.is_safe_as_it_is(&case, choices)
        })
    }

    fn is_safe_as_it_is(&self, division: &Node, choices: &Choices<'_>) -> bool {
        let [dividend, divisor] = [0, 1].map(|position| division.arg(position));
        let width = division.ty.width();
        let avoids = |id, bits| {
            choices.constant(id).is_some_and(|c| c.lanes().all(|lane| lane.is_some_and(|lane| lane != bits)))
        };
        let is_same =
            |a: Id, b: Id| a == b || choices.constant(a).is_some_and(|a| Some(a) == choices.constant(b));
        let was_divisor = |old: Id| {
            is_same(old, divisor)
                || other_than_zero(self.problem, &self.problem.term[old]) == Some(&[divisor])
        };
        let has_run =
            |old: &Node| is_signed(old.op) && is_same(old.arg(0), dividend) && was_divisor(old.arg(1));
        (avoids(divisor, 0) || self.is_nonzero(divisor, choices))
            && (!is_signed(division.op)
                || avoids(divisor, low_bits(width))
                || avoids(dividend, int_min(width))
                || self.problem.term.nodes().iter().any(has_run))
    }

    fn is_nonzero(&self, id: Id, choices: &Choices<'_>) -> bool {
        let node = &choices[id].source.flagged(choices[id].node);
        self.nonzero.contains(&id)
            || matches!(node.op, Op::ZExt | Op::SExt)
                && node.flags.is_empty()
                && self.is_nonzero(node.arg(0), choices)
            || self.takes_nonzero_lanes(node, choices)
    }

    fn takes_nonzero_lanes(&self, node: &Node, choices: &Choices<'_>) -> bool {
        let (Op::Shuffle | Op::Extract, [sources @ .., indices]) = (node.op, node.args()) else {
            return false;
        };
        let lanes = choices[sources[0]].node.ty.lane_count() as u128;
        let takes_from = |index: u128| sources.get(usize::try_from(index / lanes).ok()?);
        let is_nonzero = |index: Option<u128>| {
            index.and_then(takes_from).is_some_and(|source| self.nonzero.contains(source))
        };
        choices.constant(*indices).is_some_and(|indices| indices.lanes().all(is_nonzero))
    }

    /// `division` made safe by keeping the problem's own nodes for the operands of `member`.
    pub fn with_original_operands(
        &self,
        division: &Node,
        member: &Node,
        extractor: &Extractor<'_>,
    ) -> Option<Node> {
        let originals = |position: usize| {
            let is_operand = move |&id: &Id| {
                self.problem.role(id) != Role::Part
                    && extractor.graph.find(extractor.lowered.id(id)) == member.arg(position)
            };
            [division.arg(position)]
                .into_iter()
                .chain((0..self.problem.term.len()).map(Id::from).filter(is_operand))
        };
        let pairs = originals(0).flat_map(|dividend| originals(1).map(move |divisor| [dividend, divisor]));
        let mut nodes =
            pairs.map(|args| Node::new(division.op, division.ty, &args).with_flags(division.flags));
        nodes.find(|node| self.is_safe(node, &extractor.choices))
    }
}
