//! Folds that look into structs and arrays, which have no terms and so no rules.

use llvm_sys::LLVMOpcode::{LLVMAtomicCmpXchg, LLVMExtractValue, LLVMInsertValue};
use smallvec::SmallVec;

use super::Importer;
use crate::ir::function::{Edit, Replacement};
use crate::ir::{Id, Node, Op, Term};
use crate::llvm::handle::Value;

/// How many instructions are searched for the one that inserted a field.
const MAX_STEPS: usize = 32;

impl Importer<'_> {
    /// An `extractvalue` of a field that was inserted, or that is a constant, is that value.
    pub(super) fn fold_field(&mut self, extract: Value, root: Id) -> Option<()> {
        let field = known_field(extract).filter(|field| !field.is_expression())?;
        let field = self.tables.ids.get(&field).copied().or_else(|| self.outside(field))?;
        self.snapshot.folds.push(self.forward(root, field));
        Some(())
    }

    /// Where a `cmpxchg` succeeds it loaded what it expected, so a select between the two is its false arm.
    pub(super) fn fold_exchange(&mut self, select: Value, root: Id) -> Option<()> {
        let exchange_of = |value: Value, field| {
            let pair = (value.is(LLVMExtractValue) && value.indices() == [field]).then(|| value.operand(0));
            pair.filter(|pair| pair.is(LLVMAtomicCmpXchg))
        };
        let exchange = exchange_of(select.operand(0), 1)?;
        let loaded = (1..3).find(|&arm| exchange_of(select.operand(arm), 0) == Some(exchange))?;
        let function = &self.snapshot.function;
        let node = function.values[root];
        // Equal pointers may still point into different objects.
        if select.operand(3 - loaded) != exchange.operand(1) || !node.ty.is_int() {
            return None;
        }
        let mut edit = self.forward(root, node.arg(2));
        if loaded == 1
            && !function.info(node.arg(2)).well_defined
            && function.values[node.arg(2)].op != Op::Const
        {
            // The exchange and the select must agree on what an undef is.
            (edit.frozen, edit.rewired) = (vec![node.arg(2)], vec![node.arg(1)]);
        }
        self.snapshot.folds.push(edit);
        Some(())
    }

    pub(super) fn forward(&self, root: Id, value: Id) -> Edit {
        let mut term = Term::default();
        term.push(Node::input(self.snapshot.function.values[value].ty, value.into()));
        Edit::new(root, Replacement::Term(term))
    }
}

fn known_field(extract: Value) -> Option<Value> {
    let (mut at, mut path) = (extract.operand(0), SmallVec::<[u32; 4]>::from_slice(extract.indices()));
    for _ in 0..MAX_STEPS {
        if path.is_empty() {
            return Some(at);
        }
        at = match at.opcode() {
            Some(LLVMExtractValue) => {
                path.insert_from_slice(0, at.indices());
                at.operand(0)
            }
            Some(LLVMInsertValue) if path.starts_with(at.indices()) => {
                path.drain(..at.indices().len());
                at.operand(1)
            }
            // The path leads to a scalar or a vector, so nothing is inserted below its end.
            Some(LLVMInsertValue) => at.operand(0),
            _ => at.element(path.remove(0))?,
        };
    }
    None
}
