//! Which gives way, where a rule and the choice for a network change the same code.

use rustc_hash::{FxHashMap, FxHashSet};

use super::catalog::Catalog;
use super::plan::{Choice, is_shuffle, plan};
use crate::Change;
use crate::cost::Machine;
use crate::ir::function::{Function, Replacement};
use crate::ir::{Id, Node, Op};

impl Choice {
    /// Whether a rule's `change` to one of the members has to give way.
    ///
    /// Rules price shuffles one by one, so they may not spell a network anew even if it stays.
    fn overrules(&self, change: &Change, function: &Function) -> bool {
        let Replacement::Term(term) = &change.edit.replacement else { return false };
        let is_within = |node: &Node| match node.op {
            Op::Input => {
                let id = node.number().into();
                self.leaves.contains(&id)
                    || self.members.binary_search(&id).is_ok()
                    || function.values[id].op == Op::Const
            }
            op => matches!(op, Op::Const | Op::Freeze | Op::Bitcast | Op::Extract | Op::Insert | Op::Shuffle),
        };
        // LLVM sees the shuffle in a chain of inserts only while the chain is whole.
        let is_link = function.values[change.edit.root].op == Op::Insert
            && self.members.last() != Some(&change.edit.root);
        !self.changes.is_empty()
            || (is_link || term.nodes().iter().any(|node| is_shuffle(node.op)))
                && term.nodes().iter().all(is_within)
    }
}

/// Whether a rule's `change` makes a shuffle again of a chosen `sli` or `sri`.
fn undoes_insert(change: &Change, function: &Function) -> bool {
    let (Replacement::Term(term), Some(rewrite)) = (&change.edit.replacement, &change.rewrite) else {
        return false;
    };
    let values = &function.values;
    let is_fenced = |&id: &Id| values[id].op == Op::Bitcast && values[values[id].arg(0)].op == Op::Fence;
    term.nodes().iter().any(|node| node.op == Op::Shuffle)
        && rewrite
            .values
            .iter()
            .any(|&id| values[id].op == Op::And && values[id].args().iter().any(is_fenced))
}

/// Adds the choices for a function to the `changes` that rules have found for it.
///
/// Rules cannot see through a chosen sequence, so a network waits for the next round while they work on
/// the code around it.
pub fn add_changes(function: &Function, machine: &Machine, catalog: &Catalog, changes: &mut Vec<Change>) {
    changes.retain(|change| !undoes_insert(change, function));
    let mut choices = plan(function, machine, catalog);
    if choices.is_empty() {
        return;
    }
    let members = choices.iter().flat_map(|choice| choice.members.iter().map(move |&id| (id, choice)));
    let owners: FxHashMap<Id, &Choice> =
        members.filter(|&(id, _)| function.values[id].ty.is_vector()).collect();
    changes.retain(|change| {
        let owner = owners.get(&change.edit.root).filter(|_| change.rewrite.is_some());
        owner.is_none_or(|choice| !choice.overrules(change, function))
    });
    let changed: FxHashSet<Id> = changes.iter().map(|change| change.edit.root).collect();
    let read: FxHashSet<&Id> =
        changes.iter().flat_map(|change| &change.rewrite).flat_map(|rewrite| &rewrite.values).collect();
    choices.retain(|choice| {
        !choice.leaves.iter().chain(&choice.members).any(|id| changed.contains(id))
            && !choice.members.iter().any(|id| read.contains(id))
    });
    changes.extend(choices.into_iter().flat_map(|choice| choice.changes));
}
