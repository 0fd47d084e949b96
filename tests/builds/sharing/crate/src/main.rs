//! Host code all around a module of kernels, which adds up what it gets from every corner of the crate.

use std::collections::HashMap;

use warpsmith::{GpuBackend, Launch};

#[macro_use]
mod macros;
mod gpu;
mod shapes;
#[cfg_attr(unix, path = "elsewhere/unix.rs")]
#[cfg_attr(not(unix), path = "elsewhere/other.rs")]
mod system;

pub use shapes::{Circle as Disc, report};
warpsmith::include_kernels!();

const PRIVATE: u32 = 1;

fn main() -> warpsmith::Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    let (mut out, disc) = (gpu.zeros(1)?, Disc::new(3.0));
    gpu::kernels::fill(&gpu, Launch::over(1), disc, &mut out)?;
    gpu::other::clear(&gpu, Launch::over(1), &mut gpu.zeros(1)?)?;
    println!("result {:?} of {}", out.to_vec()?, report(&HashMap::from([("disc", disc)])));
    let panic = gpu::kernels::fail(&gpu, Launch::over(1), &gpu.zeros(1)?).and_then(|()| gpu.synchronize());
    println!("{}", panic.unwrap_err());
    Ok(())
}
