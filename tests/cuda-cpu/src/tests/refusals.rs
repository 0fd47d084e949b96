use warpsmith::{ErrorKind, GpuBackend, Result};

use super::{assert_refused, cpu, gpu, one_block};
use crate::kernels::{portable, ptx, tensor};

#[test]
fn inline_ptx_is_named_with_its_line() -> Result<()> {
    let (cpu, reason) = (cpu(), "inline PTX at kernels/ptx.cu:6");
    let launched = unsafe { ptx::lanes(&cpu, one_block(32), &mut cpu.zeros(32)?) };
    assert_refused(launched, ErrorKind::NoImage, &["kernel `lanes`", reason]);
    assert_refused(ptx::lanes_written.get(&cpu), ErrorKind::NoImage, &["lanes_written", reason]);
    Ok(())
}

#[test]
fn wmma_is_named_with_its_line() -> Result<()> {
    let cpu = cpu();
    let launched = unsafe { tensor::fill(&cpu, one_block(32), &mut cpu.zeros(256)?) };
    assert_refused(launched, ErrorKind::NoImage, &["wmma at kernels/tensor.cu:6"]);
    Ok(())
}

#[test]
fn the_code_of_an_older_architecture_stands_in() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(32)?;
    unsafe { portable::warp_sum(&gpu, one_block(32), &mut out) }?;
    assert_eq!(out.to_vec()?, [496; 32]);
    Ok(())
}

#[test]
fn a_kernel_that_the_older_architecture_lacks_gives_the_reason_of_the_newer() -> Result<()> {
    let cpu = cpu();
    let launched = unsafe { portable::only_new(&cpu, one_block(1), &mut cpu.zeros(1)?) };
    assert_refused(launched, ErrorKind::NoImage, &["`only_new`", "inline PTX at kernels/portable.cu:6"]);
    let launched = unsafe { portable::hollow(&cpu, one_block(1), &mut cpu.zeros(1)?) };
    assert_refused(launched, ErrorKind::NoImage, &["`hollow`", "inline PTX at kernels/portable.cu:6"]);
    Ok(())
}

#[test]
fn the_checker_runs_what_it_cannot_check() -> Result<()> {
    let checker = GpuBackend::open("check", crate::MODULES)?;
    let mut out = checker.zeros(32)?;
    unsafe { portable::warp_sum(&checker, one_block(32), &mut out) }?;
    assert_eq!(out.to_vec()?, [496; 32]);
    Ok(())
}
