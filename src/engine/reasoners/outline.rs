//! Reads the e-graph, which has cycles and many forms of each value, as if it were one term.

use std::cell::OnceCell;

use smallvec::SmallVec;

use crate::engine::graph::{Graph, Member, Reason};
use crate::ir::{Constant, Id, Node, Op, Type};

/// A set of operations, as [`Class::ops`](crate::engine::Class::ops) holds it.
pub const fn op_set(ops: &[Op]) -> u128 {
    match ops {
        [] => 0,
        [first, rest @ ..] => 1 << *first as u32 | op_set(rest),
    }
}

pub const CASTS: u128 = op_set(&[Op::Trunc, Op::ZExt, Op::SExt]);

/// The graph's snapshot, with an order on its classes that reading can descend.
pub struct Outline<'g> {
    pub graph: &'g mut Graph,
    /// By class, the size of its smallest tree.
    sizes: OnceCell<Vec<u32>>,
}

impl<'g> Outline<'g> {
    pub fn new(graph: &'g mut Graph) -> Outline<'g> {
        Outline { graph, sizes: OnceCell::new() }
    }

    fn sizes(&self) -> &[u32] {
        self.sizes.get_or_init(|| {
            let mut sizes = vec![u32::MAX; self.graph.size()];
            let mut has_shrunk = true;
            while std::mem::take(&mut has_shrunk) {
                for member in self.graph.members() {
                    let size = tree_size(&sizes, &member.node);
                    let least = &mut sizes[usize::from(member.class)];
                    has_shrunk |= size < *least;
                    *least = size.min(*least);
                }
            }
            sizes
        })
    }

    /// Whether `member` builds its class from smaller ones, so that following it leads to no cycle.
    pub fn is_definition(&self, member: &Member) -> bool {
        let size = |class: Id| self.sizes()[usize::from(class)];
        !member.is_redundant && member.node.args().iter().all(|&arg| size(arg) < size(member.class))
    }

    /// The definitions of `class` whose operation is one of `ops`, the smallest first.
    pub fn definitions(&self, class: Id, ops: u128) -> SmallVec<[Member; 4]> {
        if !self.has_op(class, ops) {
            return SmallVec::new();
        }
        let is_wanted = |member: &&Member| ops & op_set(&[member.node.op]) != 0 && self.is_definition(member);
        let mut found: SmallVec<[Member; 4]> =
            self.graph.members_of(class).iter().filter(is_wanted).copied().collect();
        found.sort_by_key(|member| tree_size(self.sizes(), &member.node));
        found
    }

    /// Whether `class` is no constant, and has a member whose operation is one of `ops`.
    pub fn has_op(&self, class: Id, ops: u128) -> bool {
        self.graph.class(class).ops & ops != 0 && self.graph.constant(class).is_none()
    }

    /// Whether `class` costs nothing to use, and saves nothing if it is dropped.
    pub fn is_free(&self, class: Id) -> bool {
        self.graph.class(class).is_shared || self.graph.constant(class).is_some()
    }

    /// Whether two classes may depend on a common input.
    pub fn are_related(&self, a: Id, b: Id) -> bool {
        self.graph.class(a).support & self.graph.class(b).support != 0
    }

    /// Whether `class` is in the snapshot, and was not added since.
    pub fn is_readable(&self, class: Id) -> bool {
        !self.graph.members_of(class).is_empty()
    }

    pub fn ty(&self, class: Id) -> Type {
        self.graph.class(class).ty
    }

    /// The one value that may replace each lane of `class`.
    pub fn splat(&self, class: Id) -> Option<u128> {
        let constant = self.graph.constant(class)?;
        constant.only_value().or(constant.is_poison().then_some(0))
    }

    pub fn add(&mut self, op: Op, ty: Type, args: &[Id]) -> Id {
        self.graph.add(Node::new(op, ty, args), false)
    }

    pub fn add_splat(&mut self, ty: Type, bits: u128) -> Id {
        self.graph.add_constant(Constant::splat(ty, bits))
    }

    /// Adds `op` of two values of one type, which gives that type or, for a comparison, its condition.
    pub fn add_binary(&mut self, op: Op, a: Id, b: Id) -> Id {
        let ty = self.ty(a);
        self.add(op, if op.is_comparison() { ty.condition() } else { ty }, &[a, b])
    }

    /// Adds `op` of `value` and a constant.
    pub fn add_with(&mut self, op: Op, value: Id, bits: u128) -> Id {
        let constant = self.add_splat(self.ty(value), bits);
        self.add_binary(op, value, constant)
    }

    /// `value` at type `ty`: itself, truncated, or extended by `extension`.
    pub fn add_resized(&mut self, extension: Op, ty: Type, value: Id) -> Id {
        crate::rules::resize_op(extension == Op::SExt, self.ty(value), ty)
            .map_or(value, |op| self.add(op, ty, &[value]))
    }

    /// Records that the reasoner called `name` found a replacement for `member`.
    pub fn offer(&mut self, member: &Member, replacement: Id, name: &'static str) {
        self.graph.refine(member.id, replacement, Reason::Analysis(name));
    }
}

fn tree_size(sizes: &[u32], node: &Node) -> u32 {
    let own = u32::from(node.op != Op::Const);
    node.args().iter().fold(own, |size, &arg| size.saturating_add(sizes[usize::from(arg)]))
}
