//! Which lane widths an operation can be done at.

use super::shapes::amount;
use super::web::Web;
use crate::ir::{Id, Op, low_bits};

/// How an operation is done in narrower lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// This operation, on the low bits of the operands.
    Op(Op),
    /// `x * c >> k` as `x * (c >> k) + (x * (c mod 2^k) >> k)`, where only the product is too wide.
    SplitProduct { x: Id, factor: u128, shift: u32 },
    /// `|a - b|` as the larger less the smaller, where only the difference is too wide.
    Distance { a: Id, b: Id, is_signed: bool },
}

impl Web<'_> {
    /// The width of the lanes that the operation works on.
    pub fn lane_width(&self, id: Id) -> u32 {
        let node = &self.term[id];
        if node.op.is_comparison() { self.term[node.arg(0)].ty.width() } else { node.ty.width() }
    }

    /// How to compute member `id` in lanes of `bits`, so that its demanded bits can be had from the result.
    pub fn narrowed(&self, id: Id, bits: u32) -> Option<Recipe> {
        let (node, value) = (&self.term[id], self.value(id));
        if bits == self.lane_width(id) {
            return Some(Recipe::Op(node.op));
        }
        if value.demanded > bits && !value.fits_unsigned(bits) && !value.fits_signed(bits) {
            return None;
        }
        let unsigned = || node.args().iter().all(|&arg| self.value(arg).fits_unsigned(bits));
        let signed = || node.args().iter().all(|&arg| self.value(arg).fits_signed(bits));
        let shift = || amount(&self.term, node).filter(|&shift| shift < bits);
        Some(Recipe::Op(match node.op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Shuffle => node.op,
            Op::Shl => shift().map(|_| Op::Shl)?,
            Op::LShr | Op::AShr => {
                let reach = value.demanded + shift()?;
                match () {
                    _ if unsigned() || reach <= bits => Op::LShr,
                    _ if signed() && (node.op == Op::AShr || reach <= node.ty.width()) => Op::AShr,
                    _ => return self.split_product(node.arg(0), shift()?, bits),
                }
            }
            Op::Abs if signed() => Op::Abs,
            Op::Abs => return self.distance(node.arg(0), bits),
            Op::USubSat if unsigned() => Op::USubSat,
            op if op.is_cast() || op == Op::USubSat => return None,
            // Sign extension keeps both orders.
            op if signed() => op,
            _ if !unsigned() => return None,
            Op::SMin => Op::UMin,
            Op::SMax => Op::UMax,
            Op::Slt => Op::Ult,
            Op::Sle => Op::Ule,
            op => op,
        }))
    }

    fn distance(&self, difference: Id, bits: u32) -> Option<Recipe> {
        let node = Some(&self.term[difference])
            .filter(|node| node.op == Op::Sub && self.value(difference).is_member)?;
        let is_signed = !node.args().iter().all(|&arg| self.value(arg).fits_unsigned(bits));
        (!is_signed || node.args().iter().all(|&arg| self.value(arg).fits_signed(bits)))
            .then(|| Recipe::Distance { a: node.arg(0), b: node.arg(1), is_signed })
    }

    fn split_product(&self, product: Id, shift: u32, bits: u32) -> Option<Recipe> {
        let node = &self.term[product];
        let factor = self.term.constant(*node.args().get(1).filter(|_| node.op == Op::Mul)?)?.as_splat()?;
        let (x, largest) = (node.arg(0), self.value(node.arg(0)).facts.umax());
        let is_exact = largest * factor <= low_bits(node.ty.width() - 1);
        let low_part_fits = largest * (factor & low_bits(shift)) <= low_bits(bits);
        (is_exact && low_part_fits && self.value(x).fits_unsigned(bits / 2) && bits > 8)
            .then_some(Recipe::SplitProduct { x, factor, shift })
    }

    /// For each node, the least width from `floor` up that it can be done at.
    fn down_to(&self, floor: u32) -> Vec<u32> {
        let width = |id| {
            let works = |&bits: &u32| {
                (floor..self.lane_width(id)).contains(&bits) && self.narrowed(id, bits).is_some()
            };
            let least = self.value(id).is_member.then(|| [8, 16, 32].into_iter().find(works));
            least.flatten().unwrap_or(self.lane_width(id))
        };
        self.term.iter().map(|(id, _)| width(id)).collect()
    }

    /// The choices of a width for each node that are worth pricing, widest first.
    pub fn candidates(&self) -> Vec<Vec<u32>> {
        let mut candidates = [64, 32, 16, 8].map(|floor| self.down_to(floor)).to_vec();
        candidates.dedup();
        candidates
    }
}
