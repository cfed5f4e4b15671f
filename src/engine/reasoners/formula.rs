//! The search for a short formula with a given truth table, from pieces that are at hand.

use std::rc::Rc;

use crate::ir::{Id, Op};

/// One bit for each row.
pub type Table = u64;

const GATES: [Op; 3] = [Op::And, Op::Or, Op::Xor];
/// The most operations in a formula.
const MAX_COST: u32 = 6;
/// The most partial formulas that one search looks at.
const MAX_STEPS: u32 = 3000;
/// Constants combine for nothing, but each widens the search.
const MAX_CONSTANTS: usize = 16;

pub fn apply(gate: Op, a: Table, b: Table) -> Table {
    match gate {
        Op::And => a & b,
        Op::Or => a | b,
        _ => a ^ b,
    }
}

#[derive(Clone, Debug)]
pub enum Formula {
    Class(Id),
    /// All bits clear, or all set.
    Uniform(bool),
    Gate(Op, Rc<(Formula, Formula)>),
}

impl Formula {
    fn gate(op: Op, a: &Formula, b: &Formula) -> Formula {
        Formula::Gate(op, Rc::new((a.clone(), b.clone())))
    }

    pub fn complement(self) -> Formula {
        Formula::gate(Op::Xor, &self, &Formula::Uniform(true))
    }
}

#[derive(Clone)]
pub struct Piece {
    pub formula: Formula,
    pub table: Table,
    /// A bit for each existing operation that using it keeps alive.
    pub paid: u32,
}

/// What remains to be found: a formula that agrees with `table` on `rows`.
#[derive(Clone, Copy)]
struct Goal {
    table: Table,
    rows: Table,
    /// The existing operations that are paid for already.
    paid: u32,
    budget: u32,
}

impl Goal {
    fn after_paying(self, paid: u32, fresh: u32) -> Option<Goal> {
        let budget = self.budget.checked_sub(fresh + (paid & !self.paid).count_ones())?;
        Some(Goal { paid: self.paid | paid, budget, ..self })
    }

    /// The goal for the other operand of `gate`, if one with `table` brings it any closer.
    fn beside(self, gate: Op, table: Table) -> Option<Goal> {
        let (decided, wrong) = match gate {
            Op::And => (!table, self.table),
            Op::Or => (table, !self.table),
            _ => return (table & self.rows != 0).then_some(Goal { table: self.table ^ table, ..self }),
        };
        let decided = decided & self.rows;
        (decided != 0 && decided & wrong == 0).then_some(Goal { rows: self.rows & !decided, ..self })
    }
}

pub struct Search {
    /// The rows that matter.
    rows: Table,
    /// The first `constants` of them are constant.
    pieces: Vec<Piece>,
    constants: usize,
    /// Gates of two pieces, with their tables.
    pairs: Vec<(Op, usize, usize, Table)>,
    steps_left: u32,
}

impl Search {
    pub fn new(rows: Table) -> Search {
        let uniform = |(bit, table)| Piece { formula: Formula::Uniform(bit), table, paid: 0 };
        let pieces = [(false, 0), (true, Table::MAX)].map(uniform).into();
        Search { rows, pieces, constants: 2, pairs: Vec::new(), steps_left: MAX_STEPS }
    }

    pub fn add(&mut self, piece: Piece) {
        self.pieces.push(piece);
    }

    pub fn add_constant(&mut self, piece: Piece) {
        if self.is_new_constant(piece.table) {
            self.pieces.insert(self.constants, piece);
            self.constants += 1;
        }
    }

    fn is_new_constant(&self, table: Table) -> bool {
        self.pieces[..self.constants].iter().all(|old| (old.table ^ table) & self.rows != 0)
    }

    fn combine_constants(&mut self) {
        let mut last = 2;
        while last < self.constants {
            for (first, gate) in (1..last).flat_map(|first| GATES.map(|gate| (first, gate))) {
                let (a, b) = (&self.pieces[first], &self.pieces[last]);
                let table = apply(gate, a.table, b.table);
                if self.constants < MAX_CONSTANTS && self.is_new_constant(table) {
                    self.add_constant(Piece {
                        formula: Formula::gate(gate, &a.formula, &b.formula),
                        table,
                        paid: 0,
                    });
                }
            }
            last += 1;
        }
    }

    fn combine_pairs(&mut self) {
        let mut tables: Vec<Table> = self.pieces.iter().map(|piece| piece.table & self.rows).collect();
        for second in self.constants..self.pieces.len() {
            for (first, gate) in (1..second).flat_map(|first| GATES.map(|gate| (first, gate))) {
                let (a, b) = (&self.pieces[first], &self.pieces[second]);
                let table = apply(gate, a.table, b.table) & self.rows;
                if a.paid | b.paid == 0 && !tables.contains(&table) {
                    tables.push(table);
                    self.pairs.push((gate, first, second, table));
                }
            }
        }
    }

    /// A formula for `table` that costs as little as can be found, and at most `limit`.
    pub fn shortest(mut self, table: Table, limit: u32) -> Option<Formula> {
        self.combine_constants();
        (0..=limit.min(MAX_COST)).find_map(|budget| {
            // No shorter formula has gates for both operands.
            if budget == 3 {
                self.combine_pairs();
            }
            self.solve(Goal { table, rows: self.rows, paid: 0, budget }, 0)
        })
    }

    /// A chain of `xor` takes its pieces in order, so the next one is at least `first_xor`.
    fn solve(&mut self, goal: Goal, first_xor: usize) -> Option<Formula> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let fits = |piece: &&Piece| {
            (piece.table ^ goal.table) & goal.rows == 0 && goal.after_paying(piece.paid, 0).is_some()
        };
        if let Some(piece) = self.pieces.iter().find(fits) {
            return Some(piece.formula.clone());
        } else if goal.budget == 0 {
            return None;
        }
        for index in 1..self.pieces.len() {
            let Piece { table, paid, .. } = self.pieces[index];
            let Some(goal) = goal.after_paying(paid, 1) else { continue };
            for gate in GATES.into_iter().filter(|&gate| gate != Op::Xor || index >= first_xor) {
                let next_xor = if gate == Op::Xor { self.constants.max(index + 1) } else { 0 };
                if let Some(rest) = goal.beside(gate, table).and_then(|rest| self.solve(rest, next_xor)) {
                    return Some(Formula::gate(gate, &rest, &self.pieces[index].formula));
                }
            }
        }
        let goal = goal.after_paying(0, 2).filter(|rest| rest.budget > 0)?;
        for (index, gate) in (0..self.pairs.len()).flat_map(|index| GATES.map(|gate| (index, gate))) {
            let (inner, first, second, table) = self.pairs[index];
            if let Some(rest) = goal.beside(gate, table).and_then(|rest| self.solve(rest, 0)) {
                let pair = Formula::gate(inner, &self.pieces[second].formula, &self.pieces[first].formula);
                return Some(Formula::gate(gate, &rest, &pair));
            }
        }
        None
    }
}
