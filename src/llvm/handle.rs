//! Handles to LLVM's values, types and blocks, with the calls that eqfold makes on them.
//!
//! A handle is valid until its module is dropped or its instruction deleted. None leaves `llvm/`, and
//! none is kept past the deletion of dead code. A method's doc says what kind of value it must be called on.

use std::borrow::Cow;
use std::iter::successors;
use std::ptr::{self, NonNull};

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{
    LLVMAttributeFunctionIndex, LLVMBasicBlock, LLVMOpcode, LLVMTypeKind, LLVMValue, LLVMValueKind,
};
use smallvec::{SmallVec, smallvec};

use super::bridge::{self, Promises, Stride, Wide};
use crate::ir::Flags;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(NonNull<LLVMValue>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BasicBlock(NonNull<LLVMBasicBlock>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LlvmType(pub LLVMTypeRef);

fn text<'a>(start: *const std::ffi::c_char, length: usize) -> Cow<'a, str> {
    String::from_utf8_lossy(unsafe { bridge::borrow_bytes(start, length) })
}

impl Value {
    pub fn new(raw: LLVMValueRef) -> Option<Value> {
        NonNull::new(raw).map(Value)
    }

    /// For calls that always give a value.
    pub fn of(raw: LLVMValueRef) -> Value {
        Value::new(raw).expect("LLVM gives a value")
    }

    pub fn raw(self) -> LLVMValueRef {
        self.0.as_ptr()
    }

    pub fn kind(self) -> LLVMValueKind {
        unsafe { LLVMGetValueKind(self.raw()) }
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMValueKind::LLVMInstructionValueKind
    }

    pub fn is_expression(self) -> bool {
        self.kind() == LLVMValueKind::LLVMConstantExprValueKind
    }

    pub fn is_constant(self) -> bool {
        unsafe { LLVMIsConstant(self.raw()) != 0 }
    }

    pub fn is_poison(self) -> bool {
        self.kind() == LLVMValueKind::LLVMPoisonValueKind
    }

    pub fn is_undef(self) -> bool {
        self.kind() == LLVMValueKind::LLVMUndefValueValueKind
    }

    /// Whether it is a constant vector with a global or an expression in it.
    pub fn has_address_lanes(self) -> bool {
        let is_address = |lane: Value| lane.bits().is_none() && !lane.is_poison() && !lane.is_undef();
        self.kind() == LLVMValueKind::LLVMConstantVectorValueKind && self.operands().any(is_address)
    }

    pub fn ty(self) -> LlvmType {
        LlvmType(unsafe { LLVMTypeOf(self.raw()) })
    }

    pub fn name(self) -> String {
        let mut length = 0;
        text(unsafe { LLVMGetValueName2(self.raw(), &mut length) }, length).into_owned()
    }

    /// LLVM adds a number to a name that is taken.
    pub fn set_name(self, name: &str) {
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    pub fn text(self) -> String {
        unsafe { bridge::take_message(LLVMPrintValueToString(self.raw())) }
    }

    /// `None` unless it is an instruction or a constant expression.
    pub fn opcode(self) -> Option<LLVMOpcode> {
        match self.kind() {
            LLVMValueKind::LLVMInstructionValueKind => Some(unsafe { LLVMGetInstructionOpcode(self.raw()) }),
            LLVMValueKind::LLVMConstantExprValueKind => Some(unsafe { LLVMGetConstOpcode(self.raw()) }),
            _ => None,
        }
    }

    pub fn is(self, opcode: LLVMOpcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn flags(self) -> Flags {
        Flags::from_bits_retain(unsafe { bridge::eqfold_flags(self.raw()) })
    }

    pub fn promises(self) -> Promises {
        let mut promises = Promises::default();
        unsafe { bridge::eqfold_promises(self.raw(), &mut promises) };
        promises
    }

    pub fn has_fine_print(self) -> bool {
        unsafe { bridge::eqfold_has_fine_print(self.raw()) }
    }

    /// The bits in every lane of a number, a null pointer or a zero vector.
    pub fn bits(self) -> Option<u128> {
        let mut bits = Wide::default();
        unsafe { bridge::eqfold_constant_bits(self.raw(), &mut bits) }.then(|| bits.into())
    }

    /// A lane or a field, if it is a constant that has them.
    pub fn element(self, index: u32) -> Option<Value> {
        self.is_constant().then(|| Value::new(unsafe { LLVMGetAggregateElement(self.raw(), index) }))?
    }

    /// Once for each use. Not for constants, which have no list of them.
    pub fn users(self) -> impl Iterator<Item = Value> {
        let first = NonNull::new(unsafe { LLVMGetFirstUse(self.raw()) });
        successors(first, |at| NonNull::new(unsafe { LLVMGetNextUse(at.as_ptr()) }))
            .map(|at| Value::of(unsafe { LLVMGetUser(at.as_ptr()) }))
    }

    pub fn replace_with(self, other: Value) {
        unsafe { LLVMReplaceAllUsesWith(self.raw(), other.raw()) }
    }
}

/// On instructions and constant expressions.
impl Value {
    pub fn operand_count(self) -> u32 {
        unsafe { LLVMGetNumOperands(self.raw()) as u32 }
    }

    pub fn operand(self, index: u32) -> Value {
        Value::of(unsafe { LLVMGetOperand(self.raw(), index) })
    }

    pub fn operands(self) -> impl ExactSizeIterator<Item = Value> {
        (0..self.operand_count()).map(move |index| self.operand(index))
    }

    /// The id of the intrinsic that it calls.
    pub fn intrinsic(self) -> Option<u32> {
        let callee = self.is(LLVMOpcode::LLVMCall).then(|| unsafe { LLVMGetCalledValue(self.raw()) })?;
        Some(unsafe { LLVMGetIntrinsicID(callee) }).filter(|&id| id != 0)
    }

    /// On a call. `largest` is the largest result that the callee can give.
    pub fn adds_poison(self, largest: Option<Value>) -> bool {
        unsafe { bridge::eqfold_call_adds_poison(self.raw(), largest.map_or(ptr::null_mut(), Value::raw)) }
    }

    /// On an `icmp`.
    pub fn int_predicate(self) -> llvm_sys::LLVMIntPredicate {
        unsafe { LLVMGetICmpPredicate(self.raw()) }
    }

    /// On an `fcmp`.
    pub fn float_predicate(self) -> u32 {
        unsafe { LLVMGetFCmpPredicate(self.raw()) as u32 }
    }

    /// On a `shufflevector` instruction.
    pub fn mask(self) -> impl ExactSizeIterator<Item = Option<usize>> {
        let lanes = 0..unsafe { LLVMGetNumMaskElements(self.raw()) };
        lanes.map(move |lane| unsafe { LLVMGetMaskValue(self.raw(), lane) }.try_into().ok())
    }

    /// On an `extractvalue` or an `insertvalue`.
    pub fn indices<'a>(self) -> &'a [u32] {
        unsafe {
            std::slice::from_raw_parts(LLVMGetIndices(self.raw()), LLVMGetNumIndices(self.raw()) as usize)
        }
    }

    /// On a `getelementptr`.
    pub fn strides(self, module: LLVMModuleRef) -> Option<SmallVec<[Stride; 4]>> {
        let mut strides = smallvec![Stride::default(); self.operand_count() as usize - 1];
        unsafe { bridge::eqfold_gep_strides(self.raw(), module, strides.as_mut_ptr()) }.then_some(strides)
    }
}

/// On instructions.
impl Value {
    pub fn set_operand(self, index: u32, value: Value) {
        unsafe { LLVMSetOperand(self.raw(), index, value.raw()) }
    }

    pub fn next_instruction(self) -> Option<Value> {
        Value::new(unsafe { LLVMGetNextInstruction(self.raw()) })
    }

    pub fn block(self) -> BasicBlock {
        BasicBlock::of(unsafe { LLVMGetInstructionParent(self.raw()) })
    }

    /// Whether an instruction has branch weights.
    pub fn has_weights(self) -> bool {
        const PROFILE_KIND: u32 = 2;
        !unsafe { LLVMGetMetadata(self.raw(), PROFILE_KIND) }.is_null()
    }

    /// Has a conditional branch go the same ways on the `opposite` of its condition.
    pub fn swap_targets(self, opposite: Value) {
        unsafe {
            let [first, second] = [0, 1].map(|index| LLVMGetSuccessor(self.raw(), index));
            LLVMSetSuccessor(self.raw(), 0, second);
            LLVMSetSuccessor(self.raw(), 1, first);
            LLVMSetCondition(self.raw(), opposite.raw());
        }
    }

    /// On a phi.
    pub fn incoming_block(self, index: u32) -> BasicBlock {
        BasicBlock::of(unsafe { LLVMGetIncomingBlock(self.raw(), index) })
    }

    /// On a switch. The first case is successor 1.
    pub fn case_value(self, successor: u32) -> Value {
        Value::of(unsafe { LLVMGetSwitchCaseValue(self.raw(), successor) })
    }

    /// On a terminator.
    pub fn successor(self, index: u32) -> Option<BasicBlock> {
        (index < unsafe { LLVMGetNumSuccessors(self.raw()) })
            .then(|| BasicBlock::of(unsafe { LLVMGetSuccessor(self.raw(), index) }))
    }

    /// The file, line and column of its source.
    pub fn location(self) -> Option<(String, u32, u32)> {
        let (line, mut length) = (unsafe { LLVMGetDebugLocLine(self.raw()) }, 0);
        let file = text(unsafe { LLVMGetDebugLocFilename(self.raw(), &mut length) }, length as usize);
        (line != 0).then(|| (file.into_owned(), line, unsafe { LLVMGetDebugLocColumn(self.raw()) }))
    }
}

/// On functions.
impl Value {
    pub fn module(self) -> LLVMModuleRef {
        unsafe { LLVMGetGlobalParent(self.raw()) }
    }

    pub fn blocks(self) -> impl Iterator<Item = BasicBlock> {
        let first = NonNull::new(unsafe { LLVMGetFirstBasicBlock(self.raw()) });
        successors(first, |block| NonNull::new(unsafe { LLVMGetNextBasicBlock(block.as_ptr()) }))
            .map(BasicBlock)
    }

    pub fn block_count(self) -> usize {
        unsafe { LLVMCountBasicBlocks(self.raw()) as usize }
    }

    pub fn instruction_count(self) -> usize {
        unsafe { bridge::eqfold_instruction_count(self.raw()) as usize }
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..unsafe { LLVMCountParams(self.raw()) })
            .map(move |index| Value::of(unsafe { LLVMGetParam(self.raw(), index) }))
    }

    pub fn has_attribute(self, kind: AttributeKind) -> bool {
        !unsafe { LLVMGetEnumAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, kind.0) }.is_null()
    }

    /// The value of a string attribute, or nothing.
    pub fn attribute<'a>(self, key: &str) -> Cow<'a, str> {
        self.string_attribute(key).unwrap_or_default()
    }

    pub fn string_attribute<'a>(self, key: &str) -> Option<Cow<'a, str>> {
        let (key, key_length) = (key.as_ptr().cast(), key.len() as u32);
        let found =
            unsafe { LLVMGetStringAttributeAtIndex(self.raw(), LLVMAttributeFunctionIndex, key, key_length) };
        if found.is_null() {
            return None;
        }
        let mut length = 0;
        Some(text(unsafe { LLVMGetStringAttributeValue(found, &mut length) }, length as usize))
    }

    pub fn flushes_denormals(self) -> bool {
        unsafe { bridge::eqfold_flushes_denormals(self.raw()) }
    }
}

#[derive(Clone, Copy)]
pub struct AttributeKind(pub u32);

impl AttributeKind {
    pub fn named(name: &str) -> AttributeKind {
        AttributeKind(unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) })
    }
}

/// The id of the intrinsic `llvm.{name}`.
pub fn intrinsic_id(name: &str) -> u32 {
    let name = format!("llvm.{name}");
    unsafe { LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()) }
}

impl BasicBlock {
    fn of(raw: LLVMBasicBlockRef) -> BasicBlock {
        BasicBlock(NonNull::new(raw).expect("LLVM gives a block"))
    }

    pub fn raw(self) -> LLVMBasicBlockRef {
        self.0.as_ptr()
    }

    pub fn as_value(self) -> Value {
        Value::of(unsafe { LLVMBasicBlockAsValue(self.raw()) })
    }

    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let first = Value::new(unsafe { LLVMGetFirstInstruction(self.raw()) });
        successors(first, |at| at.next_instruction())
    }

    /// Once for each edge.
    pub fn predecessors(self) -> impl Iterator<Item = BasicBlock> {
        let terminators = self.as_value().users().filter(|user| user.is_instruction());
        terminators.map(Value::block)
    }

    pub fn terminator(self) -> Value {
        Value::of(unsafe { LLVMGetBasicBlockTerminator(self.raw()) })
    }
}

impl LlvmType {
    pub fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.0) }
    }
}
