//! Demanded bits: an operation that reads only some bits of an operand can take any value that has them.

use super::outline::Outline;
use crate::analysis::{self, Facts, Known};
use crate::engine::graph::Member;
use crate::ir::{Flags, Id, Node, Op, low_bits};

/// The most operations that are looked at below one user.
const MAX_VISITS: u32 = 24;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    use Op::*;
    let (node, mut pruner) = (&member.node, Pruner { outline, visits_left: MAX_VISITS });
    let replacement = match node.op {
        // Without common bits nothing is carried or cleared.
        Add | Xor if pruner.has_disjoint_operands(node) => Some(outline.add(Or, node.ty, node.args())),
        And | Or | AShr => pruner
            .passed_operand(node, low_bits(node.ty.width()))
            .or_else(|| pruner.with_simpler_operands(node, u128::MAX)),
        Shl | LShr | Mul | Trunc | Fshl | Fshr | Ult | Ule | Slt | Sle => {
            pruner.with_simpler_operands(node, u128::MAX)
        }
        _ => None,
    };
    if let Some(replacement) = replacement {
        outline.offer(member, replacement, "demanded bits");
    }
}

struct Pruner<'a, 'g> {
    outline: &'a mut Outline<'g>,
    visits_left: u32,
}

impl Pruner<'_, '_> {
    fn facts(&self, class: Id) -> &Facts {
        &self.outline.graph.class(class).facts
    }

    fn has_disjoint_operands(&self, node: &Node) -> bool {
        self.facts(node.arg(0)).zeros() | self.facts(node.arg(1)).zeros() == low_bits(node.ty.width())
    }

    /// The bits of an operand that decide the `wanted` ones. Nothing is assumed of the `changed` operands.
    fn demanded(&self, node: &Node, wanted: u128, position: usize, changed: [bool; 3]) -> u128 {
        let known = self.outline.graph.operands(node);
        let unknown = Facts::unknown(known[0].ty);
        let args: [Known<'_>; 3] = std::array::from_fn(|at| {
            if changed[at] && known[at].ty == known[0].ty {
                Known::new(known[0].ty, &unknown)
            } else {
                known[at]
            }
        });
        // Below the lowest bit that the other operand may have, nothing is carried or borrowed.
        let quiet = match (node.op, position) {
            (Op::Add, _) | (Op::Sub, 0) => low_bits(args[1 - position].facts.trailing_zeros()) & !wanted,
            _ => 0,
        };
        analysis::demanded(node.op, Flags::NONE, node.ty, wanted, &args[..node.op.arity()], position) & !quiet
    }

    /// `node` over simpler operands, if there are any that keep its `wanted` bits.
    fn with_simpler_operands(&mut self, node: &Node, wanted: u128) -> Option<Id> {
        let (mut rebuilt, mut changed) = (node.with_flags(Flags::NONE), [false; 3]);
        for (position, &arg) in node.args().iter().enumerate() {
            let ty = self.outline.ty(arg);
            if !ty.is_int() || self.outline.graph.constant(arg).is_some() {
                continue;
            }
            let bits = self.demanded(node, wanted, position, changed);
            if bits != low_bits(ty.width())
                && let Some(simpler) = self.simpler(arg, bits)
            {
                (rebuilt.args_mut()[position], changed[position]) = (simpler, true);
            }
        }
        changed.contains(&true).then(|| self.outline.graph.add(rebuilt, false))
    }

    /// A simpler value with the `wanted` bits of `class`, which is poison only where `class` is.
    fn simpler(&mut self, class: Id, wanted: u128) -> Option<Id> {
        let (zeros, ones) = (self.facts(class).zeros(), self.facts(class).ones());
        if wanted & !(zeros | ones) == 0 {
            return Some(self.outline.add_splat(self.outline.ty(class), ones & wanted));
        }
        self.visits_left = self.visits_left.checked_sub(1)?;
        let definitions = self.outline.definitions(class, u128::MAX << Op::Add as u32);
        if let Some(operand) = definitions.iter().find_map(|member| self.passed_operand(&member.node, wanted))
        {
            return self.simpler(operand, wanted).or(Some(operand));
        } else if self.outline.is_free(class) {
            return None;
        }
        let node = &definitions.first()?.node;
        match self.plainer_op(node, wanted) {
            Some(op) => Some(self.outline.add(op, node.ty, node.args())),
            None => {
                self.with_simpler_operands(node, wanted).or_else(|| self.with_plainer_constant(node, wanted))
            }
        }
    }

    /// `node` with a constant that more rules match, and that gives the same `wanted` bits.
    fn with_plainer_constant(&mut self, node: &Node, wanted: u128) -> Option<Id> {
        let candidates = match node.op {
            Op::Xor | Op::Add => 0..2,
            Op::Sub => 0..1,
            _ => return None,
        };
        let (position, old) =
            candidates.into_iter().find_map(|at| Some((at, self.outline.splat(node.arg(at))?)))?;
        let (demanded, all) = (self.demanded(node, wanted, position, [false; 3]), low_bits(node.ty.width()));
        let plainer =
            if node.op == Op::Add { [old & !low_bits(demanded.trailing_zeros()); 2] } else { [0, all] };
        let new = plainer.into_iter().find(|new| (new ^ old) & demanded == 0).filter(|&new| new != old)?;
        let mut args = [node.arg(0), node.arg(1)];
        args[position] = self.outline.add_splat(node.ty, new);
        Some(self.outline.add(node.op, node.ty, &args))
    }

    /// An operand that has the `wanted` bits of `node` already.
    fn passed_operand(&self, node: &Node, wanted: u128) -> Option<Id> {
        let width = node.ty.width();
        if wanted == 1 && (node.op == Op::Abs || node.op == Op::Mul && node.arg(0) == node.arg(1)) {
            return Some(node.arg(0));
        }
        let acts_as = |position: usize, unit: u128| {
            let facts = self.facts(node.arg(position));
            let agreeing = facts.ones() & unit | facts.zeros() & !unit;
            self.demanded(node, wanted, position, [false; 3]) & !agreeing == 0
        };
        let passes = |&position: &usize| {
            let (kept, other) = (self.facts(node.arg(position)), self.facts(node.arg(1 - position)));
            let is_below = |bit: u32| wanted >> bit == 0;
            match (node.op, position) {
                (Op::And, _) => acts_as(1 - position, u128::MAX),
                (Op::Or | Op::Xor | Op::Add, _) | (Op::Sub, 0) => acts_as(1 - position, 0),
                (Op::Mul, _) => acts_as(1 - position, 1),
                (Op::AShr, 0) => wanted & low_bits(width - kept.sign_bits()) == 0,
                (Op::SRem | Op::URem, 0) => is_below(other.trailing_zeros().min(width - 1)),
                (Op::UMax, _) => other.umax() <= low_bits(wanted.trailing_zeros()),
                (Op::UMin, _) => other.umin() >= low_bits(width) & !low_bits(wanted.trailing_zeros()),
                _ => false,
            }
        };
        (0..2).filter(|_| node.op.arity() == 2).find(passes).map(|position| node.arg(position))
    }

    /// An operation that is easier to reason about, and gives the same `wanted` bits of the same operands.
    fn plainer_op(&self, node: &Node, wanted: u128) -> Option<Op> {
        let is_below = |bit: u32| wanted.unbounded_shr(bit) == 0;
        let carries_from = |position: usize| self.facts(node.arg(position)).trailing_zeros() + 1;
        let is_plain = match node.op {
            Op::SExt => is_below(self.outline.ty(node.arg(0)).width()),
            Op::AShr => {
                is_below(u128::from(node.ty.width()).saturating_sub(self.facts(node.arg(1)).umax()) as u32)
            }
            Op::Add => is_below(carries_from(0).max(carries_from(1))),
            Op::Sub => is_below(carries_from(1)),
            _ => false,
        };
        is_plain.then_some(match node.op {
            Op::SExt => Op::ZExt,
            Op::AShr => Op::LShr,
            _ => Op::Xor,
        })
    }
}
