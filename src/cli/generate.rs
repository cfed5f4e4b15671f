//! `eqfold generate`: the manual pages and the shell completions.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, Outcome};

#[derive(clap::Subcommand)]
pub enum Args {
    /// Write a manual page for each command into a folder
    Manual { folder: PathBuf },
    /// Print the completions for a shell
    Completions { shell: Shell },
}

pub fn run(args: Args) -> Outcome {
    match args {
        Args::Manual { folder } => {
            super::write_in(&folder, || clap_mangen::generate_to(Cli::command(), &folder))?
        }
        Args::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "eqfold", &mut script);
            io::stdout().write_all(&script)?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
