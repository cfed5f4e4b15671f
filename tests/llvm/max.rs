//! `--effort max`: synthesis, its cache, and the code generator's last word.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Stdio;

use crate::{Folder, Run, plugin};

/// No rule knows that a square is above 1000 where its root is above 31.
const SQUARE: &str =
    "define i1 @f(i16 %x) {\n  %s = mul nuw i16 %x, %x\n  %c = icmp ugt i16 %s, 1000\n  ret i1 %c\n}\n";
const FOLDED: &str = "icmp ugt i16 %x, 31";

fn cached(folder: &Folder) -> Vec<PathBuf> {
    folder.0.path().join("eqfold/synthesis").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

/// A search path with these programs alone.
fn path_with(folder: &Folder, programs: &[&str]) -> PathBuf {
    let bin = folder.0.path().join(programs.join("+") + "bin");
    fs::create_dir(&bin).unwrap();
    for program in programs {
        let found = folder.command("which", program).passes().0;
        std::os::unix::fs::symlink(found.trim_end(), bin.join(program)).unwrap();
    }
    bin
}

#[test]
fn it_synthesizes_what_no_rule_reaches_in_the_plugin_too() {
    let folder = Folder::with("in.ll", SQUARE);
    assert!(!folder.opt("in.ll").passes().0.contains(FOLDED));
    let (after, diff) = folder.opt("in.ll --effort max --diff").passes();
    assert!(after.contains(FOLDED) && diff.contains("by synthesis"), "{after}{diff}");
    assert_eq!(plugin::opt(&folder, "-S in.ll -passes=eqfold<effort=max>").passes().0, after);
}

#[test]
fn processes_share_the_cache_and_damage_to_it_changes_nothing() {
    let folder = Folder::with("in.ll", SQUARE);
    let start = || folder.opt("in.ll --effort max").stdout(Stdio::piped()).spawn().unwrap();
    let outputs = [start(), start(), start()].map(|child| child.wait_with_output().unwrap().stdout);
    let after = String::from_utf8_lossy(&outputs[0]);
    assert!(after.contains(FOLDED) && outputs.iter().all(|output| *output == outputs[0]));

    let has_constant = |file: &PathBuf| fs::read_to_string(file).unwrap().contains("[31]");
    let entry = cached(&folder).into_iter().find(has_constant).unwrap();
    let (whole, written) =
        (fs::read_to_string(&entry).unwrap(), || entry.metadata().unwrap().modified().unwrap());
    let before = written();
    assert_eq!((folder.opt("in.ll --effort max").passes().0.as_str(), written()), (&*after, before));
    for damaged in [&whole[..whole.len() / 2], "", &whole.replace("[31]", "[30]")] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(folder.opt("in.ll --effort max").passes().0, after);
        assert_eq!(fs::read_to_string(&entry).unwrap(), whole);
    }
    assert_eq!(folder.opt("in.ll --effort max").env("XDG_CACHE_HOME", "/dev/null").passes().0, after);
}

#[test]
fn a_process_that_is_killed_as_it_writes_spoils_nothing() {
    const SIGXFSZ: i32 = 25;
    let folder = Folder::with("in.ll", SQUARE);
    // The kernel ends it in the middle of its first entry.
    let mut limited = folder.command("prlimit", "--fsize=20 --core=0");
    let killed = limited.arg(env!("CARGO_BIN_EXE_eqfold")).args(["opt", "in.ll", "--effort=max"]).output();
    assert_eq!(killed.unwrap().status.signal(), Some(SIGXFSZ));
    let [torn] = &cached(&folder)[..] else { panic!("one file was begun") };
    assert!(torn.file_name().unwrap().to_str().unwrap().starts_with('.'), "{torn:?} would be read");
    assert!(folder.opt("in.ll --effort max").passes().0.contains(FOLDED));
}

#[test]
fn a_missing_tool_is_an_error_and_in_the_plugin_a_warning() {
    let folder = Folder::with("in.ll", format!("target triple = \"aarch64\"\n{SQUARE}"));
    for (programs, complaint) in
        [(&["opt-22"][..], "needs the solver"), (&["opt-22", "z3"], "needs the code generator")]
    {
        let path = path_with(&folder, programs);
        let error = folder.opt("in.ll --effort max -o out.ll").env("PATH", &path).fails();
        assert!(error.contains(complaint) && !folder.0.path().join("out.ll").exists(), "{error}");
        let (after, warning) =
            plugin::opt(&folder, "-S in.ll -passes=eqfold<effort=max>").env("PATH", &path).passes();
        assert!(
            warning.contains("warning") && warning.contains(complaint) && after.contains("mul nuw"),
            "{warning}"
        );
    }
    let trusting =
        folder.opt("in.ll --effort max --trust-costs").env("PATH", path_with(&folder, &["z3"])).passes();
    assert!(trusting.0.contains(FOLDED));
}

#[test]
fn a_function_whose_rewrites_lose_stays_as_it_was() {
    let loser = "define i32 @\"a loser\"(i32 %x, i32 %y) {\n  %m = xor i32 %x, %y\n  ret i32 %m\n}\n";
    let folder = Folder::with(
        "in.ll",
        format!("target triple = \"aarch64\"\n{loser}{SQUARE}@other = alias i32, ptr @f\n"),
    );
    // By this table an `xor` is worth several other instructions, and this rule supplies them.
    let table = include_str!("../../targets/aarch64.toml");
    let row = table.find("\"xor\" = '''\n").unwrap();
    let line = table[row..].lines().nth(1).unwrap();
    folder.write(
        "wrong.toml",
        [&table[..row], &table[row..].replacen(line, "90 90 90 360 i8 i16 i32 i64", 1)].concat(),
    );
    folder.write("spread.rules", "(rule spread (xor ?x:i32 ?y) => (sub (or ?x ?y) (and ?x ?y)))");
    for cost in ["cycles", "code-size"] {
        let options = format!("effort=max;cost-table=wrong.toml;rules=spread.rules;cost={cost}");
        let flags = format!("in.ll --diff --{}", options.replace(';', " --"));
        assert!(!folder.opt(&format!("{flags} --trust-costs")).passes().0.contains("xor i32"));
        let (after, diff) = folder.opt(&flags).passes();
        assert!(after.contains("xor i32 %x, %y") && after.contains(FOLDED), "{after}");
        assert!(diff.contains("rewriting 1 function would") && !diff.contains("loser"), "{diff}");
        assert_eq!(plugin::opt(&folder, &format!("-S in.ll -passes=eqfold<{options}>")).passes().0, after);
    }
}
