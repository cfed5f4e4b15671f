//! From a function to the changes that make its networks cheaper.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::graph::{Ends, Graph};
use super::interleave;
use super::network::{self, Network};
use super::prices::{Indices, Prices};
use super::sequence::Request;
use super::traced::improve;
use crate::Change;
use crate::cost::{Architecture, Machine, Objective, Place};
use crate::ir::function::{BlockId, Function, Origin, Replacement};
use crate::ir::{Id, Node, Op};
use crate::region::Flow;

/// A cheaper sequence for one network, or with no changes, the choice to keep it as it is.
#[derive(Clone, Debug)]
pub struct Choice {
    /// One for each root, in order. Each is right alone, and they share instructions when made in this order.
    pub changes: Vec<Change>,
    /// The values that it replaces, in order.
    pub members: Vec<Id>,
    pub leaves: Vec<Id>,
}

impl Choice {
    /// Whether a rule's `change` to one of the members has to give way.
    ///
    /// Rules price shuffles one by one, so they may not spell a network anew even if it stays.
    fn overrules(&self, change: &Change, function: &Function) -> bool {
        let Replacement::Term(term) = &change.edit.replacement else { return false };
        let is_within = |node: &Node| match node.op {
            Op::Input => {
                let id = node.number().into();
                self.leaves.contains(&id)
                    || self.members.binary_search(&id).is_ok()
                    || function.values[id].op == Op::Const
            }
            op => matches!(op, Op::Const | Op::Freeze | Op::Bitcast | Op::Extract | Op::Insert | Op::Shuffle),
        };
        // LLVM sees the shuffle in a chain of inserts only while the chain is whole.
        let is_link = function.values[change.edit.root].op == Op::Insert
            && self.members.last() != Some(&change.edit.root);
        !self.changes.is_empty()
            || (is_link || term.nodes().iter().any(|node| is_shuffle(node.op)))
                && term.nodes().iter().all(is_within)
    }
}

fn is_shuffle(op: Op) -> bool {
    matches!(op, Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Insert)
}

/// Whether a rule's `change` makes a shuffle again of a chosen `sli` or `sri`.
fn undoes_insert(change: &Change, function: &Function) -> bool {
    let (Replacement::Term(term), Some(rewrite)) = (&change.edit.replacement, &change.rewrite) else {
        return false;
    };
    let values = &function.values;
    let is_fenced = |&id: &Id| values[id].op == Op::Bitcast && values[values[id].arg(0)].op == Op::Fence;
    term.nodes().iter().any(|node| node.op == Op::Shuffle)
        && rewrite
            .values
            .iter()
            .any(|&id| values[id].op == Op::And && values[id].args().iter().any(is_fenced))
}

/// Adds the choices for a function to the `changes` that rules have found for it.
///
/// Rules cannot see through a chosen sequence, so a network waits for the next round while they work on
/// the code around it.
pub fn add_changes(function: &Function, machine: &Machine, catalog: &Catalog, changes: &mut Vec<Change>) {
    changes.retain(|change| !undoes_insert(change, function));
    let mut choices = plan(function, machine, catalog);
    if choices.is_empty() {
        return;
    }
    let members = choices.iter().flat_map(|choice| choice.members.iter().map(move |&id| (id, choice)));
    let owners: FxHashMap<Id, &Choice> =
        members.filter(|&(id, _)| function.values[id].ty.is_vector()).collect();
    changes.retain(|change| {
        let owner = owners.get(&change.edit.root).filter(|_| change.rewrite.is_some());
        owner.is_none_or(|choice| !choice.overrules(change, function))
    });
    let changed: FxHashSet<Id> = changes.iter().map(|change| change.edit.root).collect();
    let read: FxHashSet<&Id> =
        changes.iter().flat_map(|change| &change.rewrite).flat_map(|rewrite| &rewrite.values).collect();
    choices.retain(|choice| {
        !choice.leaves.iter().chain(&choice.members).any(|id| changed.contains(id))
            && !choice.members.iter().any(|id| read.contains(id))
    });
    changes.extend(choices.into_iter().flat_map(|choice| choice.changes));
}

/// Nothing, at the cost of one look at each value, if `function` has no shuffles.
pub fn plan(function: &Function, machine: &Machine, catalog: &Catalog) -> Vec<Choice> {
    let is_open = |&(id, node): &(Id, &Node)| is_shuffle(node.op) && !function.is_settled(id);
    let mut shuffles = function.values.iter().filter(is_open).peekable();
    if !machine.target.has_vectors() || shuffles.peek().is_none() {
        return Vec::new();
    }
    let split = |(root, node): (Id, &Node)| {
        let change = interleave::split(function, machine, root)?;
        Some(Choice { changes: vec![change], members: vec![root], leaves: node.args().to_vec() })
    };
    let mut choices: Vec<Choice> = shuffles.filter_map(split).collect();
    let networks = network::find(function);
    let settings = settings(function, machine, &networks);
    for ((network, graph, ends), (in_loop, indices)) in networks.into_iter().zip(settings) {
        let request =
            Request { graph, ends, endian: function.endian, in_loop, indices, catalog: catalog.number };
        let sequence = machine.shuffles.sequences.get(request, |request| {
            let prices = Prices::new(machine, Place { in_loop, ..Place::default() }, indices)?;
            improve(request, prices, catalog).map(Arc::new)
        });
        let changes = sequence.map_or_else(Vec::new, |sequence| sequence.changes(&network, function));
        choices.push(Choice { changes, members: network.members, leaves: network.leaves });
    }
    choices
}

/// For each network, whether it is in a loop, and when the indices of its look-ups would be loaded.
fn settings(
    function: &Function,
    machine: &Machine,
    networks: &[(Network, Graph, Ends)],
) -> Vec<(bool, Indices)> {
    let flow = LazyCell::new(|| Flow::new(&function.blocks));
    let in_loop = |network: &Network| flow.loop_header(network.block).is_some();
    let is_hoisted = |network: &Network| in_loop(network) && machine.objective == Objective::Cycles;
    let goals = |graph: &Graph| graph.trace(&graph.sources().0, function.endian);
    let (mut goals_by_graph, mut repeats) = (FxHashMap::default(), FxHashMap::default());
    for (network, graph, _) in networks.iter().filter(|(network, ..)| !is_hoisted(network)) {
        let goals = goals_by_graph.entry(graph).or_insert_with(|| goals(graph));
        *repeats.entry((network.block, goals.clone())).or_insert(0) += 1;
    }
    let work = LazyCell::new(|| vector_work(function, function.values.iter().map(|(id, _)| id)));
    let is_alone = |Network { block, members, .. }: &Network| {
        function.blocks[*block].successors.contains(block)
            && vector_work(function, members.iter().copied()).get(block) == work.get(block)
    };
    let indices = |network: &Network, graph| match is_hoisted(network) {
        true if network.roots.len() == 1 && is_alone(network) => Indices::Felt,
        true if machine.target.architecture == Some(Architecture::Arm) && is_alone(network) => Indices::Alone,
        false if repeats[&(network.block, goals_by_graph[graph].clone())] == 1 => {
            indices_in_line(function, network)
        }
        _ => Indices::Shared,
    };
    networks.iter().map(|(network, graph, _)| (in_loop(network), indices(network, graph))).collect()
}

/// How many of `values` are vector operations, by block.
fn vector_work(function: &Function, values: impl Iterator<Item = Id>) -> FxHashMap<BlockId, usize> {
    let mut counts = FxHashMap::default();
    for id in
        values.filter(|&id| function.values[id].ty.is_vector() && !function.values[id].args().is_empty())
    {
        *counts.entry(function.info(id).block).or_default() += 1;
    }
    counts
}

fn indices_in_line(function: &Function, network: &Network) -> Indices {
    let is_late = |&leaf: &Id| {
        let leaf = function.info(leaf).freezes.unwrap_or(leaf);
        let info = function.info(leaf);
        info.origin == Origin::Instruction && info.block == network.block && function.phi(leaf).is_none()
    };
    if network.leaves.iter().any(is_late) { Indices::Overlapped } else { Indices::Awaited }
}
