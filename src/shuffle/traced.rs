//! One network: what it computes, and the cheapest sequence that computes the same.

use super::alternatives::{Alternatives, Selection};
use super::bytes::{self, Byte, Bytes, FULL, HALF};
use super::catalog::Catalog;
use super::choices::Chooser;
use super::graph::{Ends, Graph};
use super::listing::Bill;
use super::prices::Prices;
use super::recipe::Way;
use super::sequence::{Request, Sequence};
use super::spell::{Spelled, spell};
use crate::cost::{Cost, Permute, UNIT};
use crate::ir::{Endian, Id, Op, Type};

/// A smaller saving is within what the model of `llc` gets wrong.
const LEAST_SAVING: Cost = UNIT / 5;
/// A busy loop seldom waits for one permute, and may be too short to repay a constant.
const LEAST_SAVING_IN_LOOP: Cost = UNIT * 2 / 3;
/// With fewer sources to a result, LLVM's own search for x86-64 does as well as stages of `zip`.
const TRANSPOSED_ROWS: usize = 4;

struct Traced<'r> {
    graph: &'r Graph,
    ends: &'r Ends,
    endian: Endian,
    /// The bytes of each leaf.
    leaves: Vec<Bytes>,
    /// The size of each register of the leaves.
    sizes: Vec<usize>,
    /// The bytes of each result.
    goals: Vec<Bytes>,
}

/// `None` unless there is a cheaper sequence.
pub fn improve(request: &Request, prices: Prices<'_>, catalog: &Catalog) -> Option<Sequence> {
    let Request { ref graph, ref ends, endian, .. } = *request;
    let (leaves, sizes) = graph.sources();
    let traced = Traced { graph, ends, endian, goals: graph.trace(&leaves, endian), leaves, sizes };
    let registers: Vec<&[Byte]> = traced.goals.iter().flat_map(|goal| goal.chunks(FULL)).collect();
    let home = ends.home.and_then(|leaf| traced.leaves[leaf][0].register());
    let chooser =
        Chooser { catalog, prices: &prices, sizes: &traced.sizes, is_returned: ends.is_returned, home };
    let (before, after, Spelled { graph, names }) = match prices.machine.target.has_neon() {
        true => traced.cheapest(&chooser, &registers)?,
        false => traced.transposed(&chooser, &registers)?,
    };
    let names = names.into_iter().map(|(id, name)| (id, name.to_string())).collect();
    Some(Sequence { before, after, graph, names })
}

impl Traced<'_> {
    /// Whether the network is one instruction for each register, which can hardly be bettered.
    fn is_minimal(&self, old: &Bill, prices: &Prices<'_>, registers: &[&[Byte]]) -> bool {
        // Where nothing hides them, ARMv7's moves and its slow instructions with two results count.
        let is_exposed = prices.is_arm() && (self.ends.is_returned || prices.is_alone());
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
        let (graph, ends, prices) = (self.graph, self.ends, *chooser.prices);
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
        let old = self.graph.term.nodes().iter().filter(|node| matches!(node.op, Op::Shuffle | Op::Insert));
        let before = old.count() as Cost * UNIT;
        (after < before).then_some((before, after, best))
    }

    /// The cheapest sequence that passes the checks. Each of `plans` has a way for each register.
    fn extract<'c, T>(
        &self,
        plans: impl IntoIterator<Item = Option<Vec<Way<'c>>>>,
        price: impl Fn(&Spelled<'c>) -> (Cost, T),
    ) -> Option<(Cost, (T, Spelled<'c>))> {
        let leaves: Vec<Type> = self.graph.leaves().collect();
        let results: Vec<Type> =
            self.graph.results.iter().map(|&result| self.graph.term[result].ty).collect();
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

    /// The check of each byte. It holds for well-defined leaves, so [`Sequence::changes`] freezes the others.
    fn is_refined_by(&self, spelled: &Spelled<'_>) -> bool {
        let results = spelled.graph.trace(&self.leaves, self.endian);
        let refines = |(old, new): (&Byte, &Byte)| *old == Byte::Any || old == new;
        self.goals
            .iter()
            .zip(&results)
            .all(|(old, new)| old.len() == new.len() && old.iter().zip(new).all(refines))
    }

    /// Whether each result reads only leaves that come before it. A shared step may read more than it needs.
    fn is_ready_in_time(&self, spelled: &Spelled<'_>) -> bool {
        let mut needs: Vec<usize> = Vec::with_capacity(spelled.graph.term.len());
        for node in spelled.graph.term.nodes() {
            let own = if node.op == Op::Input { node.number() + 1 } else { 0 };
            needs.push(node.args().iter().map(|&arg| needs[usize::from(arg)]).fold(own, usize::max));
        }
        let mut results = spelled.graph.results.iter().zip(&self.ends.leaves_before);
        results.all(|(&result, &available)| needs[usize::from(result)] <= available)
    }
}
