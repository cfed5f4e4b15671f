use std::sync::Arc;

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
    lanes: Lanes,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Lanes {
    Poison,
    /// The low and the high word. As a `u128` they would make a constant half as large again.
    Splat(u64, u64),
    /// Only where they differ, so that equal constants compare equal.
    Each(Arc<[Option<u128>]>),
}

impl Constant {
    /// The low bits of `bits` in every lane.
    #[inline]
    pub fn splat(ty: Type, bits: u128) -> Constant {
        let bits = bits & low_bits(ty.width());
        Constant { ty, lanes: Lanes::Splat(bits as u64, (bits >> 64) as u64) }
    }

    pub fn bool(value: bool) -> Constant {
        Constant::splat(Type::BOOL, value.into())
    }

    pub fn poison(ty: Type) -> Constant {
        Constant { ty, lanes: Lanes::Poison }
    }

    pub fn from_lanes(ty: Type, lanes: impl IntoIterator<Item = Option<u128>>) -> Constant {
        let mask = low_bits(ty.width());
        let mut lanes = lanes.into_iter().map(|lane| lane.map(|bits| bits & mask));
        let (first, mut alike) = (lanes.next().expect("a constant has a lane"), 1);
        let Some(other) = lanes.find(|&lane| {
            alike += usize::from(lane == first);
            lane != first
        }) else {
            return first.map_or(Constant::poison(ty), |bits| Constant::splat(ty, bits));
        };
        let mut each = Vec::with_capacity(ty.lane_count());
        each.extend(std::iter::repeat_n(first, alike).chain([other]).chain(lanes));
        debug_assert_eq!(each.len(), ty.lane_count());
        Constant { ty, lanes: Lanes::Each(each.into()) }
    }

    /// A shuffle mask.
    pub fn mask(lanes: impl ExactSizeIterator<Item = Option<usize>>) -> Constant {
        let ty = Type::int(32).with_lanes(lanes.len() as u16);
        Constant::from_lanes(ty, lanes.map(|lane| lane.map(|index| index as u128)))
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    #[inline]
    pub fn lane(&self, index: usize) -> Option<u128> {
        if let Lanes::Each(lanes) = &self.lanes { lanes[index] } else { self.as_splat() }
    }

    pub fn lanes(&self) -> impl ExactSizeIterator<Item = Option<u128>> + Clone {
        (0..self.ty.lane_count()).map(|index| self.lane(index))
    }

    /// The lanes that are not poison, with a uniform value given once.
    #[inline]
    pub fn values(&self) -> impl Iterator<Item = u128> + Clone {
        let distinct = if self.is_uniform() { 1 } else { self.ty.lane_count() };
        (0..distinct).filter_map(|index| self.lane(index))
    }

    pub fn is_uniform(&self) -> bool {
        !matches!(self.lanes, Lanes::Each(_))
    }

    /// The value of every lane, if they all have one.
    #[inline]
    pub fn as_splat(&self) -> Option<u128> {
        let Lanes::Splat(low, high) = self.lanes else { return None };
        Some(u128::from(high) << 64 | u128::from(low))
    }

    /// The value of every lane that is not poison, if there is such a lane and they agree.
    #[inline]
    pub fn only_value(&self) -> Option<u128> {
        let mut values = self.values();
        self.as_splat().or_else(|| values.next().filter(|&first| values.all(|bits| bits == first)))
    }

    pub fn is_poison(&self) -> bool {
        matches!(self.lanes, Lanes::Poison)
    }

    #[inline]
    pub fn has_poison(&self) -> bool {
        if let Lanes::Each(lanes) = &self.lanes { lanes.contains(&None) } else { self.is_poison() }
    }

    /// A refinement without poison, which is a splat if it can be.
    pub fn filled(&self) -> Constant {
        if !self.has_poison() {
            return self.clone();
        }
        let filler = self.values().next().unwrap_or(0);
        Constant::from_lanes(self.ty, self.lanes().map(|lane| lane.or(Some(filler))))
    }
}

pub fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
