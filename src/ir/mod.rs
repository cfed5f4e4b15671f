//! The language that eqfold reasons in: types, operations, constants, terms and their meaning.

mod builder;
mod constant;
pub mod eval;
mod flags;
pub mod function;
mod op;
mod print;
pub mod semantics;
mod term;
mod types;

pub use builder::Builder;
pub use constant::{Constant, gcd, int_max, int_min, low_bits, to_signed};
pub use egg::Id;
pub use flags::Flags;
pub use op::{Op, Signature};
pub use term::{Node, Term};
pub use types::{Endian, Kind, Type};
