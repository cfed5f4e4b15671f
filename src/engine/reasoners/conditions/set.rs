//! Sets of integers of one width, as runs.

use smallvec::SmallVec;

use crate::ir::low_bits;

/// Sorted inclusive runs that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Set(SmallVec<[(u128, u128); 2]>);

impl FromIterator<(u128, u128)> for Set {
    fn from_iter<I: IntoIterator<Item = (u128, u128)>>(runs: I) -> Set {
        let mut runs: SmallVec<[(u128, u128); 2]> =
            runs.into_iter().filter(|(low, high)| low <= high).collect();
        runs.sort_unstable();
        runs.dedup_by(|next, run| {
            let touches = next.0 <= run.1.saturating_add(1);
            run.1 = if touches { run.1.max(next.1) } else { run.1 };
            touches
        });
        Set(runs)
    }
}

/// From `low` up to `high`, wrapping at the width.
fn wrapping(low: u128, high: u128, width: u32) -> [(u128, u128); 2] {
    let max = low_bits(width);
    let (low, high) = (low & max, high & max);
    if low <= high { [(low, high), (1, 0)] } else { [(0, high), (low, max)] }
}

impl Set {
    pub fn between(low: u128, high: u128, width: u32) -> Set {
        wrapping(low, high, width).into_iter().collect()
    }

    pub fn runs(&self) -> impl Iterator<Item = (u128, u128)> + Clone {
        self.0.iter().copied()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn union(&self, other: &Set) -> Set {
        self.runs().chain(other.runs()).collect()
    }

    pub fn intersection(&self, other: &Set) -> Set {
        self.runs().flat_map(|a| other.runs().map(move |b| (a.0.max(b.0), a.1.min(b.1)))).collect()
    }

    /// Each element plus `offset`.
    pub fn shifted(&self, offset: u128, width: u32) -> Set {
        self.runs()
            .flat_map(|(low, high)| wrapping(low.wrapping_add(offset), high.wrapping_add(offset), width))
            .collect()
    }

    /// `from` minus each element.
    pub fn reflected(&self, from: u128, width: u32) -> Set {
        self.runs()
            .flat_map(|(low, high)| wrapping(from.wrapping_sub(high), from.wrapping_sub(low), width))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_touch_are_one() {
        assert_eq!(Set::between(0, 3, 8).union(&Set::between(4, 9, 8)), Set::between(0, 9, 8));
    }

    #[test]
    fn shifting_wraps_at_any_width() {
        assert_eq!(Set::between(250, 254, 8).shifted(3, 8), Set::between(253, 1, 8));
        assert_eq!(Set::between(0, u128::MAX, 128).shifted(7, 128), Set::between(0, u128::MAX, 128));
        assert_eq!(Set::between(1, 2, 8).reflected(1, 8), Set::between(255, 0, 8));
    }
}
