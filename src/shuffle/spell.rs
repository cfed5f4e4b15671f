//! Recipes as IR that `llc` keeps.
//!
//! Left alone, LLVM merges two shuffles into one and forgets the lanes that nothing reads, and then may
//! fail to see the instruction in what is left. So a step whose result another shuffle reads is fenced.

use super::alternatives::Selection;
use super::bytes::{self, FULL, HALF, Register};
use super::catalog::{Spelling, Step};
use super::graph::Graph;
use super::memory;
use super::recipe::Move;
use super::recognize::Shift;
use crate::ir::{Builder, Constant, Id, Node, Op, Type, low_bits};

struct Speller<'a, 'c> {
    leaves: &'a [Type],
    term: Builder,
    selection: &'a Selection<'a, 'c>,
    /// The value of each node of the selection that has been spelled.
    values: Vec<Option<Id>>,
    /// The name of each instruction, by its node.
    names: Vec<(Id, Name<'c>)>,
}

/// IR for the results of a network.
pub struct Spelled<'c> {
    pub graph: Graph,
    pub names: Vec<(Id, Name<'c>)>,
}

/// What an instruction is called, and the width of its lanes if that is no part of the name.
#[derive(Clone, Copy)]
pub struct Name<'c>(&'c str, Option<usize>);

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)?;
        self.1.map_or(Ok(()), |bits| write!(f, ".{bits}"))
    }
}

/// Results of the types `results`, from a way for each of their registers in turn.
pub fn spell<'c>(leaves: &[Type], results: &[Type], selection: &Selection<'_, 'c>) -> Spelled<'c> {
    let (term, values) = (Builder::with_capacity(16 * selection.roots.len()), vec![None; selection.len()]);
    let mut speller = Speller { leaves, term, selection, values, names: Vec::new() };
    let mut roots = selection.roots.iter();
    let result = |&ty: &Type| {
        let parts = roots.by_ref().take(bytes::register_count(ty));
        let parts: Vec<Id> = parts.map(|&root| speller.way(root)).collect();
        let mut whole = speller.concatenate(&parts, bytes::lane_size(ty));
        if speller.could_become_store(whole, ty) {
            whole = speller.operand(whole, bytes::lane_size(ty));
        }
        speller.cast(whole, ty)
    };
    let results = results.iter().map(result).collect();
    Spelled { graph: Graph { term: speller.term.finish(), results }, names: speller.names }
}

impl<'c> Speller<'_, 'c> {
    fn cast(&mut self, value: Id, ty: Type) -> Id {
        match self.term[value] {
            node if node.ty == ty => value,
            node if node.op == Op::Bitcast => self.cast(node.arg(0), ty),
            node if node.op == Op::Const => {
                let constant = self.term.constant(value).map(|constant| bytes::reread(constant, ty));
                self.term.add_constant(constant.expect("the node is a constant"))
            }
            _ => self.term.add(Node::new(Op::Bitcast, ty, &[value])),
        }
    }

    fn in_lanes(&mut self, value: Id, lane: usize) -> Id {
        self.cast(value, bytes::vector(bytes::size(self.term[value].ty), lane))
    }

    /// The lanes of `value`, or narrower ones if half a register would hold only one.
    fn lane(&self, value: Id) -> usize {
        bytes::lane_size(self.term[value].ty).min(HALF / 2)
    }

    /// An operand of a shuffle, in lanes of `lane` bytes.
    fn operand(&mut self, mut value: Id, lane: usize) -> Id {
        let is_lookup = matches!(self.term[value].op, Op::Lookup | Op::LookupInto);
        if !is_lookup && self.names.iter().any(|name| name.0 == value) {
            value = self.fence(value);
        }
        self.in_lanes(value, lane)
    }

    fn fence(&mut self, value: Id) -> Id {
        let floats = Type::float(32).with_lanes((bytes::size(self.term[value].ty) / 4) as u16);
        let value = self.cast(value, floats);
        self.term.add(Node::new(Op::Fence, floats, &[value]))
    }

    /// A stored `zip` would become an `st2` of halves, which is slower.
    fn could_become_store(&self, value: Id, ty: Type) -> bool {
        let node = &self.term[value];
        let mask =
            (node.op == Op::Shuffle && node.ty == ty).then(|| self.term.constant(node.arg(2))).flatten();
        mask.is_some_and(|mask| memory::interleaves(mask, ty.width()))
    }

    /// `size` bytes of `value` from `start` on, with poison past its end.
    fn slice(&mut self, value: Id, start: usize, size: usize, lane: usize) -> Id {
        let (value, end) = (self.operand(value, lane), bytes::size(self.term[value].ty));
        let mask = (start..start + size).step_by(lane).map(|byte| (byte < end).then_some(byte / lane));
        if size == end { value } else { self.term.shuffle(value, None, mask) }
    }

    fn concatenate(&mut self, parts: &[Id], lane: usize) -> Id {
        if let [only] = *parts {
            return only;
        }
        let (low, high) = parts.split_at(parts.len().next_power_of_two() / 2);
        let [low, high] = [low, high].map(|parts| self.concatenate(parts, lane));
        let [low_size, high_size] = [low, high].map(|part| bytes::size(self.term[part].ty));
        let [low, high] = [low, high].map(|part| self.slice(part, 0, low_size, lane));
        self.term.shuffle(low, Some(high), (0..(low_size + high_size) / lane).map(Some))
    }

    fn source(&mut self, register: Register) -> Id {
        let parts = |(leaf, &ty): (usize, &Type)| {
            (0..bytes::size(ty)).step_by(FULL).map(move |start| (leaf, ty, start))
        };
        let found = self.leaves.iter().enumerate().flat_map(parts).nth(register.into());
        let (leaf, ty, start) = found.expect("each source is part of a leaf");
        let input = self.term.add(Node::input(ty, leaf));
        if bytes::size(ty) > FULL { self.slice(input, start, FULL, bytes::lane_size(ty)) } else { input }
    }

    fn named(&mut self, value: Id, name: Name<'c>) -> Id {
        if self.names.iter().all(|name| name.0 != value) {
            self.names.push((value, name));
        }
        value
    }

    fn binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        let ty = self.term[a].ty;
        self.term.add(Node::new(op, ty, &[a, b]))
    }

    fn with_constant(&mut self, op: Op, a: Id, bits: u128) -> Id {
        let ty = self.term[a].ty;
        let constant = self.term.add_constant(Constant::splat(ty, bits));
        self.binary(op, a, constant)
    }

    fn shift(&mut self, value: Id, shift: Shift) -> Id {
        let value = self.operand(value, shift.group);
        if shift.by == 0 { value } else { self.with_constant(shift.op, value, 8 * shift.by as u128) }
    }

    fn step(&mut self, step: &'c Step, a: Id, b: Option<Id>) -> Id {
        let value = match step.spelling {
            Spelling::Shuffle => {
                let (a, b) = (self.operand(a, step.shape.lane), b.map(|b| self.operand(b, step.shape.lane)));
                self.term.shuffle(a, b, step.mask.iter().map(|from| from.map(usize::from)))
            }
            Spelling::Shift(shift) => self.shift(a, shift),
            Spelling::ShiftAndInsert(shift) => {
                // The fence tells the step from code that rules may turn into a shuffle.
                let (kept, shifted) = (self.fence(a), self.shift(b.unwrap_or(a), shift));
                let kept = self.in_lanes(kept, shift.group);
                let start = if shift.op == Op::Shl { 0 } else { 8 * (shift.group - shift.by) };
                let kept = self.with_constant(Op::And, kept, low_bits(8 * shift.by as u32) << start);
                self.binary(Op::Or, kept, shifted)
            }
            Spelling::Widen { is_high, is_shifted } => {
                let lane = step.shape.lane;
                let half = self.slice(a, usize::from(is_high) * HALF, HALF, lane);
                let wide = self.term.add(Node::new(Op::ZExt, bytes::vector(FULL, 2 * lane), &[half]));
                if is_shifted { self.with_constant(Op::Shl, wide, 8 * lane as u128) } else { wide }
            }
            Spelling::Narrow(shift) => {
                let shifted = self.shift(a, shift);
                self.term.add(Node::new(Op::Trunc, bytes::vector(HALF, shift.group / 2), &[shifted]))
            }
        };
        self.named(
            value,
            Name(&step.name, (step.spelling == Spelling::Shuffle).then_some(8 * step.shape.lane)),
        )
    }

    /// The mask is fenced, or else rules and LLVM would see a shuffle again.
    fn blend(&mut self, mask: u8, a: Id, b: Option<Id>) -> Id {
        let (ty, a) = (bytes::vector(bytes::size(self.term[a].ty), 4), self.operand(a, 4));
        let mask = (0..bytes::size(ty)).map(|byte| Some(u128::from(mask >> (byte % HALF) & 1) * 0xff));
        let mask = self.term.add_constant(Constant::from_lanes(bytes::vector(bytes::size(ty), 1), mask));
        let mask = self.fence(mask);
        let mask = self.cast(mask, ty);
        let kept = self.binary(Op::And, a, mask);
        let Some(b) = b else { return self.named(kept, Name("and", None)) };
        let (b, rest) = (self.operand(b, 4), self.with_constant(Op::Xor, mask, u32::MAX.into()));
        let rest = self.binary(Op::And, b, rest);
        let both = self.binary(Op::Or, kept, rest);
        self.named(both, Name("bsl", None))
    }

    fn look_up(&mut self, op: Op, a: Id, b: Option<Id>, indices: &[u8]) -> Id {
        let (ty, a) = (bytes::vector(indices.len(), 1), self.operand(a, 1));
        let poison = Constant::poison(self.term[a].ty);
        let b = match b {
            Some(b) => self.operand(b, 1),
            None => self.term.add_constant(poison),
        };
        let indices =
            self.term.add_constant(Constant::from_lanes(ty, indices.iter().map(|&index| Some(index.into()))));
        let found = self.term.add(Node::new(op, ty, &[a, b, indices]));
        self.named(found, Name(if op == Op::Lookup { "tbl" } else { "tbx" }, None))
    }

    fn way(&mut self, id: Id) -> Id {
        let (id, node) = self.selection.node(id);
        if let Some(known) = self.values[usize::from(id)] {
            return known;
        }
        let [a, b] = [0, 1].map(|at| node.operands.get(at).map(|&operand| self.way(operand)));
        let value = match (&node.last, a, b) {
            (&Move::Source(register), ..) => self.source(register),
            (&Move::Zero(size), ..) => self.term.add_constant(Constant::splat(bytes::vector(size, 1), 0)),
            (&Move::Half(high), Some(a), _) => self.slice(a, usize::from(high) * HALF, HALF, self.lane(a)),
            (Move::Join, Some(low), Some(high)) => self.concatenate(&[low, high], self.lane(low)),
            (Move::Join, Some(low), None) => self.slice(low, 0, FULL, self.lane(low)),
            (Move::Fence, Some(a), _) => self.fence(a),
            (Move::Step(step), Some(a), b) => self.step(step, a, b),
            (Move::Lookup(indices), Some(a), b) => self.look_up(Op::Lookup, a, b, indices),
            (Move::LookupInto(indices), Some(a), b) => self.look_up(Op::LookupInto, a, b, indices),
            (&Move::Blend(mask), Some(a), b) => self.blend(mask, a, b),
            (Move::Either, ..) | (_, None, _) => unreachable!("a selection has each choice and each operand"),
        };
        *self.values[usize::from(id)].insert(value)
    }
}
