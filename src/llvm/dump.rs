//! One rewrite as a module of its own: `@src` is the region under its facts, and `@tgt` is what it became.

use llvm_sys::LLVMAttributeFunctionIndex;
use llvm_sys::LLVMOpcode::{LLVMCall, LLVMXor};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMAttributeRef, LLVMModuleRef};
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMSetModuleDataLayout};

use super::builder::Builder;
use super::commit::Commit;
use super::handle::{AttributeKind, LlvmType, Value, intrinsic_id};
use super::import::Snapshot;
use super::types::Context;
use super::{Module, Rewritten};
use crate::Rewrite;
use crate::ir::function::{Edit, Function, Origin, Replacement, ValueInfo};
use crate::ir::{Flags, Op, Type, low_bits};
use crate::region::{Input, Problem, Role};

impl Rewritten<'_> {
    /// The text of a module that `alive-tv` can check, and in whose `@src` eqfold finds this region again.
    /// A rewrite of several roots at once has no such module, and only the heading is given.
    pub fn to_module(&self) -> String {
        let heading: String = self.to_string().lines().map(|line| format!("; {line}\n")).collect();
        let Some(rewrite) = &self.change.rewrite else { return heading };
        let original = self.snapshot.handle;
        unsafe {
            let raw = LLVMModuleCreateWithNameInContext(c"region".as_ptr(), Context::of(original).raw());
            LLVMSetTarget(raw, LLVMGetTarget(original.module()));
            LLVMSetModuleDataLayout(raw, LLVMGetModuleDataLayout(original.module()));
            define(raw, c"src", &rewrite.problem, original);
            apply(rewrite, define(raw, c"tgt", &rewrite.problem, original));
            let text = heading + &Module::borrow(raw).to_string();
            LLVMDisposeModule(raw);
            text
        }
    }
}

/// A function that assumes the problem's facts and returns its root.
fn define(module: LLVMModuleRef, name: &std::ffi::CStr, problem: &Problem, original: Value) -> Snapshot {
    let (context, term) = (Context::of(original), &problem.term);
    let inputs: Vec<_> = term.nodes().iter().filter(|node| node.op == Op::Input).collect();
    let mut types: Vec<_> = inputs.iter().map(|node| context.ty(node.ty).0).collect();
    let result = context.ty(term[problem.root].ty);
    let (handle, end) = unsafe {
        let handle = LLVMAddFunction(
            module,
            name.as_ptr(),
            LLVMFunctionType(result.0, types.as_mut_ptr(), types.len() as u32, 0),
        );
        let builder = LLVMCreateBuilderInContext(context.raw());
        LLVMPositionBuilderAtEnd(
            builder,
            LLVMAppendBasicBlockInContext(context.raw(), handle, c"entry".as_ptr()),
        );
        let end = LLVMBuildRet(builder, LLVMGetPoison(result.0));
        LLVMDisposeBuilder(builder);
        (Value::of(handle), Value::of(end))
    };
    copy_attributes(original, handle);
    let mut parameters = vec![end; problem.inputs.len()];
    for ((node, parameter), place) in inputs.iter().zip(handle.parameters()).zip(1..) {
        parameters[node.number()] = parameter;
        for attribute in promises(context, &problem.inputs[node.number()], node.ty) {
            unsafe { LLVMAddAttributeAtIndex(handle.raw(), place, attribute) };
        }
    }

    let mut fresh = Vec::new();
    let mut builder = Builder::new(end, &mut fresh);
    let values = builder.nodes(term, &vec![true; term.len()], |number| parameters[number]);
    let values: Vec<_> = values.into_iter().flatten().collect();
    let void = LlvmType(unsafe { LLVMVoidTypeInContext(context.raw()) });
    for &(fact, holds) in &problem.facts {
        let (mut fact, yes) = (values[usize::from(fact)], context.scalar(Type::BOOL, Some(1)));
        if !holds {
            fact = builder.instruction(LLVMXor, 0, Flags::NONE, fact.ty(), &[fact, yes]);
        }
        builder.instruction(LLVMCall, intrinsic_id("assume"), Flags::NONE, void, &[fact]);
    }
    let feeds_root = term.cone([problem.root]);
    let is_shared = |id| problem.role(id) == Role::Shared && feeds_root[usize::from(id)];
    for (id, _) in term.iter().filter(|&(id, node)| is_shared(id) && !node.args().is_empty()) {
        builder.instruction(
            LLVMCall,
            intrinsic_id("fake.use"),
            Flags::NONE,
            void,
            &[values[usize::from(id)]],
        );
    }
    end.set_operand(0, values[usize::from(problem.root)]);

    let info = vec![ValueInfo::new(Origin::Instruction, 0); term.len()];
    let function = Function { values: term.clone(), info, ..Function::default() };
    Snapshot {
        function,
        handle,
        values,
        blocks: Vec::new(),
        sites: Default::default(),
        flushes_denormals: false,
        folds: Vec::new(),
        filled: Vec::new(),
    }
}

fn apply(Rewrite { problem, solution, .. }: &Rewrite, snapshot: Snapshot) {
    let (replacement, frozen) = (Replacement::Term(solution.term.clone()), solution.frozen.clone());
    let mut commit = Commit::new(&snapshot);
    commit.stage(&Edit { root: problem.root, replacement, frozen, rewired: solution.rewired.clone() });
    commit.finish();
}

/// Those that decide what the code means or costs.
fn copy_attributes(from: Value, to: Value) {
    let index = LLVMAttributeFunctionIndex;
    let kinds = ["null_pointer_is_valid", "optsize", "minsize"].map(AttributeKind::named);
    let named = kinds.map(|kind| unsafe { LLVMGetEnumAttributeAtIndex(from.raw(), index, kind.0) });
    let keys = ["target-cpu", "target-features", "denormal-fp-math", "denormal-fp-math-f32"];
    let keyed = keys.map(|key| unsafe {
        LLVMGetStringAttributeAtIndex(from.raw(), index, key.as_ptr().cast(), key.len() as u32)
    });
    for attribute in named.into_iter().chain(keyed).filter(|attribute| !attribute.is_null()) {
        unsafe { LLVMAddAttributeAtIndex(to.raw(), index, attribute) };
    }
}

fn promises(context: Context, input: &Input, ty: Type) -> impl Iterator<Item = LLVMAttributeRef> {
    let plain = |name| unsafe { LLVMCreateEnumAttribute(context.raw(), AttributeKind::named(name).0, 0) };
    let words = |bits: u128| [bits as u64, (bits >> 64) as u64];
    let bounds = input.range.map(|(first, last)| (first, last.wrapping_add(1) & low_bits(ty.width())));
    let range = bounds.filter(|(first, end)| first != end).and_then(|(first, end)| match ty.is_int() {
        true => Some(unsafe {
            let kind = AttributeKind::named("range").0;
            LLVMCreateConstantRangeAttribute(
                context.raw(),
                kind,
                ty.width(),
                words(first).as_ptr(),
                words(end).as_ptr(),
            )
        }),
        false => (ty.is_ptr() && (first, end) == (1, 0)).then(|| plain("nonnull")),
    });
    input.well_defined.then(|| plain("noundef")).into_iter().chain(range)
}
