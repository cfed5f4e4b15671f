//! A saturated e-graph in the formats of other tools.

mod dot;

pub use dot::{to_dot, to_svg};
pub use egraph_serialize::EGraph;
use egraph_serialize::{ClassData, ClassId, Node, NodeId};

use crate::Optimizer;
use crate::cost::{Cost, Operand, Operation, Place, units};
use crate::engine::{Graph, Member};
use crate::inspect::Subject;
use crate::ir::{Id, Op};
use crate::region::Role;

/// The operation of a node that stands for a one-way edge: its class may be replaced by its operand.
pub const REFINES: &str = "=>";

/// The e-graph of a region, as egraph-serialize has it.
///
/// Each node has its cost with nothing fused. A value that stays in any case is also a leaf that costs nothing.
pub fn saturated(optimizer: &Optimizer, subject: Subject<'_>) -> EGraph {
    let problem = subject.problem;
    let (lowered, graph) = optimizer.solver(subject.costs).explore(problem, false);
    let class_id = |class: Id| ClassId::from(graph.find(class).to_string());
    let first_of = |&class: &Id| NodeId::from(format!("{}.0", graph.find(class)));
    let mut all = EGraph::default();
    for class in graph.class_ids() {
        let mut nodes: Vec<(String, Vec<Id>, Cost)> = Vec::new();
        for (id, node) in problem.term.iter().filter(|&(id, _)| graph.find(lowered.id(id)) == class) {
            if problem.role(id) == Role::Shared && node.op != Op::Const {
                nodes.push(((subject.name)(id), Vec::new(), 0));
            }
        }
        for member in graph.members_of(class).iter().filter(|member| member.node.op != Op::Input) {
            let operation = || format!("{}{}", member.node.op, member.flags());
            let label = graph.literal(member.id).map_or_else(operation, ToString::to_string);
            nodes.push((label, member.node.args().to_vec(), cost(&graph, member, subject)));
        }
        let edges = graph.edges().iter().filter(|&&(from, _)| graph.find(from) == class);
        nodes.extend(edges.map(|&(_, to)| (REFINES.into(), vec![to], 0)));
        for (place, (op, operands, cost)) in nodes.into_iter().enumerate() {
            let cost = egraph_serialize::Cost::new(units(cost)).expect("a cost is a number");
            let children = operands.iter().map(first_of).collect();
            all.add_node(
                format!("{class}.{place}"),
                Node { op, children, eclass: class_id(class), cost, subsumed: false },
            );
        }
        let data = ClassData { typ: Some(graph.class(class).ty.to_string()), extra: Default::default() };
        all.class_data.insert(class_id(class), data);
    }
    all.root_eclasses.push(class_id(lowered.root()));
    all
}

fn cost(graph: &Graph, member: &Member, subject: Subject<'_>) -> Cost {
    if matches!(member.node.op, Op::Const | Op::Hedge) {
        return 0;
    }
    let operand = |class| Operand::new(graph.original(class), graph.constant(class), |id| graph.class(id).ty);
    let place = Place { usage: Default::default(), ..subject.problem.place };
    subject.costs.cost(&Operation::new(&member.node.with_flags(member.flags()), place, operand))
}
