//! Finds the cheapest term in a saturated e-graph, and makes it safe to commit.

mod choice;
mod division;
mod greedy;
mod provenance;
mod solution;

pub use greedy::Extractor;
pub use solution::Solution;
