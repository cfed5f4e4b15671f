//! One row of a cost table: the prices of one form, by type.

use std::fmt;

use super::{Price, UNIT, units};
use crate::ir::{Kind, Type};

const WIDTHS: usize = 5;
const LANE_COUNTS: usize = 7;
pub(super) const SLOTS: usize = 2 * WIDTHS * LANE_COUNTS;

/// Prices for integers and floats of 8 to 128 bits, alone or in 2 to 64 lanes, by powers of two.
#[derive(Clone, Debug, PartialEq)]
pub struct Row(pub(super) [Option<Price>; SLOTS]);

impl Default for Row {
    fn default() -> Row {
        Row([None; _])
    }
}

/// The place of a type in a row.
pub(super) fn slot(ty: Type) -> Option<usize> {
    let (width, lanes) = (ty.width(), ty.lane_count());
    let listed = matches!(ty.kind, Kind::Int | Kind::Float)
        && (width >= 8 && width.is_power_of_two())
        && (ty.lanes != 1 && lanes <= 64 && lanes.is_power_of_two());
    let kind = usize::from(ty.is_float());
    listed.then(|| (kind * LANE_COUNTS + lanes.ilog2() as usize) * WIDTHS + width.ilog2() as usize - 3)
}

impl Row {
    /// Every type that a row has room for.
    pub fn types() -> impl Iterator<Item = Type> {
        let lanes = |ty: Type| [0, 2, 4, 8, 16, 32, 64].map(|lanes| ty.with_lanes(lanes));
        let scalars = [8, 16, 32, 64, 128].map(Type::int).into_iter().chain([16, 32, 64].map(Type::float));
        let mut types: Vec<Type> = scalars.flat_map(lanes).collect();
        types.sort_by_key(|ty| (ty.kind, ty.is_vector(), ty.total_bits(), ty.bits));
        types.into_iter()
    }

    pub fn get(&self, ty: Type) -> Option<Price> {
        self.0[slot(ty)?]
    }

    /// Sets the price of one of [`Row::types`].
    pub fn set(&mut self, ty: Type, price: Price) -> Result<(), String> {
        let slot =
            slot(ty).ok_or_else(|| format!("`{ty}` is not listed: widths and lanes are powers of two"))?;
        match self.0[slot].replace(price) {
            Some(_) => Err(format!("`{ty}` has two prices")),
            None => Ok(()),
        }
    }

    /// An error is a line of `text` and a message.
    pub fn read(text: &str) -> Result<Row, (&str, String)> {
        let mut row = Row::default();
        text.lines().try_for_each(|line| row.read_line(line).map_err(|message| (line, message)))?;
        Ok(row)
    }

    /// Reads one line: latency, throughput, instructions, bytes, and the types that have that price.
    fn read_line(&mut self, line: &str) -> Result<(), String> {
        let mut words = line.split('#').next().unwrap_or_default().split_whitespace().peekable();
        if words.peek().is_none() {
            return Ok(());
        }
        let mut figure = |name: &str, scale: u32| {
            let word = words.next().ok_or_else(|| format!("the {name} is missing"))?;
            match word.parse::<f64>() {
                Ok(value) if (0.0..=Price::LARGEST.into()).contains(&value) => {
                    Ok((value * f64::from(scale)).round() as u32)
                }
                _ => Err(format!("the {name}, `{word}`, is not a number from 0 to {}", Price::LARGEST)),
            }
        };
        let price = Price {
            latency: figure("latency", UNIT)?,
            throughput: figure("throughput", UNIT)?,
            instructions: figure("instruction count", 1)?,
            bytes: figure("byte count", 1)?,
        };
        words.peek().ok_or("the price names no type")?;
        words.try_for_each(|word| self.set(word.parse()?, price))
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut groups: Vec<(Price, String)> = Vec::new();
        for (ty, price) in Row::types().filter_map(|ty| Some((ty, self.get(ty)?))) {
            match groups.iter_mut().find(|(known, _)| *known == price) {
                Some((_, types)) => *types += &format!(" {ty}"),
                None => groups.push((price, ty.to_string())),
            }
        }
        groups.iter().try_for_each(|(Price { latency, throughput, instructions, bytes }, types)| {
            writeln!(
                f,
                "{:>4} {:>5} {instructions:>3} {bytes:>4}  {types}",
                units(*latency),
                units(*throughput)
            )
        })
    }
}
