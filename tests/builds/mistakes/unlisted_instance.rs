use warpsmith::device::prelude::*;

#[kernel(for T in [f32, f64])]
pub fn fill<T: Pod>(value: T, out: Each<T>) {
    out.for_each(|(_, out)| *out = value);
}

#[cfg(not(warpsmith_gpu))]
pub fn launch(gpu: &warpsmith::GpuBackend, out: &mut warpsmith::Buffer<u8>) -> warpsmith::Result<()> {
    fill(gpu, warpsmith::Launch::over(1), 1u8, out)
}
