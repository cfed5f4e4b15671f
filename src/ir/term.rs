use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Index;

use super::{Constant, Flags, Id, Op, Type};

/// One operation and its operands. Nodes that differ only by commuting compare equal.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub op: Op,
    pub flags: Flags,
    pub ty: Type,
    /// The operands. For a leaf or a hedge the last slot holds its number.
    slots: [Id; 3],
}

impl Node {
    pub fn new(op: Op, ty: Type, args: &[Id]) -> Node {
        debug_assert_eq!(args.len(), op.arity());
        let slots = std::array::from_fn(|slot| args.get(slot).copied().unwrap_or_default());
        Node { op, flags: Flags::NONE, ty, slots }
    }

    /// An operation that awaits its operands.
    pub fn bare(op: Op, ty: Type) -> Node {
        Node::new(op, ty, &[Id::default(); 3][..op.arity()])
    }

    pub fn input(ty: Type, number: usize) -> Node {
        Node::new(Op::Input, ty, &[]).with_number(number)
    }

    /// Refers to a constant by its place in the pool of a term or an e-graph.
    pub fn constant(ty: Type, number: usize) -> Node {
        Node::new(Op::Const, ty, &[]).with_number(number)
    }

    /// Hedges with different numbers are poison for different reasons.
    pub fn hedge(ty: Type, operand: Id, number: usize) -> Node {
        Node::new(Op::Hedge, ty, &[operand]).with_number(number)
    }

    pub fn with_flags(self, flags: Flags) -> Node {
        Node { flags, ..self }
    }

    pub fn with_number(mut self, number: usize) -> Node {
        self.slots[2] = number.into();
        self
    }

    pub fn map_args(mut self, mut map: impl FnMut(Id) -> Id) -> Node {
        self.args_mut().iter_mut().for_each(|arg| *arg = map(*arg));
        self
    }

    /// The number of an input, a constant or a hedge.
    pub fn number(&self) -> usize {
        self.slots[2].into()
    }

    pub fn args(&self) -> &[Id] {
        &self.slots[..self.op.arity()]
    }

    pub fn args_mut(&mut self) -> &mut [Id] {
        &mut self.slots[..self.op.arity()]
    }

    pub fn arg(&self, index: usize) -> Id {
        self.slots[index]
    }

    pub fn is_loose(&self) -> bool {
        self.op.is_loose(self.flags)
    }

    /// Sorted by operation, then operands, then flags, so that twins stand together.
    fn key(&self) -> (Op, u64, u64, u64) {
        let [a, b, c] = self.slots.map(|slot| usize::from(slot) as u64);
        let (a, b) = if self.op.commutes() && b < a { (b, a) } else { (a, b) };
        (self.op, a << 32 | b, c, self.ty.packed() << 16 | u64::from(self.flags.bits()))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        self.op == other.op && self.key() == other.key()
    }
}

impl Eq for Node {}

impl PartialOrd for Node {
    fn partial_cmp(&self, other: &Node) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Node {
    fn cmp(&self, other: &Node) -> Ordering {
        self.op.cmp(&other.op).then_with(|| self.key().cmp(&other.key()))
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (op, first, third, rest) = self.key();
        state.write_u64(first);
        state.write_u64(third << 8 | op as u64);
        state.write_u64(rest);
    }
}

impl egg::Language for Node {
    /// egg indexes classes by this on each rebuild, for a matcher that eqfold does not use.
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Node) -> bool {
        let same_leaf = self.op.arity() > 0 && self.op != Op::Hedge || self.number() == other.number();
        (self.op, self.flags, self.ty) == (other.op, other.flags, other.ty) && same_leaf
    }

    fn children(&self) -> &[Id] {
        self.args()
    }

    fn children_mut(&mut self) -> &mut [Id] {
        self.args_mut()
    }
}

/// A graph of nodes in which operands come before their users. The last node is its root.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Term {
    nodes: Vec<Node>,
    constants: Vec<Constant>,
}

impl Term {
    pub fn with_capacity(nodes: usize) -> Term {
        Term { nodes: Vec::with_capacity(nodes), constants: Vec::with_capacity(nodes / 4) }
    }

    pub fn push(&mut self, node: Node) -> Id {
        debug_assert!(node.args().iter().all(|&arg| usize::from(arg) < self.nodes.len()));
        self.nodes.push(node);
        self.root()
    }

    pub fn push_constant(&mut self, constant: Constant) -> Id {
        let node = Node::constant(constant.ty(), self.constants.len());
        self.constants.push(constant);
        self.push(node)
    }

    /// Copies node `id` of `source`, with its operands translated by `map`.
    pub fn push_copy(&mut self, source: &Term, id: Id, map: impl FnMut(Id) -> Id) -> Id {
        match source.constant(id) {
            Some(constant) => self.push_constant(constant.clone()),
            None => self.push(source[id].map_args(map)),
        }
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.constants.clear();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn root(&self) -> Id {
        Id::from(self.nodes.len() - 1)
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Id, &Node)> + ExactSizeIterator {
        self.nodes.iter().enumerate().map(|(index, node)| (Id::from(index), node))
    }

    pub fn constant(&self, id: Id) -> Option<&Constant> {
        (self[id].op == Op::Const).then(|| &self.constants[self[id].number()])
    }

    /// Which nodes `roots` depend on, themselves included.
    pub fn cone(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut reached = vec![false; self.len()];
        roots.into_iter().for_each(|root| reached[usize::from(root)] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if reached[index] {
                node.args().iter().for_each(|&arg| reached[usize::from(arg)] = true);
            }
        }
        reached
    }

    /// How many paths lead to each node, up to 255, given how many lead to each of `roots`.
    pub fn paths(&self, roots: impl IntoIterator<Item = (Id, u8)>) -> Vec<u8> {
        let mut paths = vec![0u8; self.len()];
        let add = |paths: &mut [u8], id: Id, more| {
            paths[usize::from(id)] = paths[usize::from(id)].saturating_add(more)
        };
        roots.into_iter().for_each(|(root, count)| add(&mut paths, root, count));
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let count = paths[index];
            node.args().iter().for_each(|&arg| add(&mut paths, arg, count));
        }
        paths
    }

    pub fn is_well_typed(&self, node: &Node) -> bool {
        let types: smallvec::SmallVec<[Type; 3]> = node.args().iter().map(|&arg| self[arg].ty).collect();
        node.op.accepts(node.ty, &types)
            && node.op.allowed_flags(node.ty).contains(node.flags)
            && node.op.immediate().is_none_or(|operand| self[node.arg(operand)].op == Op::Const)
    }
}

impl Index<Id> for Term {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[usize::from(id)]
    }
}
