//! Which steps of saturation lead from the problem to the term that was chosen.

use std::collections::VecDeque;

use super::Extractor;
use super::choice::Source;
use crate::engine::{Graph, Reason};
use crate::ir::Id;

/// The places in `graph.steps` of a shortest chain between two nodes.
fn chain(graph: &Graph, from: Id, to: Id) -> Vec<usize> {
    let mut came_by = vec![None; graph.size()];
    let mut pending = VecDeque::from([from]);
    while let Some(at) = pending.pop_front().filter(|&at| at != to) {
        for (index, step) in
            graph.steps.iter().enumerate().filter(|(_, step)| step.from == at || step.to == at)
        {
            let next = if step.from == at { step.to } else { step.from };
            if next != from && came_by[usize::from(next)].is_none() {
                came_by[usize::from(next)] = Some((index, at));
                pending.push_back(next);
            }
        }
    }
    let links = std::iter::successors(came_by[usize::from(to)], |&(_, before)| came_by[usize::from(before)]);
    links.map(|(index, _)| index).collect()
}

impl Extractor<'_> {
    /// The rules on the way from the root to `choice`, in the order that they fired.
    pub(super) fn rules_behind(&self, choice: Id) -> Vec<u32> {
        let (mut steps, mut seen) = (Vec::new(), Vec::new());
        let mut pending = vec![(self.lowered.root(), choice)];
        while let Some((from, choice)) = pending.pop() {
            seen.push(choice);
            let to = match &self.choices[choice].source {
                Source::Kept => Some(self.lowered.id(choice)),
                Source::Constant(constant) => self.graph.constant_node(constant),
                &Source::Fresh { member, .. } => {
                    let operands =
                        self.graph.original(member).args().iter().zip(self.choices[choice].node.args());
                    pending.extend(
                        operands.map(|(&a, &b)| (a, b)).filter(|(_, operand)| !seen.contains(operand)),
                    );
                    Some(member)
                }
            };
            steps.extend(to.into_iter().flat_map(|to| chain(self.graph, from, to)));
        }
        steps.sort_unstable();
        steps.dedup();
        let rule = |index: usize| {
            if let Reason::Rule(rule) = self.graph.steps[index].reason { Some(rule) } else { None }
        };
        steps.into_iter().filter_map(rule).collect()
    }
}
