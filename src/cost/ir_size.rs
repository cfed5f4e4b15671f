use super::{Cost, CostModel, Operation, UNIT};
use crate::ir::{Op, Signature};

/// Counts IR instructions and constant expressions. A freeze is free.
#[derive(Clone, Copy, Debug, Default)]
pub struct IrSize;

impl CostModel for IrSize {
    fn cost(&self, operation: &Operation<'_>) -> Cost {
        match operation.op.signature() {
            _ if operation.op == Op::Freeze => 0,
            // A call and an `extractvalue`.
            Signature::Overflow => 2 * UNIT,
            _ => UNIT,
        }
    }

    fn name(&self) -> Option<&str> {
        Some("ir-size")
    }

    fn counts_ir(&self) -> bool {
        true
    }
}
