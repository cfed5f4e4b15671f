//! Cuts a function into small problems that can be solved apart, and remembers the answers.

mod conditions;
mod cut;
mod fact_table;
mod flow;
mod induction;
mod leads;
mod liveness;
mod memo;
mod merges;
mod problem;
mod survey;
mod tidy;

pub use cut::{Cutter, Region};
pub use flow::Flow;
pub use memo::{Memo, ProblemId};
pub use problem::{Input, Problem, Role};
use survey::Survey;
