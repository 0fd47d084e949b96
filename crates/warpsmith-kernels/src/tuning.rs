//! What decides between a routine's paths.

use warpsmith::image::Arch;
use warpsmith::{Queue, Slice};

/// Whether `slice` starts at a multiple of `bytes`, as vectors of that size need.
pub fn is_aligned<T>(slice: &Slice<T>, bytes: usize) -> bool {
    slice.as_ptr().address().is_multiple_of(bytes as u64)
}

/// The number of `T` in `mebibytes` on Hopper, and otherwise 0 for no prefetching. Fetching too far ahead of a smaller
/// cache would read everything twice.
pub fn prefetch_distance<T>(on: &impl Queue, mebibytes: usize) -> usize {
    match on.backend().device().arch {
        Arch::Sm(sm) if sm.major == 9 => (mebibytes << 20) / size_of::<T>(),
        _ => 0,
    }
}

/// Whether the device runs the code that was compiled for CUDA.
pub fn is_cuda(on: &impl Queue) -> bool {
    matches!(on.backend().device().arch, Arch::Sm(_))
}

/// The shared memory that a block of this many threads may ask for. Off CUDA, a kernel whose threads wait for each other also needs
/// two words for each thread and a few for each warp.
pub fn usable_shared_bytes(on: &impl Queue, threads: usize) -> usize {
    let all = on.backend().device().shared_bytes;
    if is_cuda(on) { all } else { all.saturating_sub(9 * threads + 128) }
}
