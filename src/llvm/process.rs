//! Settings of LLVM's that hold for a whole process.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use super::bridge;

/// Prepares LLVM for a program that owns its process. A library should not call this.
///
/// Where LLVM would abort or crash, as damaged bitcode can make it, `tell` gets the cause and the process
/// exits with status 1. `tell` may run in a signal handler, and so must not allocate.
/// LLVM's reader also stops verifying modules with debug information, which [`super::Module`] does anyway.
pub fn own_process(tell: fn(&str)) {
    static TELL: OnceLock<fn(&str)> = OnceLock::new();
    extern "C" fn report(cause: *const c_char) {
        TELL.wait()(unsafe { CStr::from_ptr(cause) }.to_str().unwrap_or("unknown cause"))
    }
    if TELL.set(tell).is_ok() {
        bridge::eqfold_own_process(report);
    }
}

/// The version of the LLVM that is linked.
pub fn version() -> String {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    unsafe { llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch) };
    format!("{major}.{minor}.{patch}")
}
