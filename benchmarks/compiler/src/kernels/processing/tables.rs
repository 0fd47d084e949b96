//! Queries over columns of numbers and text.

use warpsmith::device::prelude::*;

/// A slot of a hash table. An empty one has a negative row.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Slot {
    pub key: u64,
    pub row: i64,
}

/// Spreads every bit of a key over the whole word.
pub fn scramble(key: u64) -> u64 {
    let key = (key ^ key >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    key ^ key >> 29
}

fn find(table: &[Slot], key: u64) -> Option<i64> {
    let mask = table.len() - 1;
    let mut at = scramble(key) as usize & mask;
    loop {
        match table[at] {
            slot if slot.row < 0 => return None,
            slot if slot.key == key => return Some(slot.row),
            _ => at = (at + 1) & mask,
        }
    }
}

/// The row that each key joins with, or -1. The table has a power of two of slots and is probed linearly.
#[kernel(block = 256)]
pub fn probe_join(table: &[Slot], keys: &[u64], rows: Each<i64>) {
    for ((_, row), &key) in rows.zip(keys) {
        *row = find(table, key).unwrap_or(-1);
    }
}

/// Adds a column of strings to a HyperLogLog sketch with `2^precision` registers.
#[kernel(block = 256)]
pub fn sketch_strings(text: &[u8], starts: &[u32], precision: u32, registers: Global<u32>) {
    for row in (global_idx().x..starts.len() - 1).step_by(global_dim().x) {
        let string = &text[starts[row] as usize..starts[row + 1] as usize];
        let hash = scramble(string.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
            (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
        }));
        let rank = (hash << precision).leading_zeros().min(64 - precision) + 1;
        registers.atomic((hash >> (64 - precision)) as usize).fetch_max(rank, Ordering::Relaxed);
    }
}

/// Lists in order the rows with a date in `from..until` and a price below `most`, from each block's offset on.
#[kernel(block = 256)]
pub fn select_rows(
    dates: &[i32],
    prices: &[f32],
    from: i32,
    until: i32,
    most: f32,
    offsets: &[u32],
    selected: Global<u32>,
    counts: Shared<u32, 8>,
) {
    let (row, warp, lane) = (global_idx().x, thread_idx().x / 32, thread_idx().x % 32);
    let is_kept = row < dates.len() && (from..until).contains(&dates[row]) && prices[row] < most;
    let kept = warp_ballot(is_kept);
    if lane == 0 {
        counts.set(warp, kept.count_ones());
    }
    sync_block();
    if is_kept {
        let before: u32 = (0..warp).map(|earlier| counts.get(earlier)).sum();
        let place = offsets[block_idx().x] + before + (kept & ((1 << lane) - 1)).count_ones();
        selected.set(place as usize, row as u32);
    }
}

/// Merges two sorted columns. Each thread finds its place on the merge path, and then takes 8 keys.
#[kernel(block = 128)]
pub fn merge_columns(a: &[u32], b: &[u32], merged: Global<u32>) {
    let first = global_idx().x * 8;
    if first >= merged.len() {
        return;
    }
    let (mut low, mut high) = (first.saturating_sub(b.len()), first.min(a.len()));
    while low < high {
        let middle = (low + high) / 2;
        if a[middle] <= b[first - 1 - middle] {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    let (mut i, mut j) = (low, first - low);
    for place in first..(first + 8).min(merged.len()) {
        if j == b.len() || (i < a.len() && a[i] <= b[j]) {
            merged.set(place, a[i]);
            i += 1;
        } else {
            merged.set(place, b[j]);
            j += 1;
        }
    }
}

/// How many standard deviations each sample lies from the mean of the window that ends with it.
#[kernel(block = 256, fma)]
pub fn rolling_scores(samples: &[f32], window: u32, scores: Each<f32>) {
    for (i, score) in scores {
        let recent = &samples[(i + 1).saturating_sub(window as usize)..=i];
        let count = recent.len() as f32;
        let mean = recent.iter().sum::<f32>() / count;
        let variance = recent.iter().map(|sample| (sample - mean).powi(2)).sum::<f32>() / count;
        *score = if variance > 0.0 { (samples[i] - mean) / variance.sqrt() } else { 0.0 };
    }
}

/// How often a pattern occurs in each document. A warp takes a document.
#[kernel(block = 256)]
pub fn count_occurrences(text: &[u8], starts: &[u32], pattern: &[u8], counts: Global<u32>) {
    let (document, lane) = (global_idx().x / 32, lane_idx());
    if document >= counts.len() {
        return;
    }
    let text = &text[starts[document] as usize..starts[document + 1] as usize];
    let found =
        text.windows(pattern.len()).skip(lane).step_by(32).filter(|&window| window == pattern).count();
    let total = warp_reduce(found as u32, |a, b| a + b);
    if lane == 0 {
        counts.set(document, total);
    }
}
