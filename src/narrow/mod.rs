//! Computes whole vector expressions in the narrowest lanes that give the same results.
//!
//! A vectorizer keeps C's promotion to `int`, so bytes are often worked on in 32-bit lanes, at four times
//! the instructions. No rule can mend that: each operation alone loses by the casts around it, and one
//! value feeds several results. So a [`Web`] of such operations is rebuilt at once, with a width for each.

mod build;
mod web;
mod widths;

use build::Rebuilt;
use web::Web;

use crate::Change;
use crate::cost::{Cost, CostModel, Place};
use crate::ir::function::{Edit, Function, Replacement};
use crate::region::Flow;

/// The changes that narrow the webs of `function`, first root first.
/// A web that one of the `planned` changes touches waits for the next round.
pub fn plan(function: &Function, costs: &dyn CostModel, planned: &[Change]) -> Vec<Change> {
    if !costs.machine().is_some_and(|machine| machine.target.has_vectors()) {
        return Vec::new();
    }
    let mut webs = Web::all(function, planned.iter().map(|change| change.edit.root));
    webs.retain(Web::can_narrow);
    if webs.is_empty() {
        return Vec::new();
    }
    let flow = Flow::new(&function.blocks);
    let place = |web: &Web| Place { in_loop: flow.loop_header(web.block).is_some(), ..Place::default() };
    webs.iter().flat_map(|web| improve(web, costs, place(web))).collect()
}

fn improve(web: &Web, costs: &dyn CostModel, place: Place) -> Vec<Change> {
    let before = web.cost(costs, place);
    let price = |widths: &[u32]| Rebuilt::new(web, widths, costs).cost(costs, place);
    let (after, widths) = widths::cheapest(web, price);
    // The model cannot see all that the code generator makes of a web, so a small gain is no gain.
    if after + (before / 16).max(costs.least_saving()) > before {
        return Vec::new();
    }
    let rebuilt = Rebuilt::new(web, &widths, costs);
    let edits: Vec<_> = rebuilt.replacements().collect();
    let roots = edits.len() as Cost;
    let change = |(root, term)| Change {
        edit: Edit { root, replacement: Replacement::Term(term), frozen: Vec::new(), rewired: Vec::new() },
        before: before / roots,
        after: after / roots,
        rewrite: None,
        permutes: Vec::new(),
    };
    edits.into_iter().map(change).collect()
}
