//! Joins comparisons that speak of the same values: as ranges, as masked bits, or as orders.
//!
//! A condition is read as a [`Test`] that it equals unless it is poison. The subject of a test is reached
//! through operations that pass poison on, so two tests of one subject join under a select too.

mod bits;
mod order;
mod range;
mod set;

use smallvec::SmallVec;

use super::outline::Outline;
use crate::engine::{Graph, Member};
use crate::ir::{Id, Node, Op};
pub use range::Range;

/// The most conditions in a chain of `and` or `or` that are tried in pairs.
const MAX_CHAIN: usize = 5;
/// The most readings of one condition.
const MAX_TESTS: usize = 6;

trait Test: Sized + Clone {
    const NAME: &'static str;

    /// Adds the readings of a comparison or a truncation to `i1`.
    fn read(graph: &Graph, member: &Member, tests: &mut Tests<Self>);
    fn negated(&self) -> Self;
    /// The test that is false where `self` is, and is `other` elsewhere.
    fn and(&self, other: &Self) -> Option<Self>;
    fn or(&self, other: &Self) -> Option<Self> {
        Some(self.negated().and(&other.negated())?.negated())
    }
    /// Adds a condition for it, if there is a short one.
    fn write(&self, outline: &mut Outline<'_>) -> Option<Id>;
}

type Tests<T> = SmallVec<[T; 4]>;

pub fn reason(outline: &mut Outline<'_>, member: &Member) {
    if member.node.op.is_comparison() {
        let mut ranges = Tests::<Range>::new();
        Range::read(outline.graph, member, &mut ranges);
        // The first reading is the comparison itself.
        ranges.iter().skip(1).for_each(|range| offer_range(outline, member, range));
    } else if member.node.ty.is_bool() && matches!(member.node.op, Op::And | Op::Or | Op::Xor | Op::Select) {
        join::<Range>(outline, member);
        join::<bits::Bits>(outline, member);
        join::<order::Order>(outline, member);
        regroup(outline, member);
    }
}

/// Offers `range` as a replacement for `member`.
pub fn offer_range(outline: &mut Outline<'_>, member: &Member, range: &Range) {
    offer(outline, member, range, &[]);
}

/// Offers `test`, joined with the conditions `rest` by the operation of `member`.
fn offer<T: Test>(outline: &mut Outline<'_>, member: &Member, test: &T, rest: &[Id]) {
    if let Some(written) = test.write(outline).filter(|&id| outline.ty(id) == member.node.ty) {
        let whole = rest.iter().fold(written, |all, &next| outline.add_binary(member.node.op, all, next));
        outline.offer(member, whole, T::NAME);
    }
}

fn tests_of<T: Test>(graph: &Graph, class: Id) -> Tests<T> {
    let mut tests = Tests::new();
    let classes = [class].into_iter().chain(graph.refinements(class).iter().copied());
    for member in classes.flat_map(|class| graph.members_of(class)) {
        let is_test = member.node.op.is_comparison() || member.node.op == Op::Trunc;
        if is_test && tests.len() < MAX_TESTS && graph.constant(class).is_none() {
            T::read(graph, member, &mut tests);
        }
    }
    tests
}

fn join<T: Test>(outline: &mut Outline<'_>, member: &Member) {
    let (graph, node) = (&*outline.graph, member.node);
    let mut joined = SmallVec::<[(T, SmallVec<[Id; 3]>); 2]>::new();
    if matches!(node.op, Op::And | Op::Or) {
        let chain = chain(graph, &node);
        let tests: SmallVec<[Tests<T>; 2]> = chain.iter().map(|&class| tests_of(graph, class)).collect();
        for (i, j) in index_pairs(chain.len()) {
            let join = if node.op == Op::And { T::and } else { T::or };
            let rest = || (0..chain.len()).filter(|&k| k != i && k != j).map(|k| chain[k]).collect();
            joined.extend(pairs(&tests[i], &tests[j], join).map(|test| (test, rest())));
        }
    } else {
        let first = tests_of::<T>(graph, node.arg(0));
        if first.is_empty() {
            return;
        }
        let negated: Tests<T> = first.iter().map(T::negated).collect();
        let [yes, no] = [node.arg(1), node.arg(node.op.arity() - 1)];
        let (mut if_true, if_false) = (tests_of::<T>(graph, yes), tests_of::<T>(graph, no));
        if node.op == Op::Xor {
            if_true.iter_mut().for_each(|test| *test = test.negated());
        }
        let tests: Tests<T> = match (splat(graph, yes), splat(graph, no)) {
            (Some(1), _) => pairs(&first, &if_false, T::or).collect(),
            (Some(_), _) => pairs(&negated, &if_false, T::and).collect(),
            (_, Some(1)) => pairs(&negated, &if_true, T::or).collect(),
            (_, Some(_)) => pairs(&first, &if_true, T::and).collect(),
            (None, None) => {
                let when_true: Tests<T> = pairs(&first, &if_true, T::and).collect();
                let when_false: Tests<T> = pairs(&negated, &if_false, T::and).collect();
                pairs(&when_true, &when_false, T::or).collect()
            }
        };
        joined.extend(tests.into_iter().map(|test| (test, SmallVec::new())));
    }
    joined.iter().for_each(|(test, rest)| offer(outline, member, test, rest));
}

/// Brings together the only two conditions of a chain that share an input, for the rules to join.
///
/// [`super::regroup`] wants the very same inputs, which two comparisons seldom have.
fn regroup(outline: &mut Outline<'_>, member: &Member) -> Option<()> {
    let (graph, op) = (&*outline.graph, member.node.op);
    let chain =
        matches!(op, Op::And | Op::Or).then(|| chain(graph, &member.node)).filter(|chain| chain.len() > 2)?;
    let shared = |&(i, j): &(usize, usize)| {
        (graph.class(chain[i]).support & graph.class(chain[j]).support).count_ones()
    };
    let (i, j) = index_pairs(chain.len()).filter(|pair| shared(pair) > 0).max_by_key(shared)?;
    if index_pairs(chain.len()).filter(|pair| shared(pair) == shared(&(i, j))).count() == 1
        && graph.lookup(Node::new(op, member.node.ty, &[chain[i], chain[j]])).is_none()
    {
        let pair = outline.add_binary(op, chain[i], chain[j]);
        let rest = (0..chain.len()).filter(|&k| k != i && k != j);
        let whole = rest.fold(pair, |all, k| outline.add_binary(op, all, chain[k]));
        outline.offer(member, whole, "regrouping conditions");
    }
    Some(())
}

fn index_pairs(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|j| (0..j).map(move |i| (i, j)))
}

fn pairs<'a, T>(
    a: &'a [T],
    b: &'a [T],
    join: impl Fn(&T, &T) -> Option<T> + Copy + 'a,
) -> impl Iterator<Item = T> + 'a {
    a.iter().flat_map(move |a| b.iter().filter_map(move |b| join(a, b))).take(MAX_TESTS)
}

/// The conditions that `node` joins, looking into operands that apply the same operation.
fn chain(graph: &Graph, node: &Node) -> SmallVec<[Id; MAX_CHAIN]> {
    let (mut chain, mut next) = (SmallVec::from_slice(node.args()), 0);
    while next < chain.len() && chain.len() < MAX_CHAIN {
        let members = graph.members_of(chain[next]);
        let is_test = members.iter().any(|member| member.node.op.is_comparison());
        match members.iter().find(|member| member.node.op == node.op && !is_test) {
            Some(inner) => {
                chain[next] = inner.node.arg(0);
                chain.push(inner.node.arg(1));
            }
            None => next += 1,
        }
    }
    chain
}

/// As [`Outline::splat`], but a constant that is all poison has no value.
fn splat(graph: &Graph, class: Id) -> Option<u128> {
    let mut values = graph.constant(class)?.values();
    values.next().filter(|&first| values.all(|lane| lane == first))
}

/// The operand of a binary node that is not a splat, the splat, and whether the splat comes first.
fn with_splat(graph: &Graph, node: &Node) -> Option<(Id, u128, bool)> {
    let [a, b] = *node.args() else { return None };
    let found = splat(graph, b).map(|bits| (a, bits, false)).or_else(|| Some((b, splat(graph, a)?, true)));
    found.filter(|&(other, ..)| graph.class(other).ty.is_int() && graph.constant(other).is_none())
}

/// A constant condition with as many lanes as `subject`.
fn truth(outline: &mut Outline<'_>, subject: Id, value: bool) -> Id {
    outline.add_splat(outline.ty(subject).condition(), value.into())
}
