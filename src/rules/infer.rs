//! Type inference: each node has a scalar type and a lane count, unified separately.

use super::pattern::{Kinds, LaneCounts, Scalars};
use crate::ir::{Op, Signature, Type};

/// A union-find whose sets each carry a constraint.
#[derive(Debug)]
pub struct Unifier<T> {
    parents: Vec<u16>,
    constraints: Vec<T>,
}

impl<T> Default for Unifier<T> {
    fn default() -> Self {
        Unifier { parents: Vec::new(), constraints: Vec::new() }
    }
}

impl<T: Copy> Unifier<T> {
    pub fn fresh(&mut self, constraint: T) -> u16 {
        self.parents.push(self.parents.len() as u16);
        self.constraints.push(constraint);
        self.parents.len() as u16 - 1
    }

    pub fn find(&self, mut variable: u16) -> u16 {
        while self.parents[usize::from(variable)] != variable {
            variable = self.parents[usize::from(variable)];
        }
        variable
    }

    pub fn get(&self, variable: u16) -> T {
        self.constraints[usize::from(self.find(variable))]
    }

    pub fn set(&mut self, variable: u16, constraint: T) {
        let root = self.find(variable);
        self.constraints[usize::from(root)] = constraint;
    }

    pub fn join(&mut self, a: u16, b: u16, constraint: T) {
        let (a, b) = (self.find(a), self.find(b));
        self.parents[usize::from(a.max(b))] = a.min(b);
        self.set(a, constraint);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct TypeVariable {
    pub scalar: u16,
    pub lanes: u16,
}

/// Why two types cannot be one.
pub type Mismatch = String;

#[derive(Debug, Default)]
pub struct Inference {
    pub scalars: Unifier<Scalars>,
    pub lanes: Unifier<LaneCounts>,
    /// The lanes of each select's condition and result: the first is scalar or equals the second.
    pub conditions: Vec<(u16, u16)>,
}

fn describe(scalars: Scalars) -> String {
    let kind = |(name, _): (&str, Kinds)| match name {
        "INT" => "an integer",
        "FLOAT" => "a float",
        _ => "a pointer",
    };
    match scalars {
        Scalars::Fixed(ty) => ty.to_string(),
        Scalars::OffsetOf(_) => "an integer".to_owned(),
        Scalars::Any(kinds) => kinds.iter_names().map(kind).collect::<Vec<_>>().join(" or "),
    }
}

impl Inference {
    pub fn fresh(&mut self, kinds: Kinds) -> TypeVariable {
        TypeVariable {
            scalar: self.scalars.fresh(Scalars::Any(kinds)),
            lanes: self.lanes.fresh(LaneCounts::Any),
        }
    }

    pub fn constrain_scalar(&mut self, variable: u16, wanted: Scalars) -> Result<(), Mismatch> {
        use Scalars::*;
        let met = match (self.scalars.get(variable), wanted) {
            (Any(a), Any(b)) if a.intersects(b) => Any(a & b),
            (Any(kinds), Fixed(ty)) | (Fixed(ty), Any(kinds)) if kinds.contains(Kinds::of(ty)) => Fixed(ty),
            (Fixed(a), Fixed(b)) if a == b => Fixed(a),
            (Any(kinds), OffsetOf(of)) | (OffsetOf(of), Any(kinds)) if kinds.contains(Kinds::INT) => {
                OffsetOf(of)
            }
            // Whether the widths agree is checked with the types at hand.
            (Fixed(ty), OffsetOf(_)) | (OffsetOf(_), Fixed(ty)) if ty.is_int() => Fixed(ty),
            (OffsetOf(of), OffsetOf(_)) => OffsetOf(of),
            (found, _) => return Err(format!("expected {}, found {}", describe(wanted), describe(found))),
        };
        self.scalars.set(variable, met);
        Ok(())
    }

    pub fn constrain_lanes(&mut self, variable: u16, wanted: LaneCounts) -> Result<(), Mismatch> {
        use LaneCounts::*;
        let describe = |counts| match counts {
            Fixed(0) => "a scalar".to_owned(),
            Fixed(lanes) => format!("{lanes} lanes"),
            _ => "a vector".to_owned(),
        };
        let met = match (self.lanes.get(variable), wanted) {
            (Any, other) | (other, Any) => other,
            (Vector, other) | (other, Vector) if other != Fixed(0) => other,
            (found, _) if found == wanted => found,
            (found, _) => return Err(format!("expected {}, found {}", describe(wanted), describe(found))),
        };
        self.lanes.set(variable, met);
        Ok(())
    }

    pub fn same_scalar(&mut self, found: u16, wanted: u16) -> Result<(), Mismatch> {
        self.constrain_scalar(found, self.scalars.get(wanted))?;
        self.scalars.join(found, wanted, self.scalars.get(found));
        Ok(())
    }

    pub fn same_lanes(&mut self, found: u16, wanted: u16) -> Result<(), Mismatch> {
        self.constrain_lanes(found, self.lanes.get(wanted))?;
        self.lanes.join(found, wanted, self.lanes.get(found));
        Ok(())
    }

    pub fn same(&mut self, found: TypeVariable, wanted: TypeVariable) -> Result<(), Mismatch> {
        self.same_scalar(found.scalar, wanted.scalar)?;
        self.same_lanes(found.lanes, wanted.lanes)
    }

    /// Fresh types for the result of `op`, then for its operands.
    pub fn signature(&mut self, op: Op) -> (TypeVariable, [TypeVariable; 3]) {
        use Signature::*;
        let scalar = self.lanes.fresh(LaneCounts::Fixed(0));
        let is_vector = matches!(op.signature(), Extract | Insert | Shuffle | Reduce);
        let lanes = self.lanes.fresh(if is_vector { LaneCounts::Vector } else { LaneCounts::Any });
        let other_lanes = self.lanes.fresh(if is_vector { LaneCounts::Vector } else { LaneCounts::Any });
        let mut new = |scalars| TypeVariable { scalar: self.scalars.fresh(scalars), lanes };
        let with_lanes = |ty, lanes| TypeVariable { lanes, ..ty };
        let [int, float, pointer] = [Kinds::INT, Kinds::FLOAT, Kinds::PTR].map(Scalars::Any);
        let (any, boolean) = (Scalars::Any(Kinds::all()), Scalars::Fixed(Type::BOOL));
        let mut from_to = |from, to| (new(to), [new(from); 3]);
        match op.signature() {
            Leaf | Same | Int(_) | Float(_) => {
                let ty = new(if matches!(op.signature(), Int(_)) { int } else { float });
                (ty, [ty; 3])
            }
            Compare => from_to(Scalars::Any(Kinds::INT | Kinds::PTR), boolean),
            Overflow => from_to(int, boolean),
            ThreeWay | IntCast => from_to(int, int),
            FloatCast => from_to(float, float),
            FloatToInt => from_to(float, int),
            IntToFloat => from_to(int, float),
            PtrToInt => from_to(pointer, int),
            IntToPtr => from_to(int, pointer),
            Bitcast => {
                let (to, from) = from_to(any, any);
                (with_lanes(to, other_lanes), from)
            }
            FloatCompare => {
                let operand = new(float);
                (new(boolean), [with_lanes(new(Scalars::Fixed(Type::int(4))), scalar), operand, operand])
            }
            Select => {
                let (ty, condition) = (new(any), with_lanes(new(boolean), other_lanes));
                self.conditions.push((other_lanes, lanes));
                (ty, [condition, ty, ty])
            }
            Extract | Reduce => {
                let vector = new(if op == Op::Extract { any } else { int });
                (with_lanes(vector, scalar), [vector, with_lanes(new(int), scalar), vector])
            }
            Insert => {
                let vector = new(any);
                (vector, [vector, with_lanes(vector, scalar), with_lanes(new(int), scalar)])
            }
            Shuffle | Lookup => {
                let (vector, mask) = (new(any), new(Scalars::Fixed(Type::int(32))));
                (with_lanes(vector, other_lanes), [vector, vector, with_lanes(mask, other_lanes)])
            }
            PtrAdd | Gep => {
                let base = new(pointer);
                let offset = new(Scalars::OffsetOf(base.scalar));
                (base, [base, if op == Op::Gep { new(int) } else { offset }, with_lanes(offset, scalar)])
            }
        }
    }
}
