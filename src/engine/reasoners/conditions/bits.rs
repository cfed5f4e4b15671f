//! Conditions as `(subject & mask) == value`, or its opposite.

use super::{Outline, Test, Tests, truth, with_splat};
use crate::engine::{Graph, Member};
use crate::ir::{Id, Op, int_min, low_bits};

/// How many operations are undone below a comparison.
const MAX_DEPTH: usize = 3;

/// With an empty mask it is the constant `holds`.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    subject: Id,
    mask: u128,
    /// Within the mask.
    value: u128,
    holds: bool,
}

impl Bits {
    fn of_comparison(graph: &Graph, member: &Member) -> Option<Bits> {
        if member.node.op == Op::Trunc {
            return Some(Bits { subject: member.node.arg(0), mask: 1, value: 1, holds: true });
        }
        let (subject, bound, is_first) = with_splat(graph, &member.node)?;
        let (op, width) = (member.node.op, graph.class(subject).ty.width());
        let all = low_bits(width);
        if matches!(op, Op::Eq | Op::Ne) {
            return Some(Bits { subject, mask: all, value: bound, holds: op == Op::Eq });
        }
        // As `subject < edge`, with the sign bit flipped to make the order unsigned.
        let flip = if matches!(op, Op::Slt | Op::Sle) { int_min(width) } else { 0 };
        let edge = (bound ^ flip).checked_add((matches!(op, Op::Ule | Op::Sle) != is_first).into())? & all;
        let above = edge.wrapping_neg() & all;
        match (edge.is_power_of_two(), above.is_power_of_two()) {
            (true, _) => Some(Bits { subject, mask: above, value: flip, holds: !is_first }),
            (_, true) => Some(Bits { subject, mask: edge, value: edge ^ flip, holds: is_first }),
            _ => None,
        }
    }

    /// The test of the operand of `member`, which is the present subject.
    fn through(&self, graph: &Graph, member: &Member) -> Option<Bits> {
        let (node, all) = (&member.node, low_bits(member.node.ty.width()));
        let (subject, mask, value) = match node.op {
            Op::Trunc => (node.arg(0), self.mask, self.value),
            Op::ZExt => (node.arg(0), self.mask & low_bits(graph.class(node.arg(0)).ty.width()), self.value),
            Op::And | Op::Or | Op::Xor | Op::LShr => match (node.op, with_splat(graph, node)?) {
                (Op::And, (operand, kept, _)) => (operand, self.mask & kept, self.value),
                (Op::Or, (operand, set, _)) => (operand, self.mask & !set, self.value ^ set & self.mask),
                (Op::Xor, (operand, flipped, _)) => (operand, self.mask, self.value ^ flipped & self.mask),
                (_, (operand, amount, false))
                    if amount < node.ty.width().into() && self.value <= all >> amount =>
                {
                    (operand, self.mask << amount & all, self.value << amount)
                }
                _ => return None,
            },
            _ => return None,
        };
        (value & !mask == 0).then_some(Bits { subject, mask, value, ..*self })
    }

    /// One bit that is not one value is the other.
    fn affirmed(self) -> Bits {
        let flips = !self.holds && self.mask.is_power_of_two();
        if flips { Bits { value: self.value ^ self.mask, holds: true, ..self } } else { self }
    }
}

impl Test for Bits {
    const NAME: &'static str = "bits of one value";

    fn read(graph: &Graph, member: &Member, tests: &mut Tests<Bits>) {
        let deeper =
            |bits: &Bits| graph.members_of(bits.subject).iter().find_map(|below| bits.through(graph, below));
        tests.extend(std::iter::successors(Bits::of_comparison(graph, member), deeper).take(MAX_DEPTH + 1));
    }

    fn negated(&self) -> Bits {
        Bits { holds: !self.holds, ..*self }
    }

    fn and(&self, other: &Bits) -> Option<Bits> {
        let (a, b) = (self.affirmed(), other.affirmed());
        let (a, b) = if a.holds || !b.holds && a.mask <= b.mask { (a, b) } else { (b, a) };
        let never = Bits { mask: 0, value: 0, holds: false, ..a };
        let (differences, extra) = ((a.value ^ b.value) & a.mask & b.mask, b.mask & !a.mask);
        match (a.holds, b.holds) {
            _ if a.subject != b.subject => None,
            (true, true) if differences != 0 => Some(never),
            (true, true) => Some(Bits { mask: a.mask | b.mask, value: a.value | b.value, ..a }),
            (true, false) if differences != 0 => Some(a),
            (true, false) if extra == 0 => Some(never),
            (true, false) if a.mask == 0 => Some(b),
            (true, false) => extra.is_power_of_two().then_some(Bits {
                mask: a.mask | extra,
                value: a.value | extra & !b.value,
                ..a
            }),
            _ if differences == 0 => (a.mask & !b.mask == 0).then_some(a),
            _ => (a.mask == b.mask && differences.is_power_of_two()).then_some(Bits {
                mask: a.mask ^ differences,
                value: a.value & !differences,
                ..a
            }),
        }
    }

    fn write(&self, outline: &mut Outline<'_>) -> Option<Id> {
        if self.mask == 0 {
            return Some(truth(outline, self.subject, self.holds));
        }
        let is_whole = self.mask == low_bits(outline.ty(self.subject).width());
        let masked = if is_whole { self.subject } else { outline.add_with(Op::And, self.subject, self.mask) };
        Some(outline.add_with(if self.holds { Op::Eq } else { Op::Ne }, masked, self.value))
    }
}
