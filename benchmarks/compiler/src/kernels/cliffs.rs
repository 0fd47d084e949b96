//! Natural Rust that has been far slower than the same CUDA C++. The peers are in peers/cliffs.cu.
#![forbid(unsafe_code)]

use num_complex::Complex32;
use warpsmith::device::prelude::*;

#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Gains {
    pub by_kind: [f32; 256],
}

/// Indexes a table that is passed by value.
#[kernel(block = 256)]
pub fn table_by_value(gains: Gains, kinds: &[u8], values: Each<f32>) {
    for (i, value) in values {
        *value *= gains.by_kind[kinds[i] as usize];
    }
}

/// Indexes two slices in a loop whose length is an argument.
#[kernel(block = 256, fma)]
pub fn filter(len: u32, taps: &[f32], signal: &[f32], filtered: Each<f32>) {
    for (i, filtered) in filtered {
        let mut sum = 0.0;
        for tap in 0..len as usize {
            sum += taps[tap] * signal[i + tap];
        }
        *filtered = sum;
    }
}

/// Sums 3 by 3 cells of a torus, with signed remainders. The side is a multiple of 32.
#[kernel(block = [32, 8], fma)]
pub fn periodic(side: u32, cells: &[f32], sums: Global<f32>) {
    let (at, side) = (global_idx(), side as isize);
    let mut sum = 0.0;
    for dy in -1..=1 {
        for dx in -1..=1 {
            let (row, column) =
                ((at.y as isize + dy).rem_euclid(side), (at.x as isize + dx).rem_euclid(side));
            sum += cells[(row * side + column) as usize];
        }
    }
    sums.set(at.y * side as usize + at.x, sum);
}

/// Turns and damps complex numbers, through a crate that takes its math from `libm`.
#[kernel(block = 256, fma)]
pub fn rotate(angles: &[f32], points: Each<[f32; 2]>) {
    for (i, point) in points {
        let Complex32 { re, im } =
            Complex32::new(point[0], point[1]) * Complex32::new(-0.001, angles[i]).exp();
        *point = [re, im];
    }
}

/// Zeroes a local array, and indexes it by data.
#[kernel(block = 128)]
pub fn zeroed_array(places: &[u32], found: Each<u32>) {
    for (i, found) in found {
        let mut marks = [0u32; 32];
        marks[places[i] as usize % 32] = 1;
        *found = marks[i % 32];
    }
}

/// Compares slices with `==`.
#[kernel(block = 128)]
pub fn equal_slices(text: &[u8], pattern: &[u8], found: Each<u32>) {
    for (i, found) in found {
        *found = u32::from(text[i..][..pattern.len()] == *pattern);
    }
}

/// The power series of `-ln(1 - x) / x`, from its highest term.
#[rustfmt::skip]
const SERIES: [f32; 40] = [
    1.0 / 40.0, 1.0 / 39.0, 1.0 / 38.0, 1.0 / 37.0, 1.0 / 36.0, 1.0 / 35.0, 1.0 / 34.0, 1.0 / 33.0,
    1.0 / 32.0, 1.0 / 31.0, 1.0 / 30.0, 1.0 / 29.0, 1.0 / 28.0, 1.0 / 27.0, 1.0 / 26.0, 1.0 / 25.0,
    1.0 / 24.0, 1.0 / 23.0, 1.0 / 22.0, 1.0 / 21.0, 1.0 / 20.0, 1.0 / 19.0, 1.0 / 18.0, 1.0 / 17.0,
    1.0 / 16.0, 1.0 / 15.0, 1.0 / 14.0, 1.0 / 13.0, 1.0 / 12.0, 1.0 / 11.0, 1.0 / 10.0, 1.0 / 9.0,
    1.0 / 8.0, 1.0 / 7.0, 1.0 / 6.0, 1.0 / 5.0, 1.0 / 4.0, 1.0 / 3.0, 1.0 / 2.0, 1.0,
];

/// Loops over a constant array by value.
#[kernel(block = 256, fma)]
pub fn constant_table(xs: &[f32], ys: Each<f32>) {
    for (i, y) in ys {
        let mut sum = 0.0;
        for coefficient in SERIES {
            sum = sum * xs[i] + coefficient;
        }
        *y = sum;
    }
}

/// Loops over an inclusive range whose bounds are an argument. The signal has `radius` more values at each end.
#[kernel(block = 256)]
pub fn inclusive_range(radius: i32, signal: &[f32], sums: Each<f32>) {
    for (i, output) in sums {
        let (centre, mut sum) = (i as i32 + radius, 0.0);
        for offset in -radius..=radius {
            sum += signal[(centre + offset) as usize];
        }
        *output = sum;
    }
}

/// The keys from `low` to `high`. A child that is missing is negative.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Node {
    pub low: u32,
    pub high: u32,
    pub left: i32,
    pub right: i32,
}

/// Counts the leaves that overlap each interval, in a loop with a `continue` and a `match` on `Option`s.
#[kernel(block = 128)]
pub fn tree_walk(nodes: &[Node], lows: &[u32], width: u32, counts: Each<u32>) {
    for (i, count) in counts {
        let (low, high) = (lows[i], lows[i] + width);
        let (mut stack, mut depth, mut leaves) = ([0u32; 32], 1, 0);
        while depth > 0 {
            depth -= 1;
            let node = nodes[stack[depth] as usize];
            if node.high < low || node.low > high {
                continue;
            }
            match (u32::try_from(node.left).ok(), u32::try_from(node.right).ok()) {
                (Some(left), Some(right)) => {
                    stack[depth] = right;
                    stack[depth + 1] = left;
                    depth += 2;
                }
                (Some(only), None) | (None, Some(only)) => {
                    stack[depth] = only;
                    depth += 1;
                }
                (None, None) => leaves += 1,
            }
        }
        *count = leaves;
    }
}

/// A long loop in a launch with few threads.
#[kernel(block = 128, fma)]
pub fn column_norms(matrix: &[f32], rows: u32, norms: Each<f32>) {
    let columns = matrix.len() / rows as usize;
    for (column, norm) in norms {
        *norm = (0..rows as usize).map(|row| matrix[row * columns + column].powi(2)).sum::<f32>().sqrt();
    }
}

/// Each turn loads from the buffer that the turn before has stored to.
#[kernel(block = 128, fma)]
pub fn smooth_columns(matrix: Global<f32>, rows: u32, columns: u32) {
    let (column, columns, mut mean) = (global_idx().x, columns as usize, 0.0);
    if column >= columns {
        return;
    }
    for row in 0..rows as usize {
        mean = 0.75 * mean + 0.25 * matrix.get(row * columns + column);
        matrix.set(row * columns + column, mean);
    }
}
