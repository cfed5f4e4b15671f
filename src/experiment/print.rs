//! The summary as tables to read: for a terminal, and for LaTeX.

use std::fmt;

use super::record::Amount;
use super::subset::Subset;
use super::summary::{Effect, Score, Totals};
use super::{Error, Folder, Summary};

pub const FILES: [&str; 2] = ["summary.tex", "ablation.tex"];

/// The headings and then the rows. Each starts with a name, and the rest are numbers.
struct Grid(Vec<Vec<String>>);

impl Grid {
    /// With the headings of the first row.
    fn new(rows: impl Iterator<Item = Vec<(&'static str, String)>>) -> Option<Grid> {
        let mut rows = rows.peekable();
        let headings = rows.peek()?.iter().map(|&(heading, _)| heading.to_owned()).collect();
        let cells = rows.map(|row| row.into_iter().map(|(_, cell)| cell).collect());
        Some(Grid([headings].into_iter().chain(cells).collect()))
    }

    /// A `tabular` that needs the package booktabs.
    fn to_latex(&self) -> String {
        let line = |row: &Vec<String>| {
            let numbers = row[1..].iter().map(|cell| format!(" & {}", escaped(cell).replace('-', "$-$")));
            // The braces keep a name from being read as an option of the line break before it.
            format!("{{{}}}{} \\\\\n", escaped(&row[0]), numbers.collect::<String>())
        };
        let (columns, headings) = ("r".repeat(self.0[0].len() - 1), line(&self.0[0]));
        let rows: String = self.0[1..].iter().map(line).collect();
        format!(
            "\\begin{{tabular}}{{l{columns}}}\n\\toprule\n{headings}\\midrule\n{rows}\\bottomrule\n\\end{{tabular}}\n"
        )
    }
}

fn escaped(text: &str) -> String {
    let escape = |letter| match letter {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!("\\{letter}"),
        '\\' => "\\textbackslash{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for row in &self.0 {
            write!(f, "{:1$}", row[0], widths[0])?;
            row.iter().zip(&widths).skip(1).try_for_each(|(cell, width)| write!(f, "  {cell:>width$}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Summary {
    fn has_cycles(&self) -> bool {
        self.configurations.iter().any(|totals| totals.cycles_gain.is_some())
    }

    fn overall(&self) -> Option<Grid> {
        let cells = |heading, amount: Amount, gain: f64, Score { wins, losses, .. }| {
            let gain = format!("{:.2}%", 100.0 * gain);
            [
                (heading, amount.to_string()),
                ("Gain", gain),
                ("Wins", wins.to_string()),
                ("Losses", losses.to_string()),
            ]
        };
        let row = |totals: &Totals| {
            let mut row = vec![("Configuration", totals.name.clone())];
            row.extend(cells("Cost", totals.measures.cost, totals.gain, totals.by_cost));
            if self.has_cycles() {
                let (cycles, gain) = (totals.measures.cycles, totals.cycles_gain);
                row.extend(cells(
                    "Cycles",
                    cycles.unwrap_or_default(),
                    gain.unwrap_or(0.0),
                    totals.by_cycles,
                ));
            }
            row.extend([
                ("Size", totals.measures.size.to_string()),
                ("Seconds", format!("{:.2}", totals.seconds)),
            ]);
            row
        };
        Grid::new(self.configurations.iter().map(row))
    }

    /// The first configuration that rules are left out of.
    fn ablated(&self) -> Option<&Totals> {
        self.configurations.iter().find(|totals| !totals.ablation.is_empty())
    }

    fn ablation(&self) -> Option<Grid> {
        let signed = |amount: Amount| format!("{:+.2}", f64::from(amount));
        let row = |(name, effect): (&String, &Effect)| {
            let mut row = vec![("Left out", name.clone()), ("Cost", signed(effect.change.cost))];
            row.extend(effect.change.cycles.map(|cycles| ("Cycles", signed(cycles))));
            row.extend([("Dearer", effect.worse.to_string()), ("Cheaper", effect.better.to_string())]);
            row
        };
        Grid::new(self.ablated()?.greatest_effects().into_iter().map(row))
    }
}

/// Writes those that have something to show.
pub fn write_latex(folder: &Folder, summary: &Summary) -> Result<(), Error> {
    let tables = FILES.into_iter().zip([summary.overall(), summary.ablation()]);
    tables
        .filter_map(|(name, grid)| Some((name, grid?)))
        .try_for_each(|(name, grid)| folder.write(name, &grid.to_latex()))
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.overall().iter().try_for_each(|grid| writeln!(f, "{grid}"))?;
        if let Some(totals) = self.ablated() {
            let (name, count, all) = (&totals.name, totals.effects().count(), totals.ablation.len());
            writeln!(
                f,
                "In {name}, {count} of {all} change the cost when they are left out. ablation.csv has all."
            )?;
            self.ablation().iter().try_for_each(|grid| writeln!(f, "{grid}"))?;
        }
        if let Some(Subset { groups, of, kept, .. }) = &self.subset {
            let (count, names) = (groups.len(), groups.join(" "));
            writeln!(f, "{count} of {of} keep {:.1}% of what the rules gain: {names}", 100.0 * kept)?;
        }
        Ok(())
    }
}

#[test]
fn names_stay_text_in_latex() {
    let row = vec![("Left out", "[a_b]\\input{c}-%".to_owned()), ("Cost", "-1.50".to_owned())];
    let latex = Grid::new([row].into_iter()).unwrap().to_latex();
    assert_eq!(latex.lines().nth(4), Some(r"{[a\_b]\textbackslash{}input\{c\}-\%} & $-$1.50 \\"));
}
