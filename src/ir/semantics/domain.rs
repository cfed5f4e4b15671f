use crate::ir::{Op, Type, int_min};

/// An operation on two bit vectors of one width, as SMT-LIB defines it for all operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    // These give one bit.
    Eq,
    Ult,
    Slt,
    UMulOverflows,
    SMulOverflows,
}

/// IEEE 754 arithmetic on the bits of floats, rounding to nearest. A NaN result may be any NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Convert,
    FromInt {
        signed: bool,
    },
    /// Rounds toward zero. Any result will do where the integer does not fit.
    ToInt {
        signed: bool,
    },
    /// One bit: whether `ToInt` fits.
    FitsInt {
        signed: bool,
    },
}

/// Something that LLVM leaves open about the result of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Choice {
    /// The sign and payload of a NaN.
    NanBits(Op),
    /// The sign of a zero.
    ZeroSign(Op),
    /// Whether a signalling NaN counts as a NaN, rather than as a missing number.
    Signals(Op),
}

/// Bit vectors of up to 128 bits, concrete or symbolic.
pub trait Domain {
    type Bits: Copy;

    fn literal(&self, width: u32, value: u128) -> Self::Bits;
    fn width(&self, bits: Self::Bits) -> u32;
    /// The value of `bits`, if it is a literal.
    fn known(&self, bits: Self::Bits) -> Option<u128>;
    fn primitive(&self, primitive: Primitive, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn choose(&self, condition: Self::Bits, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    /// Truncates or extends.
    fn resize(&self, bits: Self::Bits, width: u32, signed: bool) -> Self::Bits;
    /// Operates on scalars of type `from`, giving one of type `to`.
    fn float(&self, op: FloatOp, from: Type, to: Type, args: &[Self::Bits]) -> Self::Bits;
    /// Arbitrary bits that depend only on `choice` and `args`. They matter only where `matters` is set.
    fn open(&self, choice: Choice, width: u32, args: &[Self::Bits], matters: Self::Bits) -> Self::Bits;
    /// The first address of an object and the one just past it, in that order.
    fn object_bounds(&self, provenance: Self::Bits, pointer: Type) -> (Self::Bits, Self::Bits);

    fn truth(&self, value: bool) -> Self::Bits {
        self.literal(1, value.into())
    }

    /// A literal as wide as `other`.
    fn like(&self, other: Self::Bits, value: u128) -> Self::Bits {
        self.literal(self.width(other), value)
    }

    fn int_min_like(&self, other: Self::Bits) -> Self::Bits {
        self.like(other, int_min(self.width(other)))
    }

    fn and(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::And, a, b)
    }

    fn or(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::Or, a, b)
    }

    fn xor(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::Xor, a, b)
    }

    fn not(&self, a: Self::Bits) -> Self::Bits {
        self.xor(a, self.like(a, u128::MAX))
    }

    fn any(&self, conditions: impl IntoIterator<Item = Self::Bits>) -> Self::Bits {
        conditions.into_iter().fold(self.truth(false), |any, next| self.or(any, next))
    }

    fn all(&self, conditions: impl IntoIterator<Item = Self::Bits>) -> Self::Bits {
        conditions.into_iter().fold(self.truth(true), |all, next| self.and(all, next))
    }

    fn eq(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::Eq, a, b)
    }

    fn ne(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.not(self.eq(a, b))
    }

    fn ult(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::Ult, a, b)
    }

    fn slt(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.primitive(Primitive::Slt, a, b)
    }

    fn is_zero(&self, a: Self::Bits) -> Self::Bits {
        self.eq(a, self.like(a, 0))
    }

    fn is_negative(&self, a: Self::Bits) -> Self::Bits {
        self.slice(a, self.width(a) - 1, 1)
    }

    /// `width` bits of `a`, from bit `low` up.
    fn slice(&self, a: Self::Bits, low: u32, width: u32) -> Self::Bits {
        self.resize(self.primitive(Primitive::LShr, a, self.like(a, low.into())), width, false)
    }

    fn concat(&self, high: Self::Bits, low: Self::Bits) -> Self::Bits {
        let width = self.width(high) + self.width(low);
        let shift = self.literal(width, self.width(low).into());
        let high = self.primitive(Primitive::Shl, self.resize(high, width, false), shift);
        self.or(high, self.resize(low, width, false))
    }

    fn count_ones(&self, a: Self::Bits) -> Self::Bits {
        let width = self.width(a);
        let count_width = width.ilog2() + 1;
        let bit = |index| self.resize(self.slice(a, index, 1), count_width, false);
        let count = (1..width).fold(bit(0), |sum, index| self.primitive(Primitive::Add, sum, bit(index)));
        self.resize(count, width, false)
    }

    /// The zeros before the first one, counted from the top or from the bottom.
    fn count_zeros(&self, a: Self::Bits, leading: bool) -> Self::Bits {
        let width = self.width(a);
        (0..width).rev().fold(self.like(a, width.into()), |farther, count| {
            let bit = self.slice(a, if leading { width - 1 - count } else { count }, 1);
            self.choose(bit, self.like(a, count.into()), farther)
        })
    }
}
