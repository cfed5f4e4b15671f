//! What a pass did, in total and rewrite by rewrite.

use std::cell::OnceCell;
use std::fmt;

use llvm_sys::LLVMTypeKind::LLVMVoidTypeKind;
use llvm_sys::prelude::LLVMValueRef;
use rustc_hash::{FxHashMap, FxHashSet};

use super::handle::Value;
use super::import::Snapshot;
use crate::cost::{CostModel, units};
use crate::inspect::{self, Subject, with_sharing};
use crate::ir::function::{Origin, Replacement};
use crate::ir::{Id, Op, Term};
use crate::region::Role;
use crate::rules::RuleSet;
use crate::{Change, Optimizer};

/// The totals of one run. It displays as one line, which says why if nothing changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Functions with a body, of which the next three counts were left alone.
    pub functions: usize,
    pub optnone: usize,
    pub strictfp: usize,
    pub not_chosen: usize,
    /// Distinct regions that were solved.
    pub regions: usize,
    /// Functions that changed.
    pub changed: usize,
    pub rewrites: usize,
    /// Rewrites that the filter or the limit stopped.
    pub held_back: usize,
    /// Functions left as they were, because the code generator made worse code of their rewrites.
    pub overruled: usize,
    /// The estimated saving of all rewrites, in hundredths of the cost's unit.
    pub saving: u64,
    /// The names of the functions that an internal failure left as they were.
    pub failed: Vec<String>,
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

impl Report {
    fn overruled(&self) -> Option<String> {
        let functions = count(self.overruled, "function");
        (self.overruled > 0).then(|| format!("rewriting {functions} would make the machine code worse"))
    }

    /// What was looked at, and what was passed over.
    fn why_nothing_changed(&self) -> String {
        let reasons = [
            (self.optnone, "`optnone`"),
            (self.strictfp, "`strictfp`"),
            (self.not_chosen, "left out by name"),
        ];
        let passed_over = reasons.into_iter().filter(|&(number, _)| number > 0);
        let looked_at = self.functions.saturating_sub(passed_over.clone().map(|(number, _)| number).sum());
        let functions = count(looked_at, "function");
        let finding = match (self.overruled(), self.regions) {
            (Some(overruled), _) => overruled,
            _ if self.functions == 0 => "the module defines no function".into(),
            _ if looked_at == 0 => {
                let reasons: Vec<_> = passed_over.map(|(_, reason)| reason).collect();
                let hint = if self.optnone > 0 { " (compile with -O1 or higher)" } else { "" };
                return format!("every function is {}{hint}", reasons.join(" or "));
            }
            _ if self.held_back > 0 => "every rewrite was held back".into(),
            (None, 0) => format!("no arithmetic or logic in {functions} looked worth a search"),
            (None, regions) => {
                format!("found nothing cheaper for {} in {functions}", count(regions, "expression"))
            }
        };
        let passed_over = passed_over.map(|(number, reason)| {
            format!("; {} {} {reason}", count(number, "function"), if number == 1 { "is" } else { "are" })
        });
        finding + &passed_over.collect::<String>()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rewrites == 0 {
            return write!(f, "nothing changed: {}", self.why_nothing_changed());
        }
        let (rewrites, functions) = (count(self.rewrites, "rewrite"), count(self.functions, "function"));
        write!(
            f,
            "{rewrites} in {} of {functions}, saving an estimated {}",
            self.changed,
            units(self.saving)
        )?;
        self.overruled().map_or(Ok(()), |overruled| write!(f, "; {overruled}"))
    }
}

/// A place in the source that a module was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

/// The numbers that LLVM prints for a function's unnamed values, counted when first asked for.
#[derive(Default)]
pub(super) struct Names(OnceCell<FxHashMap<Value, usize>>);

impl Names {
    pub(super) fn of(&self, value: Value, function: Value, fresh: &[Value]) -> String {
        match value.name() {
            name if !name.is_empty() => {
                format!("{}{}", if value.is_constant() { '@' } else { '%' }, name.escape_debug())
            }
            _ if value.is_constant() => format!("`{}`", value.text()),
            _ => self
                .0
                .get_or_init(|| number(function, fresh))
                .get(&value)
                .map_or("%?".into(), |number| format!("%{number}")),
        }
    }
}

fn number(function: Value, fresh: &[Value]) -> FxHashMap<Value, usize> {
    let fresh: FxHashSet<_> = fresh.iter().collect();
    let body = function.blocks().flat_map(|block| [block.as_value()].into_iter().chain(block.instructions()));
    let is_numbered = |value: &Value| {
        value.ty().kind() != LLVMVoidTypeKind && value.name().is_empty() && !fresh.contains(value)
    };
    function.parameters().chain(body).filter(is_numbered).zip(0..).collect()
}

/// One rewrite, while the old code is still there. It displays as a short diff.
pub struct Rewritten<'a> {
    /// Its place among the module's rewrites, from 1.
    pub number: usize,
    pub change: &'a Change,
    pub(super) rules: &'a RuleSet,
    pub(super) costs: &'a dyn CostModel,
    pub(super) snapshot: &'a Snapshot,
    pub(super) names: &'a Names,
    pub(super) fresh: &'a [Value],
}

impl Rewritten<'_> {
    pub fn function_name(&self) -> String {
        self.snapshot.handle.name()
    }

    fn user(&self) -> Value {
        let root = self.change.edit.root;
        self.snapshot.sites.get(&root).map_or(self.snapshot.values[usize::from(root)], |&(user, _)| user)
    }

    /// The instruction that is replaced, or whose constant expression is.
    pub fn instruction(&self) -> LLVMValueRef {
        self.user().raw()
    }

    pub fn location(&self) -> Option<Location> {
        self.user().location().map(|(file, line, column)| Location { file, line, column })
    }

    /// The names of the rules that led to it, each once, or of the instructions chosen for a shuffle.
    pub fn rule_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for &rule in self.change.rewrite.iter().flat_map(|rewrite| &rewrite.solution.rules) {
            let name = self.rules.name(&self.rules.rules[rule as usize]);
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let is_synthesized =
            self.change.rewrite.as_ref().is_some_and(|rewrite| rewrite.solution.is_synthesized);
        names.extend(is_synthesized.then(|| "synthesis".to_owned()));
        names.extend_from_slice(&self.change.makers);
        names
    }

    /// The facts and the steps behind it, a line at a time.
    pub fn explain(&self, optimizer: &Optimizer) -> Vec<String> {
        let Some(rewrite) = &self.change.rewrite else { return Vec::new() };
        let explain = |subject: Subject<'_>| inspect::explain(optimizer, subject, &rewrite.solution);
        self.snapshot.inspect((&rewrite.problem, &rewrite.values), self.costs, &|id| self.name(id), explain)
    }

    /// The cost before and after, in cycles, bytes or instructions.
    pub fn costs(&self) -> [f64; 2] {
        [self.change.before, self.change.after].map(units)
    }

    fn summary(&self) -> String {
        let [before, after] = self.costs();
        let rules = self.rule_names().join(", ");
        let by = if rules.is_empty() { "" } else { " by " };
        format!("cost {before} -> {after}{by}{rules}")
    }

    fn name(&self, id: Id) -> String {
        match self.snapshot.function.values.constant(id) {
            Some(constant) => constant.to_string(),
            None => self.names.of(self.snapshot.values[usize::from(id)], self.snapshot.handle, self.fresh),
        }
    }

    /// The root, and the nearest of the operations that only it uses.
    fn cone(&self) -> String {
        const MOST_SHOWN: usize = 24;
        let (function, root) = (&self.snapshot.function, self.change.edit.root);
        let (mut shown, mut next) = (vec![root], 0);
        while let Some(&id) = shown.get(next).filter(|_| shown.len() < MOST_SHOWN) {
            shown.extend(function.values[id].args().iter().filter(|&&arg| function.info(arg).uses == 1));
            next += 1;
        }
        let is_open = |id| shown.contains(&id) || function.info(id).origin == Origin::Part;
        let name = |id| (function.values[id].op == Op::Input || !is_open(id)).then(|| self.name(id));
        with_sharing(&function.values, root, &name)
    }

    fn before(&self) -> String {
        let Some(rewrite) = &self.change.rewrite else { return self.cone() };
        let problem = &rewrite.problem;
        let is_kept = |id| problem.role(id) == Role::Shared && problem.term[id].op != Op::Const;
        let name = |id| is_kept(id).then(|| self.name(rewrite.values[usize::from(id)]));
        with_sharing(&problem.term, problem.root, &name)
    }

    fn after(&self) -> String {
        let show = |term: &Term| {
            let input = |value| match self.change.edit.frozen.contains(&value) {
                true => format!("(freeze {})", self.name(value)),
                false => self.name(value),
            };
            let name = |id| (term[id].op == Op::Input).then(|| input(term[id].number().into()));
            with_sharing(term, term.root(), &name)
        };
        match &self.change.edit.replacement {
            Replacement::Term(term) => show(term),
            &Replacement::Swapped(opposite) => format!("{}, with the targets swapped", self.name(opposite)),
            Replacement::Phi { incoming, then, .. } => {
                let operands: Vec<_> = incoming.iter().map(|(_, term)| show(term)).collect();
                let phi = format!("(phi {})", operands.join(" "));
                let root = self.name(self.change.edit.root);
                then.as_ref().map_or(phi.clone(), |then| format!("{} with {root} = {phi}", show(then)))
            }
        }
    }
}

impl fmt::Display for Rewritten<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "@{} {}", self.function_name().escape_debug(), self.name(self.change.edit.root))?;
        if let Some(Location { file, line, column }) = self.location() {
            write!(f, " ({}:{line}:{column})", file.escape_debug())?;
        }
        write!(f, ": {}\n- {}\n+ {}", self.summary(), self.before(), self.after())
    }
}
