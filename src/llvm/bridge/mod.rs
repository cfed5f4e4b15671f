//! The C++ functions beside this file, which do what LLVM's C API cannot.

use std::ffi::{c_char, c_uint};
use std::marker::PhantomData;

use llvm_sys::LLVMOpcode;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};

/// A `u128` with the layout of two words.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Wide(u64, u64);

impl From<Wide> for u128 {
    fn from(Wide(low, high): Wide) -> u128 {
        u128::from(high) << 64 | u128::from(low)
    }
}

/// What attributes, metadata and linkage say of a value.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Promises {
    pub first: Wide,
    pub last: Wide,
    pub has_range: bool,
    pub well_defined: bool,
    pub not_null: bool,
    /// It points to an object, so it is not null unless an object may live there.
    pub object: bool,
    /// The logarithm of a pointer's alignment.
    pub trailing_zeros: u8,
}

/// What one index of a `getelementptr` stands for.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Stride {
    /// The offset of a field, or the size of an element.
    pub bytes: u64,
    pub is_field: bool,
}

#[repr(C)]
pub struct Text<'a>(*const u8, usize, PhantomData<&'a [u8]>);

impl<'a> Text<'a> {
    pub fn new(text: &'a (impl AsRef<[u8]> + ?Sized)) -> Text<'a> {
        Text(text.as_ref().as_ptr(), text.as_ref().len(), PhantomData)
    }
}

/// Where C++ writes bytes.
#[repr(C)]
pub struct Sink<'a>(&'a mut Vec<u8>, unsafe extern "C" fn(&mut Vec<u8>, *const c_char, usize));

/// What `write` puts in its sink.
pub fn collect_bytes(write: impl FnOnce(Sink<'_>)) -> Vec<u8> {
    unsafe extern "C" fn append(bytes: &mut Vec<u8>, start: *const c_char, length: usize) {
        bytes.extend_from_slice(unsafe { borrow_bytes(start, length) });
    }
    let mut bytes = Vec::new();
    write(Sink(&mut bytes, append));
    bytes
}

pub fn collect_text(write: impl FnOnce(Sink<'_>)) -> String {
    String::from_utf8_lossy(&collect_bytes(write)).into_owned()
}

/// LLVM may give a null pointer for no bytes.
pub unsafe fn borrow_bytes<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// Copies a message of LLVM's and frees it.
pub unsafe fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    let text = unsafe { std::ffi::CStr::from_ptr(message) }.to_string_lossy().into_owned();
    unsafe { llvm_sys::core::LLVMDisposeMessage(message) };
    text
}

#[expect(improper_ctypes, reason = "C++ only hands a sink's vector back")]
unsafe extern "C" {
    /// Null on failure. `bytes` must be followed by a zero. A module without a triple gets `triple`,
    /// and one without a data layout gets its triple's.
    pub fn eqfold_parse(
        context: LLVMContextRef,
        bytes: Text,
        name: Text,
        triple: Text,
        errors: Sink,
    ) -> LLVMModuleRef;
    /// Whether it is valid. With `repair`, debug information that is faulty or too old is dropped with a warning.
    pub fn eqfold_verify(module: LLVMModuleRef, repair: bool, complaints: Sink) -> bool;
    pub safe fn eqfold_own_process(last_word: extern "C" fn(*const c_char));
    pub fn eqfold_write(module: LLVMModuleRef, as_text: bool, to: Sink);
    /// Nothing for an architecture that LLVM does not know. Thumb counts as ARM.
    pub safe fn eqfold_architecture(triple: Text, to: Sink);
    /// Separated by spaces.
    pub safe fn eqfold_cpus(triple: Text, to: Sink);
    /// Any name will do for an architecture that has no cost table.
    pub safe fn eqfold_is_cpu(triple: Text, cpu: Text) -> bool;
    /// The CPU's features after `amendments` such as `+neon,-sve`, separated by spaces.
    pub safe fn eqfold_features(triple: Text, cpu: Text, amendments: Text, to: Sink);

    /// The bits of [`crate::ir::Flags`].
    pub fn eqfold_flags(value: LLVMValueRef) -> u16;
    pub fn eqfold_promises(value: LLVMValueRef, out: &mut Promises);
    /// Whether `inrange`, `!fpmath`, an operand bundle or the like changes what the operation means.
    pub fn eqfold_has_fine_print(value: LLVMValueRef) -> bool;
    /// Whether attributes can make the result poison. `harmless` is null, or the largest possible result.
    pub fn eqfold_call_adds_poison(call: LLVMValueRef, harmless: LLVMValueRef) -> bool;
    /// The bits of a number, a null pointer or a zero vector.
    pub fn eqfold_constant_bits(value: LLVMValueRef, out: &mut Wide) -> bool;
    /// Writes one stride for each index, unless one of them is not a fixed number of bytes.
    pub fn eqfold_gep_strides(gep: LLVMValueRef, module: LLVMModuleRef, out: *mut Stride) -> bool;
    /// Whether two pointers lie within two objects that cannot overlap.
    pub fn eqfold_in_different_objects(module: LLVMModuleRef, a: LLVMValueRef, b: LLVMValueRef) -> bool;
    /// The width of an address. Zero if the address space's pointers have no stable one.
    pub fn eqfold_pointer_bits(module: LLVMModuleRef, space: c_uint) -> c_uint;
    pub fn eqfold_instruction_count(function: LLVMValueRef) -> c_uint;
    pub fn eqfold_flushes_denormals(function: LLVMValueRef) -> bool;

    /// A new instruction, never folded. `detail` is a predicate, a field or an intrinsic's id.
    /// `ty` is the result's type, or the type that a `getelementptr` steps over.
    pub fn eqfold_create(
        before: LLVMValueRef,
        opcode: LLVMOpcode,
        detail: c_uint,
        flags: u16,
        ty: LLVMTypeRef,
        args: *const LLVMValueRef,
        count: usize,
    ) -> LLVMValueRef;
    /// The constant expression that does to `args` what `instruction` does, or null if there is none.
    pub fn eqfold_as_expression(instruction: LLVMValueRef, args: *const LLVMValueRef) -> LLVMValueRef;
    /// Whether that operand may be an instruction placed just before its user.
    pub fn eqfold_takes_variable(user: LLVMValueRef, operand: c_uint) -> bool;
    /// The first instruction before which `value` can be used and which dominates its uses, or null.
    pub fn eqfold_point_after(value: LLVMValueRef, function: LLVMValueRef) -> LLVMValueRef;
    /// Moves the name, and the branch weights of a select on the same condition.
    pub fn eqfold_inherit(fresh: LLVMValueRef, old: LLVMValueRef);
    /// Deletes those that are unused, then their unused operands, and salvages debug records.
    pub fn eqfold_delete_dead(suspects: *const LLVMValueRef, count: usize);
}
