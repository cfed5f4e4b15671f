//! Steps that are spelled with masks, shifts and truncations, several of which make one instruction.

use super::Lowering;
use crate::cost::Permute;
use crate::ir::Op;
use crate::shuffle::bytes::{Byte, Register};
use crate::shuffle::listing::Instruction;

impl Lowering<'_> {
    /// An `and` with a mask, an `or` of such with another or with a shift, or a truncation.
    /// `moved` is what it gives.
    pub(super) fn bitwise(&mut self, op: Op, a: Register, b: Option<Register>, moved: &[Byte]) -> Register {
        let (first, second) = (self.listing.get(a).clone(), b.map(|b| self.listing.get(b).clone()));
        match (op, second) {
            (Op::Trunc, _) if first.permute == Some(Permute::Shift) => {
                let detail = first.detail.into_iter().chain(moved.iter().copied());
                self.listing.push(
                    Instruction::new(Permute::NarrowHigh, moved.len(), &first.operands).with_detail(detail),
                )
            }
            (Op::Trunc, _) => self.push(Permute::Narrow, &[a], moved),
            (Op::Or, Some(second)) => {
                let (kept, mask, other) = (first.operands[0], first.operands[1], second.operands[0]);
                let instruction = if second.permute == Some(Permute::Shift) {
                    let insert =
                        Instruction::new(Permute::ShiftInsert, moved.len(), &[kept, other]).overwriting(1);
                    Instruction { lands_in: Some(kept), ..insert }
                } else {
                    // It overwrites any of the three. For ARMv7, LLVM may start from a copy of the mask.
                    let mask =
                        if self.prices.is_arm() { self.push(Permute::Logic, &[mask], moved) } else { mask };
                    Instruction::new(Permute::Blend, moved.len(), &[kept, other, mask])
                };
                self.listing.push(instruction.with_detail(first.detail.into_iter().chain(second.detail)))
            }
            _ => {
                let kept = moved.iter().map(|&byte| if byte == Byte::Zero { byte } else { Byte::Any });
                let mask =
                    self.listing.push(Instruction::new(Permute::Zero, moved.len(), &[]).with_detail(kept));
                self.push(Permute::Logic, &[a, mask], moved)
            }
        }
    }
}
