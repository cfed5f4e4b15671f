//! Makes a cost table: compiles a probe for each form and type with `llc`, and times it with `llvm-mca`.

mod code;
mod probes;

use std::collections::BTreeMap;

use code::Code;
use probes::{Probe, probe};

use super::tools::{Assembly, Timing, ToolError, Tools};
use super::{Architecture, Cost, Form, Price, Row, Table, UNIT, Variant};
use crate::ir::{Op, Type};

/// Probes that share one run of each tool.
const BATCH: usize = 250;

/// What a call into the run-time library is taken to cost, since llvm-mca cannot see into it.
const CALL: Cost = 20 * UNIT;

/// These keep the timed block apart from its neighbours.
const KEEP_BLOCKS: [&str; 5] = [
    "-disable-block-placement",
    "-disable-early-taildup",
    "-disable-tail-duplicate",
    "-disable-branch-fold",
    "-disable-machine-sink",
];

/// Measures `forms`. `progress` hears how many probes are done, and of how many.
pub fn calibrate(
    architecture: Architecture,
    tools: &Tools,
    forms: impl Iterator<Item = Form>,
    progress: impl Fn(usize, usize),
) -> Result<Table, ToolError> {
    let at_types = |form| Row::types().filter_map(move |ty| Some((form, ty, probe(architecture, form, ty)?)));
    let probes: Vec<(Form, Type, Probe)> = forms.flat_map(at_types).collect();
    let pipeline = pipeline_depth(architecture, tools)?;
    let mut rows: BTreeMap<Form, Row> = BTreeMap::new();
    for (index, batch) in probes.chunks(BATCH).enumerate() {
        progress(index * BATCH, probes.len());
        let codes = batch.iter().flat_map(|(_, _, probe)| std::iter::once(&probe.code).chain(&probe.setup));
        let mut prices =
            measure(tools, codes)?.into_iter().map(|(code, timing)| price(&code, timing, pipeline));
        for (form, ty, probe) in batch {
            let whole = prices.next().unwrap_or_default();
            let setup = probe.setup.as_ref().and_then(|_| prices.next()).unwrap_or_default();
            let price = at_least_one_cycle(whole.saturating_sub(setup));
            rows.entry(*form).or_default().set(*ty, price).expect("each type is probed once");
        }
    }
    let mut table = Table::new(architecture, tools.cpu.clone());
    rows.iter().for_each(|(&form, row)| table.set(form, row));
    Ok(table)
}

fn measure<'a>(
    tools: &Tools,
    codes: impl Iterator<Item = &'a Code>,
) -> Result<Vec<(Assembly, Timing)>, ToolError> {
    let functions: Vec<_> =
        codes.enumerate().map(|(index, code)| code.function(&format!("f{index}"))).collect();
    let text = tools.compile(functions.concat().as_bytes(), &KEEP_BLOCKS)?;
    let blocks: Vec<Assembly> = text.split("-- Begin function").skip(1).filter_map(timed_block).collect();
    if blocks.len() != functions.len() {
        let message = format!("{} of {} probes can be found in its output", blocks.len(), functions.len());
        return Err(ToolError::Failed { tool: "llc", message });
    }
    let timings = tools.time(&blocks.iter().collect::<Vec<_>>(), 1)?;
    Ok(blocks.into_iter().zip(timings).collect())
}

fn timed_block(function: &str) -> Option<Assembly> {
    let (_, rest) = function.split_once(&format!("{}\n", Code::BLOCK))?;
    Some(Assembly::read(&rest[..rest.find("APP\n")?]))
}

/// The cycles that llvm-mca counts beyond the latency of a lone instruction.
fn pipeline_depth(architecture: Architecture, tools: &Tools) -> Result<Cost, ToolError> {
    let xor = probe(architecture, Form::Operation(Op::Xor, Variant::Plain), Type::int(32));
    let timings = measure(tools, xor.iter().map(|probe| &probe.code))?;
    Ok(timings.first().map_or(0, |(_, timing)| timing.cycles.saturating_sub(timing.first_latency)))
}

fn price(code: &Assembly, timing: Timing, pipeline: Cost) -> Price {
    let cycles = |cycles: Cost| (cycles + code.calls() * CALL).min(Price::LARGEST * UNIT);
    Price {
        latency: cycles(timing.cycles.saturating_sub(pipeline)),
        throughput: cycles(timing.throughput),
        instructions: (code.lines.len() as u32).min(Price::LARGEST),
        bytes: code.bytes.min(Price::LARGEST),
    }
}

/// llvm-mca's models have holes, and a difference of two prices can be too small.
fn at_least_one_cycle(price: Price) -> Price {
    match price.instructions {
        0 => Price::default(),
        _ => Price { latency: price.latency.max(UNIT), throughput: price.throughput.max(UNIT / 8), ..price },
    }
}
