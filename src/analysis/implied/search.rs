//! Splitting cases until each is contradictory, or one has a solution in integers.

use super::simplex::{Bound, Reasons, Simplex, Stop};

/// Constraints that hold together.
#[derive(Debug, Default)]
pub struct Case {
    pub bounds: Vec<Bound>,
    /// Of each list, one case holds. So an empty list is a contradiction.
    pub choices: Vec<Vec<Case>>,
}

impl Case {
    pub fn is_contradictory(&self) -> bool {
        self.choices.iter().any(Vec::is_empty)
    }

    fn holds(&self, simplex: &Simplex) -> bool {
        self.bounds.iter().all(|&bound| simplex.satisfies(bound))
            && self.choices.iter().all(|choice| choice.iter().any(|case| case.holds(simplex)))
    }
}

/// Only what the present assignment gets wrong is split, so that a claim that may hold is let go early.
pub struct Search<'a> {
    simplex: &'a mut Simplex,
    /// The choices in force, and what each rests on.
    choices: Vec<(&'a [Case], Reasons)>,
    steps: usize,
}

impl<'a> Search<'a> {
    /// Whether `cases` are shown, within so many `steps`, not to hold together.
    pub fn refutes(simplex: &'a mut Simplex, cases: [&'a Case; 2], steps: &mut usize) -> bool {
        let checkpoint = simplex.checkpoint();
        let mut search = Search { simplex, choices: Vec::new(), steps: *steps };
        let entered = cases.into_iter().try_for_each(|case| search.enter(case, 0));
        let outcome = if *steps == 0 { Err(Stop::GaveUp) } else { entered.and_then(|()| search.satisfy(0)) };
        search.simplex.retract(checkpoint);
        *steps = search.steps;
        matches!(outcome, Err(Stop::Conflict(_)))
    }

    fn enter(&mut self, case: &'a Case, reasons: Reasons) -> Result<(), Stop> {
        self.choices.extend(case.choices.iter().map(|choice| (&choice[..], reasons)));
        case.bounds.iter().try_for_each(|&bound| self.simplex.assert(bound, reasons))
    }

    fn satisfy(&mut self, depth: u32) -> Result<(), Stop> {
        self.simplex.solve(&mut self.steps)?;
        // The latest first: a choice that was made holds once those inside it do.
        let is_unmet =
            |(choice, _): &&(&[Case], Reasons)| !choice.iter().any(|case| case.holds(self.simplex));
        if let Some(&(choice, reasons)) = self.choices.iter().rev().find(is_unmet) {
            return self.split(depth, reasons, choice, Search::enter);
        }
        match self.simplex.gap() {
            Some(sides) => {
                self.split(depth, 0, sides, |search, side, reasons| search.simplex.assert(side, reasons))
            }
            None => Ok(()),
        }
    }

    fn split<T>(
        &mut self,
        depth: u32,
        mut reasons: Reasons,
        cases: impl IntoIterator<Item = T>,
        enter: impl Fn(&mut Self, T, Reasons) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let this_split = Reasons::checked_shl(1, depth).ok_or(Stop::GaveUp)?;
        let (checkpoint, choices) = (self.simplex.checkpoint(), self.choices.len());
        for case in cases {
            self.steps = self.steps.checked_sub(1).ok_or(Stop::GaveUp)?;
            let outcome = enter(self, case, this_split).and_then(|()| self.satisfy(depth + 1));
            self.simplex.retract(checkpoint);
            self.choices.truncate(choices);
            match outcome {
                Err(Stop::Conflict(found)) if found & this_split != 0 => reasons |= found & !this_split,
                // A conflict that does not rest on this case would be met in the others too.
                _ => return outcome,
            }
        }
        Err(Stop::Conflict(reasons))
    }
}
