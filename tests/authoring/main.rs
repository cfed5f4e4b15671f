//! The rule language and its tools, as an author meets them.

mod built_in;
mod errors;
mod files;
#[cfg(feature = "llvm")]
mod inspection;
#[cfg(feature = "llvm")]
mod manual;

use std::path::Path;
use std::process::Command;

/// A folder to work in.
struct Desk(tempfile::TempDir);

impl Desk {
    fn with(files: &[(&str, &str)]) -> Desk {
        let desk = Desk(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(desk.0.path().join(name), text).unwrap());
        desk
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    /// Whether a shell command succeeds, and all that it prints.
    fn run(&self, command: &str) -> (bool, String) {
        let programs = Path::new(env!("CARGO_BIN_EXE_eqfold")).parent().unwrap();
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{command} 2>&1")]).current_dir(self.0.path()).env("PATH", path);
        let output = shell.output().unwrap();
        (output.status.success(), String::from_utf8(output.stdout).unwrap())
    }
}
