//! The totals of each configuration over the corpus.

use std::collections::BTreeMap;

use serde::Serialize;

use super::manifest::Manifest;
use super::matrix::Configuration;
use super::record::{Amount, Measures, Run, Verdict};
use super::subset::Subset;
use super::tally::Tally;
use super::{Error, FORMAT_VERSION, Folder};
use crate::rules::RuleSet;

/// The rest are in the records and the tables.
const MOST_FAILURES: usize = 100;
const MOST_EFFECTS: usize = 16;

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
    /// Of no module yet, with an effect for each group that can be left out.
    fn new(manifest: &Manifest, configuration: &Configuration, rules: &RuleSet) -> Totals {
        let grouping = manifest.ablate.filter(|_| configuration.saturates());
        let left_out = configuration.left_out(rules);
        let groups = grouping.into_iter().flat_map(|grouping| grouping.groups(rules));
        let present = groups.filter(|(_, families)| !families.is_subset(&left_out));
        let change = Measures { cycles: manifest.mca.then(Amount::default), ..Measures::default() };
        let ablation = present.map(|(name, _)| (name, Effect { change, ..Effect::default() })).collect();
        Totals { name: configuration.name.clone(), ablation, ..Totals::default() }
    }

    /// The groups that change the model cost when they are left out.
    pub fn effects(&self) -> impl Iterator<Item = (&String, &Effect)> {
        self.ablation.iter().filter(|(_, effect)| effect.change.cost.0 != 0)
    }

    /// Those that change it most, the most valuable first.
    pub fn greatest_effects(&self) -> Vec<(&String, &Effect)> {
        let mut effects: Vec<_> = self.effects().collect();
        effects.sort_by_key(|(_, effect)| -effect.change.cost.0.abs());
        effects.truncate(MOST_EFFECTS);
        effects.sort_by_key(|(_, effect)| -effect.change.cost.0);
        effects
    }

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

/// It displays as tables.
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
        let manifest = &folder.manifest;
        let configurations =
            manifest.configurations.iter().map(|each| Totals::new(manifest, each, rules)).collect();
        let mut summary = Summary { format: FORMAT_VERSION, configurations, ..Summary::default() };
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

    /// Whether any configuration found something to search.
    pub fn has_regions(&self) -> bool {
        self.configurations.iter().any(|totals| totals.search.regions > 0)
    }

    /// The name of a configuration under which no module could be measured.
    pub fn unmeasured(&self) -> Option<&str> {
        self.configurations.iter().find(|totals| totals.modules == 0).map(|totals| totals.name.as_str())
    }
}
