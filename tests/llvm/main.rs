//! `eqfold opt` and the plugin, from outside.

mod bad_input;
mod discover;
mod experiment;
mod large;
mod max;
mod output;
mod plugin;

use std::fs;
use std::process::{Command, Output};

/// One rewrite in each function.
const FOLDABLE: &str = "define i8 @f(i8 %x) {\n  %y = add i8 %x, 0\n  ret i8 %y\n}\n\
                        define i8 @g(i8 %z) {\n  %w = mul i8 %z, 1\n  ret i8 %w\n}\n";

/// A temporary folder that commands run in.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write(name, content);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn command(&self, program: &str, args: &str) -> Command {
        let mut command = Command::new(program);
        command.args(args.split_whitespace()).current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path());
        command
    }

    fn opt(&self, args: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_eqfold"), &format!("opt {args}"))
    }
}

trait Run {
    /// Standard output and standard error.
    fn passes(&mut self) -> (String, String);
    /// Standard error.
    fn fails(&mut self) -> String;
}

fn run(command: &mut Command, code: i32) -> (String, String) {
    let Output { status, stdout, stderr } =
        command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(status.code(), Some(code), "{command:?}: {stderr}");
    (stdout, stderr)
}

impl Run for Command {
    fn passes(&mut self) -> (String, String) {
        run(self, 0)
    }

    fn fails(&mut self) -> String {
        run(self, 1).1
    }
}
