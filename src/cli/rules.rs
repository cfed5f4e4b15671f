//! `eqfold rules`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use eqfold::rules::{RuleSet, closest};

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
        let hint = closest(name, names())
            .map_or("`eqfold rules` lists them".to_owned(), |near| format!("did you mean `{near}`?"));
        format!("there is no rule `{name}`; {hint}").into()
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
        let chosen =
            (0..set.families.len()).filter(|&family| tag.as_ref().is_none_or(|tag| set.has_tag(family, tag)));
        let chosen: Vec<_> = chosen.map(|family| &set.families[family]).collect();
        let width = chosen.iter().map(|family| family.name.chars().count()).max();
        let width = width.ok_or_else(|| format!("no rule has the tag `{}`", tag.unwrap_or_default()))?;
        for family in chosen {
            let tags: String = family.tags.iter().map(|tag| format!(" {tag}")).collect();
            writeln!(out, "{:width$}  {}{tags}", family.name, set.place(family.span))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
