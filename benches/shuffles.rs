//! The time to choose the instructions for one network, once the indexes of the permutes are built.

use divan::Bencher;
use eqfold::cost::{Features, Objective, Target};
use eqfold::ir::function::{Block, Function, Origin, ValueInfo};
use eqfold::ir::{Constant, Id, Node, Op, Type};
use eqfold::rules::RuleSet;
use eqfold::shuffle::{self, Catalog};

const CPUS: [&str; 3] = ["neoverse-n1", "cortex-a55", "cortex-a57"];

fn main() {
    divan::main();
}

/// A function of `count` arguments of type `ty`.
fn function(count: usize, ty: &str) -> Function {
    let mut function = Function { blocks: vec![Block::default()], ..Function::default() };
    for number in 0..count {
        function.values.push(Node::input(ty.parse().unwrap(), number));
        function.info.push(ValueInfo::new(Origin::Outside, 0));
    }
    function
}

fn use_value(function: &mut Function, value: Id) {
    function.info[usize::from(value)].uses += 1;
}

fn shuffle(function: &mut Function, a: Id, b: Id, mask: Vec<Option<usize>>) -> Id {
    let ty: Type = function.values[a].ty;
    let mask = function.values.push_constant(Constant::mask(mask.into_iter()));
    function.info.extend([Origin::Outside, Origin::Instruction].map(|origin| ValueInfo::new(origin, 0)));
    [a, b, mask].into_iter().for_each(|operand| use_value(function, operand));
    function.values.push(Node::new(Op::Shuffle, ty, &[a, b, mask]))
}

fn one_shuffle(ty: &str, mask: &[usize]) -> Function {
    let mut function = function(2, ty);
    let result = shuffle(&mut function, 0.into(), 1.into(), mask.iter().copied().map(Some).collect());
    use_value(&mut function, result);
    function
}

fn choose(bencher: Bencher, cpu: &str, function: &Function) {
    let triple = if cpu == "cortex-a57" { "armv7" } else { "aarch64" };
    let target = Target { features: Features::NEON, ..Target::new(triple, cpu) };
    let (model, catalog) = (
        target.model(Objective::Cycles, None).unwrap(),
        Catalog::new(RuleSet::built_in().permutes.iter().cloned().collect()),
    );
    // A copy of the machine remembers no choice.
    let machine = || model.machine().unwrap().clone();
    shuffle::plan(function, &machine(), &catalog);
    bencher.with_inputs(machine).bench_local_refs(|machine| shuffle::plan(function, machine, &catalog));
}

#[divan::bench(args = CPUS)]
fn four_lanes(bencher: Bencher, cpu: &str) {
    choose(bencher, cpu, &one_shuffle("4xi32", &[1, 4, 7, 2]));
}

#[divan::bench(args = CPUS)]
fn two_permutes(bencher: Bencher, cpu: &str) {
    choose(bencher, cpu, &one_shuffle("8xi16", &[8, 10, 12, 14, 9, 13, 1, 5]));
}

/// The longest search: every sequence is tried, and none is found.
#[divan::bench(args = CPUS)]
fn scattered_bytes(bencher: Bencher, cpu: &str) {
    choose(bencher, cpu, &one_shuffle("16xi8", &[3, 29, 8, 17, 1, 22, 14, 5, 31, 10, 19, 0, 26, 7, 12, 20]));
}

/// Each column is merged from the rows, one after the other.
#[divan::bench(args = CPUS)]
fn transpose_8x8(bencher: Bencher, cpu: &str) {
    let mut function = function(8, "8xi16");
    for column in 0..8 {
        let result = (1..8).fold(Id::from(0), |merged, row| {
            let lane = |lane: usize| match lane {
                0 if row == 1 => Some(column),
                _ if lane == row => Some(8 + column),
                _ => (lane < row).then_some(lane),
            };
            shuffle(&mut function, merged, row.into(), (0..8).map(lane).collect())
        });
        use_value(&mut function, result);
    }
    choose(bencher, cpu, &function);
}
