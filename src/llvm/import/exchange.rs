//! Selects that choose by the outcome of a `cmpxchg`.

use llvm_sys::LLVMOpcode::{LLVMAtomicCmpXchg, LLVMExtractValue};

use super::Importer;
use crate::ir::function::Exchange;
use crate::ir::{Id, Op};
use crate::llvm::handle::Value;

/// The `cmpxchg` whose field number `index` is `value`.
fn exchange_of(value: Value, index: u32) -> Option<Value> {
    let is_field = value.is(LLVMExtractValue) && value.indices() == [index];
    is_field.then(|| value.operand(0)).filter(|whole| whole.is(LLVMAtomicCmpXchg))
}

impl Importer<'_> {
    pub(super) fn note_exchange(&mut self, instruction: Value, select: Id) {
        let node = self.snapshot.function.values[select];
        // Equal pointers may differ in provenance.
        if node.op != Op::Select || !node.ty.is_int() {
            return;
        }
        let Some(exchange) = exchange_of(instruction.operand(0), 1) else { return };
        for (found, expected) in [(1, 2), (2, 1)] {
            if exchange_of(instruction.operand(found), 0) == Some(exchange)
                && instruction.operand(expected) == exchange.operand(1)
                && !exchange.operand(1).is_expression()
            {
                self.snapshot.function.exchanges.push(Exchange { select, found: node.arg(found as usize) });
            }
        }
    }
}
