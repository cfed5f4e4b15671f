//! Verdicts on single rules.

use eqfold::prove::{Checker, Depth, Failure, PROVED_WIDTHS, Status, Verdict};
use eqfold::rules::{RuleSet, Source};

/// The verdict on each rule in `text`, by name.
fn check(text: &str, depth: Depth) -> Vec<(String, Verdict)> {
    let mut sources = Source::built_in();
    sources.retain(|source| source.file_name() == "prelude.rules");
    sources.push(Source::new("test.rules", text));
    let set = RuleSet::load(sources).unwrap_or_else(|error| panic!("{error}"));
    let checker = Checker { depth, cache: Default::default(), ..Checker::default() };
    set.rules.iter().map(|rule| (set.name(rule), checker.check(rule).unwrap())).collect()
}

fn verdict(rule: &str) -> Verdict {
    check(&format!("(rule it {rule})"), Depth::Full { patience: 1 }).remove(0).1
}

fn widths(verdict: &Verdict, status: Status) -> Vec<u32> {
    verdict.widths_that_are(status).collect()
}

#[test]
fn every_trap_is_refuted() {
    for (name, verdict) in check(include_str!("traps.rules"), Depth::Full { patience: 1 }) {
        assert_eq!(verdict.failure(), Some(Failure::Refuted), "{name}");
        let module = verdict.counterexample.unwrap().llvm;
        eqfold::llvm::Module::parse(&name, module.into(), None).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn flags_mean_what_the_language_reference_says() {
    for (name, verdict) in check(include_str!("flags.rules"), Depth::Quick) {
        assert_eq!(verdict.failure(), None, "{name}");
    }
}

#[test]
fn an_ordinary_rule_is_proved_at_every_width() {
    let verdict = verdict("(add (and ?x ?y) (or ?x ?y)) = (add ?x ?y)");
    assert_eq!((widths(&verdict, Status::Proved), verdict.failure()), (PROVED_WIDTHS.to_vec(), None));
}

#[test]
fn a_fault_at_one_value_of_a_wide_type_is_found() {
    let verdict = verdict("(eq (xor ?x:i64 ?y) 0x123456789abcdef) => (eq (xor ?x ?y) 0x123456789abcdee)");
    assert_eq!(widths(&verdict, Status::Refuted), [64]);
}

#[test]
fn a_fault_at_a_width_that_is_only_tested_is_found() {
    let verdict = verdict("(xor ?x:T ?x) => (resize (eq (width T) 77))");
    assert_eq!(widths(&verdict, Status::Refuted), [77]);
}

#[test]
fn a_timeout_is_not_a_proof() {
    let verdict = verdict("(sub ?x (mul (udiv ?x ?y) ?y)) => (urem ?x ?y)");
    assert_eq!(widths(&verdict, Status::Proved), [1, 2, 3, 4, 5, 6, 7, 8]);
    assert_eq!((widths(&verdict, Status::TimedOut), verdict.failure()), (vec![16], None));
}

#[test]
fn a_rule_that_the_solver_cannot_state_is_proved_nowhere() {
    assert_eq!(verdict("(frem (frem ?x ?y) ?y) => (frem ?x ?y)").failure(), Some(Failure::ProvedNowhere));
}

#[test]
fn a_guard_that_never_holds_fails() {
    let rule = "(add ?x #c) => ?x :if (ult #c (lshr #c 1))";
    assert_eq!(verdict(rule).failure(), Some(Failure::NeverApplies));
}

#[test]
fn a_refining_rule_may_make_an_open_choice() {
    assert_eq!(verdict("(fadd ?x:f16 -0.0) => ?x").failure(), None);
    assert_eq!(verdict("(fadd nsz ?x:f16 0.0) => ?x").failure(), None);
    assert_eq!(verdict("(fadd ?x:f16 0.0) => ?x").failure(), Some(Failure::Refuted));
}

#[test]
fn only_an_exact_rule_is_said_to_seem_so() {
    assert!(verdict("(xor (not ?x) ?y) => (not (xor ?x ?y))").seems_exact);
    assert!(!verdict("(sub (add ?x ?y) ?y) => ?x").seems_exact);
}
