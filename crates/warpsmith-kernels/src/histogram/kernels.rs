//! Counts bytes in shared memory, where each bin has a counter in every bank, so that no input causes conflicts.

use core::array::from_fn;

use warpsmith::device::prelude::*;

use crate::device::grid::portable::{add_to_counter, is_cuda, scaled};
use crate::device::tiles::window;

const THREADS: usize = 512;
const VECTORS: usize = 4;
/// The bytes that a block reads at once.
pub const TILE: usize = THREADS * VECTORS * 16;
pub const BANKS: usize = 32;

/// Adds to `counts[b]` how many bytes are `b`. A block takes `share` bytes: whole tiles, and fewer than 2³².
///
/// Unless there are fewer than 16 `bytes`, they start at a multiple of that.
#[kernel(block = THREADS, min_blocks = 2)]
pub fn count_bytes(bytes: &[u8], share: usize, counts: Global<u64>, table: SharedSlice<u32>) {
    let (thread, banks) = (thread_idx().x, scaled(BANKS, is_cuda()));
    let table = table.part(0, 256 * banks);
    for index in 0..table.len() / 4 / THREADS {
        table.vectors::<4>().set(index * THREADS + thread, [0; 4]);
    }
    let (table, bytes) = (table.matrix(256, banks), window(bytes, block_idx().x * share, share));
    sync_block();

    let count = |byte: u8| _ = table.row(byte.into()).atomic_add(thread % banks, 1);
    let count_vector =
        |words: [u32; 4]| unrolled(words).for_each(|word| unrolled(word.to_le_bytes()).for_each(count));
    let (vectors, rest) = bytes.split_at(bytes.len() / 16 * 16);
    if let Some(&byte) = rest.get(thread) {
        count(byte);
    }
    for tile in vectors.chunks(TILE) {
        let tile = tile.cast::<u32>().vectors::<4>();
        if tile.len() == THREADS * VECTORS {
            let own: [_; VECTORS] = from_fn(|step| tile.get(step * THREADS + thread));
            unrolled(own).for_each(count_vector);
        } else {
            (thread..tile.len()).step_by(THREADS).for_each(|index| count_vector(tile.get(index)));
        }
    }
    sync_block();

    if thread < 256 {
        let count = (0..banks).map(|index| table.get(thread, (index + thread) % banks)).sum::<u32>();
        if count != 0 {
            add_to_counter(counts, thread, count);
        }
    }
}
