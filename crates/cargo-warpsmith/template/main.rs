use warpsmith::{GpuBackend, Launch, Result};

mod kernels;
warpsmith::include_kernels!();

fn main() -> Result<()> {
    // The best GPU that can run the kernels, or else the CPU.
    let gpu = GpuBackend::new(MODULES)?;
    let y = saxpy(&gpu, 2.0, &[1.0, 2.0, 3.0], &[10.0; 3])?;
    println!("{y:?} on {gpu}");
    Ok(())
}

fn saxpy(gpu: &GpuBackend, a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
    let (x, mut y) = (gpu.upload(x)?, gpu.upload(y)?);
    kernels::saxpy(gpu, Launch::over(y.len()), a, &x, &mut y)?;
    y.to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saxpy_is_right_under_the_checker() -> Result<()> {
        // The checker runs kernels on the CPU, and fails a launch that has a race.
        let checker = GpuBackend::open("check", MODULES)?;
        let y = saxpy(&checker, 2.0, &[1.0, 2.0, 3.0], &[10.0; 3])?;
        assert_eq!(y, [12.0, 14.0, 16.0]);
        Ok(())
    }
}
