//! Kernels that are right, but for the one mistake that they are asked to make. They are built only for the CPU, where no
//! mistake does harm. The tests find lines by the names in the comments at their ends.
#![expect(clippy::undocumented_unsafe_blocks, reason = "they break the contracts on purpose")]

use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

#[derive(Clone, Copy, Debug, PartialEq, Parameter)]
pub enum Mistake {
    None,
    NoWaitForCopy,
    NoCommit,
    NoBarrierAfterCopy,
    NoPublish,
    NoSyncAfterSetUp,
    NoWaitForLoad,
    NoWaitForReaders,
    NoWaitForProduct,
    NoWaitForStore,
    NoLastWait,
    NoArrival,
    TooManyBytes,
    TooFewThreads,
    EarlySums,
    MovedSums,
    SameTarget,
    NoSuchRank,
    NoOrder,
    GridOfClusters,
}

/// Copies `input` into a tile, and writes its first row and the first sum of each thread in the tile's square.
#[kernel(block = 128, min_arch = "sm_90a")]
pub fn copies(
    mistake: Mistake,
    input: &[f16],
    output: Global<f32>,
    memory: Shared<f16, { tile_len::<f16>(64) }>,
) {
    let (t, tile) = (thread_idx().x, Tile::<f16, 64>::new(memory));
    for index in (t..512).step_by(128) {
        let (to, at) = tile.vector::<8>(index / 8, index % 8);
        unsafe { copy_async(to, at, input.vectors::<8>(), index) }; // copy
    }
    if mistake != Mistake::NoCommit {
        commit_copies();
    }
    if mistake == Mistake::NoWaitForCopy {
        wait_for_copies::<1>()
    } else {
        wait_for_copies::<0>()
    }
    if mistake != Mistake::NoPublish {
        publish_tiles();
    }
    if mistake != Mistake::NoBarrierAfterCopy {
        sync_block();
    }
    output.set(t, tile.get(0, t % 64).to_f32()); // read of the copy
    if mistake == Mistake::TooFewThreads && t >= 96 {
        return;
    }
    let (mut sums, mut other) = (Accumulator::<8>::ZERO, Accumulator::<8>::ZERO);
    unsafe {
        other.add_product::<f16, true>(tile, tile.rows(8), false); // first square
        sums.add_product::<f16, true>(tile, tile.rows(0), false); // second square
        let sum = match mistake {
            Mistake::EarlySums => sums.sums::<1>()[0], // early sums
            Mistake::NoLastWait => other.sums::<1>()[0],
            Mistake::MovedSums => vec![sums].remove(0).sums::<0>()[0], // moved sums
            _ => other.sums::<1>()[0] + sums.sums::<0>()[0],
        };
        output.set(128 + t, sum);
    }
}

/// Each block of a cluster loads half of each stage of a ring for both. A warpgroup sums the squares of the four tiles in
/// `input`, and stores its block's part of `output` twice, through one tile.
#[kernel(block = 160, cluster = 2, min_arch = "sm_90a")]
pub fn ring(
    mistake: Mistake,
    input: TensorMap<f16, 32>,
    output: TensorMapMut<f32, 64>,
    full: Shared<u64, 2>,
    empty: Shared<u64, 2>,
    named: Shared<u64, 1>,
    stages: Shared<f16, { tile_len::<f16>(128) }>,
    outgoing: Shared<f32, { tile_len::<f32>(64) }>,
) {
    let (t, rank, makes) = (thread_idx().x, cluster_rank(), |own| mistake == own);
    let (stages, outgoing) = (Tile::<f16, 128>::new(stages), Tile::<f32, 64>::new(outgoing));
    let (full, empty, consumers) =
        unsafe { (Barriers::new(full, 1), Barriers::new(empty, 2), NamedBarrier::new(named, 1, 128)) };
    if makes(Mistake::NoSyncAfterSetUp) {
        sync_block()
    } else {
        meet_cluster()
    }
    if t == 128 {
        for turn in 0..if makes(Mistake::NoLastWait) { 4 } else { 6 } {
            let (stage, phase) = (turn % 2, turn / 2);
            if !makes(Mistake::NoWaitForReaders) {
                empty.get(stage).wait(phase + 1); // wait for readers
            }
            if turn < 4 {
                full.get(stage).arrive_expecting(64 * 128 + 16 * usize::from(makes(Mistake::TooManyBytes)));
                let (at, to) = ([(turn * 64 + rank * 32) as i32, 0], stages.rows(stage * 64 + rank * 32));
                let ranks = if makes(Mistake::NoSuchRank) { 0b111 } else { 0b11 };
                unsafe { input.multicast(at, to, full.get(stage), ranks) }; // load
            }
        }
    }
    if t >= 128 {
        return;
    }
    let mut sums = Accumulator::<32>::ZERO;
    for turn in 0..4 {
        let (stage, phase) = (turn % 2, turn / 2);
        if !makes(Mistake::NoWaitForLoad) || turn < 3 {
            full.get(stage).wait(phase); // wait for load
        }
        let tile = stages.rows::<64>(stage * 64);
        unsafe { sums.add_product::<f16, true>(tile, tile.rows(0), true) }; // product
        if !makes(Mistake::NoWaitForProduct) {
            unsafe { sums.wait::<0>() };
        }
        if t < 2 && !(makes(Mistake::NoArrival) && rank == 1) {
            unsafe { empty.get(stage).arrive_in(t) }; // release
        }
    }
    let sums = unsafe { sums.sums::<0>() };
    let top = if makes(Mistake::SameTarget) { 0 } else { block_idx().x * 64 };
    for left in [0, 32] {
        for (index, sum) in sums.iter().enumerate() {
            let [row, column] = Sums::position(index % 8);
            outgoing.set(t / 32 * 16 + row, index / 8 * 16 + column, *sum); // write
        }
        if !makes(Mistake::NoPublish) {
            publish_tiles();
        }
        consumers.sync();
        if t == 0 {
            unsafe { output.store([top as i32, left], outgoing) }; // store
            if !makes(Mistake::NoWaitForStore) {
                wait_for_stores::<0>();
            }
        }
        consumers.sync();
    }
}

/// One warp loads the two tiles of `input` in turn into one stage, from which the other copies a column to `output`.
#[kernel(block = 64, min_arch = "sm_90a")]
pub fn refill(
    mistake: Mistake,
    input: TensorMap<u32, 32>,
    output: Global<u32>,
    full: Shared<u64, 1>,
    empty: Shared<u64, 1>,
    stage: Shared<u32, { tile_len::<u32>(32) }>,
) {
    let (t, stage) = (thread_idx().x, Tile::<u32, 32>::new(stage));
    let (full, empty) = unsafe { (Barriers::new(full, 1).get(0), Barriers::new(empty, 32).get(0)) };
    sync_block();
    for turn in 0..2 {
        if t == 0 {
            empty.wait(turn + 1);
            full.arrive_expecting(32 * 128);
            unsafe { input.load([turn as i32 * 32, 0], stage, full) }; // refill
        } else if t >= 32 && (mistake != Mistake::NoLastWait || turn == 0) {
            if mistake != Mistake::NoWaitForLoad || turn == 0 {
                full.wait(turn);
            }
            let is_early = mistake == Mistake::NoWaitForReaders;
            if turn == 0 && is_early {
                empty.arrive();
            }
            output.set(turn * 32 + t - 32, stage.get(t - 32, 0)); // read of the stage
            if turn == 0 && !is_early {
                empty.arrive();
            }
        }
    }
}

/// The first threads of a cluster's two blocks exchange numbers through `cells`. Then one spins until the other is done.
#[kernel(block = 32, cluster = 2, min_arch = "sm_90a")]
pub fn exchange(mistake: Mistake, cells: Global<u32>, done: Global<u32>, grid: GridBarrier) {
    let (t, block) = (thread_idx().x, block_idx().x);
    if t == 0 {
        cells.set(2 * block, block as u32 + 10); // offer
    }
    match mistake {
        Mistake::NoOrder => meet_cluster(),
        Mistake::TooFewThreads if t == 1 => sync_block(),
        Mistake::GridOfClusters => grid.sync(),
        _ => sync_cluster(), // meeting
    }
    if t == 0 {
        cells.set(2 * block + 1, cells.get(2 * (block ^ 1))); // take
        if cluster_rank() == 1 {
            done.atomic(block / 2).store(1, Ordering::Relaxed);
        }
        while done.atomic(block / 2).load(Ordering::Relaxed) == 0 {}
    }
}
