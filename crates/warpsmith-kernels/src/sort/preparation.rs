//! The small kernels that run before and after the passes of a sort.

use warpsmith::device::prelude::*;

use crate::device::grid::{Grid, THREADS};
use crate::device::key::Bits;
use crate::device::ranking::DIGITS;
use crate::device::tiles::window;
use crate::device::units::{Units, gather, with_unsigned};

/// The keys that a thread of [`fill_runs`] writes.
pub const FILLED: usize = 16;

/// Counts the digits of `keys`, as they are after a flip by `encoding`.
#[kernel(block = THREADS, min_blocks = 4, for B in [u8, u16, u32, u64, u128])]
pub fn count_digits<B: Bits>(keys: &[B], encoding: [B; 2], grid: Grid) {
    grid.count_digits(keys, |key| key.flipped(encoding));
}

/// Turns each block's counts of digits into the index at which each digit starts.
#[kernel(block = DIGITS)]
pub fn find_starts(counts: Global<u64>, warps: Shared<u64, { DIGITS / 32 }>) {
    let index = global_idx().x;
    counts.set(index, block_exclusive_scan(counts.get(index), 0, &warps, |a, b| a + b));
}

/// Writes sorted keys of one byte from the `starts` of their 256 values alone.
///
/// The `head` keys before the first whole vector go to the first thread, so that the others can write vectors.
#[kernel(block = THREADS)]
pub fn fill_runs(starts: &[u64], decoding: [u8; 2], head: usize, keys: Global<u8>) {
    let (starts, end) = (&starts[..DIGITS], head + global_idx().x * FILLED);
    let digit_at = |index: usize| {
        let later = |digit: usize, step: usize| starts[(digit + step) % DIGITS] <= index as u64;
        unrolled(0..8)
            .map(|bit| 128 >> bit)
            .fold(0, |digit, step| digit + if later(digit, step) { step } else { 0 })
    };
    let own = end.saturating_sub(FILLED)..end.min(keys.len());
    let digit = digit_at(own.start);
    if own.len() == FILLED && starts.get(digit + 1).is_none_or(|&next| next >= end as u64) {
        keys.part(own.start, FILLED).vectors().set(0, [(digit as u8).flipped(decoding); FILLED]);
    } else {
        own.for_each(|index| keys.set(index, (digit_at(index) as u8).flipped(decoding)));
    }
}

/// Sets `indices` to 0, 1, 2 and so on. Each has `words` words, 1 or 2, of which the low one is first.
#[kernel(block = THREADS)]
pub fn number(words: u32, indices: Each<u32>) {
    for (position, word) in indices {
        *word = if words == 1 { position } else { (position / 2) >> (position % 2 * 32) } as u32;
    }
}

/// Sets item `i` of `output` to the item of `input` that index `i` names. A block takes `share` items, and the indices are
/// as [`number`] writes them.
#[kernel(block = THREADS, min_blocks = 3)]
pub fn permute(input: &[u8], units: Units, indices: &[u32], words: u32, share: u32, output: Global<u8>) {
    let (first, words) = (block_idx().x * share as usize, words.clamp(1, 2) as usize);
    let indices = window(indices, first * words, share as usize * words);
    let items = indices.len() >> (words - 1);
    let output = output.part(first * units.bytes(), items * units.bytes());
    let Some(last) = indices.len().checked_sub(words) else { return };
    let source = |item: usize| {
        let index = &indices[(item * words).min(last)..];
        if words == 1 { index[0] as usize } else { (index[1] as usize) << 32 | index[0] as usize }
    };
    with_unsigned!(units.size, |U| {
        let input = input.cast::<U>();
        gather::<U, 4>(output.cast(), [items as u32, units.count], |item, unit| {
            input[source(item as usize) * units.count as usize + unit as usize]
        });
    });
}
