//! Spells rules and their tests as a person would, with the prelude's words.

use std::fmt::Write;

use super::conjecture::Conjecture;
use super::expr::{Expr, Kind, Word};
use crate::ir::Op::*;
use crate::ir::{Op, Signature, Type};

const VALUES: [&str; 8] = ["x", "y", "z", "w", "u", "v", "s", "t"];
const CONDITIONS: [&str; 3] = ["p", "q", "r"];
const SYMBOLS: [&str; 4] = ["a", "b", "c", "d"];
const TYPES: [&str; 3] = ["T", "U", "V"];

struct Style<'a> {
    sigil: char,
    /// The types that have variables.
    open: &'a [Type],
    /// Whether a variable of such a type says so.
    names_types: bool,
    /// The variables that have been written.
    seen: Vec<Expr>,
}

/// The terms of a test, and its facts. A value that is `defined` is compared with itself, which says so.
pub fn example(terms: &[&Expr], given: &[Expr], defined: &[Expr]) -> String {
    let mut style = Style { sigil: '%', open: &[], names_types: true, seen: Vec::new() };
    let mut words: Vec<String> = terms.iter().map(|term| style.spell(term, false)).collect();
    let definite =
        defined.iter().filter(|value| !value.ty.is_vector()).map(|value| Expr::apply(Eq, [value, value]));
    words.extend(
        given.iter().cloned().chain(definite).map(|fact| format!(":given {}", style.spell(&fact, false))),
    );
    words.join(" ")
}

/// The sides of `rule` and its guards.
pub fn claim(rule: &Conjecture, relation: &str, guards: &[Expr], open: &[Type]) -> String {
    let names_types = open.len() > 1
        || guards.iter().any(|guard| !guard.has_symbol())
        || rule.nodes().any(|node| node.op().is_some_and(Op::is_cast) && !node.ty.is_bool());
    let mut style = Style { sigil: '?', open, names_types, seen: Vec::new() };
    let [left, right] = [&rule.left, &rule.right].map(|side| style.spell(side, false));
    let mut text = format!("{left} {relation} {right}");
    for guard in guards.iter().chain(&rule.given) {
        let _ = write!(text, "\n  :if {}", style.spell(guard, false));
    }
    for value in &rule.defined {
        let _ = write!(text, "\n  :if (defined {})", style.spell(value, false));
    }
    text
}

impl Style<'_> {
    fn type_name(&self, ty: Type) -> String {
        self.open
            .iter()
            .position(|&open| open == ty)
            .map_or_else(|| ty.to_string(), |place| TYPES[place].into())
    }

    /// With `is_implied`, its user fixes its type.
    fn spell(&mut self, expr: &Expr, is_implied: bool) -> String {
        let (sigil, names) = match &expr.kind {
            Kind::Value(_) => (self.sigil, if expr.ty.is_bool() { &CONDITIONS[..] } else { &VALUES }),
            Kind::Symbol(_) => ('#', &SYMBOLS[..]),
            Kind::Literal(_) => {
                return expr.constant().map(|constant| constant.to_string()).unwrap_or_default();
            }
            Kind::Word(Word::Top) => return "top".into(),
            Kind::Word(Word::Width) => return "width".into(),
            Kind::Word(Word::IntMin) => return "int-min".into(),
            Kind::Word(Word::IntMax) => return "int-max".into(),
            Kind::Word(Word::WidthOf(ty)) => return format!("(width {})", self.type_name(*ty)),
            Kind::Apply(..) => return self.spell_operation(expr),
        };
        let is_new = !self.seen.contains(expr);
        self.seen.extend(is_new.then(|| expr.clone()));
        let is_kin = |other: &&Expr| {
            other.has_symbol() == expr.has_symbol() && other.ty.is_bool() == expr.ty.is_bool()
        };
        let number = self.seen.iter().filter(is_kin).take_while(|&other| other != expr).count();
        let name = names
            .get(number)
            .map_or_else(|| format!("{sigil}{}{number}", names[0]), |name| format!("{sigil}{name}"));
        let is_named = self.names_types || !self.open.contains(&expr.ty);
        if is_new && is_named && !is_implied { format!("{name}:{}", self.type_name(expr.ty)) } else { name }
    }

    fn spell_operation(&mut self, expr: &Expr) -> String {
        let Kind::Apply(op, flags, args) = &expr.kind else { return self.spell(expr, false) };
        let (mut text, args) = match abbreviation(expr).filter(|_| flags.is_empty()) {
            Some((word, args)) => (format!("({word}"), args),
            None => (format!("({op}{flags}"), args.iter().collect()),
        };
        if op.is_cast() || op.signature() == Signature::ThreeWay {
            let _ = write!(text, " {}", self.type_name(expr.ty));
        }
        let is_number = |arg: &Expr| {
            !arg.has_symbol() && arg.values().is_empty() && arg.op().is_none_or(|op| !op.is_cast())
        };
        for (position, arg) in args.iter().enumerate() {
            let is_alike = |other: &&Expr| other.ty == arg.ty && !is_number(other);
            let is_same_type =
                !matches!(op.signature(), Signature::Extract | Signature::Insert | Signature::Gep);
            let is_implied = match op {
                Select => position == 0 && self.sigil == '?' || position == 2 && is_alike(&args[1]),
                _ => is_same_type && args[..position].iter().any(is_alike),
            };
            let spelled = match arg.number() {
                Some(bits) if *op == FCmp && position == 0 => {
                    Op::float_predicate_name(bits as u128).to_owned()
                }
                _ => self.spell(arg, is_implied),
            };
            // Nothing else would give a type to numbers that are compared or chosen, or a length to a mask.
            let is_adrift = match op {
                Select => {
                    position == 1
                        && args[1..].iter().all(|arm| is_number(arm))
                        && !arg.ty.is_bool()
                        && self.names_types
                }
                Shuffle => position == 2 && !spelled.starts_with('('),
                _ => position == 0 && op.is_comparison() && args.iter().all(|arg| is_number(arg)),
            };
            let _ = match is_adrift {
                true => write!(text, " (the {} {spelled})", self.type_name(arg.ty)),
                false => write!(text, " {spelled}"),
            };
        }
        text + ")"
    }
}

/// The operands of `expr`, if it is a plain `op`.
fn parts(expr: &Expr, op: Op) -> Option<&[Expr]> {
    matches!(expr.kind, Kind::Apply(own, flags, _) if own == op && flags.is_empty()).then(|| expr.args())
}

fn complemented(expr: &Expr) -> Option<&Expr> {
    parts(expr, Xor).filter(|args| args[1].number() == Some(-1)).map(|args| &args[0])
}

/// The prelude's word for `expr`, and what it is said of.
fn abbreviation(expr: &Expr) -> Option<(&'static str, Vec<&Expr>)> {
    let (op, [a, b]) = (expr.op()?, expr.args()) else { return None };
    let shifted = parts(a, Shl).filter(|args| args[0].number() == Some(-1) && args[1].values().is_empty());
    Some(match (op, a.number(), b.number()) {
        (Xor, _, Some(-1)) => shifted.map_or(("not", vec![a]), |args| ("low-bits", vec![&args[1]])),
        (Sub, Some(0), None) => ("neg", vec![b]),
        (Shl, Some(1), None) => ("bit", vec![b]),
        (Sle, Some(0), None) => ("is-nonneg", vec![b]),
        (Eq, _, Some(1)) => ("is-pow2", vec![&parts(a, Ctpop)?[0]]),
        (Ule, _, Some(1)) => ("is-pow2-or-zero", vec![&parts(a, Ctpop)?[0]]),
        (Eq, _, Some(0)) if expr.values().is_empty() => {
            let [x, y] = parts(a, And)? else { return None };
            let is_next = parts(y, Add).is_some_and(|args| args[0] == *x && args[1].number() == Some(1));
            match complemented(y) {
                _ if is_next => ("is-low-mask", vec![x]),
                Some(y) => ("is-subset", vec![x, y]),
                None => ("no-common-bits", vec![x, y]),
            }
        }
        _ => return None,
    })
}

/// As in `sub-of-umax-to-usub-sat`.
pub fn name(found: &Conjecture) -> String {
    let word = |expr: &Expr| match abbreviation(expr) {
        Some((word @ ("not" | "neg"), _)) => Some(word.to_owned()),
        _ => expr.op().map(|op| op.name().replace('.', "-")),
    };
    let mut operands: Vec<String> = found.left.args().iter().filter_map(word).collect();
    operands.dedup();
    let of = if operands.is_empty() { String::new() } else { format!("-of-{}", operands.join("-")) };
    let outcome = match word(&found.right) {
        Some(word) => format!("to-{word}"),
        None if found.right.constant().is_some() => "is-constant".into(),
        None => "cancels".into(),
    };
    format!("{}{of}-{outcome}", word(&found.left).unwrap_or_default())
}
