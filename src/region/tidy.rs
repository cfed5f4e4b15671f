//! The edits that follow from the shape of a function alone: dead code, needless phis and branches,
//! and comparisons that each way into a block has decided.

use super::Survey;
use super::conditions::Edge;
use super::survey::MAX_INCOMING;
use crate::Change;
use crate::analysis::decide;
use crate::cost::{Cost, CostModel, Operation, Place};
use crate::ir::function::{Edit, Exit, Origin, Phi, Replacement, Usage};
use crate::ir::{Constant, Id, Node, Op, Term, Type};

/// How far up the dominator tree a merge is looked for, and how many edges it may have.
const MERGE_DISTANCE: usize = 3;
const MAX_MERGED: usize = 4;

fn constant(constant: Constant) -> Replacement {
    let mut term = Term::default();
    term.push_constant(constant);
    Replacement::Term(term)
}

impl<'a> Survey<'a> {
    pub fn tidy(&self, costs: &dyn CostModel) -> Vec<Change> {
        let (function, mut found) = (self.function, Vec::new());
        for (id, node) in function.values.iter() {
            let info = function.info(id);
            if info.origin != Origin::Instruction {
                continue;
            }
            if !self.is_live[usize::from(id)] {
                // Deleting these takes along all that only they use.
                let is_last = if node.op == Op::Input { function.phi(id).is_some() } else { info.uses == 0 };
                found.extend(is_last.then(|| (id, constant(Constant::poison(node.ty)))));
            } else if let Some(frozen) =
                function.thawed(id).and_then(|operand| function.values.constant(operand))
            {
                found.push((id, constant(frozen.filled())));
            } else if function.is_settled(id) {
                continue;
            } else if node.op.is_comparison() && node.ty == Type::BOOL && self.is_thorough {
                found.extend(self.decided_at_merge(id).map(|answer| (id, constant(Constant::bool(answer)))));
            } else if info.usage == Usage::Branch && costs.counts_ir() {
                // A code generator swaps targets as it sees fit.
                found.extend(self.opposite(node).map(|opposite| (id, Replacement::Swapped(opposite))));
            }
        }
        for block in &function.blocks {
            if let Exit::Branch(condition) = block.exit
                && block.successors[0] == block.successors[1]
                && self.is_used_once(condition)
            {
                found.push((condition, constant(Constant::bool(false))));
            }
        }
        for phi in function.phis.iter().filter(|phi| self.is_live[usize::from(phi.value)]) {
            let ty = function.values[phi.value].ty;
            if self.is_thorough
                && !ty.is_ptr()
                && let Some(bits) = self.facts_of(phi.value).as_constant()
            {
                found.push((phi.value, constant(Constant::splat(ty, bits))));
            } else if let Some(value) = self.only_value(phi, costs.counts_ir()) {
                let mut term = Term::default();
                term.push(Node::input(ty, value.into()));
                found.push((phi.value, Replacement::Term(term)));
            } else if ty.is_int() && self.is_thorough && !function.is_settled(phi.value) {
                let settled = self.settled_on_edges(phi);
                found.extend(settled.map(|(value, bits)| (value, constant(Constant::splat(ty, bits)))));
            }
        }
        found.into_iter().map(|(root, replacement)| self.change(root, replacement, costs)).collect()
    }

    /// What `node` is the `not` of.
    fn opposite(&self, node: &Node) -> Option<Id> {
        let is_true =
            |position| self.function.values.constant(node.arg(position)) == Some(&Constant::bool(true));
        let position = (node.op == Op::Xor).then(|| (0..2).find(|&position| is_true(1 - position)))??;
        Some(node.arg(position)).filter(|&value| self.function.info(value).origin != Origin::Part)
    }

    /// The answer of a comparison with a constant, if all edges into the nearest merge above give the same.
    fn decided_at_merge(&self, comparison: Id) -> Option<bool> {
        let (values, node) = (&self.function.values, &self.function.values[comparison]);
        let position = (0..2).find(|&position| values[node.arg(1 - position)].op == Op::Const)?;
        let value = Some(node.arg(position)).filter(|&value| self.conditions.speak_of(value))?;
        let block = self.function.info(comparison).block;
        let above = std::iter::successors(Some(block), |&block| Some(self.flow.immediate_dominator(block)));
        let to = above.take(MERGE_DISTANCE).find(|&block| self.flow.predecessors(block).len() > 1)?;
        let sources = self.flow.predecessors(to);
        if sources.len() > MAX_MERGED || !self.precedes(value, to) {
            return None;
        }
        let mut answers = sources.iter().map(|&from| {
            let mut operands = [*self.facts_of(node.arg(1 - position)); 2];
            operands[position] = self.along(Edge { from, to }, value, value, 0);
            decide(node.op, node.flags, &operands[0], &operands[1])
        });
        answers.next()?.filter(|&first| answers.all(|answer| answer == Some(first)))
    }

    fn is_used_once(&self, value: Id) -> bool {
        let info = self.function.info(value);
        info.uses == 1 && info.origin == Origin::Instruction && !self.function.values[value].args().is_empty()
    }

    /// The value that a phi only passes on. Unless it `may_leave_loops`, a phi that carries a value out
    /// of its loop stays, since other passes count on that form.
    fn only_value(&self, phi: &Phi, may_leave_loops: bool) -> Option<Id> {
        let mut others = phi.incoming.iter().map(|&(_, value)| value).filter(|&value| value != phi.value);
        let first = others.next().filter(|&first| others.all(|value| value == first))?;
        let [from, to] = [self.function.info(first).block, self.block_of(phi)];
        let stays_inside =
            self.flow.loop_header(from).is_none_or(|header| Some(header) == self.flow.loop_header(to));
        ((stays_inside || may_leave_loops) && self.precedes(first, to)).then_some(first)
    }

    /// The operations that only `phi` uses, and that are constant on the edge that brings them.
    fn settled_on_edges(&self, phi: &'a Phi) -> impl Iterator<Item = (Id, u128)> {
        let sole = self.incoming(phi).take(MAX_INCOMING).filter(|&(_, value)| self.is_used_once(value));
        sole.filter_map(|(edge, value)| Some((value, self.along(edge, value, value, 1).as_constant()?)))
    }

    fn change(&self, root: Id, replacement: Replacement, costs: &dyn CostModel) -> Change {
        let values = &self.function.values;
        let is_priced = !matches!(values[root].op, Op::Input | Op::Hedge);
        let before: Cost =
            if is_priced { costs.cost(&Operation::in_term(values, root, Place::default())) } else { 0 };
        Change::new(Edit::new(root, replacement), before, 0)
    }
}
