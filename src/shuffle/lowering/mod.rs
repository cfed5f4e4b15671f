//! A model of what stock `llc` makes of shuffles.
//!
//! It is exact for masks of one instruction and for look-ups, which is all that eqfold writes.
//! For other masks it leans to the dear side.

mod bitwise;
mod irregular;
mod perfect;

use smallvec::SmallVec;

use super::bytes::{self, Byte, Bytes, FULL, HALF, Register, is_run};
use super::listing::{Bill, Instruction, Listing};
use super::prices::{self, Prices};
use super::recognize::{self, Mask};
use crate::cost::Permute;
use crate::ir::{Constant, Op, Type};

/// Lowers operations one by one. A value is a list of bytes of the registers so far.
pub struct Lowering<'m> {
    prices: Prices<'m>,
    listing: Listing,
}

impl<'m> Lowering<'m> {
    pub fn new(prices: Prices<'m>) -> Lowering<'m> {
        Lowering { prices, listing: Listing::new() }
    }

    pub fn operand(&mut self, ty: Type) -> Bytes {
        let (first, size) = (self.listing.len() as Register, bytes::size(ty));
        for _ in 0..bytes::register_count(ty) {
            self.listing.operand(size.min(FULL));
        }
        bytes::spread(first, ty)
    }

    /// Any constant but zero and poison is a mask, an index or an amount, and takes no register.
    pub fn constant(&mut self, constant: &Constant) -> Bytes {
        let Some(lanes) = bytes::of_constant(constant) else { return Bytes::new() };
        let zero = self.listing.push(Instruction::new(Permute::Zero, lanes.len().clamp(HALF, FULL), &[]));
        let byte = |(at, byte)| if byte == Byte::Zero { Byte::At(zero, (at % FULL) as u8) } else { byte };
        lanes.into_iter().enumerate().map(byte).collect()
    }

    /// `result` in the register that returns it, which held `argument` on entry.
    pub fn returned(&mut self, result: &Bytes, argument: Option<&Bytes>) -> Bytes {
        let register = |value: &Bytes| value.iter().find_map(|byte| byte.register());
        let Some(made) = register(result) else { return result.clone() };
        match self.listing.moves_home(made, argument.and_then(register), &self.prices) {
            0 => result.clone(),
            moves => bytes::whole(self.chain(&[Permute::Logic; 2][..moves], &[made], result), result.len())
                .collect(),
        }
    }

    /// The price of making `values` and keeping them.
    pub fn bill<'v>(&self, values: impl IntoIterator<Item = &'v Bytes>) -> Bill {
        let live: Vec<Register> = values.into_iter().flat_map(|value| bytes::registers(value)).collect();
        self.listing.bill(&live, &self.prices)
    }

    /// Applies an operation that [`bytes::moved`] knows, whose first operand has type `from`.
    /// A lane that is inserted is only noted, for [`Lowering::gather`].
    pub fn apply(
        &mut self,
        op: Op,
        from: Type,
        ty: Type,
        [a, b]: [&[Byte]; 2],
        control: Option<&Constant>,
    ) -> Bytes {
        let moved = bytes::moved(op, ty, [a, b], control).unwrap_or_else(|| a.into());
        let [first, second] = [a, b].map(|operand| operand.iter().find_map(|byte| byte.register()));
        if let Some(made) = first.and_then(|first| self.bitwise(op, first, second, &moved)) {
            return bytes::whole(made, moved.len()).collect();
        }
        let mut each_register = |permute| -> Bytes {
            let one = |(old, new): (&[Byte], &[Byte])| {
                let instruction = Instruction::new(permute, new.len(), &bytes::registers(old));
                bytes::whole(self.listing.push(instruction.with_detail(new.iter().copied())), new.len())
            };
            a.chunks(FULL).zip(moved.chunks(FULL)).flat_map(one).collect()
        };
        match (op, control) {
            (Op::Shl | Op::LShr, _) => each_register(Permute::Shift),
            (Op::Bitcast, _) if self.prices.is_big_endian() && from.bits != ty.bits => {
                each_register(Permute::Rev)
            }
            (Op::Shuffle, _) => self.gather(&moved, bytes::lane_size(ty), &bytes::registers(a)),
            (Op::Lookup | Op::LookupInto, Some(indices)) => {
                let (kept, tables) =
                    if op == Op::Lookup { (&[][..], [a, b].concat()) } else { (a, b.to_vec()) };
                let count = self.prices.tables(indices.values().map(|index| index as usize), tables.len());
                let indices = indices.lanes().map(|index| Byte::At(0, index.unwrap_or(0) as u8)).collect();
                let kept = bytes::registers(kept).first().copied();
                let result = self.look_up(kept, &bytes::registers(&tables), count, indices);
                bytes::whole(result, moved.len()).collect()
            }
            _ => moved,
        }
    }

    /// Brings `wanted` into whole registers. Those in `left` are in the first operand of the shuffle.
    pub fn gather(&mut self, wanted: &[Byte], lane: usize, left: &[Register]) -> Bytes {
        let mut gathered = Bytes::from_slice(wanted);
        for chunk in gathered.chunks_mut(FULL) {
            if let Some(register) = self.register(chunk, lane, left) {
                chunk.iter_mut().zip(bytes::whole(register, FULL)).for_each(|(byte, new)| *byte = new);
            }
        }
        gathered
    }

    fn push(
        &mut self,
        permute: impl Into<Option<Permute>>,
        operands: &[Register],
        result: &[Byte],
    ) -> Register {
        self.listing
            .push(Instruction::new(permute, result.len(), operands).with_detail(result.iter().copied()))
    }

    /// `None` if all of `wanted` is poison.
    fn register(&mut self, wanted: &[Byte], lane: usize, left: &[Register]) -> Option<Register> {
        let mut sources = bytes::registers(wanted);
        sources.sort_by_key(|source| !left.contains(source));
        if sources.len() > 2 {
            // Two sources are merged first.
            let is_early = |byte: &Byte| byte.register().is_some_and(|source| sources[..2].contains(&source));
            let early: Bytes =
                wanted.iter().map(|byte| if is_early(byte) { *byte } else { Byte::Any }).collect();
            let merged = self.register(&early, lane, left)?;
            let rest = wanted.iter().zip(bytes::whole(merged, FULL));
            let rest: Bytes = rest.map(|(old, new)| if is_early(old) { new } else { *old }).collect();
            return self.register(&rest, lane, &[merged]);
        }
        if let Some(cleared) = self.cleared(wanted, lane, &sources) {
            return Some(cleared);
        }
        let source_size = sources.iter().map(|&source| self.listing.get(source).size).max()?;
        let size = source_size.max(wanted.len());
        if is_run(wanted, 0) && wanted.len() == source_size {
            return Some(sources[0]);
        }
        if wanted.len() == HALF && (is_run(wanted, 0) || is_run(wanted, HALF)) {
            return Some(self.half(sources[0], !is_run(wanted, 0)));
        }
        if is_run(wanted, 0) {
            return Some(self.push(None, &sources, wanted));
        }
        let lane_of = |byte: Option<&Byte>| match byte {
            Some(&Byte::At(source, at)) => {
                Some((usize::from(source != sources[0]) * size + usize::from(at)) / lane)
            }
            _ => None,
        };
        let mask: Mask = (0..size).step_by(lane).map(|byte| lane_of(wanted.get(byte))).collect();
        let permute = recognize::instruction(&mask, lane, self.prices.architecture);
        if self.prices.is_arm() {
            let is_joined = wanted.len() == FULL
                && (source_size == HALF && permute != Some(Permute::Dup)
                    || wanted.chunks(HALF).all(|half| is_run(half, 0) || is_run(half, HALF)));
            if is_joined {
                return Some(self.join(wanted, lane, left));
            }
            if wanted.len() < source_size && irregular::windows(wanted, false) <= 2 {
                let halves: Bytes =
                    wanted.iter().map(|byte| byte.in_halves(|q, high| self.half(q, high))).collect();
                return self.register(&halves, lane, &[]);
            }
        }
        Some(match permute {
            Some(permute) => self.single(permute, &sources, wanted, lane, size),
            None if self.prices.is_arm() => self.irregular_on_arm(&mask, &sources, wanted, lane),
            None => self.irregular_on_aarch64(&mask, &sources, wanted),
        })
    }

    fn half(&mut self, register: Register, high: bool) -> Register {
        if self.listing.get(register).size == HALF {
            return register;
        }
        let permute = (high && !self.prices.is_arm()).then_some(Permute::Ext);
        let half = Instruction::new(permute, HALF, &[register]);
        self.listing.push(half.with_detail([Byte::At(register, high.into())]))
    }

    /// ARMv7's Q register is two D registers. A half that is not computed where it belongs is moved there.
    fn join(&mut self, wanted: &[Byte], lane: usize, left: &[Register]) -> Register {
        let halves = [&wanted[..HALF], &wanted[HALF..]].map(|half| self.register(half, lane, left));
        let mut placed = SmallVec::<[Register; 2]>::new();
        let mut stays_in = None;
        for (half, is_high) in
            halves.into_iter().zip([false, true]).filter_map(|(half, at)| Some((half?, at)))
        {
            let place = self.listing.place_of(half);
            let whole = self.listing.whole_of(place);
            let is_in_place = whole.is_some_and(|whole| self.half(whole, is_high) == place);
            let is_hoisted =
                self.listing.get(half).permute == Some(Permute::Zero) && self.prices.place.in_loop;
            let is_moved = match stays_in {
                Some(first) if is_in_place && whole == stays_in => {
                    if halves.iter().flatten().all(|&half| self.listing.whole_of(half).is_some()) {
                        return first;
                    }
                    false
                }
                None if is_in_place => {
                    stays_in = whole;
                    false
                }
                _ => whole.is_some() || is_hoisted,
            };
            placed.push(if is_moved { self.push(Permute::Logic, &[half], &wanted[..HALF]) } else { half });
        }
        // What is made beside a half that stays is made in that register.
        let is_fresh = |&half: &Register| self.listing.get(half).lands_in.is_none();
        let lands_in = stays_in.filter(|_| placed.iter().all(is_fresh));
        self.listing.push(Instruction { lands_in, ..Instruction::new(None, FULL, &placed).overwriting(2) })
    }

    fn single(
        &mut self,
        permute: Permute,
        sources: &[Register],
        wanted: &[Byte],
        lane: usize,
        size: usize,
    ) -> Register {
        use Permute::*;
        if self.prices.has_two_results(permute) {
            let first =
                [[Zip1, Zip2], [Uzp1, Uzp2], [Trn1, Trn2]].into_iter().find(|pair| pair.contains(&permute));
            let both =
                Instruction::new(first.map(|pair| pair[0]), size, &[sources[0], sources[sources.len() - 1]]);
            let both = self.listing.push(both.overwriting(2).with_detail([Byte::At(0, lane as u8)]));
            let result = Instruction::new(None, wanted.len(), &[both]).with_detail(wanted.iter().copied());
            let lands_in =
                if matches!(permute, Zip1 | Uzp1 | Trn1) { sources.first() } else { sources.last() };
            return self
                .listing
                .push(Instruction { lands_in: lands_in.copied().filter(|_| sources.len() > 1), ..result });
        }
        let mut instruction =
            Instruction::new(permute, wanted.len(), sources).with_detail(wanted.iter().copied());
        if permute == Ins {
            let stays = |&source: &Register| {
                wanted.iter().zip(bytes::whole(source, FULL)).filter(|(a, b)| *a == b).count()
            };
            instruction.operands.sort_by_key(|source| std::cmp::Reverse(stays(source)));
            (instruction.overwrites, instruction.lands_in) = (1, Some(instruction.operands[0]));
        }
        self.listing.push(instruction)
    }

    /// A `tbl`, or a `tbx` into `kept`, that reads `count` tables in the registers `tables`.
    fn look_up(
        &mut self,
        kept: Option<Register>,
        tables: &[Register],
        count: usize,
        indices: Bytes,
    ) -> Register {
        let size = indices.len();
        let indices =
            self.listing.push(Instruction::new(Permute::LoadConstant, size, &[]).with_detail(indices));
        let operands: Vec<Register> = kept.iter().chain(tables).copied().chain([indices]).collect();
        let instruction = Instruction::new(prices::lookup(count, kept.is_some()), size, &operands);
        self.listing.push(instruction.overwriting(kept.iter().len()))
    }
}
