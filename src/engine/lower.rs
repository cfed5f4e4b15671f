//! Puts a problem into an e-graph, together with its hypothesis.

use super::Budget;
use super::graph::{Graph, Reason};
use super::implication::Inquiry;
use crate::analysis::Facts;
use crate::ir::{Constant, Flags, Id, Op, Term, low_bits};
use crate::region::{Problem, Role};

/// A problem's nodes in a graph.
pub struct Lowered<'a> {
    pub problem: &'a Problem,
    /// The graph's id for each node.
    pub ids: Vec<Id>,
    /// The inputs that are taken not to be poison only because a solution will freeze them.
    pub frozen: Vec<Id>,
    owned: Vec<bool>,
}

/// A mask such as `0x00ff00ff` shows code that works on narrower lanes within each lane. Rules may say so
/// with bitcasts, which reasoning lane by lane would forbid.
fn masks_fields(constant: &Constant) -> bool {
    let repeats = |bits: u128| bits as u16 == (bits >> 16) as u16 && !matches!(bits as u16, 0 | u16::MAX);
    constant.ty().bits >= 32 && constant.as_splat().is_some_and(repeats)
}

impl<'a> Lowered<'a> {
    /// With `may_freeze`, inputs whose poison the root might hide are taken to be frozen.
    pub fn new(problem: &'a Problem, may_freeze: bool, budget: &Budget) -> (Lowered<'a>, Graph) {
        let term = &problem.term;
        let mut graph = Graph::new(problem.endian);
        graph.guard_steps = budget.guard_steps;
        graph.is_loose = term.nodes().iter().any(|node| node.is_loose());
        let is_vector = term[problem.root].ty.is_vector();
        graph.is_lanewise = is_vector
            && !graph.is_loose
            && !term.iter().filter_map(|(id, _)| term.constant(id)).any(masks_fields)
            && term.nodes().iter().all(|node| {
                node.args().first().is_none_or(|&arg| node.op.keeps_lanes(node.ty, term[arg].ty))
            });
        // Where the root is poison anything will do, but poison is per lane.
        let assumes_root = !graph.is_loose && (!is_vector || graph.is_lanewise);
        let defined = defined_nodes(problem, assumes_root);
        let mut lowered = Lowered {
            problem,
            ids: Vec::with_capacity(term.len()),
            frozen: Vec::new(),
            owned: owned_nodes(problem),
        };
        let mut hides_poison = false;
        for ((id, node), &is_defined) in term.iter().zip(&defined) {
            graph.lineage.is_context = !lowered.owned[usize::from(id)];
            let class = match term.constant(id) {
                Some(constant) => graph.add_constant(constant.clone()),
                None => graph.add(node.map_args(|arg| lowered.id(arg)), is_defined),
            };
            lowered.ids.push(class);
            if problem.role(id) == Role::Shared {
                graph.mark_shared(class);
            }
            hides_poison |= node.op == Op::Select;
            if is_defined || problem.input(id).is_some_and(|input| input.well_defined) {
                graph.learn_defined(class);
            }
            if let Some(input) = problem.input(id) {
                graph.learn(class, &input.facts(node.ty));
            }
            if node.op.can_trap() {
                // The division has run, even where its result is not chosen.
                let nonzero = Facts::in_range(node.ty, 1, low_bits(node.ty.width()));
                graph.learn(lowered.id(node.arg(1)), &nonzero);
            }
            if node.op == Op::Hedge {
                graph.refine(class, lowered.id(node.arg(0)), Reason::Weakened);
            }
        }
        graph.inquiry = Inquiry::new(problem, &lowered.ids);
        for &(condition, value) in &problem.facts {
            graph.assume(lowered.id(condition), value);
        }
        if hides_poison && assumes_root {
            if may_freeze {
                lowered.freeze_inputs(&mut graph);
            }
            lowered.add_plain_copies(&mut graph, &defined);
        }
        (lowered, graph)
    }

    pub fn id(&self, node: Id) -> Id {
        self.ids[usize::from(node)]
    }

    /// How many nodes go if the root is replaced.
    pub fn stake(&self) -> usize {
        self.owned.iter().filter(|&&is_owned| is_owned).count()
    }

    pub fn root(&self) -> Id {
        self.id(self.problem.root)
    }

    /// Whether `graph` has another form of a node that goes with the root, or a constant for an operand of one.
    pub fn has_alternatives(&self, graph: &Graph) -> bool {
        let term = &self.problem.term;
        let class = |node: Id| graph.find(self.id(node));
        let has_become_constant =
            |&node: &Id| term[node].op != Op::Const && graph.constant(class(node)).is_some();
        let mut originals = vec![0u8; graph.size()];
        for (node, _) in term.iter() {
            originals[usize::from(class(node))] = originals[usize::from(class(node))].saturating_add(1);
        }
        let is_replaceable = |node: Id| {
            graph.members_of(class(node)).len() > 1
                || !graph.refinements(class(node)).is_empty()
                || originals[usize::from(class(node))] > 1
        };
        let mut owned = term.iter().filter(|&(id, _)| self.owned[usize::from(id)]);
        owned.any(|(id, node)| node.args().iter().chain([&id]).any(has_become_constant) || is_replaceable(id))
    }

    fn freeze_inputs(&mut self, graph: &mut Graph) {
        for (id, node) in self.problem.term.iter() {
            // Freezing poison could leave the range.
            let has_no_range = self.problem.input(id).is_some_and(|input| input.facts(node.ty).is_unknown());
            if has_no_range && !graph.class(graph.find(self.id(id))).is_defined {
                graph.learn_defined(self.id(id));
                self.frozen.push(id);
            }
        }
    }

    /// Gives each node that may be poison a refinement without flags, which may then leave its select.
    fn add_plain_copies(&self, graph: &mut Graph, defined: &[bool]) {
        let mut plain = self.ids.clone();
        for (id, node) in self.problem.term.iter().filter(|&(id, _)| !defined[usize::from(id)]) {
            graph.lineage.is_context = !self.owned[usize::from(id)];
            let copy = node.map_args(|arg| plain[usize::from(arg)]).with_flags(Flags::NONE);
            plain[usize::from(id)] = match (node.op, self.problem.term.constant(id)) {
                (Op::Input, _) => continue,
                (_, Some(constant)) if constant.is_uniform() || !graph.is_lanewise => continue,
                (_, Some(constant)) => graph.add_constant(constant.filled()),
                (Op::Hedge, _) => copy.arg(0),
                _ => graph.add(copy, false),
            };
            graph.refine(self.id(id), plain[usize::from(id)], Reason::Weakened);
        }
    }
}

/// The nodes that go if the root is replaced, parts included.
fn owned_nodes(problem: &Problem) -> Vec<bool> {
    let mut owned = vec![false; problem.term.len()];
    for (id, node) in problem.term.iter().rev() {
        owned[usize::from(id)] |= matches!(problem.role(id), Role::Owned | Role::Expression);
        for &part in node.args().iter().filter(|&&arg| problem.role(arg) == Role::Part) {
            owned[usize::from(part)] |= owned[usize::from(id)];
        }
    }
    owned
}

/// The nodes that are not poison if the facts hold and, with `assumes_root`, the root is not.
fn defined_nodes(problem: &Problem, assumes_root: bool) -> Vec<bool> {
    let mut defined = vec![false; problem.term.len()];
    defined[usize::from(problem.root)] = assumes_root;
    problem.facts.iter().for_each(|&(condition, _)| defined[usize::from(condition)] = true);
    for (id, node) in problem.term.iter().rev() {
        for (position, &arg) in node.args().iter().enumerate() {
            let is_divisor = node.op.can_trap() && position == 1;
            defined[usize::from(arg)] |=
                is_divisor || defined[usize::from(id)] && node.op.propagates_poison(position);
        }
    }
    defined
}

impl Graph {
    /// Adds the nodes of `term` up to `root`, whose inputs are numbered as the problem's are.
    pub fn add_term(&mut self, term: &Term, root: Id) -> Id {
        let mut ids = Vec::new();
        for (id, node) in term.iter().take(usize::from(root) + 1) {
            ids.push(match term.constant(id) {
                Some(constant) => self.add_constant(constant.clone()),
                None => self.add(node.map_args(|arg| ids[usize::from(arg)]), false),
            });
        }
        ids[usize::from(root)]
    }

    /// Adds to the hypothesis that `condition` is `value`, and not poison.
    pub fn assume(&mut self, condition: Id, value: bool) {
        self.inquiry.unasked |= self.class(self.find(condition)).support;
        let value = self.add_constant(Constant::splat(self.class(condition).ty, value.into()));
        self.unite(condition, value, Reason::Assumed);
    }
}
