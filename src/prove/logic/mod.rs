//! Formulas over bit vectors, and the ways to decide them.

mod decide;
mod formula;
mod search;
mod smtlib;
mod solver;
mod values;

pub use decide::{Answer, Prover, Query};
pub use formula::{Expr, Formula};
pub use search::{Model, interesting_bits};
pub use solver::{Solver, SolverError};
pub use values::{Outcome, Value};
