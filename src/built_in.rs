//! The rule files that are embedded in the binary.

use std::path::PathBuf;

use crate::rules::{Error, RuleSet, Source};

/// The name and text of each file in `rules/`.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/rule_files.rs"));

/// Those files, as the build script loaded them.
static PACKED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/rules.packed"));

impl Source {
    pub fn built_in() -> Vec<Source> {
        let source = |&(name, text): &(&str, &'static str)| Source {
            path: format!("rules/{name}"),
            text: text.into(),
            built_in: true,
        };
        FILES.iter().map(source).collect()
    }
}

impl RuleSet {
    pub fn built_in() -> RuleSet {
        RuleSet::unpack(Source::built_in(), PACKED)
    }

    /// The built-in rules and those in `paths`, which are files or folders.
    /// A file replaces the built-in file of its name.
    pub fn with_files(paths: &[PathBuf]) -> Result<RuleSet, Error> {
        if paths.is_empty() {
            return Ok(RuleSet::built_in());
        }
        let mut sources = Source::built_in();
        for path in paths {
            for file in Source::read(path)? {
                let replaced = |known: &&mut Source| {
                    known.path == file.path || known.built_in && known.file_name() == file.file_name()
                };
                match sources.iter_mut().find(replaced) {
                    Some(known) => *known = file,
                    None => sources.push(file),
                }
            }
        }
        RuleSet::load(sources)
    }
}

#[test]
fn the_packed_rules_are_those_of_the_files() {
    let [packed, loaded] = [RuleSet::built_in(), RuleSet::load(Source::built_in()).unwrap()];
    assert!(packed.pack() == loaded.pack() && !packed.rules.is_empty());
}
