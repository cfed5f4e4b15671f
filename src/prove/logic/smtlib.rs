//! Formulas as SMT-LIB text. Gates of one bit are Booleans, and all names are made up here.

use super::formula::{Expr, Formula, Gate};
use crate::ir::Type;
use crate::ir::eval::float_from_f64;
use crate::ir::semantics::{Domain, FloatOp, Primitive};

/// How gates that are slow to solve are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Detail {
    /// As unknown functions. That proves rules that only move them, and its models may be wrong.
    Abstract,
    Full,
}

/// Whether the gate is a product, a quotient, a shift by a variable or float arithmetic.
pub(super) fn is_slow(formula: &Formula, gate: Gate) -> bool {
    use Primitive::*;
    match gate {
        Gate::Primitive(Mul | UMulOverflows | SMulOverflows | Shl | LShr | AShr, _, b) => {
            formula.known(b).is_none()
        }
        Gate::Primitive(UDiv | SDiv | URem | SRem, ..) | Gate::Float(..) => true,
        _ => false,
    }
}

/// Whether two gates compute one function.
pub(super) fn are_alike(formula: &Formula, a: Gate, b: Gate) -> bool {
    match (a, b) {
        (Gate::Primitive(p, a, _), Gate::Primitive(q, b, _)) => {
            p == q && formula.width(a) == formula.width(b)
        }
        (Gate::Float(p, a, b, _), Gate::Float(q, c, d, _)) => (p, a, b) == (q, c, d),
        _ => false,
    }
}

pub(super) fn name(expr: Expr) -> String {
    format!("e{}", expr.0)
}

/// The commands that assert the last gate of `cone` and ask whether it can be true.
pub(super) fn script(formula: &Formula, cone: &[Expr], detail: Detail) -> String {
    let mut writer = Writer { formula, declarations: String::new(), constraints: Vec::new() };
    let (mut bindings, mut unknowns) = (Vec::new(), Vec::new());
    let (mut has_floats, mut has_products) = (false, false);
    for &expr in cone {
        let gate = formula.gate(expr);
        // SMT-LIB's remainder is not C's.
        let is_unknown = detail == Detail::Abstract && is_slow(formula, gate)
            || matches!(gate, Gate::Float(FloatOp::Rem, ..));
        if is_unknown {
            writer.declare(expr);
            unknowns.iter().for_each(|&earlier| writer.relate(earlier, expr));
            unknowns.push(expr);
            continue;
        }
        has_floats |= matches!(gate, Gate::Float(..));
        has_products |= matches!(gate, Gate::Primitive(Primitive::Mul, ..));
        bindings.extend(writer.define(expr, gate).map(|term| format!("(let (({} {term}))\n", name(expr))));
    }
    let simplify = if has_products { "(using-params simplify :som true)" } else { "simplify" };
    let floats = if has_floats { "fpa2bv simplify" } else { "" };
    format!(
        "{}(assert {}(and {} {}){})\n(check-sat-using (then simplify propagate-values solve-eqs {floats} {simplify} \
         max-bv-sharing bit-blast sat))\n",
        writer.declarations,
        bindings.concat(),
        name(cone[cone.len() - 1]),
        writer.constraints.join(" "),
        ")".repeat(bindings.len()),
    )
}

struct Writer<'a> {
    formula: &'a Formula,
    declarations: String,
    constraints: Vec<String>,
}

fn to_float(ty: Type) -> String {
    format!("to_fp {} {}", ty.width() - ty.fraction_bits() - 1, ty.fraction_bits() + 1)
}

impl Writer<'_> {
    fn declare(&mut self, expr: Expr) {
        let width = self.formula.width(expr);
        let sort = if width == 1 { "Bool".to_owned() } else { format!("(_ BitVec {width})") };
        self.declarations += &format!("(declare-const {} {sort})\n", name(expr));
    }

    /// Says that two uses of one function agree where their operands do.
    fn relate(&mut self, first: Expr, second: Expr) {
        let (one, other) = (self.formula.gate(first), self.formula.gate(second));
        if !are_alike(self.formula, one, other) {
            return;
        }
        let ([a, b], [c, d]) =
            ([0, 1].map(|i| name(one.operands()[i])), [0, 1].map(|i| name(other.operands()[i])));
        let swapped =
            if one.commutes() { format!("(and (= {a} {d}) (= {b} {c}))") } else { "false".to_owned() };
        let (first, second) = (name(first), name(second));
        self.constraints
            .push(format!("(=> (or (and (= {a} {c}) (= {b} {d})) {swapped}) (= {first} {second}))"));
    }

    /// The expression as a bit vector, even if it has one bit.
    fn vector(&self, expr: Expr) -> String {
        if self.formula.width(expr) == 1 { format!("(ite {} #b1 #b0)", name(expr)) } else { name(expr) }
    }

    /// A bit vector in the sort of `expr`.
    fn sorted(&self, expr: Expr, vector: String) -> String {
        if self.formula.width(expr) == 1 { format!("(= {vector} #b1)") } else { vector }
    }

    /// The gate as a term, or `None` if it has been declared instead.
    fn define(&mut self, expr: Expr, gate: Gate) -> Option<String> {
        let width = self.formula.width(expr);
        let vector = match gate {
            Gate::Literal(value) => format!("(_ bv{value} {width})"),
            Gate::Variable(_) => {
                self.declare(expr);
                return None;
            }
            Gate::Primitive(primitive, a, b) => return Some(self.primitive(expr, primitive, a, b)),
            Gate::Choose(c, a, b) => return Some(format!("(ite {} {} {})", name(c), name(a), name(b))),
            Gate::Slice(a, low) => format!("((_ extract {} {low}) {})", low + width - 1, self.vector(a)),
            Gate::Concat(high, low) => format!("(concat {} {})", self.vector(high), self.vector(low)),
            Gate::SignExtend(a) => {
                format!("((_ sign_extend {}) {})", width - self.formula.width(a), self.vector(a))
            }
            Gate::Float(op, from, to, args) => return self.float(expr, op, from, to, args),
        };
        Some(self.sorted(expr, vector))
    }

    fn primitive(&self, expr: Expr, primitive: Primitive, a: Expr, b: Expr) -> String {
        use Primitive::*;
        let (width, word) = (self.formula.width(a), format!("{primitive:?}").to_lowercase());
        let (x, y) = (self.vector(a), self.vector(b));
        match primitive {
            Eq => format!("(= {} {})", name(a), name(b)),
            And | Or | Xor if width == 1 => format!("({word} {} {})", name(a), name(b)),
            Ult | Slt => format!("(bv{word} {x} {y})"),
            UMulOverflows => format!("(not (bvumul_noovfl {x} {y}))"),
            SMulOverflows => {
                let widen = format!("(_ sign_extend {width})");
                let product = format!("(bvmul ({widen} {x}) ({widen} {y}))");
                format!("(distinct {product} ({widen} ((_ extract {} 0) {product})))", width - 1)
            }
            _ => self.sorted(expr, format!("(bv{word} {x} {y})")),
        }
    }

    fn float(&mut self, expr: Expr, op: FloatOp, from: Type, to: Type, args: [Expr; 2]) -> Option<String> {
        let float = |ty, bits: String| format!("((_ {}) {bits})", to_float(ty));
        let operand = |index: usize| float(from, name(args[index]));
        let result = match op {
            FloatOp::ToInt { signed } => {
                let convert = if signed { "fp.to_sbv" } else { "fp.to_ubv" };
                return Some(self.sorted(expr, format!("((_ {convert} {}) RTZ {})", to.width(), operand(0))));
            }
            FloatOp::FitsInt { signed } => {
                let end = 2f64.powi(i32::from(to.bits) - i32::from(signed));
                let [low, end] = [if signed { -end } else { 0.0 }, end].map(|bound| {
                    float(from, format!("(_ bv{} {})", float_from_f64(from, bound), from.width()))
                });
                let whole = format!("(fp.roundToIntegral RTZ {})", operand(0));
                return Some(format!(
                    "(and (not (fp.isInfinite {whole})) (fp.leq {low} {whole}) (fp.lt {whole} {end}))"
                ));
            }
            FloatOp::Convert => format!("((_ {}) RNE {})", to_float(to), operand(0)),
            FloatOp::FromInt { signed } => {
                // Two more bits make every integer a signed one that is not the smallest of its type.
                let extend = if signed { "sign_extend" } else { "zero_extend" };
                format!("((_ {}) RNE ((_ {extend} 2) {}))", to_float(to), self.vector(args[0]))
            }
            _ => format!("(fp.{} RNE {} {})", format!("{op:?}").to_lowercase(), operand(0), operand(1)),
        };
        self.declare(expr);
        self.constraints.push(format!("(= {} {result})", float(to, name(expr))));
        None
    }
}
