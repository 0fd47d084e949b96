//! Finds the capabilities that each kernel needs, so that a device which lacks one can refuse the kernel by name.
//!
//! ```text
//! before:  fn kernel() { helper() }    fn helper() { %y = fadd double %x, 1.0 }
//! after:   the same, and the kernel's signature has the line `needs f64`
//! ```

use std::collections::HashMap;

use warpsmith_image::{Capabilities, Capability};

use crate::Result;
use crate::analysis::calls::Calls;
use crate::llvm::{Function, Instruction};
use crate::ops::Operation;
use crate::unit::Unit;

pub fn find(Unit { module, kernels, .. }: &mut Unit) -> Result {
    let (calls, mut known) = (Calls::of(module), HashMap::<Function, Capabilities>::new());
    for kernel in kernels {
        let graph = calls.below(&[kernel.function_in(module)]);
        let own = graph.functions.iter().flat_map(|&function| {
            known
                .entry(function)
                .or_insert_with(|| function.instructions().filter_map(need_of).collect())
                .iter()
        });
        let barrier = kernel.signature.grid_barrier().map(|_| Capability::GridBarrier);
        kernel.signature.needs =
            own.chain((!graph.is_plain()).then_some(Capability::DynamicCalls)).chain(barrier).collect();
    }
    Ok(())
}

fn need_of(instruction: Instruction) -> Option<Capability> {
    if Operation::called_by(instruction)
        .is_some_and(|own| own.name == "atomic" && own.variant.ends_with(".64"))
    {
        return Some(Capability::WideAtomics);
    }
    let mut values = instruction.operands().into_iter().chain([instruction.value()]);
    values.any(|value| value.ty().float_bits() == Some(64)).then_some(Capability::F64)
}
