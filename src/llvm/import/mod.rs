//! From an LLVM function to a [`Function`], in one pass over its instructions.

mod aggregate;
mod constants;
mod flow;
mod gep;
mod lookup;
mod objects;
mod operation;

use std::sync::LazyLock;

use llvm_sys::LLVMOpcode::{self, *};
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target::{LLVMByteOrder, LLVMByteOrdering, LLVMGetModuleDataLayout};
use rustc_hash::FxHashMap;

use super::handle::{AttributeKind, BasicBlock, LlvmType, Value};
use super::spelling::ASSUME;
use super::types::{import_constant, import_type};
use crate::ir::function::{Assume, BlockId, Edit, Function, Origin, Usage, ValueInfo};
use crate::ir::{Constant, Endian, Id, Kind, Node, Term, Type, low_bits};

/// A constant expression of more nodes than this is cut short with inputs, since each use copies it.
const MAX_EXPRESSION_NODES: u32 = 32;

/// A function, and the way back from its ids to LLVM.
pub struct Snapshot {
    pub function: Function,
    pub handle: Value,
    /// For each value. A part, or a constant that LLVM does not spell, has the value that it is part of.
    pub values: Vec<Value>,
    pub blocks: Vec<BasicBlock>,
    /// The user and the operand number of each constant expression that an instruction uses.
    pub sites: FxHashMap<Id, (Value, u32)>,
    pub flushes_denormals: bool,
    /// Edits that the import itself found, in aggregates and pointers.
    pub folds: Vec<Edit>,
    pub filled: Vec<constants::Filled>,
}

/// Tables that keep their memory from one function of a module to the next.
#[derive(Default)]
pub struct Tables {
    ids: FxHashMap<Value, Id>,
    blocks: FxHashMap<BasicBlock, BlockId>,
    /// The strides and byte offsets of addresses, for which LLVM has no values.
    offsets: FxHashMap<Constant, Id>,
    /// Without and with objects at null. They hold for a whole module.
    types: [FxHashMap<LlvmType, Option<Type>>; 2],
}

struct Importer<'a> {
    snapshot: Snapshot,
    tables: &'a mut Tables,
    module: LLVMModuleRef,
    null_is_valid: bool,
    block: BlockId,
    /// The first value after the last instruction that is not known to pass control on.
    last_stop: Id,
    /// The instruction being imported.
    user: Value,
    expression_budget: u32,
}

pub fn import(handle: Value, tables: &mut Tables) -> Snapshot {
    static NULL_IS_VALID: LazyLock<AttributeKind> =
        LazyLock::new(|| AttributeKind::named("null_pointer_is_valid"));
    let module = handle.module();
    let endian = match unsafe { LLVMByteOrder(LLVMGetModuleDataLayout(module)) } {
        LLVMByteOrdering::LLVMBigEndian => Endian::Big,
        LLVMByteOrdering::LLVMLittleEndian => Endian::Little,
    };
    let blocks = flow::reverse_postorder(handle, &mut tables.blocks);
    let instructions = handle.instruction_count();
    let room = 8 + instructions * 3 / 2;
    tables.ids.reserve(instructions);
    let snapshot = Snapshot {
        function: Function {
            endian,
            values: Term::with_capacity(room),
            info: Vec::with_capacity(room),
            blocks: Vec::with_capacity(blocks.len()),
            ..Function::default()
        },
        handle,
        values: Vec::with_capacity(room),
        blocks,
        sites: FxHashMap::default(),
        folds: Vec::new(),
        filled: Vec::new(),
        flushes_denormals: handle.flushes_denormals(),
    };
    let null_is_valid = handle.has_attribute(*NULL_IS_VALID);
    let mut importer = Importer {
        snapshot,
        tables,
        module,
        null_is_valid,
        block: 0,
        last_stop: Id::default(),
        user: handle,
        expression_budget: 0,
    };
    importer.body();
    importer.tables.clear();
    importer.snapshot
}

impl Tables {
    fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one huge function would leave high.
        fn clear<K: Eq + std::hash::Hash, V>(map: &mut FxHashMap<K, V>) {
            map.clear();
            map.shrink_to(1 << 12);
        }
        clear(&mut self.ids);
        clear(&mut self.blocks);
        clear(&mut self.offsets);
    }
}

impl Importer<'_> {
    fn body(&mut self) {
        for parameter in self.snapshot.handle.parameters() {
            self.outside(parameter);
        }
        let mut phis = Vec::new();
        for block in 0..self.snapshot.blocks.len() {
            self.block = block;
            for instruction in self.snapshot.blocks[block].instructions() {
                (self.user, self.expression_budget) = (instruction, MAX_EXPRESSION_NODES);
                match instruction.opcode().expect("an instruction has an opcode") {
                    LLVMPHI => phis.extend(self.phi(instruction)),
                    opcode @ (LLVMBr | LLVMSwitch) => self.exit(instruction, opcode),
                    opcode => self.instruction(instruction, opcode),
                }
            }
            self.end_block();
        }
        phis.into_iter().for_each(|phi| self.connect(phi));
        self.count_unreachable_uses();
    }

    fn instruction(&mut self, instruction: Value, opcode: LLVMOpcode) {
        let ty = self.type_of(instruction);
        if let Some(id) = ty.and_then(|ty| self.operation(instruction, opcode, ty)) {
            self.fold_pointers(instruction, opcode, id);
            if opcode == LLVMSelect {
                self.fold_exchange(instruction, id);
                self.fold_undef_arm(instruction, id);
            }
            return self.define(instruction, id);
        }
        if opcode == LLVMCall && self.is_taken_apart(instruction) {
            return;
        }
        let mut first = None;
        let is_assume = opcode == LLVMCall && instruction.intrinsic() == Some(*ASSUME);
        for index in 0..instruction.operand_count() {
            let usage = match (opcode, index) {
                (LLVMLoad, 0) | (LLVMStore, 1) => Usage::Address,
                (LLVMCall, 0) if is_assume => Usage::Assumption,
                _ => Usage::Value,
            };
            let operand = instruction.operand(index);
            let known = self.tables.ids.get(&operand).copied();
            // Only a node, a freeze or an assumption has a use for a plain constant.
            let id = if opcode == LLVMFreeze {
                self.node_operand(instruction, index)
            } else if known.is_none() && (index == 0 && is_assume || operand.is_expression()) {
                self.operand(instruction, index)
            } else {
                known
            };
            id.into_iter().for_each(|id| self.note_use(id, usage));
            first = if index == 0 { id } else { first };
        }
        if let Some(info) = first.map(|id| self.info(id)) {
            info.is_stored |= opcode == LLVMStore;
            info.is_returned |= opcode == LLVMRet;
        }
        if let Some(condition) = first.filter(|_| is_assume) {
            let before = self.snapshot.values.len().into();
            self.snapshot.function.assumes.push(Assume {
                condition,
                block: self.block,
                before,
                certain_from: self.last_stop,
            });
        } else if opcode != LLVMFreeze {
            self.last_stop = self.snapshot.values.len().into();
        }
        if let Some(ty) = ty {
            let id = self.input(instruction, ty);
            self.define(instruction, id);
            self.info(id).is_loaded = opcode == LLVMLoad;
            if opcode == LLVMFreeze {
                self.info(id).well_defined = true;
                self.snapshot.function.freezes.extend(first.map(|operand| (id, operand)));
            } else if opcode == LLVMExtractValue {
                self.fold_field(instruction, id);
            }
        }
    }

    fn type_of(&mut self, value: Value) -> Option<Type> {
        let ty = value.ty();
        let types = &mut self.tables.types[usize::from(self.null_is_valid)];
        *types.entry(ty).or_insert_with(|| import_type(ty, self.module, self.null_is_valid))
    }

    /// The id of an operand whose type eqfold knows.
    fn operand(&mut self, user: Value, index: u32) -> Option<Id> {
        let value = user.operand(index);
        if let Some(&id) = self.tables.ids.get(&value) {
            return Some(id);
        }
        if !value.is_expression() && !value.has_address_lanes() {
            return self.outside(value);
        }
        let id = self.expression(value)?;
        if user == self.user {
            self.snapshot.sites.insert(id, (user, index));
        }
        Some(id)
    }

    fn outside(&mut self, value: Value) -> Option<Id> {
        let ty = self.type_of(value)?;
        let id = match import_constant(value, ty) {
            Some(constant) => self.constant(constant, value),
            None => self.input(value, ty),
        };
        *self.info(id) = ValueInfo { origin: Origin::Outside, block: 0, ..*self.info(id) };
        self.tables.ids.insert(value, id);
        Some(id)
    }

    fn expression(&mut self, value: Value) -> Option<Id> {
        let ty = self.type_of(value)?;
        let opcode =
            value.opcode().filter(|&opcode| self.expression_budget > 0 && opcode != LLVMShuffleVector);
        self.expression_budget = self.expression_budget.saturating_sub(1);
        let id = match opcode {
            Some(opcode) => self.operation(value, opcode, ty),
            None => value.has_address_lanes().then(|| self.addresses(value, ty)).flatten(),
        };
        let Some(id) = id else { return self.outside(value) };
        self.info(id).origin = Origin::Expression;
        Some(id)
    }

    fn input(&mut self, value: Value, ty: Type) -> Id {
        let id = self.push(Node::input(ty, self.snapshot.values.len()), value);
        let promises = value.promises();
        let not_null = promises.not_null || promises.object && ty.kind == Kind::Ptr;
        let range = match ty.is_ptr() {
            true => not_null.then(|| (1, low_bits(ty.width()))),
            false => promises.has_range.then(|| (promises.first.into(), promises.last.into())),
        };
        let info = self.info(id);
        (info.well_defined, info.trailing_zeros, info.has_range) =
            (promises.well_defined, promises.trailing_zeros.min(ty.bits), range.is_some());
        self.snapshot.function.ranges.extend(range.map(|range| (id, range)));
        id
    }

    fn constant(&mut self, constant: Constant, value: Value) -> Id {
        self.snapshot.values.push(value);
        self.snapshot.function.info.push(ValueInfo::new(Origin::Outside, 0));
        self.snapshot.function.values.push_constant(constant)
    }

    /// Adds a part of `value`.
    fn push(&mut self, node: Node, value: Value) -> Id {
        debug_assert!(self.snapshot.function.values.is_well_typed(&node), "{node:?}");
        node.args().iter().for_each(|&arg| self.note_use(arg, Usage::Value));
        self.snapshot.values.push(value);
        self.snapshot.function.info.push(ValueInfo::new(Origin::Part, self.block));
        self.snapshot.function.values.push(node)
    }

    /// Makes the last part of an instruction stand for the whole.
    fn define(&mut self, instruction: Value, id: Id) {
        self.info(id).origin = Origin::Instruction;
        self.tables.ids.insert(instruction, id);
    }

    fn info(&mut self, id: Id) -> &mut ValueInfo {
        &mut self.snapshot.function.info[usize::from(id)]
    }

    fn note_use(&mut self, id: Id, usage: Usage) {
        let info = self.info(id);
        info.usage = if info.uses == 0 || info.usage == usage { usage } else { Usage::Value };
        info.uses += 1;
    }
}
