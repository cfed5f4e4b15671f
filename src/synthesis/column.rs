//! A term's values on all the test vectors.

use smallvec::SmallVec;

use crate::ir::eval::{Bits, Concrete, Value};
use crate::ir::semantics::{self, Domain, Lane, PROVENANCE_BITS, Step};
use crate::ir::{Constant, Endian, Node, Op, Type, low_bits};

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
#[inline]
pub fn apply_to_cells(node: &Node, operand: Type, args: &[(Cell, Type)]) -> Cell {
    let quick = match *args {
        [(a, _), (b, _)] => apply_quickly(node, operand, a, b),
        _ => None,
    };
    quick.unwrap_or_else(|| apply_by_semantics(node, operand, args))
}

/// The same for the commonest operations, on which a search spends most of its time.
#[inline]
fn apply_quickly(node: &Node, operand: Type, a: Cell, b: Cell) -> Option<Cell> {
    if (a | b) >> WIDEST != 0 || !node.flags.is_empty() {
        return None;
    }
    let (a, b, spare) = (a as u64, b as u64, WIDEST - operand.width());
    let signed = |bits: u64| (bits << spare) as i64 >> spare;
    let bits = match node.op {
        Op::Shl | Op::LShr | Op::AShr if b >= operand.width().into() => return Some(POISON),
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (signed(a) >> b) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMin => signed(a).min(signed(b)) as u64,
        Op::SMax => signed(a).max(signed(b)) as u64,
        Op::USubSat => a.saturating_sub(b),
        Op::UAddSat => a.saturating_add(b).min(u64::MAX >> spare),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::Ult => (a < b).into(),
        Op::Ule => (a <= b).into(),
        Op::Slt => (signed(a) < signed(b)).into(),
        Op::Sle => (signed(a) <= signed(b)).into(),
        _ => return None,
    };
    Some((bits & u64::MAX >> spare).into())
}

fn apply_by_semantics(node: &Node, operand: Type, args: &[(Cell, Type)]) -> Cell {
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
        let cell =
            |arg: &Column| (arg.cells[if arg.ty.lanes == node.ty.lanes { at } else { at / lanes }], arg.ty);
        match *args {
            [a] => apply_to_cells(node, a.ty, &[cell(a)]),
            [a, b] => apply_to_cells(node, b.ty, &[cell(a), cell(b)]),
            _ => apply_to_cells(node, args[1].ty, &[cell(args[0]), cell(args[1]), cell(args[2])]),
        }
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

#[test]
fn the_quick_operations_agree_with_the_semantics() {
    let (mut rng, mut compared) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..100_000 {
        let (op, ty) = (Op::ALL[rng.usize(..Op::COUNT)], Type::int(rng.u32(1..=WIDEST)));
        let result = if op.is_comparison() { Type::BOOL } else { ty };
        let [a, b] = [(); 2].map(|()| crate::prove::interesting_bits(&mut rng, ty.width()));
        let node = Node::bare(op, result);
        if let Some(quick) = apply_quickly(&node, ty, a, b) {
            assert_eq!(quick, apply_by_semantics(&node, ty, &[(a, ty), (b, ty)]), "{op} {ty} {a} {b}");
            compared += 1;
        }
    }
    assert!(compared > 10_000);
}
