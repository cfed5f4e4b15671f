//! Which lane widths an operation can be done at, and the search for the best choice.

use super::web::{Web, amount};
use crate::cost::Cost;
use crate::ir::{Id, Op, low_bits};

/// Changes of one operation's width that are tried, times the size of the web.
const SEARCH_WORK: usize = 100_000;

/// How an operation is done in narrower lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    /// This operation, on the low bits of the operands.
    Op(Op),
    /// `x * c >> k` as `x * (c >> k) + (x * (c mod 2^k) >> k)`, where only the product is too wide.
    SplitProduct { x: Id, factor: u128, shift: u32 },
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
            Op::USubSat if unsigned() => Op::USubSat,
            op if op.is_cast() || matches!(op, Op::Abs | Op::USubSat) => return None,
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

    fn split_product(&self, product: Id, shift: u32, bits: u32) -> Option<Recipe> {
        let node = &self.term[product];
        let factor = self.term.constant(*node.args().get(1).filter(|_| node.op == Op::Mul)?)?.as_splat()?;
        let (x, largest) = (node.arg(0), self.value(node.arg(0)).facts.umax());
        let is_exact = largest * factor <= low_bits(node.ty.width() - 1);
        let low_part_fits = largest * (factor & low_bits(shift)) <= low_bits(bits);
        (is_exact && low_part_fits && self.value(x).fits_unsigned(bits / 2) && bits > 8)
            .then_some(Recipe::SplitProduct { x, factor, shift })
    }

    fn widths(&self, id: Id) -> impl Iterator<Item = u32> {
        [8, 16, 32, 64]
            .into_iter()
            .filter(move |&bits| bits <= self.lane_width(id) && self.narrowed(id, bits).is_some())
    }
}

/// A width for each node, and what `price` makes of them. It starts from the best of the choices that
/// take everything down to one width or as near as may be, then changes one operation at a time.
pub fn cheapest(web: &Web, price: impl Fn(&[u32]) -> Cost) -> (Cost, Vec<u32>) {
    let down_to = |floor: u32| -> Vec<u32> {
        let least = |id| web.widths(id).find(|&bits| bits >= floor);
        let width = |id| if web.value(id).is_member { least(id) } else { None }.unwrap_or(web.lane_width(id));
        web.term.iter().map(|(id, _)| width(id)).collect()
    };
    let mut starts = [64, 32, 16, 8].map(down_to).to_vec();
    starts.dedup();
    let priced = starts.into_iter().map(|widths| (price(&widths), widths));
    let (mut cost, mut widths) = priced.min_by_key(|(cost, _)| *cost).unwrap_or_default();
    let operations = web.members().rev().filter(|(_, node)| !node.op.is_cast());
    let changes = operations.flat_map(|(id, _)| web.widths(id).map(move |bits| (usize::from(id), bits)));
    for (index, bits) in changes.take(SEARCH_WORK / web.term.len()) {
        let old = std::mem::replace(&mut widths[index], bits);
        match (bits != old).then(|| price(&widths)) {
            Some(new) if new < cost => cost = new,
            _ => widths[index] = old,
        }
    }
    (cost, widths)
}
