//! Tests the whole pipeline on random functions, with an interpreter as the judge.

mod campaign;
mod generate;
pub mod interpret;
mod shrink;

pub use campaign::{Batch, Fault, Finding, Fuzzer};
