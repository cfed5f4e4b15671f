//! Keeps a user's rules out until they are proved.

use rayon::ThreadPool;

use super::{Checker, SolverError};
use crate::rules::RuleSet;

#[derive(Debug, thiserror::Error)]
pub enum Unproved {
    #[error("{0}\n`eqfold check` lists every fault; --unchecked uses the rules anyway")]
    Rule(String),
    #[error(transparent)]
    Solver(#[from] SolverError),
}

/// Fails unless every rule that is not built in may be used.
pub fn require_proofs(set: &RuleSet, pool: Option<&ThreadPool>) -> Result<(), Unproved> {
    let rules: Vec<_> = set.rules.iter().filter(|rule| !set.is_built_in(rule)).collect();
    if rules.is_empty() {
        return Ok(());
    }
    let checker = Checker::default();
    let verdicts = match pool {
        Some(pool) => pool.install(|| checker.check_all(&rules, || {}))?,
        None => rules.iter().map(|rule| checker.check(rule)).collect::<Result<_, _>>()?,
    };
    let failure =
        rules.into_iter().zip(verdicts).find_map(|(rule, verdict)| verdict.describe_failure(set, rule));
    failure.map_or(Ok(()), |text| Err(Unproved::Rule(text)))
}
