//! `eqfold fmt`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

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
            eqfold::write_whole(Path::new(path), text.as_bytes())
                .map_err(|cause| format!("cannot write {path}: {cause}"))?;
        }
        writeln!(io::stdout(), "{path}")?;
    }
    Ok(if check && !changed.is_empty() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
