//! The report: one page that needs no other file. Its functions are written a module at a time.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use serde::Serialize;

use super::manifest::Manifest;
use super::plots::Plot;
use super::record::{Measures, Record, Run};
use super::{Error, Folder, Summary, folder};

/// A name that ends in `.html` turns escaping on.
const PAGE: (&str, &str) = ("page.html", include_str!("report/page.html"));
const FUNCTION: (&str, &str) = ("function.html", include_str!("report/function.html"));
const END: &str = "</section></main></body></html>\n";

/// What some configurations all made of a function.
#[derive(Serialize)]
struct Variant<'a> {
    configurations: Vec<&'a str>,
    before: Measures,
    after: Measures,
    rewrites: u64,
    diffs: &'a [String],
}

/// A number with its thousands set apart, or a dash for none.
fn number(value: Option<f64>, decimals: Option<usize>) -> String {
    let Some(value) = value else { return "–".into() };
    let mut text = format!("{:.*}", decimals.unwrap_or(0), value.abs());
    for place in (1..text.find('.').unwrap_or(text.len())).rev().skip(2).step_by(3) {
        text.insert(place, ',');
    }
    if value < 0.0 { format!("−{text}") } else { text }
}

pub fn write(folder: &Folder, summary: &Summary, plots: &[Plot]) -> Result<(), Error> {
    let (path, manifest) = (folder.file(folder::REPORT), &folder.manifest);
    let mut out = BufWriter::new(File::create(&path).map_err(Error::on("write", &path))?);
    let mut templates = Environment::new();
    templates.add_filter("number", number);
    for (name, source) in [PAGE, FUNCTION] {
        templates.add_template(name, source).expect("the templates are well formed");
    }
    let mut render = |name: &str, values: Value| {
        let text = templates.get_template(name).and_then(|template| template.render(values));
        text.map_err(io::Error::other)
            .and_then(|text| out.write_all(text.as_bytes()))
            .map_err(Error::on("write", &path))
    };
    let page = context! {
        title => &manifest.title,
        versions => Serde(&manifest.versions),
        configurations => Serde(&manifest.configurations),
        modules => manifest.inputs.len(),
        ablate => Serde(manifest.ablate),
        first => manifest.first_of_matrix(),
        summary => Serde(summary),
        plots => Serde(plots),
        style => include_str!("report/style.css"),
        script => include_str!("report/script.js"),
    };
    render(PAGE.0, page)?;
    for record in folder.records() {
        let record = record?;
        let runs = record.runs.iter().filter_map(|verdict| verdict.run());
        for name in BTreeSet::from_iter(runs.flat_map(|run| run.functions.keys())) {
            let variants = variants(manifest, &record, name);
            if !variants.is_empty() {
                render(FUNCTION.0, context! { module => &record.module, name, variants => Serde(variants) })?;
            }
        }
    }
    out.write_all(END.as_bytes()).and_then(|()| out.flush()).map_err(Error::on("write", &path))
}

/// The distinct ways in which function `name` changed, the greatest saving first.
fn variants<'a>(manifest: &'a Manifest, record: &'a Record, name: &str) -> Vec<Variant<'a>> {
    let versions =
        |(run, baseline): (&'a Run, &'a Run)| baseline.functions.get(name).zip(run.functions.get(name));
    let mut all: Vec<Variant<'a>> = Vec::new();
    for (index, configuration) in manifest.configurations.iter().enumerate() {
        let Some((before, after)) = manifest.run_and_baseline(record, index).and_then(versions) else {
            continue;
        };
        let (before, after, rewrites, diffs) =
            (before.measures, after.measures, after.changes.rewrites, &after.changes.diffs[..]);
        match all.iter_mut().find(|same| {
            (same.before, same.after, same.rewrites, same.diffs) == (before, after, rewrites, diffs)
        }) {
            Some(same) => same.configurations.push(&configuration.name),
            None if before == after && rewrites == 0 => {}
            None => all.push(Variant {
                configurations: vec![&configuration.name],
                before,
                after,
                rewrites,
                diffs,
            }),
        }
    }
    all.sort_by_key(|variant| variant.after.cost - variant.before.cost);
    all
}

#[test]
fn thousands_are_set_apart() {
    let shown = [(999.0, 0), (1000.0, 0), (-1234567.891, 2)]
        .map(|(value, decimals)| number(Some(value), Some(decimals)));
    assert_eq!(shown, ["999", "1,000", "−1,234,567.89"]);
}
