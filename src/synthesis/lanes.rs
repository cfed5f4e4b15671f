//! Solves for the mask of a shuffle, and for the lane to extract.

use super::goal::{Goal, Need};
use super::search::{Hunt, Search};
use super::workshop::Piece;
use crate::ir::{Constant, Node, Op, Type};

/// Pairs are made of so many vectors that each have some of the lanes.
const MOST_SOURCES: usize = 12;

impl Search<'_, '_> {
    pub(super) fn try_lane_moves(&mut self, hunt: &mut Hunt<'_>) {
        let ty = hunt.goal.ty;
        let lanes: Vec<Goal> = (0..ty.lane_count())
            .map(|lane| hunt.goal.filter(|need| need.at % ty.lane_count() == lane))
            .collect();
        for &from in self.bank.shelves.keys().filter(|from| from.is_vector() && from.scalar() == ty.scalar())
        {
            let (pieces, zero) =
                (self.bank.pieces(from, hunt.room - self.shop.unit), self.shop.splat(from, 0));
            self.shop.steps += pieces.len() * from.lane_count() * lanes.len() / 8;
            let places = |piece| (piece, lanes.iter().map(|lane| place(lane, piece)).collect::<Vec<_>>());
            let mut sources: Vec<_> = [&zero].into_iter().chain(pieces).map(places).collect();
            sources.sort_by_key(|(_, places)| places.iter().filter(|place| place.is_none()).count());
            sources.truncate(MOST_SOURCES);
            for (first, second) in
                (0..sources.len()).flat_map(|second| (0..=second).map(move |first| (first, second)))
            {
                let ((a, in_a), (b, in_b)) = (&sources[first], &sources[second]);
                let either = in_a.iter().zip(in_b).map(|(a, b)| a.or(b.map(|b| b + from.lane_count())));
                let Some(mask) = either.collect::<Option<Vec<usize>>>() else { continue };
                if ty.is_vector() {
                    let unused = (first == second).then(|| self.shop.constant(Constant::poison(from)));
                    let mask = self.shop.constant(Constant::mask(mask.into_iter().map(Some)));
                    hunt.offer(
                        self.shop
                            .build(Node::bare(Op::Shuffle, ty), &[a, unused.as_ref().unwrap_or(b), &mask]),
                    );
                } else if first == second {
                    let lane = self.shop.splat(Type::int(64), mask[0] as u128);
                    hunt.offer(self.shop.build(Node::bare(Op::Extract, ty), &[a, &lane]));
                }
            }
        }
    }
}

/// The lane of `source` that meets `goal`, whose needs are all for one lane.
fn place(goal: &Goal, source: &Piece) -> Option<usize> {
    let lanes = source.ty().lane_count();
    let cell = |need: &Need, lane| source.column.cells[need.at / goal.ty.lane_count() * lanes + lane];
    (0..lanes).find(|&lane| goal.needs.iter().all(|need| need.accepts(cell(need, lane))))
}
