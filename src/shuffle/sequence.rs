//! The instructions chosen for a network, apart from the function that it stands in.

use super::graph::{Ends, Graph};
use super::prices::Indices;
use crate::Change;
use crate::cost::Cost;
use crate::ir::function::{Edit, Function, Replacement};
use crate::ir::{Endian, Id, Op, Term};

/// All that the choice depends on, beside the machine.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Request {
    pub graph: Graph,
    pub ends: Ends,
    pub endian: Endian,
    pub in_loop: bool,
    pub indices: Indices,
    /// The number of the catalog.
    pub catalog: u64,
}

/// It gives the network's bytes if the leaves are well defined.
#[derive(Debug)]
pub struct Sequence {
    pub before: Cost,
    pub after: Cost,
    pub graph: Graph,
    /// The name of each instruction, by its node.
    pub names: Vec<(Id, String)>,
}

impl Sequence {
    /// A change for each of the `roots` of a network.
    pub fn changes(&self, function: &Function, roots: &[Id], leaves: &[Id]) -> Vec<Change> {
        let share = |cost: Cost| cost / roots.len() as Cost;
        let change = |(&root, &result): (&Id, &Id)| {
            let needed = self.graph.term.cone([result]);
            let names = self.names.iter().filter(|(id, _)| needed[usize::from(*id)]).map(|(_, name)| name);
            let (term, mut frozen) = self.part(&needed, leaves);
            frozen.retain(|&leaf| !function.info(leaf).well_defined);
            let edit = Edit { frozen, ..Edit::new(root, Replacement::Term(term)) };
            Change::new(edit, share(self.before), share(self.after)).made_by(names)
        };
        roots.iter().zip(&self.graph.results).map(change).collect()
    }

    /// The `needed` nodes over the function's `leaves`, and those of the leaves that they read.
    fn part(&self, needed: &[bool], leaves: &[Id]) -> (Term, Vec<Id>) {
        let whole = &self.graph.term;
        let (mut term, mut read, mut copies) =
            (Term::default(), Vec::new(), vec![Id::default(); whole.len()]);
        for (id, node) in whole.iter().filter(|&(id, _)| needed[usize::from(id)]) {
            copies[usize::from(id)] = if node.op == Op::Input {
                read.push(leaves[node.number()]);
                term.push(node.with_number(leaves[node.number()].into()))
            } else {
                term.push_copy(whole, id, |arg| copies[usize::from(arg)])
            };
        }
        (term, read)
    }
}
