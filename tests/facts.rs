//! The analyses never contradict the evaluator.

use eqfold::analysis::{Facts, Known, backward, demanded, forward, kept_flags, makes_no_poison};
use eqfold::ir::eval::{self, Concrete};
use eqfold::ir::semantics::{self, Step};
use eqfold::ir::{Constant, Endian, Flags, Kind, Op, Signature, Type, int_min, low_bits};
use fastrand::Rng;

const TRIALS_PER_OPERATION: usize = 3000;

fn number(rng: &mut Rng, ty: Type) -> u128 {
    let width = ty.width();
    let near = |rng: &mut Rng, bits: u128| bits.wrapping_add(rng.u128(..5)).wrapping_sub(2);
    let bits = match rng.u8(..7) {
        0 => near(rng, 0),
        1 => near(rng, int_min(width)),
        2 => 1 << rng.u32(..width),
        3 => rng.u128(..=u128::from(width)),
        4 if ty.is_float() => near(rng, !low_bits(ty.fraction_bits())) ^ (int_min(width) * rng.u128(..2)),
        4 => (rng.i128(..) >> rng.u32(128 - width..128)) as u128,
        5 => rng.u128(..) << rng.u32(..width),
        _ => rng.u128(..),
    };
    bits & low_bits(width)
}

fn value(rng: &mut Rng, ty: Type) -> Constant {
    Constant::from_lanes(ty, (0..ty.lane_count()).map(|_| (rng.u8(..30) > 0).then(|| number(rng, ty))))
}

/// Some true facts about `value`.
fn facts_about(rng: &mut Rng, value: &Constant) -> Facts {
    let (ty, exact) = (value.ty(), Facts::of_constant(value));
    let one = |rng: &mut Rng| match rng.u8(..5) {
        0 => Facts::unknown(ty),
        1 => exact,
        2 => exact.join(&Facts::of_constant(&self::value(rng, ty))),
        3 => exact.join(&Facts::in_range(ty, number(rng, ty), number(rng, ty))),
        _ => {
            let known = number(rng, ty);
            Facts::with_bits(ty, exact.zeros() & known, exact.ones() & known)
        }
    };
    let facts = if rng.bool() { one(rng) } else { one(rng).and(&one(rng)) };
    assert!(value.values().all(|bits| facts.contains(bits)), "{value:?} is not in {facts:?}");
    facts
}

/// The result and operand types of a random use of `op`.
fn types(rng: &mut Rng, op: Op) -> (Type, Vec<Type>) {
    let any = |rng: &mut Rng, lanes| {
        let width = rng.choice([1, 2, 3, 4, 5, 8, 16, 32, 64, 128]).unwrap();
        let pointer = Type::scalar_of(Kind::Ptr, rng.choice([8, 64]).unwrap());
        let float = Type::float(rng.choice([16, 32, 64]).unwrap());
        rng.choice([Type::int(width), Type::int(width), pointer, float]).unwrap().with_lanes(lanes)
    };
    loop {
        let [lanes, other_lanes] = [(); 2].map(|()| rng.choice([0, 0, 0, 2, 4]).unwrap());
        let (a, b) = (any(rng, lanes), any(rng, lanes));
        let offset = Type::int(a.width());
        let (ty, args) = match op.signature() {
            Signature::Compare | Signature::Overflow => (a.condition(), vec![a, a]),
            Signature::FloatCompare => (a.condition(), vec![Type::int(4), a, a]),
            Signature::ThreeWay => (b, vec![a, a]),
            Signature::Select => (a, vec![if rng.bool() { Type::BOOL } else { a.condition() }, a, a]),
            Signature::Bitcast => (any(rng, other_lanes), vec![a]),
            Signature::Extract => (a.scalar(), vec![a, Type::int(3)]),
            Signature::Insert => (a, vec![a, a.scalar(), Type::int(3)]),
            Signature::Shuffle => (a, vec![a, a, Type::int(32).with_lanes(lanes)]),
            Signature::Reduce => (a.scalar(), vec![a]),
            Signature::PtrAdd => (a, vec![a, offset.with_lanes(lanes)]),
            Signature::Gep => (a, vec![a, b, offset]),
            _ if op.is_cast() => (b, vec![a]),
            _ => (a, vec![a; op.arity()]),
        };
        if op.accepts(ty, &args) {
            return (ty, args);
        }
    }
}

fn run(op: Op, flags: Flags, ty: Type, args: &[Constant]) -> Constant {
    let mut values: Vec<_> = args.iter().map(eval::value_of).collect();
    for lane in values.iter_mut().filter(|value| value.ty.is_ptr()).flat_map(|value| &mut value.lanes) {
        lane.provenance.value = semantics::ANY_OBJECT;
    }
    let step = Step::new(op, ty, flags, Endian::Little);
    eval::constant_of(&semantics::apply(&Concrete::default(), &step, &values.iter().collect::<Vec<_>>()))
}

fn check(rng: &mut Rng, op: Op) {
    let (ty, types) = types(rng, op);
    let mut flags = op.allowed_flags(ty) & Flags::from_bits_truncate(rng.u16(..));
    flags.set(Flags::NUSW, flags.intersects(Flags::INBOUNDS | Flags::NUSW));
    if rng.u8(..4) > 0 {
        flags -= Flags::LOOSE;
    }
    let is_immediate = |position| op.immediate() == Some(position);
    let mut values: Vec<_> = types.iter().map(|&ty| value(rng, ty)).collect();
    if let Some(position) = op.immediate().filter(|_| op != Op::Shuffle) {
        values[position] = values[position].filled();
    }
    let facts: Vec<_> = (values.iter().enumerate())
        .map(|(at, value)| if is_immediate(at) { Facts::of_constant(value) } else { facts_about(rng, value) })
        .collect();
    let args: Vec<_> = (0..types.len())
        .map(|at| Known { ty: types[at], facts: &facts[at], constant: is_immediate(at).then(|| &values[at]) })
        .collect();
    let result = run(op, flags, ty, &values);
    let case = || format!("{op}{flags} of {values:?} gives {result:?}, with {facts:#?}");

    let predicted = forward(op, flags, ty, &args);
    assert!(result.values().all(|bits| predicted.contains(bits)), "forward {predicted:?}: {}", case());
    let kept = kept_flags(op, ty, &args);
    assert_eq!(run(op, flags | kept, ty, &values), result, "kept{kept}: {}", case());
    if makes_no_poison(op, flags, ty, &args) && !values.iter().any(Constant::has_poison) {
        assert!(!result.has_poison(), "poison: {}", case());
    }
    let position = rng.usize(..values.len());
    if !result.has_poison() {
        let given = facts_about(rng, &result);
        let needed = backward(op, flags, ty, &given, &args, position);
        let holds = values[position].values().all(|bits| needed.contains(bits));
        assert!(holds, "backward from {given:?} to {needed:?} at {position}: {}", case());
    }
    let wanted = number(rng, ty);
    let noise = rng.u128(..) & !demanded(op, flags, ty, wanted, &args, position);
    let mut changed = values.clone();
    changed[position] =
        Constant::from_lanes(types[position], values[position].lanes().map(|lane| Some(lane? ^ noise)));
    let seen = |result: &Constant| result.lanes().map(|lane| Some(lane? & wanted)).collect::<Vec<_>>();
    assert_eq!(
        seen(&run(op, flags, ty, &changed)),
        seen(&result),
        "demanded {wanted} at {position}: {}",
        case()
    );
}

#[test]
fn every_analysis_agrees_with_the_evaluator() {
    let mut rng = Rng::with_seed(1);
    for &op in &Op::ALL[Op::Add as usize..] {
        (0..TRIALS_PER_OPERATION).for_each(|_| check(&mut rng, op));
    }
}

#[test]
fn bits_and_intervals_inform_each_other_fully() {
    let ty = Type::int(4);
    for [low, high, zeros, ones] in (0..1 << 16).map(|case: u128| [0, 4, 8, 12].map(|at| case >> at & 15)) {
        let (range, bits) = (Facts::in_range(ty, low, high), Facts::with_bits(ty, zeros, ones));
        let both = range.and(&bits);
        let members = (0..16).filter(|&value| range.contains(value) && bits.contains(value));
        let best = members.fold(Facts::empty(ty), |all, value| all.join(&Facts::in_range(ty, value, value)));
        let parts = |f: Facts| (f.zeros(), f.ones(), f.umin(), f.umax(), f.smin(), f.smax());
        assert_eq!(parts(both), parts(best), "{range:?} and {bits:?}");
    }
}

#[test]
fn a_shifted_one_is_a_power_of_two() {
    let ty = Type::int(32);
    let (one, amount) = (Facts::in_range(ty, 1, 1), Facts::unknown(ty));
    let power = forward(Op::Shl, Flags::NONE, ty, &[Known::new(ty, &one), Known::new(ty, &amount)]);
    assert!(power.is_nonzero() && power.most_ones() == 1);
    assert_eq!(power.and(&Facts::in_range(ty, 5, 15)).as_constant(), Some(8));
}
