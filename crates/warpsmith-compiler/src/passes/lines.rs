//! Points line information at the user's code. A fault in `get` is at the line that called it, not in the library.
//!
//! ```text
//! before:  a store at warpsmith-device/src/memory/view.rs:80, inlined at src/kernels.rs:7
//! after:   a store at src/kernels.rs:7
//! ```

use std::collections::{BTreeSet, HashSet, VecDeque};

use crate::analysis::addresses::pointer_of;
use crate::llvm::{Function, Instruction, Module, Symbol, Value};

/// The folders that the build gives `core` and the device library.
const LIBRARIES: [&str; 2] = ["library/", "warpsmith-device/"];

fn is_users(file: &str) -> bool {
    !LIBRARIES.iter().any(|folder| file.starts_with(folder))
}

pub fn lift(module: &Module) {
    for instruction in module.definitions().flat_map(Function::instructions) {
        // LLVM drops the lines of some accesses that it moves. The line that computes the address then stands in.
        let address = pointer_of(instruction).and_then(Value::as_instruction);
        let bases = std::iter::successors(address, |own| own.operands().first()?.as_instruction());
        let mut sources = [instruction].into_iter().chain(bases.take(3));
        if let Some(source) = sources.find(|own| own.line_in(is_users).is_some()) {
            instruction.take_line_of(source, is_users);
        }
    }
}

/// The lines that use `symbol`, in rustc's style, if the module has line information.
pub fn uses_of(symbol: Symbol) -> String {
    let lines: BTreeSet<_> = symbol.instructions_using().filter_map(|user| user.line_in(is_users)).collect();
    lines.iter().take(5).map(|line| format!("\n --> {line}")).collect()
}

/// The same for one instruction.
pub fn place_of(instruction: Instruction) -> String {
    instruction.line_in(is_users).map(|line| format!("\n --> {line}")).unwrap_or_default()
}

/// The same for the user's calls that lead to `function` through the fewest functions of the libraries.
pub fn nearest_callers(function: Function) -> String {
    let (mut pending, mut seen) = (VecDeque::from([function]), HashSet::new());
    while let Some(function) = pending.pop_front() {
        match uses_of(*function) {
            lines if lines.is_empty() => {
                pending.extend(function.calls().map(|call| call.function()).filter(|f| seen.insert(*f)));
            }
            lines => return lines,
        }
    }
    String::new()
}
