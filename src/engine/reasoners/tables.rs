//! Terms with so few cases that each can be computed: those of two conditions, or of one shift amount.

use smallvec::SmallVec;

use super::conditions::{Range, offer_range};
use super::outline::Outline;
use crate::engine::{Graph, Member};
use crate::ir::{Constant, Id, Node, Op, Term, eval};

const MAX_DEPTH: usize = 4;

/// A term whose inputs are the `subjects`, and which is poison if one of them is.
#[derive(Default)]
struct Formula {
    term: Term,
    subjects: SmallVec<[Id; 2]>,
}

/// The operand that gives `node` few cases, if its other operands are constants.
fn subject(graph: &Graph, node: &Node) -> Option<Id> {
    let is_constant = |position| graph.constant(node.arg(position)).is_some();
    match node.op {
        Op::ZExt | Op::SExt | Op::UiToFp | Op::SiToFp if graph.class(node.arg(0)).ty.is_bool() => {
            Some(node.arg(0))
        }
        Op::Select if is_constant(1) && is_constant(2) => Some(node.arg(0)),
        Op::Shl | Op::LShr | Op::AShr if is_constant(0) && !node.ty.is_bool() => Some(node.arg(1)),
        _ => None,
    }
}

/// Whether `node` only combines constants and operations that have a subject.
fn has_few_cases(graph: &Graph, node: &Node, depth: usize) -> bool {
    let combines =
        node.op.is_lanewise() && !node.args().is_empty() && !matches!(node.op, Op::Select | Op::Hedge);
    combines
        && node
            .args()
            .iter()
            .all(|&arg| graph.constant(arg).is_some() || member_with_few_cases(graph, arg, depth).is_some())
}

fn member_with_few_cases(graph: &Graph, class: Id, depth: usize) -> Option<&Node> {
    let nodes = || graph.members_of(class).iter().map(|member| &member.node);
    // The first member is the oldest. Trying the others at each level would take exponential time.
    let combination = || nodes().next().filter(|node| depth > 0 && has_few_cases(graph, node, depth - 1));
    nodes().find(|node| subject(graph, node).is_some()).or_else(combination)
}

impl Formula {
    fn push(&mut self, graph: &Graph, node: &Node, depth: usize) -> Option<Id> {
        let (subject, mut copy) = (subject(graph, node), *node);
        for arg in copy.args_mut() {
            *arg = if let Some(constant) = graph.constant(*arg) {
                self.term.push_constant(constant.clone())
            } else if subject == Some(*arg) {
                let number =
                    self.subjects.iter().position(|known| known == arg).unwrap_or(self.subjects.len());
                self.subjects.extend((number == self.subjects.len()).then_some(*arg));
                self.term.push(Node::input(graph.class(*arg).ty, number))
            } else {
                self.push(graph, member_with_few_cases(graph, *arg, depth)?, depth.saturating_sub(1))?
            };
        }
        Some(self.term.push(copy))
    }

    /// Its value when each lane of each subject has the value at that place in `inputs`.
    fn value(&self, graph: &Graph, inputs: &[u128]) -> Option<Constant> {
        let mut values = SmallVec::<[Constant; 8]>::new();
        for (id, node) in self.term.iter() {
            values.push(match node.op {
                Op::Const => self.term.constant(id)?.clone(),
                Op::Input => Constant::splat(node.ty, inputs[node.number()]),
                _ => {
                    let args: SmallVec<[_; 3]> =
                        node.args().iter().map(|&arg| &values[usize::from(arg)]).collect();
                    eval::fold(node.op, node.flags, node.ty, &args, graph.endian)?
                }
            });
        }
        values.pop()
    }
}

pub fn reason(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let (graph, mut formula) = (&*outline.graph, Formula::default());
    has_few_cases(graph, &member.node, MAX_DEPTH).then(|| formula.push(graph, &member.node, MAX_DEPTH))??;
    let ty = graph.class(*formula.subjects.first()?).ty;
    match formula.subjects[..] {
        [a] if ty.is_bool() => {
            let cases = [formula.value(graph, &[1])?, formula.value(graph, &[0])?];
            offer_select(outline, member, a, cases);
        }
        [a, b] if ty.is_bool() && graph.class(b).ty == ty => {
            let cases: Vec<Constant> =
                (0..4).map(|case| formula.value(graph, &[case & 1, case >> 1])).collect::<Option<_>>()?;
            let other = cases.iter().find(|case| **case != cases[0]).unwrap_or(&cases[0]);
            cases.iter().all(|case| *case == cases[0] || case == other).then_some(())?;
            let condition = write_logic(outline, a, b, [1, 2, 3].map(|case| cases[case] != cases[0]));
            offer_select(outline, member, condition, [other.clone(), cases[0].clone()]);
        }
        [amount] if member.node.ty.is_bool() => {
            let mut answers = Vec::new();
            for value in 0..ty.width().into() {
                let answer = formula.value(graph, &[value]).filter(|answer| answer.filled().is_uniform())?;
                answers.extend(answer.values().next().map(|answer| (value, answer == 1)));
            }
            offer_range(outline, member, &Range::from_answers(amount, &answers));
        }
        _ => {}
    }
    Some(())
}

fn offer_select(outline: &mut Outline<'_>, member: &Member, condition: Id, cases: [Constant; 2]) {
    let [yes, no] = cases.map(|case| outline.graph.add_constant(case));
    let select = outline.add(Op::Select, member.node.ty, &[condition, yes, no]);
    outline.offer(member, select, "table of cases");
}

/// The condition that is false where both are, and else has these values for `a` alone, `b` alone, and both.
fn write_logic(outline: &mut Outline<'_>, a: Id, b: Id, values: [bool; 3]) -> Id {
    let ones = outline.add_splat(outline.ty(a), 1);
    let mut apply = |op, x, y| outline.add_binary(op, x, y);
    match values {
        [true, false, true] | [false, false, false] => a,
        [false, true, true] => b,
        [false, false, true] => apply(Op::And, a, b),
        [true, true, true] => apply(Op::Or, a, b),
        [true, true, false] => apply(Op::Xor, a, b),
        [only_a, _, false] => {
            let (holds, fails) = if only_a { (a, b) } else { (b, a) };
            let opposite = apply(Op::Xor, fails, ones);
            apply(Op::And, holds, opposite)
        }
    }
}
