//! What the algorithms do differently off NVIDIA's own driver, where a device may have only 32 KiB of shared memory and no atomics
//! of 64 bits.

use warpsmith::device::prelude::*;

/// Whether this is code for CUDA. It is a constant, and the host's function of this name gives the same answer.
#[inline(always)]
pub fn is_cuda() -> bool {
    has_arch!("sm_70")
}

/// A count that sizes the shared memory: `full` for CUDA, and elsewhere half as much but at least one.
pub const fn scaled(full: usize, is_cuda: bool) -> usize {
    if is_cuda { full } else { full.div_ceil(2) }
}

/// Adds to a counter that no thread reads in the same launch.
#[inline(always)]
pub fn add_to_counter(counters: Global<u64>, index: usize, term: u32) {
    if is_cuda() {
        counters.atomic_add(index, term.into());
        return;
    }
    // The low half passes its end once for each carry, whatever the order of the additions is.
    let halves = counters.part(index, 1).cast::<u32>();
    if halves.atomic_add(0, term).checked_add(term).is_none() {
        halves.atomic_add(1, 1);
    }
}
