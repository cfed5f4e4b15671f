//! What a function costs once LLVM's code generator has had it.

use std::collections::{BTreeMap, BTreeSet};

use super::tools::{Assembly, ToolError, Tools};
use super::{Cost, UNIT};

/// How often a loop is taken to go round.
const TRIPS: u32 = 32;
/// Loops within so many others count no more than those.
const DEEPEST_WEIGHED: u32 = 2;

/// A block of machine code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The loops that it lies in.
    depth: u32,
    is_header: bool,
    assembly: Assembly,
}

impl Block {
    fn read(text: &str) -> Block {
        let depth = |rest: &str| rest.split_whitespace().next()?.parse().ok();
        let depth = text.split("Depth=").skip(1).filter_map(depth).max().unwrap_or(0);
        Block { depth, is_header: text.contains("Loop Header"), assembly: Assembly::read(text) }
    }
}

/// The machine code of one function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code(Vec<Block>);

impl Code {
    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|block| u64::from(block.assembly.bytes)).sum()
    }

    fn loops(&self) -> Vec<u32> {
        let mut depths: Vec<u32> =
            self.0.iter().filter(|block| block.is_header).map(|block| block.depth).collect();
        depths.sort_unstable();
        depths
    }

    /// Its cycles over those of `other`. A loop's blocks count for each trip, if both have the same loops.
    pub fn ratio(&self, cycles: &[Cost], (other, other_cycles): (&Code, &[Cost])) -> f64 {
        let trips = if self.loops() == other.loops() { TRIPS } else { 1 };
        let total = |code: &Code, cycles: &[Cost]| {
            let weight = |block: &Block| u64::from(trips.pow(block.depth.min(DEEPEST_WEIGHED)));
            let total: u64 =
                code.0.iter().zip(cycles).map(|(block, &cycles)| weight(block) * u64::from(cycles)).sum();
            total.max(UNIT.into()) as f64
        };
        total(self, cycles) / total(other, other_cycles)
    }
}

impl Tools {
    /// The code of each function of a module, by name.
    pub fn compile_functions(&self, module: &[u8]) -> Result<BTreeMap<String, Code>, ToolError> {
        let text = self.compile(module, &[])?;
        let function = |text: &str| {
            let (name, body) = text.split("-- End function").next()?.split_once('\n')?;
            let parts = body.split("\n.LBB").flat_map(|part| part.split("\nLBB"));
            Some((
                name.to_owned(),
                Code(parts.flat_map(|part| part.split(" %bb.")).map(Block::read).collect()),
            ))
        };
        Ok(text.split("-- Begin function ").skip(1).filter_map(function).collect())
    }

    /// The cycles of each block of each function. A loop's block is timed as one of many iterations.
    pub fn time_blocks(&self, functions: &[&Code]) -> Result<Vec<Vec<Cost>>, ToolError> {
        let mut cycles = BTreeMap::new();
        for (is_looped, iterations) in [(false, 1), (true, TRIPS)] {
            let blocks =
                functions.iter().flat_map(|code| &code.0).filter(|block| (block.depth > 0) == is_looped);
            let mut distinct: Vec<&Assembly> = blocks.map(|block| &block.assembly).collect();
            distinct.sort_by_key(|assembly| &assembly.lines);
            distinct.dedup();
            let timings = self.time(&distinct, iterations)?;
            cycles.extend(
                distinct
                    .iter()
                    .zip(timings)
                    .map(|(block, timing)| ((is_looped, &block.lines), timing.cycles)),
            );
        }
        let of = |block: &Block| cycles[&(block.depth > 0, &block.assembly.lines)];
        Ok(functions.iter().map(|code| code.0.iter().map(of).collect()).collect())
    }

    /// The cycles of each function in `names`, with each block counted once.
    pub fn time_functions(&self, module: &[u8], names: &[&str]) -> Result<Vec<(String, Cost)>, ToolError> {
        let (mut functions, names) =
            (self.compile_functions(module)?, BTreeSet::from_iter(names.iter().copied()));
        functions.retain(|name, _| names.contains(name.as_str()));
        let cycles = self.time_blocks(&functions.values().collect::<Vec<_>>())?;
        let totals = cycles.into_iter().map(|blocks| blocks.into_iter().fold(0, Cost::saturating_add));
        Ok(functions.into_keys().zip(totals).collect())
    }
}
