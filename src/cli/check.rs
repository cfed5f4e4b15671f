//! `eqfold check`: proves rules.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use eqfold::Progress;
use eqfold::cache::Cache;
use eqfold::prove::{Checker, Depth, PROVED_WIDTHS, Solver, Status, Verdict, heading};
use eqfold::rules::{Rule, RuleSet};

use super::Outcome;
use super::progress::Bar;
use super::rules::Files;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    files: Files,
    /// Test at every width, but prove only at the narrowest
    #[arg(long)]
    quick: bool,
    /// Check only the rules whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Multiply the solver's limits by this
    #[arg(long, value_name = "N", default_value_t = 1, conflicts_with = "quick",
        value_parser = clap::value_parser!(u32).range(1..=100))]
    patience: u32,
    /// List every rule with its widths
    #[arg(short, long)]
    verbose: bool,
    /// Save each counterexample in this folder, as @src and @tgt for Alive2
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    /// Neither read nor write saved verdicts
    #[arg(long)]
    no_cache: bool,
    /// The z3 to run
    #[arg(long, value_name = "PROGRAM", default_value = "z3")]
    solver: PathBuf,
    /// How many rules to check at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(args: Args) -> Outcome {
    let set = args.files.load()?;
    let is_chosen = |rule: &&Rule| {
        set.is_in_focus(set.family(rule).span.source as usize)
            && args.only.as_ref().is_none_or(|text| set.name(rule).contains(text))
    };
    let rules: Vec<&Rule> = set.rules.iter().filter(is_chosen).collect();
    if let (Some(text), []) = (&args.only, &rules[..]) {
        return Err(format!("no rule has `{text}` in its name").into());
    }
    let checker = Checker {
        depth: if args.quick { Depth::Quick } else { Depth::Full { patience: args.patience } },
        solver: Solver(args.solver.clone()),
        cache: if args.no_cache { Cache(None) } else { Checker::default().cache },
    };
    let bar = Bar::new();
    bar.start("checking rules", rules.len());
    let verdicts = super::thread_pool(args.jobs)?.install(|| checker.check_all(&rules, || bar.step()))?;
    drop(bar);

    let mut out = io::stdout().lock();
    let checked: Vec<_> = rules.into_iter().zip(&verdicts).collect();
    for family in checked.chunk_by(|(a, _), (b, _)| a.family == b.family) {
        report(&mut out, &set, family, &args)?;
    }
    summarize(&mut out, &verdicts)?;
    if let Some(folder) = &args.save {
        super::write_in(folder, || save(folder, &set, &checked))?;
    }
    Ok(super::exit_code(verdicts.iter().all(|verdict| verdict.failure().is_none())))
}

/// Reports on the variants of one rule. Only the first that fails is shown in full.
fn report(out: &mut impl Write, set: &RuleSet, family: &[(&Rule, &Verdict)], args: &Args) -> io::Result<()> {
    let mut has_failed = false;
    for &(rule, verdict) in family {
        let is_partial = !args.quick && verdict.widths.iter().any(|&(_, status)| status != Status::Proved);
        if !has_failed && let Some(failure) = verdict.describe_failure(set, rule) {
            has_failed = true;
            writeln!(out, "error: {failure}")?;
        } else if let Some(failure) = verdict.failure() {
            writeln!(out, "error: {} {failure} ({})", heading(set, rule), verdict.describe_widths())?;
        } else if is_partial || args.verbose {
            writeln!(out, "{} {}", heading(set, rule), verdict.describe_widths())?;
        }
    }
    if args.only.is_none() && family.iter().all(|(_, verdict)| verdict.seems_exact) {
        let family = set.family(family[0].0);
        let (place, name) = (set.place(family.span), &family.name);
        writeln!(out, "note: {place}: `{name}` seems to hold both ways; try `=`")?;
    }
    Ok(())
}

fn summarize(out: &mut impl Write, verdicts: &[Verdict]) -> io::Result<()> {
    let mut counts: BTreeMap<u32, BTreeMap<Status, usize>> = BTreeMap::new();
    for &(width, status) in verdicts.iter().flat_map(|verdict| &verdict.widths) {
        if PROVED_WIDTHS.contains(&width) {
            *counts.entry(width).or_default().entry(status).or_default() += 1;
        }
    }
    writeln!(out, "\n{:11}{}", "width", counts.keys().map(|width| format!("{width:6}")).collect::<String>())?;
    for (status, words) in Status::ALL {
        let row: String =
            counts.values().map(|counts| format!("{:6}", counts.get(&status).unwrap_or(&0))).collect();
        writeln!(out, "{words:11}{row}")?;
    }
    let failed = verdicts.iter().filter(|verdict| verdict.failure().is_some()).count();
    writeln!(out, "\n{} passed, {failed} failed", verdicts.len() - failed)
}

fn save(folder: &Path, set: &RuleSet, checked: &[(&Rule, &Verdict)]) -> io::Result<()> {
    let refuted = checked.iter().filter_map(|(rule, verdict)| Some((rule, verdict.counterexample.as_ref()?)));
    for (index, (rule, counterexample)) in refuted.enumerate() {
        let name = &set.family(rule).name;
        let name: String =
            name.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let notes = format!("{}\n{}", heading(set, rule), counterexample.text);
        let notes: String = notes.lines().map(|line| format!("; {line}\n")).collect();
        fs::write(folder.join(format!("{}-{name}.ll", index + 1)), notes + &counterexample.llvm)?;
    }
    Ok(())
}
