//! Random functions, as LLVM assembly.

mod control;
mod operation;
mod seeds;

use fastrand::Rng;

pub use seeds::Seeds;

use crate::ir::{Constant, Kind, Op, Type, low_bits, to_signed};
use crate::prove::{interesting_bits, llvm_text};

/// A value's type, and its name or its spelling as a constant.
type Operand = (Type, String);

/// What every generated module declares.
pub const DECLARATIONS: &str = "declare void @use(...)\n";

/// The kind of machine that a function is for.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub pointer_bits: u32,
    /// Prefer the types that real machines have to the tiny ones that can be searched nearly in full.
    pub is_realistic: bool,
}

struct Local {
    operand: Operand,
    is_used: bool,
}

struct Generator<'a> {
    rng: &'a mut Rng,
    seeds: &'a Seeds<'a>,
    /// The few types that this function mostly uses, so that its values meet.
    scalars: Vec<Type>,
    lanes: Vec<u16>,
    pointer: Type,
    /// The operations that it mostly uses, if it has favourites.
    theme: &'static [Op],
    /// Each with its attributes.
    parameters: Vec<(Operand, String)>,
    /// The instructions that dominate the present point.
    scope: Vec<Local>,
    /// Constants so far, which later ones often repeat or nearly repeat.
    constants: Vec<u128>,
    result: Type,
    body: String,
    block: String,
    names: usize,
}

pub fn function(name: &str, seeds: &Seeds<'_>, style: Style, rng: &mut Rng) -> String {
    let pointer = Type::scalar_of(Kind::Ptr, style.pointer_bits);
    let is_realistic = rng.u8(..10) < if style.is_realistic { 6 } else { 2 };
    let widths: &[u32] = match rng.u8(..12) {
        0 if is_realistic => &[8, 13, 24, 33, 64, 65, 128],
        _ if is_realistic => &[8, 8, 16, 32, 32, 64],
        _ => &[2, 2, 3, 3, 4, 4, 5, 6, 8],
    };
    let mut scalars: Vec<Type> = (0..2).map(|_| Type::int(pick(rng, widths))).collect();
    scalars.extend([scalars[0], scalars[0], Type::BOOL]);
    match rng.u8(..12) {
        0 => scalars.extend([pointer, pointer, Type::int(style.pointer_bits)]),
        1 => {
            let width = pick(rng, &[16, 32, 64]);
            scalars.extend([Type::float(width), Type::float(width), Type::int(width), Type::float(32)]);
        }
        _ => {}
    }
    let count: u16 = pick(rng, if is_realistic { &[2, 4, 8, 8, 16] } else { &[1, 2, 2, 2, 3, 4] });
    let theme = operation::THEMES.get(rng.usize(..3 * operation::THEMES.len())).copied().unwrap_or_default();
    let lanes = match rng.u8(..8) {
        2.. if theme.contains(&Op::Shuffle) => vec![count, count, count, 2 * count, count.div_ceil(2)],
        2.. if theme.contains(&Op::SExt) && is_realistic => {
            scalars.extend([8, 16, 32].map(Type::int));
            vec![count]
        }
        0 => vec![count, count, 0],
        1 => {
            // A bitcast needs two types of one size.
            scalars.push(Type::int((scalars[0].width() * 2).min(64)));
            vec![count, count, 2 * count, count.div_ceil(2), 0]
        }
        _ => vec![0],
    };
    let (parameters, scope, constants, body) = Default::default();
    let (result, block) = (scalars[0].with_lanes(lanes[0]), "entry".to_owned());
    let mut generator = Generator {
        rng,
        seeds,
        scalars,
        lanes,
        pointer,
        theme,
        parameters,
        scope,
        constants,
        result,
        body,
        block,
        names: 0,
    };
    generator.statements(2);
    generator.finish(0);
    let parameter = |((ty, name), attributes): &(Operand, String)| {
        format!("{}{attributes} {name}", llvm_text::type_name(*ty))
    };
    let parameters = generator.parameters.iter().map(parameter).collect::<Vec<_>>().join(", ");
    format!(
        "define {} @{name}({parameters}) {{\nentry:\n{}}}\n",
        llvm_text::type_name(result),
        generator.body
    )
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

fn typed((ty, name): &Operand) -> String {
    format!("{} {name}", llvm_text::type_name(*ty))
}

impl Generator<'_> {
    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn line(&mut self, text: String) {
        self.body.extend(["  ", &text, "\n"]);
    }

    fn declare(&mut self, operand: Operand) -> Operand {
        self.scope.push(Local { operand: operand.clone(), is_used: false });
        operand
    }

    fn any_type(&mut self) -> Type {
        pick(self.rng, &self.scalars).with_lanes(pick(self.rng, &self.lanes))
    }

    /// The type of a value that is at hand, most often.
    fn present_type(&mut self) -> Type {
        match self.scope.len().checked_sub(self.rng.usize(1..4)) {
            Some(index) if !self.one_in(4) => self.scope[index].operand.0,
            _ => self.any_type(),
        }
    }

    fn bits(&mut self, ty: Type) -> u128 {
        let bits = match (self.rng.choice(&self.constants).copied(), self.rng.u8(..12)) {
            _ if ty.is_ptr() => return 0,
            (Some(old), 0..=2) => old,
            (Some(old), 3) => {
                pick(self.rng, &[!old, old.wrapping_neg(), old.wrapping_add(1), old.wrapping_sub(1)])
            }
            _ => interesting_bits(self.rng, ty.width()),
        };
        self.constants.push(bits);
        bits & low_bits(ty.width())
    }

    /// A constant whose lanes come from `bits`. It is often a splat, and seldom has poison.
    fn constant_from(&mut self, ty: Type, mut bits: impl FnMut(&mut Self) -> u128) -> Constant {
        let splat = (!self.one_in(3)).then(|| bits(self));
        let has_poison = self.one_in(if ty.is_vector() { 5 } else { 60 });
        let lane = |_| (!has_poison || !self.one_in(3)).then(|| splat.unwrap_or_else(|| bits(self)));
        Constant::from_lanes(ty, (0..ty.lane_count()).map(lane).collect::<Vec<_>>())
    }

    fn constant(&mut self, ty: Type) -> Operand {
        let constant = self.constant_from(ty, |generator| generator.bits(ty));
        self.spell(&constant)
    }

    /// Now and then with undef for one lane.
    fn spell(&mut self, constant: &Constant) -> Operand {
        let ty = constant.ty();
        let undef = (ty.width() <= 4 && self.one_in(25)).then(|| self.rng.usize(..ty.lane_count()));
        let lane =
            |(index, bits)| if Some(index) == undef { "undef".to_owned() } else { llvm_text::lane(ty, bits) };
        (ty, llvm_text::lanes(ty, constant.lanes().enumerate().map(lane)))
    }

    /// The `range` attribute, for a value of an integer type.
    fn range(&mut self, ty: Type) -> String {
        let [start, end] = [(); 2].map(|()| to_signed(self.bits(ty), ty.width()));
        if ty.is_int() && start != end {
            format!(" range(i{} {start}, {end})", ty.bits)
        } else {
            String::new()
        }
    }

    fn parameter(&mut self, ty: Type) -> Operand {
        let mut attributes = if self.one_in(4) { " noundef" } else { "" }.to_owned();
        if self.one_in(10) {
            attributes += &if ty == self.pointer { " nonnull".to_owned() } else { self.range(ty) };
        }
        let operand = (ty, self.name("%p"));
        self.parameters.push((operand.clone(), attributes));
        operand
    }

    /// An instruction or a parameter, with a liking for recent instructions that nothing uses yet.
    fn variable(&mut self, ty: Type) -> Operand {
        let Generator { scope, rng, parameters, .. } = self;
        let mut locals = scope.iter_mut().rev().filter(|local| local.operand.0 == ty);
        if let Some(local) = locals.find(|local| rng.u8(..10) < if local.is_used { 2 } else { 7 }) {
            local.is_used = true;
            return local.operand.clone();
        }
        let known: Vec<_> =
            parameters.iter().map(|(operand, _)| operand).filter(|(other, _)| *other == ty).collect();
        match known.get(rng.usize(..=known.len().min(2))) {
            Some(&operand) => operand.clone(),
            None => self.parameter(ty),
        }
    }

    fn operand(&mut self, ty: Type) -> Operand {
        if self.one_in(4) { self.constant(ty) } else { self.variable(ty) }
    }

    fn observe(&mut self, operand: &Operand) {
        self.line(format!("call void (...) @use({})", typed(operand)));
    }

    /// Ends the scope of all but the first `kept` instructions, and gives each of them a use.
    fn leave_scope(&mut self, kept: usize) {
        for local in self.scope.split_off(kept) {
            if !local.is_used && !self.one_in(20) || self.one_in(16) {
                self.observe(&local.operand);
            }
        }
    }

    fn finish(&mut self, kept: usize) {
        let result = self.variable(self.result);
        self.leave_scope(kept);
        self.line(format!("ret {}", typed(&result)));
    }
}
