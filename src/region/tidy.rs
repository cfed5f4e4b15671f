//! Removes what no region has for its root: dead code, needless phis, and branches that choose nothing.

use super::Survey;
use super::survey::MAX_INCOMING;
use crate::Change;
use crate::cost::{Cost, CostModel, Operation, Place};
use crate::ir::function::{Edit, Exit, Function, Origin, Phi, Replacement};
use crate::ir::{Constant, Id, Node, Op, Term};

impl<'a> Survey<'a> {
    pub fn tidy(&self, costs: &dyn CostModel) -> Vec<Change> {
        let (function, is_live) = (self.function, &self.is_live);
        let constant = |value: Id, constant: Constant| {
            let mut term = Term::default();
            term.push_constant(constant);
            (value, term)
        };
        let is_instruction = |value: Id| function.info(value).origin == Origin::Instruction;
        // Deleting these takes along all that only they use.
        let dead = function.values.iter().filter(|&(id, node)| {
            let is_last =
                if node.op == Op::Input { function.phi(id).is_some() } else { function.info(id).uses == 0 };
            !is_live[usize::from(id)] && is_instruction(id) && is_last
        });
        let mut found: Vec<_> = dead.map(|(id, node)| constant(id, Constant::poison(node.ty))).collect();
        for block in &function.blocks {
            if let Exit::Branch(condition) = block.exit
                && block.successors[0] == block.successors[1]
                && self.is_used_once(condition)
            {
                found.push(constant(condition, Constant::bool(false)));
            }
        }
        for phi in function.phis.iter().filter(|phi| is_live[usize::from(phi.value)]) {
            let ty = function.values[phi.value].ty;
            if let Some(bits) = self.facts_of(phi.value).as_constant().filter(|_| !ty.is_ptr()) {
                found.push(constant(phi.value, Constant::splat(ty, bits)));
            } else if let Some(value) = self.only_value(phi) {
                let mut term = Term::default();
                term.push(Node::input(ty, value.into()));
                found.push((phi.value, term));
            } else if ty.is_int() {
                found.extend(
                    self.settled_on_edges(phi)
                        .map(|(value, bits)| constant(value, Constant::splat(ty, bits))),
                );
            }
        }
        found.into_iter().map(|(root, term)| self.change(root, term, costs)).collect()
    }

    fn is_used_once(&self, value: Id) -> bool {
        let info = self.function.info(value);
        info.uses == 1 && info.origin == Origin::Instruction && !self.function.values[value].args().is_empty()
    }

    /// The value that a phi only passes on. One that carries a value out of its loop stays, since
    /// other passes count on that form.
    fn only_value(&self, phi: &Phi) -> Option<Id> {
        let mut others = phi.incoming.iter().map(|&(_, value)| value).filter(|&value| value != phi.value);
        let first = others.next().filter(|&first| others.all(|value| value == first))?;
        let (info, block) = (self.function.info(first), self.function.info(phi.value).block);
        let leaves_loop = self
            .flow
            .loop_header(info.block)
            .is_some_and(|header| Some(header) != self.flow.loop_header(block));
        (!leaves_loop && self.precedes(first, block)).then_some(first)
    }

    /// The operations that only `phi` uses, and that are constant on the edge that brings them.
    fn settled_on_edges(&self, phi: &'a Phi) -> impl Iterator<Item = (Id, u128)> {
        let sole = self.incoming(phi).take(MAX_INCOMING).filter(|&(_, value)| self.is_used_once(value));
        sole.filter_map(|(edge, value)| Some((value, self.along(edge, value, value, 1).as_constant()?)))
    }

    fn change(&self, root: Id, term: Term, costs: &dyn CostModel) -> Change {
        let values = &self.function.values;
        let is_priced = !matches!(values[root].op, Op::Input | Op::Hedge);
        let before: Cost =
            if is_priced { costs.cost(&Operation::in_term(values, root, Place::default())) } else { 0 };
        let edit =
            Edit { root, replacement: Replacement::Term(term), frozen: Vec::new(), rewired: Vec::new() };
        Change { edit, before, after: 0, rewrite: None, permutes: Vec::new() }
    }
}

/// Which values something other than operations and phis depends on.
pub fn live_values(function: &Function) -> Vec<bool> {
    let mut outer_uses: Vec<u32> = function.info.iter().map(|info| info.uses).collect();
    let operands = function.values.nodes().iter().flat_map(Node::args);
    for &used in operands.chain(function.phis.iter().flat_map(|phi| &phi.incoming).map(|(_, value)| value)) {
        outer_uses[usize::from(used)] = outer_uses[usize::from(used)].saturating_sub(1);
    }
    let mut is_live: Vec<bool> = outer_uses.iter().map(|&uses| uses > 0).collect();
    let mut pending: Vec<Id> = (0..is_live.len()).filter(|&value| is_live[value]).map(Id::from).collect();
    while let Some(value) = pending.pop() {
        let node = &function.values[value];
        let phi = (node.op == Op::Input).then(|| function.phi(value)).flatten();
        for &used in
            node.args().iter().chain(phi.iter().flat_map(|phi| &phi.incoming).map(|(_, value)| value))
        {
            if !std::mem::replace(&mut is_live[usize::from(used)], true) {
                pending.push(used);
            }
        }
    }
    is_live
}
