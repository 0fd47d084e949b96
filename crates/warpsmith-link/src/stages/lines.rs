//! Points line information at the user's code. A fault in `get` is at the line that called it, not in the library.

use crate::llvm::{Function, Module};

/// The folders that the build gives `core` and the device library.
const LIBRARIES: [&str; 2] = ["library/", "warpsmith-device/"];

pub fn lift(module: &Module) {
    for instruction in module.definitions().flat_map(Function::instructions) {
        instruction.lift_line(|file| !LIBRARIES.iter().any(|folder| file.starts_with(folder)));
    }
}
