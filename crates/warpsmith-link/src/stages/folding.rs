//! Lets a kernel run with fewer blocks only if nothing that it calls can tell, and if that pays.
//!
//! `#[kernel]` has judged the kernel's own text. A thread that does little spends much of its time starting, which one
//! with several elements does only once.

use std::collections::HashSet;

use warpsmith_image::{Param, ParamKind, Signature};

use super::loops;
use crate::Target;
use crate::llvm::{Block, Function, Module, Opcode};

/// Follows each kernel's calls, before any is inlined. The gain has been measured only on NVIDIA's GPUs.
pub fn confirm(module: &Module, kernels: &mut [Signature], target: &Target) {
    for kernel in kernels.iter_mut().filter(|kernel| kernel.folds) {
        kernel.folds =
            matches!(target, Target::Nvptx(_)) && module.function(&kernel.entry).is_none_or(only_computes);
    }
}

/// Leaves out the kernels that loop over more than their elements, or whose elements are as wide as vectors. Those gain
/// nothing, and with fewer blocks the multiprocessors would finish further apart.
pub fn keep_short(module: &Module, kernels: &mut [Signature]) {
    for kernel in kernels.iter_mut().filter(|kernel| kernel.folds) {
        let sides = if kernel.params.iter().any(|param| param.kind == ParamKind::RowsMut) { 2 } else { 1 };
        let is_wide = |param: &Param| {
            matches!(param.kind, ParamKind::SliceMut | ParamKind::RowsMut) && param.size >= 16
        };
        kernel.folds = !kernel.params.iter().any(is_wide)
            && module.function(&kernel.entry).is_none_or(|entry| count_loops(&entry.blocks()) <= sides);
    }
}

fn count_loops(blocks: &[Block]) -> usize {
    loops::outermost(blocks).iter().map(|found| 1 + count_loops(&found[1..])).sum()
}

fn only_computes(kernel: Function) -> bool {
    let (mut pending, mut seen) = (vec![kernel], HashSet::new());
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            let callee = match (instruction.opcode(), instruction.callee()) {
                (Opcode::Call, Some(callee)) => callee,
                // Assembly, or a call through a pointer.
                (Opcode::Call | Opcode::AtomicUpdate, _) => return false,
                _ => continue,
            };
            // A panic may name any thread.
            if callee.has("noreturn") || !seen.insert(callee) {
                continue;
            }
            match callee.name().split_once('.') {
                Some(("warpsmith", name)) if !is_neutral(name) => return false,
                Some(("llvm", name)) if name.starts_with("nvvm.") || name.starts_with("amdgcn.") => {
                    return false;
                }
                Some(("warpsmith" | "llvm", _)) => {}
                _ => pending.push(callee),
            }
        }
    }
    true
}

/// Whether the prelude's function of this name only deals elements, or does the same in every thread.
fn is_neutral(name: &str) -> bool {
    let is_float = |ty| ["f32", "f64", "f16", "bf16", "f16x2", "bf16x2"].contains(&ty);
    match name.split('.').collect::<Vec<_>>()[..] {
        ["share", ..] | ["conceal" | "saturate" | "narrow" | "kernel_id"] => true,
        ["load" | "store", _, _] | ["has_arch" | "unroll" | "warp_size"] => true,
        [_, ty] => is_float(ty),
        _ => false,
    }
}
