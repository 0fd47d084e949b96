//! Products of 8-bit floats, which have scales.

use warpsmith::device::{bf16, f16};
use warpsmith::{ErrorKind, F8E4M3, Pod, Queue, Result, Slice, Tensor, TensorMut};

use super::choice::Problem;
use super::float8::{self, BLOCK, ScalingArgs};
use super::packing::Packed;
use crate::arguments::{check_len, refuse};

/// The numbers by which the elements of both factors of [`matmul_scaled`] are multiplied.
#[derive(Clone, Copy)]
pub enum Scales<'a> {
    /// Each factor has one scale in all, or one for each of its rows.
    Rows {
        /// 1 or `m` numbers.
        a: &'a Slice<f32>,
        /// 1 or `n` numbers.
        weights: &'a Slice<f32>,
    },
    /// Each factor has a row-major matrix of scales. A block at the edge may be smaller.
    Blocks {
        /// One for each 128 neighbours in a row.
        a: &'a Slice<f32>,
        /// One for each block of 128 by 128.
        weights: &'a Slice<f32>,
    },
}

/// A type of result of [`matmul_scaled`]: `f16`, `bf16` or `f32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait ScaledOutput: Kernels {}

pub(crate) trait Kernels: Pod {
    fn multiply(
        on: &impl Queue,
        is_wide: bool,
        factors: [Tensor<F8E4M3>; 2],
        c: TensorMut<Self>,
        scaling: ScalingArgs,
        has_blocks: bool,
    ) -> Result<()>;
}

impl ScaledOutput for f32 {}

impl Kernels for f32 {
    fn multiply(
        on: &impl Queue,
        _: bool,
        [a, b]: [Tensor<F8E4M3>; 2],
        c: TensorMut<f32>,
        scaling: ScalingArgs,
        has_blocks: bool,
    ) -> Result<()> {
        float8::general::<f32>(on, a, b, c, scaling, has_blocks)
    }
}

macro_rules! outputs {
    ($($type:ty)*) => {$(
        impl ScaledOutput for $type {}

        impl Kernels for $type {
            fn multiply(
                on: &impl Queue,
                is_wide: bool,
                [a, b]: [Tensor<F8E4M3>; 2],
                mut c: TensorMut<Self>,
                scaling: ScalingArgs,
                has_blocks: bool,
            ) -> Result<()> {
                let wide = if has_blocks { float8::wide::<Self, true> } else { float8::wide::<Self, false> };
                match is_wide.then(|| wide(on, a, b, c.reborrow(), ScalingArgs { ..scaling })) {
                    Some(Err(error)) if error.kind() != ErrorKind::NoImage => Err(error),
                    Some(Ok(())) => Ok(()),
                    _ => float8::general::<Self>(on, a, b, c, scaling, has_blocks),
                }
            }
        }
    )*};
}

outputs!(f16 bf16);

/// Sets the matrix `c` to the product of `a`, which is `m` by `k`, and the transpose of `weights`, which is `n` by `k`.
///
/// Hopper keeps about 14 bits of each sum over 128 of the depth. Those sums are scaled and added in `f32`.
///
/// # Errors
///
/// If the shapes and the scales do not fit together.
pub fn matmul_scaled<O: ScaledOutput>(
    on: &impl Queue,
    a: Tensor<F8E4M3>,
    weights: Tensor<F8E4M3>,
    c: TensorMut<O>,
    scales: Scales,
) -> Result<()> {
    let problem = Problem::new(on.backend().device(), c.shape(), a.shape()[3]);
    run(on, problem.prefers_wide(), [a, weights], c, scales)
}

pub(super) fn run<O: Kernels>(
    on: &impl Queue,
    is_wide: bool,
    [a, b]: [Tensor<F8E4M3>; 2],
    c: TensorMut<O>,
    scales: Scales,
) -> Result<()> {
    const NAME: &str = "matmul_scaled";
    let ([.., m, n], k) = (c.shape(), a.shape()[3]);
    if [a.shape(), b.shape(), c.shape()] != [[1, 1, m, k], [1, 1, n, k], [1, 1, m, n]] {
        let (a, b, c) = (a.shape(), b.shape(), c.shape());
        let why = format!(
            "the shapes are {a:?}, {b:?} and {c:?}, but must be single matrices of m by k, n by k and m by n"
        );
        return Err(refuse(NAME, why));
    }
    let (Scales::Rows { a: of_a, weights: of_b } | Scales::Blocks { a: of_a, weights: of_b }) = scales;
    let (has_blocks, steps) = (matches!(scales, Scales::Blocks { .. }), k.div_ceil(BLOCK));
    for (name, given, rows, blocks) in
        [("a", of_a.len(), m, m), ("weights", of_b.len(), n, n.div_ceil(BLOCK))]
    {
        let wanted = if has_blocks {
            blocks * steps
        } else if given == 1 {
            1
        } else {
            rows
        };
        check_len(NAME, &format!("scales.{name}"), given, wanted)?;
    }
    // Without depth there are no blocks, and the kernel needs some scale to give its zeros.
    let zero = (k == 0).then(|| on.zeros(1)).transpose()?;
    let [of_a, of_b] = [of_a, of_b].map(|own| zero.as_deref().unwrap_or(own));
    let (packed_a, packed_b) = (Packed::of(on, a)?, Packed::of(on, b)?);
    O::multiply(on, is_wide, [packed_a.or(a)?, packed_b.or(b)?], c, ScalingArgs { of_a, of_b }, has_blocks)
}
