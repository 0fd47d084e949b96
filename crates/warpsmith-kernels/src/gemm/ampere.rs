//! 16-bit floats from sm_80 on: `cp.async` fills three stages, from which eight warps multiply with `mma.sync`.

use core::array::from_fn;

use warpsmith::device::prelude::*;
use warpsmith::device::tensor::*;

use super::order;

/// A block has a square tile, and a warp 64 by 32 of it.
pub const SIDE: usize = 128;
const DEPTH: usize = 64;
/// They take 97 KiB, which every GPU from sm_80 on has.
const STAGES: usize = 3;
const ROWS: usize = STAGES * 2 * SIDE;

/// Each row of the three matrices is padded with zeros to whole vectors.
#[kernel(block = 256, min_blocks = 2, min_arch = "sm_80", for T in [f16, bf16], for TRANSPOSED in [false, true])]
pub fn gemm<T: Half, const TRANSPOSED: bool>(
    a: &[T],
    b: &[T],
    c: Global<T>,
    [m, n, k]: [usize; 3],
    memory: Shared<T, { tile_len::<f16>(ROWS) }>,
) {
    let tiles = [m, n].map(|side| side.div_ceil(SIDE) as u32);
    let [top, left] = order::place(block_idx().x as u32, tiles, 16).map(|tile| tile as usize * SIDE);
    let memory = Tile::<T, ROWS>::new(memory);
    let operands = |stage: u32| {
        let first = (stage as usize).min(STAGES - 1) * 2 * SIDE;
        (memory.rows::<SIDE>(first), memory.rows::<SIDE>(first + SIDE))
    };
    let after = |stage: u32| if stage as usize == STAGES - 1 { 0 } else { stage + 1 };

    let warp = thread_idx().x / 32;
    let (down, across) = (warp / 4 * 4, warp % 4 * 2);
    let (mut sums, mut stage, steps) = ([[Sums::default(); 2]; 4], 0, k.div_ceil(DEPTH));
    for ahead in 0..steps + STAGES - 1 {
        wait_for_copies::<{ STAGES - 2 }>();
        sync_block();
        if ahead < steps {
            let ((a_tile, b_tile), depth) = (operands(stage), ahead * DEPTH);
            copy(a, k, [top, depth], a_tile);
            if TRANSPOSED {
                copy(b, k, [left, depth], b_tile);
            } else {
                copy(b, n, [depth, left], b_tile.rows::<64>(0));
                copy(b, n, [depth, left + 64], b_tile.rows::<64>(64));
            }
        }
        commit_copies();
        // The stage that the next turn fills is the oldest.
        stage = after(stage);
        if ahead < STAGES - 1 {
            continue;
        }
        let (a_tile, b_tile) = operands(stage);
        for depth in unrolled(0..DEPTH / 16) {
            // SAFETY: up to here, every branch and every check is the same for the lanes of a warp.
            unsafe {
                let b: [_; 2] = from_fn(|j| match across + j {
                    column if TRANSPOSED => b_tile.load([column, depth]),
                    column => b_tile.load_transposed([column / 4 * 4 + depth, column % 4]),
                });
                for (i, sums) in unrolled(sums.iter_mut().enumerate()) {
                    let a = a_tile.load([down + i, depth]);
                    sums[0].add_product(a, b[0]);
                    sums[1].add_product(a, b[1]);
                }
            }
        }
    }

    let (c, row_pairs) = (c.vectors::<2>(), n.div_ceil(8) * 4);
    for (i, j) in unrolled((0..8).map(|index| (index / 2, index % 2))) {
        let values = sums[i][j].round::<T>().to_array();
        for index in unrolled([0, 2, 4, 6]) {
            let [row, column] = Sums::position(index);
            let (row, column) = (top + (down + i) * 16 + row, left + (across + j) * 16 + column);
            if row < m && column < n {
                c.set(row * row_pairs + column / 2, [values[index], values[index + 1]]);
            }
        }
    }
}

/// Starts to copy the tile at `[top, left]` of a matrix of this many `columns`, with zeros for what lies outside it.
#[inline(always)]
fn copy<T: Half, const ROWS: usize>(
    matrix: &[T],
    columns: usize,
    [top, left]: [usize; 2],
    tile: Tile<T, ROWS>,
) {
    let (vectors, row_vectors, t) = (matrix.vectors::<8>(), columns.div_ceil(8), thread_idx().x);
    // A row after the last is past the end by itself, and a column after the last is sent there.
    let vector = left / 8 + t % 8;
    let first = if vector < row_vectors { (top + t / 8) * row_vectors + vector } else { vectors.len() };
    for row in unrolled((0..ROWS / 32).map(|turn| turn * 32)) {
        let (to, at) = tile.vector::<8>(row + t / 8, t % 8);
        // SAFETY: the matrix is `a` or `b`, which are parameters.
        unsafe { copy_async(to, at, vectors, first + row * row_vectors) };
    }
}
