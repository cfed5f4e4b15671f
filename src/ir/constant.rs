use smallvec::{SmallVec, smallvec};

use super::Type;

/// A value with its `count` lowest bits set.
pub const fn low_bits(count: u32) -> u128 {
    if count >= 128 { u128::MAX } else { (1 << count) - 1 }
}

/// The bits of the smallest signed value of this width.
pub const fn int_min(width: u32) -> u128 {
    1 << (width - 1)
}

pub const fn int_max(width: u32) -> u128 {
    int_min(width) - 1
}

pub const fn to_signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// A constant scalar or vector. Each lane is its bits, or `None` for poison.
/// The only pointer constant is null.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    ty: Type,
    /// A single entry where all lanes agree, so that equal constants compare equal.
    lanes: SmallVec<[Option<u128>; 1]>,
}

impl Constant {
    /// The low bits of `bits` in every lane.
    pub fn splat(ty: Type, bits: u128) -> Constant {
        Constant { ty, lanes: SmallVec::from_buf([Some(bits & low_bits(ty.width()))]) }
    }

    pub fn bool(value: bool) -> Constant {
        Constant::splat(Type::BOOL, value.into())
    }

    pub fn poison(ty: Type) -> Constant {
        Constant { ty, lanes: smallvec![None] }
    }

    pub fn from_lanes(ty: Type, lanes: impl IntoIterator<Item = Option<u128>>) -> Constant {
        let mask = low_bits(ty.width());
        let mut lanes: SmallVec<_> = lanes.into_iter().map(|lane| lane.map(|bits| bits & mask)).collect();
        debug_assert!(lanes.len() == ty.lane_count() || lanes.len() == 1);
        if lanes.len() > 1 && lanes.iter().all(|lane| *lane == lanes[0]) {
            lanes = smallvec![lanes[0]];
        }
        Constant { ty, lanes }
    }

    /// A shuffle mask.
    pub fn mask(lanes: impl ExactSizeIterator<Item = Option<usize>>) -> Constant {
        let ty = Type::int(32).with_lanes(lanes.len() as u16);
        Constant::from_lanes(ty, lanes.map(|lane| lane.map(|index| index as u128)))
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn lane(&self, index: usize) -> Option<u128> {
        self.lanes[if self.is_uniform() { 0 } else { index }]
    }

    pub fn lanes(&self) -> impl ExactSizeIterator<Item = Option<u128>> + Clone {
        (0..self.ty.lane_count()).map(|index| self.lane(index))
    }

    /// The lanes that are not poison, with a uniform value given once.
    pub fn values(&self) -> impl Iterator<Item = u128> + Clone {
        self.lanes.iter().flatten().copied()
    }

    pub fn is_uniform(&self) -> bool {
        self.lanes.len() == 1
    }

    /// The value of every lane, if they all have one.
    pub fn as_splat(&self) -> Option<u128> {
        if self.is_uniform() { self.lanes[0] } else { None }
    }

    pub fn is_poison(&self) -> bool {
        self.is_uniform() && self.lanes[0].is_none()
    }

    pub fn has_poison(&self) -> bool {
        self.lanes.contains(&None)
    }

    /// A refinement without poison, which is a splat if it can be.
    pub fn filled(&self) -> Constant {
        let filler = self.values().next().unwrap_or(0);
        Constant::from_lanes(self.ty, self.lanes.iter().map(|lane| lane.or(Some(filler))))
    }
}

pub fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
