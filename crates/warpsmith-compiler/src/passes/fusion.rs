//! `#[kernel(fma)]`: lets the back end fuse the multiplies and adds that the user wrote.
//!
//! The math library's error bounds count on each of its roundings, so its own are marked apart before inlining mixes them.
//!
//! ```text
//! before:  %p = fmul float %a, %b
//! after:   %p = fmul contract float %a, %b     in the user's code, and in the end only in kernels that asked
//! ```

use crate::Result;
use crate::llvm::{Function, Instruction, Machine, Module};
use crate::unit::Unit;

/// The attribute that such a kernel has.
pub const REQUESTED: &str = "warpsmith-fma";

pub fn is_library(function: &Function) -> bool {
    function.demangled().contains("warpsmith::math::") || function.name().starts_with("fmod")
}

/// Whether this is a method of `Add`, `Mul` or the like.
pub fn is_operator(function: &Function) -> bool {
    function.demangled().contains(" as core::ops::arith::")
}

/// rustc marks either the function or its calls.
fn is_always_inlined(function: Function) -> bool {
    function.has("alwaysinline") || function.calls().any(|call| call.call_has("alwaysinline"))
}

pub fn allow(Unit { module, .. }: &mut Unit) -> Result {
    if !module.definitions().any(|function| function.has_text(REQUESTED)) {
        return Ok(());
    }
    // Generic code multiplies through these functions, and whose multiply that is depends on the caller.
    let mut held_back = Vec::new();
    for function in module.definitions() {
        if is_operator(&function) && !is_library(&function) {
            function.remove("noinline");
            function.add("alwaysinline");
        } else if is_library(&function) && is_always_inlined(function) {
            function.remove("alwaysinline");
            function.calls().for_each(|call| call.remove_from_call("alwaysinline"));
            held_back.push(function.name());
        }
    }
    Machine::NEUTRAL.run_passes(module, "always-inline")?;
    held_back
        .iter()
        .filter_map(|name| module.function(name))
        .for_each(|function| function.add("alwaysinline"));
    let users = module.definitions().filter(|function| !is_library(function));
    users.flat_map(Function::instructions).for_each(Instruction::allow_fusing);
    Ok(())
}

/// After inlining, takes the leave back from all code but that of the kernels which asked.
pub fn restrict(module: &Module) {
    let others = module.definitions().filter(|function| !function.has_text(REQUESTED));
    others.flat_map(Function::instructions).for_each(Instruction::forbid_fusing);
}
