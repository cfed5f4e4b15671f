//! The results as tidy CSV: one observation to a row, and one variable to a column.

use std::fs::File;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::matrix::{Configuration, word};
use super::record::{Measures, Run, Verdict};
use super::summary::{Score, Totals};
use super::tally::Tally;
use super::{Error, Folder, Summary};
use crate::engine::Stop;

pub const FILES: [&str; 6] =
    ["summary.csv", "rules.csv", "growth.csv", "ablation.csv", "modules.csv", "functions.csv"];

/// Cells, each with the name of its column.
#[derive(Clone, Default)]
struct Row(Vec<(String, Value)>);

impl Row {
    fn with(mut self, column: &str, value: impl Serialize) -> Row {
        self.0.push((column.into(), json!(value)));
        self
    }

    fn of(configuration: &Configuration) -> Row {
        let setup = configuration.setup();
        Row::default()
            .with("configuration", &configuration.name)
            .with("method", &json!(configuration.method)["kind"])
            .with("rule_set", setup.map(|setup| &setup.rules.name))
            .with("budget", setup.map(|setup| &setup.budget_name))
            .with("scheduler", setup.map(|setup| setup.budget.scheduler))
            .with("extractor", setup.map(|setup| setup.budget.extractor))
            .with("target", &configuration.target.name)
    }

    fn measures(self, ending: &str, measures: Option<Measures>) -> Row {
        self.with(&format!("cost{ending}"), measures.map(|all| all.cost))
            .with(&format!("size{ending}"), measures.map(|all| all.size))
            .with(&format!("cycles{ending}"), measures.and_then(|all| all.cycles))
    }

    fn score(self, start: &str, score: Option<Score>) -> Row {
        self.with(&format!("{start}wins"), score.map(|score| score.wins))
            .with(&format!("{start}ties"), score.map(|score| score.ties))
            .with(&format!("{start}losses"), score.map(|score| score.losses))
    }

    fn search(self, search: Option<&Tally>) -> Row {
        let row = self
            .with("regions", search.map(|search| search.regions))
            .with("iterations", search.map(|search| search.iterations))
            .with("nodes", search.map(|search| search.nodes))
            .with("largest_graph", search.map(|search| search.largest_graph));
        let stopped = |row: Row, stop| {
            row.with(&format!("stop_{}", word(stop)), search.map(|search| search.stopped(stop)))
        };
        Stop::ALL.into_iter().fold(row, stopped)
    }
}

/// Text that a spreadsheet would run as a formula gets a quote in front.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) if text.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) => format!("'{text}"),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// A file that is made when it gets its first row.
struct Table {
    path: PathBuf,
    writer: Option<csv::Writer<File>>,
}

impl Table {
    fn write(&mut self, Row(cells): Row) -> Result<(), Error> {
        let mut write = || {
            let writer = match &mut self.writer {
                Some(writer) => writer,
                none => {
                    let writer = none.insert(csv::Writer::from_path(&self.path)?);
                    writer.write_record(cells.iter().map(|(column, _)| column))?;
                    writer
                }
            };
            writer.write_record(cells.iter().map(|(_, value)| cell(value)))
        };
        write().map_err(Error::on("write", &self.path))
    }

    fn finish(self) -> Result<(), Error> {
        self.writer.map_or(Ok(()), |mut writer| writer.flush().map_err(Error::on("write", &self.path)))
    }
}

pub fn write(folder: &Folder, summary: &Summary) -> Result<(), Error> {
    let mut tables = FILES.map(|name| Table { path: folder.file(name), writer: None });
    let [overall, rules, growth, ablation, modules, functions] = &mut tables;
    let (manifest, starts) =
        (&folder.manifest, Vec::from_iter(folder.manifest.configurations.iter().map(Row::of)));
    for (start, totals) in starts.iter().zip(&summary.configurations) {
        overall.write(summary_row(start.clone(), totals))?;
        for (name, rule) in &totals.search.rules {
            let counts = json!(rule);
            let counts = counts.as_object().into_iter().flatten();
            rules.write(
                counts.fold(start.clone().with("rule", name), |row, (column, count)| row.with(column, count)),
            )?;
        }
        for (iteration, nodes) in totals.search.growth.iter().enumerate() {
            let row = start.clone().with("iteration", iteration).with("nodes", nodes);
            growth.write(row.with("regions", totals.search.regions))?;
        }
        for (group, effect) in &totals.ablation {
            let row = start.clone().with("left_out", group).with("regions", effect.regions);
            let row = row.with("worse", effect.worse).with("better", effect.better);
            ablation.write(row.measures("_change", Some(effect.change)))?;
        }
    }
    for record in folder.records() {
        let record = record?;
        for (index, (start, verdict)) in starts.iter().zip(&record.runs).enumerate() {
            let start = start.clone().with("module", &record.module);
            modules.write(module_row(start.clone(), verdict))?;
            let Some((run, unchanged)) = manifest.run_and_baseline(&record, index) else {
                continue;
            };
            for (name, function) in &run.functions {
                let before = unchanged.functions.get(name).map(|before| before.measures);
                let row = start.clone().with("function", name).measures("", Some(function.measures));
                let used = Vec::from_iter(function.changes.rules.keys().cloned()).join(" ");
                functions.write(
                    row.measures("_before", before)
                        .with("rewrites", function.changes.rewrites)
                        .with("rules", used),
                )?;
            }
        }
    }
    tables.into_iter().try_for_each(Table::finish)
}

fn summary_row(start: Row, totals: &Totals) -> Row {
    start
        .with("modules", totals.modules)
        .with("functions", totals.functions)
        .with("rewrites", totals.rewrites)
        .measures("", Some(totals.measures))
        .with("gain", totals.gain)
        .score("", Some(totals.by_cost))
        .with("cycles_gain", totals.cycles_gain)
        .score("cycles_", totals.cycles_gain.map(|_| totals.by_cycles))
        .search(Some(&totals.search))
        .with("seconds", totals.seconds)
        .with("memory_kb", totals.memory_kb)
}

fn module_row(start: Row, verdict: &Verdict) -> Row {
    let (status, error) = match verdict {
        Verdict::Measured(_) => ("measured", None),
        Verdict::Failed(error) => ("failed", Some(error)),
        Verdict::Skipped => ("skipped", None),
    };
    let run = verdict.run();
    start
        .with("status", status)
        .with("error", error)
        .measures("", run.map(Run::total))
        .search(run.map(|run| &run.search))
        .with("seconds", run.map(|run| run.seconds))
        .with("memory_kb", run.and_then(|run| run.memory_kb))
}
