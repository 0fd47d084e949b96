use warpsmith::{Launch, Result};

use super::gpu;
use super::panics::panic_of;
use crate::writers::*;

#[test]
fn a_kernels_own_writer_gets_the_text_of_floats() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::DynamicCalls]) {
        return Ok(());
    }
    for (x, y) in
        [(1.5, 0.1), (0.0, -1e-300), (f32::MAX, f64::MAX), (f32::INFINITY, f64::NAN), (1e-40, 5e-324)]
    {
        let (mut expected, mut out) = (String::new(), gpu.zeros(2048)?);
        describe(&mut expected, x, y).unwrap();
        floats(&gpu, Launch::blocks(1).threads(1), x, y, &mut out)?;
        assert_eq!(String::from_utf8(out.to_vec()?).unwrap().trim_end_matches('\0'), expected);
    }
    let launched = floats(&gpu, Launch::blocks(1).threads(1), -2.5, 0.0, &mut gpu.zeros(1)?);
    assert_eq!(panic_of(&gpu, launched).message, "-2.5 is negative");
    Ok(())
}

#[test]
fn a_kernel_sees_the_hosts_platform_and_variables() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(3)?;
    settings(&gpu, Launch::blocks(1).threads(1), &mut out)?;
    let family = u32::from(cfg!(unix)) + 2 * u32::from(cfg!(windows));
    let system = u32::from(cfg!(target_os = "linux")) + 2 * u32::from(cfg!(not(target_env = "gnu")));
    assert_eq!(out.to_vec()?, [3, family, system]);
    Ok(())
}
