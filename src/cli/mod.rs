//! The command line. Each subcommand is a file with its `Args` and a `run`.

mod calibrate;
mod check;
#[cfg(feature = "llvm")]
mod compare;
#[cfg(feature = "llvm")]
mod cost;
#[cfg(feature = "llvm")]
mod discover;
mod doctor;
#[cfg(feature = "llvm")]
mod egraph;
#[cfg(feature = "llvm")]
mod experiment;
#[cfg(feature = "llvm")]
mod explain;
mod fmt;
#[cfg(feature = "llvm")]
mod fuzz;
mod generate;
mod lint;
#[cfg(feature = "llvm")]
mod opt;
mod progress;
mod rules;
mod simplify;
mod test;
#[cfg(feature = "llvm")]
mod why_not;

use std::fmt::Display;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;
use std::{fs, panic};

use clap::{Parser, Subcommand};

/// The status that a shell gives a program which SIGPIPE has ended.
const CLOSED_PIPE: u8 = 141;

/// Any error, or a message: `Err(format!(..).into())`. It is shown after `error: `.
type Error = Box<dyn std::error::Error + Send + Sync>;

/// What a subcommand gives. `ExitCode::FAILURE` is for a verdict that it has already shown.
type Outcome = Result<ExitCode, Error>;

/// A peephole optimizer for LLVM IR
#[derive(Parser)]
#[command(name = "eqfold", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Optimize an LLVM module
    #[cfg(feature = "llvm")]
    Opt(opt::Args),
    /// Optimize one s-expression term
    Simplify(simplify::Args),
    /// Prove rules exact or refining, as they claim
    Check(check::Args),
    /// Run the tests in rule files
    Test(rules::Files),
    /// Show the rules, facts and guards behind each change to a module
    #[cfg(feature = "llvm")]
    Explain(opt::Input),
    /// Show what keeps a rule from changing a module
    #[cfg(feature = "llvm")]
    WhyNot(why_not::Args),
    /// List the rules, or show some
    Rules(rules::Args),
    /// Find rules that repeat, follow from others, or feed a blow-up
    Lint(rules::Files),
    /// Lay out rule files in the standard way
    Fmt(fmt::Args),
    /// Find and prove new rules in real code
    #[cfg(feature = "llvm")]
    Discover(discover::Args),
    /// Look for miscompiles in random functions
    #[cfg(feature = "llvm")]
    Fuzz(fuzz::Args),
    /// Show the estimated cost of each instruction, beside llvm-mca's
    #[cfg(feature = "llvm")]
    Cost(cost::Args),
    /// Make a cost table for a CPU, with llc and llvm-mca
    Calibrate(calibrate::Args),
    /// Measure a matrix of rule sets, budgets and targets over a corpus
    #[cfg(feature = "llvm")]
    Experiment(experiment::Args),
    #[cfg(feature = "llvm")]
    #[command(hide = true)]
    ExperimentWorker,
    /// List the functions that differ between two experiments, and the rules responsible
    #[cfg(feature = "llvm")]
    Compare(compare::Args),
    /// Export the e-graph of a region as JSON, DOT or SVG
    #[cfg(feature = "llvm")]
    Egraph(egraph::Args),
    /// Show what is installed, and how to get what is missing
    Doctor(doctor::Args),
    /// Make the manual pages or shell completions
    #[command(subcommand)]
    Generate(generate::Args),
}

impl Command {
    fn run(self) -> Outcome {
        match self {
            #[cfg(feature = "llvm")]
            Command::Opt(args) => opt::run(args),
            Command::Simplify(args) => simplify::run(args),
            Command::Check(args) => check::run(args),
            Command::Test(files) => test::run(files),
            #[cfg(feature = "llvm")]
            Command::Explain(input) => explain::run(input),
            #[cfg(feature = "llvm")]
            Command::WhyNot(args) => why_not::run(args),
            Command::Rules(args) => rules::run(args),
            Command::Lint(files) => lint::run(files),
            Command::Fmt(args) => fmt::run(args),
            #[cfg(feature = "llvm")]
            Command::Discover(args) => discover::run(args),
            #[cfg(feature = "llvm")]
            Command::Fuzz(args) => fuzz::run(args),
            #[cfg(feature = "llvm")]
            Command::Cost(args) => cost::run(args),
            Command::Calibrate(args) => calibrate::run(args),
            #[cfg(feature = "llvm")]
            Command::Experiment(args) => experiment::run(args),
            #[cfg(feature = "llvm")]
            Command::ExperimentWorker => experiment::work(),
            #[cfg(feature = "llvm")]
            Command::Compare(args) => compare::run(args),
            #[cfg(feature = "llvm")]
            Command::Egraph(args) => egraph::run(args),
            Command::Doctor(args) => doctor::run(args),
            Command::Generate(args) => generate::run(args),
        }
    }
}

pub fn run() -> ExitCode {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
        let cause = panic.payload_as_str().unwrap_or("unknown cause");
        complain(&format!("internal failure{place}: {cause}"));
    }));
    match panic::catch_unwind(|| Cli::parse().command.run()) {
        Ok(Ok(code)) => code,
        Ok(Err(error)) if is_closed_pipe(&error) => ExitCode::from(CLOSED_PIPE),
        Ok(Err(error)) => {
            complain(&error.to_string());
            ExitCode::FAILURE
        }
        Err(_) => ExitCode::FAILURE,
    }
}

/// Whether the reader of the output has gone, as `head` does. A solver that has gone is another error.
fn is_closed_pipe(error: &Error) -> bool {
    #[cfg(feature = "llvm")]
    if let Some(eqfold::llvm::Error::Write(_, cause)) = error.downcast_ref() {
        return cause.kind() == io::ErrorKind::BrokenPipe;
    }
    error.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

fn exit_code(has_passed: bool) -> ExitCode {
    if has_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn write_file(path: &Path, text: &str) -> Result<(), Error> {
    let written = eqfold::write_whole(path, text.as_bytes());
    Ok(written.map_err(|cause| format!("cannot write {}: {cause}", path.display()))?)
}

/// Makes `folder` if it is not there, and has `write` fill it.
fn write_in(folder: &Path, write: impl FnOnce() -> io::Result<()>) -> Result<(), Error> {
    let written = fs::create_dir_all(folder).and_then(|()| write());
    Ok(written.map_err(|cause| format!("cannot write to {}: {cause}", folder.display()))?)
}

/// Writes to the file of `--output`, or to standard output if that is `-` or not given.
fn write_output(path: Option<&Path>, text: &str) -> Result<(), Error> {
    match path.filter(|&path| path != "-") {
        Some(path) => write_file(path, text),
        None => Ok(io::stdout().write_all(text.as_bytes())?),
    }
}

/// Threads for `--jobs`, by default one for each core.
fn thread_pool(jobs: Option<NonZeroUsize>) -> Result<rayon::ThreadPool, Error> {
    Ok(rayon::ThreadPoolBuilder::new()
        .num_threads(jobs.map_or(0, usize::from).min(eqfold::MOST_JOBS))
        .build()?)
}

/// Writes a line to standard error. If that is closed, there is nobody to tell.
fn tell(message: impl Display) {
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}

fn complain(message: &str) {
    tell(format_args!("error: {}", message.strip_prefix("error: ").unwrap_or(message).trim_end()));
}
