//! Terms with several results that only move bytes: what they compute, and what they cost.

use std::borrow::Cow;

use super::bytes::{self, Byte, Bytes, FULL, Register};
use super::listing::Bill;
use super::lowering::Lowering;
use super::prices::Prices;
use crate::ir::{Constant, Endian, Id, Node, Op, Term, Type, low_bits};

/// Its inputs are numbered by their place among the leaves of a network.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Graph {
    pub term: Term,
    pub results: Vec<Id>,
}

/// What the code around a graph asks of its registers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ends {
    /// For each leaf, whether anything else uses it, so that it must not be overwritten.
    pub outlives: Vec<bool>,
    /// For each result, how many of the leaves come before it in the function.
    pub leaves_before: Vec<usize>,
    /// Its leaves are the function's arguments, and its one result is the function's.
    pub is_returned: bool,
    /// The leaf that comes in the register for that result.
    pub home: Option<usize>,
}

/// Whether `node` puts two vectors end to end.
pub fn concatenates(term: &Term, node: &Node) -> bool {
    let in_order = |mask: &Constant| mask.lanes().zip(0..).all(|(from, to)| from == Some(to));
    node.op == Op::Shuffle
        && node.ty.lanes == 2 * term[node.arg(0)].ty.lanes
        && term.constant(node.arg(2)).is_some_and(in_order)
}

impl Graph {
    /// The types of the leaves of a network, whose graph starts with them.
    pub fn leaves(&self) -> impl Iterator<Item = Type> {
        self.term.nodes().iter().take_while(|node| node.op == Op::Input).map(|node| node.ty)
    }

    /// The bytes of each of those leaves, and the size of each of their registers.
    pub fn sources(&self) -> (Vec<Bytes>, Vec<usize>) {
        let mut sizes = Vec::new();
        let leaf = |ty| {
            let value = bytes::spread(sizes.len() as Register, ty);
            sizes.extend(value.chunks(FULL).map(|_| value.len().min(FULL)));
            value
        };
        (self.leaves().map(leaf).collect(), sizes)
    }

    /// The first two operands of a node among `values`, and its mask, index or amount.
    fn operands<'v>(&self, id: Id, values: &'v [Bytes]) -> ([&'v [Byte]; 2], Option<Cow<'_, Constant>>) {
        let args = self.term[id].args();
        let (data, control) = match args.split_last() {
            Some((&last, data)) if !data.is_empty() && self.term[id].op != Op::Or => {
                (data, self.control(last))
            }
            _ => (args, None),
        };
        ([0, 1].map(|at| data.get(at).map_or(&[][..], |&arg| &values[usize::from(arg)])), control)
    }

    /// The constant that `id` is, or hides behind a fence.
    fn control(&self, id: Id) -> Option<Cow<'_, Constant>> {
        let node = &self.term[id];
        match node.op {
            Op::Fence => self.control(node.arg(0)),
            Op::Bitcast => Some(Cow::Owned(bytes::reread(&*self.control(node.arg(0))?, node.ty))),
            Op::Xor if self.term.constant(node.arg(1))?.as_splat() == Some(low_bits(node.ty.width())) => {
                let flip = |lane: Option<u128>| Some(lane? ^ low_bits(node.ty.width()));
                Some(Cow::Owned(Constant::from_lanes(node.ty, self.control(node.arg(0))?.lanes().map(flip))))
            }
            _ => self.term.constant(id).map(Cow::Borrowed),
        }
    }

    /// The bytes of each result, from those of the leaves. What is not understood gives poison.
    ///
    /// A bitcast to wider lanes spreads poison over each lane, so leaves have to be well defined for this
    /// to be exact. Otherwise the real results may hold more poison.
    pub fn trace(&self, leaves: &[Bytes], endian: Endian) -> Vec<Bytes> {
        let mut values: Vec<Bytes> = Vec::with_capacity(self.term.len());
        for (id, node) in self.term.iter() {
            let (operands, control) = self.operands(id, &values);
            let value = match (node.op, self.term.constant(id)) {
                (_, Some(constant)) => bytes::of_constant(constant),
                (Op::Input, _) => Some(leaves[node.number()].clone()),
                (Op::Shl | Op::LShr | Op::Trunc | Op::ZExt | Op::And, _) if endian == Endian::Big => None,
                (op, _) => bytes::moved(op, node.ty, operands, control.as_deref()),
            };
            let mut value = value.unwrap_or_else(|| Bytes::from_elem(Byte::Any, bytes::size(node.ty)));
            if matches!(node.op, Op::Bitcast | Op::And | Op::Or) {
                let lanes = value.chunks_mut(bytes::lane_size(node.ty));
                lanes.filter(|lane| lane.contains(&Byte::Any)).for_each(|lane| lane.fill(Byte::Any));
            }
            values.push(value);
        }
        self.results.iter().map(|&result| values[usize::from(result)].clone()).collect()
    }

    /// The two D registers that `id` joins, if it does no more.
    fn halves(&self, id: Id) -> Option<&[Id]> {
        let node = &self.term[id];
        (bytes::size(node.ty) == FULL && concatenates(&self.term, node)).then(|| &node.args()[..2])
    }

    /// For each node, whether it is an insert that is lowered where it stands. A chain of inserts into a
    /// constant is lowered as one shuffle, where it ends.
    fn lowered_inserts(&self) -> Vec<bool> {
        let [mut is_lowered, mut is_built] = [(); 2].map(|()| vec![false; self.term.len()]);
        let others = self.term.nodes().iter().filter(|node| node.op != Op::Insert);
        for &id in others.flat_map(Node::args).chain(&self.results) {
            is_lowered[usize::from(id)] = self.term[id].op == Op::Insert;
        }
        for (id, node) in self.term.iter().filter(|(_, node)| node.op == Op::Insert) {
            let (at, base) = (usize::from(id), node.arg(0));
            is_built[at] = self.term[base].op == Op::Const || is_built[usize::from(base)];
            is_lowered[at] |= !is_built[at];
        }
        is_lowered
    }

    /// The machine code that `llc` makes of it.
    pub fn bill(&self, prices: Prices<'_>, ends: &Ends) -> Bill {
        let (mut lowering, is_lowered_insert) = (Lowering::new(prices), self.lowered_inserts());
        let (mut values, mut live) = (Vec::<Bytes>::with_capacity(self.term.len()), self.results.clone());
        for (id, node) in self.term.iter() {
            let (operands, control) = self.operands(id, &values);
            let mut value = match (node.op, self.term.constant(id)) {
                (_, Some(constant)) => lowering.constant(constant),
                (Op::Input, _) => {
                    live.extend(ends.outlives[node.number()].then_some(id));
                    lowering.operand(node.ty)
                }
                // A step towards the mask of a blend.
                _ if operands[0].is_empty() => Bytes::new(),
                (op, _) => {
                    lowering.apply(op, self.term[node.arg(0)].ty, node.ty, operands, control.as_deref())
                }
            };
            if is_lowered_insert[usize::from(id)] {
                value = lowering.gather(&value, bytes::lane_size(node.ty), &[]);
            }
            values.push(value);
        }
        if !ends.is_returned && !prices.is_arm() {
            // What uses two halves that are joined often takes them apart again.
            live = live
                .iter()
                .flat_map(|id| self.halves(*id).unwrap_or(std::slice::from_ref(id)))
                .copied()
                .collect();
        }
        if ends.is_returned {
            let is_home = |(_, node): &(Id, &Node)| node.op == Op::Input && Some(node.number()) == ends.home;
            let (home, result) = (self.term.iter().find(is_home), usize::from(self.results[0]));
            values[result] = lowering.returned(&values[result], home.map(|(id, _)| &values[usize::from(id)]));
        }
        lowering.bill(live.iter().map(|&id| &values[usize::from(id)]))
    }
}
