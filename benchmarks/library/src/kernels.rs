//! Kernels of this package's own around the library's building blocks, and one that compares results.

use warpsmith::device::prelude::*;
use warpsmith_kernels::grid::{self, Grid};

#[kernel(block = grid::THREADS, min_blocks = 4)]
pub fn own_sum(input: &[f32], results: Global<f32>, grid: Grid) {
    grid.reduce(input, results, 0.0, |a, b| a + b);
}

#[kernel(block = grid::THREADS, min_blocks = 4)]
pub fn own_scan(input: &[f32], output: Global<f32>, grid: Grid) {
    grid.inclusive_scan(input, output, 0.0, |a, b| a + b);
}

#[kernel(block = grid::THREADS, min_blocks = 4)]
pub fn own_sort(from: &[u32], to: Global<u32>, grid: Grid) {
    grid.sort_by_key(from, to, |key| key);
}

#[kernel(block = grid::THREADS, min_blocks = 5)]
pub fn select_odd(input: &[u32], output: Global<u32>, count: Global<u64>, grid: Grid) {
    grid.select(input, output, count, |_, word| word % 2 == 1);
}

/// Lowers `first[0]` to the first index at which `a` and `b` differ.
#[kernel]
pub fn first_difference(a: &[u8], b: &[u8], first: Global<u64>) {
    if let Some(index) = (global_idx().x..a.len()).step_by(global_dim().x).find(|&index| a[index] != b[index])
    {
        first.atomic(0).fetch_min(index as u64, Ordering::Relaxed);
    }
}
