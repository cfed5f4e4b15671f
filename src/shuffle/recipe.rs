//! Ways to make one register.

use std::rc::Rc;

use smallvec::SmallVec;

use super::bytes::{Byte, Bytes, FULL, HALF, Register};
use super::catalog::Step;
use super::prices::{Estimate, Prices};
use crate::cost::{Cost, Permute};

pub type TableIndices = SmallVec<[u8; FULL]>;

/// What makes a register from others.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Move<'c> {
    Source(Register),
    /// So many bytes of zeros.
    Zero(usize),
    /// The low or the high half of a Q register.
    Half(bool),
    /// A Q register from one or two D registers.
    Join,
    /// The operand, which LLVM has to hold in one register here.
    Fence,
    Step(&'c Step),
    /// A look-up in one or two Q registers.
    Lookup(TableIndices),
    /// A look-up in the second operand, into the first.
    LookupInto(TableIndices),
    /// The bytes of the first operand whose bits are set, in each half, and the second's or zeros elsewhere.
    Blend(u8),
    /// Any one of its operands.
    Either,
}

#[derive(Debug)]
pub struct Recipe<'c> {
    pub last: Move<'c>,
    pub operands: SmallVec<[Way<'c>; 2]>,
}

/// A recipe, and about what it costs.
#[derive(Clone, Debug)]
pub struct Way<'c> {
    pub recipe: Rc<Recipe<'c>>,
    pub estimate: Estimate,
}

impl<'c> Way<'c> {
    /// `last`, which costs `own`, after its operands, which are made side by side.
    pub fn new(last: Move<'c>, own: Estimate, operands: impl IntoIterator<Item = Way<'c>>) -> Way<'c> {
        let operands: SmallVec<[Way; 2]> = operands.into_iter().collect();
        let before = operands.iter().fold(Estimate::default(), |all, way| all.beside(way.estimate));
        Way { recipe: Rc::new(Recipe { last, operands }), estimate: before + own }
    }

    pub fn free(last: Move<'c>, operands: impl IntoIterator<Item = Way<'c>>) -> Way<'c> {
        Way::new(last, Estimate::default(), operands)
    }

    pub fn source(register: Register) -> Way<'c> {
        Way::free(Move::Source(register), None)
    }

    /// A choice among those of `ways` that are not far dearer than the cheapest, which comes first.
    pub fn either(mut ways: Vec<Way<'c>>) -> Option<Way<'c>> {
        ways.sort_by_key(Way::cost);
        let estimate = ways.first()?.estimate;
        ways.retain(|way| way.cost() <= 2 * estimate.total());
        if ways.len() == 1 { ways.pop() } else { Some(Way { estimate, ..Way::free(Move::Either, ways) }) }
    }

    /// A value of `size` bytes as a Q register.
    pub fn full(self, size: usize) -> Way<'c> {
        if size == HALF { Way::free(Move::Join, [self]) } else { self }
    }

    pub fn cost(&self) -> Cost {
        self.estimate.total()
    }

    pub fn half(self, high: bool) -> Way<'c> {
        match (&self.recipe.last, &self.recipe.operands[..]) {
            (Move::Join, [low]) if !high => low.clone(),
            _ => Way::free(Move::Half(high), [self]),
        }
    }

    /// Halves of other registers are fenced, or LLVM would make a shuffle of those registers.
    pub fn join(self, high: Way<'c>) -> Way<'c> {
        let fenced = |way: Way<'c>| match way.recipe.last {
            Move::Half(_) => Way::free(Move::Fence, [way]),
            _ => way,
        };
        Way::free(Move::Join, [self, high].map(fenced))
    }

    /// The same steps, with `stand_in` wherever they read `source`.
    pub fn reading(&self, source: Register, stand_in: &Way<'c>) -> Way<'c> {
        if self.recipe.last == Move::Source(source) {
            return stand_in.clone();
        }
        let operands = self.recipe.operands.iter().map(|operand| operand.reading(source, stand_in));
        Way { estimate: self.estimate, ..Way::free(self.recipe.last.clone(), operands) }
    }

    /// Whether any of its steps takes over the register of an operand.
    pub fn overwrites(&self, prices: &Prices<'_>) -> bool {
        let overwrites = |permute| {
            matches!(permute, Permute::Ins | Permute::ShiftInsert) || prices.has_two_results(permute)
        };
        matches!(self.recipe.last, Move::Step(step) if overwrites(step.permute))
            || self.recipe.operands.iter().any(|operand| operand.overwrites(prices))
    }
}

/// `goal` with poison up to `size`.
pub fn padded(goal: &[Byte], size: usize) -> Bytes {
    goal.iter().copied().chain(std::iter::repeat(Byte::Any)).take(size).collect()
}
