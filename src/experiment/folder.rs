//! A folder of results. Each record is written whole or not at all, so a run can be killed at any time.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::manifest::Manifest;
use super::record::Record;
use super::{Error, Experiment, FORMAT_VERSION, plots, print, tables};

const MANIFEST: &str = "manifest.json";
const RECORDS: &str = "records";
pub(super) const SUMMARY: &str = "summary.json";
pub(super) const REPORT: &str = "report.html";

pub struct Folder {
    path: PathBuf,
    pub(super) manifest: Manifest,
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let bytes = fs::read(path).map_err(Error::on("read", path))?;
    serde_json::from_slice(&bytes).map_err(Error::on("read", path))
}

pub(super) fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let bytes = serde_json::to_vec_pretty(value).map_err(Error::on("write", path))?;
    crate::write_whole(path, &bytes).map_err(Error::on("write", path))
}

impl Folder {
    pub fn open(path: &Path) -> Result<Folder, Error> {
        let manifest: serde_json::Value = read_json(&path.join(MANIFEST))?;
        if manifest["format"] != FORMAT_VERSION {
            let (path, format) = (path.display(), &manifest["format"]);
            return Err(Error::Invalid(format!(
                "{path} has results of format {format}, not {FORMAT_VERSION}"
            )));
        }
        let manifest = serde_json::from_value(manifest).map_err(Error::on("read", &path.join(MANIFEST)))?;
        Ok(Folder { path: path.into(), manifest })
    }

    /// The folder for `experiment`. The records that it has are kept, unless it is to be `fresh`.
    pub fn prepare(path: &Path, experiment: &Experiment, fresh: bool) -> Result<Folder, Error> {
        let folder = Folder { path: path.into(), manifest: Manifest::new(experiment)? };
        // Asked in this order, because another shard may be making the manifest and then the records.
        let (has_records, has_manifest) = (folder.file(RECORDS).exists(), folder.file(MANIFEST).exists());
        match (has_records, has_manifest) {
            (true, false) => {
                return Err(Error::Invalid(format!("{} has `{RECORDS}` but no {MANIFEST}", path.display())));
            }
            (_, true) if fresh => folder.clear()?,
            (_, true) => folder.check_same(&Folder::open(path)?, "; --fresh starts again")?,
            (false, false) => fs::create_dir_all(path).map_err(Error::on("make", path))?,
        }
        write_json(&folder.file(MANIFEST), &folder.manifest)?;
        fs::create_dir_all(folder.file(RECORDS)).map_err(Error::on("write in", path))?;
        Ok(folder)
    }

    fn clear(&self) -> Result<(), Error> {
        // Whatever its version, it has to be a manifest of results before anything beside it is removed.
        if !read_json::<serde_json::Value>(&self.file(MANIFEST))?["versions"]["eqfold"].is_string() {
            return Err(Error::Invalid(format!("{} is not eqfold's", self.file(MANIFEST).display())));
        }
        let files =
            [SUMMARY, REPORT].into_iter().chain(tables::FILES).chain(plots::FILES).chain(print::FILES);
        let removed = files
            .map(|name| fs::remove_file(self.file(name)))
            .chain([fs::remove_dir_all(self.file(RECORDS))]);
        let failure = removed.filter_map(Result::err).find(|cause| cause.kind() != io::ErrorKind::NotFound);
        failure.map_or(Ok(()), |cause| Err(Error::on("clear", &self.path)(cause)))
    }

    fn check_same(&self, other: &Folder, advice: &str) -> Result<(), Error> {
        let (path, fields) = (other.path.display(), self.manifest.differences(&other.manifest).join("`, `"));
        match fields.is_empty() {
            true => Ok(()),
            false => Err(Error::Invalid(format!(
                "the results in {path} differ from this run in `{fields}`{advice}"
            ))),
        }
    }

    /// Takes in the records of `shards`, and fails if any module then has none.
    pub fn merge(&self, shards: &[PathBuf]) -> Result<(), Error> {
        for path in shards {
            let shard = Folder::open(path)?;
            self.check_same(&shard, "")?;
            for module in self.missing().filter(|&module| shard.record_path(module).exists()) {
                write_json(&self.record_path(module), &shard.record(module)?)?;
            }
        }
        self.check_complete()
    }

    pub(super) fn check_complete(&self) -> Result<(), Error> {
        let Some(first) = self.missing().next() else { return Ok(()) };
        let (inputs, count, path) = (&self.manifest.inputs, self.missing().count(), self.path.display());
        let (all, name) = (inputs.len(), &inputs[first].name);
        Err(Error::Invalid(format!(
            "{path} lacks {count} of {all} modules, such as {name}: a run or a shard has not finished"
        )))
    }

    /// The places of the modules that have no record.
    pub(super) fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.manifest.inputs.len()).filter(|&module| !self.record_path(module).exists())
    }

    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.file(name);
        crate::write_whole(&path, text.as_bytes()).map_err(Error::on("write", &path))
    }

    pub fn report(&self) -> PathBuf {
        self.file(REPORT)
    }

    pub(super) fn in_records(&self, name: &str) -> PathBuf {
        self.file(RECORDS).join(format!("{name}.json"))
    }

    pub(super) fn record_path(&self, module: usize) -> PathBuf {
        self.in_records(&format!("{module:06}"))
    }

    pub(super) fn record(&self, module: usize) -> Result<Record, Error> {
        let path = self.record_path(module);
        let record: Record = read_json(&path)?;
        if record.module != self.manifest.inputs[module].name
            || record.runs.len() != self.manifest.configurations.len()
        {
            return Err(Error::Invalid(format!("{} is the record of another experiment", path.display())));
        }
        Ok(record)
    }

    pub(super) fn records(&self) -> impl Iterator<Item = Result<Record, Error>> {
        (0..self.manifest.inputs.len()).map(|module| self.record(module))
    }
}
