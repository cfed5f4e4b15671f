//! Generates modules, optimizes them, and judges each function that changed.

use std::any::Any;
use std::cell::Cell;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::ValueEnum;
use fastrand::Rng;

use super::generate::{self, DECLARATIONS, Seeds, Style};
use super::interpret::{Judgement, Layout, Program, functions, judge};
use super::shrink::shrink;
use crate::inspect::with_sharing;
use crate::ir::function::Function;
use crate::llvm::{self, Module, Pass, Settings};
use crate::prove::{Proof, Solver, SolverError, verify};
use crate::{Change, Optimizer};

/// How many inputs each changed function is run on.
const INPUTS: usize = 48;
/// The same while shrinking, when losing a failure costs more than time.
const CAREFUL_INPUTS: usize = 1500;

/// Triples, and layouts with both byte orders and several sizes of pointer.
const TARGETS: [(&str, &str); 10] = [
    ("", "e-p:64:64"),
    ("", "e-p:64:64"),
    ("", "e-p:16:16"),
    ("", "E-p:32:32"),
    ("", "E-p:8:8"),
    ("aarch64-unknown-linux-gnu", "e-p:64:64-i64:64-n32:64"),
    ("aarch64_be-unknown-linux-gnu", "E-p:64:64-i64:64-n32:64"),
    ("armv7-unknown-linux-gnueabihf", "e-p:32:32-i64:64-n32"),
    ("armebv7-unknown-linux-gnueabihf", "E-p:32:32-i64:64-n32"),
    ("x86_64-unknown-linux-gnu", "e-p:64:64-i64:64-n8:16:32:64"),
];

/// What is wrong with a function's optimization.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Fault {
    #[error("miscompile {difference}\n\n{output}")]
    Miscompile { difference: String, output: String },
    #[error("the solver refutes a rewrite: {0}")]
    Refuted(String),
    #[error("panic: {0}")]
    Panic(String),
    #[error("invalid output: {0}")]
    InvalidOutput(String),
    /// The generator or the interpreter is at fault.
    #[error("fault in the fuzzer: {0}")]
    Fuzzer(String),
}

impl Fault {
    fn of_fuzzer(error: impl fmt::Display) -> Fault {
        Fault::Fuzzer(error.to_string())
    }

    fn of_panic(panic: Box<dyn Any + Send>) -> Fault {
        let literal = panic.downcast_ref::<&str>().copied();
        let message = literal.or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        Fault::Panic(message.unwrap_or("unknown cause").to_owned())
    }
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    /// A whole module, shrunk.
    pub input: String,
    /// The options of `eqfold opt` that show the fault.
    pub options: String,
}

/// As a module, with all but the input in comments.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let notes = format!("eqfold opt {}\n{}", self.options, self.fault);
        notes.lines().try_for_each(|line| writeln!(f, "{}", format!("; {line}").trim_end()))?;
        f.write_str(&self.input)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// A module of the functions that changed, as they were.
    pub sample: String,
    pub changed: usize,
    /// The changed functions that some input ran to the end, without undefined behaviour.
    pub compared: usize,
    /// At most one, since shrinking is slow.
    pub finding: Option<Finding>,
}

pub struct Fuzzer<'a> {
    solver: Option<Solver>,
    seeds: Seeds<'a>,
    optimizer: &'a Optimizer,
}

/// One way to run the optimizer.
struct Trial<'a> {
    header: String,
    layout: Layout,
    optimizer: &'a Optimizer,
    settings: Settings,
    solver: Option<&'a Solver>,
    /// Set when a solver fails, which is no finding.
    trouble: Cell<Option<SolverError>>,
}

impl<'a> Fuzzer<'a> {
    /// With a `solver` it also tries to refute each region's rewrite, and so sees what is rare at wide types.
    pub fn new(optimizer: &'a Optimizer, solver: Option<Solver>) -> Result<Fuzzer<'a>, SolverError> {
        solver.as_ref().map(Solver::version).transpose()?;
        Ok(Fuzzer { solver, seeds: Seeds::new(&optimizer.rules), optimizer })
    }

    /// Tries `count` functions for one target. They depend only on `seed` and the rules.
    pub fn batch(&self, seed: u64, count: usize) -> Result<Batch, SolverError> {
        let mut rng = Rng::with_seed(seed).fork();
        let (triple, layout) = TARGETS[rng.usize(..TARGETS.len())];
        let header =
            format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n{DECLARATIONS}");
        let cost = match (triple, rng.u8(..4)) {
            ("", _) => "ir-size",
            (_, 0) => "code-size",
            _ => "cycles",
        };

        let trial = Trial {
            layout: Layout::of_module(&header),
            header,
            solver: self.solver.as_ref(),
            trouble: Cell::new(None),
            optimizer: self.optimizer,
            settings: Settings { objective: ValueEnum::from_str(cost, false).ok(), ..Settings::default() },
        };
        let style = Style { pointer_bits: trial.layout.pointer_bits, is_realistic: !triple.is_empty() };
        let inputs: Vec<String> = (0..count)
            .map(|index| generate::function(&format!("f{index}"), &self.seeds, style, &mut rng))
            .collect();
        let batch = trial.run(&inputs.concat(), INPUTS).unwrap_or_else(|fault| {
            let (fault, input) = trial.isolate(fault, &inputs);
            let options =
                format!("--cost {cost} --effort {:?}", self.optimizer.options.effort).to_lowercase();
            let finding = Finding { fault, input: trial.header.clone() + &input, options };
            Batch { finding: Some(finding), ..Batch::default() }
        });
        trial.trouble.take().map_or(Ok(batch), Err)
    }
}

impl Trial<'_> {
    /// The least code, out of `functions`, that has a fault like this one. With its own fault.
    fn isolate(&self, fault: Fault, functions: &[String]) -> (Fault, String) {
        let is_alike = |other: &Fault| std::mem::discriminant(other) == std::mem::discriminant(&fault);
        let fault_in = |code: &str, inputs| self.run(code, inputs).err().filter(is_alike);
        let code = match functions.iter().find(|function| fault_in(function, INPUTS).is_some()).cloned() {
            Some(function) if matches!(fault, Fault::Fuzzer(_)) => function,
            Some(function) => shrink(function, |smaller| fault_in(smaller, CAREFUL_INPUTS).is_some()),
            None => functions.concat(),
        };
        (fault_in(&code, CAREFUL_INPUTS).unwrap_or(fault), code)
    }

    /// Keeps `error` for the end of the batch.
    fn give_up(&self, error: SolverError) -> Fault {
        let fault = Fault::of_fuzzer(&error);
        self.trouble.set(Some(error));
        fault
    }

    /// The module as LLVM prints it, before and after.
    fn optimize(&self, functions: &str) -> Result<[String; 2], Fault> {
        let text = [self.header.as_bytes(), functions.as_bytes()].concat();
        let mut module = Module::parse("generated", text, None).map_err(Fault::of_fuzzer)?;
        let before = module.to_string();
        let mut proofs = Ok(());
        let prove = |_: &str, function: &Function, changes: &mut Vec<Change>| {
            proofs = proofs
                .clone()
                .and_then(|()| changes.iter().try_for_each(|change| self.prove(function, change)));
        };
        let run = catch_unwind(AssertUnwindSafe(|| {
            // A filter holds back the folds that the import finds.
            let pass = Pass::new(self.optimizer, &self.settings);
            if self.solver.is_some() { pass.with_filter(prove) } else { pass }.run(&mut module)
        }));
        run.map_err(Fault::of_panic)?.map_err(|error| match error {
            llvm::Error::Synthesis(cause) => self.give_up(cause),
            other => Fault::of_fuzzer(other),
        })?;
        module.verify().map_err(Fault::InvalidOutput)?;
        proofs.map(|()| [before, module.to_string()])
    }

    fn prove(&self, function: &Function, change: &Change) -> Result<(), Fault> {
        let Some((solver, rewrite)) = self.solver.zip(change.rewrite.as_ref()) else { return Ok(()) };
        if verify(function, change, solver).map_err(|error| self.give_up(error))? != Proof::Refuted {
            return Ok(());
        }
        let (term, root) = rewrite.solution.inlined(&rewrite.problem);
        let [before, after] = [rewrite.problem.root, root].map(|side| with_sharing(&term, side, &|_| None));
        Err(Fault::Refuted(format!("{before} becomes {after}")))
    }

    fn run(&self, text: &str, inputs: usize) -> Result<Batch, Fault> {
        let [before, after] = self.optimize(text)?;
        let mut batch = Batch { sample: self.header.clone(), ..Batch::default() };
        let parse = |text| Program::parse(text, self.layout).map_err(Fault::of_fuzzer);
        for ((before, after), text) in functions(&before).zip(functions(&after)).zip(functions(text)) {
            if before == after {
                continue;
            }
            match judge(&parse(before)?, &parse(after)?, inputs, &mut Rng::with_seed(text.len() as u64)) {
                Judgement::Agrees(inputs) => batch.compared += usize::from(inputs > 0),
                Judgement::Differs(difference) => {
                    return Err(Fault::Miscompile {
                        difference: difference.to_string(),
                        output: after.to_owned(),
                    });
                }
            }
            batch.changed += 1;
            batch.sample.extend([text, "\n"]);
        }
        Ok(batch)
    }
}
