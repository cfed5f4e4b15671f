//! From a left side that has the right shape to a rewrite: flags, types, constants, then the right side.

use super::graph::{Graph, Reason};
use super::history::Note;
use crate::ir::{Constant, Flags, Id, Node, Op, eval};
use crate::rules::tree::Test;
use crate::rules::{Binds, Guard, MAX_SLOTS, Pattern, PatternId, Relation, Rule, Types, resize_op};

/// What the matcher found for each slot of a left side.
#[derive(Clone, Copy)]
pub struct Match {
    pub classes: [Id; MAX_SLOTS],
    /// For the slots that are operations, places in [`Graph::members`].
    pub members: [u32; MAX_SLOTS],
    /// The left side refines the root, and may not equal it.
    pub is_weak: bool,
    /// The most behind any of the members.
    pub detours: u8,
}

/// What stopped a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The left side does not fit at this slot.
    Shape(usize),
    /// The node in this slot lacks a flag.
    Flags(usize),
    Types,
    /// This slot holds another constant than the rule wants.
    Constant(usize),
    /// By its place in `Rule::guards`.
    Guard(usize),
    /// It moves bits between lanes, in a region that is reasoned about lane by lane.
    Lanes,
    /// A constant on the right has no single value.
    Folding,
    Budget,
}

/// A rule with values for its variables.
pub struct Binding<'a> {
    pub rule: &'a Rule,
    pub types: Types,
    pub classes: [Id; MAX_SLOTS],
    /// The flags that `*` stands for.
    inherited: Flags,
    is_weak: bool,
}

impl<'a> Binding<'a> {
    pub fn new(graph: &Graph, rule: &'a Rule, found: &Match) -> Result<Binding<'a>, Obstacle> {
        let (inherited, drops_flags) = match_flags(graph, rule, found)?;
        let types = match_types(graph, rule, found).ok_or(Obstacle::Types)?;
        let is_weak = found.is_weak || drops_flags;
        let mut binding = Binding { rule, types, classes: found.classes, inherited, is_weak };
        // Most matches fail a guard, so the right side waits.
        let [left, right] = [rule.left, rule.right].map(|root| usize::from(root) + 1);
        let constants = (0..left).filter(|&id| rule.patterns.nodes[id].is_constant());
        binding.check_nodes(graph, constants.chain(right..rule.patterns.nodes.len()))?;
        binding.match_constants(graph)?;
        binding.check_guards(graph)?;
        binding.check_nodes(graph, left..right)?;
        Ok(binding)
    }

    /// Adds the right side, and ties it to node `root`. Gives whether that is news.
    pub fn apply(
        &self,
        graph: &mut Graph,
        root: Id,
        reason: Reason,
        may_grow: bool,
    ) -> Result<bool, Obstacle> {
        let is_defined = graph.class(graph.find(root)).is_defined;
        let right = self.build(graph, self.rule.right, is_defined, may_grow)?;
        Ok(match self.rule.relation {
            Relation::Exact if !self.is_weak => graph.unite(root, right, reason),
            _ => graph.refine(root, right, reason),
        })
    }

    /// Adds what the step that `apply` just made rests on.
    pub fn annotate_last_step(&self, graph: &mut Graph, found: &Match, with_variables: bool) {
        let (rule, step) = (self.rule, graph.steps.len() - 1);
        let operations = (1..rule.slots.len()).filter(|&slot| matches!(rule.test(slot), Test::Op(_)));
        let mut premises = operations.map(|slot| graph.members()[found.members[slot] as usize].id);
        graph.steps[step].premises = [premises.next(), premises.next()];
        if with_variables {
            let variables = rule.variable_slots.iter().map(|&slot| self.classes[usize::from(slot)]);
            graph.notes.push((step, Note::Bound(variables.collect())));
        }
    }

    pub fn class_of(&self, variable: u16) -> Id {
        self.classes[usize::from(self.rule.variable_slots[usize::from(variable)])]
    }

    /// A rule is proved only at the types where all of it is valid IR.
    fn check_nodes(&self, graph: &Graph, ids: impl Iterator<Item = usize>) -> Result<(), Obstacle> {
        let patterns = &self.rule.patterns;
        for id in ids {
            let node = &patterns.nodes[id];
            let Pattern::Apply { op, args, .. } = node.pattern else { continue };
            if !patterns.is_well_typed(id as PatternId, &self.types) {
                return Err(Obstacle::Types);
            }
            if !node.is_constant()
                && !graph.allows(op, self.types.of(node), self.types.of(&patterns[args[0]]))
            {
                return Err(Obstacle::Lanes);
            }
        }
        Ok(())
    }

    fn match_constants(&mut self, graph: &Graph) -> Result<(), Obstacle> {
        for (slot, &id) in self.rule.slots.iter().enumerate() {
            let (pattern, class) = (&self.rule.patterns[id], self.classes[slot]);
            let Some(found) = graph.constant(class).filter(|_| pattern.is_constant()) else { continue };
            self.is_weak |= !graph.class(class).is_constant;
            if let Pattern::Variable(variable) = pattern.pattern
                && usize::from(self.rule.variable_slots[usize::from(variable)]) == slot
            {
                self.is_weak |= pattern.depends_on == Binds::Constant && found.has_poison();
                continue;
            }
            let is_literal = matches!(pattern.pattern, Pattern::Literal(_));
            let wanted = if is_literal { self.constant(graph, id) } else { self.strict_constant(graph, id) };
            let wanted = wanted.ok_or(Obstacle::Constant(slot))?;
            if *found != wanted {
                let fills = !found.is_uniform()
                    && found.lanes().zip(wanted.lanes()).all(|(a, b)| a.is_none() || a == b);
                fills.then_some(()).ok_or(Obstacle::Constant(slot))?;
                self.is_weak = true;
            }
        }
        Ok(())
    }

    fn check_guards(&mut self, graph: &Graph) -> Result<(), Obstacle> {
        // These come first, because they may bind a variable anew, to a refinement that is defined.
        for (index, guard) in self.rule.guards.iter().enumerate() {
            if let Guard::Defined(id) = *guard
                && let Pattern::Variable(variable) = self.rule.patterns[id].pattern
                && !graph.class(self.class_of(variable)).is_defined
            {
                let mut refinements = graph.refinements(self.class_of(variable)).iter();
                let defined = refinements.find(|&&other| graph.class(other).is_defined);
                let slot = self.rule.variable_slots[usize::from(variable)];
                self.classes[usize::from(slot)] = *defined.ok_or(Obstacle::Guard(index))?;
                self.is_weak = true;
            }
        }
        let fails =
            |guard: &Guard| matches!(*guard, Guard::Holds(condition) if !self.holds(graph, condition));
        self.rule.guards.iter().position(fails).map_or(Ok(()), |index| Err(Obstacle::Guard(index)))
    }

    /// As [`Binding::constant`], but what comes from `#c` variables alone must not be poison.
    pub fn strict_constant(&self, graph: &Graph, id: PatternId) -> Option<Constant> {
        let may_be_poison = self.rule.patterns[id].depends_on == Binds::Mask;
        self.constant(graph, id).filter(|constant| may_be_poison || !constant.has_poison())
    }

    /// The value of a term without `?` variables.
    pub fn constant(&self, graph: &Graph, id: PatternId) -> Option<Constant> {
        let node = &self.rule.patterns[id];
        let ty = self.types.of(node);
        let fold = |op, flags, args: &[&Constant]| eval::fold(op, flags, ty, args, graph.endian);
        match node.pattern {
            Pattern::Variable(variable) => {
                let constant = graph.constant(self.class_of(variable))?;
                let fills = node.depends_on == Binds::Constant && constant.has_poison();
                Some(if fills { constant.filled() } else { constant.clone() })
            }
            Pattern::Literal(ref literal) => Some(literal.value(ty, &self.types)),
            Pattern::Apply { op, flags, args, .. } => {
                let arg = |position: usize| self.constant(graph, args[position]);
                match op.arity() {
                    1 => fold(op, flags, &[&arg(0)?]),
                    2 => fold(op, flags, &[&arg(0)?, &arg(1)?]),
                    _ => fold(op, flags, &[&arg(0)?, &arg(1)?, &arg(2)?]),
                }
            }
            Pattern::Resize { signed, arg } => {
                let operand = self.constant(graph, arg)?;
                match resize_op(signed, operand.ty(), ty) {
                    Some(op) => fold(op, Flags::NONE, &[&operand]),
                    None => Some(operand),
                }
            }
        }
    }

    /// The operation that a term with `?` variables applies at these types, or `None` for an idle resize.
    pub fn operation(&self, id: PatternId) -> Option<(Op, Flags)> {
        let node = &self.rule.patterns[id];
        let ty = self.types.of(node);
        match node.pattern {
            Pattern::Apply { op, flags, inherits: true, .. } => {
                Some((op, flags | self.inherited & op.allowed_flags(ty)))
            }
            Pattern::Apply { op, flags, .. } => Some((op, flags)),
            Pattern::Resize { signed, arg } => {
                resize_op(signed, self.types.of(&self.rule.patterns[arg]), ty).map(|op| (op, Flags::NONE))
            }
            Pattern::Variable(_) | Pattern::Literal(_) => None,
        }
    }

    fn build(
        &self,
        graph: &mut Graph,
        id: PatternId,
        is_defined: bool,
        may_grow: bool,
    ) -> Result<Id, Obstacle> {
        let pattern = &self.rule.patterns[id];
        if pattern.is_constant() {
            let constant = self.constant(graph, id).ok_or(Obstacle::Folding)?;
            return Ok(graph.add_constant(constant));
        }
        if let Pattern::Variable(variable) = pattern.pattern {
            return Ok(self.class_of(variable));
        }
        let Some((op, flags)) = self.operation(id) else {
            return self.build(graph, pattern.args()[0], is_defined, may_grow);
        };
        let mut args = [Id::default(); 3];
        for (position, &arg) in pattern.args().iter().enumerate() {
            args[position] =
                self.build(graph, arg, is_defined && op.propagates_poison(position), may_grow)?;
        }
        let node = Node::new(op, self.types.of(pattern), &args[..op.arity()]);
        if !may_grow {
            // Without its flags the node is still a refinement, but only an equal will do for a union.
            return graph
                .lookup(node.with_flags(if is_defined { Flags::NONE } else { flags }))
                .ok_or(Obstacle::Budget);
        }
        Ok(graph.add(node.with_flags(flags), is_defined))
    }
}

/// The flags that `*` stands for, and whether some node has flags that the rule overlooks.
fn match_flags(graph: &Graph, rule: &Rule, found: &Match) -> Result<(Flags, bool), Obstacle> {
    let operations = || {
        rule.slots.iter().enumerate().filter_map(|(slot, &id)| match rule.patterns[id].pattern {
            Pattern::Apply { flags, inherits, .. } if !rule.patterns[id].is_constant() => {
                Some((slot, flags, inherits, &graph.members()[found.members[slot] as usize]))
            }
            _ => None,
        })
    };
    let (mut offered, mut lacking, mut declared) = (Flags::NONE, Flags::NONE, Flags::NONE);
    for (slot, flags, inherits, member) in operations() {
        if !member.flags().contains(flags) {
            return Err(Obstacle::Flags(slot));
        }
        declared |= member.node.flags;
        if inherits {
            offered |= member.flags();
            lacking |= member.node.op.allowed_flags(member.node.ty) - member.flags();
        }
    }
    let inherited = offered - lacking;
    let drops = !declared.is_empty()
        && operations().any(|(_, flags, inherits, member)| {
            !(flags | member.proven | if inherits { inherited } else { Flags::NONE })
                .contains(member.node.flags)
        });
    Ok((inherited, drops))
}

fn match_types(graph: &Graph, rule: &Rule, found: &Match) -> Option<Types> {
    let mut types = rule.patterns.fixed_types(graph.endian);
    let (mut set_scalars, mut set_lanes) = (0u64, 0u64);
    for (&id, &class) in rule.slots.iter().zip(&found.classes) {
        let (node, ty) = (&rule.patterns[id], graph.class(class).ty);
        let scalar = std::mem::replace(&mut types.scalars[usize::from(node.scalar)], ty.scalar());
        let lanes = std::mem::replace(&mut types.lanes[usize::from(node.lanes)], ty.lanes);
        if set_scalars >> node.scalar & 1 == 1 && scalar != ty.scalar()
            || set_lanes >> node.lanes & 1 == 1 && lanes != ty.lanes
        {
            return None;
        }
        set_scalars |= 1 << node.scalar;
        set_lanes |= 1 << node.lanes;
    }
    rule.patterns.admits(&mut types, |scalar| set_scalars >> scalar & 1 == 1).then_some(types)
}
