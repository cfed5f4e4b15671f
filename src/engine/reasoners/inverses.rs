//! Pushes a negation or a complement into an expression, where it meets another one or a constant.
//!
//! Rules could move it one step at a time, but would fill the graph with steps that lead nowhere.

use smallvec::{SmallVec, smallvec};

use super::outline::{Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Id, Node, Op, Type, int_min, low_bits};

/// How deep to push.
const MAX_DEPTH: u32 = 5;
/// The most operations that are looked at for one member.
const MAX_VISITS: u32 = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Inverse {
    /// `0 - x`
    Negation,
    /// `~x`
    Complement,
}

/// What becomes of the operand at some position.
#[derive(Clone, Copy)]
enum Operand {
    Kept(usize),
    Inverted(usize),
}

use Inverse::{Complement, Negation};
use Operand::{Inverted, Kept};

/// An operation on the operands of another.
type Recipe = (Op, &'static [Operand]);

const FIRST: &[Operand] = &[Inverted(0), Kept(1)];
const SECOND: &[Operand] = &[Inverted(1), Kept(0)];
const BOTH: &[Operand] = &[Inverted(0), Inverted(1)];
const BOTH_SWAPPED: &[Operand] = &[Inverted(1), Inverted(0)];
const UNCHANGED: &[Operand] = &[Kept(0), Kept(1)];
const SWAPPED: &[Operand] = &[Kept(1), Kept(0)];

impl Inverse {
    /// The value that `node` is this inverse of.
    fn operand(self, outline: &Outline<'_>, node: &Node) -> Option<Id> {
        let is = |position, bits| outline.splat(node.arg(position)) == Some(bits);
        match (self, node.op) {
            (Negation, Op::Sub) if is(0, 0) => Some(node.arg(1)),
            (Complement, Op::Xor) => {
                (0..2).find(|&at| is(1 - at, low_bits(node.ty.width()))).map(|at| node.arg(at))
            }
            _ => None,
        }
    }

    fn write(self, outline: &mut Outline<'_>, value: Id) -> Id {
        let ty = outline.ty(value);
        match self {
            Negation => {
                let zero = outline.add_splat(ty, 0);
                outline.add(Op::Sub, ty, &[zero, value])
            }
            Complement => outline.add_with(Op::Xor, value, u128::MAX),
        }
    }

    /// The ways to compute this inverse of `node` with one operation.
    fn of(self, outline: &Outline<'_>, node: &Node) -> SmallVec<[Recipe; 2]> {
        use Op::*;
        let extends_bool = || outline.ty(node.arg(0)).is_bool();
        let takes_sign = || outline.splat(node.arg(1)) == Some((node.ty.width() - 1).into());
        let has_negatable_divisor =
            || outline.splat(node.arg(1)).is_some_and(|by| by != 1 && by != int_min(node.ty.width()));
        let opposite = |a, b| if node.op == a { b } else { a };
        smallvec![match (self, node.op) {
            (_, Add) => return smallvec![(Sub, FIRST), (Sub, SECOND)],
            (Negation, Mul) | (Complement, Xor) => return smallvec![(node.op, FIRST), (node.op, SECOND)],
            (_, Select) => (Select, &[Kept(0), Inverted(1), Inverted(2)][..]),
            (_, Insert) => (Insert, &[Inverted(0), Inverted(1), Kept(2)][..]),
            (_, Shuffle) => (Shuffle, &[Inverted(0), Inverted(1), Kept(2)][..]),
            (_, Extract) | (Negation, Shl) | (Complement, AShr) => (node.op, FIRST),
            (_, Trunc) | (Complement, SExt | Bswap | BitReverse) => (node.op, &[Inverted(0)][..]),
            (Negation, Sub) => return smallvec![(Sub, SWAPPED), (Add, FIRST)],
            (Negation, UCmp | SCmp) => (node.op, SWAPPED),
            (Negation, ZExt | SExt) if extends_bool() => (opposite(ZExt, SExt), &[Kept(0)][..]),
            (Negation, LShr | AShr) if takes_sign() => (opposite(LShr, AShr), UNCHANGED),
            (Negation, SDiv) if has_negatable_divisor() => (SDiv, &[Kept(0), Inverted(1)][..]),
            // The predicate lists the outcomes that give true.
            (Complement, FCmp) => (FCmp, &[Inverted(0), Kept(1), Kept(2)][..]),
            (Complement, Sub) => (Add, FIRST),
            (Complement, And | Or) => (opposite(And, Or), BOTH),
            (Complement, UMin | UMax) => (opposite(UMin, UMax), BOTH),
            (Complement, SMin | SMax) => (opposite(SMin, SMax), BOTH),
            (Complement, Fshl | Fshr) => (node.op, &[Inverted(0), Inverted(1), Kept(2)][..]),
            (Complement, Bitcast) if outline.ty(node.arg(0)).is_int() => (Bitcast, &[Inverted(0)][..]),
            (_, op) => match op.negated().filter(|_| self == Complement) {
                Some((negated, swaps)) => (negated, if swaps { SWAPPED } else { UNCHANGED }),
                None => return SmallVec::new(),
            },
        }]
    }

    /// The ways to compute `node` itself from this inverse of some operands.
    fn cancelled_in(self, node: &Node) -> SmallVec<[Recipe; 2]> {
        use Op::*;
        smallvec![match (self, node.op) {
            (Negation, Add) =>
                return smallvec![(Sub, &[Kept(0), Inverted(1)][..]), (Sub, &[Kept(1), Inverted(0)][..])],
            (Negation, Sub) => (Add, SECOND),
            (Negation, Abs) => (Abs, &[Inverted(0)][..]),
            (Negation, Mul) | (Complement, Xor) | (_, Eq | Ne) => (node.op, BOTH),
            (Complement, Sub | Ult | Ule | Slt | Sle | UCmp | SCmp | USubSat) => (node.op, BOTH_SWAPPED),
            (Complement, Select) => (Select, &[Inverted(0), Kept(2), Kept(1)][..]),
            _ => return SmallVec::new(),
        }]
    }
}

/// Whether the graph has any negation, and any complement. Only removing one saves anything.
pub struct Present([bool; 2]);

impl Present {
    pub fn new(outline: &Outline<'_>) -> Present {
        let nodes = || outline.graph.members().iter().map(|member| &member.node);
        Present(
            [Negation, Complement]
                .map(|inverse| nodes().any(|node| inverse.operand(outline, node).is_some())),
        )
    }
}

pub fn reason(outline: &mut Outline<'_>, member: &Member, present: &Present) {
    let node = &member.node;
    if node.args().is_empty() || !node.ty.is_int() || !outline.ty(node.arg(0)).is_int() {
        return;
    }
    for (inverse, is_present) in [Negation, Complement].into_iter().zip(present.0) {
        if !is_present || !outline.is_definition(member) {
            continue;
        }
        let mut planner = Planner { outline, inverse, visits_left: MAX_VISITS };
        if let Some(plan) = planner.improve(node) {
            let replacement = plan.write(outline, inverse);
            outline.offer(member, replacement, "negations and complements");
        }
    }
}

enum Plan {
    Class(Id),
    Invert(Box<Plan>),
    Apply(Op, Type, Vec<Plan>),
}

impl Plan {
    fn write(self, outline: &mut Outline<'_>, inverse: Inverse) -> Id {
        match self {
            Plan::Class(class) => class,
            Plan::Invert(plan) => {
                let value = plan.write(outline, inverse);
                inverse.write(outline, value)
            }
            Plan::Apply(op, ty, operands) => {
                let operands: SmallVec<[Id; 3]> =
                    operands.into_iter().map(|plan| plan.write(outline, inverse)).collect();
                outline.add(op, ty, &operands)
            }
        }
    }
}

struct Planner<'a, 'g> {
    outline: &'a Outline<'g>,
    inverse: Inverse,
    visits_left: u32,
}

/// A plan, with how many operations it saves.
type Saving = (i32, Plan);

impl Planner<'_, '_> {
    fn improve(&mut self, node: &Node) -> Option<Plan> {
        if let Some(operand) = self.inverse.operand(self.outline, node) {
            return self
                .push_into(operand, MAX_DEPTH)
                .filter(|(saving, _)| *saving >= 0)
                .map(|(_, plan)| plan);
        }
        let cancelled = self.best(node, self.inverse.cancelled_in(node), MAX_DEPTH);
        cancelled.filter(|(saving, _)| *saving > 0).map(|(_, plan)| plan).or_else(|| {
            // Moving an inverse outward costs nothing, and lets the users see it.
            let (saving, plan) = self.best(node, self.inverse.of(self.outline, node), MAX_DEPTH)?;
            (saving > 0).then(|| Plan::Invert(plan.into()))
        })
    }

    /// The inverse of `class`, without an operation of its own.
    fn push_into(&mut self, class: Id, depth: u32) -> Option<Saving> {
        self.visits_left = self.visits_left.checked_sub(1)?;
        let (outline, is_free) = (self.outline, self.outline.is_free(class));
        let inverses = outline.definitions(class, op_set(&[Op::Sub, Op::Xor]));
        if let Some(operand) = inverses.iter().find_map(|member| self.inverse.operand(outline, &member.node))
        {
            return Some(((!is_free).into(), Plan::Class(operand)));
        } else if is_free || depth == 0 {
            return None;
        }
        let definitions = outline.definitions(class, u128::MAX);
        let plans = definitions
            .iter()
            .filter_map(|Member { node, .. }| self.best(node, self.inverse.of(outline, node), depth - 1));
        plans.max_by_key(|(saving, _)| *saving)
    }

    fn invert(&mut self, class: Id, depth: u32) -> Saving {
        let plainly = |saving| (saving, Plan::Invert(Plan::Class(class).into()));
        if self.outline.graph.constant(class).is_some() {
            return plainly(0);
        }
        self.push_into(class, depth).filter(|(saving, _)| *saving >= 0).unwrap_or_else(|| plainly(-1))
    }

    fn best(&mut self, node: &Node, recipes: SmallVec<[Recipe; 2]>, depth: u32) -> Option<Saving> {
        let follow = |(op, operands): Recipe| {
            let plan = |operand: &Operand| match *operand {
                Kept(position) => (0, Plan::Class(node.arg(position))),
                Inverted(position) => self.invert(node.arg(position), depth),
            };
            let (savings, plans): (SmallVec<[i32; 3]>, _) = operands.iter().map(plan).unzip();
            (savings.iter().sum(), Plan::Apply(op, node.ty, plans))
        };
        recipes.into_iter().map(follow).max_by_key(|(saving, _)| *saving)
    }
}
