use std::ops::Deref;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Constant, Id, Node, Op, Term};

/// A term in the making, in which equal nodes are one.
#[derive(Default)]
pub struct Builder {
    term: Term,
    nodes: FxHashMap<Node, Id>,
    constants: FxHashMap<Constant, Id>,
}

impl Builder {
    pub fn with_capacity(nodes: usize) -> Builder {
        Builder {
            term: Term::with_capacity(nodes),
            nodes: FxHashMap::with_capacity_and_hasher(nodes, FxBuildHasher),
            constants: FxHashMap::with_capacity_and_hasher(nodes / 4, FxBuildHasher),
        }
    }

    pub fn add(&mut self, node: Node) -> Id {
        *self.nodes.entry(node).or_insert_with(|| self.term.push(node))
    }

    pub fn add_constant(&mut self, constant: Constant) -> Id {
        *self
            .constants
            .entry(constant)
            .or_insert_with_key(|constant| self.term.push_constant(constant.clone()))
    }

    /// An input that stands for a value of the function whose `values` are given.
    pub fn add_value(&mut self, values: &Term, value: Id) -> Id {
        self.add(Node::input(values[value].ty, value.into()))
    }

    /// The given lanes of `a`, and after them of `b`.
    pub fn shuffle(
        &mut self,
        a: Id,
        b: Option<Id>,
        lanes: impl ExactSizeIterator<Item = Option<usize>>,
    ) -> Id {
        let ty = self.term[a].ty;
        let (b, mask) = (b.unwrap_or_else(|| self.add_constant(Constant::poison(ty))), Constant::mask(lanes));
        let (ty, mask) = (ty.with_lanes(mask.ty().lanes), self.add_constant(mask));
        self.add(Node::new(Op::Shuffle, ty, &[a, b, mask]))
    }

    pub fn finish(self) -> Term {
        self.term
    }
}

impl Deref for Builder {
    type Target = Term;

    fn deref(&self) -> &Term {
        &self.term
    }
}
