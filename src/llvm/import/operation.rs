//! Pure instructions and constant expressions as nodes.

use llvm_sys::LLVMOpcode::{self, *};
use smallvec::SmallVec;

use super::Importer;
use crate::ir::{Constant, Flags, Id, Node, Op, Signature, Type};
use crate::llvm::handle::Value;
use crate::llvm::spelling::{PREDICATES, flag_argument, intrinsic_op, plain_op, sees_denormals, wrapping_op};
use crate::llvm::types::{Context, sees_only_address};

type Operands = SmallVec<[Id; 3]>;

impl Importer<'_> {
    /// The last of the nodes that compute `value`, or `None` if eqfold does not understand it.
    pub(super) fn operation(&mut self, value: Value, opcode: LLVMOpcode, ty: Type) -> Option<Id> {
        let (op, args) = match opcode {
            LLVMGetElementPtr => return self.gep(value, ty),
            LLVMCall => return self.call(value, ty).or_else(|| self.lookup(value, ty)),
            LLVMExtractValue => return self.overflow_field(value, ty),
            LLVMICmp => {
                let predicate = value.int_predicate();
                let &(op, straight, _) = PREDICATES.iter().find(|row| [row.1, row.2].contains(&predicate))?;
                let mut args = self.operands(value, op, 2)?;
                args.swap(0, usize::from(predicate != straight));
                (op, args)
            }
            LLVMFCmp => {
                let mut args = self.operands(value, Op::FCmp, 2)?;
                args.insert(
                    0,
                    self.constant(Constant::splat(Type::int(4), value.float_predicate().into()), value),
                );
                (Op::FCmp, args)
            }
            LLVMShuffleVector => {
                let mut args = self.operands(value, Op::Shuffle, 2)?;
                args.push(self.constant(Constant::mask(value.mask()), value));
                (Op::Shuffle, args)
            }
            _ => {
                let op = plain_op(opcode)?;
                let from = self.type_of(value.operand(0))?;
                sees_only_address(op, from, ty, self.module).then_some(())?;
                (op, self.operands(value, op, op.arity())?)
            }
        };
        Some(self.push(Node::new(op, ty, &args).with_flags(value.flags()), value))
    }

    /// The first `count` operands, if `value` means no more than `op` on them.
    pub(super) fn operands(&mut self, value: Value, op: Op, count: usize) -> Option<Operands> {
        self.understands(value, op, count).then_some(())?;
        let mut operands = Operands::new();
        for index in 0..count as u32 {
            operands.push(self.node_operand(value, index)?);
        }
        Some(operands)
    }

    /// Asked before anything is imported, so that nothing is left over.
    pub(super) fn understands(&mut self, value: Value, op: Op, count: usize) -> bool {
        // All other operations have operands of their result's type, or of a part of it.
        let types_differ =
            !matches!(op.signature(), Signature::Int(_) | Signature::Float(_) | Signature::Select);
        !(value.has_fine_print() || self.snapshot.flushes_denormals && sees_denormals(op))
            && (!types_differ || value.operands().take(count).all(|operand| self.type_of(operand).is_some()))
    }

    fn call(&mut self, call: Value, ty: Type) -> Option<Id> {
        let op = intrinsic_op(call.intrinsic()?)?;
        let args = self.operands(call, op, op.arity())?;
        let promised = flag_argument(op).filter(|_| call.operand(1).bits() == Some(1));
        let flags = promised.unwrap_or(call.flags());
        let id = self.push(Node::new(op, ty, &args).with_flags(flags), call);
        // LLVM gives each bit count the range that it has anyway.
        let largest = matches!(op, Op::Ctpop | Op::Ctlz | Op::Cttz).then(|| {
            let most = ty.width() - u32::from(flags.contains(Flags::NONZERO));
            Context::of(call).scalar(ty.scalar(), Some(most.into()))
        });
        Some(if call.adds_poison(largest) { self.hedge(id, call) } else { id })
    }

    pub(super) fn hedge(&mut self, id: Id, value: Value) -> Id {
        self.push(Node::hedge(self.snapshot.function.values[id].ty, id, self.snapshot.values.len()), value)
    }

    fn overflow_op(&mut self, call: Value) -> Option<Op> {
        let op = intrinsic_op(call.intrinsic()?).filter(|op| op.signature() == Signature::Overflow)?;
        (self.understands(call, op, 2) && !call.adds_poison(None)).then_some(op)
    }

    fn overflow_field(&mut self, extract: Value, ty: Type) -> Option<Id> {
        let call = extract.operand(0);
        let op = self.overflow_op(call)?;
        let args = self.operands(call, op, 2)?;
        let op = if extract.indices() == [0] { wrapping_op(op)? } else { op };
        Some(self.push(Node::new(op, ty, &args), extract))
    }

    /// Whether the nodes of its fields account for all that `call` uses.
    pub(super) fn is_taken_apart(&mut self, call: Value) -> bool {
        self.overflow_op(call).is_some() && call.users().all(|user| user.is(LLVMExtractValue))
    }
}
