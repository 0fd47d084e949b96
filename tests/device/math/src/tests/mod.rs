mod arguments;
mod big;
mod bounds;
mod exact;
#[cfg(feature = "half")]
mod halves;
mod packed;
mod random;
mod reference;
mod sweep;

use warpsmith::device::Float;
use warpsmith::{Capability, GpuBackend};

fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// The bits of `x`, with every NaN alike.
fn bits<T: Float>(x: T) -> Option<u64> {
    (!x.is_nan()).then(|| x.to_f64().to_bits())
}

/// Whether the device may take one of these for zero. Each is an argument or a true result, and `least` is its type's least normal number.
fn may_flush(gpu: &GpuBackend, least: f64, numbers: &[f64]) -> bool {
    !gpu.device().has(Capability::Subnormals) && numbers.iter().any(|x| *x != 0.0 && x.abs() < least)
}

/// An optimised build has time for many more cases.
const EFFORT: usize = if cfg!(debug_assertions) { 1 } else { 20 };
