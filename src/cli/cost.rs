//! `eqfold cost`: the estimate for each instruction, and how it agrees with llvm-mca.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use eqfold::cost::{Machine, Objective, Table, units};
use eqfold::llvm::{self, Listing, Settings};

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// The module, as text or bitcode, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The target of a module that names none
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// The CPU to price code for [default: each function's target-cpu]
    #[arg(long)]
    cpu: Option<String>,
    /// What to estimate
    #[arg(long, default_value = "cycles")]
    cost: Objective,
    /// A cost table to use in place of the built-in one
    #[arg(long, value_name = "FILE")]
    cost_table: Option<PathBuf>,
    /// Show only this function; may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Show one line for each function
    #[arg(long)]
    summary: bool,
    /// Do not compare with llc and llvm-mca
    #[arg(long)]
    no_mca: bool,
}

pub fn run(args: Args) -> Outcome {
    llvm::own_process(super::opt::last_word);
    let table = args.cost_table.as_deref().map(Table::read).transpose()?.map(Arc::new);
    let settings =
        Settings { objective: Some(args.cost), cpu: args.cpu, table, only: args.only, ..Settings::default() };
    let mut module = super::opt::read_module(&args.input, args.target.as_deref())?;
    let listings = module.listings(&settings)?;
    if let Some(name) =
        settings.only.iter().find(|&name| listings.iter().all(|listing| listing.name != *name))
    {
        return Err(format!("the module defines no function `{}`", name.escape_debug()).into());
    }
    let compares = args.cost == Objective::Cycles && !args.no_mca;
    let timed = if compares { module.time(&listings) } else { Ok(BTreeMap::new()) };
    let timed = timed.map_err(|error| format!("{error}; --no-mca does without it"))?;

    let mut out = BufWriter::new(io::stdout().lock());
    for listing in &listings {
        write!(out, "@{}: {:.2} {}", listing.name.escape_debug(), units(listing.total()), unit(listing))?;
        match timed.get(&listing.name) {
            Some(&cycles) => writeln!(out, "; llvm-mca {:.2}", units(cycles))?,
            None => writeln!(out)?,
        }
        for line in listing.lines.iter().filter(|_| !args.summary) {
            let cost = line.cost.map(|cost| format!("{:.2}", units(cost))).unwrap_or_default();
            writeln!(out, "{cost:>8}  {}", line.text)?;
        }
    }
    let pair = |listing: &Listing| Some((units(listing.total()), units(*timed.get(&listing.name)?)));
    let pairs: Vec<_> =
        listings.iter().filter_map(pair).filter(|&(ours, theirs)| ours > 0.0 && theirs > 0.0).collect();
    if !pairs.is_empty() {
        writeln!(out, "{}", agreement(&pairs))?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn unit(listing: &Listing) -> String {
    match &listing.machine {
        Some(Machine { objective: Objective::Cycles, table, .. }) => {
            format!("cycles on {}", table.cpu.escape_debug())
        }
        Some(machine) => format!("instructions of {}", machine.table.architecture),
        None => "IR instructions".into(),
    }
}

/// Ratios and correlation are of logarithms, so that the largest functions do not decide them.
fn agreement(pairs: &[(f64, f64)]) -> String {
    let mean = |of: &dyn Fn(f64, f64) -> f64| {
        pairs.iter().map(|(x, y)| of(x.ln(), y.ln())).sum::<f64>() / pairs.len() as f64
    };
    let (ours, theirs) = (mean(&|x, _| x), mean(&|_, y| y));
    let spread = (mean(&|x, _| (x - ours).powi(2)) * mean(&|_, y| (y - theirs).powi(2))).sqrt();
    let correlation = mean(&|x, y| (x - ours) * (y - theirs)) / spread;
    let correlation = match pairs.len() {
        count @ 3.. if correlation.is_finite() => {
            format!(", with a correlation of {correlation:.2} over {count} functions")
        }
        _ => String::new(),
    };
    format!(
        "The estimate is {:.2} of llvm-mca's cycles{correlation}.\n\
         Both count each block once. Only llvm-mca counts loads, stores, calls and branches.",
        (ours - theirs).exp()
    )
}
