use serde::{Deserialize, Serialize};

/// How hard to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Fast,
    #[default]
    Default,
    Max,
}

/// Limits on the work for one region. All are counts, so that results repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Budget {
    /// Operations in a region.
    pub region_size: usize,
    /// Operations between the root and an input.
    pub region_depth: usize,
    /// Dominating conditions in a region.
    pub facts: usize,
    /// Operations that each of those brings along.
    pub fact_size: usize,
    /// Nodes that rules may add to the e-graph.
    pub nodes: usize,
    /// Matches tried in one saturation.
    pub matches: usize,
    pub iterations: usize,
    /// Conditions whose two cases are simplified apart.
    pub splits: usize,
    /// How many such conditions may be assumed at once.
    pub split_depth: usize,
    /// Pivots and case splits in which the prover may decide one comparison.
    pub proof_steps: usize,
    /// Whether the native reasoners run beside the rules.
    pub uses_reasoners: bool,
}

impl Effort {
    pub const fn budget(self) -> Budget {
        let default = Budget {
            region_size: 24,
            region_depth: 8,
            facts: 6,
            fact_size: 6,
            nodes: 200,
            matches: 4000,
            iterations: 6,
            splits: 4,
            split_depth: 1,
            proof_steps: 80,
            uses_reasoners: true,
        };
        match self {
            Effort::Fast => Budget {
                region_size: 12,
                region_depth: 5,
                facts: 2,
                fact_size: 3,
                nodes: 40,
                matches: 400,
                iterations: 3,
                splits: 1,
                proof_steps: 20,
                ..default
            },
            Effort::Default => default,
            Effort::Max => Budget {
                region_size: 64,
                region_depth: 16,
                facts: 12,
                fact_size: 10,
                nodes: 2000,
                matches: 60_000,
                iterations: 10,
                splits: 6,
                split_depth: 2,
                proof_steps: 2000,
                ..default
            },
        }
    }

    /// How often a function is cut and solved again while it keeps changing.
    pub const fn rounds(self) -> usize {
        match self {
            Effort::Fast => 2,
            Effort::Default => 4,
            Effort::Max => 8,
        }
    }
}
