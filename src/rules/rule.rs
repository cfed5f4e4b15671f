//! One rule, from its `(rule ...)` form to checked patterns.

use serde::{Deserialize, Serialize};

use super::elaborate::Elaborator;
use super::expand::{Scope, Substitution};
use super::pattern::{Binds, Kinds, MAX_VARIABLES, Pattern, PatternId, PatternNode, Patterns, Scalars};
use super::source::{Diagnostic, Span};
use super::syntax::Form;
use crate::ir::{Flags, Op, Type};

/// The most nodes that the matcher binds for one rule.
pub const MAX_SLOTS: usize = 32;
const KEYWORDS: [&str; 4] = [":for", ":if", ":test", ":tags"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Relation {
    /// `=`: both sides are poison in the same cases.
    Exact,
    /// `=>`: the right side may have a value where the left is poison.
    Refines,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    /// Each lane is true. If the term has a `?x` or an `@m` in it, a lane may also be poison.
    Holds(PatternId),
    /// No lane of this variable is poison.
    Defined(PatternId),
}

impl Guard {
    pub fn term(self) -> PatternId {
        let (Guard::Holds(term) | Guard::Defined(term)) = self;
        term
    }
}

/// A rule as it is written: the variants of its `:for` clauses share a name and tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Family {
    pub name: String,
    pub span: Span,
    pub tags: Vec<String>,
    pub tests: Vec<Span>,
}

/// One variant of a [`Family`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rule {
    /// Its place in [`super::RuleSet::families`].
    pub family: usize,
    /// What the `:for` clauses chose, such as `umin ult`.
    pub variant: String,
    pub relation: Relation,
    pub patterns: Patterns,
    pub left: PatternId,
    pub right: PatternId,
    pub guards: Vec<Guard>,
    /// The nodes of the left side that stand for classes, in preorder. A constant term is one slot.
    pub slots: Vec<PatternId>,
    /// For each variable, the first slot that binds it.
    pub variable_slots: Vec<u8>,
    /// The right side has fewer operations than the left.
    pub shrinks: bool,
}

impl Rule {
    /// Whether guard number `guard` speaks of variable number `variable`.
    pub fn guard_uses(&self, guard: usize, variable: usize) -> bool {
        let nodes = self.patterns.preorder(self.guards[guard].term(), |_| false);
        nodes.into_iter().any(|id| self.patterns[id].pattern == Pattern::Variable(variable as u16))
    }
}

/// The parts of `(rule NAME [:KEYWORD FORM]... LEFT = RIGHT [:KEYWORD FORM]...)`.
pub struct RuleForm<'a> {
    pub family: Family,
    pub name_span: Span,
    loops: Vec<&'a Form>,
    guards: Vec<&'a Form>,
    left: &'a Form,
    relation: Relation,
    right: &'a Form,
}

impl<'a> RuleForm<'a> {
    pub fn parse(form: &'a Form, parts: &'a [Form]) -> Result<RuleForm<'a>, Diagnostic> {
        let usage = || form.span.error("expected `(rule NAME LEFT = RIGHT)`, or `=>` for a refining rule");
        let (name_form, parts) = parts.split_first().ok_or_else(usage)?;
        let name = name_form.atom().ok_or_else(|| name_form.span.error("a rule starts with its name"))?;
        let mut family =
            Family { name: name.to_owned(), span: form.span, tags: Vec::new(), tests: Vec::new() };
        let (mut loops, mut guards, mut body) = (Vec::new(), Vec::new(), Vec::new());
        let mut parts = parts.iter();
        while let Some(part) = parts.next() {
            let Some(keyword) = part.atom().filter(|word| word.starts_with(':')) else {
                body.push(part);
                continue;
            };
            let value = parts.next().ok_or_else(|| part.span.error(format!("`{keyword}` needs a value")))?;
            match keyword {
                ":for" => loops.push(value),
                ":if" => guards.push(value),
                ":test" => family.tests.push(value.span),
                ":tags" => family.tags.extend(value.items().iter().map(Form::to_string)),
                _ => {
                    return Err(part
                        .span
                        .error(format!("unknown keyword `{keyword}`"))
                        .suggest(keyword, KEYWORDS));
                }
            }
        }
        let [left, arrow, right] = body[..] else { return Err(usage()) };
        let relation = match arrow.atom() {
            Some("=") => Relation::Exact,
            Some("=>") => Relation::Refines,
            _ => return Err(arrow.span.error("expected `=` or `=>`")),
        };
        Ok(RuleForm { family, name_span: name_form.span, loops, guards, left, relation, right })
    }

    /// A rule for each choice in the `:for` clauses.
    pub fn variants(&self, scope: &Scope, family: usize) -> Result<Vec<Rule>, Diagnostic> {
        scope.variants(&self.loops)?.iter().map(|variant| self.variant(scope, variant, family)).collect()
    }

    fn variant(&self, scope: &Scope, variant: &Substitution, family: usize) -> Result<Rule, Diagnostic> {
        let mut terms = Elaborator::new(scope);
        let left = terms.term(&scope.expand(self.left, variant)?)?;
        let right = terms.term(&scope.expand(self.right, variant)?)?;
        terms
            .expect(right, terms.type_of(left))
            .map_err(|error| error.help("both sides must have one type"))?;
        let guard = |form: &&Form| guard(&mut terms, &scope.expand(form, variant)?);
        let guards = self.guards.iter().map(guard).collect::<Result<_, _>>()?;

        // Even `(add #a #b)` is matched by its operation at the root.
        let slots = match terms.patterns[left].pattern {
            Pattern::Apply { .. } if !terms.patterns[left].is_constant() => {
                terms.patterns.preorder(left, PatternNode::is_constant)
            }
            _ => {
                let error =
                    self.left.span.error("the left side must be an operation with a `?` variable in it");
                return Err(error.help("operations on constants are folded without rules"));
            }
        };
        let variable_slots = bind_variables(&terms, &slots)?;
        check_flags(&terms, &slots, left)?;
        if slots.len() > MAX_SLOTS {
            return Err(self.left.span.error(format!("the left side has more than {MAX_SLOTS} nodes")));
        }
        let patterns = terms.finish(&slots)?;
        if patterns.scalars.len().max(patterns.lanes.len()) > 2 * MAX_VARIABLES {
            return Err(self.family.span.error("this rule has too many distinct types"));
        }
        let variant = variant.iter().map(|(_, form)| form.to_string()).collect::<Vec<_>>().join(" ");
        Ok(Rule {
            shrinks: patterns.operations(right) < patterns.operations(left),
            family,
            variant,
            relation: self.relation,
            patterns,
            left,
            right,
            guards,
            slots,
            variable_slots,
        })
    }
}

fn guard(terms: &mut Elaborator<'_>, form: &Form) -> Result<Guard, Diagnostic> {
    if let Some(("defined", operands)) = form.call() {
        let variable = operands
            .first()
            .filter(|only| operands.len() == 1 && only.atom().is_some_and(|word| word.starts_with('?')));
        return terms
            .term(variable.ok_or_else(|| form.span.error("expected `(defined ?x)`"))?)
            .map(Guard::Defined);
    }
    let (id, mut truth) = (terms.term(form)?, terms.inference.fresh(Kinds::INT));
    truth.scalar = terms.inference.scalars.fresh(Scalars::Fixed(Type::BOOL));
    terms.expect(id, truth).map_err(|error| error.help("a guard is a condition"))?;
    Ok(Guard::Holds(id))
}

fn bind_variables(terms: &Elaborator<'_>, slots: &[PatternId]) -> Result<Vec<u8>, Diagnostic> {
    let Patterns { nodes, variables, .. } = &terms.patterns;
    let slot_of = |index: usize| {
        slots.iter().position(|&id| terms.patterns[id].pattern == Pattern::Variable(index as u16))
    };
    let bind = |(index, variable): (usize, &super::Variable)| {
        slot_of(index).map(|slot| slot as u8).ok_or_else(|| {
            let first_use = nodes.iter().position(|node| node.pattern == Pattern::Variable(index as u16));
            let bound = variables.iter().enumerate().filter(|&(other, _)| slot_of(other).is_some());
            let error = terms.spans[first_use.unwrap_or(0)]
                .error(format!("`{}` is not bound on the left", variable.name));
            let error = match variable.binds {
                Binds::Value => error,
                _ => error.help("a constant must stand alone once, outside any term of constants"),
            };
            error.suggest(&variable.name, bound.map(|(_, other)| other.name.as_str()))
        })
    };
    variables.iter().enumerate().map(bind).collect()
}

fn check_flags(terms: &Elaborator<'_>, slots: &[PatternId], left: PatternId) -> Result<(), Diagnostic> {
    let starred = |id: &PatternId| match terms.patterns[*id].pattern {
        Pattern::Apply { op, inherits: true, .. } if !terms.patterns[*id].is_constant() => Some(op),
        _ => None,
    };
    let lenders: Vec<Op> = slots.iter().filter_map(starred).collect();
    for (id, node) in terms.patterns.nodes.iter().enumerate() {
        let error = |message: &str| Err(terms.spans[id].error(message));
        let on_the_left = id <= usize::from(left);
        match node.pattern {
            Pattern::Resize { .. } if on_the_left && !node.is_constant() => {
                return error("the left side must name the cast: `zext`, `sext` or `trunc`");
            }
            Pattern::Apply { inherits: true, .. } if lenders.is_empty() || node.is_constant() => {
                return error("`*` passes flags from operations on the left to operations on the right");
            }
            // What these flags allow is not modelled, so they can only stay where they were.
            Pattern::Apply { op, inherits: true, .. }
                if op.flags().intersects(Flags::LOOSE) && !lenders.contains(&op) =>
            {
                return error("fast-math flags can only pass to the operation that had them");
            }
            Pattern::Apply { flags, .. } if flags.intersects(Flags::LOOSE - Flags::NSZ) => {
                return error("rules cannot rely on `arcp`, `contract`, `afn` or `reassoc`");
            }
            _ => {}
        }
    }
    Ok(())
}
