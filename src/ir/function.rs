//! A function as eqfold sees it, and the edits that it asks for. Nothing here needs LLVM.

use smallvec::SmallVec;

use super::{Endian, Id, Term};

/// A block's place in [`Function::blocks`].
pub type BlockId = usize;

/// The dataflow and the control flow of one function's reachable blocks.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Every value of a type that eqfold knows, in the order of the blocks and of their instructions.
    /// What it does not understand is an `Input` whose number is its own id.
    pub values: Term,
    /// One entry for each of `values`.
    pub info: Vec<ValueInfo>,
    /// In reverse postorder, so that the entry is first and dominators precede what they dominate.
    pub blocks: Vec<Block>,
    /// In the order of their values.
    pub phis: Vec<Phi>,
    /// The inputs that have a range, in order. See [`Function::range`].
    pub ranges: Vec<(Id, (u128, u128))>,
    /// The inputs that are a `freeze`, in order, each with its operand.
    pub freezes: Vec<(Id, Id)>,
    /// In program order.
    pub assumes: Vec<Assume>,
    pub endian: Endian,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// An argument, a global, or a constant that is not an expression.
    Outside,
    Instruction,
    /// A constant expression, imported anew for each use and placed just before its user.
    Expression,
    /// A step of an instruction that takes several nodes. LLVM has no value for it.
    Part,
}

/// What consumes a value, where that changes what the value costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Usage {
    #[default]
    Value,
    /// Only the address of loads and stores.
    Address,
    /// Only the condition of branches.
    Branch,
    /// Only `llvm.assume`, to which it is a fact worth keeping.
    Assumption,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueInfo {
    pub origin: Origin,
    pub block: BlockId,
    /// Uses by other nodes of the function, and by anything else in LLVM but debug records.
    pub uses: u32,
    pub usage: Usage,
    /// The input is neither undef nor poison.
    pub well_defined: bool,
    /// The input has an entry in [`Function::ranges`].
    pub has_range: bool,
    /// The input is poison, or has so many zeros at its low end.
    pub trailing_zeros: u8,
    /// The input is a `load`.
    pub is_loaded: bool,
    /// A `store` writes it.
    pub is_stored: bool,
    pub is_returned: bool,
}

impl ValueInfo {
    pub fn new(origin: Origin, block: BlockId) -> ValueInfo {
        ValueInfo {
            origin,
            block,
            uses: 0,
            usage: Usage::Value,
            well_defined: false,
            has_range: false,
            trailing_zeros: 0,
            is_loaded: false,
            is_stored: false,
            is_returned: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// With repeats: a branch's true then false target, or a switch's default then its cases.
    pub successors: SmallVec<[BlockId; 2]>,
    pub exit: Exit,
    /// An earlier round has searched it, and has changed nothing that it defines or uses.
    pub is_settled: bool,
}

/// How a block chooses its successor.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    #[default]
    Other,
    Branch(Id),
    /// The value, and the constant of each case.
    Switch(Id, Vec<u128>),
}

#[derive(Clone, Debug)]
pub struct Phi {
    pub value: Id,
    /// Empty if a predecessor is unreachable or a value is of no type that eqfold knows.
    pub incoming: Vec<(BlockId, Id)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Assume {
    pub condition: Id,
    pub block: BlockId,
    /// The first value that comes after the call.
    pub before: Id,
    /// From this value of its block on, the call is sure to be reached.
    pub certain_from: Id,
}

/// A replacement for all uses of one value.
#[derive(Clone, Debug)]
pub struct Edit {
    pub root: Id,
    pub replacement: Replacement,
    /// Inputs that the replacement must see frozen.
    pub frozen: Vec<Id>,
    /// Existing instructions below the replacement whose operands must become the frozen inputs too.
    pub rewired: Vec<Id>,
}

impl Edit {
    /// One that needs no freeze.
    pub fn new(root: Id, replacement: Replacement) -> Edit {
        Edit { root, replacement, frozen: Vec::new(), rewired: Vec::new() }
    }
}

/// In these terms an `Input`'s number is the id of a value of the function, which is never a `Part`.
#[derive(Clone, Debug)]
pub enum Replacement {
    /// Fresh instructions, just before the root.
    Term(Term),
    /// The branches on the root take this, its opposite, and swap their targets.
    Swapped(Id),
    /// A new phi in `block`. Each incoming term is one input or one constant. The phi replaces the root, or
    /// else `then` does, in which the root stands for the phi.
    Phi { block: BlockId, incoming: Vec<(BlockId, Term)>, then: Option<Term> },
}

impl Function {
    pub fn info(&self, value: Id) -> &ValueInfo {
        &self.info[usize::from(value)]
    }

    /// Each lane of the input is poison, or lies from the first bound up to the second, with wrapping
    /// and both included.
    pub fn range(&self, value: Id) -> Option<(u128, u128)> {
        self.info(value).has_range.then(|| entry_of(&self.ranges, value))?
    }

    /// What the input is a `freeze` of.
    pub fn thawed(&self, value: Id) -> Option<Id> {
        entry_of(&self.freezes, value)
    }

    pub fn is_settled(&self, value: Id) -> bool {
        self.blocks.get(self.info(value).block).is_some_and(|block| block.is_settled)
    }

    pub fn phi(&self, value: Id) -> Option<&Phi> {
        let info = self.info(value);
        if info.is_loaded || info.origin != Origin::Instruction {
            return None;
        }
        self.phis.binary_search_by_key(&value, |phi| phi.value).ok().map(|index| &self.phis[index])
    }
}

fn entry_of<T: Copy>(entries: &[(Id, T)], value: Id) -> Option<T> {
    entries.binary_search_by_key(&value, |entry| entry.0).ok().map(|place| entries[place].1)
}
