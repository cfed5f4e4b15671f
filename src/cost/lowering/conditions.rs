//! Comparisons and selects.

use super::{FREE, container};
use crate::cost::{Architecture, Machine, Operand, Operation, Permute, Price, Variant};
use crate::ir::function::Usage;
use crate::ir::{Op, Type, low_bits};

impl Machine {
    pub(super) fn comparison(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.operands[0].ty;
        let price = self.plain(operation.op, ty);
        match operation.place.usage {
            Usage::Assumption => FREE,
            Usage::Branch if self.tests_in_branch(operation) => FREE,
            Usage::Branch => price.saturating_sub(self.flag_to_register()),
            _ => price,
        }
    }

    /// A truncation to a condition, which has to mask or test that bit. AArch64's `tbz` branches on it.
    pub(super) fn lowest_bit(&self, usage: Usage) -> Price {
        match usage {
            Usage::Assumption => FREE,
            Usage::Branch if self.table.architecture == Architecture::AArch64 => FREE,
            _ => self.logic(Type::int(32)),
        }
    }

    /// What a comparison pays for giving a value, where a branch would read the flags.
    fn flag_to_register(&self) -> Price {
        let word = Type::int(32);
        self.plain(Op::Eq, word).saturating_sub(self.plain(Op::Sub, word))
    }

    /// Whether one of AArch64's `cbz` and `tbz` does it.
    fn tests_in_branch(&self, comparison: &Operation<'_>) -> bool {
        let ty = comparison.operands[0].ty;
        let (left, right, ones) = (comparison.splat(0), comparison.splat(1), Some(low_bits(ty.width())));
        let simple = match comparison.op {
            Op::Eq | Op::Ne => comparison.applied_constant() == Some(0) && ty.bits >= 32,
            Op::Slt => right == Some(0) || left == ones,
            Op::Sle => left == Some(0) || right == ones,
            _ => false,
        };
        simple && ty.bits <= 64 && self.table.architecture == Architecture::AArch64
    }

    pub(super) fn select(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.ty;
        if ty.is_vector() && !operation.operands[0].ty.is_vector() {
            return self.variant(Op::Select, Variant::Whole, ty);
        }
        let masks = |arm| operation.splat(arm).is_some_and(|bits| bits == 0 || bits == low_bits(ty.width()));
        let price = match operation.operands[0].constant {
            Some(_) if ty.is_vector() => self.step(Permute::Blend, ty),
            _ if (ty.is_bool() || ty.is_vector()) && (masks(1) || masks(2)) => self.logic(ty),
            _ => self.plain(Op::Select, ty),
        };
        // `cmov` overwrites an operand, which then often needs a copy, and LLVM may turn it into a branch.
        let is_cmov = self.table.architecture == Architecture::X86_64 && !ty.is_vector() && !ty.is_bool();
        let copy = if is_cmov { Price { latency: 0, ..self.plain(Op::Or, Type::int(32)) } } else { FREE };
        price + copy + self.mask_resize(&operation.operands[0], ty)
    }

    /// A vector of conditions is as wide as the lanes compared, and has to become as wide as its user's.
    pub(super) fn mask_resize(&self, mask: &Operand<'_>, user: Type) -> Price {
        let compared = match mask.maker {
            _ if !mask.ty.is_vector() || user.is_bool() => return FREE,
            Some((op, compared)) if op.is_comparison() => container(compared),
            // LLVM joins conditions at the narrowest width.
            Some((Op::Shuffle, _)) => container(mask.ty),
            _ => return FREE,
        };
        let user = Type::int(user.width()).with_lanes(user.lanes);
        let op = if compared.bits < user.bits { Op::SExt } else { Op::Trunc };
        if compared.bits == user.bits {
            FREE
        } else {
            self.variant(op, Variant::from_width(compared.width()), user)
        }
    }
}
