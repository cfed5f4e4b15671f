//! The steps behind a rewrite.

use super::Subject;
use super::printer::Printer;
use crate::Optimizer;
use crate::engine::{Note, Reason};
use crate::extract::{Extractor, Solution};
use crate::rules::RuleSet;

/// The facts of the problem and each step that leads to `solution`, a line at a time.
pub fn explain(optimizer: &Optimizer, subject: Subject<'_>, solution: &Solution) -> Vec<String> {
    if solution.is_synthesized {
        return vec![
            "no rule leads here: the term was found by synthesis, and proved by the solver".to_owned(),
        ];
    }
    let (lowered, graph, _) = &optimizer.solver(subject.costs).explaining().best_attempt(subject.problem);
    let printer = Printer { subject, lowered, graph };
    let fact =
        |&(condition, holds): &(_, bool)| format!("given {} is {holds}", printer.node(lowered.id(condition)));
    let mut lines: Vec<String> = subject.problem.facts.iter().map(fact).collect();
    if graph.is_contradictory {
        lines.push("the value is always poison, or this code is never reached".to_owned());
    } else {
        for step in Extractor::choose(graph, lowered, subject.costs, &optimizer.budget()).0.steps() {
            describe(&optimizer.rules, &printer, step, &mut lines);
        }
    }
    let frozen = solution.frozen.iter().map(|&input| (subject.name)(input));
    lines.extend(frozen.map(|name| format!("{name} is frozen, as it may be undef or poison")));
    lines
}

fn describe(rules: &RuleSet, printer: &Printer<'_>, index: usize, lines: &mut Vec<String>) {
    let step = printer.graph.steps[index];
    lines.push(match step.reason {
        Reason::Rule(rule) => format!("rule {}", rules.cite(rule)),
        Reason::Analysis(name) => format!("by {name}"),
        Reason::Assumed => "by what is given".to_owned(),
        Reason::Congruence | Reason::Weakened => return,
    });
    lines.push(format!("  {} => {}", printer.node(step.from), printer.node(step.to)));
    match (step.reason, printer.graph.note(index)) {
        (Reason::Rule(rule), Some(Note::Bound(variables))) => {
            let rule = &rules.rules[rule as usize];
            lines.extend(
                (0..rule.guards.len())
                    .map(|guard| format!("  if {}", printer.guard(rules, rule, guard, variables))),
            );
        }
        (_, Some(Note::Cases { condition, rules: used })) => {
            for (value, used) in [true, false].into_iter().zip(used) {
                let condition = printer.node(*condition);
                lines.extend(
                    used.iter()
                        .map(|&rule| format!("  where {condition} is {value}: rule {}", rules.cite(rule))),
                );
            }
        }
        _ => {}
    }
}
