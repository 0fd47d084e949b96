//! Products with epilogues of their own.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Left, Right};
use warpsmith_kernels::fused;

/// Sets `y` to `relu(x * weightsᵀ + bias)`.
#[kernel(tiles)]
pub fn layer(x: Left<f16, 128, 64>, weights: Right<f16, 128, 64>, bias: &[f32], y: EachTile<f32, 128, 128>) {
    fused::matmul_transposed(x, weights, y, |[.., column], sum| {
        bias.get(column).map_or(0.0, |bias| (sum + bias).max(0.0))
    });
}

/// Adds to each sum a number that tells its place.
#[kernel(tiles)]
pub fn marked(a: Left<f16, 64, 64>, b: Right<f16, 64, 64>, c: EachTile<f32, 64, 64>) {
    fused::matmul(a, b, c, |[batch, matrix, row, column], sum| {
        sum + (((batch * 10 + matrix) * 100 + row) * 100 + column) as f32
    });
}
