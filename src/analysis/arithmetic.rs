//! The facts of sums, products, quotients and casts. No operand is empty.

use super::Facts;
use super::draft::Draft;
use super::overflow::{Extent, WRAP_FLAGS};
use crate::ir::{Flags, Op, int_max, low_bits};

/// Adds the bounds that `flags` promise, or that hold because the operation cannot wrap.
pub(super) fn without_wrapping(draft: Draft, op: Op, flags: Flags, a: &Facts, b: &Facts) -> Draft {
    WRAP_FLAGS.into_iter().fold(draft, |draft, (flag, signed)| {
        // For a sum, the wrapping bounds already say it all.
        if !flags.contains(flag) && matches!(op, Op::Add | Op::Sub) {
            return draft;
        }
        let extent = Extent::of(op, signed, a, b);
        if flags.contains(flag) || extent.wraps() == Some(false) { extent.unwrapped(draft) } else { draft }
    })
}

/// `a + b` or `a - b`.
pub(super) fn sum(op: Op, flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let mut draft = Draft::new(a.width());
    if !a.unknown && !b.unknown {
        // a - b is a + !b + 1.
        let (zeros, ones, umin, smin, carry) = match op {
            Op::Add => (b.zeros, b.ones, b.umin, b.smin, 0),
            _ => (b.ones, b.zeros, !b.umax, !b.smax, 1),
        };
        let add = |x: u128, y: u128| x.wrapping_add(y).wrapping_add(carry);
        let (least, most) = (add(a.ones, ones), add(!a.zeros, !zeros));
        let carries = !(most ^ a.zeros ^ zeros) | (least ^ a.ones ^ ones);
        let known = carries & (a.zeros | a.ones) & (zeros | ones);
        draft = draft
            .bits(!least & known, least & known)
            .span(add(a.umin, umin), (a.umax - a.umin).checked_add(b.umax - b.umin))
            .span(
                add(a.smin as u128, smin as u128),
                a.smax.abs_diff(a.smin).checked_add(b.smax.abs_diff(b.smin)),
            );
        if op == Op::Add {
            draft = draft.most_ones(a.most_ones() + b.most_ones());
        }
    }
    without_wrapping(draft, op, flags, a, b).finish()
}

pub(super) fn product(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let known_low = |facts: &Facts| (facts.zeros | facts.ones).trailing_ones();
    let known = low_bits((known_low(a) + b.trailing_zeros()).min(known_low(b) + a.trailing_zeros()));
    let low = a.ones.wrapping_mul(b.ones);
    let keeps_a_one = flags.intersects(Flags::NO_WRAP) || (a.ones | b.ones) & 1 == 1;
    let draft = Draft::new(a.width())
        .bits(!low & known, low & known)
        .most_ones(a.most_ones() * b.most_ones())
        .nonzero_if(keeps_a_one && a.is_nonzero() && b.is_nonzero());
    without_wrapping(draft, Op::Mul, flags, a, b).finish()
}

/// What `exact` says of a quotient.
fn exact_quotient(flags: Flags, a: &Facts, b: &Facts) -> Draft {
    let draft = Draft::new(a.width());
    if !flags.contains(Flags::EXACT) {
        return draft;
    }
    let divisor_twos = b.ones.trailing_zeros().min(a.width() - 1);
    draft
        .nonzero_if(a.is_nonzero())
        .trailing_zeros(a.trailing_zeros().saturating_sub(divisor_twos))
        .bits(0, a.ones & 1)
}

pub(super) fn unsigned_quotient(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let Some(least) = a.umin.checked_div(b.umax) else { return Facts::none(a.width()) };
    let most_ones = if b.most_ones == 1 { a.most_ones() } else { a.width() };
    exact_quotient(flags, a, b).unsigned(least, a.umax / b.umin.max(1)).most_ones(most_ones).finish()
}

pub(super) fn signed_quotient(flags: Flags, a: &Facts, b: &Facts) -> Facts {
    let by = |(low, high): (i128, i128)| {
        let corners = [(a.smin, low), (a.smin, high), (a.smax, low), (a.smax, high)];
        let (least, most) = corners
            .into_iter()
            .map(|(x, y)| x.saturating_div(y))
            .fold((i128::MAX, i128::MIN), |(least, most), quotient| {
                (least.min(quotient), most.max(quotient))
            });
        exact_quotient(flags, a, b).signed(least, most).finish()
    };
    let divisors = [(b.smin, b.smax.min(-1)), (b.smin.max(1), b.smax)];
    Facts::join_all(a.width(), divisors.into_iter().filter(|(low, high)| low <= high).map(by))
}

pub(super) fn remainder(signed: bool, a: &Facts, b: &Facts) -> Facts {
    let kept = low_bits(b.trailing_zeros());
    let draft = Draft::new(a.width()).bits(a.zeros & kept, a.ones & kept);
    if b.umax == 0 {
        Facts::none(a.width())
    } else if signed {
        let largest = (b.smin.unsigned_abs().max(b.smax.unsigned_abs()) - 1) as i128;
        draft.signed(a.smin.clamp(-largest, 0), a.smax.clamp(0, largest)).finish()
    } else if a.umax < b.umin {
        *a
    } else {
        draft.unsigned(0, a.umax.min(b.umax - 1)).finish()
    }
}

pub(super) fn absolute(flags: Flags, a: &Facts) -> Facts {
    let of_sign = |negative| a.draft().sign(Some(negative)).finish();
    let (positive, negative) = (of_sign(false), of_sign(true));
    if negative.is_empty() {
        return positive;
    }
    let negated = sum(Op::Sub, flags, &Facts::exactly(a.width(), 0), &negative);
    positive.join(&negated)
}

/// `umin`, `umax`, `smin` or `smax`.
pub(super) fn extreme(op: Op, a: &Facts, b: &Facts) -> Facts {
    let winning = |x: &Facts, other: &Facts| match op {
        Op::UMin => x.draft().unsigned(0, other.umax).finish(),
        Op::UMax => x.draft().unsigned(other.umin, u128::MAX).finish(),
        Op::SMin => x.draft().signed(i128::MIN, other.smax).finish(),
        _ => x.draft().signed(other.smin, i128::MAX).finish(),
    };
    winning(a, b).join(&winning(b, a))
}

/// `a` truncated or extended to `width` bits. `flags` are those of a `trunc`.
pub(super) fn resized(a: &Facts, width: u32, signed: bool, flags: Flags) -> Facts {
    if width == a.width() {
        return *a;
    }
    let draft = Draft::new(width).bits(a.zeros, a.ones);
    if width > a.width() && signed {
        let widen =
            |bits: u128| if bits & a.sign_bit() == 0 { bits } else { bits | !a.mask() & low_bits(width) };
        return draft.signed(a.smin, a.smax).unsigned(widen(a.umin), widen(a.umax)).finish();
    }
    let mut draft = draft.most_ones(a.most_ones());
    if width > a.width() || flags.contains(Flags::NUW) {
        draft = draft.unsigned(a.umin, a.umax);
    }
    if width < a.width() {
        draft = draft.span(a.umin, Some(a.umax - a.umin)).span(a.smin as u128, Some(a.smax.abs_diff(a.smin)));
        if flags.contains(Flags::NSW) {
            let largest = if flags.contains(Flags::NUW) { int_max(width) } else { u128::MAX };
            draft = draft.signed(a.smin, a.smax).unsigned(0, largest);
        }
        let keeps_value = flags.contains(Flags::NSW) || a.sign_bits() > a.width() - width;
        draft = draft.nonzero_if(keeps_value && a.is_nonzero());
    }
    draft.finish()
}
