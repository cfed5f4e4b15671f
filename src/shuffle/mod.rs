//! Chooses NEON instructions for shuffles, where stock `llc` would choose worse.
//!
//! A network of shuffles is traced to the source of each byte of its results. The search finds ways to make
//! those from the declared permutes and from table look-ups, and puts them in an e-graph. Extraction spells
//! selections as IR, prices them by the same model of `llc` as the network itself, and checks each byte.

mod alternatives;
mod blend;
mod butterfly;
mod bytes;
mod catalog;
mod choices;
mod graph;
mod halves;
mod interleave;
mod listing;
mod lookup;
mod lowering;
mod memory;
mod network;
mod plan;
mod prices;
mod recipe;
mod recognize;
mod search;
mod spell;
mod traced;

pub use catalog::Catalog;
pub(crate) use interleave::interleaves_many;
pub use plan::{Choice, add_changes, plan};

use crate::cost::{Machine, Objective, Operation, Permute, Price};
use crate::ir::{Constant, Op};
use bytes::FULL;
use lowering::Lowering;
use prices::{Indices, Prices};

/// The machine code that `llc` makes of one shuffle or look-up, with the load of its indices.
/// `None` where NEON is off, and for types that do not fill its registers.
pub fn lowered(machine: &Machine, operation: &Operation<'_>) -> Option<Price> {
    let [a, b, control] = operation.operands[..] else { return None };
    let fits = bytes::fills_registers(operation.ty) && bytes::is_in_registers(a.ty);
    let is_shuffle = matches!(operation.op, Op::Shuffle | Op::Lookup | Op::LookupInto);
    let is_hoisted = operation.place.in_loop && machine.objective == Objective::Cycles;
    let indices = if is_hoisted { Indices::Shared } else { Indices::Overlapped };
    let prices = Prices::new(machine, operation.place, indices)
        .filter(|_| fits && is_shuffle && machine.target.has_neon())?;
    let (mask, size) = (control.constant?, bytes::size(operation.ty));
    // Such a mask is there for a load or a store, which does most of its work.
    let is_for_memory = bytes::size(a.ty) > FULL && memory::deinterleaves(mask, a.ty.lane_count())
        || size > FULL && memory::interleaves(mask, a.ty.width());
    if is_for_memory && operation.op == Op::Shuffle {
        return Some(prices.of(Permute::Trn1, size.min(FULL)) * size.div_ceil(FULL) as u32);
    }
    let mut lowering = Lowering::new(prices);
    let [first, second] = [a, b].map(|operand| match operand.constant {
        Some(poison) if poison.is_poison() => lowering.constant(poison),
        // ARMv7 lowers a shuffle with any constant as badly as one with zeros.
        Some(_) if prices.is_arm() => lowering.constant(&Constant::splat(operand.ty, 0)),
        _ => lowering.operand(operand.ty),
    });
    let result = lowering.apply(operation.op, a.ty, operation.ty, [&first, &second], Some(mask));
    Some(lowering.bill([&result]).price)
}
