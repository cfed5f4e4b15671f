//! What LLVM knows of triples and CPUs, and the cost model of each function.

use std::borrow::Cow;
use std::ffi::CString;

use llvm_sys::target_machine::LLVMNormalizeTargetTriple;
use rustc_hash::FxHashMap;

use super::bridge::{self, Text, collect_text, take_message};
use super::handle::{AttributeKind, Value};
use super::{Error, Settings};
use crate::cost::{Architecture, CostModel, Objective, Target};
use crate::rules::suggestion;

/// Empty if LLVM does not know it.
pub fn architecture(triple: &str) -> String {
    collect_text(|name| bridge::eqfold_architecture(Text::new(triple), name))
}

/// With each part in its place, as in `aarch64-unknown-linux-gnu` for `aarch64-linux-gnu`.
pub fn normalize(triple: &str) -> Result<String, Error> {
    let known = CString::new(triple).ok().filter(|_| !architecture(triple).is_empty());
    let known = known.ok_or_else(|| Error::UnknownTarget(triple.into()))?;
    Ok(unsafe { take_message(LLVMNormalizeTargetTriple(known.as_ptr())) })
}

fn check_cpu(triple: &str, cpu: &str) -> Result<(), Error> {
    if cpu == "generic" || bridge::eqfold_is_cpu(Text::new(triple), Text::new(cpu)) {
        return Ok(());
    }
    if triple.is_empty() {
        return Err(Error::CpuWithoutTarget(cpu.into()));
    }
    let known = collect_text(|names| bridge::eqfold_cpus(Text::new(triple), names));
    let hint = suggestion(cpu, known.split_whitespace());
    Err(Error::UnknownCpu { cpu: cpu.into(), triple: triple.into(), hint })
}

/// The target of that name with all of the CPU's features. Fails unless LLVM knows both names.
pub fn named_target(triple: &str, cpu: &str) -> Result<Target, Error> {
    let triple = normalize(triple)?;
    check_cpu(&triple, cpu)?;
    Ok(target(&triple, cpu, ""))
}

/// The cost models of a module's functions. Functions with the same attributes share one.
pub struct Models {
    models: Vec<Box<dyn CostModel + Send>>,
    by_function: FxHashMap<Value, usize>,
}

impl Models {
    pub fn new(triple: &str, functions: &[Value], settings: &Settings) -> Result<Models, Error> {
        settings.cpu.iter().try_for_each(|cpu| check_cpu(triple, cpu))?;
        let small = ["optsize", "minsize"].map(AttributeKind::named);
        let mut all = Models { models: Vec::new(), by_function: FxHashMap::default() };
        let mut known = FxHashMap::default();
        for &function in functions {
            let is_small = small.iter().any(|&kind| function.has_attribute(kind));
            let objective =
                settings.objective.unwrap_or(if is_small { Objective::CodeSize } else { Objective::Cycles });
            let cpu = settings.cpu.as_deref().map_or_else(|| function.attribute("target-cpu"), Cow::from);
            let key = (objective, cpu, features(function));
            if !known.contains_key(&key) {
                known.insert(key.clone(), all.models.len());
                all.models.push(target(triple, &key.1, &key.2).model(objective, settings.table.as_ref())?);
            }
            all.by_function.insert(function, known[&key]);
        }
        Ok(all)
    }

    pub fn of(&self, function: Value) -> &dyn CostModel {
        &*self.models[self.by_function[&function]]
    }
}

/// The function's own features. Some modes leave it no NEON instructions, whatever they say.
fn features<'a>(function: Value) -> Cow<'a, str> {
    let streaming = ["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible", "aarch64_pstate_sm_body"];
    let lacks_neon = function.attribute("use-soft-float") == "true"
        || streaming.iter().any(|key| function.string_attribute(key).is_some());
    let own = function.attribute("target-features");
    if lacks_neon { format!("{own},-neon").into() } else { own }
}

fn target(triple: &str, cpu: &str, amendments: &str) -> Target {
    let target = Target::new(triple, cpu);
    if Architecture::of_triple(triple).is_none() {
        return target;
    }
    let features = collect_text(|names| {
        bridge::eqfold_features(Text::new(triple), Text::new(cpu), Text::new(amendments), names)
    });
    target.with_features(|name| features.split(' ').any(|feature| feature == name))
}
