mod hopper;
mod instructions;
mod mistakes;
mod portable;
mod products;

use test_support::assert_refused;
use warpsmith::GpuBackend;
use warpsmith::device::tensor::Half;
use warpsmith::image::{Arch, Vendor};

fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// The usual device if it runs Hopper's instructions, and otherwise the CPU.
fn hopper() -> GpuBackend {
    let gpu = gpu();
    let is_hopper = matches!(gpu.device().arch, Arch::Sm(sm) if sm.major == 9);
    if is_hopper || gpu.device().arch.vendor() == Vendor::Cpu {
        gpu
    } else {
        GpuBackend::open("cpu", crate::MODULES).unwrap()
    }
}

/// Small whole numbers without a short period, whose products sum exactly.
fn whole_numbers<T: Half>(len: usize) -> Vec<T> {
    (0..len as u32)
        .map(|index| T::from_f32((index.wrapping_mul(index).wrapping_mul(0x9e37_79b9) >> 27) as f32 - 16.0))
        .collect()
}
