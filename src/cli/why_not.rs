//! `eqfold why-not`

use std::cmp::Reverse;
use std::io::{self, Write};
use std::process::ExitCode;

use eqfold::inspect::why_not;

use super::Outcome;
use super::opt::{Input, NO_REGION};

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
    let (mut findings, mut regions) = (Vec::new(), 0);
    session.for_each_region(&module, |function, subject| {
        regions += 1;
        if let Some(finding) = why_not(&session.optimizer, subject, family) {
            let root = (subject.name)(subject.problem.root);
            findings.push((finding, format!("@{} {root}", function.escape_debug())));
        }
    })?;
    findings.sort_by_key(|(finding, _)| Reverse(finding.progress));
    let mut out = io::stdout().lock();
    for (finding, place) in findings.iter().take(count) {
        writeln!(out, "{place}: {}: {}", finding.cause, finding.details)?;
    }
    match findings.len() {
        0 if regions == 0 => writeln!(out, "{NO_REGION}")?,
        0 => writeln!(out, "operator: no region has the top operation of `{rule}`")?,
        all if all > count => writeln!(out, "and {} more regions", all - count)?,
        _ => {}
    }
    Ok(ExitCode::SUCCESS)
}
