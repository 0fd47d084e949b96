mod arguments;
mod blocks;
mod buffers;
mod checks;
mod compiler;
mod dealing;
mod each;
mod entries;
mod grid;
mod language;
mod launches;
mod numbers;
mod pairing;
mod panics;
mod parameters;
mod stack;
mod structs;
mod threads;
mod views;
mod writers;

use test_support::assert_refused;
use warpsmith::GpuBackend;

/// A backend of the test's own, so that no test hears of another's panic.
fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// Whether it runs the code for a GPU, as a Vulkan driver also does on a CPU.
fn has_gpu_code(gpu: &GpuBackend) -> bool {
    gpu.is_gpu() || gpu.device().arch.has_shaders()
}
