//! Products of matrices with an epilogue of your own, for the body of a `#[kernel(tiles)]`.
//!
//! `epilogue([batch, matrix, row, column], sum)` gives each element of the result. It is also asked about places beyond the
//! result's edge, so read a slice there with `get`. A factor with one batch or one matrix serves for all those of the result.

use warpsmith::device::tiles::{EachTile, Factor, Left, Right, Stored, Sums};

/// Sets `c` to the `epilogue` of the product of `a` and `b`, which is `k` by `n`.
#[inline(always)]
pub fn matmul<T: Factor, O: Stored, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    mut a: Left<T, ROWS, DEPTH>,
    mut b: Right<T, DEPTH, COLUMNS>,
    c: EachTile<O, ROWS, COLUMNS>,
    epilogue: impl Fn([usize; 4], f32) -> f32,
) {
    for c in c {
        let (corner @ [batch, matrix, top, left], mut sums) = (c.corner(), c.zeros());
        for step in 0..a.shape()[3].div_ceil(DEPTH) {
            add_step(&mut sums, &mut a, &mut b, corner, matrix, step * DEPTH);
        }
        c.store(sums.map(|[i, j], sum| epilogue([batch, matrix, top + i, left + j], sum)));
    }
}

/// The same with the transpose of `b`, which is `n` by `k`. That is how a linear layer keeps its weights.
#[inline(always)]
pub fn matmul_transposed<
    T: Factor,
    O: Stored,
    const ROWS: usize,
    const COLUMNS: usize,
    const DEPTH: usize,
>(
    mut a: Left<T, ROWS, DEPTH>,
    mut b: Right<T, COLUMNS, DEPTH>,
    c: EachTile<O, ROWS, COLUMNS>,
    epilogue: impl Fn([usize; 4], f32) -> f32,
) {
    for c in c {
        let (corner @ [batch, matrix, top, left], mut sums) = (c.corner(), c.zeros());
        for step in 0..a.shape()[3].div_ceil(DEPTH) {
            add_transposed_step(&mut sums, &mut a, &mut b, corner, matrix, step * DEPTH);
        }
        c.store(sums.map(|[i, j], sum| epilogue([batch, matrix, top + i, left + j], sum)));
    }
}

/// The position in a factor of this shape, which may have one batch or one matrix for all.
#[inline(always)]
fn place([batches, matrices, ..]: [usize; 4], [batch, matrix, row, column]: [usize; 4]) -> [usize; 4] {
    [if batches == 1 { 0 } else { batch }, if matrices == 1 { 0 } else { matrix }, row, column]
}

/// Adds the part from `depth` on of the tile at this corner. It takes the matrix `of_b` of `b`.
#[inline(always)]
pub(crate) fn add_step<T: Factor, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    sums: &mut Sums<ROWS, COLUMNS>,
    a: &mut Left<T, ROWS, DEPTH>,
    b: &mut Right<T, DEPTH, COLUMNS>,
    [batch, matrix, top, left]: [usize; 4],
    of_b: usize,
    depth: usize,
) {
    let (in_a, in_b) =
        (place(a.shape(), [batch, matrix, top, depth]), place(b.shape(), [batch, of_b, depth, left]));
    sums.add_product(a.load(in_a), b.load(in_b));
}

#[inline(always)]
pub(crate) fn add_transposed_step<T: Factor, const ROWS: usize, const COLUMNS: usize, const DEPTH: usize>(
    sums: &mut Sums<ROWS, COLUMNS>,
    a: &mut Left<T, ROWS, DEPTH>,
    b: &mut Right<T, COLUMNS, DEPTH>,
    [batch, matrix, top, left]: [usize; 4],
    of_b: usize,
    depth: usize,
) {
    let (in_a, in_b) =
        (place(a.shape(), [batch, matrix, top, depth]), place(b.shape(), [batch, of_b, left, depth]));
    sums.add_product(a.load(in_a), b.load(in_b).transposed());
}
