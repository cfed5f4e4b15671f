//! Packs the files in `rules/` and `targets/`, digests the prover, and compiles the bridge to LLVM.

#[cfg(feature = "llvm")]
#[path = "src/llvm/bridge/compile.rs"]
mod bridge;
#[path = "src/input.rs"]
mod input;
#[allow(dead_code, unused_imports, reason = "only loading is needed here")]
#[path = "src/ir/mod.rs"]
mod ir;
#[allow(dead_code, unused_imports, reason = "only loading is needed here")]
#[path = "src/cost/rows/mod.rs"]
mod rows;
#[allow(dead_code, unused_imports, reason = "only loading is needed here")]
#[path = "src/rules/mod.rs"]
mod rules;

use std::error::Error;
use std::hash::{DefaultHasher, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    #[cfg(feature = "llvm")]
    bridge::compile("eqfold_bridge", &["src/llvm/bridge/modules.cpp", "src/llvm/bridge/values.cpp"])?;
    #[cfg(feature = "llvm")]
    list_archives()?;
    digest("PROVER_DIGEST", &PROVER)?;
    digest("SYNTHESIS_DIGEST", &SYNTHESIS)?;
    digest("DISCOVERY_DIGEST", &["src/discover", "src/rules"])?;
    pack_cost_tables()?;
    embed_rules()
}

/// The parts of LLVM that the program links statically. Loading all of libLLVM takes longer than most modules do.
///
/// Whole archives leave nothing for the shared library to supply, whatever the linker, so it is never loaded.
#[cfg(feature = "llvm")]
fn list_archives() -> io::Result<()> {
    let components = "irreader bitwriter transformutils aarch64desc armdesc x86desc target";
    let libraries = bridge::llvm_config(&format!("--link-static --libs {components}"))?;
    let link = |flag: &str| {
        // All of Support would need z3, and the others take from it what the bridge needs.
        let whole = if flag == "-lLLVMSupport" { '-' } else { '+' };
        format!(
            r#"#[link(name = {:?}, kind = "static", modifiers = "{whole}whole-archive,-bundle")]"#,
            &flag[2..]
        )
    };
    // Else all that libLLVM also defines is exported, and none of it can be dropped.
    println!("cargo::rustc-link-arg-bins=-Wl,--exclude-libs,ALL");
    let links: String = libraries.split_whitespace().map(link).collect();
    fs::write(out_dir().join("llvm_archives.rs"), links + "unsafe extern \"C\" {}")
}

/// The code that gives rules their meaning, or that proves them.
const PROVER: [&str; 5] =
    ["src/ir/semantics", "src/ir/eval.rs", "src/rules/instance.rs", "src/prove/logic", "src/prove/rule"];
/// The code that finds, prices and proves a synthesized term.
const SYNTHESIS: [&str; 5] = ["src/ir", "src/cost", "src/extract", "src/prove", "src/synthesis"];

/// Sets the variable `name`, so that a change to `sources` voids what they have saved in a cache.
fn digest(name: &str, sources: &[&str]) -> io::Result<()> {
    fn add(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
        if path.is_file() {
            return fs::read(path).map(|bytes| hasher.write(&bytes));
        }
        let mut files = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        files.sort();
        files.iter().try_for_each(|file| add(file, hasher))
    }
    let mut hasher = DefaultHasher::new();
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
        add(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env={name}={:x}", hasher.finish());
    Ok(())
}

fn out_dir() -> PathBuf {
    env::var_os("OUT_DIR").unwrap_or_default().into()
}

fn pack_cost_tables() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=targets");
    for entry in fs::read_dir("targets")? {
        let path = entry?.path();
        if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) {
            let rows = table_rows(&fs::read_to_string(&path)?);
            let rows = rows.ok_or_else(|| format!("{} is not as calibration writes it", path.display()))?;
            fs::write(out_dir().join(format!("{name}.packed")), rows.0)?;
        }
    }
    Ok(())
}

fn table_rows(text: &str) -> Option<rows::Rows> {
    let mut rows = rows::Rows::default();
    for section in text.split("\n[").skip(1) {
        let (section, body) = section.split_once(']')?;
        for [name, row] in body.split("'''").collect::<Vec<_>>().as_chunks().0 {
            rows.set(rows::Form::from_name(section, name.split('"').nth(1)?)?, &rows::Row::read(row).ok()?);
        }
    }
    Some(rows)
}

/// Lists the rule files for the library to embed, and packs their rules.
fn embed_rules() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut sources = rules::Source::read(Path::new("rules"))?;
    sources.iter_mut().for_each(|source| source.built_in = true);
    let mut list = String::new();
    for source in &sources {
        list += &format!("({:?}, include_str!({:?})),", source.file_name(), fs::canonicalize(&source.path)?);
    }
    fs::write(out_dir().join("rule_files.rs"), format!("&[{list}]"))?;
    let set = rules::RuleSet::load(sources).inspect_err(|mistakes| eprintln!("{mistakes}"));
    Ok(fs::write(out_dir().join("rules.packed"), set.map_err(|_| "a built-in rule has a mistake")?.pack())?)
}
