//! What NEON's instructions cost at one place in a function.

use std::ops::Add;

use super::bytes;
use crate::cost::{Architecture, Cost, Form, Machine, Permute, Place, Price, UNIT, Variant};
use crate::ir::{Endian, Op};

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
    /// Before such a loop, where permutes are too slow for memory to hide. It waits to dispatch them.
    Alone,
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
        Some(if is_exposed { Prices { indices: Indices::Alone, ..prices } } else { prices })
    }

    pub fn is_arm(&self) -> bool {
        self.architecture == Architecture::Arm
    }

    /// Whether the network is all the vector work of its loop.
    pub fn is_alone(&self) -> bool {
        matches!(self.indices, Indices::Felt | Indices::Alone)
    }

    pub fn is_big_endian(&self) -> bool {
        self.machine.target.endian == Endian::Big
    }

    /// Whether this is one of ARMv7's instructions that overwrite both operands with two results.
    pub fn has_two_results(&self, permute: Permute) -> bool {
        use Permute::*;
        self.is_arm() && matches!(permute, Zip1 | Zip2 | Uzp1 | Uzp2 | Trn1 | Trn2)
    }

    /// The price of an instruction with a result of `size` bytes. [`Permute::Logic`] is also a move,
    /// and [`Permute::Blend`] is `bsl`.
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
        let ty = bytes::vector(size, lane);
        let price = match permute {
            Blend => self.machine.listed(Form::Operation(Op::Select, Variant::Plain), ty),
            _ => self.machine.permute(row, ty),
        };
        let price = price.unwrap_or(UNMEASURED);
        match (permute, self.indices) {
            (LoadConstant, Indices::Alone) if self.is_arm() => {
                Price { throughput: price.throughput / HOISTED, ..Price::default() }
            }
            (LoadConstant, Indices::Shared | Indices::Alone) => {
                Price { throughput: (price.latency + price.throughput) / HOISTED, ..Price::default() }
            }
            (LoadConstant, Indices::Felt) => Price {
                latency: 0,
                throughput: (price.latency / 4 + price.throughput) / 2,
                instructions: 1,
                ..price
            },
            (Zero, Indices::Shared | Indices::Felt | Indices::Alone) => {
                Price { throughput: price.throughput / HOISTED, ..Price::default() }
            }
            (LoadConstant | Zero, Indices::Overlapped) => Price { latency: 0, ..price },
            // Its two micro-operations are dispatched together, which leaves a slot empty.
            (_, Indices::Alone) if self.has_two_results(permute) => {
                Price { throughput: price.throughput * 7 / 5, ..price }
            }
            _ => price,
        }
    }

    pub fn weigh(&self, price: Price) -> Cost {
        // With no other work to fill the time, latency counts for more.
        let latency = match self.indices {
            Indices::Awaited => price.latency * 4,
            Indices::Felt => price.latency * 5 / 2,
            Indices::Alone if self.is_arm() => price.latency / 3,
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
