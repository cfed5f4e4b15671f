//! From a file to the list of its configurations.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::ablation::Grouping;
use super::file::{Baseline, File, Selection, Target, Text};
use super::{Error, modules};
use crate::cost::Table;
use crate::rules::{RuleSet, suggestion};
use crate::{Budget, Effort};

const MOST_CONFIGURATIONS: usize = 1000;
/// Greedy rewriting takes one step a round, so it needs more of them to come to rest.
const GREEDY_ROUNDS: usize = 32;
/// Those of LLVM's passes that do what eqfold does.
const LLVM_PASSES: &str = "function(constraint-elimination,correlated-propagation,aggressive-instcombine,\
                           vector-combine,instcombine<no-verify-fixpoint>)";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", tag = "kind")]
pub enum Method {
    Unchanged,
    Llvm { passes: String },
    Greedy(Setup),
    Saturation(Setup),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Setup {
    pub rules: Selection,
    pub budget_name: String,
    pub budget: Budget,
}

/// One cell of the matrix, or a baseline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Configuration {
    pub name: String,
    pub target: Target,
    pub method: Method,
}

impl Configuration {
    pub fn setup(&self) -> Option<&Setup> {
        match &self.method {
            Method::Greedy(setup) | Method::Saturation(setup) => Some(setup),
            Method::Unchanged | Method::Llvm { .. } => None,
        }
    }

    /// The places in `rules.families` of the rules that it does without.
    pub fn left_out(&self, rules: &RuleSet) -> BTreeSet<usize> {
        self.setup().map(|setup| setup.rules.left_out(rules)).unwrap_or_default()
    }

    pub fn saturates(&self) -> bool {
        matches!(self.method, Method::Saturation(_))
    }
}

/// An experiment, checked.
pub struct Experiment {
    pub(super) title: String,
    /// What the paths in the file start from.
    pub(super) folder: PathBuf,
    /// The name and path of each, by name.
    pub(super) modules: Vec<(String, PathBuf)>,
    pub(super) rule_files: Vec<PathBuf>,
    pub(super) rules: RuleSet,
    /// For each target, the unchanged code, the other baselines and then the matrix.
    pub(super) configurations: Vec<Configuration>,
    pub(super) mca: bool,
    pub(super) ablate: Option<Grouping>,
    pub(super) keep_gain: Option<f64>,
}

impl Experiment {
    /// The files and folders in `corpus`, if there are any, replace those that the file names.
    pub fn read(path: &Path, corpus: &[PathBuf]) -> Result<Experiment, Error> {
        let text = Text::read(path)?;
        let (file, folder) = (text.parse()?, path.parent().unwrap_or(path).to_owned());
        let resolve = |paths: &[PathBuf]| paths.iter().map(|path| folder.join(path)).collect::<Vec<_>>();
        let rule_files = resolve(&file.rule_files);
        let rules = RuleSet::with_files(&rule_files)?;
        check(&file, &text, &rules)?;
        for table in file.targets.iter().filter_map(|target| target.table.as_ref()) {
            Table::read(&folder.join(table))?;
        }
        let budgets: Vec<_> =
            file.budgets.iter().map(|limits| text.budget(limits)).collect::<Result<_, _>>()?;
        let in_file = |message| Error::Invalid(format!("{}: {message}", path.display()));
        let configurations = configurations(&file, budgets).map_err(in_file)?;
        let roots = if corpus.is_empty() { resolve(&file.corpus) } else { corpus.to_vec() };
        if roots.is_empty() {
            return Err(in_file("there is no `corpus`: name one there, or with --corpus".into()));
        }
        Ok(Experiment {
            title: file.title.unwrap_or_else(|| path.file_stem().unwrap_or_default().display().to_string()),
            modules: modules(&roots)?,
            folder,
            rule_files,
            rules,
            configurations,
            mca: file.mca,
            ablate: file.ablate.map(Spanned::into_inner),
            keep_gain: file.keep_gain.map(Spanned::into_inner),
        })
    }

    pub fn rules(&self) -> &RuleSet {
        &self.rules
    }
}

impl Selection {
    /// The places in `rules.families` of the rules that are not selected.
    fn left_out(&self, rules: &RuleSet) -> BTreeSet<usize> {
        let all = |words: &[String]| words.iter().flat_map(|word| rules.named(word)).collect::<BTreeSet<_>>();
        let only = self.only.as_deref().map(all);
        let others = (0..rules.families.len())
            .filter(|family| only.as_ref().is_some_and(|only| !only.contains(family)));
        others.chain(all(&self.without)).collect()
    }
}

fn check(file: &File, text: &Text<'_>, rules: &RuleSet) -> Result<(), Error> {
    let mut words = file.rules.iter().flat_map(|set| set.only.iter().flatten().chain(&set.without));
    if let Some(word) = words.find(|word| rules.named(word.get_ref()).is_empty()) {
        let groups = [Grouping::Rule, Grouping::File, Grouping::Tag].map(|grouping| grouping.groups(rules));
        let hint =
            suggestion(word.get_ref(), groups.iter().flat_map(|groups| groups.keys()).map(String::as_str));
        return Err(text.error(word.span(), &format!("no rule has the name, tag or file `{word}`{hint}")));
    }
    if let Some(ablate) = file.ablate.as_ref().filter(|ablate| ablate.get_ref().groups(rules).is_empty()) {
        return Err(text.error(ablate.span(), "no rule has a tag"));
    }
    if let Some(passes) = file.llvm_passes.as_ref().filter(|_| !file.baselines.contains(&Baseline::Llvm)) {
        return Err(text.error(passes.span(), "`llvm-passes` needs \"llvm\" in `baselines`"));
    }
    match &file.keep_gain {
        Some(share) if !(0.0..=1.0).contains(share.get_ref()) => {
            Err(text.error(share.span(), "`keep-gain` is a share, from 0 to 1"))
        }
        Some(share) if file.ablate.is_none() => {
            Err(text.error(share.span(), "`keep-gain` needs `ablate`, to say what a subset is made of"))
        }
        _ => Ok(()),
    }
}

/// The word that stands for `value` in a file.
pub fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().into()
}

fn or_one<T>(values: Vec<T>, default: T) -> Vec<T> {
    if values.is_empty() { vec![default] } else { values }
}

/// A configuration is named by its values on the axes that have more than one.
fn label<const N: usize>(first: Option<&str>, axes: [(usize, &str); N]) -> String {
    let varying = axes.iter().filter(|(length, _)| *length > 1).map(|&(_, value)| value);
    or_one(first.into_iter().chain(varying).collect(), "eqfold").join("/")
}

fn configurations(file: &File, budgets: Vec<(String, Budget)>) -> Result<Vec<Configuration>, String> {
    let plain = |words: &Vec<Spanned<String>>| words.iter().map(|word| word.get_ref().clone()).collect();
    let sets = file.rules.iter().map(|set| Selection {
        name: set.name.clone(),
        only: set.only.as_ref().map(plain),
        without: plain(&set.without),
    });
    let sets = or_one(sets.collect(), Selection { name: "all".into(), only: None, without: Vec::new() });
    let budgets = or_one(budgets, ("default".into(), Effort::Default.budget()));
    let targets = or_one(file.targets.clone(), Target { name: "default".into(), ..Target::default() });
    let lengths = [sets.len(), budgets.len(), targets.len(), file.schedulers.len(), file.extractors.len()];
    if lengths.iter().fold(1usize, |all, &length| all.saturating_mul(length.max(1))) > MOST_CONFIGURATIONS {
        return Err(format!("the matrix has over {MOST_CONFIGURATIONS} configurations, which is the limit"));
    }

    let methods = methods(file, &sets, &budgets);
    let mut all: Vec<Configuration> = Vec::new();
    for (target, (name, method)) in
        targets.iter().flat_map(|target| methods.iter().map(move |method| (target, method)))
    {
        let name = label(Some(name), [(targets.len(), &target.name)]);
        if name.contains(char::is_control) {
            return Err(format!("the name `{}` has a control character", name.escape_debug()));
        } else if all.iter().any(|other| other.name == name) {
            return Err(format!("two configurations are named `{name}`"));
        }
        all.push(Configuration { name, target: target.clone(), method: method.clone() });
    }
    Ok(all)
}

/// What is measured for each target, by name: the baselines, and then the matrix.
fn methods(file: &File, sets: &[Selection], budgets: &[(String, Budget)]) -> Vec<(String, Method)> {
    let mut methods = vec![("unchanged".to_owned(), Method::Unchanged)];
    if file.baselines.contains(&Baseline::Llvm) {
        let passes = file.llvm_passes.as_ref().map_or(LLVM_PASSES, |passes| passes.get_ref()).into();
        methods.push(("llvm".into(), Method::Llvm { passes }));
    }
    for rules in sets.iter().filter(|_| file.baselines.contains(&Baseline::Greedy)) {
        let budget = Budget { iterations: 1, splits: 0, rounds: GREEDY_ROUNDS, ..Effort::Default.budget() };
        let setup = Setup { rules: rules.clone(), budget_name: "greedy".into(), budget };
        methods.push((label(Some("greedy"), [(sets.len(), &rules.name)]), Method::Greedy(setup)));
    }
    for (rules, (budget_name, budget)) in
        sets.iter().flat_map(|set| budgets.iter().map(move |budget| (set, budget)))
    {
        for scheduler in or_one(file.schedulers.clone(), budget.scheduler) {
            for extractor in or_one(file.extractors.clone(), budget.extractor) {
                let axes = [
                    (sets.len(), &*rules.name),
                    (budgets.len(), budget_name),
                    (file.schedulers.len(), &word(scheduler)),
                    (file.extractors.len(), &word(extractor)),
                ];
                let budget = Budget { scheduler, extractor, ..*budget };
                let setup = Setup { rules: rules.clone(), budget_name: budget_name.clone(), budget };
                methods.push((label(None, axes), Method::Saturation(setup)));
            }
        }
    }
    methods
}
