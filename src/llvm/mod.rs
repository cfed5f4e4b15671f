//! LLVM modules in, and the same modules out with cheaper code. All of eqfold's `unsafe` is here.
//!
//! ```
//! use eqfold::llvm::{Module, Pass, Settings};
//! use eqfold::rules::RuleSet;
//! use eqfold::{Optimizer, Options};
//!
//! let text = "define i32 @f(i32 %x) { %y = add i32 %x, 0  ret i32 %y }";
//! let mut module = Module::parse("example.ll", text.into(), None)?;
//! let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
//! let report = Pass::new(&optimizer, &Settings::default()).run(&mut module)?;
//! assert_eq!(report.rewrites, 1);
//! assert!(module.to_string().contains("ret i32 %x"));
//! # Ok::<(), eqfold::llvm::Error>(())
//! ```

#![allow(unsafe_code)]

mod bridge;
mod builder;
mod commit;
mod dump;
mod error;
mod handle;
mod import;
mod listing;
mod lookup;
mod module;
mod overflow;
mod pass;
mod process;
mod referee;
mod regions;
mod report;
mod session;
mod spelling;
mod target;
#[cfg(test)]
mod tests;
mod types;

pub use error::Error;
pub use listing::{Line, Listing};
pub use module::Module;
pub use pass::{Pass, Settings};
pub use process::{own_process, version};
pub use report::{Location, Report, Rewritten};
pub use session::{Config, Session};
pub use target::named_target;
