//! The problems against which an edit can be proved.

use std::collections::{BTreeMap, VecDeque};

use super::Candidate;
use crate::Change;
use crate::ir::function::{Edit, Function, Origin};
use crate::ir::{Id, Node, Op, Term};
use crate::region::{Input, Problem, Role};

/// The most values that are looked into, for an edit that came from no region.
const MOST_VALUES: usize = 400;

/// The edit's own region, or else the code above the values that it keeps, and then that below them too.
pub(super) fn of<'a>(
    function: &'a Function,
    change: &'a Change,
    term: &'a Term,
) -> impl Iterator<Item = (Problem, Candidate)> + 'a {
    let edit = &change.edit;
    let own = change.rewrite.as_ref().and_then(|rewrite| {
        let node = |value| rewrite.values.iter().position(|&known| known == value).map(Id::from);
        let candidate =
            translate(edit, term, node).filter(|_| node(edit.root) == Some(rewrite.problem.root))?;
        Some(((*rewrite.problem).clone(), candidate))
    });
    let depths: &[bool] = if own.is_some() { &[] } else { &[false, true] };
    own.into_iter().chain(depths.iter().filter_map(move |&is_deep| cut(function, edit, term, is_deep)))
}

/// The edit, with the function's values named as nodes of a problem.
fn translate(edit: &Edit, term: &Term, node: impl Fn(Id) -> Option<Id>) -> Option<Candidate> {
    let mut translated = Term::default();
    for (id, old) in term.iter() {
        match old.op {
            Op::Input => translated.push(old.with_number(node(old.number().into())?.into())),
            _ => translated.push_copy(term, id, |arg| arg),
        };
    }
    let all = |values: &[Id]| values.iter().map(|&value| node(value)).collect::<Option<_>>();
    Some(Candidate { term: translated, frozen: all(&edit.frozen)?, rewired: all(&edit.rewired)? })
}

fn cut(function: &Function, edit: &Edit, term: &Term, is_deep: bool) -> Option<(Problem, Candidate)> {
    let inputs = term.nodes().iter().filter(|node| node.op == Op::Input);
    let kept: Vec<Id> = inputs.map(|node| node.number().into()).collect();
    let mut pending: VecDeque<Id> = [edit.root].iter().chain(&kept).chain(&edit.frozen).copied().collect();
    let mut is_open = BTreeMap::new();
    while let Some(value) = pending.pop_front() {
        let (node, info) = (&function.values[value], function.info(value));
        // A loose operation that others use has already made its choice.
        let is_wanted = (is_deep || !kept.contains(&value))
            && !edit.frozen.contains(&value)
            && is_open.len() < MOST_VALUES
            && !(node.is_loose() && info.uses > 1);
        let opens = node.op != Op::Input && (is_wanted || value == edit.root || node.op == Op::Const);
        is_open.entry(value).or_insert_with(|| {
            pending.extend(if opens { node.args() } else { &[] });
            opens
        });
    }
    let values: Vec<Id> = is_open.keys().copied().collect();
    let node = |value| values.binary_search(&value).ok().map(Id::from);
    let mut problem = Problem { root: node(edit.root)?, endian: function.endian, ..Problem::default() };
    for (&value, &is_open) in &is_open {
        let info = function.info(value);
        if is_open {
            problem.term.push_copy(&function.values, value, |arg| node(arg).expect("operands are reached"));
        } else {
            problem.term.push(Node::input(function.values[value].ty, problem.inputs.len()));
            problem.inputs.push(Input {
                well_defined: info.well_defined,
                range: function.range(value),
                ..Input::default()
            });
        }
        problem.roles.push(if info.origin == Origin::Part { Role::Part } else { Role::Shared });
    }
    Some((problem, translate(edit, term, node)?))
}
