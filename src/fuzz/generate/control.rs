//! Branches, switches, loops and assumptions.

use super::{Generator, Operand, pick, typed};
use crate::ir::{Constant, Op, Type};
use crate::prove::llvm_text::{self, type_name};

impl Generator<'_> {
    /// A few statements, with control flow nested up to `depth` deep.
    pub(super) fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.u32(1..=2 + depth) {
            match self.rng.u8(..24) {
                0..16 if !self.theme.is_empty() && !self.one_in(3) => (0..4).for_each(|_| self.instruction()),
                0..7 => self.seed(),
                7 => {
                    let condition = self.condition(Type::BOOL);
                    self.rely_on(&condition);
                }
                8..10 if depth > 0 => self.fork(depth),
                10 if depth > 0 => self.repeat(depth),
                11 if self.one_in(2) => {
                    let ty = self.present_type();
                    let operand = self.variable(ty);
                    self.observe(&operand);
                }
                _ => (0..self.rng.u8(1..4)).for_each(|_| self.instruction()),
            }
        }
    }

    fn begin(&mut self, block: &str) {
        self.body.extend([block, ":\n"]);
        self.block = block.to_owned();
    }

    /// Goes on only where a scalar condition holds.
    pub(super) fn rely_on(&mut self, condition: &Operand) {
        if self.one_in(2) {
            return self.line(format!("call void @llvm.assume({})", typed(condition)));
        }
        let [onward, out] = [(); 2].map(|()| self.name("b"));
        self.line(format!("br {}, label %{onward}, label %{out}", typed(condition)));
        self.begin(&out);
        let (kept, is_unreachable) = (self.scope.len(), self.one_in(6));
        if is_unreachable {
            self.line("unreachable".to_owned())
        } else {
            self.finish(kept)
        }
        self.begin(&onward);
    }

    /// A branch or a switch whose arms meet again. An edge may skip its arm, or share another's.
    fn fork(&mut self, depth: u32) {
        let (from, join, chosen) = (self.block.clone(), self.name("b"), self.present_type());
        let is_switch = chosen.is_int() && !chosen.is_vector() && chosen.bits > 1 && self.one_in(4);
        let mut targets: Vec<String> = Vec::new();
        for _ in 0..if is_switch { 3 } else { 2 } {
            targets.push(match (self.rng.u8(..12), targets.last()) {
                (0..3, _) => join.clone(),
                (3, Some(last)) => last.clone(),
                _ => self.name("b"),
            });
        }
        if is_switch {
            let (value, first) = (typed(&self.variable(chosen)), self.bits(chosen));
            let cases = [first, first ^ self.rng.u128(1..4)].map(|bits| llvm_text::lane(chosen, Some(bits)));
            let case = |index: usize| {
                format!("{} {}, label %{}", type_name(chosen), cases[index], targets[index + 1])
            };
            self.line(format!("switch {value}, label %{} [ {} {} ]", targets[0], case(0), case(1)));
        } else {
            let condition = typed(&self.condition(Type::BOOL));
            self.line(format!("br {condition}, label %{}, label %{}", targets[0], targets[1]));
        }

        let types: Vec<Type> = (0..self.rng.u8(..3)).map(|_| self.present_type()).collect();
        let edge = |generator: &mut Self, block: &str| -> Vec<String> {
            let value = |generator: &mut Self, ty| {
                if generator.one_in(3) { generator.constant(ty) } else { generator.variable(ty) }
            };
            types.iter().map(|&ty| format!("[ {}, %{block} ]", value(generator, ty).1)).collect()
        };
        let mut edges = vec![edge(self, &from); targets.iter().filter(|&target| *target == join).count()];
        targets.dedup();
        for arm in targets.iter().filter(|&target| *target != join) {
            let kept = self.scope.len();
            self.begin(arm);
            self.statements(depth - 1);
            edges.push(edge(self, &self.block.clone()));
            self.leave_scope(kept);
            self.line(format!("br label %{join}"));
        }
        self.begin(&join);
        for (index, &ty) in types.iter().enumerate() {
            let incoming: Vec<&str> = edges.iter().map(|edge| edge[index].as_str()).collect();
            let name = self.name("%v");
            self.line(format!("{name} = phi {} {}", type_name(ty), incoming.join(", ")));
            self.declare((ty, name));
        }
    }

    /// A loop with a counter and one more value that it carries. It is tested at its top or its bottom.
    fn repeat(&mut self, depth: u32) {
        let (from, header, exit) = (self.block.clone(), self.name("b"), self.name("b"));
        let types = [self.scalars[0], self.present_type()];
        let starts = types.map(|ty| if self.one_in(3) { self.variable(ty) } else { self.constant(ty) });
        self.line(format!("br label %{header}"));
        self.begin(&header);
        let place = self.body.len();
        let phis = types.map(|ty| (ty, self.name("%v"))).map(|phi| self.declare(phi));
        let test = |generator: &mut Self, counter: &Operand, onward: &str| {
            let op = pick(generator.rng, &[Op::Ne, Op::Ult, Op::Slt, Op::Ule, Op::Sle, Op::Eq]);
            let mut args = [counter.clone(), generator.operand(counter.0)];
            args.rotate_left(generator.one_in(3).into());
            let condition = generator.emit(op, Default::default(), Type::BOOL, &args, None);
            let condition = typed(&generator.used(condition));
            let mut labels = [onward, &exit];
            labels.rotate_left((op == Op::Eq || generator.one_in(5)).into());
            generator.line(format!("br {condition}, label %{}, label %{}", labels[0], labels[1]));
        };
        let tests_first = self.one_in(2);
        if tests_first {
            let body = self.name("b");
            test(self, &phis[0], &body);
            self.begin(&body);
        }
        let kept = self.scope.len();
        self.statements(depth - 1);
        let carried = self.variable(types[1]);
        let op = pick(
            self.rng,
            &[Op::Add, Op::Add, Op::Add, Op::Add, Op::Sub, Op::Shl, Op::LShr, Op::Mul, Op::Or],
        );
        let step = Constant::splat(types[0], pick(self.rng, &[1, 1, 1, 2, u128::MAX]));
        let step = if self.one_in(4) { self.operand(types[0]) } else { self.spell(&step) };
        let flags = self.flags(op, types[0]);
        let next = self.emit(op, flags, types[0], &[phis[0].clone(), step], None);
        let next = self.used(next);
        let latch = self.block.clone();
        if tests_first {
            self.leave_scope(kept);
            self.line(format!("br label %{header}"));
        } else {
            let counter = if self.one_in(3) { &phis[0] } else { &next };
            test(self, counter, &header);
        }
        for (((ty, name), (_, start)), (_, next)) in phis.iter().zip(starts).zip([next, carried]) {
            let phi =
                format!("  {name} = phi {} [ {start}, %{from} ], [ {next}, %{latch} ]\n", type_name(*ty));
            self.body.insert_str(place, &phi);
        }
        self.begin(&exit);
    }
}
