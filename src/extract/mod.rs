//! Finds the cheapest term in a saturated e-graph, and makes it safe to commit.

mod choice;
mod cover;
mod division;
mod exact;
mod greedy;
mod provenance;
mod solution;
#[cfg(test)]
mod tests;

pub(crate) use choice::{Choices, Source};
pub(crate) use division::Divisions;
pub use greedy::Extractor;
use serde::{Deserialize, Serialize};
pub use solution::Solution;

use crate::cost::CostModel;
use crate::engine::{Budget, Graph, Lowered};

/// How a term is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extraction {
    /// Each class takes its cheapest term, where a subterm is paid for at each use.
    Tree,
    /// The same, where a subterm is paid for once.
    #[default]
    Dag,
    /// Branch and bound over all classes together, which starts from what `Dag` finds.
    Exact,
}

impl<'a> Extractor<'a> {
    /// The root's cheapest term by the extractor of `budget`, if it saves enough, and what chose it.
    pub fn choose(
        graph: &'a Graph,
        lowered: &'a Lowered<'a>,
        costs: &'a dyn CostModel,
        budget: &Budget,
    ) -> (Extractor<'a>, Option<Solution>) {
        let mut extractor = Extractor::empty(graph, lowered, costs, &[], budget.extractor);
        extractor.choose_greedily();
        let mut solution = extractor.solution();
        if budget.extractor == Extraction::Exact {
            let greedy = extractor.best.clone();
            // The freezes that a term needs are only known once it is whole.
            let exact = extractor.search_exactly(budget.extraction_steps).then(|| extractor.solution());
            match exact.flatten().filter(|exact| solution.as_ref().is_none_or(|old| exact.after < old.after))
            {
                Some(exact) => solution = Some(exact),
                None => extractor.best = greedy,
            }
        }
        (extractor, solution)
    }
}
