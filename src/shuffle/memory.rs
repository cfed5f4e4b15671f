//! The masks that LLVM merges with a load or a store, as `ld2` to `ld4` and `st2` to `st4`.

use crate::ir::Constant;

const FACTORS: std::ops::RangeInclusive<usize> = 2..=4;

/// Where the lanes start, if they go up by `step` wherever they are not poison.
fn progression(lanes: impl Iterator<Item = Option<u128>>, step: usize) -> Option<usize> {
    let mut starts = lanes.enumerate().filter_map(|(at, lane)| Some((lane? as usize).checked_sub(at * step)));
    let first = starts.next().unwrap_or(Some(0))?;
    starts.all(|start| start == Some(first)).then_some(first)
}

/// Whether `mask` takes one field of each structure in a vector of `lanes` lanes.
pub fn deinterleaves(mask: &Constant, lanes: usize) -> bool {
    let mut factors = FACTORS.filter(|factor| factor * mask.ty().lane_count() <= lanes);
    factors.any(|factor| progression(mask.lanes(), factor).is_some_and(|field| field < factor))
}

/// The first lane of each of `factor` runs that `mask` takes from in turn, if it does.
pub fn interleaved_runs(mask: &Constant, factor: usize) -> Option<Vec<usize>> {
    let lanes = mask.ty().lane_count();
    let fits = lanes.is_multiple_of(factor) && lanes > factor && (lanes / factor).is_power_of_two();
    let run = |field| progression(mask.lanes().skip(field).step_by(factor), 1);
    fits.then(|| (0..factor).map(run).collect()).flatten()
}

/// Whether `mask`, over lanes of `bits` bits, interleaves runs that fill registers.
pub fn interleaves(mask: &Constant, bits: u32) -> bool {
    let mut factors =
        FACTORS.filter(|factor| (mask.ty().lane_count() / factor * bits as usize).is_multiple_of(64));
    factors.any(|factor| interleaved_runs(mask, factor).is_some())
}
