//! What can be known about values without running them.
//!
//! Every fact reads "this, or poison", so whatever is folded by one is a refinement.
//!
//! ```
//! use eqfold::analysis::{Facts, Known, forward};
//! use eqfold::ir::{Flags, Op, Type};
//!
//! let ty = Type::int(8);
//! let (small, four) = (Facts::in_range(ty, 1, 3), Facts::in_range(ty, 4, 4));
//! let product = forward(Op::Mul, Flags::NONE, ty, &[Known::new(ty, &small), Known::new(ty, &four)]);
//! assert_eq!((product.umin(), product.umax(), product.zeros()), (4, 12, 0b1111_0011));
//! ```

mod arithmetic;
mod backward;
mod bitwise;
mod demanded;
mod draft;
mod facts;
mod float;
mod forward;
pub mod implied;
mod overflow;
mod promises;

pub use backward::backward;
pub use demanded::demanded;
pub use facts::{Facts, Known};
pub use forward::{decide, forward};
pub use promises::{kept_flags, makes_no_poison};
