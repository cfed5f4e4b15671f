//! A built-in cost model that outlives the pass which lent it.

use super::{CostModel, IrSize, Machine};

/// A machine's costs, or else [`IrSize`].
#[derive(Clone, Debug)]
pub struct KeptModel(Option<Machine>);

impl KeptModel {
    pub fn of(costs: &dyn CostModel) -> KeptModel {
        KeptModel(costs.machine().cloned())
    }

    /// Within one run, a target has one table.
    pub fn is(&self, costs: &dyn CostModel) -> bool {
        match (&self.0, costs.machine()) {
            (Some(kept), Some(other)) => kept.target == other.target && kept.objective == other.objective,
            (kept, other) => kept.is_none() && other.is_none(),
        }
    }

    pub fn get(&self) -> &dyn CostModel {
        self.0.as_ref().map_or(&IrSize, |machine| machine as &dyn CostModel)
    }
}
