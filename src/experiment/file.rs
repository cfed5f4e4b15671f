//! An experiment file, as it is written.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml::{Spanned, Table, Value};

use super::Error;
use super::ablation::Grouping;
use crate::cost::Objective;
use crate::engine::Scheduler;
use crate::extract::Extraction;
use crate::input::read_text;
use crate::rules::suggestion;
use crate::{Budget, Effort};

const LARGEST_FILE: usize = 1 << 20;
/// Keeps the products of limits far from overflow.
const LARGEST_LIMIT: i64 = 1_000_000_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    pub title: Option<String>,
    pub corpus: Vec<PathBuf>,
    pub rule_files: Vec<PathBuf>,
    pub baselines: Vec<Baseline>,
    pub llvm_passes: Option<Spanned<String>>,
    pub mca: bool,
    pub ablate: Option<Spanned<Grouping>>,
    pub keep_gain: Option<Spanned<f64>>,
    pub schedulers: Vec<Scheduler>,
    pub extractors: Vec<Extraction>,
    pub rules: Vec<Selection<Spanned<String>>>,
    pub budgets: Vec<Spanned<Limits>>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Baseline {
    /// Always measured.
    Unchanged,
    Llvm,
    Greedy,
}

/// A set of rules, chosen by their names, tags and files.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[[rules]]` table; files of rules go in `rule-files`")]
pub struct Selection<Word = String> {
    pub name: String,
    pub only: Option<Vec<Word>>,
    #[serde(default = "Vec::new")]
    pub without: Vec<Word>,
}

/// What code is priced for. Only configurations with one target can be compared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a `[[targets]]` table")]
pub struct Target {
    pub name: String,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub cost: Option<Objective>,
    pub table: Option<PathBuf>,
}

/// A `name`, an `effort`, and any fields of [`Budget`] that replace the effort's.
pub type Limits = BTreeMap<Spanned<String>, Value>;

/// The text of a file, for errors that give their line.
pub struct Text<'a> {
    path: &'a Path,
    text: String,
}

impl Text<'_> {
    pub fn read(path: &Path) -> Result<Text<'_>, Error> {
        Ok(Text { path, text: read_text(path, LARGEST_FILE).map_err(Error::on("read", path))? })
    }

    pub fn parse(&self) -> Result<File, Error> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    pub fn error(&self, span: Range<usize>, message: &str) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error::Invalid(format!("{}:{line}: {message}", self.path.display()))
    }

    pub fn budget(&self, limits: &Spanned<Limits>) -> Result<(String, Budget), Error> {
        let get = |key: &str| limits.get_ref().iter().find(|(written, _)| written.get_ref() == key);
        let bad_value =
            |key: &Spanned<String>, cause: &str| self.error(key.span(), &format!("`{key}`: {cause}"));
        let effort: Effort = match get("effort") {
            Some((key, value)) => {
                value.clone().try_into().map_err(|error| bad_value(key, error.message()))?
            }
            None => Effort::Default,
        };
        let mut budget = effort.budget();
        for (key, value) in limits.get_ref() {
            let mut fields = Table::try_from(budget).expect("a budget is a table");
            if ["name", "effort"].contains(&key.get_ref().as_str()) {
                continue;
            } else if !fields.contains_key(key.get_ref()) {
                let hint =
                    suggestion(key.get_ref(), fields.keys().map(String::as_str).chain(["name", "effort"]));
                return Err(self.error(key.span(), &format!("unknown field `{key}` in a budget{hint}")));
            } else if value.as_integer().is_some_and(|limit| limit > LARGEST_LIMIT) {
                return Err(bad_value(key, &format!("the most is {LARGEST_LIMIT}")));
            }
            fields.insert(key.get_ref().clone(), value.clone());
            budget = fields.try_into().map_err(|error| bad_value(key, error.message()))?;
        }
        let name = get("name").or(get("effort")).and_then(|(_, name)| name.as_str());
        let name = name.ok_or_else(|| self.error(limits.span(), "a budget needs a `name`, in quotes"))?;
        Ok((name.into(), budget))
    }
}
