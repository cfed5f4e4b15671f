//! What each operation says about numbers: a linear form where it has one, and else its inequalities.

use super::Graph;
use super::encoder::{Encoder, MAX_WIDTH, Meaning, Reading, window};
use super::linear::{Linear, MAX_COEFFICIENT};
use crate::analysis::Facts;
use crate::analysis::overflow::{Extent, WRAP_FLAGS, underlying};
use crate::ir::{Flags, Id, Node, Op};

const UNKNOWN: Reading = (Linear::LOST, false);
/// A larger bound on a factor says little, and would swell the tableau.
const SMALL_FACTOR: i128 = 1 << 16;

impl<G: Graph> Encoder<'_, G> {
    /// A reading of `node`, which is one of those of `value`. `signed` is the reading that is wanted.
    pub fn operation(&mut self, value: Id, node: &Node, signed: bool) -> Reading {
        let (a, width) = (node.arg(0), node.ty.width());
        let is_readable =
            |&arg: &Id| self.graph.facts(arg).width() <= MAX_WIDTH && !self.graph.ty(arg).is_float();
        if !node.args().iter().all(is_readable) || node.ty.is_float() {
            return UNKNOWN;
        }
        match node.op {
            Op::Hedge => self.read_either(a, signed),
            Op::Select => self.cases(value, signed, [true, false], |encoder, (result, signed), answer| {
                encoder.holds(a, answer);
                let arm = encoder.read(node.arg(if answer { 1 } else { 2 }), signed);
                encoder.equal(result, arm);
            }),
            _ if width == 1 => {
                self.cases(value, false, [true, false], |encoder, (result, signed), answer| {
                    encoder.equal(result, if signed { -i128::from(answer) } else { answer.into() });
                    encoder.claim(node, answer);
                })
            }
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                self.arithmetic(value, node.op, node.flags, node, signed)
            }
            Op::Or if node.flags.contains(Flags::DISJOINT) => {
                self.arithmetic(value, Op::Add, Flags::NO_WRAP, node, signed)
            }
            Op::And | Op::Or | Op::Xor => self.logic(node, signed),
            Op::LShr | Op::UDiv | Op::URem | Op::AShr | Op::SDiv | Op::SRem => self.division(value, node),
            Op::Trunc => self.truncated(node, signed),
            Op::ZExt | Op::SExt => {
                let form = self.read(a, node.op == Op::SExt);
                if node.flags.contains(Flags::NNEG) {
                    self.at_most(form, window(self.graph.facts(a).width(), true).1);
                }
                (form, node.op == Op::SExt)
            }
            Op::PtrToInt | Op::IntToPtr => {
                let form = self.read(a, false);
                (self.wrap(form, width, false), false)
            }
            Op::PtrAdd | Op::Gep => (self.address(node), false),
            _ => self.piecewise(value, node),
        }
    }

    /// `value` as a variable, of which one of `cases` holds.
    fn cases<T>(
        &mut self,
        value: Id,
        signed: bool,
        cases: impl IntoIterator<Item = T>,
        build: impl Fn(&mut Self, Reading, T),
    ) -> Reading {
        let result = self.opaque(value, signed);
        self.one_of(cases, |encoder, case| build(encoder, result, case));
        result
    }

    /// `value` as a variable, in just this reading.
    fn unknown(&mut self, value: Id, signed: bool) -> Linear {
        let (form, has_sign) = self.opaque(value, signed);
        if has_sign == signed { form } else { self.wrap(form, self.graph.facts(value).width(), signed) }
    }

    /// What a shift by `amount` multiplies or divides by.
    fn power(&self, amount: Id) -> Linear {
        let amount = self.graph.facts(amount).as_constant().filter(|&amount| amount < MAX_WIDTH.into());
        amount.map_or(Linear::LOST, |amount| (1 << amount).into())
    }

    /// The result of `add`, `sub`, `mul` or `shl` on the operands of `node`, if nothing wrapped.
    pub fn exact(&mut self, op: Op, node: &Node, signed: bool) -> Linear {
        let a = self.read(node.arg(0), signed);
        let b = if op == Op::Shl { self.power(node.arg(1)) } else { self.read(node.arg(1), signed) };
        combine(op, a, b)
    }

    fn arithmetic(&mut self, value: Id, op: Op, flags: Flags, node: &Node, wanted: bool) -> Reading {
        let (width, [a, b]) = (node.ty.width(), [0, 1].map(|position| self.graph.facts(node.arg(position))));
        let is_factor = |facts: &Facts| {
            facts.as_constant().is_some() && facts.smax.unsigned_abs() <= MAX_COEFFICIENT.into()
        };
        let is_linear = match op {
            Op::Mul => is_factor(a) || is_factor(b),
            Op::Shl => b.as_constant().is_some_and(|amount| amount <= MAX_COEFFICIENT.ilog2().into()),
            _ => true,
        };
        let mut reading = UNKNOWN;
        for (_, signed) in WRAP_FLAGS.into_iter().filter(|&(flag, _)| flags.contains(flag)) {
            let exact =
                if is_linear { self.exact(op, node, signed) } else { self.product(value, node, signed) };
            self.between(exact, window(width, signed));
            if reading.0.is_lost() || signed == wanted {
                reading = (exact, signed);
            }
        }
        if !reading.0.is_lost() || a.is_empty() || b.is_empty() {
            return reading;
        }
        if Extent::of(op, wanted, a, b).wraps() == Some(false) {
            return (
                if is_linear { self.exact(op, node, wanted) } else { self.product(value, node, wanted) },
                wanted,
            );
        }
        if !is_linear {
            return UNKNOWN;
        }
        let a = self.residue(node.arg(0), wanted);
        let b = if op == Op::Shl { self.power(node.arg(1)) } else { self.residue(node.arg(1), wanted) };
        (self.wrap(combine(op, a, b), width, wanted), wanted)
    }

    /// Any number that `value` is congruent to. Of a constant, the one nearest to zero.
    fn residue(&mut self, value: Id, signed: bool) -> Linear {
        self.read_either(value, signed || self.graph.facts(value).as_constant().is_some()).0
    }

    /// A `mul` or a `shl` that does not wrap and has no small constant: each factor bounds it by the other's range.
    fn product(&mut self, value: Id, node: &Node, signed: bool) -> Linear {
        let result = self.unknown(value, signed);
        for position in 0..if node.op == Op::Shl { 1 } else { 2 } {
            let (factor, other) =
                (self.read(node.arg(position), signed), self.graph.facts(node.arg(1 - position)));
            let (least, most) = match node.op {
                Op::Shl => (1 << other.umin.min(63), 1 << other.umax.min(64)),
                _ if signed => (other.smin, other.smax),
                _ => (other.umin as i128, other.umax as i128),
            };
            self.by_sign(factor, |encoder, sign| {
                for (direction, bound) in [(sign, least.min(SMALL_FACTOR)), (-sign, most.max(-SMALL_FACTOR))]
                {
                    if bound.abs() <= SMALL_FACTOR {
                        encoder.at_most(0, (result - factor * bound) * direction);
                    }
                }
            });
        }
        result
    }

    /// Splits on whether `form` is negative, and gives `build` its sign as 1 or -1.
    fn by_sign(&mut self, form: Linear, build: impl Fn(&mut Self, i128)) {
        self.one_of([1, -1], |encoder, sign| {
            encoder.at_most(i128::from(sign < 0), form * sign);
            build(encoder, sign);
        });
    }

    pub fn truncated(&mut self, node: &Node, wanted: bool) -> Reading {
        let (width, mut reading) = (node.ty.width(), None);
        for (_, signed) in WRAP_FLAGS.into_iter().filter(|&(flag, _)| node.flags.contains(flag)) {
            let form = self.read(node.arg(0), signed);
            self.between(form, window(width, signed));
            reading = Some((form, signed));
        }
        reading.unwrap_or_else(|| {
            let form = self.residue(node.arg(0), wanted);
            (self.wrap(form, width, wanted), wanted)
        })
    }

    fn address(&mut self, node: &Node) -> Linear {
        let (width, base, index) = (node.ty.width(), self.read(node.arg(0), false), node.arg(1));
        let offset = |encoder: &mut Self, signed| {
            let stride = if node.op == Op::Gep { encoder.read(node.arg(2), signed) } else { 1.into() };
            // A narrow index is sign-extended, and a wide one truncated.
            let form = match encoder.graph.facts(index).width() {
                own if own < width => encoder.read(index, true),
                _ => encoder.read(index, signed),
            };
            encoder.wrap(form, width, signed) * stride
        };
        let mut address = Linear::LOST;
        for (flag, signed) in [(Flags::NUSW, true), (Flags::NUW, false)] {
            if node.flags.contains(flag) {
                let offset = offset(self, signed);
                address = base + offset;
                self.between(offset, window(width, signed));
                self.between(address, window(width, false));
            }
        }
        if address.is_lost() {
            let unwrapped = base + offset(self, true);
            address = self.wrap(unwrapped, width, false);
        }
        address
    }

    /// `a | b` is `a + b - (a & b)`, and `a ^ b` takes the shared ones away twice.
    fn logic(&mut self, node: &Node, signed: bool) -> Reading {
        let (width, mut operands) = (node.ty.width(), [0, 1].map(|at| self.graph.canonical(node.arg(at))));
        operands.sort_by_key(|&value| (self.graph.facts(value).as_constant(), value));
        let [a, b] = operands.map(|value| self.graph.facts(value));
        if node.op == Op::Xor && b.ones == b.mask() {
            let (form, signed) = self.read_either(operands[0], signed);
            return (-form + if signed { -1 } else { b.ones as i128 }, signed);
        }
        if a.possible() & b.possible() == 0 && node.op != Op::And {
            return (self.exact(Op::Add, node, signed), signed);
        }
        let [x, y] = operands.map(|value| self.read(value, false));
        let common = match b.as_constant().map(|mask| (mask, mask.trailing_zeros(), mask.count_ones())) {
            // One run of ones is the difference of two remainders.
            Some((mask, start, length)) if mask != 0 && (mask >> start).trailing_ones() == length => {
                let [below, above] = [start, start + length].map(|place| match a.umax >> place {
                    0 => Linear::ZERO,
                    _ => self.quotient(x, 1 << place) * (1 << place),
                });
                below - above
            }
            _ => self.common_ones(operands, [x, y], signed),
        };
        let form = match node.op {
            Op::And => common,
            Op::Or => x + y - common,
            _ => x + y - common * 2,
        };
        self.between(form, window(width, false));
        (form, false)
    }

    fn common_ones(&mut self, operands: [Id; 2], [x, y]: [Linear; 2], signed: bool) -> Linear {
        let [a, b] = operands.map(|value| self.graph.facts(value));
        let range = ((a.ones & b.ones) as i128, (a.possible() & b.possible()) as i128);
        let common = self.variable(
            Meaning::Common(operands[0], operands[1]),
            range,
            (a.zeros | b.zeros).trailing_ones(),
        );
        for (form, own, other) in [(x, a, b), (y, b, a)] {
            self.between(
                form - common,
                ((own.ones & other.zeros) as i128, (own.possible() & !other.ones) as i128),
            );
        }
        self.at_most(x + y - common, (a.possible() | b.possible()) as i128);
        if signed {
            // The same holds of the sign bits, and of the bits below them.
            let half = a.sign_bit() as i128;
            self.one_of([(0, 0), (0, half), (half, 0), (half, half)], |encoder, (p, q)| {
                for (form, sign) in [(x, p), (y, q), (common, p & q), (x + y - common, p | q)] {
                    encoder.between(form - sign, (0, half - 1));
                }
                encoder.at_most(common - (p & q), x - p);
                encoder.at_most(common - (p & q), y - q);
            });
        }
        common
    }

    fn division(&mut self, value: Id, node: &Node) -> Reading {
        let (op, signed) = (node.op, matches!(node.op, Op::AShr | Op::SDiv | Op::SRem));
        let (is_shift, is_remainder) = (matches!(op, Op::LShr | Op::AShr), matches!(op, Op::URem | Op::SRem));
        let (dividend, by) = (self.read(node.arg(0), signed), self.graph.facts(node.arg(1)));
        let divisor = if is_shift { self.power(node.arg(1)) } else { self.read(node.arg(1), signed) };
        let is_exact = node.flags.contains(Flags::EXACT);
        if let Some(divisor) = divisor.as_constant().filter(|&divisor| divisor != 0) {
            let quotient = if is_shift || !signed {
                self.quotient(dividend, divisor)
            } else {
                self.rounded_to_zero(dividend, divisor)
            };
            if is_exact {
                self.equal(dividend, quotient * divisor);
            }
            return (if is_remainder { dividend - quotient * divisor } else { quotient }, signed);
        }
        if signed && !is_shift && !by.is_non_negative() && !is_remainder {
            return UNKNOWN;
        }
        let result = self.unknown(value, signed);
        let least =
            if is_shift { 1 << by.umin.min(16) } else { by.umin.clamp(1, SMALL_FACTOR as u128) as i128 };
        self.by_sign(dividend, |encoder, sign| {
            // An arithmetic shift of a negative number is that of its complement, complemented.
            let offset = i128::from(is_shift && sign < 0);
            let (size, result) = (dividend * sign - offset, result * sign - offset);
            encoder.at_most(0, result);
            if !is_remainder {
                return encoder.at_most(result * least, size);
            }
            encoder.by_sign(divisor, |encoder, sign| {
                encoder.at_most(result + 1, divisor * sign);
                encoder.one_of([true, false], |encoder, is_small| match is_small {
                    true => encoder.equal(result, size),
                    false => encoder.at_most(result + divisor * sign, size),
                });
            });
        });
        (result, signed)
    }

    /// The quotient of an `sdiv` or an `srem` by a constant.
    fn rounded_to_zero(&mut self, dividend: Linear, divisor: i128) -> Linear {
        let floor = self.quotient(dividend, divisor.abs());
        let up = self.variable(Meaning::RoundsUp(dividend, divisor.abs()), (0, 1), 0);
        let remainder = dividend - (floor + up) * divisor.abs();
        self.by_sign(dividend, |encoder, sign| encoder.between(remainder * sign, (0, divisor.abs() - 1)));
        if dividend.is_lost() { dividend } else { (floor + up) * divisor.signum() }
    }

    /// Minima, maxima, `abs`, saturating sums and three-way comparisons.
    fn piecewise(&mut self, value: Id, node: &Node) -> Reading {
        let op = node.op;
        let signed = matches!(op, Op::SMin | Op::SMax) || underlying(op).is_some_and(|plain| plain.1);
        match (op, underlying(op)) {
            (Op::UMin | Op::UMax | Op::SMin | Op::SMax, _) => {
                let operands = [0, 1].map(|position| self.read(node.arg(position), signed));
                let (result, direction) =
                    (self.unknown(value, signed), if matches!(op, Op::UMin | Op::SMin) { 1 } else { -1 });
                operands.into_iter().for_each(|operand| self.at_most(0, (operand - result) * direction));
                self.one_of(operands, |encoder, operand| encoder.equal(result, operand));
                (result, signed)
            }
            (Op::Abs, _) => {
                let (operand, result) = (self.read(node.arg(0), true), self.unknown(value, false));
                self.by_sign(operand, |encoder, sign| encoder.equal(result, operand * sign));
                (result, false)
            }
            (Op::UCmp | Op::SCmp, _) => {
                let (difference, result) =
                    (self.exact(Op::Sub, node, op == Op::SCmp), self.unknown(value, true));
                self.one_of([-1, 0, 1], |encoder, sign| {
                    encoder.equal(result, sign);
                    if sign == 0 {
                        encoder.equal(difference, 0)
                    } else {
                        encoder.at_most(1, difference * sign)
                    }
                });
                (result, true)
            }
            (_, Some((plain, _))) => {
                let (exact, result) = (self.exact(plain, node, signed), self.unknown(value, signed));
                let (low, high) = window(node.ty.width(), signed);
                self.one_of([(exact, 0), (low.into(), -1), (high.into(), 1)], |encoder, (outcome, side)| {
                    encoder.equal(result, outcome);
                    encoder.at_most(side * side, (exact - outcome) * side);
                });
                (result, signed)
            }
            _ => UNKNOWN,
        }
    }
}

fn combine(op: Op, a: Linear, b: Linear) -> Linear {
    match op {
        Op::Add => a + b,
        Op::Sub => a - b,
        _ => a * b,
    }
}
