//! A small wrapper around LLVM's C interface.
//!
//! It lives in a process that runs one job, so it frees nothing. Handles borrow their module, and only
//! what takes the module mutably deletes values, so no handle dangles. Each handle type
//! holds one kind of value. IR that is put together wrongly fails [`Module::verify`].

mod annotate;
mod api;
mod arithmetic;
mod attributes;
mod cast;
mod constants;
mod convention;
mod layout;
mod machine;
mod module;
mod motion;
mod numbers;
mod outline;
mod parameters;
mod region;
mod sizes;
mod splitting;
mod text;
mod value;

use std::cell::OnceCell;
use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use api::{Api, Ref};
pub use layout::Layout;
pub use machine::{CodeOptions, Machine};
pub use module::Module;
use numbers::numbers;
pub use numbers::{Linkage, Memory, Opcode, Ordering, Predicate};
pub use region::Replica;
pub use value::{Block, Function, Global, Instruction, Symbol, Type, Value};

use crate::{ErrorKind, Result};

struct Llvm {
    library: &'static libloading::Library,
    api: Api,
    context: Ref,
    builder: Ref,
}

thread_local! {
    static LLVM: OnceCell<&'static Llvm> = const { OnceCell::new() };
}

/// Loads LLVM for this thread, with command-line `options`.
pub fn load(path: &Path, options: &[&CStr]) -> Result {
    let failure = |why| {
        ErrorKind::Toolchain.because(format!("cannot use {} as the LLVM library: {why}", path.display()))
    };
    // SAFETY: the file is the toolchain's LLVM, or the one that the user named. It is never unloaded.
    let llvm = unsafe {
        let library = libloading::Library::new(path).map_err(|error| {
            failure(std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string))
        })?;
        let library = Box::leak(Box::new(library));
        let api = Api::find(library).map_err(failure)?;
        let context = (api.ContextCreate)();
        Llvm { library, builder: (api.CreateBuilderInContext)(context), context, api }
    };
    LLVM.with(|cell| cell.set(Box::leak(Box::new(llvm))))
        .map_err(|_| ErrorKind::Bug.because("LLVM is loaded twice"))?;
    set_options(options);
    numbers::learn().map_err(|error| failure(error.message))
}

/// Readies the back end of this name, such as `X86`. A library needs only those that a build uses.
pub fn start_back_end(name: &str) -> Result {
    for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
        // SAFETY: these functions take and return nothing.
        match unsafe { llvm().library.get::<unsafe extern "C" fn()>(format!("LLVMInitialize{name}{part}")) } {
            // SAFETY: they may be called at any time, also twice.
            Ok(start) => unsafe { start() },
            // A back end that writes only text has none.
            Err(_) if part == "AsmParser" => {}
            Err(_) => {
                let why =
                    format!("this LLVM library has no back end for {name}. Name another in WARPSMITH_LLVM");
                return Err(ErrorKind::Toolchain.because(why));
            }
        }
    }
    Ok(())
}

/// Sets options as LLVM's own tools take them on their command lines.
pub fn set_options(options: &[&CStr]) {
    let arguments = Vec::from_iter([c"warpsmith"].iter().chain(options).map(|word| word.as_ptr()));
    call!(ParseCommandLineOptions(arguments.len() as i32, arguments.as_ptr(), c"".as_ptr()));
}

fn llvm() -> &'static Llvm {
    LLVM.with(|cell| *cell.get().expect("LLVM is loaded before it is used"))
}

/// Calls an entry point. Only this folder has it, and passes it only handles of the kind that LLVM expects.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {{
        let function = $crate::llvm::llvm().api.$name;
        // SAFETY: handles are live and of the right kind, by the rules at the top of this file, and every
        // pointer to our own data outlives the call.
        unsafe { function($($argument),*) }
    }};
}
use call;

fn c_string(text: &str) -> CString {
    CString::new(text).expect("names hold no zero byte")
}

/// # Safety
///
/// `message` is null or a C string.
unsafe fn take_message(message: *const c_char) -> String {
    if message.is_null() {
        return "LLVM gave no reason".into();
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(message) }.to_string_lossy().into()
}

/// # Safety
///
/// `len` bytes at `start` can be read, unless `len` is 0.
unsafe fn copy_bytes(start: *const c_char, len: usize) -> Vec<u8> {
    if len == 0 {
        return Vec::new();
    }
    // SAFETY: the caller vouches for it.
    unsafe { std::slice::from_raw_parts(start.cast(), len) }.to_vec()
}

/// The content of a memory buffer.
fn buffer_bytes(buffer: Ref) -> Vec<u8> {
    let (start, len) = (call!(GetBufferStart(buffer)), call!(GetBufferSize(buffer)));
    // SAFETY: a buffer holds that many bytes.
    unsafe { copy_bytes(start, len) }
}

/// Collects a linked list, so that the caller may add to it meanwhile.
fn list<T>(first: Ref, next: impl Fn(Ref) -> Ref, wrap: impl Fn(Ref) -> T) -> Vec<T> {
    let non_null = |item: Ref| (!item.is_null()).then_some(item);
    std::iter::successors(non_null(first), |item| non_null(next(*item))).map(wrap).collect()
}
