//! What code costs: the interface that extraction asks through, and the models behind it.

mod calibrate;
mod constants;
mod estimate;
mod fusion;
mod ir_size;
mod kept;
mod lowering;
mod machine;
mod measure;
mod rows;
mod table;
mod target;
pub mod tools;

pub use calibrate::calibrate;
pub(crate) use estimate::fusion_savings;
pub use estimate::{Site, estimate};
pub use ir_size::IrSize;
pub(crate) use kept::KeptModel;
pub use machine::{Machine, TOKEN};
pub use measure::Code;
pub use rows::{Cost, Form, Fusion, Permute, Price, Row, UNIT, Variant, units};
pub use table::{Table, TableError};
pub use target::{Architecture, Features, Objective, Target, WrongArchitecture};

use crate::ir::function::Usage;
use crate::ir::{Constant, Flags, Id, Node, Op, Term, Type};

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub ty: Type,
    pub constant: Option<&'a Constant>,
    /// The operation that makes it and the type of that one's first operand, if they are in sight.
    pub maker: Option<(Op, Type)>,
}

impl<'a> Operand<'a> {
    pub fn new(node: &Node, constant: Option<&'a Constant>, type_of: impl Fn(Id) -> Type) -> Operand<'a> {
        Operand { ty: node.ty, constant, maker: node.args().first().map(|&arg| (node.op, type_of(arg))) }
    }
}

/// An operation as a cost model sees it.
#[derive(Clone, Debug)]
pub struct Operation<'a> {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    pub operands: smallvec::SmallVec<[Operand<'a>; 3]>,
    pub place: Place,
}

/// Where an operation stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Place {
    /// What consumes it, for the root of a region. Any other node is a plain value.
    pub usage: Usage,
    /// In a loop, constants are loaded once before it.
    pub in_loop: bool,
}

impl<'a> Operation<'a> {
    pub fn new(node: &Node, place: Place, operand: impl Fn(Id) -> Operand<'a>) -> Operation<'a> {
        let operands = node.args().iter().map(|&arg| operand(arg)).collect();
        Operation { op: node.op, flags: node.flags, ty: node.ty, operands, place }
    }

    /// The value in every lane of an operand, if that is one constant.
    fn splat(&self, operand: usize) -> Option<u128> {
        self.operands.get(operand)?.constant?.as_splat()
    }

    /// For an operation with two operands: the constant that it applies, on either side if it commutes.
    fn applied_constant(&self) -> Option<u128> {
        self.splat(1).or_else(|| self.splat(0).filter(|_| self.op.commutes()))
    }

    fn has_constant(&self) -> bool {
        self.operands.iter().any(|operand| operand.constant.is_some())
    }

    pub fn in_term(term: &'a Term, id: Id, place: Place) -> Operation<'a> {
        Operation::new(&term[id], place, |arg| Operand::new(&term[arg], term.constant(arg), |id| term[id].ty))
    }
}

/// Prices operations. It is never asked about inputs, constants or hedges.
pub trait CostModel: Sync {
    /// The cost of `operation`, with that of making its constant operands.
    fn cost(&self, operation: &Operation<'_>) -> Cost;

    /// What is saved when `operand`, which has no other user, becomes part of the instruction of `user`,
    /// whose operand number `position` it is.
    fn fusion(&self, _user: &Operation<'_>, _position: usize, _operand: &Operation<'_>) -> Cost {
        0
    }

    /// The least saving that is worth a rewrite, given how far the model can be trusted.
    fn least_saving(&self) -> Cost {
        1
    }

    /// Whether costs follow IR instructions. Then an instruction that takes several nodes costs one,
    /// and so does each constant expression. Otherwise each node counts, and the linker pays for those.
    fn counts_ir(&self) -> bool {
        false
    }

    /// A name that stands for all its prices, if it is no machine's. Only then are results kept on disk.
    fn name(&self) -> Option<&str> {
        None
    }

    /// The target and its table, if costs are those of machine code.
    fn machine(&self) -> Option<&Machine> {
        None
    }
}
