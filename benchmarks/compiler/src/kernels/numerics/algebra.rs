//! Dense and sparse linear algebra.
#![allow(clippy::needless_range_loop, reason = "the indices are those of the textbook")]

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// Updates the solution and the residual of conjugate gradients, and adds up the residual's squares.
#[kernel(block = 256, fma)]
pub fn conjugate_update(
    alpha: f64,
    direction: &[f64],
    product: &[f64],
    solution: Each<f64>,
    residual: Each<f64>,
    norm: Global<f64>,
    scratch: Shared<f64, 8>,
) {
    let mut squares = 0.0;
    for ((i, x), (_, r)) in solution.zip(residual) {
        *x += alpha * direction[i];
        *r -= alpha * product[i];
        squares += *r * *r;
    }
    let total = block_reduce(squares, &scratch, |a, b| a + b);
    if thread_idx().x == 0 {
        norm.atomic_add(0, total);
    }
}

/// Inverts matrices of 16 by 16 by Gauss-Jordan elimination with pivoting, with a block for each.
#[kernel(block = [16, 16], fma)]
pub fn invert_matrices(matrices: &[f32], inverses: Global<f32>, tile: Shared<f32, 512>) {
    const N: usize = 16;
    let (row, column, tile) = (thread_idx().y, thread_idx().x, tile.matrix(N, 2 * N));
    let own = (block_idx().x * N + row) * N + column;
    tile.set(row, column, matrices[own]);
    tile.set(row, N + column, if row == column { 1.0 } else { 0.0 });
    sync_block();
    for k in 0..N {
        let (mut pivot, mut largest) = (k, 0.0);
        for candidate in k..N {
            let size = tile.get(candidate, k).abs();
            if size > largest {
                (pivot, largest) = (candidate, size);
            }
        }
        let source = if row == pivot { k } else { row };
        let (scale, factor) = (1.0 / tile.get(pivot, k), tile.get(source, k));
        let [left, right] = [column, N + column].map(|j| {
            let scaled = tile.get(pivot, j) * scale;
            if row == k { scaled } else { tile.get(source, j) - factor * scaled }
        });
        sync_block();
        tile.set(row, column, left);
        tile.set(row, N + column, right);
        sync_block();
    }
    inverses.set(own, tile.get(row, N + column));
}

/// The entries of `left` times the transpose of `right` at a sparse pattern, with a warp for each row.
#[kernel(block = 256, fma)]
pub fn sampled_product(
    starts: &[u32],
    columns: &[u32],
    left: &[f32],
    right: &[f32],
    rank: u32,
    values: Global<f32>,
) {
    let (row, lane, rank) = (global_idx().x / 32, lane_idx(), rank as usize);
    if row + 1 >= starts.len() {
        return;
    }
    let own = &left[row * rank..(row + 1) * rank];
    for entry in starts[row] as usize..starts[row + 1] as usize {
        let other = &right[columns[entry] as usize * rank..][..rank];
        let part: f32 = own.iter().zip(other).skip(lane).step_by(32).map(|(a, b)| a * b).sum();
        let sum = warp_reduce(part, |a, b| a + b);
        if lane == 0 {
            values.set(entry, sum);
        }
    }
}

/// The eigenvalues of symmetric matrices of 4 by 4 in rising order, by Jacobi's rotations.
#[kernel(block = 128, fma)]
pub fn jacobi_eigenvalues(matrices: &[[[f32; 4]; 4]], sweeps: u32, eigenvalues: Each<[f32; 4]>) {
    for ((_, values), matrix) in eigenvalues.zip(matrices) {
        let mut a = *matrix;
        for _ in 0..sweeps {
            for p in 0..3 {
                for q in p + 1..4 {
                    if a[p][q].abs() < 1e-9 {
                        continue;
                    }
                    let theta = (a[q][q] - a[p][p]) / (2.0 * a[p][q]);
                    let tan = 1.0f32.copysign(theta) / (theta.abs() + (theta * theta + 1.0).sqrt());
                    let cos = (tan * tan + 1.0).rsqrt();
                    let sin = tan * cos;
                    let rotate = |x: f32, y: f32| (cos * x - sin * y, sin * x + cos * y);
                    for row in &mut a {
                        (row[p], row[q]) = rotate(row[p], row[q]);
                    }
                    for k in 0..4 {
                        (a[p][k], a[q][k]) = rotate(a[p][k], a[q][k]);
                    }
                }
            }
        }
        let mut diagonal: [f32; 4] = from_fn(|k| a[k][k]);
        for sorted in 1..4 {
            for k in (0..sorted).rev() {
                if diagonal[k] > diagonal[k + 1] {
                    diagonal.swap(k, k + 1);
                }
            }
        }
        *values = diagonal;
    }
}

/// Makes each 8 vectors of 32 elements orthonormal by modified Gram-Schmidt, with a warp for each set.
#[kernel(block = 128, fma)]
pub fn gram_schmidt(vectors: &[f32], bases: Global<f32>) {
    let (set, lane) = (global_idx().x / 32, thread_idx().x % 32);
    let Some(vectors) = vectors.chunks_exact(8 * 32).nth(set) else { return };
    let dot =
        |a: f32, b: f32| [16, 8, 4, 2, 1].into_iter().fold(a * b, |sum, mask| sum + shuffle_xor(sum, mask));
    let mut own: [f32; 8] = from_fn(|k| vectors[k * 32 + lane]);
    for k in 0..8 {
        let unit = own[k] / dot(own[k], own[k]).sqrt();
        for later in &mut own[k + 1..] {
            *later -= dot(unit, *later) * unit;
        }
        bases.set((set * 8 + k) * 32 + lane, unit);
    }
}
