//! Attention for the newest token.

use core::array::from_fn;

use warpsmith::device::prelude::*;
use warpsmith_kernels::dots::{Paired, Row};

/// The tokens that a warp loads at once, so that it waits for the memory only once for all of them.
const TOKENS: usize = 8;
/// The threads of a block on a GPU, and the most on any device.
pub const THREADS: usize = 512;

/// The keys and the values of one layer, each as `[tokens, heads, columns of a head]`.
#[derive(Parameter)]
pub struct Past<'a> {
    pub keys: &'a [bf16],
    pub values: &'a [bf16],
    /// The number of tokens so far. The rest of the cache must be finite.
    pub length: &'a [u32],
    /// The number of tokens that there is room for.
    pub room: usize,
    pub heads: usize,
    /// The heads of queries that share one of keys.
    pub sharing: usize,
}

/// A block has one head of `64 * WORDS` columns, and its warps share out the cache.
#[kernel(fma, overlap, for WORDS in [1, 2])]
pub fn attend<const WORDS: usize>(
    queries: &[bf16],
    past: Past,
    output: Global<bf16>,
    parts: Shared<f32, { THREADS / 32 * (64 * WORDS + 2) }>,
) {
    let (head, columns) = (block_idx().x, 64 * WORDS);
    let (warp, lane, warps) = (thread_idx().x / 32, thread_idx().x % 32, block_dim().x / 32);
    let read = |mut from: &[bf16], row: usize| from.read::<WORDS>(row * 32 + lane);
    let (query, key_head, length) = (read(queries, head), head / past.sharing, past.length[0] as usize);

    // Each warp keeps its highest score, and its sums relative to that score's exponential.
    let (mut peak, mut total, mut sums) = (f32::MIN, 0.0, [[0.0f32; 2]; WORDS]);
    let mut first = warp * TOKENS;
    // The test comes last, so that the first loads need not wait for the length.
    loop {
        let rows: [usize; TOKENS] = from_fn(|i| (first + i).min(past.room - 1) * past.heads + key_head);
        let words =
            |from: &[bf16]| rows.map(|row| from.cast::<u32>().vectors::<WORDS>().get(row * 32 + lane));
        let (keys, values) = (words(past.keys), words(past.values));
        let mut scores = [0.0; TOKENS];
        for i in unrolled(0..TOKENS) {
            let key = keys[i].map(bf16::widen);
            let own = (0..WORDS).fold(0.0, |sum, j| sum + query[j][0] * key[j][0] + query[j][1] * key[j][1]);
            let score = [16, 8, 4, 2, 1].into_iter().fold(own, |sum, mask| sum + shuffle_xor(sum, mask));
            scores[i] =
                if first + i < length { score * (1.0 / (columns as f32).sqrt()) } else { f32::NEG_INFINITY };
        }
        let higher = scores.into_iter().fold(peak, f32::max);
        let shrink = fast::exp(peak - higher);
        (peak, total, sums) = (higher, total * shrink, sums.map(|pair| pair.map(|sum| sum * shrink)));
        for i in unrolled(0..TOKENS) {
            let (share, value) = (fast::exp(scores[i] - peak), values[i].map(bf16::widen));
            total += share;
            sums = from_fn(|j| from_fn(|half| sums[j][half] + share * value[j][half]));
        }
        first += warps * TOKENS;
        if first >= length {
            break;
        }
    }

    let parts = parts.matrix(THREADS / 32, columns + 2);
    for i in unrolled(0..2 * WORDS) {
        parts.set(warp, lane * 2 * WORDS + i, sums[i / 2][i % 2]);
    }
    if lane == 0 {
        parts.set(warp, columns, peak);
        parts.set(warp, columns + 1, total);
    }
    sync_block();
    for column in (thread_idx().x..columns).step_by(block_dim().x) {
        let peak = (0..warps).fold(f32::MIN, |peak, warp| peak.max(parts.get(warp, columns)));
        let [sum, total] = (0..warps).fold([0.0; 2], |[sum, total], warp| {
            let share = fast::exp(parts.get(warp, columns) - peak);
            [sum + share * parts.get(warp, column), total + share * parts.get(warp, columns + 1)]
        });
        output.set(head * columns + column, bf16::from_f32(sum / total));
    }
}
