//! The problem's values and each operation on them. Of terms that agree in all rows, the cheapest stays.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::column::Column;
use super::workshop::{Piece, Workshop};
use crate::ir::Op::*;
use crate::ir::{Constant, Flags, Id, Node, Op, Type, int_min, low_bits};

/// Operations are applied to so many values, those nearest the root.
const MOST_ATOMS: usize = 14;
/// The same for the constants of each type.
const MOST_CONSTANTS: usize = 12;

const ARITHMETIC: [Op; 15] =
    [Add, Sub, And, Or, Xor, Mul, Shl, LShr, AShr, UMin, UMax, SMin, SMax, USubSat, UAddSat];
pub const COMPARISONS: [Op; 6] = [Eq, Ne, Ult, Ule, Slt, Sle];
const UNARY: [Op; 18] = [
    Abs, Ctpop, Ctlz, Cttz, Bswap, BitReverse, ZExt, SExt, Trunc, Bitcast, ReduceAdd, ReduceAnd, ReduceOr,
    ReduceXor, ReduceUMin, ReduceUMax, ReduceSMin, ReduceSMax,
];

#[derive(Default)]
pub struct Shelf {
    /// The problem's own values.
    pub atoms: Vec<Piece>,
    /// Those and the operations on them, cheapest first.
    pub pieces: Vec<Piece>,
}

#[derive(Default)]
pub struct Bank {
    pub shelves: BTreeMap<Type, Shelf>,
    /// The problem's operations on two integers that are not always tried.
    pub rare: Vec<Op>,
    places: FxHashMap<Rc<Column>, usize>,
}

/// The operations with one operand, of type `from`, that give a `to`.
pub fn unary(from: Type, to: Type) -> impl Iterator<Item = Node> {
    let is_useful = move |op: &Op| match op {
        Bitcast => from != to && from.is_int() && to.is_int(),
        _ => from != to || !to.is_bool(),
    };
    UNARY
        .into_iter()
        .filter(move |op| is_useful(op) && op.accepts(to, &[from]))
        .map(move |op| Node::bare(op, to))
}

/// The operations that mean something of their own at `ty`.
pub fn arithmetic(ty: Type) -> &'static [Op] {
    match ty {
        _ if ty.is_bool() => &[And, Or, Xor],
        _ if ty.is_int() => &ARITHMETIC,
        _ => &[],
    }
}

fn is_rare(&Node { op, ty, .. }: &Node) -> bool {
    let compares = op.is_comparison() || matches!(op, UCmp | SCmp);
    op.accepts(ty, &[ty; 2]) && !compares && !ty.is_bool() && !ARITHMETIC.contains(&op)
}

impl Bank {
    /// With the problem's values alone.
    pub fn of_values(shop: &mut Workshop<'_>) -> Bank {
        Bank::unsorted(shop).sorted()
    }

    /// Also with the operations on those values that fit in `room`, until the workshop has taken `steps`.
    pub fn of_operations(shop: &mut Workshop<'_>, room: i64, steps: usize) -> Bank {
        let mut bank = Bank::unsorted(shop);
        bank.fill(shop, room, steps);
        bank.sorted()
    }

    /// Nothing can be inserted after this, as it makes `places` stale.
    fn sorted(mut self) -> Bank {
        self.shelves.values_mut().for_each(|shelf| shelf.pieces.sort_by_key(|piece| piece.cost));
        self
    }

    fn unsorted(shop: &mut Workshop<'_>) -> Bank {
        let (mut bank, term) = (Bank::default(), &shop.problem.term);
        let is_needed = term.cone([shop.problem.root]);
        let mut ids: Vec<Id> = term.iter().filter(|(_, node)| node.op != Const).map(|(id, _)| id).collect();
        ids.sort_by_key(|&id| (!is_needed[usize::from(id)], std::cmp::Reverse(id)));
        let own: Vec<Piece> = ids.into_iter().filter_map(|id| shop.node(id).cloned()).collect();
        for piece in own.into_iter().chain(shop.plain_copies()) {
            bank.shelves.entry(piece.ty()).or_default().atoms.push(piece.clone());
            bank.insert(piece);
        }
        for node in term.nodes().iter().filter(|node| node.ty.is_int()) {
            bank.shelves.entry(node.ty).or_default();
            if is_rare(node) && !bank.rare.contains(&node.op) {
                bank.rare.push(node.op);
            }
        }
        bank
    }

    /// Those that cost at most `room`.
    pub fn pieces(&self, ty: Type, room: i64) -> &[Piece] {
        let pieces = self.shelves.get(&ty).map_or(&[][..], |shelf| &shelf.pieces);
        &pieces[..pieces.partition_point(|piece| piece.cost <= room)]
    }

    pub fn atoms(&self, ty: Type, room: i64) -> impl Iterator<Item = &Piece> {
        let atoms = self.shelves.get(&ty).into_iter().flat_map(|shelf| &shelf.atoms);
        atoms.filter(move |atom| atom.cost <= room).take(MOST_ATOMS)
    }

    fn insert(&mut self, piece: Piece) {
        let pieces = &mut self.shelves.entry(piece.ty()).or_default().pieces;
        match self.places.get(&piece.column) {
            Some(&place) if piece.cost < pieces[place].cost => pieces[place] = piece,
            Some(_) => {}
            None => {
                self.places.insert(piece.column.clone(), pieces.len());
                pieces.push(piece);
            }
        }
    }

    fn fill(&mut self, shop: &mut Workshop<'_>, room: i64, steps: usize) {
        let mut types: Vec<Type> = self.shelves.keys().copied().collect();
        let vectors = types.clone().into_iter().filter(|ty| ty.is_vector() && ty.is_int());
        types.extend(vectors.flat_map(|ty| views(ty).chain([ty.scalar()])));
        types.sort();
        types.dedup();
        let mut atoms: Vec<Piece> =
            self.shelves.keys().flat_map(|&ty| self.atoms(ty, room - shop.cast)).cloned().collect();
        atoms.sort_by_key(|atom| atom.cost);
        let mut constants = BTreeMap::new();
        for (place, atom) in atoms.iter().enumerate() {
            for node in types.iter().flat_map(|&to| unary(atom.ty(), to)) {
                if atom.cost + if node.op.is_cast() { shop.cast } else { shop.unit } <= room {
                    self.add(shop, node, &[atom], room);
                }
            }
            if atom.cost + shop.unit <= room && shop.steps < steps {
                let constants =
                    constants.entry(atom.ty()).or_insert_with(|| likely_constants(shop, atom.ty()));
                self.add_binary(shop, atom, constants, room);
                self.add_binary(shop, atom, &atoms[..=place], room);
                self.add_variants(shop, atom, room);
            }
        }
    }

    fn add(&mut self, shop: &mut Workshop<'_>, node: Node, args: &[&Piece], room: i64) {
        let column = shop.column(&node, &args.iter().map(|arg| &*arg.column).collect::<Vec<_>>());
        let least = args.iter().map(|arg| arg.cost).max().unwrap_or(0);
        let known = self.places.get(&column).map(|&place| self.shelves[&node.ty].pieces[place].cost);
        if known.is_none_or(|known| known > least + shop.unit)
            && !column.is_constant()
            && let Some(piece) = shop.finish(node, args, Rc::new(column)).filter(|piece| piece.cost <= room)
        {
            self.insert(piece);
        }
    }

    fn add_binary(&mut self, shop: &mut Workshop<'_>, atom: &Piece, others: &[Piece], room: i64) {
        let ty = atom.ty();
        let comparisons = COMPARISONS.iter().filter(|_| !ty.is_float() && !ty.is_bool());
        let rare = self.rare.clone().into_iter().filter(|_| ty.is_int() && !ty.is_bool());
        let nodes = arithmetic(ty).iter().copied().chain(rare).map(|op| Node::bare(op, ty));
        for node in nodes.chain(comparisons.map(|&op| Node::bare(op, ty.condition()))) {
            for other in others.iter().filter(|other| other.ty() == ty) {
                let constant = shop.choices.constant(other.choice);
                let is_long = constant.is_some_and(|c| c.values().any(|bits| bits >= ty.width().into()));
                let is_idle = match node.op {
                    Ule | Sle => constant.is_some(),
                    Mul => false,
                    _ => other.choice == atom.choice,
                };
                let is_respelled = constant.is_some() && node.op == Sub;
                if !(is_idle || is_respelled || is_long && matches!(node.op, Shl | LShr | AShr)) {
                    self.add(shop, node, &[atom, other], room);
                }
                if !is_idle && !node.op.commutes() {
                    self.add(shop, node, &[other, atom], room);
                }
            }
        }
    }

    /// The problem's other operations, with `atom` for one operand.
    fn add_variants(&mut self, shop: &mut Workshop<'_>, atom: &Piece, room: i64) {
        let is_tried = |op: Op| ARITHMETIC.contains(&op) || op.is_comparison() || op == Hedge;
        for node in shop.problem.term.nodes().iter().filter(|node| !is_tried(node.op)) {
            let args: Option<Vec<Piece>> = node.args().iter().map(|&arg| shop.node(arg).cloned()).collect();
            let Some(args) = args else { continue };
            for position in (0..args.len()).filter(|&position| node.op.immediate() != Some(position)) {
                if args[position].ty() == atom.ty() {
                    let mut args: Vec<&Piece> = args.iter().collect();
                    args[position] = atom;
                    self.add(shop, node.with_flags(Flags::NONE), &args, room);
                }
            }
        }
    }
}

/// The other ways to cut a vector of integers into lanes.
fn views(ty: Type) -> impl Iterator<Item = Type> {
    let view = move |width: u32| match ty.total_bits() / width {
        1 => Type::int(width),
        lanes => Type::int(width).with_lanes(lanes as u16),
    };
    let widths = [8, 16, 32, 64].into_iter().filter(move |&width| ty.total_bits().is_multiple_of(width));
    widths.map(view).filter(move |&view| view != ty)
}

/// The problem's constants, the commonest others, and then the neighbours of the problem's.
fn likely_constants(shop: &mut Workshop<'_>, ty: Type) -> Vec<Piece> {
    if !ty.is_int() {
        return Vec::from_iter(ty.is_ptr().then(|| shop.splat(ty, 0)));
    }
    let term = &shop.problem.term;
    let own = term.iter().rev().filter_map(|(id, _)| term.constant(id)).filter(|own| own.ty().is_int());
    let own: Vec<&Constant> = own.collect();
    let splats = own.iter().filter_map(|own| own.as_splat());
    let common = [low_bits(ty.width()), 0, 1, u128::from(ty.width() - 1)];
    let near = splats.clone().flat_map(|bits| [!bits, bits.wrapping_neg(), bits.wrapping_sub(1), bits + 1]);
    let merge = |(a, b): (u128, u128)| [a.abs_diff(b), a.max(b).unbounded_shr(a.min(b).min(128) as u32)];
    let merged = splats.clone().zip(splats.clone().skip(1)).take(2).flat_map(merge);
    let likely = splats
        .take(MOST_CONSTANTS - common.len())
        .chain(common)
        .chain(merged)
        .chain(near)
        .chain([int_min(ty.width())]);
    let irregular = own.iter().filter(|own| own.ty() == ty && !own.is_uniform()).map(|&own| own.clone());
    let mut constants = Vec::new();
    for constant in irregular.chain(likely.map(|bits| Constant::splat(ty, bits))) {
        if constants.len() < MOST_CONSTANTS && !constants.contains(&constant) {
            constants.push(constant);
        }
    }
    constants.into_iter().map(|constant| shop.constant(constant)).collect()
}
