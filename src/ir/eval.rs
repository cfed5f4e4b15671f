//! The semantics run on numbers: the constant folder and the evaluator.

use std::cell::Cell;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Status, StatusAnd};
use smallvec::SmallVec;

use super::semantics::{self, Choice, Domain, FloatOp, Lane, Primitive, Step};
use super::{Constant, Endian, Flags, Kind, Op, Term, Type, int_min, low_bits, to_signed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub value: u128,
    pub width: u32,
}

pub type Value = semantics::Value<Bits>;

/// The domain of numbers. Where LLVM leaves a result open, it chooses zero bits.
#[derive(Debug, Default)]
pub struct Concrete {
    chose: Cell<bool>,
}

impl Concrete {
    /// Whether some result so far was only one of several that LLVM allows.
    pub fn has_chosen(&self) -> bool {
        self.chose.get()
    }
}

/// Runs `$body` with `$format` naming the soft-float type for `$ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        match ($ty.kind, $ty.bits) {
            (Kind::BFloat, _) => {
                type $format = BFloat;
                $body
            }
            (_, 16) => {
                type $format = Half;
                $body
            }
            (_, 32) => {
                type $format = Single;
                $body
            }
            _ => {
                type $format = Double;
                $body
            }
        }
    };
}

fn convert_float(from: Type, to: Type, bits: u128) -> u128 {
    let exact: Quad = with_format!(from, F => F::from_bits(bits).convert(&mut false).value);
    with_format!(to, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
}

pub fn float_to_f64(ty: Type, bits: u128) -> f64 {
    f64::from_bits(convert_float(ty, Type::float(64), bits) as u64)
}

pub fn float_from_f64(ty: Type, value: f64) -> u128 {
    convert_float(Type::float(64), ty, value.to_bits().into())
}

fn float_arithmetic<F: Float>(op: FloatOp, to: Type, args: &[Bits]) -> u128 {
    let arg = |index: usize| F::from_bits(args[index].value);
    // At full width, since the library cannot convert to a signed `i1`.
    let to_int = |signed| match signed {
        true => arg(0).to_i128(128).map(|value| value as u128),
        false => arg(0).to_u128(128),
    };
    let result = match op {
        FloatOp::Add => arg(0) + arg(1),
        FloatOp::Sub => arg(0) - arg(1),
        FloatOp::Mul => arg(0) * arg(1),
        FloatOp::Div => arg(0) / arg(1),
        FloatOp::Rem => arg(0).c_fmod(arg(1)),
        FloatOp::FromInt { signed: true } => F::from_i128(to_signed(args[0].value, args[0].width)),
        FloatOp::FromInt { signed: false } => F::from_u128(args[0].value),
        FloatOp::ToInt { signed } => return to_int(signed).value,
        FloatOp::FitsInt { signed } => {
            let StatusAnd { status, value } = to_int(signed);
            let kept =
                if signed { to_signed(value, to.width()) as u128 } else { value & low_bits(to.width()) };
            return (!status.contains(Status::INVALID_OP) && kept == value).into();
        }
        FloatOp::Convert => unreachable!("a conversion has two formats"),
    };
    result.value.to_bits()
}

impl Domain for Concrete {
    type Bits = Bits;

    #[inline]
    fn literal(&self, width: u32, value: u128) -> Bits {
        Bits { value: value & low_bits(width), width }
    }

    fn width(&self, bits: Bits) -> u32 {
        bits.width
    }

    fn known(&self, bits: Bits) -> Option<u128> {
        Some(bits.value)
    }

    #[inline]
    fn primitive(&self, primitive: Primitive, a: Bits, b: Bits) -> Bits {
        let (width, x, y) = (a.width, a.value, b.value);
        let signed = |value| to_signed(value, width);
        let in_range = y < u128::from(width);
        let value = match primitive {
            Primitive::Add => x.wrapping_add(y),
            Primitive::Sub => x.wrapping_sub(y),
            Primitive::Mul => x.wrapping_mul(y),
            Primitive::UDiv => x.checked_div(y).unwrap_or(u128::MAX),
            Primitive::URem => x.checked_rem(y).unwrap_or(x),
            Primitive::SDiv if y == 0 => {
                if signed(x) < 0 {
                    1
                } else {
                    u128::MAX
                }
            }
            Primitive::SDiv => signed(x).wrapping_div(signed(y)) as u128,
            Primitive::SRem if y == 0 => x,
            Primitive::SRem => signed(x).wrapping_rem(signed(y)) as u128,
            Primitive::Shl if in_range => x << y,
            Primitive::LShr if in_range => x >> y,
            Primitive::Shl | Primitive::LShr => 0,
            Primitive::AShr => (signed(x) >> y.min(127)) as u128,
            Primitive::And => x & y,
            Primitive::Or => x | y,
            Primitive::Xor => x ^ y,
            Primitive::Eq => return self.truth(x == y),
            Primitive::Ult => return self.truth(x < y),
            Primitive::Slt => return self.truth(signed(x) < signed(y)),
            Primitive::UMulOverflows => {
                return self.truth(x.checked_mul(y).is_none_or(|p| p > low_bits(width)));
            }
            Primitive::SMulOverflows => {
                return self.truth(signed(x).checked_mul(signed(y)).is_none_or(|p| signed(p as u128) != p));
            }
        };
        self.literal(width, value)
    }

    fn choose(&self, condition: Bits, a: Bits, b: Bits) -> Bits {
        if condition.value == 1 { a } else { b }
    }

    fn resize(&self, bits: Bits, width: u32, signed: bool) -> Bits {
        self.literal(width, if signed { to_signed(bits.value, bits.width) as u128 } else { bits.value })
    }

    fn float(&self, op: FloatOp, from: Type, to: Type, args: &[Bits]) -> Bits {
        let value = match op {
            FloatOp::Convert => convert_float(from, to, args[0].value),
            _ => {
                with_format!(if from.is_float() { from } else { to }, F => float_arithmetic::<F>(op, to, args))
            }
        };
        self.literal(if matches!(op, FloatOp::FitsInt { .. }) { 1 } else { to.width() }, value)
    }

    fn open(&self, _: Choice, width: u32, _: &[Bits], matters: Bits) -> Bits {
        self.chose.set(self.chose.get() || matters.value == 1);
        self.literal(width, 0)
    }

    /// Each object covers most of the lower half of memory, so that random offsets fall on both sides.
    fn object_bounds(&self, provenance: Bits, pointer: Type) -> (Bits, Bits) {
        // Where null is an address, nothing is known about what lies there.
        self.chose.set(self.chose.get() || pointer.kind == Kind::NullablePtr);
        let width = pointer.width();
        let end = if provenance.value == semantics::NO_OBJECT { 0 } else { int_min(width) };
        (self.literal(width, provenance.value.min(end)), self.literal(width, end))
    }

    fn count_ones(&self, a: Bits) -> Bits {
        self.like(a, a.value.count_ones().into())
    }

    fn count_zeros(&self, a: Bits, leading: bool) -> Bits {
        let count =
            if leading { a.value.leading_zeros() - (128 - a.width) } else { a.value.trailing_zeros() };
        self.like(a, count.min(a.width).into())
    }
}

pub fn value_of(constant: &Constant) -> Value {
    semantics::constant(&Concrete::default(), constant)
}

/// A value's bits, without provenance.
pub fn constant_of(value: &Value) -> Constant {
    Constant::from_lanes(value.ty, value.lanes.iter().map(lane_bits))
}

fn lane_bits(lane: &Lane<Bits>) -> Option<u128> {
    (lane.poison.value == 0).then_some(lane.bits.value)
}

/// The constant that an operation on constants is exactly equal to, if there is one.
pub fn fold(op: Op, flags: Flags, ty: Type, args: &[&Constant], endian: Endian) -> Option<Constant> {
    choose(op, flags, ty, args, endian).and_then(|(constant, is_only)| is_only.then_some(constant))
}

/// A constant that the operation may give, and whether it is the only one.
pub fn choose(
    op: Op,
    flags: Flags,
    ty: Type,
    args: &[&Constant],
    endian: Endian,
) -> Option<(Constant, bool)> {
    let domain = Concrete::default();
    let step = Step::new(op, ty, flags, endian);
    let folded = if matches!(op, Op::Hedge | Op::Freeze) {
        return None;
    } else if op.is_lanewise() && args.iter().all(|arg| arg.is_uniform()) {
        let lane = |arg: &Constant| semantics::constant_lane(&domain, arg.ty(), arg.lane(0));
        let lanes: [_; 3] = std::array::from_fn(|index| lane(args[index.min(args.len() - 1)]));
        let operand = args[args.len().min(2) - 1].ty();
        match lane_bits(&semantics::apply_to_lane(&domain, &step, operand, &lanes[..args.len()])) {
            Some(bits) => Constant::splat(ty, bits),
            None => Constant::poison(ty),
        }
    } else {
        let values: SmallVec<[Value; 3]> = args.iter().map(|arg| value_of(arg)).collect();
        constant_of(&semantics::apply(&domain, &step, &values.iter().collect::<SmallVec<[_; 3]>>()))
    };
    let is_address =
        ty.is_ptr() && (folded.values().any(|bits| bits != 0) || op == Op::IntToPtr && !folded.is_poison());
    (!is_address).then(|| (folded, !domain.has_chosen() && !flags.intersects(Flags::LOOSE)))
}

/// Every node's value, given the inputs by number, or `None` if the term has undefined behaviour.
/// A freeze of poison gives zero, and a hedge adds no poison.
pub fn evaluate(domain: &Concrete, term: &Term, inputs: &[Value], endian: Endian) -> Option<Vec<Value>> {
    let mut values: Vec<Value> = Vec::with_capacity(term.len());
    for (id, node) in term.iter() {
        let args: SmallVec<[&Value; 3]> = node.args().iter().map(|&arg| &values[usize::from(arg)]).collect();
        if semantics::traps(domain, node.op, &args).value == 1 {
            return None;
        }
        let thaw = |lane: &Lane<Bits>| match lane_bits(lane) {
            Some(_) => *lane,
            None => semantics::constant_lane(domain, node.ty, Some(0)),
        };
        let value = match (node.op, term.constant(id)) {
            (_, Some(constant)) => value_of(constant),
            (Op::Input, _) => inputs[node.number()].clone(),
            (Op::Hedge, _) => args[0].clone(),
            (Op::Freeze, _) => Value { ty: node.ty, lanes: args[0].lanes.iter().map(thaw).collect() },
            _ => semantics::apply(domain, &Step::new(node.op, node.ty, node.flags, endian), &args),
        };
        drop(args);
        values.push(value);
    }
    Some(values)
}
