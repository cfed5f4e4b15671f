//! Holds the evaluator and the SMT encoding against LLVM's constant folder, so that they cannot be
//! wrong together.

use std::io::Write;
use std::process::Command;

use eqfold::fuzz::interpret::{Layout, Program, functions};
use eqfold::ir::eval::{Concrete, constant_of, evaluate};
use eqfold::ir::{Constant, Endian, Flags, Id, Kind, Node, Op, Signature, Term, Type};
use eqfold::prove::{Candidate, Proof, Prover, Solver, interesting_bits, llvm_text, refines};
use eqfold::region::{Input, Problem, Role};
use fastrand::Rng;

const CASES_PER_OPERATION: usize = 40;
/// So many of those also go to the solver.
const SOLVED_PER_OPERATION: usize = 6;

fn any_type(rng: &mut Rng) -> Type {
    let floats = [Type::float(16), Type::scalar_of(Kind::BFloat, 16), Type::float(32), Type::float(64)];
    let scalars = [&[1, 2, 4, 7, 8, 16, 32, 33, 64, 128].map(Type::int)[..], &floats].concat();
    scalars[rng.usize(..scalars.len())].with_lanes([0, 0, 0, 2, 4][rng.usize(..5)])
}

/// The operation on random constants of random types.
fn case(op: Op, rng: &mut Rng) -> Term {
    let (ty, types) = std::iter::repeat_with(|| {
        let (a, b) = (any_type(rng), any_type(rng));
        let related = [a, a, b, a.scalar(), a.condition(), Type::int(4), Type::int(32).with_lanes(a.lanes)];
        let mut pick = || related[rng.usize(..related.len())];
        (pick(), (0..op.arity()).map(|_| pick()).collect::<Vec<_>>())
    })
    .find(|(ty, types)| op.accepts(*ty, types))
    .unwrap();
    let mut term = Term::default();
    let mut constant = |(position, &arg): (usize, &Type)| {
        let lane = |_| match op.immediate() == Some(position) {
            true => Some(rng.u128(..if op == Op::FCmp { 16 } else { 2 * u128::from(types[0].lanes) })),
            false => (rng.u8(..24) > 0).then(|| interesting_bits(rng, arg.width())),
        };
        term.push_constant(Constant::from_lanes(arg, (0..arg.lane_count()).map(lane).collect::<Vec<_>>()))
    };
    let args: Vec<Id> = types.iter().enumerate().map(&mut constant).collect();
    let honours_flags = matches!(op, Op::Abs | Op::Ctlz | Op::Cttz) && rng.bool();
    term.push(Node::new(op, ty, &args).with_flags(if honours_flags { op.flags() } else { Flags::NONE }));
    term
}

/// What LLVM makes of each term, where that is a constant.
fn fold_with_llvm(terms: &[Term], endian: Endian) -> Vec<Option<Constant>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    writeln!(file, "{}", llvm_text::data_layout(&Term::default(), endian)).unwrap();
    for (index, term) in terms.iter().enumerate() {
        writeln!(file, "{}", llvm_text::function(&format!("f{index}"), term, term.root(), &[], &[])).unwrap();
    }
    let output =
        Command::new("opt-22").args(["-S", "-passes=instsimplify"]).arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let module = String::from_utf8(output.stdout).unwrap();
    let result = |text: &str| {
        let program =
            Program::parse(text, Layout::of_module(&module)).ok().filter(|_| !text.contains('%'))?;
        Some(constant_of(&program.registers[0][0]))
    };
    functions(&module).map(result).collect()
}

/// `term` with an input for each lane of each constant, which only its range ties to its value.
fn symbolic(term: &Term, endian: Endian) -> Problem {
    let (mut problem, root) = (Problem { endian, ..Problem::default() }, term[term.root()]);
    let mut operand = |id: Id| {
        let (constant, ty) = (term.constant(id).unwrap(), term[id].ty);
        let mut whole = problem.term.push_constant(Constant::poison(ty));
        for (index, bits) in constant.lanes().enumerate().filter_map(|(index, lane)| Some((index, lane?))) {
            let lane = problem.term.push(Node::input(ty.scalar(), problem.inputs.len()));
            problem.inputs.push(Input { well_defined: true, range: Some((bits, bits)), ..Input::default() });
            let index = problem.term.push_constant(Constant::splat(Type::int(8), index as u128));
            whole = if ty.is_vector() {
                problem.term.push(Node::new(Op::Insert, ty, &[whole, lane, index]))
            } else {
                lane
            };
        }
        whole
    };
    let root = root.map_args(&mut operand);
    problem.root = problem.term.push(root);
    problem.roles = vec![Role::Owned; problem.term.len()];
    problem
}

/// Fails on any disagreement, and gives the operations that LLVM seldom or never folded.
fn compare_with_llvm(endian: Endian, ops: &[Op]) -> Vec<Op> {
    let mut unfolded = Vec::new();
    let (mut rng, solver) = (Rng::with_seed(1), Solver::default());
    let terms: Vec<Term> =
        ops.iter().flat_map(|&op| [op; CASES_PER_OPERATION]).map(|op| case(op, &mut rng)).collect();
    let (folded, mut prover) = (fold_with_llvm(&terms, endian), Prover::new(&solver));
    for ((terms, folded), &op) in
        terms.chunks(CASES_PER_OPERATION).zip(folded.chunks(CASES_PER_OPERATION)).zip(ops)
    {
        let mut compared = 0;
        for (term, theirs) in terms.iter().zip(folded) {
            let numbers = Concrete::default();
            let (Some(theirs), Some(values)) = (theirs, evaluate(&numbers, term, &[], endian)) else {
                continue;
            };
            let (ours, types) =
                (constant_of(&values[values.len() - 1]), term.nodes().iter().map(|node| node.ty));
            let what = format!("{term} at {:?}: LLVM has {theirs}, eqfold {ours}", types.collect::<Vec<_>>());
            // LLVM may give a value for poison that came in, but it has no reason to for poison that is made.
            let came_in = term.iter().any(|(id, _)| term.constant(id).is_some_and(Constant::has_poison));
            let fits =
                |(ours, theirs): (Option<u128>, Option<u128>)| ours == theirs || ours.is_none() && came_in;
            assert!(numbers.has_chosen() || ours.lanes().zip(theirs.lanes()).all(fits), "{what}");
            compared += 1;
            // The solver has no `frem`.
            if compared > SOLVED_PER_OPERATION || op == Op::FRem {
                continue;
            }
            let mut prove = |constant: Constant| {
                let mut candidate = Candidate::default();
                candidate.term.push_constant(constant);
                refines(&symbolic(term, endian), &candidate, &mut prover).unwrap()
            };
            assert_eq!(prove(theirs.clone()), Proof::Proved, "{what}");
            let wrong = Constant::from_lanes(ours.ty(), ours.lanes().map(|lane| lane.map(|bits| bits ^ 1)));
            assert!(ours.is_poison() || numbers.has_chosen() || prove(wrong) == Proof::Refuted, "{what}");
        }
        unfolded.extend((compared < CASES_PER_OPERATION / 4).then_some(op));
    }
    unfolded
}

#[test]
fn every_operation_on_numbers() {
    use Signature::{Gep, IntToPtr, PtrAdd, PtrToInt};
    let is_numeric = |op: &Op| !matches!(op.signature(), PtrToInt | IntToPtr | PtrAdd | Gep);
    let ops: Vec<Op> = Op::ALL[Op::Add as usize..].iter().copied().filter(is_numeric).collect();
    // flags.rules vouches for these two.
    assert_eq!(compare_with_llvm(Endian::Little, &ops), [Op::UShlSat, Op::SShlSat]);
}

#[test]
fn big_endian_bitcasts() {
    assert_eq!(compare_with_llvm(Endian::Big, &[Op::Bitcast; 8]), []);
}
