//! The types at which a rule is proved and tested.

use fastrand::Rng;
use rustc_hash::FxHashSet;

use crate::ir::{Endian, Kind, Op, Type};
use crate::rules::{Kinds, LaneCounts, Literal, Pattern, PatternId, Patterns, Rule, Scalars, Types};

pub const PROVED_WIDTHS: [u32; 11] = [1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64];
/// Where a rule has more choices of types than this at one width, so many are drawn.
const MOST_CASES: usize = 48;
/// The most values that one search for types tries.
const MOST_STEPS: usize = 4000;

/// Whether no lane depends on another or on their number, so that a proof for scalars covers vectors.
pub(super) fn is_lanewise(rule: &Rule) -> bool {
    rule.patterns.nodes.iter().all(|node| match &node.pattern {
        Pattern::Apply { op, .. } => op.is_lanewise(),
        Pattern::Literal(literal) => {
            !matches!(literal, Literal::Iota | Literal::Vector(_) | Literal::Lanes(_))
        }
        Pattern::Variable(_) | Pattern::Resize { .. } => true,
    })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unknown {
    Scalar(usize, Kinds),
    Lanes(usize, LaneCounts),
    Endian,
}

/// What the type variables may be in one search.
#[derive(Clone, Debug)]
pub struct Menu {
    pub scalars: Vec<Type>,
    pub lanes: Vec<u16>,
    /// The width of the widest open type, if that matters.
    pub widest: Option<u32>,
}

impl Menu {
    /// The types of these widths, of which the last is the widest.
    fn new(widths: &[u32], lanes: &[u16]) -> Menu {
        let kinds = |&width: &u32| {
            let kinds: &[Kind] = match width {
                8 => &[Kind::Int, Kind::Ptr, Kind::NullablePtr],
                16 => &[Kind::Int, Kind::Float, Kind::BFloat],
                32 | 64 => &[Kind::Int, Kind::Float, Kind::Ptr, Kind::NullablePtr],
                _ => &[Kind::Int],
            };
            kinds.iter().map(move |&kind| Type::scalar_of(kind, width))
        };
        Menu {
            scalars: widths.iter().flat_map(kinds).collect(),
            lanes: lanes.to_vec(),
            widest: widths.last().copied(),
        }
    }
}

/// The well-typed values of one rule's type variables.
pub struct TypeSpace<'a> {
    patterns: &'a Patterns,
    is_lanewise: bool,
    /// In the order in which they are chosen, each with the nodes that can be checked once it is.
    unknowns: Vec<(Unknown, Vec<PatternId>)>,
}

impl<'a> TypeSpace<'a> {
    pub fn new(rule: &'a Rule) -> TypeSpace<'a> {
        let patterns = &rule.patterns;
        let scalar = |index: usize| match patterns.scalars[index] {
            Scalars::OffsetOf(pointer) => usize::from(pointer),
            _ => index,
        };
        let mut unknowns: Vec<(Unknown, Vec<PatternId>)> = Vec::new();
        let note = |unknowns: &mut Vec<(Unknown, _)>, unknown| {
            if unknowns.iter().all(|(known, _)| *known != unknown) {
                unknowns.push((unknown, Vec::new()));
            }
        };
        for (id, node) in patterns.nodes.iter().enumerate() {
            let (scalar, lanes) = (scalar(node.scalar.into()), usize::from(node.lanes));
            if let Scalars::Any(kinds) = patterns.scalars[scalar] {
                note(&mut unknowns, Unknown::Scalar(scalar, kinds));
            }
            if !matches!(patterns.lanes[lanes], LaneCounts::Fixed(_)) {
                note(&mut unknowns, Unknown::Lanes(lanes, patterns.lanes[lanes]));
            }
            if matches!(
                node.pattern,
                Pattern::Apply { op: Op::Bitcast, .. } | Pattern::Literal(Literal::BigEndian)
            ) {
                note(&mut unknowns, Unknown::Endian);
            }
            if let Some((_, checks)) = unknowns.last_mut() {
                checks.push(id as PatternId);
            }
        }
        TypeSpace { patterns, is_lanewise: is_lanewise(rule), unknowns }
    }

    /// The width that `types` are reported under: that of the widest open type, or else of the widest
    /// variable that is not a constant.
    pub fn width(&self, types: &Types) -> u32 {
        let open = self.unknowns.iter().filter_map(|(unknown, _)| match *unknown {
            Unknown::Scalar(index, _) => Some(types.scalars[index].width()),
            _ => None,
        });
        let values = self.patterns.nodes.iter().filter(|node| !node.is_constant() && node.args().is_empty());
        open.max().or_else(|| values.map(|node| types.of(node).width()).max()).unwrap_or(1)
    }

    /// The types to prove a rule at, whose widest is `width`. Long vectors come last.
    pub(super) fn to_prove(&self, width: u32) -> Vec<Types> {
        let is_offered =
            |&other: &u32| other <= width && (width <= 8 || other == 3 || other.is_power_of_two());
        let widths: Vec<u32> = PROVED_WIDTHS.into_iter().filter(is_offered).collect();
        let lanes: &[u16] = match (self.is_lanewise, width) {
            (true, 1..=2) => &[0, 2],
            (true, _) => &[0],
            (false, 1..=7) => &[0, 1, 2, 3, 4],
            (false, _) => &[0, 1, 2, 3, 4, 8],
        };
        let (menu, mut rng) = (Menu::new(&widths, lanes), Rng::with_seed(width.into()));
        let mut cases = self.search(&menu, &mut rng, MOST_CASES + 1);
        if cases.len() > MOST_CASES {
            let mut seen = FxHashSet::default();
            cases = (0..MOST_CASES).flat_map(|_| self.search(&menu, &mut rng, 1)).collect();
            cases.retain(|types| seen.insert(types.clone()));
        }
        rng.shuffle(&mut cases);
        cases.sort_by_key(|types| types.lanes.iter().any(|&lanes| lanes > 4));
        cases
    }

    /// A few more types whose widest is `width`, which need not be one that is proved.
    pub(super) fn to_test(&self, width: u32) -> Vec<Types> {
        let mut rng = Rng::with_seed(width.into());
        let mut widths = vec![1, 8, 16, 32, 64, width / 4, width / 2, width - 1, rng.u32(1..=width)];
        widths.retain(|other| (1..width).contains(other));
        widths.push(width);
        let lanes: &[u16] = match (self.is_lanewise, width.is_power_of_two()) {
            (true, false) => &[0],
            (true, true) => &[0, 3],
            (false, false) => &[0, 1, 2, 3, 4],
            (false, true) => &[0, 2, 4, 5, 8, 16],
        };
        let (menu, count) = (Menu::new(&widths, lanes), if width.is_power_of_two() { 4 } else { 1 });
        (0..count).flat_map(|_| self.search(&menu, &mut rng, 1)).collect()
    }

    /// The bits in all nodes together.
    pub(super) fn size(&self, types: &Types) -> u32 {
        self.patterns
            .nodes
            .iter()
            .map(|node| types.of(node).total_bits() + u32::from(types.of(node).lanes))
            .sum()
    }

    /// Up to `count` different choices from `menu`.
    pub fn search(&self, menu: &Menu, rng: &mut Rng, count: usize) -> Vec<Types> {
        let mut search = Search { space: self, menu, rng, count, steps_left: MOST_STEPS, found: Vec::new() };
        let mut types = self.patterns.fixed_types(Endian::Little);
        self.set_offsets(&mut types);
        search.descend(0, &mut types);
        search.found
    }

    fn set_offsets(&self, types: &mut Types) {
        for (index, scalars) in self.patterns.scalars.iter().enumerate() {
            if let Scalars::OffsetOf(pointer) = *scalars {
                types.scalars[index] = Type::int(types.scalars[usize::from(pointer)].width());
            }
        }
    }
}

struct Search<'a> {
    space: &'a TypeSpace<'a>,
    menu: &'a Menu,
    rng: &'a mut Rng,
    count: usize,
    steps_left: usize,
    found: Vec<Types>,
}

impl Search<'_> {
    fn descend(&mut self, depth: usize, types: &mut Types) {
        let (space, menu) = (self.space, self.menu);
        let Some((unknown, checks)) = space.unknowns.get(depth) else {
            if menu.widest.is_none_or(|widest| widest == space.width(types)) {
                self.found.push(types.clone());
            }
            return;
        };
        let options = match unknown {
            Unknown::Scalar(..) => menu.scalars.len(),
            Unknown::Lanes(..) => menu.lanes.len(),
            Unknown::Endian => 2,
        };
        let mut order: smallvec::SmallVec<[usize; 32]> = (0..options).collect();
        self.rng.shuffle(&mut order);
        for option in order {
            if self.found.len() == self.count || self.steps_left == 0 {
                return;
            }
            match *unknown {
                Unknown::Scalar(index, kinds) if kinds.contains(Kinds::of(menu.scalars[option])) => {
                    types.scalars[index] = menu.scalars[option];
                    space.set_offsets(types);
                }
                Unknown::Lanes(index, counts) if counts == LaneCounts::Any || menu.lanes[option] != 0 => {
                    types.lanes[index] = menu.lanes[option];
                }
                // A rule for vectors alone gets one, even from a menu of scalars.
                Unknown::Lanes(index, _) if options == 1 => types.lanes[index] = 2,
                Unknown::Endian => types.endian = [Endian::Little, Endian::Big][option],
                Unknown::Scalar(..) | Unknown::Lanes(..) => continue,
            }
            self.steps_left -= 1;
            if checks.iter().all(|&id| space.patterns.is_well_typed(id, types)) {
                self.descend(depth + 1, types);
            }
        }
    }
}
