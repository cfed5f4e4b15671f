//! The price of one shuffle or look-up, for the rules.

use super::bytes::{self, FULL};
use super::lowering::Lowering;
use super::memory;
use super::prices::{Indices, Prices};
use crate::cost::{Machine, Objective, Operand, Operation, Permute, Place, Price};
use crate::ir::{Constant, Op, Type};

/// All that the price depends on, beside the machine.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Lone {
    op: Op,
    ty: Type,
    /// Each with the constant that it is lowered as.
    operands: [(Type, Option<Constant>); 2],
    mask: Constant,
    in_loop: bool,
}

/// The machine code that `llc` makes of `operation`, with the load of its indices.
/// `None` where NEON is off, and for types that do not fill its registers.
pub fn lowered(machine: &Machine, operation: &Operation<'_>) -> Option<Price> {
    let &Operation { op, ty, place: Place { in_loop, .. }, .. } = operation;
    let [a, b, control] = operation.operands[..] else { return None };
    if !machine.target.has_neon() || !bytes::fills_registers(ty) || !bytes::is_in_registers(a.ty) {
        return None;
    }
    let is_hoisted = in_loop && machine.objective == Objective::Cycles;
    let indices = if is_hoisted { Indices::Shared } else { Indices::Overlapped };
    let prices = Prices::new(machine, operation.place, indices)?;
    let operands = [a, b].map(|Operand { ty, constant, .. }| match constant {
        Some(constant) if constant.is_poison() => (ty, Some(Constant::poison(ty))),
        // ARMv7 lowers a shuffle with any constant as badly as one with zeros.
        Some(_) if prices.is_arm() => (ty, Some(Constant::splat(ty, 0))),
        _ => (ty, None),
    });
    let lone = Lone { op, ty, operands, mask: control.constant?.clone(), in_loop };
    Some(machine.shuffles.prices.get(lone, |lone| lone.price(prices)))
}

impl Lone {
    fn price(&self, prices: Prices<'_>) -> Price {
        let (from, size) = (self.operands[0].0, bytes::size(self.ty));
        // Such a mask is there for a load or a store, which does most of its work.
        let is_for_memory = bytes::size(from) > FULL && memory::deinterleaves(&self.mask, from.lane_count())
            || size > FULL && memory::interleaves(&self.mask, from.width());
        if is_for_memory && self.op == Op::Shuffle {
            return prices.of(Permute::Trn1, size.min(FULL)) * size.div_ceil(FULL) as u32;
        }
        let mut lowering = Lowering::new(prices);
        let [a, b] = self.operands.each_ref().map(|(ty, constant)| match constant {
            Some(constant) => lowering.constant(constant),
            None => lowering.operand(*ty),
        });
        let result = lowering.apply(self.op, from, self.ty, [&a, &b], Some(&self.mask));
        lowering.bill([&result]).price
    }
}
