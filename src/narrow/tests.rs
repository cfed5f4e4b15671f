//! Narrowed webs give the values of the original, on random expressions.

use fastrand::Rng;

use crate::cost::{IrSize, Objective, Target};
use crate::ir::eval::{Concrete, constant_of, evaluate, value_of};
use crate::ir::function::{Block, Function, Origin, Replacement, ValueInfo};
use crate::ir::{Constant, Endian, Flags, Id, Node, Op, Term, Type, low_bits};
use crate::rules::RuleSet;
use crate::{Optimizer, Options};

const LANES: u16 = 16;

/// Arithmetic in wide lanes on narrow inputs, of which some results are truncated.
fn random_function(rng: &mut Rng) -> Function {
    use Op::*;
    let wide = Type::int(rng.choice([16, 32, 32, 64]).unwrap()).with_lanes(LANES);
    let narrow = |rng: &mut Rng| Type::int((wide.width() >> rng.u32(1..3)).max(8)).with_lanes(LANES);
    let (mut term, mut pool, mut results) = (Term::default(), Vec::new(), Vec::new());
    for _ in 0..rng.usize(1..4) {
        let input = term.push(Node::input(narrow(rng), term.len()));
        pool.push(term.push(Node::new(rng.choice([ZExt, ZExt, SExt]).unwrap(), wide, &[input])));
    }
    if rng.u8(..4) == 0 {
        pool.push(term.push(Node::input(wide, term.len())));
    }
    for _ in 0..rng.usize(1..9) {
        let [a, b, c] = [2, 4, 6].map(|reach| pool[rng.usize(pool.len().saturating_sub(reach)..pool.len())]);
        let size = low_bits(rng.u32(1..=16));
        let bits = rng.choice([size, rng.clone().u128(..=size), size.wrapping_neg()]).unwrap();
        let other = if rng.bool() { b } else { term.push_constant(Constant::splat(wide, bits)) };
        let ops = [
            Add, Add, Sub, Mul, Mul, And, Or, Xor, Shl, LShr, LShr, AShr, UMin, UMax, SMin, SMax, Abs,
            USubSat, Select,
        ];
        let node = match rng.choice(ops).unwrap() {
            Abs => Node::new(Abs, wide, &[a]),
            Select => {
                let compare =
                    Node::new(rng.choice([Eq, Ult, Ule, Slt, Sle]).unwrap(), wide.condition(), &[a, other]);
                Node::new(Select, wide, &[term.push(compare), b, c])
            }
            op @ (Shl | LShr | AShr) => Node::new(
                op,
                wide,
                &[a, term.push_constant(Constant::splat(wide, rng.u128(..u128::from(wide.width().min(18)))))],
            ),
            op => Node::new(op, wide, &[a, other]),
        };
        pool.push(push_flagged(&mut term, node, rng));
        if rng.u8(..6) == 0 {
            results.push(push_flagged(&mut term, node, rng));
        }
    }
    // Truncations of one value that differ in their flags, each with a use of its own.
    let (source, ty) = (pool[rng.usize(..pool.len())], narrow(rng));
    for _ in 0..rng.usize(..4) {
        let part = push_flagged(&mut term, Node::new(Trunc, ty, &[source]), rng);
        let other = term.push_constant(Constant::splat(ty, rng.u128(1..3)));
        results.push(push_flagged(&mut term, Node::new(Add, ty, &[part, other]), rng));
    }
    let mut last = pool[pool.len() - 1];
    if rng.bool() {
        let mask = term.push_constant(Constant::mask((0..2 * usize::from(LANES)).map(Some)));
        let ty = wide.with_lanes(2 * LANES);
        let both = term.push(Node::new(Shuffle, ty, &[last, pool[rng.usize(..pool.len())], mask]));
        let bounds = [(); 2].map(|()| Some(rng.u128(..300)));
        let run = usize::from(rng.choice([1, LANES, 2 * LANES]).unwrap());
        let bound = Constant::from_lanes(ty, (0..ty.lane_count()).map(|lane| bounds[lane / run % 2]));
        let bound = term.push_constant(bound);
        last = term.push(Node::new(rng.choice([SMin, UMin, Add]).unwrap(), ty, &[both, bound]));
    }
    results.push(term.push(Node::new(Trunc, narrow(rng).with_lanes(term[last].ty.lanes), &[last])));
    results.extend(rng.bool().then(|| pool[rng.usize(..pool.len())]));
    let origin = |node: &Node| if node.op == Const { Origin::Outside } else { Origin::Instruction };
    let mut info: Vec<_> = term.nodes().iter().map(|node| ValueInfo::new(origin(node), 0)).collect();
    term.nodes()
        .iter()
        .flat_map(Node::args)
        .chain(&results)
        .for_each(|&used| info[usize::from(used)].uses += 1);
    Function { values: term, info, blocks: vec![Block::default()], ..Function::default() }
}

fn push_flagged(term: &mut Term, node: Node, rng: &mut Rng) -> Id {
    let promise = rng.choice([Flags::NONE, Flags::NONE, Flags::NUW, Flags::NSW]).unwrap();
    term.push(node.with_flags(node.op.allowed_flags(node.ty) & promise))
}

fn random_value(rng: &mut Rng, ty: Type) -> Constant {
    let half = 1 << (ty.width() - 1);
    let lane =
        |_| rng.choice([0, 1, half - 1, half, u128::MAX, rng.clone().u128(..), rng.clone().u128(..) >> 64]);
    Constant::from_lanes(ty, (0..ty.lane_count()).map(lane))
}

#[test]
fn narrowing_refines_every_root() {
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    let solve = |problem: &_| optimizer.solve(problem, &IrSize).solution;
    let mut narrowed = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let function = random_function(rng);
        let triple = if seed % 2 == 0 { "aarch64" } else { "x86_64" };
        let costs = Target::new(triple, "").model(Objective::Cycles, None).unwrap();
        let changes = super::plan(&function, costs.machine().unwrap(), &Default::default(), &solve).changes;
        narrowed += usize::from(!changes.is_empty());
        for (change, _) in changes.iter().flat_map(|change| (0..4).map(move |trial| (change, trial))) {
            let Replacement::Term(term) = &change.edit.replacement else { panic!("a web has no phi") };
            assert!(term.nodes().iter().all(|node| term.is_well_typed(node)), "seed {seed}: {term}");
            let run =
                |term, inputs: &[_]| evaluate(&Concrete::default(), term, inputs, Endian::Little).unwrap();
            let inputs: Vec<_> =
                function.values.nodes().iter().map(|node| value_of(&random_value(rng, node.ty))).collect();
            let old = run(&function.values, &inputs);
            let value = |values: &[_], id: Id| constant_of(&values[usize::from(id)]);
            let (before, after) = (value(&old, change.edit.root), value(&run(term, &old), term.root()));
            let agrees = before.lanes().zip(after.lanes()).all(|(old, new)| old.is_none() || old == new);
            assert!(
                agrees,
                "seed {seed}: {} became {term}",
                function.values.display(change.edit.root, &|_| None)
            );
        }
    }
    assert!(narrowed > 1000, "only {narrowed} webs were narrowed");
}
