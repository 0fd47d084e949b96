use warpsmith::{ErrorKind, Launch, Result};

use super::{assert_refused, gpu};
use crate::kernels::each::*;

/// Too few threads, too many, and blocks and grids in every dimension.
pub fn shapes() -> [Launch; 8] {
    [
        Launch::over(1).threads(1),
        Launch::over(100),
        Launch::over(200_000),
        Launch::blocks(3).threads(1024),
        Launch::blocks(1031).threads(7),
        Launch::blocks([1, 5]).threads(32),
        Launch::blocks(2).threads([1, 1, 3]),
        Launch::blocks([3, 2, 4]).threads([5, 3, 2]),
    ]
}

const LENGTHS: [usize; 8] = [0, 1, 2, 3, 255, 256, 1001, 70_003];

#[test]
fn saxpy_gives_the_hosts_bits() -> Result<()> {
    let (gpu, mut random) = (gpu(), fastrand::Rng::with_seed(1));
    let [x, y] = [(); 2].map(|()| Vec::from_iter((0..100_001).map(|_| random.f32())));
    let mut result = gpu.upload(&y)?;
    saxpy(&gpu, Launch::over(x.len()), 1.7, &gpu.upload(&x)?, &mut result)?;
    assert!(result.to_vec()?.into_iter().eq(x.iter().zip(y).map(|(x, y)| y + 1.7 * x)));
    Ok(())
}

#[test]
fn every_element_is_dealt_once_whatever_the_shape() -> Result<()> {
    let gpu = gpu();
    for (shape, len) in shapes().into_iter().flat_map(|shape| LENGTHS.map(|len| (shape, len))) {
        let mut elements = gpu.zeros(len)?;
        number(&gpu, shape, &mut elements)?;
        assert!(elements.to_vec()?.into_iter().eq(1..=len as u32), "{len} in {shape:?}");
    }
    Ok(())
}

#[test]
fn every_pixel_is_dealt_once_whatever_the_shape() -> Result<()> {
    let gpu = gpu();
    for [width, height] in [[0, 0], [5, 0], [1, 1], [1, 77], [77, 1], [333, 129]] {
        for shape in shapes().into_iter().chain([Launch::over([width, height])]) {
            let mut image = gpu.zeros(width * height)?;
            number_2d(&gpu, shape, (&mut image, width))?;
            let pixel = |i| [i / width * 1000 + i % width + 1, width * 1000 + height].map(|n| n as u32);
            assert!(
                image.to_vec()?.into_iter().eq((0..width * height).map(pixel)),
                "{width}x{height} in {shape:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn vectors_cover_the_tail_and_read_any_alignment() -> Result<()> {
    let gpu = gpu();
    for (shape, len) in shapes().into_iter().flat_map(|shape| LENGTHS.map(|len| (shape, len))) {
        for skip in [0, 1] {
            // `x` is longer than `y`, and what lies past the end must read as zero all the same.
            let x = gpu.upload(&Vec::from_iter(10..len as u32 + 20))?;
            let (mut y, mut lanes) = (gpu.upload(&vec![5; len])?, gpu.zeros(2)?);
            add_vectors(&gpu, shape, &x, skip, &mut y, &mut lanes)?;
            assert!(
                y.to_vec()?.into_iter().eq((0..len).map(|i| (15 + skip + 2 * i) as u32)),
                "{len} in {shape:?}"
            );
            assert_eq!(lanes.to_vec()?, [len as u32, 0]);
        }
    }
    Ok(())
}

#[test]
fn a_vector_reads_another_type_beside_it() -> Result<()> {
    let gpu = gpu();
    let mut bytes = gpu.zeros(250)?;
    narrow_vectors(
        &gpu,
        Launch::over(16),
        &gpu.upload(&Vec::from_iter((0..250).map(f64::from)))?,
        &mut bytes,
    )?;
    assert!(bytes.to_vec()?.into_iter().eq(0..250));
    Ok(())
}

#[test]
fn indices_past_32_bits_are_right() -> Result<()> {
    let (gpu, start) = (gpu(), (1 << 32) - 4);
    if test_support::is_skipped_unless(!gpu.device().arch.has_shaders(), "a buffer of 4 GB") {
        return Ok(());
    }
    let (mut large, mut end) = (gpu.zeros(start + 10)?, gpu.zeros(12)?);
    mark_from(&gpu, Launch::over(1 << 20), start, &mut large)?;
    read_from(&gpu, Launch::over(12), start - 2, &large, &mut end)?;
    assert_eq!(end.to_vec()?, [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    Ok(())
}

#[test]
fn a_kernel_that_counts_on_one_element_a_thread_gets_that_everywhere() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_unless(gpu.device().warp_size == 32, "warps of 32 lanes") {
        return Ok(());
    }
    let mut elements = gpu.zeros(1024)?;
    first_only(&gpu, Launch::over(1024), &mut elements)?;
    assert!(elements.to_vec()?.into_iter().eq(1..=1024));
    sum_warps(&gpu, Launch::over(1024), &mut elements)?;
    assert!(elements.to_vec()?.into_iter().eq((0..1024).map(|i| i / 32 * 1024 + 528)));
    Ok(())
}

#[test]
fn a_kernel_that_looks_at_its_thread_is_dealt_to_as_on_a_gpu() -> Result<()> {
    let gpu = gpu();
    let (mut line, mut image) = (gpu.zeros(1000)?, gpu.zeros(37 * 29)?);
    owners(&gpu, Launch::blocks([3, 2, 2]).threads([5, 3]), &mut line, (&mut image, 37))?;
    assert!(line.to_vec()?.into_iter().eq((0..1000).map(|i| [1, i % 5])));
    assert!(image.to_vec()?.into_iter().eq((0..37 * 29).map(|i| [1, i % 37 % 15, i / 37 % 6])));
    Ok(())
}

#[test]
fn a_launch_of_no_threads_is_refused_if_it_would_leave_elements_out() -> Result<()> {
    let gpu = gpu();
    let (mut none, mut some, mut pixels) = (gpu.zeros(0)?, gpu.zeros(3)?, gpu.zeros(6)?);
    for empty in [Launch::over(0), Launch::over([5, 0]), Launch::blocks(0).threads(32)] {
        for result in [
            number(&gpu, empty, &mut some),
            number_2d(&gpu, empty, (&mut pixels, 2)),
            narrow_vectors(&gpu, empty, &gpu.zeros(3)?, &mut gpu.zeros(3)?),
        ] {
            assert_refused(result, ErrorKind::InvalidLaunch, &["it has no threads", "Launch::over("]);
        }
        number(&gpu, empty, &mut none)?;
        // A `Global` is dealt to nobody.
        add_vectors(&gpu, empty, &gpu.zeros(1)?, 0, &mut none, &mut some)?;
    }
    Ok(())
}
