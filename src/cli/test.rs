//! `eqfold test`

use std::io::{self, Write};

use eqfold::rule_tests;

use super::Outcome;
use super::rules::Files;

pub fn run(files: Files) -> Outcome {
    let rules = files.load()?;
    let report = rule_tests::run(&rules, |source| rules.is_in_focus(source))?;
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
