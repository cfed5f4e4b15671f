//! The alternatives for the registers of a network.

use super::butterfly::Butterfly;
use super::bytes::{Byte, Bytes, FULL, HALF};
use super::catalog::{Catalog, Shape};
use super::prices::Prices;
use super::recipe::{Recipe, Way, padded};
use super::search::{self, DEPTH, Goal, Search};
use crate::cost::Cost;

/// Finds ways to make registers from sources of the given sizes.
pub struct Chooser<'c, 'p> {
    pub catalog: &'c Catalog,
    pub prices: &'p Prices<'p>,
    pub sizes: &'p [usize],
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
        let lookup = Way::by_lookup(goal, self.sizes, self.prices);
        // A look-up shares nothing with other results, and permutes may.
        let limit = lookup.cost() + lookup.cost() / 8;
        let mut ways: Vec<Way> =
            self.by_permutes(goal, limit).into_iter().chain(self.by_halves(goal)).collect();
        ways.push(lookup);
        ways.sort_by_key(Way::cost);
        let limit = 2 * ways[0].cost();
        ways.retain(|way| way.cost() <= limit);
        ways
    }

    fn are_small(&self, goal: &[Byte]) -> bool {
        goal.iter().filter_map(|byte| byte.register()).all(|source| self.sizes[usize::from(source)] == HALF)
    }

    fn search<T>(
        &self,
        shape: Shape,
        source: &dyn Fn(u16) -> Way<'c>,
        run: impl FnOnce(&Search<'c, '_>) -> T,
    ) -> T {
        let index = self.catalog.index(shape, self.prices.architecture, self.prices.machine.target.endian);
        run(&Search::new(index, self.prices, source))
    }

    fn best(&self, goal: &[Byte], limit: Cost, source: &dyn Fn(u16) -> Way<'c>) -> Option<Way<'c>> {
        let shape = Shape { size: goal.len(), lane: search::widest_lane(goal) };
        self.search(shape, source, |search| search.best(&Goal::new(goal, shape.lane), DEPTH, limit))
    }

    fn by_permutes(&self, goal: &[Byte], limit: Cost) -> Option<Way<'c>> {
        if goal.len() == HALF && self.are_small(goal) {
            return self.best(goal, limit, &|source| Way::free(Recipe::Source(source)));
        }
        let way = self.best(&padded(goal, FULL), limit, &|source| Way::full(source, self.sizes))?;
        Some(if goal.len() == HALF { way.half(false) } else { way })
    }

    /// On ARMv7 each half of a Q register is a register.
    fn by_halves(&self, goal: &[Byte]) -> Option<Way<'c>> {
        if !self.prices.is_arm() || goal.len() == HALF && self.are_small(goal) {
            return None;
        }
        let source = |half: u16| {
            let whole = Way::free(Recipe::Source(half / 2));
            if self.sizes[usize::from(half / 2)] == HALF { whole } else { whole.half(half % 2 == 1) }
        };
        let mut is_permuted = false;
        let mut halves = goal.chunks(HALF).map(|half| {
            let lookup = Way::by_lookup(half, self.sizes, self.prices);
            let renamed: Bytes =
                half.iter().map(|byte| byte.in_halves(|q, high| 2 * q + u16::from(high))).collect();
            self.best(&renamed, lookup.cost() + 1, &source).inspect(|_| is_permuted = true).unwrap_or(lookup)
        });
        let (low, high) = (halves.next()?, halves.next());
        is_permuted.then(|| if high.is_some() { low.join(high) } else { low })
    }

    fn in_stages(&self, goals: &[&[Byte]]) -> Option<Vec<Way<'c>>> {
        let size = goals[0].len();
        let is_uniform =
            goals.iter().all(|goal| goal.len() == size) && self.sizes.iter().all(|&source| source == size);
        let lane = goals
            .iter()
            .map(|goal| search::widest_lane(goal))
            .min()
            .filter(|_| is_uniform && goals.len() > 1)?;
        let goals: Vec<Goal> = goals.iter().map(|goal| Goal::new(goal, lane)).collect();
        let source = |source| Way::free(Recipe::Source(source));
        self.search(Shape { size, lane }, &source, |search| {
            Butterfly::solve(search, self.prices, &goals, DEPTH - 1)
        })
    }
}
