//! `f32` from sm_80 on, with fused multiply-adds and no tensor cores.
//!
//! At a `SCALE` of 2 a block has a tile of 128 by 256 and a thread 16 by 8, and at 1 each side is half that. `cp.async`
//! fills a ring of stages, in which both factors lie with their common dimension downwards, so that six loads of 16 bytes
//! feed 128 multiply-adds.

use core::array::from_fn;

use warpsmith::device::prelude::*;
use warpsmith::device::tensor::{commit_copies, copy_async, wait_for_copies};
use warpsmith::device::{ReadOnly, View};

use super::order;

const HEIGHT: usize = 64;
const WIDTH: usize = 128;
const DEPTH: usize = 8;
const STAGES: usize = 4;
const THREADS: usize = 256;
/// It spreads the 8 by 4 elements that a warp transposes over all banks.
const PADDING: usize = 4;

const fn stage_len(scale: usize) -> usize {
    DEPTH * ((HEIGHT + WIDTH) * scale + 2 * PADDING)
}

/// The tiles down and across.
#[inline(always)]
pub fn tiles([m, n]: [usize; 2], scale: usize) -> [usize; 2] {
    [m.div_ceil(HEIGHT * scale), n.div_ceil(WIDTH * scale)]
}

/// Each row of `c`, and of `b` unless it is transposed, is padded to whole vectors.
///
/// `one` is 1. Multiplying by it frees the sums from the neighbouring registers that a vector store needs, and the
/// compiler then finds them registers without bank conflicts, which gains a fifth.
#[kernel(
    block = THREADS, min_blocks = 3 - SCALE, min_arch = "sm_80", for TRANSPOSED in [false, true], for SCALE in [1, 2],
)]
pub fn gemm<const TRANSPOSED: bool, const SCALE: usize>(
    a: &[f32],
    b: &[f32],
    c: Global<f32>,
    [m, n, k]: [usize; 3],
    one: f32,
    memory: Shared<f32, { STAGES * stage_len(2) }>,
) {
    // This rules out a check that differs between lanes, after which ptxas would no longer count on a whole warp.
    if m == 0 || n == 0 {
        return;
    }
    let (height, width, t) = (HEIGHT * SCALE, WIDTH * SCALE, thread_idx().x);
    let (a_pitch, b_pitch) = (height + PADDING, width + PADDING);
    let [top, left] = order::place(block_idx().x as u32, tiles([m, n], SCALE).map(|count| count as u32), 16);
    let (top, left) = (top as usize * height, left as usize * width);
    let (vectors, row_vectors) = (memory.vectors::<4>(), n.div_ceil(4));

    let a_rows = Rows::new(a, [m, k], top, height);
    let b_rows = TRANSPOSED.then(|| Rows::new(b, [n, k], left, width));
    let b_vectors = (!TRANSPOSED).then(|| b.vectors::<4>());
    let (b_row, b_vector) = (t / (width / 4), t % (width / 4));
    // Past the last row this is past the end, and gives zeros. Past the last column it feeds sums that nobody stores.
    let mut b_index = b_row * row_vectors + left / 4 + b_vector;
    let mut copy = |step: usize| {
        let start = step % STAGES * stage_len(SCALE);
        a_rows.copy(step, memory.part(start, DEPTH * a_pitch), height);
        let start = start + DEPTH * a_pitch;
        if let Some(b_rows) = &b_rows {
            b_rows.copy(step, memory.part(start, DEPTH * b_pitch), width);
        }
        if let Some(b_vectors) = b_vectors {
            for row in unrolled(0..SCALE).map(|turn| turn * (DEPTH / SCALE) + b_row) {
                // SAFETY: `b` is a parameter.
                unsafe { copy_async(vectors, (start + row * b_pitch) / 4 + b_vector, b_vectors, b_index) };
                b_index += DEPTH / SCALE * row_vectors;
            }
        }
        commit_copies();
    };

    // Warps lie 2 by 4, and their lanes 4 by 8. Neighbouring lanes read the same vector, which halves a load's cycles.
    let (warp, lane) = (t / 32, t % 32);
    let (down, across) =
        (warp / 4 * 8 * SCALE + lane / 16 * 2 + lane % 2, warp % 4 * 8 * SCALE + lane / 2 % 8);
    let read = |step: usize, depth: usize| {
        let (start, mut a, mut b) = (step % STAGES * (stage_len(SCALE) / 4), [[0.0; 4]; 4], [[0.0; 4]; 2]);
        for i in unrolled(0..2 * SCALE) {
            a[i] = vectors.get(start + depth * a_pitch / 4 + down + i * 4);
        }
        for j in unrolled(0..SCALE) {
            b[j] = vectors.get(start + (DEPTH * a_pitch + depth * b_pitch) / 4 + across + j * 8);
        }
        (a, b)
    };
    let wait_for_stage = || {
        wait_for_copies::<{ STAGES - 2 }>();
        sync_block();
    };

    for step in unrolled(0..STAGES - 1) {
        copy(step);
    }
    wait_for_stage();
    let (mut sums, mut next) = ([[0.0f32; 8]; 16], read(0, 0));
    for step in 0..k.div_ceil(DEPTH) {
        for depth in unrolled(0..DEPTH) {
            let (a, b) = next;
            next = if depth + 1 < DEPTH {
                read(step, depth + 1)
            } else {
                wait_for_stage();
                read(step + 1, 0)
            };
            if depth == 0 {
                copy(step + STAGES - 1);
            }
            for j in unrolled(0..4 * SCALE) {
                for i in unrolled(0..8 * SCALE) {
                    sums[i][j] = a[i / 4][i % 4].mul_add(b[j / 4][j % 4], sums[i][j]);
                }
            }
        }
    }

    let c = c.vectors::<4>();
    for (i, sums) in unrolled(sums[..8 * SCALE].iter().enumerate()) {
        for j in unrolled(0..SCALE) {
            let (row, vector) = (top + (down + i / 4 * 4) * 4 + i % 4, left / 4 + across + j * 8);
            if row < m && vector < row_vectors {
                c.set(row * row_vectors + vector, from_fn(|lane| sums[j * 4 + lane] * one));
            }
        }
    }
    // The last steps have started copies that nothing reads.
    wait_for_copies::<0>();
}

/// The rows of a factor from which this thread copies, where they run along the common dimension: one in every 32.
struct Rows<'a>([View<'a, f32, ReadOnly>; 8]);

impl<'a> Rows<'a> {
    /// Those among the `count` from `first` on. The last row stands in for any after it, whose sums nobody needs.
    #[inline(always)]
    fn new(elements: &'a [f32], [rows, columns]: [usize; 2], first: usize, count: usize) -> Self {
        let matrix = elements.matrix(rows, columns);
        Self(from_fn(|turn| matrix.row((first + turn * 32 % count + thread_idx().x / DEPTH).min(rows - 1))))
    }

    /// Starts to copy the columns of one step to the rows of `to`.
    #[inline(always)]
    fn copy(&self, step: usize, to: SharedSlice<f32>, count: usize) {
        let (line, depth) = (thread_idx().x / DEPTH, thread_idx().x % DEPTH);
        for turn in unrolled(0..count / 32) {
            let at = depth * (count + PADDING) + turn * 32 + line;
            // SAFETY: the rows are those of `a` or `b`, which are parameters.
            unsafe { copy_async(to, at, self.0[turn], step * DEPTH + depth) };
        }
    }
}
