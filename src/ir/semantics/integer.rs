use super::{Domain, Poison, Primitive};
use crate::ir::{Flags, Op};

pub(super) fn division_fails<D: Domain>(d: &D, op: Op, a: D::Bits, b: D::Bits) -> D::Bits {
    let overflows = match op {
        Op::SDiv | Op::SRem => d.and(d.eq(a, d.int_min_like(a)), d.is_zero(d.not(b))),
        _ => d.truth(false),
    };
    d.or(d.is_zero(b), overflows)
}

/// Whether `a op b` wraps, for `Add`, `Sub`, `Mul` or `Shl`.
pub(super) fn wraps<D: Domain>(d: &D, op: Primitive, signed: bool, a: D::Bits, b: D::Bits) -> D::Bits {
    let result = || d.primitive(op, a, b);
    match (op, signed) {
        (Primitive::Add, false) => d.ult(result(), a),
        (Primitive::Add, true) => d.is_negative(d.and(d.xor(result(), a), d.xor(result(), b))),
        (Primitive::Sub, false) => d.ult(a, b),
        (Primitive::Sub, true) => d.is_negative(d.and(d.xor(a, b), d.xor(result(), a))),
        (Primitive::Mul, false) => d.primitive(Primitive::UMulOverflows, a, b),
        (Primitive::Mul, true) => d.primitive(Primitive::SMulOverflows, a, b),
        (_, false) => d.ne(d.primitive(Primitive::LShr, result(), b), a),
        (_, true) => d.ne(d.primitive(Primitive::AShr, result(), b), a),
    }
}

/// Whether truncating `a` to `width` bits changes its value.
pub(super) fn truncation_wraps<D: Domain>(d: &D, a: D::Bits, width: u32, signed: bool) -> D::Bits {
    d.ne(d.resize(d.resize(a, width, signed), d.width(a), signed), a)
}

/// `a` with its groups of `group` bits in the opposite order.
fn reverse<D: Domain>(d: &D, a: D::Bits, group: u32) -> D::Bits {
    (1..d.width(a) / group)
        .fold(d.slice(a, 0, group), |high, index| d.concat(high, d.slice(a, index * group, group)))
}

pub(super) fn apply<D: Domain>(poison: &mut Poison<'_, D>, [a, b, c]: [D::Bits; 3]) -> D::Bits {
    use Primitive as P;
    let (d, op, result_width) = (poison.domain, poison.step.op, poison.step.ty.width());
    let width = || d.like(a, d.width(a).into());
    let of = |primitive| d.primitive(primitive, a, b);
    let saturate = |primitive, signed| {
        let limit = match (primitive, signed) {
            (P::Sub, false) => d.like(a, 0),
            (_, false) => d.like(a, u128::MAX),
            (_, true) => d.choose(d.is_negative(a), d.int_min_like(a), d.not(d.int_min_like(a))),
        };
        d.choose(wraps(d, primitive, signed, a, b), limit, of(primitive))
    };
    if matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat) {
        poison.when(d.not(d.ult(b, width())));
    } else if op.can_trap() {
        poison.when(division_fails(d, op, a, b));
    }
    poison.promise(Flags::DISJOINT, || d.not(d.is_zero(of(P::And))));
    poison.promise(Flags::SAMESIGN, || d.is_negative(of(P::Xor)));
    poison.promise(Flags::NNEG, || d.is_negative(a));
    poison.promise(Flags::NONZERO, || d.is_zero(a));
    let mut wrapping = |primitive| {
        poison.promise(Flags::NUW, || wraps(d, primitive, false, a, b));
        poison.promise(Flags::NSW, || wraps(d, primitive, true, a, b));
        of(primitive)
    };
    match op {
        Op::Add => wrapping(P::Add),
        Op::Sub => wrapping(P::Sub),
        Op::Mul => wrapping(P::Mul),
        Op::Shl => wrapping(P::Shl),
        Op::UDiv | Op::SDiv => {
            let (quotient, remainder) = if op == Op::UDiv { (P::UDiv, P::URem) } else { (P::SDiv, P::SRem) };
            poison.promise(Flags::EXACT, || d.not(d.is_zero(of(remainder))));
            of(quotient)
        }
        Op::URem => of(P::URem),
        Op::SRem => of(P::SRem),
        Op::LShr | Op::AShr => {
            let shifted = of(if op == Op::LShr { P::LShr } else { P::AShr });
            poison.promise(Flags::EXACT, || d.ne(d.primitive(P::Shl, shifted, b), a));
            shifted
        }
        Op::Fused => a,
        Op::And => of(P::And),
        Op::Or => of(P::Or),
        Op::Xor => of(P::Xor),
        Op::UMin => d.choose(of(P::Ult), a, b),
        Op::UMax => d.choose(of(P::Ult), b, a),
        Op::SMin => d.choose(of(P::Slt), a, b),
        Op::SMax => d.choose(of(P::Slt), b, a),
        Op::UAddSat | Op::SAddSat => saturate(P::Add, op == Op::SAddSat),
        Op::USubSat | Op::SSubSat => saturate(P::Sub, op == Op::SSubSat),
        Op::UShlSat | Op::SShlSat => saturate(P::Shl, op == Op::SShlSat),
        Op::UAddOverflows | Op::SAddOverflows => wraps(d, P::Add, op == Op::SAddOverflows, a, b),
        Op::USubOverflows | Op::SSubOverflows => wraps(d, P::Sub, op == Op::SSubOverflows, a, b),
        Op::UMulOverflows | Op::SMulOverflows => wraps(d, P::Mul, op == Op::SMulOverflows, a, b),
        Op::Abs => {
            poison.promise(Flags::NSW, || d.eq(a, d.int_min_like(a)));
            d.choose(d.is_negative(a), d.primitive(P::Sub, d.like(a, 0), a), a)
        }
        Op::Ctpop => d.count_ones(a),
        Op::Ctlz | Op::Cttz => d.count_zeros(a, op == Op::Ctlz),
        Op::Bswap => reverse(d, a, 8),
        Op::BitReverse => reverse(d, a, 1),
        Op::Fshl | Op::Fshr => {
            let amount = d.primitive(P::URem, c, width());
            let rest = d.primitive(P::Sub, width(), amount);
            let (left, right) = if op == Op::Fshl { (amount, rest) } else { (rest, amount) };
            d.or(d.primitive(P::Shl, a, left), d.primitive(P::LShr, b, right))
        }
        Op::Eq => of(P::Eq),
        Op::Ne => d.ne(a, b),
        Op::Ult => of(P::Ult),
        Op::Ule => d.not(d.ult(b, a)),
        Op::Slt => of(P::Slt),
        Op::Sle => d.not(d.slt(b, a)),
        Op::UCmp | Op::SCmp => {
            let less = of(if op == Op::UCmp { P::Ult } else { P::Slt });
            d.choose(less, d.literal(result_width, u128::MAX), d.resize(d.ne(a, b), result_width, false))
        }
        Op::Trunc => {
            poison.promise(Flags::NUW, || truncation_wraps(d, a, result_width, false));
            poison.promise(Flags::NSW, || truncation_wraps(d, a, result_width, true));
            d.resize(a, result_width, false)
        }
        Op::ZExt | Op::SExt | Op::PtrToInt => d.resize(a, result_width, op == Op::SExt),
        _ => unreachable!("`{op}` is not an operation on integers"),
    }
}
