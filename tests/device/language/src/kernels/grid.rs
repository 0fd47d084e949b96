//! Kernels whose blocks wait for each other at the grid's barrier.

use warpsmith::device::prelude::*;

fn number() -> (usize, usize) {
    let (at, size) = (global_idx(), global_dim());
    ((at.z * size.y + at.y) * size.x + at.x, size.x * size.y * size.z)
}

fn step(from: Global<u32>, to: Global<u32>, grid: GridBarrier) {
    let ((own, threads), len) = (number(), from.len());
    for i in (own..len).step_by(threads) {
        to.set(i, from.get(len - 1 - i).wrapping_mul(3) ^ from.get((i + 77) % len));
    }
    grid.sync();
}

/// Each step reads what other blocks wrote in the step before.
#[kernel]
pub fn stir(rounds: u32, cells: Global<u32>, spare: Global<u32>, grid: GridBarrier) {
    for _ in 0..rounds {
        step(cells, spare, grid);
        step(spare, cells, grid);
    }
}

/// The barrier lies in a struct here.
#[derive(Parameter)]
pub struct Team<'a> {
    pub totals: Global<'a, u32>,
    pub grid: GridBarrier<'a>,
}

/// A block's shared memory and its threads' variables last across the barrier.
#[kernel(block = 64)]
pub fn share_of_total(team: Team, out: Global<u32>, kept: Shared<u32, 64>) {
    let (own, i) = (thread_idx().x, global_idx().x);
    kept.set(own, i as u32);
    team.totals.atomic_add(0, warp_reduce(1, |a, b| a + b) * u32::from(lane_idx() == 0));
    team.grid.sync();
    out.set(i, team.totals.get(0) + kept.get(63 - own));
}

/// Block `b` takes part in `b % 4` rounds. With `splits`, the threads of a block end at different times too.
#[kernel(block = 64)]
pub fn leave_early(splits: bool, counts: Global<u32>, seen: Global<u32>, grid: GridBarrier) {
    let rounds = (block_idx().x + if splits { thread_idx().x / 24 } else { 0 }) % 4;
    for round in 0..rounds {
        counts.atomic_add(round, 1);
        grid.sync();
        seen.set(3 * global_idx().x + round, counts.get(round));
    }
}

/// One thread panics between two barriers.
#[kernel(block = 64)]
pub fn fail_midway(culprit: usize, rounds: u32, grid: GridBarrier) {
    for round in 0..rounds {
        grid.sync();
        assert!(round != 2 || global_idx().x / 64 != culprit, "it was told to");
    }
}

/// The second read lacks its barrier.
#[kernel(block = 32)]
pub fn forget_a_barrier(cells: Global<u32>, grid: GridBarrier) {
    let (own, other) = (global_idx().x, (global_idx().x + 32) % cells.len());
    cells.set(own, 1);
    grid.sync();
    cells.set(own, cells.get(other) + 1);
}
