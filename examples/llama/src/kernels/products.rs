//! Each of these kernels reads one matrix, and does all that comes just before and after its product.
//!
//! With `BLOCKS` blocks on a multiprocessor, a thread has just the registers to load all its rows at once.

use core::array::from_fn;

use warpsmith::device::prelude::*;
use warpsmith_kernels::dots::{Row, Totals, Weights, scratch_len, total};

/// The rows of a matrix that one block multiplies.
pub const ROWS: usize = 8;

/// A matrix that a kernel multiplies.
#[derive(Parameter)]
pub struct Stage<'a> {
    pub weights: Weights<'a, bf16>,
    pub scratch: Shared<'a, f32, { scratch_len(ROWS) }>,
}

/// A row under RMS norm.
#[derive(Parameter)]
pub struct Normed<'a> {
    pub row: &'a [bf16],
    pub gains: &'a [bf16],
    pub epsilon: f32,
    pub scratch: Shared<'a, f32, { scratch_len(1) }>,
}

/// Reads a row times its gains, and adds up its squares on the way. The norm's division can wait until after the product.
struct Gained<'a> {
    row: &'a [bf16],
    gains: &'a [bf16],
    squares: f32,
}

impl Row for Gained<'_> {
    #[inline(always)]
    fn read<const PAIRS: usize>(&mut self, index: usize) -> [[f32; 2]; PAIRS] {
        let (x, gains) = (self.row.read::<PAIRS>(index), self.gains.read::<PAIRS>(index));
        self.squares = x.iter().fold(self.squares, |sum, [a, b]| sum + a * a + b * b);
        from_fn(|i| [x[i][0] * gains[i][0], x[i][1] * gains[i][1]])
    }
}

impl Stage<'_> {
    /// Gives the product of `input` and each of the `rows`.
    #[inline(always)]
    fn multiply<const BITS: usize>(&self, rows: [usize; ROWS], input: &mut impl Row) -> Totals<'_, ROWS> {
        let parts = self.weights.multiply::<BITS, ROWS>(rows, input);
        total(parts, *self.scratch)
    }

    /// The same for a row under its norm.
    #[inline(always)]
    fn multiply_normed<const BITS: usize>(&self, rows: [usize; ROWS], x: &Normed) -> impl Fn(usize) -> f32 {
        let mut input = Gained { row: x.row, gains: x.gains, squares: 0.0 };
        let sums = self.multiply::<BITS>(rows, &mut input);
        let squares = total([input.squares], *x.scratch);
        move |index| sums.get(index) * (squares.get(0) / x.row.len() as f32 + x.epsilon).rsqrt()
    }
}

/// Where the queries, keys and values of the newest token go.
#[derive(Parameter)]
pub struct Heads<'a> {
    pub queries: Global<'a, bf16>,
    pub keys: Global<'a, bf16>,
    pub values: Global<'a, bf16>,
    /// The cosine and the sine by which each pair of a head is turned.
    pub turns: &'a [[f32; 2]],
    /// The number of tokens so far, with the newest.
    pub length: &'a [u32],
    pub query_heads: usize,
    pub key_heads: usize,
    /// Half of the columns of a head. A pair is a column of the first half, and the same one of the second.
    pub pairs: usize,
}

impl Heads<'_> {
    /// Turns and stores one pair of the token at `position`. `head` counts through the queries, the keys and the values.
    #[inline(always)]
    fn store(&self, position: usize, [head, pair]: [usize; 2], [cos, sin]: [f32; 2], [a, b]: [f32; 2]) {
        let turned = [a * cos - b * sin, b * cos + a * sin];
        let (to, head, [a, b]) = match head.checked_sub(self.query_heads) {
            None => (self.queries, head, turned),
            Some(head) if head < self.key_heads => (self.keys, position * self.key_heads + head, turned),
            Some(head) => (self.values, position * self.key_heads + head - self.key_heads, [a, b]),
        };
        to.set(2 * head * self.pairs + pair, bf16::from_f32(a));
        to.set((2 * head + 1) * self.pairs + pair, bf16::from_f32(b));
    }
}

/// The norm, the queries, keys and values, their turning, and the write to the cache.
#[kernel(fma, overlap, block = THREADS, min_blocks = BLOCKS,
    for (BITS, THREADS, BLOCKS) in [(16, 32, 1), (16, 128, 6), (8, 128, 4), (4, 64, 8)])]
pub fn project<const BITS: usize, const THREADS: usize, const BLOCKS: usize>(
    stage: Stage,
    x: Normed,
    heads: Heads,
) {
    let (t, first) = (thread_idx().x, block_idx().x * (ROWS / 2));
    let (head, pair) = (first / heads.pairs, first % heads.pairs);
    let (turn, length) = (heads.turns[pair + t % (ROWS / 2)], heads.length[0]);
    let sums =
        stage.multiply_normed::<BITS>(from_fn(|i| (2 * head + i % 2) * heads.pairs + pair + i / 2), &x);
    if t < ROWS / 2 {
        heads.store(length as usize - 1, [head, pair + t], turn, [sums(2 * t), sums(2 * t + 1)]);
    }
}

/// Adds a product to the token's row.
#[kernel(fma, overlap, block = THREADS, min_blocks = BLOCKS,
    for (BITS, THREADS, BLOCKS) in [(16, 32, 1), (16, 128, 6), (8, 128, 4), (4, 64, 8)])]
pub fn add_product<const BITS: usize, const THREADS: usize, const BLOCKS: usize>(
    stage: Stage,
    mut input: &[bf16],
    x: Global<bf16>,
) {
    let (t, first) = (thread_idx().x, block_idx().x * ROWS);
    let old = if t < ROWS { x.get(first + t) } else { bf16::ZERO };
    let sums = stage.multiply::<BITS>(from_fn(|i| first + i), &mut input);
    if t < ROWS {
        x.set(first + t, bf16::from_f32(old.to_f32() + sums.get(t)));
    }
}

#[inline(always)]
fn gated(gate: f32, up: f32) -> bf16 {
    bf16::from_f32(gate / (1.0 + (-gate).exp()) * up)
}

/// The norm, the gate and the up projection, which are the two halves of the matrix, and SiLU.
#[kernel(fma, overlap, block = THREADS, min_blocks = BLOCKS,
    for (BITS, THREADS, BLOCKS) in [(16, 32, 1), (16, 128, 6), (8, 128, 4), (4, 64, 8)])]
pub fn expand<const BITS: usize, const THREADS: usize, const BLOCKS: usize>(
    stage: Stage,
    x: Normed,
    inner: Global<bf16>,
) {
    let (t, first) = (thread_idx().x, block_idx().x * (ROWS / 2));
    let sums = stage.multiply_normed::<BITS>(from_fn(|i| i % 2 * inner.len() + first + i / 2), &x);
    if t < ROWS / 2 {
        inner.set(first + t, gated(sums(2 * t), sums(2 * t + 1)));
    }
}

/// The last norm, and the logits.
#[kernel(fma, overlap, block = THREADS, min_blocks = BLOCKS,
    for (BITS, THREADS, BLOCKS) in [(16, 32, 1), (16, 128, 6), (8, 128, 4), (4, 64, 8)])]
pub fn score<const BITS: usize, const THREADS: usize, const BLOCKS: usize>(
    stage: Stage,
    x: Normed,
    logits: Global<f32>,
) {
    let (t, first) = (thread_idx().x, block_idx().x * ROWS);
    let sums = stage.multiply_normed::<BITS>(from_fn(|i| (first + i).min(logits.len() - 1)), &x);
    if t < ROWS && first + t < logits.len() {
        logits.set(first + t, sums(t));
    }
}
