//! Small formulas over a rule's constants: for the constants of its right side, and for its guards.

use rustc_hash::FxHashSet;

use super::cases::{Case, Space, tuples};
use super::conjecture::Conjecture;
use super::expr::{Expr, Kind, Word};
use crate::ir::Op::*;
use crate::ir::{Flags, Node, Op, Type};
use crate::synthesis::column::{Cell, POISON, apply_to_cells};

/// The first few may also join two operations.
const BINARY: [Op; 12] = [Xor, Add, Sub, And, Or, Shl, LShr, AShr, Mul, UDiv, SDiv, URem];
const JOINING: usize = 5;
/// These would let a formula or a guard be one thing in some cases and another in the rest.
const EXTREMES: [Op; 4] = [UMin, UMax, SMin, SMax];
const MOST_JOINED: usize = 400;
/// The cases that tell two formulas apart.
const PROBES: usize = 40;
/// The cases in which the right side's constants are solved for, and the most bits that those may have.
const SOLVED_CASES: usize = 160;
const MOST_SOLVED_BITS: u32 = 12;
/// So many formulas for each constant are tried together.
const SHORT_LIST: usize = 4;

/// A formula, and what it is in the case that was found.
pub type Formula = (Expr, Cell);

pub struct Vocabulary<'a> {
    pub space: &'a Space,
    /// Each as a symbol, with its type.
    pub symbols: &'a [Expr],
    pub open: &'a [Type],
}

impl Vocabulary<'_> {
    fn formula(&self, expr: Expr) -> Formula {
        let found = self.space.evaluate(&expr, &self.space.cases[0]);
        (expr, found)
    }

    fn typical_cases(&self) -> impl Iterator<Item = &Case> {
        self.space.cases.iter().filter(|case| self.space.is_typical(self.symbols, case))
    }

    fn distinct(&self, formulas: impl IntoIterator<Item = Formula>) -> Vec<Formula> {
        let cases = &self.space.cases;
        let probes: Vec<&Case> = cases.iter().step_by(cases.len().div_ceil(PROBES)).collect();
        let mut seen = FxHashSet::default();
        let is_new = |(expr, found): &Formula| {
            *found != POISON
                && seen.insert(probes.iter().map(|case| self.space.evaluate(expr, case)).collect::<Vec<_>>())
        };
        formulas.into_iter().filter(is_new).collect()
    }

    /// The symbols and the numbers that have a name.
    pub fn leaves(&self, ty: Type) -> Vec<Formula> {
        let resized = |symbol: &Expr| {
            let ops: &[Op] = match symbol.ty.width().cmp(&ty.width()) {
                std::cmp::Ordering::Equal => return vec![symbol.clone()],
                std::cmp::Ordering::Less => &[ZExt, SExt],
                std::cmp::Ordering::Greater => &[Trunc],
            };
            ops.iter()
                .map(|&op| Expr { ty, kind: Kind::Apply(op, Flags::NONE, vec![symbol.clone()]) })
                .collect()
        };
        let numbers = [0, 1, -1].map(|number| Expr::int(ty, number));
        let words = words(ty, self.open).into_iter().map(|word| Expr::word(ty, word));
        let leaves = self.symbols.iter().flat_map(resized).chain(numbers).chain(words);
        self.distinct(leaves.map(|leaf| self.formula(leaf)))
    }

    /// The leaves, and then each operation on them.
    pub fn terms(&self, ty: Type) -> Vec<Formula> {
        let (leaves, ones) = (self.leaves(ty), Expr::int(ty, -1));
        let is_width = |leaf: &Expr| matches!(leaf.kind, Kind::Word(Word::Width | Word::WidthOf(_)));
        let mut terms = Vec::new();
        for (a, _) in leaves.iter().filter(|(a, _)| a.has_symbol() || is_width(a)) {
            terms.extend(
                [Cttz, Ctlz, Ctpop].iter().filter(|_| a.has_symbol()).map(|&op| Expr::apply(op, [a])),
            );
            terms.push(Expr::apply(Xor, [&Expr::apply(Shl, [&ones, a]), &ones]));
            for (op, (b, _)) in BINARY.iter().flat_map(|&op| leaves.iter().map(move |b| (op, b))) {
                if a.has_symbol() || matches!(op, Add | Sub | Shl) && !b.has_symbol() {
                    terms.extend([[a, b], [b, a]].map(|args| Expr::apply(op, args)));
                }
            }
        }
        terms.sort_by_key(Expr::operations);
        self.distinct(leaves.into_iter().chain(terms.into_iter().map(|term| self.formula(term))))
    }

    /// The formulas that are `literal` in the case that was found, simplest first.
    fn spellings(&self, literal: &Expr) -> Vec<Expr> {
        let (ty, wanted) = (literal.ty, self.formula(literal.clone()).1);
        let (leaves, terms) = (self.leaves(ty), self.terms(ty));
        let mut found: Vec<Expr> =
            terms.iter().filter(|term| term.1 == wanted).map(|term| term.0.clone()).collect();
        found.push(literal.clone());
        let mut join = |op: Op, (a, x): &Formula, (b, y): &Formula| {
            if apply_to_cells(&Node::bare(op, ty), ty, &[(*x, ty), (*y, ty)]) == wanted {
                found.push(Expr::apply(op, [a, b]));
            }
        };
        let symbolic = |formulas: &'_ [Formula]| {
            formulas.iter().filter(|term| term.0.has_symbol()).cloned().collect::<Vec<_>>()
        };
        let (symbols, operations) = (symbolic(&leaves), symbolic(&terms[leaves.len()..]));
        for (a, b) in pairs(&symbols, &symbols) {
            EXTREMES.into_iter().for_each(|op| join(op, a, b));
        }
        for ((a, b), op) in pairs(&operations, &leaves).flat_map(|pair| BINARY.map(|op| (pair, op))) {
            join(op, a, b);
            join(op, b, a);
        }
        let few = &operations[..operations.len().min(MOST_JOINED)];
        for (a, b) in pairs(few, few) {
            BINARY[..JOINING].iter().for_each(|&op| join(op, a, b));
        }
        found.sort_by_key(Expr::operations);
        self.distinct(found.into_iter().map(|expr| (expr, wanted)))
            .into_iter()
            .map(|(expr, _)| expr)
            .collect()
    }

    /// `rule` with formulas for the literals of its right side, so that it holds in the most cases.
    pub fn fill(&self, rule: &Conjecture) -> Conjecture {
        let kept = rule.left.applications();
        let fresh = rule
            .right
            .replaced(&|node| kept.contains(node).then_some(Expr { ty: node.ty, kind: Kind::Value(0) }));
        let literals = fresh.parts(|part| part.number().is_some() && !part.ty.is_bool());
        let with = |formulas: &[Expr]| {
            let formula = |node: &Expr| {
                let place = literals.iter().position(|literal| literal == node);
                place.map(|place| &formulas[place]).or(kept.iter().find(|&part| part == node)).cloned()
            };
            Conjecture { right: rule.right.replaced(&formula), ..rule.clone() }
        };
        let hole = |(place, literal): (usize, &Expr)| Expr {
            ty: literal.ty,
            kind: Kind::Symbol(self.symbols.len() + place),
        };
        let solved = self.solve(&with(&literals.iter().enumerate().map(hole).collect::<Vec<_>>()), &literals);
        let mut choices = vec![Vec::new()];
        for (place, literal) in literals.iter().enumerate() {
            let mut spellings = self.spellings(literal);
            spellings.sort_by_cached_key(|formula| {
                let fits = |(case, solutions): &&(&Case, Vec<Vec<Cell>>)| {
                    let cell = self.space.evaluate(formula, case);
                    solutions.iter().any(|solution| solution[place] == cell)
                };
                std::cmp::Reverse(merit(solved.iter().filter(fits).count(), formula.operations()))
            });
            spellings.truncate(if place < 3 { SHORT_LIST } else { 1 });
            let extended = |chosen: &Vec<Expr>| {
                spellings
                    .iter()
                    .map(|last| [&chosen[..], std::slice::from_ref(last)].concat())
                    .collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(extended).collect();
        }
        let cases = self.typical_cases().step_by(self.space.cases.len().div_ceil(4 * SOLVED_CASES));
        let cases: Vec<&Case> = cases.chain(solved.iter().map(|&(case, _)| case)).collect();
        let best = choices.iter().map(|formulas| with(formulas)).min_by_key(|filled| {
            let held = cases.iter().filter(|case| self.space.holds(filled, case) == Some(true)).count();
            std::cmp::Reverse(merit(held, filled.right.operations() - rule.right.operations()))
        });
        best.unwrap_or_else(|| rule.clone())
    }

    /// Narrow cases, each with the values for the holes of `rule` that make it hold.
    fn solve(&self, rule: &Conjecture, holes: &[Expr]) -> Vec<(&Case, Vec<Vec<Cell>>)> {
        let Some(widths) = self.space.widths.get(1) else { return Vec::new() };
        let types: Vec<Type> = holes.iter().map(|hole| widths.of(hole.ty)).collect();
        let bits: u32 = types.iter().map(|ty| ty.width()).sum();
        if bits == 0 || bits > MOST_SOLVED_BITS {
            return Vec::new();
        }
        let fillings = tuples(&types, bits, &mut fastrand::Rng::with_seed(0));
        let solve = |case: &Case| {
            let mut symbols = case.symbols.clone();
            let mut left: Vec<&Vec<Cell>> = fillings.iter().collect();
            for (values, want) in self.space.results(rule, case).take(96) {
                left.retain(|filling| {
                    symbols.splice(case.symbols.len().., filling.iter().copied());
                    rule.right.evaluate(widths, &symbols, values) == want
                });
                if left.is_empty() {
                    break;
                }
            }
            // Where most values would do, the case says little.
            (!left.is_empty() && left.len() * 2 < fillings.len()).then(|| left.into_iter().cloned().collect())
        };
        let cases = self.typical_cases().filter(|case| case.widths == 1).take((1 << 19) >> bits);
        cases.filter_map(|case| Some((case, solve(case)?))).take(SOLVED_CASES).collect()
    }
}

fn pairs<'a, T>(firsts: &'a [T], seconds: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
    firsts.iter().flat_map(move |first| seconds.iter().map(move |second| (first, second)))
}

/// The names of numbers of type `ty`.
pub fn words(ty: Type, open: &[Type]) -> Vec<Word> {
    let narrower = open.iter().filter(|other| other.width() < ty.width()).map(|&other| Word::WidthOf(other));
    let all = [Word::Top, Word::Width, Word::IntMin, Word::IntMax].into_iter().chain(narrower);
    all.filter(|_| !open.is_empty()).collect()
}

/// Each operation has to earn its place by a quarter more cases.
pub fn merit(cases: usize, operations: usize) -> usize {
    (0..operations).fold(cases * 1000, |merit, _| merit * 4 / 5)
}
