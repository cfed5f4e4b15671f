//! What a rule claims at fixed types, as a formula.

use smallvec::SmallVec;

use crate::ir::semantics::{self, Domain, Step};
use crate::ir::{Constant, Endian, Flags, Id, Op};
use crate::prove::logic::{Expr, Formula, Outcome, Value};
use crate::rules::{Binds, Instance, Relation, Rule, Types};

pub(super) struct Claim {
    pub instance: Instance,
    pub endian: Endian,
    pub formula: Formula,
    /// One for each node of the instance.
    pub values: Vec<Value>,
    /// The flags of the `*` nodes.
    pub inherited: Expr,
    /// The guards hold.
    pub applies: Expr,
    /// The right side is an allowed outcome of the left.
    pub refines: Expr,
    /// The rule applies, and what it says is false.
    pub fails: Expr,
}

/// Any set of `flags`, as their bits.
fn any_flags(formula: &Formula, flags: Flags) -> Expr {
    let mut bits: Vec<Expr> = (0..u16::BITS)
        .map(|bit| if flags.bits() >> bit & 1 == 1 { formula.variable(1) } else { formula.truth(false) })
        .collect();
    let [inbounds, nusw] = [Flags::INBOUNDS, Flags::NUSW].map(|flag| flag.bits().trailing_zeros() as usize);
    bits[nusw] = formula.or(bits[nusw], bits[inbounds]);
    bits[1..].iter().fold(bits[0], |below, &bit| formula.concat(bit, below))
}

impl Claim {
    pub fn new(rule: &Rule, relation: Relation, types: &Types) -> Option<Claim> {
        let (instance, f) = (rule.instance(types)?, Formula::default());
        let term = &instance.term;
        let [on_left, on_right] = [instance.left, instance.right].map(|side| term.cone([side]));
        let inheritable = |id: Id| term[id].op.allowed_flags(term[id].ty) - (Flags::LOOSE - Flags::NSZ);
        let lenders = instance.inheriting.iter().filter(|&&id| on_left[usize::from(id)]);
        let inherited = any_flags(&f, lenders.map(|&id| inheritable(id)).collect());

        // Constants are made first, so that a search meets their guards early.
        let mut inputs: Vec<_> = term.iter().filter(|(_, node)| node.op == Op::Input).collect();
        inputs.sort_by_key(|(_, node)| rule.patterns.variables[node.number()].binds);
        let mut values: Vec<Option<Value>> = vec![None; term.len()];
        for (id, node) in inputs {
            let is_null = node.ty.is_ptr() && rule.patterns.variables[node.number()].binds != Binds::Value;
            let mut value = f.any_value(node.ty, !instance.defined.contains(&id));
            if is_null {
                let null = f.literal(node.ty.width(), 0);
                value.lanes.iter_mut().for_each(|lane| *lane = semantics::plain_lane(&f, null, lane.poison));
            }
            values[usize::from(id)] = Some(value);
        }

        let (inputs, mut values, mut choices) = (values, Vec::new(), Vec::new());
        for ((id, node), input) in term.iter().zip(inputs) {
            let constant = |constant: &Constant| semantics::constant(&f, constant);
            let value = input.or_else(|| term.constant(id).map(constant)).unwrap_or_else(|| {
                let mut step = Step::new(node.op, node.ty, node.flags, types.endian);
                if instance.inheriting.contains(&id) {
                    step.flags |= inheritable(id);
                    step.flag_switches = Some(f.or(inherited, f.like(inherited, node.flags.bits().into())));
                }
                let args: SmallVec<[&Value; 3]> =
                    node.args().iter().map(|&arg| &values[usize::from(arg)]).collect();
                semantics::apply(&f, &step, &args)
            });
            values.push(value);
            choices.push(f.take_choices(node.ty.lane_count()));
        }

        let value = |id: &Id| &values[usize::from(*id)];
        let lanes = instance.conditions.iter().flat_map(|id| &value(id).lanes);
        let guards = lanes.map(|lane| f.or(lane.poison, lane.bits));
        let applies = f.all(guards.chain(instance.defined.iter().map(|id| f.not(f.has_poison(value(id))))));
        let allows = |before: Id, side: &[bool], after: Id| {
            let made = choices.iter().zip(side).filter(|(_, on_side)| **on_side).flat_map(|(made, _)| made);
            let before = Outcome { value: value(&before).clone(), choices: made.copied().collect() };
            f.allows(&before, value(&after), super::cases::is_lanewise(rule))
        };
        let refines = allows(instance.left, &on_left, instance.right);
        let holds = match relation {
            Relation::Refines => refines,
            Relation::Exact => f.and(refines, allows(instance.right, &on_right, instance.left)),
        };
        let fails = f.and(applies, f.not(holds));
        Some(Claim { instance, endian: types.endian, formula: f, values, inherited, applies, refines, fails })
    }
}
