//! A linear sum `c + k₁x₁ + … + kₙxₙ`, and its shortest spelling.

use smallvec::SmallVec;

use super::outline::Outline;
use crate::ir::{Constant, Id, Node, Op, Type, int_min};

/// `combine` of each pair of lanes. Neither constant has poison.
pub fn lanewise(a: &Constant, b: &Constant, combine: impl Fn(u128, u128) -> u128) -> Constant {
    match a.as_splat().zip(b.as_splat()) {
        Some((x, y)) => Constant::splat(a.ty(), combine(x, y)),
        None => Constant::from_lanes(a.ty(), a.lanes().zip(b.lanes()).map(|(x, y)| Some(combine(x?, y?)))),
    }
}

fn negated(factor: &Constant) -> Constant {
    lanewise(factor, factor, |lane, _| lane.wrapping_neg())
}

/// A value that a sum does not look into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Atom {
    Class(Id),
    /// Not in the graph yet.
    Fresh(Node),
}

#[derive(Clone)]
pub struct Sum {
    constant: Constant,
    /// Distinct atoms, each with a factor that is not zero.
    terms: SmallVec<[(Atom, Constant); 4]>,
}

/// The terms that share one multiplication: `factor * (added - subtracted)`.
struct Group {
    factor: Constant,
    /// With whether each is subtracted.
    terms: SmallVec<[(Atom, bool); 4]>,
}

impl Sum {
    pub fn of_constant(constant: Constant) -> Sum {
        Sum { constant, terms: SmallVec::new() }
    }

    pub fn zero(ty: Type) -> Sum {
        Sum::of_constant(Constant::splat(ty, 0))
    }

    pub fn of_atom(ty: Type, atom: Atom) -> Sum {
        Sum { terms: [(atom, Constant::splat(ty, 1))].into_iter().collect(), ..Sum::zero(ty) }
    }

    pub fn plus(mut self, other: &Sum, times: &Constant) -> Sum {
        let scaled = |factor| lanewise(factor, times, u128::wrapping_mul);
        self.constant = lanewise(&self.constant, &scaled(&other.constant), u128::wrapping_add);
        for (atom, factor) in &other.terms {
            match self.terms.iter_mut().find(|(known, _)| known == atom) {
                Some((_, old)) => *old = lanewise(old, &scaled(factor), u128::wrapping_add),
                None => self.terms.push((*atom, scaled(factor))),
            }
        }
        self.terms.retain(|(_, factor)| factor.as_splat() != Some(0));
        self
    }

    /// This sum plus the multiple of `zero` that makes it cheapest, which may be none.
    pub fn shortened(self, zero: &Sum, outline: &Outline<'_>) -> Sum {
        let is_common = |(atom, _): &&(Atom, Constant)| zero.terms.iter().any(|(other, _)| other == atom);
        let common = self.terms.iter().filter(is_common);
        // Each term that does not cancel has to be added.
        if 2 * common.clone().count() < zero.terms.len() {
            return self;
        }
        let mut multiples = SmallVec::<[Constant; 4]>::new();
        for factor in common.map(|(_, factor)| factor).chain([&Constant::splat(self.constant.ty(), 1)]) {
            if !multiples.contains(factor) {
                multiples.extend([negated(factor), factor.clone()]);
            }
        }
        let sums = multiples.iter().map(|times| self.clone().plus(zero, times));
        let best = sums.map(|sum| (sum.price(outline), sum)).min_by_key(|(price, _)| *price);
        best.filter(|(price, _)| *price < self.price(outline)).map_or(self, |(_, best)| best)
    }

    /// The operations that it takes, with the last one of each atom that is not free.
    pub fn price(&self, outline: &Outline<'_>) -> usize {
        let is_free = |atom: &Atom| matches!(*atom, Atom::Class(class) if outline.is_free(class));
        self.cost() + self.atoms().filter(|atom| !is_free(atom)).count()
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + Clone {
        self.terms.iter().map(|&(atom, _)| atom)
    }

    /// The terms with a factor of 1 or -1 come first, if only as an empty group.
    fn groups(&self) -> SmallVec<[Group; 4]> {
        let unit = Group { factor: Constant::splat(self.constant.ty(), 1), terms: SmallVec::new() };
        let mut groups: SmallVec<[Group; 4]> = [unit].into_iter().collect();
        for (atom, factor) in &self.terms {
            let opposite = negated(factor);
            match groups.iter_mut().find(|group| group.factor == *factor || group.factor == opposite) {
                Some(group) => group.terms.push((*atom, group.factor != *factor)),
                None => groups.push(Group { factor: factor.clone(), terms: [(*atom, false)][..].into() }),
            }
        }
        groups
    }

    /// The operations that [`Sum::write`] adds.
    pub fn cost(&self) -> usize {
        let groups = self.groups();
        let only_subtracts =
            groups.len() == 1 && groups[0].terms.iter().all(|&(_, is_subtracted)| is_subtracted);
        let needs_constant = self.constant.as_splat() != Some(0) || only_subtracts;
        self.terms.len() + usize::from(needs_constant) + groups.len() - 2
    }

    pub fn write(&self, outline: &mut Outline<'_>) -> Id {
        let ty = self.constant.ty();
        let mut groups = self.groups();
        let mut terms = groups.remove(0).terms;
        for Group { factor, terms: scaled } in groups {
            // Subtracting a small multiple is cheaper than adding a negative one.
            let is_subtracted = terms.iter().any(|&(_, is_subtracted)| !is_subtracted)
                && factor.values().all(|lane| lane > int_min(ty.width()));
            let factor = outline.graph.add_constant(if is_subtracted { negated(&factor) } else { factor });
            let group = write_terms(outline, scaled, Constant::splat(ty, 0));
            terms.push((Atom::Class(outline.add(Op::Mul, ty, &[group, factor])), is_subtracted));
        }
        write_terms(outline, terms, self.constant.clone())
    }
}

/// Adds before it subtracts, and leaves the constant for last unless nothing else is added.
fn write_terms(outline: &mut Outline<'_>, terms: SmallVec<[(Atom, bool); 4]>, constant: Constant) -> Id {
    let ty = constant.ty();
    let add = |(atom, is_subtracted)| match atom {
        Atom::Class(class) => (class, is_subtracted),
        Atom::Fresh(node) => (outline.graph.add(node, false), is_subtracted),
    };
    let mut terms: SmallVec<[(Id, bool); 4]> = terms.into_iter().map(add).collect();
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
