//! Finds the networks of a function: the results that are made by moving the bytes of the same leaves.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::bytes::{self, FULL, HALF};
use super::graph::{Ends, Graph};
use super::{interleave, memory};
use crate::ir::function::{BlockId, Function, Origin};
use crate::ir::{Constant, Id, Node, Op, Term};
use crate::partition::Partition;

/// A larger network is left alone.
const MAX_NODES: usize = 2048;
/// The most registers that a network reads.
const MAX_SOURCES: usize = 32;
/// The most that it writes, which is also the most that one value fills.
const MAX_RESULTS: usize = 16;

/// Shuffles in one block that are chosen together.
#[derive(Clone, Debug)]
pub struct Network {
    pub block: BlockId,
    /// The function's values for the graph's results, in order.
    pub roots: Vec<Id>,
    /// The function's values for the graph's inputs.
    pub leaves: Vec<Id>,
    /// All of the function's values that it replaces.
    pub members: Vec<Id>,
    pub graph: Graph,
    pub ends: Ends,
}

/// The operands of `id` that hold data, not a mask or an index.
fn data(function: &Function, id: Id) -> &[Id] {
    let args = function.values[id].args();
    &args[..args.len().saturating_sub(1).max(1)]
}

/// Whether `id` moves bytes in a way that is better left to LLVM.
fn is_kept(function: &Function, id: Id, mask: &Constant) -> bool {
    let (node, info) = (&function.values[id], function.info(id));
    let is_loaded = |&id: &Id| function.info(id).is_loaded;
    // LLVM also looks through one arithmetic operation for the load.
    let source = &function.values[node.arg(0)];
    let is_loaded =
        is_loaded(&node.arg(0)) || source.args().len() == 2 && source.args().iter().any(is_loaded);
    // A splat may become part of a load or of a multiplication.
    mask.filled().is_uniform()
        || is_loaded && memory::deinterleaves(mask, source.ty.lane_count())
        || info.is_stored && info.uses == 1 && memory::interleaves_whole(mask, node.ty.width())
        || interleave::runs(function, id).is_some()
}

struct Finder<'f> {
    function: &'f Function,
    /// Whether each value only moves bytes.
    moves: Vec<bool>,
    /// Whether each value is needed outside the network that computes it.
    is_root: Vec<bool>,
}

/// Those outside settled blocks, in the order of their first roots.
pub fn find(function: &Function) -> Vec<Network> {
    let finder = Finder::new(function);
    let roots = function.values.iter().map(|(id, _)| id).filter(|&id| finder.is_root[usize::from(id)]);
    // Roots belong together if they share a step, or read exactly the same leaves.
    let (mut partition, mut by_member, mut by_leaves) =
        (Partition::new(), FxHashMap::default(), FxHashMap::default());
    for (number, (root, (members, leaves))) in
        roots.filter_map(|root| Some((root, finder.cone(&[root])?))).enumerate()
    {
        let steps = members.into_iter().filter(|&id| function.values[id].ty.is_vector());
        let twin = by_leaves.insert((function.info(root).block, leaves), number);
        partition.add(root, steps.filter_map(|id| by_member.insert(id, number)).chain(twin));
    }
    let groups = partition.groups();
    // A group with too many results is chosen in parts.
    let widest = |roots: &[Id]| {
        roots.iter().map(|&root| bytes::register_count(function.values[root].ty)).max().unwrap_or(1)
    };
    let parts = groups.iter().flat_map(|roots| roots.chunks(MAX_RESULTS / widest(roots)));
    parts.filter_map(|roots| finder.network(roots.to_vec())).collect()
}

impl<'f> Finder<'f> {
    fn new(function: &'f Function) -> Finder<'f> {
        let (values, count) = (&function.values, function.values.len());
        let mut finder = Finder { function, moves: vec![false; count], is_root: vec![false; count] };
        for (id, _) in values.iter() {
            finder.moves[usize::from(id)] = finder.only_moves(id);
        }
        let mut inner_uses = vec![0; count];
        for (id, node) in values.iter().rev().filter(|&(id, _)| finder.moves[usize::from(id)]) {
            let (info, is_vector) = (function.info(id), node.ty.is_vector());
            let escapes = info.uses > inner_uses[usize::from(id)];
            finder.is_root[usize::from(id)] = escapes && is_vector && info.origin == Origin::Instruction;
            // A scalar that escapes stays, and keeps its vector.
            for &arg in data(function, id).iter().filter(|_| is_vector || !escapes) {
                inner_uses[usize::from(arg)] += u32::from(function.info(arg).block == info.block);
            }
        }
        finder
    }

    fn only_moves(&self, id: Id) -> bool {
        let (values, node) = (&self.function.values, &self.function.values[id]);
        let is_candidate = matches!(
            node.op,
            Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Insert | Op::Extract | Op::Bitcast
        );
        if !is_candidate
            || self.function.info(id).origin == Origin::Expression
            || self.function.is_settled(id)
        {
            return false;
        }
        let is_data = |&arg: &Id| match values.constant(arg) {
            Some(constant) => constant.values().all(|bits| bits == 0),
            None if values[arg].ty.is_vector() => self.function.info(arg).origin != Origin::Expression,
            None => self.is_inner(arg, id),
        };
        let control = values.constant(node.arg(node.args().len() - 1));
        bytes::is_in_registers(values[node.arg(0)].ty)
            && (node.op == Op::Extract || bytes::fills_registers(node.ty))
            && data(self.function, id).iter().all(is_data)
            && match (node.op, control) {
                (Op::Shuffle, Some(mask)) => !is_kept(self.function, id, mask),
                (op, control) => op == Op::Bitcast || control.is_some(),
            }
    }

    /// Whether the network of `user` looks through its operand `id`.
    fn is_inner(&self, id: Id, user: Id) -> bool {
        let at = usize::from(id);
        self.moves[at] && !self.is_root[at] && self.function.info(id).block == self.function.info(user).block
    }

    /// The values that compute `roots`, and their leaves, each in order.
    fn cone(&self, roots: &[Id]) -> Option<(Vec<Id>, Vec<Id>)> {
        let (mut members, mut leaves) = (Vec::new(), Vec::new());
        let mut pending: BTreeSet<Id> = roots.iter().copied().collect();
        while let Some(id) = pending.pop_last() {
            members.push(Some(id).filter(|_| members.len() < MAX_NODES)?);
            for &arg in
                data(self.function, id).iter().filter(|&&arg| self.function.values[arg].op != Op::Const)
            {
                if self.is_inner(arg, id) { _ = pending.insert(arg) } else { leaves.push(arg) }
            }
        }
        members.reverse();
        leaves.sort();
        leaves.dedup();
        Some((members, leaves))
    }

    fn network(&self, roots: Vec<Id>) -> Option<Network> {
        let (values, block) = (&self.function.values, self.function.info(*roots.first()?).block);
        let (members, mut leaves) = self.cone(&roots)?;
        // A value may give way to its freeze, which saves a register.
        let thawed = |leaf: &Id| self.function.thawed(*leaf);
        let frozen: Vec<Id> = leaves.iter().filter_map(thawed).collect();
        leaves.retain(|leaf| !frozen.contains(leaf) || thawed(leaf).is_some());
        let leaf_for = |arg| leaves.iter().position(|leaf| *leaf == arg || thawed(leaf) == Some(arg));
        let sources: usize = leaves.iter().map(|&leaf| bytes::register_count(values[leaf].ty)).sum();
        // LLVM loads vectors that fill no register straight into their lanes, as long as it sees where they go.
        let is_piece = |&leaf: &Id| {
            let source = values[leaf].args().first().filter(|_| values[leaf].op == Op::Shuffle);
            source.is_some_and(|&source| {
                self.function.info(source).is_loaded && bytes::size(values[source].ty) < HALF
            })
        };
        if sources > MAX_SOURCES
            || leaves.iter().any(is_piece)
            || members.iter().all(|&id| values[id].op == Op::Bitcast)
        {
            return None;
        }
        let mut graph =
            Graph { term: Term::with_capacity(leaves.len() + 3 * members.len()), results: Vec::new() };
        let mut uses: Vec<u32> = leaves.iter().map(|&leaf| self.function.info(leaf).uses).collect();
        for (number, &leaf) in leaves.iter().enumerate() {
            graph.term.push(Node::input(values[leaf].ty, number));
        }
        let mut copies = Vec::with_capacity(members.len());
        for &id in &members {
            let copy = values[id].map_args(|arg| {
                match (leaf_for(arg).filter(|_| values[arg].op != Op::Const), members.binary_search(&arg)) {
                    (Some(leaf), _) => {
                        uses[leaf] -= u32::from(leaves[leaf] == arg);
                        leaf.into()
                    }
                    (_, Ok(member)) => copies[member],
                    _ => graph.term.push_copy(values, arg, |arg| arg),
                }
            });
            copies.push(graph.term.push(copy));
        }
        graph.results =
            roots.iter().filter_map(|root| Some(copies[members.binary_search(root).ok()?])).collect();
        let ends = self.ends(&roots, &leaves, uses.iter().map(|&left| left > 0).collect());
        Some(Network { block, roots, leaves, members, graph, ends })
    }

    fn ends(&self, roots: &[Id], leaves: &[Id], outlives: Vec<bool>) -> Ends {
        let values = &self.function.values;
        let arguments = leaves.iter().map(|&leaf| self.function.thawed(leaf).unwrap_or(leaf));
        let is_result =
            |root: Id| self.function.info(root).is_returned && bytes::size(values[root].ty) <= FULL;
        let is_returned = matches!(*roots, [root] if is_result(root))
            && arguments.clone().all(|leaf| self.function.info(leaf).origin == Origin::Outside);
        let first = is_returned
            .then(|| values.iter().find(|(_, node)| node.ty.is_vector() || node.ty.is_float()))
            .flatten();
        Ends {
            outlives,
            leaves_before: roots.iter().map(|root| leaves.partition_point(|leaf| leaf < root)).collect(),
            is_returned,
            home: first.and_then(|(first, _)| arguments.clone().position(|leaf| leaf == first)),
        }
    }
}
