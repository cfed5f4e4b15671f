//! Finds the webs of a function, with what is known and what is needed of each value.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::{Facts, Known, forward};
use crate::cost::{Cost, CostModel, Place, Site, estimate};
use crate::idiom::Kept;
use crate::ir::function::{BlockId, Function, Origin};
use crate::ir::{Constant, Id, Node, Op, Term, Type};

/// Larger webs are left alone, since each root's replacement spells out all that it needs.
const MOST_OPERATIONS: usize = 256;

/// How far outside a web its inputs are followed, for their ranges and their narrower sources.
const LOOK_BACK: usize = 4;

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

/// The constant amount of a shift.
pub fn amount(term: &Term, shift: &Node) -> Option<u32> {
    let amount = term.constant(shift.arg(1))?.as_splat()?;
    (amount < shift.ty.width().into()).then_some(amount as u32)
}

/// Whether `node` puts two vectors end to end.
pub fn concatenates(term: &Term, node: &Node) -> bool {
    let in_order = |mask: &Constant| mask.lanes().zip(0..).all(|(from, to)| from == Some(to));
    node.op == Op::Shuffle
        && node.ty.lanes == 2 * term[node.arg(0)].ty.lanes
        && term.constant(node.arg(2)).is_some_and(in_order)
}

/// The scalar that `node` has in every lane.
pub fn splat_of(term: &Term, node: &Node) -> Option<Id> {
    let is_zero = |id| term.constant(id).is_some_and(|constant| constant.as_splat() == Some(0));
    let insert = (node.op == Op::Shuffle && is_zero(node.arg(2))).then(|| &term[node.arg(0)])?;
    (insert.op == Op::Insert && is_zero(insert.arg(2))).then(|| insert.arg(1))
}

/// Whether a web can hold `node`.
pub fn is_narrowable(term: &Term, node: &Node) -> bool {
    if node.ty.lanes < 2 || !node.ty.is_int() {
        return false;
    }
    let is_usual = |ty: Type| ty.is_int() && matches!(ty.bits, 8 | 16 | 32 | 64);
    let source = || term[node.arg(0)].ty;
    let is_known = match node.op {
        op if op.is_comparison() => return is_usual(source()),
        Op::Shuffle => return concatenates(term, node) && (is_usual(node.ty) || node.ty.is_bool()),
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Abs | Op::USubSat => true,
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => true,
        Op::Shl | Op::LShr | Op::AShr => amount(term, node).is_some(),
        Op::Trunc | Op::ZExt | Op::SExt => is_usual(source()) || source().is_bool(),
        _ => false,
    };
    is_known && is_usual(node.ty)
}

fn is_member(function: &Function, id: Id) -> bool {
    let node = &function.values[id];
    is_narrowable(&function.values, node)
        && function.info(id).origin == Origin::Instruction
        && node.args().iter().all(|&arg| function.info(arg).origin != Origin::Part)
}

fn leader(leaders: &mut FxHashMap<Id, Id>, mut id: Id) -> Id {
    while leaders[&id] != id {
        let above = leaders[&leaders[&id]];
        leaders.insert(id, above);
        id = above;
    }
    id
}

impl<'a> Web<'a> {
    pub fn all(function: &'a Function, kept: &Kept) -> Vec<Web<'a>> {
        let members: Vec<Id> = function
            .values
            .iter()
            .map(|(id, _)| id)
            .filter(|&id| is_member(function, id) && !kept.contains(id) && !function.is_settled(id))
            .collect();
        let mut leaders = FxHashMap::default();
        for &id in &members {
            leaders.insert(id, id);
            for &arg in function.values[id].args() {
                if leaders.contains_key(&arg) && function.info(arg).block == function.info(id).block {
                    let old = leader(&mut leaders, arg);
                    leaders.insert(old, id);
                }
            }
        }
        let mut webs: BTreeMap<Id, Vec<Id>> = BTreeMap::new();
        members.iter().for_each(|&id| webs.entry(leader(&mut leaders, id)).or_default().push(id));
        let has_wide_lanes = |web: &[Id]| web.iter().any(|&id| function.values[id].ty.bits > 8);
        let is_worth_a_look =
            |web: &&Vec<Id>| (2..=MOST_OPERATIONS).contains(&web.len()) && has_wide_lanes(web);
        webs.values().filter(is_worth_a_look).map(|members| Web::new(function, members)).collect()
    }

    pub fn empty(function: &'a Function, block: BlockId) -> Web<'a> {
        Web { function, block, term: Term::default(), values: Vec::new(), roots: Vec::new() }
    }

    fn new(function: &'a Function, members: &[Id]) -> Web<'a> {
        let mut web = Web::empty(function, function.info(members[0]).block);
        let (mut nodes, mut uses) = (FxHashMap::default(), FxHashMap::<Id, u32>::default());
        for &id in members {
            function.values[id].args().iter().for_each(|&arg| *uses.entry(arg).or_default() += 1);
            let node = function.values[id].map_args(|arg| web.input(arg, LOOK_BACK, &mut nodes));
            nodes.insert(id, web.push_member(node, Some(id)));
        }
        let is_root = |id: &&Id| uses.get(id).copied().unwrap_or(0) < function.info(**id).uses;
        web.with_roots(members.iter().filter(is_root).map(|&id| (id, nodes[&id])).collect())
    }

    pub fn push_member(&mut self, node: Node, id: Option<Id>) -> Id {
        self.values.push(Value { id, is_member: true, facts: self.facts_of(&node), demanded: 0 });
        self.term.push(node)
    }

    pub fn push_constant(&mut self, constant: Constant) -> Id {
        let facts = Facts::of_constant(&constant);
        self.values.push(Value { id: None, is_member: false, facts, demanded: facts.width() });
        self.term.push_constant(constant)
    }

    fn input(&mut self, id: Id, depth: usize, nodes: &mut FxHashMap<Id, Id>) -> Id {
        if let Some(&node) = nodes.get(&id) {
            return node;
        }
        let (function, node) = (self.function, self.function.values[id]);
        let is_spelled = |&arg: &Id| function.info(arg).origin != Origin::Part;
        // What stands in this block may depend on a member that is yet to come.
        let opens = depth > 0
            && function.info(id).block != self.block
            && matches!(node.op, Op::ZExt | Op::SExt | Op::Shuffle | Op::Insert)
            && node.ty.is_int()
            && node.args().iter().all(is_spelled);
        let copy = match function.values.constant(id) {
            Some(constant) => self.term.push_constant(constant.clone()),
            None if opens => {
                let node = node.map_args(|arg| self.input(arg, depth - 1, nodes));
                self.term.push(node)
            }
            None => self.term.push(Node::input(node.ty, id.into())),
        };
        let facts = outer_facts(function, id, LOOK_BACK);
        self.values.push(Value { id: Some(id), is_member: false, facts, demanded: node.ty.width() });
        nodes.insert(id, copy);
        copy
    }

    fn facts_of(&self, node: &Node) -> Facts {
        let known = |&arg: &Id| Known {
            ty: self.term[arg].ty,
            facts: &self.value(arg).facts,
            constant: self.term.constant(arg),
        };
        forward(node.op, node.flags, node.ty, &node.args().iter().map(known).collect::<SmallVec<[_; 3]>>())
    }

    /// Finds what the roots demand. What they do not need is no longer a member.
    pub fn with_roots(mut self, roots: Vec<(Id, Id)>) -> Web<'a> {
        let is_live = self.term.cone(roots.iter().map(|&(_, node)| node));
        roots
            .iter()
            .for_each(|&(_, node)| self.values[usize::from(node)].demanded = self.term[node].ty.width());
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

fn outer_facts(function: &Function, id: Id, depth: usize) -> Facts {
    let (term, node) = (&function.values, &function.values[id]);
    if let Some(constant) = term.constant(id) {
        return Facts::of_constant(constant);
    }
    let range = function.info(id).range.map(|(low, high)| Facts::in_range(node.ty, low, high));
    if depth == 0 || node.args().is_empty() || !node.ty.is_int() {
        return range.unwrap_or(Facts::unknown(node.ty));
    }
    let facts: SmallVec<[_; 3]> =
        node.args().iter().map(|&arg| outer_facts(function, arg, depth - 1)).collect();
    let known = |(&arg, facts)| Known { ty: term[arg].ty, facts, constant: term.constant(arg) };
    forward(
        node.op,
        node.flags,
        node.ty,
        &node.args().iter().zip(&facts).map(known).collect::<SmallVec<[_; 3]>>(),
    )
}
