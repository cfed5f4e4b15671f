//! eqfold's engine beside egg's stock `Runner`, on the same regions and rules, as a ratio.
//!
//! `cargo bench --bench stock_runner -- MODULE...`; with no module, those in `tests/files`.
//!
//! egg's patterns know no types, flags or guards, so the `Runner` cannot apply these rules. It only
//! searches for their left sides, as many times as eqfold iterated, in a graph that never grows.
//! Its time is thus a lower bound, and eqfold's includes analyses, rewriting and extraction.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egg::{
    Applier, EGraph, ENodeOrVar, Id, PatternAst, Rewrite, Runner, SimpleScheduler, Subst, Symbol, SymbolLang,
};
use eqfold::ir::{Op, Term};
use eqfold::llvm::{Config, Module, Session};
use eqfold::rules::{Pattern, PatternId, Rule};
use rustc_hash::FxHashSet;

/// Changes nothing.
struct Idle;

impl Applier<SymbolLang, ()> for Idle {
    fn apply_one(
        &self,
        _: &mut EGraph<SymbolLang, ()>,
        _: Id,
        _: &Subst,
        _: Option<&PatternAst<SymbolLang>>,
        _: Symbol,
    ) -> Vec<Id> {
        Vec::new()
    }
}

fn left_side(rule: &Rule, id: PatternId, ast: &mut PatternAst<SymbolLang>) -> Id {
    let node = &rule.patterns[id];
    let node = match node.pattern {
        _ if node.is_constant() => ENodeOrVar::ENode(SymbolLang::leaf(Op::Const.name())),
        Pattern::Apply { op, .. } => ENodeOrVar::ENode(SymbolLang::new(
            op.name(),
            node.args().iter().map(|&arg| left_side(rule, arg, ast)).collect(),
        )),
        Pattern::Variable(number) => ENodeOrVar::Var(egg::Var::from_u32(number.into())),
        _ => unreachable!("a left side has only variables, constants and operations"),
    };
    ast.add(node)
}

fn graph_of(term: &Term) -> EGraph<SymbolLang, ()> {
    let (mut graph, mut ids) = (EGraph::default(), Vec::new());
    for node in term.nodes() {
        let name =
            if node.op == Op::Input { format!("%{}", node.number()) } else { node.op.name().to_owned() };
        ids.push(
            graph.add(SymbolLang::new(name, node.args().iter().map(|&arg| ids[usize::from(arg)]).collect())),
        );
    }
    graph
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut paths: Vec<PathBuf> =
        std::env::args().skip(1).filter(|arg| arg != "--bench").map(PathBuf::from).collect();
    if paths.is_empty() {
        paths = std::fs::read_dir("tests/files")?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<_>>()?;
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "ll"));
    }
    let session = Session::new(Config::default())?;
    let rewrite = |(number, rule): (usize, &Rule)| {
        let mut ast = PatternAst::default();
        left_side(rule, rule.left, &mut ast);
        Rewrite::new(number.to_string(), egg::Pattern::new(ast), Idle)
    };
    let rewrites =
        session.optimizer.rules.rules.iter().enumerate().map(rewrite).collect::<Result<Vec<_>, _>>()?;
    let (mut ours, mut stock, mut seen) = (Duration::ZERO, Duration::ZERO, FxHashSet::default());
    for path in &paths {
        session.for_each_region(&Module::read(path, None)?, |_, region| {
            if seen.insert(region.problem.clone()) {
                let start = Instant::now();
                let iterations = session.optimizer.solve(region.problem, region.costs).statistics.iterations;
                ours += start.elapsed();
                let (mut graph, start) = (graph_of(&region.problem.term), Instant::now());
                for _ in 0..iterations {
                    graph = Runner::default()
                        .with_scheduler(SimpleScheduler)
                        .with_egraph(graph)
                        .run(&rewrites)
                        .egraph;
                }
                stock += start.elapsed();
            }
        })?;
    }
    let ratio = stock.as_secs_f64() / ours.as_secs_f64();
    println!(
        "{} regions, {} rules: eqfold {ours:.1?}, stock Runner {stock:.1?}, {ratio:.1} times as long",
        seen.len(),
        rewrites.len()
    );
    Ok(())
}
