//! The search for a short sequence of permutes, from the wanted lanes back to the sources.
//!
//! A step is undone by putting each wanted lane where the step would take it from. Lanes that
//! nothing takes stay free, so that each step back leaves an easier goal.

use super::bytes::{Byte, FULL};
use super::catalog::{Entry, FEW_LANES, Index, SECOND, Shape, ZEROS};
use super::prices::{Estimate, Prices};
use super::recipe::{Recipe, Way};
use crate::cost::{Cost, Permute};

/// The longest chain that is tried. A look-up beats any longer one.
pub const DEPTH: u32 = 3;

const ANY: u16 = u16::MAX;
const ZERO: u16 = ANY - 1;

/// For each lane, sixteen times its source plus its lane there, or [`ZERO`] or [`ANY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Goal([u16; FULL]);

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

    /// Adds to `operands` what `entry` needs of them to give this goal. `false` if nothing will do.
    pub fn undo(&self, entry: &Entry, count: usize, operands: &mut [Goal; 2]) -> bool {
        self.0[..count].iter().zip(entry.lanes).all(|(&wanted, from)| {
            if wanted == ANY || from == ZEROS {
                return wanted >= ZERO;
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

pub struct Search<'c, 's> {
    pub index: &'c Index,
    source: &'s dyn Fn(u16) -> Way<'c>,
    /// By [`Permute`], for the form with one operand and for that with two.
    steps: [[Estimate; 2]; Permute::ALL.len()],
    zero: Estimate,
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
        for permute in [Zip1, Zip2, Uzp1, Uzp2, Trn1, Trn2, Ext, Rev, Dup, Ins, Shift] {
            let step = prices.estimate(permute, size);
            // A step on one value that overwrites two needs a copy in any case.
            let parts = if copies == Copies::Always { 1 } else { 4 };
            let chance = Estimate { path: copy.path / parts + 1, work: copy.work / parts };
            steps[permute as usize] = match permute {
                _ if prices.has_two_results(permute) => [step + copy, step + chance],
                Ins => [step + chance; 2],
                _ => [step; 2],
            };
        }
        steps[Concat as usize] = [copy.beside(copy); 2];
        let cheapest =
            [Ext, Shift].map(|permute| steps[permute as usize][1].total()).into_iter().min().unwrap_or(0);
        Search { index, source, steps, zero: prices.estimate(Zero, size), cheapest }
    }

    pub fn estimate(&self, entry: &Entry) -> Estimate {
        self.steps[entry.step.permute as usize][usize::from(entry.is_binary)]
    }

    pub fn apply(&self, entry: &'c Entry, a: Way<'c>, b: Option<Way<'c>>) -> Way<'c> {
        let operands = b.as_ref().map_or(a.estimate, |b| b.estimate.beside(a.estimate));
        let recipe = match b {
            Some(b) if entry.is_swapped => Recipe::Step(&entry.step, b.recipe, Some(a.recipe)),
            b => Recipe::Step(&entry.step, a.recipe, b.map(|b| b.recipe)),
        };
        Way::new(recipe, operands + self.estimate(entry))
    }

    /// The cheapest way that costs less than `limit`, with chains of at most `depth` steps.
    pub fn best(&self, goal: &Goal, depth: u32, mut limit: Cost) -> Option<Way<'c>> {
        if let Some(way) = self.direct(goal) {
            return Some(way).filter(|way| way.cost() < limit);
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
        let zero = || Way::new(Recipe::Zero(self.index.shape.size), self.zero);
        let is_unary = zeros == 0 && sources[1] == ANY;
        match sources {
            [ANY, _] => return Some(zero()),
            [source, _] if is_unary && stays => return Some((self.source)(source)),
            [_, second] if second != ANY && zeros != 0 => return None,
            _ => {}
        }
        let mut best: Option<(Cost, &Entry)> = None;
        for (word, entries) in self.index.words.iter().zip(self.index.entries.chunks(64)) {
            let narrow = |set: u64, &(to, from): &(u8, u8)| {
                Some(set & word.takes[usize::from(to)][usize::from(from)]).filter(|&set| set != 0)
            };
            let all = if is_unary { word.unary } else { u64::MAX };
            let Some(set) = wanted[..wanted_count].iter().try_fold(all, narrow) else { continue };
            let set = members(zeros.into()).fold(set, |set, to| set & word.clears[to]);
            for entry in members(set).map(|bit| &entries[bit]) {
                let operand = if zeros != 0 && entry.is_binary { self.zero.total() } else { 0 };
                let cost = self.estimate(entry).total() + operand;
                best = best.filter(|best| best.0 <= cost).or(Some((cost, entry)));
            }
        }
        let (_, entry) = best?;
        let second = entry.is_binary.then(|| if zeros != 0 { zero() } else { (self.source)(sources[1]) });
        Some(self.apply(entry, (self.source)(sources[0]), second))
    }

    /// Tries each step as the last. At least one of its operands has to be direct.
    fn composed(&self, goal: &Goal, depth: u32, mut limit: Cost) -> Option<Way<'c>> {
        let (count, mut best) = (self.index.shape.lanes(), None);
        if goal.sources().count_ones() > 2 * depth {
            return None;
        }
        for entry in self.index.lasts.iter().map(|&at| &self.index.entries[at]) {
            let step = self.estimate(entry).total();
            if step + (depth - 1) * self.cheapest >= limit
                || count > FEW_LANES && !inserts_source(entry, goal)
            {
                continue;
            }
            let mut operands = [Goal::FREE; 2];
            if !goal.undo(entry, count, &mut operands) || operands[0] == Goal::FREE {
                continue;
            }
            let [a, b] = &operands;
            let deeper = |goal| (depth > 2).then(|| self.composed(goal, depth - 1, limit - step)).flatten();
            let found = match self.direct(a) {
                _ if entry.is_binary && *b == Goal::FREE => None,
                None if depth == 2 => None,
                first if !entry.is_binary => first.or_else(|| deeper(a)).map(|a| (a, None)),
                Some(a) => self.direct(b).or_else(|| deeper(b)).map(|b| (a, Some(b))),
                None => self.direct(b).and_then(|b| Some((deeper(a)?, Some(b)))),
            };
            if let Some(way) = found.map(|(a, b)| self.apply(entry, a, b)).filter(|way| way.cost() < limit) {
                (limit, best) = (way.cost(), Some(way));
            }
        }
        best
    }
}

/// `false` for an insert whose lane does not come straight from a source.
fn inserts_source(entry: &Entry, goal: &Goal) -> bool {
    entry.inserts.is_none_or(|to| goal.0[to] < ZERO && goal.0[to] as u8 % SECOND == entry.lanes[to] % SECOND)
}

/// The places of the bits that are set.
pub fn members(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}
