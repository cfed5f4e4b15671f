//! How far a rule gets in a region, and what stops it.

use super::Subject;
use super::printer::Printer;
use crate::Optimizer;
use crate::cost::units;
use crate::engine::{Miss, Obstacle, Solver};
use crate::ir::{Id, Op};
use crate::rules::tree::Test;
use crate::rules::{Guard, Pattern, Rule, RuleSet};

/// How far a rule got: the check that stopped it, in the order that they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Shape,
    Flags,
    Types,
    Constants,
    Guards,
    Building,
    Extraction,
    Used,
}

/// Findings that come closer to a rewrite compare greater.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    /// With the number of nodes or guards that passed there.
    pub progress: (Stage, usize),
    /// One word for what stopped the rule.
    pub cause: &'static str,
    pub details: String,
}

/// The best that any variant of rule number `family` does, or `None` if its top operation is not there.
pub fn why_not(optimizer: &Optimizer, subject: Subject<'_>, family: usize) -> Option<Finding> {
    let rules = &optimizer.rules;
    let mut solver = Solver::new(rules, subject.costs, optimizer.budget(), true);
    let (lowered, graph) = solver.explore(subject.problem, true);
    let is_ours = |rule: &u32| rules.rules[*rule as usize].family == family;
    if solver.statistics.rules.iter().any(|(rule, counts)| is_ours(rule) && counts.applications > 0) {
        let (stage, cause, details) = match solver.extract(&lowered, &graph) {
            Some(won) if won.rules.iter().any(is_ours) => (
                Stage::Used,
                "used",
                format!("the cost falls from {} to {}", units(won.before), units(won.after)),
            ),
            Some(won) => (
                Stage::Extraction,
                "cost",
                format!("it fired, but a term that costs {} does not need it", units(won.after)),
            ),
            None => (Stage::Extraction, "cost", "it fired, but gave nothing that saves enough".to_owned()),
        };
        return Some(Finding { progress: (stage, 0), cause, details });
    }
    let printer = Printer { subject, lowered: &lowered, graph: &graph };
    let variants = rules.rules.iter().filter(|rule| rule.family == family);
    let misses = variants.flat_map(|rule| graph.misses(rule).into_iter().map(move |miss| (rule, miss)));
    misses.map(|(rule, miss)| describe(rules, &printer, rule, &miss)).max()
}

fn describe(rules: &RuleSet, printer: &Printer<'_>, rule: &Rule, miss: &Miss) -> Finding {
    let at = |slot: usize| printer.value(miss.classes[slot]);
    let (progress, cause, details) = match miss.obstacle {
        Obstacle::Shape(slot) => {
            let (cause, details) = shape(printer, rule, slot, &miss.classes);
            ((Stage::Shape, slot), cause, details)
        }
        Obstacle::Flags(slot) => {
            let Pattern::Apply { flags, .. } = rule.patterns[rule.slots[slot]].pattern else {
                unreachable!("only operations have flags")
            };
            ((Stage::Flags, slot), "flags", format!("{} is not known to be{flags}", at(slot)))
        }
        Obstacle::Types => ((Stage::Types, 0), "types", "the rule does not apply at these types".to_owned()),
        Obstacle::Constant(slot) => (
            (Stage::Constants, slot),
            "constant",
            format!("{} is not the constant that the rule wants", at(slot)),
        ),
        Obstacle::Guard(index) => {
            let variables: Vec<Id> =
                rule.variable_slots.iter().map(|&slot| miss.classes[usize::from(slot)]).collect();
            let cause =
                if matches!(rule.guards[index], Guard::Defined(_)) { "possible poison" } else { "guard" };
            (
                (Stage::Guards, index),
                cause,
                format!("cannot show {}", printer.guard(rules, rule, index, &variables)),
            )
        }
        Obstacle::Lanes => (
            (Stage::Building, 0),
            "lanes",
            "it moves bits between lanes, in a region that is read lane by lane".to_owned(),
        ),
        Obstacle::Folding => {
            ((Stage::Building, 0), "constant", "a constant on the right has no single value".to_owned())
        }
        Obstacle::Budget => (
            (Stage::Building, 1),
            "budget",
            "it matches, but the search stopped short of it; try --effort max".to_owned(),
        ),
    };
    Finding { progress, cause, details: format!("{} at {}: {details}", rules.name(rule), at(0)) }
}

fn shape(printer: &Printer<'_>, rule: &Rule, slot: usize, classes: &[Id]) -> (&'static str, String) {
    let found = printer.value(classes[slot]);
    let inputs = printer.graph.members_of(classes[slot]).iter().filter(|member| member.node.op == Op::Input);
    let is_cut_off = inputs.filter_map(|input| printer.origin(input.id)).any(printer.subject.is_cut_off);
    let wanted = match rule.test(slot) {
        Test::Op(op) if is_cut_off => {
            return ("edge of the region", format!("wants `{op}`, but {found} lies outside"));
        }
        Test::Op(op) => format!("`{op}`"),
        Test::Same(first) => format!("{} again", printer.value(classes[usize::from(first)])),
        Test::Any | Test::Bool => "an i1".to_owned(),
        Test::Constant | Test::Mask => "a constant".to_owned(),
        Test::Zero => "0".to_owned(),
        Test::One => "1".to_owned(),
        Test::AllOnes => "-1".to_owned(),
        Test::Poison => "poison".to_owned(),
        Test::IntMin => "int-min".to_owned(),
        Test::IntMax => "int-max".to_owned(),
    };
    ("operator", format!("wants {wanted}, finds {found}"))
}
