//! Asks for more stack for kernels whose need ptxas cannot work out.

use std::collections::HashSet;

use warpsmith_image::Signature;

use crate::llvm::{Function, Module, Opcode};

/// Enough for `core::fmt` on nested values, which the driver's default of 1 KiB is not.
const FOR_INDIRECT_CALLS: usize = 2048;

pub fn raise(module: &Module, kernels: &mut [Signature]) {
    for kernel in kernels {
        if kernel.stack_bytes == 0 && module.function(&kernel.entry).is_some_and(calls_indirectly) {
            kernel.stack_bytes = FOR_INDIRECT_CALLS;
        }
    }
}

fn calls_indirectly(kernel: Function) -> bool {
    let (mut pending, mut seen) = (vec![kernel], HashSet::new());
    while let Some(function) = pending.pop() {
        for call in function.instructions().filter(|i| i.opcode() == Opcode::Call && !i.is_assembly()) {
            let Some(callee) = call.callee() else { return true };
            pending.extend(seen.insert(callee).then_some(callee));
        }
    }
    false
}
