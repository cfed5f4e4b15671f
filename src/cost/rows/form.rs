//! The names of the rows of a cost table.

use std::fmt;

use crate::ir::Op;

/// Declares an enum whose values have names in a table.
macro_rules! named {
    ($(#[$doc:meta])* $enum:ident { $($(#[$each:meta])* $value:ident $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $enum { $($(#[$each])* $value,)* }

        impl $enum {
            pub const ALL: &[$enum] = &[$($enum::$value,)*];

            pub const fn name(self) -> &'static str {
                match self { $($enum::$value => $name,)* }
            }

            fn from_name(name: &str) -> Option<$enum> {
                match name { $($name => Some($enum::$value),)* _ => None }
            }
        }
    };
}

named! {
    /// What tells apart the lowerings of one operation.
    Variant {
        Plain "",
        /// The last operand is a constant: a shift amount, a divisor, a lane.
        Constant "constant",
        PowerOfTwo "power-of-two",
        FirstLane "first-lane",
        /// A select of vectors on one condition.
        Whole "whole",
        From1 "from-1",
        From8 "from-8",
        From16 "from-16",
        From32 "from-32",
        From64 "from-64",
        From128 "from-128",
        /// In a loop, AArch64 may cast with `tbl`.
        LoopFrom8 "from-8-in-loop",
        LoopFrom32 "from-32-in-loop",
        LoopFrom64 "from-64-in-loop",
    }
}

impl Variant {
    /// A cast from lanes of this width, rounded up.
    pub const fn from_width(bits: u32) -> Variant {
        match bits {
            1 => Variant::From1,
            ..=8 => Variant::From8,
            9..=16 => Variant::From16,
            17..=32 => Variant::From32,
            33..=64 => Variant::From64,
            _ => Variant::From128,
        }
    }

    pub const fn in_loop(self) -> Option<Variant> {
        match self {
            Variant::From8 => Some(Variant::LoopFrom8),
            Variant::From32 => Some(Variant::LoopFrom32),
            Variant::From64 => Some(Variant::LoopFrom64),
            _ => None,
        }
    }
}

named! {
    /// Operations that may become one instruction. The row prices them together.
    Fusion {
        AddShifted "add-shifted",
        AddShiftedRight "add-shifted-right",
        SubShifted "sub-shifted",
        LogicShifted "logic-shifted",
        AndNot "and-not",
        OrNot "or-not",
        MaskShifted "mask-shifted",
        ShiftMasked "shift-masked",
        SignField "sign-field",
        AddExtended "add-extended",
        AddBothExtended "add-both-extended",
        MulBothExtended "mul-both-extended",
        ShiftExtended "shift-extended",
        NarrowShifted "narrow-shifted",
        NarrowUnsigned "narrow-unsigned",
        NarrowSigned "narrow-signed",
        NarrowSignedToUnsigned "narrow-signed-to-unsigned",
        MulAdd "mul-add",
        MulSub "mul-sub",
        AddThree "add-three",
        AbsoluteDifference "absolute-difference",
        CompareSelect "compare-select",
        FloatCompareSelect "float-compare-select",
        CompareExtend "compare-extend",
        TestBits "test-bits",
        SelectIncrement "select-increment",
    }
}

named! {
    /// One step of a shuffle, by NEON's name for it. Elsewhere it is whatever does the same work.
    /// Its type is that of the result, except for moves to core registers and two-result forms.
    Permute {
        Zip1 "zip1",
        Zip2 "zip2",
        Uzp1 "uzp1",
        Uzp2 "uzp2",
        Trn1 "trn1",
        Trn2 "trn2",
        /// Both results of ARMv7's `vzip`.
        ZipBoth "zip-both",
        UzpBoth "uzp-both",
        TrnBoth "trn-both",
        Ext "ext",
        /// Swaps neighbouring lanes: `rev16`, `rev32` or `rev64`.
        Rev "rev",
        /// Reverses the whole vector.
        Reverse "reverse",
        /// Copies one lane to all.
        Dup "dup",
        /// Copies one lane of one vector into another.
        Ins "ins",
        /// Takes each lane from one of two vectors, where it stands.
        Blend "blend",
        /// A table look-up in so many registers (of 64 bits on ARMv7), without the load of its indices.
        /// On x86-64 the first is `pshufb`.
        Tbl1 "tbl1",
        Tbl2 "tbl2",
        Tbl3 "tbl3",
        Tbl4 "tbl4",
        Tbx1 "tbx1",
        Tbx2 "tbx2",
        /// What LLVM makes of a mask that has no pattern, over one vector.
        Irregular1 "irregular1",
        Irregular2 "irregular2",
        /// `xtn`
        Narrow "narrow",
        /// `shrn`
        NarrowHigh "narrow-high",
        /// `ushll`
        Widen "widen",
        Shift "shift",
        /// `sli`
        ShiftInsert "shift-insert",
        /// An `and`, an `orr` or their like.
        Logic "logic",
        LowHalf "low-half",
        HighHalf "high-half",
        Concat "concat",
        ToCore "to-core",
        FromCore "from-core",
        DupCore "dup-core",
        Zero "zero",
        /// From the constant pool.
        LoadConstant "load-constant",
    }
}

/// A row of a cost table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Form {
    Operation(Op, Variant),
    Fusion(Fusion),
    Permute(Permute),
}

impl Form {
    const OPERATIONS: usize = Op::COUNT * Variant::ALL.len();
    pub(super) const COUNT: usize = Form::OPERATIONS + Fusion::ALL.len() + Permute::ALL.len();

    pub(super) const fn index(self) -> usize {
        match self {
            Form::Operation(op, variant) => op as usize * Variant::ALL.len() + variant as usize,
            Form::Fusion(fusion) => Form::OPERATIONS + fusion as usize,
            Form::Permute(permute) => Form::OPERATIONS + Fusion::ALL.len() + permute as usize,
        }
    }

    /// Every name, whether or not it can be measured.
    pub fn all() -> impl Iterator<Item = Form> {
        let variants = |&op| Variant::ALL.iter().map(move |&variant| Form::Operation(op, variant));
        let fusions = Fusion::ALL.iter().copied().map(Form::Fusion);
        let permutes = Permute::ALL.iter().copied().map(Form::Permute);
        Op::ALL[Op::Add as usize..].iter().flat_map(variants).chain(fusions).chain(permutes)
    }

    pub const fn section(self) -> &'static str {
        match self {
            Form::Operation(..) => "operations",
            Form::Fusion(_) => "fusions",
            Form::Permute(_) => "permutes",
        }
    }

    pub(crate) fn from_name(section: &str, name: &str) -> Option<Form> {
        match section {
            "fusions" => Fusion::from_name(name).map(Form::Fusion),
            "permutes" => Permute::from_name(name).map(Form::Permute),
            _ => {
                let (op, variant) = name.split_once(' ').unwrap_or((name, ""));
                Some(Form::Operation(Op::from_name(op)?, Variant::from_name(variant)?))
            }
        }
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Form::Operation(op, Variant::Plain) => write!(f, "{op}"),
            Form::Operation(op, variant) => write!(f, "{op} {}", variant.name()),
            Form::Fusion(fusion) => f.write_str(fusion.name()),
            Form::Permute(permute) => f.write_str(permute.name()),
        }
    }
}
