//! What branches, switches and assumes say about the values of a function.

use super::Flow;
use crate::ir::function::{BlockId, Exit, Function};
use crate::ir::{Id, Op};

/// The most values that a condition is filed under.
const MAX_SUBJECTS: usize = 8;
/// The most conditions that are tried for one value, the latest first. This keeps cutting linear.
const MAX_TRIED: usize = 12;
/// The most cases that a switch's default is known to differ from.
const MAX_CASES: usize = 4;

/// A value, and whether it equals a constant. Without a constant, the value is itself a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub value: Id,
    pub equals: Option<u128>,
    pub holds: bool,
    /// It is known in all that this block dominates.
    block: BlockId,
    /// In the block itself, it is known from this value on.
    from: Id,
}

#[derive(Debug, Default)]
pub struct Conditions {
    /// In program order.
    all: Vec<Condition>,
    /// Each value that a condition speaks of, with the condition's place in `all`. Sorted.
    subjects: Vec<(Id, u32)>,
    is_subject: Vec<bool>,
}

impl Conditions {
    pub fn new(function: &Function, flow: &Flow) -> Conditions {
        let mut all = Vec::new();
        for (from, block) in function.blocks.iter().enumerate() {
            let mut on_edge = |edge: usize, value, equals, holds| {
                let block = block.successors[edge];
                // A loop's header is first entered by another edge than its back edge.
                if flow.has_one_entry(block) && !flow.dominates(block, from) {
                    all.push(Condition { value, equals, holds, block, from: Id::default() });
                }
            };
            match &block.exit {
                Exit::Other => {}
                &Exit::Branch(value) => (0..2).for_each(|edge| on_edge(edge, value, None, edge == 0)),
                Exit::Switch(value, cases) => {
                    for (case, &constant) in cases.iter().enumerate() {
                        on_edge(case + 1, *value, Some(constant), true);
                        if cases.len() <= MAX_CASES {
                            on_edge(0, *value, Some(constant), false);
                        }
                    }
                }
            }
        }
        all.extend(function.assumes.iter().map(|assume| Condition {
            value: assume.condition,
            equals: None,
            holds: true,
            block: assume.block,
            from: assume.before,
        }));
        all.sort_by_key(|condition| (condition.block, condition.from));
        let mut conditions = Conditions { is_subject: vec![false; function.values.len()], ..Self::default() };
        for (index, condition) in all.iter().enumerate() {
            conditions.file(function, condition.value, index as u32);
        }
        conditions.subjects.sort_unstable();
        Conditions { all, ..conditions }
    }

    fn file(&mut self, function: &Function, value: Id, index: u32) {
        let (first, mut next) = (self.subjects.len(), self.subjects.len());
        let is_variable = |value: &&Id| function.values[**value].op != Op::Const;
        self.subjects.extend([value].iter().filter(is_variable).map(|&value| (value, index)));
        while let Some(&(value, _)) = self.subjects.get(next) {
            self.is_subject[usize::from(value)] = true;
            for &arg in function.values[value].args().iter().filter(is_variable) {
                if self.subjects.len() - first < MAX_SUBJECTS
                    && !self.subjects[first..].contains(&(arg, index))
                {
                    self.subjects.push((arg, index));
                }
            }
            next += 1;
        }
    }

    /// The conditions on `value` that are known at `root`, which is in `block`. The latest come first.
    pub fn about<'a>(
        &'a self,
        value: Id,
        root: Id,
        block: BlockId,
        flow: &'a Flow,
    ) -> impl Iterator<Item = &'a Condition> {
        let is_earlier = |&(subject, index): &(Id, u32)| {
            let condition = &self.all[index as usize];
            (subject, condition.block, condition.from) <= (value, block, root)
        };
        let end =
            if self.is_subject[usize::from(value)] { self.subjects.partition_point(is_earlier) } else { 0 };
        let earlier = self.subjects[..end].iter().rev().take_while(move |(subject, _)| *subject == value);
        let tried = earlier.take(MAX_TRIED).map(|&(_, index)| &self.all[index as usize]);
        tried.filter(move |condition| flow.dominates(condition.block, block))
    }
}
