//! Operations at a merge of control flow. One whose value each predecessor decides becomes a phi, and
//! one that each predecessor does for a phi is done once, after it.

use smallvec::SmallVec;

use super::Survey;
use super::conditions::{Edge, Test};
use super::survey::MAX_INCOMING;
use crate::ir::function::{BlockId, Edit, Origin, Phi, Replacement};
use crate::ir::{Constant, Id, Node, Op, Term, eval};

/// How many operations below the root are looked into.
const DEPTH: usize = 3;

/// What a value is, given the edge by which a block was last entered.
#[derive(Clone)]
enum Decided {
    Constant(Constant),
    /// A value that is there at the end of the edge's source.
    Value(Id),
}

impl Survey<'_> {
    /// With `phis_are_free`, a new phi may stand beside the one that it was derived from.
    pub fn merges(&self, phis_are_free: bool) -> Vec<Edit> {
        let function = self.function;
        if function.blocks.len() < 3 {
            return Vec::new();
        }
        let is_phi = |value: &Id| {
            function.values[*value].op == Op::Input
                && (phis_are_free || function.info(*value).uses == 1)
                && function.phi(*value).is_some()
        };
        let merge = |(root, node): (Id, &Node)| {
            let info = function.info(root);
            if info.origin != Origin::Instruction || info.uses == 0 {
                return None;
            }
            let of_phis = node.args().iter().copied().filter(is_phi).map(|phi| function.info(phi).block);
            let own = (node.op == Op::Select).then_some(info.block);
            of_phis.chain(own).find_map(|block| self.merge_in(block, root))
        };
        let sunk = function.phis.iter().filter(|_| phis_are_free).filter_map(|phi| self.sink(phi));
        function.values.iter().filter_map(merge).chain(sunk).collect()
    }

    /// For a phi of operations that differ in one operand: that operation on a phi of the operands.
    fn sink(&self, phi: &Phi) -> Option<Edit> {
        let (values, block) = (&self.function.values, self.function.info(phi.value).block);
        let [(_, first), _, ..] = phi.incoming[..] else { return None };
        let mut node = values[first];
        let is_whole =
            |value: Id| matches!(self.function.info(value).origin, Origin::Outside | Origin::Instruction);
        let is_alike = |&(_, value): &(BlockId, Id)| {
            let (other, info) = (&values[value], self.function.info(value));
            (other.op, info.origin, info.uses) == (node.op, Origin::Instruction, 1)
                && other
                    .args()
                    .iter()
                    .zip(node.args())
                    .all(|(&a, &b)| is_whole(a) && values[a].ty == values[b].ty)
        };
        if node.args().is_empty() || !phi.incoming.iter().all(is_alike) {
            return None;
        }
        let operands =
            |position| phi.incoming.iter().map(move |&(from, value)| (from, values[value].arg(position)));
        let is_common = |&position: &usize| {
            let own = node.arg(position);
            let is_same = |other| {
                other == own || values.constant(own).is_some_and(|own| values.constant(other) == Some(own))
            };
            self.precedes(own, block) && operands(position).all(|(_, other)| is_same(other))
        };
        let mut differing = (0..node.op.arity()).filter(|position| !is_common(position));
        let position = differing.next().filter(|&position| node.op.immediate() != Some(position))?;
        if differing.next().is_some() {
            return None;
        }
        let mut then = Term::default();
        for (place, arg) in node.args_mut().iter_mut().enumerate() {
            *arg = match place == position {
                true => then.push(Node::input(values[*arg].ty, phi.value.into())),
                false => self.push_leaf(&mut then, *arg),
            };
        }
        then.push(node.with_flags(
            phi.incoming.iter().fold(node.flags, |flags, &(_, value)| flags & values[value].flags),
        ));
        let incoming = operands(position).map(|(from, operand)| {
            let mut term = Term::default();
            self.push_leaf(&mut term, operand);
            (from, term)
        });
        let replacement = Replacement::Phi { block, incoming: incoming.collect(), then: Some(then) };
        Some(Edit::new(phi.value, replacement))
    }

    fn push_leaf(&self, term: &mut Term, value: Id) -> Id {
        match self.function.values.constant(value) {
            Some(constant) => term.push_constant(constant.clone()),
            None => term.push(Node::input(self.function.values[value].ty, value.into())),
        }
    }

    /// `block` dominates `root`.
    fn merge_in(&self, block: BlockId, root: Id) -> Option<Edit> {
        let predecessors = self.flow.predecessors(block);
        if !(2..=MAX_INCOMING).contains(&predecessors.len()) || self.precedes(root, block) {
            return None;
        }
        let mut incoming = Vec::new();
        for &from in predecessors {
            let mut term = Term::default();
            match self.decide(root, Edge { from, to: block }, DEPTH)? {
                Decided::Constant(constant) => term.push_constant(constant),
                Decided::Value(value) => self.push_leaf(&mut term, value),
            };
            incoming.push((from, term));
        }
        let replacement = Replacement::Phi { block, incoming, then: None };
        Some(Edit::new(root, replacement))
    }

    fn decide(&self, value: Id, edge: Edge, depth: usize) -> Option<Decided> {
        let function = self.function;
        if self.precedes(value, edge.to) {
            return self.on_edge(value, edge);
        }
        if function.info(value).block == edge.to
            && let Some(phi) = function.phi(value)
        {
            let &(_, incoming) = phi.incoming.iter().find(|(from, _)| *from == edge.from)?;
            return self.on_edge(incoming, edge);
        }
        let node = &function.values[value];
        let operand = |&arg: &Id| self.decide(arg, edge, depth.checked_sub(1)?);
        let constant =
            |arg: &Id| if let Decided::Constant(constant) = operand(arg)? { Some(constant) } else { None };
        match node.args() {
            [] => None,
            [condition, then, otherwise] if node.op == Op::Select => {
                operand(if constant(condition)?.as_splat()? == 1 { then } else { otherwise })
            }
            args => {
                let constants: SmallVec<[Constant; 3]> = args.iter().map(constant).collect::<Option<_>>()?;
                let args: SmallVec<[&Constant; 3]> = constants.iter().collect();
                eval::fold(node.op, node.flags, node.ty, &args, function.endian).map(Decided::Constant)
            }
        }
    }

    /// `value` as it is when `edge` is taken.
    fn on_edge(&self, value: Id, edge: Edge) -> Option<Decided> {
        let function = self.function;
        if let Some(constant) = function.values.constant(value) {
            return Some(Decided::Constant(constant.clone()));
        }
        if function.values[value].ty.is_bool() {
            let (subject, is_negated) = self.without_not(value);
            for known in self.conditions.along(edge, subject, function, &self.flow) {
                let (tested, is_test_negated) = self.without_not(known.value);
                if known.test == Test::Itself && tested == subject {
                    return Some(Decided::Constant(Constant::bool(
                        known.holds ^ is_negated ^ is_test_negated,
                    )));
                }
            }
        }
        matches!(function.info(value).origin, Origin::Outside | Origin::Instruction)
            .then_some(Decided::Value(value))
    }

    /// The operand of a `not`, or else the condition itself, and which of the two it is.
    fn without_not(&self, condition: Id) -> (Id, bool) {
        let values = &self.function.values;
        match *values[condition].args() {
            [operand, ones]
                if values[condition].op == Op::Xor
                    && values.constant(ones) == Some(&Constant::bool(true)) =>
            {
                (operand, true)
            }
            _ => (condition, false),
        }
    }
}
