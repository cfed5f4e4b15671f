//! Leaves groups of rules out, and solves again only the regions in which one of them matched.
//!
//! A rule that never matches in a region changes nothing there, not even the order of the other matches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::tally::Watcher;
use crate::cost::{CostModel, KeptModel};
use crate::engine::{Outcome, Solver};
use crate::extract::Solution;
use crate::region::Problem;
use crate::rules::RuleSet;
use crate::{Delegate, Optimizer};

/// What is left out at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Grouping {
    Rule,
    File,
    Tag,
}

impl Grouping {
    /// The places in `rules.families` of each group's rules, by its name.
    pub fn groups(self, rules: &RuleSet) -> BTreeMap<String, BTreeSet<usize>> {
        let mut groups: BTreeMap<String, BTreeSet<usize>> = BTreeMap::new();
        for (place, family) in rules.families.iter().enumerate() {
            let names = match self {
                Grouping::Rule => vec![family.name.clone()],
                Grouping::File => vec![rules.source(family.span).file_name().to_owned()],
                Grouping::Tag => family.tags.clone(),
            };
            for name in names {
                groups.entry(name).or_default().insert(place);
            }
        }
        groups
    }
}

#[derive(Debug)]
struct Solved {
    costs: KeptModel,
    solution: Option<Arc<Solution>>,
    /// Places in `RuleSet::rules`.
    matched: Vec<u32>,
}

/// The regions of a module as they were solved with all rules.
#[derive(Debug, Default)]
pub struct Solutions(FxHashMap<Problem, Vec<Solved>>);

impl Solutions {
    fn get(&self, problem: &Problem, costs: &dyn CostModel) -> Option<&Solved> {
        self.0.get(problem)?.iter().find(|solved| solved.costs.is(costs))
    }
}

/// Keeps the solutions that pass through a watcher.
#[derive(Debug)]
pub struct Recorder {
    watcher: Arc<Watcher>,
    solutions: Mutex<Solutions>,
}

impl Recorder {
    pub fn new(watcher: Arc<Watcher>) -> Recorder {
        Recorder { watcher, solutions: Mutex::default() }
    }

    pub fn take(&self) -> Solutions {
        std::mem::take(&mut self.solutions.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Delegate for Recorder {
    fn solve(&self, solver: Solver<'_>, problem: &Problem) -> Outcome {
        let (costs, outcome) = (solver.costs, self.watcher.solve(solver, problem));
        let mut solutions = self.solutions.lock().unwrap_or_else(PoisonError::into_inner);
        if solutions.get(problem, costs).is_none() {
            solutions.0.entry(problem.clone()).or_default().push(Solved {
                costs: KeptModel::of(costs),
                solution: outcome.solution.clone(),
                matched: outcome.statistics.rules.keys().copied().collect(),
            });
        }
        outcome
    }
}

/// Solves without some rules, and reuses each solution that they had no part in.
#[derive(Debug)]
pub struct Without {
    solutions: Arc<Solutions>,
    left_out: Vec<u32>,
}

impl Without {
    pub fn new(families: &BTreeSet<usize>, rules: &RuleSet, solutions: Arc<Solutions>) -> Without {
        let left_out = rules.rules.iter().zip(0..).filter(|(rule, _)| families.contains(&rule.family));
        Without { solutions, left_out: left_out.map(|(_, number)| number).collect() }
    }

    fn touches(&self, solved: &Solved) -> bool {
        solved.matched.iter().any(|rule| self.left_out.binary_search(rule).is_ok())
    }

    fn touched(&self) -> impl Iterator<Item = (&Problem, &Solved)> {
        let all =
            self.solutions.0.iter().flat_map(|(problem, all)| all.iter().map(move |one| (problem, one)));
        all.filter(|(_, solved)| self.touches(solved))
    }

    pub fn regions(&self) -> u64 {
        self.touched().count() as u64
    }

    /// Whether some region gets another solution. If none does, the module comes out the same.
    pub fn matters(&self, optimizer: &Optimizer) -> bool {
        let result = |solution: Option<&Solution>| {
            solution.map(|found| Solution { rules: Vec::new(), ..found.clone() })
        };
        self.touched().any(|(problem, solved)| {
            let outcome = self.solve(optimizer.solver(solved.costs.get()), problem);
            result(outcome.solution.as_deref()) != result(solved.solution.as_deref())
        })
    }
}

impl Delegate for Without {
    fn solve(&self, solver: Solver<'_>, problem: &Problem) -> Outcome {
        if let Some(solved) = self.solutions.get(problem, solver.costs).filter(|solved| !self.touches(solved))
        {
            return Outcome { solution: solved.solution.clone(), ..Outcome::default() };
        }
        let mut solver = solver;
        solver.left_out = &self.left_out;
        solver.solve(problem)
    }
}
