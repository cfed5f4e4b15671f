use super::integer::{truncation_wraps, wraps};
use super::{ANY_OBJECT, Domain, Lane, Poison, Primitive};
use crate::ir::{Flags, Kind};

/// The address that a `ptradd` or a `gep` gives.
pub(super) fn offset<D: Domain>(poison: &mut Poison<'_, D>, args: &[Lane<D::Bits>]) -> D::Bits {
    let (d, ty) = (poison.domain, poison.step.ty);
    let (base, index) = (args[0].bits, args[1].bits);
    let mut offset = d.resize(index, ty.width(), true);
    let moves = d.not(d.is_zero(offset));
    if let Some(stride) = args.get(2) {
        for (flag, signed) in [(Flags::NUSW, true), (Flags::NUW, false)] {
            if d.width(index) > ty.width() {
                poison.promise(flag, || truncation_wraps(d, index, ty.width(), signed));
            }
            poison.promise(flag, || wraps(d, Primitive::Mul, signed, offset, stride.bits));
        }
        offset = d.primitive(Primitive::Mul, offset, stride.bits);
    }
    let address = d.primitive(Primitive::Add, base, offset);
    poison.promise(Flags::NUW, || d.ult(address, base));
    poison
        .promise(Flags::NUSW, || d.choose(d.is_negative(offset), d.ult(base, address), d.ult(address, base)));
    poison.promise(Flags::INBOUNDS, || {
        let provenance = args[0].provenance;
        let (first, end) = d.object_bounds(provenance, ty.scalar());
        let bounded = d.ne(provenance, d.like(provenance, ANY_OBJECT));
        let outside = |at| {
            let beyond = d.and(bounded, d.or(d.ult(at, first), d.ult(end, at)));
            if ty.kind == Kind::Ptr { d.or(beyond, d.is_zero(at)) } else { beyond }
        };
        d.and(moves, d.or(outside(base), outside(address)))
    });
    address
}
