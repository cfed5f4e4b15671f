//! One network: what it computes, and the cheapest sequence that computes the same.

use super::alternatives::{Alternatives, Selection};
use super::bytes::{self, Byte, Bytes, FULL, HALF};
use super::catalog::Catalog;
use super::choices::Chooser;
use super::graph::Ends;
use super::listing::Bill;
use super::network::Network;
use super::prices::Prices;
use super::recipe::Way;
use super::spell::{Spelled, spell};
use crate::Change;
use crate::cost::{Cost, Permute, UNIT};
use crate::ir::function::{Edit, Function, Replacement};
use crate::ir::{Id, Op, Term, Type};

/// A smaller saving is within what the model of `llc` gets wrong.
const LEAST_SAVING: Cost = UNIT / 5;
/// A busy loop seldom waits for one permute, and may be too short to repay a constant.
const LEAST_SAVING_IN_LOOP: Cost = UNIT * 2 / 3;
/// With fewer sources to a result, LLVM's own search for x86-64 does as well as stages of `zip`.
const TRANSPOSED_ROWS: usize = 4;

pub struct Traced<'f> {
    function: &'f Function,
    pub network: Network,
    /// The bytes of each leaf.
    leaves: Vec<Bytes>,
    /// The size of each register of the leaves.
    sizes: Vec<usize>,
    /// The bytes of each result.
    pub goals: Vec<Bytes>,
}

impl<'f> Traced<'f> {
    pub fn new(network: Network, function: &'f Function) -> Traced<'f> {
        let (leaves, sizes) = network.sources(function);
        let goals = network.graph.trace(&leaves, function.endian);
        Traced { function, network, leaves, sizes, goals }
    }

    /// A change for each root, if there is a cheaper sequence.
    pub fn improve(&self, prices: Prices<'_>, catalog: &Catalog) -> Option<Vec<Change>> {
        let registers: Vec<&[Byte]> = self.goals.iter().flat_map(|goal| goal.chunks(FULL)).collect();
        let Ends { is_returned, home, .. } = self.network.ends;
        let home = home.and_then(|leaf| self.leaves[leaf][0].register());
        let chooser = Chooser { catalog, prices: &prices, sizes: &self.sizes, is_returned, home };
        let (before, after, best) = match prices.machine.target.has_neon() {
            true => self.cheapest(&chooser, &registers)?,
            false => self.transposed(&chooser, &registers)?,
        };
        let share = |cost: Cost| cost / self.network.roots.len() as Cost;
        let change = |(&root, &result): (&Id, &Id)| {
            let needed = best.graph.term.cone([result]);
            let names = best
                .names
                .iter()
                .filter(|(id, _)| needed[usize::from(*id)])
                .map(|(_, name)| name.to_string());
            let edit = self.edit(root, &best.graph.term, &needed);
            Change::new(edit, share(before), share(after)).made_by(names)
        };
        Some(self.network.roots.iter().zip(&best.graph.results).map(change).collect())
    }

    /// Whether the network is one instruction for each register, which can hardly be bettered.
    fn is_minimal(&self, old: &Bill, prices: &Prices<'_>, registers: &[&[Byte]]) -> bool {
        // Where nothing hides them, ARMv7's moves and its slow instructions with two results count.
        let is_exposed = prices.is_arm() && (self.network.ends.is_returned || prices.is_alone());
        let is_slow =
            old.moves > 0 || old.permutes.iter().any(|&(permute, _)| prices.has_two_results(permute));
        let changed = registers.iter().filter(|goal| !bytes::is_run(goal, 0)).count();
        old.permutes.len() <= changed && !(is_exposed && is_slow)
    }

    /// The costs before and after, and the sequence.
    fn cheapest<'c>(
        &self,
        chooser: &Chooser<'c, '_>,
        registers: &[&[Byte]],
    ) -> Option<(Cost, Cost, Spelled<'c>)> {
        let (Network { graph, ends, .. }, prices) = (&self.network, *chooser.prices);
        let old = graph.bill(prices, ends);
        if self.is_minimal(&old, &prices, registers) {
            return None;
        }
        // LLVM often takes apart what is put together from halves, along with the code that uses it.
        let joins =
            !prices.is_arm() && self.sizes.contains(&HALF) && registers.iter().any(|goal| goal.len() == FULL);
        if joins && old.permutes.iter().all(|&(permute, _)| permute != Permute::LoadConstant) {
            return None;
        }
        let apart = registers.iter().map(|goal| chooser.alternatives(goal)).collect();
        let (after, (new, best)) = self.extract([Some(apart), chooser.in_stages(registers)], |spelled| {
            let bill = spelled.graph.bill(prices, ends);
            (prices.weigh(bill.price), bill)
        })?;
        let is_busy = prices.place.in_loop && !prices.is_alone();
        let before = prices.weigh(old.price);
        // Most copies are guesses, and a guess is no reason to write the same instructions again.
        let is_new = new.permutes != old.permutes || prices.is_arm() && ends.is_returned;
        let pays = after + if is_busy { LEAST_SAVING_IN_LOOP } else { LEAST_SAVING } <= before;
        (pays && is_new).then_some((before, after, best))
    }

    /// On x86-64, where `zip` is `punpck`, costs are counts of instructions.
    fn transposed<'c>(
        &self,
        chooser: &Chooser<'c, '_>,
        registers: &[&[Byte]],
    ) -> Option<(Cost, Cost, Spelled<'c>)> {
        let is_transposed = self.leaves.iter().chain(&self.goals).all(|value| value.len() == FULL)
            && registers.iter().all(|goal| bytes::registers(goal).len() >= TRANSPOSED_ROWS);
        let ways = is_transposed.then(|| chooser.in_stages(registers))?;
        let (after, ((), best)) = self.extract([ways], |spelled| (spelled.names.len() as Cost * UNIT, ()))?;
        let old =
            self.network.graph.term.nodes().iter().filter(|node| matches!(node.op, Op::Shuffle | Op::Insert));
        let before = old.count() as Cost * UNIT;
        (after < before).then_some((before, after, best))
    }

    /// The cheapest sequence that passes the checks. Each of `plans` has a way for each register.
    fn extract<'c, T>(
        &self,
        plans: impl IntoIterator<Item = Option<Vec<Way<'c>>>>,
        price: impl Fn(&Spelled<'c>) -> (Cost, T),
    ) -> Option<(Cost, (T, Spelled<'c>))> {
        let types = |ids: &[Id]| ids.iter().map(|&id| self.function.values[id].ty).collect::<Vec<Type>>();
        let (leaves, results) = (types(&self.network.leaves), types(&self.network.roots));
        let mut alternatives = Alternatives::default();
        let add = |ways: Vec<Way<'c>>| ways.iter().map(|way| alternatives.add(way)).collect();
        let roots: Vec<Vec<Id>> = plans.into_iter().flatten().map(add).collect();
        alternatives.extract(&roots, |selection: &Selection<'_, 'c>, limit| {
            let spelled = spell(&leaves, &results, selection);
            let (cost, detail) = price(&spelled);
            let is_better = cost < limit && self.is_refined_by(&spelled) && self.is_ready_in_time(&spelled);
            is_better.then_some((cost, (detail, spelled)))
        })
    }

    /// The check of each byte. It holds for well-defined leaves, so [`Traced::edit`] freezes the others.
    fn is_refined_by(&self, spelled: &Spelled<'_>) -> bool {
        let results = spelled.graph.trace(&self.leaves, self.function.endian);
        let refines = |(old, new): (&Byte, &Byte)| *old == Byte::Any || old == new;
        self.goals
            .iter()
            .zip(&results)
            .all(|(old, new)| old.len() == new.len() && old.iter().zip(new).all(refines))
    }

    /// Whether each result reads only leaves that come before it. A shared step may read more than it needs.
    fn is_ready_in_time(&self, spelled: &Spelled<'_>) -> bool {
        let mut latest: Vec<Option<Id>> = Vec::new();
        for node in spelled.graph.term.nodes() {
            let own = (node.op == Op::Input).then(|| self.network.leaves[node.number()]);
            latest.push(node.args().iter().map(|&arg| latest[usize::from(arg)]).fold(own, Option::max));
        }
        let mut results = spelled.graph.results.iter().zip(&self.network.roots);
        results.all(|(&result, &root)| latest[usize::from(result)] < Some(root))
    }

    /// Replaces `root` with the `needed` nodes of `whole`.
    fn edit(&self, root: Id, whole: &Term, needed: &[bool]) -> Edit {
        let (mut term, mut frozen, mut copies) =
            (Term::default(), Vec::new(), vec![Id::default(); whole.len()]);
        for (id, node) in whole.iter().filter(|&(id, _)| needed[usize::from(id)]) {
            copies[usize::from(id)] = if node.op == Op::Input {
                let leaf = self.network.leaves[node.number()];
                frozen.extend(Some(leaf).filter(|&leaf| !self.function.info(leaf).well_defined));
                term.push(node.with_number(leaf.into()))
            } else {
                term.push_copy(whole, id, |arg| copies[usize::from(arg)])
            };
        }
        Edit { root, replacement: Replacement::Term(term), frozen, rewired: Vec::new() }
    }
}
