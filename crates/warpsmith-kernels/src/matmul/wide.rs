//! Hopper's products of many rows. Where two blocks share a tile, each loads half of `b` for both.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Factor, Left, Right};

use super::job::Job;
use crate::device::fused::{add_step, add_transposed_step};

#[kernel(tiles, min_arch = "sm_90a", for T in [f16, bf16])]
pub fn plain<T: Factor + Float>(
    mut a: Left<T, 256, 64>,
    mut b: Right<T, 64, 256>,
    c: EachTile<T, 256, 256>,
    job: Job<T>,
) {
    job.run::<_, _, 64, false>(c, |sums, corner, of_b, depth| {
        add_step(sums, &mut a, &mut b, corner, of_b, depth)
    });
}

#[kernel(
    tiles, min_arch = "sm_90a", cluster = if COLUMNS == 192 { 1 } else { 2 }, for T in [f16, bf16],
    for (ROWS, COLUMNS, DEPTH) in [(256, 256, 64), (256, 128, 64), (128, 192, 64), (128, 96, 128), (128, 64, 128)],
)]
pub fn transposed<T: Factor + Float, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    mut a: Left<T, ROWS, DEPTH>,
    mut b: Right<T, COLUMNS, DEPTH>,
    c: EachTile<T, ROWS, COLUMNS>,
    job: Job<T>,
) {
    job.run::<_, _, DEPTH, false>(c, |sums, at, of_b, depth| {
        add_transposed_step(sums, &mut a, &mut b, at, of_b, depth)
    });
}
