//! The cost model of a real machine.

use std::sync::Arc;

use super::{Cost, CostModel, Form, Objective, Operation, Permute, Place, Price, Table, Target, UNIT};
use crate::ir::{Op, Type};
use crate::shuffle;

/// What an operation costs beyond its machine code, so that ties go to smaller IR.
pub const TOKEN: Cost = 2;

/// A freeze is no instruction, but it hides its operand from what might have fused with it.
const FREEZE: Cost = UNIT / 5;

/// For each register. The freeze of a wide load keeps it from being split as it is loaded.
const WIDE_FREEZE: Cost = UNIT;

/// Keeps the sum over a region far from overflow.
const LARGEST_COST: Cost = 10_000 * UNIT;

/// Prices operations by a table, in cycles or in code size.
#[derive(Clone, Debug)]
pub struct Machine {
    pub target: Target,
    pub objective: Objective,
    pub table: Arc<Table>,
    pub(crate) shuffles: shuffle::Memo,
}

impl Machine {
    pub fn new(target: Target, objective: Objective, table: Arc<Table>) -> Machine {
        Machine { target, objective, table, shuffles: shuffle::Memo::default() }
    }

    /// One figure for `price`. In a loop, where iterations overlap, latency counts for less.
    pub fn weigh(&self, price: Price, place: Place) -> Cost {
        if self.objective == Objective::CodeSize {
            return (price.instructions * UNIT + price.bytes * UNIT / 4).min(LARGEST_COST) / 2;
        }
        let latency = price.latency / if place.in_loop { 10 } else { 3 };
        (latency + price.throughput + price.instructions * UNIT / 10).min(LARGEST_COST)
    }

    /// The price of one step of a shuffle, if the target has it at this type. Floats count as integers.
    pub fn permute(&self, permute: Permute, ty: Type) -> Option<Price> {
        let ty = Type::int(ty.width()).with_lanes(ty.lanes);
        self.table.price(Form::Permute(permute), ty).filter(|_| self.target.has_vectors())
    }
}

impl CostModel for Machine {
    fn cost(&self, operation: &Operation<'_>) -> Cost {
        let hindrance = match operation.op {
            Op::Freeze if operation.ty.is_vector() && self.registers(operation.ty) > 1 => {
                self.registers(operation.ty) * WIDE_FREEZE
            }
            Op::Freeze => FREEZE,
            _ => 0,
        };
        self.weigh(self.price(operation), operation.place)
            + self.constants_cost(operation)
            + hindrance
            + TOKEN
    }

    fn fusion(&self, user: &Operation<'_>, position: usize, operand: &Operation<'_>) -> Cost {
        self.fusion_saving(user, position, operand).unwrap_or(0)
    }

    /// Code generators find most small savings themselves, and others upset them: at least an addition.
    fn least_saving(&self) -> Cost {
        let in_loop = Place { in_loop: true, ..Place::default() };
        match self.objective {
            Objective::Cycles => self.weigh(self.plain(Op::Add, Type::int(32)), in_loop).clamp(1, UNIT),
            _ => 1,
        }
    }

    fn machine(&self) -> Option<&Machine> {
        Some(self)
    }
}
