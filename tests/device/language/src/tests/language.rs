use warpsmith::{Arg, Kernel, Launch, Result};

use super::gpu;
use crate::kernels::language::*;

#[test]
fn each_instance_of_a_generic_kernel_runs() -> Result<()> {
    let gpu = gpu();
    let (mut floats, mut integers) = (gpu.upload(&[1.5f32, -2.0])?, gpu.upload(&[1i64 << 40])?);
    scale(&gpu, Launch::over(2), 2.0, &mut floats)?;
    scale(&gpu, Launch::over(1), -3, &mut integers)?;
    assert_eq!((floats.to_vec()?, integers.to_vec()?), (vec![3.0, -4.0], vec![-3 << 40]));

    let (mut bytes, kernel) = (gpu.upload(&[7u8])?, gpu.kernel("kernels", "language::scale<u8>")?);
    // SAFETY: this is a safe kernel.
    unsafe { gpu.launch(&kernel, Launch::over(1), &[Arg::value(&3u8), Arg::buffer_mut(&mut bytes)]) }?;
    assert_eq!(bytes.to_vec()?, [21]);
    Ok(())
}

#[test]
fn types_and_constants_combine() -> Result<()> {
    let gpu = gpu();
    let (mut whole, mut fractions) = (gpu.zeros(2)?, gpu.zeros(2)?);
    sum_blocks::<u8, 64>(&gpu, Launch::blocks(2), &gpu.upload(&[200; 128])?, &mut whole)?;
    sum_blocks::<f32, 4>(&gpu, Launch::over(8), &gpu.upload(&[0.25; 8])?, &mut fractions)?;
    assert_eq!((whole.to_vec()?, fractions.to_vec()?), (vec![12800; 2], vec![1.0; 2]));
    let mut out = gpu.zeros(1)?;
    digits::<16, 2>(&gpu, Launch::over(1).threads(1), &mut out)?;
    assert_eq!(out.to_vec()?, [162]);
    assert_eq!(sum_blocks::<u8, 4>::load(&gpu)?.name(), "language::sum_blocks<u8,4>");
    Ok(())
}

#[test]
fn ordinary_rust_gives_the_hosts_results() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    let mut results = gpu.zeros(300)?;
    ordinary_rust(&gpu, Launch::over(300), &mut results)?;
    assert_eq!(results.to_vec()?, Vec::from_iter((0..300).map(everything)));
    Ok(())
}
