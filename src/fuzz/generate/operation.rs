//! Single instructions.

use super::{Generator, Operand, pick};
use crate::ir::{Constant, Flags, Node, Op, Signature, Type};
use crate::prove::llvm_text;

/// Half of all instructions are drawn from these, and half from all operations.
const COMMON: [Op; 24] = {
    use Op::*;
    [
        Add, Add, Sub, Mul, And, And, Or, Or, Xor, Shl, LShr, AShr, Eq, Ne, Ult, Slt, Select, Select, Select,
        ZExt, SExt, Trunc, Shuffle, Bitcast,
    ]
};

/// Long runs of a few operations are what native reasoners, narrowing and shuffle selection look for.
pub(super) const THEMES: [&[Op]; 7] = {
    use Op::*;
    [
        &[Shuffle, Shuffle, Shuffle, Shuffle, Shuffle, Bitcast, Insert, Extract],
        &[ZExt, ZExt, SExt, Trunc, Trunc, Add, Sub, Mul, And, Shl, LShr, AShr, UMin, SMin, SMax, Abs],
        &[And, Or, Xor],
        &[Add, Sub, Mul, Shl, Xor, Or],
        &[And, Or, Shl, LShr, AShr, Trunc, ZExt, Bswap, Fshl],
        &[Select, Select, Select, And, Or, ZExt],
        &[Select, Add, Sub, UMin, UMax, SMin, SMax, UDiv, URem, SRem, Ult, Slt],
    ]
};

impl Generator<'_> {
    /// Some of the flags that `op` can have, or more often none.
    pub(super) fn flags(&mut self, op: Op, ty: Type) -> Flags {
        let flags = Flags::from_bits_retain(self.rng.u16(..)) & op.allowed_flags(ty);
        match self.one_in(2) {
            true => Flags::NONE,
            false if flags.contains(Flags::INBOUNDS) => flags | Flags::NUSW,
            false => flags,
        }
    }

    pub(super) fn emit(
        &mut self,
        op: Op,
        flags: Flags,
        ty: Type,
        args: &[Operand],
        immediate: Option<&Constant>,
    ) -> Operand {
        let node = Node::bare(op, ty).with_flags(flags);
        let name = self.name("%v");
        let mut text = llvm_text::instruction(&name, &node, args, immediate);
        if op.signature() == Signature::Overflow && self.one_in(2) {
            let (sum, [a, b]) = (self.name("%v"), [args[0].0, ty].map(llvm_text::type_name));
            text += &format!("  {sum} = extractvalue {{ {a}, {b} }} {name}.pair, 0\n");
            self.declare((args[0].0, sum));
        } else if matches!(op.signature(), Signature::Int(_)) && self.one_in(6) {
            let noundef = if self.one_in(4) { " noundef" } else { "" };
            text = text.replace("call", &format!("call{noundef}{}", self.range(ty)));
        }
        self.body += &text;
        self.declare((ty, name))
    }

    /// A result type and operand types that `op` takes, the first operand's being at hand if it can.
    fn signature(&mut self, op: Op) -> Option<(Type, Vec<Type>)> {
        (0..6).find_map(|_| {
            let (a, other) = (self.present_type(), self.any_type());
            let (like_a, index) = (other.with_lanes(a.lanes), Type::int(pick(self.rng, &[2, 8, 32])));
            let offset = Type::int(self.pointer.width());
            let (ty, args) = match op.signature() {
                Signature::Compare | Signature::Overflow => (a.condition(), vec![a, a]),
                Signature::ThreeWay => (like_a, vec![a, a]),
                Signature::FloatCompare => (a.condition(), vec![Type::int(4), a, a]),
                Signature::Select => (a, vec![if self.one_in(4) { Type::BOOL } else { a.condition() }, a, a]),
                Signature::Bitcast => {
                    let lanes = (a.total_bits() / other.width()) as u16;
                    let whole = Type::int(a.total_bits().min(Type::MAX_BITS));
                    let ty = if self.one_in(3) {
                        whole
                    } else {
                        other.with_lanes(if lanes > 1 { lanes } else { 0 })
                    };
                    (Some(ty).filter(|&ty| ty != a && ty.lanes <= 64)?, vec![a])
                }
                Signature::Extract => (a.scalar(), vec![a, index]),
                Signature::Insert => (a, vec![a, a.scalar(), index]),
                Signature::Shuffle => {
                    (a.with_lanes(other.lanes), vec![a, a, Type::int(32).with_lanes(other.lanes)])
                }
                Signature::Reduce => (a.scalar(), vec![a]),
                Signature::PtrAdd => (a, vec![a, offset.with_lanes(a.lanes)]),
                Signature::Gep => (a, vec![a, like_a, offset]),
                _ if op.is_cast() => (like_a, vec![a]),
                _ => (a, vec![a; op.arity()]),
            };
            op.accepts(ty, &args).then_some((ty, args))
        })
    }

    /// A shuffle mask over `sources` lanes: at random, or at even steps like most real ones.
    pub(super) fn mask(&mut self, ty: Type, sources: usize) -> Constant {
        let (start, step, style) = (self.rng.usize(..sources), self.rng.usize(..4), self.rng.u8(..4));
        let has_poison = self.one_in(4);
        let lane = |lane: usize| {
            let index = match style {
                0 => start + step * lane,
                1 => lane / 2 + lane % 2 * sources / 2,
                _ => self.rng.usize(..sources),
            };
            (!has_poison || !self.one_in(4)).then_some((index % sources) as u128)
        };
        Constant::from_lanes(ty, (0..ty.lane_count()).map(lane).collect::<Vec<_>>())
    }

    fn apply(&mut self, op: Op, ty: Type, types: &[Type]) -> Operand {
        let immediate = op.immediate().map(|position| match op {
            Op::Shuffle => self.mask(types[position], 2 * types[0].lane_count()),
            Op::FCmp => Constant::splat(types[position], self.rng.u128(..16)),
            _ => Constant::splat(types[position], pick(self.rng, &[1, 2, 3, 4, 8, 12])),
        });
        let mut args = Vec::new();
        for (position, &arg) in types.iter().enumerate() {
            let bound: Option<u128> = match (op, position) {
                (Op::Shl | Op::LShr | Op::AShr, 1) => Some(ty.width().into()),
                (Op::Extract, 1) | (Op::Insert, 2) => Some(types[0].lanes.into()),
                _ => None,
            };
            args.push(match bound {
                _ if op.immediate() == Some(position) => (arg, String::new()),
                Some(bound) if !self.one_in(3) => {
                    let constant = self.constant_from(arg, |generator| generator.rng.u128(..bound));
                    self.spell(&constant)
                }
                _ if op == Op::Select && position == 0 => self.condition(arg),
                _ if position == 0 && !self.one_in(8) => self.variable(arg),
                _ if op == Op::Shuffle && self.one_in(3) => (arg, "poison".to_owned()),
                _ => self.operand(arg),
            });
        }
        // A twin differs in its flags, or in the order of its operands.
        if self.one_in(12) {
            let flags = self.flags(op, ty);
            self.emit(op, flags, ty, &args, immediate.as_ref());
            if types.len() == 2 && types[0] == types[1] && self.one_in(2) {
                args.swap(0, 1);
            }
        }
        let flags = self.flags(op, ty);
        self.emit(op, flags, ty, &args, immediate.as_ref())
    }

    pub(super) fn instruction(&mut self) {
        let op = match self.rng.u8(..20) {
            0 => Op::Freeze,
            1..18 if !self.theme.is_empty() => pick(self.rng, self.theme),
            1..10 => pick(self.rng, &Op::ALL[Op::Add as usize..]),
            _ => pick(self.rng, &COMMON),
        };
        match self.signature(op) {
            Some((ty, args)) => drop(self.apply(op, ty, &args)),
            None => self.instruction(),
        }
    }

    /// A value of type `ty`, which is `i1` or a vector of it. Most are fresh comparisons.
    pub(super) fn condition(&mut self, ty: Type) -> Operand {
        let compared = self.present_type().with_lanes(ty.lanes);
        let (op, args) = match self.rng.u8(..10) {
            0 | 1 => return self.variable(ty),
            2 => {
                let [a, b] = [(); 2].map(|()| self.condition(ty));
                let [no, yes] = [0, 1].map(|bit| (ty, llvm_text::constant(&Constant::splat(ty, bit))));
                match self.rng.u8(..4) {
                    0 => (Op::Select, vec![a, b, no]),
                    1 => (Op::Select, vec![a, yes, b]),
                    _ => (pick(self.rng, &[Op::And, Op::Or, Op::Xor]), vec![a, b]),
                }
            }
            _ if compared.is_float() => {
                let result = self.apply(Op::FCmp, ty, &[Type::int(4), compared, compared]);
                return self.used(result);
            }
            _ => {
                let a = self.variable(compared);
                let b = if self.one_in(2) { self.constant(compared) } else { self.variable(compared) };
                let op = pick(self.rng, &[Op::Eq, Op::Ne, Op::Ult, Op::Ule, Op::Slt, Op::Sle]);
                (op, if self.one_in(2) { vec![a, b] } else { vec![b, a] })
            }
        };
        let flags = if self.one_in(4) { self.flags(op, ty) } else { Flags::NONE };
        let result = self.emit(op, flags, ty, &args, None);
        self.used(result)
    }

    /// Notes that `operand` is about to be used.
    pub(super) fn used(&mut self, operand: Operand) -> Operand {
        if let Some(local) = self.scope.iter_mut().rfind(|local| local.operand.1 == operand.1) {
            local.is_used = true;
        }
        operand
    }
}
