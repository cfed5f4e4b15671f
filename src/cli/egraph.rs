//! `eqfold egraph`: export the saturated e-graph of one region.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ValueEnum;
use eqfold::export::{self, EGraph};

use super::Outcome;
use super::opt::{Input, NO_REGION};

/// So many roots are named when the one that was asked for is not there.
const MOST_ROOTS: usize = 8;

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// egraph-serialize's, for extraction-gym and the e-graph visualizer
    Json,
    Dot,
    /// Laid out by Graphviz
    Svg,
}

#[derive(clap::Args)]
pub struct Args {
    /// Where to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// What to write [default: by the ending of OUT, or json]
    #[arg(long)]
    format: Option<Format>,
    /// The region's root, such as %5 [default: the one with the largest e-graph]
    #[arg(long, value_name = "NAME")]
    value: Option<String>,
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { output, format, value, input }: Args) -> Outcome {
    let ending = output.as_ref().and_then(|path| path.extension()).map(|ending| ending.to_string_lossy());
    let format = match (format, ending) {
        (None, Some(ending)) => Format::from_str(&ending, true)
            .map_err(|_| format!("`.{ending}` is not .json, .dot or .svg: choose one with --format"))?,
        _ => format.unwrap_or(Format::Json),
    };
    let (session, module) = input.open()?;
    let wanted = value.map(|name| format!("%{}", name.strip_prefix('%').unwrap_or(&name)));
    let mut largest: Option<(EGraph, String)> = None;
    let mut other_roots = Vec::new();
    session.for_each_region(&module, |function, subject| {
        let root = (subject.name)(subject.problem.root);
        if wanted.as_ref().is_none_or(|wanted| *wanted == root) {
            let graph = export::saturated(&session.optimizer, subject);
            if largest.as_ref().is_none_or(|(other, _)| other.nodes.len() < graph.nodes.len()) {
                largest = Some((graph, format!("@{} {root}", function.escape_debug())));
            }
        } else if other_roots.len() < MOST_ROOTS && !other_roots.contains(&root) {
            other_roots.push(root);
        }
    })?;
    let (graph, title) = largest.ok_or_else(|| match wanted.filter(|_| !other_roots.is_empty()) {
        Some(root) => format!("{root} is the root of no region; try one such as {}", other_roots.join(", ")),
        None => NO_REGION.into(),
    })?;
    let text = match format {
        Format::Json => serde_json::to_string_pretty(&graph)? + "\n",
        Format::Dot => export::to_dot(&graph, &title),
        Format::Svg => {
            export::to_svg(&graph, &title).map_err(|cause| format!("cannot run Graphviz's dot: {cause}"))?
        }
    };
    super::write_output(output.as_deref(), &text)?;
    super::tell(format_args!("{title}: {} nodes in {} classes", graph.nodes.len(), graph.classes().len()));
    Ok(ExitCode::SUCCESS)
}
