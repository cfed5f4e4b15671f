//! Truth tables: reads nested `and`, `or` and `xor` over a few values, and searches for a shorter formula.
//!
//! A constant is one more variable. Rows that the known bits rule out at every position are ignored.

use smallvec::SmallVec;

use super::formula::{Formula, Piece, Search, Table};
use super::outline::{Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Flags, Id, Node, Op, low_bits};

const BITWISE: u128 = op_set(&[Op::And, Op::Or, Op::Xor]);
const COMPARISONS: u128 = op_set(&[Op::Eq, Op::Ne, Op::Ult, Op::Ule, Op::Slt, Op::Sle]);
/// The table of each variable: in row `r`, variable `v` has bit `v` of `r`.
const VARIABLES: [Table; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];
/// The most operations that are read into one table.
const MAX_GATES: u32 = 20;
/// How deep to read, and then less deep if that meets too many variables.
const DEPTHS: [u32; 3] = [8, 3, 2];

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let node = &member.node;
    let is_nested = || node.args().iter().any(|&arg| outline.has_op(arg, BITWISE));
    if BITWISE & op_set(&[node.op]) == 0 || !is_nested() || !outline.is_definition(member) {
        return;
    }
    let read = |depth| {
        let mut circuit = Circuit::new(outline);
        circuit.read_member(member, depth).map(|root| (circuit, root))
    };
    if let Some(formula) =
        DEPTHS.into_iter().find_map(read).and_then(|(circuit, root)| circuit.shorten(&root))
    {
        let replacement = write(outline, member, &formula);
        outline.offer(member, replacement, "truth tables");
    }
}

fn write(outline: &mut Outline<'_>, member: &Member, formula: &Formula) -> Id {
    match formula {
        Formula::Class(class) => match outline.graph.constant(*class) {
            Some(constant) => outline.graph.add_constant(constant.filled()),
            None => *class,
        },
        Formula::Uniform(bit) => outline.add_splat(member.node.ty, if *bit { u128::MAX } else { 0 }),
        Formula::Gate(op, operands) => {
            let operands = [write(outline, member, &operands.0), write(outline, member, &operands.1)];
            outline.add(*op, member.node.ty, &operands)
        }
    }
}

/// What was read of one class.
#[derive(Clone, Copy)]
struct Signal {
    table: Table,
    /// A bit for each gate that has to be paid for to have it.
    paid: u32,
    /// The most constant operands on a path down from it.
    constants: u32,
}

struct Circuit<'a, 'g> {
    outline: &'a Outline<'g>,
    variables: SmallVec<[Id; VARIABLES.len()]>,
    signals: SmallVec<[(Id, Signal); 12]>,
    gates: u32,
    complements: u32,
    /// Some value is used twice.
    reconverges: bool,
    /// The rows in which no `or disjoint` is poison.
    rows: Table,
}

impl<'a, 'g> Circuit<'a, 'g> {
    fn new(outline: &'a Outline<'g>) -> Self {
        let (variables, signals) = Default::default();
        Circuit {
            outline,
            variables,
            signals,
            gates: 0,
            complements: 0,
            reconverges: false,
            rows: Table::MAX,
        }
    }

    fn known(&self, class: Id) -> Option<Signal> {
        self.signals.iter().find(|(known, _)| *known == class).map(|&(_, signal)| signal)
    }

    /// `None` if there are too many variables.
    fn read(&mut self, class: Id, depth: u32) -> Option<Signal> {
        if self.outline.splat(class) == Some(low_bits(self.outline.ty(class).width())) {
            self.complements += 1;
            return Some(Signal { table: Table::MAX, paid: 0, constants: 0 });
        } else if let Some(signal) = self.known(class) {
            self.reconverges = true;
            return Some(signal);
        }
        let signal = match self.outline.definitions(class, BITWISE).first() {
            Some(member) if depth > 0 && self.gates < MAX_GATES => {
                let signal = self.read_member(member, depth)?;
                Signal { paid: if self.outline.is_free(class) { 0 } else { signal.paid }, ..signal }
            }
            _ => self.read_leaf(class)?,
        };
        self.signals.push((class, signal));
        Some(signal)
    }

    fn read_member(&mut self, member: &Member, depth: u32) -> Option<Signal> {
        let own = 1 << self.gates;
        self.gates += 1;
        let (a, b) = (self.read(member.node.arg(0), depth - 1)?, self.read(member.node.arg(1), depth - 1)?);
        if member.flags().contains(Flags::DISJOINT) {
            self.rows &= !(a.table & b.table);
        }
        let is_constant = |&arg: &Id| self.outline.graph.constant(arg).is_some();
        let constants = a.constants.max(b.constants) + u32::from(member.node.args().iter().any(is_constant));
        let table = super::formula::apply(member.node.op, a.table, b.table);
        Some(Signal { table, paid: a.paid | b.paid | own, constants })
    }

    fn read_leaf(&mut self, class: Id) -> Option<Signal> {
        if let Some(opposite) = self.opposite(class) {
            self.reconverges = true;
            return Some(Signal { table: !opposite.table, paid: 0, constants: 0 });
        }
        let table = *VARIABLES.get(self.variables.len())?;
        self.variables.push(class);
        Some(Signal { table, paid: 0, constants: 0 })
    }

    /// A signal read so far that is the complement of `class`, as a comparison or a constant.
    fn opposite(&self, class: Id) -> Option<Signal> {
        let graph = &*self.outline.graph;
        if let Some(constant) = graph.constant(class).filter(|constant| !constant.is_uniform()) {
            let flipped = constant.filled().lanes().map(|lane| lane.map(|bits| !bits)).collect::<Vec<_>>();
            let flipped = crate::ir::Constant::from_lanes(constant.ty(), flipped);
            let is_opposite = |id: Id| graph.constant(id).is_some_and(|other| other.filled() == flipped);
            return self.signals.iter().find(|(id, _)| is_opposite(*id)).map(|&(_, signal)| signal);
        }
        self.outline.definitions(class, COMPARISONS).iter().find_map(|Member { node, .. }| {
            let (op, swaps) = node.op.negated()?;
            let operands = [node.arg(swaps.into()), node.arg((!swaps).into())];
            self.known(graph.lookup(Node::new(op, node.ty, &operands))?)
        })
    }

    /// The rows that some bit position can be in.
    fn possible_rows(&self) -> Table {
        let width = self.outline.ty(self.variables[0]).width();
        let facts = |class: Id| &self.outline.graph.class(class).facts;
        let is_possible = |&row: &u32| {
            let excluded = self.variables.iter().enumerate().fold(0, |excluded, (index, &class)| {
                excluded | if row >> index & 1 == 1 { facts(class).zeros() } else { facts(class).ones() }
            });
            !excluded & low_bits(width) != 0
        };
        (0..1 << self.variables.len()).filter(is_possible).fold(0, |rows, row| rows | 1 << row) & self.rows
    }

    fn shorten(&self, root: &Signal) -> Option<Formula> {
        if self.variables.is_empty() || !(self.reconverges || self.complements > 1 || root.constants > 1) {
            return None;
        }
        let (outline, rows) = (self.outline, self.possible_rows());
        let mut search = Search::new(rows);
        for &(class, Signal { table, paid, .. }) in &self.signals {
            let piece = Piece { formula: Formula::Class(class), table, paid };
            if outline.graph.constant(class).is_some() {
                search.add_constant(piece);
                continue;
            }
            // A comparison that nothing else uses can be turned around.
            if outline.has_op(class, COMPARISONS) && !outline.is_free(class) {
                search.add(Piece { formula: piece.formula.clone().complement(), table: !table, paid });
            }
            search.add(piece);
        }
        // A formula that needs a value less may be as long, and still let that value's operations go.
        let is_idle = |(index, &class): (usize, &Id)| {
            let (low, distance) = (!VARIABLES[index], 1 << index);
            let differs = (root.table ^ root.table >> distance) & low & rows & rows >> distance;
            differs == 0 && outline.graph.constant(class).is_none()
        };
        let drops_value = self.variables.iter().enumerate().any(is_idle);
        search.shortest(root.table, root.paid.count_ones() - u32::from(!drops_value))
    }
}
