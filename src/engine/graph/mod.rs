//! The e-graph: egg's classes, with what is known of each and the one-way edges between them.
//!
//! Everything here holds under the problem's hypothesis. A class is exact equality, poison included.
//! An edge from `a` to `b` says that `a` is poison or equals `b`.
//!
//! Readers see the snapshot that [`Graph::sync`] last made. It only ever lacks news, so rules can be
//! applied while it is being searched.

mod parts;
mod snapshot;

use std::ops::Range;

use egg::EGraph;
pub use parts::{Class, Lineage, Member, Reason, Step, Time};
use rustc_hash::FxHashMap;

use super::history::Note;
use super::implication::Inquiry;
use crate::analysis::{Facts, Known};
use crate::ir::{Constant, Endian, Flags, Id, Node, Op, Type, eval};

#[derive(Clone)]
pub struct Graph {
    egraph: EGraph<Node, ()>,
    /// By id. Only the entry of a class's leader is kept up.
    classes: Vec<Class>,
    /// The first `settled` are grouped by class. The rest came after the last sync.
    members: Vec<Member>,
    settled: usize,
    constants: Vec<Constant>,
    constant_ids: FxHashMap<Constant, Id>,
    edges: Vec<(Id, Id)>,
    /// For each class in turn, all that its edges lead to.
    refinements: Vec<Id>,
    /// A class with users has been merged into another. Most unions only add a node to a class.
    has_stale_nodes: bool,
    has_news: bool,
    now: Time,
    pub steps: Vec<Step>,
    /// For some steps, by their places.
    pub notes: Vec<(usize, Note)>,
    /// What the members that are added next get.
    pub lineage: Lineage,
    pub guard_steps: usize,
    /// When the last member became a fact.
    pub learned_at: Time,
    pub inquiry: Inquiry,
    /// When rules were last matched.
    pub matched_at: Time,
    /// The hypothesis cannot hold.
    pub is_contradictory: bool,
    /// Everything speaks of one arbitrary lane, so no operation may move bits between lanes.
    pub is_lanewise: bool,
    /// Some operation has several allowed results, and its copies need not agree.
    pub is_loose: bool,
    pub endian: Endian,
}

impl Graph {
    pub fn new(endian: Endian) -> Graph {
        const USUAL_SIZE: usize = 24;
        Graph {
            egraph: EGraph::default(),
            classes: Vec::with_capacity(USUAL_SIZE),
            members: Vec::with_capacity(USUAL_SIZE),
            settled: 0,
            constants: Vec::with_capacity(USUAL_SIZE / 2),
            constant_ids: FxHashMap::with_capacity_and_hasher(USUAL_SIZE / 2, Default::default()),
            edges: Vec::new(),
            refinements: Vec::new(),
            has_stale_nodes: false,
            has_news: false,
            now: 1,
            steps: Vec::new(),
            notes: Vec::new(),
            learned_at: 0,
            lineage: Lineage::default(),
            guard_steps: 0,
            inquiry: Inquiry::default(),
            matched_at: 0,
            is_contradictory: false,
            is_lanewise: false,
            is_loose: false,
            endian,
        }
    }

    /// The number of nodes ever added.
    pub fn size(&self) -> usize {
        self.classes.len()
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn tick(&mut self) -> Time {
        self.now += 1;
        self.now
    }

    pub fn find(&self, id: Id) -> Id {
        self.egraph.find(id)
    }

    /// The class that `id` led at the last sync, or has led since it was made.
    pub fn class(&self, id: Id) -> &Class {
        &self.classes[usize::from(id)]
    }

    /// The leader of each class, as of the last sync.
    pub fn class_ids(&self) -> impl Iterator<Item = Id> + '_ {
        self.members().chunk_by(|a, b| a.class == b.class).map(|members| members[0].class)
    }

    pub fn members(&self) -> &[Member] {
        &self.members[..self.settled]
    }

    pub fn member_mut(&mut self, index: usize) -> &mut Member {
        &mut self.members[index]
    }

    /// The places in [`Graph::members`] of a class's members.
    pub fn member_range(&self, class: Id) -> Range<usize> {
        let members = &self.class(class).members;
        members.start as usize..members.end as usize
    }

    pub fn members_of(&self, class: Id) -> &[Member] {
        &self.members[self.member_range(class)]
    }

    /// The node as it was first added.
    pub fn original(&self, id: Id) -> &Node {
        self.egraph.id_to_node(id)
    }

    pub fn edges(&self) -> &[(Id, Id)] {
        &self.edges
    }

    /// The other classes that may replace `class`.
    pub fn refinements(&self, class: Id) -> &[Id] {
        let range = &self.class(class).refinements;
        &self.refinements[range.start as usize..range.end as usize]
    }

    /// Whether `to` may replace `from`.
    pub fn reaches(&self, from: Id, to: Id) -> bool {
        let (from, to) = (self.find(from), self.find(to));
        from == to || self.refinements(from).contains(&to)
    }

    /// A constant that may replace `class`.
    pub fn constant(&self, class: Id) -> Option<&Constant> {
        self.class(class).constant.map(|index| &self.constants[index as usize])
    }

    /// The constant that node `id` itself is.
    pub fn literal(&self, id: Id) -> Option<&Constant> {
        Some(self.original(id)).filter(|node| node.op == Op::Const).map(|node| &self.constants[node.number()])
    }

    pub fn known(&self, id: Id) -> Known<'_> {
        let class = self.class(id);
        Known { ty: class.ty, facts: &class.facts, constant: self.constant(id).filter(|_| class.is_constant) }
    }

    pub fn lookup(&self, node: Node) -> Option<Id> {
        self.egraph.lookup(node)
    }

    pub fn constant_node(&self, constant: &Constant) -> Option<Id> {
        self.constant_ids.get(constant).copied()
    }

    pub fn lookup_constant(&self, constant: &Constant) -> Option<Id> {
        self.constant_node(constant).map(|id| self.find(id))
    }

    /// Whether an operation with this result and this first operand may be added.
    pub fn allows(&self, op: Op, ty: Type, operand: Type) -> bool {
        !self.is_lanewise || op.keeps_lanes(ty, operand)
    }

    pub fn add_constant(&mut self, constant: Constant) -> Id {
        if let Some(&id) = self.constant_ids.get(&constant) {
            return id;
        }
        let number = self.constants.len();
        let id = self.insert(Node::constant(constant.ty(), number), Flags::NONE);
        let class = &mut self.classes[usize::from(id)];
        class.facts = Facts::of_constant(&constant);
        (class.constant, class.is_constant, class.is_defined) =
            (Some(number as u32), true, !constant.has_poison());
        self.constants.push(constant.clone());
        self.constant_ids.insert(constant, id);
        id
    }

    /// Adds `node`, or the constant that it folds to. If the caller knows that it `is_defined`, its
    /// flags say something of its operands and make no difference to it.
    pub fn add(&mut self, node: Node, is_defined: bool) -> Id {
        let proven = if is_defined { node.flags - Flags::FAST_MATH } else { Flags::NONE };
        if let Some(flagged) = self.lookup(node).filter(|_| !proven.is_empty()) {
            self.learn_defined(flagged);
        }
        self.add_with_proven(node.with_flags(node.flags - proven), proven)
    }

    pub fn add_with_proven(&mut self, node: Node, proven: Flags) -> Id {
        let node = node.map_args(|arg| self.find(arg));
        if node.args().iter().all(|&arg| self.class(arg).is_constant)
            && let Some((constant, true)) = self.fold(&node)
        {
            return self.add_constant(constant);
        }
        self.insert(node, proven)
    }

    /// A constant that may replace `node`, if constants may replace all of its operands, and whether
    /// the operation has no choice.
    pub fn fold(&self, node: &Node) -> Option<(Constant, bool)> {
        let first = self.constant(*node.args().first()?)?;
        let mut args = [first; 3];
        for (constant, &arg) in args.iter_mut().zip(node.args()) {
            *constant = self.constant(arg)?;
        }
        eval::choose(node.op, node.flags, node.ty, &args[..node.op.arity()], self.endian)
    }

    fn insert(&mut self, node: Node, proven: Flags) -> Id {
        let id = self.egraph.add_uncanonical(node);
        let class = self.find(id);
        if usize::from(id) == self.classes.len() {
            let own = if node.op == Op::Input { 1 << (node.number() % 64) } else { 0 };
            for &arg in node.args() {
                self.classes[usize::from(arg)].is_used = true;
            }
            self.classes.push(Class {
                ty: node.ty,
                facts: Facts::unknown(node.ty),
                is_defined: false,
                is_shared: false,
                support: node.args().iter().fold(own, |all, &arg| all | self.class(arg).support),
                ops: 0,
                changed_at: 0,
                constant: None,
                is_constant: false,
                is_retired: false,
                is_used: false,
                members: 0..0,
                refinements: 0..0,
            });
        } else if proven.is_empty()
            || self.members_of(class).iter().any(|old| old.node == node && old.proven.contains(proven))
        {
            return id;
        }
        let changed_at = self.tick();
        let (is_fact, is_redundant) = (false, false);
        self.members.push(Member {
            node,
            class,
            id,
            proven,
            changed_at,
            analysed_at: 0,
            lineage: self.lineage,
            is_fact,
            is_redundant,
        });
        self.has_news = true;
        id
    }

    /// Notes that matches which bind this class are worth another try.
    pub fn touch(&mut self, class: Id) {
        let (class, now) = (self.find(class), self.tick());
        let class = &mut self.classes[usize::from(class)];
        class.changed_at = now;
        self.is_contradictory |= class.is_defined && class.facts.is_empty();
    }

    pub fn learn(&mut self, class: Id, facts: &Facts) {
        let class = self.find(class);
        if self.classes[usize::from(class)].facts.meet(facts) {
            self.touch(class);
        }
    }

    pub fn mark_shared(&mut self, class: Id) {
        let class = self.find(class);
        self.classes[usize::from(class)].is_shared = true;
    }

    pub fn learn_defined(&mut self, class: Id) {
        let class = self.find(class);
        if !std::mem::replace(&mut self.classes[usize::from(class)].is_defined, true) {
            self.touch(class);
        }
    }

    /// Records that two nodes are equal, poison included. Gives whether that is news.
    pub fn unite(&mut self, from: Id, to: Id, reason: Reason) -> bool {
        let (a, b) = (self.find(from), self.find(to));
        debug_assert_eq!(self.class(a).ty, self.class(b).ty, "{reason:?}");
        if a != b {
            self.egraph.union(a, b);
            let loser = if self.find(a) == a { b } else { a };
            self.retire(loser);
            self.steps.push(Step { from, to, reason, premises: [None; 2] });
            self.has_stale_nodes |= self.class(loser).is_used;
            self.has_news = true;
        }
        a != b
    }

    /// Records that `from` is poison or equals `to`. Gives whether that is news.
    pub fn refine(&mut self, from: Id, to: Id, reason: Reason) -> bool {
        let (a, b) = (self.find(from), self.find(to));
        debug_assert_eq!(self.class(a).ty, self.class(b).ty, "{reason:?}");
        // What replaces a loose operation may be one of its results alone.
        if self.class(a).is_defined && !self.is_loose || a == b {
            return self.unite(from, to, reason);
        }
        let is_news = !self.refinements(a).contains(&b) && !self.edges.contains(&(a, b));
        if is_news {
            self.edges.push((a, b));
            self.inherit_constant(a, b);
            self.steps.push(Step { from, to, reason, premises: [None; 2] });
            self.has_news = true;
            self.tick();
        }
        is_news
    }

    fn inherit_constant(&mut self, heir: Id, source: Id) {
        if let (None, Some(constant)) = (self.class(heir).constant, self.class(source).constant) {
            self.classes[usize::from(heir)].constant = Some(constant);
            self.touch(heir);
        }
    }

    /// Hands what is known of a class that has lost its leadership to the new leader.
    fn retire(&mut self, id: Id) {
        self.classes[usize::from(id)].is_retired = true;
        let (old, leader) = (self.class(id).clone(), self.find(id));
        let class = &mut self.classes[usize::from(leader)];
        let gains_constant =
            (old.is_constant, old.constant.is_some()) > (class.is_constant, class.constant.is_some());
        if gains_constant {
            (class.constant, class.is_constant) = (old.constant, old.is_constant);
        }
        let gains_defined = old.is_defined && !std::mem::replace(&mut class.is_defined, true);
        class.is_shared |= old.is_shared;
        class.is_used |= old.is_used;
        class.support = if class.is_constant { 0 } else { class.support | old.support };
        if class.facts.meet(&old.facts) || gains_constant || gains_defined {
            self.touch(leader);
        }
        self.tick();
    }
}
