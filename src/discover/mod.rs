//! Finds new rules in real code: synthesizes rewrites for a [`Harvest`], generalizes them, and proves them.

mod cases;
mod conjecture;
mod expr;
mod formulas;
mod generalize;
mod guards;
mod harvest;
mod print;

use std::cmp::Reverse;

use conjecture::Conjecture;
use generalize::{Draft, Generalizer};
use harvest::Crop;
pub use harvest::Harvest;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cache::Cache;
use crate::cost::{CostModel, units};
use crate::prove::{Checker, Prover, SolverError};
use crate::rules::Source;
use crate::synthesis::{SYNTHESIS_DIGEST, Synthesizer, root_cost};
use crate::{Optimizer, Options, Progress};

const HEADER: &str = "; Rules that `eqfold discover` found and proved, those that save most first.\n";

pub struct Discoverer<'a> {
    /// With the present rules. What they derive is not a discovery.
    pub optimizer: &'a Optimizer,
    pub synthesizer: &'a Synthesizer,
    pub checker: &'a Checker,
    /// Each step's result is kept here, so that a run that was interrupted goes on where it stopped.
    pub cache: Cache,
    pub progress: &'a dyn Progress,
}

/// A rule file.
pub struct Discovery {
    pub text: String,
    pub rules: usize,
    /// The distinct rewrites that were found, those that the present rules derive, and those of the rest
    /// of which no rule could be made.
    pub rewrites: usize,
    pub derived: usize,
    pub unproved: usize,
}

/// One rewrite, and what it is worth.
struct Find<'h> {
    conjecture: Conjecture,
    costs: &'h dyn CostModel,
    place: &'h str,
    count: usize,
    saving: u64,
}

impl Find<'_> {
    fn absorb(&mut self, other: &Find<'_>) {
        self.count += other.count;
        self.saving += other.saving;
    }

    /// Whether `optimizer` does as well, or the rewrite saves nothing out of its region.
    fn is_matched_by(&self, optimizer: &Optimizer) -> bool {
        let [left, right] = self.conjecture.problems();
        let solution = optimizer.solve(&left, self.costs).solution;
        solution.map_or_else(|| root_cost(&left, self.costs), |found| found.after)
            <= root_cost(&right, self.costs)
    }
}

impl Discoverer<'_> {
    /// Searches the `top` regions of `harvest`, on the current rayon pool.
    pub fn run(&self, harvest: &Harvest, top: usize) -> Result<Discovery, SolverError> {
        let crops: Vec<&Crop> = harvest.ranked().into_iter().take(top).collect();
        let finds = self.stage("searching regions", &crops, |crop| self.search(crop, harvest.costs(crop)))?;
        let mut finds = merged(finds.into_iter().flatten());
        let rewrites = finds.len();
        finds.retain(|find| !find.is_matched_by(self.optimizer));

        let sources = self.optimizer.rules.sources.iter();
        let prelude: Vec<Source> = sources.filter(|source| source.is_prelude()).cloned().collect();
        let generalizer = Generalizer { checker: self.checker, prelude: &prelude };
        let words: Vec<&str> = prelude.iter().map(|source| &*source.text).collect();
        let drafts =
            self.stage("generalizing and proving rewrites", &finds, |Find { conjecture, .. }| {
                self.cached(&(conjecture, &words), || generalizer.run(conjecture))
            })?;
        let (derived, unproved) =
            (rewrites - finds.len(), drafts.iter().filter(|draft| draft.is_none()).count());
        let rules = select(
            drafts.into_iter().zip(finds).filter_map(|(draft, find)| Some((draft?, find))),
            &generalizer,
        );
        Ok(Discovery { text: self.write(&rules), rules: rules.len(), rewrites, derived, unproved })
    }

    fn stage<A: Sync, B: Send>(
        &self,
        name: &str,
        items: &[A],
        work: impl Fn(&A) -> Result<B, SolverError> + Sync,
    ) -> Result<Vec<B>, SolverError> {
        self.progress.start(name, items.len());
        items.par_iter().with_max_len(1).map(|item| work(item).inspect(|_| self.progress.step())).collect()
    }

    fn cached<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        key: &dyn std::fmt::Debug,
        compute: impl FnOnce() -> Result<T, SolverError>,
    ) -> Result<T, SolverError> {
        let code = [SYNTHESIS_DIGEST, env!("DISCOVERY_DIGEST"), &self.synthesizer.version];
        self.cache.sealed(&format!("{code:?} {:?} {key:?}", self.checker.depth), compute)
    }

    fn search<'h>(&self, crop: &'h Crop, costs: &'h dyn CostModel) -> Result<Option<Find<'h>>, SolverError> {
        let Crop { problem, count, place, .. } = crop;
        let Some(solution) = self.synthesizer.improve(problem, costs, None)? else { return Ok(None) };
        let cut = || Conjecture::cut_from(problem, &solution, &mut Prover::new(&self.checker.solver));
        let saving = u64::from(solution.before - solution.after) * *count as u64;
        let conjecture = self.cached(&(problem, &solution), cut)?;
        Ok(conjecture.map(|conjecture| Find { conjecture, costs, place, count: *count, saving }))
    }

    fn write(&self, rules: &[(Draft, Find<'_>)]) -> String {
        let mut names: FxHashSet<String> =
            self.optimizer.rules.families.iter().map(|family| family.name.clone()).collect();
        let mut text = HEADER.to_owned();
        for (draft, find) in rules {
            let stem = print::name(&find.conjecture);
            let mut spare = [stem.clone()].into_iter().chain((2..).map(|number| format!("{stem}-{number}")));
            let name = spare.find(|name| names.insert(name.clone())).unwrap_or_default();
            let seen =
                if find.count == 1 { "once, in".into() } else { format!("{} times, as in", find.count) };
            let (place, saving) = (find.place.escape_debug(), units(find.saving));
            text += &format!("\n; Seen {seen} {place}. Saves {saving}.\n{}", draft.text(&name));
        }
        Source::new("discovered", &text).formatted().unwrap_or(text)
    }
}

/// One find for each conjecture, those that save most first.
fn merged<'h>(finds: impl Iterator<Item = Find<'h>>) -> Vec<Find<'h>> {
    let (mut all, mut places) = (Vec::<Find<'h>>::new(), FxHashMap::default());
    for find in finds {
        match *places.entry(find.conjecture.clone()).or_insert(all.len()) {
            place if place < all.len() => all[place].absorb(&find),
            _ => all.push(find),
        }
    }
    all.sort_by_key(|find| Reverse(find.saving));
    all
}

/// Leaves out each rule whose work a shorter one does, and gives that one the credit.
fn select<'h>(
    drafts: impl Iterator<Item = (Draft, Find<'h>)>,
    generalizer: &Generalizer<'_>,
) -> Vec<(Draft, Find<'h>)> {
    let mut drafts: Vec<_> = drafts.collect();
    drafts.sort_by_key(|(draft, find)| {
        (find.conjecture.left.operations(), Reverse(draft.claim.matches('#').count()))
    });
    let mut kept: Vec<(Draft, Find<'h>, Optimizer)> = Vec::new();
    for (draft, find) in drafts {
        match kept
            .iter_mut()
            .find(|(other, _, alone)| other.claim == draft.claim || find.is_matched_by(alone))
        {
            Some((_, other, _)) => other.absorb(&find),
            None => {
                let alone = generalizer.load(&draft).map(|set| Optimizer::new(set, Options::default()));
                kept.extend(alone.map(|alone| (draft, find, alone)));
            }
        }
    }
    kept.sort_by_key(|(_, find, _)| Reverse(find.saving));
    kept.into_iter().map(|(draft, find, _)| (draft, find)).collect()
}
