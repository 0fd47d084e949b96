//! The inner loops of [`matvec`](crate::matvec), for kernels that change its input or its results on the way.
//!
//! A block multiplies a few rows of the [`Weights`] by one [`Row`]. Its threads share out the columns, so each has a part
//! of every sum, and [`total`] adds those parts. The block is one row of a multiple of 32 threads.
//!
//! Declare that block and `min_blocks` on the kernel. Otherwise ptxas saves registers by moving each load down to its use,
//! and a thread waits for one after the other. 64 or 128 threads suit a GPU, and the CPU is faster with fewer.

mod decode;
mod fixed_point;
mod total;

use core::array::from_fn;

pub use total::{Totals, scratch_len, total};
use warpsmith::device::prelude::*;

use self::decode::{float_values, integer_values};
use self::fixed_point::FixedPoint;

/// The types of rows, of scales and of 16-bit weights: `f16` and `bf16`.
pub trait Paired: Float + Pod {
    /// The two values that a word of memory holds.
    fn widen(word: u32) -> [f32; 2];
}

impl Paired for f16 {
    #[inline(always)]
    fn widen(word: u32) -> [f32; 2] {
        f16x2::from_bits(word).to_f32()
    }
}

impl Paired for bf16 {
    #[inline(always)]
    fn widen(word: u32) -> [f32; 2] {
        [word << 16, word & 0xffff_0000].map(f32::from_bits)
    }
}

/// The row that the weights multiply. A slice is one, and a type of your own can compute the values as they are read.
pub trait Row {
    /// The `2 * PAIRS` values from column `2 * PAIRS * index` on. The threads of a block together read each column once.
    fn read<const PAIRS: usize>(&mut self, index: usize) -> [[f32; 2]; PAIRS];
}

/// The slice must start at a multiple of 16 bytes, and have an even length.
impl<T: Paired> Row for &[T] {
    #[inline(always)]
    fn read<const PAIRS: usize>(&mut self, index: usize) -> [[f32; 2]; PAIRS] {
        self.cast::<u32>().vectors::<PAIRS>().get(index).map(T::widen)
    }
}

/// A kernel parameter: a row-major matrix of `T`, or of integers with scales as [`Quantized`](crate::Quantized) has them.
#[derive(Parameter)]
pub struct Weights<'a, T: Pod> {
    /// Each row starts at a multiple of 16 bytes.
    pub bytes: &'a [u8],
    /// One for each group of integers. Weights of 16 bits have none.
    pub scales: &'a [T],
    /// The number of rows.
    pub rows: usize,
    /// The number of weights in a row.
    pub columns: usize,
    /// The number of weights that share a scale: 32, 64 or 128.
    pub group: usize,
}

impl<T: Paired> Weights<'_, T> {
    /// This thread's parts of the products of `input` and the `rows` of the matrix, whose weights have 16, 8 or 4 `BITS`.
    ///
    /// # Panics
    ///
    /// If a row is out of bounds, `input` is too short, or the fields do not describe such a matrix.
    #[inline(always)]
    pub fn multiply<const BITS: usize, const ROWS: usize>(
        &self,
        rows: [usize; ROWS],
        input: &mut impl Row,
    ) -> [f32; ROWS] {
        const { assert!(matches!(BITS, 16 | 8 | 4), "weights have 16, 8 or 4 bits") };
        if has_arch!("sm_70") {
            self.multiply_vectors::<BITS, ROWS>(rows, input)
        } else {
            self.multiply_words::<BITS, ROWS>(rows, input)
        }
    }

    /// Each thread takes 16 bytes of a row at a time, which NVIDIA's GPUs need for their memory's full speed.
    #[inline(always)]
    pub(crate) fn multiply_vectors<const BITS: usize, const ROWS: usize>(
        &self,
        rows: [usize; ROWS],
        input: &mut impl Row,
    ) -> [f32; ROWS] {
        let (run, mut sums) = (128 / BITS, [0.0; ROWS]);
        let vectors = self.bytes.cast::<u32>().vectors::<4>().matrix(self.rows, self.columns / run);
        let mut index = thread_idx().x;
        while index < vectors.columns() {
            let loaded = rows.map(|row| vectors.get(row, index));
            let scales = self.scales_at::<BITS, ROWS>(rows, index * run);
            if BITS == 16 {
                let x = input.read::<4>(index);
                for i in unrolled(0..ROWS) {
                    sums[i] = dot(loaded[i].map(T::widen), x, sums[i]);
                }
            } else if BITS == 8 {
                let x = FixedPoint::<4>::in_order(input.read::<8>(index));
                for i in unrolled(0..ROWS) {
                    sums[i] = x.dot(loaded[i]).mul_add(scales[i], sums[i]);
                }
            } else {
                let x = FixedPoint::<8>::even_then_odd(input.read::<16>(index));
                for i in unrolled(0..ROWS) {
                    sums[i] = x.dot(integer_values(loaded[i])).mul_add(scales[i], sums[i]);
                }
            }
            index += block_dim().x;
        }
        sums
    }

    /// Each thread takes one word of a row at a time, so that a warp's words are one vector on the CPU.
    #[inline(always)]
    fn multiply_words<const BITS: usize, const ROWS: usize>(
        &self,
        rows: [usize; ROWS],
        input: &mut impl Row,
    ) -> [f32; ROWS] {
        let (run, mut sums, mut first) = (32 / BITS, [0.0; ROWS], 0);
        let words = self.bytes.cast::<u32>().matrix(self.rows, self.columns / run);
        // All threads take the same turns, which lets the CPU see that their indices are neighbours.
        while first < words.columns() {
            let index = first + thread_idx().x;
            if index < words.columns() {
                let loaded = rows.map(|row| words.get(row, index));
                let scales = self.scales_at::<BITS, ROWS>(rows, index * run);
                sums = if BITS == 16 {
                    let x = input.read::<1>(index);
                    from_fn(|i| dot([T::widen(loaded[i])], x, sums[i]))
                } else if BITS == 8 {
                    let x = input.read::<2>(index);
                    from_fn(|i| multiply_add(dot(float_values(loaded[i]), x, 0.0), scales[i], sums[i]))
                } else {
                    let x = input.read::<4>(index);
                    from_fn(|i| multiply_add(dot(float_values(loaded[i]), x, 0.0), scales[i], sums[i]))
                };
            }
            first += block_dim().x;
        }
        sums
    }

    #[inline(always)]
    fn scales_at<const BITS: usize, const ROWS: usize>(
        &self,
        rows: [usize; ROWS],
        column: usize,
    ) -> [f32; ROWS] {
        if BITS == 16 {
            return [1.0; ROWS];
        }
        // For 32, 64 and 128 this is the logarithm.
        let shift = 5 + (self.group / 64) % 4;
        let scales = self.scales.matrix(self.rows, self.columns >> shift);
        rows.map(|row| scales.get(row, column >> shift).to_f32())
    }
}

#[inline(always)]
fn dot<const PAIRS: usize>(a: [[f32; 2]; PAIRS], b: [[f32; 2]; PAIRS], sum: f32) -> f32 {
    (0..PAIRS).fold(sum, |sum, i| multiply_add(a[i][1], b[i][1], multiply_add(a[i][0], b[i][0], sum)))
}

/// `mul_add` is a call into the C library on a CPU that the build does not know to have the instruction.
#[inline(always)]
fn multiply_add(a: f32, b: f32, sum: f32) -> f32 {
    if has_arch!("sm_70") { a.mul_add(b, sum) } else { a * b + sum }
}
