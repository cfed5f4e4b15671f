//! Each lane of each class as a scalar term, with shuffles, inserts and extracts seen through.
//!
//! Tracing is exact, poison included, so a term can be taken from any lane that has it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::steps::Steps;
use crate::engine::Graph;
use crate::ir::{Constant, Endian, Flags, Id, Node, Op, Signature, Type, eval, int_max, int_min, low_bits};

/// A scalar term's place in [`Trace`].
pub type LaneId = Id;
pub type Lanes = SmallVec<[LaneId; 16]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Poison,
    Constant(u128),
    /// A lane of a class that is not looked into.
    Opaque(Id, usize),
    Apply(Node),
}

/// Lane `index` of a vector of so many `lanes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub lanes: u16,
    pub index: usize,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub lane: Lane,
    pub ty: Type,
    /// The class and the lane that first compute it.
    pub home: Option<(Id, usize)>,
    /// The last of its entries in `Trace::places`.
    last_place: Option<u32>,
    /// Where it could be computed without moving the lanes of its first input.
    pub anchor: Option<Position>,
    /// The class of its first input.
    pub source: Option<Id>,
}

pub struct Trace {
    entries: Vec<Entry>,
    ids: FxHashMap<(Lane, Type), LaneId>,
    /// By class. Empty for one that has not been traced.
    lanes: Vec<Lanes>,
    /// The lanes of classes that have a term, each with the place here of the one before.
    places: Vec<((Id, usize), Option<u32>)>,
    pub endian: Endian,
}

impl std::ops::Index<LaneId> for Trace {
    type Output = Entry;

    fn index(&self, id: LaneId) -> &Entry {
        &self.entries[usize::from(id)]
    }
}

/// The right operand with which `op` gives its left one, whatever its flags.
pub fn identity(op: Op, width: u32) -> Option<u128> {
    use Op::*;
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr | UMax | UAddSat | SAddSat | USubSat | SSubSat | PtrAdd => {
            Some(0)
        }
        // At one bit, 1 is negative, and its square overflows.
        Mul | UDiv | SDiv if width > 1 => Some(1),
        And | UMin => Some(low_bits(width)),
        SMin => Some(int_max(width)),
        SMax => Some(int_min(width)),
        _ => None,
    }
}

impl Trace {
    pub fn new(graph: &Graph) -> Trace {
        let lanes = vec![Lanes::new(); graph.size()];
        Trace {
            entries: Vec::new(),
            ids: FxHashMap::default(),
            lanes,
            places: Vec::new(),
            endian: graph.endian,
        }
    }

    pub fn lanes(&self, class: Id) -> &Lanes {
        &self.lanes[usize::from(class)]
    }

    /// The classes and lanes that have this term, the last ones first.
    pub fn places(&self, lane: LaneId) -> impl Iterator<Item = (Id, usize)> + '_ {
        let entry = |place: Option<u32>| place.map(|place| self.places[place as usize]);
        std::iter::successors(entry(self[lane].last_place), move |&(_, before)| entry(before))
            .map(|(place, _)| place)
    }

    /// Traces `class` and all that it is defined by.
    pub fn add_class(&mut self, graph: &Graph, steps: &Steps, class: Id) {
        if !self.lanes(class).is_empty() {
            return;
        }
        let (ty, definition) = (graph.class(class).ty, steps.definition(class));
        if let Some(constant) = graph.known(class).constant {
            self.lanes[usize::from(class)] =
                constant.lanes().map(|bits| self.constant(ty.scalar(), bits)).collect();
            return;
        }
        definition.iter().flat_map(|node| node.args()).for_each(|&arg| self.add_class(graph, steps, arg));
        let traced = definition.and_then(|node| self.through(graph, node));
        let is_anchor = traced.is_none() || definition.is_some_and(|node| changes_lanes(graph, node));
        let lanes = traced.unwrap_or_else(|| {
            (0..ty.lane_count()).map(|index| self.intern(Lane::Opaque(class, index), ty.scalar())).collect()
        });
        for (index, &lane) in lanes.iter().enumerate() {
            let entry = &mut self.entries[usize::from(lane)];
            if matches!(entry.lane, Lane::Poison | Lane::Constant(_)) {
                continue;
            }
            self.places.push(((class, index), entry.last_place.replace(self.places.len() as u32)));
            if entry.home.is_none() {
                entry.home = Some((class, index));
                if is_anchor {
                    entry.anchor = ty.is_vector().then_some(Position { lanes: ty.lanes, index });
                    entry.source = entry.source.or(Some(class));
                }
            }
        }
        self.lanes[usize::from(class)] = lanes;
    }

    fn through(&mut self, graph: &Graph, node: &Node) -> Option<Lanes> {
        let (ty, poison) = (node.ty.scalar(), self.constant(node.ty.scalar(), None));
        let operand = |position: usize| self.lanes(node.arg(position));
        let index = |lane: LaneId| match self[lane].lane {
            Lane::Constant(index) => Some(usize::try_from(index).unwrap_or(usize::MAX)),
            Lane::Poison => Some(usize::MAX),
            _ => None,
        };
        match node.op {
            Op::Extract => {
                Some([*operand(0).get(index(operand(1)[0])?).unwrap_or(&poison)].into_iter().collect())
            }
            Op::Insert => {
                let mut lanes = operand(0).clone();
                match lanes.get_mut(index(operand(2)[0])?) {
                    Some(lane) => *lane = operand(1)[0],
                    None => lanes.fill(poison),
                }
                Some(lanes)
            }
            Op::Shuffle => {
                let both = [&operand(0)[..], &operand(1)[..]].concat();
                operand(2).iter().map(|&lane| Some(*both.get(index(lane)?).unwrap_or(&poison))).collect()
            }
            Op::Bitcast => self.bitcast(&operand(0).clone(), ty),
            op if op.signature() == Signature::Reduce => {
                let op = op.reduces_with()?;
                let combined = operand(0)
                    .clone()
                    .into_iter()
                    .reduce(|all, lane| self.apply(op, Flags::NONE, ty, &[all, lane]));
                Some(combined.into_iter().collect())
            }
            Op::Hedge | Op::Freeze | Op::Fence => None,
            op if op.is_lanewise() => {
                let lane = |index: usize| {
                    let lane_of =
                        |&arg: &Id| self.lanes(arg)[if graph.class(arg).ty.is_vector() { index } else { 0 }];
                    let args: SmallVec<[LaneId; 3]> = node.args().iter().map(lane_of).collect();
                    self.apply(op, node.flags, ty, &args)
                };
                Some((0..node.ty.lane_count()).map(lane).collect())
            }
            _ => None,
        }
    }

    fn intern(&mut self, lane: Lane, ty: Type) -> LaneId {
        let entries = &mut self.entries;
        *self.ids.entry((lane, ty)).or_insert_with(|| {
            let args = if let Lane::Apply(node) = &lane { node.args() } else { &[] };
            let anchor = args.iter().find_map(|&arg| entries[usize::from(arg)].anchor);
            let source = args.iter().find_map(|&arg| entries[usize::from(arg)].source);
            entries.push(Entry { lane, ty, home: None, last_place: None, anchor, source });
            Id::from(entries.len() - 1)
        })
    }

    pub fn constant(&mut self, ty: Type, bits: Option<u128>) -> LaneId {
        self.intern(bits.map_or(Lane::Poison, |bits| Lane::Constant(bits & low_bits(ty.width()))), ty)
    }

    pub fn bits(&self, lane: LaneId) -> Option<u128> {
        if let Lane::Constant(bits) = self[lane].lane { Some(bits) } else { None }
    }

    pub fn node(&self, lane: LaneId) -> Option<Node> {
        if let Lane::Apply(node) = self[lane].lane { Some(node) } else { None }
    }

    pub fn is_poison(&self, lane: LaneId) -> bool {
        self[lane].lane == Lane::Poison
    }

    pub fn is_variable(&self, lane: LaneId) -> bool {
        matches!(self[lane].lane, Lane::Opaque(..) | Lane::Apply(_))
    }

    /// A term that equals this operation on `args`.
    pub fn apply(&mut self, op: Op, flags: Flags, ty: Type, args: &[LaneId]) -> LaneId {
        if args
            .iter()
            .enumerate()
            .any(|(position, &arg)| op.propagates_poison(position) && self.is_poison(arg))
        {
            return self.constant(ty, None);
        }
        if args.iter().all(|&arg| self.bits(arg).is_some()) {
            let splat = |&arg: &LaneId| Constant::splat(self[arg].ty, self.bits(arg).unwrap_or_default());
            let constants: SmallVec<[Constant; 3]> = args.iter().map(splat).collect();
            let constants: SmallVec<[&Constant; 3]> = constants.iter().collect();
            if let Some(folded) = eval::fold(op, flags, ty, &constants, self.endian) {
                return self.constant(ty, folded.lane(0));
            }
        }
        let is_identity = |arg| self.bits(arg).is_some_and(|bits| Some(bits) == identity(op, ty.width()));
        match (op, args) {
            (_, &[a, b]) if is_identity(b) => a,
            (_, &[a, b]) if is_identity(a) && op.commutes() => b,
            (Op::Select, &[condition, a, b]) if flags.is_empty() && self.bits(condition).is_some() => {
                if self.bits(condition) == Some(1) { a } else { b }
            }
            (Op::Bitcast, &[a]) if self[a].ty == ty => a,
            (Op::Bitcast, &[a]) if self.uncast(a) != a => self.apply(op, flags, ty, &[self.uncast(a)]),
            _ => self.intern(Lane::Apply(Node::new(op, ty, args).with_flags(flags)), ty),
        }
    }

    /// What `lane` is a bitcast of, or else itself.
    pub fn uncast(&self, lane: LaneId) -> LaneId {
        self.node(lane).filter(|node| node.op == Op::Bitcast).map_or(lane, |node| node.arg(0))
    }
}

/// Whether `node` is a bitcast to another number of lanes.
pub fn changes_lanes(graph: &Graph, node: &Node) -> bool {
    node.op == Op::Bitcast && graph.class(node.arg(0)).ty.lanes != node.ty.lanes
}
