//! From a function to the changes that make its networks cheaper.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::{self, Byte, Bytes, FULL};
use super::catalog::Catalog;
use super::choices::Chooser;
use super::interleave;
use super::network::{self, Network};
use super::prices::{Indices, Prices};
use super::spell::{Spelled, spell};
use crate::cost::{Cost, Machine, Place, UNIT};
use crate::ir::function::{Edit, Function, Origin, Replacement};
use crate::ir::{Id, Node, Op, Term, Type};
use crate::region::Flow;
use crate::{Change, Job};

/// A smaller saving is within what the model of `llc` gets wrong.
const LEAST_SAVING: Cost = UNIT / 5;
/// A loop seldom waits for one permute, and may be too short to repay a constant.
const LEAST_SAVING_IN_LOOP: Cost = UNIT * 2 / 3;

/// A cheaper sequence for one network, or with no changes, the choice to keep it as it is.
#[derive(Clone, Debug)]
pub struct Choice {
    /// One for each root, in order. Each is right alone, and they share instructions when made in this order.
    pub changes: Vec<Change>,
    /// The values that it replaces.
    pub members: Vec<Id>,
    pub leaves: Vec<Id>,
}

/// Adds the choices for a function to the `changes` that rules have found for it.
///
/// Rules cannot see through a chosen sequence, so a network waits for the next round while they work on
/// the code around it. What they do inside it gives way.
pub fn add_changes(job: &Job<'_, '_>, catalog: &Catalog, changes: &mut Vec<Change>) {
    let Some(machine) = job.costs.machine() else { return };
    let mut choices = plan(job.function, machine, catalog);
    if choices.is_empty() {
        return;
    }
    let members = choices.iter().flat_map(|choice| &choice.members);
    let inside: FxHashSet<Id> =
        members.copied().filter(|&id| job.function.values[id].ty.is_vector()).collect();
    changes.retain(|change| change.rewrite.is_none() || !inside.contains(&change.edit.root));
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
    let shuffles = |op| matches!(op, Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Insert);
    if !machine.target.has_vectors() || !function.values.nodes().iter().any(|node| shuffles(node.op)) {
        return Vec::new();
    }
    let split = |(root, node): (Id, &Node)| {
        let change = interleave::split(function, machine, root)?;
        Some(Choice { changes: vec![change], members: vec![root], leaves: node.args().to_vec() })
    };
    let mut choices: Vec<Choice> = function.values.iter().filter_map(split).collect();
    if machine.target.has_neon() {
        choices.extend(choose_networks(function, machine, catalog));
    }
    choices
}

fn choose_networks(function: &Function, machine: &Machine, catalog: &Catalog) -> Vec<Choice> {
    let traced: Vec<Traced> =
        network::find(function).into_iter().map(|network| Traced::new(network, function)).collect();
    let mut repeats: FxHashMap<_, u32> = FxHashMap::default();
    traced.iter().for_each(|traced| *repeats.entry((traced.network.block, &traced.goals)).or_default() += 1);
    let flow = Flow::new(&function.blocks);
    let choose = |traced: &Traced| {
        let block = traced.network.block;
        let is_late = |&leaf: &Id| {
            let leaf = function.info(leaf).freezes.unwrap_or(leaf);
            let info = function.info(leaf);
            info.origin == Origin::Instruction && info.block == block && function.phi(leaf).is_none()
        };
        let indices = match repeats[&(block, &traced.goals)] {
            1 if traced.network.leaves.iter().any(is_late) => Indices::Overlapped,
            1 => Indices::Awaited,
            _ => Indices::Shared,
        };
        let place = Place { in_loop: flow.loop_header(block).is_some(), ..Place::default() };
        let Network { members, leaves, graph, .. } = &traced.network;
        // Rules price a chain of inserts link by link, and would spoil one that `llc` lowers well.
        let is_chain = graph.term.nodes().iter().filter(|node| node.op == Op::Insert).count() > 1;
        let changes = traced.improve(function, Prices::new(machine, place, indices)?, catalog);
        Some(Choice {
            changes: changes.or(is_chain.then(Vec::new))?,
            members: members.clone(),
            leaves: leaves.clone(),
        })
    };
    traced.iter().filter_map(choose).collect()
}

/// A network, with the bytes of its leaves and of its results.
struct Traced {
    network: Network,
    leaves: Vec<Bytes>,
    sizes: Vec<usize>,
    goals: Vec<Bytes>,
}

impl Traced {
    fn new(network: Network, function: &Function) -> Traced {
        let (leaves, sizes) = network.sources(function);
        let goals = network.graph.trace(&leaves, function.endian);
        Traced { network, leaves, sizes, goals }
    }

    fn improve(&self, function: &Function, prices: Prices<'_>, catalog: &Catalog) -> Option<Vec<Change>> {
        let Network { roots, leaves, ends, graph, .. } = &self.network;
        let old = graph.price(prices, ends);
        let registers: Vec<&[Byte]> = self.goals.iter().flat_map(|goal| goal.chunks(FULL)).collect();
        let is_moved = |goal: &&&[Byte]| !bytes::is_run(goal, 0);
        if old.instructions as usize <= registers.iter().filter(is_moved).count() {
            return None;
        }
        let least_saving = if prices.place.in_loop { LEAST_SAVING_IN_LOOP } else { LEAST_SAVING };
        let types = |ids: &[Id]| ids.iter().map(|&id| function.values[id].ty).collect::<Vec<Type>>();
        let (leaf_types, root_types) = (types(leaves), types(roots));
        let before = prices.weigh(old);
        let candidates =
            Chooser { catalog, prices: &prices, sizes: &self.sizes, is_returned: ends.is_returned }
                .selections(&registers);
        let (after, best) = (candidates.iter().map(|ways| spell(&leaf_types, &root_types, ways)))
            .filter(|spelled| self.is_refined_by(spelled, function) && self.is_ready_in_time(spelled))
            .map(|spelled| (prices.weigh(spelled.graph.price(prices, ends)), spelled))
            .min_by_key(|(cost, _)| *cost)
            .filter(|(after, _)| after + least_saving <= before)?;
        let share = |cost: Cost| cost / roots.len() as Cost;
        let change = |(&root, &result): (&Id, &Id)| {
            let needed = best.graph.term.cone([result]);
            let names =
                best.names.iter().filter(|(id, _)| needed[usize::from(*id)]).map(|(_, name)| name.clone());
            let edit = self.edit(function, root, &best.graph.term, &needed);
            Change {
                edit,
                before: share(before),
                after: share(after),
                rewrite: None,
                permutes: names.collect(),
            }
        };
        Some(roots.iter().zip(&best.graph.results).map(change).collect())
    }

    /// The check of each byte. It holds for well-defined leaves, so [`Traced::edit`] freezes the others.
    fn is_refined_by(&self, spelled: &Spelled, function: &Function) -> bool {
        let results = spelled.graph.trace(&self.leaves, function.endian);
        let refines = |(old, new): (&Byte, &Byte)| *old == Byte::Any || old == new;
        self.goals
            .iter()
            .zip(&results)
            .all(|(old, new)| old.len() == new.len() && old.iter().zip(new).all(refines))
    }

    /// Whether each result reads only leaves that come before it. A shared step may read more than it needs.
    fn is_ready_in_time(&self, spelled: &Spelled) -> bool {
        let mut latest: Vec<Option<Id>> = Vec::new();
        for node in spelled.graph.term.nodes() {
            let own = (node.op == Op::Input).then(|| self.network.leaves[node.number()]);
            latest.push(node.args().iter().map(|&arg| latest[usize::from(arg)]).fold(own, Option::max));
        }
        let mut results = spelled.graph.results.iter().zip(&self.network.roots);
        results.all(|(&result, &root)| latest[usize::from(result)] < Some(root))
    }

    /// Replaces `root` with the `needed` nodes of `whole`.
    fn edit(&self, function: &Function, root: Id, whole: &Term, needed: &[bool]) -> Edit {
        let (mut term, mut frozen, mut copies) =
            (Term::default(), Vec::new(), vec![Id::default(); whole.len()]);
        for (id, node) in whole.iter().filter(|&(id, _)| needed[usize::from(id)]) {
            copies[usize::from(id)] = if node.op == Op::Input {
                let leaf = self.network.leaves[node.number()];
                frozen.extend(Some(leaf).filter(|&leaf| !function.info(leaf).well_defined));
                term.push(node.with_number(leaf.into()))
            } else {
                term.push_copy(whole, id, |arg| copies[usize::from(arg)])
            };
        }
        Edit { root, replacement: Replacement::Term(term), frozen, rewired: Vec::new() }
    }
}
