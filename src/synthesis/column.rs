//! A term's values on all the test vectors.

use smallvec::SmallVec;

use crate::ir::eval::{Bits, Concrete, Value};
use crate::ir::semantics::{self, Domain, Lane, PROVENANCE_BITS, Step};
use crate::ir::{Constant, Endian, Node, Type, low_bits};

/// The widest lane that a cell holds.
pub const WIDEST: u32 = 64;

/// One lane: its bits with a pointer's provenance above them, or else [`POISON`].
pub type Cell = u128;

pub const POISON: Cell = 1 << 127;

pub fn pack(lane: &Lane<Bits>) -> Cell {
    if lane.poison.value == 1 { POISON } else { lane.bits.value | lane.provenance.value << WIDEST }
}

fn unpack(domain: &Concrete, cell: Cell, ty: Type) -> Lane<Bits> {
    Lane {
        bits: domain.literal(ty.width(), cell),
        poison: domain.truth(cell == POISON),
        provenance: domain.literal(PROVENANCE_BITS, cell >> WIDEST),
    }
}

/// One lane of a lanewise `node`. `operand` is the type of its second operand, or of its only one.
pub fn apply_to_cells(node: &Node, operand: Type, args: &[(Cell, Type)]) -> Cell {
    let domain = Concrete::default();
    let lanes: [_; 3] = std::array::from_fn(|index| {
        let (cell, ty) = args[index.min(args.len() - 1)];
        unpack(&domain, cell, ty)
    });
    let step = Step::new(node.op, node.ty, node.flags, Endian::Little);
    pack(&semantics::apply_to_lane(&domain, &step, operand, &lanes[..args.len()]))
}

/// The lanes of the first test vector, then those of the next.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Column {
    pub ty: Type,
    pub cells: Vec<Cell>,
}

impl Column {
    pub fn of<'a>(ty: Type, values: impl Iterator<Item = &'a Value>) -> Column {
        Column { ty, cells: values.flat_map(|value| value.lanes.iter().map(pack)).collect() }
    }

    pub fn constant(constant: &Constant, rows: usize) -> Column {
        let lanes = constant.lanes().map(|lane| lane.unwrap_or(POISON));
        Column { ty: constant.ty(), cells: std::iter::repeat_n(lanes, rows).flatten().collect() }
    }

    pub fn rows(&self) -> usize {
        self.cells.len() / self.ty.lane_count()
    }

    /// With the bits of each lane changed by `change`.
    pub fn map(&self, change: impl Fn(u128) -> u128) -> Column {
        let mask = low_bits(self.ty.width());
        let cell = |&cell: &Cell| if cell == POISON { cell } else { cell & !mask | change(cell) & mask };
        Column { ty: self.ty, cells: self.cells.iter().map(cell).collect() }
    }

    /// Whether it is the same in each row.
    pub fn is_constant(&self) -> bool {
        let lanes = self.ty.lane_count();
        self.cells[lanes..] == self.cells[..self.cells.len() - lanes]
    }

    /// `node`'s operation on `args`.
    pub fn apply(node: &Node, args: &[&Column], endian: Endian) -> Column {
        let rows = args[0].rows();
        let cells = if node.op.is_lanewise() {
            (0..rows * node.ty.lane_count()).map(|at| Column::cell(node, args, at, endian)).collect()
        } else {
            let values: Vec<_> = (0..rows).map(|row| Column::row(node, args, row, endian)).collect();
            Column::of(node.ty, values.iter()).cells
        };
        Column { ty: node.ty, cells }
    }

    /// One cell of [`Column::apply`].
    pub fn cell(node: &Node, args: &[&Column], at: usize, endian: Endian) -> Cell {
        let lanes = node.ty.lane_count();
        if !node.op.is_lanewise() {
            return pack(&Column::row(node, args, at / lanes, endian).lanes[at % lanes]);
        }
        let cells: [_; 3] = std::array::from_fn(|index| {
            let arg = args[index.min(args.len() - 1)];
            (arg.cells[if arg.ty.lanes == node.ty.lanes { at } else { at / lanes }], arg.ty)
        });
        apply_to_cells(node, cells[1].1, &cells[..args.len()])
    }

    fn row(node: &Node, args: &[&Column], row: usize, endian: Endian) -> Value {
        let domain = Concrete::default();
        let value = |arg: &&Column| {
            let cells = arg.cells.chunks(arg.ty.lane_count()).nth(row).unwrap_or_default();
            Value { ty: arg.ty, lanes: cells.iter().map(|&cell| unpack(&domain, cell, arg.ty)).collect() }
        };
        let values: SmallVec<[Value; 3]> = args.iter().map(value).collect();
        let step = Step::new(node.op, node.ty, node.flags, endian);
        semantics::apply(&domain, &step, &values.iter().collect::<SmallVec<[_; 3]>>())
    }
}
