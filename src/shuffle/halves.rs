//! On ARMv7 each half of a Q register is a register, and can be made on its own.

use super::bytes::{self, Byte, Bytes, FULL, HALF, Register};
use super::choices::{Chooser, Sources};
use super::lookup::look_up;
use super::prices::Indices;
use super::recipe::{Move, Way, padded};

/// `goal` over D registers: source `n` becomes `2n` and `2n + 1`.
fn over_halves(goal: &[Byte]) -> Bytes {
    goal.iter().map(|byte| byte.in_halves(|whole, high| 2 * whole + Register::from(high))).collect()
}

/// `goal` as bytes of `tables`, if they have them all.
fn located(goal: &[Byte], tables: &[Bytes]) -> Option<Bytes> {
    let place = |&byte: &Byte| {
        let within = |(table, number): (&Bytes, Register)| {
            Some(Byte::At(number, table.iter().position(|&held| held == byte)? as u8))
        };
        byte.register().map_or(Some(byte), |_| tables.iter().zip(0..).find_map(within))
    };
    goal.iter().map(place).collect()
}

/// What `ext` makes of two registers of `size` bytes.
fn window(low: Register, high: Register, start: usize, size: usize) -> Bytes {
    bytes::whole(low, size).chain(bytes::whole(high, size)).skip(start).take(size).collect()
}

/// A window over two D registers that holds all that `goal` takes from them.
fn shared_window(goal: &[Byte], a: Register, b: Register) -> Option<Bytes> {
    let spanning = |(low, high)| {
        let start = bytes::offsets(goal, low).min()?;
        (bytes::offsets(goal, high).max()? < start).then(|| window(low, high, start, HALF))
    };
    [(a, b), (b, a)].into_iter().find_map(spanning)
}

impl<'c> Chooser<'c, '_> {
    /// Ways to a D register from the halves of Q registers, or to a Q register from two such.
    pub fn by_halves(&self, goal: &[Byte]) -> Vec<Way<'c>> {
        if !self.prices.is_arm() {
            return Vec::new();
        }
        let halves: Vec<Half> = goal.chunks(HALF).map(|half| self.half(half)).collect();
        let [low, high] = &halves[..] else { return vec![halves[0].any.clone()] };
        let mut ways = vec![low.any.clone().join(high.any.clone())];
        if let Some(home) = self.home.filter(|&home| self.sizes[usize::from(home)] == FULL) {
            ways.extend(low.apart.clone().zip(high.apart.clone()).map(|(low, high)| low.join(high)));
            ways.extend([false, true].into_iter().filter_map(|is_high| in_place(&halves, is_high, home)));
        }
        ways
    }

    fn half_source(&self, half: Register) -> Way<'c> {
        let whole = Way::source(half / 2);
        if self.sizes[usize::from(half / 2)] == HALF { whole } else { whole.half(half % 2 == 1) }
    }

    fn half(&self, goal: &[Byte]) -> Half<'c> {
        let (renamed, lookup) = (over_halves(goal), look_up(goal, self.sizes, self.prices, &Way::source));
        let mut ways = self.by_permutes(&renamed, lookup.cost() + 1, &|half| self.half_source(half));
        if matches!(bytes::registers(&renamed)[..], [a, b] if a ^ b == 1) {
            // Only a narrowing step gives a D register that has to be no part of a Q register.
            let whole = self.direct(&padded(goal, FULL), &Way::source);
            ways.extend(whole.filter(|way| way.recipe.last == Move::Join).map(|way| way.half(false)));
        }
        let permuted = Way::either(ways.clone());
        let is_awaited = self.prices.indices == Indices::Awaited;
        let apart = is_awaited.then(|| self.gathered(&renamed).or_else(|| self.in_copies(goal))).flatten();
        ways.extend(apart.iter().chain([&lookup]).cloned());
        Half { goal: renamed, any: Way::either(ways).unwrap_or(lookup), permuted, apart }
    }

    /// A look-up in `tables`, each of which one step makes while the indices are loaded.
    fn in_tables(&self, goal: &[Byte], tables: &[Bytes], source: Sources<'_, 'c>) -> Option<Way<'c>> {
        let made: Vec<Way> = tables.iter().map(|table| self.direct(table, source)).collect::<Option<_>>()?;
        let sizes: Vec<usize> = tables.iter().map(|table| table.len()).collect();
        Some(look_up(&located(goal, tables)?, &sizes, self.prices, &|table| made[usize::from(table)].clone()))
    }

    /// A look-up in two D registers is quicker than one in three or four. `goal` is over halves.
    fn gathered(&self, goal: &[Byte]) -> Option<Way<'c>> {
        let mut halves = bytes::registers(goal);
        halves.sort();
        let turned = |half: Register| window(half, half, 1, HALF);
        let pair = |a, b| shared_window(goal, a, b);
        let tables = match halves[..] {
            [a] => vec![turned(a)],
            [a, b] if a ^ b == 1 => return None,
            [a, b] => vec![turned(a), turned(b)],
            [a, b, c] => {
                let mut orders = [[a, b, c], [a, c, b], [b, c, a]].into_iter();
                orders.find_map(|[a, b, c]| Some(vec![pair(a, b)?, turned(c)]))?
            }
            [a, b, c, d] => {
                let mut orders = [[a, b, c, d], [a, c, b, d], [a, d, b, c]].into_iter();
                orders.find_map(|[a, b, c, d]| Some(vec![pair(a, b)?, pair(c, d)?]))?
            }
            _ => return None,
        };
        self.in_tables(goal, &tables, &|half| self.half_source(half))
    }

    /// A look-up that leaves the register of the first argument free for the result.
    fn in_copies(&self, goal: &[Byte]) -> Option<Way<'c>> {
        let mut sources = bytes::registers(goal);
        sources.sort();
        if !sources.contains(&self.home?) {
            return Some(look_up(goal, self.sizes, self.prices, &Way::source));
        }
        let turned = |&source: &Register| {
            (self.sizes[usize::from(source)] == FULL).then(|| window(source, source, 1, FULL))
        };
        let tables: Vec<Bytes> = sources.iter().map(turned).collect::<Option<_>>()?;
        self.in_tables(goal, &tables, &Way::source)
    }
}

/// The ways to one half.
struct Half<'c> {
    /// Over the halves of the sources.
    goal: Bytes,
    any: Way<'c>,
    permuted: Option<Way<'c>>,
    /// A look-up that is done with the first argument before it writes anything.
    apart: Option<Way<'c>>,
}

/// LLVM puts two halves together in a new register while anything reads the old one, and then has to move
/// them. So one half of `home` is overwritten first, and the other is made from what is left there.
fn in_place<'c>(halves: &[Half<'c>], starts_high: bool, home: Register) -> Option<Way<'c>> {
    let [first, second] = [starts_high, !starts_high].map(|is_high| &halves[usize::from(is_high)]);
    let reads = |half: &Half, is_high: bool| {
        bytes::offsets(&half.goal, 2 * home + Register::from(is_high)).next().is_some()
    };
    if reads(second, starts_high) || !reads(first, false) && !reads(first, true) {
        return None;
    }
    let ordered =
        |first: Way<'c>, second| if starts_high { Way::join(second, first) } else { first.join(second) };
    let partly =
        Way::free(Move::Fence, [ordered(first.permuted.clone()?, Way::source(home).half(!starts_high))]);
    let rest = match reads(second, !starts_high) {
        true => second.permuted.as_ref()?.reading(home, &partly),
        false => second.any.clone(),
    };
    Some(ordered(partly.half(starts_high), rest))
}
