//! From one rewrite to the most general rule that can be proved.

use serde::{Deserialize, Serialize};

use super::cases::{Case, Space};
use super::conjecture::Conjecture;
use super::expr::{Expr, Kind, Widths};
use super::formulas::{Vocabulary, words};
use super::print;
use crate::ir::{Op, Type};
use crate::prove::{Checker, Prover, SolverError};
use crate::rule_tests;
use crate::rules::{RuleSet, Source};

const MOST_SYMBOLS: usize = 4;
const MOST_OPEN_TYPES: usize = 3;
/// The operations that formulas and guards may have together. Past that, literals are easier to read.
const MOST_OPERATIONS: usize = 6;
/// So many lists of guards are put to the prover.
const MOST_TRIES: usize = 3;

/// A proved rule that passes its tests, but for its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Draft {
    /// The sides and the guards.
    pub claim: String,
    pub tests: String,
}

impl Draft {
    pub fn text(&self, name: &str) -> String {
        format!("(rule {name}\n  {}\n  :tags (discovered){})\n", self.claim, self.tests)
    }
}

pub struct Generalizer<'a> {
    pub checker: &'a Checker,
    pub prelude: &'a [Source],
}

impl Generalizer<'_> {
    pub fn run(&self, found: &Conjecture) -> Result<Option<Draft>, SolverError> {
        let is_plain = found.is_lanewise() && found.nodes().all(|node| node.ty.is_int());
        let types = found.open_types();
        let has_bytes = found.nodes().any(|node| node.op() == Some(Op::Bswap));
        let open = if is_plain && !has_bytes && types.len() <= MOST_OPEN_TYPES { &types[..] } else { &[] };
        let mut starts = Vec::new();
        if is_plain {
            starts = vec![found.with_properties(&mut Prover::new(&self.checker.solver))?, found.clone()];
            starts.dedup();
        }
        for start in &starts {
            let literals =
                start.left.parts(|part| !part.ty.is_bool() && !matches!(part.number(), None | Some(0 | -1)));
            let is_odd = |literal: &&Expr| literal.number() != Some(1) && named(literal, open).is_none();
            let mut plans =
                vec![literals.clone(), literals.iter().filter(is_odd).cloned().collect(), Vec::new()];
            plans.dedup();
            for (place, literals) in
                plans.iter().enumerate().filter(|(_, literals)| literals.len() <= MOST_SYMBOLS)
            {
                // A number with a name is mostly there for its own sake, so it gives way only to a simple rule.
                let most_guards = if place == 0 && literals.iter().any(|literal| !is_odd(&literal)) {
                    1
                } else {
                    usize::MAX
                };
                if let Some(draft) = self.attempt(found, start, literals, open, most_guards)? {
                    return Ok(Some(draft));
                }
            }
        }
        self.prove(found, found, &[], &[], None)
    }

    /// A rule with a symbol for each of `literals`, and a variable for each type in `open`.
    fn attempt(
        &self,
        found: &Conjecture,
        start: &Conjecture,
        literals: &[Expr],
        open: &[Type],
        most_guards: usize,
    ) -> Result<Option<Draft>, SolverError> {
        let symbol = |(number, literal): (usize, &Expr)| Expr { ty: literal.ty, kind: Kind::Symbol(number) };
        let symbols: Vec<Expr> = literals.iter().enumerate().map(symbol).collect();
        let general = |node: &Expr| match literals.iter().position(|literal| literal == node) {
            Some(number) => Some(symbols[number].clone()),
            None => named(node, open),
        };
        // What the right side keeps of the left stays the same on both.
        let kept = start.left.applications();
        let right = start.right.replaced(&|node| kept.contains(node).then(|| node.replaced(&general)));
        let rule = Conjecture { left: start.left.replaced(&general), right, ..start.clone() };
        let space = Space::new(&rule, literals, open);
        let vocabulary = Vocabulary { space: &space, symbols: &symbols, open };
        let rule = vocabulary.fill(&rule);
        let verdicts: Vec<_> = space.cases[1..].iter().map(|case| (case, space.holds(&rule, case))).collect();
        let [good, bad] = [true, false].map(|wanted| {
            verdicts
                .iter()
                .filter(|(_, holds)| *holds == Some(wanted))
                .map(|&(case, _)| case)
                .collect::<Vec<_>>()
        });
        let good: Vec<&Case> = good.into_iter().filter(|case| space.is_typical(&symbols, case)).collect();
        let lists = vocabulary.guards(&start.open_types(), &good, &bad);
        let formulas = rule.right.operations() - start.right.operations();
        let is_simple = |guards: &&Vec<Expr>| {
            guards.len() <= most_guards
                && formulas + guards.iter().map(Expr::operations).sum::<usize>() <= MOST_OPERATIONS
        };
        for guards in lists.iter().filter(is_simple).take(MOST_TRIES) {
            let admitted: Vec<&Case> =
                good.iter().copied().filter(|case| space.admits(guards, case)).collect();
            let stopped = bad.first().map(|case| {
                let widths = &space.widths[case.widths];
                rule.map(|side| instantiate(side, widths, case))
            });
            if (0..symbols.len()).all(|symbol| varies(symbol, &admitted))
                && let Some(draft) = self.prove(found, &rule, guards, open, stopped.as_ref())?
            {
                return Ok(Some(draft));
            }
        }
        Ok(None)
    }

    /// `rule` as text, if it is proved, does what was `found`, and leaves `stopped` alone.
    fn prove(
        &self,
        found: &Conjecture,
        rule: &Conjecture,
        guards: &[Expr],
        open: &[Type],
        stopped: Option<&Conjecture>,
    ) -> Result<Option<Draft>, SolverError> {
        let gives = format!(
            "\n  :test (gives {})",
            print::example(&[&found.left, &found.right], &[], &found.defined)
        );
        let unchanged = stopped.map(|stopped| {
            format!("\n  :test (unchanged {})", print::example(&[&stopped.left], &stopped.given, &[]))
        });
        let draft = |relation, tests: &str| Draft {
            claim: print::claim(rule, relation, guards, open),
            tests: tests.into(),
        };
        let passes = |set: &RuleSet| {
            rule_tests::run(set, |source| source == self.prelude.len())
                .is_ok_and(|report| report.failures.is_empty())
        };
        // The constants of the second test may be such that the rule fires in another way.
        let tests = unchanged.iter().map(|unchanged| gives.clone() + unchanged).chain([gives.clone()]);
        let mut loaded = tests.filter_map(|tests| Some((self.load(&draft("=>", &tests))?, tests)));
        let Some((set, tests)) = loaded.find(|(set, _)| passes(set)) else { return Ok(None) };
        let verdict = self.checker.check(&set.rules[0])?;
        if verdict.seems_exact
            && let Some(exact) = self.load(&draft("=", &tests)).filter(passes)
            && self.checker.check(&exact.rules[0])?.failure().is_none()
        {
            return Ok(Some(draft("=", &tests)));
        }
        Ok(verdict.failure().is_none().then(|| draft("=>", &tests)))
    }

    /// This rule alone, if the language can express it.
    pub fn load(&self, draft: &Draft) -> Option<RuleSet> {
        let source = Source::new("discovered", &draft.text("found"));
        RuleSet::load(self.prelude.iter().cloned().chain([source]).collect()).ok()
    }
}

/// The word for a literal, if it has one.
fn named(literal: &Expr, open: &[Type]) -> Option<Expr> {
    let number = literal.number().filter(|number| !(-1..=1).contains(number))?;
    let mut all = words(literal.ty, open).into_iter().map(|word| Expr::word(literal.ty, word));
    all.find(|word| word.folded(&Widths::default(), &[]).number() == Some(number))
}

/// Whether the symbol has several values at one width. If not, a guard only says what it is.
fn varies(symbol: usize, cases: &[&Case]) -> bool {
    cases.chunk_by(|a, b| a.widths == b.widths).any(|cases| {
        let values: std::collections::BTreeSet<_> = cases.iter().map(|case| case.symbols[symbol]).collect();
        values.len() > 2
    })
}

fn instantiate(side: &Expr, widths: &Widths, case: &Case) -> Expr {
    side.mapped(&|node| match node.kind {
        Kind::Symbol(_) | Kind::Word(_) | Kind::Literal(_) => node.folded(widths, &case.symbols),
        _ => Expr { ty: widths.of(node.ty), ..node },
    })
}
