use native::ops::{Mode, Step, amounts, ops};
use warpsmith::{GpuBackend, Launch, Variable};

mod kernels;
warpsmith::include_kernels!();

fn main() -> warpsmith::Result<()> {
    println!("{:?}", Vec::from_iter(MODULES.iter().flat_map(|module| module.images()).map(|i| i.to_string())));
    let gpu = GpuBackend::new(MODULES)?;
    let (from, mut to) = (gpu.upload(&[1, 2])?, gpu.zeros(2)?);
    let _: &Variable<[u32; 2]> = &amounts;
    kernels::copy(&gpu, Launch::over(2), &from, &mut to)?;
    let step = Step { is_on: true, mode: Mode::Subtract };
    // SAFETY: there is an element for each thread.
    unsafe { ops::apply_u32(&gpu, Launch::blocks(1).threads(2), &mut to, step) }
}
