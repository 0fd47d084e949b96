//! Operations that first summarise a row, and then scale it.
//!
//! A team of threads, a power of two, takes each row. A row that fits in the team's registers is read once.

mod operations;

use core::array::from_fn;

pub use operations::{Element, Operation, RmsNorm, Softmax, Summary};
use warpsmith::device::prelude::*;

use crate::device::tiles::prefetch;

/// The lanes that exchange their summaries by shuffles: a warp, or half of a wide one.
const LANES: usize = 32;

/// The matrix, and how it is shared out.
#[derive(Clone, Copy, Pod)]
#[repr(C)]
pub struct Rows {
    pub rows: usize,
    /// In elements, of which one may hold two values.
    pub columns: usize,
    /// The logarithm of the number of threads in a team.
    pub team_bits: usize,
    /// How many elements ahead to prefetch.
    pub ahead: usize,
    /// Of the number of values in a row.
    pub recip_columns: f32,
    pub epsilon: f32,
}

/// The longest rows, in vectors, that a block has several of.
pub const SHORT: usize = 256;

/// The threads of a block of [`read_once`]. Few vectors for each are the fastest.
pub const fn threads_for(vectors: usize) -> usize {
    if vectors < 2048 { vectors / 2 } else { 1024 }
}

/// For rows of at most `VECTORS` aligned vectors of four elements.
#[kernel(
    block = threads_for(VECTORS),
    for T in [f32, f16x2, bf16x2],
    for O in [Softmax, RmsNorm],
    for VECTORS in [256, 512, 1024, 2048, 4096],
)]
pub fn read_once<T: Element, O: Operation, const VECTORS: usize>(
    input: &[T],
    weights: &[T],
    output: Global<T>,
    shape: Rows,
    warps: Shared<Summary, LANES>,
) {
    match VECTORS / threads_for(VECTORS) {
        2 => once::<T, O, VECTORS, 2>(input, weights, output, shape, *warps),
        _ => once::<T, O, VECTORS, 4>(input, weights, output, shape, *warps),
    }
}

/// The same for 8192 vectors, which fit in the registers only if they need no widening.
#[kernel(block = threads_for(8192), for O in [Softmax, RmsNorm])]
pub fn read_once_longest<O: Operation>(
    input: &[f32],
    weights: &[f32],
    output: Global<f32>,
    shape: Rows,
    warps: Shared<Summary, LANES>,
) {
    once::<f32, O, 8192, 8>(input, weights, output, shape, *warps);
}

#[inline(always)]
fn once<T: Element, O: Operation, const VECTORS: usize, const V: usize>(
    input: &[T],
    weights: &[T],
    output: Global<T>,
    shape: Rows,
    warps: SharedSlice<Summary>,
) {
    // What the compiler knows of the shape spares it arithmetic and registers.
    let team_bits = if VECTORS > SHORT { (VECTORS / V).ilog2() as usize } else { shape.team_bits % 16 };
    let shape = Rows { columns: usize::from(shape.columns as u16), team_bits, ..shape };
    let row = Row::<4, V>::new(shape);
    let vectors = row.load(input, row.start, 0, O::FILLER);
    if shape.ahead != 0 {
        let first_row = (block_idx().x * VECTORS / V) >> team_bits;
        prefetch(input, first_row * shape.columns + shape.ahead, VECTORS * 4);
    }
    // A few weights may as well arrive with the row. More would take too many registers.
    let early = (O::HAS_WEIGHTS && V <= 2).then(|| row.load(weights, 0, 0, 0.0));
    let (values, part) = prepare::<T, O, 4, V>(vectors, O::EMPTY);
    let factor = O::factor(part, row.share::<O>(part, warps), shape.recip_columns, shape.epsilon);
    let late = O::HAS_WEIGHTS.then(|| weights.vectors::<4>().part(0, row.len));
    row.write(output, 0, values, factor, |step, index| {
        early.map(|all| all[step]).or_else(|| Some(late?.get(index)))
    });
}

/// The threads of a block of the kernels that read a row twice.
pub const TWICE_THREADS: usize = 512;

/// For rows of any number of aligned vectors of four elements.
#[kernel(block = TWICE_THREADS, for T in [f32, f16x2, bf16x2], for O in [Softmax, RmsNorm])]
pub fn read_twice<T: Element, O: Operation>(
    input: &[T],
    weights: &[T],
    output: Global<T>,
    shape: Rows,
    warps: Shared<Summary, LANES>,
) {
    twice::<T, O, 4, 2>(input, weights, output, shape, *warps);
}

/// For any rows.
#[kernel(block = TWICE_THREADS, for T in [f32, f16, bf16], for O in [Softmax, RmsNorm])]
pub fn ragged<T: Element, O: Operation>(
    input: &[T],
    weights: &[T],
    output: Global<T>,
    shape: Rows,
    warps: Shared<Summary, LANES>,
) {
    twice::<T, O, 1, 8>(input, weights, output, shape, *warps);
}

#[inline(always)]
fn twice<T: Element, O: Operation, const N: usize, const V: usize>(
    input: &[T],
    weights: &[T],
    output: Global<T>,
    shape: Rows,
    warps: SharedSlice<Summary>,
) {
    let row = Row::<N, V>::new(shape);
    let chunks = (0..row.len.div_ceil(V * row.team)).map(|chunk| chunk * V * row.team);
    let mut own = O::EMPTY;
    for first in chunks.clone() {
        own = prepare::<T, O, N, V>(row.load(input, row.start, first, O::FILLER), own).1;
    }
    let whole = row.share::<O>(own, warps);
    // The end of the row is the likeliest to be in a cache still.
    for first in chunks.rev() {
        let vectors = row.load(input, row.start, first, O::FILLER);
        let weights = O::HAS_WEIGHTS.then(|| row.load(weights, 0, first, 0.0));
        let (values, part) = prepare::<T, O, N, V>(vectors, O::EMPTY);
        let factor = O::factor(part, whole, shape.recip_columns, shape.epsilon);
        row.write(output, first, values, factor, |step, _| Some(weights?[step]));
    }
}

/// The values of `V` vectors of `N` elements. An element of one value has it twice.
type Values<const N: usize, const V: usize> = [[[f32; 2]; N]; V];

#[inline(always)]
fn prepare<T: Element, O: Operation, const N: usize, const V: usize>(
    vectors: [[T; N]; V],
    so_far: Summary,
) -> (Values<N, V>, Summary) {
    let mut values = vectors.map(|vector| vector.map(|element| from_fn(|index| element.get(index))));
    let summary = O::prepare(values.as_flattened_mut(), T::VALUES, so_far);
    (values, summary)
}

/// One thread's place in its team's row, counted in vectors of `N` elements. It takes `V` of them at a time.
struct Row<const N: usize, const V: usize> {
    start: usize,
    len: usize,
    team: usize,
    member: usize,
}

impl<const N: usize, const V: usize> Row<N, V> {
    #[inline(always)]
    fn new(shape: Rows) -> Self {
        let bits = shape.team_bits as u32 % 16;
        let (row, team, vectors) = (global_idx().x >> bits, (1u32 << bits) as usize, shape.columns / N);
        // A team past the last row has an empty one, because it must still meet the others.
        let (start, len) = if row < shape.rows { (row * vectors, vectors) } else { (0, 0) };
        Self { start, len, team, member: thread_idx().x & (team - 1) }
    }

    /// This thread's vectors from the `first` on, of the row that `all` has at `start`.
    #[inline(always)]
    fn load<T: Element>(&self, all: &[T], start: usize, first: usize, filler: f32) -> [[T; N]; V] {
        let row = all.vectors::<N>().part(start, self.len);
        from_fn(|step| match first + step * self.team + self.member {
            index if index < row.len() => row.get(index),
            _ => [T::new(|_| filler); N],
        })
    }

    /// `weights` gives those of a step, which is at an index of the row.
    #[inline(always)]
    fn write<T: Element>(
        &self,
        output: Global<T>,
        first: usize,
        values: Values<N, V>,
        factor: f32,
        weights: impl Fn(usize, usize) -> Option<[T; N]>,
    ) {
        let output = output.vectors::<N>().part(self.start, self.len);
        for step in unrolled(0..V) {
            let index = first + step * self.team + self.member;
            if index < output.len() {
                let weights = weights(step, index);
                let weight = |lane: usize, half| weights.map_or(1.0, |weights| weights[lane].get(half));
                output.set(
                    index,
                    from_fn(|lane| T::new(|half| values[step][lane][half] * factor * weight(lane, half))),
                );
            }
        }
    }

    /// The summary of the whole row, from that of this thread's part. All threads of the block call this.
    #[inline(always)]
    fn share<O: Operation>(&self, own: Summary, warps: SharedSlice<Summary>) -> Summary {
        let summary = O::among(own, LANES, self.team);
        if self.team <= LANES {
            return summary;
        }
        let (warp, lane, count) = (thread_idx().x / LANES, thread_idx().x % LANES, self.team / LANES);
        if lane == 0 {
            warps.set(warp, summary);
        }
        sync_block();
        O::among(warps.get((warp ^ (lane & (count - 1))) % LANES), block_dim().x / LANES, count)
    }
}
