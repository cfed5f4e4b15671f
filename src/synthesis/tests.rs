//! Synthesis alone, with no rule to help it.

use super::Synthesizer;
use crate::cache::Cache;
use crate::cost::IrSize;
use crate::ir::Op;
use crate::prove::Solver;
use crate::region::Problem;
use crate::rules::RuleSet;

fn synthesize(text: &str) -> String {
    let terms = RuleSet::built_in().parse_term(text).unwrap();
    let (problem, synthesizer) =
        (Problem::from_terms(&terms), Synthesizer::new(Solver::default(), Cache(None)).unwrap());
    let Some(solution) = synthesizer.improve(&problem, &IrSize, None).unwrap() else {
        return "nothing".into();
    };
    let (term, root) = solution.inlined(&problem);
    let name = |id| (term[id].op == Op::Input).then(|| terms.names[term[id].number()].clone());
    term.display(root, &name).to_string()
}

fn table(terms: &[&str]) -> String {
    terms.iter().map(|term| format!("{term}\n  => {}\n", synthesize(term))).collect()
}

#[test]
fn each_way_of_searching_finds_its_term() {
    let found = table(&[
        // The bank, and a fact.
        "(sub (or %x:i32 %y) (xor %x %y))",
        "(ult (udiv %u:i8 %d) %n) :given (ult %u %n)",
        "(eq %u:i32 %v) :given (eq %u (add %v 5))",
        // Constants that the term does not have.
        "(add (mul %x:i32 1000) (shl %x 5))",
        "(ugt (mul nuw %x:i16 %x) 1000)",
        "(or (or (eq %x:i32 9) (eq %x 13)) (or (eq %x 11) (eq %x 15)))",
        "(or (or (eq %x:i32 70) (eq %x 72)) (eq %x 71))",
        "(sub (add %v:2xi8 (vector 1 2)) (vector 7 4))",
        // From the goal down.
        "(shl (zext i32 (and (lshr %n:i16 3) 31)) 20)",
        "(select (or %p:i1 %q) (select (and (not %p) %q) %u:i32 %v) %w)",
        "(ptradd (ptradd %p:ptr 24) (select %c:i1 (the i64 8) 40))",
        // Lanes.
        "(bitcast 4xi16 (extract (bitcast 2xi64 %v:8xi16) 1))",
        "(reduce.or (shl (zext i32 %v:4xi8) (vector 0 8 16 24)))",
        // A node below the root, where the root shows it.
        "(add (mul %a:i16 %b) (select (ult %s 16) (shl %v (umin %s 15)) %w))",
    ]);
    insta::assert_snapshot!(found);
}

#[test]
fn what_only_passes_the_tests_is_not_taken() {
    // One value in four billion tells these from a constant and from `%x`.
    assert_eq!(synthesize("(eq (xor (bswap %x:i32) 0x1badcafe) 0x600df00d)"), "(eq %x -214261637)");
    assert_eq!(synthesize("(select (eq (bswap %x:i32) 0x1badcafe) %y %x)").matches("%y").count(), 1);
    assert_eq!(synthesize("(add (mul %x:i32 %y) %z)"), "nothing");
}

#[test]
fn poison_and_undef_are_frozen_where_they_would_show() {
    // The select hides poison in `%y`.
    let hidden = synthesize("(select (eq %x:i8 0) 0 (and %x %y))");
    assert!(hidden.contains("(freeze %y)") && hidden.starts_with("(and"), "{hidden}");
    // Both uses have to see one value.
    assert_eq!(synthesize("(or (shl %x:i8 3) (lshr %x 5))"), "(fshl (freeze %x) (freeze %x) 3)");
}

#[test]
fn no_division_is_made_that_could_trap() {
    // Where `%d` is zero the quotient is not chosen, but a bare division would still run.
    let guarded = synthesize("(select (eq %d:i8 0) poison (udiv %x (umax %d 1)))");
    assert!(guarded.contains("umax"), "{guarded}");
}
