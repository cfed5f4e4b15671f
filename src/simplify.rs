//! Optimizes a term that stands alone, with no function around it.

use std::fmt;

use crate::Optimizer;
use crate::cost::{Cost, CostModel};
use crate::ir::{Id, Op, Term};
use crate::region::Problem;
use crate::rules::Terms;

/// The cheapest term that was found. It prints as an s-expression.
#[derive(Clone, Debug)]
pub struct Simplified {
    pub term: Term,
    pub root: Id,
    /// The inputs' names by number.
    pub names: Vec<String>,
    /// The costs before and after, if it changed.
    pub costs: Option<(Cost, Cost)>,
    /// The rules that led to it, as places in `RuleSet::rules`.
    pub rules: Vec<u32>,
}

impl Optimizer {
    /// Optimizes the first root of `terms`. Its inputs may be undef or poison.
    pub fn simplify(&self, terms: &Terms, costs: &dyn CostModel) -> Simplified {
        let (problem, names) = (Problem::from_terms(terms), terms.names.clone());
        let Some(solution) = self.superoptimize(&problem, costs).solution else {
            return Simplified {
                term: problem.term,
                root: problem.root,
                names,
                costs: None,
                rules: Vec::new(),
            };
        };
        let (term, root) = solution.inlined(&problem);
        Simplified {
            term,
            root,
            names,
            costs: Some((solution.before, solution.after)),
            rules: solution.rules.clone(),
        }
    }
}

impl fmt::Display for Simplified {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name =
            |id: Id| (self.term[id].op == Op::Input).then(|| self.names[self.term[id].number()].clone());
        self.term.display(self.root, &name).fmt(f)
    }
}
