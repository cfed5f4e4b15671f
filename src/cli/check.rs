//! `eqfold check`: proves rules.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use eqfold::cache::Cache;
use eqfold::prove::{Checker, Depth, Solver, Status, Verdict};
use eqfold::rules::{Rule, RuleSet};
use indicatif::ProgressBar;

use super::{Error, Outcome};

const STATUSES: [(Status, &str); 4] = [
    (Status::Proved, "proved"),
    (Status::Refuted, "refuted"),
    (Status::TimedOut, "timed out"),
    (Status::Tested, "only tested"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Rule files or folders [default: the built-in rules]
    paths: Vec<PathBuf>,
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
    jobs: Option<std::num::NonZeroUsize>,
}

pub fn run(args: Args) -> Outcome {
    let set = RuleSet::with_files(&args.paths)?;
    let is_chosen = |rule: &&Rule| {
        (args.paths.is_empty() || !set.is_built_in(rule))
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
    let threads = super::thread_pool(args.jobs)?;
    let verdicts = threads.install(|| check_with_progress(&checker, &rules))?;

    let mut out = io::stdout().lock();
    let checked: Vec<_> = rules.into_iter().zip(&verdicts).collect();
    for family in checked.chunk_by(|(a, _), (b, _)| a.family == b.family) {
        report(&mut out, &set, family, &args)?;
    }
    summarize(&mut out, &verdicts)?;
    if let Some(folder) = &args.save {
        save(folder, &set, &checked)
            .map_err(|cause| format!("cannot write to {}: {cause}", folder.display()))?;
    }
    Ok(super::exit_code(verdicts.iter().all(|verdict| verdict.failure().is_none())))
}

fn check_with_progress(checker: &Checker, rules: &[&Rule]) -> Result<Vec<Verdict>, Error> {
    let bar = ProgressBar::new(rules.len() as u64);
    let verdicts = checker.check_all(rules, || bar.inc(1));
    bar.finish_and_clear();
    Ok(verdicts?)
}

fn heading(set: &RuleSet, rule: &Rule) -> String {
    format!("{}: `{}`", set.place(set.family(rule).span), set.name(rule))
}

/// As in `proved at 1-8, 16; timed out at 32`.
fn widths(verdict: &Verdict) -> String {
    let describe = |&(status, words): &(Status, &str)| {
        let widths: Vec<u32> = verdict.widths_that_are(status).collect();
        let run = |run: &[u32]| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        };
        let mut runs: Vec<String> = widths.chunk_by(|a, b| a + 1 == *b).map(run).collect();
        if runs.len() > 6 {
            runs.splice(5.., ["and more".to_owned()]);
        }
        (!runs.is_empty()).then(|| format!("{words} at {}", runs.join(", ")))
    };
    STATUSES.iter().filter_map(describe).collect::<Vec<_>>().join("; ")
}

fn describe_failure(set: &RuleSet, rule: &Rule, verdict: &Verdict) -> Option<String> {
    let mut text = format!("{} {}", heading(set, rule), verdict.failure()?);
    if !verdict.widths.is_empty() {
        text += &format!("\n    by width: {}", widths(verdict));
    }
    let lines = verdict.counterexample.iter().flat_map(|counterexample| counterexample.text.lines());
    Some(lines.fold(text, |text, line| text + "\n    " + line))
}

/// Reports on the variants of one rule. Only the first that fails is shown in full.
fn report(out: &mut impl Write, set: &RuleSet, family: &[(&Rule, &Verdict)], args: &Args) -> io::Result<()> {
    let mut has_failed = false;
    for &(rule, verdict) in family {
        let is_partial = !args.quick && verdict.widths.iter().any(|&(_, status)| status != Status::Proved);
        match (verdict.failure(), describe_failure(set, rule, verdict)) {
            (_, Some(failure)) if !std::mem::replace(&mut has_failed, true) => {
                writeln!(out, "error: {failure}")?
            }
            (Some(failure), _) => {
                writeln!(out, "error: {} {failure} ({})", heading(set, rule), widths(verdict))?
            }
            _ if is_partial || args.verbose => writeln!(out, "{} {}", heading(set, rule), widths(verdict))?,
            _ => {}
        }
    }
    if args.only.is_none() && family.iter().all(|(_, verdict)| verdict.seems_exact) {
        let family = set.family(family[0].0);
        writeln!(
            out,
            "note: {}: `{}` seems to hold both ways; try `=`",
            set.place(family.span),
            family.name
        )?;
    }
    Ok(())
}

fn summarize(out: &mut impl Write, verdicts: &[Verdict]) -> io::Result<()> {
    let mut counts: BTreeMap<u32, BTreeMap<Status, usize>> = BTreeMap::new();
    for &(width, status) in verdicts.iter().flat_map(|verdict| &verdict.widths) {
        if eqfold::prove::PROVED_WIDTHS.contains(&width) {
            *counts.entry(width).or_default().entry(status).or_default() += 1;
        }
    }
    writeln!(out, "\n{:11}{}", "width", counts.keys().map(|width| format!("{width:6}")).collect::<String>())?;
    for (status, words) in STATUSES {
        let row: String =
            counts.values().map(|counts| format!("{:6}", counts.get(&status).unwrap_or(&0))).collect();
        writeln!(out, "{words:11}{row}")?;
    }
    let failed = verdicts.iter().filter(|verdict| verdict.failure().is_some()).count();
    writeln!(out, "\n{} passed, {failed} failed", verdicts.len() - failed)
}

fn save(folder: &Path, set: &RuleSet, checked: &[(&Rule, &Verdict)]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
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
