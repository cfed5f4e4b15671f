//! Rule files as people save them, and the commands that need no module.

use crate::Desk;

const CLEAN: &str = "; Parité, naïvely.
(rule parity
  (and (urem ?x 6) 1) => (and ?x 1) ; trailing
  ; on its own line
  :if (ne ?x 0)
  :test (gives (and (urem %x:i8 6) 1) (and %x 1) :given (ne %x 0)))
";

#[test]
fn every_way_of_saving_reads_and_formats_the_same() {
    let ways = [
        CLEAN.replace('\n', "\r\n"),
        format!("\u{feff}{}", CLEAN.trim_end()),
        CLEAN.replace("  ", "\t"),
        CLEAN.trim_end().to_owned(),
    ];
    for text in ways {
        let desk = Desk::with(&[("mine.rules", &text)]);
        assert_eq!(
            desk.run("eqfold test mine.rules"),
            (true, "1 passed, 0 failed, 0 rules untested\n".to_owned())
        );
        assert!(!desk.run("eqfold fmt --check mine.rules").0);
        assert_eq!(desk.read("mine.rules"), text);
        assert!(desk.run("eqfold fmt mine.rules").0);
        assert_eq!(desk.read("mine.rules"), CLEAN);
    }
}

#[test]
fn fmt_leaves_a_broken_file_alone() {
    for (name, text) in [("mine.rules", "(rule   a ("), ("main.c", "int main(void) { return 0; }")] {
        let desk = Desk::with(&[(name, text)]);
        assert!(!desk.run(&format!("eqfold fmt {name}")).0);
        assert_eq!(desk.read(name), text);
    }
}

#[test]
fn a_file_past_the_limit_is_not_read_to_its_end() {
    let (succeeded, output) = Desk::with(&[]).run("eqfold test /dev/zero");
    assert!(!succeeded && output.starts_with("error: cannot read /dev/zero: it is over 4 MiB"), "{output}");
}

#[test]
fn fmt_puts_no_code_behind_a_comment() {
    let desk = Desk::with(&[("mine.rules", "(rule a ( ; one\nadd ?x 0 ; two\n) = ; three\n?x ; four\n)")]);
    assert!(
        desk.run(
            "eqfold fmt mine.rules && eqfold fmt --check mine.rules && eqfold rules a --rules mine.rules"
        )
        .0
    );
    assert_eq!(desk.read("mine.rules").matches(';').count(), 4);
}

#[test]
fn test_reports_failures_and_untested_rules() {
    let text = "(rule a (and (urem ?x 6) 1) => (and ?x 1) :test (gives (and (urem %x:i8 7) 1) (and %x 1)))";
    let (succeeded, output) = Desk::with(&[("mine.rules", text)]).run("eqfold test mine.rules");
    assert!(
        !succeeded && output.contains("does not fire here") && output.contains("no test fires `a`"),
        "{output}"
    );
}

#[test]
fn lint_finds_repeats_derivations_and_blow_ups() {
    let text = "(rule first (fshl ?x (mul ?y ?z) (ctpop ?z)) => ?x)
(rule again (fshl ?a (mul ?c ?b) (ctpop ?b)) => ?a)
(rule derived (bswap (bswap (bitreverse (bitreverse ?x)))) = ?x)
(rule endless (add ?x ?y) = (add (xor ?x ?y) (shl (and ?x ?y) 1)))";
    let (succeeded, output) = Desk::with(&[("mine.rules", text)]).run("eqfold lint mine.rules");
    for finding in
        ["`again` repeats `first`", "`derived` follows from other rules", "`endless` feeds a blow-up"]
    {
        assert!(!succeeded && output.contains(finding), "{output}");
    }
}

#[test]
fn rules_lists_shows_and_suggests() {
    let desk = Desk::with(&[("mine.rules", CLEAN)]);
    assert_eq!(desk.run("eqfold rules --rules mine.rules --tag mine").1, "parity  mine.rules:2\n");
    assert!(desk.run("eqfold rules --rules mine.rules parity").1.contains("; on its own line"));
    assert!(desk.run("eqfold rules --rules mine.rules partiy").1.contains("did you mean `parity`?"));
    assert!(desk.run("eqfold rules parity").1.contains("--rules adds yours"));
    assert!(desk.run("eqfold rules --tag selct").1.contains("did you mean `select`?"));
}

#[test]
fn a_file_replaces_the_built_in_one_of_its_name() {
    let desk = Desk::with(&[("compare.rules", "")]);
    assert!(desk.run("eqfold rules compare-not").0);
    assert!(!desk.run("eqfold rules compare-not --rules compare.rules").0);
}

#[test]
fn simplify_proves_a_users_rules_first() {
    let desk = Desk::with(&[("mine.rules", "(rule wrong (add ?x ?y) => ?x)")]);
    let command = "eqfold simplify '(add %x:i8 %y)' --rules mine.rules";
    assert!(matches!(desk.run(command), (false, output) if output.contains("`wrong` is refuted")));
    assert!(matches!(desk.run(&format!("{command} --unchecked")), (true, output) if !output.contains("add")));
}
