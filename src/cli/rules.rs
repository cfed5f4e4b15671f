//! `eqfold rules`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use eqfold::rules::{RuleSet, suggestion};

use super::{Error, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Show these rules as they are written [default: list all]
    names: Vec<String>,
    /// List only the rules with this tag, or in the file of this name
    #[arg(long, conflicts_with = "names")]
    tag: Option<String>,
    /// More rules, from a file or a folder; a file replaces the built-in file of its name
    #[arg(long, value_name = "PATH")]
    rules: Vec<PathBuf>,
}

/// The rules that a tool for authors is to look at.
#[derive(clap::Args)]
pub struct Files {
    /// Rule files or folders [default: the built-in rules]
    paths: Vec<PathBuf>,
}

impl Files {
    /// They come with the built-in rules, and [`RuleSet::is_in_focus`] tells them apart.
    pub fn load(&self) -> Result<RuleSet, Error> {
        Ok(RuleSet::with_files(&self.paths)?)
    }
}

/// The place in `set.families` of the rule called `name`.
pub fn find(set: &RuleSet, name: &str) -> Result<usize, Error> {
    let names = || set.families.iter().map(|family| family.name.as_str());
    names().position(|known| known == name).ok_or_else(|| {
        let has_own = set.sources.iter().any(|source| !source.built_in);
        let place = if has_own { "" } else { " among the built-in ones (--rules adds yours)" };
        format!("there is no rule `{name}`{place}{}", suggestion(name, names())).into()
    })
}

pub fn run(Args { names, tag, rules }: Args) -> Outcome {
    let set = RuleSet::with_files(&rules)?;
    let mut out = io::stdout().lock();
    for name in &names {
        let span = set.families[find(&set, name)?].span;
        writeln!(out, "; {}\n{}", set.place(span), &set.source(span).text[span.range()])?;
    }
    if names.is_empty() {
        list(&mut out, &set, tag.as_deref())?;
    }
    Ok(ExitCode::SUCCESS)
}

fn list(out: &mut impl Write, set: &RuleSet, tag: Option<&str>) -> Result<(), Error> {
    let places = (0..set.families.len()).filter(|&family| tag.is_none_or(|tag| set.has_tag(family, tag)));
    let chosen: Vec<_> = places.map(|family| &set.families[family]).collect();
    let Some(width) = chosen.iter().map(|family| family.name.chars().count()).max() else {
        let files = set.sources.iter().map(|source| source.file_name().trim_end_matches(".rules"));
        let known = set.families.iter().flat_map(|family| &family.tags).map(String::as_str).chain(files);
        let tag = tag.unwrap_or_default();
        return Err(format!("no rule has the tag `{tag}`{}", suggestion(tag, known)).into());
    };
    for family in chosen {
        let tags: String = family.tags.iter().map(|tag| format!(" {tag}")).collect();
        writeln!(out, "{:width$}  {}{tags}", family.name, set.place(family.span))?;
    }
    Ok(())
}
