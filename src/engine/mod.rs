//! Equality saturation of one problem: lower it, apply rules, split on conditions, and extract.

mod binding;
mod budget;
mod graph;
mod guard;
mod history;
mod implication;
mod lower;
mod matcher;
mod misses;
mod propagate;
mod reasoners;
mod relevance;
mod schedule;
mod split;
mod statistics;

use std::sync::Arc;
use std::time::Instant;

use binding::Binding;
pub use binding::Obstacle;
use budget::Allowance;
pub use budget::{Budget, Effort, Scope};
pub use graph::{Class, Graph, Lineage, Member, Reason, Step};
pub use history::Note;
pub use lower::Lowered;
pub use misses::Miss;
use schedule::Bans;
pub use schedule::Scheduler;
pub use statistics::{RuleCounts, Statistics, Stop};

use crate::cost::CostModel;
use crate::extract::{Extractor, Solution};
use crate::ir::{Constant, Id};
use crate::region::Problem;
use crate::rules::RuleSet;

#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// `None` unless a cheaper term was found.
    pub solution: Option<Arc<Solution>>,
    pub statistics: Statistics,
}

pub struct Solver<'a> {
    pub rules: &'a RuleSet,
    pub costs: &'a dyn CostModel,
    pub budget: Budget,
    /// Whether to keep counts for each rule.
    pub counts_rules: bool,
    /// Rules whose matches are passed over, by their places, in order.
    pub left_out: &'a [u32],
    pub statistics: Statistics,
    allowance: Allowance,
    keeps_bindings: bool,
}

impl<'a> Solver<'a> {
    pub fn new(
        rules: &'a RuleSet,
        costs: &'a dyn CostModel,
        budget: Budget,
        counts_rules: bool,
    ) -> Solver<'a> {
        let (statistics, allowance) = Default::default();
        Solver {
            rules,
            costs,
            budget,
            counts_rules,
            left_out: &[],
            statistics,
            allowance,
            keeps_bindings: false,
        }
    }

    /// Has the graph note what each rule's variables stood for.
    pub fn explaining(self) -> Solver<'a> {
        Solver { keeps_bindings: true, ..self }
    }

    pub fn solve(mut self, problem: &Problem) -> Outcome {
        let (.., solution) = self.best_attempt(problem);
        Outcome { solution: solution.map(Arc::new), statistics: self.statistics }
    }

    /// The solution of `problem` if it has one, after the graph that it comes from.
    pub fn best_attempt<'p>(&mut self, problem: &'p Problem) -> (Lowered<'p>, Graph, Option<Solution>) {
        // Freezing inputs only adds to what can be found, so one attempt settles most problems.
        let (lowered, graph) = self.explore(problem, true);
        let solution = self.extract(&lowered, &graph);
        if let Some(found) = &solution
            && found.frozen.iter().any(|id| lowered.frozen.contains(id))
        {
            let (lowered, graph) = self.explore(problem, false);
            if let Some(plain) = self.extract(&lowered, &graph).filter(|plain| plain.after <= found.after) {
                return (lowered, graph, Some(plain));
            }
        }
        (lowered, graph, solution)
    }

    /// The saturated graph of `problem`.
    pub fn explore<'p>(&mut self, problem: &'p Problem, may_freeze: bool) -> (Lowered<'p>, Graph) {
        let (lowered, mut graph) = Lowered::new(problem, may_freeze, &self.budget);
        self.allowance = Allowance::new(&self.budget, problem.term.len(), lowered.stake());
        self.statistics.growth.clear();
        let mut stop =
            self.saturate(&mut graph, Some(lowered.root()), self.allowance.nodes, self.budget.iterations);
        if !matches!(stop, Stop::Solved | Stop::Contradiction) {
            stop = self.split(&mut graph, &lowered, self.budget.split_depth).unwrap_or(stop);
        }
        (self.statistics.stop, self.statistics.nodes) = (stop, graph.size());
        (lowered, graph)
    }

    /// The cheapest term in the graph of a problem, if it saves enough.
    pub fn extract(&self, lowered: &Lowered<'_>, graph: &Graph) -> Option<Solution> {
        if graph.is_contradictory {
            let root = lowered.problem.term[lowered.problem.root];
            return Extractor::replace_with(graph, lowered, self.costs, Constant::poison(root.ty));
        }
        if !lowered.has_alternatives(graph) {
            return None;
        }
        Extractor::choose(graph, lowered, self.costs, &self.budget).1
    }

    /// Applies rules until nothing is new or `goal` is a constant, adding at most `room` nodes.
    fn saturate(
        &mut self,
        graph: &mut Graph,
        goal: Option<Id>,
        room: usize,
        mut iterations_left: usize,
    ) -> Stop {
        let node_limit = graph.size() + room;
        let mut bans = (self.budget.scheduler == Scheduler::BackOff).then(Bans::default);
        loop {
            graph.settle();
            if graph.decide_comparisons(self.budget.proof_steps) {
                graph.settle();
            }
            if self.counts_rules && goal.is_some() {
                self.statistics.growth.push(graph.size());
            }
            if bans.as_mut().is_some_and(|bans| bans.end_iteration(graph.now() == graph.matched_at)) {
                graph.matched_at = 0;
            }
            if graph.is_contradictory {
                return Stop::Contradiction;
            } else if goal.is_some_and(|goal| graph.constant(graph.find(goal)).is_some()) {
                return Stop::Solved;
            } else if self.allowance.matches == 0 {
                return Stop::Matches;
            } else if graph.now() == graph.matched_at {
                return if graph.size() < node_limit { Stop::Saturated } else { Stop::Nodes };
            } else if iterations_left == 0 {
                return Stop::Iterations;
            }
            self.apply_rules(graph, node_limit, &mut bans);
            iterations_left -= 1;
        }
    }

    fn apply_rules(&mut self, graph: &mut Graph, node_limit: usize, bans: &mut Option<Bans>) {
        self.statistics.iterations += 1;
        let now = graph.now();
        let since = std::mem::replace(&mut graph.matched_at, now);
        if self.budget.uses_reasoners {
            reasoners::run(graph, since, node_limit, self.allowance.detours, &self.budget);
        }
        matcher::search(
            graph,
            &self.rules.tree,
            since,
            self.allowance.detours,
            |_, _| {},
            |graph, number, found| {
                let (rule, root) =
                    (&self.rules.rules[number as usize], &graph.members()[found.members[0] as usize]);
                let lineage = Lineage { detours: found.detours, ..root.lineage };
                let Some(lineage) = lineage.after(rule.shrinks, self.allowance.detours) else { return true };
                if self.left_out.binary_search(&number).is_ok()
                    || bans.as_mut().is_some_and(|bans| !bans.admits(number))
                {
                    return true;
                }
                let (root, size, start) = (root.id, graph.size(), self.counts_rules.then(Instant::now));
                graph.lineage = lineage;
                let outcome = Binding::new(graph, rule, found).and_then(|binding| {
                    let is_news = binding.apply(graph, root, Reason::Rule(number), size < node_limit)?;
                    if is_news {
                        binding.annotate_last_step(graph, found, self.keeps_bindings);
                    }
                    Ok(is_news)
                });
                if let Some(start) = start {
                    let counts = self.statistics.rules.entry(number).or_default();
                    counts.seconds += start.elapsed().as_secs_f64();
                    counts.matches += 1;
                    counts.guard_failures += u64::from(matches!(outcome, Err(Obstacle::Guard(_))));
                    counts.applications += u64::from(outcome.is_ok());
                    counts.nodes_added += (graph.size() - size) as u64;
                    counts.unions += u64::from(outcome == Ok(true));
                }
                self.allowance.matches -= 1;
                self.allowance.matches > 0
            },
        );
    }
}
