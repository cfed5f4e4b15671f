//! `eqfold lint`

use std::io::{self, Write};

use eqfold::inspect::lint;

use super::Outcome;
use super::rules::Files;

pub fn run(files: Files) -> Outcome {
    let rules = files.load()?;
    let findings = lint(&rules, |source| rules.is_in_focus(source));
    let mut out = io::stdout().lock();
    findings.iter().try_for_each(|finding| writeln!(out, "{}\n", finding.render(&rules.sources)))?;
    writeln!(out, "{} rules need a look", findings.len())?;
    Ok(super::exit_code(findings.is_empty()))
}
