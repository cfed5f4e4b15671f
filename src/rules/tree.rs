//! One discrimination tree over the left sides of all rules.
//!
//! A path spells a left side in preorder. Flags, types and computed constants are left for the rule to check.

use serde::{Deserialize, Serialize};

use super::pattern::{Binds, Literal, Pattern, Scalars};
use super::rule::Rule;
use crate::ir::{Op, Type};

/// A state's place in the tree.
pub type StateId = u32;

/// What the next class must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct State {
    /// Sorted, so that the tests of operations come last and in the order of `ops`.
    edges: Vec<(Test, StateId)>,
    /// A bit for each operation that has an edge.
    ops: u128,
    /// The rules whose left side ends here.
    pub rules: Vec<u32>,
}

const _: () = assert!(Op::COUNT <= 128);

impl State {
    /// The edges that test for something other than an operation.
    pub fn leaf_edges(&self) -> &[(Test, StateId)] {
        &self.edges[..self.edges.len() - self.ops.count_ones() as usize]
    }

    pub fn ops(&self) -> u128 {
        self.ops
    }

    pub fn after(&self, op: Op) -> Option<StateId> {
        let from_here = self.ops >> op as u32;
        (from_here & 1 == 1).then(|| self.edges[self.edges.len() - from_here.count_ones() as usize].1)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    states: Vec<State>,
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
        let mut tree = Tree { states: vec![State::default()] };
        for (index, rule) in rules {
            let end =
                (0..rule.slots.len()).fold(Tree::ROOT, |state, slot| tree.extend(state, rule.test(slot)));
            tree.states[end as usize].rules.push(index as u32);
        }
        tree
    }

    fn extend(&mut self, from: StateId, test: Test) -> StateId {
        let fresh = self.states.len() as StateId;
        let state = &mut self.states[from as usize];
        match state.edges.binary_search_by_key(&test, |&(known, _)| known) {
            Ok(edge) => state.edges[edge].1,
            Err(place) => {
                state.edges.insert(place, (test, fresh));
                if let Test::Op(op) = test {
                    state.ops |= 1 << op as u32;
                }
                self.states.push(State::default());
                fresh
            }
        }
    }

    pub fn state(&self, id: StateId) -> &State {
        &self.states[id as usize]
    }
}
