//! The moves that bring a function's result into the register of its first argument.

use std::cmp::Reverse;

use super::{Instruction, Listing};
use crate::cost::{Cost, Permute};
use crate::shuffle::bytes::Register;
use crate::shuffle::prices::Prices;

impl Listing {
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

    /// When each instruction can start, if nothing has to be copied.
    fn starts(&self, prices: &Prices<'_>) -> Vec<Cost> {
        let mut starts: Vec<Cost> = Vec::with_capacity(self.len());
        for instruction in &self.instructions {
            let ready = |&operand: &Register| starts[usize::from(operand)] + self.latency(operand, prices);
            starts.push(instruction.operands.iter().map(ready).max().unwrap_or(0));
        }
        starts
    }

    fn latency(&self, register: Register, prices: &Prices<'_>) -> Cost {
        let instruction = self.get(register);
        instruction.permute.map_or(0, |permute| prices.of(permute, instruction.size).latency)
    }
}
