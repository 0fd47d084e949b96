use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

#[kernel(block = 32, for N in [1, 2, 4])]
pub fn reverse_vectors<const N: usize>(input: &[u32], output: Global<u32>, memory: Shared<u32, 256>) {
    let (t, vectors) = (thread_idx().x, memory.vectors::<N>());
    for index in [t, 32 + t] {
        vectors.set(index, [7; N]);
    }
    for index in [t, 32 + t] {
        // SAFETY: `input` is a parameter.
        unsafe { copy_async(vectors, index, input.vectors::<N>(), index) };
        commit_copies();
    }
    wait_for_copies::<1>();
    sync_block();
    output.vectors::<N>().set(t, vectors.get(31 - t));
    wait_for_copies::<0>();
    sync_block();
    output.vectors::<N>().set(32 + t, vectors.get(63 - t));
}

/// `_before` keeps the tile's memory from starting aligned.
#[kernel(block = 128)]
pub fn layout(output: Global<u32>, _before: Shared<u8, 48>, memory: Shared<u32, { tile_len::<u32>(24) }>) {
    let (t, tile) = (thread_idx().x, Tile::<u32, 24>::new(memory).rows::<16>(8));
    for index in (t..512).step_by(128) {
        tile.set(index / 32, index % 32, index as u32);
    }
    sync_block();
    let (vectors, own) = tile.vector::<4>(t / 8, t % 8);
    output.vectors::<4>().set(t, vectors.get(t));
    output.vectors::<4>().set(128 + t, vectors.get(own));
}

/// Each of two warps multiplies matrices of a tile of 32 by 64, and writes the sums and their rounded copy.
#[kernel(block = 64, for T in [f16, bf16])]
pub fn products<T: Half>(
    input: &[T],
    sums_out: Global<f32>,
    rounded: Global<T>,
    memory: Shared<T, { tile_len::<f16>(32) }>,
) {
    let (t, tile, warp) = (thread_idx().x, Tile::<T, 32>::new(memory), thread_idx().x / 32);
    for row in 0..32 {
        tile.set(row, t, input.get(row * 64 + t).copied().unwrap_or(T::ZERO));
    }
    sync_block();
    let mut sums = Sums::default();
    // SAFETY: both warps are whole, and nothing before this can panic.
    unsafe {
        sums.add_product(tile.load([warp, 0]), tile.load([1, 1]));
        sums.add_product(Fragment::new(tile.load([warp, 2]).to_array()), tile.load_transposed([0, 3]));
        sync_block();
        tile.store([warp, 3], sums.round());
    }
    for (index, sum) in sums.0.into_iter().enumerate() {
        let [row, column] = Sums::position(index);
        sums_out.set((warp * 16 + row) * 16 + column, sum);
    }
    sync_block();
    for index in (t..512).step_by(64) {
        rounded.set(index, tile.get(index / 16, 48 + index % 16));
    }
}

/// # Safety
///
/// On a GPU, a block is whole warps.
#[kernel]
pub unsafe fn outside(mistake: u32, at: usize, memory: Shared<f16, { tile_len::<f16>(16) }>) {
    let tile = Tile::<f16, 16>::new(memory);
    match mistake {
        0 => tile.set(at, 0, f16::ONE),
        1 => tile.set(0, at, f16::ONE),
        2 => tile.rows::<8>(at).set(0, 0, f16::ONE),
        // SAFETY: the lanes have the same arguments.
        3 => unsafe { tile.store([at, 0], Sums::default().round()) },
        // SAFETY: the lanes have the same arguments.
        _ => unsafe { tile.store([0, at], Sums::default().round()) },
    }
}

/// Like `layout`, in memory that the launch provides, after `skipped` bytes of it.
#[kernel(block = 128)]
pub fn layout_in_a_slice(skipped: usize, output: Global<u32>, memory: SharedSlice<u8>) {
    let memory = memory.part(skipped, memory.len() - skipped).cast::<u32>();
    let (t, tile) = (thread_idx().x, Tile::<u32, 16>::within(memory));
    for index in (t..512).step_by(128) {
        tile.set(index / 32, index % 32, index as u32);
    }
    sync_block();
    output.vectors::<4>().set(t, tile.vector::<4>(0, 0).0.get(t));
}
