//! What branches, switches and assumes say about the values of a function.

use smallvec::{SmallVec, smallvec};

use super::Flow;
use crate::ir::function::{Block, BlockId, Exit, Function, Origin, Usage};
use crate::ir::{Constant, Id, Op};

/// The most values that a condition is filed under.
const MAX_SUBJECTS: usize = 8;
/// The most conditions that are tried for one value, the latest first. This keeps cutting linear.
const MAX_TRIED: usize = 12;
/// The most successors of a block among which an edge is looked for.
const MAX_SUCCESSORS: usize = 16;
/// How deep a condition may be that is computed only after the root.
const LOOKAHEAD: usize = 3;
/// How many levels of `and` are taken apart.
const PARTS_DEPTH: usize = 3;
/// The most cases that a switch's default is known to differ from.
const MAX_CASES: usize = 4;

/// What is asked of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// The value is itself a condition.
    Itself,
    Equals(u128),
    /// It is the first operand of this comparison.
    Compares(Op, Id),
}

/// A test of a value, and its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Condition {
    pub value: Id,
    pub test: Test,
    pub holds: bool,
    /// It is known in all that this block dominates.
    block: BlockId,
    /// In the block itself, it is known from this value on.
    from: Id,
    /// Before this value it is known only because an assume is sure to follow.
    stated_at: Id,
    /// Its parts are listed too, and say all that it says of other values.
    is_split: bool,
}

impl Condition {
    pub fn new(value: Id, test: Test, holds: bool) -> Condition {
        Condition {
            value,
            test,
            holds,
            block: 0,
            from: Id::default(),
            stated_at: Id::default(),
            is_split: false,
        }
    }

    /// Whether a region at `root`, where it holds, may have it for a fact. One that is only stated later
    /// must be computable there, and must not be used to prove itself away.
    pub fn is_available(&self, root: Id, function: &Function) -> bool {
        let is_early = self.block == function.info(root).block && root < self.stated_at;
        !is_early
            || function.info(root).usage != Usage::Assumption
                && precedes(function, self.value, root, LOOKAHEAD)
    }

    /// A region then takes only those parts of a conjunction that speak of its values.
    fn list_with_parts(self, function: &Function, depth: usize, list: &mut Vec<Condition>) {
        let node = &function.values[self.value];
        let is =
            |position, value| function.values.constant(node.arg(position)) == Some(&Constant::bool(value));
        let second = match (node.op, self.holds) {
            _ if self.test != Test::Itself || depth == 0 => None,
            (Op::And, true) | (Op::Or, false) => Some(1),
            (Op::Select, true) if is(2, false) => Some(1),
            (Op::Select, false) if is(1, true) => Some(2),
            _ => None,
        };
        list.push(Condition { is_split: second.is_some(), ..self });
        for position in second.into_iter().flat_map(|second| [0, second]) {
            Condition { value: node.arg(position), ..self }.list_with_parts(function, depth - 1, list);
        }
    }

    /// The values that it is made of.
    pub fn values(&self) -> impl Iterator<Item = Id> + use<> {
        let other = if let Test::Compares(_, other) = self.test { Some(other) } else { None };
        [self.value].into_iter().chain(other)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: BlockId,
    pub to: BlockId,
}

/// Whether `value` is there before `root`, or is made of such values by a few harmless operations.
fn precedes(function: &Function, value: Id, root: Id, depth: usize) -> bool {
    let node = &function.values[value];
    let is_harmless =
        !node.args().is_empty() && !node.op.can_trap() && !node.is_loose() && node.op != Op::Hedge;
    value < root
        || function.info(value).origin == Origin::Outside
        || value > root
            && depth > 0
            && is_harmless
            && node.args().iter().all(|&arg| precedes(function, arg, root, depth - 1))
}

/// What is known when `block` leaves by its successor at this place.
fn on_leaving(block: &Block, successor: usize) -> SmallVec<[Condition; 1]> {
    let equals = |value, case: &u128| Condition::new(value, Test::Equals(*case), successor > 0);
    match &block.exit {
        &Exit::Branch(value) => smallvec![Condition::new(value, Test::Itself, successor == 0)],
        Exit::Switch(value, cases) if successor > 0 => smallvec![equals(*value, &cases[successor - 1])],
        Exit::Switch(value, cases) if cases.len() <= MAX_CASES => {
            cases.iter().map(|case| equals(*value, case)).collect()
        }
        _ => SmallVec::new(),
    }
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
            for (successor, &to) in block.successors.iter().enumerate() {
                // A loop's header is first entered by another edge than its back edge.
                if !flow.dominates(to, from) && flow.has_one_entry(to) {
                    for known in on_leaving(block, successor) {
                        Condition { block: to, ..known }.list_with_parts(function, PARTS_DEPTH, &mut all);
                    }
                }
            }
        }
        all.extend(function.assumes.iter().map(|assume| Condition {
            value: assume.condition,
            test: Test::Itself,
            holds: true,
            block: assume.block,
            from: assume.certain_from,
            stated_at: assume.before,
            is_split: false,
        }));
        all.sort_by_key(|condition| (condition.block, condition.from));
        let mut conditions = Conditions { is_subject: vec![false; function.values.len()], ..Self::default() };
        for (index, condition) in all.iter().enumerate() {
            conditions.file(function, condition, index as u32);
        }
        for block in &function.blocks {
            // Even where both targets have other ways in.
            if let Exit::Branch(value) | Exit::Switch(value, _) = block.exit {
                let operands = function.values[value].args().iter().chain([&value]);
                operands.for_each(|&operand| conditions.is_subject[usize::from(operand)] = true);
            }
        }
        conditions.subjects.sort_unstable();
        Conditions { all, ..conditions }
    }

    fn file(&mut self, function: &Function, &Condition { value, is_split, .. }: &Condition, index: u32) {
        let (first, mut next) = (self.subjects.len(), self.subjects.len());
        let is_variable = |value: &&Id| function.values[**value].op != Op::Const;
        self.subjects.extend([value].iter().filter(is_variable).map(|&value| (value, index)));
        while let Some(&(value, _)) = self.subjects.get(next) {
            self.is_subject[usize::from(value)] = true;
            for &arg in function.values[value].args().iter().filter(is_variable) {
                if !is_split
                    && self.subjects.len() - first < MAX_SUBJECTS
                    && !self.subjects[first..].contains(&(arg, index))
                {
                    self.subjects.push((arg, index));
                }
            }
            next += 1;
        }
    }

    /// Whether a branch, a switch or an assume may say something of `value`.
    pub fn speak_of(&self, value: Id) -> bool {
        self.is_subject[usize::from(value)]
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

    /// The conditions that are known when `edge` is taken: its own, and those on `value` from before.
    pub fn along<'a>(
        &'a self,
        edge: Edge,
        value: Id,
        function: &Function,
        flow: &'a Flow,
    ) -> impl Iterator<Item = Condition> + use<'a> {
        let block = &function.blocks[edge.from];
        let successors = if block.successors.len() <= MAX_SUCCESSORS { &block.successors[..] } else { &[] };
        let mut places = (0..successors.len()).filter(|&place| successors[place] == edge.to);
        let own = places.next().filter(|_| places.next().is_none()).map(|place| on_leaving(block, place));
        own.into_iter()
            .flatten()
            .chain(self.about(value, function.values.len().into(), edge.from, flow).copied())
    }
}
