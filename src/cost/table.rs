//! Cost tables, and the TOML files that hold them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use toml::Spanned;

use super::rows::Rows;
use super::{Architecture, Features, Form, Price, Row, Target};
use crate::input::read_text;
use crate::ir::Type;

const VERSION: i64 = 1;
const LARGEST_FILE: usize = 4 << 20;

/// The measured prices of one CPU.
#[derive(Debug)]
pub struct Table {
    pub architecture: Architecture,
    pub cpu: String,
    pub(super) rows: Rows,
}

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("cannot read {path}: {cause}")]
    Read { path: String, cause: std::io::Error },
    #[error("{path}:{line}: {message}")]
    Invalid { path: String, line: usize, message: String },
}

type Section = BTreeMap<Spanned<String>, Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version", deserialize_with = "known_version")]
    _version: (),
    architecture: Architecture,
    cpu: String,
    #[serde(default)]
    operations: Section,
    #[serde(default)]
    fusions: Section,
    #[serde(default)]
    permutes: Section,
}

fn known_version<'de, D: serde::Deserializer<'de>>(input: D) -> Result<(), D::Error> {
    match i64::deserialize(input)? {
        VERSION => Ok(()),
        other => Err(serde::de::Error::custom(format!(
            "this is version {other} of the format, and eqfold reads version {VERSION}"
        ))),
    }
}

struct BuiltIn {
    architecture: Architecture,
    cpu: &'static str,
    text: &'static str,
    packed: &'static [u8],
}

macro_rules! built_in {
    ($($architecture:ident $cpu:literal $file:literal,)*) => {
        [$(BuiltIn {
            architecture: Architecture::$architecture,
            cpu: $cpu,
            text: include_str!(concat!("../../targets/", $file, ".toml")),
            packed: include_bytes!(concat!(env!("OUT_DIR"), "/", $file, ".packed")),
        },)*]
    };
}

/// The first of each architecture is its default.
static BUILT_IN: &[BuiltIn] = &built_in![
    AArch64 "generic" "aarch64",
    AArch64 "neoverse-n1" "aarch64-neoverse-n1",
    AArch64 "neoverse-v2" "aarch64-neoverse-v2",
    AArch64 "cortex-a55" "aarch64-cortex-a55",
    AArch64 "apple-m1" "aarch64-apple-m1",
    Arm "cortex-a57" "arm-cortex-a57",
    Arm "cortex-a9" "arm-cortex-a9",
    X86_64 "x86-64" "x86-64",
    X86_64 "x86-64-v3" "x86-64-v3",
    X86_64 "znver3" "x86-64-znver3",
];

impl BuiltIn {
    fn table(&self) -> Table {
        Table {
            architecture: self.architecture,
            cpu: self.cpu.into(),
            rows: Rows(Cow::Borrowed(self.packed)),
        }
    }
}

impl Table {
    pub fn new(architecture: Architecture, cpu: String) -> Table {
        Table { architecture, cpu, rows: Rows::default() }
    }

    /// The name and text of each built-in table.
    pub fn built_in_files() -> impl Iterator<Item = (String, &'static str)> {
        BUILT_IN
            .iter()
            .map(|BuiltIn { architecture, cpu, text, .. }| (format!("{architecture} {cpu}"), *text))
    }

    /// The table of the target's CPU, or else the default of its architecture.
    pub fn built_in(target: &Target) -> Option<Arc<Table>> {
        static TABLES: [OnceLock<Arc<Table>>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let find = |cpu: Option<&str>| {
            BUILT_IN.iter().position(|table| {
                Some(table.architecture) == target.architecture && cpu.is_none_or(|cpu| cpu == table.cpu)
            })
        };
        // AVX2 changes too many prices for the baseline's table to serve, and so does its absence.
        let index = match (target.architecture?, target.features.contains(Features::AVX2)) {
            (Architecture::X86_64, false) => find(None),
            (Architecture::X86_64, true) => {
                find(Some(&target.cpu)).filter(|_| target.cpu != "x86-64").or_else(|| find(Some("x86-64-v3")))
            }
            _ => find(Some(&target.cpu)).or_else(|| find(None)),
        }?;
        Some(TABLES[index].get_or_init(|| Arc::new(BUILT_IN[index].table())).clone())
    }

    pub fn read(path: &Path) -> Result<Table, TableError> {
        let name = path.display().to_string();
        let text =
            read_text(path, LARGEST_FILE).map_err(|cause| TableError::Read { path: name.clone(), cause })?;
        Table::parse(&name, &text)
    }

    /// Reads and checks all of `text`. `path` is for errors.
    pub fn parse(path: &str, text: &str) -> Result<Table, TableError> {
        let text = text.trim_start_matches('\u{feff}');
        Table::load(text).map_err(|(offset, message)| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            TableError::Invalid { path: path.into(), line, message }
        })
    }

    /// An error is an offset into `text` and a message.
    fn load(text: &str) -> Result<Table, (usize, String)> {
        let file: File = toml::from_str(text)
            .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().to_owned()))?;
        let mut table = Table::new(file.architecture, file.cpu);
        let sections =
            [("operations", file.operations), ("fusions", file.fusions), ("permutes", file.permutes)];
        for (section, rows) in sections {
            for (name, row) in rows {
                let form = Form::from_name(section, name.get_ref())
                    .ok_or_else(|| (name.span().start, unknown_row(section, name.get_ref())))?;
                let offset = |line| row.span().start + text[row.span()].rfind(line).unwrap_or(0);
                table
                    .set(form, &Row::read(row.get_ref()).map_err(|(line, message)| (offset(line), message))?);
            }
        }
        Ok(table)
    }

    pub fn set(&mut self, form: Form, row: &Row) {
        self.rows.set(form, row);
    }

    pub fn row(&self, form: Form) -> Option<Row> {
        self.rows.row(form)
    }

    pub fn price(&self, form: Form, ty: Type) -> Option<Price> {
        self.rows.price(form, ty)
    }
}

fn unknown_row(section: &str, name: &str) -> String {
    let short: String = name.chars().take(60).collect();
    let names = Form::all().filter(|form| form.section() == section).map(|form| form.to_string());
    let nearest = names.min_by_key(|known| strsim::damerau_levenshtein(known, &short)).unwrap_or_default();
    format!("[{section}] has no row `{short}`; the nearest is `{nearest}`")
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "# A cost table for eqfold, made by `eqfold calibrate` from the estimates of llvm-mca.")?;
        writeln!(f, "# Each line of a row: latency, reciprocal throughput, instructions, bytes, types.")?;
        writeln!(f, "version = {VERSION}\narchitecture = \"{}\"", self.architecture)?;
        writeln!(f, "cpu = {}", toml::Value::from(self.cpu.as_str()))?;
        let mut section = "";
        for (form, row) in Form::all().filter_map(|form| Some((form, self.row(form)?))) {
            if std::mem::replace(&mut section, form.section()) != section {
                writeln!(f, "\n[{section}]")?;
            }
            writeln!(f, "\"{form}\" = '''\n{row}'''")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_a_built_in_table_gives_what_parsing_does() {
        for entry @ &BuiltIn { cpu, text, .. } in BUILT_IN {
            assert_eq!(entry.table().to_string(), text, "{cpu}");
            assert_eq!(Table::parse(cpu, text).unwrap().to_string(), text, "{cpu}");
        }
    }
}
