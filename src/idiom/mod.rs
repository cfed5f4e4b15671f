//! Vector idioms of several operations that are one instruction: those that `llc` finds are kept as it
//! expects them, and those that it misses are spelled as calls of intrinsics.

mod fuse;
mod kept;
mod recognize;
mod sums;

pub use kept::Kept;
#[cfg(feature = "llvm")]
pub use recognize::recognize;
use rustc_hash::FxHashSet;

use crate::Change;
use crate::cost::{Architecture, Cost, Machine};
use crate::ir::function::{BlockId, Edit, Function, Replacement};
use crate::ir::{Builder, Id, Node, Op};

/// Adds the changes that spell idioms as intrinsics. Nothing sees through those, so a block that `changes`
/// touches waits for a later round.
pub fn plan(function: &Function, machine: &Machine, changes: &mut Vec<Change>) {
    if !machine.target.has_neon() {
        return;
    }
    let mut found: Vec<Change> = match machine.target.architecture {
        Some(Architecture::Arm) => fuse::all(function, machine).collect(),
        _ => sums::all(function, machine, changes),
    };
    if found.is_empty() {
        return;
    }
    let vectors =
        changes.iter().map(|change| change.edit.root).filter(|&id| function.values[id].ty.is_vector());
    let busy: FxHashSet<BlockId> = vectors.map(|id| function.info(id).block).collect();
    found.retain(|change| !busy.contains(&function.info(change.edit.root).block));
    changes.extend(found);
}

fn change(root: Id, term: Builder, [before, after]: [Cost; 2], name: &str) -> Change {
    let name = name.rsplit('.').next().unwrap_or(name);
    Change::new(Edit::new(root, Replacement::Term(term.finish())), before, after).made_by([name])
}

/// Marks `idiom` as one instruction.
fn fused(term: &mut Builder, idiom: Id) -> Id {
    let ty = term[idiom].ty;
    term.add(Node::new(Op::Fused, ty, &[idiom]))
}

/// Part number `part` of `whole`, when it is cut into parts of `lanes` lanes.
fn slice(term: &mut Builder, whole: Id, part: usize, lanes: usize) -> Id {
    if term[whole].ty.lane_count() == lanes {
        whole
    } else {
        term.shuffle(whole, None, (part * lanes..(part + 1) * lanes).map(Some))
    }
}

/// `parts`, of one type and a power of two in number, laid end to end.
fn concatenate(term: &mut Builder, parts: &[Id]) -> Id {
    if let [only] = *parts {
        return only;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let [low, high] = [low, high].map(|parts| concatenate(term, parts));
    let lanes = 2 * term[low].ty.lane_count();
    term.shuffle(low, Some(high), (0..lanes).map(Some))
}
