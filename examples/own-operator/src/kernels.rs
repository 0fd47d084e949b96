use warpsmith::device::prelude::*;
use warpsmith_kernels::block;
use warpsmith_kernels::grid::{Grid, THREADS};

use crate::period::Period;

#[kernel(block = THREADS)]
pub fn join_all(days: &[Period], results: Global<Period>, grid: Grid) {
    grid.reduce(days, results, Period::EMPTY, Period::then);
}

#[kernel(block = THREADS)]
pub fn join_so_far(days: &[Period], so_far: Global<Period>, grid: Grid) {
    grid.inclusive_scan(days, so_far, Period::EMPTY, Period::then);
}

#[kernel(block = THREADS)]
pub fn join_months(days: &[Period], starts: &[u32], months: Global<Period>, grid: Grid) {
    grid.segmented_reduce(days, starts, months, Period::EMPTY, Period::then);
}

#[kernel(block = THREADS)]
pub fn keep_above(least: i32, periods: &[Period], kept: Global<Period>, count: Global<u64>, grid: Grid) {
    grid.select(periods, kept, count, |_, period| period.total > least);
}

#[kernel(block = THREADS)]
pub fn best_first(from: &[Period], to: Global<Period>, grid: Grid) {
    grid.sort_by_key(from, to, |period| -period.best);
}

/// Each block of 64 threads sorts 256 days, and writes the one in the middle.
#[kernel(block = 64)]
pub fn medians(
    days: &[[Period; 4]],
    medians: Global<Period>,
    tile: Shared<Period, 256>,
    scratch: Shared<u32, { block::sort_scratch(64) }>,
) {
    let sorted = block::sort_by_key(days[global_idx().x], &tile, &scratch, |day| day.total);
    if thread_idx().x == 32 {
        medians.set(block_idx().x, sorted[0]);
    }
}
