//! Computes whole vector expressions in the narrowest lanes that give the same results.
//!
//! A vectorizer keeps C's promotion to `int`, so bytes are often worked on in 32-bit lanes, at four times
//! the instructions. No rule can mend that: each operation alone loses by the casts around it, and one
//! value feeds several results. So a [`Web`] of such operations is rebuilt at once, with a width for each.

mod build;
mod prepare;
#[cfg(test)]
mod tests;
mod web;
mod widths;

use std::cell::OnceCell;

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
    let (flow, mut narrowing) = (OnceCell::new(), Narrowing::default());
    for web in Web::all(function, kept).iter().filter(|web| web.can_narrow()) {
        let in_loop = flow.get_or_init(|| Flow::new(&function.blocks)).loop_header(web.block).is_some();
        let found = improve(web, costs, Place { in_loop, ..Place::default() }, solve);
        if !found.is_empty() {
            narrowing.replaced.extend(web.members().filter_map(|(id, _)| web.value(id).id));
            narrowing.changes.extend(found);
        }
    }
    narrowing
}

fn improve(web: &Web, costs: &Machine, place: Place, solve: Solve<'_>) -> Vec<Change> {
    let before = web.cost(costs, place);
    let web = &prepare(web, place, solve);
    let candidates = web.candidates();
    let priced = candidates
        .iter()
        .map(|widths| Rebuilt::new(web, widths, costs))
        .map(|new| (new.cost(costs, place), new));
    let Some((after, rebuilt)) = priced.min_by_key(|(cost, _)| *cost) else { return Vec::new() };
    // The model cannot see all that the code generator makes of a web, so a small gain is no gain.
    if after + (before / 16).max(costs.least_saving()) > before {
        return Vec::new();
    }
    let edits: Vec<_> = rebuilt.replacements().collect();
    let roots = edits.len().max(1) as Cost;
    let change = |(root, term)| {
        Change::new(Edit::new(root, Replacement::Term(term)), before / roots, after / roots)
            .made_by(["narrowing"])
    };
    edits.into_iter().map(change).collect()
}
