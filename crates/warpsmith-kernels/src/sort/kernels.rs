//! The passes of the ready-made sorts. They have an instance for each size of key, and learn the rest from arguments.
//!
//! The first pass encodes the keys as unsigned integers, and the last decodes them.

use warpsmith::device::prelude::*;
use warpsmith::device::tensor::{commit_copies, copy_async, wait_for_copies};

use crate::device::grid::portable::is_cuda;
use crate::device::grid::sort::{MOST_ITEMS, Ordered, Tile, items_of};
use crate::device::grid::{Grid, THREADS};
use crate::device::key::Bits;
use crate::device::tiles::{prefetch, window};
use crate::device::units::{UnitWalk, Units, with_unsigned};

pub const PAIR_THREADS: usize = 512;

/// The most keys of a thread in a pass over pairs. The shared memory may allow fewer.
pub const fn most_pairs<B>() -> usize {
    match size_of::<B>() {
        ..=4 => 22,
        8 => 13,
        _ => 7,
    }
}

/// `masks` are for flipping the keys as they are read, and as they are written.
#[kernel(block = THREADS, min_blocks = 4, for B in [u16, u32, u64, u128])]
pub fn scatter_keys<B: Bits>(keys: &[B], moved_keys: Global<B>, masks: [[B; 2]; 2], grid: Grid) {
    let tile = grid.claim_items(keys, [items_of::<B>(is_cuda()); 2]);
    let ordered = tile.order(&read_flipped(&tile, keys, masks[0]), B::word_at, |_, _| (), || ());
    if masks[1][0] == B::ZERO {
        ordered.write(moved_keys, B::word_at);
    } else {
        ordered.for_each(B::word_at, |(_, key, to)| moved_keys.set(to, key.flipped(masks[1])));
    }
}

/// Like [`scatter_keys`]. The values wait in shared memory in their old order, and each slot notes where its key came from.
///
/// A value is one unit, or has whole words. Each thread has `items` pairs.
#[kernel(block = PAIR_THREADS, min_blocks = 2, for B in [u8, u16, u32, u64, u128])]
pub fn scatter_pairs<B: Bits>(
    keys: &[B],
    moved_keys: Global<B>,
    masks: [[B; 2]; 2],
    values: &[u8],
    moved_values: Global<u8>,
    units: Units,
    items: u32,
    grid: Grid,
) {
    move_pairs((keys, moved_keys), masks, (values, moved_values), units, items, grid);
}

/// The same in smaller blocks, for a device that has no room for the counters of a large one beside the widest keys.
#[kernel(block = THREADS)]
pub fn scatter_few_pairs(
    keys: &[u128],
    moved_keys: Global<u128>,
    masks: [[u128; 2]; 2],
    values: &[u8],
    moved_values: Global<u8>,
    units: Units,
    items: u32,
    grid: Grid,
) {
    move_pairs((keys, moved_keys), masks, (values, moved_values), units, items, grid);
}

#[inline(always)]
fn move_pairs<B: Bits>(
    (keys, moved_keys): (&[B], Global<B>),
    masks: [[B; 2]; 2],
    (values, moved_values): (&[u8], Global<u8>),
    units: Units,
    items: u32,
    grid: Grid,
) {
    let most = const { most_pairs::<B>() };
    let (items, size) = ((items as usize).clamp(1, most), units.bytes() as u8 as usize);
    let mut tile = grid.claim_items(keys, [items, most]);
    if size_of::<B>() <= 4 {
        // The loads of the keys, which are needed first, would otherwise queue behind the values.
        prefetch(window(keys, tile.start, tile.len), 0, most * PAIR_THREADS);
    }
    let sources = tile.grid.take::<u16>(items * block_dim().x);
    // SAFETY: `values` is a parameter of the kernel.
    let waiting = unsafe { start_copy(window(values, tile.start * size, tile.len * size), tile.grid.shared) };
    let own = read_flipped(&tile, keys, masks[0]);
    let ordered =
        tile.order(&own, B::word_at, |slot, index| sources.set(slot, index as u16), wait_for_copies::<0>);

    let pairs = Pairs { ordered, sources, waiting, moved_keys, masks: masks[1], moved_values };
    if units.count == 1 {
        with_unsigned!(units.size, |U| pairs.write::<U>());
    } else {
        pairs.write_words(size as u32 / 4);
    }
}

/// This thread's keys, after a flip by `masks`.
#[inline(always)]
fn read_flipped<B: Bits>(tile: &Tile<B>, keys: &[B], masks: [B; 2]) -> [B; MOST_ITEMS] {
    let mut own = tile.read(keys);
    if masks[0] != B::ZERO {
        unrolled(&mut own).for_each(|key| *key = key.flipped(masks));
    }
    own
}

/// Has the block start to copy `from` into `room`, which has 16 bytes more, and returns where the copy will be.
///
/// # Safety
///
/// `from` lies in a parameter of the kernel.
#[inline(always)]
unsafe fn start_copy<'a>(from: &[u8], room: SharedSlice<'a, u8>) -> SharedSlice<'a, u8> {
    // The copy is as far from a whole vector as the original, so that only the two ends are copied by bytes.
    let (thread, to) = (thread_idx().x, room.part(from.as_ptr().addr() % 16, from.len()));
    let head = (from.as_ptr().addr().wrapping_neg() % 16).min(from.len());
    let vectors = (from.len() - head) / 16;
    if vectors > 0 {
        let (from, to) = (from[head..].vectors::<16>(), to.part(head, vectors * 16).vectors::<16>());
        let mut index = thread;
        while index < to.len() {
            // SAFETY: the caller vouches for `from`.
            unsafe { copy_async(to, index, from, index) };
            index += block_dim().x;
        }
    }
    commit_copies();
    let index = if thread < head { thread } else { thread + vectors * 16 };
    if let Some(&byte) = from.get(index) {
        to.set(index, byte);
    }
    to
}

/// A tile of pairs that is ready to be written.
struct Pairs<'a, B: Bits> {
    ordered: Ordered<'a, B>,
    /// For each slot, the index of its value in `waiting`.
    sources: SharedSlice<'a, u16>,
    waiting: SharedSlice<'a, u8>,
    moved_keys: Global<'a, B>,
    masks: [B; 2],
    moved_values: Global<'a, u8>,
}

impl<B: Bits> Pairs<'_, B> {
    /// Writes the pairs, whose values are of type `U`.
    #[inline(always)]
    fn write<U: Pod>(&self) {
        let waiting = self.waiting.cast::<U>();
        let moved_values = self.moved_values.cast::<U>().part(0, self.moved_keys.len());
        self.ordered.for_each(B::word_at, |(slot, key, to)| {
            let value = waiting.get(self.sources.get(slot).into());
            self.moved_keys.set(to, key.flipped(self.masks));
            moved_values.set(to, value);
        });
    }

    /// Writes pairs whose values have this many `words`. Neighbouring threads take neighbouring words, so that their writes
    /// join.
    #[inline(always)]
    fn write_words(&self, words: u32) {
        let (waiting, moved_values) = (self.waiting.cast::<u32>(), self.moved_values.cast::<u32>());
        let mut walk = UnitWalk::new(words);
        while let (rank, word) = walk.advance()
            && rank < self.ordered.len
        {
            let (slot, key, to) = self.ordered.get(rank, B::word_at);
            let value = waiting.get(usize::from(self.sources.get(slot)) * words as usize + word as usize);
            if word == 0 {
                self.moved_keys.set(to, key.flipped(self.masks));
            }
            moved_values.set(to * words as usize + word as usize, value);
        }
    }
}
