use warpsmith::{Arg, ErrorKind, Kernel, Launch, Result};

use super::{assert_refused, gpu};
use crate::kernels::arguments::*;
use crate::kernels::each;

fn one() -> Launch {
    Launch::blocks(1).threads(1)
}

#[test]
fn padded_aligned_and_empty_values_arrive_intact() -> Result<()> {
    let gpu = gpu();
    let padded = Padded { small: 200, _pad: [0; 7], large: -1.25e300 };
    let (aligned, wide) = (Aligned([1.0, 2.0, 3.0, 4.0]), u128::MAX / 3 - 77);
    let over_aligned = OverAligned(std::array::from_fn(|i| 1000 + i as u16));
    let mut out = gpu.zeros(1)?;
    echo(&gpu, one(), -3, padded, -500, aligned, (), [1, 20, 200], wide, over_aligned, &mut out)?;
    assert_eq!(out.to_vec()?, [Everything { over_aligned, aligned, wide, padded, rest: [1500, 221] }]);
    Ok(())
}

#[test]
fn a_large_value_arrives_intact() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(1000)?;
    large_value(&gpu, Launch::over(1000), std::array::from_fn(|i| i as u32), &mut out)?;
    assert!(out.to_vec()?.into_iter().eq((0..1000).rev()));
    Ok(())
}

#[test]
fn an_unsafe_kernel_takes_pointers() -> Result<()> {
    let gpu = gpu();
    let mut to = gpu.zeros(3)?;
    // SAFETY: both buffers have three elements.
    unsafe { raw_double(&gpu, Launch::blocks(1).threads(3), &gpu.upload(&[1, 2, 3])?, &mut to) }?;
    assert_eq!(to.to_vec()?, [2, 4, 6]);
    Ok(())
}

#[test]
fn any_name_works_typed_and_by_look_up() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(1)?;
    no_arguments(&gpu, one())?;
    r#type(&gpu, one(), 1, 2, 3, &mut out)?;
    assert_eq!(out.to_vec()?, [124]);
    for (name, expected) in [("arguments::größe", 1), ("arguments::private", 2)] {
        // SAFETY: these are safe kernels.
        unsafe { gpu.launch(&gpu.kernel("kernels", name)?, one(), &[Arg::buffer_mut(&mut out)]) }?;
        assert_eq!(out.to_vec()?, [expected]);
    }
    assert_eq!(<r#type>::load(&gpu)?.name(), "arguments::type");
    assert_eq!(<r#type>::load(&gpu)?.image().is_some(), super::has_gpu_code(&gpu));
    Ok(())
}

#[test]
fn an_unknown_name_is_refused_with_the_known_ones() {
    assert_refused(gpu().kernel("kernel", "saxpy"), ErrorKind::NotFound, &["module `kernel`", "kernels"]);
    assert_refused(gpu().kernel("kernels", "saxpy"), ErrorKind::NotFound, &["kernel `saxpy`", "each::saxpy"]);
}

#[test]
fn the_dynamic_launch_names_the_parameter_that_does_not_fit() -> Result<()> {
    let gpu = gpu();
    let saxpy = gpu.kernel("kernels", "each::saxpy")?;
    let (x, mut y, bytes) = (gpu.upload(&[1.0f32])?, gpu.upload(&[10.0f32])?, gpu.zeros::<u8>(4)?);
    // SAFETY: this is a safe kernel.
    let launch = |args: &[Arg]| unsafe { gpu.launch(&saxpy, one(), args) };
    let refused =
        |args: &[Arg], parts: &[&str]| assert_refused(launch(args), ErrorKind::InvalidArgument, parts);

    refused(&[Arg::value(&2f32), Arg::buffer(&x)], &["each::saxpy", "3 arguments (a, x, y)", "got 2"]);
    refused(
        &[Arg::value(&2f64), Arg::buffer(&x), Arg::buffer_mut(&mut y)],
        &["`a`", "size 4", "`f64` of size 8"],
    );
    refused(
        &[Arg::value(&[0u8; 4]), Arg::buffer(&x), Arg::buffer_mut(&mut y)],
        &["`a`", "alignment 4", "alignment 1"],
    );
    refused(&[Arg::value(&2), Arg::buffer(&x), Arg::buffer_mut(&mut y)], &["`a` takes `f32`", "got `i32`"]);
    refused(&[Arg::value(&2f32), Arg::buffer(&bytes), Arg::buffer_mut(&mut y)], &["`x`", "got `u8`"]);
    refused(&[Arg::value(&2f32), Arg::value(&0u64), Arg::buffer_mut(&mut y)], &["`x` takes `Arg::buffer`"]);
    refused(&[Arg::value(&2f32), Arg::buffer(&x), Arg::buffer(&y)], &["`y` takes `Arg::buffer_mut`"]);

    launch(&[Arg::value(&2f32), Arg::buffer(&x), Arg::buffer_mut(&mut y)])?;
    assert_eq!(y.to_vec()?, [12.0]);
    Ok(())
}

#[test]
fn rows_must_be_whole() -> Result<()> {
    let gpu = gpu();
    for width in [0, 4] {
        let result = each::number_2d(&gpu, one(), (&mut gpu.zeros(10)?, width));
        assert_refused(
            result,
            ErrorKind::InvalidArgument,
            &["`image`", "10 elements", &format!("rows of {width}")],
        );
    }
    Ok(())
}

#[test]
fn what_belongs_to_another_backend_is_refused() -> Result<()> {
    let (gpu, other) = (gpu(), gpu());
    let result = each::number(&gpu, one(), &mut other.zeros(1)?);
    assert_refused(result, ErrorKind::InvalidArgument, &["`elements`", "another `GpuBackend`"]);
    // SAFETY: this is a safe kernel.
    let result = unsafe { gpu.launch(&no_arguments::load(&other)?, one(), &[]) };
    assert_refused(result, ErrorKind::InvalidArgument, &["another `GpuBackend`"]);
    each::number(&gpu.clone(), one(), &mut gpu.zeros(1)?)
}
