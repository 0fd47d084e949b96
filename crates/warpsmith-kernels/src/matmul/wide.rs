//! Hopper's products of many rows. Two blocks share a tile of 256 rows, and each loads half of `b` for both.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Factor, Left, Right};

use super::job::Job;
use crate::device::fused::{add_step, add_transposed_step};

#[kernel(tiles, min_arch = "sm_90a", for T in [f16, bf16], for (ROWS, COLUMNS) in [(256, 256)])]
pub fn plain<T: Factor + Float, const ROWS: usize, const COLUMNS: usize>(
    mut a: Left<T, ROWS, 64>,
    mut b: Right<T, 64, COLUMNS>,
    c: EachTile<T, ROWS, COLUMNS>,
    job: Job<T>,
) {
    job.run::<_, _, 64, false>(c, |sums, corner, of_b, depth| add_step(sums, &mut a, &mut b, corner, of_b, depth));
}

#[kernel(tiles, min_arch = "sm_90a", for T in [f16, bf16], for (ROWS, COLUMNS) in [(256, 256), (256, 192), (256, 128)])]
pub fn transposed<T: Factor + Float, const ROWS: usize, const COLUMNS: usize>(
    mut a: Left<T, ROWS, 64>,
    mut b: Right<T, COLUMNS, 64>,
    c: EachTile<T, ROWS, COLUMNS>,
    job: Job<T>,
) {
    job.run::<_, _, 64, false>(c, |sums, at, of_b, depth| add_transposed_step(sums, &mut a, &mut b, at, of_b, depth));
}
