//! Algorithms for the threads of one block, on items that they hold in arrays.
//!
//! The items have the order of the threads: all of thread 0's come first, then all of thread 1's, and so on. Every thread
//! of the block must make the call. Shared memory that a function takes as `scratch` is free again when it returns.
//!
//! An operator must be associative, and need not be commutative. For one value in each thread, the prelude has
//! [`block_reduce`] and its kin.
//!
//! ```
//! # use warpsmith::device::prelude::*;
//! use warpsmith_kernels::block;
//!
//! /// The median of the 1024 samples that 256 threads hold.
//! fn median(samples: [f32; 4], tile: &SharedSlice<f32>, scratch: &SharedSlice<u32>) -> f32 {
//!     let _ = block::sort_by_key(samples, tile, scratch, |sample| sample);
//!     tile.get(512)
//! }
//! ```

use warpsmith::device::prelude::*;
use warpsmith::device::{View, Writable};

use super::key::{Bits, Key};
use super::ranking::{DIGITS, TEAM, cleared_row, take_place};

/// Combines all items of the block, and gives the result to every thread.
///
/// # Panics
///
/// Unless `scratch` has an element for each warp.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn reduce<T: Pod, const N: usize>(
    items: [T; N],
    scratch: &SharedSlice<T>,
    combine: impl Fn(T, T) -> T,
) -> T {
    block_reduce(fold(items, &combine), scratch, &combine)
}

/// Replaces each item with all items up to and including it, combined. `combine` must ignore `identity`.
///
/// # Panics
///
/// Unless `scratch` has an element for each warp.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn inclusive_scan<T: Pod, const N: usize>(
    mut items: [T; N],
    identity: T,
    scratch: &SharedSlice<T>,
    combine: impl Fn(T, T) -> T,
) -> [T; N] {
    let mut total = block_exclusive_scan(fold(items, &combine), identity, scratch, &combine);
    for item in unrolled(&mut items) {
        total = combine(total, *item);
        *item = total;
    }
    items
}

/// Replaces each item with all items before it, combined. The first gets `identity`, which `combine` must ignore.
///
/// # Panics
///
/// Unless `scratch` has an element for each warp.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn exclusive_scan<T: Pod, const N: usize>(
    mut items: [T; N],
    identity: T,
    scratch: &SharedSlice<T>,
    combine: impl Fn(T, T) -> T,
) -> [T; N] {
    let mut total = block_exclusive_scan(fold(items, &combine), identity, scratch, &combine);
    for item in unrolled(&mut items) {
        (*item, total) = (total, combine(total, *item));
    }
    items
}

/// Writes the items for which `keep` is true to the start of `output`, in their order, and returns their number.
///
/// `output` is a `Global` or a `SharedSlice`, and all threads of the block may read it on return.
///
/// # Panics
///
/// If `output` is too short for those items, or `scratch` lacks an element for each warp.
#[inline(always)]
#[track_caller]
pub fn select<T: Pod, const N: usize>(
    items: [T; N],
    output: View<T, impl Writable>,
    scratch: &SharedSlice<u32>,
    keep: impl Fn(T) -> bool,
) -> usize {
    let mut kept = [0; N];
    unrolled(0..N).for_each(|index| kept[index] = u32::from(keep(items[index])));
    let places = exclusive_scan(kept, 0, scratch, |a, b| a + b);
    for index in unrolled(0..N) {
        if kept[index] != 0 {
            output.set(places[index] as usize, items[index]);
        }
    }
    reduce(kept, scratch, |a, b| a + b) as usize
}

/// The elements of `scratch` that [`sort_by_key`] needs in a block of this many threads.
#[must_use]
pub const fn sort_scratch(threads: usize) -> usize {
    threads / TEAM * (DIGITS + 1)
}

/// Sorts the block's items by `key`, from the least, and returns those that then fall to this thread.
///
/// Items with equal keys keep their order. The sorted items are also left at the start of `tile`, where all threads may
/// read them. Call [`sync_block`] between such a read and the next write to `tile`.
///
/// # Panics
///
/// Unless the block is a row of a multiple of 32 threads, `tile` has room for all items, and `scratch` has
/// [`sort_scratch`] elements.
#[inline(always)]
#[track_caller]
#[must_use]
pub fn sort_by_key<T: Pod, K: Key, const N: usize>(
    mut items: [T; N],
    tile: &SharedSlice<T>,
    scratch: &SharedSlice<u32>,
    key: impl Fn(T) -> K,
) -> [T; N] {
    let (thread, threads) = (thread_idx().x, block_dim().x);
    assert!(
        threads.is_multiple_of(TEAM) && block_dim().y * block_dim().z == 1,
        "`block::sort_by_key` needs a block that is one row of a multiple of 32 threads"
    );
    assert!(tile.len() >= threads * N, "`tile` needs an element for each item of the block");
    assert!(
        scratch.len() >= sort_scratch(threads),
        "`scratch` needs `block::sort_scratch(threads)` elements"
    );
    let teams = threads / TEAM;
    let (counters, warps) = (scratch.part(0, teams * DIGITS), scratch.part(teams * DIGITS, teams));
    // Read by digits first and by teams second, the counters are in the order of the result. Each thread scans eight.
    let counter = |index: usize| {
        let position = thread * (DIGITS / TEAM) + index;
        position % teams * DIGITS + position / teams
    };

    unrolled(0..N).for_each(|index| tile.set(thread * N + index, items[index]));
    sync_block();
    for place in 0..size_of::<K>() as u32 {
        let (digit, row) = (|item| key(item).encoded().word_at(place * 8), cleared_row(counters));
        for step in unrolled(0..N) {
            items[step] = tile.get((thread / TEAM * N + step) * TEAM + thread % TEAM);
            row.atomic_add(digit(items[step]) as usize % DIGITS, 1);
        }
        sync_block();
        let counts: [_; DIGITS / TEAM] = core::array::from_fn(|index| counters.get(counter(index)));
        for (index, start) in
            unrolled(exclusive_scan(counts, 0, &warps, |a, b| a + b).into_iter().enumerate())
        {
            counters.set(counter(index), start);
        }
        sync_block();
        for item in unrolled(items) {
            tile.set(take_place(row, digit(item)) as usize, item);
        }
        sync_block();
    }
    unrolled(0..N).for_each(|index| items[index] = tile.get(thread * N + index));
    items
}

/// One thread's items, combined.
#[inline(always)]
fn fold<T: Pod, const N: usize>(items: [T; N], combine: impl Fn(T, T) -> T) -> T {
    const { assert!(N > 0, "each thread needs at least one item") };
    unrolled(1..N).fold(items[0], |total, index| combine(total, items[index]))
}
