//! Measures one module under one configuration.
//!
//! Each task gets a process of its own: damaged bitcode can crash LLVM, and the peak memory is the task's.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cpu_time::ThreadTime;
use serde::{Deserialize, Serialize};

use super::Error;
use super::ablation::{Grouping, Recorder, Solutions, Without};
use super::file::Target;
use super::matrix::Method;
use super::record::{Ablated, Amount, Function, Measures, Run, Verdict};
use super::tally::Watcher;
use crate::cost::tools::Tools;
use crate::cost::{Objective, Table};
use crate::llvm::{self, Module, Pass, Settings};
use crate::rules::RuleSet;
use crate::{Budget, Optimizer, Options};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub name: String,
    /// JSON has no room for a path that is not UTF-8.
    pub path: OsString,
    pub target: Target,
    pub method: Method,
    pub rule_files: Vec<PathBuf>,
    /// Places in `RuleSet::families`.
    pub left_out: BTreeSet<usize>,
    pub mca: bool,
    pub ablate: Option<Grouping>,
    /// Whether to run the pass a second time, to count what it does.
    pub counts: bool,
}

/// Reads a task from a [`super::Runner`], and writes what came of it.
pub fn serve(input: impl Read, mut output: impl Write) -> io::Result<()> {
    let task: Task = serde_json::from_str(&io::read_to_string(input)?)?;
    let verdict = match Worker::new(task).and_then(|worker| worker.run()) {
        Ok(run) => Verdict::Measured(Box::new(run)),
        Err(Error::Llvm(llvm::Error::OtherArchitecture { .. })) => Verdict::Skipped,
        Err(error) => Verdict::Failed(error.to_string()),
    };
    output.write_all(&serde_json::to_vec(&verdict)?)?;
    output.flush()
}

struct Worker {
    task: Task,
    bytes: Vec<u8>,
    settings: Settings,
}

impl Worker {
    fn new(task: Task) -> Result<Worker, Error> {
        let Target { cpu, cost, table, .. } = &task.target;
        let table = table.as_deref().map(Table::read).transpose()?.map(Arc::new);
        let settings = Settings { objective: *cost, cpu: cpu.clone(), table, ..Settings::default() };
        let bytes = fs::read(&task.path).map_err(Error::on("read", Path::new(&task.name)))?;
        Ok(Worker { task, bytes, settings })
    }

    fn module(&self) -> Result<Module, Error> {
        let mut module =
            Module::parse(&self.task.name, self.bytes.clone(), self.task.target.triple.as_deref())?;
        module.name_functions();
        Ok(module)
    }

    fn run(&self) -> Result<Run, Error> {
        match &self.task.method {
            Method::Unchanged => self.measured(self.module()?),
            Method::Llvm { passes } => self.run_llvm(passes),
            Method::Greedy(setup) | Method::Saturation(setup) => self.run_eqfold(setup.budget),
        }
    }

    fn run_llvm(&self, passes: &str) -> Result<Run, Error> {
        let (mut module, cpu) = (self.module()?, self.settings.cpu.clone());
        if cpu.is_some() {
            module.forget_cpus();
        }
        let tools = Tools { triple: module.triple(), cpu: cpu.unwrap_or_default(), features: String::new() };
        let (text, seconds) = tools.optimize(&module.to_bitcode(), passes)?;
        Ok(Run { seconds, ..self.measured(Module::parse(&self.task.name, text.into(), None)?)? })
    }

    fn run_eqfold(&self, budget: Budget) -> Result<Run, Error> {
        let Task { rule_files, left_out, ablate, counts, .. } = &self.task;
        let mut rules = RuleSet::with_files(rule_files)?;
        if !left_out.is_empty() {
            rules.enable_only(|_, rule| !left_out.contains(&rule.family));
        }
        let mut optimizer = Optimizer::new(rules, Options { budget: Some(budget), ..Options::default() });
        let (mut module, start) = (self.module()?, ThreadTime::now());
        Pass::new(&optimizer, &self.settings).run(&mut module)?;
        let (seconds, memory_kb) = (start.elapsed().as_secs_f64(), peak_memory());
        module.verify().map_err(|complaint| llvm::Error::Invalid("the result".into(), complaint))?;
        let mut run = Run { seconds, memory_kb, ..self.measured(module)? };
        if !counts {
            return Ok(run);
        }

        let watcher = Watcher::attach(&mut optimizer);
        let recorder = Arc::new(Recorder::new(watcher.clone()));
        if ablate.is_some() {
            optimizer.options.delegate = Some(recorder.clone());
        }
        Pass::new(&optimizer, &self.settings)
            .with_observer(|rewritten| watcher.observe(rewritten, &optimizer.rules))
            .run(&mut self.module()?)?;
        let seen = std::mem::take(&mut *watcher.seen());
        run.search = seen.search;
        for (name, changes) in seen.functions {
            run.functions.entry(name).or_default().changes = changes;
        }
        if let Some(grouping) = ablate {
            self.ablate(*grouping, optimizer, Arc::new(recorder.take()), &mut run)?;
        }
        Ok(run)
    }

    fn ablate(
        &self,
        grouping: Grouping,
        mut optimizer: Optimizer,
        solutions: Arc<Solutions>,
        run: &mut Run,
    ) -> Result<(), Error> {
        for (name, families) in grouping.groups(&optimizer.rules) {
            let without = Without::new(&families, &optimizer.rules, solutions.clone());
            let mut ablated = Ablated { regions: without.regions(), functions: BTreeMap::new() };
            if without.matters(&optimizer) {
                optimizer.options.delegate = Some(Arc::new(without));
                let mut module = self.module()?;
                Pass::new(&optimizer, &self.settings).run(&mut module)?;
                ablated.functions = self.measure(module)?;
                ablated.functions.retain(|name, measures| run.functions[name].measures != *measures);
            }
            if ablated.regions > 0 {
                run.ablation.insert(name, ablated);
            }
        }
        Ok(())
    }

    /// A run that has only the measures of each function of `module`.
    fn measured(&self, module: Module) -> Result<Run, Error> {
        let function = |(name, measures)| (name, Function { measures, ..Function::default() });
        Ok(Run { functions: self.measure(module)?.into_iter().map(function).collect(), ..Run::default() })
    }

    fn measure(&self, mut module: Module) -> Result<BTreeMap<String, Measures>, Error> {
        let (totals, mut timed) = (module.totals(&self.settings)?, BTreeMap::new());
        if self.task.mca {
            let in_cycles = Settings { objective: Some(Objective::Cycles), ..self.settings.clone() };
            timed = module.time(&module.listings(&in_cycles)?)?;
        }
        let measures = |(name, cost, size): (String, u64, usize)| {
            let cycles = timed.get(&name).map(|&cycles| Amount(cycles.into()));
            (name, Measures { cost: Amount(cost as i64), size: size as i64, cycles })
        };
        Ok(totals.into_iter().map(measures).collect())
    }
}

/// In kilobytes, where Linux tells it.
fn peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
}
