//! Gathering constraints on a value, and letting them inform each other once at the end.

use super::Facts;
use crate::ir::{int_max, low_bits, to_signed};

/// Facts whose parts have not informed each other yet. Each method adds a constraint.
#[derive(Clone, Copy)]
#[must_use]
pub(super) struct Draft(Facts);

impl Facts {
    pub(super) fn draft(&self) -> Draft {
        Draft(*self)
    }
}

impl Draft {
    pub fn new(width: u32) -> Draft {
        Draft(Facts::any(width))
    }

    pub fn bits(mut self, zeros: u128, ones: u128) -> Draft {
        self.0.zeros |= zeros & self.0.mask();
        self.0.ones |= ones & self.0.mask();
        self
    }

    pub fn unsigned(mut self, low: u128, high: u128) -> Draft {
        (self.0.umin, self.0.umax) = (self.0.umin.max(low), self.0.umax.min(high));
        self
    }

    pub fn signed(mut self, low: i128, high: i128) -> Draft {
        (self.0.smin, self.0.smax) = (self.0.smin.max(low), self.0.smax.min(high));
        self
    }

    /// From `low` up to `high`, both taken modulo the width, wrapping around if need be.
    pub fn range(self, low: u128, high: u128) -> Draft {
        let (width, low, high) = (self.0.width(), low & self.0.mask(), high & self.0.mask());
        let draft = if low <= high { self.unsigned(low, high) } else { self };
        let (low, high) = (to_signed(low, width), to_signed(high, width));
        if low <= high { draft.signed(low, high) } else { draft }
    }

    /// From `low` up to `length` more, where `None` is a length too large to write.
    pub fn span(self, low: u128, length: Option<u128>) -> Draft {
        match length {
            Some(length) if length < self.0.mask() => self.range(low, low.wrapping_add(length)),
            _ => self,
        }
    }

    pub fn most_ones(mut self, count: u32) -> Draft {
        self.0.most_ones = self.0.most_ones().min(count) as u8;
        self
    }

    pub fn sign_bits(self, count: u32) -> Draft {
        let largest = int_max(self.0.width() + 1 - count.clamp(1, self.0.width())) as i128;
        self.signed(!largest, largest)
    }

    pub fn trailing_zeros(self, count: u32) -> Draft {
        self.bits(low_bits(count), 0)
    }

    /// The sign bit is `negative`, if that is known.
    pub fn sign(self, negative: Option<bool>) -> Draft {
        match negative {
            Some(true) => self.signed(i128::MIN, -1),
            Some(false) => self.signed(0, i128::MAX),
            None => self,
        }
    }

    pub fn nonzero_if(self, condition: bool) -> Draft {
        self.unsigned(condition.into(), u128::MAX)
    }

    /// Anything but `bits`, which can be said only where it is the end of an interval.
    pub fn except(mut self, bits: u128) -> Draft {
        let (signed, facts) = (to_signed(bits, self.0.width()), &mut self.0);
        if facts.as_constant() == Some(bits) || (facts.smin, facts.smax) == (signed, signed) {
            return Draft(Facts::none(facts.width()));
        }
        if facts.umin < facts.umax && facts.smin < facts.smax {
            facts.umin += u128::from(facts.umin == bits);
            facts.umax -= u128::from(facts.umax == bits);
            facts.smin += i128::from(facts.smin == signed);
            facts.smax -= i128::from(facts.smax == signed);
        }
        self
    }

    pub fn meet(self, other: &Facts) -> Draft {
        let draft = self.bits(other.zeros, other.ones).most_ones(other.most_ones());
        draft.unsigned(other.umin, other.umax).signed(other.smin, other.smax)
    }

    /// Whether it says just what `facts` do.
    pub fn is(&self, facts: &Facts) -> bool {
        Facts { unknown: facts.unknown, ..self.0 } == *facts
    }

    pub fn finish(self) -> Facts {
        let (facts, width) = (&self.0, self.0.width());
        let any = Facts::any(width);
        if self.is(&any) {
            return any;
        }
        if facts.zeros & facts.ones != 0 {
            return Facts::none(width);
        }
        let within = |half: Option<(u128, u128)>| half.and_then(|(low, high)| self.within(low, high));
        let either = match facts.half(true) {
            None => within(facts.half(false)),
            negative => match (within(facts.half(false)), within(negative)) {
                (Some(positive), Some(negative)) => Some(positive.join(&negative)),
                (positive, negative) => positive.or(negative),
            },
        };
        either.unwrap_or_else(|| Facts::none(width))
    }

    /// The facts of the values that fit from `low` to `high`, which have one sign.
    #[inline]
    fn within(&self, mut low: u128, mut high: u128) -> Option<Facts> {
        let Facts { zeros, ones, width, most_ones, .. } = self.0;
        let mask = self.0.mask();
        let counts = most_ones < width && u32::from(most_ones) < self.0.possible().count_ones();
        if counts {
            (low, high) =
                (round_up_to_ones(low, most_ones.into())?, keep_highest_ones(high, most_ones.into()));
        }
        let low = first_fit(low, zeros, ones, mask)?;
        let high = first_fit(high ^ mask, ones, zeros, mask)? ^ mask;
        if low > high {
            return None;
        }
        let shared = mask & !low_bits(128 - (low ^ high).leading_zeros());
        let (zeros, ones) = (zeros | !low & shared, ones | low & shared);
        if counts && ones.count_ones() >= most_ones.into() {
            return self.0.contains(ones).then(|| Facts::exactly(width.into(), ones));
        }
        Some(Facts {
            zeros,
            ones,
            umin: low,
            umax: high,
            smin: to_signed(low, width.into()),
            smax: to_signed(high, width.into()),
            most_ones: most_ones.min((!zeros & mask).count_ones() as u8),
            width,
            unknown: false,
        })
    }
}

/// The smallest value from `low` to `mask` that has these known bits.
fn first_fit(low: u128, zeros: u128, ones: u128, mask: u128) -> Option<u128> {
    let Some(highest_wrong) = (low & zeros | !low & ones).checked_ilog2() else { return Some(low) };
    let raisable = !low & !zeros & mask & !low_bits(highest_wrong);
    let raised = raisable & raisable.wrapping_neg();
    (raised != 0).then(|| low & !(raised - 1) | raised | ones)
}

/// The largest value up to `bits` with at most `count` ones.
fn keep_highest_ones(bits: u128, count: u32) -> u128 {
    (count..bits.count_ones()).fold(bits, |bits, _| bits & (bits - 1))
}

/// The smallest value from `bits` on with at most `count` ones.
fn round_up_to_ones(bits: u128, count: u32) -> Option<u128> {
    match keep_highest_ones(bits, count) {
        kept if kept == bits => Some(bits),
        0 => None,
        kept => kept.checked_add(kept & kept.wrapping_neg()),
    }
}
