//! The facts of floats, which are facts of their bits: signs, NaNs, infinities and order.

use super::draft::Draft;
use super::{Facts, Known, arithmetic};
use crate::ir::{Flags, Op, Type, int_max, int_min, low_bits};

/// The outcomes of a comparison, as bits of its predicate.
const EQUAL: u128 = 1;
const GREATER: u128 = 2;
const LESS: u128 = 4;
const UNORDERED: u128 = 8;

fn infinity(ty: Type) -> u128 {
    int_max(ty.width()) & !low_bits(ty.fraction_bits())
}

/// The floats of either sign whose bits, without the sign, are at most `largest`.
fn up_to(ty: Type, largest: u128) -> Draft {
    Draft::new(ty.width()).signed(i128::MIN, largest as i128).unsigned(0, int_min(ty.width()) | largest)
}

fn magnitude(a: &Facts) -> Facts {
    let unsigned = |(low, high): (u128, u128)| {
        let draft = Draft::new(a.width()).bits(a.zeros, a.ones & !a.sign_bit());
        draft.unsigned(low & !a.sign_bit(), high & !a.sign_bit()).finish()
    };
    Facts::join_all(a.width(), a.halves().map(unsigned))
}

fn negated(a: &Facts) -> Facts {
    if a.is_empty() {
        *a
    } else {
        arithmetic::sum(Op::Add, Flags::NONE, a, &Facts::exactly(a.width(), a.sign_bit()))
    }
}

impl Facts {
    /// Whether a float of type `ty` with these facts is not a NaN.
    pub fn is_never_nan(&self, ty: Type) -> bool {
        self.halves().all(|(_, high)| high & !self.sign_bit() <= infinity(ty))
    }

    /// Whether a float of type `ty` with these facts is neither a NaN nor infinite.
    pub fn is_finite(&self, ty: Type) -> bool {
        self.halves().all(|(_, high)| high & !self.sign_bit() < infinity(ty))
    }
}

/// What `nnan` and `ninf` say of an operand or a result.
pub(super) fn promised(flags: Flags, ty: Type) -> Facts {
    if !flags.contains(Flags::NNAN) {
        return Facts::unknown(ty);
    }
    up_to(ty, infinity(ty) - u128::from(flags.contains(Flags::NINF))).finish()
}

/// The least and the greatest value that is not a NaN, as numbers that order as the floats do.
fn ranks(ty: Type, a: &Facts) -> Option<(i128, i128)> {
    let half = |(low, high): (u128, u128)| {
        let (least, most) = ((low & !a.sign_bit()) as i128, (high & !a.sign_bit()).min(infinity(ty)) as i128);
        (least <= most).then_some(if low & a.sign_bit() == 0 { (least, most) } else { (-most, -least) })
    };
    a.halves().filter_map(half).reduce(|positive, negative| (negative.0, positive.1))
}

/// The floats that rank from `least` to `most`.
fn ranking(ty: Type, least: i128, most: i128) -> Facts {
    let half = |sign: u128, least: i128, most: i128| match least.max(0) {
        least if least <= most => Facts::in_range(ty, sign | least as u128, sign | most as u128),
        _ => Facts::empty(ty),
    };
    half(0, least, most).join(&half(int_min(ty.width()), -most, -least))
}

pub(super) fn compare(flags: Flags, args: &[Known]) -> Option<bool> {
    let (predicate, ty) = (args[0].facts.as_constant()?, args[1].ty);
    let [a, b] = [1, 2].map(|position| promised(flags, ty).and(args[position].facts));
    let mut outcomes = if a.is_never_nan(ty) && b.is_never_nan(ty) { 0 } else { UNORDERED };
    if let (Some(a), Some(b)) = (ranks(ty, &a), ranks(ty, &b)) {
        let possible = [(LESS, a.0 < b.1), (GREATER, a.1 > b.0), (EQUAL, a.0 <= b.1 && b.0 <= a.1)];
        outcomes |=
            possible.iter().map(|&(outcome, is_possible)| outcome * u128::from(is_possible)).sum::<u128>();
    }
    (outcomes & predicate == 0 || outcomes & !predicate == 0).then_some(outcomes & predicate != 0)
}

/// What operand 1 or 2 of an `fcmp` satisfies, given its answer.
pub(super) fn compared(answer: bool, args: &[Known], position: usize) -> Option<Facts> {
    let (predicate, ty) = (args[0].facts.as_constant()?, args[position].ty);
    let outcomes = if answer { predicate } else { !predicate };
    if outcomes & UNORDERED != 0 {
        return None;
    }
    let (below, above) = if position == 1 { (LESS, GREATER) } else { (GREATER, LESS) };
    let ((least, most), end) = (ranks(ty, args[3 - position].facts)?, infinity(ty) as i128);
    let cases = [(below, -end, most - 1), (EQUAL, least, most), (above, least + 1, end)];
    let cases = cases.into_iter().filter(|case| outcomes & case.0 != 0);
    Some(Facts::join_all(ty.width(), cases.map(|(_, least, most)| ranking(ty, least, most))))
}

/// The result of an operation that gives a float, other than a select, a bitcast or a move of lanes.
pub(super) fn result(op: Op, flags: Flags, ty: Type, args: &[Known]) -> Facts {
    let (a, b) = (args[0].facts, args[args.len() - 1].facts);
    let no_nan = |arg: &Known| flags.contains(Flags::NNAN) || arg.facts.is_never_nan(arg.ty);
    let number = |negative| up_to(ty, infinity(ty)).sign(negative).finish();
    let shared_sign = a.sign().filter(|_| a.sign() == b.sign());
    let facts = match op {
        _ if flags.intersects(Flags::LOOSE) => Facts::unknown(ty),
        Op::FNeg => negated(a),
        Op::FAbs => magnitude(a),
        Op::CopySign => magnitude(a).join(&negated(&magnitude(a))).draft().sign(b.sign()).finish(),
        Op::UiToFp | Op::SiToFp => {
            // The largest finite value is below 2 to the power of one more than the bias.
            let bias = (infinity(ty) >> ty.fraction_bits() >> 1) as u32;
            let sign = if op == Op::UiToFp { Some(false) } else { a.sign() };
            let draft = up_to(ty, infinity(ty) - u128::from(a.width() <= bias)).sign(sign).finish().draft();
            draft.except(int_min(ty.width())).nonzero_if(a.is_nonzero()).finish()
        }
        _ if !args.iter().all(no_nan) => Facts::unknown(ty),
        Op::FpExt | Op::FpTrunc => number(a.sign()),
        Op::MinNum | Op::MaxNum | Op::Minimum | Op::Maximum => a.join(b),
        Op::FAdd if shared_sign.is_some() => number(shared_sign),
        Op::FAdd | Op::FSub if a.is_finite(ty) || b.is_finite(ty) => number(None),
        Op::FMul if a.is_finite(ty) && b.is_finite(ty) => number(a.sign().zip(b.sign()).map(|(a, b)| a != b)),
        _ => Facts::unknown(ty),
    };
    facts.and(&promised(flags, ty))
}
