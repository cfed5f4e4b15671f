//! The plugin in opt, clang and lld.

use std::process::Command;
use std::sync::LazyLock;

use eqfold::llvm::Config;

use crate::{FOLDABLE, Folder, Run};

/// `cargo test` builds no shared library of its own accord.
static PLUGIN: LazyLock<String> = LazyLock::new(|| {
    let profile = if cfg!(debug_assertions) { "dev" } else { "release" };
    Command::new(env!("CARGO")).args(["build", "--package", "eqfold-pass", "--profile", profile]).passes();
    Command::new(env!("CARGO_BIN_EXE_eqfold")).args(["doctor", "--plugin"]).passes().0.trim_end().into()
});

/// Only a rule that is false makes this return 0, which shows that the pass has run.
const PROGRAM: &str = "volatile unsigned n = 6;\nint main(void) {\n  return n / n;\n}\n";
const FALSE_RULE: &str = "(rule wishful (udiv ?x ?y) => 0)";

fn tool(folder: &Folder, program: &str, load: &str, args: &str) -> Command {
    let mut command = folder.command(program, "");
    command.arg(format!("{load}={}", *PLUGIN)).args(args.split_whitespace());
    command
}

pub fn opt(folder: &Folder, args: &str) -> Command {
    tool(folder, "opt-22", "-load-pass-plugin", args)
}

fn clang(folder: &Folder, args: &str) -> Command {
    tool(folder, "clang-22", "-fpass-plugin", args)
}

fn program() -> Folder {
    let folder = Folder::with("main.c", PROGRAM);
    folder.write("false.rules", FALSE_RULE);
    folder
}

const USE_FALSE_RULE: &str = "-mllvm -eqfold-rules=false.rules -mllvm -eqfold-unchecked";

#[test]
fn it_gives_the_same_ir_as_the_command_line_and_says_nothing() {
    let folder = Folder::with("in.ll", "");
    folder.command("llvm-stress-22", "-seed=2 -size=500 -o in.ll").passes();
    let through_plugin =
        opt(&folder, "-S in.ll -passes=eqfold<effort=fast;jobs=2> -verify-analysis-invalidation").passes();
    assert_eq!(through_plugin, folder.opt("in.ll --effort fast").passes());
}

#[test]
fn parameters_override_flags() {
    let folder = Folder::with("in.ll", FOLDABLE);
    let (after, _) = opt(&folder, "-S in.ll -eqfold-limit=0 -passes=eqfold<limit=1>").passes();
    assert!(after.contains("ret i8 %x") && after.contains("ret i8 %w"), "{after}");
}

#[test]
fn the_environment_may_space_its_options_and_a_flag_trusts_costs() {
    let folder = Folder::with("in.ll", FOLDABLE);
    let mut opt = opt(&folder, "-S in.ll -eqfold-trust-costs -passes=eqfold");
    let (after, _) = opt.env("EQFOLD_OPTIONS", "effort=fast; skip=g; ").passes();
    assert!(after.contains("ret i8 %x") && after.contains("ret i8 %w"), "{after}");
}

#[test]
fn each_parameter_is_also_a_flag() {
    let (help, _) = opt(&Folder::with("in.ll", ""), "--help").passes();
    let options = <Config as clap::Args>::augment_args(clap::Command::new("eqfold"));
    for name in options.get_arguments().filter_map(clap::Arg::get_long) {
        let flag = format!("--eqfold-{name}");
        assert!(help.split([' ', '=', '[']).any(|word| word == flag), "there is no {flag}");
    }
}

#[test]
fn a_bad_parameter_is_an_error() {
    let folder = Folder::with("in.ll", FOLDABLE);
    let errors =
        ["effort=some", "speed"].map(|bad| opt(&folder, &format!("-S in.ll -passes=eqfold<{bad}>")).fails());
    insta::assert_snapshot!(errors.concat());
}

#[test]
fn it_runs_in_clang_unless_at_o0() {
    let folder = program();
    for (level, result) in [("-O0", 1), ("-O1", 0), ("-O3", 0), ("-Oz", 0)] {
        clang(&folder, &format!("{level} {USE_FALSE_RULE} main.c -o main")).passes();
        assert_eq!(
            Command::new(folder.0.path().join("main")).status().unwrap().code(),
            Some(result),
            "{level}"
        );
    }
}

#[test]
fn it_runs_after_link_time_optimization() {
    let folder = program();
    for lto in ["-flto", "-flto=thin"] {
        let mut link = tool(
            &folder,
            "clang-22",
            "-Wl,--load-pass-plugin",
            &format!("-O2 {lto} -fuse-ld=lld main.c -o main"),
        );
        link.env("EQFOLD_OPTIONS", "rules=false.rules;unchecked").passes();
        Command::new(folder.0.path().join("main")).passes();
    }
}

#[test]
fn remarks_name_the_line_and_the_rule() {
    let (_, remarks) = clang(&program(), &format!("-O2 -Rpass=eqfold {USE_FALSE_RULE} -c main.c")).passes();
    assert!(
        remarks.starts_with("main.c:3:12: remark: cost ") && remarks.contains(" -> 0 by wishful"),
        "{remarks}"
    );
}

#[test]
fn a_false_rule_stops_the_build() {
    let error = clang(&program(), "-O2 -mllvm -eqfold-rules=false.rules -c main.c").fails();
    assert!(error.starts_with("error: eqfold: false.rules:1: `wishful`"), "{error}");
}
