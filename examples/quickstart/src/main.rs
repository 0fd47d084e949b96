use warpsmith::{GpuBackend, Launch};

mod kernels;
warpsmith::include_kernels!();

fn main() -> warpsmith::Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    let x = gpu.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = gpu.upload(&[10.0f32; 3])?;
    kernels::saxpy(&gpu, Launch::over(3), 2.0, &x, &mut y)?;
    println!("{:?} on {gpu}", y.to_vec()?);

    let input = gpu.upload(&Vec::from_iter(0..512))?;
    let mut output = gpu.zeros::<u32>(512)?;
    kernels::reverse_blocks(&gpu, Launch::blocks(2), &input, &mut output)?;
    println!("{:?}", &output.to_vec()?[254..258]);
    Ok(())
}
