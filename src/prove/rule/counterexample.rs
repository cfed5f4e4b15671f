//! A refutation, written out for a rule's author and for Alive2.

use serde::{Deserialize, Serialize};

use super::claim::Claim;
use crate::ir::eval::Bits;
use crate::ir::semantics::{ANY_OBJECT, NO_OBJECT};
use crate::ir::{Constant, Endian, Flags, Id, Op, Term};
use crate::prove::llvm_text;
use crate::prove::logic::{Expr, Model};
use crate::rules::{Binds, Rule};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Counterexample {
    /// The variables and every intermediate value, one to a line, and then what is wrong.
    pub text: String,
    /// A module in which `@tgt` does not refine `@src`.
    pub llvm: String,
}

struct Run<'a> {
    rule: &'a Rule,
    claim: &'a Claim,
    /// The rule's term, with the flags that its `*` nodes were given.
    term: Term,
    bits: &'a dyn Fn(Expr) -> Bits,
}

impl Counterexample {
    pub(super) fn new(rule: &Rule, claim: &Claim, model: &Model) -> Counterexample {
        let (bits, instance) = (model.values(&claim.formula), &claim.instance);
        let inherited = Flags::from_bits_retain(bits(claim.inherited).value as u16);
        let mut term = Term::default();
        for (id, node) in instance.term.iter() {
            match instance.inheriting.contains(&id) {
                true => term.push(node.with_flags(node.flags | inherited & node.op.allowed_flags(node.ty))),
                false => term.push_copy(&instance.term, id, |arg| arg),
            };
        }
        let run = Run { rule, claim, term, bits: &bits };
        let refines = bits(claim.refines).value == 1;
        let sides = if refines { [instance.right, instance.left] } else { [instance.left, instance.right] };
        Counterexample { text: run.text(refines), llvm: run.llvm(sides) }
    }
}

impl Run<'_> {
    fn value(&self, id: Id) -> Constant {
        let value = &self.claim.values[usize::from(id)];
        let lanes = value
            .lanes
            .iter()
            .map(|lane| ((self.bits)(lane.poison).value == 0).then(|| (self.bits)(lane.bits).value));
        Constant::from_lanes(value.ty, lanes)
    }

    fn line(&self, id: Id) -> String {
        let name = |id: Id| {
            (self.term[id].op == Op::Input)
                .then(|| self.rule.patterns.variables[self.term[id].number()].name.clone())
        };
        let (value, ty) = (self.value(id), self.term[id].ty);
        let provenance = self.claim.values[usize::from(id)].lanes.iter().map(|lane| {
            match (self.bits)(lane.provenance).value {
                NO_OBJECT => " into no object".to_owned(),
                ANY_OBJECT => " into any object".to_owned(),
                object => format!(" into object {}", object - ANY_OBJECT),
            }
        });
        let provenance: String = provenance.filter(|_| ty.is_ptr() && !value.is_poison()).collect();
        format!("  {} = {value}:{ty}{provenance}", self.term.display(id, &name))
    }

    fn text(&self, refines: bool) -> String {
        let instance = &self.claim.instance;
        let mut lines =
            vec![if self.claim.endian == Endian::Big { "given, big-endian" } else { "given" }.to_owned()];
        lines.extend(self.term.iter().filter(|(_, node)| node.op == Op::Input).map(|(id, _)| self.line(id)));
        for (title, roots) in
            [("guards", &instance.conditions[..]), ("left", &[instance.left]), ("right", &[instance.right])]
        {
            let cone = self.term.cone(roots.iter().copied());
            let is_shown =
                |id: &Id| cone[usize::from(*id)] && (roots.contains(id) || !self.term[*id].args().is_empty());
            lines.extend(roots.first().map(|_| title.to_owned()));
            lines.extend(self.term.iter().map(|(id, _)| id).filter(is_shown).map(|id| self.line(id)));
        }
        let (left, right) = (self.value(instance.left), self.value(instance.right));
        let adds_poison =
            left.lanes().zip(right.lanes()).any(|(left, right)| left.is_some() && right.is_none());
        lines.push(
            match (refines, adds_poison) {
                (true, _) => "the right side is more defined than the left, which only `=>` allows",
                (false, true) => "the right side is poison where the left is not",
                (false, false) => "the two sides differ",
            }
            .to_owned(),
        );
        lines.join("\n")
    }

    fn llvm(&self, [source, target]: [Id; 2]) -> String {
        let instance = &self.claim.instance;
        let mut term = Term::default();
        for (id, node) in self.term.iter() {
            let is_constant = instance.folded.contains(&id)
                || node.op == Op::Input && self.rule.patterns.variables[node.number()].binds != Binds::Value;
            if is_constant {
                term.push_constant(self.value(id))
            } else {
                term.push_copy(&self.term, id, |arg| arg)
            };
        }
        // To assume a guard that is poison would hide the fault behind undefined behaviour.
        let is_assumed = |id: &Id| term.constant(*id).is_none() && !self.value(*id).has_poison();
        let assumed: Vec<Id> = instance.conditions.iter().copied().filter(is_assumed).collect();
        let function = |name, root| llvm_text::function(name, &term, root, &assumed, &instance.defined);
        let layout = llvm_text::data_layout(&term, self.claim.endian);
        format!("{layout}\n\n{}\n{}", function("src", source), function("tgt", target))
    }
}
