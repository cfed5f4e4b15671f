//! Chooses the roots of a function, and grows a region from each.

mod facts;
mod write;

use super::conditions::Condition;
use super::leads::{Leads, is_plain};
use super::{Problem, Survey};
use crate::Change;
use crate::cost::CostModel;
use crate::engine::{Budget, Scope};
use crate::ir::function::{Edit, Function, Origin};
use crate::ir::{Id, Node, Op};
use crate::rules::RuleSet;

/// A region is cut from a root that has a lead fewer than so many operations below it.
const LEAD_REACH: u8 = 2;

/// A problem, and where it stands in its function.
#[derive(Clone, Debug, Default)]
pub struct Region {
    pub problem: Problem,
    /// The function's value for each node, but for the last few, which spell out facts.
    pub values: Vec<Id>,
}

/// What the cutter notes about one value of the function.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// Uses by what is not dead.
    live_uses: u32,
    /// Uses by the nodes that die with the present root.
    owned_uses: u32,
    /// Its node in the present region.
    node: Id,
    is_written: bool,
    is_reached: bool,
    /// The present region looks into it.
    is_open: bool,
    is_owned: bool,
    /// A later region has had the chance to improve it.
    is_covered: bool,
    /// An improvement cannot be carried through its user, so it needs a region of its own.
    is_root: bool,
    /// The relations of phis may simplify it.
    is_question: bool,
    /// `LEAD_REACH` less its distance from a lead that dies with it, or zero.
    nearness: u8,
}

/// Gives the regions of one function, from the last root to the first.
pub struct Cutter<'a> {
    function: &'a Function,
    rules: &'a RuleSet,
    budget: &'a Budget,
    /// Whether moving an instruction into a loop costs nothing.
    ignores_loops: bool,
    survey: Survey<'a>,
    marks: Vec<Mark>,
    /// The values below this are still to be considered as roots.
    remaining: usize,
    /// The values of the present region, each with its distance from the root.
    reached: Vec<(Id, usize)>,
    known: Vec<Condition>,
    region: Region,
}

impl<'a> Cutter<'a> {
    pub fn new(
        function: &'a Function,
        rules: &'a RuleSet,
        budget: &'a Budget,
        ignores_loops: bool,
    ) -> Cutter<'a> {
        let survey = Survey::new(function, budget);
        let mut marks: Vec<Mark> =
            function.info.iter().map(|info| Mark { live_uses: info.uses, ..Mark::default() }).collect();
        for (id, node) in function.values.iter().filter(|&(id, _)| !survey.is_live[usize::from(id)]) {
            for &value in node.args() {
                marks[usize::from(value)].live_uses = marks[usize::from(value)].live_uses.saturating_sub(1);
            }
            marks[usize::from(id)].live_uses = 0;
        }
        let leads = Leads::new(&survey, &rules.leads);
        let is_open = |&(id, node): &(Id, &Node)| !node.args().is_empty() && !function.is_settled(id);
        for (id, node) in function.values.iter().filter(is_open) {
            let below = node.args().iter().filter(|&&arg| leads.dies_with_user(arg));
            let inherited = below.map(|&arg| marks[usize::from(arg)].nearness.saturating_sub(1)).max();
            let is_lead = match budget.scope {
                Scope::Leads => leads.has(id),
                Scope::Everything => !leads.is_bare(id) || leads.has(id),
                Scope::Exhaustive => true,
            };
            marks[usize::from(id)].nearness = if is_lead { LEAD_REACH } else { inherited.unwrap_or(0) };
        }
        for &question in &survey.questions {
            let mark = &mut marks[usize::from(question)];
            (mark.is_root, mark.is_question, mark.nearness) = (true, true, LEAD_REACH);
        }
        Cutter {
            function,
            rules,
            budget,
            ignores_loops,
            survey,
            marks,
            remaining: function.values.len(),
            reached: Vec::new(),
            known: Vec::new(),
            region: Region::default(),
        }
    }

    /// The changes that need no region.
    pub fn tidy(&self, costs: &dyn CostModel) -> Vec<Change> {
        self.survey.tidy(costs)
    }

    /// The next region. It borrows buffers that the one after it reuses.
    pub fn next_region(&mut self) -> Option<&Region> {
        loop {
            let root = (0..self.remaining).rev().map(Id::from).find(|&value| self.is_root(value))?;
            if self.cut(root) {
                return Some(&self.region);
            }
        }
    }

    /// Gives whether the region is worth solving, and has been written.
    fn cut(&mut self, root: Id) -> bool {
        self.remaining = root.into();
        self.reach(root, 0);
        // Vector code often does the same work on several parts of a vector, and then joins them.
        let parts = if self.function.values[root].op == Op::Shuffle { 2 } else { 1 };
        let depth = if self.stands_alone(root) { self.shared_depth(root, true) + 1 } else { usize::MAX };
        self.grow(0, parts * self.budget.region_size, depth.min(self.budget.region_depth));
        self.find_owned(root);
        self.trim_shared(self.shared_depth(root, self.owned().count() == 1));
        self.known.clear();
        if self.has_use_for_facts(root) {
            self.gather_facts(root);
        }
        let is_idle = self.is_idle(root);
        if !is_idle {
            self.write(root);
        }
        for (value, _) in self.reached.drain(..) {
            let mark = &mut self.marks[usize::from(value)];
            let Mark { live_uses, is_covered, is_root, is_question, nearness, .. } = *mark;
            *mark = Mark { live_uses, is_covered, is_root, is_question, nearness, ..Mark::default() };
        }
        !is_idle
    }

    /// Whether nothing is likely to come of the present region.
    fn is_idle(&self, root: Id) -> bool {
        let leads = self.leads();
        match self.budget.scope {
            // So large a region gets no detours, which most other leads need.
            Scope::Leads if self.reached.len() > self.budget.detour_size => {
                let has_question = !self.known.is_empty() && self.owned().count() > 1;
                !has_question && !self.owned_values().any(|value| leads.fits_a_rule(value))
            }
            Scope::Everything => self.known.is_empty() && leads.needs_facts(root),
            Scope::Leads | Scope::Exhaustive => false,
        }
    }

    fn leads(&self) -> Leads<'_> {
        Leads::new(&self.survey, &self.rules.leads)
    }

    /// The edits that need no solver, since the control flow decides their roots.
    pub fn decided(&self) -> Vec<Edit> {
        self.survey.merges(self.ignores_loops)
    }

    fn mark(&mut self, value: Id) -> &mut Mark {
        &mut self.marks[usize::from(value)]
    }

    fn is_root(&self, value: Id) -> bool {
        let mark = &self.marks[usize::from(value)];
        (mark.is_root || !mark.is_covered)
            && mark.nearness > 0
            && mark.live_uses > 0
            && !self.function.values[value].args().is_empty()
            && !self.function.values[value].op.is_chosen()
            && self.function.info(value).origin != Origin::Part
    }

    /// Whether each operand of `root` is sure to stay.
    fn stands_alone(&self, root: Id) -> bool {
        let args = self.function.values[root].args();
        let stays = |&arg: &Id| {
            let uses = args.iter().filter(|&&other| other == arg).count();
            self.function.values[arg].args().is_empty()
                || self.marks[usize::from(arg)].live_uses as usize > uses
        };
        args.iter().all(stays)
    }

    /// How far a region looks into what stays. Tests gain most from that, and lone sums least.
    fn shared_depth(&self, root: Id, is_lone: bool) -> usize {
        let node = &self.function.values[root];
        let shallowness = usize::from(is_lone || !node.ty.is_bool()) + usize::from(is_lone && is_plain(node));
        self.budget.shared_depth.saturating_sub(shallowness).max(1)
    }

    fn reach(&mut self, value: Id, distance: usize) {
        if !std::mem::replace(&mut self.mark(value).is_reached, true) {
            self.reached.push((value, distance));
        }
    }

    /// Opens up to `room` more values at less than `depth`, nearest first, starting at place `next` in `reached`.
    fn grow(&mut self, mut next: usize, mut room: usize, depth: usize) {
        let is_fact = next > 0;
        while let Some(&(value, distance)) = self.reached.get(next) {
            next += 1;
            let node = &self.function.values[value];
            // A loose operation that stays may disagree with a fresh copy of it.
            let is_opaque =
                self.is_loose(value) && (is_fact || distance > 0 && self.mark(value).live_uses > 1);
            let fits = room > 0 && distance < depth && !is_opaque && !node.op.is_chosen();
            let is_part = self.function.info(value).origin == Origin::Part || value > self.remaining.into();
            if !node.args().is_empty() && (fits || is_part) {
                room = room.saturating_sub(1);
                self.mark(value).is_open = true;
                let only_moves = matches!(node.op, Op::Shuffle | Op::Insert | Op::Extract);
                node.args().iter().for_each(|&arg| self.reach(arg, distance + usize::from(!only_moves)));
            }
        }
    }

    fn is_loose(&self, value: Id) -> bool {
        let node = &self.function.values[value];
        node.is_loose() || node.op == Op::Hedge && self.function.values[node.arg(0)].is_loose()
    }

    fn find_owned(&mut self, root: Id) {
        let function = self.function;
        let home = self.survey.flow.loop_header(function.info(root).block);
        self.reached.sort_unstable();
        for place in (0..self.reached.len()).rev() {
            let value = self.reached[place].0;
            let (node, info, mark) = (&function.values[value], function.info(value), *self.mark(value));
            let is_near = self.ignores_loops || self.survey.flow.loop_header(info.block) == home;
            if value != root && !(mark.is_open && mark.owned_uses == mark.live_uses && is_near) {
                if info.origin != Origin::Part && self.is_loose(value) {
                    self.mark(value).is_open = false;
                }
                continue;
            }
            *self.mark(value) = Mark { is_owned: true, is_covered: true, ..mark };
            let is_part = |value: &Id| function.info(*value).origin == Origin::Part;
            let stays_whole = node.op == Op::Hedge || is_part(&value) || node.args().iter().any(is_part);
            for &arg in node.args() {
                self.mark(arg).owned_uses += 1;
                self.mark(arg).is_root |= stays_whole || node.op.can_trap();
            }
        }
    }

    fn owned_values(&self) -> impl Iterator<Item = Id> {
        self.reached.iter().map(|&(value, _)| value).filter(|&value| self.marks[usize::from(value)].is_owned)
    }

    fn owned(&self) -> impl Iterator<Item = &Node> {
        self.owned_values().map(|value| &self.function.values[value])
    }

    /// Lets go of what lies more than `limit` operations below the instructions that the region owns.
    fn trim_shared(&mut self, limit: usize) {
        const FAR: usize = usize::MAX;
        self.reached.iter_mut().for_each(|(_, depth)| *depth = FAR);
        for place in (0..self.reached.len()).rev() {
            let (value, depth) = self.reached[place];
            let (node, mark) = (&self.function.values[value], &mut self.marks[usize::from(value)]);
            let is_whole = self.function.info(value).origin != Origin::Part;
            let is_step = is_whole && !matches!(node.op, Op::Shuffle | Op::Insert | Op::Extract);
            let below = if mark.is_owned { 0 } else { depth.saturating_add(is_step.into()) };
            mark.is_open &= below <= limit;
            mark.is_reached = mark.is_owned || depth != FAR;
            for &arg in node.args().iter().filter(|_| mark.is_open) {
                let operand = self.reached[..place].partition_point(|&(other, _)| other < arg);
                self.reached[operand].1 = self.reached[operand].1.min(below);
            }
        }
        self.reached.retain(|&(value, _)| self.marks[usize::from(value)].is_reached);
    }
}
