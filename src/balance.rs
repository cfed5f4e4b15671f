//! Shortens chains of one associative operation by combining first the operands that arrive first.
//!
//! The work stays the same and only the wait changes, which the sum of costs that extraction minimizes
//! cannot tell. Nor can a region tell when its inputs arrive.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Change;
use crate::cost::{Architecture, Cost, Machine, Objective, Operation, Place, Price, Site, UNIT, estimate};
use crate::ir::function::{Edit, Function, Origin, Replacement, Usage, ValueInfo};
use crate::ir::{Id, Node, Op, Term};
use crate::region::Flow;

/// What eqfold does not look into is most often a load.
const LOAD: Cost = 4 * UNIT;

/// A value carried round a loop is as late as can be: whatever waits for it delays every later iteration.
const CARRIED: Cost = 1000 * UNIT;

/// Code generators balance short chains themselves.
const LEAST_GAIN: Cost = 3 * UNIT / 5;

const MOST_OPERANDS: usize = 64;

fn is_associative(node: &Node) -> bool {
    use Op::*;
    matches!(node.op, Add | And | Or | Xor | UMin | UMax | SMin | SMax) && !node.ty.is_bool()
}

struct Balancer<'a> {
    function: &'a Function,
    machine: &'a Machine,
    flow: Flow,
    /// For each value so far, the time from the start of its block until it is ready.
    ready: Vec<Cost>,
    /// By block. A chain that is done by the time that all its block is issued delays nothing.
    busy: Vec<Cost>,
}

/// Adds the changes that balance the chains of `function`. A block that `changes` touches waits.
pub fn plan(function: &Function, machine: &Machine, changes: &mut Vec<Change>) {
    if machine.objective != Objective::Cycles {
        return;
    }
    let (values, mut links) = (&function.values, Vec::<Id>::new());
    for (id, node) in values.iter().filter(|&(id, node)| is_associative(node) && !function.is_settled(id)) {
        let is_link = |&&arg: &&Id| {
            let (inner, outer) = (function.info(arg), function.info(id));
            values[arg].op == node.op
                && (inner.uses, inner.block) == (1, outer.block)
                && (inner.origin, outer.origin) == (Origin::Instruction, Origin::Instruction)
        };
        links.extend(node.args().iter().filter(is_link));
    }
    if links.is_empty() {
        return;
    }
    let (mut is_link, mut is_open) = (vec![false; values.len()], vec![false; function.blocks.len()]);
    for link in links {
        (is_link[usize::from(link)], is_open[function.info(link).block]) = (true, true);
    }
    changes.iter().for_each(|change| is_open[function.info(change.edit.root).block] = false);
    // Only what a chain waits for has to be timed.
    let mut is_timed = vec![false; values.len()];
    for (id, node) in values.iter().rev().filter(|&(id, _)| is_open[function.info(id).block]) {
        if is_timed[usize::from(id)] || node.args().iter().any(|&arg| is_link[usize::from(arg)]) {
            is_timed[usize::from(id)] = true;
            let near = node.args().iter().filter(|&&arg| function.info(arg).block == function.info(id).block);
            near.for_each(|&arg| is_timed[usize::from(arg)] = true);
        }
    }
    let (flow, busy) = (Flow::new(&function.blocks), issue_times(function, machine));
    let mut balancer = Balancer { function, machine, flow, ready: vec![0; values.len()], busy };
    for (id, node) in values.iter().filter(|&(id, _)| is_timed[usize::from(id)]) {
        balancer.ready[usize::from(id)] = balancer.arrival(id);
        if !is_link[usize::from(id)] && node.args().iter().any(|&arg| is_link[usize::from(arg)]) {
            changes.extend(balancer.balance(id, &is_link));
        }
    }
}

/// For each block, the time that it takes to issue its instructions.
fn issue_times(function: &Function, machine: &Machine) -> Vec<Cost> {
    let issue_width = if machine.table.architecture == Architecture::Arm { 3 } else { 4 };
    let mut times = vec![0; function.blocks.len()];
    // Addresses and extensions are most often part of a load.
    let is_issued = |&(info, node): &(&ValueInfo, &Node)| {
        info.origin == Origin::Instruction
            && info.usage != Usage::Address
            && (node.ty.is_vector() || !node.op.is_cast())
    };
    for (info, _) in function.info.iter().zip(function.values.nodes()).filter(is_issued) {
        times[info.block] += UNIT / issue_width;
    }
    times
}

/// Adds to a replacement one of the function's `values` as it is.
fn push_leaf(term: &mut Term, values: &Term, value: Id) -> Id {
    match values.constant(value) {
        Some(constant) => term.push_constant(constant.clone()),
        None => term.push(Node::input(values[value].ty, value.into())),
    }
}

impl Balancer<'_> {
    fn place(&self, id: Id) -> Place {
        Place { in_loop: self.flow.loop_header(self.function.info(id).block).is_some(), ..Place::default() }
    }

    fn latency(&self, id: Id) -> Cost {
        self.machine.price(&Operation::in_term(&self.function.values, id, self.place(id))).latency
    }

    /// When `value` is ready for `user`.
    fn ready_for(&self, value: Id, user: Id) -> Cost {
        let is_near = self.function.info(value).block == self.function.info(user).block;
        if is_near { self.ready[usize::from(value)] } else { 0 }
    }

    fn arrival(&self, id: Id) -> Cost {
        let (function, node) = (self.function, &self.function.values[id]);
        if let Some(latest) = node.args().iter().map(|&arg| self.ready_for(arg, id)).max() {
            return latest.saturating_add(self.latency(id));
        }
        let Some(phi) = function.phi(id) else {
            return if function.info(id).origin == Origin::Instruction && node.op == Op::Input {
                LOAD
            } else {
                0
            };
        };
        // A counter runs ahead of everything else.
        let counts = |step: &Node| {
            step.args().contains(&id)
                && step.args().iter().all(|&arg| arg == id || function.info(arg).origin == Origin::Outside)
        };
        let block = function.info(id).block;
        let is_carried = |&(from, value): &(usize, Id)| {
            self.flow.dominates(block, from) && !counts(&function.values[value])
        };
        if phi.incoming.iter().any(is_carried) { CARRIED } else { 0 }
    }

    /// When the chain that ends in `root` is done soon enough to delay nothing.
    fn deadline(&self, root: Id) -> Cost {
        match self.busy[self.function.info(root).block] {
            busy if self.ready[usize::from(root)] >= CARRIED => CARRIED + busy,
            // Vector operations take too long for a count of instructions to hide them, unless iterations overlap.
            _ if self.function.values[root].ty.is_vector() => 0,
            // A tree holds more registers, so in straight code it has to win clearly.
            busy => busy + busy / 2,
        }
    }

    fn balance(&mut self, root: Id, is_link: &[bool]) -> Option<Change> {
        let (old_ready, deadline) = (self.ready[usize::from(root)], self.deadline(root));
        if old_ready <= deadline {
            return None;
        }
        let (links, operands) = self.chain(root, is_link)?;
        let (term, ready) = self.tree(root, &operands)?;
        let saved = old_ready.checked_sub(ready.max(deadline)).filter(|&saved| saved > 0)?;
        let (before, after) = (self.work(&self.as_it_is(&links), root), self.work(&term, root));
        let wait = Price { latency: saved, ..Price::default() };
        let gain = if ready >= CARRIED { saved } else { self.machine.weigh(wait, self.place(root)) };
        if after + LEAST_GAIN > before + gain {
            return None;
        }
        self.ready[usize::from(root)] = ready;
        let edit = Edit::new(root, Replacement::Term(term));
        Some(Change::new(edit, before + gain, after).made_by(["balancing"]))
    }

    /// The operations of the chain from `root` down, and its operands in order. `None` if it is better left alone.
    fn chain(&self, root: Id, is_link: &[bool]) -> Option<(Vec<Id>, Vec<Id>)> {
        let values = &self.function.values;
        let (mut links, mut operands, mut next) = (vec![root], Vec::new(), 0);
        while let Some(&link) = links.get(next).filter(|_| links.len() < MOST_OPERANDS) {
            for &arg in values[link].args() {
                if is_link[usize::from(arg)] { links.push(arg) } else { operands.push(arg) }
            }
            next += 1;
        }
        // Calls come one after the other anyway, and a tree would keep more of their results waiting.
        let is_call = |&&id: &&Id| {
            let info = self.function.info(id);
            values[id].op == Op::Input
                && info.origin == Origin::Instruction
                && info.block == self.function.info(root).block
                && !info.is_loaded
                && self.function.phi(id).is_none()
        };
        // Code generators join reductions themselves.
        let is_reduction = |&id: &Id| values[id].op.reduces_with().is_some();
        if next < links.len()
            || operands.iter().any(is_reduction)
            || operands.iter().filter(is_call).count() > 2
        {
            return None;
        }
        operands.sort_unstable();
        Some((links, operands))
    }

    /// The operation of `root` over `operands`, earliest first, and when that is ready.
    fn tree(&self, root: Id, operands: &[Id]) -> Option<(Term, Cost)> {
        let (values, step, mut term) = (&self.function.values, self.latency(root), Term::default());
        let leaf = |&operand| Reverse((self.ready_for(operand, root), push_leaf(&mut term, values, operand)));
        let mut waiting: BinaryHeap<_> = operands.iter().map(leaf).collect();
        loop {
            let Reverse((ready, first)) = waiting.pop()?;
            let Some(Reverse((later, second))) = waiting.pop() else { return Some((term, ready)) };
            let node = term.push(Node::new(values[root].op, values[root].ty, &[first, second]));
            waiting.push(Reverse((later.saturating_add(step), node)));
        }
    }

    /// The chain in the form of a replacement.
    fn as_it_is(&self, links: &[Id]) -> Term {
        let (values, mut term) = (&self.function.values, Term::default());
        let mut copies = Vec::new();
        for &link in links.iter().rev() {
            let node = values[link].map_args(|arg| match copies.iter().find(|&&(old, _)| old == arg) {
                Some(&(_, copy)) => copy,
                None => push_leaf(&mut term, values, arg),
            });
            copies.push((link, term.push(node)));
        }
        term
    }

    /// The cost of a chain with the operations that make its operands, which may fuse with it.
    fn work(&self, chain: &Term, root: Id) -> Cost {
        let (function, mut term) = (self.function, Term::default());
        let mut copies: Vec<Id> = Vec::new();
        for (id, node) in chain.iter() {
            let value = (node.op == Op::Input).then(|| Id::from(node.number()));
            let is_owned = |&value: &Id| {
                let info = function.info(value);
                info.uses == 1
                    && info.block == function.info(root).block
                    && !function.values[value].args().is_empty()
            };
            copies.push(match value.filter(is_owned) {
                Some(value) => {
                    let node =
                        function.values[value].map_args(|arg| push_leaf(&mut term, &function.values, arg));
                    term.push(node)
                }
                None => term.push_copy(chain, id, |arg| copies[usize::from(arg)]),
            });
        }
        let site = Site { place: self.place(root), block: 0, is_needed: false };
        estimate(self.machine, &term, |_| Some(site)).iter().sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cost::Target;
    use crate::ir::function::{Block, Phi};
    use crate::ir::{Flags, Type};

    /// What becomes of `%0 + %1 + ...` in a block of its own, which may be a loop that carries the sum to `%0`.
    fn balanced(operands: usize, is_carried: bool) -> Option<String> {
        let (ty, mut function) = (Type::int(32), Function::default());
        let inputs: Vec<Id> =
            (0..operands).map(|number| function.values.push(Node::input(ty, number))).collect();
        let add =
            |sum, input| function.values.push(Node::new(Op::Add, ty, &[sum, input]).with_flags(Flags::NSW));
        let sum = inputs.iter().copied().reduce(add)?;
        function.info = vec![
            ValueInfo { uses: 1, is_loaded: true, ..ValueInfo::new(Origin::Instruction, 1) };
            function.values.len()
        ];
        function.info[0].is_loaded = !is_carried;
        let block = |successors: Vec<_>| Block { successors: successors.into(), ..Block::default() };
        function.blocks = vec![block(vec![1]), block(if is_carried { vec![1] } else { Vec::new() })];
        function.phis.extend(is_carried.then(|| Phi { value: inputs[0], incoming: vec![(1, sum)] }));
        let (costs, mut changes) =
            (Target::new("aarch64", "neoverse-n1").model(Objective::Cycles, None).ok()?, Vec::new());
        plan(&function, costs.machine()?, &mut changes);
        let Replacement::Term(term) = changes.pop()?.edit.replacement else { return None };
        Some(term.to_string())
    }

    #[test]
    fn a_long_chain_becomes_a_tree_without_flags() {
        let tree = "(add (add (add %0 %1) (add %2 %3)) (add (add %4 %5) (add %6 %7)))";
        assert_eq!(balanced(8, false).unwrap(), tree);
        assert_eq!(balanced(3, false), None);
    }

    #[test]
    fn a_carried_value_comes_last() {
        assert_eq!(balanced(4, true).unwrap(), "(add (add %3 (add %1 %2)) %0)");
    }
}
