//! Reasoning lane by lane, for shuffles, inserts, extracts and bitcasts and the operations among them.
//!
//! Each lane is traced to a scalar term, which forgets how it was moved. Then a value is built anew from
//! its lanes' terms. That merges shuffles, moves them across operations in both directions, drops lanes
//! that are not demanded, and turns vector code into scalar code and back.

mod assemble;
mod search;
mod slices;
mod steps;
mod trace;
mod views;

use rustc_hash::FxHashMap;

use super::outline::{Outline, op_set};
use crate::engine::Budget;
use crate::engine::graph::{Graph, Member, Time};
use crate::ir::{Id, Node, Op};
use search::Search;
use steps::Steps;
use trace::{Trace, changes_lanes};

/// Longer vectors are left to the rules.
const MAX_LANES: u16 = 64;
/// In a larger graph, what the rules bring to light waits for the function's next round.
const MAX_SIZE_TO_REPEAT: usize = 20;

fn moves_lanes(graph: &Graph, node: &Node) -> bool {
    matches!(node.op, Op::Shuffle | Op::Insert | Op::Extract)
        || node.op.reduces_with().is_some()
        || changes_lanes(graph, node)
}

/// Offers other terms for the classes that are new since time `since` and depend on a move between lanes.
pub fn run(outline: &mut Outline<'_>, since: Time, node_limit: usize, budget: &Budget) {
    let graph = &*outline.graph;
    let is_new_move = |member: &Member| {
        let takes_lane = || member.node.args().iter().any(|&arg| outline.has_op(arg, op_set(&[Op::Extract])));
        member.changed_at > since
            && (moves_lanes(graph, &member.node) || takes_lane())
            && !outline.is_free(member.class)
    };
    if since > 0 && graph.size() > MAX_SIZE_TO_REPEAT
        || !graph.members().iter().any(is_new_move)
        || graph.members().iter().any(|member| member.node.ty.lanes > budget.lanes.min(MAX_LANES))
    {
        return;
    }
    let mut definitions = vec![None; graph.size()];
    for class in graph.class_ids() {
        definitions[usize::from(class)] =
            outline.definitions(class, !op_set(&[Op::Input, Op::Const])).first().copied();
    }
    let (steps, mut trace) = (Steps::new(graph, &definitions), Trace::new(graph));
    let is_open = |member: &&Member| member.changed_at > since && is_promising(graph, &steps, member.class);
    let subjects: Vec<Member> = definitions.iter().flatten().filter(is_open).copied().collect();
    subjects.iter().for_each(|member| trace.add_class(graph, &steps, member.class));
    let (mut search, mut emitted) = (Search::new(trace, steps, budget.lane_steps), FxHashMap::default());
    // The one nearest to the root may stand for the whole region.
    let main = subjects.iter().rposition(|member| member.node.op != Op::Bitcast);
    for (place, member) in subjects.iter().enumerate() {
        for way in search.improvements(member.class, Some(place) == main, since == 0) {
            if outline.graph.size() < node_limit {
                let replacement = search.steps.emit(outline.graph, way, &mut emitted);
                outline.offer(member, replacement, "lane tracing");
            }
        }
    }
}

/// Whether `class` moves lanes, takes moved ones, or is where two moves could become one.
fn is_promising(graph: &Graph, steps: &Steps, class: Id) -> bool {
    let Some(node) = steps.paid_definition(class) else { return false };
    let moved_operands =
        |depth| node.args().iter().filter(|&&arg| is_moved(graph, steps, arg, depth)).count();
    moves_lanes(graph, node)
        || moved_operands(if node.op.is_cast() { 2 } else { 0 }) > 0
        || moved_operands(2) > 1
}

/// Whether a move that could be saved lies no more than `depth` operations below `class`.
fn is_moved(graph: &Graph, steps: &Steps, class: Id, depth: usize) -> bool {
    steps.paid_definition(class).is_some_and(|node| {
        moves_lanes(graph, node)
            || depth > 0 && node.args().iter().any(|&arg| is_moved(graph, steps, arg, depth - 1))
    })
}
