//! A function as the interpreter runs it.

use smallvec::SmallVec;

use crate::ir::eval::Value;
use crate::ir::{Endian, Flags, Op, Type};

/// All that one use of an SSA value may see. It has several members where it depends on undef.
pub type Set = SmallVec<[Value; 1]>;
/// A place in [`Program::registers`].
pub type Register = usize;
/// A place in [`Program::blocks`].
pub type Label = usize;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub parameters: Vec<(Register, Type, Attributes)>,
    /// The constants, and an empty set for every other value.
    pub registers: Vec<Set>,
    /// The entry is first.
    pub blocks: Vec<Block>,
    pub endian: Endian,
}

/// Of a parameter, or of a call's result.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attributes {
    pub noundef: bool,
    /// Poison outside this range, which may wrap and leaves out its end.
    pub range: Option<(u128, u128)>,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub phis: Vec<(Register, Vec<(Label, Register)>)>,
    pub statements: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Statement {
    Define(Register, Instruction),
    Assume(Register),
    /// A call to an unknown function, which may never return, or one operand of a store.
    Observe(Register),
    Return(Option<Register>),
    Jump(Label),
    /// A default and its cases. A conditional branch is a switch on a bit.
    Switch(Register, Label, Vec<(u128, Label)>),
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub action: Action,
    pub ty: Type,
    pub flags: Flags,
    pub args: Vec<Register>,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Apply(Op),
    /// An overflow intrinsic, by its two operations. The lanes of its flag follow those of its result.
    Pair(Op, Op),
    Field(usize),
    /// NEON's table look-ups, of which the last operand is the indices, and the first may be the fallback.
    Table {
        has_fallback: bool,
    },
}
