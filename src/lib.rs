//! A peephole optimizer for LLVM IR.

mod built_in;
pub mod cost;
pub mod ir;
pub mod rules;
