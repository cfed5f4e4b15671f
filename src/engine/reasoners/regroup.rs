//! Brings together the operands of a long associative chain that depend on the same inputs.
//!
//! Only such operands can simplify each other, so this is all the associativity that rules need.

use smallvec::SmallVec;

use super::outline::{Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Id, Op};

const MAX_OPERANDS: usize = 6;

type Operands = SmallVec<[Id; MAX_OPERANDS]>;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    use Op::*;
    let (op, ty) = (member.node.op, member.node.ty);
    let is_chain = || member.node.args().iter().any(|&arg| outline.has_op(arg, op_set(&[op])));
    if !matches!(op, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax)
        || !is_chain()
        || !outline.is_definition(member)
    {
        return;
    }
    let [left, right] = [0, 1].map(|position| operands(outline, op, member.node.arg(position)));
    let support = |class: Id| {
        if outline.graph.constant(class).is_some() { 0 } else { outline.graph.class(class).support }
    };
    let mut pairs = left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b]));
    let Some(common) = pairs.find(|&[a, b]| support(a) == support(b)).map(|[a, _]| support(a)) else {
        return;
    };
    let (group, rest): (Operands, Operands) =
        left.iter().chain(&right).copied().partition(|&class| support(class) == common);
    // With two such groups, each would keep tearing the other apart.
    let is_alone = |&class: &Id| rest.iter().filter(|&&other| support(other) == support(class)).count() == 1;
    if rest.is_empty() || !rest.iter().all(is_alone) {
        return;
    }
    let mut combine = |a, b| outline.add(op, ty, &[a, b]);
    let group = group[1..].iter().fold(group[0], |a, &b| combine(a, b));
    let rest = rest[1..].iter().fold(rest[0], |a, &b| combine(a, b));
    let replacement = combine(rest, group);
    outline.offer(member, replacement, "regrouping");
}

/// The values that `op` combines into `class`. What has other users stays whole.
fn operands(outline: &Outline<'_>, op: Op, class: Id) -> Operands {
    let (mut found, mut place) = (Operands::from_slice(&[class]), 0);
    while place < found.len() && found.len() < MAX_OPERANDS {
        match outline
            .definitions(found[place], op_set(&[op]))
            .first()
            .filter(|_| !outline.is_free(found[place]))
        {
            Some(member) => {
                found[place] = member.node.arg(0);
                found.push(member.node.arg(1));
            }
            None => place += 1,
        }
    }
    found
}
