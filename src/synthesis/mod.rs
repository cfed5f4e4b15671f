//! Finds cheaper terms that no rule leads to: guesses them from test vectors, and has the solver prove them.
//!
//! The [`bank`] holds the operations on a problem's values. The [`search`] works down to it from the
//! root's values, solving for constants on the way. An [`attempt`] proves each guess or learns from it.

mod attempt;
mod bank;
pub(crate) mod column;
mod constants;
mod goal;
mod inner;
mod lanes;
mod samples;
mod saved;
mod search;
#[cfg(test)]
mod tests;
mod workshop;

use std::sync::{Arc, Mutex};

use attempt::Attempt;
pub(crate) use bank::COMPARISONS;
use saved::Saved;
pub(crate) use workshop::root_cost;

use crate::cache::Cache;
use crate::cost::{Cost, CostModel, Table};
use crate::extract::Solution;
use crate::prove::{Solver, SolverError};
use crate::region::Problem;

/// A digest of the code that results depend on, from the build script.
pub(crate) const SYNTHESIS_DIGEST: &str = env!("SYNTHESIS_DIGEST");

#[derive(Debug)]
pub struct Synthesizer {
    pub solver: Solver,
    /// What the solver says of itself. Another version may prove other things within its limit.
    pub version: String,
    pub cache: Cache,
    tables: Mutex<Vec<(Arc<Table>, blake3::Hash)>>,
}

impl Synthesizer {
    /// Fails if the solver cannot be run, whether or not any problem would have needed it.
    pub fn new(solver: Solver, cache: Cache) -> Result<Synthesizer, SolverError> {
        Ok(Synthesizer { version: solver.version()?, solver, cache, tables: Mutex::default() })
    }

    /// With z3, and the user's cache.
    pub fn standard() -> Result<Synthesizer, SolverError> {
        Synthesizer::new(Solver::default(), Cache::of_user("synthesis"))
    }

    /// A proved replacement for the root that is cheaper than it, and than `rival`.
    pub fn improve(
        &self,
        problem: &Problem,
        costs: &dyn CostModel,
        rival: Option<Cost>,
    ) -> Result<Option<Solution>, SolverError> {
        let Some(mut attempt) = Attempt::new(problem, costs, rival, &self.solver) else { return Ok(None) };
        // Where no operation can be afforded, the search takes no longer than reading a file.
        let model = self.identity(costs).filter(|_| attempt.has_room());
        let mut search = || attempt.run().map(|()| attempt.best.take());
        let Some(model) = model else { return search() };
        // A type is printed without its address space.
        let types: Vec<u64> = problem.term.nodes().iter().map(|node| node.ty.packed()).collect();
        let key = format!("{SYNTHESIS_DIGEST} {} {model} {rival:?} {problem:?} {types:?}", self.version);
        let saved = self.cache.sealed(&key, || Ok::<_, SolverError>(search()?.map(Saved::from)))?;
        Ok(saved.map(Solution::from))
    }

    /// All that the prices of `costs` depend on, if that is known.
    fn identity(&self, costs: &dyn CostModel) -> Option<String> {
        let Some(machine) = costs.machine() else { return costs.name().map(String::from) };
        let mut tables = self.tables.lock().ok()?;
        let place =
            tables.iter().position(|(table, _)| Arc::ptr_eq(table, &machine.table)).unwrap_or_else(|| {
                tables.push((machine.table.clone(), blake3::hash(machine.table.to_string().as_bytes())));
                tables.len() - 1
            });
        Some(format!("{:?} {:?} {}", machine.target, machine.objective, tables[place].1))
    }
}
