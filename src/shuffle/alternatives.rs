//! The e-graph of a network's ways, and the extraction of the cheapest from it.
//!
//! Ways to one goal may fill its poison lanes differently, and one of them may be a step of another way
//! that counts on those lanes. So they are never united: they are the operands of a [`Move::Either`] node.

use egg::{EGraph, Id, Language};
use smallvec::SmallVec;

use super::recipe::{Move, Way};
use crate::cost::Cost;

/// How many registers extraction may have priced for one network, once it has tried each rank.
const FUEL: usize = 48;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node<'c> {
    pub last: Move<'c>,
    pub operands: SmallVec<[Id; 2]>,
}

impl Language for Node<'_> {
    type Discriminant = ();

    fn discriminant(&self) {}

    fn matches(&self, other: &Self) -> bool {
        self.last == other.last && self.operands.len() == other.operands.len()
    }

    fn children(&self) -> &[Id] {
        &self.operands
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.operands
    }
}

/// Steps that ways have in common are one node, and so are made and paid for once.
#[derive(Default)]
pub struct Alternatives<'c>(EGraph<Node<'c>, ()>);

/// One way for each register of a network's results.
#[derive(Clone)]
pub struct Selection<'a, 'c> {
    graph: &'a EGraph<Node<'c>, ()>,
    pub roots: &'a [Id],
    /// For each `Either`, the number of the operand that it stands for.
    picks: Vec<u8>,
}

impl<'c> Alternatives<'c> {
    pub fn add(&mut self, way: &Way<'c>) -> Id {
        let mut operands = SmallVec::new();
        for operand in &way.recipe.operands {
            let id = self.add(operand);
            if way.recipe.last != Move::Either || !operands.contains(&id) {
                operands.push(id);
            }
        }
        self.0.add(Node { last: way.recipe.last.clone(), operands })
    }

    /// The cheapest selection found below any list of `roots`, with what `price` made of it.
    ///
    /// The cost of a step depends on what else reads or overwrites its registers, so `price` sees whole
    /// selections. It is told the cost to beat, and gives `None` if the selection does not.
    pub fn extract<T>(
        &self,
        roots: &[Vec<Id>],
        price: impl FnMut(&Selection<'_, 'c>, Cost) -> Option<(Cost, T)>,
    ) -> Option<(Cost, T)> {
        let mut extractor = Extractor { price, best: None, tried: Vec::new(), fuel: FUEL };
        for roots in roots {
            let start = Selection { graph: &self.0, roots, picks: vec![0; self.0.total_size()] };
            extractor.run(start);
        }
        extractor.best
    }
}

impl<'c> Selection<'_, 'c> {
    pub fn len(&self) -> usize {
        self.picks.len()
    }

    /// The node that `id` stands for, which is no `Either`.
    pub fn node(&self, id: Id) -> (Id, &Node<'c>) {
        match self.graph.id_to_node(id) {
            Node { last: Move::Either, operands } => self.node(operands[self.pick(id)]),
            node => (id, node),
        }
    }

    fn pick(&self, either: Id) -> usize {
        self.picks[usize::from(either)].into()
    }

    /// How many operands `id` has to pick from.
    fn width(&self, id: Id) -> u8 {
        let node = self.graph.id_to_node(id);
        if node.last == Move::Either { node.operands.len() as u8 } else { 1 }
    }

    /// The `Either` nodes that it reaches, outermost first, each with its pick.
    fn choices(&self) -> Vec<(Id, u8)> {
        let (mut is_reached, mut found) = (vec![false; self.len()], Vec::new());
        self.roots.iter().for_each(|&root| is_reached[usize::from(root)] = true);
        for (at, node) in self.graph.nodes().iter().enumerate().rev() {
            let mut operands = if is_reached[at] { &node.operands[..] } else { continue };
            if node.last == Move::Either {
                found.push((at.into(), self.picks[at]));
                operands = &operands[self.pick(at.into())..][..1];
            }
            operands.iter().for_each(|&operand| is_reached[usize::from(operand)] = true);
        }
        found
    }
}

struct Extractor<P, T> {
    price: P,
    best: Option<(Cost, T)>,
    /// The choices of each selection that has been priced.
    tried: Vec<Vec<(Id, u8)>>,
    fuel: usize,
}

impl<'c, P: FnMut(&Selection<'_, 'c>, Cost) -> Option<(Cost, T)>, T> Extractor<P, T> {
    /// Like results are often best made in like ways, so first all roots take their first way, then their
    /// second, and so on. From the best of those, one choice at a time is changed while that pays.
    fn run(&mut self, mut selection: Selection<'_, 'c>) {
        self.tried.clear();
        let ranks = selection.roots.iter().map(|&root| selection.width(root)).max().unwrap_or(0);
        let mut ranked = selection.clone();
        for rank in 0..ranks {
            for &root in ranked.roots {
                ranked.picks[usize::from(root)] = rank.min(ranked.width(root) - 1);
            }
            if self.improves(&ranked) {
                selection.clone_from(&ranked);
            }
        }
        for (either, old) in selection.choices() {
            for pick in (0..selection.width(either)).filter(|&pick| pick != old) {
                let Some(fuel) = self.fuel.checked_sub(selection.roots.len()) else { return };
                let mut changed = selection.clone();
                (self.fuel, changed.picks[usize::from(either)]) = (fuel, pick);
                if self.improves(&changed) {
                    selection = changed;
                }
            }
        }
    }

    fn improves(&mut self, selection: &Selection<'_, 'c>) -> bool {
        let choices = selection.choices();
        if self.tried.contains(&choices) {
            return false;
        }
        self.tried.push(choices);
        let found = (self.price)(selection, self.best.as_ref().map_or(Cost::MAX, |best| best.0));
        found.map(|found| self.best = Some(found)).is_some()
    }
}
