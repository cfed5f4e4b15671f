//! Replaces a node below the root. It need only be right where the root shows it, as in a select's arm.

use std::rc::Rc;

use super::column::Column;
use super::goal::Goal;
use super::search::{Reach, Search};
use super::workshop::Piece;
use crate::ir::{Flags, Id};

impl Search<'_, '_> {
    /// The operations below the root that only it needs.
    fn inner_nodes(&self) -> Vec<(Id, Piece)> {
        let problem = self.shop.problem;
        let below =
            problem.term.iter().zip(problem.term.cone([problem.root])).filter(|(_, is_below)| *is_below);
        let pieces = below.rev().filter_map(|((id, _), _)| Some((id, self.shop.node(id)?.clone())));
        pieces.filter(|(_, piece)| piece.cost > 0).collect()
    }

    /// The root with `piece` for `inner`, and with its flags if they still hold.
    fn graft(&mut self, goal: &Goal, room: i64, inner: Id, piece: &Piece) -> Option<Piece> {
        self.shop.root_column_with(inner, piece.column.clone()).filter(|root| goal.accepts(root))?;
        [Flags::all(), Flags::NONE].into_iter().find_map(|flags| {
            self.shop
                .root_with(inner, piece.clone(), flags)
                .filter(|root| root.cost <= room && goal.accepts(&root.column))
        })
    }

    /// The cheapest root in which one of the problem's values stands for another.
    pub(super) fn bypass(&mut self, goal: &Goal, room: i64) -> Option<Piece> {
        let mut found = Vec::new();
        for (inner, old) in self.inner_nodes() {
            let ends = [0, u128::MAX].into_iter().filter(|_| old.ty().is_int());
            let ends: Vec<Piece> = ends.map(|bits| self.shop.splat(old.ty(), bits)).collect();
            let Some(wanted) = self.inner_goal(goal, inner, &old.column) else { continue };
            let operands = self.shop.problem.term[inner].args().iter().filter_map(|&arg| self.shop.node(arg));
            let operands: Vec<Piece> = operands.filter(|operand| operand.ty() == old.ty()).cloned().collect();
            let others =
                self.bank.atoms(old.ty(), room).chain(&ends).filter(|other| wanted.accepts(&other.column));
            for other in operands.iter().chain(others).filter(|other| other.choice != old.choice) {
                found.extend(self.graft(goal, room, inner, other));
            }
            if self.is_spent() {
                break;
            }
        }
        found.into_iter().min_by_key(|root| root.cost)
    }

    /// The cheapest root in which a new term stands for one of its nodes.
    pub(super) fn replace_inner(&mut self, goal: &Goal, room: i64, reach: Reach) -> Option<Piece> {
        let mut found = Vec::new();
        for (inner, old) in
            self.inner_nodes().into_iter().filter(|(_, old)| old.cost > self.shop.unit).collect::<Vec<_>>()
        {
            if self.is_spent() {
                break;
            }
            let wanted = self.inner_goal(goal, inner, &old.column);
            let piece =
                wanted.and_then(|wanted| self.find(&wanted, old.cost - 1 - self.shop.unit / 2, reach));
            found.extend(piece.and_then(|piece| self.graft(goal, room, inner, &piece)));
        }
        found.into_iter().min_by_key(|root| root.cost)
    }

    /// To be `column` in the cells where a change to node `inner` is seen to change the root.
    fn inner_goal(&mut self, goal: &Goal, inner: Id, column: &Column) -> Option<Goal> {
        let (lanes, root_lanes) = (column.ty.lane_count(), goal.ty.lane_count());
        let mut matters = vec![false; column.cells.len()];
        for change in [|bits: u128| !bits, |bits| bits + 1, |bits| bits ^ 0x5555_5555_5555_5555] {
            let root = self.shop.root_column_with(inner, Rc::new(column.map(change)))?;
            for need in goal.needs.iter().filter(|need| !need.accepts(root.cells[need.at])) {
                let row = need.at / root_lanes * lanes;
                matters[if lanes == root_lanes { need.at..need.at + 1 } else { row..row + lanes }].fill(true);
            }
        }
        Some(Goal::new(column).filter(|need| matters[need.at]))
    }
}
