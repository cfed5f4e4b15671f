//! The units of cost.

use std::ops::{Add, Mul};

/// A cost in hundredths of a cycle or of an instruction.
pub type Cost = u32;

/// One cycle, or one instruction.
pub const UNIT: Cost = 100;

/// A cost, or a sum of costs, as it is shown to users.
pub fn units(cost: impl Into<u64>) -> f64 {
    cost.into() as f64 / f64::from(UNIT)
}

/// What some machine code takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Price {
    /// From its operands to its result, in hundredths of a cycle.
    pub latency: Cost,
    /// From one start to the next, in hundredths of a cycle.
    pub throughput: Cost,
    pub instructions: u32,
    pub bytes: u32,
}

impl Price {
    /// The largest figure of a table, which keeps sums of costs far from overflow.
    pub(crate) const LARGEST: u32 = 2000;

    pub fn saturating_sub(self, other: Price) -> Price {
        self.zip(other, u32::saturating_sub)
    }

    fn zip(self, other: Price, f: impl Fn(u32, u32) -> u32) -> Price {
        Price {
            latency: f(self.latency, other.latency),
            throughput: f(self.throughput, other.throughput),
            instructions: f(self.instructions, other.instructions),
            bytes: f(self.bytes, other.bytes),
        }
    }
}

/// One after the other.
impl Add for Price {
    type Output = Price;

    fn add(self, other: Price) -> Price {
        self.zip(other, u32::saturating_add)
    }
}

/// So many copies, side by side.
impl Mul<u32> for Price {
    type Output = Price;

    fn mul(self, copies: u32) -> Price {
        let all = self.zip(self, |each, _| each.saturating_mul(copies));
        let wait = all.throughput.saturating_sub(self.throughput);
        if copies == 0 { all } else { Price { latency: self.latency.saturating_add(wait), ..all } }
    }
}
