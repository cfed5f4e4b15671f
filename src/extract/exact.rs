//! Exact extraction: states the e-graph as a covering problem, and builds the term of its cheapest cover.
//!
//! An operation is priced with its operands' greedy terms. Together with an operand that it fuses with,
//! it is one more way to compute its class, as a tile is in instruction selection.

use rustc_hash::FxHashMap;

use super::Extractor;
use super::choice::Source;
use super::cover::{self, Goals, Way};
use super::division::Divisions;
use crate::engine::Member;
use crate::ir::{Id, Node};
use crate::region::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Goal {
    Class(Id),
    /// The problem's own node, with its own operands.
    Kept(Id),
}

/// A fresh instruction for the member at this place in the graph, or the problem's own.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instruction {
    Fresh(usize),
    Kept(Id),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Plan {
    Same(Goal),
    /// An instruction, and maybe the position of an operand that fuses with it and that operand.
    Run(Instruction, Option<(usize, Instruction)>),
}

pub(super) struct Covering {
    pub goals: Goals<Plan>,
    places: FxHashMap<Goal, usize>,
    order: Vec<Goal>,
}

impl Covering {
    fn place(&mut self, goal: Goal) -> usize {
        *self.places.entry(goal).or_insert_with(|| {
            self.order.push(goal);
            self.order.len() - 1
        })
    }
}

/// A way whose goals have no places yet: its cost, what it needs, and its plan.
type Draft = (i64, Vec<Goal>, Plan);

/// Lists the ways to meet each goal.
struct Lister<'e, 'a> {
    extractor: &'e mut Extractor<'a>,
    divisions: Divisions<'a>,
    /// For each member that has been asked for, a choice with the greedy operands if it may be built.
    samples: FxHashMap<usize, Option<Id>>,
}

impl Lister<'_, '_> {
    fn sample(&mut self, instruction: Instruction) -> Option<Id> {
        let index = match instruction {
            Instruction::Kept(id) => return Some(id),
            Instruction::Fresh(index) => index,
        };
        let Lister { extractor, divisions, samples } = self;
        *samples.entry(index).or_insert_with(|| {
            let member = &extractor.graph.members()[index];
            let node = extractor.with_best_operands(member)?;
            extractor.push_fresh(member, node, divisions)
        })
    }

    /// The instructions that give the value of `goal` themselves.
    fn instructions(&self, goal: Goal) -> Vec<Instruction> {
        match goal {
            Goal::Kept(id) => vec![Instruction::Kept(id)],
            Goal::Class(class) => {
                let fresh = self.extractor.graph.member_range(class).map(Instruction::Fresh);
                self.extractor.kept_in(class).map(Instruction::Kept).chain(fresh).collect()
            }
        }
    }

    fn ways(&mut self, goal: Goal) -> Vec<Draft> {
        let (graph, mut ways) = (self.extractor.graph, Vec::new());
        let same = |other| (0, vec![other], Plan::Same(other));
        for instruction in self.instructions(goal) {
            match (goal, instruction) {
                (Goal::Class(_), Instruction::Kept(id)) => ways.push(same(Goal::Kept(id))),
                _ => self.add_runs(instruction, &mut ways),
            }
        }
        if let Goal::Class(class) = goal {
            ways.extend(graph.refinements(class).iter().map(|&other| same(Goal::Class(other))));
        }
        ways
    }

    /// Adds the way of `instruction` alone, and one for each operand that it may fuse with.
    fn add_runs(&mut self, instruction: Instruction, ways: &mut Vec<Draft>) {
        let Some(sample) = self.sample(instruction) else { return };
        let is_root = match instruction {
            Instruction::Kept(id) => id == self.extractor.lowered.problem.root,
            Instruction::Fresh(index) => self.extractor.is_root(&self.extractor.graph.members()[index]),
        };
        let (alone, needs) =
            (self.extractor.choices.cost_with(sample, is_root, None), self.extractor.operands(instruction));
        ways.push((alone, needs.clone(), Plan::Run(instruction, None)));
        for (position, &need) in needs.iter().enumerate() {
            if self.extractor.choices.costs.counts_ir() || self.extractor.free_choice(need).is_some() {
                continue;
            }
            for inner in self.instructions(need) {
                let Some(operand) = self.sample(inner) else { continue };
                let choices = &self.extractor.choices;
                let fused = choices.cost_with(sample, is_root, Some((position, operand)));
                if fused < alone {
                    let mut needs = needs.clone();
                    needs.splice(position..=position, self.extractor.operands(inner));
                    let cost = fused + choices.cost_with(operand, false, None);
                    ways.push((cost, needs, Plan::Run(instruction, Some((position, inner)))));
                }
            }
        }
    }
}

impl Extractor<'_> {
    /// Gives the root the term of the cheapest cover found in `steps`, if that beats the greedy term.
    pub(super) fn search_exactly(&mut self, steps: usize) -> bool {
        let root = self.graph.find(self.lowered.root());
        let bound = self.best(root).map_or(0, |greedy| self.choices.exact_cost(greedy));
        if bound == 0 {
            return false;
        }
        let covering = self.covering();
        let (Some(cover), _) = cover::cheapest(&covering.goals, bound.into(), steps) else { return false };
        let plan = |goal: Goal| {
            let place = covering.places[&goal];
            cover[place].map(|way| covering.goals[place][way].label)
        };
        let divisions = Divisions::new(self.lowered.problem);
        let built = self.build(Goal::Class(root), &plan, &divisions, &mut FxHashMap::default());
        let better = built.filter(|&choice| self.choices.exact_cost(choice) < bound);
        if better.is_some() {
            self.best[usize::from(root)] = better;
        }
        better.is_some()
    }

    pub(super) fn covering(&mut self) -> Covering {
        let mut covering = Covering { goals: Vec::new(), places: FxHashMap::default(), order: Vec::new() };
        covering.place(Goal::Class(self.graph.find(self.lowered.root())));
        let divisions = Divisions::new(self.lowered.problem);
        let mut lister = Lister { extractor: self, divisions, samples: FxHashMap::default() };
        while let Some(&goal) = covering.order.get(covering.goals.len()) {
            let ways = lister.ways(goal);
            let way = |(cost, mut needs, label): Draft| {
                needs.retain(|&need| lister.extractor.free_choice(need).is_none());
                let needs = needs.into_iter().map(|need| covering.place(need)).collect();
                Way { cost: cost.max(0) as u64, needs, label }
            };
            let ways = ways.into_iter().map(way).collect();
            covering.goals.push(ways);
        }
        covering
    }

    fn kept_in(&self, class: Id) -> impl Iterator<Item = Id> {
        let problem = self.lowered.problem;
        let is_kept =
            move |&id: &Id| problem.role(id) != Role::Part && self.graph.find(self.lowered.id(id)) == class;
        (0..problem.term.len()).map(Id::from).filter(is_kept)
    }

    fn free_choice(&self, goal: Goal) -> Option<Id> {
        let choice = match goal {
            Goal::Class(class) => self.best(class),
            Goal::Kept(id) => Some(id),
        };
        choice.filter(|&choice| self.choices.paid_for(choice).next().is_none())
    }

    fn operands(&self, instruction: Instruction) -> Vec<Goal> {
        match instruction {
            Instruction::Kept(id) => self.choices[id].node.args().iter().copied().map(Goal::Kept).collect(),
            Instruction::Fresh(index) => {
                self.graph.members()[index].node.args().iter().copied().map(Goal::Class).collect()
            }
        }
    }

    /// `None` for a division that is not safe with these operands.
    fn push_fresh(&mut self, member: &Member, node: Node, divisions: &Divisions<'_>) -> Option<Id> {
        let source = Source::Fresh { member: member.id, proven: member.proven };
        (!node.op.can_trap() || divisions.is_safe(&node, &self.choices))
            .then(|| self.choices.push(self.choices.priced(node, source, self.is_root(member))))
    }

    fn build(
        &mut self,
        goal: Goal,
        plan: &dyn Fn(Goal) -> Option<Plan>,
        divisions: &Divisions<'_>,
        built: &mut FxHashMap<Goal, Id>,
    ) -> Option<Id> {
        if let Some(choice) = self.free_choice(goal).or_else(|| built.get(&goal).copied()) {
            return Some(choice);
        }
        let choice = match plan(goal)? {
            Plan::Same(other) => self.build(other, plan, divisions, built)?,
            Plan::Run(instruction, fused) => {
                self.run(instruction, fused, divisions, &mut |this, operand| {
                    this.build(operand, plan, divisions, built)
                })?
            }
        };
        built.insert(goal, choice);
        Some(choice)
    }

    fn run(
        &mut self,
        instruction: Instruction,
        fused: Option<(usize, Instruction)>,
        divisions: &Divisions<'_>,
        build: &mut dyn FnMut(&mut Self, Goal) -> Option<Id>,
    ) -> Option<Id> {
        let member = match instruction {
            Instruction::Kept(id) => return Some(id),
            Instruction::Fresh(index) => &self.graph.members()[index],
        };
        let mut node = member.node;
        for (position, arg) in node.args_mut().iter_mut().enumerate() {
            *arg = match fused {
                Some((at, inner)) if at == position => self.run(inner, None, divisions, build)?,
                _ => build(self, Goal::Class(*arg))?,
            };
        }
        self.push_fresh(member, node, divisions)
    }
}
