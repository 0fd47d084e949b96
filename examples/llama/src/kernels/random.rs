//! Weights for benchmarks.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// Uniform random numbers with this mean and this greatest distance from it.
#[kernel]
pub fn randomise(seed: u64, mean: f32, reach: f32, values: Each<[bf16x2; 4]>) {
    for (i, values) in values {
        let mut random = Philox::new(seed, i as u64);
        let value = |bits: u32| mean + reach / 32768.0 * f32::from(bits as i16);
        *values =
            from_fn(|_| random.next_u32()).map(|bits| bf16x2::from_f32([value(bits), value(bits >> 16)]));
    }
}
