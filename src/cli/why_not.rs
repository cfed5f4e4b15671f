//! `eqfold why-not`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;

use eqfold::inspect::why_not;

use super::Outcome;
use super::opt::Input;

#[derive(clap::Args)]
pub struct Args {
    /// The rule's name
    rule: String,
    #[command(flatten)]
    input: Input,
    /// How many regions to show, the closest to a rewrite first
    #[arg(short = 'n', long, value_name = "N", default_value = "5")]
    count: usize,
}

pub fn run(Args { rule, input, count }: Args) -> Outcome {
    let (session, module) = input.open()?;
    let family = super::rules::find(&session.optimizer.rules, &rule)?;
    let mut findings = Vec::new();
    session.for_each_region(&module, |function, subject| {
        if let Some(finding) = why_not(&session.optimizer, subject, family) {
            findings.push((
                finding,
                format!("@{} {}", function.escape_debug(), (subject.name)(subject.problem.root)),
            ));
        }
    })?;
    findings.sort_by_key(|(finding, _)| Reverse(finding.progress));
    let mut out = io::stdout().lock();
    for (finding, place) in findings.iter().take(count) {
        writeln!(out, "{place}: {}: {}", finding.cause, finding.details)?;
    }
    match findings.len() {
        0 => writeln!(out, "operator: no region has the top operation of `{rule}`")?,
        all if all > count => writeln!(out, "and {} more regions", all - count)?,
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}
