//! Which constants fit in an instruction, and what it takes to make the others.

use super::{Architecture, Cost, Machine, Objective, Operation, Permute, Price, UNIT};
use crate::ir::function::Usage;
use crate::ir::{Constant, Op, Signature, Type, low_bits, to_signed};

/// In a loop a constant is made beforehand, and costs only the register that it holds.
const HELD_REGISTER: Cost = UNIT / 12;

impl Machine {
    pub(super) fn constants_cost(&self, operation: &Operation<'_>) -> Cost {
        let cost = |position: usize, constant: &Constant| {
            let price = self.constant(operation, position, constant);
            match self.objective {
                Objective::Cycles if operation.place.in_loop => price.instructions.min(1) * HELD_REGISTER,
                // It is made while the other operands are.
                _ => self.weigh(Price { latency: price.latency / 3, ..price }, operation.place),
            }
        };
        let operands = operation.operands.iter().enumerate();
        operands.filter_map(|(position, operand)| Some(cost(position, operand.constant?))).sum()
    }

    fn constant(&self, operation: &Operation<'_>, position: usize, constant: &Constant) -> Price {
        let (op, ty) = (operation.op, constant.ty());
        if constant.is_poison()
            || op.immediate() == Some(position)
            || operation.place.usage == Usage::Assumption
        {
            return Price::default();
        }
        let is_last = position + 1 == op.arity();
        let spelled =
            matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::Fshl | Op::Fshr | Op::Extract | Op::Insert);
        let splat = constant.filled().as_splat();
        let absorbed = is_last && spelled && splat.is_some()
            || op == Op::Select && (position == 0 || ty.is_bool())
            || (op == Op::Mul || op.can_trap() && is_last) && splat.is_some_and(u128::is_power_of_two);
        match splat {
            _ if absorbed => Price::default(),
            _ if ty.is_vector() || ty.is_float() => self.vector_constant(operation, position, ty, splat),
            Some(bits) => self.scalar_constant(operation, position, ty, bits),
            None => Price::default(),
        }
    }

    fn scalar_constant(&self, operation: &Operation<'_>, position: usize, ty: Type, bits: u128) -> Price {
        let architecture = self.table.architecture;
        let word = ty.width().next_power_of_two().clamp(32, architecture.word_bits());
        let is_index = matches!(operation.op, Op::PtrAdd | Op::Gep) && position == 1;
        let stride = operation.splat(2).filter(|_| is_index).unwrap_or(1);
        let value = to_signed(bits.wrapping_mul(stride), ty.width());
        if is_index && self.price(operation).instructions == 0 {
            return Price::default();
        }
        let moves = |part: u32| {
            let value = to_signed((value >> (part * word)) as u128, word) as i64;
            let fits = |value| is_immediate(architecture, operation.op, position, value, word);
            // Above a narrow type the bits may be either.
            if fits(value) || ty.width() < word && fits(bits as i64) {
                0
            } else {
                moves(architecture, value, word)
            }
        };
        let one_move = self.plain(Op::Or, Type::int(32));
        let price = one_move * (0..ty.width().div_ceil(word)).map(moves).sum::<u32>();
        let extra_bytes = match (i8::try_from(value), i32::try_from(value)) {
            _ if architecture != Architecture::X86_64 => 0,
            (Ok(_), _) => 1,
            (_, Ok(_)) => 4,
            _ => 8,
        };
        Price { bytes: price.bytes + extra_bytes, ..price }
    }

    fn vector_constant(
        &self,
        operation: &Operation<'_>,
        position: usize,
        ty: Type,
        splat: Option<u128>,
    ) -> Price {
        let (op, neon) = (operation.op, self.table.architecture != Architecture::X86_64);
        let ones = low_bits(ty.width());
        let compares = matches!(op.signature(), Signature::Compare | Signature::FloatCompare);
        let register = Type::int(32).with_lanes(4);
        match splat {
            Some(bits) if op == Op::Select && ty.is_vector() && (bits == 0 || bits == ones) => {
                Price::default()
            }
            Some(0) if neon && (compares || op == Op::Sub && position == 0) => Price::default(),
            Some(bits) if neon && bits == ones && matches!(op, Op::Xor | Op::Slt) => Price::default(),
            Some(bits) if bits == 0 || bits == ones || neon && is_neon_immediate(ty, bits) => {
                self.step(Permute::Zero, register)
            }
            Some(_) => self.step(Permute::LoadConstant, register),
            None => self.step(Permute::LoadConstant, register) * self.registers(ty),
        }
    }
}

fn is_immediate(architecture: Architecture, op: Op, position: usize, value: i64, word: u32) -> bool {
    let adds = matches!(op, Op::Add | Op::Sub | Op::PtrAdd | Op::Gep)
        || matches!(op.signature(), Signature::Compare | Signature::Overflow | Signature::ThreeWay);
    let bounds = matches!(op, Op::UMin | Op::UMax | Op::SMin | Op::SMax);
    let logic = matches!(op, Op::And | Op::Or | Op::Xor);
    let reversed = op == Op::Sub && position == 0;
    let by_shifts = op == Op::Mul
        && (value.count_ones() == 2
            || value.wrapping_add(1).count_ones() == 1
            || value.wrapping_sub(1).count_ones() == 1);
    match architecture {
        _ if by_shifts || op == Op::Xor && value == -1 || reversed && value == 0 => true,
        Architecture::AArch64 => {
            let size = value.unsigned_abs();
            value == 0
                || adds && !reversed && (size < 1 << 12 || size < 1 << 24 && size.is_multiple_of(1 << 12))
                || logic && is_bit_pattern(value as u64, word)
                || (op == Op::Select || bounds) && size == 1
        }
        Architecture::Arm => {
            let fits = |value: i64| is_rotated_byte(value as u32);
            (adds || bounds) && (fits(value) || fits(-value))
                || (logic || op == Op::Select) && fits(value)
                || op == Op::And && (fits(!value) || (value as u32).wrapping_add(1).is_power_of_two())
        }
        Architecture::X86_64 => {
            (adds && !reversed || logic || op == Op::Mul) && i32::try_from(value).is_ok()
                || op == Op::And && value == 0xffff_ffff
        }
    }
}

/// How many instructions put `value` in a register.
fn moves(architecture: Architecture, value: i64, word: u32) -> u32 {
    let chunks =
        |value: i64| (0..word / 16).filter(|chunk| (value >> (16 * chunk)) as u16 != 0).count() as u32;
    match architecture {
        Architecture::AArch64 if is_bit_pattern(value as u64, word) => 1,
        Architecture::AArch64 => chunks(value).min(chunks(!value)).max(1),
        Architecture::Arm if is_rotated_byte(value as u32) || is_rotated_byte(!value as u32) => 1,
        Architecture::Arm => 1 + u32::from(u16::try_from(value).is_err()),
        Architecture::X86_64 => 1,
    }
}

/// AArch64's logical immediates: one run of ones, rotated, and repeated across the register.
fn is_bit_pattern(value: u64, word: u32) -> bool {
    let value = if word == 32 { value << 32 | value & 0xffff_ffff } else { value };
    let period =
        [2, 4, 8, 16, 32].into_iter().find(|&period| value.rotate_left(period) == value).unwrap_or(64);
    (value ^ value.rotate_left(1)).count_ones() == 2 * (64 / period)
}

/// ARM's immediates: a byte, rotated by an even amount.
fn is_rotated_byte(value: u32) -> bool {
    (0..16).any(|turn| value.rotate_left(2 * turn) < 256)
}

/// Whether `movi`, `mvni` or `fmov` makes a vector with `bits` in each lane.
fn is_neon_immediate(ty: Type, bits: u128) -> bool {
    let width = ty.width();
    let bytes = || (0..width.div_ceil(8)).map(|byte| (bits >> (8 * byte)) as u8);
    let all_but_one = |filler: u8| bytes().filter(|&byte| byte != filler).count() <= 1;
    ty.is_float() && bits & low_bits(ty.fraction_bits() - 4) == 0
        || width <= 32 && (all_but_one(0) || all_but_one(0xff))
        || bytes().all(|byte| byte == bits as u8)
        || bytes().all(|byte| byte == 0 || byte == 0xff)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bit_pattern_is_a_repeated_run_of_ones() {
        for (value, word) in [(0xff, 32), (0x5555_5555, 32), (0xf000_000f, 32), (0x00ff_00ff_00ff_00ff, 64)] {
            assert!(is_bit_pattern(value, word), "{value:#x}");
        }
        for (value, word) in [(0, 32), (0xffff_ffff, 32), (5, 32), (0x5555_5555, 64)] {
            assert!(!is_bit_pattern(value, word), "{value:#x}");
        }
    }

    #[test]
    fn a_constant_takes_a_move_for_each_half_word() {
        assert_eq!(
            [7, -7, 0x1234_5678, 0x1234_5678_9abc].map(|c| moves(Architecture::AArch64, c, 64)),
            [1, 1, 2, 3]
        );
        assert_eq!([0xff00_0000, 0x1234, 0x1234_5678].map(|c| moves(Architecture::Arm, c, 32)), [1, 1, 2]);
    }
}
