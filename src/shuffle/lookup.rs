//! Ways to make any register at all, by table look-ups.

use super::bytes::{self, Byte, FULL, HALF, Register};
use super::prices::{self, Prices};
use super::recipe::{Move, TableIndices, Way};
use crate::cost::Permute;

/// An index that is past every table.
const OUTSIDE: u8 = 255;

/// One `tbl` for the first two tables and a `tbx` for each further one. `sizes` are those of the sources.
pub fn look_up<'c>(
    goal: &[Byte],
    sizes: &[usize],
    prices: &Prices<'_>,
    source: &dyn Fn(Register) -> Way<'c>,
) -> Way<'c> {
    if prices.is_arm() && goal.len() == FULL {
        let [low, high] = [&goal[..HALF], &goal[HALF..]].map(|half| look_up(half, sizes, prices, source));
        return low.join(high);
    }
    let mut sources = bytes::registers(goal);
    sources.sort();
    // ARMv7 takes any two neighbouring D registers for a table.
    let are_small = sources.iter().all(|&source| sizes[usize::from(source)] == HALF);
    let tables: Vec<&[Register]> = sources.chunks(if prices.is_arm() && are_small { 2 } else { 1 }).collect();
    let table = |registers: &&[Register]| match **registers {
        [low, high] => source(low).join(source(high)),
        _ => source(registers[0]).full(sizes[usize::from(registers[0])]),
    };
    let indices = |tables: &[&[Register]]| -> TableIndices {
        let index = |byte: &Byte| {
            let Byte::At(source, at) = *byte else { return None };
            let start = |(number, table): (usize, &&[Register])| {
                Some(number * FULL + table.iter().position(|&register| register == source)? * HALF)
            };
            Some(tables.iter().enumerate().find_map(start)? as u8 + at)
        };
        goal.iter().map(|byte| index(byte).unwrap_or(OUTSIDE)).collect()
    };
    let (first, rest) = tables.split_at(tables.len().min(2));
    if first.is_empty() {
        return Way::free(Move::Zero(goal.len()), None);
    }
    let step = |is_into: bool, picked: TableIndices, operands: &mut dyn Iterator<Item = Way<'c>>| {
        let tables = prices.tables(picked.iter().map(|&index| index.into()), 2 * FULL);
        let way = Way::free(if is_into { Move::LookupInto(picked) } else { Move::Lookup(picked) }, operands);
        let [load, own] = [Permute::LoadConstant, prices::lookup(tables, is_into)]
            .map(|permute| prices.estimate(permute, goal.len()));
        Way { estimate: way.estimate.beside(load) + own, ..way }
    };
    let start = step(false, indices(first), &mut first.iter().map(table));
    rest.iter().fold(start, |way, next| step(true, indices(&[next]), &mut [way, table(next)].into_iter()))
}
