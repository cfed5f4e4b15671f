//! Candidate terms, which share their subterms, and what each costs.

use smallvec::SmallVec;

use super::Extraction;
use crate::cost::{Cost, CostModel, Operand, Operation, Place, UNIT, fusion_savings};
use crate::ir::{Constant, Flags, Id, Node, Op};
use crate::region::{Problem, Role};

/// How a candidate gets its value.
#[derive(Clone, Debug)]
pub enum Source {
    /// The problem's own node with this id, as it stands.
    Kept,
    Constant(Constant),
    /// A new instruction, for the graph's node `member`. It may carry the `proven` flags too.
    Fresh {
        member: Id,
        proven: Flags,
    },
}

impl Source {
    /// `node` with all the flags that it may carry.
    pub(super) fn flagged(&self, node: Node) -> Node {
        match *self {
            Source::Fresh { proven, .. } => node.with_flags(node.flags | proven),
            Source::Kept | Source::Constant(_) => node,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Choice {
    /// Its operands are choices.
    pub node: Node,
    pub source: Source,
    /// Its own cost, less what fusing with its operands saves.
    own: i64,
    /// The choices that have to be paid for to have this one, itself included. Sorted.
    paid: SmallVec<[Id; 8]>,
    pub rank: Rank,
}

/// Lower is better. Between equal costs, fewer changes win.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub cost: i64,
    fresh: usize,
}

impl Rank {
    fn plus(self, other: Rank) -> Rank {
        Rank { cost: self.cost.saturating_add(other.cost), fresh: self.fresh.saturating_add(other.fresh) }
    }
}

/// The candidates so far. The first are the problem's nodes, under their own ids.
pub struct Choices<'a> {
    pub(super) problem: &'a Problem,
    pub(super) costs: &'a dyn CostModel,
    all: Vec<Choice>,
    /// Ranks pay for a subterm at each use.
    as_tree: bool,
}

impl std::ops::Index<Id> for Choices<'_> {
    type Output = Choice;

    fn index(&self, id: Id) -> &Choice {
        &self.all[usize::from(id)]
    }
}

impl<'a> Choices<'a> {
    /// The nodes that `free` marks cost nothing, as the shared ones do.
    pub fn new(
        problem: &'a Problem,
        costs: &'a dyn CostModel,
        free: &[bool],
        extraction: Extraction,
    ) -> Choices<'a> {
        let as_tree = extraction == Extraction::Tree;
        let mut choices =
            Choices { problem, costs, all: Vec::with_capacity(4 * problem.term.len()), as_tree };
        for (id, &node) in problem.term.iter() {
            let is_free = match problem.role(id) {
                Role::Shared => true,
                Role::Expression if !costs.counts_ir() => true,
                _ => free.get(usize::from(id)) == Some(&true),
            };
            let source = problem.term.constant(id).cloned().map_or(Source::Kept, Source::Constant);
            let choice = if is_free {
                Choices::free(node, source)
            } else {
                choices.priced(node, source, id == problem.root)
            };
            choices.push(choice);
        }
        choices
    }

    fn free(node: Node, source: Source) -> Choice {
        Choice { node, source, own: 0, paid: SmallVec::new(), rank: Rank::default() }
    }

    pub fn push(&mut self, choice: Choice) -> Id {
        self.all.push(choice);
        Id::from(self.all.len() - 1)
    }

    pub fn push_constant(&mut self, constant: Constant) -> Id {
        self.push(Choices::free(Node::constant(constant.ty(), 0), Source::Constant(constant)))
    }

    pub fn constant(&self, id: Id) -> Option<&Constant> {
        if let Source::Constant(constant) = &self[id].source { Some(constant) } else { None }
    }

    /// The choice that would be pushed next.
    pub fn priced(&self, node: Node, source: Source, is_root: bool) -> Choice {
        let id = Id::from(self.all.len());
        let own = self.own_cost(id, &node, &source, is_root, |_| true);
        let mut paid: SmallVec<[Id; 8]> = SmallVec::new();
        for &arg in node.args().iter().filter(|&&arg| !self[arg].paid.is_empty()) {
            let needs_merging = !paid.is_empty();
            paid.extend_from_slice(&self[arg].paid);
            if needs_merging {
                paid.sort_unstable();
                paid.dedup();
            }
        }
        let is_fresh = |source: &Source| usize::from(matches!(source, Source::Fresh { .. }));
        let alone = Rank { cost: own, fresh: is_fresh(&source) };
        let rank = if self.as_tree {
            node.args().iter().fold(alone, |rank, &arg| rank.plus(self[arg].rank))
        } else {
            let own = |part: &Choice| Rank { cost: part.own, fresh: is_fresh(&part.source) };
            paid.iter().fold(alone, |rank, &part| rank.plus(own(&self[part])))
        };
        paid.push(id);
        Choice { node, source, own, paid, rank }
    }

    /// The cost of choice `root` as the root, where only a value with one user fuses with it.
    pub fn exact_cost(&self, root: Id) -> Cost {
        let paid = &self[root].paid;
        let uses =
            |id: Id| paid.iter().flat_map(|&user| self[user].node.args()).filter(|&&arg| arg == id).count();
        let own =
            |&id: &Id| self.own_cost(id, &self[id].node, &self[id].source, id == root, |arg| uses(arg) == 1);
        paid.iter().map(own).sum::<i64>().max(0) as Cost
    }

    /// The own cost of choice `id` with nothing fused, or with the choice `fused` as its operand at a position.
    pub fn cost_with(&self, id: Id, is_root: bool, fused: Option<(usize, Id)>) -> i64 {
        let mut node = self[id].node;
        if let Some((position, operand)) = fused {
            node.args_mut()[position] = operand;
        }
        let may_fuse = |arg| fused.is_some_and(|(_, operand)| operand == arg);
        self.own_cost(id, &node, &self[id].source, is_root, may_fuse)
    }

    /// The choices that have to be paid for to have `root`.
    pub fn paid_for(&self, root: Id) -> impl Iterator<Item = &Choice> {
        self[root].paid.iter().map(|&id| &self[id])
    }

    pub fn freeze_cost(&self, input: Id) -> Cost {
        let freeze = Node::new(Op::Freeze, self[input].node.ty, &[input]);
        self.costs.cost(&self.operation(&freeze, &Source::Kept, false))
    }

    fn own_cost(
        &self,
        id: Id,
        node: &Node,
        source: &Source,
        is_root: bool,
        may_fuse: impl Fn(Id) -> bool,
    ) -> i64 {
        let is_part = matches!(source, Source::Kept) && self.problem.role(id) == Role::Part;
        match (self.costs.counts_ir(), node.op) {
            (true, _) if is_part => return 0,
            (true, Op::Hedge) => return UNIT.into(),
            (false, Op::Hedge) => return 0,
            _ => {}
        }
        // A hedge is the instruction of the part below it.
        let root = &self.problem.term[self.problem.root];
        let is_root = is_root || is_part && root.op == Op::Hedge && root.arg(0) == id;
        let operation = self.operation(node, source, is_root);
        let operand = |position: usize| {
            let (arg, hedged) = (node.arg(position), &self[node.arg(position)].node);
            let operand = &self[if hedged.op == Op::Hedge { hedged.arg(0) } else { arg }];
            (!self.costs.counts_ir() && !self[arg].paid.is_empty() && may_fuse(arg))
                .then(|| self.operation(&operand.node, &operand.source, false))
        };
        let saved: Cost = fusion_savings(self.costs, &operation, operand).iter().sum();
        i64::from(self.costs.cost(&operation)) - i64::from(saved)
    }

    fn operation(&self, node: &Node, source: &Source, is_root: bool) -> Operation<'_> {
        let place = if is_root {
            self.problem.place
        } else {
            Place { usage: Default::default(), ..self.problem.place }
        };
        Operation::new(&source.flagged(*node), place, |arg| {
            Operand::new(&self[arg].node, self.constant(arg), |id| self[id].node.ty)
        })
    }
}
