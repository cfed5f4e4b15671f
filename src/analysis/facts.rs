use std::fmt;

use super::draft::Draft;
use crate::ir::{Constant, Type, int_max, int_min, low_bits, to_signed};

/// What holds of every lane of a value that is not poison.
///
/// A pointer is its address and a float is its bits. The parts have informed each other: a known
/// sign bit shows in both intervals, and the bits that an interval fixes are known.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Facts {
    pub(super) zeros: u128,
    pub(super) ones: u128,
    pub(super) umin: u128,
    pub(super) umax: u128,
    pub(super) smin: i128,
    pub(super) smax: i128,
    pub(super) most_ones: u8,
    pub(super) width: u8,
    /// Whether all of the above say nothing, which is the common case and so is kept at hand.
    pub(super) unknown: bool,
}

/// An operand, as an analysis sees it.
#[derive(Clone, Copy, Debug)]
pub struct Known<'a> {
    pub ty: Type,
    pub facts: &'a Facts,
    pub constant: Option<&'a Constant>,
}

impl<'a> Known<'a> {
    /// An operand that is not a constant.
    pub fn new(ty: Type, facts: &'a Facts) -> Known<'a> {
        Known { ty, facts, constant: None }
    }
}

/// The facts of the first two operands. An operation that has only one gives it twice.
#[inline]
pub(super) fn first_two<'a>(args: &[Known<'a>]) -> (&'a Facts, &'a Facts) {
    (args[0].facts, args[args.len().min(2) - 1].facts)
}

/// Of the first two operands, the facts of the one that is not at `position`.
#[inline]
pub(super) fn partner<'a>(args: &[Known<'a>], position: usize) -> &'a Facts {
    let (first, second) = first_two(args);
    if position == 0 { second } else { first }
}

impl Facts {
    #[inline]
    pub fn unknown(ty: Type) -> Facts {
        Facts::any(ty.width())
    }

    /// The facts of poison.
    pub fn empty(ty: Type) -> Facts {
        Facts::none(ty.width())
    }

    pub fn of_constant(constant: &Constant) -> Facts {
        let width = constant.ty().width();
        match constant.as_splat() {
            Some(bits) => Facts::exactly(width, bits),
            None => Facts::join_all(width, constant.values().map(|bits| Facts::exactly(width, bits))),
        }
    }

    /// The values from `low` up to and including `high`, which may wrap around.
    pub fn in_range(ty: Type, low: u128, high: u128) -> Facts {
        Draft::new(ty.width()).range(low, high).finish()
    }

    pub fn with_bits(ty: Type, zeros: u128, ones: u128) -> Facts {
        Draft::new(ty.width()).bits(zeros, ones).finish()
    }

    /// The facts of a power of two or zero.
    pub fn one_bit_at_most(ty: Type) -> Facts {
        Draft::new(ty.width()).most_ones(1).finish()
    }

    #[inline]
    pub(super) fn any(width: u32) -> Facts {
        let smax = int_max(width) as i128;
        let (umax, width) = (low_bits(width), width as u8);
        Facts { zeros: 0, ones: 0, umin: 0, umax, smin: !smax, smax, most_ones: width, width, unknown: true }
    }

    /// Each part is the identity of [`Facts::join`].
    pub(super) fn none(width: u32) -> Facts {
        let Facts { umax: all, smin, smax, width, .. } = Facts::any(width);
        let (smin, smax) = (smax, smin);
        Facts { zeros: all, ones: all, umin: all, umax: 0, smin, smax, most_ones: 0, width, unknown: false }
    }

    pub(super) fn exactly(width: u32, bits: u128) -> Facts {
        let (bits, signed) = (bits & low_bits(width), to_signed(bits, width));
        Facts {
            zeros: !bits & low_bits(width),
            ones: bits,
            umin: bits,
            umax: bits,
            smin: signed,
            smax: signed,
            most_ones: bits.count_ones() as u8,
            width: width as u8,
            unknown: false,
        }
    }

    /// The facts of a value of which at most this is known, that it `is_nonzero`.
    pub fn nonzero_if(ty: Type, is_nonzero: bool) -> Facts {
        match ty.width() {
            width @ 1..3 => Draft::new(width).nonzero_if(is_nonzero).finish(),
            width => Facts { umin: is_nonzero.into(), unknown: !is_nonzero, ..Facts::any(width) },
        }
    }

    /// The facts of an `i1` that may be decided.
    pub(super) fn truth(value: Option<bool>) -> Facts {
        value.map_or(Facts::any(1), |value| Facts::exactly(1, value.into()))
    }

    /// Adds what `other` knows of the same value, and tells whether any of it was news.
    #[inline]
    pub fn meet(&mut self, other: &Facts) -> bool {
        if other.unknown {
            return false;
        }
        if self.unknown {
            *self = *other;
            return true;
        }
        let both = self.draft().meet(other);
        let changes = !both.is(self);
        if changes {
            *self = both.finish();
        }
        changes
    }

    /// What holds of a value that has both `self` and `other`.
    pub fn and(mut self, other: &Facts) -> Facts {
        self.meet(other);
        self
    }

    /// What holds of a value that has either `self` or `other`.
    pub fn join(&self, other: &Facts) -> Facts {
        let mut either = Facts {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
            most_ones: self.most_ones.max(other.most_ones),
            width: self.width,
            unknown: true,
        };
        either.unknown = either.zeros | either.ones | either.umin == 0 && either == Facts::any(self.width());
        either
    }

    pub(super) fn join_all(width: u32, cases: impl IntoIterator<Item = Facts>) -> Facts {
        cases.into_iter().reduce(|all, case| all.join(&case)).unwrap_or_else(|| Facts::none(width))
    }

    /// Facts that hold of both `self` and `later`, and that repeating this soon stops changing: each
    /// bound that `later` passes is dropped.
    pub fn widened(&self, later: &Facts) -> Facts {
        if self.is_empty() {
            return *later;
        }
        let (both, any) = (self.join(later), Facts::any(self.width()));
        fn kept<T: PartialEq>(old: T, new: T, dropped: T) -> T {
            if old == new { old } else { dropped }
        }
        let low = low_bits((both.zeros | both.ones).trailing_ones());
        Draft::new(self.width())
            .bits(both.zeros & low, both.ones & low)
            .unsigned(kept(self.umin, both.umin, any.umin), kept(self.umax, both.umax, any.umax))
            .signed(kept(self.smin, both.smin, any.smin), kept(self.smax, both.smax, any.smax))
            .most_ones(kept(self.most_ones, both.most_ones, any.most_ones).max(1).into())
            .finish()
    }

    /// The narrower of the two intervals, as [`Facts::in_range`] takes it, if it leaves out anything.
    pub fn range(&self) -> Option<(u128, u128)> {
        if self.unknown || self.is_empty() {
            return None;
        }
        let (signed, unsigned) = (self.smax.abs_diff(self.smin), self.umax - self.umin);
        let bits = |value: i128| value as u128 & self.mask();
        let range =
            if signed < unsigned { (bits(self.smin), bits(self.smax)) } else { (self.umin, self.umax) };
        (signed.min(unsigned) < self.mask()).then_some(range)
    }

    /// The value of every lane that is not poison. Of a pointer this is the address alone.
    #[inline]
    pub fn as_constant(&self) -> Option<u128> {
        (self.umin == self.umax).then_some(self.umin)
    }

    /// Whether no value fits, so that every lane is poison.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.umin > self.umax
    }

    #[inline]
    pub fn is_unknown(&self) -> bool {
        self.unknown
    }

    /// Whether no bit is known, and each interval leaves out an eighth of the values at most.
    pub fn is_nearly_unknown(&self) -> bool {
        let most = self.mask() - self.mask() / 8;
        self.zeros | self.ones == 0 && self.umax - self.umin >= most && self.smax.abs_diff(self.smin) >= most
    }

    pub fn contains(&self, bits: u128) -> bool {
        bits & self.zeros == 0
            && !bits & self.ones == 0
            && (self.umin..=self.umax).contains(&bits)
            && (self.smin..=self.smax).contains(&to_signed(bits, self.width()))
            && bits.count_ones() <= self.most_ones()
    }

    /// Whether no value has both `self` and `other`.
    pub fn excludes(&self, other: &Facts) -> bool {
        match (self.as_constant(), other.as_constant()) {
            (Some(bits), _) => !other.contains(bits),
            (_, Some(bits)) => !self.contains(bits),
            _ => self.and(other).is_empty(),
        }
    }

    pub fn width(&self) -> u32 {
        self.width.into()
    }

    /// The bits that are known to be zero.
    pub fn zeros(&self) -> u128 {
        self.zeros
    }

    /// The bits that are known to be one.
    pub fn ones(&self) -> u128 {
        self.ones
    }

    pub fn umin(&self) -> u128 {
        self.umin
    }

    pub fn umax(&self) -> u128 {
        self.umax
    }

    pub fn smin(&self) -> i128 {
        self.smin
    }

    pub fn smax(&self) -> i128 {
        self.smax
    }

    /// A bound on the number of ones: 1 for a power of two or zero.
    pub fn most_ones(&self) -> u32 {
        self.most_ones.into()
    }

    /// How many of the highest bits are known to equal the sign bit, itself included.
    pub fn sign_bits(&self) -> u32 {
        let magnitude = |value: i128| value ^ value >> 127;
        (magnitude(self.smin) | magnitude(self.smax)).leading_zeros() - (128 - self.width())
    }

    /// How many of the lowest bits are known to be zero.
    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn is_nonzero(&self) -> bool {
        self.umin > 0
    }

    pub fn is_non_negative(&self) -> bool {
        self.smin >= 0
    }

    pub fn is_negative(&self) -> bool {
        self.smax < 0
    }

    /// The sign bit, if it is known.
    pub fn sign(&self) -> Option<bool> {
        (self.is_negative() || self.is_non_negative()).then_some(self.is_negative())
    }

    pub(super) fn mask(&self) -> u128 {
        low_bits(self.width())
    }

    /// The bits that may be one.
    pub(super) fn possible(&self) -> u128 {
        !self.zeros & self.mask()
    }

    /// The two intervals, read as one unsigned interval for each sign that the value may have.
    pub(super) fn halves(&self) -> impl Iterator<Item = (u128, u128)> + use<> {
        [self.half(false), self.half(true)].into_iter().flatten()
    }

    #[inline]
    pub(super) fn half(&self, is_negative: bool) -> Option<(u128, u128)> {
        let (low, high) =
            if is_negative { (self.smin, self.smax.min(-1)) } else { (self.smin.max(0), self.smax) };
        let (first, last) =
            (self.umin.max(low as u128 & self.mask()), self.umax.min(high as u128 & self.mask()));
        (low <= high && first <= last).then_some((first, last))
    }

    pub(super) fn sign_bit(&self) -> u128 {
        int_min(self.width())
    }
}

impl fmt::Debug for Facts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digit =
            |bit: u32| ['?', '0', '1', '!'][(self.zeros >> bit & 1 | (self.ones >> bit & 1) << 1) as usize];
        let bits: String = (0..self.width()).rev().map(digit).collect();
        let Facts { umin, umax, smin, smax, most_ones, .. } = self;
        write!(f, "{bits} in {umin}..={umax} and {smin}..={smax} with at most {most_ones} ones")
    }
}
