//! Where the exact result of `add`, `sub`, `mul` or `shl` lies, relative to what the type can hold.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::Facts;
use super::draft::Draft;
use crate::ir::{Flags, Op, int_max, low_bits};

/// The least and the greatest exact result: on which side of the type's range it falls, and its
/// saturated bits.
pub(super) struct Extent {
    low: (Ordering, u128),
    high: (Ordering, u128),
}

/// Each promise not to wrap, and whether it is the signed one.
pub(super) const WRAP_FLAGS: [(Flags, bool); 2] = [(Flags::NUW, false), (Flags::NSW, true)];

impl Extent {
    pub fn of(op: Op, signed: bool, a: &Facts, b: &Facts) -> Extent {
        let width = a.width();
        if !signed {
            let (least, most) = if op == Op::Sub { (b.umax, b.umin) } else { (b.umin, b.umax) };
            return Extent {
                low: unsigned(op, width, a.umin, least),
                high: unsigned(op, width, a.umax, most),
            };
        }
        let amount = |bits: u128| bits.min(127) as i128;
        let (least, most) = match op {
            Op::Sub => (b.smax, b.smin),
            Op::Shl => (amount(b.umin), amount(b.umax)),
            _ => (b.smin, b.smax),
        };
        let at = |x, y| self::signed(op, width, x, y);
        let (mut low, mut high) = (at(a.smin, least), at(a.smax, most));
        if matches!(op, Op::Mul | Op::Shl) {
            let (third, fourth) = (at(a.smin, most), at(a.smax, least));
            (low, high) = (low.min(high).min(third).min(fourth), low.max(high).max(third).max(fourth));
        }
        Extent { low: (low.0, low.1 as u128), high: (high.0, high.1 as u128) }
    }

    /// Whether the operation wraps, if that is decided.
    pub fn wraps(&self) -> Option<bool> {
        (self.low.0 == self.high.0).then_some(self.low.0 != Equal)
    }

    /// Bounds `draft` as the result of the saturating operation.
    pub fn saturated(&self, draft: Draft) -> Draft {
        draft.range(self.low.1, self.high.1)
    }

    /// Bounds `draft` as a result that did not wrap.
    pub fn unwrapped(&self, draft: Draft) -> Draft {
        if self.wraps() == Some(true) { draft.unsigned(1, 0) } else { self.saturated(draft) }
    }
}

fn unsigned(op: Op, width: u32, x: u128, y: u128) -> (Ordering, u128) {
    let exact = match op {
        Op::Add => x.checked_add(y),
        Op::Sub if x < y => return (Less, 0),
        Op::Sub => Some(x - y),
        Op::Mul => x.checked_mul(y),
        _ => {
            let amount = y.min((width - 1).into()) as u32;
            (amount <= x.leading_zeros()).then(|| x << amount)
        }
    };
    exact.filter(|&value| value <= low_bits(width)).map_or((Greater, low_bits(width)), |value| (Equal, value))
}

fn signed(op: Op, width: u32, x: i128, y: i128) -> (Ordering, i128) {
    let (exact, negative) = match op {
        Op::Add => (x.checked_add(y), x < 0),
        Op::Sub => (x.checked_sub(y), x < 0),
        Op::Mul => (x.checked_mul(y), (x < 0) != (y < 0)),
        _ => {
            let amount = y.min((width - 1).into());
            (Some(x << amount).filter(|shifted| shifted >> amount == x), x < 0)
        }
    };
    let largest = int_max(width) as i128;
    match exact {
        Some(value) if (!largest..=largest).contains(&value) => (Equal, value),
        _ if exact.map_or(negative, |value| value < 0) => (Less, !largest),
        _ => (Greater, largest),
    }
}

/// The plain operation behind a saturating one or an overflow test, and whether it is signed.
pub(super) fn underlying(op: Op) -> Option<(Op, bool)> {
    Some(match op {
        Op::UAddSat | Op::UAddOverflows => (Op::Add, false),
        Op::SAddSat | Op::SAddOverflows => (Op::Add, true),
        Op::USubSat | Op::USubOverflows => (Op::Sub, false),
        Op::SSubSat | Op::SSubOverflows => (Op::Sub, true),
        Op::UMulOverflows => (Op::Mul, false),
        Op::SMulOverflows => (Op::Mul, true),
        Op::UShlSat => (Op::Shl, false),
        Op::SShlSat => (Op::Shl, true),
        _ => return None,
    })
}
