//! A peephole optimizer for LLVM IR.

pub mod analysis;
mod built_in;
pub mod cost;
pub mod engine;
pub mod extract;
pub mod ir;
mod optimizer;
pub mod region;
pub mod rules;

pub use engine::{Budget, Effort};
pub use optimizer::{Change, Job, Optimizer, Options, Rewrite};
pub use region::Memo;
