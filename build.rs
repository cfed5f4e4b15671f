//! Lists the files in `rules/`, for the library to embed, digests the prover, and compiles the bridge to LLVM.

#[cfg(feature = "llvm")]
#[path = "src/llvm/bridge/compile.rs"]
mod bridge;

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    #[cfg(feature = "llvm")]
    bridge::compile("eqfold_bridge", &["src/llvm/bridge/modules.cpp", "src/llvm/bridge/values.cpp"])?;
    digest_prover()?;
    list_rules()
}

/// A change to the code that gives rules their meaning, or that proves them, voids saved verdicts.
fn digest_prover() -> io::Result<()> {
    const SOURCES: [&str; 5] =
        ["src/ir/semantics", "src/ir/eval.rs", "src/rules/instance.rs", "src/prove/logic", "src/prove/rule"];
    fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
        if path.is_file() {
            return fs::read(path).map(|bytes| hasher.write(&bytes));
        }
        let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.sort();
        files.iter().try_for_each(|file| digest(file, hasher))
    }
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        digest(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=PROVER_DIGEST={:x}", hasher.finish());
    Ok(())
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").unwrap_or_default().into()
}

fn list_rules() -> io::Result<()> {
    println!("cargo::rerun-if-changed=rules");
    let mut files =
        fs::read_dir("rules")?.map(|entry| entry?.path().canonicalize()).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "rules"));
    files.sort();
    let entry =
        |file: &PathBuf| format!("({:?}, include_str!({file:?})),", file.file_name().unwrap_or_default());
    let list: String = files.iter().map(entry).collect();
    fs::write(out_dir().join("rule_files.rs"), format!("&[{list}]"))
}
