use good_lp::{Expression, ProblemVariables, Solution as _, SolverModel, Variable, microlp, variable};

use super::cover::{self, Goals};
use super::{Extraction, Extractor};
use crate::Effort;
use crate::cost::{CostModel, IrSize, Objective, Target};
use crate::engine::{Budget, Solver};
use crate::region::Problem;
use crate::rules::RuleSet;

fn cost_of<T>(cover: &cover::Cover, goals: &Goals<T>) -> u64 {
    cover.iter().zip(goals).filter_map(|(&pick, ways)| Some(ways[pick?].cost)).sum()
}

/// The cost of the cheapest cover, by integer linear programming. Cycles are cut as they turn up.
fn least_by_ilp<T>(goals: &Goals<T>) -> u64 {
    let mut cycles: Vec<Vec<(usize, usize)>> = Vec::new();
    loop {
        let mut variables = ProblemVariables::new();
        let picks: Vec<Vec<Variable>> =
            goals.iter().map(|ways| variables.add_vector(variable().binary(), ways.len())).collect();
        let ways = || goals.iter().flatten().zip(picks.iter().flatten());
        let is_met = |goal: usize| picks[goal].iter().sum::<Expression>();
        let cost: Expression = ways().map(|(way, &pick)| way.cost as f64 * pick).sum();
        let mut model = variables.minimise(&cost).using(microlp).with(is_met(0).geq(1));
        for goal in 0..goals.len() {
            model.add_constraint(is_met(goal).leq(1));
        }
        for (way, &pick) in ways() {
            for &need in &way.needs {
                model.add_constraint(is_met(need).geq(pick));
            }
        }
        for cycle in &cycles {
            let picked: Expression = cycle.iter().map(|&(goal, way)| picks[goal][way]).sum();
            model.add_constraint(picked.leq(cycle.len() as f64 - 1.0));
        }
        let solution = model.solve().unwrap();
        let pick = |goal: usize| picks[goal].iter().position(|&pick| solution.value(pick) > 0.5).unwrap();
        match cycle_from(0, goals, &pick, &mut Vec::new()) {
            Some(cycle) => cycles.push(cycle),
            None => return solution.eval(&cost).round() as u64,
        }
    }
}

fn cycle_from<T>(
    goal: usize,
    goals: &Goals<T>,
    pick: &dyn Fn(usize) -> usize,
    path: &mut Vec<(usize, usize)>,
) -> Option<Vec<(usize, usize)>> {
    if let Some(start) = path.iter().position(|&(above, _)| above == goal) {
        return Some(path[start..].to_vec());
    }
    path.push((goal, pick(goal)));
    let cycle = goals[goal][pick(goal)].needs.iter().find_map(|&need| cycle_from(need, goals, pick, path));
    path.pop();
    cycle
}

/// The term of each test in the built-in rule files.
fn problems(rules: &RuleSet) -> Vec<Problem> {
    let examples = (0..rules.sources.len()).flat_map(|source| rules.examples(source).unwrap());
    examples.map(|example| Problem::from_terms(&example.terms)).collect()
}

fn models() -> [Box<dyn CostModel + Send>; 2] {
    [Box::new(IrSize), Target::new("aarch64", "neoverse-n1").model(Objective::Cycles, None).unwrap()]
}

#[test]
fn branch_and_bound_agrees_with_an_ilp_solver() {
    let (rules, budget, mut compared) =
        (RuleSet::built_in(), Budget { lone_detours: 2, ..Effort::Default.budget() }, 0);
    for (problem, costs) in problems(&rules).iter().zip(models().iter().cycle()) {
        let (lowered, graph) = Solver::new(&rules, &**costs, budget, false).explore(problem, true);
        let goals = Extractor::new(&graph, &lowered, &**costs, &[]).covering().goals;
        if goals.iter().flatten().count() > goals.len() + 2 {
            let (cover, is_complete) = cover::cheapest(&goals, u64::MAX, 1_000_000);
            assert!(is_complete);
            assert_eq!(cost_of(&cover.unwrap(), &goals), least_by_ilp(&goals), "{goals:#?}");
            compared += 1;
        }
    }
    assert!(compared > 300, "only {compared} e-graphs had a choice");
}

#[test]
fn each_extractor_beats_the_one_before_somewhere_and_exact_never_loses() {
    let (rules, mut wins) = (RuleSet::built_in(), [0, 0]);
    for problem in &problems(&rules) {
        for costs in &models() {
            let mut solver = Solver::new(&rules, &**costs, Effort::Default.budget(), false);
            let (lowered, graph) = solver.explore(problem, true);
            let [tree, dag, exact] =
                [Extraction::Tree, Extraction::Dag, Extraction::Exact].map(|extractor| {
                    solver.budget.extractor = extractor;
                    solver.extract(&lowered, &graph).map_or(u32::MAX, |solution| solution.after)
                });
            assert!(exact <= dag);
            wins = [wins[0] + usize::from(dag < tree), wins[1] + usize::from(exact < dag)];
        }
    }
    assert!(wins[0] > 0 && wins[1] > 0, "{wins:?}");
}

#[test]
fn a_search_that_runs_out_of_steps_gives_the_best_that_it_saw() {
    let way = |cost, needs: &[usize]| cover::Way { cost, needs: needs.into(), label: () };
    // Goals 1 and 2 are cheaper apart, and cheapest if they share goal 3.
    let apart_or_shared = || vec![way(3, &[]), way(0, &[3])];
    let goals = vec![vec![way(1, &[1, 2])], apart_or_shared(), apart_or_shared(), vec![way(4, &[])]];
    let found = |steps| {
        let (cover, is_complete) = cover::cheapest(&goals, u64::MAX, steps);
        (cover.map(|cover| cost_of(&cover, &goals)), is_complete)
    };
    assert_eq!([found(1), found(3), found(100)], [(None, false), (Some(7), false), (Some(5), true)]);
}
