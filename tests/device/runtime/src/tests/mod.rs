mod awaiting;
mod devices;
mod dlpack;
mod files;
mod graphs;
mod helpers;
mod interop;
mod memory;
mod panics;
mod spans;
mod streams;
mod verdicts;
mod views;

use helpers::*;
use warpsmith::{GpuBackend, Module, Slice, Stream};

use crate::kernels::{self, churned};

/// Vulkan and Metal run only the module that is written in Rust.
fn modules() -> &'static [&'static Module] {
    let has_shaders = |name: String| name.starts_with("vulkan") || name.starts_with("metal");
    if std::env::var("WARPSMITH_DEVICE").is_ok_and(has_shaders) {
        &crate::MODULES[..1]
    } else {
        crate::MODULES
    }
}

/// A backend of the test's own, so that no test hears of another's panic.
fn gpu() -> GpuBackend {
    GpuBackend::new(modules()).unwrap()
}

/// A backend on another GPU if there is one, and else a second on the same device.
fn other_gpu(gpu: &GpuBackend) -> GpuBackend {
    let others = warpsmith::devices(modules());
    let is_other = |other: &&warpsmith::Device| {
        gpu.is_gpu() && other.is_gpu() && other.unusable.is_none() && other.id != gpu.device().id
    };
    GpuBackend::open(&others.iter().find(is_other).unwrap_or(gpu.device()).id, modules()).unwrap()
}
