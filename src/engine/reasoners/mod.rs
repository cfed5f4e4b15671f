//! Native reasoning about whole families of terms, where rules would have to be endless.
//!
//! A reasoner looks at one member of the e-graph and adds terms that may replace it.

mod bit_moves;
mod conditions;
mod demanded_bits;
mod float_widths;
mod formula;
mod identities;
mod inverses;
mod lanes;
mod logic;
mod offsets;
mod outline;
mod regroup;
mod sum;
mod sums;
mod tables;
mod widths;

use outline::Outline;

use super::Budget;
use super::graph::{Graph, Lineage, Member, Time};

/// Shows each reasoner the members that are new, or whose operands have changed, since time `since`.
pub fn run(graph: &mut Graph, since: Time, node_limit: usize, detours: u8, budget: &Budget) {
    let mut outline = Outline::new(graph);
    outline.graph.lineage = Lineage { is_context: false, detours: 1 };
    lanes::run(&mut outline, since, node_limit, budget);
    let inverses = inverses::Present::new(&outline);
    for index in 0..outline.graph.members().len() {
        let graph = &*outline.graph;
        let member = graph.members()[index];
        let Some(lineage) = member.lineage.after(false, detours) else { continue };
        let has_changed = |&arg: &crate::ir::Id| {
            graph.class(arg).changed_at > since
                || graph.members_of(arg).iter().any(|below| below.changed_at > since)
        };
        let is_open = !member.lineage.is_context
            && !member.is_redundant
            && graph.constant(member.class).is_none()
            && graph.size() < node_limit;
        if is_open && (member.changed_at > since || member.node.args().iter().any(has_changed)) {
            outline.graph.lineage = lineage;
            reason(&mut outline, &member);
            inverses::reason(&mut outline, &member, &inverses);
        }
    }
}

fn reason(outline: &mut Outline<'_>, member: &Member) {
    sums::reason(outline, member);
    logic::reason(outline, member);
    regroup::reason(outline, member);
    demanded_bits::reason(outline, member);
    widths::reason(outline, member);
    bit_moves::reason(outline, member);
    conditions::reason(outline, member);
    tables::reason(outline, member);
    offsets::reason(outline, member);
    float_widths::reason(outline, member);
}
