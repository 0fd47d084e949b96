//! What the checker says of each mistake, with threads in order and shuffled.

use warpsmith::check::Options;
use warpsmith::device::f16;
use warpsmith::{ErrorKind, GpuBackend, Launch, Queue, Result, TensorMap, TensorMapMut};

use super::{assert_refused, whole_numbers};
use crate::kernels::mistakes::*;

fn checkers() -> [GpuBackend; 2] {
    [0, 7].map(|seed| GpuBackend::checked(Options::new().seed(seed), crate::MODULES).unwrap())
}

fn cpu() -> GpuBackend {
    GpuBackend::open("cpu", crate::MODULES).unwrap()
}

/// Fails unless both checkers report an error of this kind, with these words, at the lines with these names.
#[track_caller]
fn assert_reported<T>(
    run: fn(&GpuBackend, Mistake) -> Result<T>,
    mistake: Mistake,
    kind: ErrorKind,
    words: &[&str],
    names: &[&str],
) {
    let source = Vec::from_iter(include_str!("../kernels/mistakes.rs").lines());
    for checker in checkers() {
        let error = assert_refused(run(&checker, mistake), kind, words);
        let report = error.report().unwrap();
        let lines = [&report.first].into_iter().chain(&report.second).filter_map(|own| own.location.as_ref());
        let found =
            Vec::from_iter(lines.map(|at| source[at.line as usize - 1].rsplit("// ").next().unwrap()));
        assert!(names.iter().all(|name| found.contains(name)), "{mistake:?} is at {found:?}: {error}");
    }
}

fn run_copies(gpu: &GpuBackend, mistake: Mistake) -> Result<Vec<f32>> {
    let (input, mut output) = (gpu.upload(&whole_numbers::<f16>(64 * 64))?, gpu.zeros(256)?);
    copies(gpu, Launch::blocks(1), mistake, &input, &mut output)?;
    output.to_vec()
}

fn run_ring(gpu: &GpuBackend, mistake: Mistake) -> Result<Vec<f32>> {
    let (input, mut output) = (gpu.upload(&whole_numbers::<f16>(256 * 64))?, gpu.allocate(256 * 64)?);
    let (input, mut map) =
        (TensorMap::new(&input, [256, 64], 64)?, TensorMapMut::new(&mut output, [256, 64], 64)?);
    ring(gpu, Launch::blocks(4), mistake, &input, &mut map)?;
    output.to_vec()
}

fn run_refill(gpu: &GpuBackend, mistake: Mistake) -> Result<Vec<u32>> {
    let (input, mut output) = (gpu.upload(&Vec::from_iter(0..64 * 32))?, gpu.zeros(64)?);
    refill(gpu, Launch::blocks(1), mistake, &TensorMap::new(&input, [64, 32], 32)?, &mut output)?;
    output.to_vec()
}

fn run_exchange(gpu: &GpuBackend, mistake: Mistake) -> Result<Vec<u32>> {
    let mut cells = gpu.zeros(12)?;
    exchange(gpu, Launch::blocks(6), mistake, &mut cells, &mut gpu.zeros(3)?)?;
    cells.to_vec()
}

#[test]
fn without_a_mistake_the_kernels_pass() -> Result<()> {
    let input = Vec::from_iter(whole_numbers::<f16>(256 * 64).into_iter().map(f16::to_f32));
    let dot = |a: usize, b: usize| (0..64).map(|k| input[a * 64 + k] * input[b * 64 + k]).sum::<f32>();
    let firsts =
        (0..128).map(|t| (t / 32 * 16 + t % 32 / 4, t % 4 * 2)).map(|(a, b)| dot(a, b) + dot(a, 8 + b));
    let copied = Vec::from_iter((0..128).map(|t| input[t % 64]).chain(firsts));
    let square = |index: usize| (0..4).map(|tile| dot(tile * 64 + index / 64, tile * 64 + index % 32)).sum();
    let squares = Vec::<f32>::from_iter((0..64 * 64).map(square)).repeat(4);
    for gpu in checkers().iter().chain([&cpu()]) {
        assert_eq!(run_copies(gpu, Mistake::None)?, copied);
        assert!(run_ring(gpu, Mistake::None)? == squares, "{gpu}");
        assert_eq!(run_refill(gpu, Mistake::None)?, Vec::from_iter((0..64).map(|row| row * 32)));
        assert_eq!(run_exchange(gpu, Mistake::None)?, [10, 11, 11, 10, 12, 13, 13, 12, 14, 15, 15, 14]);
    }
    Ok(())
}

#[test]
fn a_missing_wait_is_a_race() {
    let race = ErrorKind::Race;
    for mistake in [Mistake::NoWaitForCopy, Mistake::NoCommit] {
        assert_reported(run_copies, mistake, race, &["`wait_for_copies`"], &["copy", "read of the copy"]);
    }
    assert_reported(run_copies, Mistake::NoBarrierAfterCopy, race, &["race on `memory["], &["copy"]);
    let words = ["race on `stage[", "starts a load", "before using the tile"];
    assert_reported(run_refill, Mistake::NoWaitForLoad, race, &words, &["refill", "read of the stage"]);
    assert_reported(run_ring, Mistake::NoWaitForLoad, race, &["race on `stages["], &["load", "product"]);
    assert_reported(run_ring, Mistake::NoWaitForStore, race, &["`wait_for_stores`"], &["store", "write"]);
}

#[test]
fn a_stage_that_is_refilled_too_early_is_a_race() {
    let race = ErrorKind::Race;
    let names = ["refill", "read of the stage"];
    assert_reported(run_refill, Mistake::NoWaitForReaders, race, &["race on `stage[", "refill"], &names);
    let words = ["The product may still be reading the tile"];
    assert_reported(run_ring, Mistake::NoWaitForProduct, race, &words, &["product", "load"]);
}

#[test]
fn a_write_must_be_published() {
    let words = ["whose write is not published", "`publish_tiles`"];
    assert_reported(run_copies, Mistake::NoPublish, ErrorKind::Race, &words, &["copy", "first square"]);
    assert_reported(run_ring, Mistake::NoPublish, ErrorKind::Race, &words, &["write", "store"]);
}

#[test]
fn an_accumulator_is_left_alone_until_its_wait() {
    let (race, words) = (ErrorKind::Race, ["reads an accumulator before the wait for its product"]);
    assert_reported(run_copies, Mistake::EarlySums, race, &words, &["second square", "early sums"]);
    let words = ["has moved an accumulator while its product was running"];
    assert_reported(run_copies, Mistake::MovedSums, race, &words, &["second square", "moved sums"]);
}

#[test]
fn a_barrier_that_cannot_complete_says_what_it_lacks() {
    let words = ["would hang at the barrier `full[0]`", "lacks 16 of the bytes that were announced"];
    assert_reported(run_ring, Mistake::TooManyBytes, ErrorKind::Deadlock, &words, &["wait for load"]);
    let (words, names) = (["lacks 1 of its arrivals"], ["wait for load", "wait for readers"]);
    assert_reported(run_ring, Mistake::NoArrival, ErrorKind::Deadlock, &words, &names);
    assert_refused(run_ring(&cpu(), Mistake::NoArrival), ErrorKind::Deadlock, &["WARPSMITH_DEVICE=check"]);
}

#[test]
fn a_product_needs_its_whole_warpgroup() {
    let words = ["not all 128 threads of a warpgroup", "thread [96, 0, 0] of block [0, 0, 0] has ended"];
    assert_reported(run_copies, Mistake::TooFewThreads, ErrorKind::Divergence, &words, &["first square"]);
    assert_refused(run_copies(&cpu(), Mistake::TooFewThreads), ErrorKind::Deadlock, &["a warpgroup lacks"]);
}

#[test]
fn a_block_outlives_the_uses_of_its_memory() {
    let words = ["lets a block end while its shared memory may still be in use"];
    assert_reported(run_refill, Mistake::NoLastWait, ErrorKind::Race, &words, &["refill"]);
    assert_reported(run_ring, Mistake::NoLastWait, ErrorKind::Race, &words, &["release"]);
    assert_reported(run_copies, Mistake::NoLastWait, ErrorKind::Race, &words, &["second square"]);
}

#[test]
fn a_cluster_is_checked_as_a_whole() {
    let words = ["uses the barrier `full[0]` in shared memory, which may not be set up yet"];
    assert_reported(run_ring, Mistake::NoSyncAfterSetUp, ErrorKind::Race, &words, &["load"]);
    assert_reported(run_ring, Mistake::SameTarget, ErrorKind::Race, &["race on `output[0]`"], &["store"]);
    assert_reported(
        run_exchange,
        Mistake::NoOrder,
        ErrorKind::Race,
        &["race on `cells["],
        &["offer", "take"],
    );
    let words = ["has a meeting of its cluster that not all threads reach"];
    assert_reported(run_exchange, Mistake::TooFewThreads, ErrorKind::Divergence, &words, &["meeting"]);
    for gpu in checkers().iter().chain([&cpu()]) {
        let words = ["there is no block of rank 2 in a cluster of 2", "kernels/mistakes.rs"];
        assert_refused(run_ring(gpu, Mistake::NoSuchRank), ErrorKind::Panic, &words);
        let words = ["has both clusters and a `GridBarrier`"];
        assert_refused(run_exchange(gpu, Mistake::GridOfClusters), ErrorKind::InvalidLaunch, &words);
    }
}
