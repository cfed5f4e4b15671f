//! Brings a web into the form in which ranges show: concatenations last, and clamps as minima and maxima.

use super::web::{Value, Web, concatenates, is_narrowable};
use crate::cost::Place;
use crate::extract::Solution;
use crate::ir::{Constant, Id, Node, Op, Term, low_bits};
use crate::region::{Input, Problem, Role};

/// How far below a select the rules see.
const DEPTH: usize = 4;

/// Finds a cheaper term by the rules.
pub type Solve<'a> = &'a dyn Fn(&Problem) -> Option<std::sync::Arc<Solution>>;

struct Preparer<'a, 's> {
    web: Web<'a>,
    place: Place,
    solve: Solve<'s>,
}

pub fn prepare<'a>(old: &Web<'a>, place: Place, solve: Solve<'_>) -> Web<'a> {
    let mut preparer = Preparer { web: Web::empty(old.function, old.block), place, solve };
    let mut copies: Vec<Id> = Vec::new();
    for (id, node) in old.term.iter() {
        let (value, web) = (old.value(id), &mut preparer.web);
        let copy = |arg: Id| copies[usize::from(arg)];
        copies.push(if value.is_member {
            let is_same = node.args().iter().all(|&arg| web.value(copy(arg)).id == old.value(arg).id);
            preparer.add(node.map_args(copy), value.id.filter(|_| is_same))
        } else {
            web.values.push(*value);
            web.term.push_copy(&old.term, id, copy)
        });
    }
    preparer
        .web
        .with_roots(old.roots.iter().map(|&(value, node)| (value, copies[usize::from(node)])).collect())
}

impl Preparer<'_, '_> {
    fn add(&mut self, node: Node, id: Option<Id>) -> Id {
        self.by_halves(&node).unwrap_or_else(|| {
            let added = self.web.push_member(node, id);
            let is_select = |id: &Id| self.web.term[*id].op == Op::Select && self.web.value(*id).is_member;
            let depth = match node.op {
                Op::Select
                    if node.args().iter().any(|&arg| {
                        self.web.term.constant(arg).is_none() && self.web.term[arg].ty == node.ty
                    }) =>
                {
                    DEPTH
                }
                Op::And | Op::Or | Op::LShr | Op::Shl if node.args().iter().any(is_select) => DEPTH + 1,
                _ => return added,
            };
            self.by_rules(added, depth).unwrap_or(added)
        })
    }

    /// Vectorizers join two vectors to work on both at once. Wider than a register that saves nothing,
    /// and it blurs the range of each.
    fn by_halves(&mut self, node: &Node) -> Option<Id> {
        let term = &self.web.term;
        let is_concat = |&arg: &Id| self.web.value(arg).is_member && concatenates(term, &term[arg]);
        let is_splat = |&arg: &Id| term.constant(arg).is_some_and(Constant::is_uniform);
        let concat = term[*node.args().iter().find(|arg| is_concat(arg))?];
        let bits = node.args().iter().map(|&arg| term[arg].ty.total_bits()).max()?;
        let splits = node.op.is_lanewise() && !node.op.is_cast() && bits > 128;
        if !splits
            || !node.args().iter().all(|arg| is_concat(arg) || is_splat(arg) && term[*arg].ty.is_vector())
        {
            return None;
        }
        let lanes = node.ty.lanes / 2;
        let [low, high] = [0, 1].map(|half| {
            let mut part = node.map_args(|arg| match self.web.term.constant(arg) {
                Some(splat) => {
                    let half = Constant::from_lanes(splat.ty().with_lanes(lanes), [splat.lane(0)]);
                    self.web.push_constant(half)
                }
                None => self.web.term[arg].arg(half),
            });
            part.ty = node.ty.with_lanes(lanes);
            self.add(part, None)
        });
        Some(self.web.push_member(Node::new(Op::Shuffle, node.ty, &[low, high, concat.arg(2)]), None))
    }

    /// What the rules make of a select, if that has no select left and is as easy to narrow.
    fn by_rules(&mut self, root: Id, depth: usize) -> Option<Id> {
        let mut problem =
            Problem { place: self.place, endian: self.web.function.endian, ..Problem::default() };
        let mut sources = Vec::new();
        problem.root = self.state(root, depth, &mut problem, &mut sources);
        let Solution { term, frozen, .. } = &*(self.solve)(&problem)?;
        let is_fit =
            |node: &Node| node.args().is_empty() || node.op != Op::Select && is_narrowable(term, node);
        if !frozen.is_empty() || !term.nodes().iter().all(is_fit) {
            return None;
        }
        self.splice(term, &sources)
    }

    /// Adds the web's node `id` to `problem`. `sources` has the web's node for each of the problem's.
    fn state(&self, id: Id, depth: usize, problem: &mut Problem, sources: &mut Vec<Id>) -> Id {
        if let Some(known) = sources.iter().position(|&source| source == id) {
            return known.into();
        }
        let (node, value) = (self.web.term[id], self.web.value(id));
        let is_open = depth > 0 && value.is_member;
        let stated = match self.web.term.constant(id) {
            Some(constant) => problem.term.push_constant(constant.clone()),
            None if is_open => {
                let node = node.map_args(|arg| self.state(arg, depth - 1, problem, sources));
                problem.term.push(node)
            }
            None => {
                problem.inputs.push(Input { range: Some(range(value)), ..Input::default() });
                problem.term.push(Node::input(node.ty, problem.inputs.len() - 1))
            }
        };
        problem.roles.push(if is_open { Role::Owned } else { Role::Shared });
        sources.push(id);
        stated
    }

    fn splice(&mut self, solution: &Term, sources: &[Id]) -> Option<Id> {
        let mut copies: Vec<Id> = Vec::new();
        for (id, node) in solution.iter() {
            copies.push(match solution.constant(id) {
                Some(constant) => self.web.push_constant(constant.clone()),
                None if node.op == Op::Input => sources[node.number()],
                None => self.web.push_member(node.map_args(|arg| copies[usize::from(arg)]), None),
            });
        }
        copies.pop()
    }
}

/// The narrower of the value's signed and unsigned ranges.
fn range(Value { facts, .. }: &Value) -> (u128, u128) {
    let signed = [facts.smin(), facts.smax()].map(|bound| bound as u128 & low_bits(facts.width()));
    let is_narrower = facts.smax().abs_diff(facts.smin()) < facts.umax().abs_diff(facts.umin());
    if is_narrower { signed.into() } else { (facts.umin(), facts.umax()) }
}
