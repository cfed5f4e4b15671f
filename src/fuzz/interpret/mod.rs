//! Judges one function against another by running both.
//!
//! It has its own reader and knows nothing of regions, facts or rules. It shares only the meaning of
//! single operations, which tests hold against LLVM's constant folder.

mod parse;
mod program;
mod run;
mod tokens;

use std::fmt;

use fastrand::Rng;
use smallvec::smallvec;

pub use parse::{Layout, Unreadable, functions};
pub use program::Program;

use crate::ir::Type;
use crate::ir::eval::{Bits, Concrete, Value, constant_of};
use crate::ir::semantics::{self, ANY_OBJECT, Domain, Lane, NO_OBJECT, constant_lane};
use crate::prove::interesting_bits;
use program::{Attributes, Set};
use run::{Chooser, Ending, Machine, Trace};

/// How many times a result that makes choices is run on one input.
const TARGET_RUNS: usize = 3;
/// How many combinations of choices the original gets to explain one such run.
const SOURCE_RUNS: usize = 260;

/// An input on which the second function does what the first cannot.
#[derive(Clone, Debug)]
pub struct Difference {
    arguments: Vec<Set>,
    expected: Trace,
    found: Trace,
}

#[derive(Clone, Debug)]
pub enum Judgement {
    Differs(Difference),
    /// On so many of the inputs, the first function had defined behaviour and explained the second.
    Agrees(usize),
}

/// Looks among `count` inputs for one on which `after` does not refine `before`.
pub fn judge(before: &Program, after: &Program, count: usize, rng: &mut Rng) -> Judgement {
    let (mut source, mut target) = (Machine::new(before), Machine::new(after));
    let constants = before.registers.iter().chain(&after.registers).flatten().flat_map(|value| &value.lanes);
    let constants: Vec<u128> = constants.map(|lane| lane.bits.value).collect();
    let mut agreed = 0;
    for _ in 0..count {
        let mut inputs = Inputs { rng, constants: &constants, earlier: Vec::new() };
        let arguments: Vec<Set> =
            before.parameters.iter().map(|&(_, ty, attributes)| inputs.argument(ty, attributes)).collect();
        let mut chooser = Chooser::default();
        let expected = source.run(&arguments, &mut chooser);
        if expected.seen.is_empty()
            && expected.ending != Ending::Returned
            && expected.ending != Ending::CutShort
        {
            continue;
        }
        let mut is_explained = true;
        for _ in 0..TARGET_RUNS {
            let mut random = Chooser::random(rng.fork());
            let found = target.run(&arguments, &mut random);
            match allows(&expected, &found)
                .then_some(true)
                .or_else(|| can_explain(&mut source, &arguments, &found))
            {
                Some(false) if random.is_overstated => is_explained = false,
                Some(false) => return Judgement::Differs(Difference { arguments, expected, found }),
                verdict => is_explained &= verdict.is_some(),
            }
            if random.made == 0 && !random.is_partial || !is_explained {
                break;
            }
        }
        agreed +=
            usize::from(is_explained && !matches!(expected.ending, Ending::Undefined | Ending::Abandoned));
    }
    Judgement::Agrees(agreed)
}

/// Whether some choices let `source` do what was `found`, or `None` if they cannot all be tried.
fn can_explain(source: &mut Machine<'_>, arguments: &[Set], found: &Trace) -> Option<bool> {
    let mut chooser = Chooser::default();
    for _ in 0..SOURCE_RUNS {
        let expected = source.run(arguments, &mut chooser);
        if expected.ending == Ending::Abandoned || found.ending == Ending::Abandoned {
            return None;
        } else if allows(&expected, found) {
            return Some(true);
        } else if !chooser.advance() {
            return (!chooser.is_partial).then_some(false);
        }
    }
    None
}

/// Undefined behaviour excuses what follows it, but not the calls before it, which might never return.
fn allows(expected: &Trace, found: &Trace) -> bool {
    let numbers = Concrete::default();
    // LLVM folds `inttoptr 0` to null, so a pointer made from an integer may lose its provenance.
    let refines_lane = |(before, after): (&Lane<Bits>, &Lane<Bits>)| {
        let is_lost = (before.provenance.value, after.provenance.value) == (ANY_OBJECT, NO_OBJECT);
        let before = if is_lost { &Lane { provenance: after.provenance, ..*before } } else { before };
        semantics::refines(&numbers, before, after).value == 1
    };
    let refines = |before: &Value, after: &Value| before.lanes.iter().zip(&after.lanes).all(refines_lane);
    let is_within =
        |(before, after): (&Set, &Set)| after.iter().all(|b| before.iter().any(|a| refines(a, b)));
    let ends_alike = match expected.ending {
        Ending::Undefined => found.seen.len() >= expected.seen.len(),
        ending => found.ending == ending && found.seen.len() == expected.seen.len(),
    };
    ends_alike && expected.seen.iter().zip(&found.seen).all(is_within)
}

struct Inputs<'a> {
    rng: &'a mut Rng,
    constants: &'a [u128],
    earlier: Vec<u128>,
}

impl Inputs<'_> {
    fn bits(&mut self, ty: Type, attributes: Attributes) -> u128 {
        let (nudge, related) = ([0, 0, 1, u128::MAX][self.rng.usize(..4)], self.rng.u8(..8));
        let near = match related {
            _ if ty.width() <= 3 && attributes.range.is_none() => Some(self.rng.u128(..8)),
            0 => self.rng.choice(self.constants).copied(),
            1 => self.rng.choice(&self.earlier).copied(),
            2..=5 => {
                attributes.range.map(|(start, end)| if related < 4 { start } else { end.wrapping_sub(1) })
            }
            _ => None,
        };
        let bits =
            near.map_or_else(|| interesting_bits(self.rng, ty.width()), |bits| bits.wrapping_add(nudge));
        self.earlier.push(bits);
        bits
    }

    fn argument(&mut self, ty: Type, attributes: Attributes) -> Set {
        let numbers = Concrete::default();
        // Half of all arguments are plain, and most of the rest have one odd lane.
        let oddity = if attributes.noundef { u8::MAX } else { self.rng.u8(..8) };
        let lane = |inputs: &mut Self| {
            let mut lane = constant_lane(&numbers, ty, Some(inputs.bits(ty, attributes)));
            if ty.is_ptr() && lane.bits.value != 0 {
                lane.provenance = numbers.like(lane.provenance, inputs.rng.u128(2..4));
            }
            lane
        };
        let mut value = Value { ty, lanes: (0..ty.lane_count()).map(|_| lane(self)).collect() };
        let odd = self.rng.usize(..ty.lane_count());
        if oddity == 0 {
            value.lanes[odd] = constant_lane(&numbers, ty, None);
        }
        let mut set: Set = smallvec![value.clone()];
        if oddity == 1 {
            value.lanes[odd] = lane(self);
            set.extend((value != set[0]).then_some(value));
        }
        set
    }
}

fn describe(sets: &[Set]) -> String {
    let value = |value: &Value| match value.lanes[0].provenance.value {
        0 => constant_of(value).to_string(),
        object => format!("{} into object {object}", constant_of(value)),
    };
    let set = |set: &Set| match &set[..] {
        [one] => value(one),
        _ => format!("undef of {{{}}}", set.iter().map(value).collect::<Vec<_>>().join(", ")),
    };
    format!("({})", sets.iter().map(set).collect::<Vec<_>>().join(", "))
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "on {}", describe(&self.arguments))?;
        for (who, trace) in [("the input", &self.expected), ("the output", &self.found)] {
            let ending = match trace.ending {
                Ending::Returned => "returns",
                Ending::Undefined => "has undefined behaviour",
                Ending::CutShort | Ending::Abandoned => "runs on",
            };
            write!(f, "\n{who} shows {} and {ending}", describe(&trace.seen))?;
        }
        Ok(())
    }
}
