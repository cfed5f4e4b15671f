//! Adds narrow lanes to a wide accumulator in pairs.
//!
//! A vectorized sum has a lane of the accumulator for each lane of data, so sixteen bytes take four
//! registers and six extensions. Where nothing but the total of the lanes is ever used, it does not matter
//! which lane gets which byte, and two pairwise additions do.

use super::recognize::recognize;
use super::{change, concatenate, fused, slice};
use crate::Change;
use crate::cost::{Architecture, CostModel, Machine, Operation, Place};
use crate::ir::function::{Function, Origin};
use crate::ir::{Builder, Constant, Id, Node, Op, Type};

/// A change for each addition that gains. These keep the total and not each lane, so there are none while
/// any of `changes` looks at such a lane.
pub fn all(function: &Function, machine: &Machine, changes: &[Change]) -> Vec<Change> {
    let is_wide_sum =
        |node: &Node| node.op == Op::ReduceAdd && function.values[node.arg(0)].ty.total_bits() > 128;
    if !function.values.nodes().iter().any(is_wide_sum) {
        return Vec::new();
    }
    let is_summed = summed(function);
    let reads_lanes = |change: &Change| {
        let read = change.rewrite.iter().flat_map(|rewrite| &rewrite.values);
        read.chain([&change.edit.root]).any(|&id| is_summed[usize::from(id)])
    };
    // Outside a loop, `llc` has instructions for the whole sum.
    let is_carried = function.phis.iter().any(|phi| is_summed[usize::from(phi.value)]);
    if !is_carried || changes.iter().any(reads_lanes) {
        return Vec::new();
    }
    let additions =
        function.values.iter().filter(|&(id, node)| node.op == Op::Add && is_summed[usize::from(id)]);
    additions.filter_map(|(id, _)| (0..2).find_map(|side| in_pairs(function, machine, id, side))).collect()
}

/// For each value, whether it is an addition or a phi of which only the total of the lanes matters.
fn summed(function: &Function) -> Vec<bool> {
    let terms = |id: Id| {
        let incoming = function.phi(id).into_iter().flat_map(|phi| &phi.incoming);
        function.values[id].args().iter().copied().chain(incoming.map(|&(_, value)| value))
    };
    let may_be = |(id, node): (Id, &Node)| {
        node.ty.is_vector()
            && function.info(id).origin == Origin::Instruction
            && (node.op == Op::Add && node.flags.is_empty() || function.phi(id).is_some())
    };
    let mut is_summed: Vec<bool> = function.values.iter().map(may_be).collect();
    let mut other_uses: Vec<u32> = function.info.iter().map(|info| info.uses).collect();
    for (id, node) in function.values.iter() {
        if is_summed[usize::from(id)] || node.op == Op::ReduceAdd {
            terms(id).for_each(|term| other_uses[usize::from(term)] -= 1);
        }
    }
    let mut exposed: Vec<Id> = (0..is_summed.len()).filter(|&at| other_uses[at] > 0).map(Id::from).collect();
    while let Some(id) = exposed.pop() {
        if std::mem::take(&mut is_summed[usize::from(id)]) {
            exposed.extend(terms(id));
        }
    }
    is_summed
}

/// The narrowest value that `id` extends, and how. Conditions count as lanes of those that they compare.
fn extended(function: &Function, id: Id, term: &mut Builder) -> Option<(Id, Op)> {
    let values = &function.values;
    let is_extension = |id: Id| matches!(values[id].op, Op::ZExt | Op::SExt) && function.info(id).uses == 1;
    let mut last = Some(id).filter(|&id| is_extension(id))?;
    while is_extension(values[last].arg(0))
        && [values[last].op, Op::ZExt].contains(&values[values[last].arg(0)].op)
    {
        last = values[last].arg(0);
    }
    let (extension, source) = (values[last].op, values[last].arg(0));
    (function.info(source).origin == Origin::Instruction).then_some(())?;
    let input = term.add_value(values, source);
    if !values[source].ty.is_bool() {
        return Some((input, extension));
    }
    let compared = values[source].op.is_comparison().then(|| values[values[source].arg(0)].ty)?;
    Some((term.add(Node::new(extension, Some(compared).filter(|ty| ty.is_int())?, &[input])), extension))
}

fn in_pairs(function: &Function, machine: &Machine, root: Id, side: usize) -> Option<Change> {
    let (node, mut term) = (&function.values[root], Builder::default());
    let (narrow, extension) = extended(function, node.arg(side), &mut term)?;
    let (from, other) = (term[narrow].ty, node.arg(1 - side));
    let is_usual = |ty: Type| matches!(ty.bits, 8 | 16 | 32 | 64) && ty.lanes.is_power_of_two();
    if !(is_usual(from) && is_usual(node.ty) && from.total_bits() >= 128 && from.bits < node.ty.bits)
        || function.info(other).origin != Origin::Instruction
    {
        return None;
    }
    let mut name = String::new();
    let mut parts = Vec::new();
    for part in 0..from.total_bits() as usize / 128 {
        let mut sum = slice(&mut term, narrow, part, 128 / from.width() as usize);
        while term[sum].ty.bits < node.ty.bits {
            let pairs = pairwise(&mut term, sum, extension);
            name = recognize(Architecture::AArch64, &term, pairs, &|_| true)?.intrinsic;
            sum = fused(&mut term, pairs);
        }
        parts.push(sum);
    }
    let (register, registers) = (term[parts[0]].ty, node.ty.total_bits() / 128);
    let steps = parts.len() as u32 * (node.ty.bits / from.bits).ilog2();
    parts.resize(registers as usize, term.add_constant(Constant::splat(register, 0)));
    let operands = [term.add_value(&function.values, other), concatenate(&mut term, &parts)];
    term.add(Node::new(Op::Add, node.ty, &operands));
    let cost = |id| machine.cost(&Operation::in_term(&function.values, id, Place::default()));
    Some(change(root, term, [cost(root) + cost(node.arg(side)), cost(root) * steps / registers], &name))
}

fn pairwise(term: &mut Builder, whole: Id, extension: Op) -> Id {
    let lanes = term[whole].ty.lane_count() / 2;
    let ty = Type::int(2 * term[whole].ty.width()).with_lanes(lanes as u16);
    let halves = [0, 1].map(|parity| {
        let picked = term.shuffle(whole, None, (0..lanes).map(|lane| Some(2 * lane + parity)));
        term.add(Node::new(extension, ty, &[picked]))
    });
    term.add(Node::new(Op::Add, ty, &halves))
}
