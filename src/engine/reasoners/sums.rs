//! Linear sums: reads nested sums, differences and constant multiples as `c + k₁x₁ + … + kₙxₙ`.
//!
//! Like terms meet however they were bracketed, and only the shortest spelling enters the graph.

use smallvec::SmallVec;

use super::outline::{Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Constant, Flags, Id, Op, Type, int_min, low_bits};

const LINEAR: u128 = op_set(&[Op::Add, Op::Sub, Op::Mul, Op::Shl, Op::Xor, Op::Or]);
/// The most operations that are read into one sum.
const MAX_PARTS: usize = 24;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let node = &member.node;
    let is_nested =
        || node.args().iter().any(|&arg| outline.has_op(arg, LINEAR)) || node.arg(0) == node.arg(1);
    if LINEAR & op_set(&[node.op]) == 0 || node.ty.is_bool() || !is_nested() || !outline.is_definition(member)
    {
        return;
    }
    let mut reader = Reader { outline, parts: Vec::new(), room: MAX_PARTS, has_merged: false };
    let Some(mut sum) = reader.read_member(member) else { return };
    let Reader { parts, has_merged, .. } = reader;
    if parts.is_empty() && !has_merged {
        return;
    }
    for (class, part) in parts.iter().rev().filter(|(class, _)| outline.is_free(*class)) {
        sum = sum.reusing(*class, part);
    }
    let before = 1 + parts.iter().filter(|(class, _)| !outline.is_free(*class)).count();
    if sum.cost() < before + usize::from(has_merged) {
        let replacement = sum.write(outline);
        outline.offer(member, replacement, "linear sums");
    }
}

/// `combine` of each pair of lanes. Neither constant has poison.
fn lanewise(a: &Constant, b: &Constant, combine: impl Fn(u128, u128) -> u128) -> Constant {
    match a.as_splat().zip(b.as_splat()) {
        Some((x, y)) => Constant::splat(a.ty(), combine(x, y)),
        None => Constant::from_lanes(a.ty(), a.lanes().zip(b.lanes()).map(|(x, y)| Some(combine(x?, y?)))),
    }
}

fn negated(factor: &Constant) -> Constant {
    lanewise(factor, factor, |lane, _| lane.wrapping_neg())
}

#[derive(Clone)]
struct Sum {
    constant: Constant,
    /// Distinct classes, each with a factor that is not zero.
    terms: SmallVec<[(Id, Constant); 4]>,
}

/// The terms that share one multiplication: `factor * (added - subtracted)`.
struct Group {
    factor: Constant,
    /// With whether each is subtracted.
    terms: SmallVec<[(Id, bool); 4]>,
}

impl Sum {
    fn of_constant(constant: Constant) -> Sum {
        Sum { constant, terms: SmallVec::new() }
    }

    fn zero(ty: Type) -> Sum {
        Sum::of_constant(Constant::splat(ty, 0))
    }

    fn of_class(ty: Type, class: Id) -> Sum {
        Sum { terms: [(class, Constant::splat(ty, 1))].into_iter().collect(), ..Sum::zero(ty) }
    }

    fn plus(mut self, other: &Sum, times: &Constant) -> Sum {
        let scaled = |factor| lanewise(factor, times, u128::wrapping_mul);
        self.constant = lanewise(&self.constant, &scaled(&other.constant), u128::wrapping_add);
        for (class, factor) in &other.terms {
            match self.terms.iter_mut().find(|(known, _)| known == class) {
                Some((_, old)) => *old = lanewise(old, &scaled(factor), u128::wrapping_add),
                None => self.terms.push((*class, scaled(factor))),
            }
        }
        self.terms.retain(|(_, factor)| factor.as_splat() != Some(0));
        self
    }

    /// The same sum, spelled with `class` in place of `part` where that is no longer.
    fn reusing(self, class: Id, part: &Sum) -> Sum {
        let ty = self.constant.ty();
        let idle = Sum::of_class(ty, class).plus(part, &Constant::splat(ty, u128::MAX));
        let factors = self.terms.iter().map(|(_, factor)| factor.clone()).chain([Constant::splat(ty, 1)]);
        let signed = factors.flat_map(|factor| [negated(&factor), factor]);
        let best = signed.map(|times| self.clone().plus(&idle, &times)).min_by_key(Sum::cost);
        best.filter(|best| best.cost() < self.cost()).unwrap_or(self)
    }

    /// The terms with a factor of 1 or -1 come first, if only as an empty group.
    fn groups(&self) -> SmallVec<[Group; 4]> {
        let unit = Group { factor: Constant::splat(self.constant.ty(), 1), terms: SmallVec::new() };
        let mut groups: SmallVec<[Group; 4]> = [unit].into_iter().collect();
        for (class, factor) in &self.terms {
            let opposite = negated(factor);
            match groups.iter_mut().find(|group| group.factor == *factor || group.factor == opposite) {
                Some(group) => group.terms.push((*class, group.factor != *factor)),
                None => groups.push(Group { factor: factor.clone(), terms: [(*class, false)][..].into() }),
            }
        }
        groups
    }

    /// The operations that [`Sum::write`] adds.
    fn cost(&self) -> usize {
        let groups = self.groups();
        let only_subtracts =
            groups.len() == 1 && groups[0].terms.iter().all(|&(_, is_subtracted)| is_subtracted);
        let needs_constant = self.constant.as_splat() != Some(0) || only_subtracts;
        self.terms.len() + usize::from(needs_constant) + groups.len() - 2
    }

    fn write(&self, outline: &mut Outline<'_>) -> Id {
        let ty = self.constant.ty();
        let mut groups = self.groups();
        let mut terms = groups.remove(0).terms;
        for Group { factor, terms: scaled } in groups {
            // Subtracting a small multiple is cheaper than adding a negative one.
            let is_subtracted = terms.iter().any(|&(_, is_subtracted)| !is_subtracted)
                && factor.values().all(|lane| lane > int_min(ty.width()));
            let factor = outline.graph.add_constant(if is_subtracted { negated(&factor) } else { factor });
            let group = write_terms(outline, scaled, Constant::splat(ty, 0));
            terms.push((outline.add(Op::Mul, ty, &[group, factor]), is_subtracted));
        }
        write_terms(outline, terms, self.constant.clone())
    }
}

/// Adds before it subtracts, and leaves the constant for last unless nothing else is added.
fn write_terms(outline: &mut Outline<'_>, mut terms: SmallVec<[(Id, bool); 4]>, constant: Constant) -> Id {
    let ty = constant.ty();
    terms.sort_by_key(|&(_, is_subtracted)| is_subtracted);
    if terms.first().is_none_or(|&(_, is_subtracted)| is_subtracted) {
        terms.insert(0, (outline.graph.add_constant(constant), false));
    } else if constant.as_splat() != Some(0) {
        terms.push((outline.graph.add_constant(constant), false));
    }
    terms[1..].iter().fold(terms[0].0, |sum, &(term, is_subtracted)| {
        outline.add(if is_subtracted { Op::Sub } else { Op::Add }, ty, &[sum, term])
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

impl Reader<'_, '_> {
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
            None => Sum::of_class(self.outline.ty(class), class),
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
        let count = first.terms.len() + second.terms.len();
        let sum = first.plus(&second, &times);
        self.has_merged |= sum.terms.len() < count;
        Some(sum)
    }
}
