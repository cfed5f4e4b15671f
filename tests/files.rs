//! Each module in `tests/files` goes through `eqfold opt`, and the result is a snapshot beside it.
//! A line `; OPTIONS: ...` gives more arguments.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> std::io::Result<()> {
    let mut trials = Vec::new();
    for entry in fs::read_dir("tests/files")? {
        let path = entry?.path();
        if path.extension().is_some_and(|ending| ending == "ll") {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            trials.push(Trial::test(name.clone(), move || check(&name, &path)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn check(name: &str, path: &Path) -> Result<(), Failed> {
    let text = fs::read_to_string(path)?;
    let options =
        text.lines().filter_map(|line| line.strip_prefix("; OPTIONS:")).flat_map(str::split_whitespace);
    let output = Command::new(env!("CARGO_BIN_EXE_eqfold"))
        .args(["opt", "-"])
        .args(options)
        .stdin(File::open(path)?)
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8(output.stderr)?.into());
    }
    let module = String::from_utf8(output.stdout)?;
    let is_telling = |line: &&str| !line.starts_with(';') && !line.starts_with("source_filename");
    let module = module.lines().filter(is_telling).collect::<Vec<_>>().join("\n");
    insta::with_settings!({ snapshot_path => "files", prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, module.trim());
    });
    Ok(())
}
