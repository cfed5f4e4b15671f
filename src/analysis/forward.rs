//! From the facts of operands to the facts of a result.

use super::draft::Draft;
use super::facts::first_two;
use super::overflow::{Extent, underlying};
use super::{Facts, Known, arithmetic, bitwise, float};
use crate::ir::{Flags, Kind, Op, Signature, Type, low_bits};

/// What holds of the result of `op`. Its `flags` are taken at their word, since it is poison otherwise.
pub fn forward(op: Op, flags: Flags, ty: Type, args: &[Known]) -> Facts {
    if is_uninformative(op, flags) && args.iter().all(|arg| arg.facts.unknown) {
        return Facts::unknown(ty);
    }
    let needs = |position| op.propagates_poison(position) && (op, position) != (Op::Insert, 1);
    if args.iter().enumerate().any(|(position, arg)| arg.facts.is_empty() && needs(position)) {
        return Facts::empty(ty);
    }
    let (a, b) = first_two(args);
    match op.signature() {
        Signature::Compare => Facts::truth(decide(op, flags, a, b)),
        Signature::FloatCompare => Facts::truth(float::compare(flags, args)),
        Signature::ThreeWay => three_way(op, ty, a, b),
        Signature::Select => select(flags, ty, args),
        Signature::PtrAdd | Signature::Gep => address(flags, ty, args),
        Signature::Same if op == Op::Hedge => *a,
        Signature::Same => Facts::unknown(ty),
        _ if !op.is_lanewise() => across_lanes(op, ty, args),
        _ if ty.is_float() => float::result(op, flags, ty, args),
        _ => integer(op, flags, ty, args),
    }
}

/// Whether nothing follows from operands of which nothing is known.
#[inline]
fn is_uninformative(op: Op, flags: Flags) -> bool {
    use Op::*;
    let narrows = matches!(op, ZExt | SExt | PtrToInt | IntToPtr | UiToFp | SiToFp | UCmp | SCmp);
    let bounds = matches!(op, Abs | FAbs | Ctpop | Ctlz | Cttz);
    !(narrows || bounds || flags.contains(Flags::NNAN) || op == Trunc && flags == Flags::NO_WRAP)
}

/// The answer of an integer comparison, if the facts of its operands give it.
pub fn decide(op: Op, flags: Flags, a: &Facts, b: &Facts) -> Option<bool> {
    if flags.contains(Flags::SAMESIGN) {
        let (a, b) = (a.draft().sign(b.sign()).finish(), b.draft().sign(a.sign()).finish());
        return decide(op, Flags::NONE, &a, &b);
    }
    let (always, never) = match op {
        Op::Eq | Op::Ne => {
            let (same, differ) = (a.as_constant().is_some() && a == b, a.excludes(b));
            if op == Op::Eq { (same, differ) } else { (differ, same) }
        }
        Op::Ult => (a.umax < b.umin, a.umin >= b.umax),
        Op::Ule => (a.umax <= b.umin, a.umin > b.umax),
        Op::Slt => (a.smax < b.smin, a.smin >= b.smax),
        _ => (a.smax <= b.smin, a.smin > b.smax),
    };
    (always || never).then_some(always)
}

fn integer(op: Op, flags: Flags, ty: Type, args: &[Known]) -> Facts {
    let (width, (a, b)) = (ty.width(), first_two(args));
    if let Some((plain, signed)) = underlying(op) {
        let extent = Extent::of(plain, signed, a, b);
        return match op.signature() {
            Signature::Overflow => Facts::truth(extent.wraps()),
            _ => extent.saturated(Draft::new(width)).finish(),
        };
    }
    match op {
        Op::Add | Op::Sub => arithmetic::sum(op, flags, a, b),
        Op::Mul => arithmetic::product(flags, a, b),
        Op::UDiv => arithmetic::unsigned_quotient(flags, a, b),
        Op::SDiv => arithmetic::signed_quotient(flags, a, b),
        Op::URem | Op::SRem => arithmetic::remainder(op == Op::SRem, a, b),
        Op::Abs => arithmetic::absolute(flags, a),
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => arithmetic::extreme(op, a, b),
        Op::Shl | Op::LShr | Op::AShr => bitwise::shift(op, flags, a, b),
        Op::And => bitwise::and(a, b),
        Op::Or => bitwise::or(flags, a, b),
        Op::Xor => bitwise::xor(a, b),
        Op::Ctpop | Op::Ctlz | Op::Cttz => bitwise::count(op, flags, a),
        Op::Bswap | Op::BitReverse => bitwise::reversed(op, a),
        Op::Fshl | Op::Fshr => bitwise::funnel(op, a, b, args[2].facts),
        Op::ZExt if flags.contains(Flags::NNEG) => {
            arithmetic::resized(a, width, false, Flags::NONE).draft().bits(a.sign_bit(), 0).finish()
        }
        Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
            arithmetic::resized(a, width, op == Op::SExt, flags)
        }
        _ => Facts::unknown(ty),
    }
}

fn three_way(op: Op, ty: Type, a: &Facts, b: &Facts) -> Facts {
    let less = if op == Op::UCmp { Op::Ult } else { Op::Slt };
    let outcomes = [(less, a, b, u128::MAX), (Op::Eq, a, b, 0), (less, b, a, 1)];
    let possible = outcomes.into_iter().filter(|&(op, x, y, _)| decide(op, Flags::NONE, x, y) != Some(false));
    Facts::join_all(ty.width(), possible.map(|outcome| Facts::exactly(ty.width(), outcome.3)))
}

fn select(flags: Flags, ty: Type, args: &[Known]) -> Facts {
    let chosen = match args[0].facts.as_constant() {
        _ if flags.intersects(Flags::LOOSE) => Facts::unknown(ty),
        Some(condition) => *args[2 - condition as usize].facts,
        None => args[1].facts.join(args[2].facts),
    };
    chosen.and(&float::promised(flags, ty))
}

/// The facts of the bytes that a `ptradd` or a `gep` moves by.
pub(super) fn offset(flags: Flags, ty: Type, args: &[Known]) -> Facts {
    let index = arithmetic::resized(args[1].facts, ty.width(), true, Flags::NONE);
    let signed = if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::NONE };
    match args.get(2) {
        Some(stride) if stride.facts.is_empty() => *stride.facts,
        Some(stride) => arithmetic::product(flags & Flags::NUW | signed, &index, stride.facts),
        None => index,
    }
}

/// Whether a `ptradd` or a `gep` that moves at all has null at neither end.
pub(super) fn avoids_null(flags: Flags, ty: Type) -> bool {
    flags.contains(Flags::INBOUNDS) && ty.kind == Kind::Ptr
}

fn address(flags: Flags, ty: Type, args: &[Known]) -> Facts {
    let base = args[0].facts;
    // Of most addresses, all that can be known is that they are not null.
    if base.is_nearly_unknown() {
        let moves = || args[1..].iter().all(|arg| arg.facts.is_nonzero()) && args[1].ty.bits <= ty.bits;
        let is_nonzero =
            (avoids_null(flags, ty) || flags.contains(Flags::NUW)) && (base.is_nonzero() || moves());
        return Facts::nonzero_if(ty, is_nonzero);
    }
    let offset = offset(flags, ty, args);
    if offset.is_empty() {
        return offset;
    }
    let ascends = flags.contains(Flags::NUW) || flags.contains(Flags::NUSW) && offset.is_non_negative();
    let sum = arithmetic::sum(Op::Add, if ascends { Flags::NUW } else { Flags::NONE }, base, &offset);
    if avoids_null(flags, ty) && !sum.is_nonzero() && (base.is_nonzero() || offset.is_nonzero()) {
        return sum.draft().nonzero_if(true).finish();
    }
    sum
}

fn across_lanes(op: Op, ty: Type, args: &[Known]) -> Facts {
    let (source, count) = (args[0], args[0].ty.lane_count() as u128);
    match (op, op.reduces_with()) {
        (Op::Extract | Op::Insert, _) if args[args.len() - 1].facts.umin >= count => Facts::empty(ty),
        (Op::Insert, _) => source.facts.join(args[1].facts),
        (Op::Shuffle, _) => {
            let reads = |side: &usize| match args[2].constant {
                Some(mask) => mask.values().any(|lane| lane / count == *side as u128),
                None => true,
            };
            Facts::join_all(ty.width(), (0..2).filter(reads).map(|side| *args[side].facts))
        }
        (Op::Lookup | Op::LookupInto, _) => Facts::unknown(ty),
        (Op::Bitcast, _) => bitcast(source.facts, ty.width()),
        (_, Some(step @ (Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor))) => {
            let combine = |all: Facts, _| forward(step, Flags::NONE, ty, &[Known::new(ty, &all), source]);
            (1..count).fold(*source.facts, combine)
        }
        _ => *source.facts,
    }
}

/// All lanes share their facts, so the order of bytes does not matter.
fn bitcast(source: &Facts, width: u32) -> Facts {
    let from = source.width();
    if from == width {
        *source
    } else if width.is_multiple_of(from) {
        let repeat = |bits: u128| (0..width / from).fold(0, |all, place| all | bits << (place * from));
        Draft::new(width).bits(repeat(source.zeros), repeat(source.ones)).finish()
    } else if from.is_multiple_of(width) {
        let common =
            |bits: u128| (0..from / width).fold(low_bits(width), |all, place| all & bits >> (place * width));
        let is_mask = source.sign_bits() == from;
        let draft = Draft::new(width).bits(common(source.zeros), common(source.ones));
        draft.sign_bits(if is_mask { width } else { 1 }).finish()
    } else {
        Facts::any(width)
    }
}
