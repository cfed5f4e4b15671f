//! A web, with what is known and what is needed of each value.

use smallvec::SmallVec;

use super::shapes::amount;
use crate::analysis::{Facts, Known, forward};
use crate::cost::{Cost, CostModel, Place, Site, estimate};
use crate::ir::function::{BlockId, Function};
use crate::ir::{Constant, Id, Node, Op, Term};

/// Connected operations on integer vectors in one block.
pub struct Web<'a> {
    pub function: &'a Function,
    pub block: BlockId,
    /// Its operations, after the casts and splats outside it that its inputs come from.
    pub term: Term,
    /// One for each node.
    pub values: Vec<Value>,
    /// Each value of the function that something outside the web uses, with its node.
    pub roots: Vec<(Id, Id)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    /// The function's value, if it has one.
    pub id: Option<Id>,
    pub is_member: bool,
    pub facts: Facts,
    /// How many of its low bits decide the roots.
    pub demanded: u32,
}

impl Value {
    pub fn fits_unsigned(&self, bits: u32) -> bool {
        self.facts.umax().unbounded_shr(bits) == 0
    }

    pub fn fits_signed(&self, bits: u32) -> bool {
        self.facts.width() - self.facts.sign_bits() < bits
    }
}

impl<'a> Web<'a> {
    pub fn with_capacity(function: &'a Function, block: BlockId, nodes: usize) -> Web<'a> {
        let (term, values) = (Term::with_capacity(nodes), Vec::with_capacity(nodes));
        Web { function, block, term, values, roots: Vec::new() }
    }

    pub fn push_member(&mut self, node: Node, id: Option<Id>) -> Id {
        let facts = result_facts(&self.term, &node, node.args().iter().map(|&arg| &self.value(arg).facts));
        self.values.push(Value { id, is_member: true, facts, demanded: 0 });
        self.term.push(node)
    }

    pub fn push_constant(&mut self, constant: Constant) -> Id {
        let facts = Facts::of_constant(&constant);
        self.values.push(Value { id: None, is_member: false, facts, demanded: facts.width() });
        self.term.push_constant(constant)
    }

    /// Finds what the roots demand. What they do not need is no longer a member.
    pub fn with_roots(mut self, roots: Vec<(Id, Id)>) -> Web<'a> {
        let is_live = self.term.cone(roots.iter().map(|&(_, node)| node));
        for &(_, node) in &roots {
            self.values[usize::from(node)].demanded = self.term[node].ty.width();
        }
        for (id, node) in self.term.iter().rev() {
            let value = &mut self.values[usize::from(id)];
            value.is_member &= is_live[usize::from(id)];
            let (wanted, args) = (value.demanded, if value.is_member { node.args() } else { &[] });
            for (position, &arg) in args.iter().enumerate() {
                let demanded = demanded_of(&self.term, node, position, wanted).min(self.term[arg].ty.width());
                let operand = &mut self.values[usize::from(arg)];
                operand.demanded = operand.demanded.max(demanded);
            }
        }
        Web { roots, ..self }
    }

    pub fn value(&self, node: Id) -> &Value {
        &self.values[usize::from(node)]
    }

    pub fn members(&self) -> impl DoubleEndedIterator<Item = (Id, &Node)> {
        self.term.iter().filter(|&(id, _)| self.value(id).is_member)
    }

    /// Whether there is anything to try: an operation that fewer bits would do for, or a cast to take in steps.
    pub fn can_narrow(&self) -> bool {
        self.members().any(|(id, node)| match node.op {
            op if op.is_cast() => node.ty.bits.max(self.term[node.arg(0)].ty.bits) >= 32,
            Op::Mul if node.ty.bits == 64 => true,
            _ => self.lane_width(id) > 8 && self.narrowed(id, self.lane_width(id) / 2).is_some(),
        })
    }

    pub fn cost(&self, costs: &dyn CostModel, place: Place) -> Cost {
        let is_root = |id| self.roots.iter().any(|&(_, root)| root == id);
        let site = |id| self.value(id).is_member.then(|| Site { place, block: 0, is_needed: is_root(id) });
        estimate(costs, &self.term, site).iter().sum()
    }
}

/// What is known of `node`, given the facts of its operands.
pub fn result_facts<'f>(term: &'f Term, node: &Node, operands: impl Iterator<Item = &'f Facts>) -> Facts {
    let known = |(&arg, facts)| Known { ty: term[arg].ty, facts, constant: term.constant(arg) };
    let operands: SmallVec<[_; 3]> = node.args().iter().zip(operands).map(known).collect();
    forward(node.op, node.flags, node.ty, &operands)
}

/// How many low bits of an operand decide the `wanted` low bits of the result.
fn demanded_of(term: &Term, node: &Node, position: usize, wanted: u32) -> u32 {
    let shift = || amount(term, node).unwrap_or(0);
    match node.op {
        Op::And => {
            let mask = term.constant(node.arg(1 - position)).and_then(|mask| mask.values().max());
            mask.map_or(wanted, |mask| wanted.min(128 - mask.leading_zeros()))
        }
        Op::Select if position == 0 => 1,
        Op::Add | Op::Sub | Op::Mul | Op::Or | Op::Xor | Op::Select | Op::Shuffle => wanted,
        Op::Trunc | Op::ZExt | Op::SExt => wanted,
        Op::Shl => wanted.saturating_sub(shift()),
        Op::LShr | Op::AShr => wanted + shift(),
        _ => u32::MAX,
    }
}
