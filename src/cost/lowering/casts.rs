//! Changes of width and of type.

use super::{FREE, ONE_INSTRUCTION, container};
use crate::cost::{Architecture, Form, Machine, Operation, Permute, Price, UNIT, Variant};
use crate::ir::{Endian, Op, Type};

impl Machine {
    pub(super) fn cast(&self, operation: &Operation<'_>, op: Op) -> Price {
        let (from, to) = (operation.operands[0].ty, operation.ty);
        let operand = &operation.operands[0];
        let is_compared = operand.maker.is_some_and(|(op, _)| op.is_comparison() || op == Op::FCmp);
        match op {
            Op::SExt | Op::ZExt if to.is_vector() && from.is_bool() => {
                let steps = u32::from(!is_compared) + u32::from(op == Op::ZExt);
                return self.logic(to) * steps + self.mask_resize(operand, to);
            }
            Op::Trunc if to.is_vector() && to.is_bool() => return self.logic(from) + self.logic(from),
            Op::Trunc if to.is_bool() => return self.lowest_bit(operation.place.usage),
            Op::Trunc if !to.is_vector() => return FREE,
            // A comparison is priced with its result in a register.
            Op::ZExt if is_compared => return FREE,
            Op::ZExt | Op::SExt if container(from) == container(to) => return self.logic(to),
            Op::Trunc if container(from) == container(to) => return FREE,
            // Writing the low half of a register clears the rest.
            Op::ZExt if from == Type::int(32) && to.bits == 64 && self.registers(to) == 1 => return FREE,
            _ => {}
        }
        // The table lists casts from at most 512 bits.
        let parts = (container(from).total_bits() / 512).max(1);
        let part = to.with_lanes(container(to).lanes / parts as u16);
        let variant =
            Variant::from_width(if from.is_vector() { container(from).width() } else { from.width() });
        let in_loop = variant.in_loop().filter(|_| operation.place.in_loop && self.target.has_vectors());
        let in_loop = in_loop.and_then(|variant| self.table.price(Form::Operation(op, variant), part));
        let plain = self.variant(op, variant, part);
        // A `tbl` is short, but holds its indices in registers and hides the cast from what could take it in.
        let by_table =
            self.table.architecture == Architecture::AArch64 && in_loop.is_some_and(|price| price != plain);
        let indices = Price { throughput: UNIT / 4 * self.registers(part), ..FREE };
        (in_loop.unwrap_or(plain) + if by_table { indices } else { FREE }) * parts
    }

    pub(super) fn bitcast(&self, from: Type, to: Type) -> Price {
        let in_core = |ty: Type| !(ty.is_float() || ty.is_vector() && self.target.has_vectors());
        let word = Type::int(to.total_bits().clamp(32, 64)).with_lanes(2);
        let words = to.total_bits().div_ceil(64);
        let is_packed = |ty: Type| ty.is_vector() && container(ty).bits != ty.bits;
        // NEON widens the lanes of a vector that fills no register.
        let is_spread = |ty: Type| ty.lanes > 1 && ty.total_bits() < 64 && self.target.has_neon();
        let repack = |ty| if is_spread(ty) { self.step(Permute::Uzp1, ty) } else { FREE };
        match (in_core(from), in_core(to)) {
            _ if from == to => FREE,
            _ if from.is_vector() && from.is_bool() => self.variant(Op::Bitcast, Variant::From1, from),
            _ if is_packed(from) || is_packed(to) => {
                self.step(Permute::FromCore, word) * from.lanes.max(to.lanes).into()
            }
            (true, false) => self.step(Permute::FromCore, word) * words + repack(to),
            (false, true) => self.step(Permute::ToCore, word) * words + repack(from),
            // A big-endian target keeps lanes in their order, so their bytes have to move.
            (false, false) if self.target.endian == Endian::Big && from.bits != to.bits => {
                self.step(Permute::Rev, to)
            }
            (false, false) => repack(from) + repack(to),
            (true, true) => ONE_INSTRUCTION * (from.lane_count().abs_diff(to.lane_count()) as u32),
        }
    }
}
