//! Rules that are written twice, that others derive, or that grow a graph without end.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::Effort;
use crate::cost::IrSize;
use crate::engine::{Budget, Solver, Stop};
use crate::ir::{Id, Op, Term, Type};
use crate::prove::{Menu, TypeSpace};
use crate::region::Problem;
use crate::rules::{Diagnostic, Instance, Pattern, Rule, RuleSet, Span, Terms};

/// A rule alone may not fill this many nodes from its own left side, nested in itself.
const BLOW_UP_NODES: usize = 600;

/// At so many choices of types a derivation has to hold, since at some a cast is idle.
const SAMPLES: usize = 64;

/// What is amiss with the rules in the sources that `is_chosen` accepts.
pub fn lint(rules: &RuleSet, is_chosen: impl Fn(usize) -> bool + Sync) -> Vec<Diagnostic> {
    let is_chosen = |family: usize| is_chosen(rules.families[family].span.source as usize);
    let duplicates = duplicates(rules, is_chosen);
    let families = (0..rules.families.len()).into_par_iter().filter(|&family| is_chosen(family));
    let finding = |rules: &mut RuleSet, family| {
        duplicates
            .get(&family)
            .cloned()
            .or_else(|| blow_up(rules, family))
            .or_else(|| derivation(rules, family))
    };
    families.map_init(|| rules.clone(), finding).flatten().collect()
}

/// A `problem` of a rule, shown at its first line.
fn at_name(rules: &RuleSet, family: usize, problem: &str) -> Diagnostic {
    let family = &rules.families[family];
    let text = &rules.source(family.span).text[family.span.range()];
    let end = family.span.start + text.find(['\r', '\n']).unwrap_or(text.len()) as u32;
    Span { end, ..family.span }.error(format!("`{}` {problem}", family.name))
}

/// A term's text, whatever its variables are called and whichever way its operands commute.
fn spelling(rule: &Rule, id: u16, variables: &mut Vec<u16>) -> String {
    let node = &rule.patterns[id];
    let ty = (rule.patterns.scalars[usize::from(node.scalar)], rule.patterns.lanes[usize::from(node.lanes)]);
    let mut args = node.args().to_vec();
    let head = match node.pattern {
        Pattern::Variable(variable) => {
            variables.extend((!variables.contains(&variable)).then_some(variable));
            format!("{:?}{:?}", node.depends_on, variables.iter().position(|&known| known == variable))
        }
        Pattern::Apply { op, flags, inherits, .. } => {
            if op.commutes() {
                args.sort_by_cached_key(|&arg| spelling(rule, arg, &mut variables.clone()));
            }
            format!("{op}{flags} {inherits}")
        }
        Pattern::Resize { signed, .. } => format!("resize {signed}"),
        Pattern::Literal(ref literal) => format!("{literal:?}"),
    };
    let args: Vec<String> = args.into_iter().map(|arg| spelling(rule, arg, variables)).collect();
    format!("({head} {ty:?} {} {args:?})", node.scalar).replace(['"', '\\'], "")
}

fn duplicates(rules: &RuleSet, is_chosen: impl Fn(usize) -> bool) -> FxHashMap<usize, Diagnostic> {
    let (mut seen, mut found) = (FxHashMap::<Vec<String>, &Rule>::default(), FxHashMap::default());
    let (chosen, others): (Vec<&Rule>, Vec<&Rule>) =
        rules.rules.iter().partition(|rule| is_chosen(rule.family));
    for rule in others.into_iter().chain(chosen) {
        let terms = [rule.left, rule.right].into_iter().chain(rule.guards.iter().map(|guard| guard.term()));
        let mut variables = Vec::new();
        let first = *seen.entry(terms.map(|id| spelling(rule, id, &mut variables)).collect()).or_insert(rule);
        if first.family != rule.family {
            let problem = format!("repeats `{}`", rules.name(first));
            let place = rules.place(rules.family(first).span);
            found.insert(
                rule.family,
                at_name(rules, rule.family, &problem).help(format!("that is at {place}")),
            );
        }
    }
    found
}

/// The rule at some ordinary types, the most ordinary first.
fn samples(rule: &Rule) -> impl Iterator<Item = Instance> {
    let scalars = vec![
        Type::BOOL,
        Type::int(16),
        Type::int(32),
        Type::int(64),
        Type::float(32),
        Type::float(64),
        Type::PTR,
    ];
    let menu = Menu { scalars, lanes: vec![0, 4], widest: None };
    let mut types = TypeSpace::new(rule).search(&menu, &mut fastrand::Rng::with_seed(0), SAMPLES);
    types.sort_by_key(|types| types.scalars.iter().filter(|ty| !ty.is_bool()).count());
    let instances = types.into_iter().rev().filter_map(|types| rule.instance(&types));
    instances.filter(|instance| instance.term.nodes().iter().all(|node| instance.term.is_well_typed(node)))
}

/// Whether its left side or a guard computes with a constant variable. Other rules would match that
/// computation in a sample, and never on real constants.
fn computes_constants(rule: &Rule) -> bool {
    let is_computed = |id: u16| rule.patterns[id].is_constant() && !rule.patterns[id].args().is_empty();
    let has_variable = |id: u16| {
        let nodes = rule.patterns.preorder(id, |_| false);
        nodes.iter().any(|&node| matches!(rule.patterns[node].pattern, Pattern::Variable(_)))
    };
    let guards = rule.guards.iter().map(|guard| guard.term());
    rule.slots.iter().copied().chain(guards).any(|id| is_computed(id) && has_variable(id))
}

fn terms(rule: &Rule, instance: Instance) -> Terms {
    let facts =
        instance.conditions.into_iter().filter(|&fact| instance.term[fact].ty == Type::BOOL).collect();
    let names = rule.patterns.variables.iter().map(|variable| variable.name.clone()).collect();
    Terms { roots: vec![instance.left, instance.right], facts, names, term: instance.term }
}

/// Constants are taken as unknown values, so this finds only derivations that hold for all of them.
fn derivation(rules: &mut RuleSet, family: usize) -> Option<Diagnostic> {
    rules.enable_only(|_, rule| rule.family != family);
    // A longer way round would not fit in the budget where the term is part of a larger one.
    let budget = Budget {
        splits: 0,
        uses_reasoners: false,
        iterations: 2,
        detours: 0,
        lone_detours: 0,
        ..Effort::Default.budget()
    };
    let mut used = BTreeSet::new();
    let variants = rules.rules.iter().filter(|rule| rule.family == family);
    for (rule, instance) in variants.flat_map(|rule| samples(rule).map(move |instance| (rule, instance))) {
        if computes_constants(rule) || !instance.inheriting.is_empty() {
            return None;
        }
        let terms = terms(rule, instance);
        let problem = Problem::from_terms(&terms);
        let (lowered, mut graph) = Solver::new(rules, &IrSize, budget, false).explore(&problem, false);
        let right = graph.add_term(&terms.term, terms.roots[1]);
        graph.settle();
        let steps =
            graph.reaches(lowered.root(), right).then(|| graph.steps_between(lowered.root(), right))?;
        let rules_used =
            Some(graph.rules_in(&steps)).filter(|rules| !rules.is_empty() && !graph.is_contradictory)?;
        used.extend(rules_used.iter().map(|&rule| rules.family(&rules.rules[rule as usize]).name.clone()));
    }
    let help = format!("these give the same: {}", Vec::from_iter(used.iter().cloned()).join(", "));
    (!used.is_empty()).then(|| at_name(rules, family, "follows from other rules").help(help))
}

/// The term at `root`, with the same term over other inputs in place of its first input of that type.
fn nested(term: &Term, root: Id, input_count: usize) -> (Term, Id) {
    let place =
        term.iter().find(|(_, node)| node.op == Op::Input && node.ty == term[root].ty).map(|(id, _)| id);
    let (mut whole, mut ids) = (term.clone(), Vec::new());
    for (id, node) in term.iter().take(usize::from(root) + 1) {
        ids.push(match node.op {
            _ if Some(id) == place => root,
            Op::Input => whole.push(node.with_number(node.number() + input_count)),
            _ => whole.push_copy(term, id, |arg| ids[usize::from(arg)]),
        });
    }
    (whole, ids[usize::from(root)])
}

fn blow_up(rules: &mut RuleSet, family: usize) -> Option<Diagnostic> {
    rules.enable_only(|_, rule| rule.family == family);
    let budget = Budget {
        nodes: BLOW_UP_NODES,
        nodes_per_instruction: BLOW_UP_NODES,
        iterations: 40,
        detours: 100,
        lone_detours: 100,
        splits: 0,
        uses_reasoners: false,
        ..Effort::Max.budget()
    };
    let blows_up = |rule: &Rule| {
        let mut terms = terms(rule, samples(rule).next()?);
        (terms.term, terms.roots[0]) = nested(&terms.term, terms.roots[0], terms.names.len());
        terms.names.extend_from_within(..);
        let mut solver = Solver::new(rules, &IrSize, budget, false);
        solver.explore(&Problem::from_terms(&terms), false);
        matches!(solver.statistics.stop, Stop::Nodes | Stop::Matches | Stop::Iterations).then_some(())
    };
    rules.rules.iter().filter(|rule| rule.family == family).find_map(blows_up)?;
    let help = "its results match it again; make the left side more specific, or rewrite toward one form";
    Some(at_name(rules, family, "feeds a blow-up").help(help))
}
