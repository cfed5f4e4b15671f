//! `eqfold lint`

use std::io::{self, Write};
use std::path::PathBuf;

use eqfold::inspect::lint;
use eqfold::rules::RuleSet;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Rule files or folders [default: the built-in rules]
    paths: Vec<PathBuf>,
}

pub fn run(Args { paths }: Args) -> Outcome {
    let rules = RuleSet::with_files(&paths)?;
    let findings = lint(&rules, |source| paths.is_empty() || !rules.sources[source].built_in);
    let mut out = io::stdout().lock();
    findings.iter().try_for_each(|finding| writeln!(out, "{}\n", finding.render(&rules.sources)))?;
    writeln!(out, "{} rules need a look", findings.len())?;
    Ok(super::exit_code(findings.is_empty()))
}
