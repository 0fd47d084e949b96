//! Hopper's products of few rows. They compute the transpose of the result, since a tile may have few columns but not few rows.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Factor, Left, Right};

use super::job::Job;
use crate::device::fused::add_transposed_step;

#[kernel(tiles, min_arch = "sm_90a", for T in [f16, bf16], for (COLUMNS, DEPTH) in [(16, 256), (32, 256), (64, 128)])]
pub fn swapped<T: Factor + Float, const COLUMNS: usize, const DEPTH: usize>(
    mut b: Left<T, 64, DEPTH>,
    mut a: Right<T, COLUMNS, DEPTH>,
    c: EachTile<T, 64, COLUMNS>,
    job: Job<T>,
) {
    job.run::<_, _, DEPTH, true>(c, |sums, at, of_a, depth| {
        add_transposed_step(sums, &mut b, &mut a, at, of_a, depth)
    });
}
