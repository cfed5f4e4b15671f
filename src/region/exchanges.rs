//! Selects on the success of a `cmpxchg`, between the value that it found and the one that it expected.
//!
//! The two are equal on success, so the select is its second arm.

use crate::ir::function::{Edit, Exchange, Function, Replacement};
use crate::ir::{Node, Op, Term};

pub fn edits(function: &Function) -> impl Iterator<Item = Edit> {
    function.exchanges.iter().map(|&Exchange { select, found }| {
        let kept = function.values[select].arg(2);
        let mut term = Term::default();
        term.push(Node::input(function.values[kept].ty, kept.into()));
        // An expected value that is undef must be the same one here and in the `cmpxchg`.
        let is_settled =
            kept == found || function.info(kept).well_defined || function.values[kept].op == Op::Const;
        let (frozen, rewired) = if is_settled { (vec![], vec![]) } else { (vec![kept], vec![found]) };
        Edit { root: select, replacement: Replacement::Term(term), frozen, rewired }
    })
}
