//! `eqfold discover`: find new rules in real code.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use eqfold::Progress;
use eqfold::cache::Cache;
use eqfold::cost::Objective;
use eqfold::discover::{Discoverer, Discovery, Harvest};
use eqfold::experiment;
use eqfold::llvm::{self, Config, Session};
use eqfold::prove::Checker;
use eqfold::rules::{RuleSet, suggestion};
use eqfold::synthesis::Synthesizer;

use super::opt::{last_word, read_module};
use super::progress::Bar;
use super::{Error, Outcome, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Modules, or folders that hold .ll and .bc files
    #[arg(required = true)]
    corpus: Vec<PathBuf>,
    /// The rule file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Search only so many regions, those that cost most in all
    #[arg(long, value_name = "N", default_value = "10000")]
    top: NonZeroUsize,
    /// The target of modules that name none
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU to price code for [default: each function's target-cpu]
    #[arg(long)]
    cpu: Option<String>,
    /// What to make small [default: cycles, and code-size in optsize functions]
    #[arg(long)]
    cost: Option<Objective>,
    /// More rules, from a file or a folder; a file replaces the built-in file of its name
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// Use those rules without proving them first
    #[arg(long, requires = "rules")]
    unchecked: bool,
    /// Act as if the rule of this name, or all rules with this tag, were not there; may be repeated
    #[arg(long, value_name = "NAME")]
    without: Vec<String>,
    /// Threads to use, which never changes the result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(args: Args) -> Outcome {
    llvm::own_process(last_word);
    let Args { corpus, output, top, target, cpu, cost, rules, unchecked, without, jobs } = args;
    // Hours of work should not end on a mistyped folder.
    if let Some(path) = output.as_ref().filter(|path| path.is_dir() || !folder_of(path).is_dir()) {
        return Err(
            format!("cannot write {}: it is not a file in a folder that exists", path.display()).into()
        );
    }
    let files = experiment::modules(&corpus)?;
    let (synthesizer, threads) = (Synthesizer::standard()?, super::thread_pool(jobs)?);
    let jobs = NonZeroUsize::new(threads.current_num_threads());
    let mut session = Session::new(Config { cpu, cost, rules, unchecked, jobs, ..Config::default() })?;
    leave_out(&mut session.optimizer.rules, &without)?;

    let (mut harvest, progress) = (Harvest::default(), Bar::new());
    progress.start("optimizing and cutting modules", files.len());
    for (name, path) in &files {
        let mut module = read_module(path, target.as_deref())?;
        session.run(&mut module, |_| {})?;
        session.for_each_region(&module, |function, region| {
            harvest.add(region.problem, region.costs, || format!("{name} @{function}"));
        })?;
        progress.step();
    }
    let (checker, cache) = (&Checker::default(), Cache::of_user("discovery"));
    let discoverer = Discoverer {
        optimizer: &session.optimizer,
        synthesizer: &synthesizer,
        checker,
        cache,
        progress: &progress,
    };
    let Discovery { text, rules, rewrites, derived, unproved } =
        threads.install(|| discoverer.run(&harvest, top.get()))?;
    drop(progress);
    super::write_output(output.as_deref(), &text)?;
    let (regions, distinct) = harvest.size();
    tell(format_args!("regions: {regions}, distinct: {distinct}, searched: {}", distinct.min(top.get())));
    tell(format_args!(
        "rewrites: {rewrites}, derived by the present rules: {derived}, not made a rule: {unproved}"
    ));
    tell(format_args!("new rules: {rules}"));
    Ok(ExitCode::SUCCESS)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}

fn leave_out(rules: &mut RuleSet, names: &[String]) -> Result<(), Error> {
    let mut left_out = Vec::new();
    for name in names {
        let named = rules.named(name);
        if named.is_empty() {
            let hint = suggestion(name, rules.families.iter().map(|family| family.name.as_str()));
            return Err(format!("no rule has the name or tag `{}`{hint}", name.escape_debug()).into());
        }
        left_out.extend(named);
    }
    rules.enable_only(|_, rule| !left_out.contains(&rule.family));
    Ok(())
}
