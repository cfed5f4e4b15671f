//! Brings a web into the form in which ranges show: concatenations last, and clamps as minima and maxima.

use std::sync::Arc;

use super::shapes::is_narrowable;
use super::web::{Value, Web};
use crate::extract::Solution;
use crate::ir::{Constant, Id, Node, Op, Term, low_bits};
use crate::region::{Input, Problem, Role};
use crate::shuffle::concatenates;

/// How far below a select the rules see.
const DEPTH: usize = 3;

/// Finds a shorter term by the rules. What it costs on the target only shows once its lanes are narrowed.
pub type Solve<'a> = &'a dyn Fn(&Problem) -> Option<Arc<Solution>>;

struct Preparer<'a, 's> {
    web: Web<'a>,
    solve: Solve<'s>,
}

/// `None` if the web has no select and no concatenation.
pub fn prepare<'a>(old: &Web<'a>, solve: Solve<'_>) -> Option<Web<'a>> {
    old.members().find(|(_, node)| matches!(node.op, Op::Select | Op::Shuffle))?;
    let mut preparer =
        Preparer { web: Web::with_capacity(old.function, old.block, 2 * old.term.len()), solve };
    let mut copies: Vec<Id> = Vec::with_capacity(old.term.len());
    for (id, node) in old.term.iter() {
        let (value, web) = (old.value(id), &mut preparer.web);
        let copy = |arg: Id| copies[usize::from(arg)];
        copies.push(if value.is_member {
            let is_same = node.args().iter().all(|&arg| web.value(copy(arg)).id == old.value(arg).id);
            preparer.add(node.map_args(copy), Some(value).filter(|_| is_same))
        } else {
            web.values.push(*value);
            web.term.push_copy(&old.term, id, copy)
        });
    }
    let roots = old.roots.iter().map(|&(value, node)| (value, copies[usize::from(node)]));
    Some(preparer.web.with_roots(roots.collect()))
}

impl Preparer<'_, '_> {
    /// Adds `node` or what it becomes. `old` is its value, if it is the function's as it stands.
    fn add(&mut self, node: Node, old: Option<&Value>) -> Id {
        if let Some(joined) = self.by_halves(&node) {
            return joined;
        }
        let added = match old {
            Some(&value) => {
                self.web.values.push(Value { demanded: 0, ..value });
                self.web.term.push(node)
            }
            None => self.web.push_member(node, None),
        };
        self.depth_of_clamp(&node).and_then(|depth| self.by_rules(added, depth)).unwrap_or(added)
    }

    /// How far below `node` a clamp that ends in it would reach, if one may.
    fn depth_of_clamp(&self, node: &Node) -> Option<usize> {
        let term = &self.web.term;
        let is_variable_arm = |&arg: &Id| term.constant(arg).is_none() && term[arg].ty == node.ty;
        let is_select = |&arg: &Id| term[arg].op == Op::Select && self.web.value(arg).is_member;
        match node.op {
            Op::Select => node.args().iter().any(is_variable_arm).then_some(DEPTH),
            Op::And | Op::Or | Op::LShr | Op::Shl => node.args().iter().any(is_select).then_some(DEPTH + 1),
            _ => None,
        }
    }

    /// Vectorizers join two vectors to work on both at once. Wider than a register that saves nothing,
    /// and it blurs the range of each.
    fn by_halves(&mut self, node: &Node) -> Option<Id> {
        let term = &self.web.term;
        let is_concat = |&arg: &Id| self.web.value(arg).is_member && concatenates(term, &term[arg]);
        let is_constant = |&arg: &Id| term.constant(arg).is_some() && term[arg].ty.is_vector();
        let concat = term[*node.args().iter().find(|arg| is_concat(arg))?];
        let bits = node.args().iter().map(|&arg| term[arg].ty.total_bits()).max()?;
        let splits = node.op.is_lanewise() && !node.op.is_cast() && bits > 128;
        if !splits || !node.args().iter().all(|arg| is_concat(arg) || is_constant(arg)) {
            return None;
        }
        let lanes = node.ty.lanes / 2;
        let [low, high] = [0, 1].map(|half| {
            let mut part = node.map_args(|arg| match self.web.term.constant(arg) {
                Some(whole) => {
                    let part = whole.lanes().skip(half * usize::from(lanes)).take(lanes.into());
                    self.web.push_constant(Constant::from_lanes(whole.ty().with_lanes(lanes), part))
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
        let mut problem = Problem { endian: self.web.function.endian, ..Problem::default() };
        let mut sources = Vec::new();
        problem.root = self.state(root, depth, &mut problem, &mut sources);
        // One lane is the same problem for vectors of any length.
        let lane = in_lanes(&problem.term, 0);
        let is_scalar = lane.map(|lane| problem.term = lane).is_some();
        let Solution { term, frozen, .. } = &*(self.solve)(&problem)?;
        let term = &if is_scalar { in_lanes(term, self.web.term[root].ty.lanes)? } else { term.clone() };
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
        let is_open = depth > 0 && value.is_member && node.op != Op::Shuffle;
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

/// `term` with another number of lanes, if it does the same in each.
fn in_lanes(term: &Term, lanes: u16) -> Option<Term> {
    let mut copy = Term::with_capacity(term.len());
    for (id, mut node) in term.iter().map(|(id, &node)| (id, node)) {
        if node.ty.lanes != term[term.root()].ty.lanes || !node.op.is_lanewise() {
            return None;
        }
        node.ty = node.ty.with_lanes(lanes);
        match term.constant(id) {
            Some(constant) => copy.push_constant(Constant::splat(node.ty, constant.as_splat()?)),
            None => copy.push(node),
        };
    }
    Some(copy)
}

/// The narrower of the value's signed and unsigned ranges.
fn range(Value { facts, .. }: &Value) -> (u128, u128) {
    let signed = [facts.smin(), facts.smax()].map(|bound| bound as u128 & low_bits(facts.width()));
    let is_narrower = facts.smax().abs_diff(facts.smin()) < facts.umax().abs_diff(facts.umin());
    if is_narrower { signed.into() } else { (facts.umin(), facts.umax()) }
}
