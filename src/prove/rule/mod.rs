//! Checking one rule: proofs at some widths, and tests at all.

mod cases;
mod claim;
mod counterexample;

use serde::{Deserialize, Serialize};

pub use cases::{Menu, PROVED_WIDTHS, TypeSpace};
pub use counterexample::Counterexample;

use super::logic::{Answer, Model, Prover, Query, Solver, SolverError};
use crate::ir::Type;
use crate::ir::semantics::Domain;
use crate::rules::{Relation, Rule, Types};
use claim::Claim;

/// A rule must be proved at every width up to this one.
pub const NARROW_WIDTH: u32 = 4;
/// The solver's resource units for one query, at a patience of one.
const QUERY_LIMIT: u64 = 1_200_000;
/// The same for a query without which the rule would fail.
const VITAL_QUERY_LIMIT: u64 = 40_000_000;
/// A rule that has used this many is not tried at wider types.
const RULE_LIMIT: u64 = 2_500_000;
/// The solver gets so many cases at each width, and more until it has had `EARLY_CASES` in all.
const CASES_PER_WIDTH: usize = 3;
const EARLY_CASES: usize = 16;

/// How hard to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Tests at every width, and proofs at the narrowest.
    Quick,
    /// Proofs at all of [`PROVED_WIDTHS`], with the solver's limits multiplied by `patience`.
    Full { patience: u32 },
}

/// What is known of a rule at one width, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Proved,
    /// No test failed, and no proof was tried.
    Tested,
    TimedOut,
    Refuted,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Verdict {
    /// By the width of the widest type, in order. It has the widths at which the rule can apply and
    /// either a proof was due or a test failed.
    pub widths: Vec<(u32, Status)>,
    pub counterexample: Option<Counterexample>,
    /// The guards were seen to hold at types where the rule is proved.
    pub is_proved_somewhere: bool,
    /// It is written with `=>`, and `=` passes the quick check too.
    pub seems_exact: bool,
}

/// Why a rule may not be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("is refuted")]
    Refuted,
    #[error("never applies: at no type can its guards hold")]
    NeverApplies,
    #[error("is proved at no type")]
    ProvedNowhere,
    #[error("timed out at a narrow type")]
    NarrowTimeout,
}

impl Verdict {
    pub fn failure(&self) -> Option<Failure> {
        let mut timeouts = self.widths_that_are(Status::TimedOut);
        match timeouts.next() {
            _ if self.counterexample.is_some() => Some(Failure::Refuted),
            _ if self.widths.is_empty() => Some(Failure::NeverApplies),
            _ if !self.is_proved_somewhere => Some(Failure::ProvedNowhere),
            Some(..=NARROW_WIDTH) => Some(Failure::NarrowTimeout),
            _ => None,
        }
    }

    pub fn widths_that_are(&self, wanted: Status) -> impl Iterator<Item = u32> {
        self.widths.iter().filter(move |(_, status)| *status == wanted).map(|&(width, _)| width)
    }
}

pub fn check_rule(rule: &Rule, depth: Depth, solver: &Solver) -> Result<Verdict, SolverError> {
    let check = |relation, depth| {
        let (space, prover, verdict) = (TypeSpace::new(rule), Prover::new(solver), Verdict::default());
        Check { rule, relation, depth, space, prover, verdict, solved: 0, has_timed_out: false }
    };
    let mut verdict = check(rule.relation, depth).run(false)?;
    if rule.relation == Relation::Refines && verdict.failure().is_none() {
        verdict.seems_exact = check(Relation::Exact, Depth::Quick).run(true)?.failure().is_none();
    }
    Ok(verdict)
}

struct Check<'a> {
    rule: &'a Rule,
    relation: Relation,
    depth: Depth,
    space: TypeSpace<'a>,
    prover: Prover<'a>,
    verdict: Verdict,
    /// The cases that have gone to the solver.
    solved: usize,
    has_timed_out: bool,
}

impl Check<'_> {
    fn run(mut self, stop_if_refuted: bool) -> Result<Verdict, SolverError> {
        for width in 1..=Type::MAX_BITS {
            let tests = self.space.to_test(width);
            let is_due = PROVED_WIDTHS.contains(&width);
            let mut cases = if is_due { self.space.to_prove(width) } else { Vec::new() };
            // A rule for one unusual type is proved at that type.
            if cases.is_empty() && !self.verdict.is_proved_somewhere {
                cases.extend(tests.first().cloned());
            }
            if !self.verdict.is_proved_somewhere
                && let Some(smallest) = (0..cases.len()).min_by_key(|&index| self.space.size(&cases[index]))
            {
                cases.swap(0, smallest);
            }
            let mut refuted = Vec::new();
            let mut status = self.prove(width, &cases, &mut refuted)?;
            for types in tests.iter().filter(|types| !cases.contains(types)) {
                let Some(claim) = Claim::new(self.rule, self.relation, types) else { continue };
                if let Answer::Possible(model) = Query::new(&claim.formula, claim.fails).test() {
                    refuted.push((self.space.size(types), claim, model));
                }
            }
            if let Some((_, claim, model)) = refuted.iter().min_by_key(|(size, ..)| *size) {
                status = Some(Status::Refuted);
                self.verdict
                    .counterexample
                    .get_or_insert_with(|| Counterexample::new(self.rule, claim, model));
            }
            self.verdict.widths.extend(status.map(|status| (width, status)));
            if stop_if_refuted && !refuted.is_empty() {
                break;
            }
        }
        Ok(self.verdict)
    }

    /// The resource units for the next query at `width`, or `None` if the solver is not to be asked.
    fn limit(&self, width: u32, solved_here: usize) -> Option<u64> {
        if self.verdict.counterexample.is_some() || self.has_timed_out {
            return None;
        }
        let is_vital = !self.verdict.is_proved_somewhere;
        match self.depth {
            Depth::Quick => is_vital.then_some(VITAL_QUERY_LIMIT),
            Depth::Full { patience } => {
                let patience = u64::from(patience);
                let is_first = solved_here == 0;
                if is_vital || is_first && width <= NARROW_WIDTH {
                    return Some(VITAL_QUERY_LIMIT * patience);
                }
                // Further cases at one width leave most of the budget to wider ones.
                let budget = RULE_LIMIT * patience / if is_first { 1 } else { 3 };
                let has_room = solved_here < CASES_PER_WIDTH || self.solved < EARLY_CASES;
                let limit = if width <= NARROW_WIDTH { VITAL_QUERY_LIMIT } else { QUERY_LIMIT };
                (has_room && self.prover.spent() < budget).then_some(limit * patience)
            }
        }
    }

    /// The status of one width, or `None` if the rule cannot apply at any of its `cases`.
    fn prove(
        &mut self,
        width: u32,
        cases: &[Types],
        refuted: &mut Vec<(u32, Claim, Model)>,
    ) -> Result<Option<Status>, SolverError> {
        let (mut status, mut solved_here) = (None, 0);
        for types in cases {
            let Some(claim) = Claim::new(self.rule, self.relation, types) else { continue };
            if claim.formula.known(claim.applies) == Some(0) {
                continue;
            }
            let mut query = Query::new(&claim.formula, claim.fails);
            let mut answer = query.test();
            let limit = self.limit(width, solved_here);
            if let (Answer::Unknown, Some(limit)) = (&answer, limit) {
                (self.solved, solved_here) = (self.solved + 1, solved_here + 1);
                answer = self.prover.solve(&mut query, limit)?;
            }
            let outcome = match answer {
                Answer::Impossible if !self.verdict.is_proved_somewhere => {
                    let applies = Query::new(&claim.formula, claim.applies);
                    match self.prover.decide(applies, VITAL_QUERY_LIMIT)? {
                        Answer::Impossible => continue,
                        Answer::Possible(_) => self.verdict.is_proved_somewhere = true,
                        Answer::Unknown => {}
                    }
                    Status::Proved
                }
                Answer::Impossible => Status::Proved,
                Answer::Possible(model) => {
                    refuted.push((self.space.size(types), claim, model));
                    Status::Refuted
                }
                Answer::Unknown if limit.is_some() => {
                    self.has_timed_out = true;
                    Status::TimedOut
                }
                // The cases that the solver gets stand for the rest.
                Answer::Unknown if solved_here > 0 => continue,
                Answer::Unknown => Status::Tested,
            };
            status = status.max(Some(outcome));
        }
        Ok(status)
    }
}
