//! A block moves one square tile through shared memory, so that it both reads and writes along rows.
//!
//! The launch provides the larger tiles, so that a device which has no room for one can still load all the kernels.

use core::array::from_fn;

use warpsmith::device::prelude::*;

/// The side of a tile of [`by_elements`].
pub const SIDE: usize = 64;
/// The side of a tile of [`by_vectors`], in vectors.
pub const VECTORS: usize = 16;

/// The first row and column of this block's tile.
///
/// Neighbouring blocks write next to each other, which memory rewards more than reading so. The grid has one dimension,
/// because its others are short.
#[inline(always)]
fn corner(rows: usize, side: usize) -> [usize; 2] {
    let (block, down) = (block_idx().x as u32, rows.div_ceil(side) as u32);
    [block % down, block / down].map(|tile| tile as usize * side)
}

/// For any matrix. A spare column keeps the tile's columns out of each other's banks.
#[kernel(block = [SIDE, 4], for T in [u8, u16, u32, u64])]
pub fn by_elements<T: Pod>(
    input: &[T],
    output: Global<T>,
    rows: usize,
    columns: usize,
    tile: SharedSlice<T>,
) {
    move_elements::<T, SIDE, { SIDE / 4 }>(input, output, [rows, columns], tile.part(0, SIDE * (SIDE + 1)));
}

/// The same for a device that has no room for a whole tile of the widest elements.
#[kernel(block = [SIDE / 2, 4])]
pub fn by_small_tiles(
    input: &[u64],
    output: Global<u64>,
    rows: usize,
    columns: usize,
    tile: Shared<u64, { SIDE / 2 * (SIDE / 2 + 1) }>,
) {
    move_elements::<u64, { SIDE / 2 }, { SIDE / 8 }>(input, output, [rows, columns], *tile);
}

/// The tile has a side of `N`, and each thread moves `STEPS` of its elements.
#[inline(always)]
fn move_elements<T: Pod, const N: usize, const STEPS: usize>(
    input: &[T],
    output: Global<T>,
    [rows, columns]: [usize; 2],
    tile: SharedSlice<T>,
) {
    let (from, to) = (input.matrix(rows, columns), output.matrix(columns, rows));
    let (t, tile, [row, column]) = (thread_idx(), tile.matrix(N, N + 1), corner(rows, N));
    let steps: [_; STEPS] = from_fn(|step| step * 4 + t.y);
    // Past the edge the last element is read again, so that no branch stands between the loads.
    let values = steps.map(|y| from.get((row + y).min(rows - 1), (column + t.x).min(columns - 1)));
    for (y, value) in steps.into_iter().zip(values) {
        tile.set(y, t.x, value);
    }
    sync_block();
    for y in steps {
        if column + y < columns && row + t.x < rows {
            to.set(column + y, row + t.x, tile.get(t.x, y));
        }
    }
}

/// Defines `$name`, for aligned matrices whose sides are multiples of `$lanes`.
macro_rules! by_vectors {
    ($($name:ident: $lanes:literal of $type:ty;)*) => {$(
        #[kernel(block = VECTORS * VECTORS)]
        pub fn $name(
            input: &[$type],
            output: Global<$type>,
            rows: usize,
            columns: usize,
            tile: SharedSlice<$type>,
        ) {
            by_vectors::<$type, $lanes>(input, output, [rows, columns], tile.part(0, (VECTORS * $lanes).pow(2)));
        }
    )*};
}

by_vectors! {
    by_vectors_1: 8 of u8;
    by_vectors_2: 8 of u16;
    by_vectors_4: 4 of u32;
    by_vectors_8: 2 of u64;
}

/// Each thread turns a square of `N` vectors in its registers, and the block then turns the squares.
#[inline(always)]
fn by_vectors<T: Pod, const N: usize>(
    input: &[T],
    output: Global<T>,
    shape: [usize; 2],
    tile: SharedSlice<T>,
) {
    let [rows, columns] = shape;
    let from = input.vectors::<N>().matrix(rows, columns / N);
    let to = output.vectors::<N>().matrix(columns, rows / N);
    let (tile, [row, column]) = (tile.vectors::<N>().matrix(VECTORS * N, VECTORS), corner(rows, VECTORS * N));
    let (x, y) = (thread_idx().x % VECTORS, thread_idx().x / VECTORS);
    // The `^` spreads the squares of one column over all banks.
    if row + y * N < rows && column + x * N < columns {
        let from = from.tile([row + y * N, column / N + x], [N, 1]);
        let square: [[T; N]; N] = from_fn(|line| from.get(line, 0));
        for line in unrolled(0..N) {
            tile.set(x * N + line, y ^ x, square.map(|vector| vector[line]));
        }
    }
    sync_block();
    if column + y * N < columns && row + x * N < rows {
        let to = to.tile([column + y * N, row / N + x], [N, 1]);
        for line in unrolled(0..N) {
            to.set(line, 0, tile.get(y * N + line, x ^ y));
        }
    }
}
