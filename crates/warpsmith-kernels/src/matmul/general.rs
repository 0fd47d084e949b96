//! The products that every device has. Each has a form for either direction in which `b` may lie in memory.

use warpsmith::device::prelude::*;
use warpsmith::device::tiles::{EachTile, Factor, Left, Right, Stored};

use super::job::Job;
use crate::device::fused::{add_step, add_transposed_step};

#[kernel(tiles, for (T, O) in [(f16, f16), (bf16, bf16), (f16, f32), (bf16, f32)])]
pub fn plain<T: Factor, O: Stored + Float>(
    mut a: Left<T, 128, 64>,
    mut b: Right<T, 64, 128>,
    c: EachTile<O, 128, 128>,
    job: Job<O>,
) {
    job.run::<_, _, 64, false>(c, |sums, corner, of_b, depth| {
        add_step(sums, &mut a, &mut b, corner, of_b, depth)
    });
}

#[kernel(tiles, for (T, O) in [(f16, f16), (bf16, bf16), (f16, f32), (bf16, f32)])]
pub fn transposed<T: Factor, O: Stored + Float>(
    mut a: Left<T, 128, 64>,
    mut b: Right<T, 128, 64>,
    c: EachTile<O, 128, 128>,
    job: Job<O>,
) {
    job.run::<_, _, 64, false>(c, |sums, at, of_b, depth| {
        add_transposed_step(sums, &mut a, &mut b, at, of_b, depth)
    });
}
