//! The barrier of a whole grid.

use warpsmith::check::Options;
use warpsmith::{ErrorKind, GpuBackend, Kernel, Launch, Queue, Result};

use super::gpu;
use crate::kernels::grid::*;

fn stirred(mut cells: Vec<u32>, rounds: u32) -> Vec<u32> {
    let len = cells.len();
    for _ in 0..2 * rounds {
        cells = (0..len).map(|i| cells[len - 1 - i].wrapping_mul(3) ^ cells[(i + 77) % len]).collect();
    }
    cells
}

#[test]
fn each_step_sees_what_all_blocks_wrote_before() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::GridBarrier]) {
        return Ok(());
    }
    let (len, rounds) = if gpu.is_gpu() { (1_000_003, 40) } else { (1009, 3) };
    let (start, most) =
        (Vec::from_iter(0..len), |threads| stir::load(&gpu)?.max_blocks(Launch::blocks(1).threads(threads)));
    let expected = stirred(start.clone(), rounds);
    for launch in [
        Launch::blocks(1).threads(1),
        Launch::blocks(most(32)?).threads(32),
        Launch::blocks(most(200)?).threads(200),
        Launch::blocks([3, 2, 4]).threads([5, 3, 2]),
    ]
    .into_iter()
    .skip(gpu.is_gpu().into())
    {
        let mut cells = gpu.upload(&start)?;
        stir(&gpu, launch, rounds, &mut cells, &mut gpu.zeros(start.len())?)?;
        assert!(cells.to_vec()? == expected, "with {launch:?}");
    }
    Ok(())
}

#[test]
fn launches_on_two_streams_and_in_a_graph_have_barriers_of_their_own() -> Result<()> {
    let (gpu, start, launch) = (gpu(), Vec::from_iter(0..500), Launch::blocks(5).threads(64));
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::GridBarrier]) {
        return Ok(());
    }
    let rounds = if gpu.is_gpu() { 2000 } else { 2 };
    let [mut a, mut b, mut spare_a, mut spare_b] = [(); 4].map(|()| gpu.upload(&start).unwrap());
    let (stream, recorder) = (gpu.stream()?, gpu.record());
    stir(&recorder, launch, rounds, &mut a, &mut spare_a)?;
    let graph = recorder.finish()?;
    for _ in 0..2 {
        gpu.replay(&graph)?;
        stir(&stream, launch, rounds, &mut b, &mut spare_b)?;
    }
    assert_eq!([a.to_vec()?, b.to_vec()?], [(); 2].map(|()| stirred(start.clone(), 2 * rounds)));
    Ok(())
}

#[test]
fn a_block_keeps_its_memory_across_the_barrier() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::GridBarrier]) {
        return Ok(());
    }
    let (mut totals, mut out) = (gpu.zeros(1)?, gpu.zeros(9 * 64)?);
    share_of_total(&gpu, Launch::blocks(9), TeamArgs { totals: &mut totals }, &mut out)?;
    assert_eq!(out.to_vec()?, Vec::from_iter((0..9 * 64).map(|i| 9 * 64 + (i ^ 63))));
    Ok(())
}

#[test]
fn nobody_waits_for_threads_that_have_ended() -> Result<()> {
    // The checker reports a block whose threads do not all reach a barrier.
    let (gpu, cpu) = (gpu(), GpuBackend::open("cpu", crate::MODULES)?);
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::GridBarrier]) {
        return Ok(());
    }
    for (on, splits) in [(&gpu, false), (if gpu.is_gpu() { &gpu } else { &cpu }, true)] {
        let rounds = |i: usize| (i / 64 + if splits { i % 64 / 24 } else { 0 }) % 4;
        let (threads, mut seen) = (11 * 64, on.zeros(3 * 11 * 64)?);
        leave_early(on, Launch::blocks(11), splits, &mut on.zeros(3)?, &mut seen)?;
        let counts = [0, 1, 2].map(|round| (0..threads).filter(|&i| rounds(i) > round).count() as u32);
        let expected = (0..3 * threads).map(|at| if at % 3 < rounds(at / 3) { counts[at % 3] } else { 0 });
        assert!(seen.to_vec()?.into_iter().eq(expected), "with {splits}");
    }
    Ok(())
}

#[test]
fn a_panic_leaves_no_block_waiting() -> Result<()> {
    let gpu = gpu();
    if test_support::is_skipped_without(&gpu, &[warpsmith::Capability::GridBarrier]) {
        return Ok(());
    }
    for culprit in [0, 3, 6] {
        let error =
            fail_midway(&gpu, Launch::blocks(7), culprit, 1000).and_then(|()| gpu.synchronize()).unwrap_err();
        assert_eq!(error.panic().map(|own| (own.block[0], &*own.message)), Some((culprit, "it was told to")));
    }
    fail_midway(&gpu, Launch::blocks(7), 7, 5).and_then(|()| gpu.synchronize())
}

#[test]
fn a_grid_that_cannot_run_at_once_is_refused() {
    let error = fail_midway(&gpu(), Launch::blocks(1 << 20), usize::MAX, 1).unwrap_err();
    if test_support::is_skipped_without(&gpu(), &[warpsmith::Capability::GridBarrier]) {
        return;
    }
    assert_eq!(error.kind(), ErrorKind::InvalidLaunch);
    test_support::assert_has(&error.to_string(), &["all its blocks must run at once", "max_blocks"]);
}

#[test]
fn the_checker_finds_a_missing_barrier_and_accepts_the_others() -> Result<()> {
    for seed in 0..3 {
        let gpu = GpuBackend::checked(Options::new().seed(seed), crate::MODULES)?;
        let error = forget_a_barrier(&gpu, Launch::blocks(6), &mut gpu.zeros(6 * 32)?).unwrap_err();
        let report = error.report().expect("the checker has found it");
        assert_eq!(error.kind(), ErrorKind::Race);
        assert_eq!(report.first.location, report.second.as_ref().unwrap().location);

        let mut cells = gpu.upload(&Vec::from_iter(0..300))?;
        stir(&gpu, Launch::blocks(6).threads(32), 2, &mut cells, &mut gpu.allocate(300)?)?;
        assert_eq!(cells.to_vec()?, stirred((0..300).collect(), 2));
    }
    Ok(())
}
