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
        Butterfly { search, prices, fuel: FUEL }.groups(goals, depth).map(|(_, ways)| ways)
    }

    /// Only goals with the same sources can be a pair.
    fn groups(&mut self, goals: &[Goal], depth: u32) -> Option<Found<'c>> {
        let mut order: Vec<usize> = (0..goals.len()).collect();
        order.sort_by_key(|&at| (goals[at].sources(), goals[at]));
        let (mut total, mut ways) = (Estimate::default(), vec![None; goals.len()]);
        for group in order.chunk_by(|&a, &b| goals[a].sources() == goals[b].sources()) {
            let (estimate, found) =
                self.group(&group.iter().map(|&at| goals[at]).collect::<Vec<_>>(), depth)?;
            total = total.beside(estimate);
            group.iter().zip(found).for_each(|(&at, way)| ways[at] = Some(way));
        }
        Some((total, ways.into_iter().flatten().collect()))
    }

    fn group(&mut self, goals: &[Goal], depth: u32) -> Option<Found<'c>> {
        let mut best = self.apart(goals, 1);
        if goals.len().is_multiple_of(2) {
            let strides = (0..goals.len().trailing_zeros()).map(|power| 1 << power);
            for (stride, &[first, second]) in
                strides.flat_map(|stride| self.search.index.twins.iter().map(move |twins| (stride, twins)))
            {
                for twins in
                    [[first, second], [second, first]].into_iter().take(if goals.len() == 2 { 2 } else { 1 })
                {
                    best = best
                        .into_iter()
                        .chain(self.stage(goals, twins, stride, depth))
                        .min_by_key(|found| found.0.total());
                }
            }
        }
        best.or_else(|| self.apart(goals, depth))
    }

    fn apart(&self, goals: &[Goal], depth: u32) -> Option<Found<'c>> {
        let ways: Vec<Way> =
            goals.iter().map(|goal| self.search.best(goal, depth, Cost::MAX)).collect::<Option<_>>()?;
        Some((ways.iter().fold(Estimate::default(), |all, way| all.beside(way.estimate)), ways))
    }

    /// Makes each goal together with the one `stride` places on.
    fn stage(&mut self, goals: &[Goal], twins: [usize; 2], stride: usize, depth: u32) -> Option<Found<'c>> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (index, sources) = (self.search.index, goals[0].sources().count_ones());
        let entries = twins.map(|at| &index.entries[at]);
        let lows = (0..goals.len()).filter(|at| at & stride == 0);
        let mut operands = vec![Goal::FREE; goals.len()];
        for low in lows.clone() {
            let mut pair = [Goal::FREE; 2];
            let undone = [0, 1]
                .into_iter()
                .all(|side| goals[low + side * stride].undo(entries[side], index.shape.lanes(), &mut pair));
            (operands[low], operands[low + stride]) = undone.then_some(pair.into())?;
        }
        let (mut total, inputs) = match operands.iter().map(|goal| goal.sources().count_ones()).max()? {
            _ if sources <= 2 => self.apart(&operands, depth)?,
            most if most <= sources.div_ceil(2) => self.groups(&operands, 1)?,
            _ => return None,
        };
        let step = self.search.estimate(entries[0]);
        let instructions =
            goals.len() / if self.prices.has_two_results(entries[0].step.permute) { 2 } else { 1 };
        total = total + Estimate { work: step.work * instructions as Cost, ..step };
        let way = |at: usize| {
            let (a, b) = (inputs[at & !stride].clone(), inputs[at | stride].clone());
            self.search.apply(entries[usize::from(at & stride != 0)], a, Some(b))
        };
        Some((total, (0..goals.len()).map(way).collect()))
    }
}
