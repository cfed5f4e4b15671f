//! The rule language: reading rule files, checking them, and indexing them for the matcher.

mod elaborate;
mod expand;
mod infer;
mod instance;
mod layout;
mod packed;
mod pattern;
mod permute;
mod rule;
mod set;
mod source;
pub mod syntax;
pub mod tree;

pub use instance::{Instance, Terms};
pub use packed::LazyList;
pub use pattern::{
    Binds, Kinds, LaneCounts, Literal, Pattern, PatternId, PatternNode, Patterns, Scalars, Types, Variable,
    resize_op,
};
pub use permute::DeclaredPermute;
pub use rule::{Family, Guard, MAX_SLOTS, Relation, Rule};
pub use set::{Example, RuleSet};
pub use source::{Diagnostic, EXTENSION, Error, Mistakes, Source, Span, closest, suggestion};
