//! Forward and backward passes of training.

use core::array::from_fn;

use warpsmith::device::prelude::*;

fn sigmoid(x: f32) -> f32 {
    1.0 / (1.0 + (-x).exp())
}

/// Applies the four gates of an LSTM to its cells, and gives the hidden state.
#[kernel(block = 256, fma)]
pub fn lstm_cell(gates: &[f32], bias: &[f32], cells: Each<f32>, hidden: Each<f32>) {
    let width = bias.len() / 4;
    for ((i, cell), (_, hidden)) in cells.zip(hidden) {
        let (row, unit) = (i / width, i % width);
        let [input, forget, candidate, output] =
            from_fn(|gate| gates[(4 * row + gate) * width + unit] + bias[gate * width + unit]);
        *cell = sigmoid(forget) * *cell + sigmoid(input) * candidate.tanh();
        *hidden = sigmoid(output) * cell.tanh();
    }
}

/// The gradient of SwiGLU's input, whose rows hold `width` gates and then `width` values.
#[kernel(block = 256, fma)]
pub fn swiglu_backward(input: &[f32], upstream: &[f32], width: u32, gradient: Global<f32>) {
    let width = width as usize;
    for i in (global_idx().x..upstream.len()).step_by(global_dim().x) {
        let at = i / width * 2 * width + i % width;
        let (gate, value) = (input[at], input[at + width]);
        let open = sigmoid(gate);
        gradient.set(at, upstream[i] * value * open * (1.0 + gate * (1.0 - open)));
        gradient.set(at + width, upstream[i] * gate * open);
    }
}

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Channel {
    mean: f32,
    inverse_deviation: f32,
    weight: f32,
}

/// The gradient of batch normalisation's input in the NCHW layout, with a block for each channel.
#[kernel(block = 256, fma)]
pub fn batch_norm_backward(
    x: &[f32],
    upstream: &[f32],
    channels: &[Channel],
    batch: u32,
    area: u32,
    gradient: Global<f32>,
    scratch: Shared<f32, 8>,
) {
    let (channel, batch, area) = (block_idx().x, batch as usize, area as usize);
    let Channel { mean, inverse_deviation, weight } = channels[channel];
    let own = || {
        (0..batch).flat_map(move |image| {
            let start = (image * channels.len() + channel) * area;
            (start + thread_idx().x..start + area).step_by(256)
        })
    };
    let normalised = |i: usize| (x[i] - mean) * inverse_deviation;
    let (sum, dot) =
        own().fold((0.0, 0.0), |(sum, dot), i| (sum + upstream[i], dot + upstream[i] * normalised(i)));
    let count = (batch * area) as f32;
    let shift = block_reduce(sum, &scratch, |a, b| a + b) / count;
    let slope = block_reduce(dot, &scratch, |a, b| a + b) / count;
    for i in own() {
        gradient.set(i, weight * inverse_deviation * (upstream[i] - shift - slope * normalised(i)));
    }
}
