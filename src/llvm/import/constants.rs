//! Constant operands that are not plain numbers: those with `undef` lanes, and vectors of addresses.

use llvm_sys::LLVMOpcode::{self, *};

use super::Importer;
use crate::ir::function::{Edit, Origin};
use crate::ir::{Constant, Id, Node, Op, Type, low_bits};
use crate::llvm::handle::Value;
use crate::llvm::types::import_constant;

/// A longer vector of addresses is an input.
const MAX_ADDRESS_LANES: u16 = 8;

/// An operand with `undef` in it, and the constant that it was imported as.
/// Whatever is concluded from that holds once the operand has been replaced.
pub struct Filled {
    pub user: Value,
    pub operand: u32,
    pub constant: Id,
}

impl Importer<'_> {
    /// An operand of a node. Where it has `undef` lanes, they are given values.
    pub(super) fn node_operand(&mut self, user: Value, operand: u32) -> Option<Id> {
        let value = user.operand(operand);
        let function = &self.snapshot.function;
        if let Some(&id) = self.tables.ids.get(&value)
            && (function.info(id).origin != Origin::Outside || function.values[id].op == Op::Const)
        {
            return Some(id);
        }
        let may_fill = value.is_constant() && user.is_instruction() && value.bits().is_none();
        let Some(filled) = may_fill.then(|| self.fill(user, operand)).flatten() else {
            return self.operand(user, operand);
        };
        let constant = self.constant(filled, value);
        self.snapshot.filled.push(Filled { user, operand, constant });
        Some(constant)
    }

    fn fill(&mut self, user: Value, operand: u32) -> Option<Constant> {
        let (value, opcode) = (user.operand(operand), user.opcode()?);
        let ty = self.type_of(value)?;
        if value.is_undef() {
            if opcode == LLVMSelect
                && operand > 0
                && let Some(other_arm) = import_constant(user.operand(3 - operand), ty)
            {
                return Some(other_arm.filled());
            }
            let only_moves = matches!(opcode, LLVMInsertElement | LLVMShuffleVector | LLVMSelect);
            let is_index = is_index(opcode, operand);
            // Lanes that nobody has set are cheaper left as they are, unless all folds away.
            let is_worthwhile = is_index || !only_moves || user.operands().all(Value::is_constant);
            return is_worthwhile
                .then(|| Constant::splat(ty, if is_index { low_bits(ty.width()) } else { 0 }));
        }
        let lanes: Vec<Value> =
            (0..ty.lanes.into()).map(|index| value.element(index)).collect::<Option<_>>()?;
        let filler = lanes.iter().find_map(|lane| lane.bits()).unwrap_or(0);
        let bits = |lane: &Value| match lane.bits() {
            None if lane.is_undef() => Some(Some(filler)),
            None => lane.is_poison().then_some(None),
            bits => Some(bits),
        };
        let has_undef = lanes.iter().any(|lane| lane.is_undef());
        Some(Constant::from_lanes(
            ty,
            has_undef.then(|| lanes.iter().map(bits).collect::<Option<Vec<_>>>())??,
        ))
    }

    /// A select between a variable and `undef` is that variable, frozen if it may be poison.
    pub(super) fn fold_undef_arm(&mut self, select: Value, root: Id) -> Option<()> {
        let function = &self.snapshot.function;
        let arm =
            (1..3).find(|&arm| select.operand(3 - arm).is_undef() && !select.operand(arm).is_constant())?;
        // Undef may become any address, but not a pointer into an object.
        let value = Some(function.values[root]).filter(|node| !node.ty.is_ptr())?.arg(arm as usize);
        let frozen = Vec::from_iter((!function.info(value).well_defined).then_some(value));
        self.snapshot.folds.push(Edit { frozen, ..self.forward(root, value) });
        Some(())
    }

    /// A constant vector with addresses or expressions in it, as an insert for each lane.
    pub(super) fn addresses(&mut self, vector: Value, ty: Type) -> Option<Id> {
        (ty.lanes <= MAX_ADDRESS_LANES && self.expression_budget >= ty.lanes.into()).then_some(())?;
        self.expression_budget -= u32::from(ty.lanes);
        let lanes: Vec<Id> =
            (0..ty.lanes.into()).map(|lane| self.operand(vector, lane)).collect::<Option<_>>()?;
        let empty = self.constant(Constant::poison(ty), vector);
        Some(
            lanes
                .iter()
                .zip(0..)
                .fold(empty, |so_far, (&lane, index)| self.insert(so_far, lane, index, vector)),
        )
    }

    /// A part of `value` that has `scalar` in each of so many lanes.
    pub(super) fn splat(&mut self, scalar: Id, lanes: u16, value: Value) -> Id {
        let ty = self.snapshot.function.values[scalar].ty.with_lanes(lanes);
        let empty = self.constant(Constant::poison(ty), value);
        let first = self.insert(empty, scalar, 0, value);
        let mask = self.constant(Constant::splat(Type::int(32).with_lanes(lanes), 0), value);
        self.push(Node::new(Op::Shuffle, ty, &[first, empty, mask]), value)
    }

    fn insert(&mut self, vector: Id, scalar: Id, index: u128, value: Value) -> Id {
        let index = self.constant(Constant::splat(Type::int(64), index), value);
        self.push(
            Node::new(Op::Insert, self.snapshot.function.values[vector].ty, &[vector, scalar, index]),
            value,
        )
    }
}

/// Whether a large value for this operand makes the result poison.
fn is_index(opcode: LLVMOpcode, operand: u32) -> bool {
    matches!(
        (opcode, operand),
        (LLVMInsertElement, 2) | (LLVMExtractElement | LLVMShl | LLVMLShr | LLVMAShr, 1)
    )
}
