//! `f32` against `f64`, on the device. A GPU tries all 2^32 arguments, and the CPU an even spread of them.

use warpsmith::{Buffer, GpuBackend, Launch, Result};

use super::{EFFORT, gpu};
use crate::kernels::functions::Function;
use crate::kernels::sweep::{FAST, sweep, sweep_fast};

/// The largest error and its argument.
fn worst(
    gpu: &GpuBackend,
    launch: impl FnOnce(Launch, usize, usize, &mut Buffer<[f64; 2]>) -> Result<()>,
) -> Result<[f64; 2]> {
    let (stride, shares) = if gpu.is_gpu() { (1, 1 << 20) } else { ((100_000 / EFFORT) | 1, 1 << 10) };
    let mut worst = gpu.zeros(shares)?;
    launch(Launch::over(shares), stride, shares, &mut worst)?;
    let worst = worst.to_vec()?.into_iter().max_by(|a, b| a[0].total_cmp(&b[0])).unwrap();
    assert!(worst[0] > 0.0, "no error at all means that nothing was compared");
    Ok(worst)
}

#[test]
fn f32_keeps_its_bounds() -> Result<()> {
    let (gpu, mut failures) = (gpu(), Vec::new());
    if test_support::is_skipped_without(
        &gpu,
        &[warpsmith::Capability::Subnormals, warpsmith::Capability::F64],
    ) {
        return Ok(());
    }
    for &function in Function::ALL {
        let [error, x] = worst(&gpu, |shape, stride, shares, worst| {
            sweep(&gpu, shape, function as usize, stride, shares, worst)
        })?;
        println!("sweep {function:?}: {error:.3} ulps at {x:e}");
        failures.extend((error > function.bounds()[0].into()).then_some((function, error, x)));
    }
    assert_eq!(failures, []);
    Ok(())
}

#[test]
fn fast_forms_keep_their_bounds() -> Result<()> {
    let (gpu, mut failures) = (gpu(), Vec::new());
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::F64]) {
        return Ok(());
    }
    for (function, name) in FAST.into_iter().enumerate() {
        let [share, x] = worst(&gpu, |shape, stride, shares, worst| {
            sweep_fast(&gpu, shape, function, stride, shares, worst)
        })?;
        println!("sweep fast::{name}: {share:.3} of the bound at {x:e}");
        failures.extend((share > 1.0).then_some((name, share, x)));
    }
    assert_eq!(failures, []);
    Ok(())
}
