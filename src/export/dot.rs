//! An e-graph for Graphviz: a box for each class, and a dashed arrow for each one-way edge.

use std::fmt;
use std::io::{self, Write};
use std::process::Command;

use super::{EGraph, REFINES};

/// `text` in quotes. Graphviz would read a backslash as an escape and an ampersand as an entity.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

pub fn to_dot(graph: &EGraph, title: &str) -> String {
    fmt::from_fn(|f| write(f, graph, title)).to_string()
}

fn write(f: &mut fmt::Formatter<'_>, graph: &EGraph, title: &str) -> fmt::Result {
    writeln!(
        f,
        "digraph {{\n  graph [label={}, labelloc=t, compound=true, fontname=Helvetica];",
        quoted(title)
    )?;
    writeln!(
        f,
        "  node [shape=box, style=\"rounded,filled\", fillcolor=white, fontname=Helvetica, height=0.3];"
    )?;
    writeln!(f, "  edge [color=\"#5f6b7a\", arrowsize=0.7, fontname=Helvetica, fontsize=9];")?;
    for (id, class) in graph.classes() {
        let ty = graph.class_data.get(id).and_then(|data| data.typ.as_deref()).unwrap_or_default();
        let colour = if graph.root_eclasses.contains(id) { "#bfe0f5" } else { "#eef0f4" };
        writeln!(f, "  subgraph cluster_{id} {{")?;
        writeln!(
            f,
            "    graph [label={}, fontsize=10, style=\"rounded,filled\", color=\"{colour}\"];",
            quoted(ty)
        )?;
        for node in class.nodes.iter().filter(|&node| graph[node].op != REFINES) {
            let (label, cost) = (quoted(&graph[node].op), graph[node].cost);
            writeln!(f, "    \"{node}\" [label={label}, tooltip=\"cost {cost}\"];")?;
        }
        writeln!(f, "  }}")?;
    }
    for (id, node) in &graph.nodes {
        for (position, child) in node.children.iter().enumerate() {
            let (own, class) = (&node.eclass, graph.nid_to_cid(child));
            let head = if class == own { String::new() } else { format!("lhead=cluster_{class}") };
            if node.op == REFINES {
                let first = &graph[own].nodes[0];
                writeln!(
                    f,
                    "  \"{first}\" -> \"{child}\" [ltail=cluster_{own} style=dashed color=\"#d55e00\" {head}];"
                )?;
            } else if node.children.len() > 1 {
                writeln!(f, "  \"{id}\" -> \"{child}\" [taillabel={position} {head}];")?;
            } else {
                writeln!(f, "  \"{id}\" -> \"{child}\" [{head}];")?;
            }
        }
    }
    writeln!(f, "}}")
}

/// Has Graphviz's `dot` lay it out.
pub fn to_svg(graph: &EGraph, title: &str) -> io::Result<String> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(to_dot(graph, title).as_bytes())?;
    let output = Command::new("dot").arg("-Tsvg").stdin(file.reopen()?).output()?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim().to_owned())),
    }
}
