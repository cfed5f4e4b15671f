//! Nodes of an e-graph and parts of rules, as text.

use super::Subject;
use crate::engine::{Graph, Lowered};
use crate::ir::{Id, Node, Op, Term, to_signed};
use crate::region::Role;
use crate::rules::{Rule, RuleSet, syntax};

/// Deeper operands are left out.
const MAX_DEPTH: usize = 5;

pub struct Printer<'a> {
    pub subject: Subject<'a>,
    pub lowered: &'a Lowered<'a>,
    pub graph: &'a Graph,
}

impl Printer<'_> {
    /// The problem's own node for the graph's node `id`.
    pub fn origin(&self, id: Id) -> Option<Id> {
        self.lowered.ids.iter().position(|&known| known == id).map(Id::from)
    }

    pub fn node(&self, id: Id) -> String {
        let (mut term, mut names) = (Term::default(), Vec::new());
        let root = self.copy(id, 0, &mut term, &mut names);
        let name = |id: Id| names.iter().find(|(named, _)| *named == id).map(|(_, name)| name.clone());
        term.display(root, &name).to_string()
    }

    fn copy(&self, id: Id, depth: usize, term: &mut Term, names: &mut Vec<(Id, String)>) -> Id {
        let node = *self.graph.original(id);
        if let Some(constant) = self.graph.literal(id) {
            return term.push_constant(constant.clone());
        }
        let is_named = |&origin: &Id| {
            node.op == Op::Input || depth > 0 && self.subject.problem.role(origin) == Role::Shared
        };
        let name = self.origin(id).filter(is_named).map(self.subject.name);
        let Some(name) = name.or_else(|| (depth == MAX_DEPTH).then(|| "...".to_owned())) else {
            let node = node.map_args(|arg| self.copy(arg, depth + 1, term, names));
            return term.push(node);
        };
        let leaf = term.push(Node::input(node.ty, 0));
        names.push((leaf, name));
        leaf
    }

    /// A class, with what is known of it.
    pub fn value(&self, class: Id) -> String {
        let (class, mut known) = (self.graph.find(class), Vec::new());
        if let Some(constant) = self.graph.constant(class) {
            return constant.to_string();
        }
        let (facts, ty) = (&self.graph.class(class).facts, self.graph.class(class).ty);
        let signed = |bits| to_signed(bits, ty.width());
        known.extend(facts.range().map(|(low, high)| format!("from {} to {}", signed(low), signed(high))));
        known.extend((facts.zeros() != 0).then(|| format!("zeros {:#x}", facts.zeros())));
        known.extend((facts.ones() != 0).then(|| format!("ones {:#x}", facts.ones())));
        let oldest = self.graph.members_of(class).iter().map(|member| member.id).min().unwrap_or(class);
        if known.is_empty() {
            self.node(oldest)
        } else {
            format!("{} [{}]", self.node(oldest), known.join(", "))
        }
    }

    /// Guard number `index` as it is written, with the values of the variables in it.
    pub fn guard(&self, rules: &RuleSet, rule: &Rule, index: usize, variables: &[Id]) -> String {
        let span = rules.family(rule).span;
        let forms = syntax::read(&rules.source(span).text[span.range()], 0, &mut Vec::new());
        let parts = forms.first().and_then(syntax::Form::list).unwrap_or_default();
        let mut guards = parts.windows(2).filter(|pair| pair[0].atom() == Some(":if"));
        let text = guards.nth(index).map(|pair| pair[1].to_string()).unwrap_or_default();
        let values = rule.patterns.variables.iter().zip(variables).enumerate();
        let used = values.filter(|&(number, _)| rule.guard_uses(index, number));
        let used: Vec<_> = used
            .map(|(_, (variable, &class))| format!("{} = {}", variable.name, self.value(class)))
            .collect();
        if used.is_empty() { text } else { format!("{text} with {}", used.join(", ")) }
    }
}
