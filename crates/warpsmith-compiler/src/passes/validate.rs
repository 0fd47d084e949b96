//! Refuses what a GPU could not load, or would run differently from the CPU.
//!
//! ```text
//! refused:  @COUNT = global i32 0        a static that a kernel could write
//! refused:  declare @puts(ptr)           a function that no library has, if a call of it is left
//! ```

use std::collections::BTreeSet;

use super::{lines, panics};
use crate::llvm::Symbol;
use crate::unit::Unit;
use crate::{ErrorKind, HOST_CODE, HOST_CODE_FIX, Result, parts};

pub fn no_writable_statics(Unit { module, .. }: &mut Unit) -> Result {
    let mut writable = module.globals().into_iter().filter(|g| !g.is_declaration() && !g.is_constant());
    match writable
        .find(|global| !global.name().starts_with(panics::LINKS) && !global.name().starts_with("llvm."))
    {
        None => Ok(()),
        Some(global) => Err(ErrorKind::Refused.because(format!(
            "a kernel uses the writable static `{}`. The GPU would get a copy of its own, which the host never \
             sees. Pass a `Global<T>` instead{}",
            short_name(*global),
            lines::uses_of(*global)
        ))),
    }
}

pub fn all_defined(unit: &mut Unit) -> Result {
    let module = &unit.module;
    let functions = module.functions().into_iter().filter(|f| !f.is_intrinsic()).map(|function| *function);
    let is_provided = |name: String| {
        name == "warpsmith_shared"
            || unit.target.prefix_of_parts().is_some_and(|prefix| parts::is_shared(prefix, &name))
    };
    let globals = module.globals().into_iter().map(|global| *global).filter(|g| !is_provided(g.name()));
    let Some(missing) = functions.chain(globals).find(|s| s.is_declaration() && !s.users().is_empty()) else {
        return Ok(());
    };
    if let Some(reason) = missing.name().strip_prefix(HOST_CODE) {
        let place = lines::uses_of(missing);
        let message =
            format!("a kernel calls a function that the GPU cannot run. {reason}. {HOST_CODE_FIX}{place}");
        return Err(ErrorKind::Refused.because(message));
    }
    let users = missing.instructions_using().map(|user| short_name(*user.function()));
    let users = BTreeSet::from_iter(users.filter(|name| !name.contains(warpsmith_image::fast::SUFFIX)));
    let users: String = users.iter().map(|user| format!(", used by `{user}`")).collect();
    Err(ErrorKind::Refused.because(format!(
        "the symbol `{}`{users}, does not exist on the GPU. A kernel cannot call into the C library or the \
         host: write it in Rust{}",
        short_name(missing),
        lines::uses_of(missing)
    )))
}

/// The path without the crate that Warpsmith generates around the module.
fn short_name(symbol: Symbol) -> String {
    symbol.demangled().replace("warpsmith_kernels_root::source::", "").replace("warpsmith_kernels_root::", "")
}
