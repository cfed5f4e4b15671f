//! The loop of guessing and proving for one problem. Each wrong guess leaves a test that stops its like.

use rustc_hash::FxHashMap;

use super::bank::Bank;
use super::column::WIDEST;
use super::goal::Goal;
use super::samples::Samples;
use super::search::{Reach, Search};
use super::workshop::{Workshop, root_cost, unit_cost};
use crate::cost::{Cost, CostModel, IrSize};
use crate::extract::{Choices, Extraction, Solution, Source};
use crate::ir::eval::Value;
use crate::ir::{Id, Op};
use crate::prove::{Candidate, Prover, Refinement, Solver, SolverError, examine};
use crate::region::{Problem, Role};

/// The cells that may be computed for each addition's worth that there is to save, and in all.
const STEPS_PER_UNIT: usize = 500_000;
const MOST_STEPS: usize = 2_500_000;
/// The solver's resource units for one question, and how many questions it gets.
const SOLVER_LIMIT: u64 = 2_000_000;
/// A machine's costs get this much less of both. Code generators find most of what there is to find.
const THRIFT: usize = 5;
const MOST_QUESTIONS: usize = 12;
const MOST_GUESSES: usize = 32;
/// The bits in a vector, and the cells in a test of the whole problem, past which it is left alone.
const WIDEST_VECTOR: u32 = 512;
const LARGEST_TEST: usize = 1500;

/// What to replace and by what, in the order of trying.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// The root or a node below it, by one of the problem's values.
    Bypass,
    Root(Reach),
    Inner(Reach),
}

const STAGES: [Stage; 6] = [
    Stage::Bypass,
    Stage::Root(Reach::Pairs),
    Stage::Inner(Reach::Constants),
    Stage::Root(Reach::Undoing),
    Stage::Inner(Reach::Pairs),
    Stage::Root(Reach::UndoingPairs),
];

pub struct Attempt<'a> {
    problem: &'a Problem,
    costs: &'a dyn CostModel,
    prover: Prover<'a>,
    samples: Samples<'a>,
    /// What the search goes by. A search finds each hole in a machine's prices for scalars, which its code
    /// generator respells anyway, so there it counts instructions, and a solution has to win on both.
    guide: &'a dyn CostModel,
    /// The most that the next solution may cost, by `guide` and by `costs`.
    room: i64,
    bar: i64,
    steps_left: usize,
    solver_limit: u64,
    questions_left: usize,
    pub best: Option<Solution>,
}

/// What became of a guess.
enum Verdict {
    Proved(Solution),
    /// There is a new test that it fails.
    Refuted,
    Abandoned,
}

impl<'a> Attempt<'a> {
    /// `None` if the problem is not worth trying. A solution has to cost less than `rival`.
    pub fn new(
        problem: &'a Problem,
        costs: &'a dyn CostModel,
        rival: Option<Cost>,
        solver: &'a Solver,
    ) -> Option<Attempt<'a>> {
        let has_vectors = problem.term.nodes().iter().any(|node| node.ty.is_vector());
        let trusts_costs = has_vectors || costs.counts_ir();
        let guide = if trusts_costs { costs } else { &IrSize };
        let bar = below(rival.unwrap_or_else(|| root_cost(problem, costs)), costs);
        let room = if trusts_costs { bar } else { below(root_cost(problem, guide), guide) };
        // Code generators fold the parts of an address themselves.
        let is_address = problem.term.iter().all(|(id, node)| {
            problem.role(id) != Role::Owned || matches!(node.op, Op::PtrAdd | Op::Gep | Op::Hedge)
        });
        let fits = problem.term.nodes().iter().all(|node| {
            node.ty.width() <= WIDEST && node.ty.total_bits() <= WIDEST_VECTOR && !node.is_loose()
        });
        let is_worthy =
            room.min(bar) >= 0 && (costs.counts_ir() || !is_address) && fits && size(problem) <= LARGEST_TEST;
        let thrift = if costs.counts_ir() { 1 } else { THRIFT };
        let steps =
            || MOST_STEPS.min(STEPS_PER_UNIT * (1 + (room / unit_cost(guide, problem.place)) as usize));
        is_worthy.then(|| Attempt {
            problem,
            costs,
            prover: Prover::new(solver),
            samples: Samples::new(problem),
            guide,
            room,
            bar,
            steps_left: steps() / thrift,
            solver_limit: SOLVER_LIMIT / thrift as u64,
            questions_left: MOST_QUESTIONS,
            best: None,
        })
    }

    /// Whether any new operation could be afforded.
    pub fn has_room(&self) -> bool {
        self.room >= unit_cost(self.guide, self.problem.place)
    }

    pub fn run(&mut self) -> Result<(), SolverError> {
        self.samples.grow(if self.has_room() { self.trials() } else { 16 });
        let mut stage = 0;
        for _ in 0..MOST_GUESSES {
            if self.room < 0 || self.questions_left == 0 || !self.guess_from(&mut stage)? {
                break;
            }
        }
        Ok(())
    }

    fn trials(&self) -> usize {
        (4000 / size(self.problem)).clamp(24, 300)
    }

    /// Goes through the stages with one set of tests. Whether it stopped because there are new tests.
    fn guess_from(&mut self, stage: &mut usize) -> Result<bool, SolverError> {
        let problem = self.problem;
        let lanes = problem.term.nodes().iter().map(|node| node.ty.lane_count()).max().unwrap_or(1);
        let has_conditions = problem.term.nodes().iter().any(|node| node.ty.is_bool());
        let rows = self.samples.choose((if has_conditions { 48 } else { 24 } / lanes).max(6));
        let (is_blind, mut shop) = (rows.is_empty(), Workshop::new(problem, self.guide, &rows));
        let goal = Goal::new(&shop.columns[usize::from(problem.root)]);
        let (mut bank, mut is_filled) = (Bank::of_values(&mut shop), false);
        let mut has_new_tests = false;
        while !has_new_tests && *stage < STAGES.len() && self.room >= 0 {
            if STAGES[*stage] != Stage::Bypass && !std::mem::replace(&mut is_filled, true) {
                if is_blind || self.room < shop.cast.max(shop.unit / 4) {
                    break;
                }
                bank = Bank::of_operations(&mut shop, self.room, self.steps_left / 3);
            }
            // Each stage leaves something to the next.
            let steps = shop.steps.midpoint(self.steps_left);
            let mut search = Search { shop: &mut shop, bank: &bank, steps };
            let guess = match STAGES[*stage] {
                Stage::Root(reach) => search.find(&goal, self.room, reach),
                Stage::Inner(reach) => search.replace_inner(&goal, self.room, reach),
                Stage::Bypass => {
                    search.find(&goal, self.room, Reach::Bank).or_else(|| search.bypass(&goal, self.room))
                }
            };
            match guess.as_ref().map(|guess| self.judge(&shop.choices, guess.choice)).transpose()? {
                Some(Verdict::Refuted) => has_new_tests = true,
                Some(Verdict::Proved(solution)) => {
                    self.bar = below(solution.after, self.costs);
                    self.room =
                        guess.map_or(self.room, |guess| guess.cost) - i64::from(self.guide.least_saving());
                    self.best = Some(solution);
                }
                Some(Verdict::Abandoned) | None => {}
            }
            *stage += usize::from(!has_new_tests);
        }
        // A wrong guess is mostly found early, and should not use up the search for a right one.
        self.steps_left = self.steps_left.saturating_sub(shop.steps / 2);
        Ok(has_new_tests)
    }

    /// Proves `choice`, with a freeze for each input whose poison turns out to matter.
    fn judge(&mut self, guessed: &Choices<'_>, choice: Id) -> Result<Verdict, SolverError> {
        let mut choices = Choices::new(self.problem, self.costs, &[], Extraction::Dag);
        let (choice, mut unpoisoned) =
            (copy(guessed, choice, &mut choices, &mut FxHashMap::default()), Vec::new());
        loop {
            let solution = choices.solution(choice, &unpoisoned);
            let Some(solution) = solution.filter(|found| i64::from(found.after) <= self.bar) else {
                return Ok(Verdict::Abandoned);
            };
            if self.samples.refute(&solution) {
                return Ok(Verdict::Refuted);
            }
            self.samples.grow(self.trials());
            if self.samples.refute(&solution) {
                return Ok(Verdict::Refuted);
            } else if self.questions_left == 0 {
                return Ok(Verdict::Abandoned);
            }
            self.questions_left -= 1;
            let Solution { term, frozen, rewired, .. } = solution.clone();
            let candidate = Candidate { term, frozen, rewired };
            match examine(self.problem, &candidate, &mut self.prover, self.solver_limit)? {
                Refinement::Holds => {
                    return Ok(Verdict::Proved(Solution { is_synthesized: true, ..solution }));
                }
                Refinement::Unknown => {
                    // The next question would be as hard.
                    self.questions_left /= 8;
                    return Ok(Verdict::Abandoned);
                }
                Refinement::Fails(inputs) => {
                    let mut new = poisoned(self.problem, &inputs);
                    new.retain(|id| !unpoisoned.contains(id));
                    if new.is_empty() {
                        let is_test = self.samples.add_killer(inputs) && self.samples.refute(&solution);
                        self.samples.grow(self.trials() / 4);
                        return Ok(if is_test { Verdict::Refuted } else { Verdict::Abandoned });
                    }
                    unpoisoned.extend(new);
                }
            }
        }
    }
}

/// The nodes of the inputs that have a poison lane in `values`.
fn poisoned(problem: &Problem, values: &[Value]) -> Vec<Id> {
    let inputs = problem.term.iter().filter(|&(id, _)| problem.input(id).is_some());
    let has_poison = |number: usize| values[number].lanes.iter().any(|lane| lane.poison.value == 1);
    inputs.filter(|(_, node)| has_poison(node.number())).map(|(id, _)| id).collect()
}

/// The most that saves enough over `cost`.
fn below(cost: Cost, costs: &dyn CostModel) -> i64 {
    i64::from(cost) - i64::from(costs.least_saving())
}

/// Prices choice `id` of `from` among the choices of `to`.
fn copy(from: &Choices<'_>, id: Id, to: &mut Choices<'_>, copied: &mut FxHashMap<Id, Id>) -> Id {
    if let Some(&copy) = copied.get(&id) {
        return copy;
    }
    let place = match &from[id].source {
        Source::Kept => id,
        Source::Constant(constant) => to.push_constant(constant.clone()),
        source => {
            let node = from[id].node.map_args(|arg| copy(from, arg, to, copied));
            to.push(to.priced(node, source.clone(), false))
        }
    };
    copied.insert(id, place);
    place
}

/// The cells that one test of `problem` computes.
fn size(problem: &Problem) -> usize {
    problem.term.nodes().iter().map(|node| node.ty.lane_count()).sum()
}
