//! Checking many rules, with verdicts kept on disk.

use std::process::Command;

use rayon::prelude::*;

use super::logic::{Solver, SolverError};
use super::rule::{Depth, Verdict, check_rule};
use crate::cache::Cache;
use crate::rules::Rule;

/// A digest of the code that verdicts depend on, from the build script.
const PROVER_DIGEST: &str = env!("PROVER_DIGEST");

impl Solver {
    /// What it says of itself. This fails if it cannot be run.
    pub fn version(&self) -> Result<String, SolverError> {
        let output = Command::new(&self.0).arg("--version").output();
        let output = output.map_err(|cause| SolverError::Start { program: self.0.clone(), cause })?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).trim_end().to_owned()),
            false => Err(SolverError::Reply(format!("{} for --version", output.status))),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Checker {
    pub depth: Depth,
    pub solver: Solver,
    pub cache: Cache,
}

impl Default for Checker {
    fn default() -> Checker {
        Checker {
            depth: Depth::Full { patience: 1 },
            solver: Solver::default(),
            cache: Cache::of_user("proofs"),
        }
    }
}

impl Checker {
    /// A verdict for each rule, found in parallel. `on_checked` is called as each is done.
    pub fn check_all(
        &self,
        rules: &[&Rule],
        on_checked: impl Fn() + Sync,
    ) -> Result<Vec<Verdict>, SolverError> {
        rules.par_iter().with_max_len(1).map(|rule| self.check(rule).inspect(|_| on_checked())).collect()
    }

    pub fn check(&self, rule: &Rule) -> Result<Verdict, SolverError> {
        let claim = (rule.relation, &rule.patterns, rule.left, rule.right, &rule.guards);
        // JSON would not tell one infinity from the other.
        let content = format!("{PROVER_DIGEST} {:?} {:?} {claim:?}", self.depth, self.solver);
        self.cache.get(&content, || check_rule(rule, self.depth, &self.solver))
    }
}
