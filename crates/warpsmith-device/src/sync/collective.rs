//! Reductions and scans over a block.
//!
//! Each warp works alone, leaves its total in shared memory, and reads the totals that it needs.

use super::sync_block;
use crate::{
    Pod, SharedSlice, backend, block_dim, lane_idx, thread_idx, warp_exclusive_scan, warp_inclusive_scan,
    warp_reduce, warp_size,
};

/// Combines the `value` of every thread of the block, in the threads' order, and gives the result to all.
///
/// `combine` must be associative. `scratch` needs an element for each warp, so 32 always suffice, and is free
/// again on return. Every thread of the block must take part. The call orders memory as [`sync_block`] does.
///
/// # Panics
///
/// If `scratch` is too short.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn block_reduce<T: Pod>(value: T, scratch: &SharedSlice<T>, combine: impl Fn(T, T) -> T) -> T {
    let warps = Warps::new(scratch);
    warps.share(warp_reduce(value, &combine));
    let total = warps.total(warps.count, &combine);
    sync_block();
    total
}

/// Combines the `value` of the block's threads up to and including this one. See [`block_reduce`] for the rules.
///
/// # Panics
///
/// If `scratch` is too short.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn block_inclusive_scan<T: Pod>(value: T, scratch: &SharedSlice<T>, combine: impl Fn(T, T) -> T) -> T {
    let warps = Warps::new(scratch);
    let mut result = warp_inclusive_scan(value, &combine);
    warps.share(result);
    if warps.own > 0 {
        result = combine(warps.total(warps.own, &combine), result);
    }
    sync_block();
    result
}

/// Combines the `value` of the block's threads before this one. The first gets `identity`, which `combine` must
/// ignore. See [`block_reduce`] for the rules.
///
/// # Panics
///
/// If `scratch` is too short.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn block_exclusive_scan<T: Pod>(
    value: T,
    identity: T,
    scratch: &SharedSlice<T>,
    combine: impl Fn(T, T) -> T,
) -> T {
    let warps = Warps::new(scratch);
    let mut result = warp_exclusive_scan(value, identity, &combine);
    warps.share(combine(result, value));
    if warps.own > 0 {
        result = combine(warps.total(warps.own, &combine), result);
    }
    sync_block();
    result
}

/// The warps of a block, as one thread sees them.
struct Warps<'a, T: Pod> {
    totals: SharedSlice<'a, T>,
    count: usize,
    own: usize,
    is_last_lane: bool,
}

impl<'a, T: Pod> Warps<'a, T> {
    #[inline(always)]
    #[track_caller]
    fn new(scratch: &SharedSlice<'a, T>) -> Self {
        let (at, size) = (thread_idx(), block_dim());
        let (thread, threads) = ((at.z * size.y + at.y) * size.x + at.x, size.x * size.y * size.z);
        let shift = warp_size().trailing_zeros();
        let count = ((threads - 1) >> shift) + 1;
        if scratch.len() < count {
            let message = "the scratch has \0 elements, but needs one for each of the block's \0 warps";
            backend::fail(message, [scratch.len(), count, 0]);
        }
        let is_last_lane = lane_idx() + 1 == warp_size() || thread + 1 == threads;
        Self { totals: scratch.part(0, count), count, own: thread >> shift, is_last_lane }
    }

    /// Shows the block the `total` of each warp's last lane.
    #[inline(always)]
    #[track_caller]
    fn share(&self, total: T) {
        if self.is_last_lane {
            self.totals.set(self.own, total);
        }
        sync_block();
    }

    /// The total of the first `count` warps, of which there is at least one.
    #[inline(always)]
    #[track_caller]
    fn total(&self, count: usize, combine: impl Fn(T, T) -> T) -> T {
        let mut total = self.totals.get(0);
        for warp in 1..count {
            total = combine(total, self.totals.get(warp));
        }
        total
    }
}
