//! Finds the instructions at which something points to a fold, by a glance at their operands.
//!
//! Optimized code has few of them, and a glance costs a hundredth of an e-graph. A lead is only a hint:
//! a wrong one wastes time, and a missing one loses a fold.

use smallvec::SmallVec;

use super::Survey;
use crate::analysis::decide;
use crate::ir::function::Function;
use crate::ir::{Constant, Flags, Id, Node, Op, low_bits};
use crate::rules::MAX_SLOTS;
use crate::rules::tree::{Passed, Pending, StateId, Tree};

/// How far below an instruction two paths may meet.
const MEETING_DEPTH: usize = 3;
/// Wider vectors come from a vectorizer, whose every tree would have a lead and take long to search.
const MAX_LANES: u16 = 4;

type Values = SmallVec<[Id; 16]>;

pub struct Leads<'a> {
    survey: &'a Survey<'a>,
    function: &'a Function,
    /// See [`crate::rules::RuleSet::leads`].
    rules: &'a Tree,
}

/// A left side as it is being laid over an instruction.
struct Fit {
    slots: [Id; MAX_SLOTS],
    /// The instruction would go alone, so the right side may have no operation.
    is_lone: bool,
}

impl<'a> Leads<'a> {
    pub fn new(survey: &'a Survey<'a>, rules: &'a Tree) -> Leads<'a> {
        Leads { survey, function: survey.function, rules }
    }

    pub fn has(&self, value: Id) -> bool {
        let node = self.node(value);
        let (mut variables, mut is_narrow, mut is_combined) = (0, node.ty.lanes <= MAX_LANES, false);
        for &arg in node.args().iter().filter(|&&arg| self.node(arg).op != Op::Const) {
            variables += 1;
            is_narrow &= self.node(arg).ty.lanes <= MAX_LANES;
            is_combined = is_combined || self.dies_with_user(arg) && self.may_combine(node, self.node(arg));
        }
        variables == 0
            // Only zero has a negation that does not wrap.
            || node.flags.contains(Flags::NUW) && node.op == Op::Sub && self.negates(node)
            || is_narrow
                && (is_combined
                    || variables > 1 && !self.tests_for_remainder(value) && self.has_meeting_paths(node))
            || self.may_be_implied(value)
            || self.fits_a_rule(value)
    }

    fn is_lone(&self, node: &Node) -> bool {
        !node.args().iter().any(|&arg| self.dies_with_user(arg))
    }

    /// Whether `value` could only fold by a condition above it. It is too cheap to gain from another form.
    pub fn needs_facts(&self, value: Id) -> bool {
        let (node, facts) = (self.node(value), |value| self.survey.facts_of(value));
        let is_decided = match node.op {
            Op::Eq | Op::Ne | Op::Ult | Op::Ule => {
                decide(node.op, node.flags, facts(node.arg(0)), facts(node.arg(1))).is_some()
            }
            Op::Sub | Op::ZExt => facts(value).as_constant().is_some(),
            _ => return false,
        };
        let is_word = |&arg: &Id| !self.node(arg).ty.is_vector() && !self.node(arg).ty.is_bool();
        !is_decided && self.is_lone(node) && node.args().iter().all(is_word) && !self.has(value)
    }

    /// Whether `value` tests a count against its rounded self, as the end of each vectorized loop does.
    pub fn tests_for_remainder(&self, value: Id) -> bool {
        let node = self.node(value);
        let rounds = |rounded: Id, count: Id| {
            let rounding = self.node(rounded);
            let mask = || self.function.values.constant(rounding.arg(1))?.as_splat();
            rounding.op == Op::And && rounding.arg(0) == count && mask().is_some_and(|mask| mask & 1 == 0)
        };
        matches!(node.op, Op::Eq | Op::Ne)
            && self.is_lone(node)
            && (rounds(node.arg(0), node.arg(1)) || rounds(node.arg(1), node.arg(0)))
    }

    /// Whether `value` is one of the commonest instructions, with nothing at hand to fold it with.
    pub fn is_bare(&self, value: Id) -> bool {
        let (node, survey) = (self.node(value), self.survey);
        let is_opaque = |&arg: &Id| {
            self.node(arg).op == Op::Const
                || self.node(arg).op == Op::Input
                    && survey.facts_of(arg).is_unknown()
                    && !self.is_spoken_of(arg, value)
        };
        match node.op {
            _ if is_plain(node) => self.is_lone(node) && survey.facts_of(value).as_constant().is_none(),
            Op::Eq | Op::Ne | Op::ZExt | Op::SExt | Op::Trunc | Op::PtrToInt | Op::Sub | Op::Xor => {
                !node.ty.is_vector()
                    && !self.node(node.arg(0)).ty.is_bool()
                    && node.args().iter().all(is_opaque)
            }
            _ => false,
        }
    }

    /// Whether a condition that is known at `user` speaks of `value`.
    fn is_spoken_of(&self, value: Id, user: Id) -> bool {
        let Survey { conditions, flow, .. } = self.survey;
        conditions.about(value, user, self.function.info(user).block, flow).next().is_some()
    }

    fn node(&self, value: Id) -> &'a Node {
        &self.function.values[value]
    }

    /// Whether `value` is an operation with one use.
    pub fn dies_with_user(&self, value: Id) -> bool {
        !self.node(value).args().is_empty() && self.function.info(value).uses == 1
    }

    fn has_constant(&self, node: &Node) -> bool {
        node.args().iter().any(|&arg| self.node(arg).op == Op::Const)
    }

    fn negates(&self, node: &Node) -> bool {
        let is = |position, bits| {
            self.function.values.constant(node.arg(position)).and_then(Constant::only_value) == Some(bits)
        };
        node.op == Op::Sub && is(0, 0) || node.op == Op::Xor && is(1, low_bits(node.ty.width()))
    }

    /// Whether a native reasoner may make one operation of `outer` and its operand `inner`.
    fn may_combine(&self, outer: &Node, inner: &Node) -> bool {
        let moves_lanes = |node: &Node| matches!(node.op, Op::Shuffle | Op::Insert | Op::Extract);
        let casts = |&value: &Id| self.node(value).op.is_cast();
        let is_splat = || self.function.values.constant(outer.arg(2)).is_some_and(Constant::is_uniform);
        let has_like_operands = || self.node(outer.arg(0)).op == self.node(outer.arg(1)).op;
        match (outer.op, inner.op) {
            // Tests of flags, fixed-point products and splats are everywhere.
            (Op::Eq | Op::Ne, Op::And) if self.has_constant(inner) => false,
            (Op::Mul, Op::LShr) | (Op::LShr, Op::Mul) => false,
            (Op::Shuffle, Op::Insert) if self.node(inner.arg(0)).op == Op::Const && is_splat() => false,
            (_, Op::Select) => true,
            (Op::Trunc, _) if inner.args().iter().any(casts) => true,
            _ => {
                outer.op.is_comparison() && (self.has_constant(outer) || has_like_operands())
                    || outer.ty.is_bool()
                        && inner.ty.is_bool()
                        && (outer.op == Op::Xor || !inner.op.is_comparison())
                    || inner.op.is_cast() && (outer.op.is_cast() || self.node(inner.arg(0)).ty.is_bool())
                    || [outer, inner].into_iter().any(|node| moves_lanes(node) || self.negates(node))
                    || are_akin(outer.op, inner.op) && self.has_constant(outer) && self.has_constant(inner)
            }
        }
    }

    /// Whether two operands of `node` depend on one value.
    fn has_meeting_paths(&self, node: &Node) -> bool {
        let mut reached = Values::new();
        // A rotation names its operand twice.
        let is_rotation = matches!(node.op, Op::Fshl | Op::Fshr) && node.arg(0) == node.arg(1);
        node.args()[is_rotation.into()..].iter().any(|&arg| {
            let earlier = reached.len();
            self.list_below(arg, MEETING_DEPTH, &mut reached);
            reached[earlier..].iter().any(|value| reached[..earlier].contains(value))
        })
    }

    /// Lists `value` and what a region would see below it, but for constants.
    fn list_below(&self, value: Id, depth: usize, list: &mut Values) {
        let node = self.node(value);
        if node.op != Op::Const {
            list.push(value);
        }
        if depth > 0 && !node.args().is_empty() {
            let depth = if self.function.info(value).uses == 1 { depth - 1 } else { 0 };
            node.args().iter().for_each(|&arg| self.list_below(arg, depth, list));
        }
    }

    /// Whether `value` asks for the order of something that a condition above it speaks of.
    pub fn may_be_implied(&self, value: Id) -> bool {
        let node = self.node(value);
        matches!(node.op, Op::Ult | Op::Ule | Op::Slt | Op::Sle)
            && node.args().iter().any(|&arg| self.is_spoken_of(arg, value))
    }

    pub fn fits_a_rule(&self, value: Id) -> bool {
        let mut fit = Fit { slots: [value; MAX_SLOTS], is_lone: self.is_lone(self.node(value)) };
        self.fits(Tree::ROOT, Some(&Pending { value, rest: None }), &mut fit, 0, 0)
    }

    /// Whether the rest of a left side fits from `state` on, where `saved` operations so far would go.
    fn fits(
        &self,
        state: StateId,
        pending: Option<&Pending<'_>>,
        fit: &mut Fit,
        slot: usize,
        saved: u32,
    ) -> bool {
        let state = self.rules.state(state);
        if fit.is_lone && !state.leads_to_rule_zero() {
            return false;
        }
        let Some(&Pending { value, rest }) = pending else {
            return state.rules().any(|added| added < saved);
        };
        fit.slots[slot] = value;
        let (node, constant) = (self.node(value), self.function.values.constant(value));
        for (same_as, next) in state.leaf_edges(Passed::by(node.ty, constant)) {
            if same_as.is_none_or(|first| fit.slots[first] == value)
                && self.fits(next, rest, fit, slot + 1, saved)
            {
                return true;
            }
        }
        let Some(next) = state.after(node.op) else { return false };
        let saved = saved + u32::from(slot == 0 || self.function.info(value).uses == 1);
        Pending::any_order(node, rest, |pending| self.fits(next, Some(pending), fit, slot + 1, saved))
    }
}

/// Sums and addresses are most of real code, and they fold on their own shape or not at all.
pub fn is_plain(node: &Node) -> bool {
    matches!(node.op, Op::PtrAdd | Op::Gep | Op::Add | Op::Hedge)
}

/// Whether the constants of two such operations in a row tend to merge.
fn are_akin(a: Op, b: Op) -> bool {
    use Op::*;
    const FAMILIES: [&[Op]; 4] = [
        &[Add, Sub],
        &[And, Or, Xor],
        &[Mul, Shl, LShr, AShr, UDiv, SDiv, URem, SRem],
        &[UMin, UMax, SMin, SMax],
    ];
    FAMILIES.iter().any(|family| family.contains(&a) && family.contains(&b))
}
