//! Has functions inlined that a target can handle only as a part of their kernel.

use std::collections::HashMap;

use super::panics::{REPORT, force_inlining};
use crate::analysis::calls::Calls;
use crate::llvm::{Function, Instruction, Module};

/// A function is not inlined if it would have more instructions than this.
const MOST_INLINED: usize = 200_000;

/// Marks each function that holds or can reach an instruction that `is_wanted`, but for recursions and the report of a panic.
/// LLVM's pass `always-inline` does the rest.
pub fn force_where(module: &Module, is_wanted: impl Fn(Instruction) -> bool) {
    let calls = Calls::of(module);
    let graph = calls.below(&Vec::from_iter(module.definitions()));
    // The instructions of each marked function, once its own marked callees are inlined.
    let mut sizes = HashMap::<Function, usize>::new();
    for group in graph.groups().filter(|group| !graph.is_recursive(group) && group[0].name() != REPORT) {
        let inner = |i: Instruction| sizes.get(&i.callee()?).copied();
        let (function, mut size, mut is_marked) = (group[0], 0, false);
        for instruction in function.instructions() {
            size += inner(instruction).unwrap_or(1);
            is_marked |= inner(instruction).is_some() || is_wanted(instruction);
        }
        if is_marked && size <= MOST_INLINED {
            sizes.insert(function, size);
            force_inlining(function);
        }
    }
}
