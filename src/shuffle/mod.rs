//! Chooses NEON instructions for shuffles, where stock `llc` would choose worse.
//!
//! A network of shuffles is traced to the source of each byte of its results. The search finds ways to make
//! those from the declared permutes and from table look-ups, and puts them in an e-graph. Extraction spells
//! selections as IR, prices them by the same model of `llc` as the network itself, and checks each byte.

mod alternatives;
mod blend;
mod butterfly;
mod bytes;
mod catalog;
mod choices;
mod graph;
mod halves;
mod interleave;
mod listing;
mod lone;
mod lookup;
mod lowering;
mod memo;
mod memory;
mod network;
mod plan;
mod precedence;
mod prices;
mod recipe;
mod recognize;
mod search;
mod sequence;
mod settings;
mod spell;
mod traced;

pub use catalog::Catalog;
pub(crate) use graph::concatenates;
pub(crate) use interleave::interleaves_many;
pub(crate) use lone::lowered;
pub(crate) use memo::Memo;
pub use plan::{Choice, plan};
pub use precedence::add_changes;
