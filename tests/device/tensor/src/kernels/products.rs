use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;
use warpsmith::device::{F8E4M3, F8E5M2};

/// Multiplies the 64 rows of `a` by the `N` of `b`. The first half of `output` gets that product. Then the same rows of
/// `a`, in another order of their four fragments, are multiplied from registers, and the second half gets the total.
#[kernel(
    block = 128, min_arch = "sm_90a",
    for (A, B, N) in [(F8E4M3, F8E5M2, 24), (F8E5M2, F8E4M3, 64), (i8, i8, 48), (u8, u8, 8), (f16, f16, 40)],
)]
pub fn any_product<A: Multiplies<B>, B: Factor, const N: usize>(
    a: TensorMap<A, 64>,
    b: TensorMap<B, N>,
    output: Global<B::Sum>,
    landed: Shared<u64, 1>,
    a_memory: Shared<A, { tile_len::<u8>(64) }>,
    b_memory: Shared<B, { tile_len::<u8>(64) }>,
) {
    let (t, a_tile, b_tile) = (thread_idx().x, Tile::<A, 64>::new(a_memory), Tile::<B, N>::new(b_memory));
    if output.len() < 2 * 64 * N {
        return;
    }
    let write = |half: usize, sums: &[B::Sum]| {
        for index in unrolled(0..N / 2) {
            let [row, column] = Sums::position(index % 8);
            output.set((half * 64 + t / 32 * 16 + row) * N + index / 8 * 16 + column, sums[index]);
        }
    };
    let mut sums = Accumulator::<N, B::Sum>::ZERO;
    // SAFETY: the block is one warpgroup, of which no thread panics. One arrival announces the loads, for which all wait.
    unsafe {
        let landed = Barriers::new(landed, 1).get(0);
        sync_block();
        if t == 0 {
            landed.arrive_expecting((64 + N) * 128);
            a.load([0, 0], a_tile, landed);
            b.load([0, 0], b_tile, landed);
        }
        landed.wait(0);
        sums.add_product::<B, true>(a_tile, b_tile, false);
        write(0, sums.sums::<0>());
        let fragments = core::array::from_fn(|across| a_tile.load([t / 32 % 4, 3 - across]));
        sums.add_product_of_fragments::<B, true>(fragments, b_tile, true);
        write(1, sums.sums::<0>());
    }
}

/// The two products of attention, for the matrices `q`, `k` and `v` of `input`: `output` is `q kᵀ v + q v`. The scores
/// are read while `q v` is still running.
#[kernel(block = 128, min_arch = "sm_90a")]
pub fn chain(
    input: TensorMap<bf16, 192>,
    output: Each<[f32; 32]>,
    landed: Shared<u64, 1>,
    memory: Shared<bf16, { tile_len::<bf16>(192) }>,
) {
    let tiles = Tile::<bf16, 192>::new(memory);
    let (q, k, v) = (tiles.rows::<64>(0), tiles.rows::<64>(64), tiles.rows::<64>(128));
    let (mut scores, mut sums) = (Accumulator::<64>::ZERO, Accumulator::<64>::ZERO);
    // SAFETY: the block is one warpgroup, and one arrival announces the load, for which all wait.
    let sums = unsafe {
        let landed = Barriers::new(landed, 1).get(0);
        sync_block();
        if thread_idx().x == 0 {
            landed.arrive_expecting(TensorMap::<bf16, 192>::BYTES);
            input.load([0, 0], tiles, landed);
        }
        landed.wait(0);
        scores.add_product::<bf16, true>(q, k, false);
        sums.add_product::<bf16, false>(q, v, false);
        let scores = scores.sums::<1>();
        let weights =
            core::array::from_fn(|at| Sums(core::array::from_fn(|own| scores[at * 8 + own])).round::<bf16>());
        sums.add_product_of_fragments::<bf16, false>(weights, v, true);
        sums.sums::<0>()
    };
    for (_, output) in output {
        *output = core::array::from_fn(|index| sums[index]);
    }
}
