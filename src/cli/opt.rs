//! `eqfold opt`: optimize one LLVM module.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use eqfold::experiment::Watcher;
use eqfold::llvm::{self, Config, Module, Session};
use eqfold::rules::suggestion;

use super::{Error, Outcome, tell};

/// Why a command that looks at regions may have found none.
pub(super) const NO_REGION: &str =
    "there is no arithmetic or logic to look at, or it is in `optnone` functions, as from clang -O0";

/// A module, and how to optimize it.
#[derive(clap::Args)]
pub struct Input {
    /// The module, as text or bitcode, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The target of a module that names none
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    #[command(flatten)]
    config: Config,
}

#[derive(clap::Args)]
pub struct Args {
    /// Where to write: text if it ends in .ll or is -, and else bitcode
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    input: Input,
    /// Show each rewrite with its cost, on standard error
    #[arg(long)]
    diff: bool,
    /// Write what each rule did, as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Do not say why nothing changed
    #[arg(short, long)]
    quiet: bool,
}

impl Input {
    pub fn open(self) -> Result<(Session, Module), Error> {
        llvm::own_process(last_word);
        let jobs = self.config.jobs.or_else(|| thread::available_parallelism().ok());
        let named = [&self.config.only[..], &self.config.skip].concat();
        let session = Session::new(Config { jobs, ..self.config })?;
        let module = read_module(&self.input, self.target.as_deref())?;
        module.warnings().iter().for_each(|warning| tell(format_args!("warning: {warning}")));
        named.iter().for_each(|name| warn_unless_defined(name, &module));
        Ok((session, module))
    }
}

/// Not an error, since one command line may serve many modules.
fn warn_unless_defined(name: &str, module: &Module) {
    let defined = module.function_names();
    if !defined.iter().any(|known| known == name) {
        let hint = suggestion(name, defined.iter().map(String::as_str));
        tell(format_args!("warning: the module defines no function `{}`{hint}", name.escape_debug()));
    }
}

pub fn run(args: Args) -> Outcome {
    let dumped = args.input.config.limit.filter(|_| args.input.config.dump.is_some());
    let (mut session, mut module) = args.input.open()?;
    let watcher = args.report.as_ref().map(|_| Watcher::attach(&mut session.optimizer));
    let report = session.run(&mut module, |rewritten| {
        if let Some(watcher) = &watcher {
            watcher.observe(rewritten, &session.optimizer.rules);
        }
        if args.diff {
            tell(rewritten);
        }
    })?;
    if let Some(number) = dumped.filter(|number| !(1..=report.rewrites).contains(number)) {
        return Err(format!("there is no rewrite {number} to dump, of {} made", report.rewrites).into());
    }
    if report.rewrites > 0 {
        module
            .verify()
            .map_err(|complaint| format!("internal failure: the result is not valid IR: {complaint}"))?;
    }
    if let Some((path, watcher)) = args.report.zip(watcher) {
        super::write_output(Some(&path), &watcher.to_json(&session.optimizer, &report))?;
    }
    module.write(&args.output)?;
    if args.diff || report.rewrites == 0 && !args.quiet {
        tell(report);
    }
    // Freeing a module takes as long as verifying it, and the process is about to end.
    std::mem::forget((module, session));
    Ok(ExitCode::SUCCESS)
}

static IS_READING: AtomicBool = AtomicBool::new(false);

/// Reads a module, and has [`last_word`] blame it if that crashes LLVM.
pub(super) fn read_module(path: &Path, target: Option<&str>) -> Result<Module, llvm::Error> {
    IS_READING.store(true, Ordering::Relaxed);
    let module = Module::read(path, target);
    IS_READING.store(false, Ordering::Relaxed);
    module
}

/// What is said when LLVM crashes. It may run in a signal handler, and so allocates nothing.
pub(super) fn last_word(cause: &str) {
    let what = match IS_READING.load(Ordering::Relaxed) {
        true => "the input is damaged or nested too deeply, and stopped LLVM's reader",
        false => "the input is damaged, or this is an internal failure",
    };
    let _ = writeln!(io::stderr(), "error: {what}: {cause}");
}
