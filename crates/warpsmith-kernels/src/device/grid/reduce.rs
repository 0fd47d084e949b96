//! Each block reduces a share of the input, and a further launch reduces their results.

use warpsmith::device::prelude::*;

use super::super::tiles::{MOST_VECTORS, vectors_of, window};
use super::super::warp::{fold_few, lane, reduce_rows, reduce_vectors};
use super::{Algorithm, Grid, THREADS, room};

/// The elements that a block reads at once.
pub const fn tile_len<T>() -> usize {
    THREADS * vectors_of::<T>() * 4
}

/// The most tiles in a block's share.
pub const MOST_TILES: usize = 32;

pub const fn shared_bytes<T>() -> usize {
    room::<T>(THREADS)
}

impl Grid<'_> {
    /// Combines all of `input`. [`launch::reduce`](crate::launch::reduce) may launch the kernel several times,
    /// each time on the `results` of the launch before.
    #[inline(always)]
    #[track_caller]
    pub fn reduce<T: Pod>(self, input: &[T], results: Global<T>, identity: T, combine: impl Fn(T, T) -> T) {
        self.reduce_flipped(input, results, |value| value, identity, combine);
    }

    /// Like [`reduce`](Self::reduce), but `flip` is applied to each element and to the result. It must undo itself.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn reduce_flipped<T: Pod>(
        mut self,
        input: &[T],
        results: Global<T>,
        flip: impl Fn(T) -> T,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) {
        self.check(Algorithm::Reduce, input, shared_bytes::<T>());
        let (warp, warps) = (thread_idx().x / warp_size(), THREADS / warp_size());
        let (totals, run) = (self.take::<T>(THREADS), const { tile_len::<T>() } / warps);
        let share = window(input, block_idx().x * self.plan.share, self.plan.share);
        // The warps read each tile side by side. So each keeps its total of every tile apart, in the lane of that number.
        let mut own = identity;
        for (number, tile) in share.chunks(const { tile_len::<T>() }).enumerate() {
            let (vectors, rest) = window(tile, warp * run, run).as_chunks();
            let total = reduce_vectors(vectors, &flip, identity, &combine);
            let total = fold_few(total, rest, &|total, value| combine(total, flip(value)));
            own = if lane() == number { total } else { own };
        }
        totals.set(lane() * warps + warp, own);
        sync_block();
        if warp == 0 {
            let mut values = [identity; MOST_VECTORS];
            unrolled(0..warps).for_each(|row| values[row] = totals.get(row * warp_size() + lane()));
            let total = reduce_rows(values, warps, &combine);
            if lane() == 0 {
                results.set(block_idx().x, flip(total));
            }
        }
    }
}
