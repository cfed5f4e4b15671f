//! What each operation means, written once over a [`Domain`] of bit vectors.
//!
//! The constant folder and the evaluator run it on numbers, and the prover on SMT terms.

mod domain;
mod float;
mod integer;
mod pointer;
mod vector;

use smallvec::SmallVec;

pub use domain::{Choice, Domain, FloatOp, Primitive};
pub use float::is_nan;

use super::{Constant, Endian, Flags, Op, Signature, Type};

/// One lane of a value. Truth values are bit vectors of width 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lane<B> {
    pub bits: B,
    pub poison: B,
    /// Which object a pointer may reach: [`NO_OBJECT`], [`ANY_OBJECT`] or another number.
    pub provenance: B,
}

pub const PROVENANCE_BITS: u32 = 3;
/// The provenance of null, and of everything that is not a pointer.
pub const NO_OBJECT: u128 = 0;
/// The provenance of a pointer made from an integer.
pub const ANY_OBJECT: u128 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value<B> {
    pub ty: Type,
    pub lanes: SmallVec<[Lane<B>; 1]>,
}

impl<B: Copy> Value<B> {
    /// A scalar stands for itself in every lane, as a select's condition may.
    pub fn lane(&self, index: usize) -> Lane<B> {
        self.lanes[if self.lanes.len() == 1 { 0 } else { index }]
    }
}

/// An operation, ready to apply.
#[derive(Clone, Copy, Debug)]
pub struct Step<B> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// Whether each of `flags` is set, as bit vectors, so that one proof covers every choice of them.
    /// `None` means that all are.
    pub flag_switches: Option<B>,
    pub endian: Endian,
}

impl<B: Copy> Step<B> {
    pub fn new(op: Op, ty: Type, flags: Flags, endian: Endian) -> Step<B> {
        Step { op, ty, flags, flag_switches: None, endian }
    }
}

/// The poison of one lane, gathered while it is computed.
struct Poison<'a, D: Domain> {
    domain: &'a D,
    step: &'a Step<D::Bits>,
    so_far: D::Bits,
}

impl<D: Domain> Poison<'_, D> {
    fn when(&mut self, condition: D::Bits) {
        self.so_far = self.domain.or(self.so_far, condition);
    }

    fn flag(&self, flag: Flags) -> Option<D::Bits> {
        let d = self.domain;
        let switch = |switches| d.slice(switches, flag.bits().trailing_zeros(), 1);
        self.step.flags.contains(flag).then(|| self.step.flag_switches.map_or(d.truth(true), switch))
    }

    /// Poison if `flag` is set and its promise is `broken`.
    fn promise(&mut self, flag: Flags, broken: impl FnOnce() -> D::Bits) {
        if let Some(set) = self.flag(flag) {
            self.when(self.domain.and(set, broken()));
        }
    }
}

pub fn plain_lane<D: Domain>(d: &D, bits: D::Bits, poison: D::Bits) -> Lane<D::Bits> {
    Lane { bits, poison, provenance: d.literal(PROVENANCE_BITS, NO_OBJECT) }
}

pub fn constant_lane<D: Domain>(d: &D, ty: Type, lane: Option<u128>) -> Lane<D::Bits> {
    plain_lane(d, d.literal(ty.width(), lane.unwrap_or(0)), d.truth(lane.is_none()))
}

pub fn constant<D: Domain>(d: &D, constant: &Constant) -> Value<D::Bits> {
    let ty = constant.ty();
    Value { ty, lanes: constant.lanes().map(|lane| constant_lane(d, ty, lane)).collect() }
}

fn choose_lane<D: Domain>(d: &D, condition: D::Bits, a: Lane<D::Bits>, b: Lane<D::Bits>) -> Lane<D::Bits> {
    Lane {
        bits: d.choose(condition, a.bits, b.bits),
        poison: d.choose(condition, a.poison, b.poison),
        provenance: d.choose(condition, a.provenance, b.provenance),
    }
}

/// The result of an operation other than a leaf, a hedge or a freeze. Where it traps, it is poison.
pub fn apply<D: Domain>(d: &D, step: &Step<D::Bits>, args: &[&Value<D::Bits>]) -> Value<D::Bits> {
    if !step.op.is_lanewise() {
        return vector::apply(d, step, args);
    }
    let operand = args[args.len().min(2) - 1].ty;
    let lane = |index| {
        let lanes: SmallVec<[_; 3]> = args.iter().map(|arg| arg.lane(index)).collect();
        apply_to_lane(d, step, operand, &lanes)
    };
    Value { ty: step.ty, lanes: (0..step.ty.lane_count()).map(lane).collect() }
}

/// One lane of a lanewise operation. `operand` is the type of its second operand, or of its only one.
pub fn apply_to_lane<D: Domain>(
    d: &D,
    step: &Step<D::Bits>,
    operand: Type,
    args: &[Lane<D::Bits>],
) -> Lane<D::Bits> {
    let mut poison = Poison { domain: d, step, so_far: args[0].poison };
    if step.op == Op::Select {
        let chosen = choose_lane(d, args[0].bits, args[1], args[2]);
        poison.when(chosen.poison);
        let bits =
            if step.ty.is_float() { float::finish(&mut poison, chosen.bits, &[]) } else { chosen.bits };
        return Lane { bits, poison: poison.so_far, ..chosen };
    }
    args[1..].iter().for_each(|arg| poison.when(arg.poison));
    let bits: [D::Bits; 3] = std::array::from_fn(|index| args[index.min(args.len() - 1)].bits);
    let (bits, provenance) = match step.op.signature() {
        Signature::PtrAdd | Signature::Gep => (pointer::offset(&mut poison, args), Some(args[0].provenance)),
        Signature::IntToPtr => {
            (d.resize(bits[0], step.ty.width(), false), Some(d.literal(PROVENANCE_BITS, ANY_OBJECT)))
        }
        _ if step.ty.is_float() || operand.is_float() => (float::apply(&mut poison, operand, bits), None),
        _ => (integer::apply(&mut poison, bits), None),
    };
    let lane = plain_lane(d, bits, poison.so_far);
    Lane { provenance: provenance.unwrap_or(lane.provenance), ..lane }
}

/// Whether running `op` on `args` is undefined behaviour.
pub fn traps<D: Domain>(d: &D, op: Op, args: &[&Value<D::Bits>]) -> D::Bits {
    if !op.can_trap() {
        return d.truth(false);
    }
    let lane_traps = |(a, b): (&Lane<D::Bits>, &Lane<D::Bits>)| {
        // A poison dividend may be the smallest value.
        let worst = d.choose(a.poison, d.int_min_like(a.bits), a.bits);
        d.or(b.poison, integer::division_fails(d, op, worst, b.bits))
    };
    d.any(args[0].lanes.iter().zip(&args[1].lanes).map(lane_traps))
}

/// Whether `after` is an allowed outcome of `before`.
pub fn refines<D: Domain>(d: &D, before: &Lane<D::Bits>, after: &Lane<D::Bits>) -> D::Bits {
    let same = d.and(d.eq(before.bits, after.bits), d.eq(before.provenance, after.provenance));
    d.or(before.poison, d.and(d.not(after.poison), same))
}
