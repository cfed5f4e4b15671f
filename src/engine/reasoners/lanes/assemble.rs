//! Putting a value together from lanes that are at hand, with few shuffles and inserts.

use super::steps::{StepId, Steps};
use crate::ir::{Constant, Flags, Op, Type};

/// Where one lane is to be had.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    /// Anything will do.
    Any,
    Constant(u128),
    Scalar(StepId),
    Lane(StepId, usize),
}

impl Steps {
    /// The value of type `ty` that has these lanes.
    pub fn assemble(&mut self, picks: &[Pick], ty: Type) -> StepId {
        match *picks {
            [Pick::Scalar(step)] if !ty.is_vector() => step,
            [Pick::Lane(vector, index)] if !ty.is_vector() => {
                let index = self.index(index);
                self.apply(Op::Extract, Flags::NONE, ty, &[vector, index])
            }
            _ => {
                let is_repeat = |&(index, pick): &(usize, &Pick)| {
                    matches!(pick, Pick::Scalar(_)) && picks[..index].contains(pick)
                };
                // Spreading the scalars takes a shuffle or two.
                match picks.iter().enumerate().filter(is_repeat).count() {
                    0 => self.with_inserts_last(picks, ty),
                    1 => {
                        let ways = [self.with_inserts_last(picks, ty), self.with_shuffles_last(picks, ty)];
                        std::cmp::min_by_key(ways[0], ways[1], |&way| self.cost(way))
                    }
                    _ => self.with_shuffles_last(picks, ty),
                }
            }
        }
    }

    fn index(&mut self, index: usize) -> StepId {
        self.constant(Constant::splat(Type::int(64), index as u128))
    }

    fn with_inserts_last(&mut self, picks: &[Pick], ty: Type) -> StepId {
        let rest: Vec<Pick> = picks
            .iter()
            .map(|&pick| if matches!(pick, Pick::Scalar(_)) { Pick::Any } else { pick })
            .collect();
        let mut vector = if rest.iter().any(|pick| matches!(pick, Pick::Lane(..))) {
            self.with_shuffles_last(&rest, ty)
        } else {
            let bits = |pick: &Pick| if let Pick::Constant(bits) = pick { Some(*bits) } else { None };
            self.constant(Constant::from_lanes(ty, rest.iter().map(bits)))
        };
        for (index, &pick) in picks.iter().enumerate() {
            if let Pick::Scalar(scalar) = pick {
                let index = self.index(index);
                vector = self.apply(Op::Insert, Flags::NONE, ty, &[vector, scalar, index]);
            }
        }
        vector
    }

    fn with_shuffles_last(&mut self, picks: &[Pick], ty: Type) -> StepId {
        let mut picks = picks.to_vec();
        self.load_loose(&mut picks, ty);
        loop {
            let mut sources = sources(&picks);
            let in_place =
                |(index, pick): (usize, &Pick)| !matches!(*pick, Pick::Lane(_, from) if from != index);
            if sources.len() == 1 && self.ty(sources[0]) == ty && picks.iter().enumerate().all(in_place) {
                return sources[0];
            }
            // The operands of a shuffle have one length, so those of other lengths than the result go first.
            sources.sort_by_key(|&source| self.ty(source) == ty);
            let (first, source_ty) = (sources[0], self.ty(sources[0]));
            let second = sources[1..].iter().copied().find(|&other| self.ty(other) == source_ty);
            let mask_lane = |pick: &Pick| match *pick {
                Pick::Lane(source, index) if source == first => Some(index),
                Pick::Lane(source, index) if Some(source) == second => Some(source_ty.lane_count() + index),
                _ => None,
            };
            let mask = Constant::mask(picks.iter().map(mask_lane));
            let args = [
                first,
                second.unwrap_or_else(|| self.constant(Constant::poison(source_ty))),
                self.constant(mask.clone()),
            ];
            let merged = self.apply(Op::Shuffle, Flags::NONE, ty, &args);
            for (index, pick) in picks.iter_mut().enumerate().filter(|&(index, _)| mask.lane(index).is_some())
            {
                *pick = Pick::Lane(merged, index);
            }
        }
    }

    /// Puts the constants and scalars into one vector, which a shuffle can take with another source.
    fn load_loose(&mut self, picks: &mut [Pick], ty: Type) {
        let is_loose = |pick: &Pick| matches!(pick, Pick::Constant(_) | Pick::Scalar(_));
        let mut distinct = Vec::new();
        for pick in picks.iter().filter(|pick| is_loose(pick)) {
            if !distinct.contains(pick) {
                distinct.push(*pick);
            }
        }
        if distinct.is_empty() {
            return;
        }
        let partner = if let [only] = sources(picks)[..] { self.ty(only) } else { ty };
        let carrier_ty = if partner.lane_count() >= distinct.len() { partner } else { ty };
        // Constants that stay in their lanes make the shuffle a blend.
        let stays = carrier_ty == ty && distinct.iter().all(|pick| matches!(pick, Pick::Constant(_)));
        let mut lanes = if stays {
            picks.iter().map(|pick| if is_loose(pick) { *pick } else { Pick::Any }).collect()
        } else {
            distinct
        };
        lanes.resize(carrier_ty.lane_count(), Pick::Any);
        let carrier = self.with_inserts_last(&lanes, carrier_ty);
        for (index, pick) in picks.iter_mut().enumerate().filter(|(_, pick)| is_loose(pick)) {
            let place = lanes.iter().position(|lane| lane == pick).filter(|_| !stays);
            *pick = Pick::Lane(carrier, place.unwrap_or(index));
        }
    }
}

/// The vectors that `picks` take lanes from.
fn sources(picks: &[Pick]) -> Vec<StepId> {
    let mut sources = Vec::new();
    for pick in picks {
        if let Pick::Lane(source, _) = pick
            && !sources.contains(source)
        {
            sources.push(*source);
        }
    }
    sources
}
