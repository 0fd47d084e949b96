//! Layers of neural networks.

use warpsmith::device::prelude::*;

/// The largest of 3 by 3 values, with a stride of 2 and a padding of 1, in square planes.
#[kernel(block = 256)]
pub fn max_pool(input: &[f32], side: u32, output: Each<f32>) {
    let side = side as usize;
    let half = side.div_ceil(2);
    for (i, output) in output {
        let (x, y, plane) = (i % half, i / half % half, i / (half * half));
        let mut most = f32::NEG_INFINITY;
        for row in (2 * y).saturating_sub(1)..(2 * y + 2).min(side) {
            for column in (2 * x).saturating_sub(1)..(2 * x + 2).min(side) {
                most = most.max(input[(plane * side + row) * side + column]);
            }
        }
        *output = most;
    }
}

/// A linear layer for one token, with a warp for each row. Weights have 4 bits, and each 128 share a scale.
#[kernel(block = 128, fma)]
pub fn quantised_linear(weights: &[u32], scales: &[f32], x: &[f32], y: Global<f32>) {
    let (row, lane, words) = (global_idx().x / 32, thread_idx().x % 32, x.len() / 8);
    if row >= y.len() {
        return;
    }
    let mut sum = 0.0;
    for (word, inputs) in x.chunks_exact(8).enumerate().skip(lane).step_by(32) {
        let (packed, mut part) = (weights[row * words + word], 0.0);
        for (k, input) in inputs.iter().enumerate() {
            part += ((packed >> (4 * k) & 15) as i32 - 8) as f32 * input;
        }
        sum += part * scales[(row * words + word) / 16];
    }
    for distance in [16, 8, 4, 2, 1] {
        sum += shuffle_down(sum, distance);
    }
    if lane == 0 {
        y.set(row, sum);
    }
}
