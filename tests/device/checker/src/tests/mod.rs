mod atomics;
mod collectives;
mod options;
mod random;
mod right;
mod unwritten;
mod views;
mod workers;
mod wrong;

use warpsmith::check::Options;
use warpsmith::{GpuBackend, Launch};

use crate::MODULES;

fn checker(options: Options) -> GpuBackend {
    GpuBackend::checked(options, MODULES).unwrap()
}

/// The device that `WARPSMITH_DEVICE` chooses.
fn gpu() -> GpuBackend {
    GpuBackend::new(MODULES).unwrap()
}

/// That device, and the checker with both warp sizes and each seed below `seeds`.
fn devices(seeds: u64) -> impl Iterator<Item = GpuBackend> {
    let options =
        (0..seeds).flat_map(|seed| [32, 64].map(|lanes| Options::new().seed(seed).warp_size(lanes)));
    [gpu()].into_iter().chain(options.map(checker))
}

fn warp_size(gpu: &GpuBackend) -> usize {
    let mut out = gpu.zeros(1).unwrap();
    crate::kernels::collectives::lanes(gpu, Launch::blocks(1).threads(1), &mut out).unwrap();
    out.to_vec().unwrap()[0]
}
