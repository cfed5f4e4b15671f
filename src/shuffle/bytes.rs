//! Values as lists of bytes, each named by where it came from.
//!
//! Bytes are listed in the order of memory, which a bitcast keeps on either endianness.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::ir::{Constant, Op, Type};

/// The size of a D register.
pub const HALF: usize = 8;
/// The size of a Q register.
pub const FULL: usize = 16;

/// The number of a register of either size.
pub type Register = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Byte {
    At(Register, u8),
    Zero,
    /// Poison: any byte will do for it, and it will do for no other.
    Any,
}

pub type Bytes = SmallVec<[Byte; FULL]>;

impl Hash for Byte {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(match *self {
            Byte::At(register, offset) => u32::from(register) << 8 | u32::from(offset),
            Byte::Zero => u32::MAX - 1,
            Byte::Any => u32::MAX,
        });
    }
}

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

pub fn register_count(ty: Type) -> usize {
    size(ty).div_ceil(FULL)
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
    let (mut found, mut last) = (SmallVec::new(), None);
    for register in bytes.iter().filter_map(|byte| byte.register()) {
        if last.replace(register) != Some(register) && !found.contains(&register) {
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
    if constant.values().any(|bits| bits != 0) {
        return None;
    }
    let mut bytes = Bytes::from_elem(Byte::Any, size(constant.ty()));
    for (lane, bits) in bytes.chunks_mut(lane_size(constant.ty()).max(1)).zip(constant.lanes()) {
        lane.fill(if bits.is_some() { Byte::Zero } else { Byte::Any });
    }
    Some(bytes)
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
    let is_known = match op {
        Op::Bitcast | Op::Fence => return Some(Bytes::from_slice(a)),
        Op::Trunc | Op::Or => true,
        Op::ZExt => size(ty) == 2 * a.len(),
        Op::And | Op::Shuffle | Op::Lookup | Op::LookupInto | Op::Extract | Op::Insert => control.is_some(),
        Op::Shl | Op::LShr => control.is_some_and(|by| by.values().all(|bits| bits % 8 == 0)),
        _ => false,
    };
    let (mut result, size) = (is_known.then(|| Bytes::from_elem(Byte::Any, size(ty)))?, lane_size(ty));
    let joined = |at: usize| a.get(at..at + size).or_else(|| b.get(at.checked_sub(a.len())?..)?.get(..size));
    let mut move_lane = |number: usize| {
        let (start, control) = (number * size, control.and_then(|control| control.lane(number)));
        let (lane, index) =
            (&mut result[start..][..size], control.map(|index| index.min(u16::MAX.into()) as usize));
        match op {
            Op::Shuffle => copy(lane, joined(index? * size)?),
            Op::Lookup => lane[0] = joined(index?).map_or(Byte::Zero, |found| found[0]),
            Op::LookupInto => lane[0] = *b.get(index?).unwrap_or(&a[start]),
            Op::Extract => copy(lane, a.get(index? * size..)?),
            Op::Insert if index? >= ty.lane_count() => {}
            Op::Insert => copy(lane, if index? == number { b } else { &a[start..] }),
            Op::Trunc => copy(lane, &a[number * (a.len() / ty.lane_count())..]),
            Op::Shl | Op::LShr => {
                let by = Some(index? / 8).filter(|&by| by < size && a[start] != Byte::Any)?;
                let (to, from) = if op == Op::Shl { (by, 0) } else { (0, by) };
                lane.fill(Byte::Zero);
                copy(&mut lane[to..], &a[start..][from..size]);
            }
            Op::ZExt => {
                let half = Some(&a[start / 2..][..size / 2]).filter(|half| half[0] != Byte::Any)?;
                lane.fill(Byte::Zero);
                copy(lane, half);
            }
            Op::And => {
                for ((byte, &old), mask) in lane.iter_mut().zip(&a[start..]).zip(control?.to_le_bytes()) {
                    match mask {
                        u8::MAX => *byte = old,
                        0 if old != Byte::Any => *byte = Byte::Zero,
                        _ => {}
                    }
                }
            }
            _ => {
                for (byte, both) in lane.iter_mut().zip(a[start..].iter().zip(&b[start..])) {
                    if let (Byte::Zero, &only) | (&only, Byte::Zero) = both {
                        *byte = only;
                    }
                }
            }
        }
        Some(())
    };
    // What is not written stays poison.
    (0..ty.lane_count()).for_each(|number| _ = move_lane(number));
    Some(result)
}

/// As many bytes as both have.
fn copy(to: &mut [Byte], from: &[Byte]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}
