//! `eqfold fuzz`: looks for miscompiles in random functions.

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::panic;
use std::path::PathBuf;

use eqfold::fuzz::{Batch, Fuzzer};
use eqfold::prove::Solver;
use eqfold::rules::RuleSet;
use eqfold::{Effort, Optimizer, Options, Progress};
use rayon::prelude::*;

use super::progress::Bar;
use super::{Error, Outcome};

/// Functions in one module.
const BATCH_SIZE: u64 = 50;
/// Modules that are tried at once. A run stops only between these, so threads do not change its result.
const WAVE_SIZE: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// How many functions to try
    #[arg(short = 'n', long, value_name = "N", default_value_t = 10_000)]
    count: u64,
    /// The same seed and rules give the same functions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u32,
    /// More rules, which are not proved first; functions are then made to match these
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
    /// How hard the optimizer tries
    #[arg(long, default_value = "default")]
    effort: Effort,
    /// Also try to refute each rewrite with z3, which is slower but sees more at wide types
    #[arg(long)]
    verify: bool,
    /// Stop after this many faults
    #[arg(long, value_name = "N", default_value = "1")]
    faults: NonZeroUsize,
    /// Save each fault in this folder, and the input of each function that changed
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Threads to use, which never changes the result [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(args: Args) -> Outcome {
    let rules = RuleSet::with_files(&args.rules)?;
    let optimizer = Optimizer::standard(rules, Options { effort: args.effort, ..Options::default() })?;
    let fuzzer = Fuzzer::new(&optimizer, args.verify.then(Solver::default))?;
    let threads = super::thread_pool(args.jobs)?;
    // A panic in the optimizer is a finding, which shrinking repeats many times.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        if panic.location().is_some_and(|place| place.file().starts_with("src/fuzz")) {
            hook(panic);
        }
    }));

    let (mut tried, mut changed, mut compared, mut faults) = (0, 0, 0, 0);
    let (mut numbers, bar) = (0..args.count.div_ceil(BATCH_SIZE), Bar::new());
    bar.start("fuzzing modules", numbers.end as usize);
    while !numbers.is_empty() && faults < args.faults.get() {
        let size = |number| BATCH_SIZE.min(args.count - number * BATCH_SIZE);
        let batch = |&number: &u64| fuzzer.batch(u64::from(args.seed) << 32 ^ number, size(number) as usize);
        let wave: Vec<u64> = numbers.by_ref().take(WAVE_SIZE).collect();
        let batches: Vec<Batch> = threads
            .install(|| wave.par_iter().map(batch).inspect(|_| bar.step()).collect::<Result<_, _>>())?;
        for (number, batch) in wave.into_iter().zip(batches) {
            (tried, changed, compared) =
                (tried + size(number), changed + batch.changed, compared + batch.compared);
            match batch.finding {
                Some(mut finding) if faults < args.faults.get() => {
                    faults += 1;
                    finding.options.extend(rule_options(&args.rules));
                    bar.suspend(|| writeln!(io::stdout(), "{finding}"))?;
                    save(&args, &format!("fault-{number}.ll"), &finding.to_string())?;
                }
                Some(_) => {}
                None => save(&args, &format!("sample-{number}.ll"), &batch.sample)?,
            }
        }
    }
    drop(bar);
    writeln!(
        io::stdout(),
        "; {tried} functions, {changed} changed, {compared} of those compared, {faults} faulty"
    )?;
    Ok(super::exit_code(faults == 0))
}

fn save(args: &Args, name: &str, text: &str) -> Result<(), Error> {
    let Some(folder) = &args.save else { return Ok(()) };
    super::write_in(folder, || fs::write(folder.join(name), text))
}

/// What `eqfold opt` needs to use these rules as the fuzzer did.
fn rule_options(paths: &[PathBuf]) -> impl Iterator<Item = String> {
    let options = paths.iter().map(|path| format!(" --rules {path:?}"));
    options.chain((!paths.is_empty()).then(|| " --unchecked".to_owned()))
}
