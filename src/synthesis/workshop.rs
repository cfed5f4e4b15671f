//! Builds terms over a problem's values, each with its price and its column.

use std::rc::Rc;

use super::column::{Column, POISON};
use super::samples::Sample;
use crate::cost::{Cost, CostModel, Operation, Place};
use crate::extract::{Choices, Divisions, Extraction, Source};
use crate::ir::{Constant, Flags, Id, Node, Op, Term, Type};
use crate::region::{Problem, Role};

/// A term. Clones are cheap.
#[derive(Clone)]
pub struct Piece {
    pub choice: Id,
    /// With that of the problem's instructions that it keeps alive.
    pub cost: i64,
    pub column: Rc<Column>,
}

impl Piece {
    pub fn ty(&self) -> Type {
        self.column.ty
    }
}

/// What the root costs as it stands.
pub fn root_cost(problem: &Problem, costs: &dyn CostModel) -> Cost {
    Choices::new(problem, costs, &[], Extraction::Dag).exact_cost(problem.root)
}

/// What an addition costs. Nothing but a cast is taken to cost less.
pub fn unit_cost(costs: &dyn CostModel, place: Place) -> i64 {
    let mut term = Term::default();
    let input = term.push(Node::input(Type::int(32), 0));
    let sum = term.push(Node::new(Op::Add, Type::int(32), &[input, input]));
    costs
        .cost(&Operation::in_term(&term, sum, Place { in_loop: place.in_loop, ..Place::default() }))
        .max(1)
        .into()
}

pub struct Workshop<'a> {
    pub problem: &'a Problem,
    pub choices: Choices<'a>,
    divisions: Divisions<'a>,
    pub unit: i64,
    /// The least that a cast costs.
    pub cast: i64,
    pub rows: usize,
    /// For each node of the problem.
    pub columns: Vec<Rc<Column>>,
    /// For each node that a term can use.
    pub nodes: Vec<Option<Piece>>,
    /// The cells that have been computed or compared.
    pub steps: usize,
}

impl<'a> Workshop<'a> {
    pub fn new(problem: &'a Problem, costs: &'a dyn CostModel, samples: &[&Sample]) -> Workshop<'a> {
        let column = |(id, node): (Id, &Node)| {
            Rc::new(Column::of(node.ty, samples.iter().map(|sample| &sample[usize::from(id)])))
        };
        let unit = unit_cost(costs, problem.place);
        let mut shop = Workshop {
            problem,
            choices: Choices::new(problem, costs, &[], Extraction::Dag),
            divisions: Divisions::new(problem),
            unit,
            cast: if costs.counts_ir() { unit } else { 0 },
            rows: samples.len(),
            columns: problem.term.iter().map(column).collect(),
            nodes: Vec::new(),
            steps: 0,
        };
        for (id, &node) in problem.term.iter() {
            let args: Option<Vec<Piece>> = node.args().iter().map(|&arg| shop.node(arg).cloned()).collect();
            let column = shop.columns[usize::from(id)].clone();
            let piece = args.filter(|_| id != problem.root).and_then(|args| match problem.role(id) {
                Role::Part => shop.finish(node, &args.iter().collect::<Vec<_>>(), column),
                _ => Some(Piece { choice: id, cost: shop.choices[id].rank.cost, column }),
            });
            shop.nodes.push(piece);
        }
        shop
    }

    pub fn node(&self, id: Id) -> Option<&Piece> {
        self.nodes[usize::from(id)].as_ref()
    }

    pub fn constant(&mut self, constant: Constant) -> Piece {
        let column = Rc::new(Column::constant(&constant, self.rows));
        Piece { choice: self.choices.push_constant(constant), cost: 0, column }
    }

    pub fn splat(&mut self, ty: Type, bits: u128) -> Piece {
        self.constant(Constant::splat(ty, bits))
    }

    pub fn column(&mut self, node: &Node, args: &[&Column]) -> Column {
        self.steps += self.rows * node.ty.lane_count().max(args[0].ty.lane_count());
        Column::apply(node, args, self.problem.endian)
    }

    /// `node`'s operation on `args`, unless it might trap.
    pub fn build(&mut self, node: Node, args: &[&Piece]) -> Option<Piece> {
        let column = self.column(&node, &args.iter().map(|arg| &*arg.column).collect::<Vec<_>>());
        self.finish(node, args, Rc::new(column))
    }

    /// The same, with the column known.
    pub fn finish(&mut self, mut node: Node, args: &[&Piece], column: Rc<Column>) -> Option<Piece> {
        if node.op == Op::Hedge {
            return Some(args[0].clone());
        }
        node.args_mut().iter_mut().zip(args).for_each(|(slot, arg)| *slot = arg.choice);
        if node.op.can_trap() && !self.divisions.is_safe(&node, &self.choices) {
            return None;
        }
        let priced =
            self.choices.priced(node, Source::Fresh { member: Id::default(), proven: Flags::NONE }, false);
        Some(Piece { cost: priced.rank.cost, choice: self.choices.push(priced), column })
    }

    /// Copies without flags of the nodes that are poison in some row.
    pub fn plain_copies(&mut self) -> Vec<Piece> {
        let (mut plain, mut copies) = (self.nodes.clone(), Vec::new());
        for (id, node) in self.problem.term.iter().filter(|(_, node)| !node.args().is_empty()) {
            if self.node(id).is_some_and(|piece| piece.column.cells.contains(&POISON)) {
                let args: Option<Vec<_>> =
                    node.args().iter().map(|&arg| plain[usize::from(arg)].as_ref()).collect();
                let copy = args.and_then(|args| self.build(node.with_flags(Flags::NONE), &args));
                copies.extend(copy.clone());
                plain[usize::from(id)] = copy;
            }
        }
        copies
    }

    /// Carries a new value of node `inner` up to the root. `apply` makes each node above it anew.
    fn carry<T: Clone>(
        &mut self,
        (inner, new): (Id, T),
        old: impl Fn(&Self, Id) -> Option<T>,
        apply: impl Fn(&mut Self, Node, &[T]) -> Option<T>,
    ) -> Option<T> {
        let mut changed = vec![(inner, new)];
        let above =
            self.problem.term.iter().take(usize::from(self.problem.root) + 1).skip(usize::from(inner) + 1);
        for (id, &node) in above {
            let new = |arg: Id| changed.iter().find(|(id, _)| *id == arg).map(|(_, new)| new.clone());
            if node.args().iter().any(|&arg| new(arg).is_some()) {
                let args: Vec<T> = node
                    .args()
                    .iter()
                    .map(|&arg| new(arg).or_else(|| old(self, arg)))
                    .collect::<Option<_>>()?;
                changed.push((id, apply(self, node, &args)?));
            }
        }
        changed.pop().filter(|&(id, _)| id == self.problem.root).map(|(_, root)| root)
    }

    /// The root's column, were `column` that of `inner` and the flags above it gone.
    pub fn root_column_with(&mut self, inner: Id, column: Rc<Column>) -> Option<Rc<Column>> {
        let old = |shop: &Self, id: Id| Some(shop.columns[usize::from(id)].clone());
        self.carry((inner, column), old, |shop, node, args| match node.op {
            Op::Hedge => Some(args[0].clone()),
            _ => {
                let args: Vec<&Column> = args.iter().map(|arg| &**arg).collect();
                Some(Rc::new(shop.column(&node.with_flags(Flags::NONE), &args)))
            }
        })
    }

    /// The root with `piece` in place of `inner`. What lies between them keeps its flags among `flags`.
    pub fn root_with(&mut self, inner: Id, piece: Piece, flags: Flags) -> Option<Piece> {
        let old = |shop: &Self, id| shop.node(id).cloned();
        self.carry((inner, piece), old, |shop, node, args| match node.op {
            Op::Hedge => Some(args[0].clone()),
            _ => shop.build(node.with_flags(node.flags & flags), &args.iter().collect::<Vec<_>>()),
        })
    }
}
