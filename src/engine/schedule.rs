//! Which of the matches that are found get applied.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// The matches in one iteration that get a rule banned, and the iterations that it then sits out.
/// Both double with each ban.
const MATCH_LIMIT: usize = 8;
const BAN_LENGTH: usize = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scheduler {
    /// Every match, in every iteration.
    #[default]
    All,
    /// A rule that matches too often is banned for a while, as in egg.
    BackOff,
}

#[derive(Default)]
struct Standing {
    matches: usize,
    bans: u32,
    /// Iterations left, this one included.
    banned_for: usize,
}

/// The state of [`Scheduler::BackOff`] during one saturation.
#[derive(Default)]
pub(super) struct Bans(FxHashMap<u32, Standing>);

impl Bans {
    /// Counts a match of `rule`, and gives whether to apply it.
    pub fn admits(&mut self, rule: u32) -> bool {
        let standing = self.0.entry(rule).or_default();
        standing.matches += 1;
        if standing.banned_for == 0 && standing.matches > MATCH_LIMIT << standing.bans {
            standing.banned_for = 1 + (BAN_LENGTH << standing.bans);
            standing.bans += 1;
        }
        standing.banned_for == 0
    }

    /// Ends an iteration, and all bans if it `was_idle`. Gives whether a ban ended, so that the matches
    /// which it held back have to be found again.
    pub fn end_iteration(&mut self, was_idle: bool) -> bool {
        let mut has_ended = false;
        for standing in self.0.values_mut() {
            let left = if was_idle { 0 } else { standing.banned_for.saturating_sub(1) };
            has_ended |= standing.banned_for > 0 && left == 0;
            (standing.matches, standing.banned_for) = (0, left);
        }
        has_ended
    }
}

#[test]
fn a_busy_rule_sits_out_and_comes_back_with_twice_the_limit() {
    let mut bans = Bans::default();
    let iteration = |_| ((0..20).filter(|_| bans.admits(7)).count(), bans.end_iteration(false));
    assert_eq!([0; 5].map(iteration), [(8, false), (0, true), (16, false), (0, false), (0, true)]);
}
