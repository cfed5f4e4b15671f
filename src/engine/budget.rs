use serde::{Deserialize, Serialize};

use super::Scheduler;
use crate::extract::Extraction;

/// How hard to try.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Fast,
    #[default]
    Default,
    Max,
}

/// Where to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// Only where the shape of the code points to a fold, and at nothing that spans regions.
    Leads,
    /// Everywhere, with facts from the whole function, and at webs, shuffle networks and chains too.
    Everything,
    /// Even at the commonest lone instructions, which `Everything` passes over unless they have a lead.
    Exhaustive,
}

/// Limits on the work for one region. All are counts, so that results repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Budget {
    pub scope: Scope,
    /// Operations in a region.
    pub region_size: usize,
    /// Operations between the root and an input.
    pub region_depth: usize,
    /// Operations in a row that a region looks into although they have other users.
    pub shared_depth: usize,
    /// Dominating conditions in a region.
    pub facts: usize,
    /// Operations that each of those brings along.
    pub fact_size: usize,
    /// Nodes that rules may add to the e-graph.
    pub nodes: usize,
    /// The same, for each instruction that the region stands to remove.
    pub nodes_per_instruction: usize,
    /// Rewrites in a row that make a term no smaller.
    pub detours: u8,
    /// The same, in a region that stands to remove one instruction only.
    pub lone_detours: u8,
    /// Nodes in the largest region that gets more than `lone_detours`, or is split.
    #[serde(default = "any_size")]
    pub detour_size: usize,
    /// The same as `detours`, in each case of a condition.
    pub case_detours: u8,
    /// The same as `matches`, for each instruction that the region stands to remove.
    pub matches_per_instruction: usize,
    /// Iterations in each case of a condition.
    pub case_iterations: usize,
    /// The same as `proof_steps`, for a guard.
    pub guard_steps: usize,
    /// Matches tried in a region, its cases included.
    pub matches: usize,
    pub iterations: usize,
    /// Conditions whose two cases are simplified apart.
    pub splits: usize,
    /// Nodes in the largest region that is split. Only one of half the size is split again.
    pub split_size: usize,
    /// Lanes that one search of the lane tracer may try.
    pub lane_steps: usize,
    /// How many such conditions may be assumed at once.
    pub split_depth: usize,
    /// Pivots and case splits in which the prover may decide one comparison.
    pub proof_steps: usize,
    /// Lanes in the longest vector that is traced lane by lane.
    pub lanes: u16,
    /// Whether the native reasoners run beside the rules.
    pub uses_reasoners: bool,
    pub scheduler: Scheduler,
    pub extractor: Extraction,
    /// Picks that the exact extractor may try.
    pub extraction_steps: usize,
    /// How often a function is cut and solved again while it keeps changing.
    pub rounds: usize,
}

/// Larger than any region. Results from before `detour_size` had no such limit.
const fn any_size() -> usize {
    1 << 16
}

impl Effort {
    pub const fn budget(self) -> Budget {
        let default = Budget {
            scope: Scope::Everything,
            lanes: 64,
            region_size: 24,
            region_depth: 8,
            facts: 4,
            fact_size: 6,
            nodes: 200,
            shared_depth: 3,
            nodes_per_instruction: 8,
            detours: 2,
            lone_detours: 1,
            detour_size: any_size(),
            case_detours: 1,
            matches_per_instruction: 100,
            case_iterations: 2,
            guard_steps: 24,
            matches: 4000,
            iterations: 4,
            splits: 2,
            split_size: 20,
            lane_steps: 96,
            split_depth: 1,
            proof_steps: 80,
            uses_reasoners: true,
            scheduler: Scheduler::All,
            extractor: Extraction::Dag,
            extraction_steps: 20_000,
            rounds: 4,
        };
        match self {
            Effort::Fast => Budget {
                scope: Scope::Leads,
                lanes: 8,
                lane_steps: 24,
                split_size: 16,
                region_size: 8,
                region_depth: 5,
                shared_depth: 1,
                facts: 3,
                fact_size: 3,
                nodes: 14,
                nodes_per_instruction: 4,
                matches: 60,
                matches_per_instruction: 40,
                iterations: 3,
                detours: 1,
                lone_detours: 0,
                detour_size: 11,
                case_iterations: 1,
                case_detours: 0,
                proof_steps: 20,
                guard_steps: 8,
                rounds: 2,
                ..default
            },
            Effort::Default => default,
            Effort::Max => Budget {
                region_size: 64,
                region_depth: 16,
                facts: 12,
                fact_size: 10,
                nodes: 2000,
                shared_depth: 8,
                nodes_per_instruction: 200,
                detours: 6,
                lone_detours: 4,
                case_detours: 3,
                matches_per_instruction: 4000,
                case_iterations: 6,
                guard_steps: 100,
                matches: 60_000,
                iterations: 10,
                splits: 6,
                split_size: 400,
                lane_steps: 640,
                split_depth: 2,
                proof_steps: 2000,
                extractor: Extraction::Exact,
                rounds: 8,
                ..default
            },
        }
    }
}

impl Budget {
    /// Whether a function of so many `values` is worth another round after so many `changes`.
    pub fn repays_a_round(&self, changes: usize, values: usize) -> bool {
        const VALUES_PER_CHANGE: usize = 64;
        self.scope != Scope::Leads || changes * VALUES_PER_CHANGE >= values
    }
}

/// One region's share of a budget. The more there is to gain, the more it may try.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Allowance {
    pub nodes: usize,
    /// Those that are left.
    pub matches: usize,
    pub detours: u8,
    pub splits: usize,
}

impl Allowance {
    /// For a region of `size` nodes that stands to remove `stake` of them.
    pub fn new(budget: &Budget, size: usize, stake: usize) -> Allowance {
        let is_small = size <= budget.detour_size;
        Allowance {
            nodes: budget.nodes.min(stake * budget.nodes_per_instruction),
            matches: budget.matches.min(stake * budget.matches_per_instruction),
            detours: if is_small && stake > 1 { budget.detours } else { budget.lone_detours },
            splits: if is_small { budget.splits } else { 0 },
        }
    }
}
