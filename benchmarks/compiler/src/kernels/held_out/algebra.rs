//! Banded solves and dense products.

use warpsmith::device::prelude::*;

/// Solves systems of up to 64 rows by Thomas's method. Row `r` of system `s` is at `r * count + s`.
#[kernel(block = 128, fma)]
pub fn tridiagonal(
    below: &[f32],
    diagonal: &[f32],
    above: &[f32],
    rights: &[f32],
    x: Global<f32>,
    rows: u32,
    count: u32,
) {
    let (system, rows, count) = (global_idx().x, rows as usize, count as usize);
    if system >= count {
        return;
    }
    let (mut factors, mut values) = ([0.0; 64], [0.0; 64]);
    factors[0] = above[system] / diagonal[system];
    values[0] = rights[system] / diagonal[system];
    for row in 1..rows {
        let i = row * count + system;
        let scale = 1.0 / (diagonal[i] - below[i] * factors[row - 1]);
        factors[row] = above[i] * scale;
        values[row] = (rights[i] - below[i] * values[row - 1]) * scale;
    }
    let mut next = 0.0;
    for row in (0..rows).rev() {
        next = values[row] - factors[row] * next;
        x.set(row * count + system, next);
    }
}

/// A vector times a dense matrix, with a thread for each column.
#[kernel(block = 64, fma)]
pub fn vector_times_matrix(x: &[f32], matrix: &[f32], columns: u32, y: Each<f32>) {
    for (column, y) in y {
        *y = matrix.chunks_exact(columns as usize).zip(x).map(|(row, x)| row[column] * x).sum();
    }
}

/// The Kronecker product of square matrices with sides `m` and `n`.
#[kernel(block = 256)]
pub fn kronecker(a: &[f32], b: &[f32], m: u32, n: u32, product: Each<f32>) {
    let (m, n) = (m as usize, n as usize);
    for (i, product) in product {
        let (row, column) = (i / (m * n), i % (m * n));
        *product = a[row / n * m + column / n] * b[row % n * n + column % n];
    }
}
