//! Conditions as sets of the five ways that two values can be ordered.

use super::{Outline, Test, Tests, truth};
use crate::engine::{Graph, Member};
use crate::ir::{Id, Op};

const EQUAL: u8 = 0b00001;
/// The other bits are the unsigned order and the signed: less and less, less and more, and so on.
const UNSIGNED_LESS: u8 = 0b00110;
const SIGNED_LESS: u8 = 0b01010;
const ALL: u8 = 0b11111;
const COMPARISONS: [(Op, u8); 6] = [
    (Op::Eq, EQUAL),
    (Op::Ne, ALL ^ EQUAL),
    (Op::Ult, UNSIGNED_LESS),
    (Op::Ule, UNSIGNED_LESS | EQUAL),
    (Op::Slt, SIGNED_LESS),
    (Op::Sle, SIGNED_LESS | EQUAL),
];

#[derive(Clone, Copy, Debug)]
pub struct Order {
    operands: [Id; 2],
    outcomes: u8,
}

impl Order {
    fn swapped(self) -> Order {
        let [a, b] = self.operands;
        Order {
            operands: [b, a],
            outcomes: self.outcomes & EQUAL | (self.outcomes & !EQUAL).reverse_bits() >> 2,
        }
    }
}

impl Test for Order {
    const NAME: &'static str = "orders of two values";

    fn read(_: &Graph, member: &Member, tests: &mut Tests<Order>) {
        let outcomes = COMPARISONS.iter().find(|(op, _)| *op == member.node.op);
        tests.extend(
            outcomes
                .map(|&(_, outcomes)| Order { operands: [member.node.arg(0), member.node.arg(1)], outcomes }),
        );
    }

    fn negated(&self) -> Order {
        Order { outcomes: self.outcomes ^ ALL, ..*self }
    }

    fn and(&self, other: &Order) -> Option<Order> {
        let other = [*other, other.swapped()].into_iter().find(|other| other.operands == self.operands)?;
        Some(Order { outcomes: self.outcomes & other.outcomes, ..*self })
    }

    fn write(&self, outline: &mut Outline<'_>) -> Option<Id> {
        if self.outcomes == 0 || self.outcomes == ALL {
            return Some(truth(outline, self.operands[0], self.outcomes == ALL));
        }
        [*self, self.swapped()].into_iter().find_map(|Order { operands: [a, b], outcomes }| {
            let &(op, _) = COMPARISONS.iter().find(|(_, known)| *known == outcomes)?;
            Some(outline.add_binary(op, a, b))
        })
    }
}
