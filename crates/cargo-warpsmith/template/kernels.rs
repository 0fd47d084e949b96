//! This module is compiled for the host, and again for the GPU.

use warpsmith::device::prelude::*;

/// Adds `a * x` to `y`. Each element of `y` goes to exactly one thread.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
    for (i, y) in y {
        *y += a * x[i];
    }
}
