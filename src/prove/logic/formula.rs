//! The symbolic [`Domain`]: a shared graph of gates that folds constants as it grows.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::eval::{Bits, Concrete};
use crate::ir::semantics::{Choice, Domain, FloatOp, NO_OBJECT, Primitive, is_nan};
use crate::ir::{Kind, Type, int_max, low_bits};

/// A gate's place in its [`Formula`]. Operands come before their users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Expr(pub(super) u32);

impl Expr {
    pub(super) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    Literal(u128),
    /// Holds its own place, which keeps it apart from every other.
    Variable(Expr),
    Primitive(Primitive, Expr, Expr),
    Choose(Expr, Expr, Expr),
    /// The bits from this one up.
    Slice(Expr, u32),
    Concat(Expr, Expr),
    SignExtend(Expr),
    /// From one type to another. An operation on one operand has it twice.
    Float(FloatOp, Type, Type, [Expr; 2]),
}

impl Gate {
    pub(super) fn operands(self) -> SmallVec<[Expr; 3]> {
        match self {
            Gate::Literal(_) | Gate::Variable(_) => SmallVec::new(),
            Gate::Slice(a, _) | Gate::SignExtend(a) => SmallVec::from_slice(&[a]),
            Gate::Primitive(_, a, b) | Gate::Concat(a, b) | Gate::Float(_, _, _, [a, b]) => {
                SmallVec::from_slice(&[a, b])
            }
            Gate::Choose(a, b, c) => SmallVec::from_buf([a, b, c]),
        }
    }

    pub(super) fn commutes(self) -> bool {
        use Primitive::*;
        matches!(
            self,
            Gate::Primitive(Add | Mul | And | Or | Xor | Eq | UMulOverflows | SMulOverflows, ..)
                | Gate::Float(FloatOp::Add | FloatOp::Mul, ..)
        )
    }
}

/// A function of which nothing is known but that equal arguments give equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unknown {
    Choice(Choice),
    ObjectStart(Type),
    ObjectSize(Type),
}

#[derive(Clone, Debug)]
struct Call {
    function: Unknown,
    args: SmallVec<[Expr; 2]>,
    result: Expr,
}

#[derive(Debug, Default)]
pub struct Formula {
    /// Each with its width.
    pub(super) gates: RefCell<Vec<(Gate, u32)>>,
    places: RefCell<FxHashMap<(Gate, u32), Expr>>,
    calls: RefCell<Vec<Call>>,
    choices: RefCell<Vec<Expr>>,
}

impl Formula {
    pub fn variable(&self, width: u32) -> Expr {
        let place = Expr(self.gates.borrow().len() as u32);
        self.intern(Gate::Variable(place), width)
    }

    /// What [`Domain::open`] has given since this was last called, for one operation on so many
    /// `lanes`, each with its lane.
    pub fn take_choices(&self, lanes: usize) -> Vec<(usize, Expr)> {
        let choices = self.choices.take();
        choices.iter().enumerate().map(|(index, &choice)| (index * lanes / choices.len(), choice)).collect()
    }

    /// `roots` with some of their parts replaced.
    pub fn substitute(&self, roots: &[Expr], replacements: &FxHashMap<Expr, Expr>) -> Vec<Expr> {
        let mut changed = replacements.clone();
        for expr in self.cone(roots) {
            let gate = self.gate(expr);
            if changed.contains_key(&expr) || !gate.operands().iter().any(|old| changed.contains_key(old)) {
                continue;
            }
            let (new, width) = (|old| changed.get(&old).copied().unwrap_or(old), self.width(expr));
            let rebuilt = match gate {
                Gate::Literal(_) | Gate::Variable(_) => expr,
                Gate::Primitive(primitive, a, b) => self.primitive(primitive, new(a), new(b)),
                Gate::Choose(condition, a, b) => self.choose(new(condition), new(a), new(b)),
                Gate::Slice(a, low) => self.slice(new(a), low, width),
                Gate::Concat(high, low) => self.concat(new(high), new(low)),
                Gate::SignExtend(a) => self.resize(new(a), width, true),
                Gate::Float(op, from, to, args) => self.fold(Gate::Float(op, from, to, args.map(new)), width),
            };
            changed.insert(expr, rebuilt);
        }
        roots.iter().map(|root| *changed.get(root).unwrap_or(root)).collect()
    }

    /// The gates that `roots` depend on, operands first.
    pub fn cone(&self, roots: &[Expr]) -> Vec<Expr> {
        let gates = self.gates.borrow();
        let mut reached = vec![false; gates.len()];
        roots.iter().for_each(|root| reached[root.index()] = true);
        for index in (0..gates.len()).rev() {
            if reached[index] {
                gates[index].0.operands().iter().for_each(|operand| reached[operand.index()] = true);
            }
        }
        (0..gates.len() as u32).map(Expr).filter(|expr| reached[expr.index()]).collect()
    }

    pub(super) fn gate(&self, expr: Expr) -> Gate {
        self.gates.borrow()[expr.index()].0
    }

    fn intern(&self, gate: Gate, width: u32) -> Expr {
        *self.places.borrow_mut().entry((gate, width)).or_insert_with(|| {
            let mut gates = self.gates.borrow_mut();
            gates.push((gate, width));
            Expr(gates.len() as u32 - 1)
        })
    }

    /// The gate, or its value if its operands are literals.
    fn fold(&self, gate: Gate, width: u32) -> Expr {
        let literal = |expr| self.known(expr).map(|value| Bits { value, width: self.width(expr) });
        match super::search::compute(&Concrete::default(), gate, width, literal) {
            Some(value) => self.literal(width, value),
            None => self.intern(gate, width),
        }
    }

    fn call(&self, function: Unknown, width: u32, args: &[Expr]) -> Expr {
        let commutes = matches!(
            function,
            Unknown::Choice(Choice::NanBits(op) | Choice::ZeroSign(op) | Choice::Signals(op)) if op.commutes()
        );
        let is_alike = |call: &&Call| {
            let widths =
                |args: &[Expr]| args.iter().map(|&arg| self.width(arg)).collect::<SmallVec<[_; 2]>>();
            call.function == function
                && self.width(call.result) == width
                && widths(&call.args) == widths(args)
        };
        let mut result = self.variable(width);
        for call in self.calls.borrow().iter().filter(is_alike) {
            let mut same = self.all(args.iter().zip(&call.args).map(|(&a, &b)| self.eq(a, b)));
            if commutes {
                same =
                    self.or(same, self.all(args.iter().rev().zip(&call.args).map(|(&a, &b)| self.eq(a, b))));
            }
            result = self.choose(same, call.result, result);
        }
        self.calls.borrow_mut().push(Call { function, args: args.into(), result });
        result
    }

    /// Simplifies `a primitive literal`.
    fn with_literal(&self, primitive: Primitive, a: Expr, literal: u128) -> Option<Expr> {
        use Primitive::*;
        let width = self.width(a);
        let is_ones = literal == low_bits(width);
        let log = || self.like(a, literal.trailing_zeros().into());
        Some(match (primitive, self.gate(a)) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _) if literal == 0 => a,
            (And | Mul, _) if literal == 0 => self.like(a, 0),
            (Ult, _) if literal == 0 => self.truth(false),
            (And, _) if is_ones => a,
            (Or, _) if is_ones => self.like(a, literal),
            (Eq, _) if width == 1 => self.xor(a, self.like(a, !literal)),
            // This turns a mask that was itself shuffled into tests of the lanes that it came from.
            (Eq, Gate::Choose(condition, x, y)) => {
                let key = (Gate::Primitive(Eq, a, self.like(a, literal)), 1);
                let known = self.places.borrow().get(&key).copied();
                let is_literal = |arm| self.eq(arm, self.like(a, literal));
                let result = known.unwrap_or_else(|| self.choose(condition, is_literal(x), is_literal(y)));
                self.places.borrow_mut().insert(key, result);
                result
            }
            (Mul, _) if literal.is_power_of_two() => self.primitive(Shl, a, log()),
            (UDiv, _) if literal.is_power_of_two() => self.primitive(LShr, a, log()),
            (URem, _) if literal.is_power_of_two() => self.and(a, self.like(a, literal - 1)),
            (Xor, Gate::Primitive(Xor, inner, other)) => {
                self.xor(inner, self.like(a, literal ^ self.known(other)?))
            }
            _ => return None,
        })
    }

    /// Arithmetic on magnitudes and sums alone, so that it stays recognizable when signs move.
    fn float_arithmetic(&self, op: FloatOp, ty: Type, a: Expr, b: Expr) -> Expr {
        let sign = self.int_min_like(a);
        let gate = |op, a, b| self.fold(Gate::Float(op, ty, ty, [a, b]), ty.width());
        let magnitude = |bits| self.and(bits, self.not(sign));
        match op {
            FloatOp::Add => gate(op, a, b),
            FloatOp::Sub => gate(FloatOp::Add, a, self.xor(b, sign)),
            _ => {
                let signed = if op == FloatOp::Rem { a } else { self.xor(a, b) };
                self.or(self.and(signed, sign), magnitude(gate(op, magnitude(a), magnitude(b))))
            }
        }
    }
}

impl Domain for Formula {
    type Bits = Expr;

    fn literal(&self, width: u32, value: u128) -> Expr {
        self.intern(Gate::Literal(value & low_bits(width)), width)
    }

    fn width(&self, bits: Expr) -> u32 {
        self.gates.borrow()[bits.index()].1
    }

    fn known(&self, bits: Expr) -> Option<u128> {
        if let Gate::Literal(value) = self.gate(bits) { Some(value) } else { None }
    }

    fn primitive(&self, primitive: Primitive, a: Expr, b: Expr) -> Expr {
        use Primitive::*;
        let rank = |expr| (self.known(expr).is_some(), expr);
        let swap = Gate::Primitive(primitive, a, b).commutes() && rank(a) > rank(b);
        let (a, b) = if swap { (b, a) } else { (a, b) };
        let simpler = match (primitive, self.known(a), self.known(b)) {
            (_, None, Some(literal)) => self.with_literal(primitive, a, literal),
            (And | Or, ..) if a == b => Some(a),
            (Xor | Sub, ..) if a == b => Some(self.like(a, 0)),
            (Eq | Ult | Slt, ..) if a == b => Some(self.truth(primitive == Eq)),
            _ => None,
        };
        let is_test = matches!(primitive, Eq | Ult | Slt | UMulOverflows | SMulOverflows);
        simpler.unwrap_or_else(|| {
            self.fold(Gate::Primitive(primitive, a, b), if is_test { 1 } else { self.width(a) })
        })
    }

    fn choose(&self, condition: Expr, a: Expr, b: Expr) -> Expr {
        match self.known(condition) {
            Some(0) => b,
            _ if a == b => a,
            Some(_) => a,
            None => self.intern(Gate::Choose(condition, a, b), self.width(a)),
        }
    }

    fn resize(&self, bits: Expr, width: u32, signed: bool) -> Expr {
        match width.saturating_sub(self.width(bits)) {
            0 => self.slice(bits, 0, width),
            _ if signed => self.fold(Gate::SignExtend(bits), width),
            more => self.concat(self.literal(more, 0), bits),
        }
    }

    fn slice(&self, a: Expr, low: u32, width: u32) -> Expr {
        match self.gate(a) {
            _ if width == self.width(a) => a,
            Gate::Slice(inner, start) => self.slice(inner, start + low, width),
            Gate::Concat(_, part) | Gate::SignExtend(part) if low + width <= self.width(part) => {
                self.slice(part, low, width)
            }
            Gate::Concat(high, part) if low >= self.width(part) => {
                self.slice(high, low - self.width(part), width)
            }
            _ => self.fold(Gate::Slice(a, low), width),
        }
    }

    fn concat(&self, high: Expr, low: Expr) -> Expr {
        self.fold(Gate::Concat(high, low), self.width(high) + self.width(low))
    }

    fn float(&self, op: FloatOp, from: Type, to: Type, args: &[Expr]) -> Expr {
        let width = if matches!(op, FloatOp::FitsInt { .. }) { 1 } else { to.width() };
        let result = match *args {
            [a, b] => self.float_arithmetic(op, to, a, b),
            _ => self.fold(Gate::Float(op, from, to, [args[0]; 2]), width),
        };
        if !from.is_float() {
            return result;
        }
        // Said outright, this still holds when the gate is left uninterpreted.
        let has_nan = self.any(args.iter().map(|&arg| is_nan(self, from, arg)));
        self.choose(has_nan, self.literal(width, if to.is_float() { int_max(width) } else { 0 }), result)
    }

    fn open(&self, choice: Choice, width: u32, args: &[Expr], _: Expr) -> Expr {
        let chosen = self.call(Unknown::Choice(choice), width, args);
        self.choices.borrow_mut().push(chosen);
        chosen
    }

    /// An object takes less than half of memory, and does not wrap around its end.
    fn object_bounds(&self, provenance: Expr, pointer: Type) -> (Expr, Expr) {
        let unknown = |function| self.call(function, pointer.width(), &[provenance]);
        let (first, size) = (unknown(Unknown::ObjectStart(pointer)), unknown(Unknown::ObjectSize(pointer)));
        let end = self.primitive(Primitive::Add, first, self.and(size, self.not(self.int_min_like(size))));
        let end = self.choose(self.ult(end, first), first, end);
        let is_null = self.eq(provenance, self.like(provenance, NO_OBJECT));
        let is_empty = self.and(is_null, self.truth(pointer.kind == Kind::Ptr));
        let bound = |address| self.choose(is_empty, self.like(address, 0), address);
        (bound(first), bound(end))
    }
}
