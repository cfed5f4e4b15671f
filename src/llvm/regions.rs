//! The regions of a module, for tools that look at them without changing it.

use super::import::{Snapshot, Tables, import};
use super::report::Names;
use super::target::Models;
use super::{Error, Module, Report, Session};
use crate::cost::CostModel;
use crate::engine::Scope;
use crate::inspect::Subject;
use crate::ir::Id;
use crate::region::{Cutter, Problem};

impl Snapshot {
    /// Shows `look` the problem whose nodes are these `values`, with the names that they have here.
    pub(super) fn inspect<T>(
        &self,
        (problem, values): (&Problem, &[Id]),
        costs: &dyn CostModel,
        name: &dyn Fn(Id) -> String,
        look: impl FnOnce(Subject<'_>) -> T,
    ) -> T {
        let name = |node: Id| name(values[usize::from(node)]);
        let is_cut_off = |node: Id| !self.function.values[values[usize::from(node)]].args().is_empty();
        look(Subject { problem, costs, name: &name, is_cut_off: &is_cut_off })
    }
}

impl Session {
    /// Shows `look` each region of the chosen functions as they stand, with its function's name.
    pub fn for_each_region(
        &self,
        module: &Module,
        mut look: impl FnMut(&str, Subject<'_>),
    ) -> Result<(), Error> {
        let functions = self.settings.choose(module, &mut Report::default());
        let models = Models::new(&module.triple(), &functions, &self.settings)?;
        let (mut budget, mut tables) = (self.optimizer.budget(), Tables::default());
        // Whoever asks about a rule should hear of the bare instructions too.
        if budget.scope == Scope::Everything {
            budget.scope = Scope::Exhaustive;
        }
        for function in functions {
            let (snapshot, costs, names) =
                (import(function, &mut tables), models.of(function), Names::default());
            let name = |value: Id| names.of(snapshot.values[usize::from(value)], function, &[]);
            let mut cutter =
                Cutter::new(&snapshot.function, &self.optimizer.rules, &budget, costs.counts_ir());
            while let Some(region) = cutter.next_region() {
                snapshot.inspect((&region.problem, &region.values), costs, &name, |subject| {
                    look(&function.name(), subject)
                });
            }
        }
        Ok(())
    }
}
