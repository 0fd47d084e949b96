//! The kernels of prefix sums.

use warpsmith::device::prelude::*;

use crate::device::arithmetic::Arithmetic;
use crate::device::grid::{Grid, THREADS};

#[kernel(block = THREADS, min_blocks = 4, for T in [f32, u32])]
pub fn scan<T: Arithmetic>(input: &[T], output: Global<T>, is_inclusive: bool, grid: Grid) {
    grid.scan(input, output, is_inclusive, T::ZERO, T::plus);
}
