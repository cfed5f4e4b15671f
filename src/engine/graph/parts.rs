//! What the graph records of each class, of each node, and of each step that joined two.

use std::ops::Range;

use crate::analysis::Facts;
use crate::ir::{Flags, Id, Node, Type};

/// Counts changes, so that work is only redone where something is new.
pub type Time = u32;

#[derive(Clone, Debug)]
pub struct Class {
    pub ty: Type,
    /// True of each lane that is not poison.
    pub facts: Facts,
    /// Not poison.
    pub is_defined: bool,
    /// The function computes it in any case, so using it costs nothing.
    pub is_shared: bool,
    /// A bit for each input that it may depend on.
    pub support: u64,
    /// A bit for the operation of each member.
    pub ops: u128,
    pub changed_at: Time,
    /// The constant that it equals, or else one that an edge leads to.
    pub(super) constant: Option<u32>,
    /// Whether it equals that constant.
    pub is_constant: bool,
    /// All this has been handed to the class that it was merged with.
    pub(super) is_retired: bool,
    /// It is an operand of some node.
    pub(super) is_used: bool,
    pub(super) members: Range<u32>,
    pub(super) refinements: Range<u32>,
}

/// Where a member comes from, which limits what may come from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Lineage {
    /// It stems from an instruction that stays. That has a region of its own, and here it only needs
    /// its usual spellings.
    pub is_context: bool,
    /// The rewrites behind it that made a term no smaller, less those that did.
    pub detours: u8,
}

impl Lineage {
    /// That of what a rewrite adds, or `None` if that would take more detours than `limit`.
    pub fn after(self, shrinks: bool, limit: u8) -> Option<Lineage> {
        let detours = if shrinks { self.detours.saturating_sub(1) } else { self.detours + 1 };
        (detours <= self.most_detours(limit)).then_some(Lineage { detours, ..self })
    }

    /// Where the region's own instructions have `limit`.
    pub fn most_detours(self, limit: u8) -> u8 {
        if self.is_context { 1 } else { limit }
    }
}

/// A node in its class.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub node: Node,
    pub class: Id,
    /// The id that egg gave the node itself.
    pub id: Id,
    /// Flags whose promise is known to hold, so that the node is the same with or without them.
    pub proven: Flags,
    pub changed_at: Time,
    pub analysed_at: Time,
    pub lineage: Lineage,
    /// It has a constant value for some reason other than its operands, and so says something of them.
    pub is_fact: bool,
    /// Another member does all that it does.
    pub is_redundant: bool,
}

impl Member {
    /// The flags that a pattern may count on.
    pub fn flags(&self) -> Flags {
        self.node.flags | self.proven
    }
}

/// Why one node may stand for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// By its place in `RuleSet::rules`.
    Rule(u32),
    Congruence,
    /// A branch, an assume, or the case of a condition.
    Assumed,
    /// Flags, hedges or poison lanes were dropped.
    Weakened,
    /// The native analysis of this name.
    Analysis(&'static str),
}

/// A union or an edge, between the ids of two nodes.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub from: Id,
    pub to: Id,
    pub reason: Reason,
    /// The first nodes below `from` that a rule matched.
    pub premises: [Option<Id>; 2],
}
