//! Hands the modules of an experiment to workers, and makes the results from their records.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::str::FromStr;

use rayon::prelude::*;

use super::file::Target;
use super::folder::{self, write_json};
use super::matrix::Configuration;
use super::record::{Record, Verdict};
use super::worker::Task;
use super::{Error, Experiment, FORMAT_VERSION, Folder, Summary, html, plots, print, tables};
use crate::Progress;

/// One in every `of` modules.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// From 1.
    number: usize,
    of: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, of: 1 };
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let shard =
            |(number, of): (&str, &str)| Some(Shard { number: number.parse().ok()?, of: of.parse().ok()? });
        let shard =
            text.split_once('/').and_then(shard).filter(|shard| (1..=shard.of).contains(&shard.number));
        shard.ok_or("expected I/N, with I from 1 to N")
    }
}

/// Runs one worker at a time on each thread of the current rayon pool.
pub struct Runner<'a> {
    pub experiment: &'a Experiment,
    pub folder: &'a Folder,
    /// Makes the command of a process that calls [`super::serve`] on its standard streams.
    pub worker: &'a (dyn Fn() -> Command + Sync),
    pub progress: &'a dyn Progress,
}

impl Runner<'_> {
    /// Measures the modules of `shard` that have no record yet. Gives how many, and how many it has in all.
    pub fn measure(&self, shard: Shard) -> Result<(usize, usize), Error> {
        let is_ours = |module: &usize| module % shard.of == shard.number - 1;
        let all = (0..self.experiment.modules.len()).filter(is_ours).count();
        let mut missing: Vec<usize> = self.folder.missing().filter(is_ours).collect();
        // The largest go first, so that no core is left with one at the end.
        let size =
            |&module: &usize| self.experiment.modules[module].1.metadata().map_or(0, |file| file.len());
        missing.sort_by_cached_key(|module| std::cmp::Reverse(size(module)));
        self.progress.start("measuring modules", missing.len());
        missing.iter().par_bridge().try_for_each(|&module| {
            write_json(&self.folder.record_path(module), &self.record(module)?)?;
            self.progress.step();
            Ok::<(), Error>(())
        })?;
        Ok((missing.len(), all))
    }

    /// Writes the summary, the tables, the plots and the report.
    pub fn finish(&self) -> Result<Summary, Error> {
        let mut summary = Summary::new(self.folder, &self.experiment.rules)?;
        if let (Some(grouping), Some(share)) = (self.experiment.ablate, self.experiment.keep_gain) {
            summary.subset = Some(self.smallest_subset(&summary, grouping, share)?);
        }
        write_json(&self.folder.file(folder::SUMMARY), &summary)?;
        tables::write(self.folder, &summary)?;
        print::write_latex(self.folder, &summary)?;
        let plots = plots::write(self.folder, &summary)?;
        html::write(self.folder, &summary, &plots)?;
        Ok(summary)
    }

    fn record(&self, module: usize) -> Result<Record, Error> {
        let mut runs = Vec::new();
        for configurations in self.experiment.configurations.chunk_by(|a, b| a.target == b.target) {
            let first = runs.len();
            for (place, configuration) in configurations.iter().enumerate() {
                let verdict = self.perform(&self.task(module, configuration))?;
                if verdict.run().is_none() {
                    // Totals are only fair if all configurations of a target have the same modules.
                    runs.truncate(first);
                    runs.resize_with(first + configurations.len(), || Verdict::Skipped);
                    runs[first + place] = verdict;
                    break;
                }
                runs.push(verdict);
            }
        }
        Ok(Record { format: FORMAT_VERSION, module: self.experiment.modules[module].0.clone(), runs })
    }

    pub(super) fn task(&self, module: usize, configuration: &Configuration) -> Task {
        let Experiment { folder, modules, rule_files, rules, mca, ablate, .. } = self.experiment;
        let table = configuration.target.table.as_ref().map(|table| folder.join(table));
        Task {
            name: modules[module].0.clone(),
            path: modules[module].1.clone().into(),
            target: Target { table, ..configuration.target.clone() },
            method: configuration.method.clone(),
            rule_files: rule_files.clone(),
            left_out: configuration.left_out(rules),
            mca: *mca,
            ablate: ablate.filter(|_| configuration.saturates()),
            counts: true,
        }
    }

    pub(super) fn perform(&self, task: &Task) -> Result<Verdict, Error> {
        let attempt = || {
            let mut command = (self.worker)();
            let mut child =
                command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
            let task = serde_json::to_vec(task)?;
            // If the worker has died already, its status tells more than the broken pipe.
            let _ = child.stdin.take().map(|mut input| input.write_all(&task));
            child.wait_with_output()
        };
        // A signal may be meant for the whole run, and must not go on record as the module's fault.
        let output =
            attempt().and_then(|output| if output.status.code().is_some() { Ok(output) } else { attempt() });
        let Output { status, stdout, stderr } =
            output.map_err(Error::on("start a worker for", Path::new(&task.name)))?;
        Ok(serde_json::from_slice(&stdout).unwrap_or_else(|_| {
            let complaint = String::from_utf8_lossy(&stderr);
            let last = complaint.lines().last().map(|line| line.trim_start_matches("error: ").to_owned());
            Verdict::Failed(last.unwrap_or_else(|| format!("the worker ended with {status}")))
        }))
    }
}
