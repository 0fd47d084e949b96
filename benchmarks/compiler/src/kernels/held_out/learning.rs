//! Training neural networks.

use warpsmith::device::prelude::*;

/// Combines the values of a block of 256, and gives each thread the result.
fn across_block(mut value: f32, scratch: &Shared<f32, 8>, combine: impl Fn(f32, f32) -> f32) -> f32 {
    for mask in [16, 8, 4, 2, 1] {
        value = combine(value, shuffle_xor(value, mask));
    }
    if thread_idx().x.is_multiple_of(32) {
        scratch.set(thread_idx().x / 32, value);
    }
    sync_block();
    (1..8).fold(scratch.get(0), |all, warp| combine(all, scratch.get(warp)))
}

/// The loss of each row of logits against its label, with a block for each row.
#[kernel(block = 256, fma)]
pub fn cross_entropy(
    logits: &[f32],
    labels: &[u32],
    classes: u32,
    losses: Global<f32>,
    maxima: Shared<f32, 8>,
    sums: Shared<f32, 8>,
) {
    let (row, t, classes) = (block_idx().x, thread_idx().x, classes as usize);
    let logits = &logits[row * classes..(row + 1) * classes];
    let own = || logits.iter().skip(t).step_by(256);
    let most = across_block(own().copied().fold(f32::NEG_INFINITY, f32::max), &maxima, f32::max);
    let sum = across_block(own().map(|logit| (logit - most).exp()).sum(), &sums, |a, b| a + b);
    if t == 0 {
        losses.set(row, sum.ln() + most - logits[labels[row] as usize]);
    }
}

/// The mean of the table's rows that each bag names.
#[kernel(block = [32, 8], fma)]
pub fn embedding_bag(table: &[f32], starts: &[u32], rows: &[u32], means: Each2d<f32>) {
    let width = means.width();
    for ([column, bag], mean) in means {
        let rows = &rows[starts[bag] as usize..starts[bag + 1] as usize];
        let sum: f32 = rows.iter().map(|&row| table[row as usize * width + column]).sum();
        *mean = sum / rows.len().max(1) as f32;
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Settings {
    pub rate: f32,
    pub decay: f32,
    pub betas: [f32; 2],
    pub corrections: [f32; 2],
}

/// One step of AdamW in place. The state is all weights, then their first moments, then their second moments.
#[kernel(block = 256, fma)]
pub fn adam(settings: Settings, gradients: &[f32], state: Global<f32>) {
    let (n, Settings { rate, decay, betas, corrections }) = (gradients.len(), settings);
    for i in (global_idx().x..n).step_by(global_dim().x) {
        let (gradient, weight) = (gradients[i], state.get(i));
        let first = betas[0] * state.get(n + i) + (1.0 - betas[0]) * gradient;
        let second = betas[1] * state.get(2 * n + i) + (1.0 - betas[1]) * gradient * gradient;
        let step = first * corrections[0] / ((second * corrections[1]).sqrt() + 1e-8);
        state.set(i, weight - rate * (step + decay * weight));
        state.set(n + i, first);
        state.set(2 * n + i, second);
    }
}
