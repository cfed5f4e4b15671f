//! Linear identities between operations that are not linear, such as `(x & y) + (x | y) = x + y`.

use smallvec::SmallVec;

use super::outline::{Outline, op_set};
use super::sum::{Atom, Sum};
use crate::ir::{Id, Node, Op, int_max};

/// Values with their factors, which add up to zero.
pub type Identity = SmallVec<[(Atom, i128); 4]>;

/// Two operations on `x` and `y`, each with its factor, and the factors of `x` and `y` in their sum.
type Law = ([(Op, i128); 2], [i128; 2]);

const LAWS: [Law; 7] = [
    ([(Op::And, 1), (Op::Or, 1)], [1, 1]),
    ([(Op::And, 2), (Op::Xor, 1)], [1, 1]),
    ([(Op::Or, 2), (Op::Xor, -1)], [1, 1]),
    ([(Op::UMin, 1), (Op::UMax, 1)], [1, 1]),
    ([(Op::SMin, 1), (Op::SMax, 1)], [1, 1]),
    ([(Op::UMin, 1), (Op::USubSat, 1)], [1, 0]),
    ([(Op::UMax, 1), (Op::USubSat, -1)], [0, 1]),
];

const OPS: u128 = {
    use Op::*;
    op_set(&[And, Or, Xor, UMin, UMax, SMin, SMax, USubSat, LShr, AShr, UDiv, SDiv, URem, SRem])
};

/// The identities of those atoms of `sum` that share an input with another.
pub fn among(outline: &mut Outline<'_>, sum: &Sum) -> Vec<Identity> {
    let classes =
        sum.atoms().filter_map(|atom| if let Atom::Class(class) = atom { Some(class) } else { None });
    let mut found = Vec::new();
    for class in classes.clone() {
        if outline.has_op(class, OPS)
            && classes.clone().any(|other| other != class && outline.are_related(class, other))
        {
            for member in outline.definitions(class, OPS).iter().take(2) {
                let Node { op, ty, .. } = member.node;
                let (x, y) = (member.node.arg(0), member.node.arg(1));
                for [x, y] in [[x, y], [y, x]].into_iter().take(1 + usize::from(op.commutes())) {
                    of_node(outline, class, Node::new(op, ty, &[x, y]), &mut found);
                }
            }
        }
    }
    found
}

/// Lists the identities that `node`, which is in `class`, takes part in.
fn of_node(outline: &mut Outline<'_>, class: Id, node: Node, found: &mut Vec<Identity>) {
    let (ty, x, y) = (node.ty, node.arg(0), node.arg(1));
    let atom = |outline: &Outline<'_>, op: Op, y: Id| {
        let other = Node::new(op, ty, &[x, y]);
        let known = if other == node { Some(class) } else { outline.graph.lookup(other) };
        known.filter(|&known| outline.is_readable(known)).map_or(Atom::Fresh(other), Atom::Class)
    };
    for (ops, [of_x, of_y]) in LAWS.into_iter().filter(|(ops, _)| ops.iter().any(|&(op, _)| op == node.op)) {
        let operands = [(Atom::Class(x), -of_x), (Atom::Class(y), -of_y)];
        found.push(
            ops.map(|(op, factor)| (atom(outline, op, y), factor)).into_iter().chain(operands).collect(),
        );
    }
    if matches!(node.op, Op::And | Op::Or) {
        found.push(
            [(Op::And, 1), (Op::Xor, 1), (Op::Or, -1)].map(|(op, k)| (atom(outline, op, y), k))[..].into(),
        );
    }
    // x is a multiple of its quotient, plus a remainder.
    let Some(constant) = outline.splat(y) else { return };
    let (quotient, divisor, remainder) = match node.op {
        Op::UDiv | Op::URem => ((Op::UDiv, constant), constant, (Op::URem, constant)),
        Op::SDiv | Op::SRem => ((Op::SDiv, constant), constant, (Op::SRem, constant)),
        Op::LShr | Op::AShr if constant < ty.width().into() => {
            ((node.op, constant), 1 << constant, (Op::And, (1 << constant) - 1))
        }
        Op::And if constant <= int_max(ty.width()) && (constant + 1).is_power_of_two() => {
            ((Op::LShr, constant.count_ones().into()), constant + 1, (Op::And, constant))
        }
        _ => return,
    };
    let [quotient, remainder] = [quotient, remainder].map(|(op, bits)| {
        let operand = if bits == constant { y } else { outline.add_splat(ty, bits) };
        atom(outline, op, outline.graph.find(operand))
    });
    found.push([(quotient, divisor as i128), (remainder, 1), (Atom::Class(x), -1)][..].into());
}
