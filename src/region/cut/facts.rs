//! Gives a region the conditions that speak of its values.

use super::Cutter;
use crate::engine::Scope;
use crate::ir::Id;
use crate::ir::Op::*;
use crate::region::induction::Relation;
use crate::region::leads::is_plain;

impl Cutter<'_> {
    pub(super) fn has_use_for_facts(&self, root: Id) -> bool {
        let leads = self.leads();
        match self.budget.scope {
            Scope::Everything if leads.tests_for_remainder(root) => false,
            Scope::Leads => self.owned_values().any(|value| leads.may_be_implied(value)),
            Scope::Everything | Scope::Exhaustive => !self.owned().all(|node| {
                is_plain(node) || matches!(node.op, Sub | Mul | Shl | LShr | Xor | ZExt | Trunc | PtrToInt)
            }),
        }
    }

    /// Takes in the conditions on the region's values, then those on the conditions' own values.
    pub(super) fn gather_facts(&mut self, root: Id) {
        let (block, own) = (self.function.info(root).block, self.reached.len());
        let mut next = 0;
        while next < self.reached.len() && self.known.len() < self.budget.facts {
            let (value, _) = self.reached[if next < own { own - 1 - next } else { next }];
            let (old, start) = (self.known.len(), self.reached.len());
            for condition in self.survey.conditions.about(value, root, block, &self.survey.flow) {
                if self.known.len() < self.budget.facts
                    && !self.known.contains(condition)
                    && condition.is_available(root, self.function)
                {
                    self.known.push(*condition);
                }
            }
            if self.mark(root).is_question {
                self.add_relations(root, value);
            }
            for index in old..self.known.len() {
                self.known[index].values().for_each(|value| self.reach(value, 0));
            }
            self.grow(start, self.budget.fact_size * (self.known.len() - old), self.budget.region_depth);
            next += 1;
        }
    }

    /// A relation is a fact only where its values are not poison, which the root and the facts must show.
    fn add_relations(&mut self, root: Id, phi: Id) {
        let mut relations = self.survey.relations_of(phi).peekable();
        if relations.peek().is_some() {
            let defined = self
                .survey
                .defined_with([root].into_iter().chain(self.known.iter().map(|known| known.value)));
            let holding = relations.filter(|relation| self.survey.applies(relation, &defined));
            self.known.extend(holding.map(Relation::condition));
        }
    }
}
