//! Finds the cheapest term in a saturated e-graph, and makes it safe to commit.

mod solution;

pub use solution::Solution;
