//! The plots, as SVG.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use serde::Serialize;

use super::matrix::Method;
use super::summary::{Score, Totals};
use super::{Error, Folder, Summary};

pub const FILES: [&str; 5] =
    ["outcomes.svg", "outcomes-mca.svg", "gain-time.svg", "growth.svg", "ablation.svg"];

const WIDTH: u32 = 560;
const HEIGHT: u32 = 340;
const ROW_HEIGHT: u32 = 24;
/// plotters makes text a fifth smaller than it is asked to.
const FONT: (&str, u32) = ("sans-serif", 15);
const LETTER_WIDTH: u32 = 7;

const INK: RGBColor = RGBColor(0x33, 0x3b, 0x48);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xee);
/// Okabe and Ito's, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0x00, 0x72, 0xb2),
    RGBColor(0xd5, 0x5e, 0x00),
    RGBColor(0x00, 0x9e, 0x73),
    RGBColor(0xcc, 0x79, 0xa7),
    RGBColor(0xe6, 0x9f, 0x00),
    RGBColor(0x56, 0xb4, 0xe9),
    RGBColor(0x55, 0x55, 0x55),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

#[derive(Serialize)]
pub struct Plot {
    pub title: &'static str,
    pub svg: String,
}

/// A row with a bar to each side of zero.
struct Bar<'a> {
    name: &'a str,
    left: f64,
    right: f64,
    note: String,
}

/// Writes those that have something to show.
pub fn write(folder: &Folder, summary: &Summary) -> Result<Vec<Plot>, Error> {
    let all = folder.manifest.configurations.iter().zip(&summary.configurations);
    let shown: Vec<&Totals> =
        all.filter(|(each, _)| !matches!(each.method, Method::Unchanged)).map(|(_, totals)| totals).collect();
    let timed: Vec<&Totals> = shown.iter().copied().filter(|totals| totals.cycles_gain.is_some()).collect();
    let drawings = [
        ("Wins, ties and losses by model cost", outcomes(&shown, |totals| totals.by_cost)),
        ("Wins, ties and losses by llvm-mca", outcomes(&timed, |totals| totals.by_cycles)),
        ("Cost against time", gain_against_time(&shown)),
        ("Growth by iteration", growth(&shown)),
        (
            "What leaving rules out costs",
            ablation(&summary.configurations[folder.manifest.first_of_matrix()]),
        ),
    ];
    let mut plots = Vec::new();
    for (name, (title, drawing)) in FILES.into_iter().zip(drawings) {
        if let Some(svg) =
            drawing.map_err(std::io::Error::other).map_err(Error::on("draw", &folder.file(name)))?
        {
            folder.write(name, &svg)?;
            plots.push(Plot { title, svg });
        }
    }
    Ok(plots)
}

fn draw(height: u32, paint: impl FnOnce(&Area<'_>) -> Drawn) -> Drawn<Option<String>> {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (WIDTH, height)).into_drawing_area();
    area.fill(&WHITE)?;
    paint(&area)?;
    area.present()?;
    drop(area);
    Ok(Some(svg))
}

fn text(side: HPos) -> TextStyle<'static> {
    FONT.into_font().color(&INK).pos(Pos::new(side, VPos::Center))
}

fn tick(value: f64) -> String {
    format!("{}", (value * 1e4).round() / 1e4 + 0.0)
}

/// A little past each end of `values`, of which there are some. An end at zero stays.
fn range_around(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let room = if high > low { (high - low) * 0.08 } else { 1.0 };
    (if low == 0.0 { low } else { low - room })..high + room
}

/// The same, with zero in it.
fn range(values: impl Iterator<Item = f64>) -> Range<f64> {
    range_around(values.chain([0.0]))
}

fn width_of<'a>(texts: impl Iterator<Item = &'a str>) -> u32 {
    (texts.map(|text| text.chars().count() as u32).max().unwrap_or(0) * LETTER_WIDTH + 16).min(WIDTH * 2 / 5)
}

/// A grid with both its axes described, or with rows if the second description is empty.
fn axes<'a, 'b>(
    area: &'a Area<'b>,
    [left, right]: [u32; 2],
    (x, y): (Range<f64>, Range<f64>),
    [across, up]: [&str; 2],
    x_tick: &dyn Fn(&f64) -> String,
) -> Drawn<Chart<'a, 'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(10).margin_right(right).x_label_area_size(42).y_label_area_size(left);
    let mut chart = builder.build_cartesian_2d(x, y)?;
    let (mut mesh, style, y_tick) =
        (chart.configure_mesh(), FONT.into_font().color(&INK), |y: &f64| tick(*y));
    mesh.max_light_lines(0)
        .bold_line_style(GRID)
        .axis_style(INK.mix(0.5))
        .label_style(style)
        .x_labels(7)
        .y_labels(7);
    mesh.x_desc(across).y_desc(up).x_label_formatter(x_tick).y_label_formatter(&y_tick);
    if up.is_empty() {
        mesh.disable_y_mesh().disable_y_axis();
    }
    mesh.draw()?;
    Ok(chart)
}

fn bars(bars: &[Bar<'_>], description: &str, x_tick: &dyn Fn(&f64) -> String) -> Drawn<Option<String>> {
    if bars.is_empty() {
        return Ok(None);
    }
    draw(bars.len() as u32 * ROW_HEIGHT + 64, |area| {
        let margins =
            [width_of(bars.iter().map(|bar| bar.name)), width_of(bars.iter().map(|bar| &*bar.note))];
        let x = range(bars.iter().flat_map(|bar| [-bar.left, bar.right]));
        let mut chart = axes(area, margins, (x.clone(), 0.0..bars.len() as f64), [description, ""], x_tick)?;
        for (row, bar) in bars.iter().rev().enumerate() {
            let y = row as f64 + 0.5;
            let sides =
                [(bar.right, COLOURS[0]), (-bar.left, COLOURS[1])].into_iter().filter(|&(end, _)| end != 0.0);
            chart
                .draw_series(sides.map(|(end, colour)| {
                    Rectangle::new([(0.0, y - 0.32), (end, y + 0.32)], colour.filled())
                }))?;
            let [start, end] = [x.start, x.end].map(|x| chart.backend_coord(&(x, y)));
            area.draw_text(bar.name, &text(HPos::Right), (start.0 - 8, start.1))?;
            area.draw_text(&bar.note, &text(HPos::Left), (end.0 + 8, end.1))?;
        }
        Ok(())
    })
}

fn outcomes(all: &[&Totals], score: fn(&Totals) -> Score) -> Drawn<Option<String>> {
    let rows = all.iter().map(|&totals| {
        let Score { wins, ties, losses } = score(totals);
        Bar {
            name: &totals.name,
            left: losses as f64,
            right: wins as f64,
            note: format!("{wins} / {ties} / {losses}"),
        }
    });
    bars(&Vec::from_iter(rows), "Functions that lose (left) and win (right)", &|x| tick(x.abs()))
}

fn ablation(totals: &Totals) -> Drawn<Option<String>> {
    let rows = totals.greatest_effects().into_iter().map(|(name, effect)| {
        let change = f64::from(effect.change.cost);
        Bar { name, left: (-change).max(0.0), right: change.max(0.0), note: format!("{change:+.1}") }
    });
    bars(&Vec::from_iter(rows), "Change in model cost without it", &|x| tick(*x))
}

/// One series for each configuration, with a legend to the right. Each point is marked.
fn series(
    all: &[(&str, Vec<(f64, f64)>)],
    descriptions: [&str; 2],
    x_tick: &dyn Fn(&f64) -> String,
) -> Drawn<Option<String>> {
    const LINE_HEIGHT: u32 = 20;
    let points = || all.iter().flat_map(|(_, points)| points);
    if points().next().is_none() {
        return Ok(None);
    }
    draw(HEIGHT.max(LINE_HEIGHT * (all.len() as u32 + 1)), |area| {
        let legend = width_of(all.iter().map(|&(name, _)| name)) + 20;
        let ranges = (range(points().map(|point| point.0)), range_around(points().map(|point| point.1)));
        let mut chart = axes(area, [52, legend], ranges, descriptions, x_tick)?;
        let drawn = all.iter().enumerate().filter(|(_, (_, points))| !points.is_empty());
        for (line, (place, (name, points))) in (1..).zip(drawn) {
            let colour = COLOURS[place % COLOURS.len()];
            let mark =
                ShapeStyle { filled: (place / COLOURS.len()).is_multiple_of(2), ..colour.stroke_width(2) };
            let size = if points.len() == 1 { 5 } else { 2 };
            chart.draw_series(LineSeries::new(points.iter().copied(), colour.stroke_width(2)))?;
            chart.draw_series(points.iter().map(|&point| Circle::new(point, size, mark)))?;
            let (x, y) = ((WIDTH - legend + 16) as i32, (LINE_HEIGHT * line) as i32);
            area.draw(&Circle::new((x, y), 5, mark))?;
            area.draw_text(name, &text(HPos::Left), (x + 11, y))?;
        }
        Ok(())
    })
}

fn gain_against_time(all: &[&Totals]) -> Drawn<Option<String>> {
    let points = all.iter().map(|totals| (&*totals.name, vec![(totals.seconds, 100.0 * totals.gain)]));
    series(&Vec::from_iter(points), ["CPU seconds", "Model cost saved (%)"], &|x| tick(*x))
}

fn growth(all: &[&Totals]) -> Drawn<Option<String>> {
    let lines = all.iter().map(|totals| {
        let mean = |(iteration, &nodes): (usize, &u64)| {
            (iteration as f64, nodes as f64 / totals.search.regions as f64)
        };
        (&*totals.name, totals.search.growth.iter().enumerate().map(mean).collect())
    });
    let whole = |x: &f64| if x.fract() == 0.0 { tick(*x) } else { String::new() };
    series(&Vec::from_iter(lines), ["Iterations", "Mean nodes in an e-graph"], &whole)
}
