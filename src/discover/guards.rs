//! Infers the conditions on a rule's constants that keep out each case in which it fails.

use rustc_hash::FxHashSet;

use super::cases::Case;
use super::expr::{Expr, Kind, Word};
use super::formulas::{Vocabulary, merit};
use crate::ir::Op::*;
use crate::ir::{Node, Op, Type};
use crate::synthesis::COMPARISONS;
use crate::synthesis::column::{Cell, POISON, apply_to_cells};

const MOST_GUARDS: usize = 3;
/// Guards are chosen by so many of the cases in which the rule holds, and of those in which it fails.
const GOOD_CASES: usize = 128;
const BAD_CASES: usize = 640;
/// So many times, the bad cases that slip through are added to those.
const ROUNDS: usize = 3;
/// The hundredths of the good cases that each guard of one attempt has to let in.
const SHARES: [usize; 6] = [100, 90, 70, 50, 30, 10];

/// A condition, and the cases in which it is true.
struct Test {
    guard: Expr,
    operations: usize,
    good: u128,
    bad: Vec<bool>,
}

fn spread<'a>(cases: &[&'a Case], count: usize) -> Vec<&'a Case> {
    cases.iter().step_by(cases.len().div_ceil(count).max(1)).copied().collect()
}

impl Vocabulary<'_> {
    /// Lists of guards that let in the case that was found and none of `bad`, best first.
    pub fn guards(&self, types: &[Type], good: &[&Case], bad: &[&Case]) -> Vec<Vec<Expr>> {
        if bad.is_empty() {
            return vec![Vec::new()];
        }
        let (good, mut chosen) = (spread(good, GOOD_CASES), spread(bad, BAD_CASES));
        // The widths with the fewest cases are those where most goes wrong.
        chosen.extend(bad.iter().rev().take(BAD_CASES / 8));
        for _ in 0..ROUNDS {
            let tests = self.tests(types, &good, &chosen);
            let mut lists: Vec<_> =
                SHARES.iter().filter_map(|&share| cover(&tests, good.len(), share)).collect();
            lists.sort_by_key(|&(merit, _)| std::cmp::Reverse(merit));
            lists.dedup();
            let lists = lists.into_iter().map(|(_, guards)| guards);
            let (tight, leaky): (Vec<_>, Vec<_>) =
                lists.partition(|guards| !bad.iter().any(|case| self.space.admits(guards, case)));
            if !tight.is_empty() || leaky.is_empty() {
                return tight;
            }
            chosen.extend(
                leaky
                    .iter()
                    .flat_map(|guards| bad.iter().filter(|case| self.space.admits(guards, case)).take(32)),
            );
        }
        Vec::new()
    }

    /// The conditions that hold in the case that was found, simplest first.
    fn tests(&self, types: &[Type], good: &[&Case], bad: &[&Case]) -> Vec<Test> {
        let cases: Vec<&Case> = [&self.space.cases[0]].iter().chain(good).chain(bad).copied().collect();
        let column =
            |expr: &Expr| cases.iter().map(|case| self.space.evaluate(expr, case)).collect::<Vec<Cell>>();
        let mut tests = Vec::new();
        let mut add = |is_true: &dyn Fn(usize) -> bool, operations, guard: &dyn Fn() -> Expr| {
            let admitted =
                || (0..good.len()).fold(0, |set, place| set | u128::from(is_true(1 + place)) << place);
            let admitted: u128 = if is_true(0) { admitted() } else { 0 };
            if admitted.count_ones() as usize * 100 >= good.len().max(1) * SHARES[SHARES.len() - 1] {
                let bad = (1 + good.len()..cases.len()).map(is_true).collect();
                tests.push(Test { guard: guard(), operations, good: admitted, bad });
            }
        };
        for &ty in types {
            let widths: Vec<Type> = cases.iter().map(|case| self.space.widths[case.widths].of(ty)).collect();
            let (leaves, terms) = (self.leaves(ty).len(), self.terms(ty));
            let columns: Vec<_> = terms.iter().map(|(term, _)| (term, column(term))).collect();
            for least in (1..8).filter(|_| !self.open.is_empty()) {
                let guard = Expr::apply(Ult, [&Expr::int(ty, least), &Expr::word(ty, Word::Width)]);
                add(&|at| self.space.evaluate(&guard, cases[at]) == 1, 1, &|| guard.clone());
            }
            // Any other condition without a symbol would only say that in a roundabout way.
            let is_width = |expr: &&Expr| matches!(expr.kind, Kind::Word(Word::WidthOf(_)));
            let is_telling = |expr: &Expr| expr.has_symbol() || expr.nodes().iter().any(is_width);
            for (term, cells) in columns.iter().filter(|(term, _)| is_telling(term)) {
                for guard in properties(term) {
                    add(&|at| self.space.evaluate(&guard, cases[at]) == 1, term.operations() + 1, &|| {
                        guard.clone()
                    });
                }
                for (leaf, others) in &columns[..leaves] {
                    let operations = 1 + term.operations() + leaf.operations();
                    for (a, xs, b, ys) in [(term, cells, leaf, others), (leaf, others, term, cells)] {
                        let compare = |op: Op, at: usize| {
                            let args = [xs[at], ys[at]].map(|cell| (cell, widths[at]));
                            apply_to_cells(&Node::bare(op, Type::BOOL), widths[at], &args)
                        };
                        for op in COMPARISONS {
                            add(&|at| compare(op, at) == 1, operations, &|| Expr::apply(op, [a, b]));
                        }
                        let [zero, ones] = [0, -1].map(|number| Expr::int(ty, number));
                        let is_defined = |at: usize| xs[at] != POISON && ys[at] != POISON;
                        let is_zero = |b: &Expr| Expr::apply(Eq, [&Expr::apply(And, [a, b]), &zero]);
                        if (a.has_symbol() || a.number() == Some(1)) && b.has_symbol() {
                            add(&|at| is_defined(at) && xs[at] & ys[at] == 0, operations, &|| is_zero(b));
                            add(&|at| is_defined(at) && xs[at] & !ys[at] == 0, operations, &|| {
                                is_zero(&Expr::apply(Xor, [b, &ones]))
                            });
                        }
                    }
                }
            }
        }
        tests.sort_by_key(|test| test.operations);
        let mut seen = FxHashSet::default();
        tests.retain(|test| test.bad.contains(&false) && seen.insert((test.good, test.bad.clone())));
        tests
    }
}

/// That `term` is a power of two or a mask, and that its operation does not wrap.
fn properties(term: &Expr) -> Vec<Expr> {
    let [zero, one] = [0, 1].map(|number| Expr::int(term.ty, number));
    let mut all = vec![
        Expr::apply(Eq, [&Expr::apply(Ctpop, [term]), &one]),
        Expr::apply(Eq, [&Expr::apply(And, [term, &Expr::apply(Add, [term, &one])]), &zero]),
    ];
    let overflows: &[Op] = match term.op() {
        Some(Add) => &[UAddOverflows, SAddOverflows],
        Some(Sub) => &[SSubOverflows],
        Some(Mul) => &[UMulOverflows, SMulOverflows],
        _ => &[],
    };
    for &op in overflows {
        let wraps = Expr { ty: Type::BOOL, ..Expr::apply(op, [&term.args()[0], &term.args()[1]]) };
        all.push(Expr::apply(Xor, [&wraps, &Expr::int(Type::BOOL, 1)]));
    }
    all.retain(Expr::has_symbol);
    all
}

/// Takes the test that keeps out most of the bad cases until none is left. With the merit of the list.
fn cover(tests: &[Test], good: usize, share: usize) -> Option<(usize, Vec<Expr>)> {
    let (mut admitted, mut chosen) = (u128::MAX, Vec::<&Test>::new());
    let mut left: Vec<usize> = (0..tests.first()?.bad.len()).collect();
    while !left.is_empty() {
        let kept = |test: &Test| (test.good & admitted).count_ones() as usize;
        let able = tests.iter().filter(|test| kept(test) * 100 >= good * share);
        let best = able.min_by_key(|test| {
            let stopped = left.iter().filter(|&&place| !test.bad[place]).count();
            // One guard that finishes is worth more than two that nearly do.
            let worth = if stopped == left.len() { 2 * stopped } else { stopped };
            std::cmp::Reverse(merit(worth * kept(test), test.operations))
        });
        let best = best.filter(|_| chosen.len() < MOST_GUARDS)?;
        admitted &= best.good;
        left.retain(|&place| best.bad[place]);
        chosen.push(best);
    }
    let operations = chosen.iter().map(|test| test.operations + 1).sum();
    Some((
        merit(admitted.count_ones() as usize, operations),
        chosen.iter().map(|test| test.guard.clone()).collect(),
    ))
}
