//! Integer arithmetic, and addresses.

use super::{FREE, container};
use crate::cost::{Architecture, Form, Fusion, Machine, Operand, Operation, Price, Variant};
use crate::ir::function::Usage;
use crate::ir::{Constant, Flags, Op, Type, low_bits, to_signed};

impl Machine {
    pub(super) fn arithmetic(&self, operation: &Operation<'_>) -> Price {
        let &Operation { op, ty, .. } = operation;
        let last = operation.operands[op.arity() - 1].constant;
        let counts = |operand: &Operand<'_>| operand.maker == Some((Op::ZExt, Type::BOOL));
        match (op, operation.applied_constant()) {
            // A conditional increment takes the place of setting a register from the flags.
            (Op::Add, _)
                if self.table.architecture != Architecture::X86_64
                    && operation.operands.iter().any(counts) =>
            {
                FREE
            }
            (Op::Mul, factor)
                if widens(self.table.architecture, operation)
                    && !factor.is_some_and(u128::is_power_of_two) =>
            {
                let plain = factor.map_or_else(|| self.plain(op, ty), |factor| self.multiply(ty, factor));
                let widening = self.listed(Form::Fusion(Fusion::MulBothExtended), ty);
                widening.filter(|widening| widening.throughput < plain.throughput).unwrap_or(plain)
            }
            (Op::Mul, Some(factor)) => self.multiply(ty, factor),
            (Op::SDiv, Some(by)) if operation.flags.contains(Flags::EXACT) => {
                let shift = self.variant(Op::AShr, Variant::Constant, ty);
                if by.is_power_of_two() { shift } else { shift + self.plain(Op::Mul, ty) }
            }
            (_, Some(by)) if op.can_trap() && by.is_power_of_two() => {
                self.variant(op, Variant::PowerOfTwo, ty)
            }
            (Op::Fshl | Op::Fshr, _) if last.is_none() => self.plain(op, ty),
            _ if last.is_some_and(|constant| constant.is_uniform() || op.can_trap()) => {
                self.variant(op, Variant::Constant, ty)
            }
            _ => self.plain(op, ty),
        }
    }

    /// LLVM multiplies by a power of two with a shift, and scalars by a sum of two with shifts and an add.
    fn multiply(&self, ty: Type, factor: u128) -> Price {
        let negated = factor.wrapping_neg() & low_bits(ty.width());
        let shift = self.variant(Op::Shl, Variant::Constant, ty);
        let (add, multiply) = (self.plain(Op::Add, ty), self.plain(Op::Mul, ty));
        let odd = factor.checked_shr(factor.trailing_zeros()).unwrap_or(0);
        let shift_and_add = || self.listed(Form::Fusion(Fusion::AddShifted), ty).unwrap_or(shift + add);
        match factor {
            _ if factor.is_power_of_two() => shift,
            _ if negated == 1 => add,
            _ if negated.is_power_of_two() => shift + add,
            _ if ty.is_vector() => multiply,
            _ if odd.count_ones() == 2 && odd == factor => shift_and_add(),
            _ if odd.count_ones() == 2 => shift_and_add() + shift,
            _ if factor.wrapping_add(1).is_power_of_two() => shift + add,
            _ => multiply,
        }
    }

    /// The bits above an odd width must be cleared for whatever reads them.
    pub(super) fn odd_width(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.operands[0].ty;
        let blind =
            matches!(operation.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or | Op::Xor);
        if blind || ty.is_bool() || container(ty).bits == ty.bits { FREE } else { self.plain(Op::And, ty) }
    }

    pub(super) fn address(&self, operation: &Operation<'_>) -> Price {
        let (ty, index) = (operation.ty, &operation.operands[1]);
        let stride = operation.splat(2).unwrap_or(1);
        let add = self.plain(Op::Add, ty);
        let accessed = operation.place.usage == Usage::Address && !ty.is_vector();
        if let Some(offset) = index.constant.and_then(Constant::as_splat) {
            let offset = to_signed(offset, index.ty.width()).saturating_mul(to_signed(stride, ty.width()));
            return if offset == 0 || accessed && self.is_displacement(offset) { FREE } else { add };
        }
        let extends_itself = self.table.architecture == Architecture::AArch64 && index.ty.bits == 32;
        let extension = match index.ty.bits < ty.bits && !extends_itself {
            true => self.variant(Op::SExt, Variant::from_width(index.ty.width()), ty),
            false => FREE,
        };
        let scaled = match stride {
            1 | 2 | 4 | 8 if accessed => FREE,
            1 => add,
            _ if stride.is_power_of_two() => self.listed(Form::Fusion(Fusion::AddShifted), ty).unwrap_or(add),
            _ => self.multiply(ty, stride) + add,
        };
        extension + scaled
    }

    /// Whether a load can add `offset` to its address.
    fn is_displacement(&self, offset: i128) -> bool {
        match self.table.architecture {
            Architecture::AArch64 => {
                (-256..4096).contains(&offset) || (0..16384).contains(&offset) && offset % 4 == 0
            }
            Architecture::Arm => (-4095..4096).contains(&offset),
            Architecture::X86_64 => i32::try_from(offset).is_ok(),
        }
    }
}

/// Whether both operands are extended in one way from half their width, or are constants that could be.
pub fn widens(architecture: Architecture, operation: &Operation<'_>) -> bool {
    let has_extension = operation.operands.iter().any(|operand| matches!(operand.maker, Some((Op::ZExt, _))));
    let by_known_bits = architecture == Architecture::AArch64 && operation.ty.bits == 64 && has_extension;
    let (width, half) = (operation.ty.width(), operation.ty.width() / 2);
    let is_extended = |extension: Op, operand: &Operand<'_>| match (operand.constant, operand.maker) {
        (Some(constant), _) if extension == Op::ZExt => constant.values().all(|bits| bits >> half == 0),
        (Some(constant), _) => constant.values().all(|bits| to_signed(bits, half) == to_signed(bits, width)),
        (_, Some((Op::ZExt, from))) if from.width() < half => true,
        // LLVM sees for itself that a masked or shifted value is narrow, and it most often is.
        (_, Some((Op::And | Op::LShr, _))) => extension == Op::ZExt && by_known_bits,
        (_, maker) => maker.is_some_and(|(op, from)| op == extension && from.width() <= half),
    };
    half >= 8
        && [Op::ZExt, Op::SExt]
            .iter()
            .any(|&op| operation.operands.iter().all(|operand| is_extended(op, operand)))
}
