//! Terms under consideration, kept apart from the e-graph until they turn out to be worth adding.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::{Graph, Member};
use crate::ir::{Constant, Flags, Id, Node, Op, Type};

/// A place in [`Steps`]. The first steps are the graph's classes, under their own ids.
pub type StepId = Id;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Step {
    Class { definition: Option<Node>, is_free: bool },
    Constant(Constant),
    Fresh(Node),
}

#[derive(Clone, Copy, Default)]
struct Note {
    cost: Option<usize>,
    /// The last step whose cost included this one.
    counted_in: Option<StepId>,
}

pub struct Steps {
    all: Vec<(Step, Type)>,
    ids: FxHashMap<Step, StepId>,
    notes: Vec<Note>,
}

impl Steps {
    /// With the smallest definition of each class, as `definitions` gives them.
    pub fn new(graph: &Graph, definitions: &[Option<Member>]) -> Steps {
        let step = |(class, member): (usize, &Option<Member>)| {
            let class = graph.class(class.into());
            let definition = member.map(|member| member.node.with_flags(member.flags()));
            (Step::Class { definition, is_free: class.is_shared }, class.ty)
        };
        let all = definitions.iter().enumerate().map(step).collect();
        Steps { all, ids: FxHashMap::default(), notes: Vec::new() }
    }

    /// How a class or a fresh step is computed.
    pub fn definition(&self, step: StepId) -> Option<&Node> {
        match &self.all[usize::from(step)].0 {
            Step::Class { definition, .. } => definition.as_ref(),
            Step::Fresh(node) => Some(node),
            Step::Constant(_) => None,
        }
    }

    pub fn ty(&self, step: StepId) -> Type {
        self.all[usize::from(step)].1
    }

    pub fn is_fresh(&self, step: StepId) -> bool {
        matches!(self.all[usize::from(step)].0, Step::Fresh(_))
    }

    pub fn as_constant(&self, step: StepId) -> Option<&Constant> {
        if let Step::Constant(constant) = &self.all[usize::from(step)].0 { Some(constant) } else { None }
    }

    fn intern(&mut self, step: Step, ty: Type) -> StepId {
        *self.ids.entry(step).or_insert_with_key(|step| {
            self.all.push((step.clone(), ty));
            Id::from(self.all.len() - 1)
        })
    }

    pub fn constant(&mut self, constant: Constant) -> StepId {
        let ty = constant.ty();
        self.intern(Step::Constant(constant), ty)
    }

    pub fn apply(&mut self, op: Op, flags: Flags, ty: Type, args: &[StepId]) -> StepId {
        self.intern(Step::Fresh(Node::new(op, ty, args).with_flags(flags)), ty)
    }

    pub fn bitcast(&mut self, ty: Type, step: StepId) -> StepId {
        let source = match &self.all[usize::from(step)].0 {
            Step::Fresh(node) if node.op == Op::Bitcast => node.arg(0),
            _ => step,
        };
        if self.ty(source) == ty { source } else { self.apply(Op::Bitcast, Flags::NONE, ty, &[source]) }
    }

    /// The instructions that `step` takes, without those that stay in any case.
    pub fn cost(&mut self, step: StepId) -> usize {
        self.notes.resize(self.all.len(), Note::default());
        if let Some(cost) = self.notes[usize::from(step)].cost {
            return cost;
        }
        let (mut cost, mut pending) = (0, SmallVec::<[StepId; 32]>::from_slice(&[step]));
        while let Some(part) = pending.pop() {
            let is_new = self.notes[usize::from(part)].counted_in.replace(step) != Some(step);
            if let Some(node) = self.paid_definition(part).filter(|_| is_new) {
                cost += 1;
                pending.extend_from_slice(node.args());
            }
        }
        *self.notes[usize::from(step)].cost.insert(cost)
    }

    /// The definition of a step that does not stay in any case.
    pub fn paid_definition(&self, step: StepId) -> Option<&Node> {
        self.definition(step)
            .filter(|_| !matches!(self.all[usize::from(step)].0, Step::Class { is_free: true, .. }))
    }

    /// Adds `step` to the graph.
    pub fn emit(&mut self, graph: &mut Graph, step: StepId, emitted: &mut FxHashMap<StepId, Id>) -> Id {
        if let Some(&id) = emitted.get(&step) {
            return id;
        }
        let id = match self.all[usize::from(step)].0.clone() {
            Step::Class { .. } => step,
            Step::Constant(constant) => graph.add_constant(constant),
            Step::Fresh(node) => {
                let node = node.map_args(|arg| self.emit(graph, arg, emitted));
                graph.add(node, false)
            }
        };
        emitted.insert(step, id);
        id
    }
}
