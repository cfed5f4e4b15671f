//! What a term has to compute, and what that asks of an operand.

use super::column::{Cell, Column, POISON};
use crate::ir::{Constant, Endian, Node, Op, Type, int_min, low_bits, to_signed};

/// What one cell has to be.
#[derive(Clone, Copy, Debug)]
pub struct Need {
    pub at: usize,
    /// Zero outside `care`.
    pub want: Cell,
    /// The bits that matter. That for poison always does.
    pub care: Cell,
}

impl Need {
    pub fn exactly(at: usize, want: Cell) -> Need {
        Need { at, want, care: Cell::MAX }
    }

    pub fn accepts(&self, cell: Cell) -> bool {
        cell & self.care == self.want
    }

    fn only(self, bits: Cell) -> Need {
        Need { want: self.want & bits, care: self.care & bits | POISON, ..self }
    }
}

/// A cell that no need names may be anything.
#[derive(Clone, Debug)]
pub struct Goal {
    pub ty: Type,
    pub needs: Vec<Need>,
}

impl Goal {
    /// To refine `column`.
    pub fn new(column: &Column) -> Goal {
        let defined = column.cells.iter().enumerate().filter(|&(_, &cell)| cell != POISON);
        Goal { ty: column.ty, needs: defined.map(|(at, &cell)| Need::exactly(at, cell)).collect() }
    }

    pub fn accepts(&self, column: &Column) -> bool {
        self.needs.iter().all(|need| need.accepts(column.cells[need.at]))
    }

    pub fn filter(&self, keep: impl Fn(&Need) -> bool) -> Goal {
        Goal { ty: self.ty, needs: self.needs.iter().copied().filter(keep).collect() }
    }

    fn try_map(&self, ty: Type, map: impl FnMut(&Need) -> Option<Need>) -> Option<Goal> {
        Some(Goal { ty, needs: self.needs.iter().map(map).collect::<Option<_>>()? })
    }

    fn mask(&self) -> u128 {
        low_bits(self.ty.width())
    }

    /// The constant that meets it: a splat if one does.
    pub fn constant(&self) -> Option<Constant> {
        let solve = |lanes: usize| {
            let mut bits = vec![0; lanes];
            self.needs.iter().for_each(|need| bits[need.at % lanes] |= need.want);
            let is_met = self.needs.iter().all(|need| need.accepts(bits[need.at % lanes]));
            let is_literal = bits.iter().all(|&bits| bits == 0 || !self.ty.is_ptr());
            (is_met && is_literal).then(|| Constant::from_lanes(self.ty, bits.into_iter().map(Some)))
        };
        solve(1).or_else(|| solve(self.ty.lane_count()))
    }

    /// What `op` with `known` for one operand asks of the other. That of `Sub` is its first unless `is_first`.
    /// For a minimum or a maximum it is not all that is asked.
    pub fn beside(&self, op: Op, known: &Column, is_first: bool) -> Option<Goal> {
        let (mask, width) = (self.mask(), self.ty.width());
        let ty = if op == Op::PtrAdd { Type::int(width).with_lanes(self.ty.lanes) } else { self.ty };
        let goal = self.try_map(ty, |&need| {
            let known = Some(known.cells[need.at]).filter(|&cell| cell != POISON)?;
            let Need { want, care, .. } = need;
            let wanting = |bits: u128| Some(Need { want: bits & mask & care, ..need });
            // A carry can reach each bit from those below it.
            let sum = |bits| wanting(bits).filter(|_| (care & mask).wrapping_add(1) & care & mask == 0);
            let extreme = |is_beaten: bool| match want == known {
                true => Some(need.only(0)),
                false => is_beaten.then_some(need),
            };
            match op {
                Op::Add => sum(want.wrapping_sub(known)),
                Op::PtrAdd => sum(want.wrapping_sub(known)).filter(|_| (want ^ known) & !mask == 0),
                Op::Sub if is_first => sum(known.wrapping_sub(want)),
                Op::Sub => sum(want.wrapping_add(known)),
                Op::Xor => wanting(want ^ known),
                Op::And => (want & !known == 0).then(|| need.only(known)),
                Op::Or => (known & care & !want == 0).then(|| need.only(!known)),
                Op::UMin => extreme(want < known),
                Op::UMax => extreme(want > known),
                Op::SMin => extreme(to_signed(want, width) < to_signed(known, width)),
                Op::SMax => extreme(to_signed(want, width) > to_signed(known, width)),
                _ => None,
            }
        })?;
        Some(goal.filter(|need| need.care & mask != 0))
    }

    /// What a cast `op` from `from` asks of its operand.
    pub fn before_cast(&self, op: Op, from: Type) -> Option<Goal> {
        let mask = low_bits(from.width());
        self.try_map(from, |&need| {
            let high = self.mask() & !mask & need.care;
            let sign = if need.want & high == 0 { 0 } else { int_min(from.width()) };
            match op {
                Op::Trunc => Some(need.only(self.mask())),
                Op::ZExt => (sign == 0).then(|| need.only(mask)),
                _ => (sign == 0 || need.want & high == high).then(|| need.only(mask)),
            }
        })
    }

    /// What a bitcast from `from` asks of its operand.
    pub fn before_bitcast(&self, from: Type, rows: usize, endian: Endian) -> Goal {
        let [want, care] = [|need: &Need| need.want, |need: &Need| need.care].map(|part| {
            let mut column = Column { ty: self.ty, cells: vec![0; rows * self.ty.lane_count()] };
            self.needs.iter().for_each(|need| column.cells[need.at] = part(need) & self.mask());
            Column::apply(&Node::bare(Op::Bitcast, from), &[&column], endian).cells
        });
        let needs = want.into_iter().zip(care).enumerate().filter(|(_, (_, care))| *care != 0);
        Goal {
            ty: from,
            needs: needs.map(|(at, (want, care))| Need { at, want, care: care | POISON }).collect(),
        }
    }

    /// The masks and shifts that would account for its bits that never vary, each with what it leaves to do.
    pub fn beneath_constants(&self) -> Vec<(Op, u128, Goal)> {
        let (mask, width) = (self.mask(), self.ty.width());
        let ones = self.needs.iter().fold(0, |ones, need| ones | need.want);
        let zeros = self.needs.iter().fold(0, |zeros, need| zeros | need.care & !need.want) & mask;
        let (low, high) = (ones.trailing_zeros(), ones.leading_zeros() - (u128::BITS - width));
        let moved = |shift: &dyn Fn(u128) -> u128| {
            let need = |need: &Need| Need {
                want: shift(need.want),
                care: shift(need.care & mask) & mask | POISON,
                ..*need
            };
            Goal { ty: self.ty, needs: self.needs.iter().map(need).collect() }
        };
        let mut ways = Vec::new();
        if ones != 0 && zeros != 0 {
            ways.extend((zeros & !ones != 0).then(|| (Op::And, ones, moved(&|bits| bits & ones))));
            ways.extend((ones & !zeros != 0).then(|| (Op::Or, ones & !zeros, moved(&|bits| bits & zeros))));
            ways.extend((low > 0).then(|| (Op::Shl, low.into(), moved(&|bits| bits >> low))));
            ways.extend((high > 0).then(|| (Op::LShr, high.into(), moved(&|bits| bits << high))));
            let copies = |need: &Need| {
                (to_signed(need.want, width) ^ to_signed(need.want, width) >> 127).leading_zeros()
            };
            let signs =
                self.needs.iter().map(copies).min().map_or(0, |zeros| zeros - (u128::BITS - width) - 1);
            ways.extend(
                (signs > 0 && high == 0)
                    .then(|| (Op::AShr, signs.into(), moved(&|bits| bits << signs & mask))),
            );
            ways.push((Op::Xor, mask, self.clone().complement()));
        }
        ways
    }

    pub fn complement(mut self) -> Goal {
        let mask = self.mask();
        self.needs.iter_mut().for_each(|need| need.want ^= need.care & mask);
        self
    }
}
