//! A scan in one pass: each block scans a tile, and looks back for what comes before it.

use warpsmith::device::prelude::*;

use super::super::tiles::{MOST_VECTORS, prefetch, read_tile, vectors_of};
use super::super::warp::{lane, scan_lanes};
use super::look_back::before_tile;
use super::reduce::tile_len;
use super::{Algorithm, CLAIM_BYTES, Grid, THREADS, room};

pub const fn shared_bytes<T>() -> usize {
    CLAIM_BYTES + room::<T>(THREADS / 32) + room::<T>(vectors_of::<T>() * THREADS)
}

impl Grid<'_> {
    /// Sets each element of `output` to those of `input` up to and including its index, combined. Launch the kernel with
    /// [`launch::scan`](crate::launch::scan).
    #[inline(always)]
    #[track_caller]
    pub fn inclusive_scan<T: Pod>(
        self,
        input: &[T],
        output: Global<T>,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) {
        self.scan(input, output, true, identity, combine);
    }

    /// Sets each element of `output` to those of `input` before its index, combined. The first gets `identity`. Launch
    /// the kernel with [`launch::scan`](crate::launch::scan).
    #[inline(always)]
    #[track_caller]
    pub fn exclusive_scan<T: Pod>(
        self,
        input: &[T],
        output: Global<T>,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) {
        self.scan(input, output, false, identity, combine);
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn scan<T: Pod>(
        mut self,
        input: &[T],
        output: Global<T>,
        is_inclusive: bool,
        identity: T,
        combine: impl Fn(T, T) -> T,
    ) {
        self.check(Algorithm::Scan, input, shared_bytes::<T>());
        let (steps, tile_len) = const { (vectors_of::<T>(), tile_len::<T>()) };
        let (tile, lanes, lane) = (self.claim_tile(), warp_size(), lane());
        let (warp, run) = (thread_idx().x / lanes, lanes * steps * 4);
        let start = (tile * tile_len + warp * run).min(input.len());
        let mut vectors: [[T; 4]; MOST_VECTORS] = read_tile(&input[start..], steps, [lane, lanes], identity);
        if self.plan.ahead != 0 {
            prefetch(input, tile * tile_len + self.plan.ahead, tile_len);
        }

        // What comes before each vector within the warp waits in shared memory, because the registers are full.
        let warp_totals = self.take::<T>(THREADS / lanes);
        let (mut warp_total, before_vectors) =
            (identity, self.take::<T>(steps * THREADS).matrix(steps, THREADS));
        for step in unrolled(0..steps) {
            let vector = &mut vectors[step];
            for index in unrolled(1..4) {
                vector[index] = combine(vector[index - 1], vector[index]);
            }
            let [before, total] = scan_lanes(vector[3], identity, &combine);
            before_vectors.set(step, thread_idx().x, combine(warp_total, before));
            warp_total = combine(warp_total, total);
        }
        if lane == 0 {
            warp_totals.set(warp, warp_total);
        }
        sync_block();

        // The first warp replaces each warp's total with that of all elements before its own.
        if warp == 0 {
            let is_a_warp = lane < warp_totals.len();
            let own = if is_a_warp { warp_totals.get(lane) } else { identity };
            let [before, total] = scan_lanes(own, identity, &combine);
            let before = combine(before_tile(&self, tile, total, identity, &combine), before);
            if is_a_warp {
                warp_totals.set(lane, before);
            }
        }
        sync_block();

        let before_warp = warp_totals.get(warp);
        let finish = |step: usize| {
            let before = combine(before_warp, before_vectors.get(step, thread_idx().x));
            let [a, b, c, d] = vectors[step];
            let [a, b, c] = [combine(before, a), combine(before, b), combine(before, c)];
            if is_inclusive { [a, b, c, combine(before, d)] } else { [before, a, b, c] }
        };
        let output = output.part(start, run.min(input.len() - start));
        if output.len() == run && self.plan.has_output_vectors != 0 {
            let output = output.part(0, run).vectors::<4>();
            for step in unrolled(0..steps) {
                output.set(step * lanes + lane, finish(step));
            }
        } else {
            for step in unrolled(0..steps) {
                for (index, value) in unrolled(((step * lanes + lane) * 4..).zip(finish(step))) {
                    if index < output.len() {
                        output.set(index, value);
                    }
                }
            }
        }
    }
}
