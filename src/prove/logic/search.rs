//! Running a formula on numbers: all of them where they are few, and likely ones where they are not.

use fastrand::Rng;

use super::formula::{Expr, Formula, Gate};
use crate::ir::eval::{Bits, Concrete, float_from_f64};
use crate::ir::semantics::{Domain, Primitive};
use crate::ir::{Type, int_max, int_min, low_bits};

/// A gate's value, if those of its operands that are known settle it.
#[inline(always)]
pub(super) fn compute(
    numbers: &Concrete,
    gate: Gate,
    width: u32,
    operand: impl Fn(Expr) -> Option<Bits>,
) -> Option<u128> {
    let bits = match gate {
        Gate::Literal(value) => return Some(value),
        Gate::Variable(_) => return None,
        Gate::Primitive(primitive, a, b) => match (operand(a), operand(b)) {
            (Some(a), Some(b)) => numbers.primitive(primitive, a, b),
            (Some(one), None) | (None, Some(one)) => match primitive {
                Primitive::And if one.value == 0 => one,
                Primitive::Or if one.value == low_bits(width) => one,
                _ => return None,
            },
            (None, None) => return None,
        },
        Gate::Choose(condition, a, b) => operand(if operand(condition)?.value == 1 { a } else { b })?,
        Gate::Slice(a, low) => numbers.literal(width, operand(a)?.value >> low),
        Gate::Concat(high, low) => {
            let low = operand(low)?;
            Bits { value: operand(high)?.value << low.width | low.value, width }
        }
        Gate::SignExtend(a) => numbers.resize(operand(a)?, width, true),
        Gate::Float(op, from, to, [a, b]) => numbers.float(op, from, to, &[operand(a)?, operand(b)?]),
    };
    Some(bits.value)
}

/// Bits of the kinds at which rules break: ends of ranges, masks, shift amounts and round floats.
pub fn interesting_bits(rng: &mut Rng, width: u32) -> u128 {
    let place = rng.u32(0..width);
    let bits = match rng.u8(0..12) {
        0 | 1 => rng.u128(0..4),
        2 | 3 => place.into(),
        4 => u128::from(width) - rng.u128(0..2),
        5 => int_min(width) + rng.u128(0..2),
        6 => 1 << place,
        7 => low_bits(place),
        8 => low_bits(place) << rng.u32(0..width),
        9 if matches!(width, 16 | 32 | 64) => {
            let value = [0.5, 1.0, 2.0, 3.0, f64::INFINITY, f64::NAN][rng.usize(0..6)];
            return float_from_f64(Type::float(width), value) | rng.u128(0..2) << (width - 1);
        }
        _ => rng.u128(..),
    };
    (if rng.u8(0..5) == 0 { !bits } else { bits }) & low_bits(width)
}

/// Values for the variables of a formula. Those that it does not name are zero.
#[derive(Clone, Debug, Default)]
pub struct Model(pub(super) Vec<(Expr, u128)>);

impl Model {
    /// The value of each expression of `formula`.
    pub fn values(&self, formula: &Formula) -> impl Fn(Expr) -> Bits + use<> {
        let everything: Vec<Expr> = (0..formula.gates.borrow().len() as u32).map(Expr).collect();
        let mut machine = Machine::new(formula, &everything);
        machine.run_on(self);
        move |expr| machine.slots[expr.index()].bits
    }
}

#[derive(Clone, Copy)]
struct Slot {
    bits: Bits,
    is_known: bool,
}

/// Part of a formula, ready to run. Its goal is its last gate.
pub(super) struct Machine {
    steps: Vec<(Expr, Gate)>,
    pub variables: Vec<Expr>,
    slots: Vec<Slot>,
    goal: Expr,
}

/// An exhaustive search that ran out of steps.
pub(super) struct Unfinished;

impl Machine {
    pub fn new(formula: &Formula, cone: &[Expr]) -> Machine {
        let gates = formula.gates.borrow();
        let slot = |&(gate, width): &(Gate, u32)| {
            let value = if let Gate::Literal(value) = gate { value } else { 0 };
            Slot { bits: Bits { value, width }, is_known: true }
        };
        let (slots, goal) = (gates.iter().map(slot).collect(), cone[cone.len() - 1]);
        let mut machine = Machine { steps: Vec::new(), variables: Vec::new(), slots, goal };
        for &expr in cone {
            match gates[expr.index()].0 {
                Gate::Literal(_) => {}
                Gate::Variable(_) => machine.variables.push(expr),
                gate => machine.steps.push((expr, gate)),
            }
        }
        machine
    }

    fn width(&self, expr: Expr) -> u32 {
        self.slots[expr.index()].bits.width
    }

    /// About how many bits there are to search. Single bits are mostly poison and flags, which
    /// settle many cases at once.
    pub fn search_bits(&self) -> u32 {
        let widths = self.variables.iter().map(|&variable| self.width(variable));
        widths.clone().sum::<u32>() - widths.filter(|&width| width == 1).count().min(6) as u32 / 2
    }

    fn set(&mut self, expr: Expr, value: Option<u128>) {
        let slot = &mut self.slots[expr.index()];
        (slot.bits.value, slot.is_known) = (value.unwrap_or(0), value.is_some());
    }

    /// Runs the steps from `first` on, and tells whether the goal is met if that is settled.
    fn run(&mut self, first: usize) -> Option<bool> {
        let (numbers, slots) = (Concrete::default(), &mut self.slots[..]);
        for &(expr, gate) in &self.steps[first..] {
            let value = compute(&numbers, gate, slots[expr.index()].bits.width, |operand| {
                let slot = &slots[operand.index()];
                if slot.is_known { Some(slot.bits) } else { None }
            });
            let slot = &mut slots[expr.index()];
            (slot.bits.value, slot.is_known) = (value.unwrap_or(0), value.is_some());
        }
        let goal = slots[self.goal.index()];
        goal.is_known.then_some(goal.bits.value == 1)
    }

    /// Whether `model` meets the goal.
    pub fn run_on(&mut self, model: &Model) -> bool {
        (0..self.variables.len()).for_each(|index| self.set(self.variables[index], Some(0)));
        model.0.iter().for_each(|&(variable, value)| self.set(variable, Some(value)));
        self.run(0) == Some(true)
    }

    /// Tries every value of every variable, skipping those that earlier variables make pointless.
    pub fn exhaust(&mut self, mut steps_left: u64) -> Result<Option<Model>, Unfinished> {
        let mut order = self.variables.clone();
        order.sort_by_key(|&variable| self.width(variable) > 1);
        // Each gate is run again only when the last variable that it depends on may have changed.
        let mut depths = vec![0; self.slots.len()];
        for (depth, &variable) in order.iter().enumerate() {
            depths[variable.index()] = depth;
            self.set(variable, None);
        }
        for &(expr, gate) in &self.steps {
            depths[expr.index()] = gate.operands().iter().map(|arg| depths[arg.index()]).max().unwrap_or(0);
        }
        self.steps.sort_by_key(|(expr, _)| depths[expr.index()]);
        let first_step = |depth| self.steps.partition_point(|(expr, _)| depths[expr.index()] < depth);
        let levels: Vec<_> =
            order.iter().enumerate().map(|(depth, &variable)| (variable, first_step(depth))).collect();
        let found = self.run(0).map_or_else(|| self.descend(&levels, &mut steps_left), Ok)?;
        Ok(found
            .then(|| Model(order.iter().map(|&expr| (expr, self.slots[expr.index()].bits.value)).collect())))
    }

    fn descend(&mut self, levels: &[(Expr, usize)], steps_left: &mut u64) -> Result<bool, Unfinished> {
        let (variable, first) = levels[0];
        for value in 0..=low_bits(self.width(variable)) {
            *steps_left = steps_left.checked_sub((1 + self.steps.len() - first) as u64).ok_or(Unfinished)?;
            self.set(variable, Some(value));
            if self.run(first).map_or_else(|| self.descend(&levels[1..], steps_left), Ok)? {
                return Ok(true);
            }
        }
        self.set(variable, None);
        Ok(false)
    }

    /// Tries `count` likely models, the same ones each time.
    pub fn sample(&mut self, count: usize) -> Option<Model> {
        let mut rng = Rng::with_seed(self.slots.len() as u64 + u64::from(self.search_bits()));
        let mut model = Model(self.variables.iter().map(|&variable| (variable, 0)).collect());
        for _ in 0..count {
            for index in 0..model.0.len() {
                let width = self.width(model.0[index].0);
                let (other, related) = model.0[rng.usize(0..=index)];
                let value = match rng.u8(0..16) {
                    choice if width == 1 => u128::from(choice < 4),
                    _ if self.width(other) != width => interesting_bits(&mut rng, width),
                    0 | 1 => related,
                    2 => related.wrapping_add(1),
                    3 => related.wrapping_neg(),
                    4 => !related,
                    5 => related ^ !int_max(width),
                    _ => interesting_bits(&mut rng, width),
                };
                model.0[index].1 = value & low_bits(width);
            }
            if self.run_on(&model) {
                return Some(model);
            }
        }
        None
    }

    /// Moves each value toward zero for as long as the goal stays met.
    pub fn shrink(&mut self, mut model: Model) -> Model {
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for index in 0..model.0.len() {
                let (variable, value) = model.0[index];
                let cleared = (0..self.width(variable)).rev().map(|bit| value & !(1 << bit));
                let mut smaller =
                    [0, 1, 2, value / 2].into_iter().chain(cleared).filter(|&other| other < value);
                let found = smaller.find(|&other| {
                    model.0[index].1 = other;
                    self.run_on(&model)
                });
                model.0[index].1 = found.unwrap_or(value);
                improved |= found.is_some();
            }
        }
        model
    }
}
