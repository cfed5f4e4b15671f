use crate::analysis::Facts;
use crate::cost::Place;
use crate::ir::function::{Function, ValueInfo};
use crate::ir::{Endian, Id, Op, Term, Type, low_bits};
use crate::rules::Terms;

/// What becomes of a node when the root is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// An instruction that only the root needs.
    Owned,
    /// A constant expression that only the root needs.
    Expression,
    /// A value that stays in any case, and so is free to use. Inputs and constants are shared.
    Shared,
    /// A step of an instruction or of a fact. LLVM has no value for it.
    Part,
}

/// What is known of an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// Neither undef nor poison.
    pub well_defined: bool,
    /// Each lane is poison, or lies from the first bound up to the second, wrapping and inclusive.
    pub range: Option<(u128, u128)>,
    /// Each lane is poison, or has so many zeros at its low end.
    pub trailing_zeros: u8,
}

impl Input {
    /// Keeps the most useful part of `facts`, so that problems stay small and repeat.
    pub fn new(well_defined: bool, facts: &Facts) -> Input {
        let trailing_zeros = if facts.is_empty() { 0 } else { facts.trailing_zeros() as u8 };
        Input { well_defined, range: facts.range(), trailing_zeros }
    }

    /// What attributes and metadata say of `value`.
    pub fn declared(function: &Function, value: Id) -> Input {
        let &ValueInfo { well_defined, trailing_zeros, .. } = function.info(value);
        Input { well_defined, range: function.range(value), trailing_zeros }
    }

    pub fn facts(&self, ty: Type) -> Facts {
        if self.range.is_none() && self.trailing_zeros == 0 {
            return Facts::unknown(ty);
        }
        let aligned = Facts::with_bits(ty, low_bits(self.trailing_zeros.into()), 0);
        self.range.map_or(aligned, |(low, high)| Facts::in_range(ty, low, high).and(&aligned))
    }
}

/// All that the optimizer sees of one region. Equal problems have equal solutions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Problem {
    /// The root, what feeds it, and the facts. Every node has been computed by the time the root is.
    pub term: Term,
    /// One for each node.
    pub roles: Vec<Role>,
    /// One for each input, by its number.
    pub inputs: Vec<Input>,
    pub root: Id,
    /// Scalar conditions, none undef or poison, and the value that each has at the root.
    pub facts: Vec<(Id, bool)>,
    pub place: Place,
    pub endian: Endian,
}

impl Problem {
    /// The first root of `terms`, as if nothing else used its nodes but the facts.
    pub fn from_terms(terms: &Terms) -> Problem {
        let needed = terms.term.cone(terms.facts.iter().copied().chain([terms.roots[0]]));
        let in_fact = terms.term.cone(terms.facts.iter().copied());
        let mut problem = Problem { inputs: vec![Input::default(); terms.names.len()], ..Problem::default() };
        let mut ids = vec![Id::default(); terms.term.len()];
        for (id, node) in terms.term.iter().filter(|&(id, _)| needed[usize::from(id)]) {
            ids[usize::from(id)] = problem.term.push_copy(&terms.term, id, |arg| ids[usize::from(arg)]);
            let is_shared = node.args().is_empty() || in_fact[usize::from(id)];
            problem.roles.push(if is_shared { Role::Shared } else { Role::Owned });
        }
        problem.root = ids[usize::from(terms.roots[0])];
        problem.facts = terms.facts.iter().map(|&fact| (ids[usize::from(fact)], true)).collect();
        problem
    }

    pub fn role(&self, id: Id) -> Role {
        self.roles[usize::from(id)]
    }

    pub fn input(&self, id: Id) -> Option<&Input> {
        (self.term[id].op == Op::Input).then(|| &self.inputs[self.term[id].number()])
    }

    pub(super) fn clear(&mut self) {
        self.term.clear();
        self.roles.clear();
        self.inputs.clear();
        self.facts.clear();
    }
}
