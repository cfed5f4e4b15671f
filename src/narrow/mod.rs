//! Computes whole vector expressions in the narrowest lanes that give the same results.
//!
//! A vectorizer keeps C's promotion to `int`, so bytes are often worked on in 32-bit lanes, at four times
//! the instructions. No rule can mend that: each operation alone loses by the casts around it, and one
//! value feeds several results. So a [`Web`] of such operations is rebuilt at once, with a width for each.

mod build;
mod find;
mod prepare;
mod shapes;
#[cfg(test)]
mod tests;
mod web;
mod widths;

use std::cell::LazyCell;

use build::Rebuilt;
pub use prepare::Solve;
use prepare::prepare;
use rustc_hash::FxHashSet;
use web::Web;

use crate::Change;
use crate::cost::{Cost, CostModel, Machine, Place};
use crate::idiom::Kept;
use crate::ir::Id;
use crate::ir::function::{Edit, Function, Replacement};
use crate::region::Flow;

/// The changes that narrow the webs of a function, first root first.
#[derive(Default)]
pub struct Narrowing {
    pub changes: Vec<Change>,
    /// No other change may look into these.
    pub replaced: FxHashSet<Id>,
}

pub fn plan(function: &Function, costs: &Machine, kept: &Kept, solve: Solve<'_>) -> Narrowing {
    let (flow, mut narrowing) = (LazyCell::new(|| Flow::new(&function.blocks)), Narrowing::default());
    for web in find::webs(function, kept).filter(Web::can_narrow) {
        let in_loop = flow.loop_header(web.block).is_some();
        let found = improve(&web, costs, Place { in_loop, ..Place::default() }, solve);
        if !found.is_empty() {
            narrowing.replaced.extend(web.members().filter_map(|(id, _)| web.value(id).id));
            narrowing.changes.extend(found);
        }
    }
    narrowing
}

fn improve(web: &Web, costs: &Machine, place: Place, solve: Solve<'_>) -> Vec<Change> {
    let prepared = prepare(web, solve);
    let prepared = prepared.as_ref().unwrap_or(web);
    let candidates = prepared.candidates();
    let rebuilt = candidates.iter().map(|widths| Rebuilt::new(prepared, widths, costs));
    let priced =
        rebuilt.filter(|new| new.changed_roots().next().is_some()).map(|new| (new.cost(costs, place), new));
    let Some((after, rebuilt)) = priced.min_by_key(|(cost, _)| *cost) else { return Vec::new() };
    let before = web.cost(costs, place);
    // The model cannot see all that the code generator makes of a web, so a small gain is no gain.
    if after + (before / 16).max(costs.least_saving()) > before {
        return Vec::new();
    }
    let edits: Vec<_> = rebuilt.replacements().collect();
    let roots = edits.len() as Cost;
    let change = |(root, term)| {
        Change::new(Edit::new(root, Replacement::Term(term)), before / roots, after / roots)
            .made_by(["narrowing"])
    };
    edits.into_iter().map(change).collect()
}
