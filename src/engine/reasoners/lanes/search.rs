//! Looks for the fewest instructions that give some wanted lanes.
//!
//! A wanted lane that is poison is not demanded. Every result refines what was wanted.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::assemble::Pick;
use super::steps::{StepId, Steps};
use super::trace::{Lane, LaneId, Lanes, Position, Trace};
use crate::ir::{Flags, Id, Node, Op, Type};

/// For so many sets of lanes ways are compared, for each instruction of a class.
/// Later ones are taken from where they are.
const SEARCHES_PER_INSTRUCTION: usize = 5;
/// The most operations that are tried as the one for all lanes, or computed apart from each other.
const MAX_OPERATIONS: usize = 2;

pub struct Search {
    pub trace: Trace,
    pub steps: Steps,
    /// `None` while it is being looked for.
    best: FxHashMap<(Lanes, Type), Option<StepId>>,
    searches_left: usize,
    /// The most lanes in those sets, for the main class and for all before it together.
    most_lanes: usize,
    lanes_left: usize,
}

/// Where a lane is to be computed, before it is moved to where it is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Site {
    Scalar,
    /// In a class, or in something cheaper that has the demanded lanes of that class.
    Class(Id, usize),
    /// In a new vector, beside other lanes with this operation.
    Fresh(Option<Op>, Position),
}

impl Search {
    pub fn new(trace: Trace, steps: Steps, most_lanes: usize) -> Search {
        Search {
            trace,
            steps,
            best: FxHashMap::default(),
            searches_left: 0,
            most_lanes,
            lanes_left: most_lanes,
        }
    }

    /// The shortest ways to `class`. Where none is shorter than it, `with_ties` gives those that end in
    /// another operation, which the cost model may prefer.
    pub fn improvements(&mut self, class: Id, is_main: bool, with_ties: bool) -> Vec<StepId> {
        let (wanted, ty, present) =
            (self.trace.lanes(class).clone(), self.steps.ty(class), self.steps.cost(class));
        self.searches_left = SEARCHES_PER_INSTRUCTION * present;
        if is_main {
            self.lanes_left = self.most_lanes;
        } else if self.is_spent() {
            return Vec::new();
        }
        let mut ways = self.ways(&wanted, ty, true);
        let steps = &mut self.steps;
        self.best.insert((wanted, ty), ways.iter().copied().min_by_key(|&way| steps.cost(way)));
        let least = ways.iter().map(|&way| steps.cost(way)).fold(present, usize::min);
        let last_op = |steps: &Steps, step| steps.definition(step).map(|node| node.op);
        ways.retain(|&way| {
            steps.cost(way) == least
                && (least < present || with_ties && last_op(steps, way) != last_op(steps, class))
        });
        ways
    }

    fn is_spent(&self) -> bool {
        self.searches_left == 0 || self.lanes_left == 0
    }

    fn best(&mut self, wanted: &[LaneId], ty: Type) -> Option<StepId> {
        let key = (Lanes::from_slice(wanted), ty);
        if let Some(&known) = self.best.get(&key) {
            return known;
        }
        let best = self.ways(wanted, ty, false).into_iter().min_by_key(|&way| self.steps.cost(way));
        if !self.is_spent() {
            self.best.insert(key, best);
        }
        best
    }

    /// Steps of type `ty` that give `wanted`.
    fn ways(&mut self, wanted: &[LaneId], ty: Type, is_subject: bool) -> Vec<StepId> {
        if wanted.len() > super::MAX_LANES.into() {
            return Vec::new();
        }
        let whole = self.classes_with(wanted, ty);
        // A class that is wanted whole was searched before its users, if there was any point in it.
        let is_final = |&&class: &&Id| {
            self.steps.cost(class) == 0 || !is_subject && self.trace.lanes(class)[..] == *wanted
        };
        if let Some(&class) = whole.iter().rev().find(is_final) {
            return vec![class];
        }
        let mut ways = whole.to_vec();
        ways.extend(self.taken_as_they_are(wanted, ty, &whole));
        if self.is_spent() || !wanted.iter().any(|&lane| self.trace.is_variable(lane)) {
            return ways;
        }
        self.searches_left -= 1;
        self.lanes_left = self.lanes_left.saturating_sub(wanted.len());
        let key = (Lanes::from_slice(wanted), ty);
        let known = self.best.insert(key.clone(), None);
        let simpler: Lanes = wanted.iter().map(|&lane| self.trace.simpler(lane)).collect();
        if simpler[..] != *wanted {
            ways.extend(self.best(&simpler, ty));
        }
        for model in self.operations(wanted) {
            ways.extend(self.computed_in_place(wanted, ty, &model));
        }
        for recast in [self.trace.widened(wanted), self.trace.narrowed(wanted)].into_iter().flatten() {
            let lanes = if recast.len() == 1 { 0 } else { recast.len() as u16 };
            let source = self.best(&recast, self.trace[recast[0]].ty.with_lanes(lanes));
            ways.extend(source.map(|source| self.steps.bitcast(ty, source)));
        }
        ways.extend(self.reduced(wanted, ty));
        ways.extend(self.combined_within_one_vector(wanted, ty));
        for site in [
            Search::at_home,
            Search::at_anchor,
            Search::beside_last_operand,
            Search::in_whole,
            Search::as_scalar,
        ] {
            ways.extend(self.gather(wanted, ty, site));
        }
        match known {
            Some(known) => self.best.insert(key, known),
            None => self.best.remove(&key),
        };
        ways
    }

    /// The classes that have each wanted lane in its place.
    fn classes_with(&self, wanted: &[LaneId], ty: Type) -> SmallVec<[Id; 2]> {
        let Some(first) = wanted.iter().position(|&lane| self.trace.is_variable(lane)) else {
            return SmallVec::new();
        };
        let agrees = |(&wanted, &found): (&LaneId, &LaneId)| wanted == found || self.trace.is_poison(wanted);
        let has_all = |&(class, index): &(Id, usize)| {
            index == first
                && self.steps.ty(class) == ty
                && wanted.iter().zip(self.trace.lanes(class)).all(agrees)
        };
        self.trace.places(wanted[first]).filter(has_all).map(|(class, _)| class).collect()
    }

    /// Takes the lanes from few classes other than `whole`: first the one that has most for the least.
    fn taken_as_they_are(&mut self, wanted: &[LaneId], ty: Type, whole: &[Id]) -> Option<StepId> {
        let Search { trace, steps, .. } = self;
        let mut picks: SmallVec<[Option<Pick>; 16]> =
            wanted.iter().map(|&lane| constant_pick(trace, lane)).collect();
        while picks.contains(&None) {
            // Each class with a bit for each missing lane that it has.
            let mut offers = SmallVec::<[(Id, u64); 8]>::new();
            for (index, &lane) in wanted.iter().enumerate().filter(|&(index, _)| picks[index].is_none()) {
                for (class, _) in trace.places(lane).filter(|(class, _)| !whole.contains(class)) {
                    match offers.iter_mut().find(|(known, _)| *known == class) {
                        Some((_, lanes)) => *lanes |= 1 << index,
                        None => offers.push((class, 1 << index)),
                    }
                }
            }
            let (class, lanes) = offers
                .into_iter()
                .min_by_key(|&(class, lanes)| (lanes.count_zeros(), steps.cost(class), class))?;
            for index in (0..wanted.len()).filter(|index| lanes >> index & 1 == 1) {
                let places = trace.places(wanted[index]).filter(|&(other, _)| other == class);
                let (_, from) = places.min_by_key(|&(_, from)| (from != index, from))?;
                picks[index] = Some(if steps.ty(class).is_vector() {
                    Pick::Lane(class, from)
                } else {
                    Pick::Scalar(class)
                });
            }
        }
        Some(steps.assemble(&picks.into_iter().flatten().collect::<Vec<_>>(), ty))
    }

    /// One lane's node for each of the first few operations in `wanted`.
    fn operations(&self, wanted: &[LaneId]) -> SmallVec<[Node; MAX_OPERATIONS]> {
        let mut models = SmallVec::<[Node; MAX_OPERATIONS]>::new();
        for node in wanted.iter().filter_map(|&lane| self.trace.node(lane)) {
            if models.len() < MAX_OPERATIONS && models.iter().all(|model| model.op != node.op) {
                models.push(node);
            }
        }
        models
    }

    /// One instruction with the operation of `model`, on operands whose lanes are where they are wanted.
    fn computed_in_place(&mut self, wanted: &[LaneId], ty: Type, model: &Node) -> Option<StepId> {
        // Two copies of a loose operation may disagree, where two copies of its result cannot.
        let is_copy = |(index, lane): (usize, &LaneId)| {
            self.trace.node(*lane).is_some_and(|node| node.is_loose()) && wanted[..index].contains(lane)
        };
        if wanted.iter().enumerate().any(is_copy) {
            return None;
        }
        let (flags, operands) = self.trace.operands(wanted, model)?;
        let mut args = SmallVec::<[StepId; 3]>::new();
        for (position, lanes) in operands.iter().enumerate() {
            let scalar = self.trace[model.arg(position)].ty;
            let is_uniform =
                || lanes.iter().all(|&lane| lane == model.arg(position) || self.trace.is_poison(lane));
            let may_be_scalar = model.op.immediate() == Some(position)
                || model.op == Op::Select && position == 0 && is_uniform();
            let alone = may_be_scalar.then(|| self.best(&[model.arg(position)], scalar)).flatten();
            let in_lanes = (model.op.immediate() != Some(position))
                .then(|| self.best(lanes, scalar.with_lanes(ty.lanes)))
                .flatten();
            let arg = alone.into_iter().chain(in_lanes).min_by_key(|&arg| self.steps.cost(arg))?;
            let filled = self.steps.as_constant(arg).map(|constant| constant.filled());
            // A lane that is not demanded must not make a division trap.
            if model.op.can_trap()
                && position == 1
                && self.steps.is_fresh(arg)
                && lanes.iter().any(|&lane| self.trace.is_poison(lane))
            {
                return None;
            }
            args.push(filled.map_or(arg, |filled| self.steps.constant(filled)));
        }
        Some(match model.op {
            Op::Bitcast => self.steps.bitcast(ty, args[0]),
            op => self.steps.apply(op, flags, ty, &args),
        })
    }

    /// A scalar operation on two like lanes of one vector, as that operation on the vector and a shuffle of it.
    fn combined_within_one_vector(&mut self, wanted: &[LaneId], ty: Type) -> Option<StepId> {
        let node = self.trace.node(wanted[0]).filter(|node| !ty.is_vector() && !node.op.can_trap())?;
        let &[left, right] = node.args() else { return None };
        let (here, there) = (self.trace[left].anchor?, self.trace[right].anchor?);
        let operand = self.trace[left].ty;
        if here.lanes != there.lanes || here.index == there.index || self.trace[right].ty != operand {
            return None;
        }
        let mut lanes: Lanes = smallvec::smallvec![self.trace.constant(operand, None); here.lanes.into()];
        (lanes[here.index], lanes[there.index]) = (left, right);
        let both = self.best(&lanes, operand.with_lanes(here.lanes))?;
        let mut picks = vec![Pick::Any; lanes.len()];
        picks[here.index] = Pick::Lane(both, there.index);
        let moved = self.steps.assemble(&picks, self.steps.ty(both));
        let combined = self.steps.apply(node.op, node.flags, ty.with_lanes(here.lanes), &[both, moved]);
        Some(self.steps.assemble(&[Pick::Lane(combined, here.index)], ty))
    }

    /// A scalar that combines each lane of one vector once, as a reduction.
    fn reduced(&mut self, wanted: &[LaneId], ty: Type) -> Option<StepId> {
        let op = self.trace.node(wanted[0]).filter(|_| !ty.is_vector())?.op;
        let reduction = *Op::ALL.iter().find(|reduction| reduction.reduces_with() == Some(op))?;
        let mut lanes = self.trace.combined_by(op, wanted[0])?;
        lanes.sort_by_key(|&lane| self.trace[lane].anchor.map(|anchor| anchor.index));
        let is_in_place = |(index, &lane): (usize, &LaneId)| {
            self.trace[lane].anchor == Some(Position { lanes: lanes.len() as u16, index })
        };
        lanes.iter().enumerate().all(is_in_place).then_some(())?;
        let vector = self.best(&lanes, ty.with_lanes(lanes.len() as u16))?;
        Some(self.steps.apply(reduction, Flags::NONE, ty, &[vector]))
    }

    fn at_home(&self, lane: LaneId) -> Option<Site> {
        let (class, index) = self.trace[lane].home?;
        Some(if self.steps.ty(class).is_vector() { Site::Class(class, index) } else { Site::Scalar })
    }

    fn at_anchor(&self, lane: LaneId) -> Option<Site> {
        Some(Site::Fresh(Some(self.trace.node(lane)?.op), self.trace[lane].anchor?))
    }

    fn beside_last_operand(&self, lane: LaneId) -> Option<Site> {
        let node = self.trace.node(lane)?;
        let position = |&arg: &LaneId| {
            let positions = self
                .trace
                .places(arg)
                .map(|(class, index)| Position { lanes: self.steps.ty(class).lanes, index });
            positions.into_iter().find(|position| position.lanes > 0)
        };
        let variables = node.args().iter().rev().filter(|&&arg| self.trace.is_variable(arg));
        Some(Site::Fresh(Some(node.op), variables.filter_map(position).next()?))
    }

    fn in_whole(&self, lane: LaneId) -> Option<Site> {
        Some(Site::Fresh(None, self.trace.position_in_whole(lane)?))
    }

    fn as_scalar(&self, lane: LaneId) -> Option<Site> {
        self.trace.node(lane).map(|_| Site::Scalar)
    }

    /// Computes each lane at the site that `choose` gives, or else at home, and then moves it.
    fn gather(
        &mut self,
        wanted: &[LaneId],
        ty: Type,
        choose: fn(&Search, LaneId) -> Option<Site>,
    ) -> Option<StepId> {
        (!self.is_spent() && wanted.iter().any(|&lane| choose(self, lane).is_some())).then_some(())?;
        let (mut vectors, mut scalars) = (Vec::<(Site, Lanes)>::new(), Lanes::new());
        let (mut picks, mut moved) = (Vec::new(), 0);
        let poison = self.trace.constant(ty.scalar(), None);
        for &lane in wanted {
            (moved <= MAX_OPERATIONS).then_some(())?;
            if let Some(pick) = constant_pick(&self.trace, lane) {
                picks.push(pick);
                continue;
            }
            let (site, home) = (choose(self, lane), self.at_home(lane));
            // Until their steps are known, picks name places in `vectors` and `scalars`.
            let (kind, lanes, index) = match site.or(home)? {
                Site::Class(class, index) => (Site::Class(class, 0), self.steps.ty(class).lanes, index),
                Site::Fresh(op, Position { lanes, index }) => {
                    (Site::Fresh(op, Position { lanes, index: 0 }), lanes, index)
                }
                Site::Scalar => {
                    let place = scalars.iter().position(|&other| other == lane).unwrap_or_else(|| {
                        moved += usize::from(home != Some(Site::Scalar));
                        scalars.push(lane);
                        scalars.len() - 1
                    });
                    picks.push(Pick::Scalar(place.into()));
                    continue;
                }
            };
            let has_room =
                |(other, lanes): &(Site, Lanes)| *other == kind && [poison, lane].contains(&lanes[index]);
            let place = vectors.iter().position(has_room).unwrap_or_else(|| {
                moved += usize::from(matches!(kind, Site::Fresh(..)));
                vectors.push((kind, smallvec::smallvec![poison; lanes.into()]));
                vectors.len() - 1
            });
            vectors[place].1[index] = lane;
            picks.push(Pick::Lane(place.into(), index));
        }
        if moved > MAX_OPERATIONS {
            return None;
        }
        let vector = |(_, lanes): &(Site, Lanes)| self.best(lanes, ty.with_lanes(lanes.len() as u16));
        let vectors: Vec<StepId> = vectors.iter().map(vector).collect::<Option<_>>()?;
        let scalars: Vec<StepId> =
            scalars.iter().map(|&lane| self.best(&[lane], ty.scalar())).collect::<Option<_>>()?;
        for pick in &mut picks {
            match pick {
                Pick::Scalar(place) => *place = scalars[usize::from(*place)],
                Pick::Lane(place, _) => *place = vectors[usize::from(*place)],
                Pick::Any | Pick::Constant(_) => {}
            }
        }
        Some(self.steps.assemble(&picks, ty))
    }
}

fn constant_pick(trace: &Trace, lane: LaneId) -> Option<Pick> {
    match trace[lane].lane {
        Lane::Poison => Some(Pick::Any),
        Lane::Constant(bits) => Some(Pick::Constant(bits)),
        Lane::Opaque(..) | Lane::Apply(_) => None,
    }
}
