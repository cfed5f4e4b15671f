//! A module's instructions, each with what the cost model makes of it.

use std::collections::BTreeMap;

use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::LLVMLinkage::LLVMAvailableExternallyLinkage;
use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::{LLVMRemoveStringAttributeAtIndex, LLVMSetLinkage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::handle::Value;
use super::import::{Tables, import};
use super::target::Models;
use super::{Error, Module, Settings};
use crate::cost::tools::{ToolError, Tools};
use crate::cost::{Cost, CostModel, Machine, Place, Site, estimate};
use crate::ir::Id;
use crate::ir::function::Origin;
use crate::region::Flow;

/// One function.
#[derive(Clone, Debug)]
pub struct Listing {
    pub name: String,
    /// `None` if IR instructions were counted.
    pub machine: Option<Machine>,
    pub lines: Vec<Line>,
}

/// A label or an instruction, as LLVM prints it.
#[derive(Clone, Debug)]
pub struct Line {
    pub text: String,
    /// `None` for what eqfold does not price, such as a load, a call or a branch.
    pub cost: Option<Cost>,
}

impl Listing {
    pub fn total(&self) -> u64 {
        self.lines.iter().filter_map(|line| line.cost).map(u64::from).sum()
    }
}

impl Module {
    /// Prices each function that `settings` choose.
    pub fn listings(&self, settings: &Settings) -> Result<Vec<Listing>, Error> {
        // LLVM numbers all the module's metadata whenever it prints a function, so they are printed at once.
        let text = self.to_string();
        let texts: FxHashMap<Value, &str> = self.functions().zip(text.split("\ndefine ").skip(1)).collect();
        self.price_each(settings, |function, costs, tables| list(function, texts[&function], costs, tables))
    }

    /// The name, the cost and the number of instructions of each function that `settings` choose.
    pub fn totals(&self, settings: &Settings) -> Result<Vec<(String, u64, usize)>, Error> {
        self.price_each(settings, |function, costs, tables| {
            let cost = prices(function, costs, tables).into_values().map(u64::from).sum();
            (function.name(), cost, function.blocks().flat_map(|block| block.instructions()).count())
        })
    }

    fn price_each<T>(
        &self,
        settings: &Settings,
        price: impl Fn(Value, &dyn CostModel, &mut Tables) -> T,
    ) -> Result<Vec<T>, Error> {
        let is_chosen =
            |function: &Value| settings.only.is_empty() || settings.only.contains(&function.name());
        let functions: Vec<Value> = self.functions().filter(is_chosen).collect();
        let (models, mut tables) = (Models::new(&self.triple(), &functions, settings)?, Tables::default());
        Ok(functions.iter().map(|&function| price(function, models.of(function), &mut tables)).collect())
    }

    /// llvm-mca's cycles for each function, on the CPU whose table priced it. The module is spoilt.
    pub fn time(&mut self, listings: &[Listing]) -> Result<BTreeMap<String, Cost>, ToolError> {
        let mut by_cpu: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for (listing, machine) in
            listings.iter().filter_map(|listing| Some((listing, listing.machine.as_ref()?)))
        {
            by_cpu.entry(&machine.table.cpu).or_default().push(&listing.name);
        }
        let listed: FxHashSet<&str> = listings.iter().map(|listing| &*listing.name).collect();
        self.drop_code_unless(|function| listed.contains(&*function.name()));
        self.forget_cpus();
        let (bitcode, mut timed) = (self.to_bitcode(), BTreeMap::new());
        for (cpu, names) in by_cpu {
            let tools = Tools { triple: self.triple(), cpu: cpu.into(), features: String::new() };
            timed.extend(tools.time_functions(&bitcode, &names)?);
        }
        Ok(timed)
    }

    /// Spares `llc` the functions that are not wanted, but for those that an alias may need.
    pub(super) fn drop_code_unless(&mut self, is_wanted: impl Fn(Value) -> bool) {
        let is_only_called = |function: &Value| function.users().all(Value::is_instruction);
        for function in self.functions().filter(|&function| !is_wanted(function)).filter(is_only_called) {
            unsafe {
                LLVMSetComdat(function.raw(), std::ptr::null_mut());
                LLVMSetLinkage(function.raw(), LLVMAvailableExternallyLinkage);
            }
        }
    }

    /// Gives each function a name of its own, so that it can be found again.
    pub fn name_functions(&mut self) {
        for function in self.functions().filter(|function| function.name().is_empty()) {
            function.set_name("unnamed");
        }
    }

    /// Lets the CPU that `llc` is given hold for every function.
    pub fn forget_cpus(&mut self) {
        for (function, key) in
            self.functions().flat_map(|function| [(function, c"target-cpu"), (function, c"tune-cpu")])
        {
            let length = key.count_bytes() as u32;
            unsafe {
                LLVMRemoveStringAttributeAtIndex(
                    function.raw(),
                    LLVMAttributeFunctionIndex,
                    key.as_ptr(),
                    length,
                )
            };
        }
    }
}

/// The cost of each instruction that has one.
fn prices(handle: Value, costs: &dyn CostModel, tables: &mut Tables) -> FxHashMap<Value, Cost> {
    let snapshot = import(handle, tables);
    let (function, flow) = (&snapshot.function, Flow::new(&snapshot.function.blocks));
    let mut known_uses = vec![0; function.values.len()];
    function
        .values
        .nodes()
        .iter()
        .flat_map(|node| node.args())
        .for_each(|&arg| known_uses[usize::from(arg)] += 1);
    let site = |id: Id| {
        let info = function.info(id);
        let place = Place { usage: info.usage, in_loop: flow.loop_header(info.block).is_some() };
        let is_needed = known_uses[usize::from(id)] < info.uses;
        (info.origin != Origin::Expression).then_some(Site { place, block: info.block, is_needed })
    };
    let mut by_instruction: FxHashMap<Value, Cost> = FxHashMap::default();
    for ((id, node), cost) in function.values.iter().zip(estimate(costs, &function.values, site)) {
        if !node.args().is_empty() {
            let total = by_instruction.entry(snapshot.values[usize::from(id)]).or_default();
            // The steps of one instruction count once as IR.
            *total = if costs.counts_ir() { cost.max(*total) } else { cost + *total };
        }
    }
    by_instruction
}

/// `text` starts within the function's first line, and may go on past its end.
fn list(handle: Value, text: &str, costs: &dyn CostModel, tables: &mut Tables) -> Listing {
    let by_instruction = prices(handle, costs, tables);
    let mut instructions = handle.blocks().flat_map(|block| block.instructions());
    let body = text.lines().skip(1).take_while(|&line| line != "}");
    let line = |text: &str| {
        let starts_instruction = text.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']));
        let instruction = starts_instruction.then(|| instructions.next()).flatten();
        Line {
            text: text.into(),
            cost: instruction.and_then(|instruction| by_instruction.get(&instruction).copied()),
        }
    };
    let lines = body.filter(|line| !line.is_empty()).map(line).collect();
    Listing { name: handle.name(), machine: costs.machine().cloned(), lines }
}
