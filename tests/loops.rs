//! Random functions with branches, loops, phis and assumes do the same after their edits as before.

use eqfold::cost::IrSize;
use eqfold::ir::function::{
    Assume, Block, BlockId, Edit, Exit, Function, Origin, Phi, Replacement, ValueInfo,
};
use eqfold::ir::{Constant, Endian, Flags, Id, Node, Op, Term, Type, eval};
use eqfold::region::Flow;
use eqfold::rules::RuleSet;
use eqfold::{Job, Memo, Optimizer, Options};
use fastrand::Rng;

const WORD: Type = Type::int(4);
const FUNCTIONS: u64 = 150;
const ARGUMENTS: usize = 2;
const BLOCKS_RUN: usize = 48;

/// A function, and the values that something outside it sees.
#[derive(Debug, Default)]
struct Program {
    function: Function,
    observed: Vec<Id>,
}

struct Builder {
    rng: Rng,
    program: Program,
    flow: Flow,
    block: BlockId,
}

/// Each block leads to the next, and may lead further on or back to one that dominates it.
fn blocks(rng: &mut Rng) -> Vec<Block> {
    let count = rng.usize(3..8);
    let mut blocks = vec![Block::default(); count];
    for (at, block) in blocks[..count - 1].iter_mut().enumerate() {
        block.successors.push(at + 1);
        block
            .successors
            .extend(rng.bool().then(|| if rng.bool() { count - 1 } else { rng.usize(at + 1..count) }));
    }
    let flow = Flow::new(&blocks);
    for (at, block) in blocks.iter_mut().enumerate().skip(1).take(count - 2) {
        let header = rng.choice((1..=at).filter(|&above| flow.dominates(above, at)).collect::<Vec<_>>());
        block.successors.extend(header.filter(|_| block.successors.len() == 1));
        rng.shuffle(&mut block.successors);
    }
    blocks
}

impl Builder {
    fn push(&mut self, node: Node, origin: Origin) -> Id {
        node.args().iter().for_each(|&arg| _ = self.used(arg));
        self.program.function.info.push(ValueInfo::new(origin, self.block));
        self.program.function.values.push(node)
    }

    fn used(&mut self, value: Id) -> Id {
        self.program.function.info[usize::from(value)].uses += 1;
        value
    }

    fn constant(&mut self) -> Id {
        let landmarks = [0, 1, 1, 2, 15, self.rng.u128(..16)];
        self.program.function.info.push(ValueInfo::new(Origin::Outside, 0));
        self.program.function.values.push_constant(Constant::splat(WORD, self.rng.choice(landmarks).unwrap()))
    }

    fn word(&mut self) -> Id {
        let function = &self.program.function;
        let is_there = |&(id, node): &(Id, &Node)| {
            node.ty == WORD
                && node.op != Op::Const
                && self.flow.dominates(function.info(id).block, self.block)
        };
        let words: Vec<_> = function.values.iter().filter(is_there).map(|(id, _)| id).collect();
        if self.rng.u8(..4) == 0 { self.constant() } else { self.rng.choice(words).unwrap() }
    }

    fn operation(&mut self, ops: &[Op], first: Id, second: Id) -> Id {
        let op = *self.rng.choice(ops).unwrap();
        let flags = op.flags() & Flags::from_bits_truncate(self.rng.u16(..) & self.rng.u16(..));
        let ty = if op.is_comparison() { Type::BOOL } else { WORD };
        self.push(Node::new(op, ty, &[first, second]).with_flags(flags), Origin::Instruction)
    }

    fn condition(&mut self) -> Id {
        let (a, b) = (self.word(), self.word());
        let comparison = self.operation(&[Op::Eq, Op::Ne, Op::Ult, Op::Ule, Op::Slt, Op::Sle], a, b);
        if self.rng.u8(..6) > 0 {
            return comparison;
        }
        let args = [self.condition(), comparison, self.condition()];
        self.push(Node::new(Op::Select, Type::BOOL, &args), Origin::Instruction)
    }

    fn fill(&mut self) {
        for _ in 0..if self.flow.predecessors(self.block).len() > 1 { self.rng.u8(1..3) } else { 0 } {
            let value = self.push(Node::input(WORD, self.program.function.values.len()), Origin::Instruction);
            self.program.function.phis.push(Phi { value, incoming: Vec::new() });
        }
        let certain_from = self.program.function.values.len().into();
        for _ in 0..self.rng.u8(..4) {
            let (a, b) = (self.word(), self.word());
            let value = match self.rng.u8(..3) {
                0 => {
                    self.operation(&[Op::Add, Op::Sub, Op::Shl, Op::LShr, Op::And, Op::UMin, Op::SMax], a, b)
                }
                _ => self.condition(),
            };
            let function = &mut self.program.function;
            if function.values[value].ty == Type::BOOL && self.rng.u8(..8) == 0 {
                let before = function.values.len().into();
                function.assumes.push(Assume { condition: value, block: self.block, before, certain_from });
            } else {
                self.program.observed.push(value);
            }
            self.used(value);
        }
        let successors = self.program.function.blocks[self.block].successors.clone();
        if successors.len() == 2 {
            let chooser = if self.rng.u8(..8) == 0 { self.word() } else { self.condition() };
            let is_branch = self.program.function.values[chooser].ty == Type::BOOL;
            self.program.function.blocks[self.block].exit = if is_branch {
                Exit::Branch(chooser)
            } else {
                Exit::Switch(chooser, vec![self.rng.u128(..3)])
            };
            self.used(chooser);
        }
    }

    /// Gives the phis of `to` their values from the present block. Most back edges count.
    fn connect(&mut self, to: BlockId) {
        for place in 0..self.program.function.phis.len() {
            let Phi { value: phi, incoming } = self.program.function.phis[place].clone();
            if self.program.function.info(phi).block == to {
                let value = match incoming.last() {
                    Some(&(from, value)) if from == self.block => value,
                    _ if to <= self.block && self.rng.u8(..5) > 0 => {
                        let step = if self.rng.u8(..5) > 0 { self.constant() } else { self.word() };
                        self.operation(&[Op::Add, Op::Add, Op::Add, Op::Sub, Op::LShr], phi, step)
                    }
                    _ => self.word(),
                };
                self.used(value);
                self.program.function.phis[place].incoming.push((self.block, value));
            }
        }
    }
}

fn program(seed: u64) -> Program {
    let mut rng = Rng::with_seed(seed);
    let blocks = blocks(&mut rng);
    let mut builder = Builder { rng, program: Program::default(), flow: Flow::new(&blocks), block: 0 };
    builder.program.function.blocks = blocks.clone();
    (0..ARGUMENTS).for_each(|number| _ = builder.push(Node::input(WORD, number), Origin::Outside));
    for (at, block) in blocks.iter().enumerate() {
        builder.block = at;
        builder.fill();
        block.successors.iter().filter(|&&to| to <= at).for_each(|&to| builder.connect(to));
    }
    for (at, block) in blocks.iter().enumerate() {
        builder.block = at;
        block.successors.iter().filter(|&&to| to > at).for_each(|&to| builder.connect(to));
    }
    builder.program
}

fn compute(term: &Term, id: Id, operand: &impl Fn(Id) -> Constant) -> Constant {
    let (node, args) = (&term[id], term[id].args().iter().map(|&arg| operand(arg)).collect::<Vec<_>>());
    let fold = || eval::fold(node.op, node.flags, node.ty, &args.iter().collect::<Vec<_>>(), Endian::Little);
    term.constant(id).cloned().or_else(fold).unwrap()
}

fn replacement(term: &Term, id: Id, values: &[Constant]) -> Constant {
    match term[id].op {
        Op::Input => values[term[id].number()].clone(),
        _ => compute(term, id, &|arg| replacement(term, arg, values)),
    }
}

/// What is observed and which blocks are run, or `None` for undefined behaviour.
fn run(program: &Program, arguments: &[Constant], edits: &[Edit]) -> Option<Vec<Constant>> {
    let function = &program.function;
    let start =
        |(id, _)| function.values.constant(id).unwrap_or(&arguments[usize::from(id) % ARGUMENTS]).clone();
    let mut values: Vec<Constant> = function.values.iter().map(start).collect();
    let (mut trace, mut from, mut block) = (Vec::new(), 0, 0);
    for _ in 0..BLOCKS_RUN {
        let old = values.clone();
        let is_here =
            |id: &Id| function.info(*id).block == block && function.info(*id).origin != Origin::Outside;
        for id in function.values.iter().map(|(id, _)| id).filter(is_here) {
            let edit = edits.iter().find(|edit| edit.root == id).map(|edit| &edit.replacement);
            values[usize::from(id)] = match (edit, function.phi(id)) {
                (Some(Replacement::Term(term)), _) => replacement(term, term.root(), &values),
                (_, Some(phi)) => {
                    old[usize::from(phi.incoming.iter().find(|edge| edge.0 == from).unwrap().1)].clone()
                }
                _ => compute(&function.values, id, &|arg| values[usize::from(arg)].clone()),
            };
        }
        let bits = |value: Id| values[usize::from(value)].as_splat();
        for assume in function.assumes.iter().filter(|assume| assume.block == block) {
            bits(assume.condition).filter(|&truth| truth == 1)?;
        }
        trace.extend(
            program.observed.iter().filter(|id| is_here(id)).map(|&id| values[usize::from(id)].clone()),
        );
        let successor = match &function.blocks[block].exit {
            Exit::Other => 0,
            &Exit::Branch(condition) => usize::from(bits(condition)? == 0),
            Exit::Switch(value, cases) => usize::from(bits(*value)? == cases[0]),
        };
        let Some(&next) = function.blocks[block].successors.get(successor) else { break };
        (from, block) = (block, next);
        trace.push(Constant::splat(Type::int(8), block as u128));
    }
    Some(trace)
}

#[test]
fn edits_keep_what_a_function_does() {
    let optimizer = Optimizer::new(RuleSet::built_in(), Options::default());
    let (mut memo, mut checked) = (Memo::default(), 0);
    for seed in 0..FUNCTIONS {
        let (program, mut rng) = (program(seed), Rng::with_seed(seed));
        let changes =
            optimizer.plan(&[Job { function: &program.function, costs: &IrSize }], &mut memo).concat();
        let edits: Vec<_> =
            changes.into_iter().map(|change| change.edit).filter(|edit| edit.frozen.is_empty()).collect();
        for _ in 0..32 {
            let arguments = [(); ARGUMENTS]
                .map(|()| Constant::from_lanes(WORD, [Some(rng.u128(..18)).filter(|&bits| bits < 16)]));
            let Some(before) = run(&program, &arguments, &[]) else { continue };
            let refines = |after: Vec<Constant>| {
                after.len() == before.len()
                    && before.iter().zip(&after).all(|(old, new)| old.is_poison() || old == new)
            };
            let is_kept = run(&program, &arguments, &edits).is_some_and(refines);
            assert!(is_kept, "seed {seed} on {arguments:?}: {edits:?} of {program:?}");
            checked += edits.len();
        }
    }
    assert!(checked > 1500);
}
