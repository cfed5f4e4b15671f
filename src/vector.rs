//! The choices for vector code that are larger than a region.

use crate::idiom::{self, Kept};
use crate::narrow::{self, Solve};
use crate::shuffle::{self, Catalog};
use crate::{Change, Job};

/// Adds them to the `changes` that rules have found. A function with no vector costs one look at each type.
pub fn plan(job: &Job<'_, '_>, catalog: &Catalog, solve: Solve<'_>, changes: &mut Vec<Change>) {
    let Job { function, costs } = *job;
    let has_vectors = || function.values.nodes().iter().any(|node| node.ty.is_vector());
    let Some(machine) = costs.machine().filter(|machine| machine.target.has_vectors() && has_vectors())
    else {
        return;
    };
    let kept = Kept::new(function, machine);
    changes.retain(|change| {
        !change.rewrite.iter().flat_map(|rewrite| &rewrite.values).any(|&id| kept.contains(id))
    });
    narrow::plan(function, machine, &kept, solve, changes);
    shuffle::add_changes(function, machine, catalog, changes);
    idiom::plan(function, machine, changes);
}
