//! From a function to the changes that make its networks cheaper.

use std::sync::Arc;

use super::catalog::Catalog;
use super::interleave;
use super::network::{self, Network};
use super::prices::Prices;
use super::sequence::Request;
use super::settings::settings;
use super::traced::improve;
use crate::Change;
use crate::cost::{Machine, Place};
use crate::ir::function::Function;
use crate::ir::{Id, Node, Op};

/// A cheaper sequence for one network, or with no changes, the choice to keep it as it is.
#[derive(Clone, Debug)]
pub struct Choice {
    /// One for each root, in order. Each is right alone, and they share instructions when made in this order.
    pub changes: Vec<Change>,
    /// The values that it replaces, in order.
    pub members: Vec<Id>,
    pub leaves: Vec<Id>,
}

pub fn is_shuffle(op: Op) -> bool {
    matches!(op, Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Insert)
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
    for (network, (in_loop, indices)) in networks.into_iter().zip(settings) {
        let Network { roots, leaves, members, graph, ends, .. } = network;
        let request =
            Request { graph, ends, endian: function.endian, in_loop, indices, catalog: catalog.number };
        let sequence = machine.shuffles.sequences.get(request, |request| {
            let prices = Prices::new(machine, Place { in_loop, ..Place::default() }, indices)?;
            improve(request, prices, catalog).map(Arc::new)
        });
        let changes = sequence.map_or_else(Vec::new, |sequence| sequence.changes(function, &roots, &leaves));
        choices.push(Choice { changes, members, leaves });
    }
    choices
}
