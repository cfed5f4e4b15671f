//! What holds of each value wherever it is used. This is how a region learns of what lies past its edge.

use smallvec::SmallVec;

use super::conditions::{Conditions, Edge, Test};
use super::fact_table::FactTable;
use super::induction::{Mentions, Relation};
use super::liveness::{live_values, spread};
use super::{Flow, Input};
use crate::analysis::{self, Facts, Known, implied};
use crate::engine::{Budget, Scope};
use crate::ir::function::{BlockId, Function, Phi};
use crate::ir::{Id, Node, Op, Type};

/// How often a guess about a loop's phi is weakened before it is given up.
const MAX_GUESSES: usize = 6;
/// How many operations back from an incoming value, or down from a condition, are looked into.
const DEPTH: usize = 3;
/// A phi with more incoming values is not looked into.
pub(super) const MAX_INCOMING: usize = 8;

pub struct Survey<'a> {
    pub function: &'a Function,
    /// Whether it has facts.
    pub(super) is_thorough: bool,
    pub flow: Flow,
    pub conditions: Conditions,
    /// For each value, and after those for the offsets in `sums`.
    facts: FactTable,
    /// Phis that the prover sees as their start plus an offset, in order.
    sums: Vec<(Id, Node)>,
    pub(super) is_live: Vec<bool>,
    /// In the order of their phis.
    pub(super) relations: Vec<Relation>,
    /// The values that relations may help to simplify.
    pub questions: Vec<Id>,
}

impl implied::Graph for Survey<'_> {
    fn nodes(&self, value: Id) -> impl Iterator<Item = Node> {
        let sum = self.sums.binary_search_by_key(&value, |sum| sum.0).ok().map(|place| self.sums[place].1);
        sum.or(self.function.values.nodes().get(usize::from(value)).copied()).into_iter()
    }

    fn facts(&self, value: Id) -> &Facts {
        self.facts.of(value)
    }

    fn ty(&self, value: Id) -> Type {
        let node = self.function.values.nodes().get(usize::from(value));
        node.map_or(Type::int(self.facts_of(value).width()), |node| node.ty)
    }
}

impl<'a> Survey<'a> {
    /// At the scope of leads it has no facts, and [`Survey::summary`] gives only what is declared.
    pub fn new(function: &'a Function, budget: &Budget) -> Survey<'a> {
        let flow = Flow::new(&function.blocks);
        let conditions = Conditions::new(function, &flow);
        let is_thorough = budget.scope != Scope::Leads;
        let facts = if is_thorough { FactTable::new(function) } else { FactTable::default() };
        let is_live = live_values(function);
        let mut survey = Survey {
            function,
            is_thorough,
            is_live,
            flow,
            conditions,
            facts,
            sums: vec![],
            relations: vec![],
            questions: vec![],
        };
        if is_thorough {
            survey.infer(budget.proof_steps);
        }
        survey
    }

    /// Carries facts through operations and phis. `proof_steps` is the budget for each step of an induction.
    fn infer(&mut self, proof_steps: usize) {
        let function = self.function;
        // What a settled block computes matters only to the blocks that are not.
        let open = function.values.iter().map(|(id, node)| !function.is_settled(id) && node.op != Op::Const);
        let is_wanted = spread(function, open.collect());
        let (mentions, mut phis) = (Mentions::new(function, &self.is_live), function.phis.iter().peekable());
        for (id, node) in function.values.iter() {
            let phi = phis.next_if(|phi| phi.value == id);
            if !is_wanted[usize::from(id)] {
                continue;
            }
            if !node.args().is_empty() && self.is_worth_a_look(node) {
                let facts = self.forward(node, |arg| self.facts_of(arg));
                self.learn(id, &facts);
            } else if let Some(phi) = phi.filter(|phi| (1..=MAX_INCOMING).contains(&phi.incoming.len())) {
                self.study(phi);
                self.relate(phi, mentions.of(id), proof_steps);
            }
        }
    }

    /// Leaves out the commonest operations that give next to nothing.
    fn is_worth_a_look(&self, node: &Node) -> bool {
        let is_vague = |&arg: &Id| self.facts_of(arg).is_nearly_unknown();
        match node.op {
            Op::Add | Op::Sub | Op::Xor => !node.args().iter().any(is_vague),
            _ => !node.ty.is_bool(),
        }
    }

    pub fn facts_of(&self, value: Id) -> &Facts {
        self.facts.of(value)
    }

    /// What a region is told of an input. Petty bounds would only make equal problems differ.
    pub fn summary(&self, value: Id) -> Input {
        if !self.is_thorough {
            return Input::declared(self.function, value);
        }
        let (facts, info) = (self.facts_of(value), self.function.info(value));
        if facts.is_unknown() {
            Input { well_defined: info.well_defined, ..Input::default() }
        } else if facts.is_nearly_unknown() && !info.has_range {
            let ty = self.function.values[value].ty;
            Input::new(info.well_defined, &Facts::nonzero_if(ty, facts.is_nonzero()))
        } else {
            Input::new(info.well_defined, facts)
        }
    }

    pub(super) fn learn(&mut self, value: Id, facts: &Facts) {
        self.facts.set(value, self.facts.of(value).and(facts));
    }

    /// Lets the prover see that `phi` stays in step with its start, if it does.
    pub(super) fn spell_out(&mut self, phi: &'a Phi) {
        if let Some((mut sum, offset)) = self.as_offset(phi) {
            sum.args_mut()[1] = self.facts.push(offset);
            self.sums.push((phi.value, sum));
        }
    }

    pub(super) fn block_of(&self, phi: &Phi) -> BlockId {
        self.function.info(phi.value).block
    }

    fn operands<'f>(&'f self, node: &Node, facts: impl Fn(Id) -> &'f Facts) -> SmallVec<[Known<'f>; 3]> {
        let values = &self.function.values;
        let known =
            |&arg: &Id| Known { ty: values[arg].ty, facts: facts(arg), constant: values.constant(arg) };
        node.args().iter().map(known).collect()
    }

    fn forward<'f>(&'f self, node: &Node, facts: impl Fn(Id) -> &'f Facts) -> Facts {
        analysis::forward(node.op, node.flags, node.ty, &self.operands(node, facts))
    }

    /// Each edge into the block of `phi`, with the value that comes along it.
    pub(super) fn incoming(&self, phi: &'a Phi) -> impl Iterator<Item = (Edge, Id)> + use<'a> {
        let to = self.block_of(phi);
        phi.incoming.iter().map(move |&(from, value)| (Edge { from, to }, value))
    }

    pub(super) fn is_back_edge(&self, edge: Edge) -> bool {
        self.flow.dominates(edge.to, edge.from)
    }

    /// Guesses that what holds on entry holds always, and weakens the guess until the loop keeps it.
    fn study(&mut self, phi: &'a Phi) {
        let ty = self.function.values[phi.value].ty;
        let entry = self.arriving(phi, false, 1);
        let mut guess = entry;
        for _ in 0..MAX_GUESSES {
            if guess.is_unknown() {
                break;
            }
            self.facts.set(phi.value, guess);
            let outcome = entry.join(&self.arriving(phi, true, DEPTH));
            if guess.join(&outcome) == guess {
                self.facts.set(phi.value, outcome);
                return;
            }
            guess = guess.widened(&outcome);
        }
        self.facts.set(phi.value, Facts::unknown(ty));
    }

    /// What holds of all that reaches `phi` along back edges, or along the others.
    fn arriving(&self, phi: &'a Phi, goes_back: bool, depth: usize) -> Facts {
        let mut all = Facts::empty(self.function.values[phi.value].ty);
        for (edge, value) in self.incoming(phi).filter(|&(edge, _)| self.is_back_edge(edge) == goes_back) {
            all = all.join(&self.along(edge, value, phi.value, depth));
            if all.is_unknown() {
                break;
            }
        }
        all
    }

    /// What holds of `value` when `edge` is taken. The values after `surveyed` have had no turn yet.
    pub(super) fn along(&self, edge: Edge, value: Id, surveyed: Id, depth: usize) -> Facts {
        let (node, mut facts) = (&self.function.values[value], *self.facts_of(value));
        if node.op == Op::Const {
            return facts;
        }
        if depth > 0 && !node.args().is_empty() {
            let args: SmallVec<[_; 3]> =
                node.args().iter().map(|&arg| (arg, self.along(edge, arg, surveyed, depth - 1))).collect();
            let of =
                |value| args.iter().find(|arg| arg.0 == value).map_or(self.facts_of(value), |arg| &arg.1);
            facts.meet(&self.forward(node, of));
        } else if let Some(phi) = (depth > 0 && value > surveyed).then(|| self.function.phi(value)).flatten()
            && phi.incoming.len() == 2
            && self.incoming(phi).all(|(edge, _)| !self.is_back_edge(edge))
        {
            let arms = self.incoming(phi).map(|(edge, value)| self.along(edge, value, surveyed, depth - 1));
            facts.meet(&arms.fold(Facts::empty(node.ty), |all, arm| all.join(&arm)));
        }
        for condition in self.conditions.along(edge, value, self.function, &self.flow) {
            let ty = self.function.values[condition.value].ty;
            let known = match (condition.test, condition.holds) {
                (Test::Itself, holds) => Facts::in_range(ty, holds.into(), holds.into()),
                (Test::Equals(bits), true) => Facts::in_range(ty, bits, bits),
                (Test::Equals(bits), false) => {
                    Facts::in_range(ty, bits.wrapping_add(1), bits.wrapping_sub(1))
                }
                (Test::Compares(..), _) => continue,
            };
            self.pass_down(condition.value, &known, (value, &mut facts), DEPTH);
        }
        facts
    }

    /// Adds to the facts of `target` what follows from `value` having `known` and not being poison.
    fn pass_down(&self, value: Id, known: &Facts, (target, facts): (Id, &mut Facts), depth: usize) {
        if value == target {
            facts.meet(known);
            return;
        }
        let (node, so_far) = (&self.function.values[value], *facts);
        if depth == 0 || known.is_unknown() || node.is_loose() {
            return;
        }
        let args = self.operands(node, |arg| if arg == target { &so_far } else { self.facts_of(arg) });
        for (position, &arg) in node.args().iter().enumerate() {
            if arg == target || arg > target && !self.function.values[arg].args().is_empty() {
                let known = analysis::backward(node.op, node.flags, node.ty, known, &args, position);
                self.pass_down(arg, &known, (target, facts), depth - 1);
            }
        }
    }
}
