//! Two pointers that are reached from one base compare and subtract as their offsets do,
//! and steps whose offsets are related become one.
//!
//! The chains of steps may have any length, and it takes the flags of all of them to rule out wrapping.

use smallvec::SmallVec;

use super::outline::{Outline, op_set};
use crate::engine::graph::{Graph, Member};
use crate::ir::{Constant, Flags, Id, Node, Op, Type, gcd, int_max, to_signed};

const MAX_STEPS: usize = 8;
const NAME: &str = "offsets from one base";

/// A step from `base` by `index` times `stride` bytes.
#[derive(Clone, Copy)]
struct Step {
    base: Id,
    index: Id,
    stride: u128,
    flags: Flags,
}

/// The steps to two pointers from the last one that both are reached from.
struct Chains {
    chains: [SmallVec<[Step; MAX_STEPS]>; 2],
    /// The type of an offset.
    ty: Type,
}

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    match member.node.op {
        Op::Eq | Op::Ne | Op::Ult | Op::Ule if outline.ty(member.node.arg(0)).is_ptr() => {
            compare(outline, member)
        }
        Op::Sub => subtract(outline, member),
        Op::PtrAdd | Op::Gep => merge(outline, member),
        _ => None,
    };
}

fn compare(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let Node { op, ty, .. } = member.node;
    let chains = Chains::to(outline, [member.node.arg(0), member.node.arg(1)])?;
    let signed_op = match op {
        Op::Ult => Op::Slt,
        Op::Ule => Op::Sle,
        _ => op,
    };
    let unsigned = chains.have(Flags::NUW).then_some((op, Flags::NUW));
    // Only within one object is the sum of several signed offsets sure not to wrap.
    let is_signed = chains.have(Flags::INBOUNDS)
        || chains.have(Flags::NUSW) && chains.chains.iter().all(|chain| chain.len() < 2);
    let signed = is_signed.then_some((signed_op, Flags::NSW));
    let wrapping = (op.commutes() && unsigned.is_none() && !is_signed).then_some((op, Flags::NONE));
    for (op, flags) in [unsigned, signed, wrapping].into_iter().flatten() {
        // Offsets that do not wrap can be compared in any unit that divides them all.
        let unit = if flags.is_empty() { 1 } else { chains.unit(outline.graph, flags) };
        let sums = chains.sums(outline.graph, unit, flags);
        let comparison = outline.add(op, ty, &sums);
        outline.offer(member, comparison, NAME);
    }
    Some(())
}

fn subtract(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let pointer = |position| {
        Some(outline.definitions(member.node.arg(position), op_set(&[Op::PtrToInt])).first()?.node.arg(0))
    };
    let chains =
        Chains::to(outline, [pointer(0)?, pointer(1)?]).filter(|chains| chains.ty == member.node.ty)?;
    // No object is larger than the largest signed offset.
    let flags = if chains.have(Flags::INBOUNDS) { Flags::NSW } else { Flags::NONE };
    let (graph, ty) = (&mut *outline.graph, chains.ty);
    let unit = chains.unit(graph, flags);
    let sums = chains.sums(graph, unit, flags);
    let count = graph.add(Node::new(Op::Sub, ty, &sums).with_flags(flags), false);
    // A difference that wraps in neither way is not negative.
    let unsigned = if flags.is_empty() { flags } else { member.flags() & Flags::NUW };
    let bytes = times(graph, count, unit, flags | unsigned);
    outline.offer(member, bytes, NAME);
    Some(())
}

/// Offsets that are computed from the same input may cancel or combine.
fn merge(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let support = |step: &Step| outline.graph.class(step.index).support;
    let last = Step::of(outline, member).filter(|last| support(last) != 0)?;
    let mut chain = steps_to(outline, last.base);
    chain.truncate(1 + chain.iter().position(|step| support(step) & support(&last) != 0)?);
    chain.insert(0, last);
    let (base, ty) = (chain.last()?.base, member.node.ty);
    let chains = Chains { chains: [chain, SmallVec::new()], ty: Type::int(ty.width()).with_lanes(ty.lanes) };
    let unit = chains.unit(outline.graph, Flags::NONE);
    let count = sum(outline.graph, &chains.chains[0], chains.ty, unit, Flags::NONE);
    let merged = if unit == 1 {
        outline.add(Op::PtrAdd, ty, &[base, count])
    } else {
        let stride = outline.add_splat(chains.ty.scalar(), unit);
        outline.add(Op::Gep, ty, &[base, count, stride])
    };
    outline.offer(member, merged, NAME);
    Some(())
}

impl Step {
    fn of(outline: &Outline<'_>, member: &Member) -> Option<Step> {
        let node = &member.node;
        let stride = if node.op == Op::Gep { outline.splat(node.arg(2))? } else { 1 };
        let step = Step { base: node.arg(0), index: node.arg(1), stride, flags: member.flags() };
        (stride <= int_max(node.ty.width())).then_some(step)
    }
}

impl Chains {
    fn to(outline: &Outline<'_>, pointers: [Id; 2]) -> Option<Chains> {
        let [mut left, mut right] = pointers.map(|pointer| steps_to(outline, pointer));
        let stops = |pointer: Id, steps: &[Step]| -> SmallVec<[Id; MAX_STEPS]> {
            std::iter::once(pointer).chain(steps.iter().map(|step| step.base)).collect()
        };
        let (left_stops, right_stops) = (stops(pointers[0], &left), stops(pointers[1], &right));
        let meeting = |(place, stop)| Some((place, right_stops.iter().position(|other| other == stop)?));
        let (left_length, right_length) = left_stops.iter().enumerate().find_map(meeting)?;
        left.truncate(left_length);
        right.truncate(right_length);
        let pointer = outline.ty(pointers[0]);
        Some(Chains { chains: [left, right], ty: Type::int(pointer.width()).with_lanes(pointer.lanes) })
    }

    fn have(&self, flag: Flags) -> bool {
        self.chains.iter().flatten().all(|step| step.flags.contains(flag))
    }

    /// A positive number that divides the offset of each step, read as `flags` say.
    fn unit(&self, graph: &Graph, flags: Flags) -> u128 {
        let unit = self.chains.iter().flatten().map(|step| divisor(graph, step, self.ty, flags)).fold(0, gcd);
        if (1..=int_max(self.ty.width())).contains(&unit) { unit } else { 1 }
    }

    fn sums(&self, graph: &mut Graph, unit: u128, flags: Flags) -> [Id; 2] {
        self.chains.each_ref().map(|chain| sum(graph, chain, self.ty, unit, flags))
    }
}

/// The steps that lead to `pointer`, the last one first.
fn steps_to(outline: &Outline<'_>, pointer: Id) -> SmallVec<[Step; MAX_STEPS]> {
    let last_step =
        |pointer| Step::of(outline, outline.definitions(pointer, op_set(&[Op::PtrAdd, Op::Gep])).first()?);
    std::iter::successors(last_step(pointer), |step| last_step(step.base)).take(MAX_STEPS).collect()
}

/// The bytes of a step whose offset is one constant.
fn constant_bytes(graph: &Graph, step: &Step, offset: Type) -> Option<u128> {
    let constant =
        graph.known(step.index).constant.filter(|constant| step.stride == 1 && constant.ty() == offset)?;
    constant.as_splat()
}

/// A number that divides the offset of `step`, read as `flags` say.
fn divisor(graph: &Graph, step: &Step, offset: Type, flags: Flags) -> u128 {
    match constant_bytes(graph, step, offset) {
        Some(bytes) if flags == Flags::NSW => to_signed(bytes, offset.width()).unsigned_abs(),
        Some(bytes) => bytes,
        None => step.stride,
    }
}

fn sum(graph: &mut Graph, chain: &[Step], ty: Type, unit: u128, flags: Flags) -> Id {
    let mut total = None;
    for step in chain.iter().rev() {
        let term = match constant_bytes(graph, step, ty) {
            Some(bytes) if flags == Flags::NSW => {
                graph.add_constant(Constant::splat(ty, (to_signed(bytes, ty.width()) / unit as i128) as u128))
            }
            Some(bytes) => graph.add_constant(Constant::splat(ty, bytes / unit)),
            None => scaled(graph, step, ty, unit, flags),
        };
        total = Some(total.map_or(term, |total| {
            graph.add(Node::new(Op::Add, ty, &[total, term]).with_flags(flags), false)
        }));
    }
    total.unwrap_or_else(|| graph.add_constant(Constant::splat(ty, 0)))
}

fn scaled(graph: &mut Graph, step: &Step, ty: Type, unit: u128, flags: Flags) -> Id {
    let index = match crate::rules::resize_op(true, graph.class(step.index).ty, ty) {
        Some(op) => graph.add(Node::new(op, ty, &[step.index]).with_flags(flags & op.flags()), false),
        None => step.index,
    };
    times(graph, index, step.stride / unit, flags)
}

fn times(graph: &mut Graph, value: Id, factor: u128, flags: Flags) -> Id {
    if factor == 1 {
        return value;
    }
    let ty = graph.class(value).ty;
    let factor = graph.add_constant(Constant::splat(ty, factor));
    graph.add(Node::new(Op::Mul, ty, &[value, factor]).with_flags(flags), false)
}
