//! Answers for the author of a rule: why a change was made, why a rule made none, and what is amiss.

mod explain;
mod lint;
mod printer;
mod sharing;
mod why_not;

pub use explain::explain;
pub use lint::lint;
pub use sharing::with_sharing;
pub use why_not::{Finding, Stage, why_not};

use crate::cost::CostModel;
use crate::ir::Id;
use crate::region::Problem;

/// A problem as its author knows it.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub problem: &'a Problem,
    pub costs: &'a dyn CostModel,
    /// The name of a node of the problem that is a value of its function.
    pub name: &'a dyn Fn(Id) -> String,
    /// Whether an input is an operation that the region did not look into.
    pub is_cut_off: &'a dyn Fn(Id) -> bool,
}
