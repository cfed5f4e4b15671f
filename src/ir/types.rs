use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The order of a value's bytes in memory, which decides what a bitcast does to lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Endian {
    #[default]
    Little,
    Big,
}

/// What one lane holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Kind {
    Int,
    /// IEEE half, single or double precision, by width.
    Float,
    BFloat,
    /// A pointer into an address space where no object lives at null.
    Ptr,
    /// A pointer into an address space where null may be an object's address.
    NullablePtr,
}

/// A scalar or a fixed vector, written `i32`, `f64`, `ptr` or `4xi8`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    /// The width of one lane, from 1 to 128.
    pub bits: u8,
    /// Zero for a scalar, which is not the same type as a vector of one lane.
    pub lanes: u16,
    /// A pointer's address space.
    pub space: u16,
}

impl Type {
    pub const MAX_BITS: u32 = 128;
    pub const MAX_LANES: u32 = 256;
    pub const BOOL: Type = Type::int(1);
    pub const PTR: Type = Type::scalar_of(Kind::Ptr, 64);

    pub const fn scalar_of(kind: Kind, bits: u32) -> Type {
        Type { kind, bits: bits as u8, lanes: 0, space: 0 }
    }

    pub const fn int(bits: u32) -> Type {
        Type::scalar_of(Kind::Int, bits)
    }

    pub const fn float(bits: u32) -> Type {
        Type::scalar_of(Kind::Float, bits)
    }

    pub const fn with_lanes(self, lanes: u16) -> Type {
        Type { lanes, ..self }
    }

    /// The type of one lane.
    pub const fn scalar(self) -> Type {
        self.with_lanes(0)
    }

    /// The type of a comparison of two such values.
    pub const fn condition(self) -> Type {
        Type::BOOL.with_lanes(self.lanes)
    }

    pub const fn width(self) -> u32 {
        self.bits as u32
    }

    /// The number of lanes, with a scalar counted as one.
    pub const fn lane_count(self) -> usize {
        if self.lanes == 0 { 1 } else { self.lanes as usize }
    }

    pub const fn total_bits(self) -> u32 {
        self.width() * self.lane_count() as u32
    }

    pub const fn is_vector(self) -> bool {
        self.lanes != 0
    }

    pub const fn is_int(self) -> bool {
        matches!(self.kind, Kind::Int)
    }

    pub const fn is_bool(self) -> bool {
        self.is_int() && self.bits == 1
    }

    pub const fn is_float(self) -> bool {
        matches!(self.kind, Kind::Float | Kind::BFloat)
    }

    pub const fn is_ptr(self) -> bool {
        matches!(self.kind, Kind::Ptr | Kind::NullablePtr)
    }

    /// The width of a float's stored fraction.
    pub const fn fraction_bits(self) -> u32 {
        match (self.kind, self.bits) {
            (Kind::BFloat, _) => 7,
            (_, 16) => 10,
            (_, 32) => 23,
            _ => 52,
        }
    }

    /// The whole type in 48 bits.
    pub const fn packed(self) -> u64 {
        self.kind as u64 | (self.bits as u64) << 8 | (self.lanes as u64) << 16 | (self.space as u64) << 32
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.packed());
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "{}x", self.lanes)?;
        }
        match self.kind {
            Kind::Int => write!(f, "i{}", self.bits),
            Kind::Float => write!(f, "f{}", self.bits),
            Kind::BFloat => write!(f, "bf16"),
            Kind::Ptr | Kind::NullablePtr if self.bits == 64 => write!(f, "ptr"),
            Kind::Ptr | Kind::NullablePtr => write!(f, "ptr{}", self.bits),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Type, String> {
        let count = |digits: &str, most: u32| digits.parse().ok().filter(|n| (1..=most).contains(n));
        let scalar = |name: &str| match name {
            "f16" | "f32" | "f64" => count(&name[1..], 64).map(Type::float),
            "bf16" => Some(Type::scalar_of(Kind::BFloat, 16)),
            "ptr" => Some(Type::PTR),
            _ => match name.strip_prefix("ptr") {
                Some(bits) => count(bits, Type::MAX_BITS).map(|bits| Type::scalar_of(Kind::Ptr, bits)),
                None => count(name.strip_prefix('i')?, Type::MAX_BITS).map(Type::int),
            },
        };
        let parsed = match text.split_once('x') {
            Some((lanes, name)) => {
                scalar(name).zip(count(lanes, Type::MAX_LANES)).map(|(ty, lanes)| ty.with_lanes(lanes as u16))
            }
            None => scalar(text),
        };
        parsed.ok_or_else(|| format!("`{text}` is not a type such as i1 to i128, f32, ptr or 4xi8"))
    }
}
