//! Seeing different lanes as one operation, so that a single vector instruction computes them all.

use smallvec::{SmallVec, smallvec};

use super::trace::{LaneId, Lanes, Trace, identity};
use crate::ir::{Flags, Node, Op};

type Operands = SmallVec<[LaneId; 3]>;

impl Trace {
    /// A refinement of `lane` with less to compute, or else itself.
    pub fn simpler(&mut self, lane: LaneId) -> LaneId {
        let Some(node) = self.node(lane) else { return lane };
        match (node.op, node.args()) {
            (Op::Select, &[_, a, b]) if a == b || self.is_poison(b) => a,
            (Op::Select, &[_, a, b]) if self.is_poison(a) => b,
            (Op::Mul, &[zero, _] | &[_, zero]) if self.bits(zero) == Some(0) => zero,
            _ => self.shortcut(lane),
        }
    }

    /// The flags and the lanes of each operand with which the operation of `model` refines `lanes`.
    pub fn operands(&mut self, lanes: &[LaneId], model: &Node) -> Option<(Flags, SmallVec<[Lanes; 3]>)> {
        let (mut flags, mut operands) =
            (model.op.allowed_flags(model.ty), smallvec![Lanes::new(); model.op.arity()]);
        for &lane in lanes {
            let (allowed, mut args) = self.view(lane, model)?;
            let likeness = |a: usize, b: usize| self.likeness(args[a], model.arg(b));
            if model.op.commutes() && likeness(0, 1) + likeness(1, 0) > likeness(0, 0) + likeness(1, 1) {
                args.swap(0, 1);
            }
            flags &= allowed;
            std::iter::zip(&mut operands, args).for_each(|(operand, arg): (&mut Lanes, _)| operand.push(arg));
        }
        Some((flags, operands))
    }

    /// The terms that `lane` combines by `op` alone, if there are no more than a vector has lanes.
    pub fn combined_by(&self, op: Op, lane: LaneId) -> Option<Lanes> {
        let (mut leaves, mut pending) = (Lanes::new(), Lanes::from_slice(&[lane]));
        while let Some(lane) = pending.pop() {
            match self.node(lane).filter(|node| node.op == op) {
                Some(node) => pending.extend_from_slice(node.args()),
                None => leaves.push(lane),
            }
            (leaves.len() + pending.len() <= super::MAX_LANES.into()).then_some(())?;
        }
        Some(leaves)
    }

    /// Higher for terms that are more likely to be lanes of one vector.
    fn likeness(&self, a: LaneId, b: LaneId) -> u8 {
        let op = |lane| self.node(lane).map(|node| node.op);
        2 * u8::from(self[a].source == self[b].source) + u8::from(op(a) == op(b))
    }

    /// The operands with which the operation of `model` refines `lane`, and the flags that it may have.
    fn view(&mut self, lane: LaneId, model: &Node) -> Option<(Flags, Operands)> {
        if self.is_poison(lane) {
            return Some((
                Flags::all(),
                model.args().iter().map(|&arg| self.constant(self[arg].ty, None)).collect(),
            ));
        }
        let fits = |this: &Trace, args: &Operands| {
            args.iter().zip(model.args()).all(|(&a, &b)| this[a].ty == this[b].ty)
                && model.op.immediate().is_none_or(|position| args[position] == model.arg(position))
        };
        let respelled = self.node(lane).and_then(|node| self.respell(&node, model.op));
        respelled.filter(|(_, args)| fits(self, args)).or_else(|| self.pad(lane, model))
    }

    fn respell(&mut self, node: &Node, op: Op) -> Option<(Flags, Operands)> {
        let (args, has) = (Operands::from_slice(node.args()), |flag| node.flags.contains(flag));
        let constant = args.get(1).and_then(|&arg| self.bits(arg));
        let mut with = |bits: u128| smallvec![args[0], self.constant(node.ty, Some(bits))];
        Some(match (node.op, op) {
            _ if node.op == op => (node.flags, args),
            (Op::Shl, Op::Mul) => {
                let amount = constant.filter(|&amount| amount < node.ty.width().into())?;
                (node.flags & Flags::NUW, with(1 << amount))
            }
            (Op::Sub, Op::Add) => (Flags::NONE, with(constant?.wrapping_neg())),
            (Op::Or, Op::Add) if has(Flags::DISJOINT) => (Flags::NO_WRAP, args),
            (Op::ZExt, Op::SExt) if has(Flags::NNEG) => (Flags::NONE, args),
            (Op::Ult, Op::Slt) | (Op::Slt, Op::Ult) | (Op::Ule, Op::Sle) | (Op::Sle, Op::Ule)
                if has(Flags::SAMESIGN) =>
            {
                (node.flags, args)
            }
            _ => return None,
        })
    }

    /// Operands with which the operation of `model` just hands `lane` on.
    fn pad(&mut self, lane: LaneId, model: &Node) -> Option<(Flags, Operands)> {
        let (ty, operand) = (model.ty, self[model.arg(0)].ty);
        // A lane of any other vector would have to be shuffled in, which is no better than doing so last.
        let home = |lane: LaneId| self[lane].home.map(|(class, _)| class);
        if self.is_variable(lane) && model.args().iter().all(|&arg| home(arg) != home(lane)) {
            return None;
        }
        if let Some(unit) = identity(model.op, ty.width()) {
            return Some((Flags::all(), smallvec![lane, self.constant(self[model.arg(1)].ty, Some(unit))]));
        }
        let inverse = match model.op {
            Op::Select => {
                return Some((
                    Flags::NONE,
                    smallvec![self.constant(operand, Some(1)), lane, self.constant(ty, None)],
                ));
            }
            _ if self.is_variable(lane) => return None,
            Op::ZExt | Op::SExt => Op::Trunc,
            Op::Trunc => Op::ZExt,
            Op::FpExt => Op::FpTrunc,
            Op::FpTrunc => Op::FpExt,
            Op::Bitcast | Op::FNeg => model.op,
            _ => return None,
        };
        let before = self.apply(inverse, Flags::NONE, operand, &[lane]);
        (self.apply(model.op, Flags::NONE, ty, &[before]) == lane).then(|| (Flags::NONE, smallvec![before]))
    }
}
