//! The machine that a function is compiled for, and the choice of a cost model for it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{CostModel, IrSize, Machine, Table};
use crate::ir::Endian;

/// What the optimizer makes small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    /// Estimated time on the target's CPU
    #[default]
    Cycles,
    /// Bytes of machine code
    CodeSize,
    /// IR instructions, whatever the target
    IrSize,
}

/// An architecture that eqfold has cost tables for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Architecture {
    AArch64,
    /// 32-bit ARM and Thumb.
    Arm,
    #[serde(rename = "x86-64")]
    X86_64,
}

impl Architecture {
    pub fn of_triple(triple: &str) -> Option<Architecture> {
        let name = architecture_name(triple);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        if starts(&["aarch64", "arm64"]) {
            Some(Architecture::AArch64)
        } else if starts(&["arm", "thumb"]) {
            Some(Architecture::Arm)
        } else {
            starts(&["x86_64", "amd64"]).then_some(Architecture::X86_64)
        }
    }

    /// The width of a core register.
    pub const fn word_bits(self) -> u32 {
        if matches!(self, Architecture::Arm) { 32 } else { 64 }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Architecture::AArch64 => "aarch64",
            Architecture::Arm => "arm",
            Architecture::X86_64 => "x86-64",
        })
    }
}

fn architecture_name(triple: &str) -> &str {
    triple.split('-').next().unwrap_or_default()
}

bitflags::bitflags! {
    /// The features that decide which vector instructions there are.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u8 {
        const NEON = 1;
        const SSE2 = 2;
        const SSSE3 = 4;
        const AVX2 = 8;
    }
}

impl Features {
    /// Each feature with LLVM's name for it.
    pub const NAMES: [(Features, &str); 4] = [
        (Features::NEON, "neon"),
        (Features::SSE2, "sse2"),
        (Features::SSSE3, "ssse3"),
        (Features::AVX2, "avx2"),
    ];
}

/// What one function is compiled for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// `None` for an architecture that has no table.
    pub architecture: Option<Architecture>,
    /// LLVM's name for the CPU. Empty means `generic`.
    pub cpu: String,
    pub features: Features,
    pub endian: Endian,
}

impl Target {
    /// With the features that every CPU of the architecture has. Only LLVM knows the rest.
    pub fn new(triple: &str, cpu: &str) -> Target {
        let architecture = Architecture::of_triple(triple);
        let features = match architecture {
            Some(Architecture::AArch64) => Features::NEON,
            Some(Architecture::X86_64) => Features::SSE2,
            _ => Features::empty(),
        };
        let name = architecture_name(triple);
        let big = name.ends_with("_be") || name.contains("eb");
        Target {
            architecture,
            cpu: cpu.into(),
            features,
            endian: if big { Endian::Big } else { Endian::Little },
        }
    }

    /// With exactly the features for whose LLVM name `has` is true.
    pub fn with_features(self, has: impl Fn(&str) -> bool) -> Target {
        let features = Features::NAMES.iter().filter(|(_, name)| has(name)).map(|&(feature, _)| feature);
        Target { features: features.collect(), ..self }
    }

    pub fn has_neon(&self) -> bool {
        self.features.contains(Features::NEON)
    }

    pub fn has_vectors(&self) -> bool {
        self.features.intersects(Features::NEON | Features::SSE2)
    }

    /// The cost model for `objective`, by the user's `table` or else a built-in one.
    pub fn model(
        &self,
        objective: Objective,
        table: Option<&Arc<Table>>,
    ) -> Result<Box<dyn CostModel + Send>, WrongArchitecture> {
        if let Some(table) = table.filter(|table| Some(table.architecture) != self.architecture) {
            return Err(WrongArchitecture(table.architecture));
        }
        if objective == Objective::IrSize {
            return Ok(Box::new(IrSize));
        }
        Ok(match table.cloned().or_else(|| Table::built_in(self)) {
            Some(table) => Box::new(Machine::new(self.clone(), objective, table)),
            None => Box::new(IrSize),
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the cost table is for {0}, and the target is not")]
pub struct WrongArchitecture(Architecture);
