//! Applies the edits of one snapshot to its LLVM function.
//!
//! All replacements are built from the old values first. Then the roots are replaced, and dead code goes last.

use llvm_sys::LLVMOpcode::{LLVMBr, LLVMExtractValue, LLVMPHI};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bridge;
use super::builder::{Builder, Instructions, as_constant};
use super::handle::Value;
use super::import::Snapshot;
use super::overflow;
use super::spelling::sees_denormals;
use super::types::{Context, sees_only_address};
use crate::ir::function::{BlockId, Edit, Origin, Replacement};
use crate::ir::{Id, Op, Term, Type};

pub struct Commit<'a> {
    snapshot: &'a Snapshot,
    roots: FxHashSet<Id>,
    rewired: FxHashSet<Id>,
    freezes: FxHashMap<Id, Value>,
    /// Each root with what replaces it.
    replacements: Vec<(Id, Value)>,
    /// Each fresh instruction that replaces a root, with that root.
    heirs: Vec<(Value, Value)>,
    /// Instructions that may be dead at the end. Until then, the fresh ones.
    suspects: Vec<Value>,
    /// Edits of one block that come first root first share their equal instructions.
    shared: Instructions,
    last_root: Option<Id>,
    /// The last fresh instruction at the head of each block, where those that stand for phis go in order.
    heads: FxHashMap<BlockId, Value>,
    /// The values that those use. Replacing one now could put its replacement after its use.
    used_at_head: FxHashSet<Value>,
}

impl<'a> Commit<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Commit<'a> {
        let (roots, rewired, freezes, replacements, heirs, suspects, shared, last_root) = Default::default();
        let (heads, used_at_head) = Default::default();
        Commit {
            snapshot,
            roots,
            rewired,
            freezes,
            replacements,
            heirs,
            suspects,
            shared,
            last_root,
            heads,
            used_at_head,
        }
    }

    /// The instructions that staging has added.
    pub fn fresh(&self) -> &[Value] {
        &self.suspects
    }

    fn value(&self, id: Id) -> Value {
        self.snapshot.values[usize::from(id)]
    }

    /// Builds the replacement. `false` if LLVM has no place for it, or it clashes with an earlier edit.
    pub fn stage(&mut self, edit: &Edit) -> bool {
        // An instruction that is rewired to a freeze must stay, or its replacement would see the unfrozen value.
        let clashes = self.roots.contains(&edit.root)
            || self.rewired.contains(&edit.root)
            || self.used_at_head.contains(&self.value(edit.root))
            || edit.rewired.iter().any(|id| self.roots.contains(id));
        if let Replacement::Swapped(opposite) = edit.replacement {
            return !clashes && self.swap_branches(edit.root, opposite);
        }
        let Some(value) = (!clashes && self.is_possible(edit)).then(|| self.build(edit)).flatten() else {
            return false;
        };
        edit.rewired.iter().for_each(|&id| self.rewire(id, &edit.frozen));
        self.rewired.extend(&edit.rewired);
        self.roots.insert(edit.root);
        self.replacements.push((edit.root, value));
        true
    }

    fn swap_branches(&mut self, root: Id, opposite: Id) -> bool {
        let users = self.value(root).users().filter(|user| user.is(LLVMBr) && !user.has_weights());
        let branches: Vec<Value> = users.collect();
        branches.iter().for_each(|branch| branch.swap_targets(self.value(opposite)));
        self.suspects.push(self.value(root));
        !branches.is_empty()
    }

    /// Whether its terms are valid IR in this function.
    fn is_possible(&self, edit: &Edit) -> bool {
        let (function, module) = (&self.snapshot.function, self.snapshot.handle.module());
        let is_phi = matches!(edit.replacement, Replacement::Phi { .. });
        let fits = |term: &Term| term[term.root()].ty == function.values[edit.root].ty;
        let is_valid = |term: &Term| {
            term.iter().all(|(_, node)| match node.op {
                Op::Input if is_phi && node.number() == usize::from(edit.root) => true,
                Op::Input => self.is_spelled(node.number().into(), node.ty),
                op if self.snapshot.flushes_denormals && sees_denormals(op) => false,
                op if op.is_cast() && !sees_only_address(op, term[node.arg(0)].ty, node.ty, module) => false,
                Op::Gep
                    if term
                        .constant(node.arg(2))
                        .and_then(|stride| stride.as_splat())
                        .is_none_or(|stride| stride >> 61 != 0) =>
                {
                    false
                }
                _ => term.is_well_typed(node),
            })
        };
        edit.rewired.iter().all(|&id| self.value(id).is_instruction())
            && match &edit.replacement {
                Replacement::Swapped(_) => true,
                Replacement::Term(term) => fits(term) && is_valid(term),
                Replacement::Phi { incoming, then, .. } => {
                    incoming.iter().map(|(_, term)| term).chain(then).all(is_valid)
                        && fits(then.as_ref().unwrap_or(&incoming[0].1))
                }
            }
    }

    fn is_spelled(&self, id: Id, ty: Type) -> bool {
        self.snapshot.function.info(id).origin != Origin::Part && self.snapshot.function.values[id].ty == ty
    }

    fn build(&mut self, edit: &Edit) -> Option<Value> {
        edit.frozen.iter().try_for_each(|&id| self.freeze(id))?;
        let (first, root) = (self.suspects.len(), self.value(edit.root));
        match (self.snapshot.function.info(edit.root).origin, &edit.replacement) {
            (Origin::Instruction, replacement) => {
                let value = match replacement {
                    Replacement::Term(term) if root.is(LLVMPHI) => {
                        self.after(edit.root, |commit, point| commit.term(term, edit, point))?
                    }
                    Replacement::Term(term) if root.operands().all(Value::is_expression) => {
                        let value = self.term(term, edit, root);
                        as_constant(value, &self.suspects[first..]).unwrap_or(value)
                    }
                    Replacement::Term(term) => self.term(term, edit, root),
                    Replacement::Swapped(_) => return None,
                    Replacement::Phi { block, incoming, then: None } => self.phi(*block, incoming, edit)?,
                    Replacement::Phi { block, incoming, then: Some(then) } => {
                        let phi = self.phi(*block, incoming, edit)?;
                        let values = &self.snapshot.values;
                        let input =
                            |number| if number == usize::from(edit.root) { phi } else { values[number] };
                        self.after(edit.root, |commit, point| {
                            Builder::new(point, &mut commit.suspects).term(then, input)
                        })?
                    }
                };
                self.heirs.extend(self.suspects[first..].contains(&value).then_some((value, root)));
                Some(value)
            }
            (Origin::Expression, Replacement::Term(term)) => {
                let &(user, operand) = self.snapshot.sites.get(&edit.root)?;
                let value = self.term(term, edit, user);
                let takes_variable = unsafe { bridge::eqfold_takes_variable(user.raw(), operand) };
                as_constant(value, &self.suspects[first..]).or(takes_variable.then_some(value))
            }
            _ => None,
        }
    }

    /// Has `build` add its instructions as early as they can use the value `id`.
    fn after(&mut self, id: Id, build: impl FnOnce(&mut Self, Value) -> Value) -> Option<Value> {
        let (value, first) = (self.value(id), self.suspects.len());
        let block = value.is(LLVMPHI).then(|| self.snapshot.function.info(id).block);
        let point = match block.and_then(|block| self.heads.get(&block)) {
            Some(last) => last.next_instruction(),
            None => {
                Value::new(unsafe { bridge::eqfold_point_after(value.raw(), self.snapshot.handle.raw()) })
            }
        };
        let built = build(self, point?);
        for (block, &fresh) in block.iter().cycle().zip(&self.suspects[first..]) {
            self.heads.insert(*block, fresh);
            self.used_at_head.extend(fresh.operands().filter(|operand| operand.is(LLVMPHI)));
        }
        Some(built)
    }

    /// One freeze serves all edits, so it stands right after its operand.
    fn freeze(&mut self, id: Id) -> Option<()> {
        if !self.freezes.contains_key(&id) {
            let value = self.value(id);
            let freeze =
                self.after(id, |commit, point| Builder::new(point, &mut commit.suspects).freeze(value))?;
            self.freezes.insert(id, freeze);
        }
        Some(())
    }

    fn term(&mut self, term: &Term, edit: &Edit, before: Value) -> Value {
        let Snapshot { function, values, .. } = self.snapshot;
        let root = (before == self.value(edit.root)).then_some(edit.root);
        let follows =
            |(last, root): (Id, Id)| last < root && function.info(last).block == function.info(root).block;
        if !std::mem::replace(&mut self.last_root, root).zip(root).is_some_and(follows) {
            self.shared.clear();
        }
        let (context, freezes) = (Context::of(before), &self.freezes);
        let mut builder = Builder::new(before, &mut self.suspects).sharing(&mut self.shared);
        builder.term(term, |number| match function.values.constant(number.into()) {
            Some(constant) => context.constant(constant),
            None if edit.frozen.contains(&number.into()) => freezes[&number.into()],
            None => values[number],
        })
    }

    fn phi(&mut self, block: BlockId, incoming: &[(BlockId, Term)], edit: &Edit) -> Option<Value> {
        let mut by_block = FxHashMap::default();
        for (block, term) in incoming {
            let block = self.snapshot.blocks[*block];
            by_block.insert(block, self.term(term, edit, block.terminator()));
        }
        let block = self.snapshot.blocks[block];
        let edges = block.predecessors().map(|from| Some((from, *by_block.get(&from)?)));
        let edges: Vec<_> = edges.collect::<Option<_>>()?;
        let ty = edges.first()?.1.ty();
        Some(Builder::new(block.instructions().next()?, &mut self.suspects).phi(ty, edges.into_iter()))
    }

    fn rewire(&self, id: Id, frozen: &[Id]) {
        let instruction = self.value(id);
        // The operands of an overflow intrinsic's field are those of the call.
        let user = if instruction.is(LLVMExtractValue) { instruction.operand(0) } else { instruction };
        for (operand, index) in user.operands().zip(0..) {
            if let Some(input) = frozen.iter().find(|&&input| self.value(input) == operand) {
                user.set_operand(index, self.freezes[input]);
            }
        }
    }

    /// Replaces the roots and deletes what has died. The snapshot is stale after this.
    pub fn finish(mut self) {
        for filled in self.snapshot.filled.iter().filter(|_| !self.replacements.is_empty()) {
            let constant = self.snapshot.function.values.constant(filled.constant).expect("it was filled in");
            filled.user.set_operand(filled.operand, Context::of(filled.user).constant(constant));
        }
        for (heir, root) in &self.heirs {
            unsafe { bridge::eqfold_inherit(heir.raw(), root.raw()) };
        }
        let mut successors = Successors::default();
        let (sites, instructions): (Vec<_>, Vec<_>) =
            self.replacements.iter().copied().partition(|(root, _)| self.snapshot.sites.contains_key(root));
        instructions.iter().for_each(|&(root, value)| successors.record(self.value(root), value));
        for (root, _) in instructions {
            let old = self.value(root);
            let last = successors.last(old);
            if last != old {
                old.replace_with(last);
                self.suspects.push(old);
            }
        }
        for (root, value) in sites {
            let (user, operand) = self.snapshot.sites[&root];
            set_operand(user, operand, successors.last(value));
        }
        overflow::tidy(&mut self.suspects);
        delete_dead(&self.suspects);
    }
}

/// What replaces what. Uses go straight to the end of a chain, since moving them link by link is quadratic.
#[derive(Default)]
struct Successors(FxHashMap<Value, Value>);

impl Successors {
    /// A replacement that would close a cycle is dropped.
    fn record(&mut self, old: Value, new: Value) {
        let last = self.last(new);
        self.0.extend((last != old).then_some((old, last)));
    }

    fn last(&mut self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(&value) {
            let Some(&after) = self.0.get(&next) else { return next };
            self.0.insert(value, after);
            value = after;
        }
        value
    }
}

/// A phi must have one value for all its edges from one block.
fn set_operand(user: Value, operand: u32, value: Value) {
    let is_twin = |&index: &u32| user.incoming_block(index) == user.incoming_block(operand);
    match user.is(LLVMPHI) {
        true => (0..user.operand_count()).filter(is_twin).for_each(|index| user.set_operand(index, value)),
        false => user.set_operand(operand, value),
    }
}

pub fn delete_dead(suspects: &[Value]) {
    unsafe { bridge::eqfold_delete_dead(suspects.as_ptr().cast(), suspects.len()) }
}
