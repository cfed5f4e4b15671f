//! Which bits of an operand matter to some bits of a result.

use super::Known;
use super::bitwise::{funnel_distance, reverse_bits};
use super::facts::partner;
use crate::ir::{Flags, Op, Type, int_min, low_bits};

/// The bits of operand `position` that decide `result_bits` of each lane, and whether it is poison.
///
/// The other operands are taken to stay as they are, so only one operand may change on one answer.
/// Flags look at every bit: ask without them, and drop them from what is rebuilt.
pub fn demanded(op: Op, flags: Flags, ty: Type, result_bits: u128, args: &[Known], position: usize) -> u128 {
    let width = args[position].ty.width();
    let (all, wanted) = (low_bits(width), result_bits & low_bits(ty.width()));
    if !flags.is_empty() {
        return all;
    }
    let other = partner(args, position);
    // Carries only move up, and right shifts only down.
    let at_or_below = low_bits(128 - wanted.leading_zeros());
    let at_or_above = !low_bits(wanted.trailing_zeros());
    let amount = other.as_constant().filter(|&by| by < width.into()).map(|by| by as u32);
    let sign_if = |is_copied: bool| if is_copied { int_min(width) } else { 0 };
    all & match (op, position) {
        (Op::And, _) => wanted & !other.zeros,
        (Op::Or, _) => wanted & !other.ones,
        (Op::Xor | Op::Trunc | Op::ZExt | Op::ReduceAnd | Op::ReduceOr | Op::ReduceXor, _) => wanted,
        (Op::Select, 1 | 2) | (Op::Extract, 0) | (Op::Insert | Op::Shuffle, 0 | 1) => wanted,
        (Op::Bitcast, _) if width == ty.width() => wanted,
        (Op::Add | Op::Sub | Op::ReduceAdd | Op::ReduceMul, _) => at_or_below,
        (Op::Mul, _) => at_or_below.unbounded_shr(other.trailing_zeros()),
        (Op::SExt, _) => wanted | sign_if(wanted > all),
        (Op::Shl, 0) => amount.map_or(at_or_below, |by| wanted >> by),
        (Op::LShr, 0) => amount.map_or(at_or_above, |by| wanted << by),
        (Op::AShr, 0) => amount.map_or(at_or_above, |by| wanted << by | sign_if(wanted > all >> by)),
        (Op::Bswap | Op::BitReverse, _) => reverse_bits(op, width, wanted),
        (Op::Fshl | Op::Fshr, 2) if width.is_power_of_two() => (width - 1).into(),
        (Op::Fshl | Op::Fshr, 0 | 1) => {
            match args[2].facts.as_constant().map(|by| funnel_distance(op, width, by)) {
                Some(left) if position == 0 => wanted.unbounded_shr(left),
                Some(left) => wanted.unbounded_shl(width - left),
                None => all,
            }
        }
        (Op::Ult | Op::Slt, 0) | (Op::Ule | Op::Sle, 1) => !low_bits(other.trailing_zeros().min(width - 1)),
        (Op::Ult | Op::Slt, 1) | (Op::Ule | Op::Sle, 0) => {
            !low_bits(other.ones.trailing_ones().min(width - 1))
        }
        _ => all,
    }
}
