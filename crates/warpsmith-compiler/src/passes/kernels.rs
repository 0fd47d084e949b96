//! Finds the kernels, reads what `#[kernel]` says of them, and chooses their symbols.
//!
//! ```text
//! before:  @"warpsmith.signature.root::source::k::scale<f32>" = "options .. kernel .. param .."
//!          define void @"warpsmith.kernel.root::source::k::scale<f32>"(..)
//! after:   the kernel `scale<f32>`, with the symbol scale_f32
//!          define void @warpsmith.kernel.scale_f32(..)
//! ```

use std::collections::HashSet;

use warpsmith_image::{Signature, ptx};

use super::fusion;
use crate::llvm::{Function, Module};
use crate::unit::{Kernel, Unit};
use crate::{ErrorKind, Result};

/// `#[kernel]` exports two symbols: one of these, then the kernel's full path.
pub const ENTRY: &str = "warpsmith.kernel.";
const SIGNATURE: &str = "warpsmith.signature.";

/// The limit of the oldest supported drivers, which keeps a kernel loadable on all of them.
pub const MOST_PARAMETER_BYTES: usize = 4096;

/// Until the library is linked, each entry point keeps a prefix, so that it cannot have the name of one of its functions.
pub fn find(unit: &mut Unit) -> Result {
    let mut described =
        Vec::from_iter(unit.module.globals().into_iter().map(|global| (global.name(), global)));
    described.sort_by(|a, b| a.0.cmp(&b.0));
    let mut symbols = HashSet::new();
    for (symbol, global) in described {
        let Some(path) = symbol.strip_prefix(SIGNATURE) else { continue };
        let text = global.bytes().and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or_default();
        let found = Kernel::parse_list(&text)?.pop().zip(unit.module.function(&format!("{ENTRY}{path}")));
        let (mut kernel, function) =
            found.ok_or_else(|| ErrorKind::Bug.because(format!("kernel `{path}` is incomplete")))?;
        let name = Vec::from_iter(path.replace("r#", "").split("::").skip(unit.depth)).join("::");
        let mut entry = symbol_for(&name);
        while !symbols.insert(entry.clone()) {
            entry.push('_');
        }
        function.set_name(&format!("{ENTRY}{entry}"));
        if kernel.options.fuses {
            function.set_text(fusion::REQUESTED, "");
        }
        (kernel.signature.name, kernel.signature.entry) = (name.into(), entry.into());
        let is_left_to_host = kernel.signature.has_tiles() && !unit.target.has_teams();
        if !is_left_to_host && kernel.signature.min_arch.is_none_or(|needed| unit.target.provides(needed)) {
            check_parameters(&kernel.signature)?;
            unit.kernels.push(kernel);
        } else {
            unit.left_out.push(kernel.signature);
        }
    }
    Ok(())
}

/// The kernel's function, between this pass and the one that exports it.
pub fn unexported<'m>(module: &'m Module, kernel: &Kernel) -> Function<'m> {
    module.function(&format!("{ENTRY}{}", kernel.signature.entry)).expect("`find` has given it that name")
}

/// A kernel has one symbol on every target, so it obeys the strictest rules, which are those of PTX.
fn symbol_for(path: &str) -> String {
    let escape = |c: char| match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' => c.to_string(),
        '>' => String::new(),
        _ if c.is_ascii() => "_".into(),
        _ => format!("_u{:x}", u32::from(c)),
    };
    let name: String = path.chars().map(escape).collect();
    let is_reserved = !ptx::is_identifier(&name) || ["function_name", "inlined_at"].contains(&&*name);
    if is_reserved { name + "_" } else { name }
}

pub fn parameter_bytes(kernel: &Signature) -> usize {
    kernel.slots().fold(0, |end: usize, slot| end.next_multiple_of(slot.align) + slot.size)
}

fn check_parameters(kernel: &Signature) -> Result {
    let bytes = parameter_bytes(kernel);
    if bytes <= MOST_PARAMETER_BYTES {
        return Ok(());
    }
    Err(ErrorKind::Refused.because(format!(
        "the parameters of kernel `{}` take {bytes} bytes, and the limit is {MOST_PARAMETER_BYTES}. Pass large values \
         in a buffer",
        kernel.name
    )))
}
