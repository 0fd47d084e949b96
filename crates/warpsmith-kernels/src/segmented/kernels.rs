//! The kernels of the segments' sums and extremes.

use warpsmith::device::prelude::*;

use crate::device::arithmetic::Arithmetic;
use crate::device::grid::{Grid, THREADS};

#[kernel(block = THREADS, min_blocks = 3, for T in [f32, u32])]
pub fn sums<T: Arithmetic>(input: &[T], offsets: &[u32], results: Global<T>, grid: Grid) {
    grid.segmented_reduce(input, offsets, results, T::ZERO, T::plus);
}

/// Finds the element of each segment that is least after a flip by `mask`.
#[kernel(block = THREADS, min_blocks = 3, for T in [f32, u32])]
pub fn extremes<T: Arithmetic>(mask: u32, input: &[T], offsets: &[u32], results: Global<T>, grid: Grid) {
    let combine = |a: T, b: T| a.flipped(mask).smaller(b.flipped(mask)).flipped(mask);
    grid.segmented_reduce(input, offsets, results, T::GREATEST.flipped(mask), combine);
}
