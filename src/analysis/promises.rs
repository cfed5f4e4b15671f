//! Which promises cannot break, and so which operations cannot make poison.

use super::Known;
use super::facts::first_two;
use super::overflow::{Extent, WRAP_FLAGS};
use crate::ir::{Flags, Op, Type, low_bits};

/// The flags that `op` could carry without ever making poison of these operands.
pub fn kept_flags(op: Op, ty: Type, args: &[Known]) -> Flags {
    let allowed = op.allowed_flags(ty);
    if allowed.is_empty() || args.iter().all(|arg| arg.facts.unknown) {
        return Flags::NONE;
    }
    if args.iter().any(|arg| arg.facts.is_empty()) {
        return Flags::NONE;
    }
    let (a, b) = first_two(args);
    let when = |flag, is_kept: bool| if is_kept { flag } else { Flags::NONE };
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => WRAP_FLAGS
            .into_iter()
            .map(|(flag, signed)| when(flag, Extent::of(op, signed, a, b).wraps() == Some(false)))
            .collect(),
        Op::LShr | Op::AShr => when(Flags::EXACT, b.umax <= a.trailing_zeros().into()),
        Op::UDiv | Op::SDiv => {
            when(Flags::EXACT, b.most_ones <= 1 && low_bits(a.trailing_zeros()) >= b.umax.max(1) - 1)
        }
        Op::Or => when(Flags::DISJOINT, a.possible() & b.possible() == 0),
        Op::Abs => when(Flags::NSW, !a.contains(a.sign_bit())),
        Op::Ctlz | Op::Cttz => when(Flags::NONZERO, a.is_nonzero()),
        Op::ZExt | Op::UiToFp => when(Flags::NNEG, a.is_non_negative()),
        Op::Trunc => {
            when(Flags::NUW, a.umax <= low_bits(ty.width()))
                | when(Flags::NSW, a.sign_bits() > a.width() - ty.width())
        }
        Op::PtrAdd | Op::Gep => when(Flags::GEP, b.umax == 0),
        _ if op.is_comparison() => when(Flags::SAMESIGN, a.sign().is_some() && a.sign() == b.sign()),
        _ => Flags::NONE,
    }
}

/// Whether operands that are nowhere poison give one certain result that is nowhere poison.
pub fn makes_no_poison(op: Op, flags: Flags, ty: Type, args: &[Known]) -> bool {
    if op.is_loose(flags) || !flags.is_empty() && !kept_flags(op, ty, args).contains(flags) {
        return false;
    }
    if !op.is_partial() {
        return true;
    }
    let (first, last) = (args[0], args[args.len() - 1].facts);
    let lanes = first.ty.lane_count() as u128;
    match op {
        Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat => last.umax < ty.width().into(),
        Op::UDiv | Op::URem => last.is_nonzero(),
        Op::SDiv | Op::SRem => {
            last.is_nonzero() && !(first.facts.contains(last.sign_bit()) && last.contains(last.mask()))
        }
        Op::Extract | Op::Insert => last.umax < lanes,
        Op::Shuffle => last.umax < 2 * lanes && args[2].constant.is_some_and(|mask| !mask.has_poison()),
        _ => false,
    }
}
