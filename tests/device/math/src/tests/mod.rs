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

use warpsmith::GpuBackend;
use warpsmith::device::Float;

fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// The bits of `x`, with every NaN alike.
fn bits<T: Float>(x: T) -> Option<u64> {
    (!x.is_nan()).then(|| x.to_f64().to_bits())
}

/// An optimised build has time for many more cases.
const EFFORT: usize = if cfg!(debug_assertions) { 1 } else { 20 };
