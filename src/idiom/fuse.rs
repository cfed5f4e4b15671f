//! For ARMv7, LLVM selects no instruction that averages, rounds or saturates as it narrows.

use super::recognize::{Idiom, recognize};
use super::{change, concatenate, fused, slice};
use crate::Change;
use crate::cost::{Architecture, CostModel, Machine, Operation, Place, Site, estimate};
use crate::ir::function::{Function, Origin};
use crate::ir::{Builder, Constant, Id, Node, Op, Term};

/// A change for each idiom in `function`.
pub fn all<'f>(function: &'f Function, machine: &'f Machine) -> impl Iterator<Item = Change> + 'f {
    let fills_registers = |node: &Node| {
        let bits = node.ty.total_bits();
        node.ty.is_vector() && matches!(node.ty.bits, 8 | 16 | 32) && bits >= 64 && bits.is_power_of_two()
    };
    let roots =
        function.values.iter().filter(move |&(id, node)| fills_registers(node) && !function.is_settled(id));
    roots.filter_map(move |(root, _)| fuse(function, machine, root))
}

fn fuse(function: &Function, machine: &Machine, root: Id) -> Option<Change> {
    let is_instruction = |id: Id| function.info(id).origin == Origin::Instruction;
    // What has another user stays, so there is nothing to gain by taking it in.
    let is_open = |id: Id| function.info(id).uses == 1 && is_instruction(id);
    let idiom = recognize(Architecture::Arm, &function.values, root, &is_open)?;
    let is_usable = |&id: &Id| is_instruction(id) || function.info(id).origin == Origin::Outside;
    if !is_instruction(root) || !idiom.operands.iter().all(is_usable) {
        return None;
    }
    // Each instruction reads one Q register for each operand.
    let parts = function.values[idiom.operands[0]].ty.total_bits().div_ceil(128) as usize;
    let (mut term, lanes) = (Builder::default(), function.values[root].ty.lane_count() / parts);
    let part = |number| {
        let copy = Part { values: &function.values, idiom: &idiom, number, lanes }.copy(root, &mut term);
        fused(&mut term, copy)
    };
    let parts: Vec<Id> = (0..parts).map(part).collect();
    concatenate(&mut term, &parts);
    let site = Site { place: Place::default(), block: 0, is_needed: false };
    let is_old = |id: Id| !matches!(term[id].op, Op::Fused | Op::Shuffle);
    let before = estimate(machine, &term, |id| is_old(id).then_some(site)).iter().sum();
    let last = machine.cost(&Operation::in_term(&function.values, root, site.place));
    Some(change(root, term, [before, last.min(before)], &idiom.intrinsic))
}

/// So many lanes of an idiom.
struct Part<'c> {
    values: &'c Term,
    idiom: &'c Idiom,
    number: usize,
    lanes: usize,
}

impl Part<'_> {
    fn copy(&self, id: Id, term: &mut Builder) -> Id {
        let ty = self.values[id].ty.with_lanes(self.lanes as u16);
        if let Some(constant) = self.values.constant(id) {
            let lanes = constant.lanes().skip(self.number * self.lanes).take(self.lanes);
            return term.add_constant(Constant::from_lanes(ty, lanes));
        }
        if self.idiom.operands.contains(&id) {
            let whole = term.add_value(self.values, id);
            return slice(term, whole, self.number, self.lanes);
        }
        let mut node = self.values[id].map_args(|arg| self.copy(arg, term));
        node.ty = ty;
        term.add(node)
    }
}
