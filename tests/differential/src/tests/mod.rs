mod barriers;
mod faults;
mod generated;

use warpsmith::GpuBackend;

/// The device under test, and the CPU driver.
fn backends() -> [GpuBackend; 2] {
    [GpuBackend::new(crate::MODULES).unwrap(), GpuBackend::open("cpu", crate::MODULES).unwrap()]
}
