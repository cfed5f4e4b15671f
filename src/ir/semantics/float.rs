use super::{Choice, Domain, FloatOp, Poison};
use crate::ir::{Flags, Op, Signature, Type, int_max, low_bits};

fn infinity(ty: Type) -> u128 {
    int_max(ty.width()) & !low_bits(ty.fraction_bits())
}

fn magnitude<D: Domain>(d: &D, a: D::Bits) -> D::Bits {
    d.and(a, d.not(d.int_min_like(a)))
}

fn with_sign<D: Domain>(d: &D, a: D::Bits, negative: D::Bits) -> D::Bits {
    d.concat(negative, d.resize(a, d.width(a) - 1, false))
}

pub fn is_nan<D: Domain>(d: &D, ty: Type, a: D::Bits) -> D::Bits {
    d.ult(d.like(a, infinity(ty)), magnitude(d, a))
}

/// Whether `a` is below `b`, where neither is a NaN and -0 is below +0.
fn is_below<D: Domain>(d: &D, a: D::Bits, b: D::Bits) -> D::Bits {
    d.choose(d.is_negative(d.and(a, b)), d.slt(b, a), d.slt(a, b))
}

fn promise_finite<D: Domain>(poison: &mut Poison<'_, D>, ty: Type, a: D::Bits) {
    let d = poison.domain;
    poison.promise(Flags::NNAN, || is_nan(d, ty, a));
    poison.promise(Flags::NINF, || d.eq(magnitude(d, a), d.like(a, infinity(ty))));
}

/// Applies the fast-math flags that speak of the result.
pub(super) fn finish<D: Domain>(poison: &mut Poison<'_, D>, result: D::Bits, args: &[D::Bits]) -> D::Bits {
    let d = poison.domain;
    promise_finite(poison, poison.step.ty, result);
    let Some(nsz) = poison.flag(Flags::NSZ) else { return result };
    let open = d.and(nsz, d.is_zero(magnitude(d, result)));
    let args = if args.is_empty() { &[result] } else { args };
    d.choose(open, with_sign(d, result, d.open(Choice::ZeroSign(poison.step.op), 1, args, open)), result)
}

fn compare<D: Domain>(d: &D, ty: Type, predicate: D::Bits, a: D::Bits, b: D::Bits) -> D::Bits {
    let unordered = d.or(is_nan(d, ty, a), is_nan(d, ty, b));
    let equal = d.or(d.eq(a, b), d.is_zero(magnitude(d, d.or(a, b))));
    let bit = |index| d.slice(predicate, index, 1);
    d.choose(unordered, bit(3), d.choose(equal, bit(0), d.choose(is_below(d, a, b), bit(2), bit(1))))
}

fn min_or_max<D: Domain>(d: &D, op: Op, ty: Type, args: &[D::Bits]) -> D::Bits {
    let (a, b) = (args[0], args[1]);
    let (low, high) = if matches!(op, Op::MinNum | Op::Minimum) { (a, b) } else { (b, a) };
    let ordered = d.choose(is_below(d, a, b), low, high);
    let (a_is_nan, b_is_nan) = (is_nan(d, ty, a), is_nan(d, ty, b));
    let nan = d.choose(a_is_nan, a, b);
    if matches!(op, Op::Minimum | Op::Maximum) {
        return d.choose(d.or(a_is_nan, b_is_nan), nan, ordered);
    }
    // Targets differ on signalling NaNs and on the order of zeros, so both stay open.
    let signalling = d.and(is_nan(d, ty, nan), d.not(d.slice(nan, ty.fraction_bits() - 1, 1)));
    let signals = d.and(signalling, d.open(Choice::Signals(op), 1, args, signalling));
    let zeros = d.eq(d.xor(a, b), d.int_min_like(a));
    let zeros = d.and(zeros, d.is_zero(magnitude(d, a)));
    let ordered = d.choose(zeros, with_sign(d, a, d.open(Choice::ZeroSign(op), 1, args, zeros)), ordered);
    d.choose(signals, nan, d.choose(a_is_nan, b, d.choose(b_is_nan, a, ordered)))
}

pub(super) fn apply<D: Domain>(poison: &mut Poison<'_, D>, operand: Type, bits: [D::Bits; 3]) -> D::Bits {
    let (d, op) = (poison.domain, poison.step.op);
    let (from, to) = (operand.scalar(), poison.step.ty.scalar());
    let args = &bits[usize::from(op == Op::FCmp)..op.arity()];
    let a = args[0];
    if from.is_float() {
        args.iter().for_each(|&arg| promise_finite(poison, from, arg));
    }
    let compute = |float_op| d.float(float_op, from, to, args);
    let result = match op {
        Op::FCmp => return compare(d, from, bits[0], a, args[1]),
        Op::FpToUi | Op::FpToSi => {
            let signed = op == Op::FpToSi;
            poison.when(d.not(compute(FloatOp::FitsInt { signed })));
            return compute(FloatOp::ToInt { signed });
        }
        Op::UiToFp | Op::SiToFp => {
            poison.promise(Flags::NNEG, || d.is_negative(a));
            compute(FloatOp::FromInt { signed: op == Op::SiToFp })
        }
        Op::Fence => a,
        Op::FNeg => d.xor(a, d.int_min_like(a)),
        Op::FAbs => magnitude(d, a),
        Op::CopySign => with_sign(d, a, d.is_negative(args[1])),
        Op::FAdd => compute(FloatOp::Add),
        Op::FSub => compute(FloatOp::Sub),
        Op::FMul => compute(FloatOp::Mul),
        Op::FDiv => compute(FloatOp::Div),
        Op::FRem => compute(FloatOp::Rem),
        _ if op.signature() == Signature::FloatCast => compute(FloatOp::Convert),
        _ => min_or_max(d, op, from, args),
    };
    if !op.is_loose(Flags::NONE) {
        return finish(poison, result, args);
    }
    let nan = is_nan(d, to, result);
    let quiet = d.like(result, infinity(to) | 1 << (to.fraction_bits() - 1));
    // It may signal, since LLVM may pass an operand through unchanged.
    let open = d.open(Choice::NanBits(op), to.width(), args, nan);
    let some_nan = d.choose(is_nan(d, to, open), open, d.or(quiet, open));
    finish(poison, d.choose(nan, some_nan, result), args)
}
