//! The search for a short sequence of permutes, from the wanted lanes back to the sources.
//!
//! A step is undone by putting each wanted lane where the step would take it from. Lanes that
//! nothing takes stay free, so that each step back leaves an easier goal.

use super::bytes::{Byte, FULL, HALF};
use super::catalog::{Entry, FEW_LANES, Index, SECOND, Shape, Spelling, ZEROS};
use super::prices::{Estimate, Prices};
use super::recipe::{Move, Way};
use crate::cost::{Cost, Permute};

/// The longest chain that is tried. A look-up beats any longer one.
pub const DEPTH: u32 = 3;

pub const ANY: u16 = u16::MAX;
pub const ZERO: u16 = ANY - 1;

/// For each lane, sixteen times its source plus its lane there, or [`ZERO`] or [`ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Goal(pub [u16; FULL]);

impl Goal {
    pub const FREE: Goal = Goal([ANY; FULL]);

    pub fn new(bytes: &[Byte], lane: usize) -> Goal {
        Goal(std::array::from_fn(|to| match bytes.get(to * lane) {
            Some(&Byte::At(source, at)) => 16 * source + u16::from(at) / lane as u16,
            Some(Byte::Zero) => ZERO,
            _ => ANY,
        }))
    }

    /// A bit for each source. There are at most 64.
    pub fn sources(&self) -> u64 {
        self.0.iter().filter(|&&lane| lane < ZERO).fold(0, |set, lane| set | 1 << (lane >> 4))
    }

    /// Whether a dozen lanes or more show no trace of a pattern. A few steps leave one: at some distance, a
    /// third of all pairs of lanes come from lanes that are equally far apart.
    fn is_scattered(&self) -> bool {
        let has_pattern = |distance: usize| {
            let pairs = self.0.iter().zip(&self.0[distance..]).filter(|(a, b)| **a.max(b) < ZERO);
            let (mut counts, mut total) = ([0u8; 64], 0);
            for (a, b) in pairs {
                counts[usize::from(b.wrapping_sub(*a)) % counts.len()] += 1;
                total += 1;
            }
            counts.iter().max().is_some_and(|most| 3 * most > total)
        };
        self.0.iter().filter(|&&lane| lane < ZERO).count() >= 12 && ![1, 2, 4, 8].into_iter().any(has_pattern)
    }

    /// Adds to `operands` what `entry` needs of them to give this goal. `false` if nothing will do.
    pub fn undo(&self, entry: &Entry, count: usize, operands: &mut [Goal; 2]) -> bool {
        self.0[..count].iter().zip(entry.lanes).all(|(&wanted, from)| {
            if wanted == ANY || from >= ZEROS {
                return wanted == ANY || wanted == ZERO && from == ZEROS;
            }
            let old = std::mem::replace(
                &mut operands[usize::from(from >= SECOND)].0[usize::from(from % SECOND)],
                wanted,
            );
            old == ANY || old == wanted
        })
    }
}

/// The widest lanes that move whole in `bytes`.
pub fn widest_lane(bytes: &[Byte]) -> usize {
    let is_lane = |lane: &[Byte]| match lane[0] {
        Byte::At(source, at) => {
            usize::from(at) % lane.len() == 0
                && lane.iter().zip(at..).all(|(&byte, at)| byte == Byte::At(source, at))
        }
        other => lane.iter().all(|&byte| byte == other),
    };
    [8, 4, 2].into_iter().find(|&lane| lane < bytes.len() && bytes.chunks(lane).all(is_lane)).unwrap_or(1)
}

/// How often a step that overwrites an operand is taken to need a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Copies {
    Seldom,
    Always,
}

/// No step or one, on sources or, for [`ANY`], on zeros.
#[derive(Clone, Copy)]
pub struct Shortcut<'c> {
    entry: Option<&'c Entry>,
    operands: [u16; 2],
    estimate: Estimate,
}

pub struct Search<'c, 's> {
    pub index: &'c Index,
    /// What stands for each source, which costs nothing.
    source: &'s dyn Fn(u16) -> Way<'c>,
    /// By [`Permute`], for the form with one operand and for that with two.
    steps: [[Estimate; 2]; Permute::ALL.len()],
    /// A constant that fits in its instruction.
    pub immediate: Estimate,
    /// No step that lanes of a source can go through again and again costs less.
    cheapest: Cost,
}

impl<'c, 's> Search<'c, 's> {
    pub fn new(
        index: &'c Index,
        prices: &Prices<'_>,
        copies: Copies,
        source: &'s dyn Fn(u16) -> Way<'c>,
    ) -> Search<'c, 's> {
        use Permute::*;
        let Shape { size, .. } = index.shape;
        let (copy, mut steps) = (prices.estimate(Logic, size), [[Estimate::default(); 2]; _]);
        for permute in
            [Zip1, Zip2, Uzp1, Uzp2, Trn1, Trn2, Ext, Rev, Dup, Ins, Shift, ShiftInsert, Widen, Logic, Blend]
        {
            let step = prices.estimate(permute, size);
            // A step on one value that overwrites two needs a copy in any case.
            let quarters = if copies == Copies::Always { 6 } else { 1 };
            let chance = Estimate { path: copy.path * quarters / 4 + 1, work: copy.work * quarters / 4 };
            steps[permute as usize] = match permute {
                _ if prices.has_two_results(permute) => [step + copy + chance, step + chance],
                Ins | ShiftInsert => [step + chance; 2],
                _ => [step; 2],
            };
        }
        for permute in [Narrow, NarrowHigh] {
            steps[permute as usize] = [prices.estimate(permute, size / 2); 2];
        }
        steps[Concat as usize] = [copy.beside(copy); 2];
        let cheapest =
            [Ext, Shift].map(|permute| steps[permute as usize][0].total()).into_iter().min().unwrap_or(0);
        Search { index, source, steps, immediate: prices.estimate(Zero, size), cheapest }
    }

    pub fn estimate_of(&self, permute: Permute) -> Estimate {
        self.steps[permute as usize][0]
    }

    pub fn estimate(&self, entry: &Entry) -> Estimate {
        self.steps[entry.step.permute as usize][usize::from(entry.is_binary)]
    }

    pub fn apply(&self, entry: &'c Entry, a: Way<'c>, b: Option<Way<'c>>) -> Way<'c> {
        let operands = match b {
            Some(b) if entry.is_swapped => [Some(b), Some(a)],
            b => [Some(a), b],
        };
        let way = Way::new(Move::Step(&entry.step), self.estimate(entry), operands.into_iter().flatten());
        if matches!(entry.step.spelling, Spelling::Narrow(_)) { way.full(HALF) } else { way }
    }

    /// The cheapest way that costs less than `limit`, with chains of at most `depth` steps.
    pub fn best(&self, goal: &Goal, depth: u32, mut limit: Cost) -> Option<Way<'c>> {
        if let Some(shortcut) = self.shortcut(goal) {
            return (shortcut.estimate.total() < limit).then(|| self.take(shortcut));
        }
        let mut best = None;
        for depth in 2..=depth {
            if let Some(way) = self.composed(goal, depth, limit) {
                (limit, best) = (way.cost(), Some(way));
            }
        }
        best
    }

    /// The way that takes no step or one.
    pub fn direct(&self, goal: &Goal) -> Option<Way<'c>> {
        self.shortcut(goal).map(|shortcut| self.take(shortcut))
    }

    fn take(&self, Shortcut { entry, operands: [a, b], .. }: Shortcut<'c>) -> Way<'c> {
        let operand = |source: u16| match source {
            ANY => Way::new(Move::Zero(self.index.shape.size), self.immediate, None),
            source => (self.source)(source),
        };
        match entry {
            Some(entry) => self.apply(entry, operand(a), entry.is_binary.then(|| operand(b))),
            None => operand(a),
        }
    }

    /// What [`Search::direct`] would do. Most such ways are dropped again, so it is not built yet.
    pub fn shortcut(&self, goal: &Goal) -> Option<Shortcut<'c>> {
        let (count, mut sources) = (self.index.shape.lanes(), [ANY; 2]);
        let (mut wanted, mut wanted_count) = ([(0, 0); FULL], 0);
        let (mut zeros, mut stays) = (0u32, true);
        for (to, &lane) in goal.0[..count].iter().enumerate().filter(|&(_, &lane)| lane != ANY) {
            if lane == ZERO {
                zeros |= 1 << to;
                continue;
            }
            let side = sources.iter().position(|&source| source == ANY || source == lane >> 4)?;
            sources[side] = lane >> 4;
            wanted[wanted_count] = (to as u8, side as u8 * SECOND + lane as u8 % SECOND);
            stays &= wanted[wanted_count].1 == to as u8;
            wanted_count += 1;
        }
        let is_unary = zeros == 0 && sources[1] == ANY;
        match sources {
            [source, _] if source == ANY || is_unary && stays => {
                let estimate = if source == ANY { self.immediate } else { Estimate::default() };
                return Some(Shortcut { entry: None, operands: sources, estimate });
            }
            [_, second] if second != ANY && zeros != 0 => return None,
            _ => {}
        }
        let mut best: Option<(Estimate, &Entry)> = None;
        for (word, entries) in self.index.words.iter().zip(self.index.entries.chunks(64)) {
            let narrow = |set: u64, &(to, from): &(u8, u8)| {
                Some(set & word.takes[usize::from(to)][usize::from(from)]).filter(|&set| set != 0)
            };
            let all = if is_unary { word.unary } else { u64::MAX };
            let Some(set) = wanted[..wanted_count].iter().try_fold(all, narrow) else { continue };
            let set = members(zeros.into()).fold(set, |set, to| set & word.clears[to]);
            for entry in members(set).map(|bit| &entries[bit]) {
                let operand =
                    if sources[1] == ANY && entry.is_binary { self.immediate } else { Estimate::default() };
                let estimate = operand + self.estimate(entry);
                best = best.filter(|best| best.0.total() <= estimate.total()).or(Some((estimate, entry)));
            }
        }
        best.map(|(estimate, entry)| Shortcut { entry: Some(entry), operands: sources, estimate })
    }

    /// Tries each step as the last. At least one of its operands has to be direct.
    fn composed(&self, goal: &Goal, depth: u32, mut limit: Cost) -> Option<Way<'c>> {
        let (count, mut best) = (self.index.shape.lanes(), None);
        if goal.sources().count_ones() > 2 * depth || goal.is_scattered() {
            return None;
        }
        for entry in self.index.lasts.iter().map(|&at| &self.index.entries[at]) {
            let step = self.estimate(entry).total();
            if step + (depth - 1) * self.cheapest >= limit || self.is_roundabout(entry, goal) {
                continue;
            }
            let mut operands = [Goal::FREE; 2];
            let is_needed = |operands: &[Goal]| operands.iter().all(|operand| *operand != Goal::FREE);
            if goal.undo(entry, count, &mut operands)
                && is_needed(&operands[..=entry.is_binary.into()])
                && let Some((a, b)) = self.operands(entry, &operands, depth - 1, limit - step)
                && let way = self.apply(entry, a, b)
                && way.cost() < limit
            {
                (limit, best) = (way.cost(), Some(way));
            }
        }
        best
    }

    /// Ways to the operands of `entry`, with at most `depth` steps and below `limit`.
    fn operands(
        &self,
        entry: &Entry,
        [a, b]: &[Goal; 2],
        depth: u32,
        limit: Cost,
    ) -> Option<(Way<'c>, Option<Way<'c>>)> {
        let deeper = |goal, beside: Estimate| {
            let limit = limit.checked_sub(beside.work).filter(|_| depth > 1)?;
            self.composed(goal, depth, limit)
        };
        let fits = |estimate: Estimate| estimate.total() < limit;
        match self.shortcut(a) {
            Some(a) if !entry.is_binary => fits(a.estimate).then(|| (self.take(a), None)),
            None if !entry.is_binary || depth == 1 => Some((deeper(a, Estimate::default())?, None)),
            Some(a) => match self.shortcut(b) {
                Some(b) => fits(a.estimate.beside(b.estimate)).then(|| (self.take(a), Some(self.take(b)))),
                None => deeper(b, a.estimate).map(|b| (self.take(a), Some(b))),
            },
            None => {
                let b = self.shortcut(b)?;
                deeper(a, b.estimate).map(|a| (a, Some(self.take(b))))
            }
        }
    }

    /// Whether `entry` inserts a lane that does not come straight from a source, where that is not worth a try.
    fn is_roundabout(&self, entry: &Entry, goal: &Goal) -> bool {
        let Some(to) = entry.inserts else { return false };
        let (shape, wanted) = (self.index.shape, goal.0[to]);
        let is_straight = wanted < ZERO && wanted as u8 % SECOND == entry.lanes[to] % SECOND;
        // Another insert then takes that lane from where it is.
        let is_bettered = wanted < ZERO && entry.is_binary && entry.step.shape == shape;
        !is_straight && (shape.lanes() > FEW_LANES || is_bettered)
    }
}

/// The places of the bits that are set.
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
