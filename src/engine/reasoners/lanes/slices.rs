//! Lanes that are parts of wider lanes, and lanes that are joined from narrower ones.
//!
//! Both are spelled with shifts and casts, so a bitcast and the scalar code that does its work look alike.

use super::trace::{LaneId, Lanes, Position, Trace};
use crate::ir::{Endian, Flags, Op, Type, low_bits};

/// The most lanes that a bitcast may make of one.
const MAX_PARTS: u32 = 16;
/// The most operations looked at to find where some bits come from.
const MAX_VISITS: usize = 64;

/// Some bits of a term, wherever that term is not poison.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bits {
    Constant(u128),
    /// Those of `whole` from bit `low` up.
    Of {
        whole: LaneId,
        low: u32,
    },
}

/// How many times `narrow` goes into `wide`.
fn parts(wide: Type, narrow: Type) -> Option<u32> {
    let count = wide.width() / narrow.width();
    (count * narrow.width() == wide.width() && count <= MAX_PARTS).then_some(count)
}

impl Trace {
    /// The place from the low end of part number `part` of `count`, and the other way around.
    fn significance(&self, part: u32, count: u32) -> u32 {
        if self.endian == Endian::Big { count - 1 - part } else { part }
    }

    fn cast(&mut self, op: Op, ty: Type, lane: LaneId) -> LaneId {
        if self[lane].ty == ty { lane } else { self.apply(op, Flags::NONE, ty, &[lane]) }
    }

    fn as_integer(&mut self, lane: LaneId) -> LaneId {
        self.cast(Op::Bitcast, Type::int(self[lane].ty.width()), lane)
    }

    fn shift(&mut self, op: Op, lane: LaneId, amount: u32) -> LaneId {
        let ty = self[lane].ty;
        let amount = self.constant(ty, Some(amount.into()));
        self.apply(op, Flags::NONE, ty, &[lane, amount])
    }

    fn slice(&mut self, bits: Bits, ty: Type) -> LaneId {
        match bits {
            Bits::Constant(bits) => self.constant(ty, Some(bits)),
            Bits::Of { whole, .. } if self[whole].ty == ty => whole,
            Bits::Of { whole, low } => {
                let whole = self.as_integer(whole);
                let shifted = self.shift(Op::LShr, whole, low);
                let narrow = self.cast(Op::Trunc, Type::int(ty.width()), shifted);
                self.cast(Op::Bitcast, ty, narrow)
            }
        }
    }

    fn join(&mut self, lanes: &[LaneId], ty: Type) -> LaneId {
        let wide = Type::int(ty.width());
        let mut joined = self.constant(wide, Some(0));
        for (&lane, part) in lanes.iter().zip(0..) {
            let low = self.significance(part, lanes.len() as u32) * self[lane].ty.width();
            let narrow = self.as_integer(lane);
            let extended = self.cast(Op::ZExt, wide, narrow);
            let placed = self.shift(Op::Shl, extended, low);
            joined = self.apply(Op::Or, Flags::NONE, wide, &[joined, placed]);
        }
        self.cast(Op::Bitcast, ty, joined)
    }

    /// Exactly what a bitcast makes of `lanes`, if one width divides the other.
    pub fn bitcast(&mut self, lanes: &[LaneId], to: Type) -> Option<Lanes> {
        let from = self[lanes[0]].ty;
        if from.width() < to.width() {
            return Some(lanes.chunks(parts(to, from)? as usize).map(|chunk| self.join(chunk, to)).collect());
        }
        let count = parts(from, to)?;
        let all = lanes.iter().flat_map(|&whole| (0..count).map(move |part| (whole, part)));
        let slice = |(whole, part)| {
            self.slice(Bits::Of { whole, low: self.significance(part, count) * to.width() }, to)
        };
        Some(all.map(slice).collect())
    }

    /// Where `width` bits of `lane`, from bit `low` up, come from.
    fn origin(&self, lane: LaneId, low: u32, width: u32) -> Bits {
        self.follow(lane, low, width, &mut MAX_VISITS.clone())
    }

    fn follow(&self, lane: LaneId, low: u32, width: u32, visits_left: &mut usize) -> Bits {
        let (here, zero, high) = (Bits::Of { whole: lane, low }, Bits::Constant(0), low + width);
        let Some(node) = self.node(lane).filter(|_| *visits_left > 0) else {
            return self.bits(lane).map_or(here, |bits| Bits::Constant(bits >> low & low_bits(width)));
        };
        *visits_left -= 1;
        let mut operand = |position, low| self.follow(node.arg(position), low, width, visits_left);
        let available = self[node.arg(0)].ty.width();
        let amount =
            node.args().get(1).and_then(|&arg| self.bits(arg)).filter(|&bits| bits < available.into());
        match (node.op, amount.map(|bits| bits as u32)) {
            (Op::Bitcast | Op::Trunc | Op::ZExt | Op::SExt, _) if high <= available => operand(0, low),
            (Op::ZExt, _) if low >= available => zero,
            (Op::LShr | Op::AShr, Some(amount)) if high + amount <= available => operand(0, low + amount),
            (Op::LShr, Some(amount)) if low + amount >= available => zero,
            (Op::Shl, Some(amount)) if low >= amount => operand(0, low - amount),
            (Op::Shl, Some(amount)) if high <= amount => zero,
            (Op::And | Op::Or | Op::Xor, _) => {
                let ones = Bits::Constant(low_bits(width));
                let (neutral, absorbing) = if node.op == Op::And { (ones, zero) } else { (zero, ones) };
                match (operand(0, low), operand(1, low)) {
                    (other, unit) | (unit, other) if unit == neutral => other,
                    (a, b) if node.op != Op::Xor && (a == absorbing || b == absorbing) => absorbing,
                    _ => here,
                }
            }
            _ => here,
        }
    }

    /// A refinement of `lane` that takes its bits straight from where they come from.
    pub fn shortcut(&mut self, lane: LaneId) -> LaneId {
        let ty = self[lane].ty;
        match self.origin(lane, 0, ty.width()) {
            Bits::Of { whole, .. } if self.uncast(lane) == whole => lane,
            bits => self.slice(bits, ty),
        }
    }

    /// The wider term that `lane` is a part of, which part it is, and how many there are.
    fn whole(&self, lane: LaneId) -> Option<(LaneId, u32, u32)> {
        let ty = self[lane].ty;
        let Bits::Of { whole, low } = self.origin(lane, 0, ty.width()) else { return None };
        let count = parts(self[whole].ty, ty).filter(|&count| count > 1 && low % ty.width() == 0)?;
        Some((whole, self.significance(low / ty.width(), count), count))
    }

    /// The lane that has `lane` in a bitcast of the value that it is a part of.
    pub fn position_in_whole(&self, lane: LaneId) -> Option<Position> {
        let (whole, part, count) = self.whole(lane)?;
        let Position { lanes, index } = self[whole].anchor.unwrap_or(Position { lanes: 1, index: 0 });
        let lanes = Some(u32::from(lanes) * count).filter(|&lanes| lanes <= Type::MAX_LANES)? as u16;
        Some(Position { lanes, index: index * count as usize + part as usize })
    }

    /// Wider lanes whose bitcast refines `lanes`. Parts of two terms are never joined: that would spread poison.
    pub fn widened(&mut self, lanes: &[LaneId]) -> Option<Lanes> {
        let (first, _, count) = self.whole(*lanes.iter().find(|&&lane| self.is_variable(lane))?)?;
        let (narrow, wide) = (self[lanes[0]].ty, self[first].ty);
        let widen = |chunk: &[LaneId]| {
            let Some(&variable) = chunk.iter().find(|&&lane| self.is_variable(lane)) else {
                let is_needed = chunk.iter().any(|&lane| !self.is_poison(lane));
                let fill = |&lane| self.constant(narrow, self.bits(lane).or(is_needed.then_some(0)));
                let filled: Lanes = chunk.iter().map(fill).collect();
                return Some(self.join(&filled, wide));
            };
            let (whole, ..) = self.whole(variable)?;
            let fits = |(&lane, part)| self.is_poison(lane) || self.whole(lane) == Some((whole, part, count));
            chunk.iter().zip(0..).all(fits).then(|| self.cast(Op::Bitcast, wide, whole))
        };
        lanes
            .len()
            .is_multiple_of(count as usize)
            .then(|| lanes.chunks(count as usize).map(widen).collect())?
    }

    /// Narrower lanes whose bitcast refines `lanes`, if those are joined from such.
    pub fn narrowed(&mut self, lanes: &[LaneId]) -> Option<Lanes> {
        let is_join = |&lane: &LaneId| self.node(lane).is_some_and(|node| node.op == Op::Or);
        let mut part = lanes.iter().map(|&lane| self.uncast(lane)).find(is_join)?;
        let wide = self[part].ty;
        while self[part].ty == wide {
            let node = self.node(part).filter(|node| matches!(node.op, Op::Or | Op::Shl | Op::ZExt))?;
            part = *node.args().iter().find(|&&arg| self.is_variable(arg))?;
        }
        let narrow = self[self.uncast(part)].ty;
        let count = parts(wide, narrow).filter(|&count| count * lanes.len() as u32 <= Type::MAX_LANES)?;
        let all = lanes.iter().flat_map(|&lane| (0..count).map(move |part| (lane, part)));
        let slice = |(lane, part)| match self.origin(
            lane,
            self.significance(part, count) * narrow.width(),
            narrow.width(),
        ) {
            _ if self.is_poison(lane) => Some(self.constant(narrow, None)),
            Bits::Of { whole, .. } if whole == self.uncast(lane) => None,
            bits => Some(self.slice(bits, narrow)),
        };
        all.map(slice).collect()
    }
}
