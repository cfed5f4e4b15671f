//! From the best choice for the root to a term that is safe to commit.

use super::choice::{Choices, Source};
use super::division::chosen_operand;
use super::{Extraction, Extractor};
use crate::cost::{Cost, CostModel};
use crate::engine::{Graph, Lowered};
use crate::ir::{Constant, Id, Node, Op, Term};
use crate::region::{Problem, Role};

/// A cheaper replacement for the root of a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The fresh instructions. An `Input`'s number is the id of a node of the problem, which is kept.
    pub term: Term,
    /// Input nodes of the problem that `term` and `rewired` see through one freeze each.
    pub frozen: Vec<Id>,
    /// Kept instructions whose operands, and those of their parts, become the frozen inputs.
    pub rewired: Vec<Id>,
    pub before: Cost,
    pub after: Cost,
    /// The rules that led here, as places in `RuleSet::rules`, in the order that they fired.
    pub rules: Vec<u32>,
    /// No rule led here: a search found it, and the solver proved it.
    pub is_synthesized: bool,
}

impl Solution {
    /// The replacement as a term over the problem's inputs, with its freezes, and its root.
    /// The term starts with the problem's nodes, under their own ids.
    pub fn inlined(&self, problem: &Problem) -> (Term, Id) {
        let (mut whole, mut kept) = (problem.term.clone(), Vec::<Id>::new());
        for (id, node) in problem.term.iter() {
            let seen = node.map_args(|arg| kept[usize::from(arg)]);
            kept.push(match () {
                _ if self.frozen.contains(&id) => whole.push(Node::new(Op::Freeze, node.ty, &[id])),
                _ if seen.args() == node.args() => id,
                _ => whole.push(seen),
            });
        }
        let mut ids = Vec::<Id>::new();
        for (id, node) in self.term.iter() {
            ids.push(match node.op {
                Op::Input => kept[node.number()],
                _ => whole.push_copy(&self.term, id, |arg| ids[usize::from(arg)]),
            });
        }
        (whole, ids[ids.len() - 1])
    }
}

impl<'a> Extractor<'a> {
    /// The best term for the root, if it saves enough.
    pub fn solution(&self) -> Option<Solution> {
        self.finish(self.best(self.lowered.root())?)
    }

    pub fn replace_with(
        graph: &'a Graph,
        lowered: &'a Lowered<'a>,
        costs: &'a dyn CostModel,
        constant: Constant,
    ) -> Option<Solution> {
        let mut extractor = Extractor::empty(graph, lowered, costs, &[], Extraction::Dag);
        let choice = extractor.choices.push_constant(constant);
        extractor.finish(choice)
    }

    fn finish(&self, choice: Id) -> Option<Solution> {
        let solution = self.choices.solution(choice, &self.lowered.frozen)?;
        Some(Solution { rules: self.graph.rules_in(&self.steps()), ..solution })
    }
}

impl Choices<'_> {
    /// `choice` in place of the root, if it saves enough. It counts on the inputs `unpoisoned` being frozen.
    pub fn solution(&self, choice: Id, unpoisoned: &[Id]) -> Option<Solution> {
        let problem = self.problem;
        if choice == problem.root {
            return None;
        }
        let mut term = Term::default();
        self.write(choice, &mut term, &mut Vec::new());
        let paths = paths_through(problem, &term, [term.root()]);
        let fresh = self.paid_for(choice).filter(|part| matches!(part.source, Source::Fresh { .. }));
        let mut choosers: Vec<Id> =
            fresh.filter_map(|part| Some(chosen_operand(&part.node, self)?.1)).collect();
        // A loose operation chooses its result once. Copied into the arms of a select on undef, it would for each use.
        if problem.term.nodes().iter().any(Node::is_loose) {
            let conditions = term.nodes().iter().filter(|node| node.op == Op::Select).map(|node| node.arg(0));
            let to_conditions = paths_through(problem, &term, conditions);
            choosers.extend((0..paths.len()).filter(|&node| to_conditions[node] > 0).map(Id::from));
        }
        // Each use of undef may see another value, where the e-graph took them all to agree.
        let needs_freeze = |&id: &Id| match paths[usize::from(id)] {
            0 => false,
            1 if !choosers.contains(&id) => unpoisoned.contains(&id),
            _ => problem.input(id).is_some_and(|input| !input.well_defined),
        };
        let frozen: Vec<Id> = (0..paths.len()).map(Id::from).filter(needs_freeze).collect();
        let rewired = users_of(problem, &frozen, &paths);
        let before = self.exact_cost(problem.root);
        let after = self.exact_cost(choice) + frozen.iter().map(|&id| self.freeze_cost(id)).sum::<Cost>();
        let is_possible = paths[usize::from(problem.root)] == 0
            && rewired.iter().all(|&id| problem.role(id) != Role::Expression);
        // Dropping an instruction outright cannot backfire, however little the model thinks that it saves.
        let least_saving = if term.len() == 1 && frozen.is_empty() { 1 } else { self.costs.least_saving() };
        (is_possible && after + least_saving <= before).then(|| Solution {
            term,
            frozen,
            rewired,
            before,
            after,
            rules: Vec::new(),
            is_synthesized: false,
        })
    }

    fn write(&self, id: Id, term: &mut Term, written: &mut Vec<(Id, Id)>) -> Id {
        if let Some(&(_, place)) = written.iter().find(|(choice, _)| *choice == id) {
            return place;
        }
        let node = self[id].node;
        let place = match &self[id].source {
            Source::Kept => term.push(Node::input(node.ty, id.into())),
            Source::Constant(constant) => term.push_constant(constant.clone()),
            fresh @ Source::Fresh { .. } => {
                let node = node.map_args(|arg| self.write(arg, term, written));
                term.push(fresh.flagged(node))
            }
        };
        written.push((id, place));
        place
    }
}

/// For each node of `problem`, how many paths lead to it from these nodes of a solution's `term`.
fn paths_through(problem: &Problem, term: &Term, roots: impl IntoIterator<Item = Id>) -> Vec<u8> {
    let paths = term.paths(roots.into_iter().map(|root| (root, 1)));
    let kept = term.nodes().iter().zip(paths).filter(|(node, _)| node.op == Op::Input);
    problem.term.paths(kept.map(|(node, paths)| (Id::from(node.number()), paths)))
}

/// The instructions with a path to the new root that use one of `inputs`, themselves or in a part.
fn users_of(problem: &Problem, inputs: &[Id], paths: &[u8]) -> Vec<Id> {
    let (mut used, mut users) = (inputs.to_vec(), Vec::new());
    for (id, node) in problem.term.iter().filter(|&(id, _)| paths[usize::from(id)] > 0) {
        if node.args().iter().any(|arg| used.contains(arg)) {
            if problem.role(id) == Role::Part { used.push(id) } else { users.push(id) }
        }
    }
    users
}
