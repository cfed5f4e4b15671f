//! A peephole optimizer for LLVM IR.

pub mod analysis;
mod balance;
mod built_in;
pub mod cache;
pub mod cost;
pub mod discover;
pub mod engine;
#[cfg(feature = "llvm")]
pub mod experiment;
pub mod export;
pub mod extract;
#[cfg(feature = "llvm")]
pub mod fuzz;
mod idiom;
pub mod inspect;
pub mod ir;
#[cfg(feature = "llvm")]
pub mod llvm;
mod narrow;
mod optimizer;
mod output;
pub mod prove;
pub mod region;
pub mod rule_tests;
pub mod rules;
pub mod shuffle;
mod simplify;
pub mod synthesis;
mod vector;

pub use engine::{Budget, Effort};
pub use optimizer::{Change, Delegate, Job, Optimizer, Options, Rewrite};
pub use output::write_whole;
pub use region::Memo;
pub use simplify::Simplified;
