//! Blocks, their exits and their phis.

use llvm_sys::LLVMOpcode;
use rustc_hash::FxHashMap;

use super::Importer;
use crate::ir::Id;
use crate::ir::function::{Block, BlockId, Exit, Phi, Usage};
use crate::llvm::handle::{BasicBlock, Value};

/// The reachable blocks in order. `numbers` gets the place of each.
pub fn reverse_postorder(function: Value, numbers: &mut FxHashMap<BasicBlock, BlockId>) -> Vec<BasicBlock> {
    let mut order = Vec::new();
    let mut path: Vec<_> = function.blocks().take(1).map(|entry| (entry, entry.terminator(), 0)).collect();
    while let Some((block, terminator, next)) = path.last_mut() {
        let successor = terminator.successor(*next);
        *next += 1;
        match successor {
            Some(fresh) if numbers.insert(fresh, 0).is_none() => path.push((fresh, fresh.terminator(), 0)),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    numbers.extend(order.iter().copied().zip(0..));
    order
}

/// A phi whose operands may not have been imported yet.
pub struct OpenPhi {
    phi: Value,
    id: Id,
    /// The ids of the operands that are constants, in order.
    constants: Vec<Id>,
}

impl Importer<'_> {
    pub(super) fn phi(&mut self, phi: Value) -> Option<OpenPhi> {
        let ty = self.type_of(phi)?;
        let constants = (0..phi.operand_count()).filter(|&index| phi.operand(index).is_constant());
        let constants = constants.filter_map(|index| self.operand(phi, index)).collect();
        let id = self.input(phi, ty);
        self.define(phi, id);
        Some(OpenPhi { phi, id, constants })
    }

    pub(super) fn connect(&mut self, OpenPhi { phi, id, constants }: OpenPhi) {
        let mut constants = constants.into_iter();
        let mut incoming = Vec::with_capacity(phi.operand_count() as usize);
        for (operand, index) in phi.operands().zip(0..) {
            let value =
                if operand.is_constant() { constants.next() } else { self.tables.ids.get(&operand).copied() };
            value.into_iter().for_each(|value| self.note_use(value, Usage::Value));
            incoming.extend(self.tables.blocks.get(&phi.incoming_block(index)).copied().zip(value));
        }
        // With fast-math flags a phi is not just one of its operands.
        if incoming.len() < phi.operand_count() as usize || !phi.flags().is_empty() {
            incoming.clear();
        }
        self.snapshot.function.phis.push(Phi { value: id, incoming });
    }

    /// Starts the entry of the current block, for a branch or a switch.
    pub(super) fn exit(&mut self, terminator: Value, opcode: LLVMOpcode) {
        let is_switch = opcode == LLVMOpcode::LLVMSwitch;
        let chooses = is_switch || terminator.operand_count() > 1;
        let Some(chooser) = chooses.then(|| self.operand(terminator, 0)).flatten() else { return };
        self.note_use(chooser, if is_switch { Usage::Value } else { Usage::Branch });
        let exit = if is_switch {
            let cases = (1..).take_while(|&index| terminator.successor(index).is_some());
            Exit::Switch(chooser, cases.filter_map(|index| terminator.case_value(index).bits()).collect())
        } else {
            Exit::Branch(chooser)
        };
        self.snapshot.function.blocks.push(Block { exit, ..Block::default() });
    }

    pub(super) fn end_block(&mut self) {
        let blocks = &mut self.snapshot.function.blocks;
        blocks.resize_with(self.block + 1, Block::default);
        let successors = (0..).map_while(|index| self.user.successor(index));
        blocks[self.block].successors = successors.map(|block| self.tables.blocks[&block]).collect();
    }

    pub(super) fn count_unreachable_uses(&mut self) {
        if self.snapshot.blocks.len() == self.snapshot.handle.block_count() {
            return;
        }
        for block in self.snapshot.handle.blocks() {
            if self.tables.blocks.contains_key(&block) {
                continue;
            }
            for operand in block.instructions().flat_map(Value::operands) {
                if let Some(&id) = self.tables.ids.get(&operand) {
                    self.note_use(id, Usage::Value);
                }
            }
        }
    }
}
