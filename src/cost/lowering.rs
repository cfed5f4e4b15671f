//! Which rows of a table an operation becomes, and what becomes of types that the table does not list.

use super::{Architecture, Form, Fusion, Machine, Operand, Operation, Permute, Price, UNIT, Variant};
use crate::ir::function::Usage;
use crate::ir::{Constant, Endian, Flags, Op, Signature, Type, low_bits, to_signed};

/// For what a table leaves out.
const ONE_INSTRUCTION: Price = Price { latency: UNIT, throughput: UNIT, instructions: 1, bytes: 4 };

const FREE: Price = Price { latency: 0, throughput: 0, instructions: 0, bytes: 0 };

/// The type in a table that holds values of `ty`. A vector of conditions is taken to fill a register.
fn container(ty: Type) -> Type {
    let lanes = if ty.lanes > 1 { ty.lanes.next_power_of_two() } else { 0 };
    let bits = match ty.width() {
        1 => (128 / u32::from(lanes.max(4))).max(8),
        bits => bits.next_power_of_two().max(8),
    };
    if ty.is_float() { Type::float(bits) } else { Type::int(bits) }.with_lanes(lanes)
}

/// Whether both operands are extended in one way from half their width, or are constants that could be.
pub(super) fn widens(architecture: Architecture, operation: &Operation<'_>) -> bool {
    let has_extension = operation.operands.iter().any(|operand| matches!(operand.maker, Some((Op::ZExt, _))));
    let by_known_bits = architecture == Architecture::AArch64 && operation.ty.bits == 64 && has_extension;
    let (width, half) = (operation.ty.width(), operation.ty.width() / 2);
    let is_extended = |extension: Op, operand: &Operand<'_>| match (operand.constant, operand.maker) {
        (Some(constant), _) if extension == Op::ZExt => constant.values().all(|bits| bits >> half == 0),
        (Some(constant), _) => constant.values().all(|bits| to_signed(bits, half) == to_signed(bits, width)),
        (_, Some((Op::ZExt, from))) if from.width() < half => true,
        // LLVM sees for itself that a masked or shifted value is narrow, and it most often is.
        (_, Some((Op::And | Op::LShr, _))) => extension == Op::ZExt && by_known_bits,
        (_, maker) => maker.is_some_and(|(op, from)| op == extension && from.width() <= half),
    };
    half >= 8
        && [Op::ZExt, Op::SExt]
            .iter()
            .any(|&op| operation.operands.iter().all(|operand| is_extended(op, operand)))
}

/// Whether a shuffle takes every second, third or fourth lane of what may be a load, as NEON's `ld2` to `ld4` do.
fn is_part_of_load(shuffle: &Operation<'_>) -> bool {
    let [source, _, Operand { constant: Some(mask), .. }] = shuffle.operands[..] else { return false };
    let stride = source.ty.lane_count().div_ceil(shuffle.ty.lane_count()) as u128;
    let is_strided = |first: u128| {
        first < stride && mask.lanes().zip(0..).all(|(from, to)| from == Some(first + to * stride))
    };
    let is_load = shuffle.op == Op::Shuffle && source.maker.is_none() && source.ty.total_bits() > 128;
    let is_whole = source.ty.lanes.is_multiple_of(shuffle.ty.lanes);
    is_load && is_whole && (2..=4).contains(&stride) && mask.lane(0).is_some_and(is_strided)
}

impl Machine {
    /// The price of `form` at `ty`, which is split or taken lane by lane until the table lists it.
    pub fn listed(&self, form: Form, ty: Type) -> Option<Price> {
        if !self.table.rows.has(form) {
            return None;
        }
        let (mut ty, mut copies) = (container(ty), 1);
        if !self.target.has_vectors() {
            (ty, copies) = (ty.scalar(), ty.lane_count() as u32);
        }
        loop {
            if let Some(price) = self.table.price(form, ty) {
                return Some(price * copies);
            }
            ty = match ty.lanes {
                0 if ty.bits == 128 => Type::int(64),
                0 => return None,
                2 => ty.scalar(),
                lanes => ty.with_lanes(lanes / 2),
            };
            copies *= 2;
        }
    }

    pub(super) fn variant(&self, op: Op, variant: Variant, ty: Type) -> Price {
        let listed = |variant| self.listed(Form::Operation(op, variant), ty);
        let unlisted = || ONE_INSTRUCTION * self.registers(ty);
        listed(variant).or_else(|| listed(Variant::Plain)).unwrap_or_else(unlisted)
    }

    pub(super) fn plain(&self, op: Op, ty: Type) -> Price {
        self.variant(op, Variant::Plain, ty)
    }

    pub(super) fn step(&self, permute: Permute, ty: Type) -> Price {
        let lanes = ty.lanes.max(2).max((64 / container(ty).width()) as u16);
        let ty = Type::int(container(ty).width().min(64)).with_lanes(lanes);
        self.listed(Form::Permute(permute), ty).unwrap_or(ONE_INSTRUCTION * self.registers(ty))
    }

    /// The width of a vector register.
    pub fn register_bits(&self) -> u32 {
        if self.target.features.contains(super::Features::AVX2) { 256 } else { 128 }
    }

    /// How many registers a value of `ty` takes.
    pub fn registers(&self, ty: Type) -> u32 {
        if ty.is_vector() && self.target.has_vectors() {
            container(ty).total_bits().div_ceil(self.register_bits())
        } else {
            ty.lane_count() as u32 * ty.width().div_ceil(self.table.architecture.word_bits())
        }
    }

    /// The machine code of `operation` on its own, without that of making its constants.
    pub fn price(&self, operation: &Operation<'_>) -> Price {
        let &Operation { op, ty, .. } = operation;
        let Some(first) = operation.operands.first().map(|operand| operand.ty) else { return FREE };
        let last = &operation.operands[op.arity() - 1];
        match op.signature() {
            Signature::Leaf | Signature::Same => FREE,
            Signature::Int(_) => self.arithmetic(operation) + self.odd_width(operation),
            Signature::Float(_) if op == Op::Fence => FREE,
            Signature::Float(_) => self.plain(op, ty),
            Signature::Compare => self.comparison(operation) + self.odd_width(operation),
            Signature::Overflow | Signature::ThreeWay => self.plain(op, first) + self.odd_width(operation),
            Signature::FloatCompare => self.plain(op, last.ty),
            Signature::Select => self.select(operation),
            Signature::IntCast | Signature::FloatCast | Signature::FloatToInt | Signature::IntToFloat => {
                self.cast(operation, op)
            }
            Signature::PtrToInt | Signature::IntToPtr if first.bits < ty.bits => {
                self.cast(operation, Op::ZExt)
            }
            Signature::PtrToInt | Signature::IntToPtr => FREE,
            Signature::Bitcast => self.bitcast(first, ty),
            Signature::Extract | Signature::Insert => self.lane_access(operation),
            Signature::Shuffle | Signature::Lookup => self.shuffle(operation),
            Signature::Reduce if ty.is_bool() => self.bitcast(first, ty) + self.plain(Op::Ne, ty),
            Signature::Reduce => self.plain(op, first),
            Signature::PtrAdd | Signature::Gep => self.address(operation),
        }
    }

    fn arithmetic(&self, operation: &Operation<'_>) -> Price {
        let &Operation { op, ty, .. } = operation;
        let last = operation.operands[op.arity() - 1].constant;
        let counts = |operand: &Operand<'_>| operand.maker == Some((Op::ZExt, Type::BOOL));
        match (op, operation.applied_constant()) {
            // A conditional increment takes the place of setting a register from the flags.
            (Op::Add, _)
                if self.table.architecture != Architecture::X86_64
                    && operation.operands.iter().any(counts) =>
            {
                FREE
            }
            (Op::Mul, factor)
                if widens(self.table.architecture, operation)
                    && !factor.is_some_and(u128::is_power_of_two) =>
            {
                let plain = factor.map_or_else(|| self.plain(op, ty), |factor| self.multiply(ty, factor));
                let widening = self.listed(Form::Fusion(Fusion::MulBothExtended), ty);
                widening.filter(|widening| widening.throughput < plain.throughput).unwrap_or(plain)
            }
            (Op::Mul, Some(factor)) => self.multiply(ty, factor),
            (Op::SDiv, Some(by)) if operation.flags.contains(Flags::EXACT) => {
                let shift = self.variant(Op::AShr, Variant::Constant, ty);
                if by.is_power_of_two() { shift } else { shift + self.plain(Op::Mul, ty) }
            }
            (_, Some(by)) if op.can_trap() && by.is_power_of_two() => {
                self.variant(op, Variant::PowerOfTwo, ty)
            }
            (Op::Fshl | Op::Fshr, _) if last.is_none() => self.plain(op, ty),
            _ if last.is_some_and(|constant| constant.is_uniform() || op.can_trap()) => {
                self.variant(op, Variant::Constant, ty)
            }
            _ => self.plain(op, ty),
        }
    }

    /// LLVM multiplies by a power of two with a shift, and scalars by its neighbours with a shift and an add.
    fn multiply(&self, ty: Type, factor: u128) -> Price {
        let negated = factor.wrapping_neg() & low_bits(ty.width());
        let shift = self.variant(Op::Shl, Variant::Constant, ty);
        let (add, multiply) = (self.plain(Op::Add, ty), self.plain(Op::Mul, ty));
        let odd = factor.checked_shr(factor.trailing_zeros()).unwrap_or(0);
        let shift_and_add = || self.listed(Form::Fusion(Fusion::AddShifted), ty).unwrap_or(shift + add);
        match factor {
            _ if factor.is_power_of_two() => shift,
            _ if negated == 1 => add,
            _ if negated.is_power_of_two() => shift + add,
            _ if ty.is_vector() => multiply,
            _ if odd.count_ones() == 2 && odd == factor => shift_and_add(),
            _ if factor.wrapping_add(1).is_power_of_two() => shift + add,
            _ => multiply,
        }
    }

    /// The bits above an odd width must be cleared for whatever reads them.
    fn odd_width(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.operands[0].ty;
        let blind =
            matches!(operation.op, Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or | Op::Xor);
        if blind || ty.is_bool() || container(ty).bits == ty.bits { FREE } else { self.plain(Op::And, ty) }
    }

    fn comparison(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.operands[0].ty;
        let price = self.plain(operation.op, ty);
        match operation.place.usage {
            Usage::Assumption => FREE,
            Usage::Branch if self.tests_in_branch(operation) => FREE,
            Usage::Branch => price.saturating_sub(self.flag_to_register()),
            _ => price,
        }
    }

    /// What a comparison pays for giving a value, where a branch would read the flags.
    fn flag_to_register(&self) -> Price {
        let word = Type::int(32);
        self.plain(Op::Eq, word).saturating_sub(self.plain(Op::Sub, word))
    }

    /// Whether one of AArch64's `cbz` and `tbz` does it.
    fn tests_in_branch(&self, comparison: &Operation<'_>) -> bool {
        let ty = comparison.operands[0].ty;
        let (left, right, ones) = (comparison.splat(0), comparison.splat(1), Some(low_bits(ty.width())));
        let simple = match comparison.op {
            Op::Eq | Op::Ne => comparison.applied_constant() == Some(0) && ty.bits >= 32,
            Op::Slt => right == Some(0) || left == ones,
            Op::Sle => left == Some(0) || right == ones,
            _ => false,
        };
        simple && ty.bits <= 64 && self.table.architecture == Architecture::AArch64
    }

    fn select(&self, operation: &Operation<'_>) -> Price {
        let ty = operation.ty;
        if ty.is_vector() && !operation.operands[0].ty.is_vector() {
            return self.variant(Op::Select, Variant::Whole, ty);
        }
        let masks = |arm| operation.splat(arm).is_some_and(|bits| bits == 0 || bits == low_bits(ty.width()));
        let price = match operation.operands[0].constant {
            Some(_) if ty.is_vector() => self.step(Permute::Blend, ty),
            _ if (ty.is_bool() || ty.is_vector()) && (masks(1) || masks(2)) => {
                self.plain(Op::And, Type::int(ty.width()).with_lanes(ty.lanes))
            }
            _ => self.plain(Op::Select, ty),
        };
        // `cmov` overwrites an operand, which then often needs a copy, and LLVM may turn it into a branch.
        let is_cmov = self.table.architecture == Architecture::X86_64 && !ty.is_vector() && !ty.is_bool();
        let copy = if is_cmov { Price { latency: 0, ..self.plain(Op::Or, Type::int(32)) } } else { FREE };
        price + copy + self.mask_resize(&operation.operands[0], ty)
    }

    /// A vector of conditions is as wide as the lanes compared, and has to become as wide as its user's.
    fn mask_resize(&self, mask: &Operand<'_>, user: Type) -> Price {
        let compared = match mask.maker {
            _ if !mask.ty.is_vector() || user.is_bool() => return FREE,
            Some((op, compared)) if op.is_comparison() => container(compared),
            // LLVM joins conditions at the narrowest width.
            Some((Op::Shuffle, _)) => container(mask.ty),
            _ => return FREE,
        };
        let user = Type::int(user.width()).with_lanes(user.lanes);
        let op = if compared.bits < user.bits { Op::SExt } else { Op::Trunc };
        if compared.bits == user.bits {
            FREE
        } else {
            self.variant(op, Variant::from_width(compared.width()), user)
        }
    }

    fn cast(&self, operation: &Operation<'_>, op: Op) -> Price {
        let (from, to) = (operation.operands[0].ty, operation.ty);
        let logic = |ty: Type| self.plain(Op::And, Type::int(ty.width()).with_lanes(ty.lanes));
        match op {
            Op::SExt | Op::ZExt if to.is_vector() && from.is_bool() => {
                let mask = &operation.operands[0];
                let is_mask = mask.maker.is_some_and(|(op, _)| op.is_comparison() || op == Op::FCmp);
                let steps = u32::from(!is_mask) + u32::from(op == Op::ZExt);
                return logic(to) * steps + self.mask_resize(mask, to);
            }
            Op::Trunc if to.is_vector() && to.is_bool() => return logic(from) + logic(from),
            Op::Trunc if !to.is_vector() => return FREE,
            // A comparison is priced with its result in a register.
            Op::ZExt
                if operation.operands[0]
                    .maker
                    .is_some_and(|(op, _)| op.is_comparison() || op == Op::FCmp) =>
            {
                return FREE;
            }
            Op::ZExt | Op::SExt if container(from) == container(to) => return logic(to),
            Op::Trunc if container(from) == container(to) => return FREE,
            // Writing the low half of a register clears the rest.
            Op::ZExt if from == Type::int(32) && to.bits == 64 && self.registers(to) == 1 => return FREE,
            _ => {}
        }
        // The table lists casts from at most 512 bits.
        let parts = (container(from).total_bits() / 512).max(1);
        let part = to.with_lanes(container(to).lanes / parts as u16);
        let variant =
            Variant::from_width(if from.is_vector() { container(from).width() } else { from.width() });
        let in_loop = variant.in_loop().filter(|_| operation.place.in_loop && self.target.has_vectors());
        let in_loop = in_loop.and_then(|variant| self.table.price(Form::Operation(op, variant), part));
        let plain = self.variant(op, variant, part);
        // A `tbl` is short, but holds its indices in registers and hides the cast from what could take it in.
        let by_table =
            self.table.architecture == Architecture::AArch64 && in_loop.is_some_and(|price| price != plain);
        let indices = Price { throughput: UNIT / 4 * self.registers(part), ..FREE };
        (in_loop.unwrap_or(plain) + if by_table { indices } else { FREE }) * parts
    }

    fn bitcast(&self, from: Type, to: Type) -> Price {
        let in_core = |ty: Type| !(ty.is_float() || ty.is_vector() && self.target.has_vectors());
        let word = Type::int(to.total_bits().clamp(32, 64)).with_lanes(2);
        let words = to.total_bits().div_ceil(64);
        let is_packed = |ty: Type| ty.is_vector() && container(ty).bits != ty.bits;
        // NEON widens the lanes of a vector that fills no register.
        let is_spread = |ty: Type| ty.lanes > 1 && ty.total_bits() < 64 && self.target.has_neon();
        let repack = |ty| if is_spread(ty) { self.step(Permute::Uzp1, ty) } else { FREE };
        match (in_core(from), in_core(to)) {
            _ if from == to => FREE,
            _ if from.is_vector() && from.is_bool() => self.variant(Op::Bitcast, Variant::From1, from),
            _ if is_packed(from) || is_packed(to) => {
                self.step(Permute::FromCore, word) * from.lanes.max(to.lanes).into()
            }
            (true, false) => self.step(Permute::FromCore, word) * words + repack(to),
            (false, true) => self.step(Permute::ToCore, word) * words + repack(from),
            // A big-endian target keeps lanes in their order, so their bytes have to move.
            (false, false) if self.target.endian == Endian::Big && from.bits != to.bits => {
                self.step(Permute::Rev, to)
            }
            (false, false) => repack(from) + repack(to),
            (true, true) => ONE_INSTRUCTION * (from.lane_count().abs_diff(to.lane_count()) as u32),
        }
    }

    fn lane_access(&self, operation: &Operation<'_>) -> Price {
        let (op, vector) = (operation.op, container(operation.operands[0].ty));
        let Some(lane) = operation.splat(op.arity() - 1) else { return self.plain(op, vector) };
        if !vector.is_vector() || !self.target.has_vectors() {
            return FREE;
        }
        // Only one register is touched. The upper half of an AVX register takes a step more.
        let lanes = u32::from(vector.lanes).min(128 / vector.width()).max(2);
        let variant = if lane.is_multiple_of(lanes.into()) { Variant::FirstLane } else { Variant::Constant };
        let price = self.variant(op, variant, vector.with_lanes(lanes as u16));
        let is_upper = self.register_bits() > 128 && lane / u128::from(lanes) % 2 == 1;
        if is_upper { price + self.step(Permute::HighHalf, Type::int(32).with_lanes(8)) } else { price }
    }

    fn shuffle(&self, operation: &Operation<'_>) -> Price {
        if self.target.has_neon() && is_part_of_load(operation) {
            return ONE_INSTRUCTION * self.registers(operation.ty);
        }
        if let Some(price) = crate::shuffle::lowered(self, operation) {
            return price;
        }
        let mask = operation.operands[2].constant;
        let (lanes, ty) = (operation.operands[0].ty.lane_count() as u128, operation.ty);
        let sources = self.registers(operation.operands[0].ty).div_ceil(self.registers(ty));
        match mask {
            Some(mask) if mask.lanes().zip(0..).all(|(from, to)| from.is_none_or(|from| from == to)) => FREE,
            Some(mask) if mask.filled().is_uniform() => self.step(Permute::Dup, ty),
            Some(mask) if crate::shuffle::interleaves_many(mask, ty).is_some() => {
                [self.step(Permute::Irregular2, ty) * sources; 3]
                    .into_iter()
                    .fold(FREE, |all, step| all + step)
            }
            Some(mask) if mask.values().all(|from| from < lanes) => {
                self.step(Permute::Irregular1, ty) * sources
            }
            _ => self.step(Permute::Irregular2, ty) * sources,
        }
    }

    fn address(&self, operation: &Operation<'_>) -> Price {
        let (ty, index) = (operation.ty, &operation.operands[1]);
        let stride = operation.splat(2).unwrap_or(1);
        let add = self.plain(Op::Add, ty);
        let accessed = operation.place.usage == Usage::Address && !ty.is_vector();
        if let Some(offset) = index.constant.and_then(Constant::as_splat) {
            let offset = to_signed(offset, index.ty.width()).saturating_mul(to_signed(stride, ty.width()));
            return if offset == 0 || accessed && self.is_displacement(offset) { FREE } else { add };
        }
        let extends_itself = self.table.architecture == Architecture::AArch64 && index.ty.bits == 32;
        let extension = match index.ty.bits < ty.bits && !extends_itself {
            true => self.variant(Op::SExt, Variant::from_width(index.ty.width()), ty),
            false => FREE,
        };
        let scaled = match stride {
            1 | 2 | 4 | 8 if accessed => FREE,
            1 => add,
            _ if stride.is_power_of_two() => self.listed(Form::Fusion(Fusion::AddShifted), ty).unwrap_or(add),
            _ => self.multiply(ty, stride) + add,
        };
        extension + scaled
    }

    /// Whether a load can add `offset` to its address.
    fn is_displacement(&self, offset: i128) -> bool {
        match self.table.architecture {
            Architecture::AArch64 => {
                (-256..4096).contains(&offset) || (0..16384).contains(&offset) && offset % 4 == 0
            }
            Architecture::Arm => (-4095..4096).contains(&offset),
            Architecture::X86_64 => i32::try_from(offset).is_ok(),
        }
    }
}
