//! Linear forms over exact integers.

use std::ops::{Add, Mul, Neg, Sub};

/// A variable's number in its [`super::simplex::Simplex`].
pub type Variable = usize;

const MAX_TERMS: usize = 8;
/// With these two limits, a row of the tableau can be summed in an `i128`.
pub const MAX_COEFFICIENT: u64 = 1 << 40;
const MAX_CONSTANT: u128 = 1 << 80;

/// A constant plus multiples of variables.
///
/// A form that grows too large becomes [`Linear::LOST`], and so does all that is computed from it.
/// A constraint on it is dropped, which can only make less provable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linear {
    len: u8,
    is_lost: bool,
    /// Ascending.
    variables: [u8; MAX_TERMS],
    coefficients: [i64; MAX_TERMS],
    pub constant: i128,
}

impl Linear {
    pub const ZERO: Linear = Linear {
        len: 0,
        is_lost: false,
        variables: [0; MAX_TERMS],
        coefficients: [0; MAX_TERMS],
        constant: 0,
    };
    pub const LOST: Linear = Linear { is_lost: true, ..Linear::ZERO };

    pub fn variable(variable: Variable) -> Linear {
        let mut form = Linear::ZERO;
        form.push(variable, 1);
        form
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.len == 0 && !self.is_lost).then_some(self.constant)
    }

    pub fn terms(&self) -> impl ExactSizeIterator<Item = (Variable, i64)> {
        (0..self.len.into()).map(|term: usize| (self.variables[term].into(), self.coefficients[term]))
    }

    /// The form without its constant and in lowest terms, and the factor that was taken out.
    pub fn primitive(&self) -> (Linear, i64) {
        let factor = self.terms().fold(0, |all, term| gcd(all, term.1)) * self.coefficients[0].signum();
        let mut form = Linear { constant: 0, ..*self };
        if factor != 1 {
            form.coefficients[..self.len.into()].iter_mut().for_each(|coefficient| *coefficient /= factor);
        }
        (form, factor)
    }

    fn push(&mut self, variable: Variable, coefficient: i64) {
        let place = usize::from(self.len);
        if coefficient.unsigned_abs() > MAX_COEFFICIENT || coefficient != 0 && place == MAX_TERMS {
            self.is_lost = true;
        } else if coefficient != 0 {
            (self.variables[place], self.coefficients[place]) = (variable as u8, coefficient);
            self.len += 1;
        }
    }
}

pub fn gcd(a: i64, b: i64) -> i64 {
    match (a.abs(), b.abs()) {
        (1, _) | (_, 1) => 1,
        (a, 0) => a,
        (a, b) => gcd(b, a % b),
    }
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Linear {
        if constant.unsigned_abs() > MAX_CONSTANT {
            Linear::LOST
        } else {
            Linear { constant, ..Linear::ZERO }
        }
    }
}

impl<T: Into<Linear>> Add<T> for Linear {
    type Output = Linear;

    #[inline]
    fn add(self, other: T) -> Linear {
        let other = other.into();
        let mut sum = Linear::from(self.constant + other.constant);
        if sum.is_lost || self.is_lost || other.is_lost {
            return Linear::LOST;
        } else if self.len == 0 || other.len == 0 {
            return Linear { constant: sum.constant, ..if self.len == 0 { other } else { self } };
        }
        let mut others = other.terms().peekable();
        for (variable, coefficient) in self.terms() {
            while let Some((earlier, coefficient)) = others.next_if(|term| term.0 < variable) {
                sum.push(earlier, coefficient);
            }
            sum.push(
                variable,
                coefficient + others.next_if(|term| term.0 == variable).map_or(0, |term| term.1),
            );
        }
        others.for_each(|(variable, coefficient)| sum.push(variable, coefficient));
        if sum.is_lost { Linear::LOST } else { sum }
    }
}

impl Neg for Linear {
    type Output = Linear;

    fn neg(self) -> Linear {
        Linear { coefficients: self.coefficients.map(|each| -each), constant: -self.constant, ..self }
    }
}

impl<T: Into<Linear>> Sub<T> for Linear {
    type Output = Linear;

    fn sub(self, other: T) -> Linear {
        self + -other.into()
    }
}

/// Lost unless one factor is a constant.
impl<T: Into<Linear>> Mul<T> for Linear {
    type Output = Linear;

    fn mul(self, other: T) -> Linear {
        let other = other.into();
        let (form, factor) = match (self.as_constant(), other.as_constant()) {
            (_, Some(factor)) if !self.is_lost => (self, factor),
            (Some(factor), _) if !other.is_lost => (other, factor),
            _ => return Linear::LOST,
        };
        let mut product = Linear::from(form.constant.saturating_mul(factor));
        for (variable, coefficient) in form.terms() {
            product.push(variable, (i128::from(coefficient) * factor).try_into().unwrap_or(i64::MAX));
        }
        if product.is_lost { Linear::LOST } else { product }
    }
}
