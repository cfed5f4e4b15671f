//! Conditions as sets of the values of one integer.

use smallvec::SmallVec;

use super::set::Set;
use super::{Outline, Test, Tests, truth, with_splat};
use crate::engine::{Graph, Member};
use crate::ir::{Flags, Id, Op, int_max, int_min, low_bits, to_signed};

/// How many operations are undone below a comparison.
const MAX_DEPTH: usize = 3;

/// For a value in neither set, the condition is poison or the value cannot occur.
#[derive(Clone, Debug)]
pub struct Range {
    subject: Id,
    yes: Set,
    no: Set,
}

impl Range {
    /// From the answer for each value that has one.
    pub fn from_answers(subject: Id, answers: &[(u128, bool)]) -> Range {
        let set = |wanted| {
            answers.iter().filter(|(_, answer)| *answer == wanted).map(|&(value, _)| (value, value)).collect()
        };
        Range { subject, yes: set(true), no: set(false) }
    }

    /// The same condition on `subject`, where `undo` gives its values from those of the present subject.
    fn on(&self, graph: &Graph, subject: Id, undo: impl Fn(&Set) -> Set) -> Range {
        let facts = &graph.class(subject).facts;
        let mut range = Range { subject, yes: undo(&self.yes), no: undo(&self.no) };
        if !facts.is_unknown() {
            let signed = Set::between(facts.smin() as u128, facts.smax() as u128, facts.width());
            let possible = Set::between(facts.umin(), facts.umax(), facts.width()).intersection(&signed);
            (range.yes, range.no) = (range.yes.intersection(&possible), range.no.intersection(&possible));
        }
        range
    }

    /// The condition on the operand of `member`, which is the present subject.
    fn through(&self, graph: &Graph, member: &Member) -> Option<Range> {
        let (node, width) = (&member.node, member.node.ty.width());
        if let Op::ZExt | Op::SExt = node.op {
            let narrow = graph.class(node.arg(0)).ty.width();
            let bias = if node.op == Op::SExt { int_min(narrow) } else { 0 };
            let image = Set::between(0, low_bits(narrow), width);
            return Some(self.on(graph, node.arg(0), |set| {
                set.shifted(bias, width).intersection(&image).shifted(bias, narrow)
            }));
        }
        if node.op == Op::And {
            let (operand, mask, _) = with_splat(graph, node)?;
            let low = !mask & low_bits(width);
            let rounded = |(first, last): (u128, u128)| Some((first.checked_add(low)? & !low, last | low));
            let is_high_mask = mask != 0 && (low + 1).is_power_of_two();
            return is_high_mask
                .then(|| self.on(graph, operand, |set| set.runs().filter_map(rounded).collect()));
        }
        let is_offset = matches!(node.op, Op::Add | Op::Sub | Op::Xor)
            || node.op == Op::Or && member.flags().contains(Flags::DISJOINT);
        let (operand, constant, is_first) = is_offset.then(|| with_splat(graph, node)).flatten()?;
        let (min, max) = (int_min(width), low_bits(width));
        Some(match node.op {
            Op::Sub if is_first => self.on(graph, operand, |set| set.reflected(constant, width)),
            Op::Sub => self.on(graph, operand, |set| set.shifted(constant, width)),
            Op::Xor if constant == max || constant == int_max(width) => {
                self.on(graph, operand, |set| set.reflected(constant, width))
            }
            Op::Xor if constant != min => return None,
            _ => {
                let mut sums = Set::between(0, max, width);
                if member.flags().contains(Flags::NUW) {
                    sums = Set::between(constant, max, width);
                }
                if member.flags().contains(Flags::NSW) {
                    let signed = to_signed(constant, width);
                    let (low, high) = (
                        min.wrapping_add(signed.max(0) as u128),
                        int_max(width).wrapping_add(signed.min(0) as u128),
                    );
                    sums = sums.intersection(&Set::between(low, high, width));
                }
                self.on(graph, operand, |set| set.intersection(&sums).shifted(constant.wrapping_neg(), width))
            }
        })
    }

    /// The runs of one answer and then of the other, once around the circle of values, starting with a yes.
    fn arcs(&self) -> SmallVec<[(u128, u128); 4]> {
        let labelled =
            |set: &Set, answer| set.runs().map(move |run| (run, answer)).collect::<SmallVec<[_; 4]>>();
        let mut arcs = labelled(&self.yes, true);
        arcs.extend(labelled(&self.no, false));
        arcs.sort_unstable();
        arcs.dedup_by(|next, arc| {
            arc.0.1 = if next.1 == arc.1 { next.0.1 } else { arc.0.1 };
            next.1 == arc.1
        });
        if arcs.len() % 2 == 1
            && let Some(((low, _), _)) = arcs.pop()
        {
            arcs[0].0.0 = low;
        }
        let starts_with_no = !arcs[0].1;
        arcs.rotate_left(starts_with_no.into());
        arcs.into_iter().map(|(arc, _)| arc).collect()
    }
}

/// A condition that holds on the arc `yes` and fails on the arc `no`.
fn write_arc(outline: &mut Outline<'_>, subject: Id, yes: (u128, u128), no: (u128, u128)) -> Id {
    let width = outline.ty(subject).width();
    let distance = |from: u128, to: u128| to.wrapping_sub(from) & low_bits(width);
    // Whether the order that starts at `least` has all of `first` before all of `second`.
    let precedes = |least, first: (u128, u128), second: (u128, u128)| {
        [first.0, first.1, second.0, second.1].map(|value| distance(least, value)).is_sorted()
    };
    if yes.0 == yes.1 {
        return outline.add_with(Op::Eq, subject, yes.0);
    } else if no.0 == no.1 {
        return outline.add_with(Op::Ne, subject, no.0);
    }
    for (op, least) in [(Op::Ult, 0), (Op::Slt, int_min(width))] {
        if precedes(least, yes, no) {
            return outline.add_with(op, subject, yes.1.wrapping_add(1));
        } else if precedes(least, no, yes) {
            let bound = outline.add_splat(outline.ty(subject), no.1);
            return outline.add_binary(op, bound, subject);
        }
    }
    let offset = outline.add_with(Op::Add, subject, yes.0.wrapping_neg());
    outline.add_with(Op::Ult, offset, distance(yes.0, yes.1) + 1)
}

/// Two arcs of one length, a power of two apart, become one when that bit is cleared.
fn write_twin_arcs(
    outline: &mut Outline<'_>,
    subject: Id,
    a: (u128, u128),
    b: (u128, u128),
    holds: bool,
) -> Option<Id> {
    let max = low_bits(outline.ty(subject).width());
    let distance = |from: u128, to: u128| to.wrapping_sub(from) & max;
    let (a, b) = if distance(a.0, b.0).is_power_of_two() { (a, b) } else { (b, a) };
    let (step, length) = (distance(a.0, b.0), distance(a.0, a.1));
    if !step.is_power_of_two() || length != distance(b.0, b.1) {
        return None;
    }
    let is_aligned = a.0 <= a.1 && (a.0 | a.1) & step == 0;
    let base = if is_aligned { subject } else { outline.add_with(Op::Add, subject, a.0.wrapping_neg()) };
    let inside = if is_aligned { a } else { (0, length) };
    let outside = (inside.1.wrapping_add(1) & max, inside.0.wrapping_sub(1) & max);
    let cleared = outline.add_with(Op::And, base, !step);
    Some(if holds {
        write_arc(outline, cleared, inside, outside)
    } else {
        write_arc(outline, cleared, outside, inside)
    })
}

impl Test for Range {
    const NAME: &'static str = "ranges of one value";

    fn read(graph: &Graph, member: &Member, tests: &mut Tests<Range>) {
        let Some((subject, bound, is_first)) = with_splat(graph, &member.node) else { return };
        let (op, width) = (member.node.op, graph.class(subject).ty.width());
        let least = if matches!(op, Op::Slt | Op::Sle) { int_min(width) } else { 0 };
        let (next, previous) = (bound.wrapping_add(1), bound.wrapping_sub(1));
        let greatest = least.wrapping_sub(1) & low_bits(width);
        let run = |is_empty: bool, low, high| {
            if is_empty { Set::default() } else { Set::between(low, high, width) }
        };
        let (below, at, above) = (
            run(bound == least, least, previous),
            run(false, bound, bound),
            run(bound == greatest, next, greatest),
        );
        let (less, more) = if is_first { (above, below) } else { (below, above) };
        let (yes, no) = match op {
            Op::Eq => (at, less.union(&more)),
            Op::Ne => (less.union(&more), at),
            Op::Ult | Op::Slt => (less, more.union(&at)),
            _ => (less.union(&at), more),
        };
        let mut range = Some(Range { subject, yes, no }.on(graph, subject, Set::clone));
        for _ in 0..=MAX_DEPTH {
            let Some(known) = range else { break };
            let is_new = |deeper: &Range| {
                deeper.subject != known.subject && tests.iter().all(|old| old.subject != deeper.subject)
            };
            range = graph
                .members_of(known.subject)
                .iter()
                .filter_map(|below| known.through(graph, below))
                .find(is_new);
            tests.push(known);
        }
    }

    fn negated(&self) -> Range {
        Range { subject: self.subject, yes: self.no.clone(), no: self.yes.clone() }
    }

    fn and(&self, other: &Range) -> Option<Range> {
        (self.subject == other.subject).then(|| Range {
            subject: self.subject,
            yes: self.yes.intersection(&other.yes),
            no: self.no.union(&self.yes.intersection(&other.no)),
        })
    }

    fn write(&self, outline: &mut Outline<'_>) -> Option<Id> {
        if self.yes.is_empty() || self.no.is_empty() {
            return Some(truth(outline, self.subject, self.no.is_empty()));
        }
        match self.arcs()[..] {
            [yes, no] => Some(write_arc(outline, self.subject, yes, no)),
            [yes, no, other_yes, other_no] => write_twin_arcs(outline, self.subject, yes, other_yes, true)
                .or_else(|| write_twin_arcs(outline, self.subject, no, other_no, false)),
            _ => None,
        }
    }
}
