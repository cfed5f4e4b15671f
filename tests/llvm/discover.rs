//! `eqfold discover`

use std::fs;
use std::process::Command;

use eqfold::cost::IrSize;
use eqfold::prove::llvm_text;
use eqfold::rules::{RuleSet, Terms};
use eqfold::{Optimizer, Options};

use crate::{FOLDABLE, Folder, Run};

/// Drawn by lot from the rules on integers whose first test no other rule or reasoner solves as well.
const REMOVED: [&str; 10] = [
    "strict-by-inequality",
    "select-sink",
    "complement-across-zext",
    "three-way-resized",
    "range-check",
    "minmax-factor",
    "shift-partly-back",
    "factor-shift-masked",
    "test-shifted-right",
    "select-bit-as-offset",
];

fn eqfold(folder: &Folder, args: &str) -> Command {
    folder.command(env!("CARGO_BIN_EXE_eqfold"), args)
}

/// The first test of a rule.
fn example(rules: &RuleSet, name: &str) -> Terms {
    let family = rules.families.iter().find(|family| family.name == name).unwrap();
    let examples = rules.examples(family.span.source as usize).unwrap();
    examples.into_iter().find(|example| example.span == family.tests[0]).unwrap().terms
}

fn cost(rules: &RuleSet, removed: &[&str], code: &Terms) -> u32 {
    let mut fewer = rules.clone();
    fewer.enable_only(|_, rule| !removed.contains(&rules.families[rule.family].name.as_str()));
    Optimizer::new(fewer, Options::default())
        .simplify(code, &IrSize)
        .costs
        .map_or(u32::MAX, |(_, after)| after)
}

#[test]
fn it_finds_removed_rules_again() {
    let rules = RuleSet::built_in();
    let codes = REMOVED.map(|name| example(&rules, name));
    let function =
        |(name, code): (&&str, &Terms)| llvm_text::function(name, &code.term, code.roots[0], &[], &[]);
    let folder = Folder::with("code.ll", REMOVED.iter().zip(&codes).map(function).collect::<String>());
    eqfold(&folder, &format!("discover code.ll -o found.rules --without {}", REMOVED.join(" --without ")))
        .passes();
    for command in ["fmt --check", "test", "check"] {
        eqfold(&folder, &format!("{command} found.rules")).passes();
    }
    let extended = RuleSet::with_files(&[folder.0.path().join("found.rules")]).unwrap();
    let is_regained = |(name, code): &(&&str, &Terms)| {
        let wanted = cost(&rules, &[], code);
        assert!(cost(&rules, &REMOVED, code) > wanted, "`{name}` is not needed: draw another rule");
        cost(&extended, &REMOVED, code) <= wanted
    };
    let regained = REMOVED.iter().zip(&codes).filter(is_regained).count();
    assert!(regained >= 8, "only {regained} in\n{}", String::from_utf8_lossy(&folder.read("found.rules")));
}

/// Two instances of one rule in needless surroundings, at other widths and constants, and one fold that is known.
const TWICE: &str = "\
define i32 @\"first\\0A(rule\"(i32 %x, i32 %y) {
  %m = mul i32 %x, %y
  %l = shl nsw i32 %m, 9
  %r = ashr i32 %l, 4
  %s = udiv i32 %r, %y
  ret i32 %s
}
define <4 x i16> @second(<4 x i16> %x) {
  %l = shl nuw nsw <4 x i16> %x, splat (i16 6)
  %r = ashr <4 x i16> %l, splat (i16 2)
  ret <4 x i16> %r
}
";

#[test]
fn one_general_rule_covers_its_instances_however_the_run_went() {
    let folder = Folder::with("code.ll", [TWICE, FOLDABLE].concat());
    let discover = |jobs| eqfold(&folder, &format!("discover . --without shift --jobs {jobs}")).passes();
    let (text, progress) = discover(1);
    insta::assert_snapshot!(text);
    assert!(progress.ends_with("new rules: 1\n"), "{progress}");

    // An interrupted run leaves some of its steps, and the next one takes those as they are.
    let steps = folder.0.path().join("eqfold/discovery").read_dir().unwrap();
    let steps: Vec<_> = steps.map(|entry| entry.unwrap().path()).collect();
    let written = || steps[0].metadata().unwrap().modified().unwrap();
    let before = written();
    steps[1..].iter().for_each(|step| fs::remove_file(step).unwrap());
    assert_eq!((discover(2).0, written()), (text, before));
    assert!(steps.len() > 1 && steps.iter().all(|step| step.exists()));
}

#[test]
fn bad_input_is_one_error_and_no_file() {
    let folder = Folder::with("bad.ll", "define");
    fs::create_dir(folder.0.path().join("empty")).unwrap();
    let cases = [
        ("empty -o found.rules", "has no .ll or .bc file"),
        ("absent -o found.rules", "absent"),
        ("bad.ll -o found.rules", "bad.ll:1:"),
        ("bad.ll -o absent/found.rules", "cannot write"),
        ("bad.ll -o found.rules --without selct-sink", "did you mean `select-sink`?"),
    ];
    for (args, complaint) in cases {
        let error = eqfold(&folder, &format!("discover {args}")).fails();
        assert!(error.contains(complaint) && !folder.0.path().join("found.rules").exists(), "{error}");
    }
}
