//! The words of LLVM assembly, and the types and constants that they spell.

use smallvec::smallvec;

use super::program::{Attributes, Set};
use crate::ir::eval::{Concrete, Value, float_from_f64};
use crate::ir::semantics::constant_lane;
use crate::ir::{Flags, Kind, Type, low_bits};

/// A constant with more undefined bits than this is not spelled out as a set.
const MOST_UNDEF_BITS: u32 = 8;

/// Each method gives `None` for what it cannot read.
pub struct Tokens<'a> {
    rest: &'a str,
    pointer_bits: u32,
}

#[derive(Clone, Copy)]
enum LaneText {
    Bits(u128),
    Poison,
    Undef,
}

impl<'a> Tokens<'a> {
    pub fn new(rest: &'a str, pointer_bits: u32) -> Tokens<'a> {
        Tokens { rest, pointer_bits }
    }

    /// The next word or bracket, and what follows it. Commas count as spaces.
    fn split(&self) -> (&'a str, &'a str) {
        let is_space = |byte: &u8| matches!(byte, b' ' | b',' | b'\n' | b'\t' | b'\r');
        let rest = &self.rest[self.rest.bytes().take_while(is_space).count()..];
        let length = rest.bytes().take_while(|byte| !is_space(byte) && !b"()[]{}<>".contains(byte)).count();
        rest.split_at(length.max(1).min(rest.len()))
    }

    pub fn peek(&self) -> &'a str {
        self.split().0
    }

    pub fn word(&mut self) -> Option<&'a str> {
        let word;
        (word, self.rest) = self.split();
        (!word.is_empty()).then_some(word)
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.peek() == word && self.word().is_some()
    }

    pub fn expect(&mut self, word: &str) -> Option<()> {
        self.eat(word).then_some(())
    }

    pub fn number(&mut self) -> Option<u128> {
        match self.word()? {
            "true" => Some(1),
            "false" => Some(0),
            digits => digits.parse::<i128>().map(|value| value as u128).or(digits.parse()).ok(),
        }
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) =
            Flags::from_word(self.peek()).or((self.peek() == "fast").then_some(Flags::FAST_MATH))
        {
            flags |= flag;
            self.word();
        }
        flags
    }

    pub fn attributes(&mut self) -> Option<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            if self.eat("noundef") {
                attributes.noundef = true;
            } else if self.eat("nonnull") {
                attributes.range = Some((1, 0));
            } else if self.eat("range") {
                self.expect("(").and(self.ty())?;
                attributes.range = Some((self.number()?, self.number()?));
                self.expect(")")?;
            } else {
                return Some(attributes);
            }
        }
    }

    pub fn ty(&mut self) -> Option<Type> {
        match self.word()? {
            "half" => Some(Type::float(16)),
            "bfloat" => Some(Type::scalar_of(Kind::BFloat, 16)),
            "float" => Some(Type::float(32)),
            "double" => Some(Type::float(64)),
            "ptr" => Some(Type::scalar_of(Kind::Ptr, self.pointer_bits)),
            "<" => {
                let (lanes, scalar) = (self.number()?, self.expect("x").and(self.ty())?);
                self.expect(">").map(|()| scalar.with_lanes(lanes as u16))
            }
            word => word.parse().ok(),
        }
    }

    /// The size of the type that a `getelementptr` steps over.
    pub fn stride(&mut self) -> Option<u128> {
        if !self.eat("[") {
            return Some(self.ty()?.total_bits().div_ceil(8).next_power_of_two().into());
        }
        let stride = self.number()? * self.expect("x").and(self.stride())?;
        self.expect("]").map(|()| stride)
    }

    fn lane(&mut self, ty: Type) -> Option<LaneText> {
        let plain = match self.peek() {
            "poison" => LaneText::Poison,
            "undef" => LaneText::Undef,
            "null" | "zeroinitializer" => LaneText::Bits(0),
            word if ty.is_float() => LaneText::Bits(float(ty.scalar(), word)?),
            _ => return self.number().map(LaneText::Bits),
        };
        self.word().map(|_| plain)
    }

    pub fn constant(&mut self, ty: Type) -> Option<Set> {
        let lanes: Vec<LaneText> = if self.eat("splat") {
            let lane = self.expect("(").and(self.ty()).and(self.lane(ty))?;
            self.expect(")").map(|()| vec![lane; ty.lane_count()])?
        } else if self.eat("<") {
            let lanes = (0..ty.lanes).map(|_| self.ty().and(self.lane(ty))).collect::<Option<_>>()?;
            self.expect(">").map(|()| lanes)?
        } else {
            vec![self.lane(ty)?; ty.lane_count()]
        };
        let undef_bits =
            ty.width() * lanes.iter().filter(|lane| matches!(lane, LaneText::Undef)).count() as u32;
        let member = |mut picks: u128| {
            let lane = |lane: &LaneText| match *lane {
                LaneText::Bits(bits) => Some(bits),
                LaneText::Poison => None,
                LaneText::Undef => {
                    let rest = picks >> ty.width();
                    Some(std::mem::replace(&mut picks, rest))
                }
            };
            Value {
                ty,
                lanes: lanes
                    .iter()
                    .map(lane)
                    .map(|bits| constant_lane(&Concrete::default(), ty, bits))
                    .collect(),
            }
        };
        match undef_bits {
            0 => Some(smallvec![member(0)]),
            1..=MOST_UNDEF_BITS => Some((0..1 << undef_bits).map(member).collect()),
            _ => None,
        }
    }
}

fn float(ty: Type, word: &str) -> Option<u128> {
    if let Some(digits) = word.strip_prefix("0xH").or(word.strip_prefix("0xR")) {
        return u128::from_str_radix(digits, 16).ok();
    }
    let double = match word.strip_prefix("0x") {
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None => word.parse().ok()?,
    };
    // Converting a NaN would quieten it.
    let bits = u128::from(double.to_bits());
    Some(match ty.bits {
        64 => bits,
        32 if double.is_nan() => bits >> 63 << 31 | 0xff << 23 | bits >> 29 & low_bits(23),
        _ => float_from_f64(ty, double),
    })
}
