//! 16-bit floats on Hopper.
//!
//! A block stays on its multiprocessor and takes tile after tile of 128 by `WIDTH`. One thread has the copy engine fill a
//! ring of stages, and two warpgroups multiply 64 rows each. They keep a finished tile in spare registers and store it
//! during the next one, so the tensor cores hardly rest. For the widest tiles two blocks form a cluster, with one tile
//! above the other, and each loads half of their common part of `b` for both.

use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

use super::order;

pub const HEIGHT: usize = 128;
pub const DEPTH: usize = 64;
/// The engine takes longer over rows that do not exist than over real ones, so a short tile is loaded in strips. What its
/// other rows hold feeds only sums that are not stored.
const STRIP: usize = 16;
/// More strips than these take longer still.
const MOST_IN_STRIPS: usize = 64;
/// Each of the eight warps that multiply has two tiles of 16 rows, through which it stores.
const OUTGOING_ROWS: usize = 8 * 2 * 16;
/// The steps between the stores of a finished tile, which in a burst would hold up the loads.
const STORE_SPACING: u32 = 4;
/// A block's last tile has no next one to hide its stores. So the first warpgroup takes this many of the last steps before
/// the second does, and stores meanwhile. With as many as there are stages, each would wait for the other.
const LEAD: u32 = 3;

/// The number of blocks in a cluster.
pub const fn cluster(width: usize) -> usize {
    if width == 256 { 2 } else { 1 }
}

/// A power of two, so that the count of turns may wrap.
const fn stages(width: usize) -> usize {
    if width == 64 { 8 } else { 4 }
}

const ROWS: usize = 4 * (HEIGHT + 256) + OUTGOING_ROWS;

/// The result has `m` rows and `tiles` of a cluster's size, and each takes `steps` of `DEPTH`. Both maps of `a` are of
/// the same matrix.
///
/// # Safety
///
/// `steps` is not 0, no tile reaches position 2³¹, and there are fewer than 2³¹ tiles.
#[kernel(
    block = 384, min_blocks = 1, cluster = cluster(WIDTH), min_arch = "sm_90a",
    for T in [f16, bf16], for TRANSPOSED in [false, true], for WIDTH in [64, 128, 256],
)]
pub unsafe fn gemm<T: Half, const TRANSPOSED: bool, const WIDTH: usize>(
    a: TensorMap<T, HEIGHT>,
    a_strips: TensorMap<T, STRIP>,
    b: TensorMap<T, 64>,
    c: TensorMapMut<T, 16>,
    m: u32,
    tiles: [u32; 2],
    steps: u32,
    memory: Shared<T, { tile_len::<f16>(ROWS) }>,
    full: Shared<u64, 8>,
    empty: Shared<u64, 8>,
    led: Shared<u64, 1>,
) {
    if thread_idx().x == 32 {
        a.prefetch();
        b.prefetch();
        c.prefetch();
    }
    // SAFETY: all threads meet before any use. In each turn of a stage `full` gets the producer and its bytes, and
    // `empty` each warpgroup of the cluster, and either side waits for the other before its next turn. `led` gets one
    // thread, once.
    let (full, empty, led) = unsafe {
        (Barriers::new(full, 1), Barriers::new(empty, 2 * cluster(WIDTH)), Barriers::new(led, 1).get(0))
    };
    if cluster(WIDTH) > 1 {
        meet_cluster()
    } else {
        sync_block()
    }
    let block = Block::<T, TRANSPOSED, WIDTH> { memory: Tile::new(memory), full, empty, led, tiles, steps };

    // The shuffle shows the compiler that a warp's lanes agree, so it keeps addresses in uniform registers.
    let warp = shuffle(thread_idx().x as u32 / 32, 0) as usize;
    // SAFETY: each warpgroup takes one branch, and a thread starts with 168 registers.
    unsafe {
        if warp < 4 {
            release_registers::<40>();
            if thread_idx().x == 0 {
                block.produce(a, a_strips, b, m);
            }
        } else {
            claim_registers::<232>();
            block.consume((warp - 4) % 8, c);
        }
    }
}

struct Block<'a, T: Half, const TRANSPOSED: bool, const WIDTH: usize> {
    /// The stages, and at the end the outgoing tiles.
    memory: Tile<'a, T, ROWS>,
    /// A stage has landed.
    full: Barriers<'a, 8>,
    /// The whole cluster is done with a stage.
    empty: Barriers<'a, 8>,
    /// The first warpgroup has started its very last step.
    led: Barrier<'a>,
    tiles: [u32; 2],
    steps: u32,
}

impl<'a, T: Half, const TRANSPOSED: bool, const WIDTH: usize> Block<'a, T, TRANSPOSED, WIDTH> {
    const CLUSTER: usize = cluster(WIDTH);
    const STAGES: usize = stages(WIDTH);

    /// The `[row, column]` at which each tile of this block starts, and whether it is the last.
    #[inline(always)]
    fn corners(&self) -> impl Iterator<Item = ([i32; 2], bool)> {
        let (tiles, mut index) = (self.tiles, (block_idx().x / Self::CLUSTER) as u32);
        core::iter::from_fn(move || {
            let own = Some(index).filter(|index| *index < tiles[0] * tiles[1])?;
            index += (grid_dim().x / Self::CLUSTER) as u32;
            let [row, column] = order::place(own, tiles, (16 / Self::CLUSTER) as u32);
            let row = row as usize * Self::CLUSTER + block_idx().x % Self::CLUSTER;
            Some(([(row * HEIGHT) as i32, (column as usize * WIDTH) as i32], index >= tiles[0] * tiles[1]))
        })
    }

    /// The stage of a turn, and the phase of its barriers.
    #[inline(always)]
    fn stage(turn: u32) -> (usize, usize) {
        (turn as usize % Self::STAGES, turn as usize / Self::STAGES)
    }

    #[inline(always)]
    fn operands(&self, stage: usize) -> (Tile<'a, T, HEIGHT>, Tile<'a, T, WIDTH>) {
        let first = stage * (HEIGHT + WIDTH);
        (self.memory.rows(first), self.memory.rows(first + HEIGHT))
    }

    /// # Safety
    ///
    /// One thread of each block calls it.
    #[inline(always)]
    unsafe fn produce(
        &self,
        a: TensorMap<T, HEIGHT>,
        a_strips: TensorMap<T, STRIP>,
        b: TensorMap<T, 64>,
        m: u32,
    ) {
        let (mut turn, parts) = (0u32, WIDTH / 64 / Self::CLUSTER);
        let mut next_empty_stage = || {
            let (stage, phase) = Self::stage(turn);
            turn = turn.wrapping_add(1);
            self.empty.get(stage).wait(phase + 1);
            stage
        };
        for ([top, left], _) in self.corners() {
            let height = match m.saturating_sub(top as u32) as usize {
                rows @ ..=MOST_IN_STRIPS => rows.next_multiple_of(STRIP),
                _ => HEIGHT,
            };
            for depth in (0..self.steps).map(|step| (step * DEPTH as u32) as i32) {
                let stage = next_empty_stage();
                let ((a_tile, b_tile), full) = (self.operands(stage), self.full.get(stage));
                full.arrive_expecting((height + WIDTH) * 128);
                if height == HEIGHT {
                    // SAFETY: the bytes are announced, and the consumers wait for them.
                    unsafe { a.load([top, depth], a_tile, full) };
                } else {
                    for row in unrolled((0..MOST_IN_STRIPS / STRIP).map(|strip| strip * STRIP)) {
                        if row < height {
                            // SAFETY: as above.
                            unsafe { a_strips.load([top + row as i32, depth], a_tile.rows(row), full) };
                        }
                    }
                }
                for part in unrolled(0..parts).map(|part| block_idx().x % Self::CLUSTER * parts + part) {
                    let (to, column) = (b_tile.rows(part * 64), left + part as i32 * 64);
                    let at = if TRANSPOSED { [column, depth] } else { [depth, column] };
                    // SAFETY: the same holds in both blocks, which take the same turns.
                    unsafe {
                        if Self::CLUSTER > 1 { b.multicast(at, to, full, 0b11) } else { b.load(at, to, full) }
                    }
                }
            }
        }
        // The block must live until the other one's last arrivals.
        if Self::CLUSTER > 1 {
            for _ in unrolled(0..Self::STAGES) {
                next_empty_stage();
            }
        }
    }

    /// # Safety
    ///
    /// The last two warpgroups call it, whose warps `warp` counts.
    #[inline(always)]
    unsafe fn consume(&self, warp: usize, c: TensorMapMut<T, 16>) {
        let (mut sums, mut turn) = (Accumulator::<WIDTH>::ZERO, 0u32);
        let mut finished =
            Finished { rows: [Fragment::new([T::ZERO; 8]); 16], corner: [0; 2], parts_left: 0 };
        for (corner, is_last) in self.corners() {
            let has_lead = WIDTH == 256 && is_last;
            for step in 0..self.steps {
                if has_lead && warp >= 4 && self.steps - step == LEAD {
                    self.led.wait(0);
                }
                let (stage, phase) = Self::stage(turn);
                let (a, b) = self.operands(stage);
                self.full.get(stage).wait(phase);
                // SAFETY: the warpgroup is here together, and `finish` follows.
                unsafe { sums.add_product::<T, TRANSPOSED>(a.rows(warp / 4 * 64), b, step > 0) };
                if has_lead && step + 1 == self.steps && thread_idx().x == 128 {
                    self.led.arrive();
                }
                // SAFETY: the warpgroup is here together.
                unsafe { sums.wait::<1>() };
                if step > 0 {
                    self.release_before(turn);
                }
                turn = turn.wrapping_add(1);
                if step % STORE_SPACING == 0 {
                    self.store_next(warp, &mut finished, c);
                }
            }
            self.store_all(warp, &mut finished, c);
            // SAFETY: the warpgroup is here together.
            let sums = unsafe { sums.finish() };
            self.release_before(turn);
            for index in unrolled(0..WIDTH / 16) {
                finished.rows[index] = sums(index).round();
            }
            (finished.corner, finished.parts_left) = (corner, WIDTH as u32 / 64);
        }
        self.store_all(warp, &mut finished, c);
        wait_for_stores::<0>();
    }

    /// Tells each producer of the cluster that this warpgroup is done with the turn before `turn`.
    #[inline(always)]
    fn release_before(&self, turn: u32) {
        let (barrier, rank) = (self.empty.get(Self::stage(turn.wrapping_sub(1)).0), thread_idx().x % 128);
        if rank < Self::CLUSTER {
            // SAFETY: that block exists, and its producer waits for every arrival.
            if Self::CLUSTER > 1 { unsafe { barrier.arrive_in(rank) } } else { barrier.arrive() }
        }
    }

    #[inline(always)]
    fn store_all(&self, warp: usize, finished: &mut Finished<T>, c: TensorMapMut<T, 16>) {
        while finished.parts_left > 0 {
            self.store_next(warp, finished, c);
        }
    }

    /// Stores the next part, if any is left. Warps have outgoing tiles of their own, so none waits for another.
    #[inline(always)]
    fn store_next(&self, warp: usize, finished: &mut Finished<T>, c: TensorMapMut<T, 16>) {
        let Some(parts_left) = finished.parts_left.checked_sub(1) else { return };
        let (part, [top, left]) = (WIDTH / 64 - 1 - parts_left as usize, finished.corner);
        finished.parts_left = parts_left;
        let outgoing = self.memory.rows::<16>(ROWS - OUTGOING_ROWS + (warp * 2 + part % 2) * 16);
        // With one part, the latest store has this very tile.
        if WIDTH == 64 {
            wait_for_stores::<0>()
        } else {
            wait_for_stores::<1>()
        }
        sync_warp();
        // Registers can be named only by constants.
        for constant in unrolled(0..WIDTH / 64) {
            if constant == part {
                for across in unrolled(0..4) {
                    // SAFETY: only `consume` leads here, in which the lanes of a warp take the same branches.
                    unsafe { outgoing.store([0, across], finished.rows[constant * 4 + across]) };
                }
            }
        }
        publish_tiles();
        sync_warp();
        if lane_idx() == 0 {
            // SAFETY: the position is in range by the kernel's contract, and `consume` ends with a wait.
            unsafe { c.store([top + warp as i32 * 16, left + part as i32 * 64], outgoing) };
        }
    }
}

/// A warp's 16 rows of a finished tile, which it stores in parts of 64 columns.
struct Finished<T> {
    rows: [Fragment<T>; 16],
    corner: [i32; 2],
    parts_left: u32,
}
