//! `(permute ...)`: a step that shuffles may be built from, declared by its mask.

use serde::{Deserialize, Serialize};

use super::expand::Scope;
use super::source::{Diagnostic, Span};
use super::syntax::Form;

const KEYWORDS: [&str; 4] = [":bits", ":each", ":if", ":on"];
const ARCHITECTURES: [&str; 2] = ["aarch64", "arm"];
/// What a mask may depend on, before its `:each` variables.
const WORDS: [&str; 3] = ["iota", "lanes", "bits"];
const MAX_VARIABLES: usize = 2;
const MAX_LANES: usize = 16;
/// The value of `zero`, which no arithmetic on lane numbers comes near.
const ZERO: u32 = 1 << 31;

type Arithmetic = fn([u32; 3]) -> u32;

/// Each word with its number of operands.
const OPERATIONS: [(&str, usize, Arithmetic); 15] = [
    ("add", 2, |[a, b, _]| a.wrapping_add(b)),
    ("sub", 2, |[a, b, _]| a.wrapping_sub(b)),
    ("mul", 2, |[a, b, _]| a.wrapping_mul(b)),
    ("udiv", 2, |[a, b, _]| a.checked_div(b).unwrap_or(u32::MAX)),
    ("urem", 2, |[a, b, _]| a.checked_rem(b).unwrap_or(u32::MAX)),
    ("and", 2, |[a, b, _]| a & b),
    ("or", 2, |[a, b, _]| a | b),
    ("xor", 2, |[a, b, _]| a ^ b),
    ("shl", 2, |[a, b, _]| a.unbounded_shl(b)),
    ("lshr", 2, |[a, b, _]| a.unbounded_shr(b)),
    ("eq", 2, |[a, b, _]| (a == b).into()),
    ("ne", 2, |[a, b, _]| (a != b).into()),
    ("ult", 2, |[a, b, _]| (a < b).into()),
    ("ule", 2, |[a, b, _]| (a <= b).into()),
    ("select", 3, |[condition, a, b]| if condition != 0 { a } else { b }),
];

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Formula {
    Number(u32),
    /// By its place in [`WORDS`] and then among the variables.
    Word(usize),
    /// By its place in [`OPERATIONS`].
    Apply(usize, Vec<Formula>),
}

impl Formula {
    fn parse(form: &Form, words: &[&str]) -> Result<Formula, Diagnostic> {
        if let Some(atom) = form.atom() {
            return match (words.iter().position(|&word| word == atom), atom.parse::<i32>()) {
                (Some(word), _) => Ok(Formula::Word(word)),
                (_, Ok(number)) => Ok(Formula::Number(number as u32)),
                _ if atom == "zero" => Ok(Formula::Number(ZERO)),
                _ => {
                    Err(form.span.error(format!("a mask has no word `{atom}`")).suggest(atom, words.to_vec()))
                }
            };
        }
        let (name, operands) = form.call().unwrap_or_default();
        let Some(operation) = OPERATIONS.iter().position(|operation| operation.0 == name) else {
            let error = form.span.error("expected arithmetic on lane numbers, such as `(add iota 1)`");
            return Err(error.suggest(name, OPERATIONS.map(|operation| operation.0)));
        };
        let arity = OPERATIONS[operation].1;
        if operands.len() != arity {
            return Err(form.span.error(format!("`{name}` takes {arity} operands, not {}", operands.len())));
        }
        let operands = operands.iter().map(|operand| Formula::parse(operand, words));
        Ok(Formula::Apply(operation, operands.collect::<Result<_, _>>()?))
    }

    /// All lanes at once. `words` are the values of those after `iota`.
    fn values(&self, words: &[u32]) -> [u32; MAX_LANES] {
        match self {
            Formula::Number(number) => [*number; _],
            Formula::Word(0) => std::array::from_fn(|iota| iota as u32),
            Formula::Word(word) => [words[word - 1]; _],
            Formula::Apply(operation, operands) => {
                let operand =
                    |index| operands.get(index).map_or([0; _], |operand: &Formula| operand.values(words));
                let [a, b, c] = std::array::from_fn(operand);
                std::array::from_fn(|lane| OPERATIONS[*operation].2([a[lane], b[lane], c[lane]]))
            }
        }
    }
}

/// `(permute NAME :bits (WIDTH...) [:on ARCHITECTURE] [:each ?k]... [:if TEST]... LANE)`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeclaredPermute {
    pub name: String,
    pub span: Span,
    /// `None` for every architecture.
    pub architecture: Option<String>,
    pub widths: Vec<u32>,
    variables: u32,
    guards: Vec<Formula>,
    lane: Formula,
}

impl DeclaredPermute {
    pub(super) fn parse(form: &Form, parts: &[Form], scope: &Scope) -> Result<DeclaredPermute, Diagnostic> {
        let usage = || form.span.error("expected `(permute NAME :bits (WIDTH...) LANE)`");
        let [name, clauses @ .., lane] = parts else { return Err(usage()) };
        let name = name.atom().ok_or_else(usage)?.to_owned();
        let (mut architecture, mut widths, mut words, mut guards) =
            (None, Vec::new(), WORDS.to_vec(), Vec::new());
        for clause in clauses.chunks(2) {
            let [keyword, value] = clause else { return Err(usage()) };
            match keyword.atom().unwrap_or_default() {
                ":bits" => widths = lane_widths(value)?,
                ":if" => guards.push(value),
                ":on" => match value.atom().filter(|name| ARCHITECTURES.contains(name)) {
                    Some(name) => architecture = Some(name.to_owned()),
                    None => return Err(value.span.error("expected `aarch64` or `arm`")),
                },
                ":each" => match value.atom().filter(|name| name.starts_with('?')) {
                    Some(variable) if words.len() < WORDS.len() + MAX_VARIABLES => words.push(variable),
                    _ => return Err(value.span.error("expected a variable such as `?k`, and at most two")),
                },
                word => {
                    let error = keyword.span.error("expected `:bits`, `:each`, `:if` or `:on`");
                    return Err(error.suggest(word, KEYWORDS));
                }
            }
        }
        if widths.is_empty() {
            return Err(usage());
        }
        let formula = |form: &Form| Formula::parse(&scope.expand(form, &Vec::new())?, &words);
        Ok(DeclaredPermute {
            name,
            span: form.span,
            architecture,
            widths,
            variables: (words.len() - WORDS.len()) as u32,
            guards: guards.into_iter().map(formula).collect::<Result<_, _>>()?,
            lane: formula(lane)?,
        })
    }

    /// Its masks at one type, in which `None` is a lane of zeros. Those that reach past both vectors are left out.
    pub fn masks(&self, lanes: u32, bits: u32) -> impl Iterator<Item = Vec<Option<usize>>> {
        (0..lanes.pow(self.variables)).filter_map(move |choice| {
            let words = [lanes, bits, choice % lanes, choice / lanes];
            let origin = |&lane: &u32| match lane {
                ZERO => Some(None),
                lane => (lane < 2 * lanes).then_some(Some(lane as usize)),
            };
            self.guards.iter().all(|guard| guard.values(&words)[0] != 0).then_some(())?;
            self.lane.values(&words)[..lanes as usize].iter().map(origin).collect()
        })
    }
}

fn lane_widths(form: &Form) -> Result<Vec<u32>, Diagnostic> {
    let width = |item: &Form| {
        let width =
            item.atom().and_then(|text| text.parse().ok()).filter(|bits| [8, 16, 32, 64].contains(bits));
        width.ok_or_else(|| item.span.error("a lane has 8, 16, 32 or 64 bits"))
    };
    form.items().iter().map(width).collect()
}
