//! Test vectors that satisfy a problem's facts, and take its conditions each way.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::column::{POISON, pack};
use crate::extract::Solution;
use crate::ir::eval::{Concrete, Value, evaluate, value_of};
use crate::ir::semantics::{self, Domain};
use crate::ir::{Constant, Id, Op, Type, low_bits};
use crate::prove::interesting_bits;
use crate::region::Problem;

/// So many edges between a true and a false root are found by bisection.
const MOST_EDGES: usize = 4;

/// The value of each node of the problem.
pub type Sample = Vec<Value>;

pub struct Samples<'a> {
    problem: &'a Problem,
    rng: Rng,
    /// The node of each input.
    inputs: Vec<Id>,
    constants: Vec<u128>,
    all: Vec<Sample>,
    /// Places in `all`, by the way that the problem's conditions go.
    by_path: BTreeMap<u64, Vec<usize>>,
    /// Those that have refuted a candidate.
    killers: Vec<usize>,
    /// While none is valid: the inputs that satisfy most facts, and how many.
    nearest: Option<(usize, Vec<Value>)>,
    edges: usize,
}

impl<'a> Samples<'a> {
    pub fn new(problem: &'a Problem) -> Samples<'a> {
        let term = &problem.term;
        let mut inputs: Vec<Id> =
            term.iter().filter(|(_, node)| node.op == Op::Input).map(|(id, _)| id).collect();
        inputs.sort_by_key(|&id| term[id].number());
        let constants = term.iter().filter_map(|(id, _)| term.constant(id)).flat_map(Constant::values);
        Samples {
            problem,
            rng: Rng::with_seed(0),
            inputs,
            constants: constants.chain([0]).collect(),
            all: Vec::new(),
            by_path: BTreeMap::new(),
            killers: Vec::new(),
            nearest: None,
            edges: 0,
        }
    }

    /// Tries so many more inputs, most of them a small change to valid ones.
    pub fn grow(&mut self, trials: usize) {
        for _ in 0..trials {
            let path = self.by_path.values().nth(self.rng.usize(..self.by_path.len().max(1)));
            let base = path.map(|samples| samples[self.rng.usize(..samples.len())]);
            let old =
                base.map(|base| self.inputs_of(base)).or(self.nearest.clone().map(|(_, inputs)| inputs));
            match old.filter(|old| !old.is_empty() && self.rng.u8(0..5) > 1) {
                Some(old) => self.mutate(old, base),
                None => {
                    let inputs = (0..self.inputs.len()).map(|input| self.any_value(input, None)).collect();
                    self.add(inputs);
                }
            }
        }
    }

    /// Adds inputs on which the solver has refuted a candidate. Whether they are of any use as a test.
    pub fn add_killer(&mut self, inputs: Vec<Value>) -> bool {
        let place = self.add(inputs);
        self.killers.extend(place);
        place.is_some()
    }

    /// Whether some sample shows `solution` to be wrong. The first few that do are chosen from now on.
    pub fn refute(&mut self, solution: &Solution) -> bool {
        let (domain, root) = (Concrete::default(), usize::from(self.problem.root));
        let refutes = |&place: &usize| {
            let sample = &self.all[place];
            evaluate(&domain, &solution.term, sample, self.problem.endian).is_none_or(|values| {
                let mut lanes = sample[root].lanes.iter().zip(&values[values.len() - 1].lanes);
                lanes.any(|(before, after)| semantics::refines(&domain, before, after).value == 0)
            })
        };
        let killers: Vec<usize> = (0..self.all.len()).rev().filter(refutes).take(3).collect();
        self.killers.extend(&killers);
        !killers.is_empty()
    }

    /// The killers, and `count` more that take as many paths as they can.
    pub fn choose(&self, count: usize) -> Vec<&Sample> {
        let longest = self.by_path.values().map(Vec::len).max().unwrap_or(0);
        let in_turn =
            (0..longest).flat_map(|turn| self.by_path.values().filter_map(move |path| path.get(turn)));
        let others = in_turn.filter(|place| !self.killers.contains(place)).take(count);
        self.killers.iter().rev().chain(others).map(|&place| &self.all[place]).collect()
    }

    fn inputs_of(&self, place: usize) -> Vec<Value> {
        self.inputs.iter().map(|&id| self.all[place][usize::from(id)].clone()).collect()
    }

    fn mutate(&mut self, mut inputs: Vec<Value>, base: Option<usize>) {
        let input = self.rng.usize(..inputs.len());
        let fresh = self.any_value(input, base);
        let lane = self.rng.usize(..fresh.lanes.len());
        match self.rng.bool() {
            true => inputs[input].lanes[lane] = fresh.lanes[lane],
            false => inputs[input] = fresh,
        }
        if let Some((base, new)) = base.zip(self.add(inputs))
            && self.problem.term[self.problem.root].ty == Type::BOOL
            && self.all[base][usize::from(self.problem.root)] != self.all[new][usize::from(self.problem.root)]
            && self.edges < MOST_EDGES
        {
            self.find_edge(base, new, input, lane);
        }
    }

    /// Adds the two neighbouring values of one lane between which the root changes.
    fn find_edge(&mut self, from: usize, to: usize, input: usize, lane: usize) {
        self.edges += 1;
        let root = usize::from(self.problem.root);
        let [mut near, mut far] = [from, to].map(|place| self.inputs_of(place));
        let bits = |inputs: &[Value]| inputs[input].lanes[lane].bits.value;
        while bits(&near).abs_diff(bits(&far)) > 1 {
            let mut middle = near.clone();
            middle[input].lanes[lane].bits.value = bits(&near).midpoint(bits(&far));
            let is_near = self.run(&middle).is_some_and(|sample| sample[root] == self.all[from][root]);
            *(if is_near { &mut near } else { &mut far }) = middle;
        }
        for inputs in [near, far] {
            self.add(inputs);
        }
    }

    fn any_value(&mut self, input: usize, base: Option<usize>) -> Value {
        let ty = self.problem.term[self.inputs[input]].ty;
        let mut lanes: Vec<_> = (0..ty.lane_count()).map(|_| Some(self.any_bits(input, ty, base))).collect();
        if self.rng.u8(0..6) == 0 {
            lanes.truncate(1);
        }
        let mut value = value_of(&Constant::from_lanes(ty, lanes));
        for lane in value.lanes.iter_mut().filter(|_| ty.is_ptr()) {
            lane.provenance = Concrete::default().like(lane.provenance, self.rng.u128(2..4));
        }
        value
    }

    fn any_bits(&mut self, input: usize, ty: Type, base: Option<usize>) -> u128 {
        let rng = &mut self.rng;
        let related = |rng: &mut Rng| match base {
            Some(base) if rng.bool() => {
                let value = &self.all[base][rng.usize(..self.problem.term.len())];
                value.lanes[rng.usize(..value.lanes.len())].bits.value
            }
            _ => self.constants[rng.usize(..self.constants.len())],
        };
        let bits = match rng.u8(0..16) {
            0..3 => related(rng),
            3 | 4 => related(rng).wrapping_add(rng.u128(0..5)).wrapping_sub(2),
            5 => related(rng).wrapping_neg(),
            6 => related(rng).wrapping_sub(related(rng)),
            7..11 => interesting_bits(rng, ty.width()),
            11..14 => rng.u128(..) & low_bits(rng.u32(1..=ty.width())),
            _ => rng.u128(..),
        };
        let (known, mask) = (&self.problem.inputs[input], low_bits(ty.width()));
        let into_range = |(low, high): (u128, u128)| {
            low + (bits.wrapping_sub(low) & mask) % ((high.wrapping_sub(low) & mask) + 1)
        };
        known.range.map_or(bits, into_range) & !low_bits(known.trailing_zeros.into())
    }

    fn run(&self, inputs: &[Value]) -> Option<Sample> {
        evaluate(&Concrete::default(), &self.problem.term, inputs, self.problem.endian)
    }

    fn is_possible(&self, inputs: &[Value]) -> bool {
        inputs.iter().zip(&self.problem.inputs).all(|(value, known)| {
            let offset = |bits: u128, low: u128| bits.wrapping_sub(low) & low_bits(value.ty.width());
            value.lanes.iter().map(|lane| lane.bits.value).all(|bits| {
                bits & low_bits(known.trailing_zeros.into()) == 0
                    && known.range.is_none_or(|(low, high)| offset(bits, low) <= offset(high, low))
            })
        })
    }

    /// Their place, if they are valid and the root is not poison.
    fn add(&mut self, inputs: Vec<Value>) -> Option<usize> {
        let Problem { term, facts, root, .. } = self.problem;
        let sample = self.run(&inputs).filter(|_| self.is_possible(&inputs))?;
        let cell = |id: Id| pack(&sample[usize::from(id)].lanes[0]);
        let held = facts.iter().filter(|&&(id, holds)| cell(id) == holds.into()).count();
        if held < facts.len() || sample[usize::from(*root)].lanes.iter().all(|lane| pack(lane) == POISON) {
            if self.nearest.as_ref().is_none_or(|(most, _)| held >= *most) {
                self.nearest = Some((held, inputs));
            }
            return None;
        }
        let turns = term.iter().filter_map(|(id, node)| match node.op {
            _ if node.ty.is_bool() => Some(cell(id) == 1),
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => Some(cell(id) == cell(node.arg(0))),
            _ => None,
        });
        // Scrambled, so that neighbouring paths have little in common.
        let path = turns.fold(1, |path: u64, turn| {
            (path ^ u64::from(turn)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(9)
        });
        self.by_path.entry(path).or_default().push(self.all.len());
        self.all.push(sample);
        Some(self.all.len() - 1)
    }
}
