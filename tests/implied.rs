//! The prover of implied conditions contradicts neither the evaluator nor the solver.

use eqfold::analysis::implied::{self, Given, Graph};
use eqfold::analysis::{Facts, Known, forward};
use eqfold::ir::eval::{self, Concrete};
use eqfold::ir::{Constant, Endian, Flags, Id, Kind, Node, Op, Signature, Term, Type, int_min};
use eqfold::prove::{self, Candidate, Proof, Prover, Solver};
use eqfold::region::{Input, Problem, Role};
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

/// A random comparison that the prover has answered and the facts alone have not.
#[derive(Debug)]
struct Answered {
    term: Term,
    claims: Vec<(Id, bool)>,
    question: Id,
    answer: bool,
}

/// An endless supply, over inputs of `width` bits.
fn answers(width: u32) -> impl Iterator<Item = Answered> {
    use Signature::*;
    let (ty, pointer) = (Type::int(width), Type::scalar_of(Kind::Ptr, width));
    let types = [ty, Type::BOOL, pointer, Type::int(width / 2 + 1), Type::int(width + 2)];
    let is_integral = |op: &Op| match op.signature() {
        Int(_) => *op != Op::Bswap,
        other => {
            matches!(other, Compare | Overflow | ThreeWay | IntCast | PtrToInt | IntToPtr | PtrAdd | Gep)
        }
    };
    let mut ops: Vec<Op> = Op::ALL.iter().copied().filter(is_integral).collect();
    let comparisons: Vec<Op> = ops.iter().copied().filter(|op| op.is_comparison()).collect();
    ops.extend([Op::Add, Op::Sub, Op::Select, Op::And, Op::Or].repeat(4));
    let mut rng = Rng::with_seed(width.into());
    let attempt = move |_| {
        let mut program = Program::default();
        (0..INPUTS).for_each(|number| _ = program.push(Node::input(ty, number)));
        (0..rng.u8(..7)).for_each(|_| _ = program.grow(&mut rng, &ops, &types));
        let mut claims: Vec<_> =
            (0..rng.u8(..4)).map(|_| (program.grow(&mut rng, &comparisons, &types), rng.bool())).collect();
        let conditions: Vec<_> =
            program.term.iter().filter(|(_, node)| node.ty.is_bool()).map(|(id, _)| id).collect();
        claims.extend(rng.choice(conditions).zip(Some(rng.bool())));
        let question = program.grow(&mut rng, &comparisons, &types);
        let given: Vec<_> =
            claims.iter().map(|&(id, answer)| Given::Answer(implied::condition(id), answer)).collect();
        let is_open = program.facts(question).is_unknown();
        let answer = is_open.then(|| implied::decide(&program, &given, &program.term[question], STEPS))??;
        Some(Answered { term: program.term, claims, question, answer })
    };
    (0..).filter_map(attempt)
}

impl Answered {
    /// Whether the claims hold for these inputs and the question has the answer. It never has the other.
    fn is_borne_out(&self, width: u32, sample: [u128; INPUTS]) -> bool {
        let inputs = sample.map(|bits| eval::value_of(&Constant::splat(Type::int(width), bits)));
        eval::evaluate(&Concrete::default(), &self.term, &inputs, Endian::Little).is_some_and(|values| {
            let is = |&(id, answer): &(Id, bool)| {
                eval::constant_of(&values[usize::from(id)]) == Constant::bool(answer)
            };
            let applies = self.claims.iter().all(is);
            assert!(!(applies && is(&(self.question, !self.answer))), "wrong at {sample:?}: {self:#?}");
            applies && is(&(self.question, self.answer))
        })
    }
}

#[test]
fn answers_hold_for_every_input_of_three_bits() {
    let all = || (0..512).map(|bits| [bits, bits >> 3, bits >> 6]);
    let has_witness =
        |answered: &Answered| all().filter(|&sample| answered.is_borne_out(3, sample)).count() > 0;
    assert!(answers(3).take(1000).filter(has_witness).count() > 100);
}

#[test]
fn answers_hold_for_sampled_wide_inputs() {
    let mut rng = Rng::with_seed(0);
    for width in [8, 32, 62, 64] {
        let mut sample = || [(); INPUTS].map(|()| number(&mut rng, Type::int(width)));
        let has_witness =
            |answered: &Answered| (0..100).filter(|_| answered.is_borne_out(width, sample())).count() > 0;
        assert!(answers(width).take(800).filter(has_witness).count() > 60);
    }
}

#[test]
fn the_solver_refutes_no_answer() {
    let solver = Solver::default();
    let mut prover = Prover::new(&solver);
    let is_proved = |answered: &Answered| {
        let Answered { term, claims, question, answer } = answered;
        let mut problem =
            Problem { term: term.clone(), root: *question, facts: claims.clone(), ..Problem::default() };
        problem.roles = vec![Role::Shared; term.len()];
        problem.roles[usize::from(*question)] = Role::Owned;
        problem.inputs = vec![Input { well_defined: true, ..Input::default() }; INPUTS];
        let mut candidate = Candidate::default();
        candidate.term.push_constant(Constant::bool(*answer));
        let proof = prove::refines(&problem, &candidate, &mut prover).unwrap();
        assert_ne!(proof, Proof::Refuted, "{answered:#?}");
        proof == Proof::Proved
    };
    let proved = [12, 32].into_iter().flat_map(|width| answers(width).take(100)).filter(is_proved).count();
    assert!(proved > 180);
}
