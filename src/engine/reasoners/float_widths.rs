//! Floats that are computed at a wider type than they need.
//!
//! These folds rest on known theorems about rounding, which the solver cannot prove even for `half`.

use super::outline::{Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Constant, Flags, Id, Kind, Op, Type, eval, int_max};

const NAME: &str = "a narrower float";

/// How to get a value at a narrower type without rounding it.
enum Narrow {
    Value(Id),
    Extension(Id),
    Constant(Constant),
}

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    match member.node.op {
        Op::FpTrunc => narrow_arithmetic(outline, member),
        Op::FpToSi | Op::FpToUi => convert_directly(outline, member),
        _ => None,
    };
}

fn convert_directly(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let source = outline.definitions(member.node.arg(0), op_set(&[Op::FpExt, Op::FMul])).first()?.node;
    let is_zero = |&arg: &Id| outline.splat(arg).is_some_and(|bits| bits & int_max(source.ty.width()) == 0);
    let replacement = match source.op {
        Op::FpExt => outline.add(member.node.op, member.node.ty, source.args()),
        // The product is zero or NaN, and a NaN converts to poison.
        _ => source.args().iter().any(is_zero).then(|| outline.add_splat(member.node.ty, 0))?,
    };
    outline.offer(member, replacement, NAME);
    Some(())
}

/// Rounding twice is the same as rounding once, where the wide type has twice the precision and two bits.
fn narrow_arithmetic(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    const ARITHMETIC: u128 = op_set(&[Op::FAdd, Op::FSub, Op::FMul, Op::FDiv, Op::FRem]);
    let (ty, wide) = (member.node.ty, outline.definitions(member.node.arg(0), ARITHMETIC).first()?.node);
    // That is so of every pair of types, but `float` has no more range than `bfloat`.
    if ty.kind == Kind::BFloat && wide.ty.width() < 64 {
        return None;
    }
    let operands = [narrowed(outline, wide.arg(0), ty)?, narrowed(outline, wide.arg(1), ty)?];
    let args = operands.map(|operand| match operand {
        Narrow::Value(value) => value,
        Narrow::Extension(value) => outline.add(Op::FpExt, ty, &[value]),
        Narrow::Constant(constant) => outline.graph.add_constant(constant),
    });
    let replacement = outline.add(wide.op, ty, &args);
    outline.offer(member, replacement, NAME);
    Some(())
}

fn narrowed(outline: &Outline<'_>, class: Id, ty: Type) -> Option<Narrow> {
    if let Some(constant) = outline.graph.constant(class) {
        let cast =
            |op, ty, constant: &Constant| eval::fold(op, Flags::NONE, ty, &[constant], outline.graph.endian);
        let narrow = cast(Op::FpTrunc, ty, constant)?;
        return (cast(Op::FpExt, constant.ty(), &narrow)? == *constant).then_some(Narrow::Constant(narrow));
    }
    let source = outline.definitions(class, op_set(&[Op::FpExt])).first()?.node.arg(0);
    let from = outline.ty(source);
    if from == ty {
        Some(Narrow::Value(source))
    } else {
        (from.bits < ty.bits).then_some(Narrow::Extension(source))
    }
}
