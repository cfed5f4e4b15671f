//! From a function to the changes that make its networks cheaper.

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::interleave;
use super::network::{self, Network};
use super::prices::{Indices, Prices};
use super::traced::Traced;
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
    if !machine.target.has_vectors() || !function.values.nodes().iter().any(|node| is_shuffle(node.op)) {
        return Vec::new();
    }
    let split = |(root, node): (Id, &Node)| {
        let change = interleave::split(function, machine, root)?;
        Some(Choice { changes: vec![change], members: vec![root], leaves: node.args().to_vec() })
    };
    let mut choices: Vec<Choice> = function.values.iter().filter_map(split).collect();
    let traced: Vec<Traced> = network::find(function)
        .into_iter()
        .filter(|network| !function.is_settled(network.members[0]))
        .map(|network| Traced::new(network, function))
        .collect();
    let mut repeats: FxHashMap<_, u32> = FxHashMap::default();
    traced.iter().for_each(|traced| *repeats.entry((traced.network.block, &traced.goals)).or_default() += 1);
    let (flow, work) =
        (Flow::new(&function.blocks), vector_work(function, function.values.iter().map(|(id, _)| id)));
    for traced in &traced {
        let network = &traced.network;
        let place = Place { in_loop: flow.loop_header(network.block).is_some(), ..Place::default() };
        let is_alone = || {
            function.blocks[network.block].successors.contains(&network.block)
                && vector_work(function, network.members.iter().copied()).get(&network.block)
                    == work.get(&network.block)
        };
        let indices = match place.in_loop && machine.objective == Objective::Cycles {
            true if network.roots.len() == 1 && is_alone() => Indices::Felt,
            true if machine.target.architecture == Some(Architecture::Arm) && is_alone() => Indices::Alone,
            false if repeats[&(network.block, &traced.goals)] == 1 => indices_in_line(function, network),
            _ => Indices::Shared,
        };
        let changes = Prices::new(machine, place, indices).and_then(|prices| traced.improve(prices, catalog));
        choices.push(Choice {
            changes: changes.unwrap_or_default(),
            members: network.members.clone(),
            leaves: network.leaves.clone(),
        });
    }
    choices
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
