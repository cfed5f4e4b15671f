//! What `llc` makes of a mask that no one instruction has.

use super::{Lowering, perfect};
use crate::cost::Permute;
use crate::shuffle::bytes::{self, Byte, Bytes, FULL, HALF, Register};
use crate::shuffle::listing::Instruction;
use crate::shuffle::recognize::{self, Mask};

impl Lowering<'_> {
    pub(super) fn chain(&mut self, permutes: &[Permute], sources: &[Register], wanted: &[Byte]) -> Register {
        let first = self.push(permutes[0], sources, wanted);
        permutes[1..].iter().fold(first, |last, &permute| self.push(permute, &[last], wanted))
    }

    pub(super) fn irregular_on_aarch64(
        &mut self,
        mask: &Mask,
        sources: &[Register],
        wanted: &[Byte],
    ) -> Register {
        let mut mask = mask.clone();
        while let Some(wider) = recognize::widened(&mask).filter(|_| mask.len() > 4) {
            mask = wider;
        }
        if is_reversal(&mask) {
            return self.chain(&[Permute::Rev, Permute::Ext], sources, wanted);
        }
        if mask.len() <= 4 {
            let steps = if perfect::takes_two(&mask, self.prices.architecture) { 2 } else { 3 };
            // The last step is often an insert, whose result may then have to be moved.
            let last = self.chain(&[Permute::Ins; 3][..steps], sources, wanted);
            let result = Instruction::new(None, wanted.len(), &[last]);
            let elsewhere = self.listing.operand(wanted.len());
            return self.listing.push(Instruction { lands_in: Some(elsewhere), ..result });
        }
        let is_read = |source: &Register| self.listing.get(*source).permute != Some(Permute::Zero);
        let mut tables: Vec<Register> = sources.iter().copied().filter(is_read).collect();
        if self.listing.get(sources[0]).size == HALF {
            tables = vec![self.listing.push(Instruction::new(Permute::Ins, FULL, sources))];
        }
        self.look_up(None, &tables, tables.len(), indices(wanted, sources))
    }

    pub(super) fn irregular_on_arm(
        &mut self,
        mask: &Mask,
        sources: &[Register],
        wanted: &[Byte],
        lane: usize,
    ) -> Register {
        let is_narrowed = wanted.len() < mask.len() * lane;
        if is_reversal(mask) || mask.len() == 2 {
            self.chain(&[Permute::Rev, Permute::Ext], sources, wanted)
        } else if mask.len() == 4 {
            let steps = if perfect::takes_two(mask, self.prices.architecture) { 3 } else { 5 };
            // LLVM's table counts a step that overwrites its operands as one, and then copies them.
            self.chain(
                &[Permute::Ext, Permute::Trn1, Permute::Logic, Permute::Ext, Permute::Logic][..steps],
                sources,
                wanted,
            )
        } else if wanted.len() == FULL {
            let is_zero = |&source: &Register| self.listing.get(source).permute == Some(Permute::Zero);
            let has_constants = sources.iter().any(is_zero);
            let mut half = |half| match windows(half, true) {
                _ if is_mostly_one_lane(half, lane) => self.lane_by_lane(half, lane),
                ..=2 if !has_constants || bytes::registers(half).len() < 2 => self.register(half, lane, &[]),
                _ => self.lane_by_lane(half, lane),
            };
            let halves = [half(&wanted[..HALF]), half(&wanted[HALF..])];
            let joined = self.push(None, &halves.into_iter().flatten().collect::<Vec<_>>(), wanted);
            // A half from three or four D registers starts with a `vext` to bring two together.
            let is_spread = wanted.chunks(HALF).any(|half| windows(half, false) > 2);
            if is_spread { self.push(Permute::Ext, &[joined], wanted) } else { joined }
        } else if !is_narrowed {
            // The halves of two registers have to be brought side by side.
            let (mut tables, whole) =
                (sources.to_vec(), |at: usize| self.listing.whole_of(*sources.get(at)?));
            if whole(0).zip(whole(1)).is_some_and(|(first, second)| first != second) {
                tables[1] = self.push(Permute::Logic, &sources[1..], &[Byte::Any; HALF]);
            }
            self.look_up(None, &tables, sources.len(), indices(wanted, sources))
        } else if windows(wanted, true) <= 2 {
            self.chain(&[Permute::Ext, Permute::Trn1], sources, wanted)
        } else {
            self.lane_by_lane(wanted, lane).unwrap_or(sources[0])
        }
    }

    /// For lanes that either stay or become zero, LLVM does not care which zeros the mask names.
    pub(super) fn cleared(&mut self, wanted: &[Byte], lane: usize, sources: &[Register]) -> Option<Register> {
        let zero =
            *sources.iter().find(|&&source| self.listing.get(source).permute == Some(Permute::Zero))?;
        let in_place =
            |(byte, place): (&Byte, Byte)| if byte.register() == Some(zero) { place } else { *byte };
        let tidy: Bytes = wanted.iter().zip(bytes::whole(zero, FULL)).map(in_place).collect();
        let stays =
            |(at, byte): (usize, &Byte)| !matches!(*byte, Byte::At(_, from) if usize::from(from) != at);
        let is_one_lane =
            tidy.iter().filter(|byte| byte.register() != Some(zero)).count() == lane && !self.prices.is_arm();
        let is_blend = tidy.iter().enumerate().all(stays);
        let is_mixed = tidy.chunks(HALF).any(|half| bytes::registers(half).len() > 1);
        if is_blend
            && (is_mixed
                || self.prices.is_arm() && self.listing.get(zero).size == FULL && tidy[..] != *wanted)
        {
            // An `and`, whose mask is an immediate if its halves are alike.
            let cleared: Bytes = tidy
                .iter()
                .map(|byte| if byte.register() == Some(zero) { Byte::Zero } else { Byte::Any })
                .collect();
            let mut operands = sources.to_vec();
            if (self.prices.is_arm() || wanted.len() > 4 * lane)
                && cleared.chunks(HALF).any(|half| *half != cleared[..HALF])
            {
                operands.retain(|&source| source != zero);
                operands.push(self.push(Permute::LoadConstant, &[], &cleared));
            }
            return Some(self.push(Permute::Logic, &operands, &tidy));
        }
        ((is_blend || is_one_lane) && tidy[..] != *wanted)
            .then(|| self.register(&tidy, lane, sources))
            .flatten()
    }

    /// Each lane goes through a core register.
    fn lane_by_lane(&mut self, wanted: &[Byte], lane: usize) -> Option<Register> {
        let lanes = wanted.iter().step_by(lane).filter_map(|byte| Some((byte.register()?, *byte)));
        lanes.fold(None, |last, (source, byte)| {
            let scalar =
                self.listing.push(Instruction::new(Permute::ToCore, HALF, &[source]).with_detail([byte]));
            Some(self.push(Permute::FromCore, &[last.unwrap_or(scalar), scalar], wanted))
        })
    }
}

/// LLVM builds such a half from a `vdup` and inserts, all through core registers.
fn is_mostly_one_lane(wanted: &[Byte], lane: usize) -> bool {
    let lanes = wanted.iter().step_by(lane).filter(|&&byte| byte != Byte::Any);
    let repeats = |byte: &Byte| lanes.clone().filter(|other| *other == byte).count();
    lanes.clone().any(|byte| 2 * repeats(byte) > HALF / lane)
}

fn is_reversal(mask: &Mask) -> bool {
    mask.iter().rev().enumerate().all(|(lane, from)| from.is_none_or(|from| from == lane))
}

/// How many stretches of eight bytes `wanted` reads: halves of registers, or if they may `slide`, any.
/// A register that needs two sliding ones counts for three.
pub(super) fn windows(wanted: &[Byte], slide: bool) -> usize {
    let mut count = 0;
    for source in bytes::registers(wanted) {
        let offsets = bytes::offsets(wanted, source);
        let (low, high) = (offsets.clone().min().unwrap_or(0), offsets.max().unwrap_or(0));
        count += if slide { 1 + (high - low) / HALF * 2 } else { 1 + high / HALF - low / HALF };
    }
    count
}

/// The same for two shuffles that can share their indices.
fn indices(wanted: &[Byte], sources: &[Register]) -> Bytes {
    let index = |byte: &Byte| match *byte {
        Byte::At(source, at) => Byte::At((source != sources[0]).into(), at),
        other => other,
    };
    wanted.iter().map(index).collect()
}
