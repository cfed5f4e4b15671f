//! Lists the files in `rules/`, for the library to embed, digests the prover, and compiles the bridge to LLVM.

use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    #[cfg(feature = "llvm")]
    compile_bridge()?;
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

#[cfg(feature = "llvm")]
fn compile_bridge() -> io::Result<()> {
    const SOURCES: [&str; 2] = ["src/llvm/bridge/modules.cpp", "src/llvm/bridge/values.cpp"];
    let config = env::var_os("DEP_LLVM_22_CONFIG_PATH");
    let config = config.ok_or_else(|| io::Error::other("LLVM 22 was not found: install llvm-22-dev"))?;
    let answer = std::process::Command::new(config).args(["--cxxflags", "--version"]).output()?.stdout;
    let mut recipe = String::from_utf8_lossy(&answer).into_owned();
    let mut build = cc::Build::new();
    build.cpp(true).warnings(false).define("NDEBUG", None).files(SOURCES);
    build.flags(recipe.lines().next().unwrap_or_default().split_whitespace());
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        recipe += &fs::read_to_string(source)?;
    }
    // This script runs again after each edit to a rule, and LLVM's headers are slow to compile.
    let stamp = out_dir().join("bridge.recipe");
    if !fs::read_to_string(&stamp).is_ok_and(|last| last == recipe) {
        build.cargo_metadata(false).compile("eqfold_bridge");
        fs::write(stamp, recipe)?;
    }
    println!("cargo::rustc-link-search=native={}", out_dir().display());
    println!("cargo::rustc-link-lib=static=eqfold_bridge");
    println!("cargo::rustc-link-lib=stdc++");
    Ok(())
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
