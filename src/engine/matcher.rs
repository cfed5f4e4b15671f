//! Walks the discrimination tree and the e-graph together.
//!
//! The walk follows one-way edges too. What it finds that way refines the root without equalling it.

use smallvec::SmallVec;

use super::binding::Match;
use super::graph::{Graph, Time};
use crate::ir::Id;
use crate::rules::MAX_SLOTS;
use crate::rules::tree::{Passed, Pending, State, StateId, Tree};

#[derive(Clone, Copy)]
struct Progress {
    slot: usize,
    /// An edge was followed.
    is_weak: bool,
    /// Something that was bound has changed since the last search.
    is_new: bool,
    /// The most behind any member that was bound.
    detours: u8,
}

struct Search<'a, S, F> {
    graph: &'a mut Graph,
    tree: &'a Tree,
    since: Time,
    /// With so many detours behind a match, only a rule that shrinks may apply.
    most_detours: u8,
    found: Match,
    /// Takes the number of each slot that is reached, and the classes up to it.
    on_slot: S,
    /// Takes a rule's number and its match, and gives whether to go on.
    on_match: F,
    is_stopped: bool,
}

/// Calls `on_match` for each left side that has come to fit after time `since`, until it gives false.
pub fn search(
    graph: &mut Graph,
    tree: &Tree,
    since: Time,
    detours: u8,
    on_slot: impl FnMut(usize, &[Id; MAX_SLOTS]),
    on_match: impl FnMut(&mut Graph, u32, &Match) -> bool,
) {
    let found =
        Match { classes: [Id::default(); MAX_SLOTS], members: [0; MAX_SLOTS], is_weak: false, detours: 0 };
    let is_stirred = stirred_classes(graph, since);
    let mut search =
        Search { graph, tree, since, most_detours: detours, found, on_slot, on_match, is_stopped: false };
    for index in 0..search.graph.members().len() {
        let member = &search.graph.members()[index];
        let is_spent = member.lineage.is_context && (member.lineage.detours > 0 || member.is_fact);
        // Nothing beats a constant, but a fact in another form may say more.
        if !is_spent
            && is_stirred.get(usize::from(member.class)) != Some(&false)
            && (search.graph.constant(member.class).is_none() || member.is_fact)
        {
            search.most_detours = member.lineage.most_detours(detours);
            search.found.classes[0] = member.class;
            let is_new = search.graph.class(member.class).changed_at > since;
            search.enter(
                tree.state(Tree::ROOT),
                index,
                None,
                Progress { slot: 0, is_weak: false, is_new, detours: 0 },
            );
        }
    }
}

/// For each class, whether anything at or below it has changed after `since`. Nothing, if all is new.
fn stirred_classes(graph: &Graph, since: Time) -> SmallVec<[bool; 128]> {
    let mut is_stirred = SmallVec::<[bool; 128]>::from_elem(false, if since == 0 { 0 } else { graph.size() });
    let mut has_spread = since > 0;
    while std::mem::take(&mut has_spread) {
        for member in graph.members() {
            let class = usize::from(member.class);
            let mut below = member.node.args().iter().chain(graph.refinements(member.class));
            if !is_stirred[class]
                && (member.changed_at.max(graph.class(member.class).changed_at) > since
                    || below.any(|&other| is_stirred[usize::from(other)]))
            {
                (is_stirred[class], has_spread) = (true, true);
            }
        }
    }
    is_stirred
}

impl<S: FnMut(usize, &[Id; MAX_SLOTS]), F: FnMut(&mut Graph, u32, &Match) -> bool> Search<'_, S, F> {
    /// Goes on with the operands of member number `index`, in each order that they can be taken.
    fn enter(&mut self, state: State<'_>, index: usize, rest: Option<&Pending<'_>>, at: Progress) {
        let member = &self.graph.members()[index];
        let node = member.node;
        let Some(next) = state.after(node.op).filter(|_| !member.is_redundant && !self.is_stopped) else {
            return;
        };
        self.found.members[at.slot] = index as u32;
        let detours = at.detours.max(member.lineage.detours);
        let at = Progress {
            slot: at.slot + 1,
            detours,
            is_new: at.is_new || member.changed_at > self.since,
            ..at
        };
        Pending::any_order(&node, rest, |pending| {
            self.visit(next, Some(pending), at);
            self.is_stopped
        });
    }

    fn visit(&mut self, state: StateId, pending: Option<&Pending<'_>>, at: Progress) {
        let state = self.tree.state(state);
        if at.detours >= self.most_detours && !state.leads_to_shrinking() {
            return;
        }
        let Some(&Pending { value: class, rest }) = pending else {
            for rule in state.rules().filter(|_| at.is_new) {
                (self.found.is_weak, self.found.detours) = (at.is_weak, at.detours);
                self.is_stopped = self.is_stopped || !(self.on_match)(self.graph, rule, &self.found);
            }
            return;
        };
        let at = Progress { is_new: at.is_new || self.graph.class(class).changed_at > self.since, ..at };
        self.found.classes[at.slot] = class;
        (self.on_slot)(at.slot, &self.found.classes);
        let past = Progress { slot: at.slot + 1, ..at };
        let passed = Passed::by(self.graph.class(class).ty, self.graph.constant(class));
        for (same_as, next) in state.leaf_edges(passed) {
            match same_as.filter(|&first| self.found.classes[first] != class) {
                Some(first) => self.meet(first, class, next, rest, past),
                None => self.visit(next, rest, past),
            }
        }
        if state.ops() != 0 && self.graph.constant(class).is_none() {
            self.look_into(state, class, rest, at);
            for place in 0..self.graph.refinements(class).len() {
                self.look_into(
                    state,
                    self.graph.refinements(class)[place],
                    rest,
                    Progress { is_weak: true, ..at },
                );
            }
        }
    }

    fn look_into(&mut self, state: State<'_>, class: Id, rest: Option<&Pending<'_>>, at: Progress) {
        if self.graph.class(class).ops & state.ops() != 0 {
            self.graph.member_range(class).for_each(|index| self.enter(state, index, rest, at));
        }
    }

    /// Two uses of a variable match different classes if one class may replace both.
    fn meet(&mut self, first: usize, class: Id, next: StateId, rest: Option<&Pending<'_>>, at: Progress) {
        let (graph, bound) = (&*self.graph, self.found.classes[first]);
        let replaces_class = |other: &&Id| **other == class || graph.refinements(class).contains(other);
        if let Some(&common) = [bound].iter().chain(graph.refinements(bound)).find(replaces_class) {
            self.found.classes[first] = common;
            self.visit(next, rest, Progress { is_weak: true, ..at });
            self.found.classes[first] = bound;
        }
    }
}
