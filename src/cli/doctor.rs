//! `eqfold doctor`: what is installed, and how to get what is not.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use eqfold::prove::Solver;

use super::Outcome;

const PLUGIN: &str = "libeqfold_pass.so";

#[derive(clap::Args)]
pub struct Args {
    /// Print only the plugin's path, for use in a build script
    #[arg(long)]
    plugin: bool,
}

pub fn run(args: Args) -> Outcome {
    const GET_PLUGIN: &str = "run scripts/install in eqfold's sources";
    let mut out = io::stdout().lock();
    let plugin = plugin().map(|path| path.display().to_string());
    if args.plugin {
        writeln!(out, "{}", plugin.ok_or(format!("{PLUGIN} was not found: {GET_PLUGIN}"))?)?;
        return Ok(ExitCode::SUCCESS);
    }
    let parts = [
        ("LLVM", linked_llvm(), "`eqfold opt`", "build eqfold with its default features"),
        ("plugin", plugin, "clang, opt and lld", GET_PLUGIN),
        (
            "solver",
            Solver::default().version().ok(),
            "`eqfold check`, `eqfold discover`, --rules, --verify and --effort max",
            "apt install z3",
        ),
        ("clang", version("clang-22", "--version"), "compiling C with the plugin", "apt install clang-22"),
        (
            "llvm-mca",
            version("llvm-mca-22", "--version"),
            "`eqfold calibrate`, `eqfold cost`, experiments and --effort max",
            "apt install llvm-22",
        ),
        ("Graphviz", version("dot", "-V"), "`eqfold egraph` to write SVG", "apt install graphviz"),
    ];
    for (name, found, purpose, remedy) in parts {
        let status = found.unwrap_or_else(|| format!("missing, and needed for {purpose}: {remedy}"));
        writeln!(out, "{name:10}{status}")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn linked_llvm() -> Option<String> {
    cfg_select! {
        feature = "llvm" => Some(eqfold::llvm::version()),
        _ => None,
    }
}

/// Beside the program in a build folder, or in `lib` beside its `bin`.
fn plugin() -> Option<PathBuf> {
    let program = std::env::current_exe().ok()?;
    let folder = program.parent()?;
    [folder.join(PLUGIN), folder.with_file_name("lib").join(PLUGIN)].into_iter().find(|path| path.is_file())
}

/// The first line that `program` prints for `flag`, on either stream.
fn version(program: &str, flag: &str) -> Option<String> {
    let output = Command::new(program).arg(flag).output().ok()?;
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).lines().next().map(String::from)
}
