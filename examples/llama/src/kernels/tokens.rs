//! From a token to its row, and from the logits to the next token.

use warpsmith::device::prelude::*;

/// Looks up the newest token's embedding, and works out the cosine and the sine for each pair of a head at its position.
#[kernel(overlap)]
pub fn embed(
    token: &[u32],
    length: &[u32],
    embeddings: &[bf16],
    frequencies: &[f32],
    row: Each<bf16>,
    turns: Each<[f32; 2]>,
) {
    let start = token[0] as usize * row.len();
    for (column, x) in row {
        *x = embeddings[start + column];
    }
    for (pair, turn) in turns {
        let (sin, cos) = ((length[0] - 1) as f32 * frequencies[pair]).sin_cos();
        *turn = [cos, sin];
    }
}

/// The logits that a thread of [`choose`] looks at.
pub const CANDIDATES: usize = 8;

/// Leaves in `best` the greatest key of any token. A key is the logit in an order of integers, and then the token inverted.
#[kernel(overlap, block = 256)]
pub fn choose(logits: &[f32], best: Global<u64>, scratch: Shared<u64, 8>) {
    let key = |token: usize| {
        let bits = logits.get(token)?.to_bits();
        let ordered = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        Some(u64::from(ordered) << 32 | u64::from(!(token as u32)))
    };
    let own =
        (0..CANDIDATES).map(|i| key(i * global_dim().x + global_idx().x).unwrap_or(0)).fold(0, u64::max);
    let greatest = block_reduce(own, &scratch, u64::max);
    if thread_idx().x == 0 {
        best.atomic(0).fetch_max(greatest, Ordering::Relaxed);
    }
}

/// Makes the chosen token the newest one.
#[kernel(overlap, block = 1)]
pub fn advance(best: Global<u64>, token: Global<u32>, length: Global<u32>) {
    token.set(0, !(best.get(0) as u32));
    best.set(0, 0);
    length.update(0, |length| length + 1);
}
