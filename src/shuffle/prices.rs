//! What NEON's instructions cost at one place in a function.

use std::ops::Add;

use super::bytes;
use crate::cost::{Architecture, Cost, Machine, Permute, Place, Price, UNIT};
use crate::ir::Endian;

/// For an instruction that a table leaves out.
const UNMEASURED: Price = Price { latency: 3 * UNIT, throughput: UNIT, instructions: 1, bytes: 4 };

/// A constant that is shared costs this part of its load at each use.
const HOISTED: Cost = 30;

/// A loop's loads and stores hide a permute that takes no longer than this.
const HIDDEN_LATENCY: Cost = 2 * UNIT;

/// When the indices of a look-up are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Indices {
    /// The operands are there first, and wait.
    Awaited,
    /// While the operands are computed.
    Overlapped,
    /// Once for many look-ups: before a loop, or for a mask that the function repeats.
    Shared,
    /// Before a loop that only moves data. It waits for memory, so a permute more costs it less than that load.
    Felt,
}

#[derive(Clone, Copy, Debug)]
pub struct Prices<'m> {
    pub machine: &'m Machine,
    pub architecture: Architecture,
    pub place: Place,
    pub indices: Indices,
}

/// A cost in two parts, so that the costs of steps that run side by side can be joined.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// For the longest chain.
    pub path: Cost,
    /// For all instructions.
    pub work: Cost,
}

impl Estimate {
    pub fn total(self) -> Cost {
        self.path + self.work
    }

    pub fn beside(self, other: Estimate) -> Estimate {
        Estimate { path: self.path.max(other.path), work: self.work + other.work }
    }
}

/// One after the other.
impl Add for Estimate {
    type Output = Estimate;

    fn add(self, other: Estimate) -> Estimate {
        Estimate { path: self.path + other.path, work: self.work + other.work }
    }
}

impl<'m> Prices<'m> {
    pub fn new(machine: &'m Machine, place: Place, indices: Indices) -> Option<Prices<'m>> {
        let prices = Prices { machine, architecture: machine.target.architecture?, place, indices };
        let is_exposed =
            indices == Indices::Felt && prices.of(Permute::Ext, bytes::FULL).latency > HIDDEN_LATENCY;
        Some(if is_exposed { Prices { indices: Indices::Shared, ..prices } } else { prices })
    }

    pub fn is_arm(&self) -> bool {
        self.architecture == Architecture::Arm
    }

    pub fn is_big_endian(&self) -> bool {
        self.machine.target.endian == Endian::Big
    }

    /// Whether this is one of ARMv7's instructions that overwrite both operands with two results.
    pub fn has_two_results(&self, permute: Permute) -> bool {
        use Permute::*;
        self.is_arm() && matches!(permute, Zip1 | Zip2 | Uzp1 | Uzp2 | Trn1 | Trn2)
    }

    /// The price of an instruction with a result of `size` bytes. [`Permute::Logic`] is also a move.
    pub fn of(&self, permute: Permute, size: usize) -> Price {
        use Permute::*;
        // The probes of second results may hold a move, which is not the instruction's fault.
        let (row, lane) = match permute {
            Zip2 => (Zip1, 2),
            Uzp2 => (Uzp1, 2),
            Trn2 => (Trn1, 2),
            Tbl1 | Tbl2 | Tbl3 | Tbl4 | Tbx1 | Tbx2 => (permute, 1),
            _ => (permute, 2),
        };
        let price = self.machine.permute(row, bytes::vector(size, lane)).unwrap_or(UNMEASURED);
        match (permute, self.indices) {
            (LoadConstant, Indices::Shared) => {
                Price { throughput: (price.latency + price.throughput) / HOISTED, ..Price::default() }
            }
            (LoadConstant, Indices::Felt) => Price {
                latency: 0,
                throughput: (price.latency / 4 + price.throughput) / 2,
                instructions: 1,
                ..price
            },
            (Zero, Indices::Shared | Indices::Felt) => {
                Price { throughput: price.throughput / HOISTED, ..Price::default() }
            }
            (LoadConstant | Zero, Indices::Overlapped) => Price { latency: 0, ..price },
            _ => price,
        }
    }

    pub fn weigh(&self, price: Price) -> Cost {
        // With no other work to fill the time, latency counts for more.
        let latency = match self.indices {
            Indices::Awaited => price.latency * 2,
            Indices::Felt => price.latency * 5 / 2,
            _ => price.latency,
        };
        self.machine.weigh(Price { latency, ..price }, self.place)
    }

    pub fn estimate(&self, permute: Permute, size: usize) -> Estimate {
        let price = self.of(permute, size);
        let work = self.weigh(Price { latency: 0, ..price });
        Estimate { path: self.weigh(price) - work, work }
    }

    /// How many registers a look-up reads, up to the last of its `indices` that is below `end`.
    pub fn tables(&self, indices: impl Iterator<Item = usize>, end: usize) -> usize {
        let last = indices.filter(|&index| index < end).max().unwrap_or(0);
        last / if self.is_arm() { bytes::HALF } else { bytes::FULL } + 1
    }
}

/// The `tbl` in so many registers, or the `tbx`.
pub fn lookup(tables: usize, is_into: bool) -> Permute {
    use Permute::*;
    (if is_into { [Tbx1, Tbx2, Tbx2, Tbx2] } else { [Tbl1, Tbl2, Tbl3, Tbl4] })[tables.clamp(1, 4) - 1]
}
