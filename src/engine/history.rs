//! Reads the graph's steps as reasons: which of them show that one node may replace another.

use std::collections::VecDeque;

use super::graph::{Graph, Reason};
use crate::ir::Id;

/// More about a step than its reason.
#[derive(Clone, Debug)]
pub enum Note {
    /// The class of each variable of a rule. Kept only for explanations.
    Bound(Vec<Id>),
    /// The rules that it took where `condition` is true, and where it is false.
    Cases { condition: Id, rules: [Vec<u32>; 2] },
}

impl Graph {
    pub fn note(&self, step: usize) -> Option<&Note> {
        self.notes.iter().find(|(noted, _)| *noted == step).map(|(_, note)| note)
    }

    /// The places in `steps` of a shortest chain between two nodes, and of the steps that made what
    /// those matched.
    pub fn steps_between(&self, from: Id, to: Id) -> Vec<usize> {
        let (mut found, mut next) = (self.chain(from, to), 0);
        while let Some(&index) = found.get(next) {
            for premise in self.steps[index].premises.into_iter().flatten() {
                let maker =
                    self.steps[..index].iter().position(|step| step.to == premise && step.from < premise);
                found.extend(maker.filter(|maker| !found.contains(maker)));
            }
            next += 1;
        }
        found
    }

    fn chain(&self, from: Id, to: Id) -> Vec<usize> {
        let mut came_by = vec![None; self.size()];
        let mut pending = VecDeque::from([from]);
        while let Some(at) = pending.pop_front().filter(|&at| at != to) {
            for (index, step) in
                self.steps.iter().enumerate().filter(|(_, step)| step.from == at || step.to == at)
            {
                let next = if step.from == at { step.to } else { step.from };
                if next != from && came_by[usize::from(next)].is_none() {
                    came_by[usize::from(next)] = Some((index, at));
                    pending.push_back(next);
                }
            }
        }
        let links =
            std::iter::successors(came_by[usize::from(to)], |&(_, before)| came_by[usize::from(before)]);
        links.map(|(index, _)| index).collect()
    }

    /// The rules that these steps used, those in the cases of a condition included.
    pub fn rules_in(&self, steps: &[usize]) -> Vec<u32> {
        let rules = |&index: &usize| match (self.steps[index].reason, self.note(index)) {
            (Reason::Rule(rule), _) => vec![rule],
            (_, Some(Note::Cases { rules, .. })) => rules.concat(),
            _ => Vec::new(),
        };
        steps.iter().flat_map(rules).collect()
    }
}
