//! How much the code around a network hides of its cost.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::graph::Graph;
use super::network::Network;
use super::prices::Indices;
use crate::cost::{Architecture, Machine, Objective};
use crate::ir::Id;
use crate::ir::function::{BlockId, Function, Origin};
use crate::region::Flow;

/// For each network, whether it is in a loop, and when the indices of its look-ups would be loaded.
pub fn settings(function: &Function, machine: &Machine, networks: &[Network]) -> Vec<(bool, Indices)> {
    let flow = LazyCell::new(|| Flow::new(&function.blocks));
    let in_loop = |network: &Network| flow.loop_header(network.block).is_some();
    let is_hoisted = |network: &Network| in_loop(network) && machine.objective == Objective::Cycles;
    let goals = |graph: &Graph| graph.trace(&graph.sources().0, function.endian);
    let (mut goals_by_graph, mut repeats) = (FxHashMap::default(), FxHashMap::default());
    for Network { block, graph, .. } in networks.iter().filter(|network| !is_hoisted(network)) {
        let goals = goals_by_graph.entry(graph).or_insert_with(|| goals(graph));
        *repeats.entry((*block, goals.clone())).or_insert(0) += 1;
    }
    let work = LazyCell::new(|| vector_work(function, function.values.iter().map(|(id, _)| id)));
    let is_alone = |Network { block, members, .. }: &Network| {
        function.blocks[*block].successors.contains(block)
            && vector_work(function, members.iter().copied()).get(block) == work.get(block)
    };
    let indices = |network: &Network| match is_hoisted(network) {
        true if network.roots.len() == 1 && is_alone(network) => Indices::Felt,
        true if machine.target.architecture == Some(Architecture::Arm) && is_alone(network) => Indices::Alone,
        false if repeats[&(network.block, goals_by_graph[&network.graph].clone())] == 1 => {
            indices_in_line(function, network)
        }
        _ => Indices::Shared,
    };
    networks.iter().map(|network| (in_loop(network), indices(network))).collect()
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
        let leaf = function.thawed(leaf).unwrap_or(leaf);
        let info = function.info(leaf);
        info.origin == Origin::Instruction && info.block == network.block && function.phi(leaf).is_none()
    };
    if network.leaves.iter().any(is_late) { Indices::Overlapped } else { Indices::Awaited }
}
