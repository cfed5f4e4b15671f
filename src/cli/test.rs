//! `eqfold test`

use std::io::{self, Write};
use std::path::PathBuf;

use eqfold::rule_tests;
use eqfold::rules::RuleSet;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Rule files or folders [default: the built-in rules]
    paths: Vec<PathBuf>,
}

pub fn run(Args { paths }: Args) -> Outcome {
    let rules = RuleSet::with_files(&paths)?;
    let report = rule_tests::run(&rules, |source| paths.is_empty() || !rules.sources[source].built_in)?;
    let mut out = io::stdout().lock();
    for failure in &report.failures {
        writeln!(out, "{}", failure.render(&rules.sources))?;
    }
    for family in report.unfired.iter().map(|&family| &rules.families[family]) {
        writeln!(out, "{}: no test fires `{}`", rules.place(family.span), family.name)?;
    }
    let (failed, unfired) = (report.failures.len(), report.unfired.len());
    writeln!(out, "{} passed, {failed} failed, {unfired} rules untested", report.passed)?;
    Ok(super::exit_code(failed == 0))
}
