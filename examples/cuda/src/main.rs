//! Normalises the rows of a matrix with `native/norm.cu`. Run it with `cargo xtask cargo run -p cuda-example`.

use native::norm::{self, Rows};
use warpsmith::{GpuBackend, Launch, Ptr, Result};

warpsmith::include_kernels!();

fn normalise(gpu: &GpuBackend, matrix: &[[f32; 4]], gain: f32) -> Result<Vec<f32>> {
    let x = gpu.upload(matrix.as_flattened())?;
    let mut y = gpu.zeros(x.len())?;
    norm::gain.set(gpu, &gain)?;
    let (launch, rows) = (Launch::blocks(matrix.len()).threads(128), Rows { columns: 4, epsilon: 1e-6 });
    // SAFETY: there is a block for each row of `x` and `y`.
    unsafe { norm::rms_norm_f32(gpu, launch, &x, Ptr::null(), &mut y, rows)? };
    y.to_vec()
}

fn main() -> Result<()> {
    let gpu = GpuBackend::new(MODULES)?;
    println!("{:.3?} on {gpu}", normalise(&gpu, &[[1.0, 2.0, 3.0, 4.0], [5.0, -5.0, 5.0, -5.0]], 1.0)?);
    Ok(())
}

#[test]
fn each_row_gets_the_gain_as_its_root_mean_square() -> Result<()> {
    let y = normalise(&GpuBackend::new(MODULES)?, &[[0.0, 0.0, 0.0, 8.0], [5.0, -5.0, 5.0, -5.0]], 3.0)?;
    assert_eq!(format!("{y:.3?}"), "[0.000, 0.000, 0.000, 6.000, 3.000, -3.000, 3.000, -3.000]");
    Ok(())
}
