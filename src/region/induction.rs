//! How phis compare with values from before their block, proved by induction over the incoming edges.
//!
//! Candidates come from the comparisons that a phi takes part in. Those that fail on some edge are
//! dropped, until the rest uphold each other around the loop.

use smallvec::SmallVec;

use super::Survey;
use super::conditions::{Condition, Edge, Test};
use crate::analysis::implied::{self, Given};
use crate::analysis::{self, Facts, Known};
use crate::ir::function::{BlockId, Exit, Function, Origin, Phi};
use crate::ir::{Flags, Id, Node, Op, Type, low_bits};

/// How many operations may stand between a comparison and the phi that it speaks of.
const MAX_DISTANCE: usize = 2;
/// The most values that one phi is compared with.
const MAX_BOUNDS: usize = 3;
/// The most values and conditions that one step of a proof looks at.
const MAX_VALUES: usize = 24;
const MAX_GIVEN: usize = 4;

pub(super) type Values = SmallVec<[Id; MAX_VALUES]>;

/// `phi` and `other` compare so, unless one of them is poison.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Relation {
    pub phi: Id,
    pub other: Id,
    op: Op,
    is_phi_first: bool,
}

impl Relation {
    /// The comparison, with `value` in the place of the phi.
    fn of(&self, value: Id) -> Node {
        let (a, b) = if self.is_phi_first { (value, self.other) } else { (self.other, value) };
        implied::comparison(self.op, a, b)
    }

    fn weakened(&self) -> Relation {
        let op = match self.op {
            Op::Ult => Op::Ule,
            Op::Slt => Op::Sle,
            weak => weak,
        };
        Relation { op, ..*self }
    }

    pub fn condition(&self) -> Condition {
        let node = self.of(self.phi);
        Condition::new(node.arg(0), Test::Compares(self.op, node.arg(1)), true)
    }
}

/// An operation that turns on the order of its operands, one of which comes from a phi.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mention {
    phi: Id,
    question: Id,
    /// The other operand.
    other: Id,
}

pub struct Mentions(Vec<Mention>);

/// Whether `op` turns on the signed or the unsigned order. Equality may follow from either.
fn orders(op: Op) -> &'static [bool] {
    match op {
        Op::Ult | Op::Ule | Op::UMin | Op::UMax | Op::URem | Op::UDiv | Op::USubSat => &[false],
        Op::Slt | Op::Sle | Op::SMin | Op::SMax | Op::SRem | Op::SDiv => &[true],
        Op::Eq | Op::Ne => &[false, true],
        _ => &[],
    }
}

impl Mentions {
    pub fn new(function: &Function, is_live: &[bool]) -> Mentions {
        let mut mentions = Mentions(Vec::new());
        let is_question = |&(id, node): &(Id, &Node)| {
            is_live[usize::from(id)] && !orders(node.op).is_empty() && !node.ty.is_vector()
        };
        if !function.phis.is_empty() {
            for (question, node) in function.values.iter().filter(is_question) {
                for side in 0..2 {
                    let mention = Mention { phi: node.arg(side), question, other: node.arg(1 - side) };
                    mentions.trace(function, mention, MAX_DISTANCE);
                }
            }
        }
        mentions.0.sort_unstable();
        mentions
    }

    fn trace(&mut self, function: &Function, mention: Mention, distance: usize) {
        let node = &function.values[mention.phi];
        match node.op {
            Op::Input if function.phi(mention.phi).is_some() => self.0.push(mention),
            Op::Add
            | Op::Sub
            | Op::Mul
            | Op::Shl
            | Op::Or
            | Op::PtrAdd
            | Op::Gep
            | Op::Trunc
            | Op::ZExt
            | Op::SExt
                if distance > 0 =>
            {
                node.args()
                    .iter()
                    .for_each(|&phi| self.trace(function, Mention { phi, ..mention }, distance - 1));
            }
            _ => {}
        }
    }

    pub fn of(&self, phi: Id) -> &[Mention] {
        let rest = &self.0[self.0.partition_point(|mention| mention.phi < phi)..];
        &rest[..rest.partition_point(|mention| mention.phi == phi)]
    }
}

impl<'a> Survey<'a> {
    pub fn relations_of(&self, phi: Id) -> impl Iterator<Item = &Relation> {
        let first = self.relations.partition_point(|relation| relation.phi < phi);
        self.relations[first..].iter().take_while(move |relation| relation.phi == phi)
    }

    /// `roots` and some of the values that are not poison if these are not.
    pub fn defined_with(&self, roots: impl IntoIterator<Item = Id>) -> Values {
        self.cone(roots, |node, position| node.op.propagates_poison(position))
    }

    /// Whether `relation` holds where the `defined` values are not poison.
    pub fn applies(&self, relation: &Relation, defined: &[Id]) -> bool {
        let is_defined = |value| {
            self.function.info(value).well_defined
                || self.function.values.constant(value).is_some_and(|constant| !constant.has_poison())
                || defined.contains(&value)
        };
        is_defined(relation.phi) && is_defined(relation.other)
    }

    /// The nearest values that `roots` come from, by the operands that `follows` and from phis to their starts.
    fn cone(&self, roots: impl IntoIterator<Item = Id>, follows: impl Fn(&Node, usize) -> bool) -> Values {
        let (mut found, mut next): (Values, _) = (roots.into_iter().collect(), 0);
        while let Some(&value) = found.get(next).filter(|_| found.len() < MAX_VALUES) {
            let node = &self.function.values[value];
            let args =
                (0..node.op.arity()).filter(|&position| follows(node, position)).map(|at| node.arg(at));
            let phi = (node.op == Op::Input).then(|| self.function.phi(value)).flatten();
            let start = phi.and_then(|phi| self.start(phi).filter(|_| self.step(phi).is_some()));
            for arg in args.chain(start) {
                if self.function.values[arg].op != Op::Const && !found.contains(&arg) {
                    found.push(arg);
                }
            }
            next += 1;
        }
        found
    }

    /// The one value that comes along all back edges, or along all the others.
    fn only_incoming(&self, phi: &'a Phi, goes_back: bool) -> Option<Id> {
        let mut values = self.incoming(phi).filter(|&(edge, _)| self.is_back_edge(edge) == goes_back);
        let first = values.next()?.1;
        values.all(|(_, value)| value == first).then_some(first)
    }

    fn start(&self, phi: &'a Phi) -> Option<Id> {
        self.only_incoming(phi, false).filter(|&start| self.precedes(start, self.block_of(phi)))
    }

    /// The operation that takes a phi to its next value. Through it, poison stays poison.
    fn step(&self, phi: &'a Phi) -> Option<&'a Node> {
        let node = &self.function.values[self.only_incoming(phi, true)?];
        let carries = |position| node.arg(position) == phi.value && node.op.propagates_poison(position);
        (0..node.op.arity()).any(carries).then_some(node)
    }

    /// Whether `value` is settled before `block` is entered, and can be named in a region.
    pub(super) fn precedes(&self, value: Id, block: BlockId) -> bool {
        let info = self.function.info(value);
        match info.origin {
            Origin::Outside => true,
            Origin::Instruction => info.block != block && self.flow.dominates(info.block, block),
            Origin::Expression | Origin::Part => false,
        }
    }

    /// If `phi` moves from its start in multiples of a power of two: the sum that it is, for some offset
    /// in the second slot, and the facts of that offset.
    pub(super) fn as_offset(&self, phi: &'a Phi) -> Option<(Node, Facts)> {
        let (start, step) = (self.start(phi)?, self.step(phi)?);
        let twos = |position| self.facts_of(step.arg(position)).trailing_zeros();
        let (op, twos) = match (step.op, step.arg(0) == phi.value) {
            (Op::Add, is_first) => (Op::Add, twos(is_first.into())),
            (Op::Sub, true) => (Op::Add, twos(1)),
            (Op::PtrAdd, true) => (Op::PtrAdd, twos(1)),
            (Op::Gep, true) => (Op::PtrAdd, twos(1) + twos(2)),
            _ => return None,
        };
        let offset = Facts::with_bits(Type::int(step.ty.width()), low_bits(twos), 0);
        let is_news =
            twos > self.facts_of(phi.value).trailing_zeros() && self.function.values[start].op != Op::Const;
        is_news.then_some((Node::new(op, step.ty, &[start, start]), offset))
    }

    /// Whether a phi counts up or down, or both if that is not plain.
    fn directions(&self, phi: &'a Phi) -> &'static [bool] {
        let is_down = self.step(phi).and_then(|step| {
            let amount = self.facts_of(step.arg(usize::from(step.arg(0) == phi.value))).sign();
            match step.op {
                Op::Add | Op::PtrAdd | Op::Gep => amount,
                Op::Sub => amount.map(|is_negative| !is_negative),
                _ => None,
            }
        });
        is_down.map_or(&[true, false], |is_down| if is_down { &[false] } else { &[true] })
    }

    fn loop_candidates(&self, phi: &'a Phi, mentions: &[Mention]) -> Vec<Relation> {
        let values = &self.function.values;
        let is_test_of = |block: usize, mention: &Mention| matches!(self.function.blocks[block].exit, Exit::Branch(condition) if condition == mention.question);
        // Nothing follows for a loop's own test from that test alone.
        let is_own_test = |mention: &Mention| {
            self.incoming(phi).any(|(edge, _)| is_test_of(edge.from, mention) || is_test_of(edge.to, mention))
        };
        if matches!(mentions, [only] if is_own_test(only)) || self.step(phi).is_none() {
            return Vec::new();
        }
        let mut bounds = Values::new();
        for mention in mentions {
            let node = &values[mention.other];
            let is_cast =
                matches!(node.op, Op::ZExt | Op::SExt | Op::Trunc) && node.ty != values[phi.value].ty;
            let bound = if is_cast { node.arg(0) } else { mention.other };
            if values[bound].ty == values[phi.value].ty
                && self.precedes(bound, self.block_of(phi))
                && !bounds.contains(&bound)
            {
                bounds.push(bound);
            }
        }
        bounds.truncate(MAX_BOUNDS);
        let asked = |signed| mentions.iter().any(|mention| *orders(values[mention.question].op) == [signed]);
        let mut candidates = Vec::new();
        for (signed, strict, weak) in [(false, Op::Ult, Op::Ule), (true, Op::Slt, Op::Sle)] {
            for &is_up in self.directions(phi).iter().filter(|_| asked(signed) || !asked(!signed)) {
                let relation = |op, other, is_phi_first| Relation { phi: phi.value, other, op, is_phi_first };
                candidates.extend(self.start(phi).map(|start| relation(weak, start, !is_up)));
                for &bound in bounds.iter().filter(|&&bound| Some(bound) != self.start(phi)) {
                    candidates.extend([strict, weak].map(|op| relation(op, bound, is_up)));
                }
            }
        }
        candidates
    }

    /// Where paths merge, each comparison of the phi itself may have one answer on all of them.
    fn merge_candidates(&self, phi: &Phi, mentions: &[Mention]) -> Vec<Relation> {
        let mut candidates = Vec::new();
        for &Mention { question, other, .. } in mentions.iter().take(MAX_BOUNDS) {
            let node = &self.function.values[question];
            if let Some((negated, swaps)) = node.op.negated()
                && node.args().contains(&phi.value)
                && self.function.values[other].op != Op::Const
                && self.precedes(other, self.block_of(phi))
            {
                let is_first = node.arg(0) == phi.value;
                let answers = [(node.op, is_first), (negated, is_first != swaps)].into_iter();
                let relation = |(op, is_phi_first)| Relation { phi: phi.value, other, op, is_phi_first };
                candidates.extend(answers.filter(|&(op, _)| op != Op::Eq).map(relation));
            }
        }
        candidates
    }

    /// Finds the relations of `phi` that its `mentions` may have use for.
    pub(super) fn relate(&mut self, phi: &'a Phi, mentions: &[Mention], steps: usize) {
        if mentions.iter().all(|mention| self.function.is_settled(mention.question)) {
            return;
        }
        self.spell_out(phi);
        let (back, entries): (SmallVec<[_; 2]>, SmallVec<[_; 2]>) =
            self.incoming(phi).partition(|&(edge, _)| self.is_back_edge(edge));
        let mut kept = if back.is_empty() {
            self.merge_candidates(phi, mentions)
        } else {
            self.loop_candidates(phi, mentions)
        };
        // From the last, since a strict order comes before the weak one that it implies.
        let mut failed = None;
        kept.reverse();
        kept.retain(|relation| {
            let is_upheld = |&(edge, value): &(Edge, Id)| self.upholds(edge, &relation.of(value), &[], steps);
            let is_open = self.is_evident(&relation.of(phi.value)).is_none();
            let holds = is_open && failed != Some(relation.weakened()) && entries.iter().all(is_upheld);
            failed = (is_open && !holds).then_some(*relation);
            holds
        });
        kept.reverse();
        // Each is checked again after the last one was dropped.
        let (mut place, mut unchecked) = (0, if back.is_empty() { 0 } else { kept.len() });
        while unchecked > 0 {
            place %= kept.len();
            if back.iter().all(|&(edge, value)| self.upholds(edge, &kept[place].of(value), &kept, steps)) {
                (place, unchecked) = (place + 1, unchecked - 1);
            } else {
                kept.remove(place);
                unchecked = kept.len();
            }
        }
        kept.dedup_by_key(|relation| (relation.other, relation.is_phi_first, orders(relation.op)));
        if !kept.is_empty() {
            self.questions.extend(mentions.iter().map(|mention| mention.question));
        }
        kept.into_iter().for_each(|relation| self.record(relation));
    }

    fn record(&mut self, relation: Relation) {
        if self.applies(&relation, &self.defined_with([relation.phi])) {
            let (node, ty) = (relation.of(relation.phi), self.function.values[relation.phi].ty);
            let args = [0, 1].map(|position| Known::new(ty, self.facts_of(node.arg(position))));
            let (truth, position) = (Facts::in_range(Type::BOOL, 1, 1), usize::from(!relation.is_phi_first));
            let facts = analysis::backward(node.op, Flags::NONE, Type::BOOL, &truth, &args, position);
            self.learn(relation.phi, &facts);
        }
        self.relations.push(relation);
    }

    fn is_evident(&self, comparison: &Node) -> Option<bool> {
        let (a, b) = (comparison.arg(0), comparison.arg(1));
        if a == b {
            return Some(matches!(comparison.op, Op::Ule | Op::Sle));
        }
        analysis::decide(comparison.op, Flags::NONE, self.facts_of(a), self.facts_of(b))
    }

    /// Whether `comparison` is true or poison whenever `edge` is taken, if the `assumed` relations hold.
    fn upholds(&self, edge: Edge, comparison: &Node, assumed: &[Relation], steps: usize) -> bool {
        self.is_evident(comparison).unwrap_or_else(|| {
            let (mut subjects, mut next) = (self.cone(comparison.args().iter().copied(), |_, _| true), 0);
            let mut roots: Values = comparison.args().into();
            let (mut given, mut relations) =
                (SmallVec::<[Given; MAX_GIVEN]>::new(), SmallVec::<[_; 8]>::new());
            while let Some(&subject) =
                subjects.get(next).filter(|_| next < MAX_VALUES && given.len() < MAX_GIVEN)
            {
                next += 1;
                let own = assumed.iter().filter(|relation| relation.phi == subject);
                let (old_relations, old_roots) = (relations.len(), roots.len());
                relations.extend(own.chain(self.relations_of(subject)));
                for condition in self.conditions.along(edge, subject, self.function, &self.flow) {
                    let known = Given::Answer(implied::condition(condition.value), condition.holds);
                    if condition.test == Test::Itself && !given.contains(&known) {
                        given.push(known);
                        roots.push(condition.value);
                    }
                }
                let others = relations[old_relations..].iter().map(|relation: &&Relation| relation.other);
                for value in self.cone(others.chain(roots[old_roots..].iter().copied()), |_, _| true) {
                    if !subjects.contains(&value) && self.function.values[value].op != Op::Const {
                        subjects.push(value);
                    }
                }
            }
            let defined = self.defined_with(roots);
            relations.retain(|relation| self.applies(relation, &defined));
            given.extend(relations.iter().map(|relation| Given::Answer(relation.of(relation.phi), true)));
            implied::proves(self, &given, comparison, steps)
        })
    }
}
