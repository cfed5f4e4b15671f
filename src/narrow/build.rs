//! Rebuilds a web with a given lane width for each operation.

use rustc_hash::FxHashMap;

use super::web::{Value, Web, splat_of};
use super::widths::Recipe;
use crate::cost::{Cost, CostModel, Place, Site, estimate};
use crate::ir::{Constant, Flags, Id, Node, Op, Term, Type, low_bits};

/// A web in new lanes. No fresh operation is poison unless the old one was.
pub struct Rebuilt<'a> {
    web: &'a Web<'a>,
    widths: &'a [u32],
    /// NEON changes a width by a factor of two at a time, and can do so as part of other operations.
    casts_in_steps: bool,
    /// An `Input`'s number is a value of the function.
    term: Term,
    /// For each node of `term`: the function's value that it repeats, if any, and whether the loop can do without it.
    origins: Vec<(Option<Id>, bool)>,
    nodes: FxHashMap<Node, Id>,
    /// The nodes of `term` that were asked for more than once, and so may stand for several values.
    common: Vec<Id>,
    constants: FxHashMap<Constant, Id>,
    /// By the web's node, and then by width from 8 to 64.
    resized: Vec<[Option<Id>; 4]>,
    /// Each root, as a value of the function, and its node in `term`.
    roots: Vec<(Id, Id)>,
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
            term: Term::default(),
            origins: Vec::new(),
            nodes: FxHashMap::default(),
            common: Vec::new(),
            constants: FxHashMap::default(),
            resized: vec![[None; 4]; web.term.len()],
            roots: Vec::new(),
        };
        for &(value, node) in &web.roots {
            let root = rebuilt.at(node, web.term[node].ty.width());
            rebuilt.roots.push((value, root));
        }
        rebuilt.forget_flagged_origins();
        rebuilt
    }

    /// An instruction with flags at or below it may be poison where another that computes the same is not.
    fn forget_flagged_origins(&mut self) {
        let mut is_flagged = vec![false; self.term.len()];
        for (id, node) in self.term.iter().filter(|(_, node)| !node.args().is_empty()) {
            let origin = &mut self.origins[usize::from(id)].0;
            let old = origin.map(|old| &self.web.function.values[old]);
            is_flagged[usize::from(id)] = old.is_some_and(|old| !old.flags.is_empty() || old.op != node.op)
                || node.args().iter().any(|&arg| is_flagged[usize::from(arg)]);
            origin.take_if(|_| is_flagged[usize::from(id)] && self.common.contains(&id));
        }
    }

    /// A value in lanes of `bits`, no more than its own, that agrees with the web's node `id` on those of its
    /// low bits that are demanded. Conditions have just one form.
    fn at(&mut self, id: Id, bits: u32) -> Id {
        let slot = bits.max(8).ilog2() as usize - 3;
        if let Some(known) = self.resized[usize::from(id)][slot] {
            return known;
        }
        let made = self.make(id, bits);
        let (web, node) = (self.web, &self.web.term[id]);
        let repeats = |(&old, &new): (&Id, &Id)| match web.term.constant(old) {
            Some(constant) => self.term.constant(new) == Some(constant),
            None => self.origins[usize::from(new)].0 == web.value(old).id,
        };
        let (new, value) = (&self.term[made], web.value(id));
        let is_alike = value.is_member && value.id.is_some() && (new.op, new.ty) == (node.op, node.ty);
        if is_alike && node.args().iter().zip(new.args()).all(repeats) {
            self.origins[usize::from(made)].0 = value.id;
        }
        self.resized[usize::from(id)][slot] = Some(made);
        made
    }

    fn make(&mut self, id: Id, bits: u32) -> Id {
        let (web, node) = (self.web, &self.web.term[id]);
        let value = web.value(id);
        if let Some(constant) = web.term.constant(id) {
            return self.constant(Constant::from_lanes(with_width(node.ty, bits), constant.lanes()));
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
        let is_usual = |id: Id| matches!(web.term[id].ty.bits, 8 | 16 | 32 | 64);
        if matches!(node.op, Op::ZExt | Op::SExt) && is_usual(node.arg(0)) {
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
        self.origins[usize::from(wide)].1 = false;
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
        self.common.extend(self.nodes.get(&node));
        *self.nodes.entry(node).or_insert_with(|| {
            let is_invariant = match node.op {
                Op::Input => self.web.function.info(node.number().into()).block != self.web.block,
                _ => node.args().iter().all(|&arg| self.origins[usize::from(arg)].1),
            };
            self.origins.push(((node.op == Op::Input).then(|| node.number().into()), is_invariant));
            self.term.push(node)
        })
    }

    fn constant(&mut self, constant: Constant) -> Id {
        *self.constants.entry(constant).or_insert_with_key(|constant| {
            self.origins.push((None, true));
            self.term.push_constant(constant.clone())
        })
    }

    pub fn cost(&self, costs: &dyn CostModel, place: Place) -> Cost {
        let site = |id: Id| {
            let (repeated, is_invariant) = self.origins[usize::from(id)];
            let is_hoisted = place.in_loop && is_invariant && repeated.is_none() && self.is_splat(id);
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

    /// Each root that changes, as a value of the function, with the term that replaces it.
    pub fn replacements(&self) -> impl Iterator<Item = (Id, Term)> {
        let changes = |&&(old, new): &&(Id, Id)| self.origins[usize::from(new)].0 != Some(old);
        self.roots.iter().filter(changes).map(|&(old, new)| {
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
        let repeated = self.origins[usize::from(id)].0;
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
