//! `eqfold compare`

use std::io::{self, Write};
use std::process::ExitCode;

use eqfold::experiment::{Side, compare};

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// A folder of results, or one configuration in it as FOLDER:NAME
    a: String,
    /// The same, for what A is compared with
    b: String,
}

pub fn run(Args { a, b }: Args) -> Outcome {
    let comparisons = compare(&Side::open(&a)?, &Side::open(&b)?)?;
    let texts: Vec<_> = comparisons.iter().map(ToString::to_string).collect();
    io::stdout().write_all(texts.join("\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
