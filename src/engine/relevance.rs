//! Cheap tests of what the prover of implied conditions need not see. On real code nearly every
//! comparison is open, so most of its speed comes from not being asked.

use smallvec::SmallVec;

use super::graph::Graph;
use crate::analysis::implied::Given;
use crate::ir::{Id, Node, Op};

/// How many operations down these tests look.
const DEPTH: usize = 2;
/// How many facts may stand between the two values of a guard.
const HOPS: usize = 2;

pub type Givens = SmallVec<[Given; 8]>;

impl Graph {
    /// The inputs that the operands of `node` may depend on.
    pub(super) fn support_of(&self, node: &Node) -> u64 {
        node.args().iter().fold(0, |all, &arg| all | self.class(self.find(arg)).support)
    }

    /// The first spelling of a class, unless that is a leaf.
    fn definition(&self, class: Id) -> Option<Node> {
        let member = self.members_of(self.find(class)).iter().min_by_key(|member| member.id)?;
        (!member.node.args().is_empty()).then(|| member.node.with_flags(member.flags()))
    }

    /// A bit for `class`, and for each class just below it that is not a constant.
    fn footprint(&self, class: Id, depth: usize) -> u64 {
        let class = self.find(class);
        let below = self.definition(class).filter(|_| depth > 0);
        let args = below.iter().flat_map(Node::args).map(|&arg| self.footprint(arg, depth - 1));
        if self.class(class).is_constant {
            0
        } else {
            args.fold(1 << (usize::from(class) % 64), |all, arg| all | arg)
        }
    }

    /// Whether two classes are made of the same value, or of values that a short chain of facts compares.
    pub fn are_near(&self, a: Id, b: Id) -> bool {
        if !self.are_related(a, b) {
            return false;
        }
        let (mut reached, goal) = (self.footprint(a, DEPTH), self.footprint(b, DEPTH));
        let comparisons = self.inquiry.given.iter().map(Given::node).filter(|node| node.op.is_comparison());
        let links: SmallVec<[[u64; 2]; 8]> =
            comparisons.map(|node| [0, 1].map(|side| self.footprint(node.arg(side), 1))).collect();
        for _ in 0..HOPS {
            let across = |[x, y]: &[u64; 2]| {
                if x & reached != 0 {
                    *y
                } else if y & reached != 0 {
                    *x
                } else {
                    0
                }
            };
            reached |= links.iter().map(across).fold(0, |all, side| all | side);
        }
        reached & goal != 0
    }

    /// Whether two classes share an input, or facts tie theirs together.
    fn are_related(&self, a: Id, b: Id) -> bool {
        self.inquiry.group_of(self.class(self.find(a)).support) & self.class(self.find(b)).support != 0
    }

    /// Whether `class` is a sum or a difference of values that are near.
    pub fn may_cancel(&self, class: Id) -> bool {
        let cancels =
            |node: Node| matches!(node.op, Op::Add | Op::Sub) && self.are_near(node.arg(0), node.arg(1));
        self.definition(class).is_some_and(cancels)
    }

    /// Whether some input that is not among the `shared` ones can give `class` about any value.
    fn is_free(&self, class: Id, shared: u64, depth: usize) -> bool {
        let own = self.class(self.find(class));
        if own.support & !shared == 0 {
            return false;
        }
        let Some(node) = self.definition(class) else {
            return own.facts.is_nearly_unknown();
        };
        let is_onto = matches!(node.op, Op::Add | Op::Sub | Op::Xor | Op::PtrAdd | Op::PtrToInt | Op::Trunc);
        is_onto && node.flags.is_empty() && depth > 0 && self.has_free_operand(&node, shared, depth - 1)
    }

    fn has_free_operand(&self, node: &Node, shared: u64, depth: usize) -> bool {
        match *node.args() {
            [a, b] => [(a, b), (b, a)]
                .iter()
                .any(|&(own, other)| self.is_free(own, shared | self.class(self.find(other)).support, depth)),
            [a] => self.is_free(a, shared, depth),
            _ => false,
        }
    }

    /// The facts that bear on `inputs`. One with an operand that nothing else constrains bears on nothing.
    pub(super) fn facts_about(&self, inputs: u64) -> (Givens, u64) {
        let group = self.inquiry.group_of(inputs);
        let tied = self.inquiry.given.iter().map(|&given| (given, self.support_of(given.node())));
        let mut kept: SmallVec<[_; 8]> = tied.filter(|(_, support)| support & group != 0).collect();
        loop {
            let (_, shared) = kept
                .iter()
                .fold((inputs, inputs), |(once, twice), fact| (once | fact.1, twice | once & fact.1));
            let count = kept.len();
            kept.retain(|(given, _)| {
                !(given.node().op.is_comparison() && self.has_free_operand(given.node(), shared, DEPTH))
            });
            if kept.len() == count {
                return (
                    kept.iter().map(|fact| fact.0).collect(),
                    kept.iter().fold(0, |all, fact| all | fact.1),
                );
            }
        }
    }

    /// The facts to give with `question`, if the prover may know more of it than its operands' facts
    /// tell. Those are nearly complete unless one input counts twice, or a fact speaks of another term
    /// over the same inputs.
    pub(super) fn prospects(&self, question: &Node) -> Option<Givens> {
        let inputs = self.support_of(question);
        let is_other_term = |&arg: &Id| {
            let support = self.class(self.find(arg)).support;
            support != 0
                && support & !inputs == 0
                && !question.args().contains(&self.find(arg))
                && self.definition(arg).is_some()
        };
        let bears = |given: &Given| {
            (self.support_of(given.node()) & inputs).count_ones() > 1
                || given.node().args().iter().any(is_other_term)
        };
        let is_promising = self.are_related(question.arg(0), question.arg(1))
            || question.args().iter().any(|&arg| self.may_cancel(arg))
            || self.inquiry.given.iter().any(bears);
        let (given, spoken_of) = is_promising.then(|| self.facts_about(inputs))?;
        (!self.has_free_operand(question, spoken_of, DEPTH)).then_some(given)
    }

    /// Whether `fact` only bounds an input by a constant, which the input's own facts say as well.
    pub(super) fn is_plain_bound(&self, fact: &Node) -> bool {
        let bounds =
            |a, b| self.class(self.find(fact.arg(a))).is_constant && self.definition(fact.arg(b)).is_none();
        fact.op.is_comparison() && !fact.op.commutes() && (bounds(0, 1) || bounds(1, 0))
    }
}
