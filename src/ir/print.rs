//! Terms as the s-expressions that rule files and `eqfold simplify` read.

use std::fmt;

use super::eval::float_to_f64;
use super::{Constant, Id, Op, Signature, Term, Type, to_signed};

/// The names of `fcmp`'s predicates, by their bits.
const FLOAT_PREDICATES: [&str; 16] = [
    "never", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "always",
];

impl Op {
    /// The bits of the `fcmp` predicate called `name`.
    pub fn float_predicate(name: &str) -> Option<u128> {
        FLOAT_PREDICATES.iter().position(|&predicate| predicate == name).map(|bits| bits as u128)
    }

    pub fn float_predicate_name(bits: u128) -> &'static str {
        FLOAT_PREDICATES[bits as usize % FLOAT_PREDICATES.len()]
    }
}

fn write_lane(f: &mut fmt::Formatter<'_>, ty: Type, lane: Option<u128>) -> fmt::Result {
    match lane {
        None => f.write_str("poison"),
        Some(bits) if ty.is_bool() => write!(f, "{}", bits == 1),
        Some(0) if ty.is_ptr() => f.write_str("null"),
        Some(bits) if ty.is_float() => match float_to_f64(ty, bits) {
            value if value.is_nan() => write!(f, "{bits:#x}"),
            value => write!(f, "{value:?}"),
        },
        Some(bits) => write!(f, "{}", to_signed(bits, ty.width())),
    }
}

impl fmt::Display for Constant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_uniform() {
            return write_lane(f, self.ty(), self.lane(0));
        }
        f.write_str("(vector")?;
        for lane in self.lanes() {
            f.write_str(" ")?;
            write_lane(f, self.ty(), lane)?;
        }
        f.write_str(")")
    }
}

impl Term {
    /// The subterm at `id`. A node that `name` has a name for is printed as that name.
    pub fn display<'a>(&'a self, id: Id, name: &'a dyn Fn(Id) -> Option<String>) -> impl fmt::Display + 'a {
        fmt::from_fn(move |f| self.write(f, id, name))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, id: Id, name: &dyn Fn(Id) -> Option<String>) -> fmt::Result {
        let node = &self[id];
        if let Some(name) = name(id) {
            return f.write_str(&name);
        }
        if let Some(constant) = self.constant(id) {
            return write!(f, "{constant}");
        }
        if node.op == Op::Input {
            return write!(f, "%{}", node.number());
        }
        write!(f, "({}{}", node.op, node.flags)?;
        if node.op.is_cast() || matches!(node.op.signature(), Signature::ThreeWay) {
            write!(f, " {}", node.ty)?;
        }
        for (position, &arg) in node.args().iter().enumerate() {
            f.write_str(" ")?;
            match self.constant(arg).filter(|_| node.op.immediate() == Some(position)) {
                Some(bits) if node.op == Op::FCmp => {
                    f.write_str(Op::float_predicate_name(bits.lane(0).unwrap_or(0)))?
                }
                // The mask's length is the result's, so a uniform one has to show it.
                Some(mask) if node.op == Op::Shuffle && mask.is_uniform() => {
                    write!(f, "{mask}:{}", mask.ty())?
                }
                _ => self.write(f, arg, name)?,
            }
        }
        f.write_str(")")
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, self.root(), &|_| None)
    }
}
