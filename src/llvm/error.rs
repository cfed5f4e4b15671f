use std::io;

use crate::cost::{TableError, WrongArchitecture};
use crate::prove::SolverError;
use crate::rules;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {0}: {1}")]
    Read(String, io::Error),
    #[error("cannot write {0}: {1}")]
    Write(String, io::Error),
    /// LLVM's message, with the place.
    #[error("{0}")]
    Parse(String),
    #[error("{0} is not valid IR: {1}")]
    Invalid(String, String),
    #[error("LLVM knows no architecture in the target `{0}`")]
    UnknownTarget(String),
    #[error("{name} is for `{own}`, and `{wanted}` is another architecture")]
    OtherArchitecture { name: String, own: String, wanted: String },
    #[error("the CPU `{0}` needs a target, and the module names none")]
    CpuWithoutTarget(String),
    #[error("LLVM knows no CPU `{cpu}` for `{triple}`{hint}")]
    UnknownCpu { cpu: String, triple: String, hint: String },
    #[error(transparent)]
    WrongTable(#[from] WrongArchitecture),
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Rules(#[from] rules::Error),
    #[error("{0}")]
    Parameters(String),
    #[error(transparent)]
    Unproved(#[from] crate::prove::Unproved),
    #[error(transparent)]
    Solver(#[from] SolverError),
    #[error("effort max needs the solver: {0}")]
    Synthesis(SolverError),
    #[error("effort max needs the code generator: {0}; the option trust-costs does without it")]
    Referee(#[from] crate::cost::tools::ToolError),
    #[error("cannot start threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
