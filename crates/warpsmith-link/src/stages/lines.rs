//! Points line information at the user's code. A fault in `get` is at the line that called it, not in the library.

use std::collections::BTreeSet;

use crate::llvm::{Function, Module, Symbol};

/// The folders that the build gives `core` and the device library.
const LIBRARIES: [&str; 2] = ["library/", "warpsmith-device/"];

fn is_users(file: &str) -> bool {
    !LIBRARIES.iter().any(|folder| file.starts_with(folder))
}

pub fn lift(module: &Module) {
    module
        .definitions()
        .flat_map(Function::instructions)
        .for_each(|instruction| instruction.lift_line(is_users));
}

/// The lines that use `symbol`, in rustc's style, if the module has line information.
pub fn uses_of(symbol: Symbol) -> String {
    let lines: BTreeSet<_> = symbol.instructions_using().filter_map(|user| user.line_in(is_users)).collect();
    lines.iter().take(5).map(|line| format!("\n --> {line}")).collect()
}
