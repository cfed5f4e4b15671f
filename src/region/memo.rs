use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Problem;
use crate::cost::CostModel;
use crate::engine::Outcome;
use crate::extract::Solution;

/// A problem's place in a [`Memo`].
pub type ProblemId = usize;

type Ids = FxHashMap<Arc<Problem>, ProblemId>;

struct Entry<'a> {
    problem: Arc<Problem>,
    costs: &'a dyn CostModel,
    outcome: Option<Outcome>,
}

/// The problems seen so far under one optimizer, each solved once. Most regions of a module repeat.
#[derive(Default)]
pub struct Memo<'a> {
    by_model: Vec<(&'a dyn CostModel, Ids)>,
    entries: Vec<Entry<'a>>,
    /// The first so many entries all have their outcomes.
    solved: usize,
}

impl<'a> Memo<'a> {
    pub fn intern(&mut self, problem: &Problem, costs: &'a dyn CostModel) -> ProblemId {
        let known = self.by_model.iter().position(|(model, _)| std::ptr::eq(*model, costs));
        let model = known.unwrap_or_else(|| {
            self.by_model.push((costs, FxHashMap::default()));
            self.by_model.len() - 1
        });
        let ids = &mut self.by_model[model].1;
        ids.get(problem).copied().unwrap_or_else(|| {
            let problem = Arc::new(problem.clone());
            ids.insert(problem.clone(), self.entries.len());
            self.entries.push(Entry { problem, costs, outcome: None });
            self.entries.len() - 1
        })
    }

    /// Solves the new problems as one batch, in parallel if `parallel`.
    pub fn solve_new(&mut self, parallel: bool, solve: impl Fn(&Problem, &dyn CostModel) -> Outcome + Sync) {
        let start = std::mem::replace(&mut self.solved, self.entries.len());
        let solve = |Entry { problem, costs, outcome }: &mut Entry<'_>| {
            outcome.get_or_insert_with(|| solve(problem, *costs));
        };
        if parallel {
            self.entries[start..].par_iter_mut().with_max_len(2).for_each(solve);
        } else {
            self.entries[start..].iter_mut().for_each(solve);
        }
    }

    /// The solution of a problem that cannot wait for the batch.
    pub fn solve_now(
        &mut self,
        problem: &Problem,
        costs: &'a dyn CostModel,
        solve: impl FnOnce() -> Outcome,
    ) -> Option<Arc<Solution>> {
        let id = self.intern(problem, costs);
        self.entries[id].outcome.get_or_insert_with(solve).solution.clone()
    }

    pub fn problem(&self, id: ProblemId) -> &Arc<Problem> {
        &self.entries[id].problem
    }

    pub fn solution(&self, id: ProblemId) -> Option<Arc<Solution>> {
        self.entries[id].outcome.as_ref()?.solution.clone()
    }

    /// The outcome of each distinct problem that has been solved.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.entries.iter().filter_map(|entry| entry.outcome.as_ref())
    }
}
