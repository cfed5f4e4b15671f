//! Checking many rules, with verdicts kept on disk.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::logic::{Solver, SolverError};
use super::rule::{Depth, Verdict, check_rule};
use crate::rules::Rule;

/// A digest of the code that verdicts depend on, from the build script.
const PROVER_DIGEST: &str = env!("PROVER_DIGEST");

#[derive(Clone, Debug)]
pub struct Checker {
    pub depth: Depth,
    pub solver: Solver,
    /// The folder that holds a file for each verdict, named for the rule's content.
    pub cache: Option<PathBuf>,
}

impl Default for Checker {
    fn default() -> Checker {
        let cache = dirs::cache_dir().map(|folder| folder.join("eqfold").join("proofs"));
        Checker { depth: Depth::Full { patience: 1 }, solver: Solver::default(), cache }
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
        let Some(folder) = &self.cache else { return check_rule(rule, self.depth, &self.solver) };
        let claim = (rule.relation, &rule.patterns, rule.left, rule.right, &rule.guards);
        // JSON would not tell one infinity from the other.
        let content = format!("{PROVER_DIGEST} {:?} {:?} {claim:?}", self.depth, self.solver);
        let file = folder.join(&blake3::hash(content.as_bytes()).to_hex()[..32]);
        if let Some(verdict) = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()) {
            return Ok(verdict);
        }
        let verdict = check_rule(rule, self.depth, &self.solver)?;
        // A cache that cannot be written costs only time.
        let _ = store(folder, &file, &verdict);
        Ok(verdict)
    }
}

/// A reader never sees half of a verdict.
fn store(folder: &Path, file: &Path, verdict: &Verdict) -> std::io::Result<()> {
    fs::create_dir_all(folder)?;
    crate::write_whole(file, &serde_json::to_vec(verdict)?)
}
