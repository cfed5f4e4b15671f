//! Runs `opt`, `llc` and `llvm-mca`, and reads what they print.

use std::io::{self, Seek, Write};
use std::process::Command;

use serde::Deserialize;

use super::{Architecture, Cost, UNIT};

#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("cannot run {tool}: {cause}")]
    Start { tool: &'static str, cause: io::Error },
    #[error("{tool} failed: {message}")]
    Failed { tool: &'static str, message: String },
}

pub const LLC: &str = "llc-22";
pub const MCA: &str = "llvm-mca-22";
pub const OPT: &str = "opt-22";

/// The blocks in one run of llvm-mca. It holds all in memory, and looks at each for every instruction.
const BLOCKS_PER_RUN: usize = 1000;

/// The version of one of LLVM's tools.
pub fn version(tool: &'static str) -> Result<String, ToolError> {
    let output =
        Command::new(tool).arg("--version").output().map_err(|cause| ToolError::Start { tool, cause })?;
    let text = String::from_utf8_lossy(&output.stdout);
    Ok(text.split_whitespace().skip_while(|&word| word != "version").nth(1).unwrap_or_default().into())
}

/// LLVM's code generator and its model of one CPU.
#[derive(Clone, Debug)]
pub struct Tools {
    pub triple: String,
    pub cpu: String,
    /// As `llc -mattr` takes them.
    pub features: String,
}

/// Machine instructions, one to a line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Assembly {
    pub lines: Vec<String>,
    pub bytes: u32,
}

impl Assembly {
    /// The instructions in a part of what [`Tools::compile`] gave.
    pub fn read(text: &str) -> Assembly {
        let mut assembly = Assembly::default();
        for line in text.lines() {
            if let Some((_, encoding)) = line.split_once(" encoding: [") {
                assembly.bytes += encoding.split(',').count() as u32;
            }
            if line.strip_prefix('\t').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_lowercase()))
            {
                let end = [" // ", " @ ", " # ", " ; "].iter().filter_map(|comment| line.find(comment)).min();
                assembly.lines.push(line[..end.unwrap_or(line.len())].trim().into());
            }
        }
        assembly
    }

    pub fn calls(&self) -> u32 {
        self.lines.iter().filter(|line| line.starts_with("bl\t") || line.starts_with("call")).count() as u32
    }
}

/// What llvm-mca makes of a block, in hundredths of a cycle.
#[derive(Clone, Copy, Debug, Default)]
pub struct Timing {
    /// For one iteration, with its share of filling and draining the pipeline.
    pub cycles: Cost,
    /// For one iteration, were it to depend on no other.
    pub throughput: Cost,
    pub first_latency: Cost,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Report {
    code_regions: Vec<Region>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Region {
    name: String,
    summary_view: Summary,
    instruction_info_view: Instructions,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    total_cycles: u32,
    block_r_throughput: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instructions {
    instruction_list: Vec<Instruction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Instruction {
    latency: u32,
}

impl Tools {
    /// The assembly of a module, with `llc -O3`.
    pub fn compile(&self, module: &[u8], flags: &[&str]) -> Result<String, ToolError> {
        self.run(LLC, &[&["-O3", "-show-mc-encoding"], flags].concat(), module)
    }

    /// The text of a module after `passes`, and the CPU seconds that they and their analyses took.
    pub fn optimize(&self, module: &[u8], passes: &str) -> Result<(String, f64), ToolError> {
        let passes = format!("-passes={passes}");
        let timed = ["-disable-output", "-disable-verify", "-time-passes", "-info-output-file=-", &passes];
        let report = self.run(OPT, &timed, module)?;
        let totals = report.split("execution timing report").skip(1).filter_map(|group| {
            group.split_once("Total Execution Time:")?.1.split_whitespace().next()?.parse::<f64>().ok()
        });
        Ok((self.run(OPT, &["-S", &passes], module)?, totals.sum()))
    }

    /// Times each block, run `iterations` times. One with no instruction that llvm-mca knows takes no time.
    pub fn time(&self, blocks: &[&Assembly], iterations: u32) -> Result<Vec<Timing>, ToolError> {
        let runs = blocks.chunks(BLOCKS_PER_RUN).map(|blocks| self.time_in_one_run(blocks, iterations));
        Ok(runs.collect::<Result<Vec<_>, _>>()?.concat())
    }

    fn time_in_one_run(&self, blocks: &[&Assembly], iterations: u32) -> Result<Vec<Timing>, ToolError> {
        let comment = match Architecture::of_triple(&self.triple) {
            Some(Architecture::AArch64) => "//",
            Some(Architecture::Arm) => "@",
            _ => "#",
        };
        let region = |(index, block): (usize, &&Assembly)| {
            format!("{comment} LLVM-MCA-BEGIN {index}\n{}\n{comment} LLVM-MCA-END\n", block.lines.join("\n"))
        };
        let source: String =
            blocks.iter().enumerate().filter(|(_, block)| !block.lines.is_empty()).map(region).collect();
        let mut timings = vec![Timing::default(); blocks.len()];
        if source.is_empty() {
            return Ok(timings);
        }
        let repeat = format!("-iterations={iterations}");
        let views = ["-json", "-all-views=false", "-summary-view", "-instruction-info"];
        let flags = [&repeat, "-call-latency=1", "-skip-unsupported-instructions=any"];
        let report = self.run(MCA, &[&views[..], &flags].concat(), source.as_bytes())?;
        let report: Report = serde_json::from_str(&report).map_err(|error| ToolError::Failed {
            tool: MCA,
            message: format!("unreadable report: {error}"),
        })?;
        for Region { name, summary_view: summary, instruction_info_view: info } in report.code_regions {
            if let Some(timing) = name.parse().ok().and_then(|index: usize| timings.get_mut(index)) {
                *timing = Timing {
                    cycles: summary.total_cycles.saturating_mul(UNIT) / iterations,
                    throughput: (summary.block_r_throughput * f64::from(UNIT)).round() as Cost,
                    first_latency: info.instruction_list.first().map_or(0, |first| first.latency * UNIT),
                };
            }
        }
        Ok(timings)
    }

    /// Fails unless both tools can be run.
    pub fn probe(&self) -> Result<(), ToolError> {
        [LLC, MCA].into_iter().try_for_each(|tool| self.run(tool, &["--version"], &[]).map(drop))
    }

    fn run(&self, tool: &'static str, flags: &[&str], input: &[u8]) -> Result<String, ToolError> {
        let target = [("mtriple", &self.triple), ("mcpu", &self.cpu), ("mattr", &self.features)];
        let start = || {
            let mut file = tempfile::tempfile()?;
            file.write_all(input)?;
            file.rewind()?;
            let target = target.map(|(flag, value)| format!("-{flag}={value}"));
            Command::new(tool).args(target).args(flags).stdin(file).output()
        };
        let output = start().map_err(|cause| ToolError::Start { tool, cause })?;
        let errors = String::from_utf8_lossy(&output.stderr);
        // Both tools go on with another CPU when they do not know the one asked for.
        let unknown = errors.lines().find(|line| line.contains("is not a recognized"));
        if output.status.success() && unknown.is_none() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let unknown = unknown.and_then(|line| line.split(" (ignoring").next());
        let cause = unknown.or_else(|| errors.lines().find(|line| line.to_lowercase().contains("error")));
        let cause = cause.or_else(|| errors.lines().next()?.strip_prefix(tool)?.strip_prefix(": "));
        let message =
            cause.map_or_else(|| output.status.to_string(), |line| line.trim_start_matches("error: ").into());
        Err(ToolError::Failed { tool, message })
    }
}
