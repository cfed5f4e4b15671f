//! Traces each bit of a value back through shifts, masks and casts to a bit of one source.
//!
//! However it was spelled, the result may be one reversal, one shift or rotation, and one mask.

use super::outline::{CASTS, Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Id, Node, Op, Type};

const PERMUTATIONS: u128 = op_set(&[Op::Bswap, Op::BitReverse, Op::Fshl]);
const MOVES: u128 = {
    use Op::*;
    PERMUTATIONS | CASTS | op_set(&[Or, And, Shl, LShr, AShr])
};
/// The most operations that are traced through.
const MAX_VISITS: usize = 64;

/// For each bit from the lowest, the bit of the source that it copies, or `None` for a zero.
type Bits = Vec<Option<u8>>;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let node = &member.node;
    if MOVES & op_set(&[node.op]) == 0 || !is_promising(outline, node) || !outline.is_definition(member) {
        return;
    }
    let mut tracer = Tracer { outline, traces: Vec::new(), visits_left: MAX_VISITS };
    let Some(trace) = tracer.trace_node(node).filter(|trace| trace.paid.count_ones() > 1) else { return };
    let source = tracer.whole(trace.source).bits;
    let reversals = |width: usize| {
        let swap = width.is_multiple_of(16).then_some(Some(Op::Bswap));
        [None, Some(Op::BitReverse)].into_iter().chain(swap).map(move |reversal| (width, reversal))
    };
    let spellings = [source.len(), trace.bits.len()].into_iter().flat_map(reversals);
    let spellings = spellings.filter_map(|(width, reversal)| spell(&source, &trace.bits, width, reversal));
    let is_no_longer = |steps: &Vec<Step>| steps.len() <= trace.paid.count_ones() as usize;
    if let Some(steps) = spellings.min_by_key(Vec::len).filter(is_no_longer) {
        let replacement = steps.into_iter().fold(trace.source, |value, step| step.write(outline, value));
        outline.offer(member, replacement, "bit tracing");
    }
}

/// Rules already merge plain shifts and masks.
fn is_promising(outline: &Outline<'_>, node: &Node) -> bool {
    let support = |position| outline.graph.class(node.arg(position)).support;
    let has_operand = |node: &Node, ops| node.args().iter().any(|&arg| outline.has_op(arg, ops));
    let has_chain = |middle, last| {
        let owned = node.args().iter().filter(|&&arg| !outline.is_free(arg));
        owned.flat_map(|&arg| outline.definitions(arg, middle)).any(|below| has_operand(&below.node, last))
    };
    match node.op {
        Op::Or => support(0) == support(1) && has_operand(node, MOVES),
        Op::Bswap | Op::BitReverse | Op::Fshl => has_operand(node, MOVES),
        _ if has_operand(node, PERMUTATIONS) => true,
        Op::Trunc | Op::ZExt | Op::SExt => has_chain(MOVES, MOVES),
        _ => has_chain(CASTS, MOVES) || has_chain(MOVES, CASTS),
    }
}

#[derive(Clone, Copy)]
enum Step {
    /// To a width, with the extension to use if that is wider.
    Resize(Op, usize),
    Reverse(Op),
    /// `shl`, `lshr`, `ashr`, or `fshl` for a rotation.
    Shift(Op, usize),
    Mask(u128),
}

impl Step {
    fn apply(self, bits: &Bits) -> Bits {
        let width = bits.len();
        let source = |at: usize| match self {
            Step::Resize(Op::SExt, _) => Some(at.min(width - 1)),
            Step::Resize(..) => Some(at),
            Step::Reverse(Op::Bswap) => Some(width - 8 - at / 8 * 8 + at % 8),
            Step::Reverse(_) => Some(width - 1 - at),
            Step::Shift(Op::Shl, by) => at.checked_sub(by),
            Step::Shift(Op::LShr, by) => Some(at + by),
            Step::Shift(Op::AShr, by) => Some((at + by).min(width - 1)),
            Step::Shift(_, by) => Some((at + width - by) % width),
            Step::Mask(mask) => (mask >> at & 1 == 1).then_some(at),
        };
        let length = if let Step::Resize(_, length) = self { length } else { width };
        (0..length).map(|at| *bits.get(source(at)?)?).collect()
    }

    fn write(self, outline: &mut Outline<'_>, value: Id) -> Id {
        let ty = outline.ty(value);
        match self {
            Step::Resize(extension, width) => {
                outline.add_resized(extension, Type::int(width as u32).with_lanes(ty.lanes), value)
            }
            Step::Reverse(op) => outline.add(op, ty, &[value]),
            Step::Shift(Op::Fshl, by) => {
                let by = outline.add_splat(ty, by as u128);
                outline.add(Op::Fshl, ty, &[value, value, by])
            }
            Step::Shift(op, by) => outline.add_with(op, value, by as u128),
            Step::Mask(mask) => outline.add_with(Op::And, value, mask),
        }
    }
}

/// The fewest steps from `source` to `goal` that move bits at this width, with this reversal.
fn spell(source: &Bits, goal: &Bits, width: usize, reversal: Option<Op>) -> Option<Vec<Step>> {
    let copies_sign = goal.windows(2).any(|pair| pair[0].is_some() && pair[0] == pair[1]);
    let extensions = &[Op::ZExt, Op::SExt][..1 + usize::from(copies_sign)];
    let to = goal.iter().position(Option::is_some)?;
    let mask = Step::Mask(goal.iter().rev().fold(0, |mask, bit| mask << 1 | u128::from(bit.is_some())));
    let mut spellings = Vec::new();
    for &extension in extensions {
        let resize = |from: usize, to: usize| (from != to).then_some(Step::Resize(extension, to));
        let before = [resize(source.len(), width), reversal.map(Step::Reverse)];
        let reversed = before.iter().flatten().fold(source.clone(), |bits, step| step.apply(&bits));
        let from = reversed.iter().position(|&bit| bit == goal[to])?;
        let shift = Step::Shift(if from < to { Op::Shl } else { Op::LShr }, from.abs_diff(to));
        let rotation = Step::Shift(Op::Fshl, (to + width - from) % width);
        let signed = (copies_sign && from > to).then(|| Step::Shift(Op::AShr, from - to));
        for moving in [shift, rotation].into_iter().chain(signed) {
            let after = [(from != to).then_some(moving), resize(width, goal.len())];
            let bits = after.iter().flatten().fold(reversed.clone(), |bits, step| step.apply(&bits));
            if mask.apply(&bits) == *goal {
                let steps = before.into_iter().chain(after).chain([(bits != *goal).then_some(mask)]);
                spellings.push(steps.flatten().collect());
            }
        }
    }
    spellings.into_iter().min_by_key(Vec::len)
}

#[derive(Clone)]
struct Trace {
    source: Id,
    bits: Bits,
    /// A bit for each operation on the way that nothing else needs.
    paid: u64,
}

impl Trace {
    fn after(self, step: Step) -> Trace {
        Trace { bits: step.apply(&self.bits), ..self }
    }

    /// The `or` of two traces, unless different bits meet.
    fn union(self, other: Trace) -> Option<Trace> {
        let merge = |(&a, &b): (&Option<u8>, &Option<u8>)| (a.or(b) == b.or(a)).then_some(a.or(b));
        let bits = self.bits.iter().zip(&other.bits).map(merge).collect::<Option<_>>()?;
        (self.source == other.source).then_some(Trace { bits, paid: self.paid | other.paid, ..self })
    }
}

struct Tracer<'a, 'g> {
    outline: &'a Outline<'g>,
    traces: Vec<(Id, Trace)>,
    visits_left: usize,
}

impl Tracer<'_, '_> {
    /// `class` as its own source.
    fn whole(&self, class: Id) -> Trace {
        let facts = &self.outline.graph.class(class).facts;
        let bits = (0..facts.width() as u8).map(|at| (facts.zeros() >> at & 1 == 0).then_some(at)).collect();
        Trace { source: class, bits, paid: 0 }
    }

    fn trace(&mut self, class: Id) -> Trace {
        if let Some((_, trace)) = self.traces.iter().find(|(known, _)| *known == class) {
            return trace.clone();
        }
        let definitions = self.outline.definitions(class, MOVES);
        let found = definitions.iter().find_map(|member| self.trace_node(&member.node));
        let mut trace = found.unwrap_or_else(|| self.whole(class));
        if self.outline.is_free(class) {
            trace.paid = 0;
        }
        self.traces.push((class, trace.clone()));
        trace
    }

    fn trace_node(&mut self, node: &Node) -> Option<Trace> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        let (outline, own, width) = (self.outline, 1 << self.visits_left, node.ty.width());
        let amount = |position| {
            outline.splat(node.arg(position)).filter(|&by| by < width.into()).map(|by| by as usize)
        };
        let first = node.arg(0);
        let trace = match node.op {
            Op::Or => self.trace(first).union(self.trace(node.arg(1)))?,
            Op::And => {
                let masked = |at: usize| Some((node.arg(1 - at), outline.splat(node.arg(at))?));
                let (value, mask) = masked(1).or_else(|| masked(0))?;
                self.trace(value).after(Step::Mask(mask))
            }
            Op::Fshl => {
                let by = amount(2)?;
                let low = self.trace(node.arg(1)).after(Step::Shift(Op::LShr, width as usize - by));
                self.trace(first).after(Step::Shift(Op::Shl, by)).union(low)?
            }
            Op::Bswap | Op::BitReverse => self.trace(first).after(Step::Reverse(node.op)),
            Op::Trunc | Op::ZExt | Op::SExt => self.trace(first).after(Step::Resize(node.op, width as usize)),
            op => amount(1).map(|by| self.trace(first).after(Step::Shift(op, by)))?,
        };
        Some(Trace { paid: trace.paid | own, ..trace })
    }
}
