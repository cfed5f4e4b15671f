//! Tries one rule on a saturated graph, to see what keeps it from firing.

use super::binding::{Binding, Obstacle};
use super::graph::{Graph, Lineage};
use super::matcher;
use crate::ir::Id;
use crate::rules::tree::Tree;
use crate::rules::{MAX_SLOTS, Rule};

pub struct Miss {
    /// What stood in each slot of the left side, as far as the match got.
    pub classes: [Id; MAX_SLOTS],
    pub obstacle: Obstacle,
}

impl Graph {
    /// Each match of the operations of `rule`, which has not fired, or else the deepest partial one.
    pub fn misses(&self, rule: &Rule) -> Vec<Miss> {
        let (mut graph, mut misses) = (self.clone(), Vec::new());
        (0..graph.members().len()).for_each(|index| graph.member_mut(index).lineage = Lineage::default());
        let mut deepest = (0, [Id::default(); MAX_SLOTS]);
        let on_slot = |slot, classes: &[Id; MAX_SLOTS]| {
            deepest = if slot > deepest.0 { (slot, *classes) } else { deepest }
        };
        matcher::search(&mut graph, &Tree::new([(0, rule)]), 0, u8::MAX, on_slot, |graph, _, found| {
            let obstacle = Binding::new(graph, rule, found).err().unwrap_or(Obstacle::Budget);
            misses.push(Miss { classes: found.classes, obstacle });
            true
        });
        if misses.is_empty() && deepest.0 > 0 {
            misses.push(Miss { classes: deepest.1, obstacle: Obstacle::Shape(deepest.0) });
        }
        misses
    }
}
