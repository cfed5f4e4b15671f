//! `eqfold check`, `eqfold fuzz`, and the options of `eqfold opt` that prove.

use std::fs;
use std::process::Command;

use tempfile::TempDir;

const WRONG: &str = "(rule wrong (udiv (add * ?x ?y) ?y) => ?x)";
const MODULE: &str = "define i8 @wrong(i8 %x, i8 %y) {\n %s = add i8 %x, %y\n %r = udiv i8 %s, %y\n ret i8 %r\n}\n\
    define i8 @right(i8 %x, i8 %y) {\n %s = xor i8 %x, %y\n %r = xor i8 %s, %y\n ret i8 %r\n}\n";

/// A folder with `my.rules` and `in.ll`, which is also where verdicts are kept.
struct Desk(TempDir);

impl Desk {
    fn new(rules: &str) -> Desk {
        let desk = Desk(TempDir::new().unwrap());
        fs::write(desk.0.path().join("my.rules"), rules).unwrap();
        fs::write(desk.0.path().join("in.ll"), MODULE).unwrap();
        desk
    }

    /// Whether it succeeded, and all that it printed.
    fn run_with_path(&self, args: &str, path: &str) -> (bool, String) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eqfold"));
        command
            .args(args.split(' '))
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.0.path())
            .env("PATH", path);
        let output = command.output().unwrap();
        (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    }

    fn run(&self, args: &str) -> (bool, String) {
        self.run_with_path(args, &std::env::var("PATH").unwrap())
    }
}

#[test]
fn a_refuted_rule_shows_every_value_and_can_be_saved() {
    let desk = Desk::new("(rule regroup (add * (add * ?x ?y) ?z) => (add * ?x (add * ?y ?z)))");
    let (passed, text) = desk.run("check my.rules --save faults");
    assert!(!passed);
    insta::assert_snapshot!(
        text.split("\nwidth")
            .next()
            .unwrap()
            .lines()
            .filter(|line| !line.contains("by width"))
            .collect::<Vec<_>>()
            .join("\n")
    );
    assert!(desk.run("opt faults/1-regroup.ll").1.contains("@tgt"));
}

#[test]
fn a_verdict_is_kept_until_the_rule_changes() {
    let desk = Desk::new("(rule sum (add (and ?x ?y) (or ?x ?y)) = (add ?x ?y))");
    let first = desk.run("check my.rules");
    assert!(first.0, "{}", first.1);
    assert_eq!(desk.run_with_path("check my.rules", ""), first);
    fs::write(desk.0.path().join("my.rules"), "(rule sum (sub (or ?x ?y) (and ?x ?y)) = (xor ?x ?y))")
        .unwrap();
    let (passed, text) = desk.run_with_path("check my.rules", "");
    assert!(!passed && text.starts_with("error: cannot run the SMT solver `z3`"), "{text}");
}

#[test]
fn a_refuted_rule_stops_the_optimizer_unless_it_is_unchecked() {
    let desk = Desk::new(WRONG);
    let (passed, text) = desk.run("opt in.ll --rules my.rules -o out.ll");
    assert!(!passed && text.contains("my.rules:1: `wrong` is refuted"), "{text}");
    assert!(!desk.0.path().join("out.ll").exists());
    let (passed, text) = desk.run("opt in.ll --rules my.rules --unchecked");
    assert!(passed && !text.contains("udiv"), "{text}");
}

#[test]
fn verify_keeps_what_it_cannot_prove() {
    let (passed, text) = Desk::new(WRONG).run("opt in.ll --rules my.rules --unchecked --verify");
    assert!(passed && text.contains("udiv") && !text.contains("xor"), "{text}");
}

#[test]
fn the_fuzzer_finds_a_wrong_rule_and_shrinks_the_function() {
    let (passed, text) = Desk::new(WRONG).run("fuzz --rules my.rules -n 50");
    let instructions = text.lines().filter(|line| line.starts_with("  %")).count();
    assert!(!passed && text.contains("miscompile") && (1..=3).contains(&instructions), "{text}");
    assert!(text.lines().next().unwrap().ends_with(" --rules \"my.rules\" --unchecked"), "{text}");
}

#[test]
fn a_missing_solver_is_not_a_fault_that_the_fuzzer_found() {
    let (passed, text) = Desk::new("").run_with_path("fuzz --verify -n 50", "");
    assert!(!passed && text.starts_with("error: cannot run the SMT solver `z3`"), "{text}");
}

#[test]
fn the_fuzzer_repeats_itself_on_any_number_of_threads() {
    let desk = Desk::new("");
    let alone = desk.run("fuzz -n 150 --seed 7 -j1");
    assert!(alone.0 && alone.1.contains("150 functions"), "{}", alone.1);
    assert_eq!(desk.run("fuzz -n 150 --seed 7 -j3"), alone);
}
