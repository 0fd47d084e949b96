mod barriers;
mod bounds;
mod calls;
mod faults;
mod generated;
mod guarded;
mod ranges;
mod subnormals;
pub mod traced;
mod trials;

use warpsmith::GpuBackend;

/// The device under test, and the CPU driver.
fn backends() -> [GpuBackend; 2] {
    [GpuBackend::new(crate::MODULES).unwrap(), GpuBackend::open("cpu", crate::MODULES).unwrap()]
}
