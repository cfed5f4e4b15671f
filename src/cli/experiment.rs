//! `eqfold experiment`, and the workers that it starts.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use eqfold::experiment::{self, Experiment, Folder, Runner, Shard};

use super::progress::Bar;
use super::{Outcome, tell};

#[derive(clap::Args)]
pub struct Args {
    /// The experiment
    #[arg(value_name = "FILE.toml")]
    file: PathBuf,
    /// The folder for the results; a run that was stopped goes on from there [default: results/FILE]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// A module or a folder of them, in place of the file's corpus; may be repeated
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// Measure only share I of N of the modules, from 1, and make no report
    #[arg(long, value_name = "I/N", conflicts_with = "fresh")]
    shard: Option<Shard>,
    /// Make the results from what shards have left in these folders, or in the output folder
    #[arg(long, value_name = "FOLDER", num_args = 0.., conflicts_with_all = ["shard", "fresh"])]
    merge: Option<Vec<PathBuf>>,
    /// Remove the results that the output folder has
    #[arg(long)]
    fresh: bool,
    /// Modules to measure at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Use the file's `rule-files` without proving them first
    #[arg(long)]
    unchecked: bool,
}

pub fn run(args: Args) -> Outcome {
    let pool = super::thread_pool(args.jobs)?;
    let experiment = Experiment::read(&args.file, &args.corpus)?;
    if !args.unchecked {
        eqfold::prove::require_proofs(experiment.rules(), Some(&pool))?;
    }
    pool.install(|| conduct(args, &experiment))
}

fn conduct(args: Args, experiment: &Experiment) -> Outcome {
    let output =
        args.output.unwrap_or_else(|| Path::new("results").join(args.file.file_stem().unwrap_or_default()));
    let (folder, program) = (Folder::prepare(&output, experiment, args.fresh)?, std::env::current_exe()?);
    let worker = || {
        let mut command = Command::new(&program);
        command.arg("experiment-worker");
        command
    };
    let bar = Bar::new();
    let runner = Runner { experiment, folder: &folder, worker: &worker, progress: &bar };
    if let Some(shards) = &args.merge {
        folder.merge(shards)?;
    } else {
        let (new, all) = runner.measure(args.shard.unwrap_or(Shard::WHOLE))?;
        bar.suspend(|| tell(format_args!("modules: {new} measured, {} already on record", all - new)));
    }
    if args.shard.is_some() {
        return Ok(ExitCode::SUCCESS);
    }
    let summary = runner.finish()?;
    drop(bar);
    summary.warnings().for_each(|warning| tell(format_args!("warning: {warning}")));
    if let Some(name) = summary.unmeasured() {
        let cause = "each failed, or is for another architecture";
        return Err(format!("no module could be measured for `{name}`: {cause}").into());
    }
    if !summary.has_regions() {
        tell(format_args!("warning: {}", super::opt::NO_REGION));
    }
    writeln!(io::stdout(), "{summary}The report is {}", folder.report().display())?;
    Ok(ExitCode::SUCCESS)
}

pub fn work() -> Outcome {
    eqfold::llvm::own_process(super::opt::last_word);
    experiment::serve(io::stdin(), io::stdout())?;
    Ok(ExitCode::SUCCESS)
}
