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
        let mut has_fused = false;
        for (position, &arg) in node.args().iter().enumerate().rev() {
            // Each user can take in its own copy of a cast, and one user can take in two.
            let is_cast = term[arg].op.is_cast();
            let may_fuse = |there: &Site| {
                there.block == here.block
                    && !there.is_needed
                    && (is_cast || uses[usize::from(arg)] == 1 && !has_fused)
            };
            let saving = site(arg)
                .filter(may_fuse)
                .map_or(0, |there| costs.fusion(&user, position, &operation(arg, there)));
            has_fused |= saving > 0 && user.op != Op::Select;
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

fn is_priced(op: Op) -> bool {
    !matches!(op, Op::Input | Op::Const | Op::Hedge)
}
