//! Decides a rule's guards from constants, facts and the nodes that exist. It adds nothing to the graph.

use smallvec::SmallVec;

use super::binding::Binding;
use super::graph::Graph;
use super::implication::Supposed;
use crate::analysis::{self, Facts, Known};
use crate::ir::{Constant, Flags, Id, Node, Op, Signature, Type};
use crate::rules::{Pattern, PatternId};

/// What is known of one term of a guard.
#[derive(Clone)]
struct Estimate {
    ty: Type,
    facts: Facts,
    constant: Option<Constant>,
    class: Option<Id>,
}

impl Estimate {
    fn known(&self) -> Known<'_> {
        Known { ty: self.ty, facts: &self.facts, constant: self.constant.as_ref() }
    }
}

impl Binding<'_> {
    /// Whether `condition` is true in each lane, or poison where the rule allows that.
    pub fn holds(&self, graph: &Graph, condition: PatternId) -> bool {
        if self.rule.patterns[condition].is_constant() {
            return self
                .strict_constant(graph, condition)
                .is_some_and(|truth| truth.values().all(|lane| lane == 1));
        }
        self.estimate(graph, condition).is_some_and(|truth| {
            !truth.facts.contains(0) || truth.facts.contains(1) && self.follows(graph, condition)
        })
    }

    /// Asks the prover, if `condition` is about the order of values that have to do with each other.
    fn follows(&self, graph: &Graph, condition: PatternId) -> bool {
        let (mut variables, mut supposed) = (SmallVec::new(), Supposed::new(graph));
        let is_promising = self.is_linear(condition, &mut variables)
            && match (self.operation(condition), &variables[..]) {
                (_, &[a, b, ..]) => graph.are_near(a, b),
                (Some((Op::Slt | Op::Sle | Op::Ne, _)), &[value]) => graph.may_cancel(value),
                _ => false,
            };
        let inputs = variables.iter().fold(0, |all, &value| all | graph.class(value).support);
        let prove =
            || self.suppose(graph, condition, &mut supposed).is_some_and(|id| supposed.proves(id, inputs));
        is_promising
            && graph.inquiry.attempt((self.rule.family, variables[0], variables[variables.len() - 1]), prove)
    }

    /// Whether a term is only about sums and their order. Lists the classes of its variables.
    fn is_linear(&self, id: PatternId, variables: &mut SmallVec<[Id; 4]>) -> bool {
        let pattern = &self.rule.patterns[id];
        let is_linear = |(op, _): (Op, Flags)| match op.signature() {
            Signature::Compare | Signature::Overflow | Signature::IntCast => true,
            _ if op == Op::Xor => self.types.of(pattern).is_bool(),
            _ => matches!(op, Op::Add | Op::Sub | Op::Abs),
        };
        match pattern.pattern {
            _ if pattern.is_constant() => return true,
            Pattern::Variable(variable) => variables.push(self.class_of(variable)),
            _ if !self.operation(id).is_none_or(is_linear) => return false,
            _ => {}
        }
        pattern.args().iter().all(|&arg| self.is_linear(arg, variables))
    }

    fn suppose(&self, graph: &Graph, id: PatternId, supposed: &mut Supposed<'_>) -> Option<Id> {
        let (pattern, Estimate { ty, facts, class, .. }) =
            (&self.rule.patterns[id], self.estimate(graph, id)?);
        if pattern.is_constant() {
            return Some(supposed.add(Node::input(ty, 0), facts));
        }
        let args: Option<SmallVec<[Id; 3]>> =
            pattern.args().iter().map(|&arg| self.suppose(graph, arg, supposed)).collect();
        match (args?, self.operation(id)) {
            (args, _) if args.is_empty() => class,
            (args, None) => Some(args[0]),
            (args, Some((op, flags))) => {
                Some(supposed.add(Node::new(op, ty, &args).with_flags(flags), facts))
            }
        }
    }

    fn estimate(&self, graph: &Graph, id: PatternId) -> Option<Estimate> {
        let pattern = &self.rule.patterns[id];
        let ty = self.types.of(pattern);
        if pattern.is_constant() {
            let constant = self.strict_constant(graph, id)?;
            let (facts, class) = (Facts::of_constant(&constant), graph.lookup_constant(&constant));
            return Some(Estimate { ty, facts, class, constant: Some(constant) });
        }
        if let Pattern::Variable(variable) = pattern.pattern {
            let class = self.class_of(variable);
            let Known { facts, constant, .. } = graph.known(class);
            return Some(Estimate { ty, facts: *facts, constant: constant.cloned(), class: Some(class) });
        }
        let arg = |position: usize| self.estimate(graph, pattern.args()[position]);
        let Some((op, flags)) = self.operation(id) else { return arg(0) };
        let node = Node::bare(op, ty).with_flags(flags);
        Some(match op.arity() {
            1 => combine(graph, node, [arg(0)?]),
            2 => combine(graph, node, [arg(0)?, arg(1)?]),
            _ => combine(graph, node, [arg(0)?, arg(1)?, arg(2)?]),
        })
    }
}

/// The estimate of `node`, whose operands are yet to be filled in from `args`.
fn combine<const N: usize>(graph: &Graph, mut node: Node, args: [Estimate; N]) -> Estimate {
    let mut facts = analysis::forward(node.op, node.flags, node.ty, &args.each_ref().map(Estimate::known));
    let has_classes =
        args.iter().zip(node.args_mut()).all(|(arg, slot)| arg.class.map(|id| *slot = id).is_some());
    let class = if has_classes { graph.lookup(node) } else { None };
    if let Some(class) = class {
        facts.meet(&graph.class(class).facts);
    }
    if has_classes
        && node.op.is_comparison()
        && facts.as_constant().is_none()
        && let Some(answer) = graph.opposed(node.op, node.arg(0), node.arg(1))
    {
        facts.meet(&Facts::of_constant(&Constant::splat(node.ty, answer.into())));
    }
    Estimate { ty: node.ty, facts, constant: None, class }
}
