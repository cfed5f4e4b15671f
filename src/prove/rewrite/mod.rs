//! Translation validation: proves one rewrite as it would be committed, whatever found it.
//!
//! What is said of the inputs, and that the facts hold at the root, is taken on trust.

mod claim;
mod context;

use rayon::ThreadPool;
use rayon::prelude::*;

use super::logic::{Answer, Prover, Query, Solver, SolverError};
use crate::Change;
use crate::ir::eval::Value;
use crate::ir::function::{Function, Phi, Replacement};
use crate::ir::semantics::Lane;
use crate::ir::{Id, Op, Term};
use crate::region::Problem;

/// The solver's resource units for one attempt.
const LIMIT: u64 = 10_000_000;

/// A replacement for the root of a problem. The fields are those of [`crate::extract::Solution`].
#[derive(Clone, Debug, Default)]
pub struct Candidate {
    /// An `Input`'s number is the id of a node of the problem.
    pub term: Term,
    pub frozen: Vec<Id>,
    pub rewired: Vec<Id>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Proved,
    /// Some input breaks it, or it is right only by a choice for undef that was not tried.
    Refuted,
    Undecided,
}

/// A [`Proof`], with the reason for a refutation.
#[derive(Clone, Debug)]
pub enum Refinement {
    Holds,
    /// On these values of the problem's inputs, by number.
    Fails(Vec<Value>),
    Unknown,
}

/// Whether `candidate` refines the root of `problem`, and adds no undefined behaviour.
pub fn refines(
    problem: &Problem,
    candidate: &Candidate,
    prover: &mut Prover<'_>,
) -> Result<Proof, SolverError> {
    Ok(match examine(problem, candidate, prover, LIMIT)? {
        Refinement::Holds => Proof::Proved,
        Refinement::Fails(_) => Proof::Refuted,
        Refinement::Unknown => Proof::Undecided,
    })
}

/// The same, with `limit` of the solver's resource units for each attempt.
pub fn examine(
    problem: &Problem,
    candidate: &Candidate,
    prover: &mut Prover<'_>,
    limit: u64,
) -> Result<Refinement, SolverError> {
    let Some(claim) = claim::failure(problem, candidate) else { return Ok(Refinement::Unknown) };
    Ok(match prover.decide(Query::new(&claim.formula, claim.fails), limit)? {
        Answer::Impossible => Refinement::Holds,
        Answer::Possible(model) => {
            let bits = model.values(&claim.formula);
            let lane = |lane: &Lane<_>| Lane {
                bits: bits(lane.bits),
                poison: bits(lane.poison),
                provenance: bits(lane.provenance),
            };
            let inputs = claim
                .inputs
                .iter()
                .map(|input| Value { ty: input.ty, lanes: input.lanes.iter().map(lane).collect() });
            Refinement::Fails(inputs.collect())
        }
        Answer::Unknown => Refinement::Unknown,
    })
}

/// Proves one change to `function`.
pub fn verify(function: &Function, change: &Change, solver: &Solver) -> Result<Proof, SolverError> {
    let Replacement::Term(term) = &change.edit.replacement else { return Ok(Proof::Undecided) };
    if is_idle(function, change.edit.root, term) {
        return Ok(Proof::Proved);
    }
    let (mut prover, mut proof) = (Prover::new(solver), Proof::Undecided);
    for (problem, candidate) in context::of(function, change, term) {
        proof = refines(&problem, &candidate, &mut prover)?;
        if proof == Proof::Proved {
            break;
        }
    }
    Ok(proof)
}

/// Whether nothing uses `root`, or it is a phi that only ever passes on the input that `term` is.
fn is_idle(function: &Function, root: Id, term: &Term) -> bool {
    let passes_on = |phi: &Phi| match term.nodes() {
        [node] if node.op == Op::Input && !phi.incoming.is_empty() => {
            phi.incoming.iter().all(|&(_, value)| value == root || value == node.number().into())
        }
        _ => false,
    };
    term.len() == 1 && function.info(root).uses == 0 || function.phi(root).is_some_and(passes_on)
}

/// Drops the changes that cannot be proved.
pub fn keep_proved(
    function: &Function,
    changes: &mut Vec<Change>,
    solver: &Solver,
    pool: Option<&ThreadPool>,
) -> Result<(), SolverError> {
    let prove = |change| verify(function, change, solver);
    let proofs: Result<Vec<Proof>, _> = match pool {
        Some(pool) => pool.install(|| changes.par_iter().map(prove).collect()),
        None => changes.iter().map(prove).collect(),
    };
    let mut verdicts = proofs.iter().flatten();
    changes.retain(|_| verdicts.next() == Some(&Proof::Proved));
    proofs.map(drop)
}
