//! Rebuilds a web with a given lane width for each operation.

use super::shapes::{is_usual, splat_of};
use super::web::{Value, Web};
use super::widths::Recipe;
use crate::cost::{Cost, CostModel, Place, Site, estimate};
use crate::ir::{Builder, Constant, Flags, Id, Node, Op, Term, Type, low_bits};

/// A web in new lanes. No fresh operation is poison unless the old one was.
pub struct Rebuilt<'a> {
    web: &'a Web<'a>,
    widths: &'a [u32],
    /// NEON changes a width by a factor of two at a time, and can do so as part of other operations.
    casts_in_steps: bool,
    /// An `Input`'s number is a value of the function.
    term: Builder,
    /// One for each node of `term`.
    notes: Vec<Note>,
    /// By the web's node, and then by width from 8 to 64.
    resized: Vec<[Option<Id>; 4]>,
    /// Each root, as a value of the function, and its node in `term`.
    roots: Vec<(Id, Id)>,
}

#[derive(Clone, Copy, Default)]
struct Note {
    /// The function's value that the node repeats.
    repeats: Option<Id>,
    /// It can be made before the web's block.
    is_invariant: bool,
    /// An instruction that it has repeated may be poison where it is not.
    is_flagged: bool,
    /// The value whose later users were given it too.
    reused_for: Option<Id>,
    /// It was made twice, or given to the later users of several values, and so may stand for any of them.
    is_common: bool,
}

fn with_width(ty: Type, bits: u32) -> Type {
    Type::int(bits).with_lanes(ty.lanes)
}

impl<'a> Rebuilt<'a> {
    pub fn new(web: &'a Web<'a>, widths: &'a [u32], costs: &dyn CostModel) -> Rebuilt<'a> {
        let mut rebuilt = Rebuilt {
            web,
            widths,
            casts_in_steps: costs.machine().is_some_and(|machine| machine.target.has_neon()),
            term: Builder::with_capacity(2 * web.term.len()),
            notes: Vec::with_capacity(2 * web.term.len()),
            resized: vec![[None; 4]; web.term.len()],
            roots: Vec::new(),
        };
        for &(value, node) in &web.roots {
            let root = rebuilt.at(node, web.term[node].ty.width());
            rebuilt.roots.push((value, root));
        }
        rebuilt.forget_flagged_repeats();
        rebuilt
    }

    /// An instruction with flags at or below it may be poison where another that computes the same is not,
    /// so it is kept only for its own users.
    fn forget_flagged_repeats(&mut self) {
        for note in self.notes.iter_mut().filter(|note| note.is_flagged) {
            if note.is_common || note.reused_for.is_some_and(|value| Some(value) != note.repeats) {
                note.repeats = None;
            }
        }
    }

    /// A value in lanes of `bits`, no more than its own, that agrees with the web's node `id` on those of its
    /// low bits that are demanded. Conditions have just one form.
    fn at(&mut self, id: Id, bits: u32) -> Id {
        let slot = bits.max(8).ilog2() as usize - 3;
        if let Some(known) = self.resized[usize::from(id)][slot] {
            let (note, value) = (&mut self.notes[usize::from(known)], self.web.value(id).id);
            note.is_common |= value.is_none() || note.reused_for.is_some_and(|other| Some(other) != value);
            note.reused_for = value;
            return known;
        }
        let made = self.make(id, bits);
        let (web, node) = (self.web, &self.web.term[id]);
        let repeats = |(&old, &new): (&Id, &Id)| match web.term.constant(old) {
            Some(constant) => self.term.constant(new) == Some(constant),
            None => web.value(old).id.is_some_and(|old| self.notes[usize::from(new)].repeats == Some(old)),
        };
        let (new, value) = (&self.term[made], web.value(id));
        let is_alike = value.is_member && (new.op, new.ty) == (node.op, node.ty);
        if let Some(old) = value.id.filter(|_| is_alike && node.args().iter().zip(new.args()).all(repeats)) {
            let old = &web.function.values[old];
            let is_flagged = !old.flags.is_empty()
                || old.op != node.op
                || new.args().iter().any(|&arg| self.notes[usize::from(arg)].is_flagged);
            let note = &mut self.notes[usize::from(made)];
            (note.repeats, note.is_flagged) = (value.id, note.is_flagged || is_flagged);
        }
        self.resized[usize::from(id)][slot] = Some(made);
        made
    }

    fn make(&mut self, id: Id, bits: u32) -> Id {
        let (web, node) = (self.web, &self.web.term[id]);
        let value = web.value(id);
        if let Some(constant) = web.term.constant(id) {
            let distinct = if constant.is_uniform() { 1 } else { node.ty.lane_count() };
            return self
                .constant(Constant::from_lanes(with_width(node.ty, bits), constant.lanes().take(distinct)));
        }
        if !value.is_member {
            return self.outside(id, bits);
        }
        if node.op.is_cast() {
            return self.cast(node, bits);
        }
        let width = self.widths[usize::from(id)];
        if bits == width || node.op.is_comparison() {
            return self.operation(id, width);
        }
        // Where neither extension is exact, no bit above `width` is demanded.
        let extension =
            if value.fits_signed(width) && !value.fits_unsigned(width) { Op::SExt } else { Op::ZExt };
        let from = self.step_before(width, bits);
        let from = self.at(id, from);
        self.resize(extension, from, bits)
    }

    /// The width from which the last cast on the way from `from` to `to` starts.
    fn step_before(&self, from: u32, to: u32) -> u32 {
        match self.casts_in_steps && from > 1 {
            true if from < to => to / 2,
            true => to * 2,
            false => from,
        }
    }

    fn cast(&mut self, cast: &Node, bits: u32) -> Id {
        let (source, width) = (cast.arg(0), self.web.term[cast.arg(0)].ty.width());
        if bits <= width {
            return self.at(source, bits);
        }
        let from = self.step_before(width, bits);
        let from = if from <= width { self.at(source, width) } else { self.cast(cast, from) };
        self.resize(cast.op, from, bits)
    }

    fn outside(&mut self, id: Id, bits: u32) -> Id {
        let (web, node) = (self.web, &self.web.term[id]);
        if let Some(value) = web.value(id).id.filter(|_| bits == node.ty.width()) {
            return self.push(Node::input(node.ty, value.into()));
        }
        if matches!(node.op, Op::ZExt | Op::SExt) && is_usual(web.term[node.arg(0)].ty) {
            return self.cast(node, bits);
        }
        if let Some(scalar) = splat_of(&web.term, node) {
            let (ty, lane) = (with_width(node.ty, bits), self.at(scalar, bits));
            let nothing = self.constant(Constant::poison(ty));
            let first = self.constant(Constant::splat(Type::int(64), 0));
            let mask = self.constant(Constant::splat(with_width(ty, 32), 0));
            let vector = self.push(Node::new(Op::Insert, ty, &[nothing, lane, first]));
            return self.push(Node::new(Op::Shuffle, ty, &[vector, nothing, mask]));
        }
        let from = self.step_before(node.ty.width(), bits);
        let from = self.at(id, from);
        self.resize(Op::Trunc, from, bits)
    }

    fn operation(&mut self, id: Id, bits: u32) -> Id {
        let (web, node) = (self.web, &self.web.term[id]);
        let ty = if node.op.is_comparison() { node.ty } else { with_width(node.ty, bits) };
        let op = match web.narrowed(id, bits).expect("a width is chosen among those that work") {
            Recipe::Op(op) => op,
            Recipe::SplitProduct { x, factor, shift } => return self.split_product(x, factor, shift, ty),
            Recipe::Distance { a, b, is_signed } => return self.distance([a, b], is_signed, ty),
        };
        let mut new = Node::new(op, ty, node.args()).with_flags(self.proved_flags(id, bits));
        for (position, arg) in new.args_mut().iter_mut().enumerate() {
            *arg = match (op, position) {
                (Op::Select, 0) | (Op::Shuffle, 2) => self.at(*arg, web.term[*arg].ty.width()),
                (Op::Mul, _) => self.factor(*arg, bits),
                _ => self.at(*arg, bits),
            };
        }
        self.push(new)
    }

    /// A widening multiply needs the extension in its own block, so one from elsewhere is made again.
    fn factor(&mut self, id: Id, bits: u32) -> Id {
        let (value, half) = (self.web.value(id), bits / 2);
        let is_opened = !value.is_member && !self.web.term[id].args().is_empty();
        if !is_opened || half < 8 || !value.fits_unsigned(half) && !value.fits_signed(half) {
            return self.at(id, bits);
        }
        let narrow = self.at(id, half);
        let wide = self.resize(if value.fits_unsigned(half) { Op::ZExt } else { Op::SExt }, narrow, bits);
        self.notes[usize::from(wide)].is_invariant = false;
        wide
    }

    /// For a value that is used twice, since two uses of undef may differ.
    fn frozen(&mut self, id: Id, bits: u32) -> Id {
        let value = self.at(id, bits);
        self.push(Node::new(Op::Freeze, self.term[value].ty, &[value]))
    }

    fn distance(&mut self, operands: [Id; 2], is_signed: bool, ty: Type) -> Id {
        let operands = operands.map(|operand| self.frozen(operand, ty.width()));
        let ends = if is_signed { [Op::SMax, Op::SMin] } else { [Op::UMax, Op::UMin] };
        let ends = ends.map(|op| self.push(Node::new(op, ty, &operands)));
        self.push(Node::new(Op::Sub, ty, &ends))
    }

    /// The flags that an addition of a constant has earned in lanes of `bits`. With them it can become the rounding of a shift.
    fn proved_flags(&self, id: Id, bits: u32) -> Flags {
        let (web, node) = (self.web, &self.web.term[id]);
        let all =
            |test: &dyn Fn(&Value) -> bool| node.args().iter().chain([&id]).all(|&id| test(web.value(id)));
        let rounds = node.op == Op::Add
            && web.term.constant(node.arg(1)).and_then(Constant::as_splat).is_some_and(u128::is_power_of_two);
        // Operands are exact only in the bits that are demanded, and a sum that seems to fit the old lanes may
        // have wrapped.
        if !rounds || bits == node.ty.width() || !all(&|value| value.demanded >= bits) {
            return Flags::NONE;
        }
        let mut flags = Flags::NONE;
        flags.set(Flags::NUW, all(&|value| value.fits_unsigned(bits)));
        flags.set(Flags::NSW, all(&|value| value.fits_signed(bits)));
        flags
    }

    fn split_product(&mut self, x: Id, factor: u128, shift: u32, ty: Type) -> Id {
        let narrow = self.frozen(x, ty.width() / 2);
        let x = self.resize(Op::ZExt, narrow, ty.width());
        let mut apply = |op, value, bits| {
            let constant = self.constant(Constant::splat(ty, bits));
            self.push(Node::new(op, ty, &[value, constant]))
        };
        let high = apply(Op::Mul, x, factor >> shift);
        let low = apply(Op::Mul, x, factor & low_bits(shift));
        let carried = apply(Op::LShr, low, shift.into());
        self.push(Node::new(Op::Add, ty, &[high, carried]))
    }

    fn resize(&mut self, extension: Op, from: Id, bits: u32) -> Id {
        let ty = self.term[from].ty;
        self.push(Node::new(
            if bits < ty.width() { Op::Trunc } else { extension },
            with_width(ty, bits),
            &[from],
        ))
    }

    fn push(&mut self, node: Node) -> Id {
        let id = self.term.add(node);
        if let Some(note) = self.notes.get_mut(usize::from(id)) {
            note.is_common = true;
            return id;
        }
        let repeats = (node.op == Op::Input).then(|| node.number().into());
        let is_invariant = match repeats {
            Some(value) => self.web.function.info(value).block != self.web.block,
            None => node.args().iter().all(|&arg| self.notes[usize::from(arg)].is_invariant),
        };
        self.notes.push(Note { repeats, is_invariant, ..Note::default() });
        id
    }

    fn constant(&mut self, constant: Constant) -> Id {
        let id = self.term.add_constant(constant);
        self.notes.resize(self.term.len(), Note { is_invariant: true, ..Note::default() });
        id
    }

    pub fn cost(&self, costs: &dyn CostModel, place: Place) -> Cost {
        let site = |id: Id| {
            let Note { repeats, is_invariant, .. } = self.notes[usize::from(id)];
            let is_hoisted = place.in_loop && is_invariant && repeats.is_none() && self.is_splat(id);
            let is_needed = self.roots.iter().any(|&(_, root)| root == id);
            (!is_hoisted).then_some(Site { place, block: 0, is_needed })
        };
        estimate(costs, &self.term, site).iter().sum()
    }

    /// Whether it is a splat, or a step towards one.
    fn is_splat(&self, id: Id) -> bool {
        let node = &self.term[id];
        !node.ty.is_vector() || node.op == Op::Insert || splat_of(&self.term, node).is_some()
    }

    /// Each root that changes, as a value of the function, with its node.
    pub fn changed_roots(&self) -> impl Iterator<Item = (Id, Id)> {
        self.roots.iter().copied().filter(|&(old, new)| self.notes[usize::from(new)].repeats != Some(old))
    }

    /// Each of those, with the term that replaces it.
    pub fn replacements(&self) -> impl Iterator<Item = (Id, Term)> {
        self.changed_roots().map(|(old, new)| {
            let mut term = Term::default();
            self.copy(new, old, &mut term, &mut vec![None; self.term.len()]);
            (old, term)
        })
    }

    /// What repeats an instruction that comes before `root` stays that instruction, with its flags.
    fn copy(&self, id: Id, root: Id, into: &mut Term, copies: &mut Vec<Option<Id>>) -> Id {
        if let Some(copy) = copies[usize::from(id)] {
            return copy;
        }
        let repeated = self.notes[usize::from(id)].repeats;
        let copy = match (repeated.filter(|&old| old < root), self.term.constant(id)) {
            (Some(old), _) => into.push(Node::input(self.term[id].ty, old.into())),
            (_, Some(constant)) => into.push_constant(constant.clone()),
            _ => {
                let node = self.term[id].map_args(|arg| self.copy(arg, root, into, copies));
                into.push(node)
            }
        };
        copies[usize::from(id)] = Some(copy);
        copy
    }
}
