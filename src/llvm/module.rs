//! Reading, verifying and writing modules.

use std::ffi::{CStr, c_void};
use std::io::{self, Write};
use std::iter::successors;
use std::path::Path;
use std::{fmt, fs, ptr};

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMDiagnosticInfoRef, LLVMModuleRef};

use super::bridge::{self, Text, collect_bytes, take_message};
use super::handle::Value;
use super::{Error, target};
use crate::input::read_bytes;

const STANDARD_STREAM: &str = "-";
/// An endless stream must not use up all memory.
const LARGEST_FILE: usize = 2 << 30;
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// An LLVM module that has passed the verifier.
pub struct Module {
    raw: LLVMModuleRef,
    /// `None` if the module is borrowed.
    context: Option<Context>,
}

struct Context {
    raw: LLVMContextRef,
    /// What LLVM would have printed. The context holds this pointer too.
    diagnostics: *mut Vec<String>,
}

impl Context {
    fn new() -> Context {
        extern "C" fn keep(info: LLVMDiagnosticInfoRef, diagnostics: *mut c_void) {
            unsafe {
                (*diagnostics.cast::<Vec<String>>()).push(take_message(LLVMGetDiagInfoDescription(info)))
            }
        }
        let context =
            Context { raw: unsafe { LLVMContextCreate() }, diagnostics: Box::into_raw(Box::default()) };
        unsafe { LLVMContextSetDiagnosticHandler(context.raw, Some(keep), context.diagnostics.cast()) };
        context
    }
}

/// The context takes its modules with it.
impl Drop for Context {
    fn drop(&mut self) {
        unsafe {
            LLVMContextDispose(self.raw);
            drop(Box::from_raw(self.diagnostics));
        }
    }
}

impl Module {
    /// Reads a file, or standard input for `-`. See [`Module::parse`].
    pub fn read(path: &Path, triple: Option<&str>) -> Result<Module, Error> {
        let (name, bytes) = match path == STANDARD_STREAM {
            true => ("<stdin>".into(), read_bytes(io::stdin(), LARGEST_FILE)),
            false => (
                path.display().to_string(),
                fs::File::open(path).and_then(|file| read_bytes(file, LARGEST_FILE)),
            ),
        };
        let bytes = bytes.map_err(|cause| Error::Read(name.clone(), cause))?;
        Module::parse(&name, bytes, triple)
    }

    /// Parses text or bitcode. A module that names no target gets `triple`, and one without a data layout
    /// gets its target's.
    pub fn parse(name: &str, mut bytes: Vec<u8>, triple: Option<&str>) -> Result<Module, Error> {
        let triple = triple.map(target::normalize).transpose()?.unwrap_or_default();
        bytes.push(0);
        let source = &bytes[..bytes.len() - 1];
        let source = source.strip_prefix(BYTE_ORDER_MARK).unwrap_or(source);
        let (context, mut raw) = (Context::new(), ptr::null_mut());
        let mistake = collect_bytes(|errors| {
            raw = unsafe {
                bridge::eqfold_parse(
                    context.raw,
                    Text::new(source),
                    Text::new(name),
                    Text::new(&triple),
                    errors,
                )
            };
        });
        if raw.is_null() {
            return Err(Error::Parse(readable(&mistake)));
        }
        let module = Module { raw, context: Some(context) };
        let own = module.triple();
        if !triple.is_empty() && target::architecture(&own) != target::architecture(&triple) {
            return Err(Error::OtherArchitecture { name: name.into(), own, wanted: triple });
        }
        module.check(true).map_err(|complaint| Error::Invalid(name.into(), complaint))?;
        Ok(module)
    }

    /// A module that the caller keeps.
    ///
    /// # Safety
    /// `raw` must be a valid module of LLVM 22, which nothing else uses while the result lives.
    pub unsafe fn borrow(raw: LLVMModuleRef) -> Module {
        Module { raw, context: None }
    }

    /// What LLVM warned of while reading it.
    pub fn warnings(&self) -> &[String] {
        self.context.as_ref().map_or(&[], |context| unsafe { &*context.diagnostics })
    }

    pub fn triple(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    /// The verifier's complaints, if it has any.
    pub fn verify(&self) -> Result<(), String> {
        self.check(false)
    }

    fn check(&self, repair: bool) -> Result<(), String> {
        let mut is_valid = false;
        let complaints =
            collect_bytes(|sink| is_valid = unsafe { bridge::eqfold_verify(self.raw, repair, sink) });
        if is_valid { Ok(()) } else { Err(readable(&complaints)) }
    }

    /// The functions that have a body.
    pub(super) fn functions(&self) -> impl Iterator<Item = Value> {
        let first = Value::new(unsafe { LLVMGetFirstFunction(self.raw) });
        successors(first, |function| Value::new(unsafe { LLVMGetNextFunction(function.raw()) }))
            .filter(|function| function.blocks().next().is_some())
    }

    /// The names of the functions that have a body.
    pub fn function_names(&self) -> Vec<String> {
        self.functions().map(|function| function.name()).collect()
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        self.to_bytes(false)
    }

    fn to_bytes(&self, as_text: bool) -> Vec<u8> {
        collect_bytes(|sink| unsafe { bridge::eqfold_write(self.raw, as_text, sink) })
    }

    /// Writes text to standard output for `-` or to a name that ends in `.ll`, and else bitcode.
    /// A file is replaced whole or not at all.
    pub fn write(&self, path: &Path) -> Result<(), Error> {
        if path == STANDARD_STREAM {
            let mut out = io::stdout().lock();
            let written = out.write_all(&self.to_bytes(true)).and_then(|()| out.flush());
            return written.map_err(|cause| Error::Write("standard output".into(), cause));
        }
        let bytes = self.to_bytes(path.extension().is_some_and(|ending| ending == "ll"));
        crate::write_whole(path, &bytes).map_err(|cause| Error::Write(path.display().to_string(), cause))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(&self.to_bytes(true)))
    }
}

/// The start of a message of LLVM's, which may quote a line of a binary file or list a fault many times.
fn readable(message: &[u8]) -> String {
    const MOST_LINES: usize = 6;
    const LONGEST_LINE: usize = 400;
    let is_text = |line: &&str| {
        line.len() <= LONGEST_LINE
            && !line.contains(|c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && c != '\t')
    };
    let message = String::from_utf8_lossy(message);
    let mut lines = message.lines();
    let first = lines.next();
    first.into_iter().chain(lines.take_while(is_text)).take(MOST_LINES).collect::<Vec<_>>().join("\n")
}
