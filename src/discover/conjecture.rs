//! One rewrite, cut down to the part of its region that it needs.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::expr::{Expr, Kind};
use crate::extract::Solution;
use crate::ir::{Flags, Id, Node, Op, Term, Type};
use crate::prove::{Candidate, Prover, Refinement, SolverError, examine};
use crate::region::{Input, Problem, Role};

/// A region that has more nodes as a tree is left alone.
const LARGEST_TREE: usize = 300;
/// The solver's resource units for one step of cutting down.
const SOLVER_LIMIT: u64 = 1_200_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Conjecture {
    pub left: Expr,
    pub right: Expr,
    /// Conditions on the values.
    pub given: Vec<Expr>,
    /// The values that may not be poison.
    pub defined: Vec<Expr>,
}

impl Conjecture {
    /// The smallest conjecture that was found to cover `solution`.
    pub fn cut_from(
        problem: &Problem,
        solution: &Solution,
        prover: &mut Prover<'_>,
    ) -> Result<Option<Conjecture>, SolverError> {
        let (term, root) = solution.inlined(problem);
        let [left, right] = [problem.root, root].map(|id| Expr::of_term(&term, id, &mut { LARGEST_TREE }));
        let Some((left, right)) = left.zip(right) else { return Ok(None) };
        let whole = Conjecture { defined: left.values(), left, right, given: Vec::new() };
        let mut cutter = Cutter { best: whole.as_scalars(), prover };
        if !cutter.accept(cutter.best.clone())? {
            return Ok(None);
        }
        cutter.run()?;
        // What moved lanes may have been cut away.
        if cutter.best.as_scalars() != cutter.best && cutter.accept(cutter.best.as_scalars())? {
            cutter.run()?;
        }
        Ok(Some(cutter.best.renumbered()).filter(|best| best.left.op().is_some() && best.left != best.right))
    }

    /// With a property in place of each operation that is there only to provide it.
    pub fn with_properties(&self, prover: &mut Prover<'_>) -> Result<Conjecture, SolverError> {
        let mut cutter = Cutter { best: self.clone(), prover };
        let parts = self.left.parts(|part| part.op().is_some() && part.ty.is_int() && !part.ty.is_bool());
        for part in parts.iter().skip(1) {
            let (value, abstracted) = cutter.best.abstracted(part);
            for (property, condition) in properties(part).into_iter().zip(properties(&value)) {
                let always = Conjecture {
                    right: Expr::int(property.ty, 1),
                    left: property,
                    given: vec![],
                    defined: vec![],
                };
                let given = abstracted.given.iter().cloned().chain([condition]).collect();
                if cutter.best.left.nodes().contains(&part) && always.holds(cutter.prover)? {
                    cutter.accept(Conjecture { given, ..abstracted.clone() })?;
                }
            }
        }
        Ok(cutter.best.renumbered())
    }

    pub fn map(&self, map: impl Fn(&Expr) -> Expr) -> Conjecture {
        let all = |exprs: &[Expr]| exprs.iter().map(&map).collect();
        Conjecture {
            left: map(&self.left),
            right: map(&self.right),
            given: all(&self.given),
            defined: all(&self.defined),
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = &Expr> {
        self.left.nodes().into_iter().chain(self.right.nodes())
    }

    pub fn is_lanewise(&self) -> bool {
        self.nodes().all(|node| node.op().is_none_or(Op::is_lanewise))
    }

    /// The types that could have other widths, narrowest first.
    pub fn open_types(&self) -> Vec<Type> {
        let types: BTreeSet<Type> = self.nodes().map(|node| node.ty).filter(|ty| !ty.is_bool()).collect();
        types.into_iter().collect()
    }

    /// A rule holds for any number of lanes, so one lane can stand for all.
    fn as_scalars(&self) -> Conjecture {
        let scalar = |mut node: Expr| {
            if let Kind::Literal(lanes) = &mut node.kind {
                *lanes = vec![lanes.iter().find_map(|&lane| lane)];
            }
            Expr { ty: node.ty.scalar(), ..node }
        };
        if self.is_lanewise() { self.map(|side| side.mapped(&scalar)) } else { self.clone() }
    }

    /// With the values numbered as they come.
    fn renumbered(&self) -> Conjecture {
        let values = self.left.values();
        let renumber = |node: &Expr| {
            values
                .iter()
                .position(|value| value == node)
                .map(|number| Expr { ty: node.ty, kind: Kind::Value(number) })
        };
        let defined = values.iter().filter(|value| self.defined.contains(value)).cloned().collect();
        Conjecture { defined, ..self.clone() }.map(|side| side.replaced(&renumber))
    }

    /// A new value, and this with it in place of `part`.
    fn abstracted(&self, part: &Expr) -> (Expr, Conjecture) {
        let number = |node: &Expr| if let Kind::Value(number) = node.kind { number + 1 } else { 0 };
        let known = self.nodes().chain(&self.defined).map(number).max().unwrap_or(0);
        let value = Expr { ty: part.ty, kind: Kind::Value(known) };
        let abstracted = self.map(|side| side.replaced(&|node| (node == part).then(|| value.clone())));
        (value, abstracted)
    }

    /// `side` as a problem in which all operations are the root's own, with the node of each value.
    fn pose(&self, side: &Expr, may_be_poison: bool) -> (Problem, FxHashMap<Expr, Id>) {
        let (mut problem, mut known) = (Problem::default(), FxHashMap::default());
        for value in self.left.values() {
            let mut id = problem.term.push(Node::input(value.ty, problem.inputs.len()));
            problem.inputs.push(Input { well_defined: true, ..Input::default() });
            // A rule has to reckon with poison, but not with undef.
            if may_be_poison && !self.defined.contains(&value) {
                id = problem.term.push(Node::hedge(value.ty, id, id.into()));
            }
            known.insert(value, id);
        }
        problem.root = side.write(&mut problem.term, &mut known);
        problem.facts =
            self.given.iter().map(|given| (given.write(&mut problem.term, &mut known), true)).collect();
        let role = |node: &Node| if node.args().is_empty() { Role::Shared } else { Role::Owned };
        problem.roles = problem.term.nodes().iter().map(role).collect();
        (problem, known)
    }

    /// The left side and the right one.
    pub fn problems(&self) -> [Problem; 2] {
        [&self.left, &self.right].map(|side| self.pose(side, false).0)
    }

    fn holds(&self, prover: &mut Prover<'_>) -> Result<bool, SolverError> {
        let values = self.left.values();
        if !self.given.iter().chain([&self.right]).flat_map(Expr::values).all(|value| values.contains(&value))
        {
            return Ok(false);
        }
        let ((problem, nodes), mut term) = (self.pose(&self.left, true), Term::default());
        let kept = |value: Expr| {
            let id = term.push(Node::input(value.ty, nodes[&value].into()));
            (value, id)
        };
        let mut known = self.right.values().into_iter().map(kept).collect();
        self.right.write(&mut term, &mut known);
        let candidate = Candidate { term, ..Candidate::default() };
        Ok(matches!(examine(&problem, &candidate, prover, SOLVER_LIMIT)?, Refinement::Holds))
    }
}

/// What the analyses can tell of a value, weakest first.
fn properties(value: &Expr) -> [Expr; 5] {
    let [zero, one] = [0, 1].map(|number| Expr::int(value.ty, number));
    let (ones, lowest) = (Expr::apply(Op::Ctpop, [value]), Expr::apply(Op::And, [value, &one]));
    let comparisons = [
        (Op::Ne, [value, &zero]),
        (Op::Sle, [&zero, value]),
        (Op::Ne, [&lowest, &zero]),
        (Op::Ule, [&ones, &one]),
        (Op::Eq, [&ones, &one]),
    ];
    comparisons.map(|(op, args)| Expr::apply(op, args))
}

/// Makes a conjecture smaller by each step that the solver still proves.
struct Cutter<'p, 's> {
    best: Conjecture,
    prover: &'p mut Prover<'s>,
}

impl Cutter<'_, '_> {
    fn accept(&mut self, smaller: Conjecture) -> Result<bool, SolverError> {
        let holds = smaller.holds(self.prover)?;
        if holds {
            self.best = smaller;
        }
        Ok(holds)
    }

    fn run(&mut self) -> Result<(), SolverError> {
        self.drop_context()?;
        self.drop_flags()?;
        let immediates: Vec<Expr> =
            self.best.nodes().filter_map(|node| Some(node.args()[node.op()?.immediate()?].clone())).collect();
        let is_open = |part: &Expr| !matches!(part.kind, Kind::Value(_)) && !immediates.contains(part);
        for part in self.best.left.parts(is_open).into_iter().skip(1) {
            if self.best.left.nodes().contains(&&part) {
                let (value, mut abstracted) = self.best.abstracted(&part);
                abstracted.defined.push(value);
                self.accept(abstracted)?;
            }
        }
        self.drop_context()?;
        self.drop_flags()?;
        if !self.accept(Conjecture { defined: Vec::new(), ..self.best.clone() })? {
            for value in self.best.left.values() {
                let defined = self.best.defined.iter().filter(|&other| *other != value).cloned().collect();
                self.accept(Conjecture { defined, ..self.best.clone() })?;
            }
        }
        Ok(())
    }

    /// Takes off the operations that both sides have on top, as far as what is below holds alone.
    fn drop_context(&mut self) -> Result<(), SolverError> {
        let (mut left, mut right) = (self.best.left.clone(), self.best.right.clone());
        while left.op().is_some() && left.op() == right.op() {
            let mut pairs = left.args().iter().zip(right.args()).filter(|(a, b)| a.plain() != b.plain());
            let Some((a, b)) = pairs.next().filter(|(a, b)| a.ty == b.ty) else { break };
            (left, right) = (a.clone(), b.clone());
            let below = Conjecture { left: left.clone(), right: right.clone(), ..self.best.clone() };
            if right.operations() <= left.operations() {
                self.accept(below)?;
            }
        }
        Ok(())
    }

    /// Those of the right side that the left does not have too, and then each that is not needed.
    fn drop_flags(&mut self) -> Result<(), SolverError> {
        let plain = self.best.map(Expr::plain);
        if plain == self.best || self.accept(plain)? {
            return Ok(());
        }
        self.accept(Conjecture { right: self.best.right.plain(), ..self.best.clone() })?;
        // Users come first, so that each part is still there when its turn comes.
        let mut parts = self.best.left.applications();
        parts.sort_by_key(|part| std::cmp::Reverse(part.operations()));
        for mut part in parts {
            let Kind::Apply(_, flags, _) = part.kind else { continue };
            for flag in flags.iter() {
                let weaker =
                    part.clone().without(if flag == Flags::NUSW { flag | Flags::INBOUNDS } else { flag });
                if self.accept(
                    self.best.map(|side| side.replaced(&|node| (*node == part).then(|| weaker.clone()))),
                )? {
                    part = weaker;
                }
            }
        }
        Ok(())
    }
}
