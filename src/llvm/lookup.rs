//! NEON's table look-ups, which each architecture spells with intrinsics of its own.

use std::ffi::CStr;
use std::sync::LazyLock;

use llvm_sys::LLVMOpcode::{LLVMCall, LLVMShuffleVector};
use llvm_sys::core::{LLVMGetBasicBlockParent, LLVMGetInstructionParent, LLVMGetTarget};

use super::builder::Builder;
use super::handle::{Value, intrinsic_id};
use super::types::Context;
use crate::cost::Architecture;
use crate::ir::{Constant, Flags, Op, Type};

/// An intrinsic whose operands are the bytes to keep if it has any, its tables, and the indices.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Intrinsic {
    pub keeps: bool,
    pub tables: usize,
    /// In bytes.
    pub table_size: usize,
}

static INTRINSICS: LazyLock<Vec<(u32, Intrinsic)>> = LazyLock::new(|| {
    let families = [
        ("aarch64.neon.tbl", false, 16),
        ("aarch64.neon.tbx", true, 16),
        ("arm.neon.vtbl", false, 8),
        ("arm.neon.vtbx", true, 8),
    ];
    let family = |(name, keeps, table_size)| {
        (1..=4).map(move |tables| {
            (intrinsic_id(&format!("{name}{tables}")), Intrinsic { keeps, tables, table_size })
        })
    };
    families.into_iter().flat_map(family).collect()
});

pub static PSHUFB: LazyLock<[u32; 2]> =
    LazyLock::new(|| ["x86.ssse3.pshuf.b.128", "x86.avx2.pshuf.b"].map(intrinsic_id));

pub fn intrinsic(id: u32) -> Option<Intrinsic> {
    INTRINSICS.iter().find(|known| known.0 == id).map(|known| known.1)
}

/// That of the module of `instruction`.
pub fn architecture_at(instruction: Value) -> Option<Architecture> {
    let function = Value::of(unsafe { LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction.raw())) });
    Architecture::of_triple(&unsafe { CStr::from_ptr(LLVMGetTarget(function.module())) }.to_string_lossy())
}

/// The call for a look-up in tables of 16 bytes, with as few tables as its indices reach.
/// `args` are the operands of `op`. On ARMv7 the result has 8 bytes.
pub fn build(builder: &mut Builder<'_>, at: Value, op: Op, args: &[Value], indices: &Constant) -> Value {
    let context = Context::of(at);
    let table_size = if architecture_at(at) == Some(Architecture::Arm) { 8 } else { 16 };
    let (kept, whole) = args[..2].split_at(usize::from(op == Op::LookupInto));
    let last = indices.values().map(|index| index as usize).filter(|&index| index < 16 * whole.len()).max();
    let wanted =
        Intrinsic { keeps: !kept.is_empty(), tables: last.unwrap_or(0) / table_size + 1, table_size };
    let bytes = Type::int(8).with_lanes(16);
    let table = |start: usize| {
        if table_size == 16 {
            return whole[start / 16];
        }
        let mask = Constant::mask((start % 16..start % 16 + 8).map(Some));
        let operands =
            [whole[start / 16], context.constant(&Constant::poison(bytes)), context.constant(&mask)];
        builder.instruction(LLVMShuffleVector, 0, Flags::NONE, context.ty(bytes.with_lanes(8)), &operands)
    };
    let tables = (0..wanted.tables).map(|number| number * table_size).map(table);
    let operands: Vec<Value> = kept.iter().copied().chain(tables).chain([args[2]]).collect();
    let (callee, _) =
        INTRINSICS.iter().find(|known| known.1 == wanted).expect("there are at most four tables");
    builder.instruction(LLVMCall, *callee, Flags::NONE, context.ty(indices.ty()), &operands)
}
