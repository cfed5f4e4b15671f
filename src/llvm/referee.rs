//! Lets LLVM's code generator choose between a function and each optimizer's version of it.
//!
//! The trials are made on copies of the module, so that nothing ever has to be undone.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::handle::Value;
use super::target::Models;
use super::{Error, Module, Report, Rewritten, Session, Settings};
use crate::Optimizer;
use crate::cost::tools::Tools;
use crate::cost::{Code, Machine, Objective};

/// A copy of the module, and the functions of it that were chosen for optimizing.
struct Trial {
    module: Module,
    functions: Vec<Value>,
}

/// What is to become of one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    /// The optimizer at this place has it.
    Optimize(usize),
    /// Every rewritten version is worse.
    Keep,
    /// No optimizer changes it.
    Skip,
}

impl Session {
    /// A ruling for each of `functions`. Of versions that tie, the first optimizer's wins.
    pub(super) fn referee(
        &self,
        module: &Module,
        functions: &[Value],
        optimizers: &[&Optimizer],
        report: &mut Report,
    ) -> Result<Vec<Ruling>, Error> {
        let models = Models::new(&module.triple(), functions, &self.settings)?;
        let machines: Vec<Option<&Machine>> =
            functions.iter().map(|&function| models.of(function).machine()).collect();
        let mut rulings = vec![Ruling::Optimize(0); functions.len()];
        if machines.iter().all(Option::is_none) {
            return Ok(rulings);
        }
        let cpu = self.settings.cpu.clone().unwrap_or_else(|| "generic".into());
        let tools = Tools { triple: module.triple(), cpu, features: String::new() };
        tools.probe()?;

        let (bitcode, settings) = (module.to_bitcode(), Settings { limit: None, ..self.settings.clone() });
        let (mut trials, mut changed_by) = (Vec::new(), Vec::new());
        for optimizer in optimizers {
            let mut trial = Trial::new(&bitcode, &settings)?;
            changed_by.push(self.rehearse(optimizer, &settings, &mut trial, report)?);
            trials.push(trial);
        }
        let mut changed: BTreeSet<usize> = changed_by.iter().flatten().copied().collect();
        (0..functions.len())
            .filter(|place| !changed.contains(place))
            .for_each(|place| rulings[place] = Ruling::Skip);
        changed.retain(|&place| machines[place].is_some());
        if changed.is_empty() {
            return Ok(rulings);
        }
        trials.push(Trial::new(&bitcode, &settings)?);
        let compile =
            |trial: Trial| tools.compile_functions(&trial.isolate(&changed, settings.cpu.is_some()));
        let versions = trials.into_iter().map(compile).collect::<Result<Vec<_>, _>>()?;

        // The costs are those of each optimizer's version, and then that of the original.
        let rule = |place: usize, costs: &mut dyn Iterator<Item = f64>| {
            let entries = costs
                .enumerate()
                .filter(|&(entry, _)| changed_by.get(entry).is_none_or(|set| set.contains(&place)));
            let best = entries.min_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(entry, _)| entry);
            best.filter(|&entry| entry < optimizers.len()).map_or(Ruling::Keep, Ruling::Optimize)
        };
        let mut by_cpu: BTreeMap<&str, Vec<(usize, Vec<&Code>)>> = BTreeMap::new();
        for (place, machine) in changed.iter().filter_map(|&place| Some((place, machines[place]?))) {
            // A function that is only there to be inlined gets no code.
            let Some(codes) = versions.iter().map(|all| all.get(&alias(place))).collect::<Option<Vec<_>>>()
            else {
                continue;
            };
            match machine.objective {
                Objective::Cycles => by_cpu.entry(&machine.table.cpu).or_default().push((place, codes)),
                _ => rulings[place] = rule(place, &mut codes.iter().map(|code| code.bytes() as f64)),
            }
        }
        for (cpu, contests) in by_cpu {
            let codes: Vec<&Code> = contests.iter().flat_map(|(_, codes)| codes.iter().copied()).collect();
            let cycles = Tools { cpu: cpu.into(), ..tools.clone() }.time_blocks(&codes)?;
            for ((place, codes), cycles) in contests.iter().zip(cycles.chunks(versions.len())) {
                let original = (codes[optimizers.len()], &cycles[optimizers.len()][..]);
                rulings[*place] = rule(
                    *place,
                    &mut codes.iter().zip(cycles).map(|(code, cycles)| code.ratio(cycles, original)),
                );
            }
        }
        Ok(rulings)
    }

    /// Optimizes `trial`, and gives the places of the functions that changed. `report` gets no rewrites.
    fn rehearse(
        &self,
        optimizer: &Optimizer,
        settings: &Settings,
        trial: &mut Trial,
        report: &mut Report,
    ) -> Result<BTreeSet<usize>, Error> {
        let (mut changed, mut seen) = (FxHashSet::default(), Report::default());
        let observer = &mut |rewritten: &Rewritten<'_>| changed.extend([rewritten.snapshot.handle]);
        self.optimize(
            optimizer,
            settings,
            (&mut trial.module, trial.functions.clone()),
            &mut seen,
            observer,
        )?;
        report.regions = report.regions.max(seen.regions);
        report.held_back = report.held_back.max(seen.held_back);
        report.failed.extend(seen.failed);
        Ok((0..trial.functions.len()).filter(|&place| changed.contains(&trial.functions[place])).collect())
    }
}

/// A name that assembly spells as it is.
fn alias(place: usize) -> String {
    format!("eqfold.trial.{place}")
}

impl Trial {
    fn new(bitcode: &[u8], settings: &Settings) -> Result<Trial, Error> {
        let module = Module::parse("a copy of the module", bitcode.to_vec(), None)?;
        Ok(Trial { functions: settings.choose(&module, &mut Report::default()), module })
    }

    /// Bitcode in which the functions at `places` have their aliases, and most others get no code.
    fn isolate(mut self, places: &BTreeSet<usize>, forgets_cpus: bool) -> Vec<u8> {
        let mut wanted = FxHashSet::default();
        for &place in places {
            self.functions[place].set_name(&alias(place));
            wanted.insert(self.functions[place]);
        }
        self.module.drop_code_unless(|function| wanted.contains(&function));
        if forgets_cpus {
            self.module.forget_cpus();
        }
        self.module.to_bitcode()
    }
}
