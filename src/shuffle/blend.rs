//! Last steps that take each lane from where it stands in one of two registers: `and` and `bsl`.
//!
//! Their mask fits in an instruction if it is the same for both halves of a register.

use super::bytes::HALF;
use super::recipe::{Move, Way};
use super::search::{ANY, DEPTH, Goal, Search, ZERO};
use crate::cost::{Cost, Permute};

impl<'c> Search<'c, '_> {
    /// A way that ends in a blend and costs less than `limit`.
    pub fn blended(&self, goal: &Goal, limit: Cost) -> Option<Way<'c>> {
        let clears = goal.0.contains(&ZERO);
        let last = self.estimate_of(if clears { Permute::Logic } else { Permute::Blend });
        let limit = limit.checked_sub(last.total() + self.immediate.work)?;
        let (mask, operands) = if clears {
            let mask = self.mask(|lane| goal.0[lane] < ZERO);
            let kept = Goal(goal.0.map(|lane| if lane == ZERO { ANY } else { lane }));
            (mask & self.mask(|lane| goal.0[lane] == ZERO) == 0).then_some(())?;
            (mask, vec![self.best(&kept, DEPTH - 1, limit)?])
        } else {
            let sides = self.divided(goal, 0, [Goal::FREE; 2])?;
            let operands = sides.iter().map(|side| self.direct(side)).collect::<Option<_>>()?;
            (self.mask(|lane| sides[0].0[lane] != ANY), operands)
        };
        let way = Way::free(Move::Blend(mask), operands);
        (way.cost() < limit).then(|| Way { estimate: way.estimate.beside(self.immediate) + last, ..way })
    }

    /// A bit for each byte of a half that, in either half, is in a lane that passes `test`.
    fn mask(&self, test: impl Fn(usize) -> bool) -> u8 {
        let shape = self.index.shape;
        (0..shape.size).filter(|byte| test(byte / shape.lane)).fold(0, |mask, byte| mask | 1 << (byte % HALF))
    }

    /// Deals out the lanes of each half from `place` on, so that one step gives either side.
    fn divided(&self, goal: &Goal, place: usize, sides: [Goal; 2]) -> Option<[Goal; 2]> {
        let period = HALF / self.index.shape.lane;
        if place == period {
            return Some(sides).filter(|sides| sides[1] != Goal::FREE);
        }
        let lanes = (place..self.index.shape.lanes()).step_by(period);
        let has_choice = sides[0] != Goal::FREE && lanes.clone().any(|lane| goal.0[lane] != ANY);
        (0..=usize::from(has_choice)).find_map(|side| {
            let mut sides = sides;
            lanes.clone().for_each(|lane| sides[side].0[lane] = goal.0[lane]);
            self.shortcut(&sides[side])?;
            self.divided(goal, place + 1, sides)
        })
    }
}
