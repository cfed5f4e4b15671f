//! Two pointers that are reached from one base compare as their offsets do.
//!
//! The chains of steps may have any length, and it takes the flags of all of them to order the offsets.

use smallvec::SmallVec;

use super::outline::{Outline, op_set};
use crate::engine::graph::{Graph, Member, Reason};
use crate::ir::{Constant, Flags, Id, Node, Op, Type, int_max, to_signed};

const MAX_STEPS: usize = 8;

/// A step from `base` by `index` times `stride` bytes.
#[derive(Clone, Copy)]
struct Step {
    base: Id,
    index: Id,
    stride: u128,
    flags: Flags,
}

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let Node { op, ty, .. } = member.node;
    if !matches!(op, Op::Eq | Op::Ne | Op::Ult | Op::Ule) || !outline.ty(member.node.arg(0)).is_ptr() {
        return;
    }
    let pointers = [0, 1].map(|position| member.node.arg(position));
    let Some(chains) = from_common_base(outline, pointers) else { return };
    let graph = &mut *outline.graph;
    let steps = || chains.iter().flatten();
    let common = steps().fold(Flags::GEP, |flags, step| flags & step.flags);
    // Only within one object is the sum of several signed offsets sure not to wrap.
    let is_signed = common.contains(Flags::INBOUNDS)
        || common.contains(Flags::NUSW) && chains.iter().all(|chain| chain.len() < 2);
    let pointer = graph.class(pointers[0]).ty;
    let offset = Type::int(pointer.width()).with_lanes(pointer.lanes);
    let unsigned = common.contains(Flags::NUW).then_some((op, Flags::NUW));
    let signed_op = match op {
        Op::Ult => Op::Slt,
        Op::Ule => Op::Sle,
        _ => op,
    };
    let signed = is_signed.then_some((signed_op, Flags::NSW));
    let wrapping = (op.commutes() && unsigned.is_none() && !is_signed).then_some((op, Flags::NONE));
    for (op, flags) in [unsigned, signed, wrapping].into_iter().flatten() {
        // Offsets that do not wrap can be counted in any unit that divides them all.
        let unit = steps().map(|step| divisor(graph, step, offset, flags)).fold(0, gcd).max(1);
        let unit = if flags.is_empty() || unit > int_max(offset.width()) { 1 } else { unit };
        let sums = chains.each_ref().map(|chain| sum(graph, chain, offset, unit, flags));
        let comparison = graph.add(Node::new(op, ty, &sums), false);
        graph.refine(member.id, comparison, Reason::Analysis("offsets from one base"));
    }
}

fn gcd(a: u128, b: u128) -> u128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// The steps that lead to `pointer`, the last one first.
fn steps_to(outline: &Outline<'_>, pointer: Id) -> SmallVec<[Step; MAX_STEPS]> {
    let last_step = |pointer: Id| {
        let member = *outline.definitions(pointer, op_set(&[Op::PtrAdd, Op::Gep])).first()?;
        let node = &member.node;
        let stride = if node.op == Op::Gep { outline.splat(node.arg(2))? } else { 1 };
        let step = Step { base: node.arg(0), index: node.arg(1), stride, flags: member.flags() };
        (stride <= int_max(node.ty.width())).then_some(step)
    };
    std::iter::successors(last_step(pointer), |step| last_step(step.base)).take(MAX_STEPS).collect()
}

/// The steps to each of `pointers` from the last pointer that both are reached from.
fn from_common_base(outline: &Outline<'_>, pointers: [Id; 2]) -> Option<[SmallVec<[Step; MAX_STEPS]>; 2]> {
    let [mut left, mut right] = pointers.map(|pointer| steps_to(outline, pointer));
    let stops = |pointer: Id, steps: &[Step]| -> SmallVec<[Id; MAX_STEPS]> {
        std::iter::once(pointer).chain(steps.iter().map(|step| step.base)).collect()
    };
    let (left_stops, right_stops) = (stops(pointers[0], &left), stops(pointers[1], &right));
    let meeting = |(place, stop)| Some((place, right_stops.iter().position(|other| other == stop)?));
    let (left_length, right_length) = left_stops.iter().enumerate().find_map(meeting)?;
    left.truncate(left_length);
    right.truncate(right_length);
    Some([left, right])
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
    if step.stride == unit {
        return index;
    }
    let factor = graph.add_constant(Constant::splat(ty, step.stride / unit));
    graph.add(Node::new(Op::Mul, ty, &[index, factor]).with_flags(flags), false)
}
