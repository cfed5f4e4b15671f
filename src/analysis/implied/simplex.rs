//! Whether bounds on linear forms can all hold over the rationals.
//!
//! This is the simplex of Dutertre and de Moura. Every constraint is a bound on a variable, and a
//! form gets a variable of its own, so that taking a constraint back leaves the tableau as it is.

use super::linear::{Linear, MAX_COEFFICIENT, Variable, gcd};

const MAX_COLUMNS: usize = 24;
const MAX_ROWS: usize = 64;
/// Stands for no bound, and is far beyond any that a form can give.
const INFINITY: i128 = 1 << 84;

/// The case splits that something rests on, one bit for each depth.
pub type Reasons = u64;

/// `variable` is at least `limit`, or at most.
#[derive(Clone, Copy, Debug)]
pub struct Bound {
    pub variable: Variable,
    pub is_upper: bool,
    pub limit: i128,
}

/// Why the search for a solution ended without one.
pub enum Stop {
    Conflict(Reasons),
    /// The budget ran out, or the numbers grew too large.
    GaveUp,
}

#[derive(Clone, Copy)]
struct State {
    /// The lower and the upper bound.
    limits: [(i128, Reasons); 2],
    /// The variable is a multiple of 2 to this power.
    grain: u32,
    /// Its row, if it depends on the others. If not, it sits at `value`.
    row: Option<usize>,
    value: i128,
}

/// `denominator * variable` is the sum of `coefficients` times the variables of the columns.
#[derive(Clone, Copy)]
struct Row {
    denominator: i64,
    coefficients: [i64; MAX_COLUMNS],
}

#[derive(Default)]
pub struct Simplex {
    variables: Vec<State>,
    columns: Vec<Variable>,
    rows: Vec<Row>,
    /// The variable that stands for each form.
    forms: Vec<(Linear, Variable)>,
    /// The bounds that were tightened, as they were before.
    trail: Vec<(Bound, Reasons)>,
}

impl Simplex {
    /// A new multiple of `2^grain` from `low` to `high`. All are made before the first [`Simplex::solve`].
    pub fn variable(&mut self, low: i128, high: i128, grain: u32) -> Linear {
        let (low, high) = (-(-low >> grain << grain), high >> grain << grain);
        if low >= high {
            return low.into();
        }
        if self.columns.len() == MAX_COLUMNS || Linear::from(high - low).is_lost() {
            return Linear::LOST;
        }
        self.columns.push(self.variables.len());
        self.variables.push(State {
            limits: [(low, 0), (high, 0)],
            grain,
            row: None,
            value: 0.clamp(low, high),
        });
        Linear::variable(self.variables.len() - 1)
    }

    /// The least and the greatest value of `form`, by the bounds of its variables alone.
    pub fn interval(&self, form: &Linear) -> (i128, i128) {
        form.terms().fold((form.constant, form.constant), |(low, high), (variable, coefficient)| {
            let [a, b] = self.variables[variable].limits.map(|limit| limit.0 * i128::from(coefficient));
            (low + a.min(b), high + a.max(b))
        })
    }

    /// The bound that says `form >= 0`, rounded to what integers can reach. `form` is not constant.
    pub fn bound(&mut self, form: &Linear) -> Option<Bound> {
        let (primitive, factor) = form.primitive();
        let variable = self.name(&primitive)?;
        let grain = self.variables[variable].grain;
        let slack =
            if factor.abs() == 1 { form.constant } else { form.constant.div_euclid(factor.abs().into()) };
        let slack = slack >> grain << grain;
        Some(Bound { variable, is_upper: factor < 0, limit: if factor < 0 { slack } else { -slack } })
    }

    fn name(&mut self, form: &Linear) -> Option<Variable> {
        if form.terms().len() == 1 {
            return form.terms().next().map(|term| term.0);
        }
        if let Some(&(_, variable)) = self.forms.iter().find(|(known, _)| known == form) {
            return Some(variable);
        }
        if self.rows.len() == MAX_ROWS {
            return None;
        }
        let mut row = Row { denominator: 1, coefficients: [0; MAX_COLUMNS] };
        let mut grain = u64::BITS;
        for (variable, coefficient) in form.terms() {
            row.coefficients[self.columns.binary_search(&variable).ok()?] = coefficient;
            grain = grain.min(self.variables[variable].grain + coefficient.trailing_zeros());
        }
        let limits = [(-INFINITY, 0), (INFINITY, 0)];
        self.forms.push((*form, self.variables.len()));
        self.variables.push(State { limits, grain, row: Some(self.rows.len()), value: 0 });
        self.rows.push(row);
        Some(self.variables.len() - 1)
    }

    pub fn assert(&mut self, bound: Bound, reasons: Reasons) -> Result<(), Stop> {
        let (state, side) = (&mut self.variables[bound.variable], usize::from(bound.is_upper));
        let admits = |limit: i128| if bound.is_upper { limit <= bound.limit } else { limit >= bound.limit };
        let ((old, old_reasons), (opposite, opposite_reasons)) = (state.limits[side], state.limits[1 - side]);
        if !admits(opposite) {
            return Err(Stop::Conflict(reasons | opposite_reasons));
        }
        if !admits(old) {
            self.trail.push((Bound { limit: old, ..bound }, old_reasons));
            state.limits[side] = (bound.limit, reasons);
            state.value = state.value.clamp(state.limits[0].0, state.limits[1].0);
        }
        Ok(())
    }

    /// A point to [`Simplex::retract`] to.
    pub fn checkpoint(&self) -> usize {
        self.trail.len()
    }

    pub fn retract(&mut self, checkpoint: usize) {
        for (bound, reasons) in self.trail.drain(checkpoint..).rev() {
            self.variables[bound.variable].limits[usize::from(bound.is_upper)] = (bound.limit, reasons);
        }
    }

    /// A variable's value in the present assignment, as a numerator and a positive denominator.
    fn value(&self, variable: Variable) -> (i128, i128) {
        let Some(row) = self.variables[variable].row.map(|row| &self.rows[row]) else {
            return (self.variables[variable].value, 1);
        };
        let terms = self.columns.iter().zip(&row.coefficients).filter(|term| *term.1 != 0);
        let sum = terms.map(|(&column, &coefficient)| self.variables[column].value * i128::from(coefficient));
        (sum.sum(), row.denominator.into())
    }

    pub fn satisfies(&self, bound: Bound) -> bool {
        let (value, denominator) = self.value(bound.variable);
        if bound.is_upper { value <= bound.limit * denominator } else { value >= bound.limit * denominator }
    }

    /// Two bounds that leave out the present assignment, but no integer one. Coarse variables come first.
    pub fn gap(&self) -> Option<[Bound; 2]> {
        let gap_at = |(variable, state): (Variable, &State)| {
            let (value, denominator) = self.value(variable);
            let floor = if denominator == 1 { value } else { value.div_euclid(denominator) };
            let below = floor >> state.grain << state.grain;
            let bound = |is_upper, limit| Bound { variable, is_upper, limit };
            let sides = [bound(true, below), bound(false, below + (1 << state.grain))];
            (below * denominator != value).then_some((state.grain, sides))
        };
        let dependent = self.variables.iter().enumerate().filter(|(_, state)| state.row.is_some());
        let is_bounded =
            |(_, state): &(Variable, &State)| state.limits.iter().all(|limit| limit.0.abs() < INFINITY);
        dependent.filter(is_bounded).filter_map(gap_at).max_by_key(|gap| gap.0).map(|gap| gap.1)
    }

    /// Moves the assignment within all bounds, by Bland's rule. Each pivot takes one of `steps`.
    pub fn solve(&mut self, steps: &mut usize) -> Result<(), Stop> {
        while let Some((leaving, row, side)) = self.violation() {
            *steps = steps.checked_sub(1).ok_or(Stop::GaveUp)?;
            let (limit, mut reasons) = self.variables[leaving].limits[side];
            let mut entering: Option<usize> = None;
            for (column, &variable) in self.columns.iter().enumerate() {
                let (coefficient, state) = (self.rows[row].coefficients[column], &self.variables[variable]);
                let obstacle = state.limits[usize::from((coefficient > 0) == (side == 0))];
                if coefficient != 0 && state.value == obstacle.0 {
                    reasons |= obstacle.1;
                } else if coefficient != 0 && entering.is_none_or(|best| variable < self.columns[best]) {
                    entering = Some(column);
                }
            }
            let column = entering.ok_or(Stop::Conflict(reasons))?;
            if self.pivot(row, column).is_none() {
                // The tableau is spoilt.
                *steps = 0;
                return Err(Stop::GaveUp);
            }
            self.variables[std::mem::replace(&mut self.columns[column], leaving)].row = Some(row);
            (self.variables[leaving].row, self.variables[leaving].value) = (None, limit);
        }
        Ok(())
    }

    /// The first variable that is out of bounds, its row, and the side on which it is.
    fn violation(&self) -> Option<(Variable, usize, usize)> {
        self.variables.iter().enumerate().find_map(|(variable, state)| {
            let (row, [(low, _), (high, _)]) = (state.row?, state.limits);
            let (value, denominator) = self.value(variable);
            let is_above = high < INFINITY && value > high * denominator;
            let is_below = low > -INFINITY && value < low * denominator;
            (is_above || is_below).then_some((variable, row, is_above.into()))
        })
    }

    fn pivot(&mut self, row: usize, column: usize) -> Option<()> {
        let (old, width) = (self.rows[row], self.columns.len());
        let sign = old.coefficients[column].signum();
        let mut solved = Row {
            denominator: old.coefficients[column].abs(),
            coefficients: old.coefficients.map(|coefficient| -sign * coefficient),
        };
        solved.coefficients[column] = sign * old.denominator;
        self.rows[row].coefficients[column] = 0;
        for other in self.rows.iter_mut().filter(|other| other.coefficients[column] != 0) {
            other.substitute(column, &solved, width)?;
        }
        self.rows[row] = solved;
        Some(())
    }
}

impl Row {
    fn substitute(&mut self, column: usize, solved: &Row, width: usize) -> Option<()> {
        let factor = std::mem::take(&mut self.coefficients[column]);
        let common = gcd(factor, solved.denominator);
        let (factor, scale) = (factor / common, solved.denominator / common);
        let coefficients = &mut self.coefficients[..width];
        for (own, new) in coefficients.iter_mut().zip(solved.coefficients) {
            *own = own
                .checked_mul(scale)?
                .checked_add(new.checked_mul(factor)?)
                .filter(|&sum| sum != i64::MIN)?;
        }
        self.denominator = self.denominator.checked_mul(scale)?;
        let common = coefficients.iter().fold(self.denominator, |all, &each| gcd(all, each));
        if common > 1 {
            coefficients.iter_mut().chain([&mut self.denominator]).for_each(|each| *each /= common);
        }
        coefficients
            .iter()
            .chain([&self.denominator])
            .all(|each| each.unsigned_abs() <= MAX_COEFFICIENT)
            .then_some(())
    }
}
