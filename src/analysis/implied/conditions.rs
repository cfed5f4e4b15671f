//! What the answer of a condition says about numbers.

use super::encoder::{Encoder, MAX_WIDTH, window};
use super::{Given, Graph};
use crate::analysis::overflow::underlying;
use crate::ir::{Flags, Id, Node, Op, Signature};

impl<G: Graph> Encoder<'_, G> {
    /// Takes in what the operands of a comparison are, whatever its answer.
    pub fn visit_operands(&mut self, node: &Node) {
        if node.op.is_comparison() {
            for &operand in node.args() {
                self.read_either(operand, matches!(node.op, Op::Slt | Op::Sle));
            }
        }
    }

    /// The condition `value` has this `answer`.
    pub fn holds(&mut self, value: Id, answer: bool) {
        let value = self.graph.canonical(value);
        let facts = self.graph.facts(value);
        if !facts.contains(answer.into()) {
            return self.contradict();
        }
        let mut is_spelt_out = facts.as_constant().is_some();
        for node in self.nodes(value) {
            is_spelt_out |= self.inside(value, |encoder| encoder.spell_out(&node, answer));
        }
        if !is_spelt_out {
            let (form, signed) = self.opaque(value, false);
            self.equal(form, if signed { -i128::from(answer) } else { answer.into() });
        }
    }

    pub fn assume(&mut self, given: &Given) {
        match *given {
            Given::Answer(node, answer) => self.claim(&node, answer),
            Given::Equal(node, value)
                if node.ty.width() <= MAX_WIDTH && !self.graph.facts(value).is_empty() =>
            {
                let (form, signed) = self.operation(self.graph.canonical(value), &node, false);
                let value = self.read(value, signed);
                self.equal(form, value);
            }
            Given::Equal(..) => {}
        }
    }

    pub fn claim(&mut self, node: &Node, answer: bool) {
        self.spell_out(node, answer);
    }

    /// Says that `node` has this `answer`, and tells whether its operation is understood.
    fn spell_out(&mut self, node: &Node, answer: bool) -> bool {
        let (a, b) = (node.arg(0), node.arg(1));
        match node.op {
            Op::Hedge => self.holds(a, answer),
            Op::And | Op::Or if answer == (node.op == Op::And) => {
                self.holds(a, answer);
                self.holds(b, answer);
            }
            Op::And | Op::Or => self.one_of([a, b], |encoder, operand| encoder.holds(operand, answer)),
            Op::Xor | Op::Select => self.one_of([true, false], |encoder, first| {
                let (second, expected) = match node.op {
                    Op::Xor => (b, answer != first),
                    _ => (node.arg(if first { 1 } else { 2 }), answer),
                };
                if !encoder.graph.facts(second).contains(expected.into()) {
                    return encoder.contradict();
                }
                encoder.holds(a, first);
                encoder.holds(second, expected);
            }),
            _ if node.args().is_empty() || self.graph.facts(a).width() > MAX_WIDTH => return false,
            Op::Trunc => {
                let (form, signed) = self.truncated(node, false);
                self.equal(form, if signed { -i128::from(answer) } else { answer.into() });
            }
            _ if node.op.is_comparison() => self.compare(node, answer),
            _ if node.op.signature() == Signature::Overflow => return self.overflows(node, answer),
            _ => return false,
        }
        true
    }

    fn compare(&mut self, node: &Node, answer: bool) {
        let (mut op, mut a, mut b) = (node.op, node.arg(0), node.arg(1));
        if let Some((negated, swaps)) = op.negated().filter(|_| !answer) {
            (op, a, b) = if swaps { (negated, b, a) } else { (negated, a, b) };
        }
        if node.flags.contains(Flags::SAMESIGN) {
            let [a, b] = [a, b].map(|value| self.read(value, false) - self.read(value, true));
            self.equal(a, b);
        }
        let signed = match op {
            Op::Eq | Op::Ne => {
                let variable = if self.graph.facts(a).as_constant().is_some() { b } else { a };
                self.read_either(variable, false).1
            }
            _ => matches!(op, Op::Slt | Op::Sle),
        };
        let (a, b) = (self.read(a, signed), self.read(b, signed));
        match op {
            Op::Eq => self.equal(a, b),
            Op::Ne => {
                self.one_of([(a, b), (b, a)], |encoder, (small, large)| encoder.at_most(small + 1, large))
            }
            Op::Ult | Op::Slt => self.at_most(a + 1, b),
            _ => self.at_most(a, b),
        }
    }

    fn overflows(&mut self, node: &Node, answer: bool) -> bool {
        let Some((op, signed)) = underlying(node.op) else { return false };
        let exact = self.exact(op, node, signed);
        let (low, high) = window(self.graph.facts(node.arg(0)).width(), signed);
        if answer {
            self.one_of([low - 1, high + 1], |encoder, beyond| match beyond < low {
                true => encoder.at_most(exact, beyond),
                false => encoder.at_most(beyond, exact),
            });
        } else {
            self.between(exact, (low, high));
        }
        !exact.is_lost()
    }
}
