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

/// The first lanes of the runs, if `mask`, over lanes of `bits` bits, interleaves runs that fill registers.
fn stored_runs(mask: &Constant, bits: u32) -> Option<Vec<usize>> {
    let mut factors =
        FACTORS.filter(|factor| (mask.ty().lane_count() / factor * bits as usize).is_multiple_of(64));
    factors.find_map(|factor| interleaved_runs(mask, factor))
}

/// Whether LLVM makes a store of `mask` an `st2`, `st3` or `st4`.
pub fn interleaves(mask: &Constant, bits: u32) -> bool {
    stored_runs(mask, bits).is_some()
}

/// Whether it also needs no instruction to bring a run to the start of a register.
pub fn interleaves_whole(mask: &Constant, bits: u32) -> bool {
    let is_aligned = |start: &usize| (start * bits as usize).is_multiple_of(64);
    stored_runs(mask, bits)
        .is_some_and(|runs| mask.ty().lane_count() * bits as usize > 128 || runs.iter().all(is_aligned))
}
