//! Computes a whole expression at another width, where that removes casts.

use smallvec::SmallVec;

use super::outline::{CASTS, Outline, op_set};
use crate::engine::graph::Member;
use crate::ir::{Id, Node, Op, Type, low_bits};

const EXTENSIONS: u128 = op_set(&[Op::ZExt, Op::SExt]);
const MOVABLE: u128 = {
    use Op::*;
    op_set(&[Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, URem, UMin, UMax, SMin, SMax, Abs, Select])
};
/// The most operations that move at once.
const MAX_MOVES: usize = 16;
const NAME: &str = "another width";

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    let node = &member.node;
    if CASTS & op_set(&[node.op]) != 0 && outline.has_op(node.arg(0), MOVABLE) {
        absorb_cast(outline, member);
    } else if MOVABLE & op_set(&[node.op]) != 0 && node.ty.is_int() {
        narrow(outline, member);
    }
}

/// Computes the operand of a cast at the type of its result.
fn absorb_cast(outline: &mut Outline<'_>, member: &Member) {
    let Node { op, ty, .. } = member.node;
    let (operand, mut plan) = (member.node.arg(0), Plan::new(ty));
    // Narrower is the usual form, so it only has to be no worse. Wider needs its high bits repaired.
    let least_saving = if op == Op::Trunc { -1 } else { 1 };
    if plan.weigh(outline, operand) < least_saving || plan.step(operand).is_none() {
        return;
    }
    let (moved, width) = (plan.write(outline, operand), outline.ty(operand).width());
    let replacement = match op {
        Op::ZExt => outline.add_with(Op::And, moved, low_bits(width)),
        Op::SExt => {
            let distance = (ty.width() - width).into();
            let raised = outline.add_with(Op::Shl, moved, distance);
            outline.add_with(Op::AShr, raised, distance)
        }
        _ => moved,
    };
    outline.offer(member, replacement, NAME);
}

/// Computes an operation on extended values before the extension, if its result fits.
fn narrow(outline: &mut Outline<'_>, member: &Member) {
    let facts = &outline.graph.class(member.class).facts;
    let (unsigned_width, signed_width) =
        (128 - facts.umax().leading_zeros(), facts.width() + 1 - facts.sign_bits());
    if unsigned_width.min(signed_width) == facts.width() {
        return;
    }
    let Some(ty) = extended_type(outline, &member.node, 2) else { return };
    let extension = if unsigned_width <= ty.width() { Op::ZExt } else { Op::SExt };
    let mut plan = Plan::new(ty);
    if unsigned_width.min(signed_width) <= ty.width()
        && outline.is_definition(member)
        && plan.weigh_operation(outline, member).is_some_and(|saving| saving > 0)
    {
        let moved = plan.write_operation(outline, &member.node);
        let replacement = outline.add(extension, member.node.ty, &[moved]);
        outline.offer(member, replacement, NAME);
    }
}

/// The widest type that is extended on the way to `node`, within `depth` operations.
fn extended_type(outline: &Outline<'_>, node: &Node, depth: u32) -> Option<Type> {
    let source = |&arg: &Id| match outline.definitions(arg, EXTENSIONS).first() {
        Some(extension) => Some(outline.ty(extension.node.arg(0))),
        None if depth > 1 => {
            extended_type(outline, &outline.definitions(arg, MOVABLE).first()?.node, depth - 1)
        }
        None => None,
    };
    values(node).iter().filter_map(source).filter(|ty| !ty.is_bool()).max()
}

/// The operands that have the type of the result.
fn values(node: &Node) -> &[Id] {
    &node.args()[usize::from(node.op == Op::Select)..]
}

/// How to get values at type `ty` that agree with some classes on the bits that both types have.
struct Plan {
    ty: Type,
    /// The classes looked at, each with the member to redo, or `None` to cast it as it is.
    steps: SmallVec<[(Id, Option<Node>); 8]>,
}

impl Plan {
    fn new(ty: Type) -> Plan {
        Plan { ty, steps: SmallVec::new() }
    }

    fn step(&self, class: Id) -> Option<Node> {
        self.steps.iter().find(|(known, _)| *known == class)?.1
    }

    /// Chooses the step for `class`, and gives how many operations that saves.
    fn weigh(&mut self, outline: &Outline<'_>, class: Id) -> i32 {
        if outline.graph.constant(class).is_some() || self.steps.iter().any(|(known, _)| *known == class) {
            return 0;
        }
        let (place, is_free) = (self.steps.len(), outline.is_free(class));
        self.steps.push((class, None));
        let source = |cast: &Member| outline.ty(cast.node.arg(0));
        let casts = outline.definitions(class, CASTS);
        let (saving, member) = match casts.iter().min_by_key(|cast| source(cast) != self.ty) {
            Some(cast) => (i32::from(!is_free) - i32::from(source(cast) != self.ty), *cast),
            None if is_free || place >= MAX_MOVES => return -1,
            None => {
                let weigh = |member: &Member| Some((self.weigh_operation(outline, member)?, *member));
                match outline.definitions(class, MOVABLE).iter().find_map(weigh) {
                    Some((saving, member)) if saving > -1 || saving == -1 && place == 0 => (saving, member),
                    _ => return -1,
                }
            }
        };
        self.steps[place].1 = Some(member.node);
        saving
    }

    fn weigh_operation(&mut self, outline: &Outline<'_>, member: &Member) -> Option<i32> {
        let node = &member.node;
        self.can_move(outline, node).then(|| values(node).iter().map(|&arg| self.weigh(outline, arg)).sum())
    }

    fn can_move(&self, outline: &Outline<'_>, node: &Node) -> bool {
        let (from, to) = (node.ty.width(), self.ty.width());
        let facts = |class: Id| &outline.graph.class(class).facts;
        let fits_unsigned = |&class: &Id| facts(class).umax() <= low_bits(to);
        let fits_signed = |&class: &Id| facts(class).sign_bits() > from - to;
        let amount = || facts(node.arg(1)).umax();
        match node.op {
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => true,
            Op::Shl if to > from => outline.graph.constant(node.arg(1)).is_some(),
            // The other operations read high bits, which a wider copy has wrong.
            _ if to > from => false,
            Op::Shl | Op::LShr | Op::AShr if amount() >= to.into() => false,
            Op::Shl => true,
            Op::LShr => !facts(node.arg(0)).zeros() >> to & low_bits((from - to).min(amount() as u32)) == 0,
            Op::AShr => fits_signed(&node.arg(0)),
            Op::UDiv | Op::URem => node.args().iter().all(fits_unsigned),
            Op::UMin | Op::UMax => {
                node.args().iter().all(fits_unsigned) || node.args().iter().all(fits_signed)
            }
            _ => node.args().iter().all(fits_signed),
        }
    }

    fn write(&self, outline: &mut Outline<'_>, class: Id) -> Id {
        match self.step(class) {
            Some(cast) if cast.op.is_cast() => outline.add_resized(cast.op, self.ty, cast.arg(0)),
            Some(node) => self.write_operation(outline, &node),
            None => outline.add_resized(Op::ZExt, self.ty, class),
        }
    }

    fn write_operation(&self, outline: &mut Outline<'_>, node: &Node) -> Id {
        let mut args: SmallVec<[Id; 3]> = node.args().into();
        for arg in &mut args[usize::from(node.op == Op::Select)..] {
            *arg = self.write(outline, *arg);
        }
        outline.add(node.op, self.ty, &args)
    }
}
