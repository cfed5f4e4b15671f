//! From the facts of a result that is not poison to the facts of its operands.

use super::draft::Draft;
use super::facts::partner;
use super::forward::{avoids_null, offset};
use super::overflow::underlying;
use super::{Facts, Known, arithmetic, bitwise, float};
use crate::ir::{Flags, Op, Signature, Type, int_max, low_bits, to_signed};

/// What operand `position` satisfies, given that no lane of the result is poison and that it has `result`.
///
/// The answer is to be met with what is known of the operand already.
pub fn backward(op: Op, flags: Flags, ty: Type, result: &Facts, args: &[Known], position: usize) -> Facts {
    let own = args[position];
    let unknown = Facts::unknown(own.ty);
    if !op.is_lanewise() || op == Op::Freeze || op.immediate() == Some(position) {
        return if op == Op::Bitcast && own.ty.bits == ty.bits { *result } else { unknown };
    }
    if op == Op::Select {
        return if flags.intersects(Flags::LOOSE) { unknown } else { select(result, args, position) };
    }
    if result.is_empty() || args.iter().any(|arg| arg.facts.is_empty()) {
        return Facts::empty(own.ty);
    }
    if result.unknown && flags.is_empty() && !op.is_partial() {
        return unknown;
    }
    let other = partner(args, position);
    let answer = result.as_constant().map(|bit| bit == 1);
    match op.signature() {
        Signature::Same => *result,
        Signature::Compare => compared(op, flags, answer, own.facts, other, position),
        Signature::FloatCompare => {
            let ordered = answer.and_then(|answer| float::compared(answer, args, position));
            ordered.unwrap_or(unknown).and(&float::promised(flags, own.ty))
        }
        Signature::PtrAdd | Signature::Gep if position == 0 => base(flags, ty, result, args),
        _ if own.ty.is_float() => float::promised(flags, own.ty),
        Signature::Overflow => match (underlying(op), answer) {
            (Some((plain, signed)), Some(false)) => {
                let flag = if signed { Flags::NSW } else { Flags::NUW };
                integer(plain, flag, &unknown, own.facts, other, position)
            }
            _ => unknown,
        },
        _ if op.is_cast() => cast(op, flags, result, own.ty.width()),
        Signature::Int(1 | 2) => integer(op, flags, result, own.facts, other, position),
        _ => unknown,
    }
}

fn select(result: &Facts, args: &[Known], position: usize) -> Facts {
    let may_choose =
        |arm: usize| args[0].facts.contains(2 - arm as u128) && !args[arm].facts.excludes(result);
    match position {
        0 => {
            Facts::join_all(1, (1..3).filter(|&arm| may_choose(arm)).map(|arm| Facts::truth(Some(arm == 1))))
        }
        arm if may_choose(3 - arm) => Facts::any(result.width()),
        _ => *result,
    }
}

fn compared(
    op: Op,
    flags: Flags,
    answer: Option<bool>,
    own: &Facts,
    other: &Facts,
    position: usize,
) -> Facts {
    let draft = own.draft().sign(other.sign().filter(|_| flags.contains(Flags::SAMESIGN)));
    let (op, is_left) = match (answer, op.negated()) {
        (Some(true), _) => (op, position == 0),
        (Some(false), Some((negated, swaps))) => (negated, (position == 0) != swaps),
        _ => return draft.finish(),
    };
    let bounded = match (op, is_left) {
        (Op::Eq, _) => Some(draft.meet(other)),
        (Op::Ne, _) => Some(other.as_constant().map_or(draft, |bits| draft.finish().draft().except(bits))),
        (Op::Ult | Op::Ule, true) => {
            other.umax.checked_sub((op == Op::Ult).into()).map(|most| draft.unsigned(0, most))
        }
        (Op::Ult | Op::Ule, false) => {
            other.umin.checked_add((op == Op::Ult).into()).map(|least| draft.unsigned(least, u128::MAX))
        }
        (_, true) => other.smax.checked_sub((op == Op::Slt).into()).map(|most| draft.signed(i128::MIN, most)),
        (_, false) => {
            other.smin.checked_add((op == Op::Slt).into()).map(|least| draft.signed(least, i128::MAX))
        }
    };
    bounded.map_or(Facts::none(own.width()), Draft::finish)
}

fn base(flags: Flags, ty: Type, result: &Facts, args: &[Known]) -> Facts {
    if result.unknown {
        return *result;
    }
    let offset = offset(flags, ty, args);
    if offset.is_empty() {
        return offset;
    }
    let draft = arithmetic::sum(Op::Sub, flags & Flags::NUW, result, &offset).draft();
    match avoids_null(flags, ty) {
        true if result.umax == 0 => draft.meet(result).finish(),
        avoids_null => draft.nonzero_if(avoids_null && result.is_nonzero()).finish(),
    }
}

fn cast(op: Op, flags: Flags, result: &Facts, width: u32) -> Facts {
    let draft = Draft::new(width).sign(flags.contains(Flags::NNEG).then_some(false));
    let undone = |signed, flags| arithmetic::resized(result, width, signed, flags);
    match op {
        Op::UiToFp | Op::SiToFp => draft,
        Op::SExt => draft.meet(&undone(true, Flags::NSW)),
        _ if width <= result.width() => draft.meet(&undone(false, Flags::NUW)),
        _ => {
            let draft = draft.bits(result.zeros, result.ones).unsigned(result.umin, u128::MAX);
            let draft =
                if flags.contains(Flags::NUW) { draft.meet(&undone(false, Flags::NONE)) } else { draft };
            if flags.contains(Flags::NSW) { draft.meet(&undone(true, Flags::NONE)) } else { draft }
        }
    }
    .finish()
}

fn integer(op: Op, flags: Flags, result: &Facts, own: &Facts, other: &Facts, position: usize) -> Facts {
    let draft = Draft::new(own.width());
    match op {
        Op::Add => return arithmetic::sum(Op::Sub, flags, result, other),
        Op::Sub if position == 0 => return arithmetic::sum(Op::Add, flags, result, other),
        Op::Sub => return arithmetic::sum(Op::Sub, flags, other, result),
        Op::Xor => return bitwise::xor(result, other),
        Op::Bswap | Op::BitReverse => return bitwise::reversed(op, result),
        Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat if position == 1 => {
            return bitwise::shift_amounts(op, flags, other, own);
        }
        Op::Shl | Op::LShr | Op::AShr => shifted(op, flags, result, other),
        Op::Mul => factor(flags, result, other),
        Op::UDiv | Op::SDiv if position == 1 => draft.nonzero_if(true),
        Op::URem | Op::SRem if position == 1 => {
            draft.unsigned(if op == Op::URem { result.umin.saturating_add(1) } else { 1 }, u128::MAX)
        }
        Op::UDiv => {
            let most =
                result.umax.checked_add(1).and_then(|above| above.checked_mul(other.umax)?.checked_sub(1));
            draft.unsigned(result.umin.saturating_mul(other.umin.max(1)), most.unwrap_or(u128::MAX))
        }
        Op::URem | Op::SRem => {
            let kept = low_bits(other.trailing_zeros());
            let draft = draft.bits(result.zeros & kept, result.ones & kept).nonzero_if(result.is_nonzero());
            draft.sign(result.sign().filter(|_| op == Op::SRem && result.is_nonzero()))
        }
        Op::And => draft.bits(result.zeros & other.ones, result.ones).unsigned(result.umin, u128::MAX),
        Op::Or => {
            let taken = if flags.contains(Flags::DISJOINT) { other.ones } else { 0 };
            let draft = draft.bits(result.zeros | taken, result.ones & other.zeros).unsigned(0, result.umax);
            draft.most_ones(result.most_ones())
        }
        Op::UMin | Op::UMax | Op::SMin | Op::SMax if other.excludes(result) => return *result,
        Op::UMin | Op::USubSat if op == Op::UMin || position == 0 => draft.unsigned(result.umin, u128::MAX),
        Op::UMax | Op::UAddSat => draft.unsigned(0, result.umax),
        Op::SMin => draft.signed(result.smin, i128::MAX),
        Op::SMax => draft.signed(i128::MIN, result.smax),
        Op::Abs => {
            let largest = if flags.contains(Flags::NSW) { int_max(own.width()) } else { u128::MAX };
            let draft = draft.nonzero_if(result.is_nonzero());
            i128::try_from(result.umax.min(largest)).map_or(draft, |largest| draft.signed(-largest, largest))
        }
        Op::Ctpop | Op::Ctlz | Op::Cttz => counted(op, flags, result),
        _ => draft,
    }
    .finish()
}

fn factor(flags: Flags, product: &Facts, other: &Facts) -> Draft {
    let mut draft = Draft::new(product.width()).nonzero_if(product.is_nonzero()).bits(0, product.ones & 1);
    if flags.contains(Flags::NUW) && other.is_nonzero() {
        draft = draft.unsigned(product.umin.div_ceil(other.umax), product.umax / other.umin);
    }
    if flags.contains(Flags::NSW) && other.is_nonzero() {
        draft = draft.meet(&arithmetic::signed_quotient(Flags::EXACT, product, other));
    }
    draft
}

fn shifted(op: Op, flags: Flags, result: &Facts, amount: &Facts) -> Draft {
    let (width, mask) = (result.width(), result.mask());
    let mut draft = Draft::new(width).nonzero_if(result.is_nonzero());
    if op == Op::Shl {
        for (flag, undo) in [(Flags::NUW, Op::LShr), (Flags::NSW, Op::AShr)] {
            if flags.contains(flag) {
                draft = draft.meet(&bitwise::shift(undo, Flags::EXACT, result, amount));
            }
        }
    }
    let Some(by) = amount.as_constant().filter(|&by| by < width.into()).map(|by| by as u32) else {
        return match op {
            Op::LShr => draft.unsigned(result.umin, u128::MAX),
            Op::AShr => draft.sign(result.sign()),
            _ => draft,
        };
    };
    if op == Op::Shl {
        return draft.bits(result.zeros >> by, result.ones >> by);
    }
    let (lost, exact) = (low_bits(by), flags.contains(Flags::EXACT));
    let draft = draft.bits(result.zeros << by | if exact { lost } else { 0 }, result.ones << by);
    if op == Op::LShr {
        return draft.unsigned(result.umin.min(mask >> by) << by, result.umax.min(mask >> by) << by | lost);
    }
    let largest = to_signed(int_max(width), width) >> by;
    let undo = |value: i128| value.clamp(!largest, largest) << by;
    draft.signed(undo(result.smin), undo(result.smax) | lost as i128)
}

fn counted(op: Op, flags: Flags, count: &Facts) -> Draft {
    let (width, mask) = (count.width(), count.mask());
    let [least, most] = [count.umin, count.umax].map(|count| count.min(width.into()) as u32);
    let draft = Draft::new(width).nonzero_if(flags.contains(Flags::NONZERO));
    match op {
        Op::Ctpop => draft.most_ones(most).unsigned(low_bits(least), u128::MAX),
        Op::Ctlz => draft.unsigned(count.sign_bit().unbounded_shr(most), mask.unbounded_shr(least)),
        _ => {
            let lowest_one = if least == most { 1u128.unbounded_shl(least) } else { 0 };
            draft.bits(low_bits(least), lowest_one).nonzero_if(most < width)
        }
    }
}
