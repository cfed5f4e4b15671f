//! eqfold as a pass plugin. `plugin.cpp` holds the pass itself, and calls [`eqfold_run`].

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::panic::{self, AssertUnwindSafe};

use eqfold::llvm::{Config, Error, Module, Rewritten, Session};
use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    callbacks: [*const c_void; 2],
}

#[repr(C)]
struct Text(*const u8, usize);

impl Text {
    fn new(text: &str) -> Text {
        Text(text.as_ptr(), text.len())
    }
}

unsafe extern "C" {
    fn eqfold_describe(out: *mut PluginInfo, version: *const c_char);
    fn eqfold_remark(at: LLVMValueRef, before: Text, after: Text, rules: Text);
    fn eqfold_diagnose(module: LLVMModuleRef, message: Text, is_error: bool);
}

/// What LLVM looks for in a plugin. Only Rust can export it, since rustc hides all other symbols.
#[unsafe(no_mangle)]
pub extern "C" fn llvmGetPassPluginInfo() -> PluginInfo {
    // The plugin has a standard library of its own, so a host in Rust keeps its hook.
    panic::set_hook(Box::new(|_| {}));
    let mut info = MaybeUninit::uninit();
    unsafe {
        eqfold_describe(info.as_mut_ptr(), concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast());
        info.assume_init()
    }
}

/// Whether the module may have changed. Nothing outlives the call.
#[unsafe(no_mangle)]
unsafe extern "C" fn eqfold_run(raw: LLVMModuleRef, parameters: Text, wants_remarks: bool) -> bool {
    let parameters =
        String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(parameters.0, parameters.1) });
    let mut changed = false;
    let run = || -> Result<_, Error> {
        let session = Session::new(Config { keep_going: true, ..Config::from_parameters(&parameters)? })?;
        session.run(&mut unsafe { Module::borrow(raw) }, |rewritten| {
            changed = true;
            if wants_remarks {
                remark(rewritten);
            }
        })
    };
    let diagnose = |message: &str, is_error| unsafe { eqfold_diagnose(raw, Text::new(message), is_error) };
    match panic::catch_unwind(AssertUnwindSafe(run)) {
        Ok(Ok(report)) => {
            for name in report.failed {
                diagnose(&format!("internal failure; `{}` is left as it was", name.escape_debug()), false);
            }
        }
        Ok(Err(error @ (Error::Synthesis(_) | Error::Referee(_)))) => {
            diagnose(
                &format!(
                    "{error}; the {}module is left as it was",
                    if changed { "rest of the " } else { "" }
                ),
                false,
            );
        }
        Ok(Err(error)) => diagnose(error.to_string().trim_start_matches("error: ").trim_end(), true),
        Err(_) => {
            changed = true;
            diagnose("internal failure; the rest of the module is left as it was", false);
        }
    }
    changed
}

fn remark(rewritten: &Rewritten<'_>) {
    let [before, after] = rewritten.costs().map(|cost| cost.to_string());
    let rules = rewritten.rule_names().join(", ");
    unsafe {
        eqfold_remark(rewritten.instruction(), Text::new(&before), Text::new(&after), Text::new(&rules))
    }
}
