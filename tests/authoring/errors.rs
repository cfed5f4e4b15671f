//! Each mistake in a rule file gets a message of its own, and all come at once.

use eqfold::rules::{RuleSet, Source};

fn errors(text: &str) -> String {
    let prelude = Source::built_in().into_iter().filter(|source| source.file_name() == "prelude.rules");
    RuleSet::load(prelude.chain([Source::new("mine.rules", text)]).collect()).unwrap_err().to_string()
}

#[test]
fn mistakes_in_rules() {
    insta::assert_snapshot!(errors(
        "(rule misspelt (addd ?x 0) = ?x)
(rule unbound (add ?value 0) = ?valeu)
(rule ill-typed (fadd ?x ?y) = (add ?x ?y))
(rule twice (add ?x 0) = ?x)
(rule twice (sub ?x 0) = ?x)
(rule keyword (add ?x 0) = ?x :iff true)
(rule flag (and nsw ?x ?x) = ?x)
(rule operands (sub ?x) = ?x)
(rule open-type (eq ?x 0) = (eq (zext ?x) 0))
(rule arrow (add ?x 0) -> ?x)
(rlue declaration (add ?x 0) = ?x)"
    ));
}

#[test]
fn unbalanced_parentheses() {
    assert!(errors("(rule a (add ?x 0 = ?x)").contains("this `(` is never closed"));
    assert!(errors("(rule a (add ?x 0) = ?x))").contains("this `)` closes nothing"));
}

#[test]
fn deep_nesting_is_refused() {
    assert!(
        errors(&format!("{}{}", "(".repeat(10_000), ")".repeat(10_000)))
            .contains("nested more than 200 deep")
    );
}

#[test]
fn a_definition_that_uses_itself_is_refused() {
    assert!(errors("(define (f ?x) (add (f ?x) (f ?x))) (rule a (f ?x) = ?x)").contains("too large"));
}
