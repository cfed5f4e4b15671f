//! The operations that a web can hold.

use crate::ir::{Id, Node, Op, Term, Type};
use crate::shuffle::concatenates;

/// Whether vector instructions have such lanes.
pub fn is_usual(ty: Type) -> bool {
    ty.is_int() && matches!(ty.bits, 8 | 16 | 32 | 64)
}

/// The constant amount of a shift.
pub fn amount(term: &Term, shift: &Node) -> Option<u32> {
    let amount = term.constant(shift.arg(1))?.as_splat()?;
    (amount < shift.ty.width().into()).then_some(amount as u32)
}

/// The scalar that `node` has in every lane.
pub fn splat_of(term: &Term, node: &Node) -> Option<Id> {
    let is_zero = |id| term.constant(id).is_some_and(|constant| constant.as_splat() == Some(0));
    let insert = (node.op == Op::Shuffle && is_zero(node.arg(2))).then(|| &term[node.arg(0)])?;
    (insert.op == Op::Insert && is_zero(insert.arg(2))).then(|| insert.arg(1))
}

/// Whether a web can hold `node`.
pub fn is_narrowable(term: &Term, node: &Node) -> bool {
    if node.ty.lanes < 2 || !node.ty.is_int() {
        return false;
    }
    let source = || term[node.arg(0)].ty;
    let is_known = match node.op {
        op if op.is_comparison() => return is_usual(source()),
        Op::Shuffle => return concatenates(term, node) && (is_usual(node.ty) || node.ty.is_bool()),
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Abs | Op::USubSat => true,
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => true,
        Op::Shl | Op::LShr | Op::AShr => amount(term, node).is_some(),
        Op::Trunc | Op::ZExt | Op::SExt => is_usual(source()) || source().is_bool(),
        _ => false,
    };
    is_known && is_usual(node.ty)
}
