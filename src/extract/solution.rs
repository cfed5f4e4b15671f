use crate::cost::Cost;
use crate::ir::{Id, Term};

/// A cheaper replacement for the root of a problem.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Solution {
    /// The fresh instructions. An `Input`'s number is the id of a node of the problem, which is kept.
    pub term: Term,
    /// Input nodes of the problem that `term` and `rewired` see through one freeze each.
    pub frozen: Vec<Id>,
    /// Kept instructions whose operands, and those of their parts, become the frozen inputs.
    pub rewired: Vec<Id>,
    pub before: Cost,
    pub after: Cost,
    /// The rules that led here, as places in `RuleSet::rules`, in the order that they fired.
    pub rules: Vec<u32>,
}
