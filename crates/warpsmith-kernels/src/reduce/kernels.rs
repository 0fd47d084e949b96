//! The kernels of sums and extremes.

use warpsmith::device::prelude::*;

use crate::device::arithmetic::Arithmetic;
use crate::device::grid::{Grid, THREADS};

#[kernel(block = THREADS, min_blocks = 4, for T in [f32, u32])]
pub fn sum<T: Arithmetic>(input: &[T], results: Global<T>, grid: Grid) {
    grid.reduce(input, results, T::ZERO, T::plus);
}

/// Finds the element that is least after a flip by `mask`.
#[kernel(block = THREADS, min_blocks = 4, for T in [f32, u32])]
pub fn extreme<T: Arithmetic>(mask: u32, input: &[T], results: Global<T>, grid: Grid) {
    grid.reduce_flipped(input, results, |value| value.flipped(mask), T::GREATEST, T::smaller);
}
