//! The alternatives for the registers of a network.

use super::butterfly::Butterfly;
use super::bytes::{Byte, FULL, HALF, Register};
use super::catalog::{Catalog, Shape};
use super::lookup::look_up;
use super::prices::Prices;
use super::recipe::{Way, padded};
use super::search::{self, Copies, DEPTH, Goal, Search};
use crate::cost::Cost;

/// What stands for each source in a search.
pub type Sources<'s, 'c> = &'s dyn Fn(Register) -> Way<'c>;

/// Finds ways to make registers from sources of the given sizes.
pub struct Chooser<'c, 'p> {
    pub catalog: &'c Catalog,
    pub prices: &'p Prices<'p>,
    pub sizes: &'p [usize],
    /// The result is wanted in the register of the function's first argument.
    pub is_returned: bool,
    /// The source that comes in that register.
    pub home: Option<Register>,
}

impl<'c> Chooser<'c, '_> {
    /// A choice among ways to `goal`. Estimates cannot see what ways share, so each has yet to be priced.
    pub fn alternatives(&self, goal: &[Byte]) -> Way<'c> {
        let lookup = look_up(goal, self.sizes, self.prices, &Way::source);
        // A look-up shares nothing with other results, and permutes may.
        let limit = lookup.cost() + lookup.cost() / 8;
        let mut ways = if goal.len() == HALF && self.are_small(goal) {
            self.by_permutes(goal, limit, &Way::source)
        } else {
            let full = |source| Way::source(source).full(self.sizes[usize::from(source)]);
            let cut = |way: Way<'c>| if goal.len() == HALF { way.half(false) } else { way };
            let whole = self.by_permutes(&padded(goal, FULL), limit, &full);
            whole.into_iter().map(cut).chain(self.by_halves(goal)).collect()
        };
        ways.push(lookup.clone());
        Way::either(ways).unwrap_or(lookup)
    }

    fn are_small(&self, goal: &[Byte]) -> bool {
        goal.iter().filter_map(|byte| byte.register()).all(|source| self.sizes[usize::from(source)] == HALF)
    }

    pub fn search<T>(
        &self,
        shape: Shape,
        copies: Copies,
        source: Sources<'_, 'c>,
        run: impl FnOnce(&Search<'c, '_>) -> T,
    ) -> T {
        let index = self.catalog.index(shape, self.prices.architecture, self.prices.machine.target.endian);
        run(&Search::new(index, self.prices, copies, source))
    }

    /// The way to `goal` that takes at most one step.
    pub fn direct(&self, goal: &[Byte], source: Sources<'_, 'c>) -> Option<Way<'c>> {
        let shape = Shape { size: goal.len(), lane: search::widest_lane(goal) };
        self.search(shape, Copies::Always, source, |search| search.direct(&Goal::new(goal, shape.lane)))
    }

    /// The cheapest sequence below `limit`. If the register that it ends in may be the wrong one, a second.
    pub fn by_permutes(&self, goal: &[Byte], limit: Cost, source: Sources<'_, 'c>) -> Vec<Way<'c>> {
        let shape = Shape { size: goal.len(), lane: search::widest_lane(goal) };
        let goal = Goal::new(goal, shape.lane);
        // In a loop the mask of a blend takes a register as the indices of a look-up do, to less effect.
        let may_blend = !self.prices.place.in_loop && !self.prices.is_big_endian();
        let mut ways = self.search(shape, Copies::Seldom, source, |search| {
            let best = search.best(&goal, DEPTH, limit);
            let limit = best.as_ref().map_or(limit, Way::cost);
            Vec::from_iter(best.into_iter().chain(may_blend.then(|| search.blended(&goal, limit)).flatten()))
        });
        if self.is_returned && ways.first().is_some_and(|way| way.overwrites(self.prices)) {
            ways.extend(
                self.search(shape, Copies::Always, source, |search| search.best(&goal, DEPTH, limit)),
            );
        }
        ways
    }

    /// A way for each goal, with pairs of them made together.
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
