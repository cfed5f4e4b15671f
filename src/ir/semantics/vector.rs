//! Operations that move bits between lanes.

use super::{Domain, Lane, Step, Value, apply_to_lane, choose_lane, constant_lane, plain_lane};
use crate::ir::{Endian, Op, Type, low_bits};

/// Whether `index` is `lane`.
fn is_lane<D: Domain>(d: &D, index: D::Bits, lane: usize) -> D::Bits {
    let fits = lane as u128 <= low_bits(d.width(index));
    if fits { d.eq(index, d.like(index, lane as u128)) } else { d.truth(false) }
}

/// Lane `index` of `vectors`, laid end to end, or `outside` if they have no such lane.
fn pick<D: Domain>(
    d: &D,
    vectors: &[&Value<D::Bits>],
    index: Lane<D::Bits>,
    outside: Lane<D::Bits>,
) -> Lane<D::Bits> {
    let count = vectors[0].ty.lane_count();
    let lane = |number: usize| vectors[number / count].lane(number % count);
    let total = count * vectors.len();
    let picked = match d.known(index.bits) {
        Some(number) if number < total as u128 => lane(number as usize),
        Some(_) => outside,
        None => (0..total)
            .fold(outside, |rest, number| choose_lane(d, is_lane(d, index.bits, number), lane(number), rest)),
    };
    Lane { poison: d.or(picked.poison, index.poison), ..picked }
}

/// Lane `index` of `source` seen as type `ty`: poison if any lane that it overlaps is.
fn bitcast_lane<D: Domain>(
    d: &D,
    source: &Value<D::Bits>,
    ty: Type,
    endian: Endian,
    index: usize,
) -> Lane<D::Bits> {
    let from_low_end =
        |lane: usize, of: Type| if endian == Endian::Big { of.lane_count() - 1 - lane } else { lane };
    let (from, to) = (source.ty.width(), ty.width());
    let low = from_low_end(index, ty) as u32 * to;
    let piece = |place: u32| {
        let lane = source.lane(from_low_end(place as usize, source.ty));
        let (start, end) = (low.max(place * from), (low + to).min((place + 1) * from));
        (d.slice(lane.bits, start - place * from, end - start), lane.poison)
    };
    let (bits, poison) = (low / from + 1..=(low + to - 1) / from)
        .map(piece)
        .fold(piece(low / from), |below, above| (d.concat(above.0, below.0), d.or(above.1, below.1)));
    plain_lane(d, bits, poison)
}

pub(super) fn apply<D: Domain>(d: &D, step: &Step<D::Bits>, args: &[&Value<D::Bits>]) -> Value<D::Bits> {
    let (ty, source) = (step.ty, args[0]);
    let indices = 0..ty.lane_count();
    let (poison, zero) = (constant_lane(d, ty, None), constant_lane(d, ty, Some(0)));
    let lanes = match (step.op, step.op.reduces_with()) {
        (_, Some(op)) => {
            let combine =
                |all, index| apply_to_lane(d, &Step { op, ..*step }, ty, &[all, source.lane(index)]);
            [(1..source.ty.lane_count()).fold(source.lane(0), combine)].into()
        }
        (Op::Extract, _) => [pick(d, &args[..1], args[1].lane(0), poison)].into(),
        (Op::Shuffle, _) => indices.map(|index| pick(d, &args[..2], args[2].lane(index), poison)).collect(),
        (Op::Lookup, _) => indices.map(|index| pick(d, &args[..2], args[2].lane(index), zero)).collect(),
        (Op::LookupInto, _) => {
            indices.map(|index| pick(d, &args[1..2], args[2].lane(index), source.lane(index))).collect()
        }
        (Op::Insert, _) => {
            let at = args[2].lane(0);
            let outside =
                d.or(at.poison, d.not(d.any(indices.clone().map(|index| is_lane(d, at.bits, index)))));
            let lane = |index| {
                let lane = choose_lane(d, is_lane(d, at.bits, index), args[1].lane(0), source.lane(index));
                Lane { poison: d.or(lane.poison, outside), ..lane }
            };
            indices.map(lane).collect()
        }
        _ if source.ty == ty => source.lanes.clone(),
        _ => indices.map(|index| bitcast_lane(d, source, ty, step.endian, index)).collect(),
    };
    Value { ty, lanes }
}
