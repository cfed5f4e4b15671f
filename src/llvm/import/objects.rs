//! Folds that depend on which object a pointer is in, which terms do not record.

use llvm_sys::LLVMIntPredicate::{LLVMIntEQ, LLVMIntNE};
use llvm_sys::LLVMOpcode::{self, LLVMGetElementPtr, LLVMICmp};

use super::Importer;
use crate::ir::function::{Edit, Replacement};
use crate::ir::{Constant, Id, Term};
use crate::llvm::bridge;
use crate::llvm::handle::Value;

impl Importer<'_> {
    pub(super) fn fold_pointers(&mut self, instruction: Value, opcode: LLVMOpcode, root: Id) -> Option<()> {
        let values = &self.snapshot.function.values;
        let bits = match opcode {
            // A step from any address at all can end at any.
            LLVMGetElementPtr if instruction.operand(0).is_undef() => 0,
            LLVMICmp if values[*values[root].args().first()?].ty.is_ptr() => {
                let answer =
                    [LLVMIntEQ, LLVMIntNE].iter().position(|&known| known == instruction.int_predicate())?;
                let [a, b] = [0, 1].map(|operand| instruction.operand(operand).raw());
                unsafe { bridge::eqfold_in_different_objects(self.module, a, b) }.then_some(answer as u128)?
            }
            _ => return None,
        };
        let mut term = Term::default();
        term.push_constant(Constant::splat(values[root].ty, bits));
        self.snapshot.folds.push(Edit::new(root, Replacement::Term(term)));
        Some(())
    }
}
