//! Terms with variables, polymorphic in width and lanes.

use serde::{Deserialize, Serialize};

use crate::ir::eval::float_from_f64;
use crate::ir::{Constant, Endian, Flags, Kind, Op, Type, int_max, int_min, low_bits};

/// A node's place in [`Patterns::nodes`].
pub type PatternId = u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Binds {
    /// `#c`: a constant. Its poison lanes are given values first.
    Constant,
    /// `@m`: a constant as it is, poison lanes included.
    Mask,
    /// `?x`: any value. In a concrete term it is written `%x`.
    Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// With its sigil.
    pub name: String,
    pub binds: Binds,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Literal {
    /// Wraps to the width. For a float it is the bits.
    Bits(i128),
    Float(f64),
    Poison,
    IntMin,
    IntMax,
    /// Each lane's own index.
    Iota,
    Vector(Vec<Literal>),
    /// The width of a scalar type variable.
    Width(u16),
    /// The bits of precision of a float type variable, the implicit one included.
    Precision(u16),
    /// The value of a lanes variable.
    Lanes(u16),
    BigEndian,
    /// No object lives at null, for a pointer type variable.
    NullIsInvalid(u16),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    Variable(u16),
    Literal(Literal),
    /// With `inherits`, written `*`, it has the flags that all such nodes on the left have.
    Apply {
        op: Op,
        flags: Flags,
        inherits: bool,
        args: [PatternId; 3],
    },
    /// A truncation, an extension or nothing, as the widths require.
    Resize {
        signed: bool,
        arg: PatternId,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PatternNode {
    pub pattern: Pattern,
    pub scalar: u16,
    pub lanes: u16,
    /// The most general kind of variable in it. Anything less than `Value` folds to a constant.
    pub depends_on: Binds,
}

impl PatternNode {
    pub fn args(&self) -> &[PatternId] {
        match &self.pattern {
            Pattern::Apply { op, args, .. } => &args[..op.arity()],
            Pattern::Resize { arg, .. } => std::slice::from_ref(arg),
            Pattern::Variable(_) | Pattern::Literal(_) => &[],
        }
    }

    pub fn is_constant(&self) -> bool {
        self.depends_on != Binds::Value
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Kinds: u8 {
        const INT = 1;
        const FLOAT = 2;
        const PTR = 4;
    }
}

impl Kinds {
    pub fn of(ty: Type) -> Kinds {
        match ty.kind {
            Kind::Int => Kinds::INT,
            Kind::Float | Kind::BFloat => Kinds::FLOAT,
            Kind::Ptr | Kind::NullablePtr => Kinds::PTR,
        }
    }
}

/// The scalar types that a type variable ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scalars {
    Any(Kinds),
    Fixed(Type),
    /// The integer as wide as another variable, which is a pointer.
    OffsetOf(u16),
}

/// The lane counts that a lanes variable ranges over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LaneCounts {
    Any,
    Vector,
    /// Zero for a scalar.
    Fixed(u16),
}

/// The most variables of each sort that one rule may have.
pub const MAX_VARIABLES: usize = 16;

/// A value for each type variable and each lanes variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Types {
    pub scalars: smallvec::SmallVec<[Type; 8]>,
    pub lanes: smallvec::SmallVec<[u16; 8]>,
    pub endian: Endian,
}

impl Types {
    pub fn of(&self, node: &PatternNode) -> Type {
        self.scalars[usize::from(node.scalar)].with_lanes(self.lanes[usize::from(node.lanes)])
    }
}

/// Terms that share their variables. Operands come before their users.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Patterns {
    pub nodes: Vec<PatternNode>,
    pub variables: Vec<Variable>,
    pub scalars: Vec<Scalars>,
    pub lanes: Vec<LaneCounts>,
}

impl Patterns {
    /// How many operations the term at `root` has, outside its terms of constants.
    pub fn operations(&self, root: PatternId) -> usize {
        let nodes = self.preorder(root, PatternNode::is_constant).into_iter().map(|id| &self[id]);
        nodes.filter(|node| !node.is_constant() && matches!(node.pattern, Pattern::Apply { .. })).count()
    }

    /// Whether `types` gives each variable a value that it ranges over.
    /// A variable that is the offset of a pointer is first set from that pointer, if `is_set` denies it.
    pub fn admits(&self, types: &mut Types, is_set: impl Fn(usize) -> bool) -> bool {
        let scalars = self.scalars.iter().enumerate().all(|(index, scalars)| match *scalars {
            Scalars::Any(kinds) => kinds.contains(Kinds::of(types.scalars[index])),
            Scalars::Fixed(ty) => types.scalars[index] == ty,
            Scalars::OffsetOf(pointer) => {
                let offset = Type::int(types.scalars[usize::from(pointer)].width());
                std::mem::replace(&mut types.scalars[index], offset) == offset || !is_set(index)
            }
        });
        let lanes = |(counts, &lanes): (&LaneCounts, &u16)| match *counts {
            LaneCounts::Any => true,
            LaneCounts::Vector => lanes != 0,
            LaneCounts::Fixed(fixed) => lanes == fixed,
        };
        scalars && self.lanes.iter().zip(&types.lanes).all(lanes)
    }

    /// The fixed variables at their values, and the others at placeholders.
    pub fn fixed_types(&self, endian: Endian) -> Types {
        let scalar = |scalars: &Scalars| if let Scalars::Fixed(ty) = scalars { *ty } else { Type::BOOL };
        let lanes = |counts: &LaneCounts| if let LaneCounts::Fixed(lanes) = counts { *lanes } else { 0 };
        Types {
            scalars: self.scalars.iter().map(scalar).collect(),
            lanes: self.lanes.iter().map(lanes).collect(),
            endian,
        }
    }

    /// Whether node `id` is valid IR under `types`, its operands aside.
    pub fn is_well_typed(&self, id: PatternId, types: &Types) -> bool {
        let node = &self[id];
        let Pattern::Apply { op, flags, args, .. } = node.pattern else { return true };
        let (ty, args) = (types.of(node), args.map(|arg| types.of(&self[arg])));
        op.accepts(ty, &args[..op.arity()]) && op.allowed_flags(ty).contains(flags)
    }

    /// The nodes of the term at `root` in preorder, without looking into those that `stop` names.
    pub fn preorder(&self, root: PatternId, stop: impl Fn(&PatternNode) -> bool) -> Vec<PatternId> {
        let (mut order, mut pending) = (Vec::new(), vec![root]);
        while let Some(id) = pending.pop() {
            order.push(id);
            if !stop(&self[id]) {
                pending.extend(self[id].args().iter().rev());
            }
        }
        order
    }
}

impl std::ops::Index<PatternId> for Patterns {
    type Output = PatternNode;

    fn index(&self, id: PatternId) -> &PatternNode {
        &self.nodes[usize::from(id)]
    }
}

/// The cast that resizes `from` to `to`, or `None` if they are one type.
pub fn resize_op(signed: bool, from: Type, to: Type) -> Option<Op> {
    match to.bits.cmp(&from.bits) {
        std::cmp::Ordering::Less => Some(Op::Trunc),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(if signed { Op::SExt } else { Op::ZExt }),
    }
}

impl Literal {
    fn lane(&self, index: usize, ty: Type, types: &Types) -> Option<u128> {
        let scalar = |variable: &u16| types.scalars[usize::from(*variable)];
        Some(match self {
            Literal::Bits(bits) => *bits as u128,
            Literal::Float(value) => float_from_f64(ty.scalar(), *value),
            Literal::Poison => return None,
            Literal::IntMin => int_min(ty.width()),
            Literal::IntMax => int_max(ty.width()),
            Literal::Iota => index as u128,
            Literal::Vector(lanes) => return lanes[index].lane(index, ty, types),
            // A count too large for its type saturates, so that comparisons with it stay right.
            Literal::Width(of) => u128::from(scalar(of).bits).min(low_bits(ty.width())),
            Literal::Precision(of) => u128::from(scalar(of).fraction_bits() + 1).min(low_bits(ty.width())),
            Literal::Lanes(of) => u128::from(types.lanes[usize::from(*of)].max(1)).min(low_bits(ty.width())),
            Literal::BigEndian => (types.endian == Endian::Big).into(),
            Literal::NullIsInvalid(of) => (scalar(of).kind == Kind::Ptr).into(),
        })
    }

    pub fn value(&self, ty: Type, types: &Types) -> Constant {
        match self {
            Literal::Iota | Literal::Vector(_) => {
                Constant::from_lanes(ty, (0..ty.lane_count()).map(|index| self.lane(index, ty, types)))
            }
            _ => {
                self.lane(0, ty, types).map_or_else(|| Constant::poison(ty), |bits| Constant::splat(ty, bits))
            }
        }
    }
}
