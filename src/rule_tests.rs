//! Runs the tests that are written in rule files.
//!
//! A test inside a rule runs that rule alone: `gives` must reach its result with it, and `unchanged`
//! must not fire it. A test outside any rule runs all rules, and counts instructions.

use crate::cost::IrSize;
use crate::engine::{Budget, Graph};
use crate::ir::Id;
use crate::region::Problem;
use crate::rules::{Diagnostic, Error, Example, RuleSet, Terms};
use crate::{Effort, Optimizer, Options};

#[derive(Debug, Default)]
pub struct TestReport {
    pub passed: usize,
    pub failures: Vec<Diagnostic>,
    /// The rules that no test fires, as places in `RuleSet::families`.
    pub unfired: Vec<usize>,
}

/// Runs the tests in the sources that `is_chosen` accepts, by their places in `rules.sources`.
pub fn run(rules: &RuleSet, is_chosen: impl Fn(usize) -> bool) -> Result<TestReport, Error> {
    let options = Options { counts_rules: true, ..Options::default() };
    let together = Optimizer::new(rules.clone(), options.clone());
    let budget =
        Some(Budget { splits: 0, lone_detours: 3, uses_reasoners: false, ..Effort::Default.budget() });
    let mut alone = Optimizer::new(rules.clone(), Options { budget, ..options });
    let (mut report, mut fired) = (TestReport::default(), vec![false; rules.families.len()]);
    for source in (0..rules.sources.len()).filter(|&source| is_chosen(source)) {
        for example in rules.examples(source)? {
            let verdict = match rules.families.iter().position(|family| family.tests.contains(&example.span))
            {
                Some(family) => {
                    alone.rules.enable_only(|_, rule| rule.family == family);
                    test_one_rule(&alone, &example, &mut fired)
                }
                None => test_all_rules(&together, &example, &mut fired),
            };
            match verdict {
                Ok(()) => report.passed += 1,
                Err(message) => report.failures.push(example.span.error(message)),
            }
        }
    }
    let is_unfired =
        |&family: &usize| !fired[family] && is_chosen(rules.families[family].span.source as usize);
    report.unfired = (0..fired.len()).filter(is_unfired).collect();
    Ok(report)
}

/// Whether any rule fired, and whether the term reached its expected result if it has one.
fn explore(
    optimizer: &Optimizer,
    terms: &Terms,
    may_freeze: bool,
    fired: &mut [bool],
) -> (bool, Option<bool>) {
    let (problem, mut solver) = (Problem::from_terms(terms), optimizer.solver(&IrSize));
    let (lowered, mut graph) = solver.explore(&problem, may_freeze);
    let mut any_fired = false;
    for (&rule, _) in solver.statistics.rules.iter().filter(|(_, counts)| counts.applications > 0) {
        fired[optimizer.rules.rules[rule as usize].family] = true;
        any_fired = true;
    }
    (any_fired, terms.roots.get(1).map(|&expected| reaches(&mut graph, lowered.root(), terms, expected)))
}

fn reaches(graph: &mut Graph, root: Id, terms: &Terms, expected: Id) -> bool {
    if graph.is_contradictory {
        return terms.term.constant(expected).is_some_and(|constant| constant.is_poison());
    }
    let expected = graph.add_term(&terms.term, expected);
    graph.settle();
    graph.reaches(root, expected)
}

fn test_one_rule(optimizer: &Optimizer, example: &Example, fired: &mut [bool]) -> Result<(), String> {
    match explore(optimizer, &example.terms, false, fired) {
        (true, Some(true)) | (false, None) => Ok(()),
        (true, None) => Err("the rule fires here".to_owned()),
        (false, Some(true)) => Err("the analyses reach this result before the rule fires".to_owned()),
        (false, Some(false)) => Err("the rule does not fire here".to_owned()),
        (true, Some(false)) => Err("the rule fires, but does not give this result".to_owned()),
    }
}

fn test_all_rules(optimizer: &Optimizer, example: &Example, fired: &mut [bool]) -> Result<(), String> {
    let terms = &example.terms;
    let result = optimizer.simplify(terms, &IrSize);
    let passes = match explore(optimizer, terms, true, fired).1 {
        Some(reached) => reached && size(&result.term, result.root) <= size(&terms.term, terms.roots[1]),
        None => result.costs.is_none(),
    };
    if passes { Ok(()) } else { Err(format!("this gives `{result}`")) }
}

/// The distinct operations that `root` needs.
fn size(term: &crate::ir::Term, root: Id) -> usize {
    let printed = |(id, _)| term.display(id, &|_| None).to_string();
    let needed = term.iter().zip(term.cone([root])).filter_map(|(node, is_needed)| is_needed.then_some(node));
    let operations = needed.filter(|(_, node)| !node.args().is_empty() && node.op != crate::ir::Op::Freeze);
    operations.map(printed).collect::<std::collections::BTreeSet<_>>().len()
}
