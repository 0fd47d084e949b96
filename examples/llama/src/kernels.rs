//! The kernels. Those for one token each read one matrix, and do all that comes just before and after its product.

use core::array::from_fn;

use warpsmith::device::prelude::*;
use warpsmith_kernels::dots::{Row, Totals, Weights, prefetch, scratch_len, total};

/// The rows of a matrix that one block multiplies.
pub const ROWS: usize = 8;

/// A matrix that a kernel multiplies.
#[derive(Parameter)]
pub struct Stage<'a> {
    pub weights: Weights<'a, bf16>,
    /// The start of the next kernel's matrix. The last blocks fetch it, so that the memory stays busy between the two.
    pub next: &'a [u8],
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
    fn multiply<const BITS: usize, R: Row>(&self, rows: [usize; ROWS], input: &mut R) -> Totals<'_, ROWS> {
        let parts = self.weights.multiply::<BITS, ROWS>(rows, input);
        prefetch(self.next, ((grid_dim().x - 1 - block_idx().x) * block_dim().x + thread_idx().x) * 128);
        total(parts, *self.scratch)
    }

    /// The same for a row under its norm.
    #[inline(always)]
    fn multiply_normed<const BITS: usize>(&self, rows: [usize; ROWS], x: &Normed) -> impl Fn(usize) -> f32 {
        let mut input = Gained { row: x.row, gains: x.gains, squares: 0.0 };
        let sums = self.multiply::<BITS, _>(rows, &mut input);
        let squares = total([input.squares], *x.scratch);
        move |index| sums.get(index) * (squares.get(0) / x.row.len() as f32 + x.epsilon).rsqrt()
    }
}

/// Where the queries, keys and values of the newest tokens go.
#[derive(Parameter)]
pub struct Heads<'a> {
    pub queries: Global<'a, bf16>,
    pub keys: Global<'a, bf16>,
    pub values: Global<'a, bf16>,
    /// For each of those tokens, the cosine and the sine by which each pair of a head is turned.
    pub turns: &'a [[f32; 2]],
    /// The number of tokens so far, with those.
    pub length: &'a [u32],
    pub query_heads: usize,
    pub key_heads: usize,
    /// Half of the columns of a head. A pair is a column of the first half, and the same one of the second.
    pub pairs: usize,
}

impl Heads<'_> {
    /// Turns and stores one pair of the token at `position`. `head` counts through the queries, the keys and the values.
    #[inline(always)]
    fn store(&self, [token, position]: [usize; 2], [head, pair]: [usize; 2], [cos, sin]: [f32; 2], [a, b]: [f32; 2]) {
        let turned = [a * cos - b * sin, b * cos + a * sin];
        let (to, head, [a, b]) = match head.checked_sub(self.query_heads) {
            None => (self.queries, token * self.query_heads + head, turned),
            Some(head) if head < self.key_heads => (self.keys, position * self.key_heads + head, turned),
            Some(head) => (self.values, position * self.key_heads + head - self.key_heads, [a, b]),
        };
        to.set(2 * head * self.pairs + pair, bf16::from_f32(a));
        to.set((2 * head + 1) * self.pairs + pair, bf16::from_f32(b));
    }
}

/// Looks up the embeddings of the newest `tokens`, and works out their [`Heads::turns`].
#[kernel]
pub fn embed(
    tokens: &[u32],
    length: &[u32],
    embeddings: &[bf16],
    frequencies: &[f32],
    rows: Each2d<bf16>,
    turns: Global<[f32; 2]>,
) {
    let (width, first) = (rows.width(), length[0] as usize - tokens.len());
    for ([column, token], x) in rows {
        *x = embeddings[tokens[token] as usize * width + column];
        if let Some(frequency) = frequencies.get(column) {
            let (sin, cos) = ((first + token) as f32 * frequency).sin_cos();
            turns.set(token * frequencies.len() + column, [cos, sin]);
        }
    }
}

/// The norm, the queries, keys and values, their turning, and the write to the cache.
#[kernel(fma, for BITS in [16, 8, 4])]
pub fn project<const BITS: usize>(stage: Stage, x: Normed, heads: Heads) {
    let (t, first) = (thread_idx().x, block_idx().x * (ROWS / 2));
    let (head, pair) = (first / heads.pairs, first % heads.pairs);
    let (turn, length) = (heads.turns[pair + t % (ROWS / 2)], heads.length[0]);
    let sums = stage.multiply_normed::<BITS>(from_fn(|i| (2 * head + i % 2) * heads.pairs + pair + i / 2), &x);
    if t < ROWS / 2 {
        heads.store([0, length as usize - 1], [head, pair + t], turn, [sums(2 * t), sums(2 * t + 1)]);
    }
}

/// Adds a product to the token's row.
#[kernel(fma, for BITS in [16, 8, 4])]
pub fn add_product<const BITS: usize>(stage: Stage, mut input: &[bf16], x: Global<bf16>) {
    let (t, first) = (thread_idx().x, block_idx().x * ROWS);
    let old = if t < ROWS { x.get(first + t) } else { bf16::ZERO };
    let sums = stage.multiply::<BITS, _>(from_fn(|i| first + i), &mut input);
    if t < ROWS {
        x.set(first + t, bf16::from_f32(old.to_f32() + sums.get(t)));
    }
}

#[inline(always)]
fn gated(gate: f32, up: f32) -> bf16 {
    bf16::from_f32(gate / (1.0 + (-gate).exp()) * up)
}

/// The norm, the gate and the up projection, which are the two halves of the matrix, and SiLU.
#[kernel(fma, for BITS in [16, 8, 4])]
pub fn expand<const BITS: usize>(stage: Stage, x: Normed, inner: Global<bf16>) {
    let (t, first) = (thread_idx().x, block_idx().x * (ROWS / 2));
    let sums = stage.multiply_normed::<BITS>(from_fn(|i| i % 2 * inner.len() + first + i / 2), &x);
    if t < ROWS / 2 {
        inner.set(first + t, gated(sums(2 * t), sums(2 * t + 1)));
    }
}

/// The last norm, and the logits.
#[kernel(fma, for BITS in [16, 8, 4])]
pub fn score<const BITS: usize>(stage: Stage, x: Normed, logits: Global<f32>) {
    let (t, first) = (thread_idx().x, block_idx().x * ROWS);
    let sums = stage.multiply_normed::<BITS>(from_fn(|i| (first + i).min(logits.len() - 1)), &x);
    if t < ROWS && first + t < logits.len() {
        logits.set(first + t, sums(t));
    }
}

/// The logits that a thread of [`choose`] looks at.
pub const CANDIDATES: usize = 8;

/// Leaves in `best` the greatest key of any token. A key is the logit in an order of integers, and then the token inverted.
#[kernel(block = 256)]
pub fn choose(logits: &[f32], best: Global<u64>, scratch: Shared<u64, 8>) {
    let key = |token: usize| {
        let bits = logits.get(token)?.to_bits();
        let ordered = if bits >> 31 == 0 { bits | 1 << 31 } else { !bits };
        Some(u64::from(ordered) << 32 | u64::from(!(token as u32)))
    };
    let own = (0..CANDIDATES).map(|i| key(i * global_dim().x + global_idx().x).unwrap_or(0)).fold(0, u64::max);
    let greatest = block_reduce(own, &scratch, u64::max);
    if thread_idx().x == 0 {
        best.atomic(0).fetch_max(greatest, Ordering::Relaxed);
    }
}

/// Makes the chosen token the newest one.
#[kernel(block = 1)]
pub fn advance(best: Global<u64>, token: Global<u32>, length: Global<u32>) {
    token.set(0, !(best.get(0) as u32));
    best.set(0, 0);
    length.update(0, |length| length + 1);
}

/// Uniform random numbers with this mean and this greatest distance from it.
#[kernel]
pub fn randomise(seed: u64, mean: f32, reach: f32, values: Each<[bf16x2; 4]>) {
    for (i, values) in values {
        let mut random = Philox::new(seed, i as u64);
        let value = |bits: u32| mean + reach / 32768.0 * f32::from(bits as i16);
        *values = from_fn(|_| random.next_u32()).map(|bits| bf16x2::from_f32([value(bits), value(bits >> 16)]));
    }
}

/// Attention for the newest token. A block has one head, and its warps share out the cache.
#[kernel(fma, for WORDS in [1, 2])]
pub fn attend<const WORDS: usize>(
    queries: &[bf16],
    keys: &[bf16],
    values: &[bf16],
    length: &[u32],
    key_heads: usize,
    out: Global<bf16>,
    parts: Shared<f32, { 32 * (64 * WORDS + 2) }>,
) {
    let (head, warp, lane, warps) = (block_idx().x, thread_idx().x / 32, thread_idx().x % 32, block_dim().x / 32);
    let read = |mut from: &[bf16], row: usize| from.read::<WORDS>(row * 32 + lane);
    let (query, key_head) = (read(queries, head), head / (grid_dim().x / key_heads));
    let (mut peak, mut weight, mut sums) = (f32::MIN, 0.0, [[0.0f32; 2]; WORDS]);
    for token in (warp..length[0] as usize).step_by(warps) {
        let (key, value) = (read(keys, token * key_heads + key_head), read(values, token * key_heads + key_head));
        let own = (0..WORDS).fold(0.0, |sum, i| sum + query[i][0] * key[i][0] + query[i][1] * key[i][1]);
        let score = [16, 8, 4, 2, 1].into_iter().fold(own, |sum, mask| sum + shuffle_xor(sum, mask)) * ((64 * WORDS) as f32).rsqrt();
        let higher = peak.max(score);
        let (shrink, share) = (fast::exp(peak - higher), fast::exp(score - higher));
        (peak, weight) = (higher, weight * shrink + share);
        sums = from_fn(|i| from_fn(|j| sums[i][j] * shrink + share * value[i][j]));
    }
    let parts = parts.matrix(32, 64 * WORDS + 2);
    for i in 0..2 * WORDS {
        parts.set(warp, lane * 2 * WORDS + i, sums[i / 2][i % 2]);
    }
    if lane == 0 {
        parts.set(warp, 64 * WORDS, peak);
        parts.set(warp, 64 * WORDS + 1, weight);
    }
    sync_block();
    for column in (thread_idx().x..64 * WORDS).step_by(block_dim().x) {
        let peak = (0..warps).fold(f32::MIN, |peak, warp| peak.max(parts.get(warp, 64 * WORDS)));
        let [sum, weight] = (0..warps).fold([0.0; 2], |[sum, weight], warp| {
            let share = fast::exp(parts.get(warp, 64 * WORDS) - peak);
            [sum + share * parts.get(warp, column), weight + share * parts.get(warp, 64 * WORDS + 1)]
        });
        out.set(head * 64 * WORDS + column, bf16::from_f32(sum / weight));
    }
}
