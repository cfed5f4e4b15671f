//! Vector idioms of several operations that are one instruction: those that `llc` finds are kept as it
//! expects them, and those that it misses are spelled as calls of intrinsics.

mod fuse;
mod kept;
mod recognize;
mod sums;

pub use kept::Kept;
#[cfg(feature = "llvm")]
pub use recognize::recognize;

use crate::Change;
use crate::cost::{Architecture, Cost, Machine};
use crate::ir::function::{Edit, Function, Replacement};
use crate::ir::{Constant, Id, Node, Op, Term};

/// Adds the changes that spell idioms as intrinsics. Nothing sees through those, so a block that `changes`
/// touches waits for a later round.
pub fn plan(function: &Function, machine: &Machine, changes: &mut Vec<Change>) {
    if !machine.target.has_neon() {
        return;
    }
    let mut is_busy = vec![false; function.blocks.len()];
    let vectors =
        changes.iter().map(|change| change.edit.root).filter(|&id| function.values[id].ty.is_vector());
    vectors.for_each(|id| is_busy[function.info(id).block] = true);
    let is_open = |&id: &Id| {
        let root = |change: &Change| change.edit.root == id;
        !is_busy[function.info(id).block] && !changes.iter().any(root)
    };
    let found: Vec<Change> = match machine.target.architecture {
        Some(Architecture::Arm) => {
            fuse::all(function, machine).filter(|change| is_open(&change.edit.root)).collect()
        }
        _ => sums::all(function, machine, changes)
            .into_iter()
            .filter(|change| is_open(&change.edit.root))
            .collect(),
    };
    changes.extend(found);
}

fn change(root: Id, term: Term, [before, after]: [Cost; 2], name: &str) -> Change {
    let name = name.rsplit('.').next().unwrap_or(name);
    Change::new(Edit::new(root, Replacement::Term(term)), before, after).made_by([name])
}

/// The given lanes of `a`, and after them of `b`.
fn pick(term: &mut Term, a: Id, b: Option<Id>, lanes: impl ExactSizeIterator<Item = usize>) -> Id {
    let ty = term[a].ty;
    let (b, mask) =
        (b.unwrap_or_else(|| term.push_constant(Constant::poison(ty))), Constant::mask(lanes.map(Some)));
    let (ty, mask) = (ty.with_lanes(mask.ty().lanes), term.push_constant(mask));
    term.push(Node::new(Op::Shuffle, ty, &[a, b, mask]))
}

/// Part number `part` of `whole`, when it is cut into parts of `lanes` lanes.
fn slice(term: &mut Term, whole: Id, part: usize, lanes: usize) -> Id {
    if term[whole].ty.lane_count() == lanes {
        whole
    } else {
        pick(term, whole, None, part * lanes..(part + 1) * lanes)
    }
}

/// `parts`, of one type and a power of two in number, laid end to end.
fn concatenate(term: &mut Term, parts: &[Id]) -> Id {
    if let [only] = *parts {
        return only;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let [low, high] = [low, high].map(|parts| concatenate(term, parts));
    pick(term, low, Some(high), 0..2 * term[low].ty.lane_count())
}
