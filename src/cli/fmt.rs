//! `eqfold fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use eqfold::rules::Source;

use super::Outcome;

#[derive(clap::Args)]
pub struct Args {
    /// Rule files or folders, which are rewritten in place
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Change nothing, but list the files that would change and fail if there are any
    #[arg(long)]
    check: bool,
}

pub fn run(Args { paths, check }: Args) -> Outcome {
    let mut changed = Vec::new();
    for path in &paths {
        for source in Source::read(path)? {
            let text = source.formatted()?;
            changed.extend((text != source.text).then_some((source.path, text)));
        }
    }
    for (path, text) in &changed {
        if !check {
            super::write_file(Path::new(path), text)?;
        }
        writeln!(io::stdout(), "{path}")?;
    }
    Ok(super::exit_code(!check || changed.is_empty()))
}
