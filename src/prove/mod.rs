//! Proofs: that rules hold, and that single rewrites do.

mod checker;
pub mod llvm_text;
mod logic;
mod rule;

pub use checker::Checker;
pub use logic::{Solver, SolverError, interesting_bits};
pub use rule::{
    Counterexample, Depth, Failure, Menu, NARROW_WIDTH, PROVED_WIDTHS, Status, TypeSpace, Verdict,
};
