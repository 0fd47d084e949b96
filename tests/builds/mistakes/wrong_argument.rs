use warpsmith::device::prelude::*;

#[kernel]
pub fn fill(value: f32, out: Each<f32>) {
    out.for_each(|(_, out)| *out = value);
}

#[cfg(not(warpsmith_gpu))]
pub fn launch(gpu: &warpsmith::GpuBackend, out: &warpsmith::Buffer<f32>) -> warpsmith::Result<()> {
    fill(gpu, warpsmith::Launch::over(1), 1.0, out)
}
