//! The choices for vector code that are larger than a region.

use crate::cost::Machine;
use crate::idiom::{self, Kept};
use crate::ir::Id;
use crate::ir::function::Function;
use crate::narrow::{self, Narrowing, Solve};
use crate::shuffle::{self, Catalog};
use crate::{Change, Job};

/// The choices that are made before the rules run. The others wait for the rules.
pub struct VectorPlan<'c> {
    machine: &'c Machine,
    kept: Kept,
    narrowing: Narrowing,
}

impl<'c> VectorPlan<'c> {
    /// `None` if the function or its target has no vectors.
    pub fn start(&Job { function, costs }: &Job<'_, 'c>, solve: Solve<'_>) -> Option<VectorPlan<'c>> {
        let has_vectors = || function.values.nodes().iter().any(|node| node.ty.is_vector());
        let machine = costs.machine().filter(|machine| machine.target.has_vectors() && has_vectors())?;
        let kept = Kept::new(function, machine);
        Some(VectorPlan { machine, narrowing: narrow::plan(function, machine, &kept, solve), kept })
    }

    /// Whether no region may look at `value`.
    pub fn claims(&self, value: Id) -> bool {
        self.kept.contains(value) || self.narrowing.replaced.contains(&value)
    }

    /// Adds all the choices to the `changes` that rules have found.
    pub fn finish(self, function: &Function, catalog: &Catalog, changes: &mut Vec<Change>) {
        changes.retain(|change| !self.narrowing.replaced.contains(&change.edit.root));
        changes.extend(self.narrowing.changes);
        shuffle::add_changes(function, self.machine, catalog, changes);
        idiom::plan(function, self.machine, changes);
    }
}
