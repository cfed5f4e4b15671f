//! Sums of absolute differences and of products, which `llc` makes one instruction of (`psadbw`, `pmaddwd`,
//! `udot`) as long as it finds them whole. They are too deep for a price that sees two operations.

use rustc_hash::FxHashSet;

use crate::cost::{Architecture, Machine};
use crate::ir::function::Function;
use crate::ir::{Id, Op, Term};

/// The operations of such sums.
#[derive(Default)]
pub struct Kept(FxHashSet<Id>);

impl Kept {
    pub fn new(function: &Function, machine: &Machine) -> Kept {
        let (values, mut kept) = (&function.values, Kept::default());
        let has_products = match machine.target.architecture {
            Some(Architecture::X86_64) => true,
            Some(Architecture::AArch64) => false,
            _ => return kept,
        };
        for (id, node) in values.iter().filter(|(_, node)| node.op == Op::ReduceAdd) {
            let (sum, inner) = (node.arg(0), unextended(values, node.arg(0)));
            let is_byte =
                |&id: &Id| unextended(values, id) != id && values[unextended(values, id)].ty.bits == 8;
            let is_difference = |&id: &Id| values[id].op == Op::Sub && values[id].args().iter().all(is_byte);
            let operands = values[inner].args();
            let is_fused = match values[inner].op {
                Op::Abs => operands.iter().all(is_difference),
                Op::Mul => operands.iter().all(|id| is_byte(id) || has_products && is_difference(id)),
                _ => false,
            };
            if is_fused {
                kept.0.extend([id, sum, inner].iter().chain(operands));
            }
        }
        kept
    }

    pub fn contains(&self, id: Id) -> bool {
        !self.0.is_empty() && self.0.contains(&id)
    }
}

fn unextended(values: &Term, id: Id) -> Id {
    if matches!(values[id].op, Op::ZExt | Op::SExt) { values[id].arg(0) } else { id }
}
