//! Translation validation of hand-made rewrites.

use eqfold::ir::{Id, Node, Op, Term};
use eqfold::prove::Proof::{Proved, Refuted};
use eqfold::prove::{Candidate, Proof, Prover, Solver, refines};
use eqfold::region::Problem;
use eqfold::rules::RuleSet;

/// A problem, and a candidate over its inputs. Both must name their inputs in the same order.
fn rewrite(before: &str, after: &str) -> (Problem, Candidate) {
    let set = RuleSet::built_in();
    let (problem, after) =
        (Problem::from_terms(&set.parse_term(before).unwrap()), set.parse_term(after).unwrap().term);
    let mut candidate = Candidate::default();
    for (id, node) in after.iter() {
        match node.op {
            Op::Input => candidate.term.push(node.with_number(input(&problem, node.number()).into())),
            _ => candidate.term.push_copy(&after, id, |arg| arg),
        };
    }
    (problem, candidate)
}

fn input(problem: &Problem, number: usize) -> Id {
    problem.term.iter().find(|(_, node)| node.op == Op::Input && node.number() == number).unwrap().0
}

fn prove((problem, candidate): &(Problem, Candidate)) -> Proof {
    refines(problem, candidate, &mut Prover::new(&Solver::default())).unwrap()
}

#[test]
fn a_second_use_of_undef_needs_a_freeze() {
    let mut doubling = rewrite("(mul %x:i32 2)", "(add %x:i32 %x)");
    assert_eq!(prove(&doubling), Refuted);
    doubling.1.frozen = vec![input(&doubling.0, 0)];
    assert_eq!(prove(&doubling), Proved);
    doubling.1.frozen.clear();
    doubling.0.inputs[0].well_defined = true;
    assert_eq!(prove(&doubling), Proved);
}

#[test]
fn a_kept_condition_must_see_the_freeze_too() {
    let (problem, mut candidate) = rewrite("(select (ult %x:i8 16) (and %x 15) 0)", "(select false %x:i8 0)");
    let condition = problem.term[problem.root].arg(0);
    // The old condition takes the place of `false`.
    let mut term = Term::default();
    for (id, node) in candidate.term.iter() {
        match usize::from(id) {
            0 => term.push(Node::input(node.ty, condition.into())),
            _ => term.push_copy(&candidate.term, id, |arg| arg),
        };
    }
    (candidate.term, candidate.frozen) = (term, vec![input(&problem, 0)]);
    assert_eq!(prove(&(problem.clone(), candidate.clone())), Refuted);
    assert_eq!(prove(&(problem, Candidate { rewired: vec![condition], ..candidate })), Proved);
}

#[test]
fn uses_of_undef_may_stay_as_many() {
    assert_eq!(prove(&rewrite("(sub (add %x:i8 1) %x)", "(add (sub %x:i8 %x) 1)")), Proved);
    let lanes = "(shuffle %v:2xi8 poison (vector 1 0))";
    assert_eq!(prove(&rewrite(lanes, "(shuffle %v:2xi8 %v (vector 1 2))")), Proved);
}

#[test]
fn a_freeze_stops_poison() {
    let mut logic = rewrite("(select %p:i1 %q:i1 false)", "(and %p:i1 %q)");
    assert_eq!(prove(&logic), Refuted);
    logic.1.frozen = vec![input(&logic.0, 1)];
    assert_eq!(prove(&logic), Proved);
}

#[test]
fn facts_and_ranges_are_used() {
    assert_eq!(prove(&rewrite("(and %x:i32 15) :given (ult %x 16)", "%x:i32")), Proved);
    assert_eq!(prove(&rewrite("(and %x:i32 15) :given (ult %x 17)", "%x:i32")), Refuted);
    let mut masked = rewrite("(and %x:i32 15)", "%x:i32");
    masked.0.inputs[0].range = Some((0, 15));
    assert_eq!(prove(&masked), Proved);
    masked.0.inputs[0].range = Some((0, 16));
    assert_eq!(prove(&masked), Refuted);
}

#[test]
fn a_new_division_must_not_trap() {
    let mut merged = rewrite(
        "(add (udiv %n:i4 2) (select %p:i1 0 (sub (udiv %n 7) (udiv %n 2))))",
        "(udiv %n:i4 (select %p:i1 2 7))",
    );
    assert_eq!(prove(&merged), Refuted);
    merged.1.frozen = vec![input(&merged.0, 1)];
    assert_eq!(prove(&merged), Proved);
}
