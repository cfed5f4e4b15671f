//! From expanded s-expressions to typed patterns.

use super::expand::Scope;
use super::infer::{Inference, TypeVariable};
use super::pattern::{
    Binds, Kinds, LaneCounts, Literal, Pattern, PatternId, PatternNode, Patterns, Scalars, Variable,
};
use super::source::{Diagnostic, Span};
use super::syntax::Form;
use crate::ir::{Flags, Op, Type};

/// The most nodes in one rule or term. Each takes a few type variables, which are numbered in 16 bits.
const MAX_NODES: usize = 4000;
/// Comparisons that are other comparisons with the operands swapped.
const SWAPPED: [(&str, Op); 4] = [("ugt", Op::Ult), ("uge", Op::Ule), ("sgt", Op::Slt), ("sge", Op::Sle)];
const OTHER_HEADS: [&str; 9] =
    ["resize", "sresize", "vector", "width", "precision", "lanes", "null-is-invalid", "the", "icmp"];
const WORDS: [&str; 9] =
    ["true", "false", "null", "poison", "int-min", "int-max", "iota", "width", "big-endian"];

type Outcome<T> = Result<T, Diagnostic>;

pub struct Elaborator<'a> {
    scope: &'a Scope,
    pub patterns: Patterns,
    /// Where each node was written.
    pub spans: Vec<Span>,
    pub inference: Inference,
    variable_types: Vec<TypeVariable>,
    scalar_names: Vec<(String, u16)>,
    lanes_names: Vec<(String, u16)>,
}

fn number(text: &str) -> Option<Literal> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |digits| (true, digits));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hex) => u128::from_str_radix(hex, 16).ok(),
        None if digits.contains(['.', 'e']) || digits == "inf" => {
            return text.parse().ok().map(Literal::Float);
        }
        None => digits.parse::<u128>().ok(),
    };
    magnitude.map(|bits| Literal::Bits(if negative { bits.wrapping_neg() } else { bits } as i128))
}

fn is_type(word: &str) -> bool {
    let name = word.split_once('x').map_or(word, |(_, scalar)| scalar);
    let is_variable = |name: &str| name.starts_with(|c: char| c.is_ascii_uppercase());
    let is_concrete = |name: &str| {
        name.parse::<Type>().is_ok() || name.starts_with('i') && name[1..].parse::<u32>().is_ok()
    };
    word.chars().all(|c| c.is_ascii_alphanumeric())
        && !word.starts_with("0x")
        && (is_variable(word) || is_variable(name) || is_concrete(name))
}

impl<'a> Elaborator<'a> {
    pub fn new(scope: &'a Scope) -> Elaborator<'a> {
        Elaborator {
            scope,
            patterns: Patterns::default(),
            spans: Vec::new(),
            inference: Inference::default(),
            variable_types: Vec::new(),
            scalar_names: Vec::new(),
            lanes_names: Vec::new(),
        }
    }

    pub fn type_of(&self, id: PatternId) -> TypeVariable {
        TypeVariable { scalar: self.patterns[id].scalar, lanes: self.patterns[id].lanes }
    }

    pub fn expect(&mut self, id: PatternId, wanted: TypeVariable) -> Outcome<()> {
        self.inference.same(self.type_of(id), wanted).map_err(|why| self.spans[usize::from(id)].error(why))
    }

    fn push(&mut self, pattern: Pattern, ty: TypeVariable, span: Span) -> Outcome<PatternId> {
        if self.spans.len() == MAX_NODES {
            return Err(span.error(format!("more than {MAX_NODES} nodes")));
        }
        let mut node =
            PatternNode { pattern, scalar: ty.scalar, lanes: ty.lanes, depends_on: Binds::Constant };
        node.depends_on = match node.pattern {
            Pattern::Variable(index) => self.patterns.variables[usize::from(index)].binds,
            _ => {
                node.args().iter().map(|&arg| self.patterns[arg].depends_on).max().unwrap_or(Binds::Constant)
            }
        };
        self.patterns.nodes.push(node);
        self.spans.push(span);
        Ok(self.spans.len() as PatternId - 1)
    }

    fn scalar_named(&mut self, name: &str, span: Span) -> Outcome<u16> {
        if !name.starts_with(|c: char| c.is_ascii_uppercase()) {
            return Ok(self
                .inference
                .scalars
                .fresh(Scalars::Fixed(name.parse().map_err(|why| span.error(why))?)));
        }
        Ok(named(&mut self.scalar_names, name, || self.inference.scalars.fresh(Scalars::Any(Kinds::all()))))
    }

    fn lanes_named(&mut self, name: &str, span: Span) -> Outcome<u16> {
        if name.starts_with(|c: char| c.is_ascii_uppercase()) {
            return Ok(named(&mut self.lanes_names, name, || self.inference.lanes.fresh(LaneCounts::Any)));
        }
        match name.parse::<u16>() {
            Ok(lanes) if (1..=Type::MAX_LANES).contains(&lanes.into()) => {
                Ok(self.inference.lanes.fresh(LaneCounts::Fixed(lanes)))
            }
            _ => Err(span.error(format!("expected from 1 to {} lanes", Type::MAX_LANES))),
        }
    }

    /// Gives `ty` the type `SCALAR` or `LANESxSCALAR`. The first says nothing about lanes.
    fn annotate(&mut self, ty: TypeVariable, annotation: &str, span: Span) -> Outcome<()> {
        let (lanes, scalar) = annotation.split_once('x').map_or((None, annotation), |(n, t)| (Some(n), t));
        let scalar = self.scalar_named(scalar, span)?;
        let lanes = lanes.map_or(Ok(ty.lanes), |name| self.lanes_named(name, span))?;
        self.inference.same(ty, TypeVariable { scalar, lanes }).map_err(|why| span.error(why))
    }

    fn literal(&self, word: &str, ty: TypeVariable) -> Option<(Literal, Scalars)> {
        let (int, boolean) = (Scalars::Any(Kinds::INT), Scalars::Fixed(Type::BOOL));
        Some(match word {
            "true" | "false" => (Literal::Bits((word == "true").into()), boolean),
            "null" => (Literal::Bits(0), Scalars::Any(Kinds::PTR)),
            "poison" => (Literal::Poison, Scalars::Any(Kinds::all())),
            "int-min" => (Literal::IntMin, int),
            "int-max" => (Literal::IntMax, int),
            "iota" => (Literal::Iota, int),
            "width" => (Literal::Width(ty.scalar), int),
            "big-endian" => (Literal::BigEndian, boolean),
            _ => match number(word)? {
                float @ Literal::Float(_) => (float, Scalars::Any(Kinds::FLOAT)),
                bits if word.starts_with("0x") => (bits, Scalars::Any(Kinds::INT | Kinds::FLOAT)),
                bits => (bits, int),
            },
        })
    }

    fn typed_literal(&mut self, word: &str, ty: TypeVariable, span: Span) -> Outcome<Literal> {
        let unknown =
            || span.error(format!("unknown word `{word}`")).suggest(word, self.scope.names().chain(WORDS));
        let (literal, scalars) = self.literal(word, ty).ok_or_else(unknown)?;
        self.inference.constrain_scalar(ty.scalar, scalars).map_err(|why| span.error(why))?;
        Ok(literal)
    }

    fn variable(&mut self, name: &str, binds: Binds) -> (Pattern, TypeVariable) {
        let known = self.patterns.variables.iter().position(|variable| variable.name == name);
        let index = known.unwrap_or_else(|| {
            self.patterns.variables.push(Variable { name: name.to_owned(), binds });
            self.variable_types.push(self.inference.fresh(Kinds::all()));
            self.variable_types.len() - 1
        });
        (Pattern::Variable(index as u16), self.variable_types[index])
    }

    fn atom(&mut self, text: &str, span: Span) -> Outcome<PatternId> {
        let (word, annotation) = text.split_once(':').map_or((text, None), |(word, ty)| (word, Some(ty)));
        let (pattern, ty) = match word.as_bytes() {
            [b'?' | b'%', _, ..] => self.variable(word, Binds::Value),
            [b'#', _, ..] => self.variable(word, Binds::Constant),
            [b'@', _, ..] => self.variable(word, Binds::Mask),
            [b'$', ..] => return Err(span.error(format!("no `:for` clause gives `{word}`"))),
            _ => {
                let ty = self.inference.fresh(Kinds::all());
                (Pattern::Literal(self.typed_literal(word, ty, span)?), ty)
            }
        };
        annotation.map_or(Ok(()), |annotation| self.annotate(ty, annotation, span))?;
        self.push(pattern, ty, span)
    }

    fn vector(&mut self, lanes: &[Form], span: Span) -> Outcome<PatternId> {
        let scalar = self.inference.scalars.fresh(Scalars::Any(Kinds::all()));
        let ty = TypeVariable { scalar, lanes: self.lanes_named(&lanes.len().to_string(), span)? };
        let mut lane = |form: &Form| {
            let word = form.atom().ok_or_else(|| form.span.error("expected a number or `poison`"))?;
            self.typed_literal(word, ty, form.span)
        };
        let literal = Literal::Vector(lanes.iter().map(&mut lane).collect::<Outcome<_>>()?);
        self.push(Pattern::Literal(literal), ty, span)
    }

    /// `(width T)` and its kin.
    fn property(&mut self, head: &str, rest: &[Form], span: Span) -> Outcome<PatternId> {
        let name = rest.first().and_then(Form::atom).filter(|_| rest.len() == 1);
        let name = name.ok_or_else(|| span.error(format!("`{head}` takes the name of one type")))?;
        let mut ty = self.inference.fresh(Kinds::INT);
        let literal = match head {
            "lanes" => Literal::Lanes(self.lanes_named(name, span)?),
            "width" => Literal::Width(self.scalar_named(name, span)?),
            "precision" => Literal::Precision(self.scalar_named(name, span)?),
            _ => {
                ty.scalar = self.inference.scalars.fresh(Scalars::Fixed(Type::BOOL));
                Literal::NullIsInvalid(self.scalar_named(name, span)?)
            }
        };
        self.push(Pattern::Literal(literal), ty, span)
    }

    /// `(the T x)`, `(resize T x)` and `(sresize T x)`, the last two with or without the type.
    fn conversion(&mut self, head: &str, rest: &[Form], span: Span) -> Outcome<PatternId> {
        let (annotation, operand) = match rest {
            [operand] if head != "the" => (None, operand),
            [ty, operand] if ty.atom().is_some_and(is_type) => (ty.atom(), operand),
            _ => return Err(span.error(format!("expected `({head} TYPE TERM)`"))),
        };
        let mut id = self.term(operand)?;
        if head != "the" {
            let (ty, [from, ..]) = self.inference.signature(Op::ZExt);
            self.expect(id, from)?;
            id = self.push(Pattern::Resize { signed: head == "sresize", arg: id }, ty, span)?;
        }
        annotation.map_or(Ok(()), |annotation| self.annotate(self.type_of(id), annotation, span))?;
        Ok(id)
    }

    fn operation(&mut self, head: &Form, mut rest: &[Form], span: Span) -> Outcome<PatternId> {
        let name = head.atom().unwrap_or_default();
        let swapped = SWAPPED.iter().find(|(known, _)| *known == name).map(|&(_, op)| op);
        let op = Op::from_name(name).or(swapped).ok_or_else(|| {
            let operations = Op::ALL[Op::Add as usize..].iter().map(|op| op.name());
            let known =
                operations.chain(SWAPPED.map(|(name, _)| name)).chain(OTHER_HEADS).chain(self.scope.names());
            head.span.error(format!("unknown operation `{head}`")).suggest(name, known)
        })?;
        let (mut flags, mut inherits, mut annotation) = (Flags::NONE, false, None);
        while let Some((word, place)) = rest.first().and_then(|form| Some((form.atom()?, form.span))) {
            match Flags::from_word(word) {
                Some(flag) if op.flags().contains(flag) => flags |= flag,
                Some(_) => return Err(place.error(format!("`{op}` has no flag `{word}`"))),
                None if word == "*" => inherits = true,
                None if is_type(word) => annotation = Some((word, place)),
                None => break,
            }
            rest = &rest[1..];
        }
        let chains = op.commutes() && op.signature() == crate::ir::Signature::Int(2) && rest.len() > 2;
        if rest.len() != op.arity() && !chains {
            return Err(span.error(format!("`{name}` takes {} operands, not {}", op.arity(), rest.len())));
        }
        let mut operands = Vec::with_capacity(rest.len());
        for (position, form) in rest.iter().enumerate() {
            let predicate =
                form.atom().and_then(Op::float_predicate).filter(|_| op == Op::FCmp && position == 0);
            operands.push(match predicate {
                Some(bits) => self.atom(&bits.to_string(), form.span)?,
                None => self.term(form)?,
            });
        }
        if swapped.is_some() {
            operands.reverse();
        }
        let (ty, wanted) = self.inference.signature(op);
        annotation.map_or(Ok(()), |(annotation, place)| self.annotate(ty, annotation, place))?;
        for (position, &operand) in operands.iter().enumerate() {
            self.expect(operand, wanted[position.min(2)])?;
            if op.immediate() == Some(position) && !self.patterns[operand].is_constant() {
                let error = rest[position].span.error(format!("this operand of `{op}` must be a constant"));
                return Err(error.help("write `@m` for a mask and `#c` for any other constant"));
            }
        }
        let mut args = std::array::from_fn(|position| operands[position.min(op.arity() - 1)]);
        for &next in &operands[op.arity()..] {
            args = [self.push(Pattern::Apply { op, flags, inherits, args }, ty, span)?, next, next];
        }
        self.push(Pattern::Apply { op, flags, inherits, args }, ty, span)
    }

    pub fn term(&mut self, form: &Form) -> Outcome<PatternId> {
        let Some(items) = form.list() else { return self.atom(form.atom().unwrap_or_default(), form.span) };
        let (head, rest) = items.split_first().ok_or_else(|| form.span.error("expected an operation"))?;
        match (head.atom().unwrap_or_default(), rest) {
            ("vector", _) => self.vector(rest, form.span),
            ("icmp", [predicate, rest @ ..]) => self.operation(predicate, rest, form.span),
            (word @ ("width" | "precision" | "lanes" | "null-is-invalid"), _) => {
                self.property(word, rest, form.span)
            }
            (word @ ("the" | "resize" | "sresize"), _) => self.conversion(word, rest, form.span),
            _ => self.operation(head, rest, form.span),
        }
    }

    /// Numbers the type variables from zero. Those of the `matched` nodes stay open. Any other becomes a
    /// scalar, and an `i64` if it is the type of constants alone.
    pub fn finish(mut self, matched: &[PatternId]) -> Outcome<Patterns> {
        let Inference { scalars, lanes, conditions } = &mut self.inference;
        let nodes = &mut self.patterns.nodes;
        let matched_nodes: Vec<PatternNode> =
            matched.iter().map(|&id| nodes[usize::from(id)].clone()).collect();
        for &(condition, result) in conditions.iter() {
            let known = matched_nodes.iter().any(|node| lanes.find(node.lanes) == lanes.find(condition));
            let varies = nodes
                .iter()
                .any(|node| !node.is_constant() && lanes.find(node.lanes) == lanes.find(condition));
            if !known && !varies && lanes.get(condition) == LaneCounts::Any {
                lanes.join(condition, result, lanes.get(result));
            }
        }
        let (mut scalar_order, mut lanes_order) = (Vec::new(), Vec::new());
        for node in &matched_nodes {
            place(&mut scalar_order, scalars.find(node.scalar));
            place(&mut lanes_order, lanes.find(node.lanes));
        }
        let (open_scalars, open_lanes) = (scalar_order.len() as u16, lanes_order.len() as u16);
        let of_values: Vec<u16> =
            nodes.iter().filter(|node| !node.is_constant()).map(|node| scalars.find(node.scalar)).collect();
        for (id, node) in nodes.iter_mut().enumerate().rev() {
            let undetermined = |what: &str| {
                let error = self.spans[id].error(format!("cannot tell the {what} of this term"));
                error.help("name a type, as in `?x:T`, `(zext T ?y)`, `%x:i32` or `%v:4xi8`")
            };
            let defaults = !of_values.contains(&scalars.find(node.scalar));
            let mut settle_scalar = |variable: &mut u16, defaults: bool| {
                let number = place(&mut scalar_order, scalars.find(*variable));
                match scalars.get(*variable) {
                    Scalars::Any(_) if number < open_scalars => {}
                    Scalars::Any(kinds) if defaults && kinds.contains(Kinds::INT) => {
                        scalars.set(*variable, Scalars::Fixed(Type::int(64)));
                    }
                    Scalars::Any(_) => return Err(undetermined("type")),
                    Scalars::Fixed(_) | Scalars::OffsetOf(_) => {}
                }
                *variable = number;
                Ok(())
            };
            let mut settle_lanes = |variable: &mut u16| {
                let number = place(&mut lanes_order, lanes.find(*variable));
                match lanes.get(*variable) {
                    LaneCounts::Any if number >= open_lanes => lanes.set(*variable, LaneCounts::Fixed(0)),
                    LaneCounts::Vector if number >= open_lanes => {
                        return Err(undetermined("number of lanes"));
                    }
                    _ => {}
                }
                *variable = number;
                Ok(())
            };
            settle_scalar(&mut node.scalar, defaults)?;
            settle_lanes(&mut node.lanes)?;
            match &mut node.pattern {
                Pattern::Literal(
                    Literal::Width(of) | Literal::Precision(of) | Literal::NullIsInvalid(of),
                ) => {
                    settle_scalar(of, false)?;
                }
                Pattern::Literal(Literal::Lanes(of)) => settle_lanes(of)?,
                _ => {}
            }
        }
        let renumber = |&variable: &u16| match scalars.get(variable) {
            Scalars::OffsetOf(of) => Scalars::OffsetOf(place(&mut scalar_order.clone(), scalars.find(of))),
            other => other,
        };
        self.patterns.scalars = scalar_order.iter().map(renumber).collect();
        self.patterns.lanes = lanes_order.iter().map(|&variable| lanes.get(variable)).collect();
        Ok(self.patterns)
    }
}

fn named(names: &mut Vec<(String, u16)>, name: &str, fresh: impl FnOnce() -> u16) -> u16 {
    names.iter().find(|(known, _)| known == name).map(|&(_, variable)| variable).unwrap_or_else(|| {
        names.push((name.to_owned(), fresh()));
        names[names.len() - 1].1
    })
}

/// The place of `variable` in `order`, to which it is added if need be.
fn place(order: &mut Vec<u16>, variable: u16) -> u16 {
    order.iter().position(|&known| known == variable).unwrap_or_else(|| {
        order.push(variable);
        order.len() - 1
    }) as u16
}
