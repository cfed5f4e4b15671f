//! A peephole optimizer for LLVM IR.
//!
//! | Step | Module | Makes |
//! | --- | --- | --- |
//! | Import | `llvm` | An [`ir::function::Function`] of each LLVM function |
//! | Cut | [`region`] | A [`region::Problem`] of each root, with the facts that hold there |
//! | Saturate | [`engine`] | An e-graph of each distinct problem, by [`rules`] and [`analysis`] |
//! | Extract | [`extract`] | The term that is cheapest by a [`cost::CostModel`] |
//! | Commit | `llvm` | New instructions for each [`Change`] |
//!
//! [`Optimizer::plan`] runs the middle three, which need no LLVM. Start with [`Optimizer::simplify`] for
//! a term, or with `llvm::Session` for a module.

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
mod input;
pub mod inspect;
pub mod ir;
#[cfg(feature = "llvm")]
pub mod llvm;
mod narrow;
mod optimizer;
mod output;
mod partition;
mod progress;
pub mod prove;
pub mod region;
pub mod rule_tests;
pub mod rules;
pub mod shuffle;
mod simplify;
pub mod synthesis;
mod vector;

pub use engine::{Budget, Effort};
pub use optimizer::{Change, Delegate, Job, MOST_JOBS, Optimizer, Options, Rewrite};
pub use output::write_whole;
pub use progress::Progress;
pub use region::Memo;
pub use simplify::Simplified;
