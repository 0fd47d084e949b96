//! Keeps the back end from dropping a choice between a square root and a NaN.
//!
//! LLVM turns `if root.is_nan() { bits } else { root.to_bits() }` into the root alone when `bits` are those of any
//! NaN, which changes an integer. It does not know that NVIDIA's own intrinsic, the same instruction, is a root.

use crate::llvm::Module;

pub fn hide(module: &Module) {
    for (general, own) in [("llvm.sqrt.f32", "llvm.nvvm.sqrt.rn.f"), ("llvm.sqrt.f64", "llvm.nvvm.sqrt.rn.d")]
    {
        if let Some(function) = module.function(general) {
            function.set_name(own);
        }
    }
}
