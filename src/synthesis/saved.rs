//! A solution as the cache holds it.

use serde::{Deserialize, Serialize};

use crate::cost::Cost;
use crate::extract::Solution;
use crate::ir::{Constant, Flags, Id, Node, Op, Term, Type};

#[derive(Debug, Serialize, Deserialize)]
enum SavedNode {
    Kept(Type, usize),
    Constant(Type, Vec<Option<u64>>),
    Fresh(Op, Flags, Type, Vec<usize>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Saved {
    nodes: Vec<SavedNode>,
    frozen: Vec<usize>,
    rewired: Vec<usize>,
    before: Cost,
    after: Cost,
}

fn convert<A: Copy, B: From<A>>(all: &[A]) -> Vec<B> {
    all.iter().map(|&one| one.into()).collect()
}

impl From<Solution> for Saved {
    fn from(Solution { term, frozen, rewired, before, after, .. }: Solution) -> Saved {
        let save = |(id, node): (Id, &Node)| match term.constant(id) {
            Some(constant) => SavedNode::Constant(
                node.ty,
                constant.lanes().map(|lane| lane.map(|bits| bits as u64)).collect(),
            ),
            None if node.op == Op::Input => SavedNode::Kept(node.ty, node.number()),
            None => SavedNode::Fresh(node.op, node.flags, node.ty, convert(node.args())),
        };
        Saved {
            nodes: term.iter().map(save).collect(),
            frozen: convert(&frozen),
            rewired: convert(&rewired),
            before,
            after,
        }
    }
}

impl From<Saved> for Solution {
    fn from(Saved { nodes, frozen, rewired, before, after }: Saved) -> Solution {
        let mut term = Term::default();
        for node in nodes {
            match node {
                SavedNode::Kept(ty, number) => term.push(Node::input(ty, number)),
                SavedNode::Constant(ty, lanes) => term
                    .push_constant(Constant::from_lanes(ty, lanes.iter().map(|lane| lane.map(u128::from)))),
                SavedNode::Fresh(op, flags, ty, args) => {
                    term.push(Node::new(op, ty, &convert(&args)).with_flags(flags))
                }
            };
        }
        let (frozen, rewired) = (convert(&frozen), convert(&rewired));
        Solution { term, frozen, rewired, before, after, rules: Vec::new(), is_synthesized: true }
    }
}
