//! The product of a matrix and a few rows, and the rounding of a matrix to integers.

use core::array::from_fn;

use warpsmith::device::prelude::*;

use crate::device::dots::{Paired, Weights, scratch_len, total};

/// The rows of the weights that one block multiplies.
pub const ROWS: usize = 8;

/// A block takes `ROWS` rows of the weights and one of the `m` rows of the input. Blocks that share weights are
/// neighbours, so that all but one find them in the cache.
#[kernel(
    overlap, block = THREADS,
    min_blocks = 512 / THREADS,
    for T in [f16, bf16],
    for (BITS, THREADS) in [(16, 32), (16, 128), (8, 128), (4, 64)]
)]
pub fn product<T: Paired, const BITS: usize, const THREADS: usize>(
    weights: Weights<T>,
    input: &[T],
    output: Global<T>,
    m: usize,
    scratch: Shared<f32, { scratch_len(ROWS) }>,
) {
    let (n, k, t) = (weights.rows, weights.columns, thread_idx().x);
    let (first, row) = (block_idx().x / m * ROWS, block_idx().x % m);
    let rows = from_fn(|i| (first + i).min(n - 1));
    let sums = total(weights.multiply::<BITS, ROWS>(rows, &mut &input[row * k..][..k]), *scratch);
    if t < ROWS && first + t < n {
        output.set(row * n + first + t, T::from_f32(sums.get(t)));
    }
}

/// For rows that do not start at multiples of 16 bytes. A block has one element of the output.
#[kernel(block = 32, for T in [f16, bf16])]
pub fn ragged<T: Paired>(weights: &[T], input: &[T], output: Global<T>, [n, k]: [usize; 2]) {
    let index = block_idx().x;
    let (weights, input) = (&weights[index % n * k..][..k], &input[index / n * k..][..k]);
    let products = (thread_idx().x..k).step_by(32).map(|i| weights[i].to_f32() * input[i].to_f32());
    let sum = warp_reduce(products.sum::<f32>(), |a, b| a + b);
    if thread_idx().x == 0 {
        output.set(index, T::from_f32(sum));
    }
}

/// The weights that a thread of [`quantize`] rounds.
pub const RUN: usize = 8;

/// The lanes that have a group find its scale together.
#[kernel(block = 256, for T in [f16, bf16])]
pub fn quantize<T: Paired>(weights: &[T], words: Global<u32>, scales: Global<T>, bits: u32, group: usize) {
    let (index, lanes) = (global_idx().x, group / RUN);
    let exists = index < weights.len() / RUN;
    let values: [f32; RUN] = from_fn(|i| if exists { weights[index * RUN + i].to_f32() } else { 0.0 });

    // With the sign as the lowest bit, the largest of these keys belongs to the largest magnitude, or to a NaN.
    let mut key = values.into_iter().fold(0, |key, value| value.to_bits().rotate_left(1).max(key));
    for mask in [1, 2, 4, 8] {
        let other = shuffle_xor(key, mask);
        key = if mask < lanes { key.max(other) } else { key };
    }
    // The extreme weight becomes the most negative integer, which has no positive counterpart.
    let limit = (1u32 << (bits - 1)) as f32;
    let scale = T::from_f32(f32::from_bits(key.rotate_right(1)) / -limit);
    let integers = values.map(|value| (value / scale.to_f32()).round_ties_even());
    let integers = integers.map(|integer| (integer as i32).max(-limit as i32).min(limit as i32 - 1));

    if !exists {
        return;
    }
    if index.is_multiple_of(lanes) {
        scales.set(index / lanes, scale);
    }
    if bits == 4 {
        words.set(index, (0..RUN).fold(0, |word, i| word | (integers[i] + 8).cast_unsigned() << (4 * i)));
    } else {
        for half in 0..2 {
            words.set(2 * index + half, u32::from_le_bytes(from_fn(|i| integers[4 * half + i] as u8)));
        }
    }
}

/// Lets the CPU run the loops that NVIDIA's GPUs take. A block has one row.
#[cfg(test)]
#[kernel(for BITS in [16, 8, 4])]
pub fn by_vectors<const BITS: usize>(
    weights: Weights<bf16>,
    mut input: &[bf16],
    output: Global<bf16>,
    scratch: Shared<f32, { scratch_len(1) }>,
) {
    let sums = total(weights.multiply_vectors::<BITS, 1>([block_idx().x], &mut input), *scratch);
    if thread_idx().x == 0 {
        output.set(block_idx().x, bf16::from_f32(sums.get(0)));
    }
}
