//! The built-in rules pass their own tools.

use eqfold::rules::{RuleSet, Source};
use eqfold::{inspect, rule_tests};

#[test]
fn every_test_passes_and_every_rule_has_one() {
    let rules = RuleSet::built_in();
    let report = rule_tests::run(&rules, |_| true).unwrap();
    let failures: Vec<_> = report.failures.iter().map(|failure| failure.render(&rules.sources)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let unfired: Vec<_> = report.unfired.iter().map(|&family| &rules.families[family].name).collect();
    assert!(unfired.is_empty() && report.passed >= rules.families.len(), "{unfired:?}");
}

#[test]
fn lint_finds_nothing() {
    let rules = RuleSet::built_in();
    let findings: Vec<_> =
        inspect::lint(&rules, |_| true).iter().map(|found| found.render(&rules.sources)).collect();
    assert!(findings.is_empty(), "{}", findings.join("\n"));
}

#[test]
fn the_files_are_formatted() {
    for source in Source::built_in() {
        assert!(source.formatted().unwrap() == source.text, "run `eqfold fmt {}`", source.path);
    }
}
