//! The prover of implied conditions never contradicts the evaluator, and finds what it should.

use eqfold::analysis::implied::{self, Given, Graph};
use eqfold::analysis::{Facts, Known, forward};
use eqfold::ir::eval::{self, Concrete};
use eqfold::ir::{Constant, Endian, Flags, Id, Kind, Node, Op, Signature, Term, Type, int_min};
use fastrand::Rng;

const INPUTS: usize = 3;
const STEPS: usize = 400;

#[derive(Debug, Default)]
struct Program {
    term: Term,
    facts: Vec<Facts>,
}

impl Graph for Program {
    fn nodes(&self, value: Id) -> impl Iterator<Item = Node> {
        [self.term[value]].into_iter()
    }

    fn facts(&self, value: Id) -> &Facts {
        &self.facts[usize::from(value)]
    }

    fn ty(&self, value: Id) -> Type {
        self.term[value].ty
    }
}

impl Program {
    fn push(&mut self, node: Node) -> Id {
        let args: Vec<_> = node.args().iter().map(|&arg| Known::new(self.ty(arg), self.facts(arg))).collect();
        let facts = if args.is_empty() {
            Facts::unknown(node.ty)
        } else {
            forward(node.op, node.flags, node.ty, &args)
        };
        self.facts.push(facts);
        self.term.push(node)
    }

    fn constant(&mut self, ty: Type, bits: u128) -> Id {
        let constant = Constant::splat(ty, bits);
        self.facts.push(Facts::of_constant(&constant));
        self.term.push_constant(constant)
    }

    fn operand(&mut self, rng: &mut Rng, ty: Type) -> Id {
        let fitting: Vec<_> =
            self.term.iter().filter(|(_, node)| node.ty == ty && node.op != Op::Const).collect();
        match rng.choice(fitting).map(|(id, _)| id) {
            Some(id) if rng.u8(..4) > 0 => id,
            _ => self.constant(ty, number(rng, ty)),
        }
    }

    /// Adds a random use of one of `ops`.
    fn grow(&mut self, rng: &mut Rng, ops: &[Op], types: &[Type]) -> Id {
        let op = ops[rng.usize(..ops.len())];
        let (ty, args) = loop {
            let mut pick = || types[rng.usize(..types.len())];
            let (ty, args) = (pick(), (0..op.arity()).map(|_| pick()).collect::<Vec<_>>());
            if op.accepts(ty, &args) && (args[args.len() - 1] == types[0] || rng.u8(..4) == 0) {
                break (ty, args);
            }
        };
        let mut args: Vec<Id> = args.into_iter().map(|ty| self.operand(rng, ty)).collect();
        if let Some(position) = op.immediate() {
            args[position] = self.constant(self.ty(args[position]), rng.u128(..5));
        }
        let flags =
            (op.allowed_flags(ty) - Flags::INBOUNDS) & Flags::from_bits_truncate(rng.u16(..) & rng.u16(..));
        self.push(Node::new(op, ty, &args).with_flags(flags))
    }
}

fn number(rng: &mut Rng, ty: Type) -> u128 {
    let landmarks = [0, 0, int_min(ty.width()), 1 << rng.u32(..ty.width()), rng.u128(..)];
    rng.choice(landmarks).unwrap().wrapping_add(rng.u128(..7)).wrapping_sub(3)
}

/// Makes random questions at `width`, checks each answer on `samples` inputs, and counts the answers
/// that the facts alone do not give and that some input bore out.
fn fuzz(width: u32, questions: usize, samples: impl Fn(&mut Rng) -> Vec<[u128; INPUTS]>) -> usize {
    let (ty, pointer) = (Type::int(width), Type::scalar_of(Kind::Ptr, width));
    let types = [ty, Type::BOOL, pointer, Type::int(width / 2 + 1), Type::int(width + 2)];
    let of = |wanted: fn(Signature) -> bool| -> Vec<Op> {
        Op::ALL.iter().copied().filter(|&op| wanted(op.signature()) && op != Op::Bswap).collect()
    };
    let comparisons = of(|signature| signature == Signature::Compare);
    let mut ops = of(|signature| {
        use Signature::*;
        matches!(
            signature,
            Int(_) | Compare | Overflow | ThreeWay | IntCast | PtrToInt | IntToPtr | PtrAdd | Gep
        )
    });
    ops.extend([Op::Add, Op::Sub, Op::Select, Op::And, Op::Or].repeat(4));
    let (mut rng, mut borne_out) = (Rng::with_seed(width.into()), 0);
    for _ in 0..questions {
        let mut program = Program::default();
        (0..INPUTS).for_each(|number| _ = program.push(Node::input(ty, number)));
        (0..rng.u8(..7)).for_each(|_| _ = program.grow(&mut rng, &ops, &types));
        let mut claims: Vec<_> =
            (0..rng.u8(1..5)).map(|_| (program.grow(&mut rng, &comparisons, &types), rng.bool())).collect();
        let question = claims.pop().unwrap().0;
        let is_condition = |(id, node): (Id, &Node)| (node.ty.is_bool() && id != question).then_some(id);
        claims.extend(
            rng.choice(program.term.iter().filter_map(is_condition).collect::<Vec<_>>())
                .zip(Some(rng.bool())),
        );
        let given: Vec<_> =
            claims.iter().map(|&(id, answer)| Given::Answer(implied::condition(id), answer)).collect();
        let Some(answer) = implied::decide(&program, &given, &program.term[question], STEPS) else {
            continue;
        };
        let mut is_borne_out = false;
        for sample in samples(&mut rng) {
            let inputs = sample.map(|bits| eval::value_of(&Constant::splat(ty, bits)));
            let Some(values) = eval::evaluate(&Concrete::default(), &program.term, &inputs, Endian::Little)
            else {
                continue;
            };
            let is = |&(id, answer): &(Id, bool)| {
                eval::constant_of(&values[usize::from(id)]) == Constant::bool(answer)
            };
            if claims.iter().all(is) {
                assert!(
                    !is(&(question, !answer)),
                    "{question} is not {answer} at {sample:?}: {claims:?} {program:#?}"
                );
                is_borne_out |= is(&(question, answer));
            }
        }
        borne_out += usize::from(is_borne_out && program.facts(question).is_unknown());
    }
    borne_out
}

#[test]
fn answers_hold_for_every_input_of_three_bits() {
    let all = |_: &mut Rng| (0..512).map(|bits| [bits, bits >> 3, bits >> 6]).collect();
    assert!(fuzz(3, 2000, all) > 100);
}

#[test]
fn answers_hold_for_sampled_wide_inputs() {
    for width in [8, 32, 62, 64] {
        let some =
            |rng: &mut Rng| (0..100).map(|_| [(); INPUTS].map(|()| number(rng, Type::int(width)))).collect();
        assert!(fuzz(width, 1500, some) > 100);
    }
}
