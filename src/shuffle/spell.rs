//! Recipes as IR that `llc` keeps.
//!
//! Left alone, LLVM merges two shuffles into one and forgets the lanes that nothing reads, and then may
//! fail to see the instruction in what is left. So a step whose result another shuffle reads is fenced.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::bytes::{self, FULL, HALF, Register};
use super::catalog::Step;
use super::graph::Graph;
use super::memory;
use super::recipe::{Recipe, Way};
use crate::ir::{Constant, Id, Node, Op, Term, Type};

pub struct Speller<'a, 'c> {
    leaves: &'a [Type],
    term: Term,
    nodes: FxHashMap<Node, Id>,
    constants: FxHashMap<Constant, Id>,
    recipes: FxHashMap<*const Recipe<'c>, Id>,
    /// The name of each instruction, by its node.
    names: Vec<(Id, String)>,
}

/// IR for the results of a network.
pub struct Spelled {
    pub graph: Graph,
    pub names: Vec<(Id, String)>,
}

/// Results of the types `results`, from a way for each of their registers in turn.
pub fn spell(leaves: &[Type], results: &[Type], ways: &[Way<'_>]) -> Spelled {
    let (term, nodes, constants, recipes, names) = Default::default();
    let (mut speller, mut ways) = (Speller { leaves, term, nodes, constants, recipes, names }, ways.iter());
    let result = |&ty: &Type| {
        let parts = ways.by_ref().take(bytes::size(ty).div_ceil(FULL));
        let parts: Vec<Id> = parts.map(|way| speller.recipe(&way.recipe)).collect();
        let mut whole = speller.concatenate(&parts, bytes::lane_size(ty));
        if speller.could_become_store(whole, ty) {
            whole = speller.operand(whole, bytes::lane_size(ty));
        }
        speller.cast(whole, ty)
    };
    let results = results.iter().map(result).collect();
    Spelled { graph: Graph { term: speller.term, results }, names: speller.names }
}

impl<'c> Speller<'_, 'c> {
    fn node(&mut self, node: Node) -> Id {
        *self.nodes.entry(node).or_insert_with(|| self.term.push(node))
    }

    fn constant(&mut self, constant: Constant) -> Id {
        *self
            .constants
            .entry(constant)
            .or_insert_with_key(|constant| self.term.push_constant(constant.clone()))
    }

    fn cast(&mut self, value: Id, ty: Type) -> Id {
        match self.term[value] {
            node if node.ty == ty => value,
            node if node.op == Op::Bitcast => self.cast(node.arg(0), ty),
            node if node.op == Op::Const => self.constant(Constant::splat(ty, 0)),
            _ => self.node(Node::new(Op::Bitcast, ty, &[value])),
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
        let node = self.term[value];
        if !matches!(node.op, Op::Lookup | Op::LookupInto) && self.names.iter().any(|name| name.0 == value) {
            let floats = Type::float(32).with_lanes((bytes::size(node.ty) / 4) as u16);
            value = self.cast(value, floats);
            value = self.node(Node::new(Op::Fence, floats, &[value]));
        }
        self.in_lanes(value, lane)
    }

    /// A stored `zip` would become an `st2` of halves, which is slower.
    fn could_become_store(&self, value: Id, ty: Type) -> bool {
        let node = &self.term[value];
        let mask =
            (node.op == Op::Shuffle && node.ty == ty).then(|| self.term.constant(node.arg(2))).flatten();
        mask.is_some_and(|mask| memory::interleaves(mask, ty.width()))
    }

    fn shuffle(&mut self, a: Id, b: Option<Id>, mask: impl ExactSizeIterator<Item = Option<usize>>) -> Id {
        let ty = self.term[a].ty;
        let (b, mask) = (b.unwrap_or_else(|| self.constant(Constant::poison(ty))), Constant::mask(mask));
        let (ty, mask) = (ty.with_lanes(mask.ty().lanes), self.constant(mask));
        self.node(Node::new(Op::Shuffle, ty, &[a, b, mask]))
    }

    /// `size` bytes of `value` from `start` on, with poison past its end.
    fn slice(&mut self, value: Id, start: usize, size: usize, lane: usize) -> Id {
        let (value, end) = (self.operand(value, lane), bytes::size(self.term[value].ty));
        let mask = (start..start + size).step_by(lane).map(|byte| (byte < end).then_some(byte / lane));
        if size == end { value } else { self.shuffle(value, None, mask) }
    }

    fn concatenate(&mut self, parts: &[Id], lane: usize) -> Id {
        if let [only] = *parts {
            return only;
        }
        let (low, high) = parts.split_at(parts.len().next_power_of_two() / 2);
        let [low, high] = [low, high].map(|parts| self.concatenate(parts, lane));
        let [low_size, high_size] = [low, high].map(|part| bytes::size(self.term[part].ty));
        let [low, high] = [low, high].map(|part| self.slice(part, 0, low_size, lane));
        self.shuffle(low, Some(high), (0..(low_size + high_size) / lane).map(Some))
    }

    fn source(&mut self, register: Register) -> Id {
        let parts = |(leaf, &ty): (usize, &Type)| {
            (0..bytes::size(ty)).step_by(FULL).map(move |start| (leaf, ty, start))
        };
        let found = self.leaves.iter().enumerate().flat_map(parts).nth(register.into());
        let (leaf, ty, start) = found.expect("each source is part of a leaf");
        let input = self.node(Node::input(ty, leaf));
        if bytes::size(ty) > FULL { self.slice(input, start, FULL, bytes::lane_size(ty)) } else { input }
    }

    fn named(&mut self, value: Id, name: impl FnOnce() -> String) -> Id {
        if self.names.iter().all(|name| name.0 != value) {
            self.names.push((value, name()));
        }
        value
    }

    fn step(&mut self, step: &Step, a: Id, b: Option<Id>) -> Id {
        if let Some(shift) = step.shift {
            let a = self.operand(a, shift.group);
            let ty = self.term[a].ty;
            let by = self.constant(Constant::splat(ty, 8 * shift.by as u128));
            let shifted = self.node(Node::new(shift.op, ty, &[a, by]));
            return self.named(shifted, || step.name.clone());
        }
        let (a, b) = (self.operand(a, step.shape.lane), b.map(|b| self.operand(b, step.shape.lane)));
        let shuffled = self.shuffle(a, b, step.mask.iter().copied());
        self.named(shuffled, || format!("{}.{}", step.name, 8 * step.shape.lane))
    }

    fn look_up(&mut self, op: Op, a: Id, b: Option<Id>, indices: &[u8]) -> Id {
        let (ty, a) = (bytes::vector(indices.len(), 1), self.operand(a, 1));
        let b = match b {
            Some(b) => self.operand(b, 1),
            None => self.constant(Constant::poison(self.term[a].ty)),
        };
        let indices =
            self.constant(Constant::from_lanes(ty, indices.iter().map(|&index| Some(index.into()))));
        let found = self.node(Node::new(op, ty, &[a, b, indices]));
        self.named(found, || if op == Op::Lookup { "tbl" } else { "tbx" }.into())
    }

    fn recipe(&mut self, recipe: &Rc<Recipe<'c>>) -> Id {
        if let Some(&known) = self.recipes.get(&Rc::as_ptr(recipe)) {
            return known;
        }
        let mut both = |a, b: Option<_>| (self.recipe(a), b.map(|b| self.recipe(b)));
        let value = match &**recipe {
            Recipe::Source(register) => self.source(*register),
            Recipe::Zero(size) => self.constant(Constant::splat(bytes::vector(*size, 1), 0)),
            Recipe::Half(whole, high) => {
                let whole = self.recipe(whole);
                self.slice(whole, usize::from(*high) * HALF, HALF, self.lane(whole))
            }
            Recipe::Join(low, high) => match both(low, high.as_ref()) {
                (low, Some(high)) => self.concatenate(&[low, high], self.lane(low)),
                (low, None) => self.slice(low, 0, FULL, self.lane(low)),
            },
            Recipe::Step(step, a, b) => {
                let (a, b) = both(a, b.as_ref());
                self.step(step, a, b)
            }
            Recipe::Lookup(a, b, indices) => {
                let (a, b) = both(a, b.as_ref());
                self.look_up(Op::Lookup, a, b, indices)
            }
            Recipe::LookupInto(kept, table, indices) => {
                let (kept, table) = both(kept, Some(table));
                self.look_up(Op::LookupInto, kept, table, indices)
            }
        };
        self.recipes.insert(Rc::as_ptr(recipe), value);
        value
    }
}
