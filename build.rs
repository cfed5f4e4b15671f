//! Lists the files in `rules/`, for the library to embed.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut files =
        fs::read_dir("rules")?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "rules"));
    files.sort();
    let entry =
        |file: &PathBuf| format!("({:?}, include_str!({file:?})),", file.file_name().unwrap_or_default());
    let list: String = files.iter().map(entry).collect();
    fs::write(
        PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("rule_files.rs"),
        format!("&[{list}]"),
    )
}
