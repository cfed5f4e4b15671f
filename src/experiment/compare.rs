//! The functions that differ between two sets of results, and the rules that only one side used there.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

use super::record::{Function, Measures};
use super::summary::Score;
use super::{Error, Folder};
use crate::rules::suggestion;

/// A folder of results, and maybe one of its configurations.
pub struct Side {
    folder: Folder,
    configuration: Option<usize>,
}

impl Side {
    /// Opens `FOLDER` or `FOLDER:CONFIGURATION`.
    pub fn open(text: &str) -> Result<Side, Error> {
        let splits = text.match_indices(':').map(|(at, _)| (&text[..at], Some(&text[at + 1..])));
        let found = [(text, None)].into_iter().chain(splits).find(|(path, _)| Path::new(path).is_dir());
        let (path, name) = found.unwrap_or((text, None));
        let folder = Folder::open(Path::new(path))?;
        folder.check_complete()?;
        let names: Vec<&str> = folder.manifest.configurations.iter().map(|each| each.name.as_str()).collect();
        let place = |name: &str| {
            names.iter().position(|&known| known == name).ok_or_else(|| {
                let (hint, all) = (suggestion(name, names.iter().copied()), names.join(", "));
                Error::Invalid(format!("{path} has no configuration `{name}`, only {all}{hint}"))
            })
        };
        let configuration = name.map(place).transpose()?;
        Ok(Side { folder, configuration })
    }

    fn name(&self, configuration: usize) -> &str {
        &self.folder.manifest.configurations[configuration].name
    }
}

struct Difference {
    module: String,
    function: String,
    measures: [Measures; 2],
    /// The rules that each side used more often than the other.
    rules: [Vec<String>; 2],
}

/// Two configurations, over the functions that both have. It displays as a list, the greatest gain first.
pub struct Comparison {
    names: [String; 2],
    /// The rule files and cost tables whose hashes differ.
    files: BTreeSet<String>,
    /// Whether both sides are priced in the same way.
    has_one_target: bool,
    differences: Vec<Difference>,
    score: Score,
    totals: [Measures; 2],
    /// Functions of one side that the other lacks.
    unpaired: u64,
}

/// Unless a side names a configuration, those with the same name are paired.
pub fn compare(a: &Side, b: &Side) -> Result<Vec<Comparison>, Error> {
    let [ours, theirs] = [a, b].map(|side| &side.folder.manifest.configurations);
    let namesake =
        |index: usize| Some([index, theirs.iter().position(|other| other.name == ours[index].name)?]);
    let mut pairs: Vec<_> =
        (0..ours.len()).filter(|&index| ours[index].setup().is_some()).filter_map(namesake).collect();
    if pairs.is_empty() || a.configuration.or(b.configuration).is_some() {
        pairs = vec![[a, b].map(|side| side.configuration.unwrap_or(side.folder.manifest.first_of_matrix()))];
    }
    pairs.into_iter().map(|pair| Comparison::new([a, b], pair)).collect()
}

impl Comparison {
    fn new(sides: [&Side; 2], configurations: [usize; 2]) -> Result<Comparison, Error> {
        let manifests = sides.map(|side| &side.folder.manifest);
        let [ours, theirs] =
            manifests.map(|manifest| BTreeSet::from_iter(manifest.rules.iter().chain(&manifest.tables)));
        let targets = [0, 1].map(|side| {
            let target = &manifests[side].configurations[configurations[side]].target;
            (&target.triple, &target.cpu, target.cost, &target.table)
        });
        let mut comparison = Comparison {
            has_one_target: targets[0] == targets[1],
            names: [0, 1].map(|side| sides[side].name(configurations[side]).to_owned()),
            files: ours.symmetric_difference(&theirs).map(|&(name, _)| name.clone()).collect(),
            differences: Vec::new(),
            score: Score::default(),
            totals: Default::default(),
            unpaired: 0,
        };
        let mut modules: BTreeMap<&str, [Option<usize>; 2]> = BTreeMap::new();
        for (side, manifest) in manifests.iter().enumerate() {
            for (place, input) in manifest.inputs.iter().enumerate() {
                modules.entry(&input.name).or_default()[side] = Some(place);
            }
        }
        for (module, places) in modules {
            let [ours, theirs] = [0, 1].map(|side| {
                let record = places[side].map(|place| sides[side].folder.record(place)).transpose()?;
                let functions = record
                    .and_then(|record| Some(record.runs[configurations[side]].run()?.functions.clone()));
                Ok::<_, Error>(functions.unwrap_or_default())
            });
            let mut theirs = theirs?;
            for (name, function) in ours? {
                match theirs.remove(&name) {
                    Some(other) => comparison.add(module, name, [function, other]),
                    None => comparison.unpaired += 1,
                }
            }
            comparison.unpaired += theirs.len() as u64;
        }
        if comparison.totals[0].size == 0 {
            return Err(Error::Invalid(
                "the two sides have no function in common, by module and name".into(),
            ));
        }
        comparison
            .differences
            .sort_by_key(|difference| difference.measures[1].cost - difference.measures[0].cost);
        Ok(comparison)
    }

    fn add(&mut self, module: &str, function: String, sides: [Function; 2]) {
        let measures = sides.each_ref().map(|side| side.measures);
        self.score.count(measures[0].cost, measures[1].cost);
        self.totals.iter_mut().zip(measures).for_each(|(total, measures)| total.add(measures));
        let Measures { cost, size, cycles } = measures[1].minus(measures[0]);
        if [cost.0, size, cycles.unwrap_or_default().0] != [0; 3] {
            let rules = [0, 1].map(|side| {
                let used = sides[side].changes.rules.iter();
                let more = used.filter(|&(rule, uses)| sides[1 - side].changes.rules.get(rule) < Some(uses));
                more.map(|(rule, _)| rule.clone()).collect()
            });
            self.differences.push(Difference { module: module.into(), function, measures, rules });
        }
    }
}

fn change([a, b]: [Measures; 2]) -> String {
    let cycles = a.cycles.zip(b.cycles).map(|(a, b)| format!(", cycles {a} -> {b}")).unwrap_or_default();
    format!("cost {} -> {}, size {} -> {}{cycles}", a.cost, b.cost, a.size, b.size)
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "A is {}, B is {}", self.names[0], self.names[1])?;
        if !self.has_one_target {
            writeln!(f, "The targets differ, so the same code may have two costs")?;
        }
        self.files.iter().try_for_each(|file| writeln!(f, "{file} differs"))?;
        for Difference { module, function, measures, rules } in &self.differences {
            writeln!(f, "{} @{}: {}", module.escape_debug(), function.escape_debug(), change(*measures))?;
            for (side, rules) in ["A", "B"].iter().zip(rules).filter(|(_, rules)| !rules.is_empty()) {
                writeln!(f, "    more in {side}: {}", rules.join(", "))?;
            }
            if rules.iter().all(Vec::is_empty) {
                writeln!(f, "    no rule was used more on either side")?;
            }
        }
        if self.unpaired > 0 {
            writeln!(f, "Functions on one side only: {}", self.unpaired)?;
        }
        let Score { wins, ties, losses } = self.score;
        writeln!(f, "B wins {wins}, ties {ties} and loses {losses}: {}", change(self.totals))
    }
}
