//! Machine code in outline: enough to tell what it costs.

mod home;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::bytes::{Byte, Bytes, Register};
use super::prices::Prices;
use crate::cost::{Permute, Price};

const USUAL_INSTRUCTIONS: usize = 14;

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
        Listing {
            instructions: Vec::with_capacity(USUAL_INSTRUCTIONS),
            known: FxHashMap::with_capacity_and_hasher(USUAL_INSTRUCTIONS, FxBuildHasher),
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
            if !is_needed[register] {
                continue;
            }
            if let Some(whole) = self.whole_of(register as Register) {
                let maker =
                    Some(self.maker(register as Register)).filter(|&maker| usize::from(maker) != register);
                ready[register] = ready[usize::from(maker.unwrap_or(whole))];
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
            let permute = instruction.permute.filter(|&permute| permute != Permute::Logic);
            permutes.extend(permute.map(|permute| (permute, instruction.size)));
        }
        permutes.sort();
        Bill { price: Price { latency: ready.into_iter().max().unwrap_or(0), ..total }, permutes, moves }
    }
}
