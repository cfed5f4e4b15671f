//! Searches for few groups of rules that keep most of what all of them gain.

use std::cmp::Reverse;

use rayon::prelude::*;
use serde::Serialize;

use super::ablation::Grouping;
use super::folder::{read_json, write_json};
use super::record::{Amount, Verdict};
use super::worker::Task;
use super::{Error, Runner, Summary};

#[derive(Debug, Serialize)]
pub struct Subset {
    pub configuration: String,
    /// The share of the gain that was asked for, and the share that the subset keeps.
    pub wanted: f64,
    pub kept: f64,
    /// The groups, the most valuable first, and how many there are in all.
    pub groups: Vec<String>,
    pub of: usize,
    pub cost_with_none: Amount,
    pub cost_with_subset: Amount,
    pub cost_with_all: Amount,
}

/// A subset of `ranked` that `is_enough`, and from which no single item can go. All of them are enough.
fn shrink<T: Clone, E>(
    ranked: &[T],
    mut is_enough: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<Vec<T>, E> {
    let (mut low, mut enough) = (0, ranked.len());
    while low < enough {
        let middle = low.midpoint(enough);
        if is_enough(&ranked[..middle])? { enough = middle } else { low = middle + 1 }
    }
    let (mut kept, mut before) = (ranked[..enough].to_vec(), usize::MAX);
    while std::mem::replace(&mut before, kept.len()) > kept.len() {
        for place in (0..kept.len()).rev() {
            let fewer = [&kept[..place], &kept[place + 1..]].concat();
            if is_enough(&fewer)? {
                kept = fewer;
            }
        }
    }
    Ok(kept)
}

impl Runner<'_> {
    /// For the first configuration of the matrix, by model cost.
    pub(super) fn smallest_subset(
        &self,
        summary: &Summary,
        grouping: Grouping,
        wanted: f64,
    ) -> Result<Subset, Error> {
        let (index, rules) = (self.folder.manifest.first_of_matrix(), &self.experiment.rules);
        let (totals, groups) = (&summary.configurations[index], grouping.groups(rules));
        let mut ranked: Vec<&str> = totals.ablation.keys().map(String::as_str).collect();
        // Rules that stand in for each other lose nothing alone, and are told apart by their uses.
        ranked.sort_by_cached_key(|&name| {
            let tallies = groups[name]
                .iter()
                .filter_map(|&family| totals.search.rules.get(&rules.families[family].name));
            let work =
                tallies.fold((0, 0), |(uses, unions), rule| (uses + rule.uses, unions + rule.counts.unions));
            Reverse((totals.ablation[name].change.cost, work))
        });
        let mut modules = Vec::new();
        for (module, record) in self.folder.records().enumerate() {
            modules.extend(record?.runs[index].run().map(|_| module));
        }
        let cost = |kept: &[&str]| {
            let dropped = groups.iter().filter(|(name, _)| !kept.contains(&name.as_str()));
            let dropped: Vec<usize> = dropped.flat_map(|(_, families)| families).copied().collect();
            self.cost_without(&dropped, index, &modules, &format!("trying a subset of {}", kept.len()))
        };
        let (cost_with_none, cost_with_all) = (cost(&[])?, totals.measures.cost);
        let gain = cost_with_none - cost_with_all;
        let share = |cost: Amount| if gain.0 > 0 { (cost_with_none - cost).share_of(gain) } else { 1.0 };
        let kept = shrink(&ranked, |kept| cost(kept).map(|cost| share(cost) >= wanted))?;
        let cost_with_subset = cost(&kept)?;
        Ok(Subset {
            configuration: totals.name.clone(),
            wanted,
            kept: share(cost_with_subset),
            groups: kept.into_iter().map(String::from).collect(),
            of: ranked.len(),
            cost_with_none,
            cost_with_subset,
            cost_with_all,
        })
    }

    /// The total cost of `modules`. It is kept among the records, so that a search can be resumed.
    fn cost_without(
        &self,
        families: &[usize],
        index: usize,
        modules: &[usize],
        stage: &str,
    ) -> Result<Amount, Error> {
        let path =
            self.folder.in_records(&format!("subset-{}", blake3::hash(format!("{families:?}").as_bytes())));
        if path.exists() {
            return read_json(&path);
        }
        self.progress.start(stage, modules.len());
        let cost = |&module: &usize| {
            let configuration = &self.experiment.configurations[index];
            let mut task = Task { mca: false, counts: false, ..self.task(module, configuration) };
            task.left_out.extend(families);
            self.progress.step();
            match self.perform(&task)? {
                Verdict::Failed(cause) => {
                    Err(Error::Invalid(format!("{} fails with a subset: {cause}", task.name)))
                }
                verdict => Ok(verdict.run().map_or(Amount(0), |run| run.total().cost)),
            }
        };
        let total = modules.par_iter().map(cost).sum::<Result<Amount, Error>>()?;
        write_json(&path, &total).map(|()| total)
    }
}

#[test]
fn shrinking_drops_what_the_ranking_put_first_in_vain() {
    let has_both = |kept: &[u8]| Ok::<_, ()>(kept.contains(&2) && (kept.contains(&5) || kept.contains(&7)));
    assert_eq!(shrink(&[1, 2, 3, 4, 5, 6, 7], has_both), Ok(vec![2, 5]));
}
