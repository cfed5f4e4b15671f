//! Fresh instructions for the nodes of a term.

use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::core::{
    LLVMAddIncoming, LLVMBuildPhi, LLVMCreateBuilderInContext, LLVMDisposeBuilder, LLVMPositionBuilderBefore,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bridge;
use super::handle::{BasicBlock, LlvmType, Value, intrinsic_id};
use super::lookup::architecture_at;
use super::spelling::{PREDICATES, flag_argument, plain_opcode};
use super::types::Context;
use crate::idiom::recognize;
use crate::ir::{Constant, Flags, Id, Op, Signature, Term, Type};

/// Adds instructions just before one, with its debug location.
pub struct Builder<'a> {
    before: Value,
    context: Context,
    /// Every instruction made, in order.
    fresh: &'a mut Vec<Value>,
    /// Instructions that stand earlier in the block, to be used again. New ones join them.
    earlier: Option<&'a mut Instructions>,
}

/// Instructions by their operation, flags, type and operands.
pub type Instructions = FxHashMap<(Op, Flags, Type, SmallVec<[Value; 3]>), Value>;

impl<'a> Builder<'a> {
    pub fn new(before: Value, fresh: &'a mut Vec<Value>) -> Builder<'a> {
        Builder { before, context: Context::of(before), fresh, earlier: None }
    }

    pub fn sharing(self, earlier: &'a mut Instructions) -> Builder<'a> {
        Builder { earlier: Some(earlier), ..self }
    }

    /// The value of the term's root. `input` gives the value of an input's number.
    pub fn term(&mut self, term: &Term, input: impl Fn(usize) -> Value) -> Value {
        self.nodes(term, &term.cone([term.root()]), input).pop().flatten().expect("a term has a root")
    }

    /// The value of each node that is `needed`.
    pub fn nodes(
        &mut self,
        term: &Term,
        needed: &[bool],
        input: impl Fn(usize) -> Value,
    ) -> Vec<Option<Value>> {
        let mut values: Vec<Option<Value>> = Vec::with_capacity(term.len());
        for ((id, node), needed) in term.iter().zip(needed) {
            let args = node.args().iter().filter_map(|&arg| values[usize::from(arg)]).collect();
            values.push(needed.then(|| match term.constant(id) {
                Some(constant) => self.context.constant(constant),
                None if node.op == Op::Input => input(node.number()),
                None if node.op == Op::Fused => self.fused(term, node.arg(0), &values),
                None => self.shared_node(term, id, args),
            }));
        }
        values
    }

    /// The call for the idiom that ends in `root`. Its own instructions are left to die.
    fn fused(&mut self, term: &Term, root: Id, values: &[Option<Value>]) -> Value {
        let idiom = architecture_at(self.before)
            .and_then(|on| recognize(on, term, root, &|_| true))
            .expect("only idioms are fused");
        let wide = term[idiom.operands[0]].ty;
        let shift = idiom
            .shift
            .map(|by| self.context.constant(&Constant::splat(wide, u128::from(by).wrapping_neg())));
        let args: Vec<Value> =
            idiom.operands.iter().filter_map(|&id| values[usize::from(id)]).chain(shift).collect();
        self.instruction(
            LLVMCall,
            intrinsic_id(&idiom.intrinsic),
            Flags::NONE,
            self.context.ty(term[root].ty),
            &args,
        )
    }

    fn shared_node(&mut self, term: &Term, id: Id, args: SmallVec<[Value; 3]>) -> Value {
        let key = (term[id].op, term[id].flags, term[id].ty, args.clone());
        let known = self.earlier.as_ref().and_then(|earlier| earlier.get(&key).copied());
        known.unwrap_or_else(|| {
            let value = self.node(term, id, args);
            self.earlier.as_mut().map(|earlier| earlier.insert(key, value));
            value
        })
    }

    fn node(&mut self, term: &Term, id: Id, mut args: SmallVec<[Value; 3]>) -> Value {
        let node = &term[id];
        let (op, flags, ty) = (node.op, node.flags, self.context.ty(node.ty));
        let immediate = op.immediate().and_then(|operand| term.constant(node.arg(operand)));
        let bits = immediate.and_then(Constant::as_splat).unwrap_or(0);
        // LLVM's passes expect a constant on the right.
        let swap = (op.commutes() || op.is_comparison()) && args[0].is_constant() && !args[1].is_constant();
        if swap {
            args.swap(0, 1);
        }
        if let Some(opcode) = plain_opcode(op) {
            return self.instruction(opcode, 0, flags, ty, &args);
        }
        if let Some(&(_, straight, swapped)) = PREDICATES.iter().find(|row| row.0 == op) {
            return self.instruction(
                LLVMICmp,
                if swap { swapped } else { straight } as u32,
                flags,
                ty,
                &args,
            );
        }
        match op {
            Op::Hedge => args[0],
            Op::Freeze => self.freeze(args[0]),
            Op::FCmp => self.instruction(LLVMFCmp, bits as u32, flags, ty, &args[1..]),
            Op::PtrAdd => self.instruction(LLVMGetElementPtr, 0, flags, self.context.bytes(1), &args),
            Op::Gep => {
                self.instruction(LLVMGetElementPtr, 0, flags, self.context.bytes(bits as u64), &args[..2])
            }
            Op::Lookup | Op::LookupInto => {
                super::lookup::build(self, self.before, op, &args, immediate.expect("indices are constant"))
            }
            Op::Shuffle => {
                let sources = 2 * term[node.arg(0)].ty.lane_count() as u128;
                let lanes = immediate.expect("a mask is a constant").lanes();
                let mask =
                    Constant::mask(lanes.map(|lane| lane.filter(|&at| at < sources).map(|at| at as usize)));
                args[2] = self.context.constant(&mask);
                self.instruction(LLVMShuffleVector, 0, flags, ty, &args)
            }
            _ => {
                let callee = intrinsic_id(op.intrinsic().expect("any other operation is an intrinsic"));
                if op.signature() == Signature::Overflow {
                    let pair = self.context.with_overflow(term[node.arg(0)].ty);
                    let call = self.instruction(LLVMCall, callee, flags, pair, &args);
                    return self.instruction(LLVMExtractValue, 1, flags, ty, &[call]);
                }
                let promised = flag_argument(op).map(|flag| flags.contains(flag).into());
                args.extend(promised.map(|promised| self.context.scalar(Type::BOOL, Some(promised))));
                self.instruction(LLVMCall, callee, flags, ty, &args)
            }
        }
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.instruction(LLVMFreeze, 0, Flags::NONE, value.ty(), &[value])
    }

    pub fn phi(&mut self, ty: LlvmType, incoming: impl Iterator<Item = (BasicBlock, Value)>) -> Value {
        let (mut blocks, mut values): (Vec<_>, Vec<_>) =
            incoming.map(|(block, value)| (block.raw(), value.raw())).unzip();
        let phi = Value::of(unsafe {
            let builder = LLVMCreateBuilderInContext(self.context.raw());
            LLVMPositionBuilderBefore(builder, self.before.raw());
            let phi = LLVMBuildPhi(builder, ty.0, c"".as_ptr());
            LLVMAddIncoming(phi, values.as_mut_ptr(), blocks.as_mut_ptr(), blocks.len() as u32);
            LLVMDisposeBuilder(builder);
            phi
        });
        self.fresh.push(phi);
        phi
    }

    /// See [`bridge::eqfold_create`].
    pub fn instruction(
        &mut self,
        opcode: LLVMOpcode,
        detail: u32,
        flags: Flags,
        ty: LlvmType,
        args: &[Value],
    ) -> Value {
        let (before, first) = (self.before.raw(), args.as_ptr().cast());
        let made = Value::of(unsafe {
            bridge::eqfold_create(before, opcode, detail, flags.bits(), ty.0, first, args.len())
        });
        self.fresh.push(made);
        made
    }
}

/// `value` as one constant expression, if it and all the instructions in `fresh` that it needs can be one.
pub fn as_constant(value: Value, fresh: &[Value]) -> Option<Value> {
    let mut constants: Vec<Option<Value>> = Vec::new();
    let lookup = |constants: &[Option<Value>], value: Value| match value.is_constant() {
        true => Some(value),
        false => *constants.get(fresh.iter().position(|&made| made == value)?)?,
    };
    for &made in fresh {
        let args: Option<Vec<_>> = made.operands().map(|operand| lookup(&constants, operand)).collect();
        constants.push(args.and_then(|args| {
            Value::new(unsafe { bridge::eqfold_as_expression(made.raw(), args.as_ptr().cast()) })
        }));
    }
    lookup(&constants, value)
}
