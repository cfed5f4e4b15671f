//! A stored interleave of six or eight runs, for which no target has an instruction, becomes one of three or
//! four runs that are zipped first. LLVM makes `st3` or `st4` of that, and has sequences for it on x86-64.

use super::memory;
use crate::Change;
use crate::cost::{CostModel, Machine, Operation, Place};
use crate::ir::function::{Edit, Function, Replacement};
use crate::ir::{Builder, Constant, Id, Op, Term, Type};

/// Shorter runs gain nothing.
const SHORTEST_RUN: usize = 4;

/// The first lane of each run, if `mask` interleaves six or eight of them into a value of type `ty`.
pub fn interleaves_many(mask: &Constant, ty: Type) -> Option<Vec<usize>> {
    let fits = |&factor: &usize| {
        (ty.total_bits() as usize).is_multiple_of(64 * factor)
            && ty.lane_count() >= SHORTEST_RUN * factor
            && matches!(ty.bits, 8 | 16 | 32)
    };
    [6, 8].into_iter().filter(fits).find_map(|factor| memory::interleaved_runs(mask, factor))
}

/// The first lane of each run, if `id` is such an interleave and is only stored.
pub fn runs(function: &Function, id: Id) -> Option<Vec<usize>> {
    let (node, info) = (&function.values[id], function.info(id));
    let mask = (node.op == Op::Shuffle && info.is_stored && info.uses == 1).then(|| node.arg(2))?;
    let runs = interleaves_many(function.values.constant(mask)?, node.ty)?;
    let end = 2 * function.values[node.arg(0)].ty.lane_count();
    runs.iter().all(|start| start + node.ty.lane_count() / runs.len() <= end).then_some(runs)
}

pub fn split(function: &Function, machine: &Machine, root: Id) -> Option<Change> {
    let (runs, node) = (runs(function, root)?, function.values[root]);
    let (lanes, fields) = (node.ty.lane_count(), runs.len() / 2);
    let length = lanes / fields;
    // On x86-64 LLVM's sequences are for bytes, and that for three runs pays only on long ones.
    if !machine.target.has_neon() && (node.ty.bits != 8 || length < if fields == 3 { 64 } else { 32 }) {
        return None;
    }
    // Zipped run `k` takes from the runs `k` and `k + fields` in turn.
    let zip = |lane: usize| runs[lane / length + lane % 2 * fields] + lane % length / 2;
    let interleave = |lane: usize| lane % fields * length + lane / fields;
    let mut old = function.values.constant(node.arg(2))?.lanes().enumerate();
    if !old.all(|(lane, from)| from.is_none_or(|from| from as usize == zip(interleave(lane)))) {
        return None;
    }
    let mut term = Builder::default();
    let [a, b] = [0, 1].map(|at| term.add_value(&function.values, node.arg(at)));
    let zipped = term.shuffle(a, Some(b), (0..lanes).map(zip).map(Some));
    let result = term.shuffle(zipped, None, (0..lanes).map(interleave).map(Some));
    let cost = |term: &Term, id| machine.cost(&Operation::in_term(term, id, Place::default()));
    let (before, after) = (cost(&function.values, root), cost(&term, zipped) + cost(&term, result));
    let change = Change::new(Edit::new(root, Replacement::Term(term.finish())), before, after);
    (after < before).then(|| change.made_by(["zip".into(), format!("st{fields}")]))
}
