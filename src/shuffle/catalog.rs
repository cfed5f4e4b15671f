//! The declared permutes, indexed for the search. Each index is built when it is first needed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::bytes::{FULL, HALF};
use super::recognize::{self, Shift};
use crate::cost::{Architecture, Permute};
use crate::ir::Endian;
use crate::rules::DeclaredPermute;

/// In [`Entry::lanes`], what is added to a lane of the second operand.
pub const SECOND: u8 = 16;
/// In [`Entry::lanes`], a lane of zeros.
pub const ZEROS: u8 = 32;
/// In [`Entry::lanes`], a lane that holds nothing of use.
pub const UNSET: u8 = 33;
const ORIGINS: usize = UNSET as usize + 1;
/// With more lanes than this, there are too many inserts to try them all on the way back.
pub const FEW_LANES: usize = 4;
/// Rule files may declare more, but an index takes the first so many, which bounds the search.
const MAX_ENTRIES: usize = 2048;

/// A register of `size` bytes whose bytes move in lanes of `lane` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Shape {
    pub size: usize,
    pub lane: usize,
}

impl Shape {
    pub fn lanes(self) -> usize {
        self.size / self.lane
    }
}

/// The IR that stands for a step. The mask of a shift has no lanes where it gives zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Spelling {
    Shuffle,
    Shift(Shift),
    /// Of the second operand, into the first.
    ShiftAndInsert(Shift),
    /// A shift and a truncation, which give a D register.
    Narrow(Shift),
    /// An extension of one half, whose lanes may then go to the top.
    Widen {
        is_high: bool,
        is_shifted: bool,
    },
}

/// One instruction.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step {
    pub name: Arc<str>,
    pub permute: Permute,
    /// The lanes at which it is spelled.
    pub shape: Shape,
    pub mask: SmallVec<[Option<u8>; FULL]>,
    pub spelling: Spelling,
}

/// A step, seen at the lanes of an index.
#[derive(Clone, Debug)]
pub struct Entry {
    pub step: Arc<Step>,
    /// Where each lane of the result comes from.
    pub lanes: [u8; FULL],
    pub is_binary: bool,
    /// Whether `lanes` takes the step's operands in the other order.
    pub is_swapped: bool,
    /// For an insert, the lane that it changes.
    pub inserts: Option<usize>,
}

/// Every step that moves whole lanes of one shape.
#[derive(Debug)]
pub struct Index {
    pub shape: Shape,
    pub entries: Vec<Entry>,
    /// The entries to try as the last of several steps.
    pub lasts: Vec<usize>,
    /// Pairs of entries that between them move each lane of both operands once.
    pub twins: Vec<[usize; 2]>,
    /// One for each 64 entries.
    pub words: Vec<Word>,
}

/// Sets of entries, a bit for each.
#[derive(Debug)]
pub struct Word {
    /// By a lane of the result and by its origin.
    pub takes: [[u64; ORIGINS]; FULL],
    /// By a lane of the result: those that give zero there if the second operand is zero.
    pub clears: [u64; FULL],
    pub unary: u64,
}

/// The permutes of a set of rules.
#[derive(Debug)]
pub struct Catalog {
    /// No other catalog has it, so that what is chosen from one is not taken for the choice from another.
    pub(super) number: u64,
    declared: Vec<DeclaredPermute>,
    /// By architecture, and then by lane width, size and byte order.
    shelves: [[Shelf; 16]; 3],
}

#[derive(Debug, Default)]
struct Shelf {
    /// Those that are spelled at its lane width.
    steps: OnceLock<Vec<Arc<Step>>>,
    index: OnceLock<Index>,
}

impl Catalog {
    pub fn new(declared: Vec<DeclaredPermute>) -> Catalog {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Catalog { number: COUNT.fetch_add(1, Ordering::Relaxed), declared, shelves: Default::default() }
    }

    pub(super) fn index(&self, shape: Shape, architecture: Architecture, endian: Endian) -> &Index {
        let shelf = |Shape { size, lane }| {
            let slot = 4 * lane.ilog2() as usize
                + 2 * usize::from(size == HALF)
                + usize::from(endian == Endian::Big);
            &self.shelves[architecture as usize][slot]
        };
        shelf(shape).index.get_or_init(|| {
            // On a big-endian target each change of lane width takes an instruction.
            let widest = if endian == Endian::Big { shape.lane } else { shape.size / 2 };
            let lanes = [1, 2, 4, 8].into_iter().filter(|lane| (shape.lane..=widest).contains(lane));
            let steps_at = |shape| shelf(shape).steps.get_or_init(|| self.steps(shape, architecture, endian));
            let mut steps: Vec<_> = lanes.flat_map(|lane| steps_at(Shape { lane, ..shape })).collect();
            // Of equal masks the first is kept, and an insert is the last resort: it overwrites its operand.
            steps.sort_by_key(|step| (step.permute == Permute::ShiftInsert, step.permute == Permute::Ins));
            Index::new(shape, steps)
        })
    }

    /// A mask that `llc` does not lower to one instruction is no step.
    fn steps(&self, shape: Shape, architecture: Architecture, endian: Endian) -> Vec<Arc<Step>> {
        let (mut steps, here, bits) = (Vec::new(), architecture.to_string(), 8 * shape.lane as u32);
        let applies = |declared: &&DeclaredPermute| {
            declared.widths.contains(&bits) && declared.architecture.as_ref().is_none_or(|on| *on == here)
        };
        for declared in self.declared.iter().filter(applies) {
            let name = Arc::<str>::from(&*declared.name);
            let step = |mask: &[Option<usize>]| {
                let (permute, spelling) = instruction(mask, shape.lane, architecture, endian)?;
                let mask = mask.iter().map(|from| from.map(|from| from as u8)).collect();
                Some(Arc::new(Step { name: name.clone(), permute, shape, mask, spelling }))
            };
            for mut mask in declared.masks(shape.lanes() as u32, bits) {
                steps.extend(step(&mask));
                if mask.iter().flatten().any(|&from| from >= shape.lanes()) {
                    mask.iter_mut().flatten().for_each(|from| *from &= shape.lanes() - 1);
                    steps.extend(step(&mask));
                }
            }
        }
        if architecture == Architecture::X86_64 {
            steps.retain(|step| matches!(step.permute, Permute::Zip1 | Permute::Zip2));
        }
        steps
    }
}

fn instruction(
    mask: &[Option<usize>],
    lane: usize,
    architecture: Architecture,
    endian: Endian,
) -> Option<(Permute, Spelling)> {
    let is_full = !mask.contains(&None);
    if let Some(permute) = is_full.then(|| recognize::instruction(mask, lane, architecture)).flatten() {
        return Some((permute, Spelling::Shuffle));
    }
    if endian == Endian::Big {
        return None;
    }
    if let Some(shift) = recognize::narrowing(mask, lane) {
        return Some((
            if shift.by == 0 { Permute::Narrow } else { Permute::NarrowHigh },
            Spelling::Narrow(shift),
        ));
    }
    if let Some((is_high, is_shifted)) = recognize::widening(mask, lane) {
        return Some((Permute::Widen, Spelling::Widen { is_high, is_shifted }));
    }
    // LLVM makes three instructions of a shift that inserts, for ARMv7 and for a lone lane.
    let inserted = recognize::shift_and_insert(mask, lane)
        .filter(|shift| architecture == Architecture::AArch64 && shift.group < mask.len() * lane);
    match inserted {
        Some(shift) => Some((Permute::ShiftInsert, Spelling::ShiftAndInsert(shift))),
        None => Some((Permute::Shift, Spelling::Shift(recognize::shift(mask, lane)?))),
    }
}

impl Index {
    fn new(shape: Shape, steps: Vec<&Arc<Step>>) -> Index {
        let count = shape.lanes();
        let identity: [u8; FULL] = std::array::from_fn(|lane| if lane < count { lane as u8 } else { ZEROS });
        let mut entries = Vec::with_capacity(2 * steps.len());
        let mut seen = FxHashSet::with_capacity_and_hasher(entries.capacity(), FxBuildHasher);
        seen.insert(identity);
        for step in steps {
            let (group, wide_lanes) = ((step.shape.lane / shape.lane).ilog2(), step.shape.lanes() as u8);
            let origin = |to: usize| {
                let from = (*step.mask.get(to >> group)?)?;
                let (side, from) = if from < wide_lanes { (0, from) } else { (SECOND, from - wide_lanes) };
                Some(side + (from << group) + (to as u8 & ((1 << group) - 1)))
            };
            let rest = if matches!(step.spelling, Spelling::Narrow(_)) { UNSET } else { ZEROS };
            let lanes: [u8; FULL] = std::array::from_fn(|to| origin(to).unwrap_or(rest));
            let reads = |side| lanes.iter().any(|&from| from < ZEROS && from & SECOND == side);
            let swapped = lanes.map(|from| if from < ZEROS { from ^ SECOND } else { from });
            let is_binary = reads(SECOND);
            let inserts = lanes.iter().zip(identity).position(|(&from, to)| from != to);
            let inserts = inserts.filter(|_| step.permute == Permute::Ins);
            if reads(0) && entries.len() < MAX_ENTRIES && seen.insert(lanes) {
                entries.push(Entry { step: step.clone(), lanes, is_binary, is_swapped: false, inserts });
                if is_binary && seen.insert(swapped) {
                    entries.push(Entry {
                        step: step.clone(),
                        lanes: swapped,
                        is_binary,
                        is_swapped: true,
                        inserts,
                    });
                }
            }
        }
        let words = entries.chunks(64).map(|entries| Word::new(entries, count)).collect();
        let is_last = |entry: &Entry| {
            !entry.is_swapped && (entry.is_binary || entry.inserts.is_none() || count <= FEW_LANES)
        };
        let lasts = (0..entries.len()).filter(|&at| is_last(&entries[at])).collect();
        Index { shape, lasts, twins: twins(&entries, count), entries, words }
    }
}

impl Word {
    fn new(entries: &[Entry], count: usize) -> Word {
        let mut word = Word { takes: [[0; ORIGINS]; FULL], clears: [0; FULL], unary: 0 };
        for (bit, entry) in entries.iter().enumerate() {
            word.unary |= u64::from(!entry.is_binary) << bit;
            for (to, &from) in entry.lanes[..count].iter().enumerate() {
                word.takes[to][usize::from(from)] |= 1 << bit;
                word.clears[to] |= u64::from((SECOND..=ZEROS).contains(&from)) << bit;
            }
        }
        word
    }
}

fn twins(entries: &[Entry], count: usize) -> Vec<[usize; 2]> {
    let read = |entry: &Entry| entry.lanes[..count].iter().fold(0u64, |set, &from| set | 1 << from);
    let is_even = |entry: &Entry| (read(entry) as u16).count_ones() as usize * 2 == count;
    let candidates = entries.iter().enumerate().filter(|(_, entry)| {
        entry.is_binary && !entry.is_swapped && entry.step.spelling == Spelling::Shuffle
    });
    let candidates: Vec<_> =
        candidates.filter(|(_, entry)| is_even(entry)).map(|(at, entry)| (at, read(entry))).collect();
    let twin = |(position, &(first, lanes)): (usize, &(usize, u64))| {
        let second = candidates[position..]
            .iter()
            .find(|other| (other.1 | lanes).count_ones() as usize == 2 * count)?;
        Some([first, second.0])
    };
    candidates.iter().enumerate().filter_map(twin).collect()
}
