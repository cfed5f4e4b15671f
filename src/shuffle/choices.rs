//! The alternatives for the registers of a network.

use super::butterfly::Butterfly;
use super::bytes::{self, Byte, Bytes, FULL, HALF};
use super::catalog::{Catalog, Shape};
use super::prices::Prices;
use super::recipe::{Way, padded};
use super::search::{self, Copies, DEPTH, Goal, Search};
use crate::cost::Cost;

/// Finds ways to make registers from sources of the given sizes.
pub struct Chooser<'c, 'p> {
    pub catalog: &'c Catalog,
    pub prices: &'p Prices<'p>,
    pub sizes: &'p [usize],
    /// The result is wanted in the register of the first source.
    pub is_returned: bool,
}

impl<'c> Chooser<'c, '_> {
    /// Selections of one way for each goal. Estimates cannot see what ways share, so each has yet to be priced.
    pub fn selections(&self, goals: &[&[Byte]]) -> Vec<Vec<Way<'c>>> {
        let classes: Vec<Vec<Way>> = goals.iter().map(|goal| self.alternatives(goal)).collect();
        let pick =
            |rank: usize| classes.iter().map(|class| class[rank.min(class.len() - 1)].clone()).collect();
        let ranks = classes.iter().map(Vec::len).max().unwrap_or(0);
        (0..ranks).map(pick).chain(self.in_stages(goals)).collect()
    }

    /// The cheapest first.
    fn alternatives(&self, goal: &[Byte]) -> Vec<Way<'c>> {
        let lookup = Way::by_lookup(goal, self.sizes, self.prices, &Way::source);
        // A look-up shares nothing with other results, and permutes may.
        let limit = lookup.cost() + lookup.cost() / 8;
        let mut ways = Vec::new();
        for copies in [Copies::Seldom, Copies::Always].into_iter().take(1 + usize::from(self.is_returned)) {
            ways.extend(
                self.by_permutes(goal, limit, copies).into_iter().chain(self.by_halves(goal, copies)),
            );
            if ways.iter().all(|way| !way.recipe.overwrites(self.prices)) {
                break;
            }
        }
        ways.extend(self.by_lookup_in_copy(goal));
        ways.push(lookup);
        ways.sort_by_key(Way::cost);
        let limit = 2 * ways[0].cost();
        ways.retain(|way| way.cost() <= limit);
        ways
    }

    /// ARMv7 cannot look up both halves of a register in that register, and so moves the result there.
    /// A step that moves each table away instead runs while the indices are loaded.
    fn by_lookup_in_copy(&self, goal: &[Byte]) -> Option<Way<'c>> {
        if !(self.is_returned
            && self.prices.is_arm()
            && goal.len() == FULL
            && matches!(self.sizes, [FULL] | [FULL, FULL]))
        {
            return None;
        }
        let turn = |byte: Byte, by: usize| match byte {
            Byte::At(source, at) => Byte::At(source, ((usize::from(at) + by) % FULL) as u8),
            other => other,
        };
        let copy = |source| {
            let turned: Bytes = bytes::whole(source, FULL).map(|byte| turn(byte, 1)).collect();
            self.by_permutes(&turned, Cost::MAX, Copies::Seldom)
        };
        let copies: Vec<Way> = (0..self.sizes.len() as u16).map(copy).collect::<Option<_>>()?;
        let goal: Bytes = goal.iter().map(|&byte| turn(byte, FULL - 1)).collect();
        Some(Way::by_lookup(&goal, self.sizes, self.prices, &|source| copies[usize::from(source)].clone()))
    }

    fn are_small(&self, goal: &[Byte]) -> bool {
        goal.iter().filter_map(|byte| byte.register()).all(|source| self.sizes[usize::from(source)] == HALF)
    }

    fn search<T>(
        &self,
        shape: Shape,
        copies: Copies,
        source: &dyn Fn(u16) -> Way<'c>,
        run: impl FnOnce(&Search<'c, '_>) -> T,
    ) -> T {
        let index = self.catalog.index(shape, self.prices.architecture, self.prices.machine.target.endian);
        run(&Search::new(index, self.prices, copies, source))
    }

    fn best(
        &self,
        goal: &[Byte],
        limit: Cost,
        copies: Copies,
        source: &dyn Fn(u16) -> Way<'c>,
    ) -> Option<Way<'c>> {
        let shape = Shape { size: goal.len(), lane: search::widest_lane(goal) };
        self.search(shape, copies, source, |search| search.best(&Goal::new(goal, shape.lane), DEPTH, limit))
    }

    fn by_permutes(&self, goal: &[Byte], limit: Cost, copies: Copies) -> Option<Way<'c>> {
        if goal.len() == HALF && self.are_small(goal) {
            return self.best(goal, limit, copies, &Way::source);
        }
        let way = self.best(&padded(goal, FULL), limit, copies, &|source| {
            Way::source(source).full(self.sizes[usize::from(source)])
        })?;
        Some(if goal.len() == HALF { way.half(false) } else { way })
    }

    /// On ARMv7 each half of a Q register is a register.
    fn by_halves(&self, goal: &[Byte], copies: Copies) -> Option<Way<'c>> {
        if !self.prices.is_arm() || goal.len() == HALF && self.are_small(goal) {
            return None;
        }
        let source = |half: u16| {
            let whole = Way::source(half / 2);
            if self.sizes[usize::from(half / 2)] == HALF { whole } else { whole.half(half % 2 == 1) }
        };
        let mut is_permuted = false;
        let mut halves = goal.chunks(HALF).map(|half| {
            let lookup = Way::by_lookup(half, self.sizes, self.prices, &Way::source);
            let renamed: Bytes =
                half.iter().map(|byte| byte.in_halves(|q, high| 2 * q + u16::from(high))).collect();
            self.best(&renamed, lookup.cost() + 1, copies, &source)
                .inspect(|_| is_permuted = true)
                .unwrap_or(lookup)
        });
        let (low, high) = (halves.next()?, halves.next());
        is_permuted.then(|| if high.is_some() { low.join(high) } else { low })
    }

    pub fn in_stages(&self, goals: &[&[Byte]]) -> Option<Vec<Way<'c>>> {
        let size = goals[0].len();
        let is_uniform =
            goals.iter().all(|goal| goal.len() == size) && self.sizes.iter().all(|&source| source == size);
        let lane = goals
            .iter()
            .map(|goal| search::widest_lane(goal))
            .min()
            .filter(|_| is_uniform && goals.len() > 1)?;
        let goals: Vec<Goal> = goals.iter().map(|goal| Goal::new(goal, lane)).collect();
        self.search(Shape { size, lane }, Copies::Seldom, &Way::source, |search| {
            Butterfly::solve(search, self.prices, &goals, DEPTH - 1)
        })
    }
}
