//! Reads nested sums, differences and constant multiples as one linear sum.
//!
//! Like terms meet however they were bracketed, and only the shortest spelling enters the graph.

use super::identities::{self, Identity};
use super::outline::{Outline, op_set};
use super::sum::{Atom, Sum, lanewise};
use crate::engine::graph::Member;
use crate::ir::{Constant, Flags, Id, Op, Type, low_bits};

const LINEAR: u128 = op_set(&[Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::Xor, Op::Or]);
/// The most operations that are read into one sum.
const MAX_PARTS: usize = 24;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let node = &member.node;
    let is_nested = || node.args().iter().any(|&arg| outline.has_op(arg, LINEAR));
    let is_promising = || is_nested() || outline.are_related(node.arg(0), node.arg(1));
    if LINEAR & op_set(&[node.op]) == 0
        || node.ty.is_bool()
        || !is_promising()
        || is_inside_a_sum(outline, member)
        || !outline.is_definition(member)
    {
        return;
    }
    let mut reader = Reader::new(outline);
    let Some(mut sum) = reader.read_member(member) else { return };
    let Reader { parts, has_merged, .. } = reader;
    let operations = 1 + parts.iter().filter(|(class, _)| !outline.is_free(*class)).count();
    let before = operations + sum.price(outline) - sum.cost();
    let (ty, minus_one) = (node.ty, Constant::splat(node.ty, u128::MAX));
    for identity in identities::among(outline, &sum) {
        sum = sum.shortened(&Reader::new(outline).read_identity(ty, &identity), outline);
    }
    for (class, part) in parts.iter().rev().filter(|(class, _)| outline.is_free(*class)) {
        sum = sum.shortened(&Sum::of_atom(ty, Atom::Class(*class)).plus(part, &minus_one), outline);
    }
    if sum.price(outline) < before + usize::from(has_merged) {
        let replacement = sum.write(outline);
        outline.offer(member, replacement, "linear sums");
    }
}

/// Whether only sums and differences use `member`, and so will read it as a part of themselves.
fn is_inside_a_sum(outline: &Outline<'_>, member: &Member) -> bool {
    let members = outline.graph.members().iter();
    let mut users = members.filter(|user| user.node.args().contains(&member.class)).peekable();
    users.peek().is_some()
        && users.all(|user| {
            matches!(user.node.op, Op::Add | Op::Sub)
                && !user.lineage.is_context
                && user.class != member.class
        })
}

struct Reader<'a, 'g> {
    outline: &'a Outline<'g>,
    /// The classes that were read as sums, operands first.
    parts: Vec<(Id, Sum)>,
    room: usize,
    /// Two like terms have met.
    has_merged: bool,
}

impl<'a, 'g> Reader<'a, 'g> {
    fn new(outline: &'a Outline<'g>) -> Self {
        Reader { outline, parts: Vec::new(), room: MAX_PARTS, has_merged: false }
    }

    fn read(&mut self, class: Id) -> Sum {
        if let Some(constant) = self.outline.graph.constant(class) {
            return Sum::of_constant(constant.filled());
        } else if let Some((_, sum)) = self.parts.iter().find(|(known, _)| *known == class) {
            return sum.clone();
        }
        match self.outline.definitions(class, LINEAR).iter().find_map(|member| self.read_member(member)) {
            Some(sum) => {
                self.parts.push((class, sum.clone()));
                sum
            }
            None => Sum::of_atom(self.outline.ty(class), Atom::Class(class)),
        }
    }

    fn read_member(&mut self, member: &Member) -> Option<Sum> {
        let (node, graph) = (&member.node, &*self.outline.graph);
        let (ty, mut left, mut right) = (node.ty, node.arg(0), node.arg(1));
        if node.op.commutes() && graph.constant(left).is_some() {
            (left, right) = (right, left);
        }
        let (one, minus_one) = (Constant::splat(ty, 1), Constant::splat(ty, u128::MAX));
        let (first, second, times) = match (node.op, graph.constant(right).map(Constant::filled)) {
            (Op::Add, _) => (Some(left), right, one),
            (Op::Or, _) if member.flags().contains(Flags::DISJOINT) => (Some(left), right, one),
            (Op::Sub, _) => (Some(left), right, minus_one),
            (Op::Xor, Some(mask)) if mask.as_splat() == Some(low_bits(ty.width())) => {
                (Some(right), left, mask)
            }
            (Op::Mul, Some(factor)) => (None, left, factor),
            (Op::Shl, Some(amount)) => (None, left, lanewise(&one, &amount, |one, by| one << by.min(127))),
            _ => return None,
        };
        self.room = self.room.checked_sub(1)?;
        let (first, second) =
            (first.map_or_else(|| Sum::zero(ty), |class| self.read(class)), self.read(second));
        let count = first.atoms().count() + second.atoms().count();
        let sum = first.plus(&second, &times);
        self.has_merged |= sum.atoms().count() < count;
        Some(sum)
    }

    /// A sum that is zero, from the factors of an identity.
    fn read_identity(&mut self, ty: Type, identity: &Identity) -> Sum {
        identity.iter().fold(Sum::zero(ty), |sum, &(atom, factor)| {
            let term = match atom {
                Atom::Class(class) => self.read(class),
                fresh => Sum::of_atom(ty, fresh),
            };
            sum.plus(&term, &Constant::splat(ty, factor as u128))
        })
    }
}
