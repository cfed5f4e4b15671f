//! Networks whose results are made in pairs, stage by stage: transposes, interleaves and butterflies.
//!
//! Two results that are the two halves of one `zip`, `uzp` or `trn` decide both its operands.

use super::prices::{Estimate, Prices};
use super::recipe::Way;
use super::search::{Goal, Search};
use crate::cost::Cost;

/// How many stages are tried for one network. An 8x8 transpose needs a small part of it.
const FUEL: u32 = 6000;

/// A way for each goal, and what they cost together.
type Found<'c> = (Estimate, Vec<Way<'c>>);

pub struct Butterfly<'c, 's> {
    search: &'s Search<'c, 's>,
    prices: &'s Prices<'s>,
    fuel: u32,
}

impl<'c, 's> Butterfly<'c, 's> {
    /// A way for each of `goals`. They may be made from `depth` steps before the first stage.
    pub fn solve(
        search: &'s Search<'c, 's>,
        prices: &'s Prices<'s>,
        goals: &[Goal],
        depth: u32,
    ) -> Option<Vec<Way<'c>>> {
        Butterfly { search, prices, fuel: FUEL }.groups(goals, depth, Cost::MAX).map(|(_, ways)| ways)
    }

    /// Only goals with the same sources can be a pair. Here and below, what is found costs less than `limit`.
    fn groups(&mut self, goals: &[Goal], depth: u32, limit: Cost) -> Option<Found<'c>> {
        let mut order: Vec<(u64, Goal, usize)> =
            goals.iter().zip(0..).map(|(&goal, at)| (goal.sources(), goal, at)).collect();
        order.sort();
        let (mut total, mut ways) = (Estimate::default(), vec![None; goals.len()]);
        for group in order.chunk_by(|a, b| a.0 == b.0) {
            let goals: Vec<Goal> = group.iter().map(|&(_, goal, _)| goal).collect();
            let (estimate, found) = self.group(&goals, depth, limit.checked_sub(total.work)?)?;
            total = total.beside(estimate);
            group.iter().zip(found).for_each(|(&(.., at), way)| ways[at] = Some(way));
        }
        (total.total() < limit).then(|| (total, ways.into_iter().flatten().collect()))
    }

    fn group(&mut self, goals: &[Goal], depth: u32, limit: Cost) -> Option<Found<'c>> {
        let mut best = self.apart(goals, 1, limit);
        for stride in (0..goals.len().trailing_zeros()).map(|power| 1 << power) {
            for &[first, second] in &self.search.index.twins {
                // Two goals alone may be the results in either order.
                for twins in
                    [[first, second], [second, first]].into_iter().take(1 + usize::from(goals.len() == 2))
                {
                    let limit = best.as_ref().map_or(limit, |(estimate, _)| estimate.total());
                    best = self.stage(goals, twins, stride, depth, limit).or(best);
                }
            }
        }
        best.or_else(|| self.apart(goals, depth, limit))
    }

    fn apart(&self, goals: &[Goal], depth: u32, limit: Cost) -> Option<Found<'c>> {
        let (mut total, mut ways) = (Estimate::default(), Vec::new());
        for goal in goals {
            let way = self.search.best(goal, depth, limit.checked_sub(total.work)?)?;
            total = total.beside(way.estimate);
            ways.push(way);
        }
        (total.total() < limit).then_some((total, ways))
    }

    /// Makes each goal together with the one `stride` places on.
    fn stage(
        &mut self,
        goals: &[Goal],
        twins: [usize; 2],
        stride: usize,
        depth: u32,
        limit: Cost,
    ) -> Option<Found<'c>> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (index, sources) = (self.search.index, goals[0].sources().count_ones());
        let entries = twins.map(|at| &index.entries[at]);
        let step = self.search.estimate(entries[0]);
        let instructions =
            goals.len() / if self.prices.has_two_results(entries[0].step.permute) { 2 } else { 1 };
        let own = Estimate { work: step.work * instructions as Cost, ..step };
        let limit = limit.checked_sub(own.total())?;
        let mut operands = vec![Goal::FREE; goals.len()];
        for low in (0..goals.len()).filter(|at| at & stride == 0) {
            let mut pair = [Goal::FREE; 2];
            let undone = [0, 1]
                .into_iter()
                .all(|side| goals[low + side * stride].undo(entries[side], index.shape.lanes(), &mut pair));
            (operands[low], operands[low + stride]) = undone.then_some(pair.into())?;
        }
        let (before, inputs) = match operands.iter().map(|goal| goal.sources().count_ones()).max()? {
            _ if sources <= 2 => self.apart(&operands, depth, limit)?,
            most if most <= sources.div_ceil(2) => self.groups(&operands, 1, limit)?,
            _ => return None,
        };
        let way = |at: usize| {
            let (a, b) = (inputs[at & !stride].clone(), inputs[at | stride].clone());
            self.search.apply(entries[usize::from(at & stride != 0)], a, Some(b))
        };
        Some((before + own, (0..goals.len()).map(way).collect()))
    }
}
