//! Greedy extraction over DAGs: each class keeps its best term, and a shared subterm is paid for once.

use super::Extraction;
use super::choice::{Choices, Source};
use super::division::Divisions;
use crate::cost::CostModel;
use crate::engine::{Graph, Lowered, Member};
use crate::ir::{Id, Node, Op};
use crate::region::Role;

const MAX_PASSES: usize = 12;

pub struct Extractor<'a> {
    pub(super) graph: &'a Graph,
    pub(super) lowered: &'a Lowered<'a>,
    pub(super) choices: Choices<'a>,
    /// By class.
    pub(super) best: Vec<Option<Id>>,
}

impl<'a> Extractor<'a> {
    /// Chooses a term for each class. The problem's nodes that `free` marks cost nothing.
    pub fn new(
        graph: &'a Graph,
        lowered: &'a Lowered<'a>,
        costs: &'a dyn CostModel,
        free: &[bool],
    ) -> Extractor<'a> {
        let mut extractor = Extractor::empty(graph, lowered, costs, free, Extraction::Dag);
        extractor.choose_greedily();
        extractor
    }

    pub(super) fn empty(
        graph: &'a Graph,
        lowered: &'a Lowered<'a>,
        costs: &'a dyn CostModel,
        free: &[bool],
        extraction: Extraction,
    ) -> Self {
        let choices = Choices::new(lowered.problem, costs, free, extraction);
        Extractor { graph, lowered, choices, best: vec![None; graph.size()] }
    }

    pub(super) fn choose_greedily(&mut self) {
        let (graph, lowered) = (self.graph, self.lowered);
        for class in graph.class_ids() {
            if let Some(constant) = graph.constant(class) {
                self.best[usize::from(class)] = Some(self.choices.push_constant(constant.clone()));
            }
        }
        for (id, _) in lowered.problem.term.iter().filter(|&(id, _)| lowered.problem.role(id) != Role::Part) {
            self.offer(graph.find(lowered.id(id)), id);
        }
        self.improve();
    }

    pub(super) fn best(&self, class: Id) -> Option<Id> {
        self.best[usize::from(self.graph.find(class))]
    }

    pub fn cost(&self, class: Id) -> Option<i64> {
        self.best(class).map(|choice| self.choices[choice].rank.cost)
    }

    /// Adds the best term for `class` to `other`, which this extractor's graph was cloned from.
    pub fn copy_into(&self, class: Id, other: &mut Graph) -> Id {
        self.best(class).map_or(class, |choice| self.copy_choice(choice, other, &mut Vec::new()))
    }

    fn copy_choice(&self, id: Id, other: &mut Graph, copied: &mut Vec<(Id, Id)>) -> Id {
        if let Some(&(_, copy)) = copied.iter().find(|(original, _)| *original == id) {
            return copy;
        }
        let copy = match &self.choices[id].source {
            Source::Kept => self.lowered.id(id),
            Source::Constant(constant) => other.add_constant(constant.clone()),
            Source::Fresh { .. } => {
                let node = self.choices[id].node.map_args(|arg| self.copy_choice(arg, other, copied));
                other.add(node, false)
            }
        };
        copied.push((id, copy));
        copy
    }

    fn offer(&mut self, class: Id, choice: Id) -> bool {
        let best = &mut self.best[usize::from(class)];
        let is_better = best.is_none_or(|best| self.choices[choice].rank < self.choices[best].rank);
        if is_better {
            *best = Some(choice);
        }
        is_better
    }

    fn improve(&mut self) {
        let graph = self.graph;
        let divisions = Divisions::new(self.lowered.problem);
        // The operands that each member was last priced with.
        let mut tried = vec![None; graph.members().len()];
        for _ in 0..MAX_PASSES {
            let mut changed = false;
            for (member, tried) in graph.members().iter().zip(&mut tried) {
                changed |= self.try_member(member, &divisions, tried).unwrap_or(false);
            }
            for &(from, to) in graph.edges().iter().rev() {
                changed |= self.best[usize::from(to)].is_some_and(|choice| self.offer(from, choice));
            }
            if !changed {
                break;
            }
        }
    }

    pub(super) fn is_root(&self, member: &Member) -> bool {
        self.graph.reaches(self.lowered.root(), member.class)
    }

    /// The node of `member` over the best choices so far, if it is worth building.
    pub(super) fn with_best_operands(&self, member: &Member) -> Option<Node> {
        if member.is_redundant || matches!(member.node.op, Op::Input | Op::Const | Op::Hedge) {
            return None;
        }
        // Fusion can make an operation look cheaper than nothing, even one that gives back its operand.
        if member.node.args().iter().any(|&arg| self.graph.reaches(member.class, arg)) {
            return None;
        }
        let mut node = member.node;
        for arg in node.args_mut() {
            *arg = self.best[usize::from(*arg)]?;
        }
        Some(node)
    }

    fn try_member(
        &mut self,
        member: &Member,
        divisions: &Divisions<'_>,
        tried: &mut Option<[Id; 3]>,
    ) -> Option<bool> {
        let best = self.best[usize::from(member.class)];
        if best.is_some_and(|best| self.choices[best].rank == Default::default()) {
            return None;
        }
        let mut node = self.with_best_operands(member)?;
        let operands = std::array::from_fn(|position| node.arg(position));
        if tried.replace(operands) == Some(operands) {
            return None;
        }
        if node.op.can_trap() && !divisions.is_safe(&node, &self.choices) {
            node = divisions.with_original_operands(&node, &member.node, self)?;
        }
        let is_root = self.is_root(member);
        let choice =
            self.choices.priced(node, Source::Fresh { member: member.id, proven: member.proven }, is_root);
        best.is_none_or(|best| choice.rank < self.choices[best].rank).then(|| {
            self.best[usize::from(member.class)] = Some(self.choices.push(choice));
            true
        })
    }
}
