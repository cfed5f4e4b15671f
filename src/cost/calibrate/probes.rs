//! The code that stands for each form of a table at each type.

use super::code::{Code, Value};
use crate::cost::{Architecture, Form, Fusion, Permute, Variant};
use crate::ir::{Op, Signature, Type, int_max, int_min, low_bits};

/// The price of a form is that of `code`, less that of `setup`, which only makes its operands.
pub struct Probe {
    pub code: Code,
    pub setup: Option<Code>,
}

/// `None` where the form does not exist at `ty`, or where the model derives its price by splitting.
pub fn probe(architecture: Architecture, form: Form, ty: Type) -> Option<Probe> {
    let register = if architecture == Architecture::X86_64 { 256 } else { 128 };
    let widest = match form {
        Form::Operation(op, _) if op.is_cast() || op.signature() == Signature::Reduce => 512,
        Form::Fusion(_) => 256,
        _ => register,
    };
    let odd = ty.is_vector() && (ty.bits > 64 || ty.lanes > 32 || ty.is_float() && ty.total_bits() < 64);
    // LLVM 22 fails to select these.
    let unselectable = architecture == Architecture::Arm
        && ty.bits == 64
        && matches!(form, Form::Operation(Op::Minimum | Op::Maximum, _));
    if unselectable || ty.total_bits() > widest || ty.width() > 2 * architecture.word_bits() || odd {
        return None;
    }
    let (mut code, mut setup) = (Code::default(), None);
    let result = match form {
        Form::Operation(op, variant) => operation(&mut code, &mut setup, op, variant, ty)?,
        Form::Fusion(fusion) => {
            match saturation_on_arm(fusion).filter(|_| architecture == Architecture::Arm && ty.is_vector()) {
                Some(intrinsic) => {
                    let wide = code
                        .input(resized(ty, 2 * ty.width()).filter(|_| ty.is_int() && ty.total_bits() == 64)?);
                    code.call(intrinsic, ty, &[&wide])
                }
                None => fused(&mut code, fusion, ty)?,
            }
        }
        Form::Permute(permute) => permuted(&mut code, architecture, permute, ty)?,
    };
    let result = as_mask(&mut code, result, ty);
    code.keep(result);
    Some(Probe { code, setup })
}

/// A vector of conditions lives in lanes as wide as those compared, and a lone one in a word.
fn as_mask(code: &mut Code, value: Value, compared: Type) -> Value {
    match value.ty {
        ty if !ty.is_bool() => value,
        Type::BOOL => code.op(Op::ZExt, Type::int(32), &[&value]),
        ty => code.op(Op::SExt, Type::int(compared.width()).with_lanes(ty.lanes), &[&value]),
    }
}

fn only(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn resized(ty: Type, bits: u32) -> Option<Type> {
    (8..=64).contains(&bits).then(|| Type::int(bits).with_lanes(ty.lanes))
}

/// Compares new inputs, and leaves the comparison alone in `setup`.
fn condition(code: &mut Code, setup: &mut Option<Code>, ty: Type) -> Value {
    let ty = Type::int(ty.width()).with_lanes(ty.lanes);
    let condition = code.on_inputs(Op::Slt, ty.condition(), ty);
    let alone = setup.insert(code.clone());
    let mask = as_mask(alone, condition.clone(), ty);
    alone.keep(mask);
    condition
}

fn operation(code: &mut Code, setup: &mut Option<Code>, op: Op, variant: Variant, ty: Type) -> Option<Value> {
    use Signature::*;
    let divides = op.can_trap();
    let shifts = matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::Fshl | Op::Fshr);
    Some(match (op.signature(), variant) {
        (Int(_) | Float(_), Variant::Plain) => {
            only(op.accepts(ty, &vec![ty; op.arity()]))?;
            code.on_inputs(op, ty, ty)
        }
        (Int(arity), Variant::Constant | Variant::PowerOfTwo) => {
            only(ty.is_int() && (divides || shifts && variant == Variant::Constant))?;
            let x = code.input(ty);
            let constant = Value::constant(ty, if variant == Variant::Constant { 5 } else { 8 });
            let operands = [&x, &x, &constant];
            code.op(op, ty, &operands[3 - usize::from(arity)..])
        }
        (Compare | Overflow | FloatCompare, Variant::Plain) => {
            only(ty.is_float() == (op == Op::FCmp))?;
            code.on_inputs(op, ty.condition(), ty)
        }
        (ThreeWay, Variant::Plain) => only(ty.is_int()).map(|()| code.on_inputs(op, ty, ty))?,
        (Select, Variant::Plain | Variant::Whole) => {
            only(ty.is_vector() || variant == Variant::Plain)?;
            let by_lane = ty.is_vector() && variant == Variant::Plain;
            let condition = if by_lane { condition(code, setup, ty) } else { code.input(Type::BOOL) };
            let (a, b) = (code.input(ty), code.input(ty));
            code.op(op, ty, &[&condition, &a, &b])
        }
        (Bitcast, Variant::From1) => {
            only(ty.is_int() && ty.is_vector() && ty.total_bits() <= 256)?;
            let condition = condition(code, setup, ty);
            let bits = code.op(op, Type::int(ty.lanes.into()), &[&condition]);
            if ty.lanes < 32 { code.op(Op::ZExt, Type::int(32), &[&bits]) } else { bits }
        }
        (IntCast | FloatCast | FloatToInt | IntToFloat, _) => cast(code, op, variant, ty)?,
        (Extract | Insert, Variant::Plain | Variant::Constant | Variant::FirstLane) => {
            only(ty.is_vector())?;
            let index = match variant {
                Variant::Plain => code.input(Type::int(32)),
                _ => Value::constant(Type::int(32), (variant == Variant::Constant).into()),
            };
            let vector = code.input(ty);
            if op == Op::Insert {
                let lane = code.input(ty.scalar());
                return Some(code.op(op, ty, &[&vector, &lane, &index]));
            }
            code.op(op, ty.scalar(), &[&vector, &index])
        }
        (Reduce, Variant::Plain) => {
            only(ty.is_int() && ty.is_vector())?;
            code.on_inputs(op, ty.scalar(), ty)
        }
        _ => return None,
    })
}

fn cast(code: &mut Code, op: Op, variant: Variant, ty: Type) -> Option<Value> {
    let widths = [1, 8, 16, 32, 64, 128];
    let named = |bits: &u32| {
        [Some(Variant::from_width(*bits)), Variant::from_width(*bits).in_loop()].contains(&Some(variant))
    };
    let bits = widths.into_iter().find(named)?;
    let is_general = variant == Variant::from_width(bits);
    let float = matches!(op.signature(), Signature::FloatCast | Signature::FloatToInt);
    let source = if float { Type::float(bits) } else { Type::int(bits) }.with_lanes(ty.lanes);
    let by_table = ty.lanes >= 8 && op != Op::SExt && bits.min(ty.width()) == 8 && bits.max(ty.width()) > 16;
    let usual = if float { (16..=64).contains(&bits) } else { !ty.is_vector() || (8..=64).contains(&bits) };
    code.straight = is_general && by_table;
    only(usual && (is_general || by_table) && source.total_bits() <= 512 && op.accepts(ty, &[source]))?;
    Some(code.on_inputs(op, ty, source))
}

/// What eqfold calls where LLVM would not fuse the two.
fn saturation_on_arm(fusion: Fusion) -> Option<&'static str> {
    match fusion {
        Fusion::NarrowUnsigned => Some("arm.neon.vqmovnu"),
        Fusion::NarrowSigned => Some("arm.neon.vqmovns"),
        Fusion::NarrowSignedToUnsigned => Some("arm.neon.vqmovnsu"),
        _ => None,
    }
}

fn fused(code: &mut Code, fusion: Fusion, ty: Type) -> Option<Value> {
    use Fusion::*;
    only(ty.is_float() == (fusion == FloatCompareSelect) && ty.bits <= 64)?;
    let (half, double, bits) = (resized(ty, ty.width() / 2), resized(ty, ty.width() * 2), ty.width());
    let (x, y) = (code.input(ty), code.input(ty));
    let mut outer_of = |outer: Op, inner: Op, constant: Option<u128>| {
        let operand = constant.map_or_else(|| code.input(ty), |bits| Value::constant(ty, bits));
        let inner = code.binary(inner, &y, &operand);
        code.binary(outer, &x, &inner)
    };
    Some(match fusion {
        AddShifted => outer_of(Op::Add, Op::Shl, Some(2)),
        AddShiftedRight => outer_of(Op::Add, Op::LShr, Some(5)),
        SubShifted => outer_of(Op::Sub, Op::Shl, Some(2)),
        LogicShifted => outer_of(Op::Xor, Op::Shl, Some(5)),
        AndNot => outer_of(Op::And, Op::Xor, Some(u128::MAX)),
        OrNot => outer_of(Op::Or, Op::Xor, Some(u128::MAX)),
        MulAdd => outer_of(Op::Add, Op::Mul, None),
        MulSub => outer_of(Op::Sub, Op::Mul, None),
        AddThree => outer_of(Op::Add, Op::Add, Some(5)),
        MaskShifted | ShiftMasked | SignField | TestBits => {
            let [(inner, first), (outer, second)] = match fusion {
                MaskShifted => [(Op::LShr, 2), (Op::And, 7)],
                ShiftMasked => [(Op::And, 7), (Op::Shl, 2)],
                SignField => [(Op::Shl, 2), (Op::AShr, 5)],
                _ => [(Op::And, 6), (Op::Ne, 0)],
            };
            let inner = code.with_constant(inner, &x, first);
            code.with_constant(outer, &inner, second)
        }
        AddExtended | AddBothExtended | MulBothExtended | ShiftExtended => {
            let extended = code.on_inputs(Op::ZExt, ty, half?);
            let other = match fusion {
                AddExtended => x,
                ShiftExtended => return Some(code.with_constant(Op::Shl, &extended, 2)),
                _ => code.on_inputs(Op::ZExt, ty, half?),
            };
            code.binary(if fusion == MulBothExtended { Op::Mul } else { Op::Add }, &other, &extended)
        }
        NarrowShifted | NarrowUnsigned | NarrowSigned | NarrowSignedToUnsigned => {
            let steps: &[(Op, u128)] = match fusion {
                NarrowShifted => &[(Op::LShr, 5)],
                NarrowUnsigned => &[(Op::UMin, low_bits(bits))],
                NarrowSigned => &[(Op::SMax, int_min(bits).wrapping_neg()), (Op::SMin, int_max(bits))],
                _ => &[(Op::SMax, 0), (Op::SMin, low_bits(bits))],
            };
            let wide = code.input(double?);
            let wide = steps.iter().fold(wide, |value, &(op, bits)| code.with_constant(op, &value, bits));
            code.op(Op::Trunc, ty, &[&wide])
        }
        AbsoluteDifference => {
            let (larger, smaller) = (code.binary(Op::UMax, &x, &y), code.binary(Op::UMin, &x, &y));
            code.binary(Op::Sub, &larger, &smaller)
        }
        CompareSelect | FloatCompareSelect | SelectIncrement => {
            only(!ty.is_vector())?;
            let condition = code.on_inputs(if ty.is_float() { Op::FCmp } else { Op::Slt }, Type::BOOL, ty);
            let y = if fusion == SelectIncrement { code.with_constant(Op::Add, &y, 1) } else { y };
            code.op(Op::Select, ty, &[&condition, &x, &y])
        }
        CompareExtend => {
            only(!ty.is_vector())?;
            let condition = code.binary(Op::Slt, &x, &y);
            code.op(Op::SExt, ty, &[&condition])
        }
    })
}

fn permuted(code: &mut Code, architecture: Architecture, permute: Permute, ty: Type) -> Option<Value> {
    use Permute::*;
    only(ty.is_int() && ty.is_vector() && ty.total_bits() >= 64)?;
    let (x, y, n) = (code.input(ty), code.input(ty), ty.lane_count());
    let zip = |lane: usize| lane / 2 + lane % 2 * n;
    let uzp = |lane: usize| 2 * (lane % n) + lane / n;
    let trn = |lane: usize| ((lane % n) & !1) + lane / n + lane % 2 * n;
    // Squares have no pattern that any instruction follows.
    let scattered = |lane: usize| (lane * lane * 5 + lane * 3) / 2 + 3 * (lane / 3) + 3;
    let mut by =
        |mask: &dyn Fn(usize) -> usize, lanes: std::ops::Range<usize>| code.shuffle(&x, &y, lanes.map(mask));
    Some(match permute {
        Zip1 => by(&zip, 0..n),
        Zip2 => by(&zip, n..2 * n),
        Uzp1 => by(&uzp, 0..n),
        Uzp2 => by(&uzp, n..2 * n),
        Trn1 => by(&trn, 0..n),
        Trn2 => by(&trn, n..2 * n),
        ZipBoth => by(&zip, 0..2 * n),
        UzpBoth => by(&uzp, 0..2 * n),
        TrnBoth => by(&trn, 0..2 * n),
        Ext => by(&|lane| lane + 1, 0..n),
        Rev => by(&|lane| lane ^ 1, 0..n),
        Reverse => by(&|lane| n - 1 - lane, 0..n),
        Dup => by(&|_| 1, 0..n),
        Ins => by(&|lane| if lane == 0 { 2 * n - 1 } else { lane }, 0..n),
        Blend => by(&|lane| lane + n * (lane.count_ones() as usize % 2), 0..n),
        Irregular1 => by(&|lane| scattered(lane) % n, 0..n),
        Irregular2 => by(&|lane| scattered(lane) % n + n * (lane.count_ones() as usize % 2), 0..n),
        LowHalf => only(n > 2).map(|()| by(&|lane| lane, 0..n / 2))?,
        HighHalf => only(n > 2).map(|()| by(&|lane| lane, n / 2..n))?,
        Concat => {
            let half = only(n > 2).map(|()| ty.with_lanes(ty.lanes / 2))?;
            let (low, high) = (code.input(half), code.input(half));
            code.shuffle(&low, &high, 0..n)
        }
        Tbl1 | Tbl2 | Tbl3 | Tbl4 | Tbx1 | Tbx2 => look_up(code, architecture, permute, ty)?,
        Narrow => code.on_inputs(Op::Trunc, ty, resized(ty, ty.width() * 2)?),
        NarrowHigh => fused(code, Fusion::NarrowShifted, ty)?,
        Widen => code.on_inputs(Op::ZExt, ty, resized(ty, ty.width() / 2)?),
        Shift => code.with_constant(Op::Shl, &x, 5),
        ShiftInsert => {
            only(architecture == Architecture::AArch64)?;
            let (kept, shifted) = (code.with_constant(Op::And, &x, 31), code.with_constant(Op::Shl, &y, 5));
            code.binary(Op::Or, &kept, &shifted)
        }
        Logic => code.binary(Op::And, &x, &y),
        ToCore => operation(code, &mut None, Op::Extract, Variant::Constant, ty)?,
        FromCore => operation(code, &mut None, Op::Insert, Variant::Constant, ty)?,
        DupCore => {
            let lane = code.input(ty.scalar());
            let first = code.op(Op::Insert, ty, &[&x, &lane, &Value::constant(Type::int(32), 0)]);
            code.shuffle(&first, &first, (0..n).map(|_| 0))
        }
        Zero | LoadConstant => {
            code.straight = true;
            let lanes = (0..n).map(|lane| if permute == Zero { 0 } else { scattered(lane) % 128 });
            code.pinned(&Value::lanes(ty.scalar(), lanes))
        }
    })
}

fn look_up(code: &mut Code, architecture: Architecture, permute: Permute, ty: Type) -> Option<Value> {
    let name = permute.name();
    let registers = usize::from(name.as_bytes()[3] - b'0');
    let (intrinsic, register) = match architecture {
        _ if ty.bits != 8 => return None,
        Architecture::AArch64 => (format!("aarch64.neon.{name}"), 16),
        Architecture::Arm if ty.lanes == 8 => (format!("arm.neon.v{name}"), 8),
        // Without SSSE3 there is no `pshufb`, so let LLVM choose.
        Architecture::X86_64 if permute == Permute::Tbl1 => {
            return permuted(code, architecture, Permute::Irregular1, ty);
        }
        _ => return None,
    };
    let mut operands: Vec<_> = name.starts_with("tbx").then(|| code.input(ty)).into_iter().collect();
    operands.extend((0..registers).map(|_| code.input(ty.with_lanes(register))));
    operands.push(code.input(ty));
    Some(code.call(&intrinsic, ty, &operands.iter().collect::<Vec<_>>()))
}
