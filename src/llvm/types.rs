//! Types and constants, from LLVM's to eqfold's and back.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMPointerSizeForAS};

use super::bridge;
use super::handle::{LlvmType, Value};
use crate::ir::{Constant, Kind, Op, Type};

/// `None` for a type that eqfold does not know.
pub fn import_type(ty: LlvmType, module: LLVMModuleRef, null_is_valid: bool) -> Option<Type> {
    let sized = |kind, bits| (1..=Type::MAX_BITS).contains(&bits).then(|| Type::scalar_of(kind, bits));
    match ty.kind() {
        LLVMIntegerTypeKind => sized(Kind::Int, unsafe { LLVMGetIntTypeWidth(ty.0) }),
        LLVMHalfTypeKind => sized(Kind::Float, 16),
        LLVMFloatTypeKind => sized(Kind::Float, 32),
        LLVMDoubleTypeKind => sized(Kind::Float, 64),
        LLVMBFloatTypeKind => sized(Kind::BFloat, 16),
        LLVMPointerTypeKind => {
            let space = unsafe { LLVMGetPointerAddressSpace(ty.0) };
            let kind = if space != 0 || null_is_valid { Kind::NullablePtr } else { Kind::Ptr };
            let pointer = sized(kind, unsafe { bridge::eqfold_pointer_bits(module, space) })?;
            Some(Type { space: space.try_into().ok()?, ..pointer })
        }
        LLVMVectorTypeKind => {
            let lanes = Some(unsafe { LLVMGetVectorSize(ty.0) }).filter(|&lanes| lanes <= Type::MAX_LANES)?;
            let lane = import_type(LlvmType(unsafe { LLVMGetElementType(ty.0) }), module, null_is_valid)?;
            Some(lane.with_lanes(lanes as u16))
        }
        _ => None,
    }
}

/// Whether an operation leaves alone the bits that a pointer may have beyond its address.
pub fn sees_only_address(op: Op, from: Type, to: Type, module: LLVMModuleRef) -> bool {
    let is_plain = |pointer: Type| {
        pointer.width()
            == 8 * unsafe { LLVMPointerSizeForAS(LLVMGetModuleDataLayout(module), pointer.space.into()) }
    };
    match op {
        Op::PtrToInt => to.bits <= from.bits || is_plain(from),
        Op::IntToPtr => is_plain(to),
        _ => true,
    }
}

/// `None` unless each lane is a number, null or poison.
pub fn import_constant(value: Value, ty: Type) -> Option<Constant> {
    if let Some(bits) = value.bits() {
        return Some(Constant::splat(ty, bits));
    }
    if value.is_poison() {
        return Some(Constant::poison(ty));
    }
    let lane = |index| {
        let lane = value.element(index)?;
        if lane.is_poison() { Some(None) } else { lane.bits().map(Some) }
    };
    let lanes: Vec<_> = (0..ty.lanes.into()).map(lane).collect::<Option<_>>()?;
    ty.is_vector().then(|| Constant::from_lanes(ty, lanes))
}

/// Makes LLVM's types and constants.
#[derive(Clone, Copy)]
pub struct Context(LLVMContextRef);

impl Context {
    pub fn of(value: Value) -> Context {
        Context(unsafe { LLVMGetTypeContext(value.ty().0) })
    }

    pub fn raw(self) -> LLVMContextRef {
        self.0
    }

    pub fn ty(self, ty: Type) -> LlvmType {
        LlvmType(unsafe {
            let lane = match (ty.kind, ty.bits) {
                (Kind::Int, _) => LLVMIntTypeInContext(self.0, ty.width()),
                (Kind::Float, 16) => LLVMHalfTypeInContext(self.0),
                (Kind::Float, 32) => LLVMFloatTypeInContext(self.0),
                (Kind::Float, _) => LLVMDoubleTypeInContext(self.0),
                (Kind::BFloat, _) => LLVMBFloatTypeInContext(self.0),
                (Kind::Ptr | Kind::NullablePtr, _) => LLVMPointerTypeInContext(self.0, ty.space.into()),
            };
            if ty.is_vector() { LLVMVectorType(lane, ty.lanes.into()) } else { lane }
        })
    }

    /// A type of this size, for a `getelementptr` to step over.
    pub fn bytes(self, count: u64) -> LlvmType {
        let byte = self.ty(Type::int(8));
        if count == 1 { byte } else { LlvmType(unsafe { LLVMArrayType2(byte.0, count) }) }
    }

    /// The result of `llvm.*.with.overflow` on operands of type `ty`.
    pub fn with_overflow(self, ty: Type) -> LlvmType {
        let mut fields = [self.ty(ty).0, self.ty(ty.condition()).0];
        LlvmType(unsafe { LLVMStructTypeInContext(self.0, fields.as_mut_ptr(), 2, 0) })
    }

    pub fn constant(self, constant: &Constant) -> Value {
        let ty = constant.ty();
        if !ty.is_vector() {
            return self.scalar(ty, constant.lane(0));
        }
        let mut lanes: Vec<_> = constant.lanes().map(|lane| self.scalar(ty.scalar(), lane).raw()).collect();
        Value::of(unsafe { LLVMConstVector(lanes.as_mut_ptr(), lanes.len() as u32) })
    }

    pub fn scalar(self, ty: Type, bits: Option<u128>) -> Value {
        let integer = |bits: u128| {
            let words = [bits as u64, (bits >> 64) as u64];
            unsafe { LLVMConstIntOfArbitraryPrecision(self.ty(Type::int(ty.width())).0, 2, words.as_ptr()) }
        };
        Value::of(unsafe {
            match bits {
                None => LLVMGetPoison(self.ty(ty).0),
                Some(bits) if ty.is_int() => integer(bits),
                Some(bits) if ty.is_float() => LLVMConstBitCast(integer(bits), self.ty(ty).0),
                Some(bits) => LLVMConstIntToPtr(integer(bits), self.ty(ty).0),
            }
        })
    }
}
