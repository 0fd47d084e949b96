//! Compaction by flags, for items of any size. It differs from [`Grid::select`] in that a block collects the indices of the
//! chosen items, and so never reads the others.

use warpsmith::device::prelude::*;

use crate::device::grid::select::{part_for_chosen, shared_bytes};
use crate::device::grid::{Algorithm, Grid, THREADS};
use crate::device::tiles::{has_vectors, prefetch, window};
use crate::device::units::{Units, gather, with_unsigned};
use crate::device::warp::count_in_block;

/// The flags of one thread.
const RUN: usize = u32::BITS as usize;
pub const TILE: usize = THREADS * RUN;
pub const SHARED_BYTES: usize = shared_bytes::<u16>(TILE);

/// A block prefetches its items up to this size, at which those of all running blocks fit in the cache.
const MOST_PREFETCHED: usize = 32 << 10;

/// `input` and `output` are the bytes of the items.
#[kernel(block = THREADS, min_blocks = 5)]
pub fn select(
    input: &[u8],
    units: Units,
    flags: &[u8],
    output: Global<u8>,
    count: Global<u64>,
    mut grid: Grid,
) {
    grid.check(Algorithm::Select, flags, SHARED_BYTES);
    let (tile, sources, first) = (grid.claim_tile(), grid.take::<u16>(TILE), thread_idx().x * RUN);
    let (mut choices, size) = (choices(window(flags, tile * TILE + first, RUN)), units.bytes());
    let [mut next, chosen] = count_in_block(choices.count_ones(), grid.take(THREADS / 32));
    let items = window(input, tile * TILE * size, TILE * size);
    // Where few items are chosen, most of the input is never read.
    if items.len() <= MOST_PREFETCHED && chosen as usize >= TILE / 8 {
        prefetch(items, 0, MOST_PREFETCHED);
    }
    while choices != 0 {
        sources.set(next as usize % TILE, (first as u32 + choices.trailing_zeros()) as u16);
        (next, choices) = (next + 1, choices & (choices - 1));
    }

    let output =
        part_for_chosen(output, grid.chosen_before(tile, chosen, count) * size, chosen as usize * size);
    with_unsigned!(units.size, |U| {
        let items = items.cast::<U>();
        let Some(last) = (items.len() as u32).checked_sub(1) else { return };
        let items = &items[..=last as usize];
        // The `%` and the `min` change nothing, and are cheaper than checks.
        gather::<U, 8>(output.cast(), [chosen, units.count], |item, unit| {
            items[(u32::from(sources.get(item as usize % TILE)) * units.count + unit).min(last) as usize]
        });
    });
}

/// A bit for each of up to 32 `flags`, which is set unless the flag is zero.
#[inline(always)]
fn choices(flags: &[u8]) -> u32 {
    if flags.len() < RUN || !has_vectors::<u8, 16>(flags) {
        let mut bits = 0;
        for (index, &flag) in flags.iter().enumerate() {
            bits |= u32::from(flag != 0) << index;
        }
        return bits;
    }
    let (vectors, mut bits) = (flags[..RUN].cast::<u32>().vectors::<4>(), 0);
    for (index, word) in unrolled([vectors.get(0), vectors.get(1)].as_flattened().iter().enumerate()) {
        // The sum sets the top bit of each byte that has another bit, and the product brings the four top bits together.
        let tops = (((word & 0x7f7f_7f7f) + 0x7f7f_7f7f) | word) & 0x8080_8080;
        bits |= tops.wrapping_mul(0x0020_4081) >> 28 << (4 * index);
    }
    bits
}
