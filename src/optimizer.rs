//! The pipeline: cut functions into regions, solve each distinct one, and plan the edits.

use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::balance;
use crate::cost::{Cost, CostModel, IrSize, Operation, Place};
use crate::engine::{Budget, Effort, Outcome, Scope, Solver};
use crate::extract::Solution;
use crate::ir::function::{Edit, Function, Phi, Replacement};
use crate::ir::{Id, Op, Term};
use crate::prove::SolverError;
use crate::region::{Cutter, Memo, Problem, ProblemId};
use crate::rules::RuleSet;
use crate::shuffle::Catalog;
use crate::synthesis::Synthesizer;
use crate::vector::VectorPlan;

/// More threads than this only use up memory.
pub const MOST_JOBS: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub effort: Effort,
    /// Replaces the budget of `effort`.
    pub budget: Option<Budget>,
    /// Work on the current rayon pool, and not on the calling thread alone.
    pub parallel: bool,
    /// Keep counts for each rule in each outcome's statistics.
    pub counts_rules: bool,
    pub delegate: Option<Arc<dyn Delegate>>,
}

/// Stands between an optimizer and its solver, to look at each outcome or to give one that it already has.
pub trait Delegate: std::fmt::Debug + Send + Sync {
    fn solve(&self, solver: Solver<'_>, problem: &Problem) -> Outcome;
}

/// A function, and what code costs in it.
#[derive(Clone, Copy)]
pub struct Job<'f, 'c> {
    pub function: &'f Function,
    pub costs: &'c dyn CostModel,
}

/// An edit that makes a function cheaper.
#[derive(Clone, Debug)]
pub struct Change {
    pub edit: Edit,
    pub before: Cost,
    pub after: Cost,
    /// The region that was solved, if the edit came from one.
    pub rewrite: Option<Rewrite>,
    /// What made it where no rule did: a planner, or the instructions that it chose.
    pub makers: Vec<String>,
}

impl Change {
    /// One that no region and no planner has made.
    pub fn new(edit: Edit, before: Cost, after: Cost) -> Change {
        Change { edit, before, after, rewrite: None, makers: Vec::new() }
    }

    pub fn made_by(self, makers: impl IntoIterator<Item = impl Into<String>>) -> Change {
        Change { makers: makers.into_iter().map(Into::into).collect(), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Rewrite {
    pub problem: Arc<Problem>,
    pub solution: Arc<Solution>,
    /// The function's value for each node of the problem, but for the last few, which spell out facts.
    pub values: Vec<Id>,
}

#[derive(Debug)]
pub struct Optimizer {
    pub rules: RuleSet,
    pub options: Options,
    catalog: OnceLock<Box<Catalog>>,
    synthesizer: Option<Box<Synthesizer>>,
    /// What stopped the synthesizer, until it is asked for.
    trouble: Mutex<Option<SolverError>>,
}

impl Optimizer {
    pub fn new(rules: RuleSet, options: Options) -> Optimizer {
        Optimizer { catalog: OnceLock::new(), rules, options, synthesizer: None, trouble: Mutex::default() }
    }

    /// What the command line runs: at the greatest effort it also synthesizes, and needs the solver.
    pub fn standard(rules: RuleSet, options: Options) -> Result<Optimizer, SolverError> {
        let synthesizer =
            (options.effort == Effort::Max).then(Synthesizer::standard).transpose()?.map(Box::new);
        Ok(Optimizer { synthesizer, ..Optimizer::new(rules, options) })
    }

    /// Fails if the solver has, since the last call. Results from that time are right, but may lack a rewrite.
    pub fn check_solver(&self) -> Result<(), SolverError> {
        self.trouble.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    /// Solves `problem`, and then has the synthesizer try to do better.
    pub fn superoptimize(&self, problem: &Problem, costs: &dyn CostModel) -> Outcome {
        let mut outcome = self.solve(problem, costs);
        if let Some(synthesizer) = &self.synthesizer {
            match synthesizer.improve(problem, costs, outcome.solution.as_ref().map(|found| found.after)) {
                Ok(better) => outcome.solution = better.map(Arc::new).or(outcome.solution),
                Err(error) => *self.trouble.lock().unwrap_or_else(PoisonError::into_inner) = Some(error),
            }
        }
        outcome
    }

    pub fn budget(&self) -> Budget {
        self.options.budget.unwrap_or(self.options.effort.budget())
    }

    /// Saturates one problem and extracts its cheapest term.
    pub fn solve(&self, problem: &Problem, costs: &dyn CostModel) -> Outcome {
        self.solve_with(self.solver(costs), problem)
    }

    fn solve_with(&self, solver: Solver<'_>, problem: &Problem) -> Outcome {
        match &self.options.delegate {
            Some(delegate) => delegate.solve(solver, problem),
            None => solver.solve(problem),
        }
    }

    pub fn solver<'a>(&'a self, costs: &'a dyn CostModel) -> Solver<'a> {
        Solver::new(&self.rules, costs, self.budget(), self.options.counts_rules)
    }

    /// The changes for each job, last root first. Any subset of them can be committed together.
    pub fn plan<'c>(&self, jobs: &[Job<'_, 'c>], memo: &mut Memo<'c>) -> Vec<Vec<Change>> {
        let budget = self.budget();
        let shared = Mutex::new(&mut *memo);
        let drafts = self.map(jobs.iter().collect(), |job| (job, self.draft(job, &budget, &shared)));
        memo.solve_new(self.options.parallel, |problem, costs| self.superoptimize(problem, costs));
        self.map(drafts, |(job, draft)| self.finish(job, draft, &budget, memo))
    }

    fn map<T: Send, U: Send>(&self, items: Vec<T>, work: impl Fn(T) -> U + Send + Sync) -> Vec<U> {
        match self.options.parallel {
            true => items.into_par_iter().with_max_len(1).map(work).collect(),
            false => items.into_iter().map(work).collect(),
        }
    }

    fn draft<'c>(&self, job: &Job<'_, 'c>, budget: &Budget, memo: &Mutex<&mut Memo<'c>>) -> Draft<'c> {
        let memo = || memo.lock().unwrap_or_else(PoisonError::into_inner);
        let solve = |problem: &Problem| {
            // Clamps take only rules, and the rest would spend most of the time.
            let mut solver = self.solver(&IrSize);
            solver.budget = Budget { splits: 0, uses_reasoners: false, ..*budget };
            memo().solve_now(problem, &IrSize, || self.solve_with(solver, problem))
        };
        let vectors = (budget.scope != Scope::Leads).then(|| VectorPlan::start(job, &solve)).flatten();
        let mut cutter = Cutter::new(job.function, &self.rules, budget, job.costs.counts_ir());
        let (tidied, decided) = (cutter.tidy(job.costs), cutter.decided());
        let (mut regions, mut values) = (Vec::new(), Vec::new());
        while let Some(region) = cutter.next_region() {
            if vectors.as_ref().is_none_or(|plan| !region.values.iter().any(|&value| plan.claims(value))) {
                let start = values.len();
                values.extend_from_slice(&region.values);
                regions.push((memo().intern(&region.problem, job.costs), start..values.len()));
            }
        }
        Draft { vectors, tidied, decided, regions, values }
    }

    fn finish(&self, job: &Job<'_, '_>, draft: Draft<'_>, budget: &Budget, memo: &Memo<'_>) -> Vec<Change> {
        let Draft { vectors, tidied: mut changes, decided, regions, values } = draft;
        for (id, range) in regions {
            if let Some(solution) = memo.solution(id) {
                let rewrite =
                    Rewrite { problem: memo.problem(id).clone(), solution, values: values[range].to_vec() };
                changes.push(rewrite.into_change());
            }
        }
        defer_conflicts(&mut changes);
        add_decided(job, decided, &mut changes);
        if let Some(vectors) = vectors {
            let catalog = self
                .catalog
                .get_or_init(|| Catalog::new(self.rules.permutes.iter().cloned().collect()).into());
            vectors.finish(job.function, catalog, &mut changes);
        }
        if let Some(machine) = job.costs.machine().filter(|_| budget.scope != Scope::Leads) {
            balance::plan(job.function, machine, &mut changes);
        }
        changes
    }
}

/// What is planned for a function before its regions are solved.
struct Draft<'c> {
    vectors: Option<VectorPlan<'c>>,
    tidied: Vec<Change>,
    decided: Vec<Edit>,
    /// Each region's problem, and the places of its values in `values`.
    regions: Vec<(ProblemId, Range<usize>)>,
    values: Vec<Id>,
}

impl Rewrite {
    fn into_change(self) -> Change {
        let value = |node: &Id| self.values[usize::from(*node)];
        let mut term = Term::default();
        for (id, node) in self.solution.term.iter() {
            match node.op {
                Op::Input => term.push(node.with_number(self.values[node.number()].into())),
                _ => term.push_copy(&self.solution.term, id, |arg| arg),
            };
        }
        let edit = Edit {
            root: value(&self.problem.root),
            replacement: Replacement::Term(term),
            frozen: self.solution.frozen.iter().map(value).collect(),
            rewired: self.solution.rewired.iter().map(value).collect(),
        };
        let (before, after) = (self.solution.before, self.solution.after);
        Change { rewrite: Some(self), ..Change::new(edit, before, after) }
    }
}

/// Adds `edits`. Where they might clash with `changes`, they wait a round.
fn add_decided(job: &Job<'_, '_>, edits: Vec<Edit>, changes: &mut Vec<Change>) {
    if edits.is_empty() || changes.iter().any(|change| !change.edit.rewired.is_empty()) {
        return;
    }
    let touched: FxHashSet<Id> = changes.iter().map(|change| change.edit.root).collect();
    for edit in edits.into_iter().filter(|edit| !touched.contains(&edit.root)) {
        let cost = |value| job.costs.cost(&Operation::in_term(&job.function.values, value, Place::default()));
        let (before, after) = match job.function.phi(edit.root) {
            Some(Phi { incoming, .. }) => {
                (incoming.iter().map(|&(_, value)| cost(value)).sum(), cost(incoming[0].1))
            }
            None => (cost(edit.root), 0),
        };
        changes.push(Change::new(edit, before, after));
    }
    changes.sort_by_key(|change| std::cmp::Reverse(change.edit.root));
}

/// A change that counts on a freeze below an instruction loses it if that instruction is replaced.
/// The later root wins, and the other change waits for the next round.
fn defer_conflicts(changes: &mut Vec<Change>) {
    let mut pinned = FxHashSet::default();
    changes.retain(|change| {
        let is_free = !pinned.contains(&change.edit.root);
        if let Some(Rewrite { problem, solution, values }) = change.rewrite.as_ref().filter(|_| is_free)
            && !solution.rewired.is_empty()
        {
            let kept = solution.term.nodes().iter().filter(|node| node.op == Op::Input);
            let below = problem.term.cone(kept.map(|node| Id::from(node.number())));
            pinned
                .extend(values.iter().zip(below).filter(|(_, is_below)| *is_below).map(|(&value, _)| value));
        }
        is_free
    });
}
