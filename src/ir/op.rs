//! The table of operations. What each one computes is in [`super::semantics`].

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Flags, Type};

/// How the types of an operation's operands and result relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Leaf,
    /// One operand of any type, which is also the result's.
    Same,
    /// So many integers of the result's type.
    Int(u8),
    /// So many floats of the result's type.
    Float(u8),
    /// Two integers or two pointers, to `i1`.
    Compare,
    /// Two integers, to `i1`.
    Overflow,
    /// Two integers, to an integer of two bits or more.
    ThreeWay,
    /// A constant `i4` that lists the outcomes that give true, and two floats, to `i1`.
    FloatCompare,
    Select,
    IntCast,
    FloatCast,
    FloatToInt,
    IntToFloat,
    PtrToInt,
    IntToPtr,
    Bitcast,
    Extract,
    Insert,
    /// Two vectors and a constant mask of `i32` lanes.
    Shuffle,
    /// Two vectors of 8 or 16 bytes, and as many constant indices as the result has bytes.
    Lookup,
    Reduce,
    /// A pointer and a byte offset of its width.
    PtrAdd,
    /// A pointer, an index of any width, and a constant stride of the pointer's width.
    Gep,
}

const COMMUTES: u8 = 1;
/// Gives poison for some operands that are not poison, even without flags.
const PARTIAL: u8 = 2;
/// Is undefined behaviour for some operands.
const TRAPS: u8 = 4;
/// LLVM may choose among several results, such as a NaN's payload.
const LOOSE: u8 = 8;

struct Description {
    name: &'static str,
    signature: Signature,
    flags: Flags,
    traits: u8,
    intrinsic: &'static str,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal $signature:expr, [$($flag:ident)*] [$($trait:ident)*] $intrinsic:literal;)*) => {
        /// A pure operation. `ugt` and its kin are `ult` and its kin with the operands swapped.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op { $($(#[$doc])* $op,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$op,)*];
        }

        const DESCRIPTIONS: &[Description] = {
            use Signature::*;
            &[$(Description {
                name: $name,
                signature: $signature,
                flags: Flags::NONE$(.union(Flags::$flag))*,
                traits: 0 $(| $trait)*,
                intrinsic: $intrinsic,
            },)*]
        };
    };
}

operations! {
    /// A value that eqfold does not look into.
    Input "input" Leaf, [] [] "";
    Const "const" Leaf, [] [] "";
    /// Its operand, or poison for a reason that eqfold does not model, such as a `range` attribute.
    Hedge "hedge" Same, [] [PARTIAL] "";
    /// Stands only in finished terms: to the engine, a freeze is an input.
    Freeze "freeze" Same, [] [] "";
    /// Its operand, hidden from LLVM's combiners. No rule can name it or the two look-ups.
    Fence "fence" Float(1), [] [] "arithmetic.fence";
    /// Its operand, which is an idiom that has to become one instruction. It stands only in finished terms.
    Fused "fused" Int(1), [] [] "";
    /// NEON's `tbl`: the indexed bytes of two tables laid end to end, and zero for an index past both.
    Lookup "lookup" Lookup, [] [PARTIAL] "";
    /// NEON's `tbx`: the indexed bytes of the second operand. An index past it keeps the first one's byte.
    LookupInto "lookup.into" Lookup, [] [PARTIAL] "";
    Add "add" Int(2), [NO_WRAP] [COMMUTES] "";
    Sub "sub" Int(2), [NO_WRAP] [] "";
    Mul "mul" Int(2), [NO_WRAP] [COMMUTES] "";
    UDiv "udiv" Int(2), [EXACT] [PARTIAL TRAPS] "";
    SDiv "sdiv" Int(2), [EXACT] [PARTIAL TRAPS] "";
    URem "urem" Int(2), [] [PARTIAL TRAPS] "";
    SRem "srem" Int(2), [] [PARTIAL TRAPS] "";
    Shl "shl" Int(2), [NO_WRAP] [PARTIAL] "";
    LShr "lshr" Int(2), [EXACT] [PARTIAL] "";
    AShr "ashr" Int(2), [EXACT] [PARTIAL] "";
    And "and" Int(2), [] [COMMUTES] "";
    Or "or" Int(2), [DISJOINT] [COMMUTES] "";
    Xor "xor" Int(2), [] [COMMUTES] "";
    UMin "umin" Int(2), [] [COMMUTES] "umin";
    UMax "umax" Int(2), [] [COMMUTES] "umax";
    SMin "smin" Int(2), [] [COMMUTES] "smin";
    SMax "smax" Int(2), [] [COMMUTES] "smax";
    UAddSat "uadd.sat" Int(2), [] [COMMUTES] "uadd.sat";
    SAddSat "sadd.sat" Int(2), [] [COMMUTES] "sadd.sat";
    USubSat "usub.sat" Int(2), [] [] "usub.sat";
    SSubSat "ssub.sat" Int(2), [] [] "ssub.sat";
    UShlSat "ushl.sat" Int(2), [] [PARTIAL] "ushl.sat";
    SShlSat "sshl.sat" Int(2), [] [PARTIAL] "sshl.sat";
    UAddOverflows "uadd.overflows" Overflow, [] [COMMUTES] "uadd.with.overflow";
    SAddOverflows "sadd.overflows" Overflow, [] [COMMUTES] "sadd.with.overflow";
    USubOverflows "usub.overflows" Overflow, [] [] "usub.with.overflow";
    SSubOverflows "ssub.overflows" Overflow, [] [] "ssub.with.overflow";
    UMulOverflows "umul.overflows" Overflow, [] [COMMUTES] "umul.with.overflow";
    SMulOverflows "smul.overflows" Overflow, [] [COMMUTES] "smul.with.overflow";
    Abs "abs" Int(1), [NSW] [] "abs";
    Ctpop "ctpop" Int(1), [] [] "ctpop";
    Ctlz "ctlz" Int(1), [NONZERO] [] "ctlz";
    Cttz "cttz" Int(1), [NONZERO] [] "cttz";
    Bswap "bswap" Int(1), [] [] "bswap";
    BitReverse "bitreverse" Int(1), [] [] "bitreverse";
    Fshl "fshl" Int(3), [] [] "fshl";
    Fshr "fshr" Int(3), [] [] "fshr";
    Eq "eq" Compare, [SAMESIGN] [COMMUTES] "";
    Ne "ne" Compare, [SAMESIGN] [COMMUTES] "";
    Ult "ult" Compare, [SAMESIGN] [] "";
    Ule "ule" Compare, [SAMESIGN] [] "";
    Slt "slt" Compare, [SAMESIGN] [] "";
    Sle "sle" Compare, [SAMESIGN] [] "";
    UCmp "ucmp" ThreeWay, [] [] "ucmp";
    SCmp "scmp" ThreeWay, [] [] "scmp";
    Select "select" Select, [FAST_MATH] [] "";
    Trunc "trunc" IntCast, [NO_WRAP] [] "";
    ZExt "zext" IntCast, [NNEG] [] "";
    SExt "sext" IntCast, [] [] "";
    FpTrunc "fptrunc" FloatCast, [FAST_MATH] [LOOSE] "";
    FpExt "fpext" FloatCast, [FAST_MATH] [LOOSE] "";
    FpToUi "fptoui" FloatToInt, [] [PARTIAL] "";
    FpToSi "fptosi" FloatToInt, [] [PARTIAL] "";
    UiToFp "uitofp" IntToFloat, [NNEG] [] "";
    SiToFp "sitofp" IntToFloat, [] [] "";
    PtrToInt "ptrtoint" PtrToInt, [] [] "";
    IntToPtr "inttoptr" IntToPtr, [] [] "";
    Bitcast "bitcast" Bitcast, [] [] "";
    FNeg "fneg" Float(1), [FAST_MATH] [] "";
    FAbs "fabs" Float(1), [FAST_MATH] [] "fabs";
    CopySign "copysign" Float(2), [FAST_MATH] [] "copysign";
    FAdd "fadd" Float(2), [FAST_MATH] [COMMUTES LOOSE] "";
    FSub "fsub" Float(2), [FAST_MATH] [LOOSE] "";
    FMul "fmul" Float(2), [FAST_MATH] [COMMUTES LOOSE] "";
    FDiv "fdiv" Float(2), [FAST_MATH] [LOOSE] "";
    FRem "frem" Float(2), [FAST_MATH] [LOOSE] "";
    MinNum "minnum" Float(2), [FAST_MATH] [COMMUTES LOOSE] "minnum";
    MaxNum "maxnum" Float(2), [FAST_MATH] [COMMUTES LOOSE] "maxnum";
    Minimum "minimum" Float(2), [FAST_MATH] [COMMUTES LOOSE] "minimum";
    Maximum "maximum" Float(2), [FAST_MATH] [COMMUTES LOOSE] "maximum";
    /// The predicate's bits are LLVM's: 1 equal, 2 greater, 4 less, 8 unordered.
    FCmp "fcmp" FloatCompare, [FAST_MATH] [] "";
    Extract "extract" Extract, [] [PARTIAL] "";
    Insert "insert" Insert, [] [PARTIAL] "";
    /// A mask lane that is poison or past both vectors gives a poison lane.
    Shuffle "shuffle" Shuffle, [] [PARTIAL] "";
    ReduceAdd "reduce.add" Reduce, [] [] "vector.reduce.add";
    ReduceMul "reduce.mul" Reduce, [] [] "vector.reduce.mul";
    ReduceAnd "reduce.and" Reduce, [] [] "vector.reduce.and";
    ReduceOr "reduce.or" Reduce, [] [] "vector.reduce.or";
    ReduceXor "reduce.xor" Reduce, [] [] "vector.reduce.xor";
    ReduceUMin "reduce.umin" Reduce, [] [] "vector.reduce.umin";
    ReduceUMax "reduce.umax" Reduce, [] [] "vector.reduce.umax";
    ReduceSMin "reduce.smin" Reduce, [] [] "vector.reduce.smin";
    ReduceSMax "reduce.smax" Reduce, [] [] "vector.reduce.smax";
    PtrAdd "ptradd" PtrAdd, [GEP] [] "";
    /// LLVM's `getelementptr` with one index, over a type whose size is the stride.
    Gep "gep" Gep, [GEP] [] "";
}

impl Op {
    pub const COUNT: usize = Op::ALL.len();

    const fn description(self) -> &'static Description {
        &DESCRIPTIONS[self as usize]
    }

    pub const fn name(self) -> &'static str {
        self.description().name
    }

    /// The operation that rules and cost tables call `name`.
    pub fn from_name(name: &str) -> Option<Op> {
        Op::ALL[Op::Add as usize..].iter().copied().find(|op| op.name() == name)
    }

    /// The name of its LLVM intrinsic, without `llvm.` and the type suffixes.
    pub fn intrinsic(self) -> Option<&'static str> {
        Some(self.description().intrinsic).filter(|name| !name.is_empty())
    }

    pub const fn signature(self) -> Signature {
        self.description().signature
    }

    /// The flags that it can carry with a result of type `ty`.
    pub const fn allowed_flags(self, ty: Type) -> Flags {
        if matches!(self, Op::Select) && !ty.is_float() { Flags::NONE } else { self.flags() }
    }

    /// The flags that it can carry at some type.
    pub const fn flags(self) -> Flags {
        self.description().flags
    }

    pub const fn arity(self) -> usize {
        const ARITIES: [u8; Op::COUNT] = {
            use Signature::*;
            let (mut arities, mut op) = ([0; Op::COUNT], 0);
            while op < Op::COUNT {
                arities[op] = match DESCRIPTIONS[op].signature {
                    Leaf => 0,
                    Int(arity) | Float(arity) => arity,
                    Compare | Overflow | ThreeWay | Extract | PtrAdd => 2,
                    FloatCompare | Select | Insert | Shuffle | Lookup | Gep => 3,
                    _ => 1,
                };
                op += 1;
            }
            arities
        };
        ARITIES[self as usize] as usize
    }

    /// The operand that must be a constant, because it is part of the instruction's spelling.
    pub const fn immediate(self) -> Option<usize> {
        match self {
            Op::FCmp => Some(0),
            Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Gep => Some(2),
            _ => None,
        }
    }

    pub const fn commutes(self) -> bool {
        self.description().traits & COMMUTES != 0
    }

    /// Whether it can give poison without flags, from operands that are not poison.
    pub const fn is_partial(self) -> bool {
        self.description().traits & PARTIAL != 0
    }

    pub const fn can_trap(self) -> bool {
        self.description().traits & TRAPS != 0
    }

    /// Whether LLVM may choose among several results, so that two copies of it can differ.
    pub const fn is_loose(self, flags: Flags) -> bool {
        self.description().traits & LOOSE != 0 || flags.intersects(Flags::LOOSE) && !matches!(self, Op::FCmp)
    }

    /// Whether it spells a choice of instructions, which rules do not look into.
    pub const fn is_chosen(self) -> bool {
        matches!(self, Op::Fence | Op::Lookup | Op::LookupInto)
    }

    pub const fn is_comparison(self) -> bool {
        matches!(self.signature(), Signature::Compare)
    }

    pub const fn is_cast(self) -> bool {
        use Signature::*;
        matches!(
            self.signature(),
            IntCast | FloatCast | FloatToInt | IntToFloat | PtrToInt | IntToPtr | Bitcast
        )
    }

    /// Whether each lane of the result depends on that lane of the operands alone.
    /// A bitcast does only where it keeps the number of lanes.
    pub const fn is_lanewise(self) -> bool {
        use Signature::*;
        !matches!(self.signature(), Bitcast | Extract | Insert | Shuffle | Lookup | Reduce)
    }

    /// Whether it is lanewise with a result of type `ty` and a first operand of type `operand`.
    pub const fn keeps_lanes(self, ty: Type, operand: Type) -> bool {
        self.is_lanewise() || matches!(self, Op::Bitcast) && ty.lanes == operand.lanes
    }

    /// Whether a result that is nowhere poison shows that this operand is nowhere poison.
    pub const fn propagates_poison(self, operand: usize) -> bool {
        match self {
            Op::Select => operand == 0,
            Op::Extract => operand == 1,
            Op::Insert => operand != 0,
            Op::FCmp => operand != 0,
            Op::Gep => operand != 2,
            Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Freeze => false,
            _ => true,
        }
    }

    /// The comparison that gives the opposite answer, and whether it takes the operands swapped.
    pub const fn negated(self) -> Option<(Op, bool)> {
        match self {
            Op::Eq => Some((Op::Ne, false)),
            Op::Ne => Some((Op::Eq, false)),
            Op::Ult => Some((Op::Ule, true)),
            Op::Ule => Some((Op::Ult, true)),
            Op::Slt => Some((Op::Sle, true)),
            Op::Sle => Some((Op::Slt, true)),
            _ => None,
        }
    }

    /// The operation that a reduction combines lanes with.
    pub const fn reduces_with(self) -> Option<Op> {
        match self {
            Op::ReduceAdd => Some(Op::Add),
            Op::ReduceMul => Some(Op::Mul),
            Op::ReduceAnd => Some(Op::And),
            Op::ReduceOr => Some(Op::Or),
            Op::ReduceXor => Some(Op::Xor),
            Op::ReduceUMin => Some(Op::UMin),
            Op::ReduceUMax => Some(Op::UMax),
            Op::ReduceSMin => Some(Op::SMin),
            Op::ReduceSMax => Some(Op::SMax),
            _ => None,
        }
    }

    /// Whether it is valid IR with a result of type `ty` and operands of types `args`.
    pub fn accepts(self, ty: Type, args: &[Type]) -> bool {
        use Signature::*;
        if args.len() != self.arity() {
            return false;
        }
        let Some(&a) = args.first() else { return true };
        let all_like_result = args.iter().all(|&arg| arg == ty);
        let same_lanes = a.lanes == ty.lanes;
        let index = |i: Type| i.is_int() && !i.is_vector();
        let offset = Type::int(ty.width());
        match self.signature() {
            Leaf => true,
            Same => all_like_result,
            Int(_) => ty.is_int() && all_like_result && (self != Op::Bswap || ty.bits.is_multiple_of(16)),
            Float(_) => ty.is_float() && all_like_result,
            Compare => !a.is_float() && a == args[1] && ty == a.condition(),
            Overflow => a.is_int() && a == args[1] && ty == a.condition(),
            ThreeWay => a.is_int() && a == args[1] && ty.is_int() && ty.bits >= 2 && same_lanes,
            FloatCompare => {
                a == Type::int(4) && args[1].is_float() && args[1] == args[2] && ty == args[1].condition()
            }
            Select => (a == Type::BOOL || a == ty.condition()) && args[1] == ty && args[2] == ty,
            IntCast | FloatCast => {
                let narrows = matches!(self, Op::Trunc | Op::FpTrunc);
                let of_kind = |t: Type| if self.signature() == IntCast { t.is_int() } else { t.is_float() };
                of_kind(a) && of_kind(ty) && same_lanes && a.bits != ty.bits && narrows == (ty.bits < a.bits)
            }
            FloatToInt => a.is_float() && ty.is_int() && same_lanes,
            IntToFloat => a.is_int() && ty.is_float() && same_lanes,
            PtrToInt => a.is_ptr() && ty.is_int() && same_lanes,
            IntToPtr => a.is_int() && ty.is_ptr() && same_lanes,
            Bitcast => a == ty || (!a.is_ptr() && !ty.is_ptr() && a.total_bits() == ty.total_bits()),
            Extract => a.is_vector() && ty == a.scalar() && index(args[1]),
            Insert => a.is_vector() && ty == a && args[1] == a.scalar() && index(args[2]),
            Shuffle => {
                let mask = Type::int(32).with_lanes(ty.lanes);
                a.is_vector()
                    && ty.is_vector()
                    && a == args[1]
                    && a.scalar() == ty.scalar()
                    && args[2] == mask
            }
            Lookup => {
                let is_register = |t: Type| t.scalar() == Type::int(8) && matches!(t.lanes, 8 | 16);
                let first = if self == Op::Lookup { args[1] } else { ty };
                is_register(ty) && is_register(args[1]) && a == first && args[2] == ty
            }
            Reduce => a.is_vector() && a.is_int() && ty == a.scalar(),
            PtrAdd => ty.is_ptr() && a == ty && args[1] == offset.with_lanes(ty.lanes),
            Gep => {
                ty.is_ptr() && a == ty && args[1].is_int() && args[1].lanes == ty.lanes && args[2] == offset
            }
        }
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
