//! The kernels for products of 8-bit floats.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{Column, EachTile, Left, Right, Stored};

/// The side of a block that has one scale, and the depth of a step.
pub const BLOCK: usize = 128;

/// The scales of both factors. Unless they are those of blocks, each factor has one for each row, or one in all.
#[derive(Parameter)]
pub struct Scaling<'a> {
    pub of_a: &'a [f32],
    pub of_b: &'a [f32],
}

#[inline(always)]
fn multiply<O: Stored, const ROWS: usize, const COLUMNS: usize>(
    mut a: Left<F8E4M3, ROWS, BLOCK>,
    mut b: Right<F8E4M3, COLUMNS, BLOCK>,
    c: EachTile<O, ROWS, COLUMNS>,
    Scaling { of_a, of_b }: Scaling,
    has_blocks: bool,
) {
    // The last scale stands for all later ones, which serves a single scale and the places beyond the edge.
    let (Some(last_a), Some(last_b)) = (of_a.len().checked_sub(1), of_b.len().checked_sub(1)) else { return };
    let (of_a, of_b) = (|at: usize| of_a[at.min(last_a)], |at: usize| of_b[at.min(last_b)]);
    let steps = a.shape()[3].div_ceil(BLOCK);
    for c in c {
        let ([.., top, left], mut sums) = (c.corner(), c.zeros());
        for step in 0..steps {
            let (a, b) = (a.load([top, step * BLOCK]), b.load([left, step * BLOCK]));
            sums.add_scaled_product(a, b.transposed(), |[i, j]| match has_blocks {
                true => of_a((top + i) * steps + step) * of_b((left + j) / BLOCK * steps + step),
                false => 1.0,
            });
        }
        if !has_blocks {
            let rows = Column::from_fn(|i| of_a(top + i));
            sums = match last_b {
                0 => sums * (rows * Column::from_fn(|_| of_b(0))),
                _ => sums.map_by_column(|j| of_b(left + j), |sum, scale| sum * scale) * rows,
            };
        }
        c.store(sums);
    }
}

#[kernel(tiles, for O in [f16, bf16, f32])]
pub fn general<O: Stored>(
    a: Left<F8E4M3, 128, BLOCK>,
    b: Right<F8E4M3, 128, BLOCK>,
    c: EachTile<O, 128, 128>,
    scaling: Scaling,
    has_blocks: bool,
) {
    multiply(a, b, c, scaling, has_blocks);
}

#[kernel(tiles, min_arch = "sm_90a", for O in [f16, bf16], for HAS_BLOCKS in [false, true])]
pub fn wide<O: Stored, const HAS_BLOCKS: bool>(
    a: Left<F8E4M3, 128, BLOCK>,
    b: Right<F8E4M3, 256, BLOCK>,
    c: EachTile<O, 128, 256>,
    scaling: Scaling,
) {
    multiply(a, b, c, scaling, HAS_BLOCKS);
}
