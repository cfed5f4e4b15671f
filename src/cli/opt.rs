//! `eqfold opt`: optimize one LLVM module.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::{self, ExitCode};
use std::sync::Arc;

use eqfold::cost::{Objective, Table};
use eqfold::llvm::{self, Module, Pass, Settings};
use eqfold::rules::RuleSet;
use eqfold::{Effort, Optimizer, Options};

use super::{Outcome, complain};

#[derive(clap::Args)]
pub struct Args {
    /// The module, as text or bitcode, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Where to write: text if it ends in .ll or is -, and else bitcode
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The target of a module that names none
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU to price code for [default: each function's target-cpu]
    #[arg(long)]
    cpu: Option<String>,
    /// What to make small [default: cycles, and code-size in optsize functions]
    #[arg(long)]
    cost: Option<Objective>,
    /// A cost table to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    cost_table: Option<PathBuf>,
    /// How hard to try
    #[arg(long, default_value = "default")]
    effort: Effort,
    /// Threads to use, which never changes the result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// More rules, from a file or a folder; a file replaces the built-in file of its name
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// Use those rules without proving them first
    #[arg(long, requires = "rules")]
    unchecked: bool,
    /// Show each rewrite with its cost, on standard error
    #[arg(long)]
    diff: bool,
    /// Do not say why nothing changed
    #[arg(short, long)]
    quiet: bool,
    /// Optimize only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Leave this function alone; may be repeated
    #[arg(long, value_name = "NAME")]
    skip: Vec<String>,
    /// Stop after N rewrites, to find a faulty one by bisection
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args) -> Outcome {
    llvm::on_fatal_error(|cause| {
        complain(&format!("LLVM cannot go on with this module: {cause}"));
        process::exit(1)
    });
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let jobs = args.jobs.map_or(cores, usize::from).min(MOST_JOBS);
    if jobs > 1 {
        rayon::ThreadPoolBuilder::new().num_threads(jobs).build_global()?;
    }
    let rules = RuleSet::with_files(&args.rules)?;
    if !args.unchecked {
        super::check::require_proofs(&rules)?;
    }
    let table = args.cost_table.as_deref().map(Table::read).transpose()?.map(Arc::new);
    let settings = Settings {
        objective: args.cost,
        cpu: args.cpu,
        table,
        only: args.only,
        skip: args.skip,
        limit: args.limit,
    };
    let mut module = Module::read(&args.input, args.target.as_deref())?;
    module.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));

    let optimizer =
        Optimizer::new(rules, Options { effort: args.effort, parallel: jobs > 1, ..Options::default() });
    let mut pass = Pass::new(&optimizer, &settings);
    if args.diff {
        pass = pass.with_observer(|rewritten| tell(rewritten));
    }
    let report = pass.run(&mut module)?;
    if report.rewrites > 0 {
        module
            .verify()
            .map_err(|complaint| format!("internal failure: the result is not valid IR: {complaint}"))?;
    }
    module.write(&args.output)?;
    if args.diff || report.rewrites == 0 && !args.quiet {
        tell(report);
    }
    // Freeing a module takes as long as verifying it, and the process is about to end.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}

/// More threads than this only use up memory.
const MOST_JOBS: usize = 256;

fn tell(message: impl std::fmt::Display) {
    // With standard error closed there is nobody to tell.
    let _ = io::stderr().write_all(format!("{message}\n").as_bytes());
}
