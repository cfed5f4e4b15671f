//! Proofs: that rules hold, and that single rewrites do.

mod account;
mod admission;
mod checker;
pub mod llvm_text;
mod logic;
mod rewrite;
mod rule;

pub use account::heading;
pub use admission::{Unproved, require_proofs};
pub use checker::Checker;
pub use logic::{Prover, Solver, SolverError, interesting_bits};
pub use rewrite::{Candidate, Proof, Refinement, examine, keep_proved, refines, verify};
pub use rule::{
    Counterexample, Depth, Failure, Menu, NARROW_WIDTH, PROVED_WIDTHS, Status, TypeSpace, Verdict,
};
