//! The sides and guards of a rule in the making, as trees.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::ir::{Constant, Flags, Id, Node, Op, Term, Type, int_max, int_min, low_bits, to_signed};
use crate::synthesis::column::{Cell, POISON, apply_to_cells};

/// A number that depends on the widths.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Word {
    Top,
    Width,
    IntMin,
    IntMax,
    WidthOf(Type),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// `?x`, by number.
    Value(usize),
    /// `#a`, by number.
    Symbol(usize),
    /// One lane stands for all. Signed, so that it means the same at each width.
    Literal(Vec<Option<i64>>),
    Word(Word),
    Apply(Op, Flags, Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Expr {
    pub ty: Type,
    pub kind: Kind,
}

/// Another width for each of some types.
#[derive(Clone, Debug, Default)]
pub struct Widths(pub Vec<(Type, Type)>);

impl Widths {
    pub fn of(&self, ty: Type) -> Type {
        self.0.iter().find(|(old, _)| *old == ty).map_or(ty, |&(_, new)| new)
    }
}

impl Expr {
    pub fn int(ty: Type, value: i64) -> Expr {
        let value = to_signed(value as u128, ty.width()) as i64;
        Expr { ty, kind: Kind::Literal(vec![Some(value)]) }
    }

    pub fn word(ty: Type, word: Word) -> Expr {
        Expr { ty, kind: Kind::Word(word) }
    }

    /// An operation whose type follows from that of its first operand.
    pub fn apply<const N: usize>(op: Op, args: [&Expr; N]) -> Expr {
        let ty = if op.is_comparison() { args[0].ty.condition() } else { args[0].ty };
        Expr { ty, kind: Kind::Apply(op, Flags::NONE, args.map(Expr::clone).into()) }
    }

    /// Node `id` of `term` without its hedges and freezes, unless that takes more than `room` nodes.
    pub fn of_term(term: &Term, id: Id, room: &mut usize) -> Option<Expr> {
        *room = room.checked_sub(1)?;
        let node = &term[id];
        let kind = match (node.op, term.constant(id)) {
            (Op::Hedge | Op::Freeze, _) => return Expr::of_term(term, node.arg(0), room),
            (Op::Input, _) => Kind::Value(node.number()),
            (_, Some(constant)) => {
                let lanes = constant.lanes().take(if constant.is_uniform() { 1 } else { usize::MAX });
                Kind::Literal(
                    lanes.map(|lane| lane.map(|bits| to_signed(bits, node.ty.width()) as i64)).collect(),
                )
            }
            (op, None) => {
                let args = node.args().iter().map(|&arg| Expr::of_term(term, arg, room));
                Kind::Apply(op, node.flags, args.collect::<Option<_>>()?)
            }
        };
        Some(Expr { ty: node.ty, kind })
    }

    /// Adds it to `term`. `known` has the nodes so far, and must have each value.
    pub fn write(&self, term: &mut Term, known: &mut FxHashMap<Expr, Id>) -> Id {
        if let Some(&id) = known.get(self) {
            return id;
        }
        let args: Vec<Id> = self.args().iter().map(|arg| arg.write(term, known)).collect();
        let id = match self.kind {
            Kind::Apply(op, flags, _) => term.push(Node::new(op, self.ty, &args).with_flags(flags)),
            _ => term.push_constant(self.constant().expect("only literals are left")),
        };
        known.insert(self.clone(), id);
        id
    }

    pub fn constant(&self) -> Option<Constant> {
        let Kind::Literal(lanes) = &self.kind else { return None };
        Some(Constant::from_lanes(self.ty, lanes.iter().map(|lane| lane.map(|value| value as u128))))
    }

    /// The number, if it is an integer literal that is the same in each lane.
    pub fn number(&self) -> Option<i64> {
        match &self.kind {
            Kind::Literal(lanes) if self.ty.is_int() && lanes.len() == 1 => lanes[0],
            _ => None,
        }
    }

    pub fn op(&self) -> Option<Op> {
        if let Kind::Apply(op, ..) = self.kind { Some(op) } else { None }
    }

    pub fn args(&self) -> &[Expr] {
        if let Kind::Apply(_, _, args) = &self.kind { args } else { &[] }
    }

    /// It and all below it, each before its operands, and as often as it occurs.
    pub fn nodes(&self) -> Vec<&Expr> {
        [self].into_iter().chain(self.args().iter().flat_map(Expr::nodes)).collect()
    }

    /// The distinct nodes that `keep` accepts.
    pub fn parts(&self, keep: impl Fn(&Expr) -> bool) -> Vec<Expr> {
        let mut parts = Vec::new();
        for node in self.nodes() {
            if keep(node) && !parts.contains(node) {
                parts.push(node.clone());
            }
        }
        parts
    }

    pub fn values(&self) -> Vec<Expr> {
        self.parts(|node| matches!(node.kind, Kind::Value(_)))
    }

    /// The distinct operations.
    pub fn applications(&self) -> Vec<Expr> {
        self.parts(|node| node.op().is_some())
    }

    pub fn has_symbol(&self) -> bool {
        matches!(self.kind, Kind::Symbol(_)) || self.args().iter().any(Expr::has_symbol)
    }

    pub fn operations(&self) -> usize {
        self.nodes().iter().filter(|node| node.op().is_some()).count()
    }

    /// With each outermost node that `replace` has something for replaced.
    pub fn replaced(&self, replace: &dyn Fn(&Expr) -> Option<Expr>) -> Expr {
        replace(self).unwrap_or_else(|| self.with_args(|arg| arg.replaced(replace)))
    }

    /// With `change` applied to each node, operands first.
    pub fn mapped(&self, change: &dyn Fn(Expr) -> Expr) -> Expr {
        change(self.with_args(|arg| arg.mapped(change)))
    }

    fn with_args(&self, map: impl Fn(&Expr) -> Expr) -> Expr {
        match &self.kind {
            Kind::Apply(op, flags, args) => {
                Expr { ty: self.ty, kind: Kind::Apply(*op, *flags, args.iter().map(map).collect()) }
            }
            _ => self.clone(),
        }
    }

    pub fn without(mut self, dropped: Flags) -> Expr {
        if let Kind::Apply(_, flags, _) = &mut self.kind {
            *flags -= dropped;
        }
        self
    }

    /// With no flag anywhere in it.
    pub fn plain(&self) -> Expr {
        self.mapped(&|node| node.without(Flags::all()))
    }

    /// What a scalar is at `widths`, given its symbols and values by number.
    pub fn evaluate(&self, widths: &Widths, symbols: &[Cell], values: &[Cell]) -> Cell {
        let ty = widths.of(self.ty);
        let bits = match &self.kind {
            Kind::Value(number) => return values[*number],
            Kind::Symbol(number) => return symbols[*number],
            Kind::Apply(op, flags, args) => {
                let mut cells = [(POISON, ty); 3];
                for (cell, arg) in cells.iter_mut().zip(args) {
                    *cell = (arg.evaluate(widths, symbols, values), widths.of(arg.ty));
                }
                let operand = cells[args.len().min(2) - 1].1;
                return apply_to_cells(
                    &Node::bare(*op, ty).with_flags(*flags),
                    operand,
                    &cells[..args.len()],
                );
            }
            Kind::Literal(lanes) => match lanes[0] {
                Some(value) => value as u128,
                None => return POISON,
            },
            Kind::Word(Word::Top) => u128::from(ty.width()) - 1,
            Kind::Word(Word::Width) => ty.width().into(),
            Kind::Word(Word::IntMin) => int_min(ty.width()),
            Kind::Word(Word::IntMax) => int_max(ty.width()),
            Kind::Word(Word::WidthOf(other)) => widths.of(*other).width().into(),
        };
        bits & low_bits(ty.width())
    }

    /// The literal that an expression of symbols is at `widths`.
    pub fn folded(&self, widths: &Widths, symbols: &[Cell]) -> Expr {
        Expr::int(widths.of(self.ty), self.evaluate(widths, symbols, &[]) as i64)
    }
}
