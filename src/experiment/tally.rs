//! What the search did over many regions, in all and rule by rule.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use super::record::Changes;
use crate::engine::{Outcome, RuleCounts, Solver, Statistics, Stop};
use crate::llvm::{Report, Rewritten};
use crate::region::Problem;
use crate::rules::RuleSet;
use crate::{Delegate, Optimizer};

const MOST_DIFFS: usize = 12;
const LONGEST_LINE: usize = 600;

/// The counts of a rule, with all its variants.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct RuleTally {
    #[serde(flatten)]
    pub counts: RuleCounts,
    /// The committed rewrites that it had a part in.
    pub uses: u64,
    /// The regions that ran out of nodes or matches, of which it took the most.
    pub blow_ups: u64,
    /// The nodes that it added in all regions that ran out.
    pub blow_up_nodes: u64,
}

impl RuleTally {
    fn add(&mut self, other: &RuleTally) {
        self.counts += other.counts;
        self.uses += other.uses;
        self.blow_ups += other.blow_ups;
        self.blow_up_nodes += other.blow_up_nodes;
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    pub regions: u64,
    pub iterations: u64,
    /// Of all e-graphs together.
    pub nodes: u64,
    pub largest_graph: u64,
    pub stops: BTreeMap<Stop, u64>,
    /// The nodes of all e-graphs after each number of iterations. One that has stopped keeps its size.
    pub growth: Vec<u64>,
    /// By name, for those that matched.
    pub rules: BTreeMap<String, RuleTally>,
}

fn family_name(rules: &RuleSet, rule: u32) -> String {
    rules.family(&rules.rules[rule as usize]).name.clone()
}

impl Tally {
    fn of_region(statistics: &Statistics, set: &RuleSet) -> Tally {
        let mut rules: BTreeMap<String, RuleTally> = BTreeMap::new();
        for (&rule, &counts) in &statistics.rules {
            rules.entry(family_name(set, rule)).or_default().counts += counts;
        }
        if matches!(statistics.stop, Stop::Nodes | Stop::Matches) {
            let taken = |rule: &RuleTally| match statistics.stop {
                Stop::Nodes => rule.counts.nodes_added,
                _ => rule.counts.matches,
            };
            rules.values_mut().for_each(|rule| rule.blow_up_nodes = rule.counts.nodes_added);
            if let Some(most) =
                rules.values_mut().filter(|rule| taken(rule) > 0).max_by_key(|rule| taken(rule))
            {
                most.blow_ups = 1;
            }
        }
        Tally {
            regions: 1,
            iterations: statistics.iterations as u64,
            nodes: statistics.nodes as u64,
            largest_graph: statistics.nodes as u64,
            stops: [(statistics.stop, 1)].into(),
            growth: statistics.growth.iter().map(|&size| size as u64).collect(),
            rules,
        }
    }

    pub fn add(&mut self, other: &Tally) {
        self.regions += other.regions;
        self.iterations += other.iterations;
        self.nodes += other.nodes;
        self.largest_graph = self.largest_graph.max(other.largest_graph);
        other.stops.iter().for_each(|(&stop, count)| *self.stops.entry(stop).or_default() += count);
        let at =
            |growth: &[u64], iteration: usize| growth.get(iteration).or(growth.last()).copied().unwrap_or(0);
        let iterations = 0..self.growth.len().max(other.growth.len());
        self.growth = iterations.map(|number| at(&self.growth, number) + at(&other.growth, number)).collect();
        other.rules.iter().for_each(|(name, rule)| self.rules.entry(name.clone()).or_default().add(rule));
    }

    pub fn stopped(&self, stop: Stop) -> u64 {
        self.stops.get(&stop).copied().unwrap_or(0)
    }
}

#[derive(Debug, Default)]
pub(super) struct Seen {
    pub search: Tally,
    pub functions: BTreeMap<String, Changes>,
}

/// Counts what an optimizer searches, and the rewrites that it is shown.
#[derive(Debug, Default)]
pub struct Watcher(Mutex<Seen>);

impl Delegate for Watcher {
    fn solve(&self, mut solver: Solver<'_>, problem: &Problem) -> Outcome {
        solver.counts_rules = true;
        let (rules, outcome) = (solver.rules, solver.solve(problem));
        let tally = Tally::of_region(&outcome.statistics, rules);
        self.seen().search.add(&tally);
        outcome
    }
}

impl Watcher {
    pub fn attach(optimizer: &mut Optimizer) -> Arc<Watcher> {
        let watcher = Arc::new(Watcher::default());
        optimizer.options.delegate = Some(watcher.clone());
        watcher
    }

    pub(super) fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn observe(&self, rewritten: &Rewritten<'_>, rules: &RuleSet) {
        let used = rewritten.change.rewrite.iter().flat_map(|rewrite| &rewrite.solution.rules);
        let used: BTreeSet<_> = used.map(|&rule| family_name(rules, rule)).collect();
        let Seen { search, functions } = &mut *self.seen();
        let changes = functions.entry(rewritten.function_name()).or_default();
        changes.rewrites += 1;
        if changes.diffs.len() < MOST_DIFFS {
            let shorten = |line: &str| match line.char_indices().nth(LONGEST_LINE) {
                Some((end, _)) => format!("{} ...", &line[..end]),
                None => line.to_owned(),
            };
            changes.diffs.push(rewritten.to_string().lines().map(shorten).collect::<Vec<_>>().join("\n"));
        }
        for name in used {
            *changes.rules.entry(name.clone()).or_default() += 1;
            search.rules.entry(name).or_default().uses += 1;
        }
    }

    /// The JSON of `eqfold opt --report`.
    pub fn to_json(&self, optimizer: &Optimizer, report: &Report) -> String {
        let seen = self.seen();
        let json = serde_json::json!({
            "format": FORMAT_VERSION,
            "budget": optimizer.budget(),
            "rewrites": report.rewrites,
            "saving": crate::cost::units(report.saving),
            "search": seen.search,
            "functions": seen.functions,
        });
        format!("{json:#}\n")
    }
}
