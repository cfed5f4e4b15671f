//! Operations that move lanes.

use super::{FREE, ONE_INSTRUCTION, container};
use crate::cost::{Machine, Operand, Operation, Permute, Price, Variant};
use crate::ir::{Op, Type};
use crate::shuffle;

impl Machine {
    pub(super) fn lane_access(&self, operation: &Operation<'_>) -> Price {
        let (op, vector) = (operation.op, container(operation.operands[0].ty));
        let Some(lane) = operation.splat(op.arity() - 1) else { return self.plain(op, vector) };
        if !vector.is_vector() || !self.target.has_vectors() {
            return FREE;
        }
        // Only one register is touched. The upper half of an AVX register takes a step more.
        let lanes = u32::from(vector.lanes).min(128 / vector.width()).max(2);
        let variant = if lane.is_multiple_of(lanes.into()) { Variant::FirstLane } else { Variant::Constant };
        let price = self.variant(op, variant, vector.with_lanes(lanes as u16));
        let is_upper = self.register_bits() > 128 && lane / u128::from(lanes) % 2 == 1;
        if is_upper { price + self.step(Permute::HighHalf, Type::int(32).with_lanes(8)) } else { price }
    }

    pub(super) fn shuffle(&self, operation: &Operation<'_>) -> Price {
        if self.target.has_neon() && is_part_of_load(operation) {
            return ONE_INSTRUCTION * self.registers(operation.ty);
        }
        if let Some(price) = shuffle::lowered(self, operation) {
            return price;
        }
        let mask = operation.operands[2].constant;
        let (lanes, ty) = (operation.operands[0].ty.lane_count() as u128, operation.ty);
        let sources = self.registers(operation.operands[0].ty).div_ceil(self.registers(ty));
        match mask {
            Some(mask) if mask.lanes().zip(0..).all(|(from, to)| from.is_none_or(|from| from == to)) => FREE,
            Some(mask) if mask.filled().is_uniform() => self.step(Permute::Dup, ty),
            Some(mask) if shuffle::interleaves_many(mask, ty).is_some() => {
                let stage = self.step(Permute::Irregular2, ty) * sources;
                stage + stage + stage
            }
            Some(mask) if mask.values().all(|from| from < lanes) => {
                self.step(Permute::Irregular1, ty) * sources
            }
            _ => self.step(Permute::Irregular2, ty) * sources,
        }
    }
}

/// Whether a shuffle takes every second, third or fourth lane of what may be a load, as NEON's `ld2` to `ld4` do.
fn is_part_of_load(shuffle: &Operation<'_>) -> bool {
    let [source, _, Operand { constant: Some(mask), .. }] = shuffle.operands[..] else { return false };
    let stride = source.ty.lane_count().div_ceil(shuffle.ty.lane_count()) as u128;
    let is_strided = |first: u128| {
        first < stride && mask.lanes().zip(0..).all(|(from, to)| from == Some(first + to * stride))
    };
    let is_load = shuffle.op == Op::Shuffle && source.maker.is_none() && source.ty.total_bits() > 128;
    let is_whole = source.ty.lanes.is_multiple_of(shuffle.ty.lanes);
    is_load && is_whole && (2..=4).contains(&stride) && mask.lane(0).is_some_and(is_strided)
}
