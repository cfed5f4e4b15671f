//! Which values others depend on, through operations and phis.

use crate::ir::function::{Function, Phi};
use crate::ir::{Id, Op};

fn incoming(phi: &Phi) -> impl Iterator<Item = &Id> {
    phi.incoming.iter().map(|(_, value)| value)
}

/// Which values something other than operations and phis depends on.
pub fn live_values(function: &Function) -> Vec<bool> {
    let mut inner_uses = vec![0; function.values.len()];
    let mut count = |used: &Id| inner_uses[usize::from(*used)] += 1;
    function.values.nodes().iter().for_each(|node| node.args().iter().for_each(&mut count));
    function.phis.iter().flat_map(incoming).for_each(count);
    spread(function, function.info.iter().zip(inner_uses).map(|(info, inner)| info.uses > inner).collect())
}

/// Also marks all that the marked values depend on.
pub fn spread(function: &Function, mut is_marked: Vec<bool>) -> Vec<bool> {
    for (id, node) in function.values.iter().rev() {
        if is_marked[usize::from(id)] {
            node.args().iter().for_each(|&arg| is_marked[usize::from(arg)] = true);
        }
    }
    // That leaves what only phis lead to.
    let phis = function.phis.iter().map(|phi| phi.value);
    let mut pending: Vec<Id> = phis.filter(|&phi| is_marked[usize::from(phi)]).collect();
    while let Some(value) = pending.pop() {
        let node = &function.values[value];
        let phi = (node.op == Op::Input).then(|| function.phi(value)).flatten();
        for &used in node.args().iter().chain(phi.into_iter().flat_map(incoming)) {
            if !std::mem::replace(&mut is_marked[usize::from(used)], true) {
                pending.push(used);
            }
        }
    }
    is_marked
}
