//! The `eqfold` command.

mod cli;

#[cfg(feature = "llvm")]
#[allow(unsafe_code, clippy::duplicated_attributes)]
mod llvm_archives {
    include!(concat!(env!("OUT_DIR"), "/llvm_archives.rs"));
}

fn main() -> std::process::ExitCode {
    cli::run()
}
