//! Steps that are spelled with masks, shifts and casts, several of which make one instruction.

use super::Lowering;
use crate::cost::Permute;
use crate::ir::Op;
use crate::shuffle::bytes::{Byte, Register};
use crate::shuffle::listing::Instruction;

impl Lowering<'_> {
    /// An `and` with a mask, an `or` of such with another or with a shift, a cast, or the shift that ends a
    /// widening. `moved` is what it gives.
    pub(super) fn bitwise(
        &mut self,
        op: Op,
        a: Register,
        b: Option<Register>,
        moved: &[Byte],
    ) -> Option<Register> {
        if !matches!(op, Op::And | Op::Or | Op::Trunc | Op::ZExt | Op::Shl) {
            return None;
        }
        let (first, second) = (self.listing.get(a).clone(), b.map(|b| self.listing.get(b).clone()));
        Some(match (op, second) {
            // AArch64 widens a high half where it is.
            (Op::ZExt, _)
                if first.permute == Some(Permute::Ext)
                    && self.listing.get(first.operands[0]).size > first.size =>
            {
                self.push(Permute::Widen, &first.operands, moved)
            }
            (Op::ZExt, _) => self.push(Permute::Widen, &[a], moved),
            (Op::Shl, _) => {
                let is_top =
                    |(before, after): (&Byte, &Byte)| (*before == Byte::Zero) != (*after == Byte::Zero);
                (first.permute == Some(Permute::Widen) && first.detail.iter().zip(moved).all(is_top))
                    .then_some(())?;
                self.push(Permute::Widen, &first.operands, moved)
            }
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
        })
    }
}
