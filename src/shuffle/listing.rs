//! Machine code in outline: enough to tell what it costs.

use std::cmp::Reverse;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::bytes::{Byte, Bytes, Register};
use super::prices::Prices;
use crate::cost::{Cost, Permute, Price};

/// Past this, code is as dear as it can be, and further instructions are not counted.
const MAX_INSTRUCTIONS: usize = 1 << 14;

/// What makes the value of one register.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    /// `None` for what takes no code: an operand, or another name for all or part of a register.
    pub permute: Option<Permute>,
    pub size: usize,
    pub operands: SmallVec<[Register; 4]>,
    /// How many of the first operands it overwrites.
    pub overwrites: usize,
    /// The value whose register its result takes over.
    pub lands_in: Option<Register>,
    /// What tells it from others of its kind with these operands.
    pub detail: Bytes,
}

impl Instruction {
    pub fn new(permute: impl Into<Option<Permute>>, size: usize, operands: &[Register]) -> Instruction {
        Instruction {
            permute: permute.into(),
            size,
            operands: operands.into(),
            overwrites: 0,
            lands_in: None,
            detail: Bytes::new(),
        }
    }

    pub fn with_detail(self, detail: impl IntoIterator<Item = Byte>) -> Instruction {
        Instruction { detail: detail.into_iter().collect(), ..self }
    }

    pub fn overwriting(self, overwrites: usize) -> Instruction {
        Instruction { overwrites, ..self }
    }
}

pub struct Bill {
    pub price: Price,
    /// Each instruction but the moves, with its size, sorted.
    pub permutes: Vec<(Permute, usize)>,
    /// How many moves and other logic instructions there are.
    pub moves: usize,
}

/// Instructions, each named by the register of its result. Equal ones are paid once.
#[derive(Debug)]
pub struct Listing {
    instructions: Vec<Instruction>,
    known: FxHashMap<Instruction, Register>,
}

impl Listing {
    pub fn new() -> Listing {
        let usual = 14;
        Listing {
            instructions: Vec::with_capacity(usual),
            known: FxHashMap::with_capacity_and_hasher(usual, FxBuildHasher),
        }
    }

    pub fn push(&mut self, instruction: Instruction) -> Register {
        if self.len() >= MAX_INSTRUCTIONS {
            return instruction.operands.first().copied().unwrap_or(0);
        }
        *self.known.entry(instruction).or_insert_with_key(|instruction| {
            self.instructions.push(instruction.clone());
            self.instructions.len() as Register - 1
        })
    }

    /// A register that holds an operand.
    pub fn operand(&mut self, size: usize) -> Register {
        self.instructions.push(Instruction::new(None, size, &[]));
        self.instructions.len() as Register - 1
    }

    pub fn get(&self, register: Register) -> &Instruction {
        &self.instructions[usize::from(register)]
    }

    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    /// The instruction that makes `value`, which may be the half of a joined register.
    fn maker(&self, value: Register) -> Register {
        let whole = self.whole_of(value).map(|whole| self.get(whole));
        match (whole, &self.get(value).detail[..]) {
            (Some(Instruction { permute: None, operands, .. }), &[Byte::At(_, half)])
                if operands.len() == 2 =>
            {
                self.maker(operands[usize::from(half)])
            }
            _ => value,
        }
    }

    /// When each instruction can start, if nothing has to be copied.
    fn starts(&self, prices: &Prices<'_>) -> Vec<Cost> {
        let mut starts: Vec<Cost> = Vec::with_capacity(self.len());
        for instruction in &self.instructions {
            let ready = |&operand: &Register| starts[usize::from(operand)] + self.latency(operand, prices);
            starts.push(instruction.operands.iter().map(ready).max().unwrap_or(0));
        }
        starts
    }

    /// How many moves it takes to bring `result` into the register of the operand `home`.
    pub fn moves_home(&self, result: Register, home: Option<Register>, prices: &Prices<'_>) -> usize {
        let place = self.place_of(result);
        let made = self.get(place);
        let is_one_of_two = |&half: &Register| {
            let Instruction { permute, operands, .. } = self.get(half);
            permute.is_none()
                && operands
                    .first()
                    .and_then(|&both| self.get(both).permute)
                    .is_some_and(|both| prices.has_two_results(both))
        };
        let moves_one_of_two = |&half: &Register| {
            let Instruction { permute, operands, .. } = self.get(half);
            *permute == Some(Permute::Logic) && operands.len() == 1 && is_one_of_two(&operands[0])
        };
        match (made.permute, &made.operands[..]) {
            (Some(Permute::Zero), _) => (place != result && home.is_some()).into(),
            (None, []) => (Some(place) != home).into(),
            // A half that takes over a register is first moved beside the other.
            (None, halves @ [_, _]) if halves.iter().any(|&half| self.get(half).lands_in.is_some()) => 2,
            (None, halves @ [_, _])
                if halves.iter().any(|half| is_one_of_two(half) || moves_one_of_two(half)) =>
            {
                1
            }
            (None, halves @ [_, _]) => self.clashes(halves, result, home, prices).into(),
            _ => (place != result && self.clashes(&[place], result, home, prices)).into(),
        }
    }

    /// Whether one of `parts`, the first values in the register of `result`, is written while another
    /// instruction has yet to read `home`.
    fn clashes(
        &self,
        parts: &[Register],
        result: Register,
        home: Option<Register>,
        prices: &Prices<'_>,
    ) -> bool {
        let (starts, uses) = (self.starts(prices), self.uses(&[result]));
        let needed = (0..self.len() as Register)
            .filter(|&at| uses[usize::from(at)] > 0 && self.get(at).permute.is_some());
        let reads = |reader: Register, source: Option<Register>| {
            self.get(reader).operands.iter().any(|&read| self.whole_of(read).or(Some(read)) == source)
        };
        // A look-up in two Q registers ties them together, so that both are busy while either is.
        let is_tied = |&at: &Register| matches!(self.get(at).permute, Some(Permute::Tbl3 | Permute::Tbl4));
        let tied =
            needed.clone().filter(is_tied).find(|&at| reads(at, home)).map(|at| self.get(at).operands[1]);
        // Of those that can start together, LLVM puts first what the parts wait for, then the slower part,
        // then the higher.
        let turn = |at: Register| {
            let part = parts.iter().position(|&part| part == at);
            (starts[usize::from(at)], part.map(|half| Reverse((self.latency(at, prices), half))))
        };
        let mut readers = needed.filter(|&at| reads(at, home) || tied.is_some() && reads(at, tied));
        readers.any(|reader| parts.iter().any(|&part| turn(part) < turn(reader)))
    }

    fn latency(&self, register: Register, prices: &Prices<'_>) -> Cost {
        let instruction = self.get(register);
        instruction.permute.map_or(0, |permute| prices.of(permute, instruction.size).latency)
    }

    /// How often `live` and the instructions that it needs read each register.
    fn uses(&self, live: &[Register]) -> Vec<u32> {
        let mut uses = vec![0; self.len()];
        live.iter().for_each(|&register| uses[usize::from(register)] += 1);
        for (register, instruction) in self.instructions.iter().enumerate().rev() {
            if uses[register] > 0 {
                instruction.operands.iter().for_each(|&operand| uses[usize::from(operand)] += 1);
            }
        }
        uses
    }

    /// The earliest value that held the register of `value`.
    pub fn place_of(&self, value: Register) -> Register {
        std::iter::successors(Some(value), |&value| self.get(value).lands_in).last().unwrap_or(value)
    }

    /// The Q register of which `register` is a half.
    pub fn whole_of(&self, register: Register) -> Option<Register> {
        match (self.get(register), &self.get(register).operands[..]) {
            (Instruction { permute: None, size, .. }, &[whole]) if self.get(whole).size > *size => {
                Some(whole)
            }
            _ => None,
        }
    }

    /// The price of all that `live` needs, with the latency of the longest chain.
    /// An operand that is overwritten while it is still needed is copied first.
    pub fn bill(&self, live: &[Register], prices: &Prices<'_>) -> Bill {
        let (mut uses, mut moves) = (self.uses(live), 0);
        let is_needed: Vec<bool> = uses.iter().map(|&count| count > 0).collect();
        // From here on, a use of a half is no use of the whole.
        for half in (0..self.len()).filter(|&half| is_needed[half]) {
            self.whole_of(half as Register).into_iter().for_each(|whole| uses[usize::from(whole)] -= 1);
        }
        let (mut total, mut ready, mut permutes) = (Price::default(), vec![0; self.len()], Vec::new());
        for (register, instruction) in self.instructions.iter().enumerate() {
            if let Some(whole) = self.whole_of(register as Register) {
                let maker =
                    Some(self.maker(register as Register)).filter(|&maker| usize::from(maker) != register);
                ready[register] =
                    if is_needed[register] { ready[usize::from(maker.unwrap_or(whole))] } else { 0 };
                continue;
            }
            if !is_needed[register] {
                continue;
            }
            let whole_of = |position: usize| self.whole_of(*instruction.operands.get(position)?);
            // LLVM does not overwrite both halves of one register in place.
            let splits = instruction.permute.is_some() && whole_of(0).is_some() && whole_of(0) == whole_of(1);
            let mut pay = |permute: Option<Permute>| {
                let price = permute.map_or(Price::default(), |permute| prices.of(permute, instruction.size));
                (total, moves) = (total + price, moves + usize::from(permute == Some(Permute::Logic)));
                price.latency
            };
            let mut start = 0;
            for (position, operand) in
                instruction.operands.iter().map(|&operand| usize::from(operand)).enumerate()
            {
                uses[operand] -= 1;
                let is_held = whole_of(position).is_some_and(|whole| uses[usize::from(whole)] > 0);
                let is_copied = position < instruction.overwrites
                    && (uses[operand] > 0
                        || is_held
                        || splits && position == 1 && instruction.overwrites == 2);
                start = start.max(ready[operand] + pay(is_copied.then_some(Permute::Logic)));
            }
            ready[register] = start + pay(instruction.permute);
            permutes.extend(
                instruction
                    .permute
                    .filter(|&permute| permute != Permute::Logic)
                    .map(|permute| (permute, instruction.size)),
            );
        }
        permutes.sort();
        Bill { price: Price { latency: ready.into_iter().max().unwrap_or(0), ..total }, permutes, moves }
    }
}
