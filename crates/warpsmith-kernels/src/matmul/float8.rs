//! The kernels for products of 8-bit floats.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Left, Right, Stored};

/// The side of a block that has one scale, and the depth of a step.
pub const BLOCK: usize = 128;

/// The scales of both factors.
#[derive(Parameter)]
pub struct Scaling<'a> {
    pub of_a: &'a [f32],
    pub of_b: &'a [f32],
    /// Whether they are those of blocks. Otherwise each factor has one for each row, or one in all.
    pub has_blocks: bool,
}

#[inline(always)]
fn multiply<O: Stored, const ROWS: usize, const COLUMNS: usize>(
    mut a: Left<F8E4M3, ROWS, BLOCK>,
    mut b: Right<F8E4M3, COLUMNS, BLOCK>,
    c: EachTile<O, ROWS, COLUMNS>,
    Scaling { of_a, of_b, has_blocks }: Scaling,
) {
    // The last scale stands for all later ones, which serves a single scale and the places beyond the edge.
    let (Some(last_a), Some(last_b)) = (of_a.len().checked_sub(1), of_b.len().checked_sub(1)) else { return };
    let scale = |in_a: usize, in_b: usize| of_a[in_a.min(last_a)] * of_b[in_b.min(last_b)];
    let steps = a.shape()[3].div_ceil(BLOCK);
    for c in c {
        let ([.., top, left], mut sums) = (c.corner(), c.zeros());
        for step in 0..steps {
            let (a, b) = (a.load([top, step * BLOCK]), b.load([left, step * BLOCK]));
            sums.add_scaled_product(a, b.transposed(), |[i, j]| match has_blocks {
                true => scale((top + i) * steps + step, (left + j) / BLOCK * steps + step),
                false => 1.0,
            });
        }
        c.store(if has_blocks { sums } else { sums.map(|[i, j], sum| sum * scale(top + i, left + j)) });
    }
}

#[kernel(tiles, for O in [f16, bf16, f32])]
pub fn general<O: Stored>(a: Left<F8E4M3, 128, BLOCK>, b: Right<F8E4M3, 128, BLOCK>, c: EachTile<O, 128, 128>, scaling: Scaling) {
    multiply(a, b, c, scaling);
}

#[kernel(tiles, min_arch = "sm_90a", for O in [f16, bf16])]
pub fn wide<O: Stored>(a: Left<F8E4M3, 256, BLOCK>, b: Right<F8E4M3, 256, BLOCK>, c: EachTile<O, 256, 256>, scaling: Scaling) {
    multiply(a, b, c, scaling);
}
