use std::path::PathBuf;

use warpsmith::*;

pub struct Settings {
    pub file: PathBuf,
}

pub fn load(name: &str) -> usize {
    files::size(name)
}

pub fn doubled(gpu: &GpuBackend, value: u32) -> Result<u32> {
    let mut out = gpu.upload(&[value])?;
    crate::kernels::double(gpu, Launch::over(1), &mut out)?;
    Ok(out.to_vec()?[0])
}
