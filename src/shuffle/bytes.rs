//! Values as lists of bytes, each named by where it came from.
//!
//! Bytes are listed in the order of memory, which a bitcast keeps on either endianness.

use smallvec::SmallVec;

use crate::ir::{Constant, Op, Type};

/// The size of a D register.
pub const HALF: usize = 8;
/// The size of a Q register.
pub const FULL: usize = 16;

/// The number of a register of either size.
pub type Register = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Byte {
    At(Register, u8),
    Zero,
    /// Poison: any byte will do for it, and it will do for no other.
    Any,
}

pub type Bytes = SmallVec<[Byte; FULL]>;

impl Byte {
    pub fn register(self) -> Option<Register> {
        match self {
            Byte::At(register, _) => Some(register),
            _ => None,
        }
    }

    /// The same byte, with each half of each register taken for a register by `half`.
    pub fn in_halves(self, half: impl FnOnce(Register, bool) -> Register) -> Byte {
        match self {
            Byte::At(register, offset) => {
                Byte::At(half(register, usize::from(offset) >= HALF), offset % HALF as u8)
            }
            other => other,
        }
    }
}

pub fn lane_size(ty: Type) -> usize {
    ty.width() as usize / 8
}

pub fn size(ty: Type) -> usize {
    ty.total_bits() as usize / 8
}

/// The integer vector of `size` bytes in lanes of `lane` bytes.
pub fn vector(size: usize, lane: usize) -> Type {
    Type::int(8 * lane as u32).with_lanes((size / lane) as u16)
}

/// Whether LLVM keeps a value of this type in NEON registers, with its lanes as wide as they are.
/// The last of several may have room to spare.
pub fn is_in_registers(ty: Type) -> bool {
    let fits = size(ty) == HALF || (FULL..=Type::MAX_LANES as usize).contains(&size(ty));
    ty.is_vector() && !ty.is_ptr() && matches!(ty.bits, 8 | 16 | 32 | 64) && fits
}

pub fn fills_registers(ty: Type) -> bool {
    is_in_registers(ty) && (size(ty) == HALF || size(ty).is_multiple_of(FULL))
}

/// The bytes of one register.
pub fn whole(register: Register, size: usize) -> impl Iterator<Item = Byte> {
    (0..size as u8).map(move |offset| Byte::At(register, offset))
}

/// The bytes of a value that fills the registers from `first` on.
pub fn spread(first: Register, ty: Type) -> Bytes {
    (0..size(ty)).map(|byte| Byte::At(first + (byte / FULL) as Register, (byte % FULL) as u8)).collect()
}

/// The registers that `bytes` come from, in the order of their first use.
pub fn registers(bytes: &[Byte]) -> SmallVec<[Register; 8]> {
    let mut found = SmallVec::new();
    for register in bytes.iter().filter_map(|byte| byte.register()) {
        if !found.contains(&register) {
            found.push(register);
        }
    }
    found
}

/// Where in `source` each of `bytes` that comes from it is.
pub fn offsets(bytes: &[Byte], source: Register) -> impl Iterator<Item = usize> + Clone {
    bytes.iter().filter_map(move |byte| match *byte {
        Byte::At(register, at) if register == source => Some(usize::from(at)),
        _ => None,
    })
}

/// Whether `wanted` is the bytes of one register from `start` on.
pub fn is_run(wanted: &[Byte], start: usize) -> bool {
    let Some(source) = wanted.iter().find_map(|byte| byte.register()) else { return true };
    wanted.iter().zip(start..).all(|(&byte, at)| byte == Byte::Any || byte == Byte::At(source, at as u8))
}

/// `None` unless each lane is zero or poison.
pub fn of_constant(constant: &Constant) -> Option<Bytes> {
    let byte = |lane: Option<u128>| if lane.is_some() { Byte::Zero } else { Byte::Any };
    let lanes = constant.lanes().flat_map(|lane| std::iter::repeat_n(byte(lane), lane_size(constant.ty())));
    constant.values().all(|bits| bits == 0).then(|| lanes.collect())
}

/// The little-endian bitcast of a constant.
pub fn reread(constant: &Constant, ty: Type) -> Constant {
    let (from, to) = (lane_size(constant.ty()), lane_size(ty));
    let byte = |at: usize| Some(constant.lane(at / from)? >> (8 * (at % from)) & 0xff);
    let lane = |start: usize| (start..start + to).rev().try_fold(0, |bits, at| Some(bits << 8 | byte(at)?));
    Constant::from_lanes(ty, (0..size(ty)).step_by(to).map(lane))
}

/// The result of an operation that only moves bytes, from those of its first two operands and from its
/// constant mask, index or amount. Shifts, casts and the mask of an `and` are little-endian.
pub fn moved(op: Op, ty: Type, [a, b]: [&[Byte]; 2], control: Option<&Constant>) -> Option<Bytes> {
    let lane = lane_size(ty);
    let index = |byte: usize| control?.lane(byte / lane).map(|index| index.min(u16::MAX.into()) as usize);
    let joined = |byte: usize| a.get(byte).or_else(|| b.get(byte - a.len())).copied();
    let origin = |byte: usize| {
        let (start, within) = (byte - byte % lane, byte % lane);
        match op {
            Op::Shuffle => joined(index(byte)? * lane + within),
            Op::Lookup => joined(index(byte)?).or(Some(Byte::Zero)),
            Op::LookupInto => Some(*b.get(index(byte)?).unwrap_or(&a[byte])),
            Op::Extract => a.get(index(byte)? * lane + within).copied(),
            Op::Insert if index(byte)? * lane >= a.len() => None,
            Op::Insert => Some(if index(byte)? * lane == start { b[within] } else { a[byte] }),
            Op::Shl | Op::LShr => {
                let by = index(byte).filter(|bits| bits % 8 == 0 && bits / 8 < lane)? / 8;
                let from = if op == Op::Shl { within.wrapping_sub(by) } else { within + by };
                Some(if from < lane { a[start + from] } else { Byte::Zero }).filter(|_| a[start] != Byte::Any)
            }
            Op::Trunc => a.get(byte / lane * (a.len() / ty.lane_count()) + within).copied(),
            Op::ZExt => {
                let half = &a[start / 2..][..lane / 2];
                Some(*half.get(within).unwrap_or(&Byte::Zero)).filter(|_| half[0] != Byte::Any)
            }
            Op::And => match (control?.lane(byte / lane)? >> (8 * within)) as u8 {
                u8::MAX => Some(a[byte]),
                0 if a[byte] != Byte::Any => Some(Byte::Zero),
                _ => None,
            },
            Op::Or => match (a[byte], b[byte]) {
                (Byte::Zero, only) | (only, Byte::Zero) => Some(only),
                _ => None,
            },
            _ => Some(a[byte]),
        }
    };
    let is_known = match op {
        Op::Bitcast | Op::Fence | Op::Trunc | Op::Or => true,
        Op::ZExt => size(ty) == 2 * a.len(),
        Op::And => control.is_some(),
        Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Extract | Op::Insert => control.is_some(),
        Op::Shl | Op::LShr => control.is_some_and(|by| by.values().all(|bits| bits % 8 == 0)),
        _ => false,
    };
    is_known.then(|| (0..size(ty)).map(|byte| origin(byte).unwrap_or(Byte::Any)).collect())
}
