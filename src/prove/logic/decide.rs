//! Deciding a formula by the cheapest means that can.

use super::formula::{Expr, Formula, Gate};
use super::search::{Machine, Model};
use super::smtlib::{self, Detail, are_alike, is_slow};
use super::solver::{Reply, Session, Solver, SolverError};
use crate::ir::semantics::Domain;
use crate::ir::semantics::Primitive::{AShr, LShr, Shl};

/// Up to this many bits, trying every input is faster than asking the solver.
const FEW_BITS: u32 = 12;
/// The same, for formulas that multiply or divide.
const FEW_SLOW_BITS: u32 = 18;
/// Up to this many bits, every input is tried where the solver gives up.
const SEARCHABLE_BITS: u32 = 26;
/// About how many gates are run in the time of one of the solver's resource units.
const STEPS_PER_UNIT: u64 = 40;
const SAMPLES: usize = 32;

#[derive(Clone, Debug)]
pub enum Answer {
    Impossible,
    /// With the smallest values that were found.
    Possible(Model),
    Unknown,
}

/// The question whether an expression of one bit can be true.
pub struct Query<'a> {
    formula: &'a Formula,
    goal: Expr,
    cone: Vec<Expr>,
    slow: Vec<Gate>,
    machine: Machine,
}

impl<'a> Query<'a> {
    pub fn new(formula: &'a Formula, goal: Expr) -> Query<'a> {
        let cone = formula.cone(&[goal]);
        let slow =
            cone.iter().map(|&expr| formula.gate(expr)).filter(|&gate| is_slow(formula, gate)).collect();
        Query { formula, goal, slow, machine: Machine::new(formula, &cone), cone }
    }

    /// Answers if the inputs are very few, or if a likely one makes it true.
    pub fn test(&mut self) -> Answer {
        if self.formula.known(self.goal) == Some(0) {
            return Answer::Impossible;
        }
        if self.machine.search_bits() <= FEW_BITS {
            return self.exhaust(u64::MAX);
        }
        self.machine.sample(SAMPLES).map_or(Answer::Unknown, |model| self.confirm(model))
    }

    fn exhaust(&mut self, steps: u64) -> Answer {
        match self.machine.exhaust(steps) {
            Ok(Some(model)) => self.confirm(model),
            Ok(None) => Answer::Impossible,
            Err(_) => Answer::Unknown,
        }
    }

    /// Believes a model only after running it.
    fn confirm(&mut self, model: Model) -> Answer {
        if self.machine.run_on(&model) {
            Answer::Possible(self.machine.shrink(model))
        } else {
            Answer::Unknown
        }
    }

    /// Whether some slow function is used twice, or is so slow that any chance to avoid it is welcome.
    fn may_abstract(&self) -> bool {
        self.slow.iter().enumerate().any(|(index, &gate)| {
            matches!(gate, Gate::Float(..))
                || self.slow[..index].iter().any(|&other| are_alike(self.formula, gate, other))
        })
    }
}

/// Decides a series of queries. Its solver starts when it is first needed, and with no memory of any
/// other series, so that answers do not depend on how work was shared among threads.
pub struct Prover<'a> {
    solver: &'a Solver,
    session: Option<Session>,
}

impl<'a> Prover<'a> {
    pub fn new(solver: &'a Solver) -> Prover<'a> {
        Prover { solver, session: None }
    }

    /// The solver's resource units used so far. It does some five million in a second.
    pub fn spent(&self) -> u64 {
        self.session.as_ref().map_or(0, |session| session.spent)
    }

    pub fn decide(&mut self, mut query: Query<'_>, limit: u64) -> Result<Answer, SolverError> {
        match query.test() {
            Answer::Unknown => self.solve(&mut query, limit),
            answer => Ok(answer),
        }
    }

    /// Decides a query that [`Query::test`] left open, with `limit` resource units for each attempt.
    pub fn solve(&mut self, query: &mut Query<'_>, limit: u64) -> Result<Answer, SolverError> {
        let (bits, mut answer) = (query.machine.search_bits(), Answer::Unknown);
        if query.may_abstract() {
            answer = self.ask(query, Detail::Abstract, limit)?;
        }
        let is_shift = |gate: &Gate| matches!(gate, Gate::Primitive(Shl | LShr | AShr, ..));
        if matches!(answer, Answer::Unknown) && !query.slow.iter().all(is_shift) && bits <= FEW_SLOW_BITS {
            answer = query.exhaust(u64::MAX);
        }
        if matches!(answer, Answer::Unknown) {
            answer = self.ask(query, Detail::Full, limit)?;
        }
        if matches!(answer, Answer::Unknown) && bits <= SEARCHABLE_BITS {
            answer = query.exhaust(limit.saturating_mul(STEPS_PER_UNIT));
        }
        Ok(answer)
    }

    fn ask(&mut self, query: &mut Query<'_>, detail: Detail, limit: u64) -> Result<Answer, SolverError> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(Session::start(self.solver)?),
        };
        let script = smtlib::script(query.formula, &query.cone, detail);
        Ok(match session.solve(&script, &query.machine.variables, limit)? {
            Reply::Unsatisfiable => Answer::Impossible,
            Reply::Satisfiable(model) => query.confirm(model),
            Reply::Unknown => Answer::Unknown,
        })
    }
}
