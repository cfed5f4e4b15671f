//! One discrimination tree over the left sides of all rules.
//!
//! A path spells a left side in preorder. Flags, types and computed constants are left for the rule to check.

use std::borrow::Cow;

use super::pattern::{Binds, Literal, Pattern, Scalars};
use super::rule::Rule;
use crate::ir::{Constant, Id, Node, Op, Type, int_max, int_min, low_bits};

/// The place of a state's first word in the tree.
pub type StateId = u32;

/// What the next class must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Test {
    Any,
    Bool,
    /// The class that an earlier slot holds.
    Same(u8),
    Constant,
    /// A constant, even if wholly poison.
    Mask,
    Zero,
    One,
    AllOnes,
    IntMin,
    IntMax,
    Poison,
    Op(Op),
}

impl Test {
    const FIRST_SAME: u32 = 10;

    /// How the tree spells a test for something other than an operation.
    #[inline]
    fn code(self) -> u32 {
        match self {
            Test::Any => 0,
            Test::Bool => 1,
            Test::Constant => 2,
            Test::Mask => 3,
            Test::Zero => 4,
            Test::One => 5,
            Test::AllOnes => 6,
            Test::IntMin => 7,
            Test::IntMax => 8,
            Test::Poison => 9,
            Test::Same(slot) => Test::FIRST_SAME + u32::from(slot),
            Test::Op(_) => unreachable!("an operation has a bit in its state's header"),
        }
    }
}

/// A bit for the code of each test that takes no argument and that a value passes.
#[derive(Clone, Copy)]
pub struct Passed(u32);

impl Passed {
    /// By a value of this type, which may be a `constant`.
    #[inline]
    pub fn by(ty: Type, constant: Option<&Constant>) -> Passed {
        let bit = |test: Test, passes: bool| u32::from(passes) << test.code();
        let of_type = bit(Test::Any, true) | bit(Test::Bool, ty.is_bool());
        let Some(constant) = constant else { return Passed(of_type) };
        let of_value = constant.only_value().map_or(0, |bits| {
            bit(Test::Zero, bits == 0)
                | bit(Test::One, bits == 1)
                | bit(Test::AllOnes, bits == low_bits(ty.width()))
                | bit(Test::IntMin, bits == int_min(ty.width()))
                | bit(Test::IntMax, bits == int_max(ty.width()))
        });
        let kind = if constant.is_poison() { Test::Poison } else { Test::Constant };
        Passed(of_type | of_value | bit(Test::Mask, true) | bit(kind, true))
    }
}

/// The values that the rest of a left side has yet to match, the next one first.
pub struct Pending<'a> {
    pub value: Id,
    pub rest: Option<&'a Pending<'a>>,
}

impl Pending<'_> {
    /// Gives `go_on` the operands of `node` before `rest`, in each order that they can be taken, until it is done.
    #[inline]
    pub fn any_order(
        node: &Node,
        rest: Option<&Pending<'_>>,
        mut go_on: impl FnMut(&Pending<'_>) -> bool,
    ) -> bool {
        let mut two = |a, b, rest| go_on(&Pending { value: a, rest: Some(&Pending { value: b, rest }) });
        match *node.args() {
            [a, b] => two(a, b, rest) || node.op.commutes() && a != b && two(b, a, rest),
            [a, b, c] => two(a, b, Some(&Pending { value: c, rest })),
            _ => go_on(&Pending { value: node.arg(0), rest }),
        }
    }
}

type Word = [u8; 4];

/// Flat words, so that the built-in tree is used where it lies in the program. Each state is:
///
/// - four words with a bit for each operation that has an edge;
/// - the number of its other edges, the number of its rules, and a byte each for whether a rule at or below it
///   shrinks, and whether one has the number zero;
/// - a test's code and a target for each other edge, in the order of the tests;
/// - the rules whose left side ends there;
/// - the target of each operation's edge.
#[derive(Clone, Debug)]
pub struct Tree(pub(super) Cow<'static, [u8]>);

const HEADER_WORDS: usize = 7;
const _: () = assert!(Op::COUNT <= 128);

#[derive(Clone, Copy)]
pub struct State<'a> {
    header: &'a [Word; HEADER_WORDS],
    rest: &'a [Word],
}

impl<'a> State<'a> {
    /// A bit for each operation that has an edge.
    #[inline]
    pub fn ops(self) -> u128 {
        u128::from_le_bytes(*self.header.as_flattened().first_chunk().expect("the header starts with them"))
    }

    #[inline]
    fn leaf_words(self) -> usize {
        2 * u32::from_le_bytes(self.header[4]) as usize
    }

    #[inline]
    fn rule_words(self) -> usize {
        u32::from_le_bytes(self.header[5]) as usize
    }

    #[inline]
    pub fn leads_to_shrinking(self) -> bool {
        self.header[6][0] == 1
    }

    #[inline]
    pub fn leads_to_rule_zero(self) -> bool {
        self.header[6][1] == 1
    }

    #[inline]
    pub fn after(self, op: Op) -> Option<StateId> {
        let (ops, bit) = (self.ops(), 1 << op as u32);
        let place = || self.leaf_words() + self.rule_words() + (ops & (bit - 1)).count_ones() as usize;
        (ops & bit != 0).then(|| u32::from_le_bytes(self.rest[place()]))
    }

    /// The edges that test for something other than an operation, less those that are not `passed`.
    /// One that asks for the value of an earlier slot comes with that slot, for the caller to judge.
    #[inline]
    pub fn leaf_edges(self, Passed(passed): Passed) -> impl Iterator<Item = (Option<usize>, StateId)> + 'a {
        self.rest[..self.leaf_words()].as_chunks().0.iter().filter_map(move |&[[code, ..], next]| {
            let slot = usize::from(code).checked_sub(Test::FIRST_SAME as usize);
            (slot.is_some() || passed >> code & 1 == 1).then(|| (slot, u32::from_le_bytes(next)))
        })
    }

    /// The rules whose left side ends here.
    #[inline]
    pub fn rules(self) -> impl Iterator<Item = u32> + 'a {
        self.rest[self.leaf_words()..][..self.rule_words()].iter().copied().map(u32::from_le_bytes)
    }
}

impl Rule {
    /// The test for one slot of the left side.
    pub fn test(&self, slot: usize) -> Test {
        let node = &self.patterns[self.slots[slot]];
        let scalars = self.patterns.scalars[usize::from(node.scalar)];
        match node.pattern {
            Pattern::Variable(variable) => {
                match (self.variable_slots[usize::from(variable)], node.depends_on) {
                    (_, Binds::Constant) => Test::Constant,
                    (_, Binds::Mask) => Test::Mask,
                    (first, Binds::Value) if usize::from(first) < slot => Test::Same(first),
                    (_, Binds::Value) if scalars == Scalars::Fixed(Type::BOOL) => Test::Bool,
                    (_, Binds::Value) => Test::Any,
                }
            }
            Pattern::Literal(Literal::Bits(0)) => Test::Zero,
            Pattern::Literal(Literal::Bits(1)) => Test::One,
            Pattern::Literal(Literal::Bits(-1)) => Test::AllOnes,
            Pattern::Literal(Literal::IntMin) => Test::IntMin,
            Pattern::Literal(Literal::IntMax) => Test::IntMax,
            Pattern::Literal(Literal::Poison) => Test::Poison,
            Pattern::Apply { op, .. } if !node.is_constant() => Test::Op(op),
            _ => Test::Constant,
        }
    }
}

impl Tree {
    pub const ROOT: StateId = 0;

    pub fn new<'a>(rules: impl IntoIterator<Item = (usize, &'a Rule)>) -> Tree {
        let path = |rule: &Rule| (0..rule.slots.len()).map(|slot| rule.test(slot)).collect();
        let mut paths: Vec<Path> =
            rules.into_iter().map(|(index, rule)| (path(rule), index as u32, rule.shrinks)).collect();
        paths.sort();
        let mut words = Vec::new();
        write_state(&paths, 0, &mut words);
        Tree(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }

    #[inline]
    pub fn state(&self, id: StateId) -> State<'_> {
        let (header, rest) =
            self.0.as_chunks().0[id as usize..].split_first_chunk().expect("a state has a header");
        State { header, rest }
    }
}

/// The tests of a left side, its rule's number, and whether that rule shrinks.
type Path = (Vec<Test>, u32, bool);

/// Adds the state where the sorted `paths` stand after `depth` tests, which they share, and the states below it.
fn write_state(paths: &[Path], depth: usize, words: &mut Vec<u32>) -> StateId {
    let (ended, going_on) = paths.split_at(paths.partition_point(|path| path.0.len() == depth));
    let branches: Vec<_> = going_on.chunk_by(|a, b| a.0[depth] == b.0[depth]).collect();
    let (start, mut ops, mut leaves) = (words.len(), 0u128, 0);
    for branch in &branches {
        match branch[0].0[depth] {
            Test::Op(op) => ops |= 1 << op as u32,
            _ => leaves += 1,
        }
    }
    let (shrinks, has_zero) = (paths.iter().any(|path| path.2), paths.iter().any(|path| path.1 == 0));
    let marks = u32::from_le_bytes([shrinks.into(), has_zero.into(), 0, 0]);
    words.extend((0..4).map(|word| (ops >> (32 * word)) as u32).chain([leaves, ended.len() as u32, marks]));
    let mut next_leaf = words.len();
    words.resize(next_leaf + 2 * leaves as usize, 0);
    words.extend(ended.iter().map(|path| path.1));
    let mut next_op = words.len();
    words.resize(next_op + ops.count_ones() as usize, 0);
    for branch in branches {
        let target = write_state(branch, depth + 1, words);
        if let Test::Op(_) = branch[0].0[depth] {
            words[next_op] = target;
            next_op += 1;
        } else {
            words[next_leaf..][..2].copy_from_slice(&[branch[0].0[depth].code(), target]);
            next_leaf += 2;
        }
    }
    start as StateId
}
