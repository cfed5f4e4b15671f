//! `eqfold calibrate`

use std::path::PathBuf;
use std::process::ExitCode;

use eqfold::cost::tools::Tools;
use eqfold::cost::{Architecture, Form, calibrate};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The target triple: AArch64, ARM or x86-64
    #[arg(long, value_name = "TRIPLE")]
    target: String,
    /// A CPU that llvm-mca has a model of
    #[arg(long)]
    cpu: String,
    /// Features to add to the CPU's or take from them, such as `+neon,-crc`
    #[arg(
        long,
        value_name = "LIST",
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    features: String,
    /// Where to write the table [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(Args { target, cpu, features, output }: Args) -> Outcome {
    let architecture = Architecture::of_triple(&target)
        .ok_or_else(|| format!("cannot calibrate `{target}`: cost tables are for aarch64, arm and x86_64"))?;
    let style = ProgressStyle::with_template("calibrating {wide_bar} {pos}/{len} probes, {eta} left")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    let table =
        calibrate(architecture, &Tools { triple: target, cpu, features }, Form::all(), |done, all| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        })?;
    drop(bar);
    super::write_output(output.as_deref(), &table.to_string())?;
    Ok(ExitCode::SUCCESS)
}
