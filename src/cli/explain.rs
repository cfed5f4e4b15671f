//! `eqfold explain`

use std::io::{self, Write};
use std::process::ExitCode;

use super::Outcome;
use super::opt::Input;

pub fn run(input: Input) -> Outcome {
    let (session, mut module) = input.open()?;
    let (mut out, mut written) = (io::stdout().lock(), Ok(()));
    let report = session.run(&mut module, |rewritten| {
        let steps: String =
            rewritten.explain(&session.optimizer).iter().map(|line| format!("  {line}\n")).collect();
        if written.is_ok() {
            written = writeln!(out, "{rewritten}\n{steps}");
        }
    })?;
    written?;
    writeln!(out, "{report}")?;
    Ok(ExitCode::SUCCESS)
}
