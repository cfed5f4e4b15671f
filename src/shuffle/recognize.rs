//! The masks that stock `llc` lowers to one NEON instruction.

use smallvec::SmallVec;

use crate::cost::{Architecture, Permute};
use crate::ir::Op;

/// For each lane of a result, its lane in two vectors of the result's type, or `None` for poison.
pub type Mask = SmallVec<[Option<usize>; 16]>;

/// A mask to compare with patterns, whose lanes wrap round at `span`, a power of two.
struct Lanes<'m> {
    mask: &'m [Option<usize>],
    span: usize,
}

impl Lanes<'_> {
    fn misses(&self, pattern: impl Fn(usize) -> usize) -> impl Iterator<Item = usize> {
        let differs =
            move |&to: &usize| self.mask[to].is_some_and(|from| from != pattern(to) & (self.span - 1));
        (0..self.mask.len()).filter(differs)
    }

    fn are(&self, pattern: impl Fn(usize) -> usize) -> bool {
        self.misses(pattern).next().is_none()
    }
}

/// The instruction for a mask over lanes of `lane` bytes. A mask over one vector reads the first.
///
/// Where LLVM's answer depends on which lanes are poison, or on the order of the operands, this says no:
/// the cure is then a full mask for the same instruction.
pub fn instruction(mask: &[Option<usize>], lane: usize, architecture: Architecture) -> Option<Permute> {
    let (n, is_arm) = (mask.len(), architecture == Architecture::Arm);
    let span = if mask.iter().flatten().all(|&from| from < n) { n } else { 2 * n };
    let lanes = Lanes { mask, span };
    let (to, from) = mask.iter().enumerate().find_map(|(to, from)| Some((to, (*from)?)))?;
    if is_arm && lane == 8 {
        return Some(Permute::Concat);
    }
    if lanes.are(|_| from) {
        return Some(Permute::Dup);
    }
    if is_arm && to != 0 {
        return None;
    }
    let reverses = |group: usize| group > lane && lanes.are(|to| to ^ ((group >> lane.ilog2()) - 1));
    let paired = |second: usize| {
        if lanes.are(|to| to / 2 + second * n / 2 + to % 2 * n) {
            Some([Permute::Zip1, Permute::Zip2][second])
        } else if lanes.are(|to| 2 * to + second) {
            Some([Permute::Uzp1, Permute::Uzp2][second])
        } else {
            lanes.are(|to| (to & !1) + second + to % 2 * n).then_some([Permute::Trn1, Permute::Trn2][second])
        }
    };
    if [2, 4, 8].into_iter().any(reverses) {
        Some(Permute::Rev)
    } else if lanes.are(|lane| lane + 2 * n + from - to) {
        Some(Permute::Ext)
    } else if let Some(permute) = paired(0).or_else(|| paired(1)) {
        Some(permute)
    } else if is_arm {
        None
    } else if lanes.misses(|to| to).count() == 1 || span > n && lanes.misses(|to| to + n).count() == 1 {
        Some(Permute::Ins)
    } else {
        instruction(&widened(mask).filter(|_| lane < 8)?, 2 * lane, architecture)
    }
}

/// The same mask over lanes of twice the width, if lanes move in pairs.
pub fn widened(mask: &[Option<usize>]) -> Option<Mask> {
    let pair = |pair: &[Option<usize>]| match *pair {
        [None, None] => Some(None),
        [Some(low), high] if low % 2 == 0 && high.is_none_or(|high| high == low + 1) => Some(Some(low / 2)),
        [None, Some(high)] if high % 2 == 1 => Some(Some(high / 2)),
        _ => None,
    };
    mask.chunks(2).map(pair).collect()
}

/// A shift of lanes of `group` bytes, by `by` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shift {
    pub op: Op,
    pub group: usize,
    pub by: usize,
}

/// The little-endian shift that has this mask, in which `None` is a lane of zeros.
pub fn shift(mask: &[Option<usize>], lane: usize) -> Option<Shift> {
    let (to, from) = mask.iter().enumerate().find_map(|(to, from)| Some((to, (*from)?)))?;
    let op = if from < to { Op::Shl } else { Op::LShr };
    let fits = |&group: &usize| {
        let origin = |lane: usize| (lane + from).checked_sub(to).filter(|from| from ^ lane < group);
        group * lane <= 8 && from != to && (0..mask.len()).all(|lane| mask[lane] == origin(lane))
    };
    let group = [2, 4, 8].into_iter().find(fits)?;
    Some(Shift { op, group: group * lane, by: from.abs_diff(to) * lane })
}

/// The shift of the second operand, if the lanes that it clears keep the first's: `sli` and `sri`.
pub fn shift_and_insert(mask: &[Option<usize>], lane: usize) -> Option<Shift> {
    let moved = |(to, from): (usize, &Option<usize>)| match (*from)? {
        from if from == to => Some(None),
        from => from.checked_sub(mask.len()).map(Some),
    };
    shift(&mask.iter().enumerate().map(moved).collect::<Option<Mask>>()?, lane)
}

/// The shift right after which `mask` packs the low half of each lane into the low half of a register,
/// and leaves the rest clear: `xtn` and `shrn`.
pub fn narrowing(mask: &[Option<usize>], lane: usize) -> Option<Shift> {
    let (by, half) = ((*mask.first()?)?, mask.len() / 2);
    let fits = |&kept: &usize| {
        let origin = |to: usize| (to < half).then_some(to / kept * 2 * kept + to % kept + by);
        kept * lane <= 4 && by <= kept && (0..mask.len()).all(|to| mask[to] == origin(to))
    };
    let kept = [1, 2, 4].into_iter().find(fits).filter(|_| mask.len() * lane == 16)?;
    Some(Shift { op: Op::LShr, group: 2 * kept * lane, by: by * lane })
}

/// Whether `mask` zips the high half of a Q register with zeros or the low half, and whether zeros come first.
pub fn widening(mask: &[Option<usize>], lane: usize) -> Option<(bool, bool)> {
    let fits = |&(is_high, is_shifted): &(bool, bool)| {
        let origin = |to: usize| {
            (to % 2 == usize::from(is_shifted)).then(|| (to + usize::from(is_high) * mask.len()) / 2)
        };
        lane <= 4 && mask.len() * lane == 16 && (0..mask.len()).all(|to| mask[to] == origin(to))
    };
    [(false, false), (false, true), (true, false), (true, true)].into_iter().find(fits)
}
