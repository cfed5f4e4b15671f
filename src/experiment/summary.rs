//! The totals of each configuration over the corpus.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::record::{Amount, Measures, Run, Verdict};
use super::subset::Subset;
use super::tally::Tally;
use super::{Error, FORMAT_VERSION, Folder};
use crate::rules::RuleSet;

/// The rest are in the records and the tables.
const MOST_FAILURES: usize = 100;

/// Functions that got cheaper, stayed, and got dearer.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Score {
    pub wins: u64,
    pub ties: u64,
    pub losses: u64,
}

impl Score {
    pub fn count(&mut self, before: Amount, after: Amount) {
        self.wins += u64::from(after < before);
        self.ties += u64::from(after == before);
        self.losses += u64::from(after > before);
    }
}

/// What leaving out one group of rules does.
#[derive(Debug, Default, Serialize)]
pub struct Effect {
    pub regions: u64,
    /// Functions that get dearer without it, and cheaper.
    pub worse: u64,
    pub better: u64,
    pub change: Measures,
}

#[derive(Debug, Default, Serialize)]
pub struct Totals {
    pub name: String,
    pub modules: u64,
    pub functions: u64,
    pub rewrites: u64,
    pub measures: Measures,
    /// The shares of the unchanged code's cost and cycles that are saved.
    pub gain: f64,
    pub cycles_gain: Option<f64>,
    pub by_cost: Score,
    pub by_cycles: Score,
    pub seconds: f64,
    /// The most for one module.
    pub memory_kb: Option<u64>,
    pub search: Tally,
    pub ablation: BTreeMap<String, Effect>,
}

impl Totals {
    fn add(&mut self, run: &Run, unchanged: &Run) {
        self.modules += 1;
        self.functions += run.functions.len() as u64;
        self.measures.add(run.total());
        self.seconds += run.seconds;
        self.memory_kb = self.memory_kb.max(run.memory_kb);
        self.search.add(&run.search);
        for (name, function) in &run.functions {
            self.rewrites += function.changes.rewrites;
            let Some(before) = unchanged.functions.get(name) else { continue };
            self.by_cost.count(before.measures.cost, function.measures.cost);
            if let Some((before, after)) = before.measures.cycles.zip(function.measures.cycles) {
                self.by_cycles.count(before, after);
            }
        }
        for (group, ablated) in &run.ablation {
            let effect = self.ablation.entry(group.clone()).or_default();
            effect.regions += ablated.regions;
            for (name, without) in &ablated.functions {
                let change = run.functions.get(name).map_or(*without, |with| without.minus(with.measures));
                effect.worse += u64::from(change.cost.0 > 0);
                effect.better += u64::from(change.cost.0 < 0);
                effect.change.add(change);
            }
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Failure {
    pub module: String,
    pub configuration: String,
    pub error: String,
}

/// It displays as a table.
#[derive(Debug, Default, Serialize)]
pub struct Summary {
    format: u32,
    pub(super) configurations: Vec<Totals>,
    pub(super) failed: usize,
    pub(super) failures: Vec<Failure>,
    pub(super) subset: Option<Subset>,
}

impl Summary {
    pub(super) fn new(folder: &Folder, rules: &RuleSet) -> Result<Summary, Error> {
        let (manifest, mut summary) =
            (&folder.manifest, Summary { format: FORMAT_VERSION, ..Summary::default() });
        for configuration in &manifest.configurations {
            let grouping = manifest.ablate.filter(|_| configuration.saturates());
            let left_out = configuration.setup().map(|setup| setup.rules.left_out(rules)).unwrap_or_default();
            let groups = grouping.into_iter().flat_map(|grouping| grouping.groups(rules));
            let ablation = groups.filter(|(_, families)| !families.is_subset(&left_out));
            let nothing = Measures { cycles: manifest.mca.then(Amount::default), ..Measures::default() };
            let ablation =
                ablation.map(|(name, _)| (name, Effect { change: nothing, ..Effect::default() })).collect();
            summary.configurations.push(Totals {
                name: configuration.name.clone(),
                ablation,
                ..Totals::default()
            });
        }
        for record in folder.records() {
            let record = record?;
            for (index, (verdict, totals)) in record.runs.iter().zip(&mut summary.configurations).enumerate()
            {
                if let Some((run, unchanged)) = manifest.run_and_baseline(&record, index) {
                    totals.add(run, unchanged);
                } else if let Verdict::Failed(error) = verdict {
                    summary.failed += 1;
                    let (module, configuration) = (record.module.clone(), totals.name.clone());
                    summary.failures.push(Failure { module, configuration, error: error.clone() });
                    summary.failures.truncate(MOST_FAILURES);
                }
            }
        }
        for index in 0..summary.configurations.len() {
            let before = summary.configurations[manifest.baseline(index)].measures;
            let totals = &mut summary.configurations[index];
            let saved = before.minus(totals.measures);
            totals.gain = saved.cost.share_of(before.cost);
            totals.cycles_gain = saved.cycles.zip(before.cycles).map(|(saved, all)| saved.share_of(all));
        }
        Ok(summary)
    }

    /// A line for each of the first failures.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let line = |Failure { module, configuration, error }: &Failure| {
            let cause = error.lines().next().unwrap_or_default();
            format!("{} is left out, as `{configuration}` failed: {cause}", module.escape_debug())
        };
        let more = self.failed - self.failures.len();
        self.failures.iter().map(line).chain((more > 0).then(|| format!("and {more} more, in modules.csv")))
    }

    /// The name of a configuration under which no module could be measured.
    pub fn unmeasured(&self) -> Option<&str> {
        self.configurations.iter().find(|totals| totals.modules == 0).map(|totals| totals.name.as_str())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.configurations.iter().map(|totals| totals.name.chars().count()).max().unwrap_or(0);
        let has_cycles = self.configurations.iter().any(|totals| totals.cycles_gain.is_some());
        let columns = |name: &str| format!("{name:>13}{:>8}{:>7}{:>7}", "gain", "wins", "losses");
        let cycles = if has_cycles { columns("cycles") } else { String::new() };
        writeln!(f, "{:width$}{}{cycles}{:>10}{:>9}", "", columns("cost"), "size", "seconds")?;
        let cells = |amount: Amount, gain: f64, score: Score| {
            format!("{amount:>13}{:>7.2}%{:>7}{:>7}", 100.0 * gain, score.wins, score.losses)
        };
        for Totals { name, measures, gain, cycles_gain, by_cost, by_cycles, seconds, .. } in
            &self.configurations
        {
            let cycles = has_cycles
                .then(|| cells(measures.cycles.unwrap_or_default(), cycles_gain.unwrap_or(0.0), *by_cycles));
            let (cost, cycles) = (cells(measures.cost, *gain, *by_cost), cycles.unwrap_or_default());
            writeln!(f, "{name:width$}{cost}{cycles}{:>10}{seconds:>9.2}", measures.size)?;
        }
        if let Some(Subset { groups, of, kept, .. }) = &self.subset {
            let (count, names) = (groups.len(), groups.join(" "));
            writeln!(f, "{count} of {of} keep {:.1}% of what the rules gain: {names}", 100.0 * kept)?;
        }
        Ok(())
    }
}
