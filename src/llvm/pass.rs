//! The pass over a module: import, plan, commit, and again for the functions that changed.

use std::panic::{self, AssertUnwindSafe};
use std::slice;
use std::sync::Arc;

use rayon::ThreadPool;
use rustc_hash::FxHashSet;

use super::commit::Commit;
use super::handle::{AttributeKind, BasicBlock, Value};
use super::import::{Snapshot, Tables, import};
use super::report::Names;
use super::target::Models;
use super::{Error, Module, Report, Rewritten};
use crate::cost::{CostModel, Objective, Table, UNIT};
use crate::ir::Id;
use crate::ir::function::{Function, Origin};
use crate::{Change, Job, Memo, Optimizer};

/// Threads plan functions together until they have this many values. One thread takes them one at a time, and so
/// uses the same memory again.
const BATCH_VALUES: usize = 4_000;

/// Which functions to optimize, and for what.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// By default cycles, and code size in a function that is `optsize` or `minsize`.
    pub objective: Option<Objective>,
    /// Replaces each function's `target-cpu`.
    pub cpu: Option<String>,
    /// Replaces the built-in cost table.
    pub table: Option<Arc<Table>>,
    /// Only the functions with these names, if there are any.
    pub only: Vec<String>,
    pub skip: Vec<String>,
    /// Stop after so many rewrites, to find a faulty one by bisection.
    pub limit: Option<usize>,
    /// Where planning panics, leave that function as it is and list it in the report.
    pub keep_going: bool,
}

impl Settings {
    /// The functions to optimize. The others are counted in `report`.
    pub(super) fn choose(&self, module: &Module, report: &mut Report) -> Vec<Value> {
        let Settings { only, skip, .. } = self;
        let [optnone, strictfp] = ["optnone", "strictfp"].map(AttributeKind::named);
        let is_chosen = |name: String| (only.is_empty() || only.contains(&name)) && !skip.contains(&name);
        let is_open = |function: &Value| {
            report.functions += 1;
            let reason = match () {
                _ if function.has_attribute(optnone) => &mut report.optnone,
                _ if function.has_attribute(strictfp) => &mut report.strictfp,
                _ if !is_chosen(function.name()) => &mut report.not_chosen,
                _ => return true,
            };
            *reason += 1;
            false
        };
        module.functions().filter(is_open).collect()
    }
}

type Filter<'a> = Box<dyn FnMut(&str, &Function, &mut Vec<Change>) + 'a>;
type Observer<'a> = Box<dyn FnMut(&Rewritten<'_>) + 'a>;

/// Runs an optimizer on LLVM modules.
pub struct Pass<'a> {
    optimizer: &'a Optimizer,
    settings: &'a Settings,
    costs: Option<&'a dyn CostModel>,
    pool: Option<&'a ThreadPool>,
    filter: Option<Filter<'a>>,
    observer: Option<Observer<'a>>,
}

impl<'a> Pass<'a> {
    pub fn new(optimizer: &'a Optimizer, settings: &'a Settings) -> Pass<'a> {
        Pass { optimizer, settings, costs: None, pool: None, filter: None, observer: None }
    }

    /// Prices all functions with `costs`, whatever their target.
    pub fn with_costs(self, costs: &'a dyn CostModel) -> Pass<'a> {
        Pass { costs: Some(costs), ..self }
    }

    /// Has a parallel optimizer use `pool`, if there is one, and not rayon's current pool.
    pub fn in_pool(self, pool: Option<&'a ThreadPool>) -> Pass<'a> {
        Pass { pool, ..self }
    }

    /// Lets `filter` drop changes before they are made. It gets a function's name, its values and its changes.
    pub fn with_filter(self, filter: impl FnMut(&str, &Function, &mut Vec<Change>) + 'a) -> Pass<'a> {
        Pass { filter: Some(Box::new(filter)), ..self }
    }

    /// Tells `observer` of each rewrite as it is made.
    pub fn with_observer(self, observer: impl FnMut(&Rewritten<'_>) + 'a) -> Pass<'a> {
        Pass { observer: Some(Box::new(observer)), ..self }
    }

    pub fn run(&mut self, module: &mut Module) -> Result<Report, Error> {
        let mut report = Report::default();
        let functions = self.settings.choose(module, &mut report);
        self.run_on(module, functions, &mut report)?;
        Ok(report)
    }

    pub(super) fn run_on(
        &mut self,
        module: &mut Module,
        functions: Vec<Value>,
        report: &mut Report,
    ) -> Result<(), Error> {
        let models = Models::new(&module.triple(), &functions, self.settings)?;
        let (mut memo, mut tables) = (Memo::default(), Tables::default());
        let chosen_costs = self.costs;
        let costs = |snapshot: &Snapshot| chosen_costs.unwrap_or_else(|| models.of(snapshot.handle));
        let batch_values = if self.optimizer.options.parallel { BATCH_VALUES } else { 1 };
        let mut waiting = functions.into_iter().peekable();
        while waiting.peek().is_some() {
            let batch = take_batch(&mut waiting, batch_values, &mut tables);
            let jobs: Vec<_> = batch.iter().map(|snapshot| snapshot.job(costs(snapshot))).collect();
            let plans = self.plan(&jobs, &batch, &mut memo, report)?;
            // Each is finished before the next, so that the size of a batch changes nothing.
            for (snapshot, changes) in std::iter::zip(batch, plans) {
                let costs = costs(&snapshot);
                self.finish(snapshot, costs, changes, (&mut memo, &mut tables), report)?;
            }
        }
        report.regions += memo.outcomes().count();
        Ok(())
    }

    /// Commits `changes`, and plans again for as long as the function keeps changing.
    fn finish<'c>(
        &mut self,
        mut snapshot: Snapshot,
        costs: &'c dyn CostModel,
        mut changes: Vec<Change>,
        (memo, tables): (&mut Memo<'c>, &mut Tables),
        report: &mut Report,
    ) -> Result<(), Error> {
        let budget = self.optimizer.budget();
        for round in 1..=budget.rounds {
            let is_last = round == budget.rounds
                || !budget.repays_a_round(changes.len() + snapshot.folds.len(), snapshot.values.len());
            let mut stirred = FxHashSet::default();
            let Some(function) = self.commit(snapshot, costs, changes, &mut stirred, report) else { break };
            report.changed += usize::from(round == 1);
            if is_last {
                break;
            }
            snapshot = import(function, tables);
            snapshot.settle_all_but(&stirred);
            changes = self.plan(&[snapshot.job(costs)], slice::from_ref(&snapshot), memo, report)?.remove(0);
        }
        Ok(())
    }

    fn plan<'c>(
        &self,
        jobs: &[Job<'_, 'c>],
        batch: &[Snapshot],
        memo: &mut Memo<'c>,
        report: &mut Report,
    ) -> Result<Vec<Vec<Change>>, Error> {
        let optimizer = self.optimizer;
        let plan = || match self.pool {
            Some(pool) => pool.install(|| optimizer.plan(jobs, memo)),
            None => optimizer.plan(jobs, memo),
        };
        match panic::catch_unwind(AssertUnwindSafe(plan)) {
            Ok(plans) => return optimizer.check_solver().map(|()| plans).map_err(Error::Synthesis),
            Err(panic) if !self.settings.keep_going => panic::resume_unwind(panic),
            Err(_) => *memo = Memo::default(),
        }
        if let [culprit] = batch {
            report.failed.push(culprit.handle.name());
            return Ok(vec![Vec::new()]);
        }
        let one_by_one = jobs.chunks(1).zip(batch.chunks(1));
        one_by_one.map(|(job, snapshot)| Ok(self.plan(job, snapshot, memo, report)?.remove(0))).collect()
    }

    /// The function, if it has changed. `stirred` gets the blocks that are worth another look.
    fn commit(
        &mut self,
        snapshot: Snapshot,
        costs: &dyn CostModel,
        mut changes: Vec<Change>,
        stirred: &mut FxHashSet<BasicBlock>,
        report: &mut Report,
    ) -> Option<Value> {
        let planned = changes.len();
        match &mut self.filter {
            Some(filter) if planned > 0 => filter(&snapshot.handle.name(), &snapshot.function, &mut changes),
            // No filter can judge these, since the function's values do not show why they hold.
            Some(_) => {}
            None => changes.extend(snapshot.folds.iter().map(|edit| Change::new(edit.clone(), UNIT, 0))),
        }
        report.held_back += planned.saturating_sub(changes.len());
        let (earlier, names) = (report.rewrites, Names::default());
        let mut commit = Commit::new(&snapshot);
        for change in &changes {
            stirred.extend(snapshot.blocks_around(change));
            if self.settings.limit.is_some_and(|limit| report.rewrites >= limit) {
                report.held_back += 1;
            } else if commit.stage(&change.edit) {
                report.rewrites += 1;
                report.saving += u64::from(change.before.saturating_sub(change.after));
                if let Some(observer) = &mut self.observer {
                    let (number, rules) = (report.rewrites, &self.optimizer.rules);
                    observer(&Rewritten {
                        number,
                        change,
                        rules,
                        costs,
                        snapshot: &snapshot,
                        names: &names,
                        fresh: commit.fresh(),
                    });
                }
            }
        }
        commit.finish();
        (report.rewrites > earlier).then_some(snapshot.handle)
    }
}

impl Snapshot {
    fn job<'c>(&self, costs: &'c dyn CostModel) -> Job<'_, 'c> {
        Job { function: &self.function, costs }
    }

    /// The blocks of the operations that `change` has read, and of the users of its root.
    fn blocks_around(&self, change: &Change) -> impl Iterator<Item = BasicBlock> {
        let (function, root) = (&self.function, change.edit.root);
        let read = change.rewrite.iter().flat_map(|rewrite| &rewrite.values).copied();
        let operations = read.filter(|&value| !function.values[value].args().is_empty());
        let own = operations.chain([root]).map(|value: Id| self.blocks[function.info(value).block]);
        let is_instruction = function.info(root).origin == Origin::Instruction;
        let users = is_instruction.then(|| self.values[usize::from(root)].users());
        own.chain(users.into_iter().flatten().map(Value::block))
    }

    fn settle_all_but(&mut self, stirred: &FxHashSet<BasicBlock>) {
        for (block, handle) in self.function.blocks.iter_mut().zip(&self.blocks) {
            block.is_settled = !stirred.contains(handle);
        }
    }
}

fn take_batch(
    functions: &mut impl Iterator<Item = Value>,
    least: usize,
    tables: &mut Tables,
) -> Vec<Snapshot> {
    let (mut batch, mut values) = (Vec::new(), 0);
    while values < least
        && let Some(function) = functions.next()
    {
        let snapshot = import(function, tables);
        values += snapshot.values.len() + 1;
        batch.push(snapshot);
    }
    batch
}
