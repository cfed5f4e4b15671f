//! Choices of widths and constants for a rule, and whether it holds at each, by trying it on narrow numbers.

use fastrand::Rng;

use super::conjecture::Conjecture;
use super::expr::{Expr, Widths};
use crate::ir::{Type, low_bits};
use crate::prove::interesting_bits;
use crate::synthesis::column::{Cell, POISON};

/// The widths that stand in for a rule's types, narrowest first. The first are for solving, and the
/// last few catch what goes wrong only where a constant wraps.
const STAND_INS: [[u32; 3]; 7] =
    [[4, 6, 8], [5, 10, 20], [7, 8, 9], [3, 7, 12], [2, 3, 4], [1, 2, 3], [1, 5, 6]];
/// All choices of so many bits are tried, and of more a sample.
const FEW_CONSTANT_BITS: u32 = 11;
const FEW_VALUE_BITS: u32 = 9;

#[derive(Clone, Debug)]
pub struct Case {
    /// A place in [`Space::widths`].
    pub widths: usize,
    pub symbols: Vec<Cell>,
}

pub struct Space {
    /// The first are the widths at which the rewrite was found.
    pub widths: Vec<Widths>,
    /// For each of those, tuples of values.
    tests: Vec<Vec<Vec<Cell>>>,
    /// The first is the case that was found.
    pub cases: Vec<Case>,
}

/// All tuples of these types if they have at most `few` bits, and else as many likely ones.
pub fn tuples(types: &[Type], few: u32, rng: &mut Rng) -> Vec<Vec<Cell>> {
    let bits: u32 = types.iter().map(|ty| ty.width()).sum();
    let tuple = |mut index: u128| {
        let mut tuple: Vec<Cell> = Vec::new();
        for ty in types {
            let cell = match rng.u8(0..8) {
                _ if bits <= few => index,
                0 => tuple.last().copied().unwrap_or(0),
                1..4 => rng.u128(..),
                _ => interesting_bits(rng, ty.width()),
            };
            tuple.push(cell & low_bits(ty.width()));
            index >>= ty.width();
        }
        tuple
    };
    let mut all: Vec<_> = (0..1 << bits.min(few)).map(tuple).collect();
    rng.shuffle(&mut all);
    all
}

impl Space {
    /// `symbols` are the constants that were found. The types in `open` vary.
    pub fn new(rule: &Conjecture, symbols: &[Expr], open: &[Type]) -> Space {
        let stand_in = |widths: &[u32; 3]| Widths(open.iter().copied().zip(widths.map(Type::int)).collect());
        let mut widths = vec![Widths::default()];
        widths.extend(STAND_INS.iter().filter(|_| !open.is_empty()).map(stand_in));
        let rng = &mut Rng::with_seed(0);
        let mut choices = |exprs: &[Expr], widths: &Widths, few| {
            tuples(&exprs.iter().map(|expr| widths.of(expr.ty)).collect::<Vec<_>>(), few, rng)
        };
        let values = rule.left.values();
        let tests = widths.iter().map(|widths| choices(&values, widths, FEW_VALUE_BITS)).collect();
        let found = symbols.iter().map(|symbol| symbol.evaluate(&widths[0], &[], &[])).collect();
        let mut cases = vec![Case { widths: 0, symbols: found }];
        // Tests at the true widths miss too much, and so serve only where there are no others.
        for (place, widths) in widths.iter().enumerate().skip(usize::from(!open.is_empty())) {
            let few = if place <= 1 { FEW_CONSTANT_BITS + 1 } else { FEW_CONSTANT_BITS - 1 };
            cases.extend(
                choices(symbols, widths, few).into_iter().map(|symbols| Case { widths: place, symbols }),
            );
        }
        Space { widths, tests, cases }
    }

    pub fn evaluate(&self, expr: &Expr, case: &Case) -> Cell {
        expr.evaluate(&self.widths[case.widths], &case.symbols, &[])
    }

    pub fn admits(&self, guards: &[Expr], case: &Case) -> bool {
        guards.iter().all(|guard| self.evaluate(guard, case) == 1)
    }

    /// Whether no symbol is all zeros or all ones, with which many a false rule holds.
    pub fn is_typical(&self, symbols: &[Expr], case: &Case) -> bool {
        let ones = |symbol: &Expr| low_bits(self.widths[case.widths].of(symbol.ty).width());
        symbols.iter().zip(&case.symbols).all(|(symbol, &cell)| cell != 0 && cell != ones(symbol))
    }

    /// Whether `rule` holds in `case`, or `None` if its left side is always poison there.
    pub fn holds(&self, rule: &Conjecture, case: &Case) -> Option<bool> {
        let mut holds = None;
        for (values, want) in self.results(rule, case) {
            holds = Some(rule.right.evaluate(&self.widths[case.widths], &case.symbols, values) == want);
            if holds == Some(false) {
                break;
            }
        }
        holds
    }

    /// Each test that applies, with what the left side gives.
    pub fn results<'s>(
        &'s self,
        rule: &'s Conjecture,
        case: &'s Case,
    ) -> impl Iterator<Item = (&'s [Cell], Cell)> {
        let run = move |expr: &Expr, values: &[Cell]| {
            expr.evaluate(&self.widths[case.widths], &case.symbols, values)
        };
        let tests = self.tests[case.widths]
            .iter()
            .filter(move |values| rule.given.iter().all(|given| run(given, values) == 1));
        tests.map(move |values| (&values[..], run(&rule.left, values))).filter(|&(_, want)| want != POISON)
    }
}
