//! For ARMv7, LLVM selects no instruction that averages, rounds or saturates as it narrows.

use rustc_hash::FxHashMap;

use super::recognize::{Idiom, recognize};
use super::{change, concatenate, slice};
use crate::Change;
use crate::cost::{Architecture, CostModel, Machine, Operation, Place, Site, estimate};
use crate::ir::function::{Function, Origin};
use crate::ir::{Constant, Id, Node, Op, Term};

/// A change for each idiom in `function`.
pub fn all<'f>(function: &'f Function, machine: &'f Machine) -> impl Iterator<Item = Change> + 'f {
    let fills_registers = |node: &Node| {
        let bits = node.ty.total_bits();
        node.ty.is_vector() && matches!(node.ty.bits, 8 | 16 | 32) && bits >= 64 && bits.is_power_of_two()
    };
    let roots = function.values.iter().filter(move |(_, node)| fills_registers(node));
    roots.filter_map(move |(root, _)| fuse(function, machine, root))
}

fn fuse(function: &Function, machine: &Machine, root: Id) -> Option<Change> {
    let is_instruction = |id: Id| function.info(id).origin == Origin::Instruction;
    // What has another user stays, so there is nothing to gain by taking it in.
    let is_open = |id: Id| function.info(id).uses == 1 && is_instruction(id);
    let idiom = recognize(Architecture::Arm, &function.values, root, &is_open)?;
    if !is_instruction(root)
        || idiom
            .operands
            .iter()
            .any(|&operand| function.info(operand).origin != Origin::Outside && !is_instruction(operand))
    {
        return None;
    }
    // Each instruction reads one Q register for each operand.
    let parts = function.values[idiom.operands[0]].ty.total_bits().div_ceil(128) as usize;
    let (mut term, lanes) = (Term::default(), function.values[root].ty.lane_count() / parts);
    let part = |part| {
        let mut copier =
            Copier { values: &function.values, idiom: &idiom, part, lanes, copies: FxHashMap::default() };
        let copy = copier.copy(root, &mut term);
        term.push(Node::new(Op::Fused, term[copy].ty, &[copy]))
    };
    let fused: Vec<Id> = (0..parts).map(part).collect();
    concatenate(&mut term, &fused);
    let site = Site { place: Place::default(), block: 0, is_needed: false };
    let is_old = |id: Id| !matches!(term[id].op, Op::Fused | Op::Shuffle);
    let before = estimate(machine, &term, |id| is_old(id).then_some(site)).iter().sum();
    let last = machine.cost(&Operation::in_term(&function.values, root, site.place));
    Some(change(root, term, [before, last.min(before)], &idiom.intrinsic))
}

/// Copies an idiom for `lanes` of its lanes.
struct Copier<'c> {
    values: &'c Term,
    idiom: &'c Idiom,
    part: usize,
    lanes: usize,
    copies: FxHashMap<Id, Id>,
}

impl Copier<'_> {
    fn copy(&mut self, id: Id, term: &mut Term) -> Id {
        if let Some(&copy) = self.copies.get(&id) {
            return copy;
        }
        let (node, ty) = (self.values[id], self.values[id].ty.with_lanes(self.lanes as u16));
        let copy = match self.values.constant(id) {
            Some(constant) => term.push_constant(Constant::from_lanes(
                ty,
                constant.lanes().skip(self.part * self.lanes).take(self.lanes),
            )),
            None if self.idiom.operands.contains(&id) => {
                let whole = term.push(Node::input(node.ty, id.into()));
                slice(term, whole, self.part, self.lanes)
            }
            None => {
                let mut node = node.map_args(|arg| self.copy(arg, term));
                node.ty = ty;
                term.push(node)
            }
        };
        self.copies.insert(id, copy);
        copy
    }
}
