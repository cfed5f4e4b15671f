//! Reasoning by cases: simplifies a copy of the graph under each value of a condition.
//!
//! If a class is poison whenever the condition is, it may be replaced by whatever may replace it in
//! both cases, or by a select of its cheapest term in each.

use super::graph::{Graph, Lineage, Member, Reason};
use super::lower::Lowered;
use super::{Note, Solver, Stop};
use crate::extract::Extractor;
use crate::ir::{Constant, Id, Node, Op};

const REASON: Reason = Reason::Analysis("cases of a condition");

/// The operands of `node` that are worth a split, with the inputs that its other operands depend on.
fn conditions(graph: &Graph, node: &Node) -> impl Iterator<Item = (Id, u64)> + use<> {
    let support = |position| graph.class(node.arg(position)).support;
    let found = match node.op {
        Op::Select => [Some((node.arg(0), support(1) | support(2))), None],
        Op::And | Op::Or if node.ty.is_bool() => {
            [Some((node.arg(0), support(1))), Some((node.arg(1), support(0)))]
        }
        Op::ZExt | Op::SExt if graph.class(node.arg(0)).ty.is_bool() => [Some((node.arg(0), 0)), None],
        _ => [None, None],
    };
    found.into_iter().flatten()
}

/// The conditions whose cases may tell something, those of the outermost original operations first.
fn candidates(graph: &Graph, lowered: &Lowered<'_>, detours: u8) -> Vec<Id> {
    let mut found = Vec::new();
    let mut repeated = None;
    let last_original = lowered.ids.iter().copied().max().unwrap_or_default();
    let is_near = |member: &&Member| !member.lineage.is_context && member.lineage.detours <= detours;
    for member in
        graph.members().iter().filter(is_near).filter(|member| graph.constant(member.class).is_none())
    {
        for (condition, beside) in conditions(graph, &member.node) {
            let class = graph.class(condition);
            let elsewhere =
                if class.is_defined { *repeated.get_or_insert_with(|| repeated_inputs(lowered)) } else { 0 };
            if class.support & (beside | elsewhere) != 0
                && graph.constant(condition).is_none()
                && (graph.is_lanewise || !class.ty.is_vector())
            {
                found.push((
                    usize::from(member.id).abs_diff(last_original.into()),
                    member.id > last_original,
                    condition,
                ));
            }
        }
    }
    found.sort_by_key(|&(distance, is_derived, _)| (is_derived, distance));
    found.into_iter().map(|(_, _, condition)| condition).collect()
}

/// The inputs that reach the root by more than one path.
fn repeated_inputs(lowered: &Lowered<'_>) -> u64 {
    let term = &lowered.problem.term;
    let paths = term.paths([(lowered.problem.root, 1)]);
    let repeated = term.nodes().iter().zip(paths).filter(|(node, paths)| node.op == Op::Input && *paths > 1);
    repeated.fold(0, |all, (node, _)| all | 1 << (node.number() % 64))
}

impl Solver<'_> {
    /// Splits on the most promising conditions, up to `depth` at once, and saturates with what that gave.
    pub(super) fn split(&mut self, graph: &mut Graph, lowered: &Lowered<'_>, depth: usize) -> Option<Stop> {
        let (mut done, mut stop) = (Vec::new(), None);
        if graph.is_loose || depth == 0 {
            return None;
        }
        for _ in 0..self.allowance.splits {
            if lowered.ids.len() > self.budget.split_size >> done.len().min(1) {
                break;
            }
            let is_open = |&condition: &Id| done.iter().all(|&old| graph.find(old) != condition);
            let next = candidates(graph, lowered, self.budget.case_detours.saturating_sub(1))
                .into_iter()
                .find(is_open);
            let Some(condition) = next.filter(|_| self.allowance.matches > 0) else { break };
            let cases = [true, false].map(|value| self.case(graph, lowered, condition, value, depth));
            let steps = graph.steps.len();
            graph.lineage = Lineage::default();
            done.push(condition);
            if let Some(impossible) = cases.iter().position(|case| case.is_contradictory) {
                let other =
                    graph.add_constant(Constant::splat(graph.class(condition).ty, impossible as u128));
                graph.refine(condition, other, REASON);
            } else {
                let twins = twins(graph, &cases, condition);
                self.join(graph, lowered, &cases, condition, &twins);
                done.extend(twins);
            }
            if graph.steps.len() > steps {
                stop = Some(self.saturate(
                    graph,
                    Some(lowered.root()),
                    self.allowance.nodes / 2,
                    self.budget.iterations,
                ));
                if matches!(stop, Some(Stop::Solved | Stop::Contradiction)) {
                    break;
                }
            }
            graph.sync();
        }
        stop
    }

    fn case(
        &mut self,
        graph: &Graph,
        lowered: &Lowered<'_>,
        condition: Id,
        value: bool,
        depth: usize,
    ) -> Graph {
        let mut case = graph.clone();
        case.assume(condition, value);
        // Even once the root is a constant, it matters whether the other arm is that constant too.
        let detours = std::mem::replace(&mut self.allowance.detours, self.budget.case_detours);
        self.saturate(&mut case, None, self.allowance.nodes / 2, self.budget.case_iterations);
        self.allowance.detours = detours;
        if !case.is_contradictory && case.constant(case.find(lowered.root())).is_none() {
            self.split(&mut case, lowered, depth - 1);
        }
        case
    }

    fn join(
        &self,
        graph: &mut Graph,
        lowered: &Lowered<'_>,
        cases: &[Graph; 2],
        condition: Id,
        twins: &[Id],
    ) {
        let is_user = |member: &&Member| {
            graph.constant(member.class).is_none()
                && conditions(graph, &member.node).any(|(operand, _)| twins.contains(&operand))
        };
        let mut targets: Vec<Id> =
            graph.members().iter().filter(is_user).map(|member| member.class).collect();
        targets.extend(graph.class(condition).is_defined.then(|| graph.find(lowered.root())));
        targets.sort_unstable();
        targets.dedup();

        // The select needs the condition in any case, so the arms may use its terms for nothing.
        let is_condition = |&node: &Id| twins.contains(&graph.find(lowered.id(node)));
        let free = lowered.problem.term.cone((0..lowered.ids.len()).map(Id::from).filter(is_condition));
        let arms = cases.each_ref().map(|case| Extractor::new(case, lowered, self.costs, &free));
        let whole = Extractor::new(graph, lowered, self.costs, &free);
        let is_cheaper =
            |&target: &Id| Some(arms[0].cost(target)? + arms[1].cost(target)? < whole.cost(target)?);
        let is_cheaper: Vec<bool> = targets.iter().map(|target| is_cheaper(target) == Some(true)).collect();
        let classes: Vec<Id> = graph.class_ids().collect();
        let offer = |graph: &mut Graph, target, replacement, steps: &dyn Fn(usize) -> Vec<usize>| {
            if graph.refine(target, replacement, REASON) {
                let rules = [0, 1].map(|case| cases[case].rules_in(&steps(case)));
                graph.notes.push((graph.steps.len() - 1, Note::Cases { condition, rules }));
            }
        };
        for (target, is_cheaper) in targets.into_iter().zip(is_cheaper) {
            for &class in
                classes.iter().filter(|&&class| cases.iter().all(|case| case.reaches(target, class)))
            {
                offer(graph, target, class, &|case| cases[case].steps_between(target, class));
            }
            if is_cheaper {
                let [a, b] = arms.each_ref().map(|arm| arm.copy_into(target, graph)).map(|id| graph.find(id));
                let select = Node::new(Op::Select, graph.class(target).ty, &[condition, a, b]);
                let joined = if a == b { a } else { graph.add(select, false) };
                offer(graph, target, joined, &|case| arms[case].steps_from(target));
            }
        }
    }
}

/// `condition`, and if it is not poison, the conditions that it decides one way in each case.
fn twins(graph: &Graph, cases: &[Graph; 2], condition: Id) -> Vec<Id> {
    let is_twin = |&class: &Id| {
        let [a, b] = cases.each_ref().map(|case| case.constant(case.find(class)));
        graph.class(class).ty == graph.class(condition).ty && a.zip(b).is_some_and(|(a, b)| a != b)
    };
    let others = graph.class_ids().filter(|&class| class != condition && graph.class(condition).is_defined);
    others.filter(is_twin).chain([condition]).collect()
}
