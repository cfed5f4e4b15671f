//! For build scripts: compiles C++ against LLVM's headers, and links it into the crate.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

pub fn llvm_config(arguments: &str) -> io::Result<String> {
    let program = env::var_os("DEP_LLVM_22_CONFIG_PATH");
    let program = program.ok_or_else(|| io::Error::other("LLVM 22 was not found: install llvm-22-dev"))?;
    let output = Command::new(program).args(arguments.split(' ')).output()?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() {
        Ok(text(&output.stdout))
    } else {
        Err(io::Error::other(text(&output.stderr)))
    }
}

pub fn compile(library: &str, sources: &[&str]) -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut recipe = llvm_config("--cxxflags --version")? + include_str!("text.h");
    let mut build = cc::Build::new();
    build.cpp(true).warnings(false).define("NDEBUG", None).files(sources);
    build.flags(recipe.lines().next().unwrap_or_default().split_whitespace());
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
        recipe += &fs::read_to_string(source)?;
    }
    // The script runs again after each edit to a rule, and LLVM's headers are slow to compile.
    let stamp = out.join("bridge.recipe");
    if !fs::read_to_string(&stamp).is_ok_and(|last| last == recipe) {
        build.cargo_metadata(false).compile(library);
        fs::write(stamp, recipe)?;
    }
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rustc-link-lib=static={library}");
    println!("cargo::rustc-link-lib=stdc++");
    Ok(())
}
