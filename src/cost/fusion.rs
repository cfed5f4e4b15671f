//! What is saved where the code generator makes one instruction of two operations.

use super::lowering::widens;
use super::{Architecture, Cost, Form, Fusion, Machine, Operation, Variant};
use crate::ir::{Flags, Op, Signature, Type, int_max, int_min, low_bits};

impl Machine {
    /// The two together cost no less than either alone, so that an operation is never better than none.
    pub(super) fn fusion_saving(
        &self,
        user: &Operation<'_>,
        position: usize,
        operand: &Operation<'_>,
    ) -> Option<Cost> {
        let weigh = |price| self.weigh(price, user.place);
        if self.vanishes(user, position, operand) {
            return Some(weigh(self.price(operand)) + self.constants_cost(operand));
        }
        if self.absorbs(user, position, operand) {
            return Some(weigh(self.price(user)));
        }
        let (fusion, ty) = self.fusion_of(user, position, operand)?;
        let together = weigh(self.listed(Form::Fusion(fusion), ty)?);
        let (outer, inner) = (weigh(self.price(user)), weigh(self.price(operand)));
        let saving = match fusion {
            // The row has both extensions, and each is asked about on its own.
            Fusion::AddBothExtended | Fusion::MulBothExtended => {
                (outer + 2 * inner).saturating_sub(together) / 2
            }
            // The row has both the maximum and the minimum.
            Fusion::AbsoluteDifference => return Some((outer + 2 * inner).saturating_sub(together)),
            Fusion::CompareSelect | Fusion::FloatCompareSelect => {
                // The row compares values of the type that it selects.
                let compared = operand.operands[operand.op.arity() - 1].ty;
                let plain = |op| weigh(self.plain(op, ty));
                let compare = if compared.is_float() { Op::FCmp } else { Op::Slt };
                (plain(compare) + plain(Op::Select)).saturating_sub(together)
            }
            Fusion::SelectIncrement => {
                let plain = weigh(self.listed(Form::Fusion(Fusion::CompareSelect), ty)?);
                (plain + inner).saturating_sub(together)
            }
            // The row of a saturating truncation has both bounds, of which one vanishes into the other.
            _ => (outer + inner).saturating_sub(together),
        };
        Some(saving.min(inner).min(outer))
    }

    /// Whether `user` needs no instruction of its own.
    fn absorbs(&self, user: &Operation<'_>, position: usize, operand: &Operation<'_>) -> bool {
        let is_splat = || operand.operands[2].constant.is_some_and(|mask| mask.as_splat() == Some(0));
        user.ty.is_vector()
            && self.target.has_neon()
            && match (user.op, position, operand.op) {
                // A widening multiply accumulates.
                (Op::Add, _, Op::Mul) | (Op::Sub, 1, Op::Mul) => {
                    user.ty.bits > 16 && widens(self.table.architecture, operand)
                }
                // Widening instructions take a splat as it is.
                (Op::ZExt | Op::SExt, _, Op::Shuffle) => {
                    user.ty.width() == 2 * operand.ty.width() && is_splat()
                }
                _ => false,
            }
    }

    /// Whether `operand` needs no instruction at all.
    fn vanishes(&self, user: &Operation<'_>, position: usize, operand: &Operation<'_>) -> bool {
        let (ty, architecture) = (user.ty, self.table.architecture);
        let is_not =
            operand.op == Op::Xor && operand.applied_constant() == Some(low_bits(operand.ty.width()));
        match (user.op, operand.op) {
            (Op::Select, Op::Xor) => position == 0 && is_not,
            (Op::SMin | Op::UMin, Op::SMax) | (Op::SMax, Op::SMin) => self.saturates(user, operand),
            // ARM's `usat` and `ssat` shift their operand.
            (Op::SMax, Op::AShr) if architecture == Architecture::Arm && ty == Type::int(32) => {
                user.applied_constant() == Some(0) && operand.splat(1).is_some()
            }
            (Op::PtrAdd | Op::Gep, _) if !ty.is_vector() => match (position, operand.op) {
                (1, Op::ZExt | Op::SExt) => {
                    architecture == Architecture::AArch64 && operand.operands[0].ty.bits == 32
                }
                (1, Op::Shl) => {
                    let most = if architecture == Architecture::Arm { 31 } else { 3 };
                    user.splat(2).unwrap_or(1) == 1 && operand.splat(1).is_some_and(|amount| amount <= most)
                }
                // x86 adds a base, an index and a displacement.
                (0, Op::PtrAdd | Op::Gep) => {
                    let constants = [user.splat(1), operand.splat(1)].iter().flatten().count();
                    let scale = operand.splat(2).unwrap_or(1);
                    constants == 2
                        || constants == 1
                            && architecture == Architecture::X86_64
                            && (operand.splat(1).is_some() || matches!(scale, 1 | 2 | 4 | 8))
                }
                _ => false,
            },
            // A mask is minus one, so subtracting it adds one.
            (Op::Add | Op::Sub, Op::ZExt) if ty.is_vector() && operand.operands[0].ty.is_bool() => true,
            // `addhn` and `subhn` give the high half.
            (Op::LShr, Op::Add | Op::Sub)
                if ty.is_vector()
                    && self.target.has_neon()
                    && user.splat(1) == Some((ty.width() / 2).into()) =>
            {
                ty.bits >= 16
            }
            // NEON rounds as it shifts.
            (Op::LShr | Op::AShr, Op::Add) if ty.is_vector() && self.target.has_neon() => {
                let half =
                    user.splat(1).filter(|amount| (1..64).contains(amount)).map(|amount| 1 << (amount - 1));
                let exact = if user.op == Op::LShr { Flags::NUW } else { Flags::NSW };
                half.is_some() && half == operand.applied_constant() && operand.flags.contains(exact)
            }
            // `dup` takes a scalar.
            (Op::Shuffle, Op::Insert) => {
                operand.splat(2) == Some(0)
                    && user.operands[2].constant.is_some_and(|mask| mask.values().all(|lane| lane == 0))
            }
            _ => false,
        }
    }

    /// Whether the two bounds are those of a narrower type, which one instruction clamps to.
    fn saturates(&self, outer: &Operation<'_>, inner: &Operation<'_>) -> bool {
        let (Some(last), Some(first)) = (outer.applied_constant(), inner.applied_constant()) else {
            return false;
        };
        let (low, high) = if outer.op != Op::SMax { (first, last) } else { (last, first) };
        let ty = outer.ty;
        let is_range =
            high.wrapping_add(1).is_power_of_two() && (low == 0 || low == !high & low_bits(ty.width()));
        match ty.is_vector() {
            true => {
                let half = Type::int(ty.width() / 2).with_lanes(ty.lanes);
                let narrows = |fusion| self.listed(Form::Fusion(fusion), half);
                let plain = || {
                    self.variant(Op::Trunc, Variant::from_width(ty.width()), half) + self.plain(Op::SMin, ty)
                };
                let price = narrowing_bound(high, half.width()).filter(|_| is_range).and_then(narrows);
                price.is_some_and(|price| price.instructions <= plain().instructions)
            }
            false => is_range && ty.bits == 32 && self.table.architecture == Architecture::Arm,
        }
    }

    /// The row that prices the two together, and the type to read it at.
    fn fusion_of(
        &self,
        user: &Operation<'_>,
        position: usize,
        operand: &Operation<'_>,
    ) -> Option<(Fusion, Type)> {
        use Fusion::*;
        use Op::*;
        let ty = operand.ty;
        let (outer, inner) = (user.applied_constant(), operand.applied_constant());
        // Only one operand of an instruction can be shifted, and then the other is no immediate.
        let is_second = !user.has_constant() && (user.op.commutes() || position == 1);
        let doubles = operand.op.is_cast() && operand.operands[0].ty.width() * 2 == ty.width();
        let extends = doubles || !ty.is_vector() && operand.operands[0].ty.bits >= 8;
        let is_mask = |bits: Option<u128>| bits.is_some_and(|bits| bits.wrapping_add(1).is_power_of_two());
        let adds = user.op == Add || user.op == Or && user.flags.contains(Flags::DISJOINT);
        let scales =
            self.table.architecture != Architecture::X86_64 || inner.is_some_and(|amount| amount <= 3);
        let fusion = match (user.op, operand.op) {
            (Select, _) if position == 0 && !ty.is_vector() && !user.ty.is_vector() && !user.ty.is_bool() => {
                return match operand.op.signature() {
                    Signature::Compare => Some((CompareSelect, Type::int(user.ty.width()))),
                    Signature::FloatCompare => Some((FloatCompareSelect, operand.operands[1].ty)),
                    _ => None,
                };
            }
            (SExt, _) if operand.op.is_comparison() => return Some((CompareExtend, user.ty)),
            (Select, _) if ty.is_bool() => return None,
            (Select, Add) if inner == Some(1) => SelectIncrement,
            (Select, Xor) if inner == Some(low_bits(ty.width())) => SelectIncrement,
            (Select, Sub) if operand.splat(0) == Some(0) => SelectIncrement,
            (_, Shl) if adds && is_second && inner.is_some() && scales => AddShifted,
            (Add, LShr | AShr) if is_second && inner.is_some() => AddShiftedRight,
            (Sub, Shl | LShr | AShr) if is_second && inner.is_some() => SubShifted,
            (And | Or | Xor, Shl | LShr | AShr) if is_second && inner.is_some() => LogicShifted,
            (And, Xor) if is_second && inner == Some(low_bits(ty.width())) => AndNot,
            (Or, Xor) if is_second && inner == Some(low_bits(ty.width())) => OrNot,
            (And, LShr | AShr) if is_mask(outer) && inner.is_some() => MaskShifted,
            (Shl, And) if is_mask(inner) && outer.is_some() => ShiftMasked,
            (AShr | LShr, Shl) if outer.is_some() && inner.is_some() => SignField,
            (Add | Sub, ZExt | SExt) if is_second && extends => AddExtended,
            (Sub, ZExt | SExt) if doubles && ty.is_vector() => AddBothExtended,
            (Mul, ZExt | SExt) if doubles && widens(self.table.architecture, user) => MulBothExtended,
            (Shl, ZExt | SExt) if extends && outer.is_some() => ShiftExtended,
            (Add, Mul) if inner.is_none_or(|factor| factor.count_ones() > 2) => MulAdd,
            (Sub, Mul) if position == 1 && inner.is_none_or(|factor| factor.count_ones() > 2) => MulSub,
            (Sub, UMin | SMin)
                if position == 1
                    && ty.is_vector()
                    && matches!(
                        (user.operands[0].maker, operand.op),
                        (Some((UMax, _)), UMin) | (Some((SMax, _)), SMin)
                    ) =>
            {
                AbsoluteDifference
            }
            (Add, Add) if outer.is_some() != inner.is_some() => AddThree,
            (Eq | Ne, And) if outer == Some(0) => TestBits,
            (Trunc, _) if ty.is_vector() && user.ty.width() * 2 == ty.width() => {
                let fusion = match operand.op {
                    LShr | AShr if inner? <= user.ty.width().into() => NarrowShifted,
                    UMin if inner? == low_bits(user.ty.width()) => NarrowUnsigned,
                    SMin | SMax => narrowing_bound(inner?, user.ty.width())?,
                    _ => return None,
                };
                return Some((fusion, user.ty));
            }
            _ => return None,
        };
        Some((fusion, ty))
    }
}

/// The saturating truncation to `bits` of which `bound` is one end.
fn narrowing_bound(bound: u128, bits: u32) -> Option<Fusion> {
    match bound {
        _ if bits < 8 => None,
        _ if bound == 0 || bound == low_bits(bits) => Some(Fusion::NarrowSignedToUnsigned),
        _ if bound == int_max(bits) || bound == int_min(bits).wrapping_neg() & low_bits(2 * bits) => {
            Some(Fusion::NarrowSigned)
        }
        _ => None,
    }
}
