//! Keeps a user's rules out until they are proved.

use rayon::ThreadPool;

use super::{Checker, SolverError};
use crate::rules::{Rule, RuleSet};

#[derive(Debug, thiserror::Error)]
pub enum Unproved {
    #[error("{0}\n`eqfold check` lists every fault; --unchecked uses the rules anyway")]
    Rule(String),
    #[error(transparent)]
    Solver(#[from] SolverError),
}

/// Fails unless every rule that is not built in may be used.
pub fn require_proofs(set: &RuleSet, pool: Option<&ThreadPool>) -> Result<(), Unproved> {
    let span = |rule: &Rule| set.families[rule.family].span;
    let rules: Vec<_> = set.rules.iter().filter(|rule| !set.source(span(rule)).built_in).collect();
    if rules.is_empty() {
        return Ok(());
    }
    let checker = Checker::default();
    let verdicts = match pool {
        Some(pool) => pool.install(|| checker.check_all(&rules, || {}))?,
        None => rules.iter().map(|rule| checker.check(rule)).collect::<Result<_, _>>()?,
    };
    for (rule, verdict) in rules.into_iter().zip(verdicts) {
        if let Some(failure) = verdict.failure() {
            let lines = verdict.counterexample.iter().flat_map(|counterexample| counterexample.text.lines());
            let heading = format!("{}: `{}` {failure}", set.place(span(rule)), set.name(rule));
            return Err(Unproved::Rule(lines.fold(heading, |text, line| text + "\n    " + line)));
        }
    }
    Ok(())
}
