//! Runs a function on one input, with poison, undef and undefined behaviour as LangRef has them.

use fastrand::Rng;
use smallvec::{SmallVec, smallvec};

use super::program::{Action, Attributes, Instruction, Program, Register, Set, Statement};
use crate::ir::eval::{Bits, Concrete, Value};
use crate::ir::semantics::{self, Lane, Step, constant_lane, is_nan};
use crate::ir::{Endian, Op, Type, int_max, int_min, low_bits};
use crate::prove::interesting_bits;

/// A run is cut short after so many blocks.
const MOST_BLOCKS: usize = 40;
/// The most combinations of operands that one instruction is run on.
const MOST_COMBINATIONS: usize = 512;
/// A freeze of poison is tried at every value up to this width.
const ENUMERATED_BITS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Returned,
    Undefined,
    CutShort,
    /// Its sets grew too large to follow.
    Abandoned,
}

/// All that can be seen of a run: the arguments of its calls, then its result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    pub seen: Vec<Set>,
    pub ending: Ending,
}

/// Makes the choices of freezes and of loose floats: at random, or each combination in its turn.
#[derive(Debug, Default)]
pub struct Chooser {
    random: Option<Rng>,
    /// The option taken at each choice, and how many there were.
    path: Vec<(usize, usize)>,
    pub made: usize,
    /// One instruction chose once for each value of an undefined operand, which no real run does.
    pub is_overstated: bool,
    /// Some choice had options that were not offered.
    pub is_partial: bool,
}

impl Chooser {
    pub fn random(rng: Rng) -> Chooser {
        Chooser { random: Some(rng), ..Chooser::default() }
    }

    fn choose(&mut self, options: usize) -> usize {
        if options == 1 {
            return 0;
        }
        self.made += 1;
        if let Some(rng) = &mut self.random {
            return rng.usize(..options);
        }
        if self.path.len() < self.made {
            self.path.push((0, options));
        }
        self.path[self.made - 1].0
    }

    fn any_bits(&mut self, ty: Type) -> u128 {
        if ty.is_int() && ty.width() <= ENUMERATED_BITS {
            return self.choose(1 << ty.width()) as u128;
        }
        self.is_partial = true;
        self.random.as_mut().map_or(0, |rng| interesting_bits(rng, ty.width()))
    }

    /// Moves on to the next combination, if there is one.
    pub fn advance(&mut self) -> bool {
        while self.path.pop_if(|(taken, options)| *taken + 1 == *options).is_some() {}
        self.made = 0;
        self.path.last_mut().map(|(taken, _)| *taken += 1).is_some()
    }
}

pub struct Machine<'a> {
    program: &'a Program,
    registers: Vec<Set>,
}

fn is_poison(lane: &Lane<Bits>) -> bool {
    lane.poison.value == 1
}

/// The bits of a scalar that must be neither undef nor poison.
fn settled(set: &Set) -> Result<u128, Ending> {
    match &set[..] {
        [value] if !value.lanes.iter().any(is_poison) => Ok(value.lanes[0].bits.value),
        _ => Err(Ending::Undefined),
    }
}

fn restrict(mut set: Set, attributes: Attributes) -> Result<Set, Ending> {
    if let Some((start, end)) = attributes.range {
        for lane in set.iter_mut().flat_map(|value| &mut value.lanes) {
            let distance = |bits: u128| bits.wrapping_sub(start) & low_bits(lane.bits.width);
            lane.poison.value |= u128::from(distance(lane.bits.value) >= distance(end));
        }
    }
    if attributes.noundef { settled(&set).map(|_| set) } else { Ok(set) }
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program) -> Machine<'a> {
        Machine { program, registers: program.registers.clone() }
    }

    pub fn run(&mut self, arguments: &[Set], chooser: &mut Chooser) -> Trace {
        let mut seen = Vec::new();
        let ending = self.body(arguments, chooser, &mut seen).unwrap_or_else(|ending| ending);
        Trace { seen, ending }
    }

    fn body(
        &mut self,
        arguments: &[Set],
        chooser: &mut Chooser,
        seen: &mut Vec<Set>,
    ) -> Result<Ending, Ending> {
        for (&(register, _, attributes), argument) in self.program.parameters.iter().zip(arguments) {
            self.registers[register] = restrict(argument.clone(), attributes)?;
        }
        let mut label = 0;
        for _ in 0..MOST_BLOCKS {
            let from = label;
            for statement in &self.program.blocks[from].statements {
                match *statement {
                    Statement::Define(result, ref instruction) => {
                        self.registers[result] =
                            restrict(self.execute(instruction, chooser)?, instruction.attributes)?;
                    }
                    Statement::Assume(condition) if settled(&self.registers[condition])? == 1 => {}
                    Statement::Assume(_) | Statement::Unreachable => return Err(Ending::Undefined),
                    Statement::Observe(value) => seen.push(self.registers[value].clone()),
                    Statement::Return(value) => {
                        seen.extend(value.map(|value| self.registers[value].clone()));
                        return Ok(Ending::Returned);
                    }
                    Statement::Jump(target) => label = target,
                    Statement::Switch(value, default, ref cases) => {
                        let bits = settled(&self.registers[value])?;
                        label = cases
                            .iter()
                            .find(|(case, _)| *case == bits)
                            .map_or(default, |&(_, target)| target);
                    }
                }
            }
            let phis = self.program.blocks[label].phis.iter().filter_map(|(result, incoming)| {
                incoming
                    .iter()
                    .find(|(block, _)| *block == from)
                    .map(|&(_, value)| (*result, self.registers[value].clone()))
            });
            for (result, set) in phis.collect::<Vec<(Register, Set)>>() {
                self.registers[result] = set;
            }
        }
        Ok(Ending::CutShort)
    }

    /// Each use of a value sees any member of its set, whatever other uses see.
    fn execute(&self, instruction: &Instruction, chooser: &mut Chooser) -> Result<Set, Ending> {
        let sets = || instruction.args.iter().map(|&arg| &self.registers[arg]);
        if let Action::Apply(Op::Freeze) = instruction.action {
            let set = &self.registers[instruction.args[0]];
            let mut value = set[chooser.choose(set.len())].clone();
            for lane in value.lanes.iter_mut().filter(|lane| is_poison(lane)) {
                *lane = constant_lane(&Concrete::default(), value.ty, Some(chooser.any_bits(value.ty)));
            }
            return Ok(smallvec![value]);
        }
        let combinations = sets().map(Set::len).fold(1, usize::saturating_mul);
        if combinations > MOST_COMBINATIONS {
            return Err(Ending::Abandoned);
        }
        let mut results = Set::new();
        for mut combination in 0..combinations {
            let mut args = SmallVec::<[&Value; 6]>::new();
            for set in sets() {
                args.push(&set[combination % set.len()]);
                combination /= set.len();
            }
            let mut result = compute(instruction, &args, self.program.endian, chooser)?;
            for lane in result.lanes.iter_mut().filter(|lane| is_poison(lane)) {
                (lane.bits.value, lane.provenance.value) = (0, 0);
            }
            if !results.contains(&result) {
                results.push(result);
            }
            // Each use of an undefined operand could choose anew.
            if combinations > 1
                && matches!(instruction.action, Action::Apply(op) if op.is_loose(instruction.flags))
            {
                (chooser.is_partial, chooser.is_overstated) = (true, true);
            }
        }
        Ok(results)
    }
}

fn compute(
    instruction: &Instruction,
    args: &[&Value],
    endian: Endian,
    chooser: &mut Chooser,
) -> Result<Value, Ending> {
    let (numbers, ty) = (Concrete::default(), instruction.ty);
    let step = |op, ty| Step::new(op, ty, instruction.flags, endian);
    let lanes = match instruction.action {
        Action::Apply(op) if semantics::traps(&numbers, op, args).value == 1 => {
            return Err(Ending::Undefined);
        }
        Action::Apply(op) if ty.is_float() && op.is_loose(instruction.flags) => {
            (0..ty.lane_count()).map(|index| loose_lane(&step(op, ty), args, index, chooser)).collect()
        }
        Action::Apply(op) => return Ok(semantics::apply(&numbers, &step(op, ty), args)),
        Action::Pair(op, overflows) => {
            let fields = [step(op, ty), step(overflows, ty.condition())];
            fields.iter().flat_map(|step| semantics::apply(&numbers, step, args).lanes).collect()
        }
        // A constant in place of the pair has no second field.
        Action::Field(index) => {
            args[0].lanes.chunks_exact(ty.lane_count()).nth(index).ok_or(Ending::Abandoned)?.into()
        }
        Action::Table { has_fallback } => {
            let (tables, indices) = (&args[usize::from(has_fallback)..args.len() - 1], args[args.len() - 1]);
            let look_up = |(lane, index): (usize, &Lane<Bits>)| {
                let outside =
                    if has_fallback { args[0].lane(lane) } else { constant_lane(&numbers, ty, Some(0)) };
                let found = tables.iter().flat_map(|table| &table.lanes).nth(index.bits.value as usize);
                if is_poison(index) { *index } else { found.copied().unwrap_or(outside) }
            };
            indices.lanes.iter().enumerate().map(look_up).collect()
        }
    };
    Ok(Value { ty, lanes })
}

/// One lane of an operation that may leave a zero's sign or a NaN's bits open.
fn loose_lane(step: &Step<Bits>, args: &[&Value], index: usize, chooser: &mut Chooser) -> Lane<Bits> {
    let (numbers, ty) = (Concrete::default(), step.ty);
    let operands: SmallVec<[_; 3]> = args.iter().map(|arg| arg.lane(index)).collect();
    let mut lane = semantics::apply_to_lane(&numbers, step, args[args.len().min(2) - 1].ty, &operands);
    if numbers.has_chosen() && !is_poison(&lane) {
        let has_nan = |bits: Bits| bits.width == ty.width() && is_nan(&numbers, ty, bits).value == 1;
        let has_nan_operand = operands.iter().any(|operand| has_nan(operand.bits));
        chooser.is_partial |= has_nan(lane.bits) || has_nan_operand;
        if has_nan(lane.bits) || lane.bits.value & int_max(ty.width()) == 0 && !has_nan_operand {
            lane.bits.value ^= chooser.choose(2) as u128 * int_min(ty.width());
        }
    }
    lane
}
