//! The cost of many operations together, with what fuses among them.

use super::{Cost, CostModel, Operation, Place};
use crate::ir::{Id, Op, Term};

/// What [`estimate`] is told of a node that has to be computed.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub place: Place,
    /// Operations fuse only with others of their block.
    pub block: usize,
    /// Something uses it that has no site.
    pub is_needed: bool,
}

/// The cost of each node of `term`, where one without a site is there already.
/// A node that fuses with its user costs that much less.
pub fn estimate(costs: &dyn CostModel, term: &Term, site: impl Fn(Id) -> Option<Site>) -> Vec<Cost> {
    let sites: Vec<_> = term.iter().map(|(id, node)| site(id).filter(|_| is_priced(node.op))).collect();
    let site = |id: Id| sites[usize::from(id)];
    let operation = |id: Id, site: Site| {
        let mut operation = Operation::in_term(term, id, site.place);
        for (operand, &arg) in operation.operands.iter_mut().zip(term[id].args()) {
            if sites[usize::from(arg)].is_none_or(|other| other.block != site.block) {
                operand.maker = None;
            }
        }
        operation
    };
    let mut uses = vec![0; term.len()];
    for (_, node) in term.iter().filter(|&(id, _)| site(id).is_some()) {
        node.args().iter().for_each(|&arg| uses[usize::from(arg)] += 1);
    }
    // The least that any of a node's users saves of it.
    let mut savings: Vec<Option<Cost>> = vec![None; term.len()];
    let mut all = vec![0; term.len()];
    for (id, node) in term.iter() {
        let Some(here) = site(id) else { continue };
        let user = operation(id, here);
        all[usize::from(id)] = costs.cost(&user);
        let operand = |position: usize| {
            let arg = node.arg(position);
            // Each user can take in its own copy of a cast.
            let may_fuse = |there: &Site| {
                there.block == here.block
                    && !there.is_needed
                    && (term[arg].op.is_cast() || uses[usize::from(arg)] == 1)
            };
            site(arg).filter(may_fuse).map(|there| operation(arg, there))
        };
        for (&arg, saving) in node.args().iter().zip(fusion_savings(costs, &user, operand)) {
            let least = &mut savings[usize::from(arg)];
            *least = Some(least.map_or(saving, |least| least.min(saving)));
        }
    }
    // What is saved beyond an operand's own cost comes off its user's, and then off the other operands'.
    for (id, node) in term.iter() {
        for &arg in node.args() {
            let mut saving = savings[usize::from(arg)].take().unwrap_or(0);
            for &payer in [arg, id].iter().chain(node.args()) {
                let paid = saving.min(all[usize::from(payer)]);
                all[usize::from(payer)] -= paid;
                saving -= paid;
            }
        }
    }
    all
}

/// What `user` saves of each operand, of those that `operand` offers by position. One instruction takes in
/// one other, and any casts. Only a select takes in more.
pub fn fusion_savings<'a>(
    costs: &dyn CostModel,
    user: &Operation<'_>,
    operand: impl Fn(usize) -> Option<Operation<'a>>,
) -> [Cost; 3] {
    let (mut savings, mut has_fused) = ([0; 3], false);
    for position in (0..user.operands.len()).rev() {
        if let Some(operand) = operand(position).filter(|operand| operand.op.is_cast() || !has_fused) {
            savings[position] = costs.fusion(user, position, &operand);
            has_fused |= savings[position] > 0 && user.op != Op::Select;
        }
    }
    savings
}

fn is_priced(op: Op) -> bool {
    !matches!(op, Op::Input | Op::Const | Op::Hedge)
}
