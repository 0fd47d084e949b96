//! Makes casts between floats and 128-bit integers calls into `compiler_builtins`. The back end aborts on them.
//!
//! ```text
//! before:  %x = uitofp i128 %n to float
//! after:   %x = call float @__floatuntisf(i128 %n)
//! ```

use crate::Result;
use crate::llvm::Instruction;
use crate::unit::Unit;

/// This follows the first link, so that it sees the casts in `core` too.
pub fn call_library(Unit { module, library, .. }: &mut Unit) -> Result {
    let mut has_calls = false;
    for instruction in module.definitions().flat_map(|function| function.instructions()) {
        let Some(name) = routine(instruction) else { continue };
        let operand = instruction.operands()[0];
        let routine = module.declare(&name, instruction.ty(), &[operand.ty()]);
        instruction.replace_uses_with(instruction.insert_call_before(routine, &[operand]));
        has_calls = true;
    }
    if has_calls { module.link_lazily(&crate::error::read(library)?) } else { Ok(()) }
}

/// Rust's versions of these routines saturate and turn a NaN into 0, as `as` does.
fn routine(instruction: Instruction) -> Option<String> {
    let cast = instruction.as_cast()?;
    let (from, to) = (cast.operand.ty(), instruction.ty());
    let float = if from.float_bits().or(to.float_bits())? == 32 { "sf" } else { "df" };
    if from.is_integer_of(128) {
        Some(format!("__float{}ti{float}", if cast.is_signed { "" } else { "un" }))
    } else if to.is_integer_of(128) {
        Some(format!("__fix{}{float}ti", if cast.is_signed { "" } else { "uns" }))
    } else {
        None
    }
}
