//! Experiments: a matrix of configurations over a corpus, with tables and plots of what each did.
//!
//! [`Experiment::read`] checks a file. A [`Runner`] has worker processes measure each module, and keeps
//! one record for each in a [`Folder`]. Everything else is made from those records, one at a time.

mod ablation;
mod compare;
mod corpus;
mod file;
mod folder;
mod html;
mod manifest;
mod matrix;
mod plots;
mod print;
mod record;
mod runner;
mod subset;
mod summary;
mod tables;
mod tally;
mod worker;

use std::io;
use std::path::{Path, PathBuf};

pub use compare::{Comparison, Side, compare};
pub use corpus::modules;
pub use folder::Folder;
pub use matrix::Experiment;
pub use runner::{Runner, Shard};
pub use summary::Summary;
pub use tally::Watcher;
pub use worker::serve;

/// Of every JSON and CSV file that is written. It rises when a field goes or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", .path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },
    /// A mistake in an experiment file, a corpus or a folder of results.
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Llvm(#[from] crate::llvm::Error),
    #[error(transparent)]
    Rules(#[from] crate::rules::Error),
    #[error(transparent)]
    Table(#[from] crate::cost::TableError),
    #[error(transparent)]
    Tool(#[from] crate::cost::tools::ToolError),
}

impl Error {
    fn on<E: Into<io::Error>>(action: &'static str, path: &Path) -> impl FnOnce(E) -> Error {
        move |cause| Error::File { action, path: path.into(), cause: cause.into() }
    }
}
