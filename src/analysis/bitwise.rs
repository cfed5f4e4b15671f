//! The facts of logic, shifts and bit counts. No operand is empty.

use super::Facts;
use super::arithmetic::{sum, without_wrapping};
use super::draft::Draft;
use crate::ir::{Flags, Op, low_bits, to_signed};

pub(super) fn and(a: &Facts, b: &Facts) -> Facts {
    Draft::new(a.width())
        .bits(a.zeros | b.zeros, a.ones & b.ones)
        .unsigned(0, a.umax.min(b.umax))
        .signed(i128::MIN, a.smax.max(b.smax))
        .sign_bits(a.sign_bits().min(b.sign_bits()))
        .most_ones(a.most_ones().min(b.most_ones()))
        .finish()
}

/// What `or` and `xor` share: neither has a one that both operands lack.
fn at_most_the_sum(a: &Facts, b: &Facts) -> Draft {
    Draft::new(a.width())
        .unsigned(0, a.umax.saturating_add(b.umax))
        .sign_bits(a.sign_bits().min(b.sign_bits()))
        .most_ones(a.most_ones() + b.most_ones())
}

pub(super) fn or(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let draft = at_most_the_sum(a, b)
        .bits(a.zeros & b.zeros, a.ones | b.ones)
        .unsigned(a.umin.max(b.umin), u128::MAX)
        .signed(a.smin.min(b.smin), i128::MAX);
    if flags.contains(Flags::DISJOINT) || a.possible() & b.possible() == 0 {
        return draft.bits(a.ones & b.ones, 0).meet(&sum(Op::Add, Flags::NO_WRAP, a, b)).finish();
    }
    draft.finish()
}

pub(super) fn xor(a: &Facts, b: &Facts) -> Facts {
    if a.unknown || b.unknown {
        return Facts::any(a.width());
    }
    let mut draft = at_most_the_sum(a, b)
        .bits(a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros)
        .nonzero_if(a.umax < b.umin || b.umax < a.umin);
    for (x, y) in [(a, b), (b, a)] {
        // Without borrows it is a difference, and a borrow out of the sign bit is lost.
        if x.possible() & !y.ones & !x.sign_bit() == 0 {
            draft = draft.meet(&sum(Op::Sub, Flags::NONE, y, x));
        }
    }
    draft.finish()
}

/// The zeros and ones that hold for each of `cases`.
fn common_bits(cases: impl Iterator<Item = (u128, u128)>) -> (u128, u128) {
    let mut common = (u128::MAX, u128::MAX);
    for (zeros, ones) in cases {
        common = (common.0 & zeros, common.1 & ones);
        if common == (0, 0) {
            break;
        }
    }
    common
}

/// The amounts for which a shift is not poison.
pub(super) fn shift_amounts(op: Op, flags: Flags, a: &Facts, amount: &Facts) -> Facts {
    let leading = |bits: u128| bits.leading_zeros() - (128 - a.width());
    let mut most = a.width() - 1;
    if flags.contains(Flags::EXACT) {
        most = most.min(a.ones.trailing_zeros());
    }
    if op == Op::Shl && flags.contains(Flags::NUW) {
        most = most.min(leading(a.umin));
    }
    if op == Op::Shl && flags.contains(Flags::NSW) && a.sign().is_some() {
        most = most.min(leading(if a.is_negative() { !a.smax } else { a.smin } as u128) - 1);
    }
    if amount.umax <= most.into() { *amount } else { amount.draft().unsigned(0, most.into()).finish() }
}

pub(super) fn shift(op: Op, flags: Flags, a: &Facts, amount: &Facts) -> Facts {
    let (width, mask, amount) = (a.width(), a.mask(), &shift_amounts(op, flags, a, amount));
    if amount.is_empty() {
        return *amount;
    }
    let (least, most) = (amount.umin as u32, amount.umax as u32);
    let spread = |bits: u128, by: u32| (to_signed(bits, width) >> by) as u128 & mask;
    let shifted = |by: u32| match op {
        Op::Shl => ((a.zeros << by | low_bits(by)) & mask, a.ones << by & mask),
        Op::LShr => (a.zeros >> by | mask & !(mask >> by), a.ones >> by),
        _ => (spread(a.zeros, by), spread(a.ones, by)),
    };
    let fits = |&by: &u32| u128::from(by) & amount.zeros == 0 && !u128::from(by) & amount.ones == 0;
    let (zeros, ones) = common_bits((least..=most).filter(fits).map(shifted));
    let draft = Draft::new(width).bits(zeros, ones).nonzero_if(!flags.is_empty() && a.is_nonzero());
    match op {
        Op::Shl => {
            let draft = draft.most_ones(a.most_ones()).nonzero_if(a.ones << most & mask != 0);
            without_wrapping(draft, op, flags, a, amount)
        }
        Op::LShr => draft.most_ones(a.most_ones()).unsigned(a.umin >> most, a.umax >> least),
        _ => draft
            .signed((a.smin >> least).min(a.smin >> most), (a.smax >> least).max(a.smax >> most))
            .most_ones(if a.is_non_negative() { a.most_ones() } else { width }),
    }
    .finish()
}

/// How far `fshl` or `fshr` by `amount` moves its first operand to the left: from 0 to the width.
pub(super) fn funnel_distance(op: Op, width: u32, amount: u128) -> u32 {
    let amount = (amount % u128::from(width)) as u32;
    if op == Op::Fshl { amount } else { width - amount }
}

pub(super) fn funnel(op: Op, a: &Facts, b: &Facts, amount: &Facts) -> Facts {
    let (width, draft) = (a.width(), Draft::new(a.width()).most_ones(a.most_ones() + b.most_ones()));
    let Some(left) = amount.as_constant().map(|amount| funnel_distance(op, width, amount)) else {
        return draft.finish();
    };
    let joined = |high: u128, low: u128| high.unbounded_shl(left) | low.unbounded_shr(width - left);
    draft.bits(joined(a.zeros, b.zeros), joined(a.ones, b.ones)).finish()
}

/// `bswap` or `bitreverse` of a number.
pub(super) fn reverse_bits(op: Op, width: u32, bits: u128) -> u128 {
    (if op == Op::Bswap { bits.swap_bytes() } else { bits.reverse_bits() }) >> (128 - width)
}

pub(super) fn reversed(op: Op, a: &Facts) -> Facts {
    let reverse = |bits| reverse_bits(op, a.width(), bits);
    let draft = Draft::new(a.width()).bits(reverse(a.zeros), reverse(a.ones));
    draft.most_ones(a.most_ones()).nonzero_if(a.is_nonzero()).finish()
}

/// `ctpop`, `ctlz` or `cttz`.
pub(super) fn count(op: Op, flags: Flags, a: &Facts) -> Facts {
    let (width, nonzero) = (a.width(), a.is_nonzero() || flags.contains(Flags::NONZERO));
    let leading = |bits: u128| bits.leading_zeros() - (128 - width);
    let (least, most) = match op {
        Op::Ctpop => (a.ones.count_ones().max(nonzero.into()), a.most_ones()),
        Op::Ctlz => (leading(a.umax), leading(a.umin.max(nonzero.into()))),
        _ if nonzero => {
            (a.trailing_zeros(), a.ones.trailing_zeros().min(a.umax.checked_ilog2().unwrap_or(0)))
        }
        _ => (a.trailing_zeros(), width),
    };
    Draft::new(width).unsigned(least.into(), most.into()).finish()
}
