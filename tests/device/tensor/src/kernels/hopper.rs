use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

/// Loads the tile at `from`, writes it to `seen` by elements, and stores it at `to`. The slice stands before the maps
/// because it takes two of the image's parameters.
///
/// # Safety
///
/// The positions are as a load and a store need them.
#[kernel(block = 32, min_arch = "sm_90a", for T in [u8, u16, u32, u64])]
pub unsafe fn move_tile<T: Pod>(
    seen: Global<T>,
    source: TensorMap<T, 16>,
    [from, to]: [[i32; 2]; 2],
    target: TensorMapMut<T, 16>,
    barrier: Shared<u64, 1>,
    memory: Shared<T, { tile_len::<u8>(16) }>,
) {
    let (tile, columns) = (Tile::<T, 16>::new(memory), Tile::<T, 16>::COLUMNS);
    // SAFETY: one arrival announces one load, for which all wait, and the store is waited for.
    unsafe {
        let barrier = Barriers::new(barrier, 1).get(0);
        sync_block();
        if thread_idx().x == 0 {
            source.prefetch();
            barrier.arrive_expecting(TensorMap::<T, 16>::BYTES);
            source.load(from, tile, barrier);
        }
        barrier.wait(0);
        if thread_idx().x == 0 {
            target.store(to, tile);
            wait_for_stores::<0>();
        }
    }
    for index in (thread_idx().x..16 * columns).step_by(32) {
        seen.set(index, tile.get(index / columns, index % columns));
    }
}

/// Writes twice the product of the first 64 rows of `input` and the others. A first product is not kept.
#[kernel(block = 128, min_arch = "sm_90a", for T in [f16, bf16], for TRANSPOSED in [false, true], for N in [64, 256])]
pub fn warpgroup_product<T: Half, const TRANSPOSED: bool, const N: usize>(
    input: &[T],
    output: Global<f32>,
    memory: Shared<T, { tile_len::<f16>(320) }>,
) {
    let (t, tile) = (thread_idx().x, Tile::<T, 320>::new(memory));
    for index in (t..(64 + N) * 64).step_by(128) {
        tile.set(index / 64, index % 64, input.get(index).copied().unwrap_or(T::ZERO));
    }
    publish_tiles();
    sync_block();
    let mut sums = Accumulator::<N>::ZERO;
    for keep in [true, false, true] {
        // SAFETY: the block is one warpgroup, of which no thread can have panicked, and `finish` follows.
        unsafe { sums.add_product::<T, TRANSPOSED>(tile.rows(0), tile.rows(64), keep) };
    }
    // SAFETY: as above.
    let sums = unsafe { sums.finish() };
    for (across, index) in unrolled((0..N / 2).map(|index| (index / 8, index % 8))) {
        let [row, column] = Sums::position(index);
        output.set((t / 32 * 16 + row) * N + across * 16 + column, sums(across).0[index]);
    }
}

/// Each block of a cluster loads 8 rows for all four, and writes its rank and the first column of all 32.
#[kernel(block = 32, cluster = 4, min_arch = "sm_90a")]
pub fn share_rows(
    source: TensorMap<u32, 8>,
    output: Global<[u32; 2]>,
    landed: Shared<u64, 1>,
    greeted: Shared<u64, 1>,
    memory: Shared<u32, { tile_len::<u32>(32) }>,
) {
    let (t, tile, rank) = (thread_idx().x, Tile::<u32, 32>::new(memory), cluster_rank() % 4);
    // SAFETY: each barrier gets what it takes for one phase, and no block ends before the last `sync_cluster`.
    unsafe {
        let (landed, greeted) = (Barriers::new(landed, 1).get(0), Barriers::new(greeted, 4).get(0));
        meet_cluster();
        if t == 0 {
            landed.arrive_expecting(4 * TensorMap::<u32, 8>::BYTES);
            source.multicast([(block_idx().x % 8 * 8) as i32, 0], tile.rows(rank * 8), landed, 0b1111);
        }
        if t < 4 {
            greeted.arrive_in(t);
        }
        landed.wait(0);
        greeted.wait(0);
    }
    sync_cluster();
    output.set(global_idx().x, [rank as u32, tile.get(t, 0)]);
}

/// One warp hands `input` to the other through one cell, with a phase for each value. It panics if there are too few.
#[kernel(block = 64, min_arch = "sm_90a")]
pub fn hand_over(input: &[u32], output: Global<u32>, cell: Shared<u32, 1>, barriers: Shared<u64, 2>) {
    // SAFETY: each side arrives once, and then waits for the other.
    let barriers = unsafe { Barriers::new(barriers, 1) };
    let (full, empty) = (barriers.get(0), barriers.get(1));
    sync_block();
    for phase in 0..output.len() {
        if thread_idx().x == 0 {
            empty.wait(phase + 1);
            cell.set(0, input.view().get(phase));
            full.arrive();
        } else if thread_idx().x == 32 {
            full.wait(phase);
            output.set(phase, cell.get(0));
            empty.arrive();
        }
    }
}

/// Cannot panic, so its wait needs no poll.
#[kernel(block = 256, min_blocks = 2, min_arch = "sm_90a")]
pub fn reallocate(output: Each<u32>, barrier: Shared<u64, 1>) {
    // SAFETY: every thread arrives once. Each warpgroup takes one branch, and a thread starts with 128 registers.
    unsafe {
        let barrier = Barriers::new(barrier, 256).get(0);
        sync_block();
        if thread_idx().x < 128 {
            release_registers::<40>()
        } else {
            claim_registers::<216>()
        }
        barrier.arrive();
        barrier.wait(0);
    }
    for (index, output) in output {
        *output = index as u32;
    }
}

/// The example of docs/tensor-cores.md.
#[kernel(block = 128, min_arch = "sm_90a")]
pub fn product(
    a: TensorMap<bf16, 64>,
    b: TensorMap<bf16, 64>,
    c: Global<f32>,
    steps: u16,
    landed: Shared<u64, 1>,
    memory: Shared<bf16, { tile_len::<bf16>(128) }>,
) {
    let (t, tiles) = (thread_idx().x, Tile::<bf16, 128>::new(memory));
    let mut sums = Accumulator::<64>::ZERO;
    // SAFETY: the block is one warpgroup, and each phase has one arrival, with loads for which all threads wait.
    let sums = unsafe {
        let landed = Barriers::new(landed, 1).get(0);
        for step in 0..steps {
            sync_block();
            if t == 0 {
                landed.arrive_expecting(2 * TensorMap::<bf16, 64>::BYTES);
                a.load([0, i32::from(step) * 64], tiles.rows(0), landed);
                b.load([0, i32::from(step) * 64], tiles.rows(64), landed);
            }
            landed.wait(step.into());
            sums.add_product::<bf16, true>(tiles.rows(0), tiles.rows(64), true);
            sums.wait::<0>();
        }
        sums.finish()
    };
    for i in unrolled(0..32) {
        let [row, column] = Sums::position(i % 8);
        c.set((t / 32 * 16 + row) * 64 + i / 8 * 16 + column, sums(i / 8).0[i % 8]);
    }
}

/// Moves a tile of 8 rows from one position in a tensor to one in another.
///
/// # Safety
///
/// The positions are as a load and a store need them.
#[kernel(block = 32, min_arch = "sm_90a", for RANK in [3, 4, 5])]
pub unsafe fn move_between<const RANK: usize>(
    source: TensorMap<u32, 8, RANK>,
    target: TensorMapMut<u32, 8, RANK>,
    [from, to]: [[i32; RANK]; 2],
    barrier: Shared<u64, 1>,
    memory: Shared<u32, { tile_len::<u32>(8) }>,
) {
    let tile = Tile::<u32, 8>::new(memory);
    // SAFETY: one arrival announces one load, and the thread waits for that and for the store.
    unsafe {
        let barrier = Barriers::new(barrier, 1).get(0);
        sync_block();
        if thread_idx().x == 0 {
            barrier.arrive_expecting(8 * 128);
            source.load(from, tile, barrier);
            barrier.wait(0);
            target.store(to, tile);
            wait_for_stores::<0>();
        }
    }
}

/// Two of three warps take `turns` each at a row of numbers: the first triples them, and the second adds its lane to its
/// neighbour's. With `CAN_PANIC`, the first warp panics in the turn `last`.
#[kernel(block = 96, min_arch = "sm_90a", for CAN_PANIC in [false, true])]
pub fn take_turns<const CAN_PANIC: bool>(
    turns: u32,
    last: u32,
    output: Each<u32>,
    row: Shared<u32, 32>,
    first: Shared<u64, 1>,
    second: Shared<u64, 1>,
) {
    let (warp, lane) = (thread_idx().x / 32, thread_idx().x % 32);
    // SAFETY: the first two warps take part in every turn of both, and each waits before it arrives again.
    let (tripled, added) = unsafe { (NamedBarrier::new(first, 1, 64), NamedBarrier::new(second, 2, 64)) };
    if warp == 0 {
        row.set(lane, 1);
    }
    sync_block();
    let mut own = 0;
    for turn in 0..turns {
        if warp == 0 {
            assert!(!CAN_PANIC || turn != last, "that was the last turn");
            row.set(lane, row.get(lane).wrapping_mul(3));
            tripled.arrive();
            added.sync();
            own = row.get(lane);
        } else if warp == 1 {
            tripled.sync();
            row.set(lane ^ 1, row.get(lane ^ 1).wrapping_add(lane as u32));
            added.arrive();
        }
    }
    for (_, output) in output {
        *output = own;
    }
}
