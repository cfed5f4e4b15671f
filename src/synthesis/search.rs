//! Finds the cheapest term that meets a goal, by working down from the goal to the bank.

use rustc_hash::FxHashMap;

use super::bank::{self, Bank, COMPARISONS};
use super::column::{Cell, Column, POISON, apply_to_cells};
use super::constants::{self, Side};
use super::goal::{Goal, Need};
use super::workshop::{Piece, Workshop};
use crate::ir::Op::*;
use crate::ir::{Constant, Node, Op, Type, low_bits};

/// So many terms are tried as a condition, or as an operand that accounts for a part of the goal.
const MOST_PARTS: usize = 8;

/// Gives the first operand from the result and the second.
type Inverse = fn(Cell, Cell) -> Cell;

/// How far to search. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// A constant, or a term of the bank.
    Bank,
    /// One more operation, whose other operands are constants.
    Constants,
    /// One more operation on two or three terms.
    Pairs,
    /// An operation that can be undone, above a search of `Constants`.
    Undoing,
    /// The same, above one of `Pairs`.
    UndoingPairs,
}

/// The best term so far for one goal.
pub struct Hunt<'g> {
    pub goal: &'g Goal,
    /// The most that a better one may cost.
    pub room: i64,
    found: Option<Piece>,
}

impl Hunt<'_> {
    pub fn offer(&mut self, piece: Option<Piece>) {
        if let Some(piece) = piece.filter(|piece| piece.cost <= self.room && self.goal.accepts(&piece.column))
        {
            self.room = piece.cost - 1;
            self.found = Some(piece);
        }
    }
}

pub struct Search<'s, 'a> {
    pub shop: &'s mut Workshop<'a>,
    pub bank: &'s Bank,
    /// The workshop's count at which to give up.
    pub steps: usize,
}

impl<'s> Search<'s, '_> {
    pub fn is_spent(&self) -> bool {
        self.shop.steps >= self.steps
    }

    /// The cheapest term that was found for `goal` and costs at most `room`.
    pub fn find(&mut self, goal: &Goal, room: i64, reach: Reach) -> Option<Piece> {
        if room < 0 || self.is_spent() {
            return None;
        }
        self.shop.steps += goal.needs.len();
        if let Some(constant) = goal.constant() {
            return Some(self.shop.constant(constant));
        }
        let (hunt, pieces) = (&mut Hunt { goal, room, found: None }, self.bank.pieces(goal.ty, room));
        self.shop.steps += pieces.len() / 4;
        hunt.offer(pieces.iter().find(|piece| goal.accepts(&piece.column)).cloned());
        if reach >= Reach::Constants {
            self.try_constants(hunt);
            self.try_unary(hunt);
        }
        if reach >= Reach::Pairs {
            self.try_lane_moves(hunt);
            self.try_sums(hunt);
            self.try_pairs(hunt);
            self.try_funnels(hunt);
            let below = match reach {
                Reach::UndoingPairs => Reach::Pairs,
                Reach::Undoing => Reach::Constants,
                _ => Reach::Bank,
            };
            self.undo_constants(hunt, below);
            self.undo_casts(hunt, below);
            self.undo_selects(hunt, below);
            self.undo_partly(hunt, below);
            self.undo_sums(hunt, below);
        }
        hunt.found.take()
    }

    /// Offers `node` on `args`. Nearly all such terms fail in the first row, and are never built.
    fn try_node(&mut self, hunt: &mut Hunt<'_>, node: Node, args: &[&Piece]) {
        let columns: [&Column; 3] = std::array::from_fn(|index| &*args[index.min(args.len() - 1)].column);
        let weight = if node.op.is_lanewise() { 1 } else { 4 + args[0].ty().lane_count() };
        let is_met = hunt.goal.needs.iter().all(|need| {
            self.shop.steps += weight;
            need.accepts(Column::cell(&node, &columns[..args.len()], need.at, self.shop.problem.endian))
        });
        if is_met {
            hunt.offer(self.shop.build(node, args));
        }
    }

    fn try_unary(&mut self, hunt: &mut Hunt<'_>) {
        for &from in self.bank.shelves.keys() {
            for node in bank::unary(from, hunt.goal.ty) {
                let least = if node.op.is_cast() { self.shop.cast } else { self.shop.unit };
                for piece in self.bank.pieces(from, hunt.room - least) {
                    self.try_node(hunt, node, &[piece]);
                }
            }
        }
    }

    /// The types of what a comparison that gives `goal` might compare.
    fn compared(&self, goal: &Goal) -> Vec<Type> {
        let is_compared = |ty: &Type| ty.condition() == goal.ty && !ty.is_bool() && !ty.is_float();
        self.bank.shelves.keys().copied().filter(is_compared).collect()
    }

    fn try_constants(&mut self, hunt: &mut Hunt<'_>) {
        let (goal, unit) = (hunt.goal, self.shop.unit);
        let forms = match goal.ty {
            ty if ty.is_bool() => &[(Xor, Side::Last)],
            ty if ty.is_int() => &constants::OF_SAME_TYPE[..],
            _ => &[],
        };
        let divides = self.bank.rare.iter().any(|op| op.can_trap());
        for piece in self.bank.pieces(goal.ty, hunt.room - unit) {
            for &(op, side) in forms.iter().filter(|(op, _)| divides || !op.can_trap()) {
                self.try_constant(hunt, op, side, piece);
            }
        }
        for ty in self.compared(goal).into_iter().filter(|ty| ty.is_int()) {
            for piece in self.bank.pieces(ty, hunt.room - unit) {
                constants::CONDITIONS.iter().for_each(|&(op, side)| self.try_constant(hunt, op, side, piece));
            }
            for atom in self.bank.atoms(ty, hunt.room - 2 * unit) {
                for [(inner, first), (outer, second)] in constants::double_tests(goal, &atom.column) {
                    let [first, second] = [first, second].map(|bits| self.shop.splat(ty, bits));
                    if let Some(tested) = self.shop.build(Node::bare(inner, ty), &[atom, &first]) {
                        self.try_node(hunt, Node::bare(outer, goal.ty), &[&tested, &second]);
                    }
                }
            }
        }
    }

    /// Offers `op` on `piece` and a splat, or else a constant whose lanes differ.
    fn try_constant(&mut self, hunt: &mut Hunt<'_>, op: Op, side: Side, piece: &Piece) {
        let (ty, node) = (piece.ty(), Node::bare(op, hunt.goal.ty));
        let solve = |lane: usize, lanes: usize| {
            let needs = hunt.goal.needs.iter().filter(move |need| lanes == 1 || need.at % lanes == lane);
            let mut cases = needs.map(|&need| (piece.column.cells[need.at], need));
            if cases.clone().next().is_none() {
                return Some(0);
            }
            let bits =
                constants::guess(op, side, ty.width(), cases.clone().take_while(|case| case.0 != POISON))?;
            let is_met = cases.all(|(cell, need)| {
                let args = operands(op, side, (cell, ty), (bits, ty));
                need.accepts(apply_to_cells(&node, ty, &args[..op.arity()]))
            });
            is_met.then_some(bits)
        };
        self.shop.steps += if ty.is_vector() { 6 } else { 2 };
        let lanes = ty.lane_count();
        let constant = solve(0, 1).map(|bits| Constant::splat(ty, bits)).or_else(|| {
            let each =
                (lanes > 1 && !op.is_comparison()).then(|| (0..lanes).map(|lane| solve(lane, lanes)))?;
            Some(Constant::from_lanes(ty, each.collect::<Option<Vec<_>>>()?.into_iter().map(Some)))
        });
        if let Some(constant) = constant.filter(|_| piece.cost + self.shop.unit <= hunt.room) {
            let constant = self.shop.constant(constant);
            hunt.offer(self.shop.build(node, &operands(op, side, piece, &constant)[..op.arity()]));
        }
    }

    /// Any two terms of the bank, joined by an operation from which one follows, given the other.
    fn try_sums(&mut self, hunt: &mut Hunt<'_>) {
        let (goal, ty) = (hunt.goal, hunt.goal.ty);
        let (pieces, mask) = (self.bank.pieces(ty, hunt.room - self.shop.unit), low_bits(ty.width()));
        let known = goal.needs.iter().filter(|need| need.care & mask == mask);
        let probes: Vec<_> = known.take(if ty.is_bool() { 48 } else { 12 }).collect();
        if !ty.is_int() || probes.len() < 4 {
            return;
        }
        let digest = |piece: &Piece, other: Inverse| {
            let cells = probes.iter().map(|need| other(need.want, piece.column.cells[need.at]) & mask);
            cells.fold(0u64, |digest, cell| {
                (digest ^ cell as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
            })
        };
        let index: FxHashMap<u64, &Piece> =
            pieces.iter().rev().map(|piece| (digest(piece, |_, cell| cell), piece)).collect();
        let inverses: [(Op, Inverse); 3] =
            [(Xor, |want, b| want ^ b), (Add, Cell::wrapping_sub), (Sub, Cell::wrapping_add)];
        self.shop.steps += 8 * pieces.len();
        for (op, first) in &inverses[..if ty.is_bool() { 1 } else { 3 }] {
            for second in pieces {
                if let Some(first) = index.get(&digest(second, *first)) {
                    self.try_node(hunt, Node::bare(*op, ty), &[first, second]);
                }
            }
        }
    }

    /// The operations that cannot be undone, on one of the problem's values and any term.
    fn try_pairs(&mut self, hunt: &mut Hunt<'_>) {
        let (ty, room) = (hunt.goal.ty, hunt.room - self.shop.unit);
        let arithmetic = [Mul, Shl, LShr, AShr, USubSat, UAddSat].iter().chain(&self.bank.rare);
        let arithmetic = arithmetic.filter(|_| ty.is_int() && !ty.is_bool()).map(|&op| (op, ty));
        let comparisons = self.compared(hunt.goal).into_iter().flat_map(|ty| COMPARISONS.map(|op| (op, ty)));
        let compares_three_ways =
            self.shop.problem.term.nodes().iter().any(|node| matches!(node.op, UCmp | SCmp));
        let three_ways = self.bank.shelves.keys().flat_map(|&from| [(UCmp, from), (SCmp, from)]);
        let three_ways = three_ways.filter(|&(op, from)| compares_three_ways && op.accepts(ty, &[from; 2]));
        for (op, operand) in arithmetic.chain(comparisons).chain(three_ways).collect::<Vec<_>>() {
            for atom in self.bank.atoms(operand, room) {
                for piece in self.bank.pieces(operand, (hunt.room - self.shop.unit).min(room - atom.cost / 2))
                {
                    self.try_node(hunt, Node::bare(op, ty), &[atom, piece]);
                    if !op.commutes() {
                        self.try_node(hunt, Node::bare(op, ty), &[piece, atom]);
                    }
                }
                if self.is_spent() {
                    return;
                }
            }
        }
    }

    fn try_funnels(&mut self, hunt: &mut Hunt<'_>) {
        let (ty, room) = (hunt.goal.ty, hunt.room - self.shop.unit);
        let shifts = self.shop.problem.term.nodes().iter().any(|node| matches!(node.op, Shl | Fshl | Fshr));
        let values: Vec<&Piece> =
            self.bank.atoms(ty, room.min(0)).filter(|_| shifts && ty.is_int()).take(4).collect();
        for (high, low) in values.iter().flat_map(|&high| values.iter().map(move |&low| (high, low))) {
            let amounts =
                self.bank.pieces(ty, room).iter().take(if high.choice == low.choice { 200 } else { 12 });
            for (amount, op) in amounts.flat_map(|amount| [(amount, Fshl), (amount, Fshr)]) {
                self.try_node(hunt, Node::bare(op, ty), &[high, low, amount]);
            }
        }
    }

    fn undo_constants(&mut self, hunt: &mut Hunt<'_>, below: Reach) {
        let ty = hunt.goal.ty;
        if below == Reach::Bank || !ty.is_int() {
            return;
        }
        for (op, bits, goal) in hunt.goal.beneath_constants() {
            if let Some(piece) = self.find(&goal, hunt.room - self.shop.unit, below) {
                let constant = self.shop.splat(ty, bits);
                self.try_node(hunt, Node::bare(op, ty), &[&piece, &constant]);
            }
        }
    }

    fn undo_casts(&mut self, hunt: &mut Hunt<'_>, below: Reach) {
        let ty = hunt.goal.ty;
        let sources = self.bank.shelves.keys().filter(|from| from.is_int() && below > Reach::Bank);
        for (from, node) in sources.flat_map(|&from| bank::unary(from, ty).map(move |node| (from, node))) {
            let goal = match node.op {
                Bitcast => Some(hunt.goal.before_bitcast(from, self.shop.rows, self.shop.problem.endian)),
                Trunc | ZExt | SExt => hunt.goal.before_cast(node.op, from),
                _ => None,
            };
            if let Some(piece) = goal.and_then(|goal| self.find(&goal, hunt.room - self.shop.cast, below)) {
                self.try_node(hunt, node, &[&piece]);
            }
        }
    }

    /// Where the goal is one of the problem's values in some rows: a condition that tells which.
    fn telling_conditions(&mut self, hunt: &Hunt<'_>) -> Vec<&'s Piece> {
        let (goal, unit) = (hunt.goal, self.shop.unit);
        let mut fitted = Vec::new();
        for atom in self.bank.atoms(goal.ty, hunt.room - 2 * unit).filter(|_| !goal.ty.is_bool()) {
            let misses = goal.filter(|need| !need.accepts(atom.column.cells[need.at]));
            let share = |condition: &Piece| {
                let way = condition.column.cells[misses.needs[0].at];
                let is_alike = |need: &Need| condition.column.cells[need.at] == way;
                misses
                    .needs
                    .iter()
                    .all(is_alike)
                    .then(|| goal.needs.iter().filter(|need| is_alike(need)).count())
            };
            if !misses.needs.is_empty() && misses.needs.len() * 8 < goal.needs.len() * 7 {
                let conditions = self.bank.pieces(goal.ty.condition(), hunt.room - unit);
                self.shop.steps += conditions.len();
                let shares = conditions.iter().filter_map(|condition| Some((share(condition)?, condition)));
                let best =
                    shares.filter(|&(share, _)| share < goal.needs.len()).min_by_key(|&(share, _)| share);
                fitted.extend(best.map(|(_, condition)| condition));
            }
        }
        fitted
    }

    fn undo_selects(&mut self, hunt: &mut Hunt<'_>, below: Reach) {
        let (goal, unit) = (hunt.goal, self.shop.unit);
        let own = self.bank.atoms(goal.ty.condition(), hunt.room - unit).take(MOST_PARTS);
        for condition in own.chain(self.telling_conditions(hunt).into_iter().take(MOST_PARTS)) {
            let arm = |way| goal.filter(|need| condition.column.cells[need.at] == way);
            let (arms, room) = ([arm(1), arm(0)], hunt.room - unit - condition.cost);
            if arms.iter().all(|arm| !arm.needs.is_empty())
                && let Some(first) = self.find(&arms[0], room, below)
                && let Some(second) = self.find(&arms[1], room - first.cost, below)
            {
                self.try_node(hunt, Node::bare(Select, goal.ty), &[condition, &first, &second]);
            }
        }
    }

    /// The operations of which one operand settles some bits or rows, and leaves the rest to the other.
    fn undo_partly(&mut self, hunt: &mut Hunt<'_>, below: Reach) {
        let (ty, unit) = (hunt.goal.ty, self.shop.unit);
        let partial =
            [And, Or, UMin, UMax, SMin, SMax].into_iter().filter(|op| bank::arithmetic(ty).contains(op));
        for op in partial {
            let pieces = self.bank.pieces(ty, hunt.room - unit);
            self.shop.steps += pieces.len();
            let left_to_do = |goal: &Goal| -> u32 {
                goal.needs.iter().map(|need| (need.care & low_bits(ty.width())).count_ones()).sum()
            };
            let parts =
                pieces.iter().filter_map(|piece| Some((piece, hunt.goal.beside(op, &piece.column, true)?)));
            let mut parts: Vec<_> =
                parts.filter(|(_, rest)| left_to_do(rest) < left_to_do(hunt.goal)).collect();
            self.shop.steps += parts.len() * hunt.goal.needs.len();
            parts.sort_by_cached_key(|(piece, rest)| (piece.cost > 0, left_to_do(rest)));
            for (piece, rest) in parts.into_iter().take(if below == Reach::Bank { 4 } else { 1 } * MOST_PARTS)
            {
                if let Some(other) = self.find(&rest, hunt.room - unit - piece.cost, below) {
                    self.try_node(hunt, Node::bare(op, ty), &[piece, &other]);
                }
            }
        }
    }

    /// The operations whose other operand follows in full from one of the problem's values.
    fn undo_sums(&mut self, hunt: &mut Hunt<'_>, below: Reach) {
        let (ty, unit) = (hunt.goal.ty, self.shop.unit);
        let whole = match ty {
            _ if ty.is_ptr() => &[(PtrAdd, true)][..],
            // `try_sums` has tried these.
            _ if below == Reach::Bank || !ty.is_int() => &[],
            _ if ty.is_bool() => &[(Xor, true)],
            _ => &[(Add, true), (Xor, true), (Sub, true), (Sub, false)],
        };
        for atom in self.bank.atoms(ty, hunt.room - unit) {
            for &(op, is_first) in whole {
                let rest = hunt.goal.beside(op, &atom.column, is_first);
                if let Some(other) =
                    rest.and_then(|rest| self.find(&rest, hunt.room - unit - atom.cost, below))
                {
                    let args = if is_first { [atom, &other] } else { [&other, atom] };
                    self.try_node(hunt, Node::bare(op, ty), &args);
                }
            }
        }
    }
}

/// The operands of `op`, and then some filling.
fn operands<T: Copy>(op: Op, side: Side, value: T, constant: T) -> [T; 3] {
    match side {
        _ if op == Fshl => [value, value, constant],
        Side::First => [constant, value, value],
        Side::Last => [value, constant, value],
    }
}
