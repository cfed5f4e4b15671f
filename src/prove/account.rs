//! Verdicts on rules, in words.

use super::{Status, Verdict};
use crate::rules::{Rule, RuleSet};

impl Status {
    /// Each with its words, in the order that reports have.
    pub const ALL: [(Status, &str); 4] = [
        (Status::Proved, "proved"),
        (Status::Refuted, "refuted"),
        (Status::TimedOut, "timed out"),
        (Status::Tested, "only tested"),
    ];
}

/// A rule's place and its name.
pub fn heading(set: &RuleSet, rule: &Rule) -> String {
    format!("{}: `{}`", set.place(set.family(rule).span), set.name(rule))
}

impl Verdict {
    /// As in `proved at 1-8, 16; timed out at 32`.
    pub fn describe_widths(&self) -> String {
        let describe = |&(status, words): &(Status, &str)| {
            let widths: Vec<u32> = self.widths_that_are(status).collect();
            let run = |run: &[u32]| match run {
                [first, .., last] => format!("{first}-{last}"),
                _ => run[0].to_string(),
            };
            let mut runs: Vec<String> = widths.chunk_by(|a, b| a + 1 == *b).map(run).collect();
            if runs.len() > 6 {
                runs.splice(5.., ["and more".to_owned()]);
            }
            (!runs.is_empty()).then(|| format!("{words} at {}", runs.join(", ")))
        };
        Status::ALL.iter().filter_map(describe).collect::<Vec<_>>().join("; ")
    }

    /// Why `rule` may not be used, with the widths and the counterexample.
    pub fn describe_failure(&self, set: &RuleSet, rule: &Rule) -> Option<String> {
        let mut lines = vec![format!("{} {}", heading(set, rule), self.failure()?)];
        lines.extend((!self.widths.is_empty()).then(|| format!("by width: {}", self.describe_widths())));
        lines.extend(self.counterexample.iter().flat_map(|found| found.text.lines()).map(String::from));
        Some(lines.join("\n    "))
    }
}
