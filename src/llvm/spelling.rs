//! How LLVM spells each operation. Import and commit read these tables in opposite directions.

use std::sync::LazyLock;

use llvm_sys::LLVMIntPredicate::{self, *};
use llvm_sys::LLVMOpcode::{self, *};
use rustc_hash::FxHashMap;

use super::handle::intrinsic_id;
use crate::ir::{Flags, Op};

macro_rules! opcodes {
    ($($op:ident $opcode:ident),* $(,)?) => {
        /// The operation of an instruction whose operands are its node's.
        pub fn plain_op(opcode: LLVMOpcode) -> Option<Op> {
            match opcode { $($opcode => Some(Op::$op),)* _ => None }
        }

        pub fn plain_opcode(op: Op) -> Option<LLVMOpcode> {
            match op { $(Op::$op => Some($opcode),)* _ => None }
        }
    };
}

opcodes! {
    Add LLVMAdd, Sub LLVMSub, Mul LLVMMul, UDiv LLVMUDiv, SDiv LLVMSDiv, URem LLVMURem, SRem LLVMSRem,
    Shl LLVMShl, LShr LLVMLShr, AShr LLVMAShr, And LLVMAnd, Or LLVMOr, Xor LLVMXor, Select LLVMSelect,
    Trunc LLVMTrunc, ZExt LLVMZExt, SExt LLVMSExt, FpTrunc LLVMFPTrunc, FpExt LLVMFPExt,
    FpToUi LLVMFPToUI, FpToSi LLVMFPToSI, UiToFp LLVMUIToFP, SiToFp LLVMSIToFP,
    PtrToInt LLVMPtrToInt, IntToPtr LLVMIntToPtr, Bitcast LLVMBitCast,
    FNeg LLVMFNeg, FAdd LLVMFAdd, FSub LLVMFSub, FMul LLVMFMul, FDiv LLVMFDiv, FRem LLVMFRem,
    Extract LLVMExtractElement, Insert LLVMInsertElement,
}

/// Each comparison with its predicate, and the predicate that takes the operands swapped.
pub const PREDICATES: [(Op, LLVMIntPredicate, LLVMIntPredicate); 6] = [
    (Op::Eq, LLVMIntEQ, LLVMIntEQ),
    (Op::Ne, LLVMIntNE, LLVMIntNE),
    (Op::Ult, LLVMIntULT, LLVMIntUGT),
    (Op::Ule, LLVMIntULE, LLVMIntUGE),
    (Op::Slt, LLVMIntSLT, LLVMIntSGT),
    (Op::Sle, LLVMIntSLE, LLVMIntSGE),
];

pub static ASSUME: LazyLock<u32> = LazyLock::new(|| intrinsic_id("assume"));

pub fn intrinsic_op(id: u32) -> Option<Op> {
    static OPS: LazyLock<FxHashMap<u32, Op>> = LazyLock::new(|| {
        Op::ALL.iter().filter_map(|&op| Some((intrinsic_id(op.intrinsic()?), op))).collect()
    });
    OPS.get(&id).copied()
}

/// The flag that an intrinsic takes as a last argument of type `i1`.
pub fn flag_argument(op: Op) -> Option<Flags> {
    matches!(op, Op::Abs | Op::Ctlz | Op::Cttz).then(|| op.flags())
}

/// What the first field of an overflow intrinsic's result holds.
pub fn wrapping_op(op: Op) -> Option<Op> {
    match op {
        Op::UAddOverflows | Op::SAddOverflows => Some(Op::Add),
        Op::USubOverflows | Op::SSubOverflows => Some(Op::Sub),
        Op::UMulOverflows | Op::SMulOverflows => Some(Op::Mul),
        _ => None,
    }
}

/// Whether the result changes in a function that flushes denormals to zero.
pub fn sees_denormals(op: Op) -> bool {
    op == Op::FCmp || op.is_loose(Flags::NONE)
}
