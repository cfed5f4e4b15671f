//! The overflow intrinsics, whose one call eqfold sees as two operations.

use llvm_sys::LLVMOpcode::LLVMExtractValue;
use rustc_hash::FxHashSet;

use super::builder::Builder;
use super::handle::Value;
use super::spelling::{intrinsic_op, plain_opcode, wrapping_op};
use crate::ir::Flags;

/// Where one of `suspects` was the last to ask a call about overflow, plain arithmetic takes the call's place.
pub fn tidy(suspects: &mut Vec<Value>) {
    let fields = suspects.iter().filter(|suspect| suspect.is(LLVMExtractValue));
    let mut seen = FxHashSet::default();
    let calls: Vec<_> = fields.map(|field| field.operand(0)).filter(|&call| seen.insert(call)).collect();
    for call in calls {
        let Some(opcode) =
            call.intrinsic().and_then(intrinsic_op).and_then(wrapping_op).and_then(plain_opcode)
        else {
            continue;
        };
        let is_live = |user: &Value| !user.is(LLVMExtractValue) || user.users().next().is_some();
        let live: Vec<_> = call.users().filter(is_live).collect();
        if live.iter().all(|user| user.is(LLVMExtractValue) && user.indices() == [0]) {
            let args = [call.operand(0), call.operand(1)];
            let plain = Builder::new(call, suspects).instruction(opcode, 0, Flags::NONE, args[0].ty(), &args);
            live.into_iter().for_each(|user| user.replace_with(plain));
            suspects.extend(call.users());
        }
    }
}
