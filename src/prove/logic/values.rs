//! Symbolic values, and refinement between them.

use rustc_hash::FxHashMap;

use super::{Expr, Formula};
use crate::ir::Type;
use crate::ir::semantics::{self, Domain, Lane, PROVENANCE_BITS};

pub type Value = semantics::Value<Expr>;

/// A result, and the choices that LLVM left open on the way to it, each with its lane.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub value: Value,
    pub choices: Vec<(usize, Expr)>,
}

impl Formula {
    /// Any value of type `ty`.
    pub fn any_value(&self, ty: Type, may_be_poison: bool) -> Value {
        let lane = |_| {
            let poison = if may_be_poison { self.variable(1) } else { self.truth(false) };
            let lane = semantics::plain_lane(self, self.variable(ty.width()), poison);
            if ty.is_ptr() { Lane { provenance: self.variable(PROVENANCE_BITS), ..lane } } else { lane }
        };
        Value { ty, lanes: (0..ty.lane_count()).map(lane).collect() }
    }

    pub fn has_poison(&self, value: &Value) -> Expr {
        self.any(value.lanes.iter().map(|lane| lane.poison))
    }

    pub fn substitute_value(&self, value: &Value, replacements: &FxHashMap<Expr, Expr>) -> Value {
        let parts: Vec<Expr> =
            value.lanes.iter().flat_map(|lane| [lane.bits, lane.poison, lane.provenance]).collect();
        let parts = self.substitute(&parts, replacements);
        let lane = |part: &[Expr]| Lane { bits: part[0], poison: part[1], provenance: part[2] };
        Value { ty: value.ty, lanes: parts.chunks(3).map(lane).collect() }
    }

    /// Whether `before` could have given `after`. If lanes are `independent`, each makes its own choices.
    ///
    /// That some choices exist is shown by trying a few: those of `after` for the same operands, and
    /// those that copy its result. So this may deny a true refinement, and never grants a false one.
    pub fn allows(&self, before: &Outcome, after: &Value, independent: bool) -> Expr {
        let mut candidates = vec![before.value.clone()];
        for (copies, flips) in [(true, false), (true, true), (false, false), (false, true)] {
            let witness = |&(index, choice): &(usize, Expr)| {
                let result = after.lane(index % after.lanes.len()).bits;
                let result = if copies { result } else { self.like(result, 0) };
                let result = if flips { self.xor(result, self.int_min_like(result)) } else { result };
                let sign = self.resize(self.is_negative(result), self.width(choice), true);
                (choice, if self.width(choice) == self.width(result) { result } else { sign })
            };
            if !before.choices.is_empty() {
                let witnesses = before.choices.iter().map(witness).collect();
                candidates.push(self.substitute_value(&before.value, &witnesses));
            }
        }
        let lanes = 0..after.lanes.len();
        let fits =
            |candidate: &Value, lane| semantics::refines(self, &candidate.lane(lane), &after.lane(lane));
        if independent {
            self.all(lanes.map(|lane| self.any(candidates.iter().map(|candidate| fits(candidate, lane)))))
        } else {
            self.any(
                candidates.iter().map(|candidate| self.all(lanes.clone().map(|lane| fits(candidate, lane)))),
            )
        }
    }
}
