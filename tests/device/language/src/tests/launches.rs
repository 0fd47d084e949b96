use warpsmith::{ErrorKind, Launch, Result};

use super::{assert_refused, gpu};
use crate::kernels::launches::*;

fn threads_in(launch: Launch) -> Result<u64> {
    let gpu = gpu();
    let mut count = gpu.zeros(1)?;
    count_threads(&gpu, launch, &mut count)?;
    Ok(count.to_vec()?[0])
}

#[test]
fn over_rounds_up_to_whole_blocks() -> Result<()> {
    assert_eq!(threads_in(Launch::over(257))?, 512);
    assert_eq!(threads_in(Launch::over([33, 9]))?, 64 * 16);
    assert_eq!(threads_in(Launch::over([3, 3, 3]).threads([2, 2, 2]))?, 64);
    Ok(())
}

#[test]
fn an_empty_grid_does_nothing() -> Result<()> {
    for launch in [Launch::over(0), Launch::over([5, 0]), Launch::blocks([1, 1, 0]).threads(8)] {
        assert_eq!(threads_in(launch)?, 0);
    }
    Ok(())
}

#[test]
fn the_limits_themselves_are_allowed() -> Result<()> {
    assert_eq!(threads_in(Launch::blocks([1, 65535]).threads(1))?, 65535);
    assert_eq!(threads_in(Launch::blocks(1).threads([4, 4, 64]))?, 1024);
    Ok(())
}

#[test]
fn a_shape_past_a_limit_is_refused_with_both_numbers() {
    for (launch, parts) in [
        (Launch::blocks([1, 65536]).threads(1), &["65536 blocks along y", "65535"][..]),
        (Launch::blocks([1, 1, 65536]).threads(1), &["65536 blocks along z", "65535"]),
        (Launch::over(usize::MAX), &["along x", "2147483647"]),
        (Launch::blocks([i32::MAX as usize, 65535, 65535]).threads(1024), &["threads, and the limit is"]),
        (Launch::blocks(1).threads(1025), &["1025 threads", "1024"]),
        (Launch::blocks(1).threads([usize::MAX, 2]), &["1024"]),
        (Launch::blocks(1).threads([1, 1, 65]), &["65 threads along z", "64"]),
        (Launch::over(1).threads(0), &["no threads"]),
        (Launch::blocks(1), &[".threads(..)"]),
        (Launch::over(1).shared_bytes(300_000), &["300000 bytes", "the limit is"]),
    ] {
        assert_refused(threads_in(launch), ErrorKind::InvalidLaunch, parts);
    }
}

#[test]
fn a_declared_block_shape_is_enforced() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_unless(gpu.device().shared_bytes > 96 << 10, "over 96 KB of shared memory") {
        return Ok(());
    }
    let result = much_shared(&gpu, Launch::blocks(1).threads(64), &mut gpu.zeros(1)?);
    assert_refused(result, ErrorKind::InvalidLaunch, &["much_shared", "[64, 1, 1]", "[128, 1, 1]"]);
    Ok(())
}

#[test]
fn shared_memory_above_48_kb_just_works() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_unless(gpu.device().shared_bytes > 96 << 10, "over 96 KB of shared memory") {
        return Ok(());
    }
    for len in [0u64, 8192, 100] {
        let mut sum = gpu.zeros(1)?;
        much_shared(&gpu, Launch::blocks(1).shared_bytes(4 * len as usize), &mut sum)?;
        assert_eq!(sum.to_vec()?, [(0..16384).chain(0..len).sum()]);
    }
    let result = much_shared(&gpu, Launch::blocks(1).shared_bytes(200_000), &mut gpu.zeros(1)?);
    assert_refused(result, ErrorKind::InvalidLaunch, &["265536 bytes"]);
    Ok(())
}

#[test]
fn a_thread_index_past_32_bits_is_right() -> Result<()> {
    let (gpu, start) = (gpu(), (1 << 32) - 1024);
    // The checker would watch each of the threads, and a software driver would run each one. Both take minutes.
    let is_slow = super::threads::is_checker(&gpu) || super::has_gpu_code(&gpu) && !gpu.is_gpu();
    if test_support::is_skipped_unless(!is_slow, "a fast device") {
        return Ok(());
    }
    let mut out = gpu.zeros(2048)?;
    record_from(&gpu, Launch::over(start + 2048), start, &mut out)?;
    assert!(out.to_vec()?.into_iter().eq(start..start + 2048));
    Ok(())
}

#[test]
fn a_kernel_for_newer_gpus_runs_or_says_what_it_needs() -> Result<()> {
    let gpu = gpu();
    let mut out = gpu.zeros(1)?;
    let result = only_on_blackwell(&gpu, Launch::over(1).threads(1), &mut out);
    if super::has_gpu_code(&gpu) && !gpu.to_string().contains("sm_12") {
        assert_refused(result, ErrorKind::NoImage, &["only_on_blackwell", "sm_120"]);
    } else {
        assert_eq!(result.and_then(|()| out.to_vec())?, [120]);
    }
    Ok(())
}
