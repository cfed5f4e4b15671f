//! The prover, translation validation and the fuzzer: each must accept what is right and catch what is not.
#![cfg(feature = "llvm")]

mod commands;
mod folder;
mod rewrites;
mod rules;
mod traps;

use std::path::PathBuf;

fn fixture(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/proofs", name].iter().collect()
}
