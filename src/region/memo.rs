use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Problem;
use crate::cost::CostModel;
use crate::engine::Outcome;

/// A problem's place in a [`Memo`].
pub type ProblemId = usize;

type Ids = FxHashMap<Arc<Problem>, ProblemId>;

/// The problems seen so far under one optimizer, each solved once. Most regions of a module repeat.
#[derive(Default)]
pub struct Memo<'a> {
    by_model: Vec<(&'a dyn CostModel, Ids)>,
    problems: Vec<(Arc<Problem>, &'a dyn CostModel)>,
    /// For the first so many of `problems`.
    outcomes: Vec<Outcome>,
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
            ids.insert(problem.clone(), self.problems.len());
            self.problems.push((problem, costs));
            self.problems.len() - 1
        })
    }

    /// Solves the new problems as one batch, in parallel if `parallel`.
    pub fn solve_new(&mut self, parallel: bool, solve: impl Fn(&Problem, &dyn CostModel) -> Outcome + Sync) {
        let new = &self.problems[self.outcomes.len()..];
        let solve = |(problem, costs): &(Arc<Problem>, &dyn CostModel)| solve(problem, *costs);
        if parallel {
            self.outcomes.par_extend(new.par_iter().map(solve));
        } else {
            self.outcomes.extend(new.iter().map(solve));
        }
    }

    pub fn problem(&self, id: ProblemId) -> &Arc<Problem> {
        &self.problems[id].0
    }

    pub fn outcome(&self, id: ProblemId) -> &Outcome {
        &self.outcomes[id]
    }

    /// The outcome of each distinct problem.
    pub fn outcomes(&self) -> &[Outcome] {
        &self.outcomes
    }
}
