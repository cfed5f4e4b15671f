//! A `getelementptr` as a chain of byte offsets.
//!
//! The chain is never more poisonous than the instruction. Where it may be less so, a hedge stands on top.

use smallvec::SmallVec;

use super::Importer;
use crate::ir::{Constant, Flags, Id, Node, Op, Type, int_max, to_signed};
use crate::llvm::bridge::Stride;
use crate::llvm::handle::Value;
use crate::llvm::types::import_constant;

#[derive(Clone, Copy)]
enum Step {
    Bytes(i128),
    /// An operand's number, and what it is multiplied by.
    Scaled(u32, u64),
}

impl Importer<'_> {
    pub(super) fn gep(&mut self, gep: Value, ty: Type) -> Option<Id> {
        if !self.understands(gep, Op::Gep, usize::MAX) {
            return None;
        }
        let flags = gep.flags();
        let (steps, skipped_check) = self.steps(gep, ty, flags)?;
        let offset = Type::int(ty.width());
        let mut at = self.in_each_lane(gep, 0, ty.lanes)?;
        for &step in &steps {
            let node = match step {
                Step::Bytes(bytes) => {
                    let bytes = self.offset(Constant::splat(offset.with_lanes(ty.lanes), bytes as u128), gep);
                    Node::new(Op::PtrAdd, ty, &[at, bytes])
                }
                Step::Scaled(operand, stride) => {
                    let index = self.in_each_lane(gep, operand, ty.lanes)?;
                    if stride == 1 && self.snapshot.function.values[index].ty.bits == ty.bits {
                        Node::new(Op::PtrAdd, ty, &[at, index])
                    } else {
                        let stride = self.offset(Constant::splat(offset, stride.into()), gep);
                        Node::new(Op::Gep, ty, &[at, index, stride])
                    }
                }
            };
            at = self.push(node.with_flags(flags), gep);
        }
        // `nusw` also promises that the offsets' sum does not wrap, which staying in one object implies.
        let unchecked_sum =
            steps.len() > 1 && flags.contains(Flags::NUSW) && !flags.contains(Flags::INBOUNDS);
        Some(if unchecked_sum || skipped_check { self.hedge(at, gep) } else { at })
    }

    fn offset(&mut self, bytes: Constant, gep: Value) -> Id {
        self.tables.offsets.get(&bytes).copied().unwrap_or_else(|| {
            let id = self.constant(bytes.clone(), gep);
            self.tables.offsets.insert(bytes, id);
            id
        })
    }

    /// A scalar operand of a vector `getelementptr` serves each lane.
    fn in_each_lane(&mut self, gep: Value, operand: u32, lanes: u16) -> Option<Id> {
        let id = if operand == 0 { self.operand(gep, 0) } else { self.node_operand(gep, operand) }?;
        Some(if self.snapshot.function.values[id].ty.lanes == lanes {
            id
        } else {
            self.splat(id, lanes, gep)
        })
    }

    /// At least one step, and whether the instruction checks its base's bounds where the steps may not.
    fn steps(&mut self, gep: Value, ty: Type, flags: Flags) -> Option<(SmallVec<[Step; 4]>, bool)> {
        let largest = int_max(ty.width()) as i128;
        let fits = |bytes: &i128| (-largest - 1..=largest).contains(bytes);
        let mut steps = SmallVec::<[Step; 4]>::new();
        let mut moves_by_nothing = false;
        for (Stride { bytes, is_field }, operand) in gep.strides(self.module)?.into_iter().zip(1..) {
            let (index, size) = (gep.operand(operand), Some(i128::from(bytes)).filter(fits)?);
            let index_type = self.type_of(index)?;
            let count = index.is_constant().then(|| import_constant(index, index_type)?.as_splat()).flatten();
            let count = count.map(|count| to_signed(count, index_type.width())).filter(fits);
            // A negative count is a huge one to `nuw`, and its product wraps.
            let plain = |&count: &i128| count >= 0 || !flags.contains(Flags::NUW);
            let offset = if is_field {
                Some(size)
            } else {
                count.filter(plain).and_then(|count| count.checked_mul(size))
            };
            match (offset.filter(fits), steps.last_mut()) {
                (Some(0), _) => moves_by_nothing |= count != Some(0),
                (Some(offset), Some(Step::Bytes(sum)))
                    if (flags.is_empty() || *sum > 0 && offset > 0)
                        && sum.checked_add(offset).is_some_and(|sum| fits(&sum)) =>
                {
                    *sum += offset
                }
                (Some(offset), _) => steps.push(Step::Bytes(offset)),
                (None, _) => steps.push(Step::Scaled(operand, bytes)),
            }
        }
        if steps.is_empty() {
            steps.push(Step::Bytes(0));
        }
        Some((steps, moves_by_nothing && !flags.is_empty()))
    }
}
