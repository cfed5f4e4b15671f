//! What a rewrite claims, as a formula.
//!
//! Each path from the new root to an input that may be undef sees a copy of that input of its own.
//! The original may then choose among those copies, and two ways of choosing are tried.

use rustc_hash::FxHashMap;

use super::Candidate;
use crate::ir::semantics::{self, Domain, Lane, Primitive, Step};
use crate::ir::{Id, Node, Op, low_bits};
use crate::prove::logic::{Expr, Formula, Outcome, Value};
use crate::region::{Input, Problem, Role};

/// The most operations that are encoded for one side, counting each once for each path to it.
const MOST_STEPS: usize = 3000;

pub(super) struct Claim {
    pub formula: Formula,
    /// True where the rewrite goes wrong.
    pub fails: Expr,
    /// What the original reads from each input, by number.
    pub inputs: Vec<Value>,
}

pub(super) fn failure(problem: &Problem, candidate: &Candidate) -> Option<Claim> {
    let f = Formula::default();
    let mut shared = Shared { f: &f, problem, copies: FxHashMap::default(), hedges: FxHashMap::default() };
    let mut target = Side::new(&mut shared, Reading::Fresh, candidate);
    let after = target.fresh(candidate.term.root())?.value;
    let traps = f.any(target.traps);

    // The original reads each lane from the first copy that matters to the new code.
    let outputs = after.lanes.iter().flat_map(|lane| [lane.bits, lane.poison, lane.provenance]);
    let cone = f.cone(&outputs.chain([traps]).collect::<Vec<_>>());
    let matters = |lane: &Lane<Expr>| {
        [lane.bits, lane.provenance]
            .iter()
            .any(|part| f.known(*part).is_none() && cone.binary_search(part).is_ok())
    };
    let mut merged = FxHashMap::default();
    for (&id, copies) in &shared.copies {
        let lane =
            |index| copies.iter().map(|copy| copy.lane(index)).find(matters).unwrap_or(copies[0].lane(index));
        merged.insert(id, Value { ty: copies[0].ty, lanes: (0..copies[0].lanes.len()).map(lane).collect() });
    }
    let unchanged = Candidate::default();
    let mut source = Side::new(&mut shared, Reading::One(merged), &unchanged);
    let mut allowed = source.allows(&after)?;
    // All of the problem has run, without undefined behaviour.
    let values: Vec<Value> =
        problem.term.iter().map(|(id, _)| Some(source.kept(id, false)?.value)).collect::<Option<_>>()?;
    let fact = |&(id, holds): &(Id, bool)| {
        let lane = values[usize::from(id)].lane(0);
        f.and(f.not(lane.poison), f.eq(lane.bits, f.truth(holds)))
    };
    let given = f.and(f.all(problem.facts.iter().map(fact)), f.not(f.any(source.traps)));

    if shared.copies.values().any(|copies| copies.len() > 1) {
        let in_turn =
            Side::new(&mut shared, Reading::InTurn(FxHashMap::default()), &unchanged).allows(&after);
        allowed = f.any(in_turn.into_iter().chain([allowed]));
    }
    let inputs =
        problem.term.iter().filter_map(|(id, _)| Some((problem.input(id)?, shared.copies.get(&id)?)));
    let lanes = inputs.flat_map(|(input, copies)| {
        copies.iter().flat_map(|copy| &copy.lanes).map(move |lane| (input, lane))
    });
    let given = f.and(given, f.all(lanes.map(|(input, lane)| is_possible(&f, input, lane))));
    let fails = f.and(given, f.or(traps, f.not(allowed)));
    let mut inputs: Vec<_> =
        problem.term.nodes().iter().zip(values).filter(|(node, _)| node.op == Op::Input).collect();
    inputs.sort_by_key(|(node, _)| node.number());
    Some(Claim { formula: f, fails, inputs: inputs.into_iter().map(|(_, value)| value).collect() })
}

fn is_possible(f: &Formula, input: &Input, lane: &Lane<Expr>) -> Expr {
    let like = |bits| f.like(lane.bits, bits);
    let is_outside = |(low, high): (u128, u128)| {
        f.ult(like(high.wrapping_sub(low)), f.primitive(Primitive::Sub, lane.bits, like(low)))
    };
    let is_aligned = f.is_zero(f.and(lane.bits, like(low_bits(input.trailing_zeros.into()))));
    f.or(lane.poison, f.and(is_aligned, f.not(f.any(input.range.map(is_outside)))))
}

/// What both sides see alike.
struct Shared<'a> {
    f: &'a Formula,
    problem: &'a Problem,
    /// Of each input. They are poison in the same lanes.
    copies: FxHashMap<Id, Vec<Value>>,
    /// The poison of each hedge is that of its value here.
    hedges: FxHashMap<Id, Value>,
}

/// Which copy of an input a use sees.
enum Reading {
    Fresh,
    /// This one, or else the first.
    One(FxHashMap<Id, Value>),
    /// The next, after so many uses.
    InTurn(FxHashMap<Id, usize>),
}

#[derive(Clone)]
struct Encoded {
    value: Value,
    /// Another use may see another value.
    varies: bool,
}

struct Side<'s, 'a> {
    shared: &'s mut Shared<'a>,
    reading: Reading,
    candidate: &'s Candidate,
    /// What does not vary: nodes of the problem, with whether they see freezes; new nodes; freezes.
    kept: FxHashMap<(Id, bool), Encoded>,
    fresh: FxHashMap<Id, Encoded>,
    frozen: FxHashMap<Id, Encoded>,
    traps: Vec<Expr>,
    choices: Vec<(usize, Expr)>,
    steps_left: usize,
}

impl<'s, 'a> Side<'s, 'a> {
    fn new(shared: &'s mut Shared<'a>, reading: Reading, candidate: &'s Candidate) -> Side<'s, 'a> {
        let (kept, fresh, frozen, traps, choices) = Default::default();
        Side { shared, reading, candidate, kept, fresh, frozen, traps, choices, steps_left: MOST_STEPS }
    }

    /// Whether the problem's root could be `after`.
    fn allows(&mut self, after: &Value) -> Option<Expr> {
        let Shared { f, problem, .. } = *self.shared;
        let value = self.kept(problem.root, false)?.value;
        let is_lanewise =
            |node: &Node| node.args().is_empty() || node.op.is_lanewise() && node.ty.lanes == value.ty.lanes;
        let independent = problem.term.nodes().iter().all(is_lanewise);
        Some(f.allows(&Outcome { value, choices: std::mem::take(&mut self.choices) }, after, independent))
    }

    fn input(&mut self, id: Id, input: &Input) -> Encoded {
        let (f, ty) = (self.shared.f, self.shared.problem.term[id].ty);
        let copies = self.shared.copies.entry(id).or_default();
        if copies.is_empty() || matches!(self.reading, Reading::Fresh) {
            let mut copy = f.any_value(ty, !input.well_defined);
            for (lane, first) in copy.lanes.iter_mut().zip(copies.iter().flat_map(|first| &first.lanes)) {
                lane.poison = first.poison;
            }
            copies.push(copy);
        }
        let value = match &mut self.reading {
            Reading::Fresh => &copies[copies.len() - 1],
            Reading::One(merged) => merged.get(&id).unwrap_or(&copies[0]),
            Reading::InTurn(uses) => {
                &copies[*uses.entry(id).and_modify(|uses| *uses += 1).or_default() % copies.len()]
            }
        };
        Encoded {
            value: value.clone(),
            varies: !input.well_defined && !matches!(self.reading, Reading::One(_)),
        }
    }

    fn freeze(&self, operand: &Value) -> Encoded {
        let (f, mut value) = (self.shared.f, self.shared.f.any_value(operand.ty, false));
        for (lane, old) in value.lanes.iter_mut().zip(&operand.lanes) {
            lane.bits = f.choose(old.poison, lane.bits, old.bits);
            lane.provenance = f.choose(old.poison, lane.provenance, old.provenance);
        }
        Encoded { value, varies: false }
    }

    /// A node of the problem, as an operand of an instruction that `is_rewired` to the freezes, or not.
    fn kept(&mut self, id: Id, is_rewired: bool) -> Option<Encoded> {
        let Shared { f, problem, .. } = *self.shared;
        let node = problem.term[id];
        if is_rewired && self.candidate.frozen.contains(&id) {
            if !self.frozen.contains_key(&id) {
                let operand = self.kept(id, false)?;
                self.frozen.insert(id, self.freeze(&operand.value));
            }
            return Some(self.frozen[&id].clone());
        }
        let is_rewired = self.candidate.rewired.contains(&id) || is_rewired && problem.role(id) == Role::Part;
        if let Some(known) = self.kept.get(&(id, is_rewired)) {
            return Some(known.clone());
        }
        let args: Vec<Encoded> =
            node.args().iter().map(|&arg| self.kept(arg, is_rewired)).collect::<Option<_>>()?;
        let traps = self.traps.len();
        let mut encoded = match (problem.term.constant(id), problem.input(id)) {
            (Some(constant), _) => Encoded { value: semantics::constant(f, constant), varies: false },
            (_, Some(input)) => self.input(id, input),
            _ => self.apply(&node, &args)?,
        };
        if node.op == Op::Hedge {
            let reasons = self.shared.hedges.entry(id).or_insert_with(|| f.any_value(node.ty, true));
            for (lane, reason) in encoded.value.lanes.iter_mut().zip(&reasons.lanes) {
                lane.poison = f.or(lane.poison, reason.poison);
            }
        }
        // What is kept has already run, on operands that were no better defined.
        if matches!(self.reading, Reading::Fresh) {
            self.traps.truncate(traps);
        }
        if !encoded.varies {
            self.kept.insert((id, is_rewired), encoded.clone());
        }
        Some(encoded)
    }

    /// A node of the candidate.
    fn fresh(&mut self, id: Id) -> Option<Encoded> {
        let (term, node) = (&self.candidate.term, self.candidate.term[id]);
        if let Some(constant) = term.constant(id) {
            return Some(Encoded { value: semantics::constant(self.shared.f, constant), varies: false });
        } else if node.op == Op::Input {
            return self.kept(node.number().into(), true);
        } else if let Some(known) = self.fresh.get(&id) {
            return Some(known.clone());
        }
        let args: Vec<Encoded> = node.args().iter().map(|&arg| self.fresh(arg)).collect::<Option<_>>()?;
        let encoded = self.apply(&node, &args)?;
        if !encoded.varies {
            self.fresh.insert(id, encoded.clone());
        }
        Some(encoded)
    }

    fn apply(&mut self, node: &Node, args: &[Encoded]) -> Option<Encoded> {
        self.steps_left = self.steps_left.checked_sub(1)?;
        let (f, values) = (self.shared.f, args.iter().map(|arg| &arg.value).collect::<Vec<_>>());
        let value = match node.op {
            Op::Freeze => return Some(self.freeze(values[0])),
            Op::Hedge => values[0].clone(),
            op => {
                semantics::apply(f, &Step::new(op, node.ty, node.flags, self.shared.problem.endian), &values)
            }
        };
        self.traps.push(semantics::traps(f, node.op, &values));
        self.choices.extend(f.take_choices(node.ty.lane_count()));
        Some(Encoded { value, varies: args.iter().any(|arg| arg.varies) })
    }
}
