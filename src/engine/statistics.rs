use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Why saturation ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stop {
    #[default]
    Saturated,
    /// The root became a constant.
    Solved,
    /// The root is poison, or is never reached.
    Contradiction,
    Iterations,
    Nodes,
    Matches,
}

impl Stop {
    pub const ALL: [Stop; 6] =
        [Stop::Saturated, Stop::Solved, Stop::Contradiction, Stop::Iterations, Stop::Nodes, Stop::Matches];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RuleCounts {
    /// Times that the operations of its left side were found.
    pub matches: u64,
    pub guard_failures: u64,
    /// Times that its right side was added or found.
    pub applications: u64,
    pub nodes_added: u64,
    /// New unions and one-way edges.
    pub unions: u64,
    /// In its guards and its right side. The search is one for all rules.
    pub seconds: f64,
}

impl std::ops::AddAssign for RuleCounts {
    fn add_assign(&mut self, other: RuleCounts) {
        self.matches += other.matches;
        self.guard_failures += other.guard_failures;
        self.applications += other.applications;
        self.nodes_added += other.nodes_added;
        self.unions += other.unions;
        self.seconds += other.seconds;
    }
}

/// The work done on one problem.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub stop: Stop,
    pub iterations: usize,
    pub nodes: usize,
    /// The e-graph's size before each iteration and after the last. Empty unless counting was asked for.
    pub growth: Vec<usize>,
    /// By place in `RuleSet::rules`. Empty unless counting was asked for.
    pub rules: BTreeMap<u32, RuleCounts>,
}
