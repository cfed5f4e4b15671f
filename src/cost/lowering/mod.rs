//! Which rows of a table an operation becomes, and what becomes of types that the table does not list.

mod arithmetic;
mod casts;
mod conditions;
mod lanes;

pub use arithmetic::widens;

use super::{Features, Form, Machine, Operation, Permute, Price, UNIT, Variant};
use crate::ir::{Op, Signature, Type};

/// For what a table leaves out.
const ONE_INSTRUCTION: Price = Price { latency: UNIT, throughput: UNIT, instructions: 1, bytes: 4 };

const FREE: Price = Price { latency: 0, throughput: 0, instructions: 0, bytes: 0 };

/// The type in a table that holds values of `ty`. A vector of conditions is taken to fill a register.
fn container(ty: Type) -> Type {
    let lanes = if ty.lanes > 1 { ty.lanes.next_power_of_two() } else { 0 };
    let bits = match ty.width() {
        1 => (128 / u32::from(lanes.max(4))).max(8),
        bits => bits.next_power_of_two().max(8),
    };
    if ty.is_float() { Type::float(bits) } else { Type::int(bits) }.with_lanes(lanes)
}

impl Machine {
    /// The price of `form` at `ty`, which is split or taken lane by lane until the table lists it.
    pub fn listed(&self, form: Form, ty: Type) -> Option<Price> {
        if !self.table.rows.has(form) {
            return None;
        }
        let (mut ty, mut copies) = (container(ty), 1);
        if !self.target.has_vectors() {
            (ty, copies) = (ty.scalar(), ty.lane_count() as u32);
        }
        loop {
            if let Some(price) = self.table.price(form, ty) {
                return Some(price * copies);
            }
            ty = match ty.lanes {
                0 if ty.bits == 128 => Type::int(64),
                0 => return None,
                2 => ty.scalar(),
                lanes => ty.with_lanes(lanes / 2),
            };
            copies *= 2;
        }
    }

    pub(super) fn variant(&self, op: Op, variant: Variant, ty: Type) -> Price {
        let listed = |variant| self.listed(Form::Operation(op, variant), ty);
        let unlisted = || ONE_INSTRUCTION * self.registers(ty);
        listed(variant).or_else(|| listed(Variant::Plain)).unwrap_or_else(unlisted)
    }

    pub(super) fn plain(&self, op: Op, ty: Type) -> Price {
        self.variant(op, Variant::Plain, ty)
    }

    /// An `and` in the registers that hold `ty`.
    fn logic(&self, ty: Type) -> Price {
        self.plain(Op::And, Type::int(ty.width()).with_lanes(ty.lanes))
    }

    pub(super) fn step(&self, permute: Permute, ty: Type) -> Price {
        let lanes = ty.lanes.max(2).max((64 / container(ty).width()) as u16);
        let ty = Type::int(container(ty).width().min(64)).with_lanes(lanes);
        self.listed(Form::Permute(permute), ty).unwrap_or(ONE_INSTRUCTION * self.registers(ty))
    }

    /// The width of a vector register.
    pub fn register_bits(&self) -> u32 {
        if self.target.features.contains(Features::AVX2) { 256 } else { 128 }
    }

    /// How many registers a value of `ty` takes.
    pub fn registers(&self, ty: Type) -> u32 {
        if ty.is_vector() && self.target.has_vectors() {
            container(ty).total_bits().div_ceil(self.register_bits())
        } else {
            ty.lane_count() as u32 * ty.width().div_ceil(self.table.architecture.word_bits())
        }
    }

    /// The machine code of `operation` on its own, without that of making its constants.
    pub fn price(&self, operation: &Operation<'_>) -> Price {
        let &Operation { op, ty, .. } = operation;
        let Some(first) = operation.operands.first().map(|operand| operand.ty) else { return FREE };
        let last = &operation.operands[op.arity() - 1];
        match op.signature() {
            Signature::Leaf | Signature::Same => FREE,
            Signature::Int(_) => self.arithmetic(operation) + self.odd_width(operation),
            Signature::Float(_) if op == Op::Fence => FREE,
            Signature::Float(_) => self.plain(op, ty),
            Signature::Compare => self.comparison(operation) + self.odd_width(operation),
            Signature::Overflow | Signature::ThreeWay => self.plain(op, first) + self.odd_width(operation),
            Signature::FloatCompare => self.plain(op, last.ty),
            Signature::Select => self.select(operation),
            Signature::IntCast | Signature::FloatCast | Signature::FloatToInt | Signature::IntToFloat => {
                self.cast(operation, op)
            }
            Signature::PtrToInt | Signature::IntToPtr if first.bits < ty.bits => {
                self.cast(operation, Op::ZExt)
            }
            Signature::PtrToInt | Signature::IntToPtr => FREE,
            Signature::Bitcast => self.bitcast(first, ty),
            Signature::Extract | Signature::Insert => self.lane_access(operation),
            Signature::Shuffle | Signature::Lookup => self.shuffle(operation),
            Signature::Reduce if ty.is_bool() => self.bitcast(first, ty) + self.plain(Op::Ne, ty),
            Signature::Reduce => self.plain(op, first),
            Signature::PtrAdd | Signature::Gep => self.address(operation),
        }
    }
}
