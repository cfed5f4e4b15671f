//! A peephole optimizer for LLVM IR.

pub mod cost;
pub mod ir;
