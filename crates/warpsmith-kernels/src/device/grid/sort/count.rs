//! Counts the digits of all places in one pass. Each digit has a counter in every bank of shared memory, so that no input
//! causes conflicts.

use warpsmith::device::prelude::*;

use super::super::super::key::Bits;
use super::super::super::ranking::DIGITS;
use super::super::super::tiles::{MOST_VECTORS, fitting, read_tile, window, zeroed};
use super::super::portable::{add_to_counter, is_cuda, scaled};
use super::super::{Grid, THREADS, room};

const BANKS: usize = 32;

/// The shared memory that counting uses.
pub const fn count_bytes(is_cuda: bool) -> usize {
    room::<u32>(DIGITS * scaled(BANKS, is_cuda))
}

const fn vectors_of<T>() -> usize {
    fitting::<[T; 4]>(64, MOST_VECTORS)
}

/// The items that a block reads at once.
pub const fn count_tile_len<T>() -> usize {
    THREADS * vectors_of::<T>() * 4
}

impl Grid<'_> {
    /// Adds to element `256 * n + d` of the scratch memory how many items have `d` as byte `n` of their `bits`.
    ///
    /// A block's share has whole tiles, and fewer than 2³² items.
    #[inline(always)]
    pub(crate) fn count_digits<T: Pod, B: Bits>(mut self, input: &[T], bits: impl Fn(T) -> B) {
        let (thread, places, steps) = (thread_idx().x, size_of::<B>(), const { vectors_of::<T>() });
        let banks = scaled(BANKS, is_cuda());
        let table = self.take::<u32>(DIGITS * banks);
        for index in 0..DIGITS * banks / 4 / THREADS {
            table.vectors::<4>().set(index * THREADS + thread, [0; 4]);
        }
        let table = table.matrix(DIGITS, banks);
        sync_block();

        // A bank counts one place, and neighbouring lanes take the places in different orders.
        let count = |item: T| {
            let turned = bits(item).rotated_right((thread % places * 8) as u32);
            for step in unrolled(0..places) {
                let bank = thread % banks / places * places + (thread + step) % places;
                table.row(turned.word_at(step as u32 * 8) as usize % DIGITS).atomic_add(bank, 1);
            }
        };
        let share = window(input, block_idx().x * self.plan.share, self.plan.share);
        let tiles = share.chunks_exact(const { count_tile_len::<T>() });
        let (rest, mut index) = (tiles.remainder(), thread);
        while let Some(&item) = rest.get(index) {
            count(item);
            index += THREADS;
        }
        for tile in tiles {
            let vectors: [[T; 4]; MOST_VECTORS] = read_tile(tile, steps, [thread, THREADS], zeroed());
            for step in unrolled(0..steps) {
                unrolled(vectors[step]).for_each(count);
            }
        }
        sync_block();

        for place in 0..places {
            let own = (0..banks / places).map(|index| (index + thread) * places % banks + place);
            let count = own.map(|bank| table.get(thread, bank)).sum::<u32>();
            if count != 0 {
                add_to_counter(self.scratch, place * DIGITS + thread, count);
            }
        }
    }
}
