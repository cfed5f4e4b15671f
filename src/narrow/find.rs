//! Finds the webs of a function.

use smallvec::SmallVec;

use super::shapes::is_narrowable;
use super::web::{Value, Web, result_facts};
use crate::analysis::Facts;
use crate::idiom::Kept;
use crate::ir::function::{Function, Origin};
use crate::ir::{Id, Node, Op};
use crate::partition::Partition;

/// Larger webs are left alone, since each root's replacement spells out all that it needs.
const MOST_OPERATIONS: usize = 256;

/// How far outside a web its inputs are followed, for their ranges and their narrower sources.
const LOOK_BACK: usize = 4;

/// In the order of their last operations.
pub fn webs<'a>(function: &'a Function, kept: &Kept) -> impl Iterator<Item = Web<'a>> {
    let (mut partition, mut members) = (Partition::new(), Vec::new());
    for (id, node) in function.values.iter().filter(|(_, node)| node.ty.is_vector()) {
        if !function.is_settled(id) && is_member(function, id) && !kept.contains(id) {
            let near = node.args().iter().filter(|&&arg| function.info(arg).block == function.info(id).block);
            partition.add(id, near.filter_map(|arg| members.binary_search(arg).ok()));
            members.push(id);
        }
    }
    let mut groups = partition.groups();
    let has_wide_lanes = |group: &[Id]| group.iter().any(|&id| function.values[id].ty.bits > 8);
    groups.retain(|group| (2..=MOST_OPERATIONS).contains(&group.len()) && has_wide_lanes(group));
    groups.sort_by_key(|group| group.last().copied());
    let mut copies = Vec::new();
    groups.into_iter().map(move |members| {
        copies.resize(function.values.len(), None);
        let web = Web::with_capacity(function, function.info(members[0]).block, 2 * members.len());
        Copier { web, copies: &mut copies }.copy(&members)
    })
}

fn is_member(function: &Function, id: Id) -> bool {
    let node = &function.values[id];
    function.info(id).origin == Origin::Instruction
        && is_narrowable(&function.values, node)
        && has_real_operands(function, node)
}

fn has_real_operands(function: &Function, node: &Node) -> bool {
    node.args().iter().all(|&arg| function.info(arg).origin != Origin::Part)
}

struct Copier<'a, 'c> {
    web: Web<'a>,
    /// The web's node for each value of the function. It is left empty for the next web.
    copies: &'c mut [Option<Id>],
}

impl<'a> Copier<'a, '_> {
    fn copy(mut self, members: &[Id]) -> Web<'a> {
        let function = self.web.function;
        for &id in members {
            let node = function.values[id].map_args(|arg| self.input(arg, LOOK_BACK));
            self.copies[usize::from(id)] = Some(self.web.push_member(node, Some(id)));
        }
        let Copier { web, copies } = self;
        web.values.iter().filter_map(|value| value.id).for_each(|id| copies[usize::from(id)] = None);
        let mut uses = vec![0; web.term.len()];
        web.members().flat_map(|(_, node)| node.args()).for_each(|&arg| uses[usize::from(arg)] += 1);
        let is_root = |&(id, node): &(Id, Id)| uses[usize::from(node)] < function.info(id).uses;
        let roots =
            members.iter().copied().zip(web.members().map(|(node, _)| node)).filter(is_root).collect();
        web.with_roots(roots)
    }

    fn input(&mut self, id: Id, depth: usize) -> Id {
        if let Some(copy) = self.copies[usize::from(id)] {
            return copy;
        }
        let (function, node) = (self.web.function, self.web.function.values[id]);
        // What stands in this block may depend on a member that is yet to come.
        let opens = depth > 0
            && function.info(id).block != self.web.block
            && matches!(node.op, Op::ZExt | Op::SExt | Op::Shuffle | Op::Insert)
            && node.ty.is_int()
            && has_real_operands(function, &node);
        let copy = match function.values.constant(id) {
            Some(constant) => self.web.term.push_constant(constant.clone()),
            None if opens => {
                let node = node.map_args(|arg| self.input(arg, depth - 1));
                self.web.term.push(node)
            }
            None => self.web.term.push(Node::input(node.ty, id.into())),
        };
        let facts = outer_facts(function, id, LOOK_BACK);
        self.web.values.push(Value { id: Some(id), is_member: false, facts, demanded: node.ty.width() });
        *self.copies[usize::from(id)].insert(copy)
    }
}

fn outer_facts(function: &Function, id: Id, depth: usize) -> Facts {
    let (term, node) = (&function.values, &function.values[id]);
    if let Some(constant) = term.constant(id) {
        return Facts::of_constant(constant);
    }
    if depth == 0 || node.args().is_empty() || !node.ty.is_int() {
        let in_range = |(low, high)| Facts::in_range(node.ty, low, high);
        return function.range(id).map_or_else(|| Facts::unknown(node.ty), in_range);
    }
    let operands: SmallVec<[_; 3]> =
        node.args().iter().map(|&arg| outer_facts(function, arg, depth - 1)).collect();
    result_facts(term, node, operands.iter())
}
