//! Code that rules match: their left sides, and the examples in their files.

use super::{Generator, Operand};
use crate::ir::eval::{Concrete, constant_of, evaluate, value_of};
use crate::ir::{Constant, Flags, Id, Kind, Op, Term, Type};
use crate::prove::{Menu, TypeSpace};
use crate::rules::{Binds, Instance, Rule, RuleSet, Terms, Types};

/// How many times constants are drawn, in search of some that a rule's guards accept.
const ATTEMPTS: usize = 16;

pub struct Seeds<'a> {
    rules: Vec<(&'a Rule, TypeSpace<'a>)>,
    examples: Vec<Terms>,
}

impl<'a> Seeds<'a> {
    /// From the rules that are not built in, or from all if they all are.
    pub fn new(set: &'a RuleSet) -> Seeds<'a> {
        let rules = set.rules.iter().filter(|rule| set.is_in_focus(set.family(rule).span.source as usize));
        let sources = (0..set.sources.len()).filter(|&source| set.is_in_focus(source));
        let examples = sources.flat_map(|source| set.examples(source));
        Seeds {
            rules: rules.map(|rule| (rule, TypeSpace::new(rule))).collect(),
            examples: examples.flatten().map(|example| example.terms).collect(),
        }
    }
}

/// A term to write out, with the nodes that are to be written as constants.
struct Template<'a> {
    term: &'a Term,
    constants: Vec<Option<Constant>>,
    inheriting: &'a [Id],
    written: Vec<Option<Operand>>,
}

impl<'a> Template<'a> {
    fn new(term: &'a Term, inheriting: &'a [Id]) -> Template<'a> {
        let constants = term.iter().map(|(id, _)| term.constant(id).cloned()).collect();
        Template { term, constants, inheriting, written: vec![None; term.len()] }
    }
}

impl Generator<'_> {
    pub(super) fn seed(&mut self) {
        let seeds = self.seeds;
        let planted = match self.one_in(4) {
            true => self
                .rng
                .choice(&seeds.examples)
                .and_then(|terms| self.plant(Template::new(&terms.term, &[]), terms.roots[0], &terms.facts)),
            false => self.rng.choice(&seeds.rules).and_then(|(rule, space)| self.instantiate(rule, space)),
        };
        if planted.is_none() {
            self.instruction();
        }
    }

    fn types_for(&mut self, space: &TypeSpace<'_>) -> Option<Types> {
        let mut menu = Menu { scalars: self.scalars.clone(), lanes: self.lanes.clone(), widest: None };
        space.search(&menu, self.rng, 1).pop().or_else(|| {
            menu.scalars.extend([2, 4, 8, 16, 32].map(Type::int));
            menu.scalars.extend([Type::float(16), Type::float(32), self.pointer]);
            menu.lanes.extend([2, 4]);
            space.search(&menu, self.rng, 1).pop()
        })
    }

    fn instantiate(&mut self, rule: &Rule, space: &TypeSpace<'_>) -> Option<()> {
        let types = self.types_for(space)?;
        let instance = rule.instance(&types)?;
        let mut template = Template::new(&instance.term, &instance.inheriting);
        // Constants that only just fail a guard are worth trying too.
        let attempts = if self.one_in(8) { 1 } else { ATTEMPTS };
        let values =
            (1..=attempts).find_map(|attempt| self.draw(rule, &instance, &types, attempt == attempts))?;
        for ((id, node), value) in instance.term.iter().zip(values) {
            if instance.folded.contains(&id)
                || node.op == Op::Input && rule.patterns.variables[node.number()].binds != Binds::Value
            {
                template.constants[usize::from(id)] = Some(value);
            }
        }
        self.plant(template, instance.left, &instance.conditions)
    }

    /// Each node's value for some random constants, if the guards accept them or `any` will do.
    fn draw(&mut self, rule: &Rule, instance: &Instance, types: &Types, any: bool) -> Option<Vec<Constant>> {
        let mut inputs = vec![value_of(&Constant::bool(false)); rule.patterns.variables.len()];
        let sources = instance.term.nodes().iter().map(|node| node.ty.lane_count()).max()?;
        for node in instance.term.nodes().iter().filter(|node| node.op == Op::Input) {
            let ty = node.ty;
            inputs[node.number()] = value_of(&match rule.patterns.variables[node.number()].binds {
                // Ones keep most divisions from trapping.
                Binds::Value => Constant::splat(ty, 1),
                Binds::Mask if ty.scalar() == Type::int(32) => {
                    let operands = self.rng.usize(1..=2);
                    self.mask(ty, operands * sources)
                }
                _ => self.constant_from(ty, |generator| generator.bits(ty)),
            });
        }
        let values = evaluate(&Concrete::default(), &instance.term, &inputs, types.endian)?;
        let value = |id: &Id| constant_of(&values[usize::from(*id)]);
        let mut guards = instance.conditions.iter().filter(|id| instance.folded.contains(id));
        let holds = guards.all(|id| value(id).as_splat() == Some(1)) && !value(&instance.left).is_poison();
        (holds || any).then(|| values.iter().map(constant_of).collect())
    }

    fn plant(&mut self, mut template: Template<'_>, root: Id, conditions: &[Id]) -> Option<()> {
        let is_foreign =
            |ty: Type| ty.kind == Kind::NullablePtr || ty.is_ptr() && ty.scalar() != self.pointer;
        let is_unspeakable = |(id, node): (Id, &crate::ir::Node)| {
            let immediate = node.op.immediate().filter(|_| node.op != Op::Shuffle);
            let constant = |id: Id| template.constants[usize::from(id)].as_ref();
            is_foreign(node.ty)
                || node.ty.is_ptr()
                    && constant(id).is_some_and(|pointer| pointer.values().any(|bits| bits != 0))
                || immediate.is_some_and(|at| {
                    constant(node.arg(at)).and_then(Constant::as_splat).is_none_or(|bits| bits > 100)
                })
        };
        if template.term.iter().any(is_unspeakable) {
            return None;
        }
        for &condition in conditions {
            if template.constants[usize::from(condition)].is_none()
                && template.term[condition].ty == Type::BOOL
                && !self.one_in(8)
            {
                let condition = self.write(&mut template, condition);
                let condition = self.used(condition);
                self.rely_on(&condition);
            }
        }
        self.write(&mut template, root);
        Some(())
    }

    fn write(&mut self, template: &mut Template<'_>, id: Id) -> Operand {
        if let Some(operand) = &template.written[usize::from(id)] {
            return operand.clone();
        }
        let node = template.term[id];
        let operand = match template.constants[usize::from(id)].clone() {
            Some(_) if self.one_in(30) => self.operand(node.ty),
            Some(constant) if node.ty.is_vector() && self.one_in(8) => {
                let lanes: Vec<_> = constant.lanes().map(|lane| lane.filter(|_| !self.one_in(3))).collect();
                self.spell(&Constant::from_lanes(node.ty, lanes))
            }
            Some(constant) => self.spell(&constant),
            None if node.op == Op::Input => {
                if self.one_in(2) {
                    self.parameter(node.ty)
                } else {
                    self.variable(node.ty)
                }
            }
            None => {
                let mut args = Vec::new();
                for (position, &arg) in node.args().iter().enumerate() {
                    let is_immediate = node.op.immediate() == Some(position);
                    let operand = if is_immediate {
                        (template.term[arg].ty, String::new())
                    } else {
                        self.write(template, arg)
                    };
                    args.push(self.used(operand));
                }
                let more = if template.inheriting.contains(&id) || self.one_in(2) {
                    self.flags(node.op, node.ty)
                } else {
                    Flags::NONE
                };
                let flags = if self.one_in(12) { more } else { node.flags | more };
                args.rotate_left((node.op.commutes() && self.one_in(2)).into());
                let immediate =
                    node.op.immediate().and_then(|at| template.constants[usize::from(node.arg(at))].as_ref());
                self.emit(node.op, flags, node.ty, &args, immediate)
            }
        };
        template.written[usize::from(id)].insert(operand).clone()
    }
}
