//! Solves for the constant operand of an operation. Each answer is only a guess, which the caller tests.

use super::column::{Cell, Column, POISON};
use super::goal::{Goal, Need};
use crate::ir::Op::*;
use crate::ir::{Op, gcd, int_min, low_bits, to_signed};

/// Where an operation has its constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    First,
    Last,
}

use Side::{First, Last};

/// `Fshl` stands for a rotation.
pub const OF_SAME_TYPE: [(Op, Side); 21] = [
    (Add, Last),
    (Xor, Last),
    (Sub, First),
    (And, Last),
    (Or, Last),
    (Shl, Last),
    (LShr, Last),
    (AShr, Last),
    (Shl, First),
    (LShr, First),
    (Mul, Last),
    (UMin, Last),
    (UMax, Last),
    (SMin, Last),
    (SMax, Last),
    (USubSat, Last),
    (UAddSat, Last),
    (Fshl, Last),
    (UDiv, Last),
    (SDiv, Last),
    (URem, Last),
];
pub const CONDITIONS: [(Op, Side); 6] =
    [(Eq, Last), (Ne, Last), (Ult, Last), (Ult, First), (Slt, Last), (Slt, First)];

/// The constant with which `op` turns each operand, of `width` bits, into what is needed.
pub fn guess(op: Op, side: Side, width: u32, mut cases: impl Iterator<Item = (Cell, Need)>) -> Option<u128> {
    let mask = low_bits(width);
    let signed_zeros =
        |bits: u128| (if bits & int_min(width) == 0 { bits } else { !bits & mask }).leading_zeros();
    let mut telling = |is_telling: &dyn Fn(u128, u128) -> bool| {
        cases.find(|&(x, need)| is_telling(x, need.want)).map(|(x, need)| (x, need.want))
    };
    let amount =
        |after: u32, before: u32| after.checked_sub(before).filter(|&amount| amount > 0).map(u128::from);
    let bits = match (op, side) {
        (Add, _) => telling(&|_, _| true).map(|(x, want)| want.wrapping_sub(x)),
        (Xor, _) => telling(&|_, _| true).map(|(x, want)| want ^ x),
        (Sub, _) => telling(&|_, _| true).map(|(x, want)| want.wrapping_add(x)),
        (Shl | LShr, First) => {
            let back = |want: u128, x| if op == Shl { want >> x } else { want << x };
            let mut short =
                cases.take(24).map_while(|(x, need)| (x < width.into()).then(|| back(need.want, x)));
            short.next().map(|first| short.fold(first, |all, bits| all | bits))
        }
        (Shl | LShr, _) => {
            let (x, need) = cases.find(|(_, need)| need.want != 0)?;
            let shifted = |x: u128, by: u32| if op == Shl { x << by & mask } else { x >> by };
            let zeros = if op == Shl { u128::trailing_zeros } else { u128::leading_zeros };
            if need.care & mask == mask {
                return amount(zeros(need.want), zeros(x));
            }
            // Under a mask the ends of the value are not to be seen.
            let others: smallvec::SmallVec<[_; 8]> = cases.take(8).collect();
            let fits = |&by: &u32| {
                need.accepts(shifted(x, by)) && others.iter().all(|(x, need)| need.accepts(shifted(*x, by)))
            };
            (1..width).find(fits).map(u128::from)
        }
        (AShr, _) => match telling(&|_, want| want != 0 && want != mask) {
            Some((x, want)) => amount(signed_zeros(want), signed_zeros(x)),
            None => Some(u128::from(width) - 1),
        },
        (And, _) => cases.try_fold(0, |all, (x, need)| (need.want & !x == 0).then_some(all | need.want)),
        (Or, _) => cases
            .try_fold(0, |all, (x, need)| (x & need.care & !need.want == 0).then_some(all | need.want & !x)),
        (Mul, _) => cases
            .take(8)
            .min_by_key(|(x, _)| x.trailing_zeros())
            .and_then(|(x, need)| quotient(need.want, x, width)),
        (UMin | UMax | SMin | SMax, _) => telling(&|x, want| want != x).map(|(_, want)| want),
        (USubSat, _) => telling(&|_, want| want != 0).and_then(|(x, want)| x.checked_sub(want)),
        (UAddSat, _) => telling(&|_, want| want != mask).and_then(|(x, want)| want.checked_sub(x)),
        (Fshl, _) => telling(&|x, want| x != want)
            .filter(|(x, want)| x.count_ones() == want.count_ones())
            .and_then(|(x, want)| {
                (1..width).find(|&by| (x << by | x >> (width - by)) & mask == want).map(u128::from)
            }),
        (UDiv, _) => cases.take(16).max_by_key(|&(x, _)| x).and_then(|(x, need)| x.checked_div(need.want)),
        (SDiv, _) => {
            let signed = cases.take(16).map(|(x, need)| (to_signed(x, width), to_signed(need.want, width)));
            signed.max_by_key(|(x, _)| x.abs()).and_then(|(x, want)| Some(x.checked_div(want)? as u128))
        }
        (URem, _) => cases.take(16).try_fold(0, |all, (x, need)| Some(gcd(all, x.checked_sub(need.want)?))),
        (Eq | Ne, _) => telling(&|_, want| (want == 1) == (op == Eq)).map(|(x, _)| x),
        _ => {
            let bias = if op == Slt { int_min(width) } else { 0 };
            let step = threshold(cases.map(|(x, need)| (x ^ bias, (need.want == 1) == (side == First))))?;
            // A test of the sign is spelled as a signed comparison.
            (op == Slt || step != int_min(width)).then(|| (step - u128::from(side == First)) ^ bias)
        }
    };
    bits.map(|bits| bits & mask).filter(|&bits| bits != 0 || !op.can_trap())
}

/// The least value that is said to be high, if all that are said to be low lie below it.
fn threshold(mut values: impl Iterator<Item = (u128, bool)>) -> Option<u128> {
    let (low, high) = values.try_fold((0, POISON), |(low, high), (value, is_high)| {
        let (low, high) = if is_high { (low, high.min(value)) } else { (low.max(value), high) };
        (low < high).then_some((low, high))
    })?;
    (low < high && high != POISON).then_some(high)
}

/// A factor that takes `x` to `product`, with the shortest spelling.
fn quotient(product: u128, x: u128, width: u32) -> Option<u128> {
    let zeros = x.trailing_zeros();
    (zeros < width && product.trailing_zeros() >= zeros).then(|| {
        let odd = (x >> zeros) as u64;
        // Each of Newton's steps doubles the bits that are right.
        let inverse =
            (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        to_signed(((product >> zeros) as u64).wrapping_mul(inverse).into(), width - zeros) as u128
    })
}

/// The tests `(OUTER (INNER x A) B)` of a range and of some bits that might give `goal`.
pub fn double_tests(goal: &Goal, x: &Column) -> Vec<[(Op, u128); 2]> {
    let mask = low_bits(x.ty.width());
    let mut cases: Vec<_> = goal.needs.iter().map(|need| (x.cells[need.at], need.want)).collect();
    cases.sort_unstable();
    let mut tests = Vec::new();
    let starts: Vec<_> = cases.windows(2).filter(|pair| pair[0].1 != pair[1].1).map(|pair| pair[1]).collect();
    if let [first, second] = starts[..] {
        let [(start, _), (end, _)] = if first.1 == 1 { [first, second] } else { [second, first] };
        tests.push([(Add, start.wrapping_neg() & mask), (Ult, end.wrapping_sub(start) & mask)]);
    }
    for (op, outcome) in [(Eq, 1), (Ne, 0)] {
        let mut equal = cases.iter().filter(|case| case.1 == outcome).map(|case| case.0);
        if let Some(first) = equal.next() {
            let agreed = equal.fold(mask, |agreed, other| agreed & !(first ^ other));
            tests.extend((agreed != 0).then_some([(And, agreed), (op, first & agreed)]));
        }
    }
    tests
}
