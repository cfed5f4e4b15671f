//! Ways to make one register.

use std::rc::Rc;

use super::bytes::{self, Byte, Bytes, FULL, HALF, Register};
use super::catalog::Step;
use super::prices::{Estimate, Prices};
use crate::cost::Permute;

/// An index that is past every table.
const OUTSIDE: u8 = 255;

#[derive(Debug)]
pub enum Recipe<'c> {
    Source(Register),
    /// So many bytes of zeros.
    Zero(usize),
    /// The low or the high half of a Q register.
    Half(Rc<Recipe<'c>>, bool),
    /// A Q register from one or two D registers.
    Join(Rc<Recipe<'c>>, Option<Rc<Recipe<'c>>>),
    Step(&'c Step, Rc<Recipe<'c>>, Option<Rc<Recipe<'c>>>),
    /// A look-up in one or two Q registers.
    Lookup(Rc<Recipe<'c>>, Option<Rc<Recipe<'c>>>, Vec<u8>),
    /// A look-up in the second operand, into the first.
    LookupInto(Rc<Recipe<'c>>, Rc<Recipe<'c>>, Vec<u8>),
}

impl Recipe<'_> {
    /// Whether its result takes over the register of an operand.
    pub fn overwrites(&self, prices: &Prices<'_>) -> bool {
        match self {
            Recipe::Step(step, ..) => step.permute == Permute::Ins || prices.has_two_results(step.permute),
            Recipe::Join(low, high) => high.iter().chain([low]).any(|half| half.overwrites(prices)),
            _ => false,
        }
    }
}

/// A recipe, and about what it costs.
#[derive(Clone, Debug)]
pub struct Way<'c> {
    pub recipe: Rc<Recipe<'c>>,
    pub estimate: Estimate,
}

impl<'c> Way<'c> {
    pub fn new(recipe: Recipe<'c>, estimate: Estimate) -> Way<'c> {
        Way { recipe: Rc::new(recipe), estimate }
    }

    pub fn free(recipe: Recipe<'c>) -> Way<'c> {
        Way::new(recipe, Estimate::default())
    }

    pub fn source(register: Register) -> Way<'c> {
        Way::free(Recipe::Source(register))
    }

    /// A value of `size` bytes as a Q register.
    pub fn full(self, size: usize) -> Way<'c> {
        if size == HALF { self.join(None) } else { self }
    }

    pub fn cost(&self) -> u32 {
        self.estimate.total()
    }

    pub fn half(self, high: bool) -> Way<'c> {
        Way::new(Recipe::Half(self.recipe, high), self.estimate)
    }

    pub fn join(self, high: Option<Way<'c>>) -> Way<'c> {
        let estimate = high.as_ref().map_or(self.estimate, |high| high.estimate.beside(self.estimate));
        Way::new(Recipe::Join(self.recipe, high.map(|high| high.recipe)), estimate)
    }

    /// One `tbl` for the first two tables and a `tbx` for each further one. `sizes` are those of the sources.
    pub fn by_lookup(
        goal: &[Byte],
        sizes: &[usize],
        prices: &Prices<'_>,
        source: &dyn Fn(Register) -> Way<'c>,
    ) -> Way<'c> {
        if prices.is_arm() && goal.len() == FULL {
            let [low, high] =
                [&goal[..HALF], &goal[HALF..]].map(|half| Way::by_lookup(half, sizes, prices, source));
            return low.join(Some(high));
        }
        let mut sources = bytes::registers(goal);
        sources.sort();
        // ARMv7 takes any two neighbouring D registers for a table.
        let are_small = sources.iter().all(|&source| sizes[usize::from(source)] == HALF);
        let tables: Vec<&[Register]> =
            sources.chunks(if prices.is_arm() && are_small { 2 } else { 1 }).collect();
        let table = |registers: &&[Register]| match **registers {
            [low, high] => source(low).join(Some(source(high))).recipe,
            _ => source(registers[0]).full(sizes[usize::from(registers[0])]).recipe,
        };
        let indices = |tables: &[&[Register]]| -> Vec<u8> {
            let index = |byte: &Byte| {
                let Byte::At(source, at) = *byte else { return None };
                let start = |(number, table): (usize, &&[Register])| {
                    Some(number * FULL + table.iter().position(|&register| register == source)? * HALF)
                };
                Some(tables.iter().enumerate().find_map(start)? as u8 + at)
            };
            goal.iter().map(|byte| index(byte).unwrap_or(OUTSIDE)).collect()
        };
        let (first, rest) = tables.split_at(tables.len().min(2));
        let Some(low) = first.first() else { return Way::free(Recipe::Zero(goal.len())) };
        let load = prices.estimate(Permute::LoadConstant, goal.len());
        let estimate = |indices: &[u8], is_into: bool| {
            let tables = prices.tables(indices.iter().map(|&index| index.into()), 2 * FULL);
            prices.estimate(super::prices::lookup(tables, is_into), goal.len())
        };
        let (picked, high) = (indices(first), first.get(1).map(table));
        let cost = load + estimate(&picked, false);
        rest.iter().fold(Way::new(Recipe::Lookup(table(low), high, picked), cost), |way, next| {
            let picked = indices(&[next]);
            let cost = way.estimate.beside(load) + estimate(&picked, true);
            Way::new(Recipe::LookupInto(way.recipe, table(next), picked), cost)
        })
    }
}

/// `goal` with poison up to `size`.
pub fn padded(goal: &[Byte], size: usize) -> Bytes {
    goal.iter().copied().chain(std::iter::repeat(Byte::Any)).take(size).collect()
}
