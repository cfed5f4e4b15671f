//! All that the results of an experiment depend on.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs, io};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ablation::Grouping;
use super::matrix::{Configuration, Method};
use super::record::{Record, Run};
use super::{Error, Experiment, FORMAT_VERSION};
use crate::cost::Table;
use crate::cost::tools::{self, LLC, MCA, OPT};

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub title: String,
    /// Of eqfold, of the LLVM in it, and of each tool that is run.
    pub versions: BTreeMap<String, String>,
    /// The hash of the executable.
    pub program: String,
    pub configurations: Vec<Configuration>,
    pub mca: bool,
    pub ablate: Option<Grouping>,
    pub keep_gain: Option<f64>,
    /// The hash of each file, by its name.
    pub rules: BTreeMap<String, String>,
    pub tables: BTreeMap<String, String>,
    pub inputs: Vec<Input>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    /// `None` if it cannot be read.
    pub hash: Option<String>,
}

/// The same for a text with either kind of line end, and with or without a byte order mark.
fn hash_text(text: &str) -> String {
    blake3::hash(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").as_bytes()).to_string()
}

fn hash_file(path: &Path) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(fs::File::open(path)?)?.finalize().to_string())
}

impl Manifest {
    pub fn new(experiment: &Experiment) -> Result<Manifest, Error> {
        let Experiment { title, folder, modules, rules, configurations, mca, ablate, keep_gain, .. } =
            experiment;
        let mut versions = BTreeMap::from([
            ("eqfold".to_owned(), env!("CARGO_PKG_VERSION").to_owned()),
            ("llvm".to_owned(), crate::llvm::version()),
        ]);
        let runs_opt = configurations.iter().any(|each| matches!(each.method, Method::Llvm { .. }));
        for (tool, _) in [(LLC, *mca), (MCA, *mca), (OPT, runs_opt)].into_iter().filter(|&(_, is_run)| is_run)
        {
            versions.insert(tool.into(), tools::version(tool)?);
        }
        let mut tables: BTreeMap<_, _> = Table::built_in_files()
            .map(|(name, text)| (format!("built-in {name}"), hash_text(text)))
            .collect();
        for table in configurations.iter().filter_map(|each| each.target.table.as_ref()) {
            let text = fs::read_to_string(folder.join(table)).map_err(Error::on("read", table))?;
            tables.insert(table.display().to_string(), hash_text(&text));
        }
        let rule_file = |source: &crate::rules::Source| {
            let path = Path::new(&source.path);
            (path.strip_prefix(folder).unwrap_or(path).display().to_string(), hash_text(&source.text))
        };
        let program = env::current_exe().and_then(|path| hash_file(&path));
        Ok(Manifest {
            format: FORMAT_VERSION,
            title: title.clone(),
            versions,
            program: program.map_err(Error::on("read", Path::new("eqfold's own executable")))?,
            configurations: configurations.clone(),
            mca: *mca,
            ablate: *ablate,
            keep_gain: *keep_gain,
            rules: rules.sources.iter().map(rule_file).collect(),
            tables,
            inputs: modules
                .par_iter()
                .map(|(name, path)| Input { name: name.clone(), hash: hash_file(path).ok() })
                .collect(),
        })
    }

    /// The fields that differ, but for the title, on which no record depends.
    pub fn differences(&self, other: &Manifest) -> Vec<String> {
        let [ours, theirs] = [self, other].map(|manifest| serde_json::json!(manifest));
        let fields = ours.as_object().into_iter().flatten();
        fields
            .filter(|&(key, value)| key != "title" && theirs[key] != *value)
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// The place of the configuration that number `index` is measured against.
    pub fn baseline(&self, index: usize) -> usize {
        let is_unchanged = |each: &Configuration| matches!(each.method, Method::Unchanged);
        self.configurations[..=index].iter().rposition(is_unchanged).unwrap_or(0)
    }

    /// The run of configuration number `index` and then that of its baseline, if they were measured.
    pub fn run_and_baseline<'a>(&self, record: &'a Record, index: usize) -> Option<(&'a Run, &'a Run)> {
        record.runs[index].run().zip(record.runs[self.baseline(index)].run())
    }

    /// The place of the matrix's first configuration.
    pub fn first_of_matrix(&self) -> usize {
        self.configurations.iter().position(Configuration::saturates).unwrap_or(0)
    }
}
