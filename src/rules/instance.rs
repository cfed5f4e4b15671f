//! Patterns at fixed types, as plain terms.

use super::elaborate::Elaborator;
use super::expand::Scope;
use super::pattern::{Binds, Pattern, PatternId, Patterns, Types, resize_op};
use super::rule::{Guard, Rule};
use super::source::Diagnostic;
use super::syntax::Form;
use crate::ir::{Endian, Id, Node, Term};

/// A rule at fixed types. Variable `n` is input `n`, and an immediate operand may be any term.
#[derive(Clone, Debug)]
pub struct Instance {
    pub term: Term,
    pub left: Id,
    pub right: Id,
    /// Conditions that are true or poison in every lane.
    pub conditions: Vec<Id>,
    /// Terms with no poison lane: `#c` variables, `defined` ones, and what is computed from `#c`
    /// variables alone on the left and in guards.
    pub defined: Vec<Id>,
    /// The nodes marked `*`. They carry any one set of flags besides their own, each as far as it can.
    pub inheriting: Vec<Id>,
    /// The operations that the engine folds to constants, so that they never run and cannot trap.
    pub folded: Vec<Id>,
}

impl Patterns {
    /// Every node as a node of one term, or the first that is ill-typed.
    fn instantiate(&self, types: &Types) -> Result<(Term, Vec<Id>), PatternId> {
        let (mut term, mut ids) = (Term::default(), Vec::<Id>::new());
        let mut inputs = vec![None; self.variables.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            if !self.is_well_typed(index as PatternId, types) {
                return Err(index as PatternId);
            }
            let ty = types.of(node);
            let args: Vec<Id> = node.args().iter().map(|&arg| ids[usize::from(arg)]).collect();
            ids.push(match &node.pattern {
                &Pattern::Variable(number) => *inputs[usize::from(number)]
                    .get_or_insert_with(|| term.push(Node::input(ty, number.into()))),
                Pattern::Literal(literal) => term.push_constant(literal.value(ty, types)),
                &Pattern::Apply { op, flags, .. } => term.push(Node::new(op, ty, &args).with_flags(flags)),
                &Pattern::Resize { signed, .. } => resize_op(signed, term[args[0]].ty, ty)
                    .map_or(args[0], |op| term.push(Node::new(op, ty, &args))),
            });
        }
        Ok((term, ids))
    }
}

impl Rule {
    /// The rule at `types`, or `None` where some part of it is ill-typed and so it never fires.
    pub fn instance(&self, types: &Types) -> Option<Instance> {
        let patterns = &self.patterns;
        let (term, ids) = patterns.instantiate(types).ok()?;
        let id = |pattern: PatternId| ids[usize::from(pattern)];
        let nodes_where = |wanted: fn(&super::PatternNode) -> bool| {
            patterns.nodes.iter().zip(&ids).filter(|(node, _)| wanted(node)).map(|(_, &id)| id).collect()
        };
        let strict = |node: &super::PatternNode| node.depends_on == Binds::Constant;
        let (mut conditions, mut defined) = (Vec::new(), Vec::new());
        let mut computed = self.slots.clone();
        computed.retain(|&slot| !matches!(patterns[slot].pattern, Pattern::Literal(_)));
        for guard in &self.guards {
            match *guard {
                Guard::Defined(variable) => defined.push(id(variable)),
                Guard::Holds(condition) => {
                    conditions.push(id(condition));
                    let parts = patterns.preorder(condition, super::PatternNode::is_constant);
                    computed.extend(parts);
                }
            }
        }
        defined.extend(computed.into_iter().filter(|&part| strict(&patterns[part])).map(id));
        Some(Instance {
            left: id(self.left),
            right: id(self.right),
            conditions,
            defined,
            inheriting: nodes_where(|node| matches!(node.pattern, Pattern::Apply { inherits: true, .. })),
            folded: nodes_where(|node| node.is_constant() && !node.args().is_empty()),
            term,
        })
    }
}

/// Concrete terms of one type that share their inputs.
#[derive(Clone, Debug)]
pub struct Terms {
    pub term: Term,
    pub roots: Vec<Id>,
    /// The terms that are said to be true.
    pub facts: Vec<Id>,
    /// The inputs' names by number, such as `%x`.
    pub names: Vec<String>,
}

impl Terms {
    pub(super) fn parse(scope: &Scope, roots: &[&Form], facts: &[&Form]) -> Result<Terms, Diagnostic> {
        let mut terms = Elaborator::new(scope);
        let mut elaborate = |form: &&Form| terms.term(&scope.expand(form, &Vec::new())?);
        let all = roots.iter().chain(facts).map(&mut elaborate).collect::<Result<Vec<_>, _>>()?;
        let (root_ids, fact_ids) = all.split_at(roots.len());
        root_ids.iter().try_for_each(|&root| terms.expect(root, terms.type_of(root_ids[0])))?;
        let spans = terms.spans.clone();
        let patterns = terms.finish(&[])?;
        let error_at = |id: PatternId, message: &str| spans[usize::from(id)].error(message);
        for (id, node) in patterns.nodes.iter().enumerate() {
            let is_named_rightly =
                |number: u16| patterns.variables[usize::from(number)].name.starts_with('%');
            if matches!(node.pattern, Pattern::Variable(number) if !is_named_rightly(number)) {
                return Err(error_at(id as PatternId, "the inputs of a term are written `%x`"));
            }
        }
        let mut types = patterns.fixed_types(Endian::Little);
        patterns.admits(&mut types, |_| false);
        let (term, ids) = patterns
            .instantiate(&types)
            .map_err(|id| error_at(id, "this operation does not take these types"))?;
        if let Some(id) = (0..ids.len()).find(|&id| !term.is_well_typed(&term[ids[id]])) {
            return Err(error_at(id as PatternId, "the mask, predicate or stride must be written out"));
        }
        let id = |&pattern: &PatternId| ids[usize::from(pattern)];
        if let Some(&fact) = fact_ids.iter().find(|fact| term[id(fact)].ty != crate::ir::Type::BOOL) {
            return Err(error_at(fact, "a fact must be a scalar condition"));
        }
        let (roots, facts) = (root_ids.iter().map(id).collect(), fact_ids.iter().map(id).collect());
        Ok(Terms {
            term,
            roots,
            facts,
            names: patterns.variables.into_iter().map(|variable| variable.name).collect(),
        })
    }
}
