//! Puts comparisons to the prover of implied conditions, where it has a chance.

use smallvec::SmallVec;

use super::graph::{Graph, Member, Reason};
use crate::analysis::Facts;
use crate::analysis::implied::{self, Given};
use crate::ir::{Constant, Id, Node, Op, Signature, Type};

/// Guards are asked far more often than comparisons, and most are simple.
const GUARD_STEPS: usize = 40;

impl implied::Graph for Graph {
    fn canonical(&self, value: Id) -> Id {
        self.find(value)
    }

    fn nodes(&self, value: Id) -> impl Iterator<Item = Node> {
        self.members_of(value).iter().filter(|member| !member.is_redundant).map(with_all_flags)
    }

    fn facts(&self, value: Id) -> &Facts {
        &self.class(self.find(value)).facts
    }

    fn ty(&self, value: Id) -> Type {
        self.class(value).ty
    }
}

fn with_all_flags(member: &Member) -> Node {
    member.node.with_flags(member.flags())
}

impl Graph {
    /// The value of a comparison wherever it is not poison, if other comparisons settle it.
    pub fn implied(&self, op: Op, a: Id, b: Id) -> Option<bool> {
        self.opposed(op, a, b).or_else(|| self.ask(&implied::comparison(op, a, b), GUARD_STEPS))
    }

    /// The value of a comparison, if that of its opposite is known.
    pub(super) fn opposed(&self, op: Op, a: Id, b: Id) -> Option<bool> {
        let (opposite, swaps) = op.negated()?;
        let args = if swaps { [b, a] } else { [a, b] };
        let class = self.lookup(Node::new(opposite, self.class(a).ty.condition(), &args))?;
        self.class(class).facts.as_constant().map(|value| value == 0)
    }

    /// Records that the condition `id` is poison or has this `answer`.
    pub(super) fn answer(&mut self, id: Id, answer: bool) {
        let answer = self.add_constant(Constant::splat(self.class(id).ty, answer.into()));
        self.refine(id, answer, Reason::Analysis("implied condition"));
    }

    /// Asks about each open comparison, at the start and after each new assumption, and tells whether
    /// any was decided. Rules only spell the same things differently, so they give no cause to ask again.
    pub(super) fn decide_comparisons(&mut self, steps: usize) -> bool {
        if std::mem::replace(&mut self.is_proved, true) || self.is_contradictory {
            return false;
        }
        let is_question = |member: &&Member| {
            !member.is_redundant
                && (member.node.op.is_comparison() || member.node.op.signature() == Signature::Overflow)
        };
        let open = self
            .class_ids()
            .filter(|&class| self.class(class).ty.is_bool() && self.constant(class).is_none());
        let questions = open.filter_map(|class| self.members_of(class).iter().find(is_question));
        let answers: Vec<(Id, bool)> = questions
            .filter_map(|member| Some((member.id, self.ask(&with_all_flags(member), steps)?)))
            .collect();
        answers.iter().for_each(|&(id, answer)| self.answer(id, answer));
        !answers.is_empty()
    }

    fn ask(&self, question: &Node, steps: usize) -> Option<bool> {
        let [a, b] = [0, 1].map(|position| self.class(self.find(question.arg(position))).support);
        let (given, spoken_of) = self.facts_about(a | b);
        // Of an operand that has nothing to do with anything else, its own facts tell all.
        let is_tied = |own: u64, other: u64| own == 0 || own & (other | spoken_of) != 0;
        (is_tied(a, b) && is_tied(b, a)).then(|| implied::decide(self, &given, question, steps))?
    }

    /// The facts that are linked to these inputs, the nearest first, and the inputs that they speak of.
    fn facts_about(&self, inputs: u64) -> (SmallVec<[Given; 8]>, u64) {
        let (mut given, mut spoken_of) = (SmallVec::new(), 0);
        if self.learned_at == 0 {
            return (given, spoken_of);
        }
        let support =
            |member: &Member| member.node.args().iter().fold(0, |all, &arg| all | self.class(arg).support);
        let facts = self.members().iter().filter(|member| member.is_fact);
        let mut rest: SmallVec<[_; 8]> = facts.map(|member| (member, support(member))).collect();
        while let Some(place) = rest.iter().position(|(_, support)| support & (inputs | spoken_of) != 0) {
            let (member, support) = rest.remove(place);
            spoken_of |= support;
            given.push(match self.class(self.find(member.class)).facts.as_constant() {
                Some(answer) if member.node.ty.is_bool() => {
                    Given::Answer(with_all_flags(member), answer == 1)
                }
                _ => Given::Equal(with_all_flags(member), member.class),
            });
        }
        (given, spoken_of)
    }
}
