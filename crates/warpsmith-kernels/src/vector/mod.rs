//! Products of a matrix of weights and one row, or very few.

pub mod kernels;

use warpsmith::device::{bf16, f16};
use warpsmith::{Launch, Queue, Result, Slice};

use crate::Quantized;
use crate::arguments::check_matrix;
use crate::dots::{Paired, WeightsArgs};
use crate::tuning::is_aligned;

/// The types that [`matvec`], [`matvec_quantized`] and [`quantize`] take: `f16` and `bf16`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait VectorElement: Paired + Kernels {}

/// Sets `output` to the product of `input` and the transpose of `weights`. They are row-major: `input` is `m` by `k`,
/// `weights` is `n` by `k`, and `output` is `m` by `n`.
///
/// It is made for an `m` of 1, where the time is that of reading the weights. Each further row reads them again, mostly
/// from the cache. Products are summed in `f32` and rounded once, and equal calls on one device give equal bits.
///
/// # Errors
///
/// Unless each matrix has exactly the elements of its shape.
pub fn matvec<T: VectorElement>(
    on: &impl Queue,
    input: &Slice<T>,
    weights: &Slice<T>,
    output: &mut Slice<T>,
    [m, n, k]: [usize; 3],
) -> Result<()> {
    check_matrix("matvec", "input", input.len(), [m, k])?;
    check_matrix("matvec", "weights", weights.len(), [n, k])?;
    check_matrix("matvec", "output", output.len(), [m, n])?;
    if !(k.is_multiple_of(8) && is_aligned(input, 16) && is_aligned(weights, 16)) {
        return T::ragged(on, weights, input, output, [n, k]);
    }
    let (bytes, scales) = (&*weights.cast()?, &*weights.slice(..0));
    T::multiply(on, 16, WeightsArgs { bytes, scales, rows: n, columns: k, group: 0 }, input, output, m)
}

/// Like [`matvec`], for weights of 8 or 4 bits. `input` and `output` have `m` rows.
///
/// An NVIDIA GPU first rounds the input to 16-bit integers, in runs of up to 32 values with a scale of their own. That
/// moves no value by more than about 2⁻¹⁵ of the largest in its run.
///
/// # Errors
///
/// Unless `weights` is as [`Quantized`] describes, and the other matrices have exactly the elements of their shapes.
pub fn matvec_quantized<T: VectorElement>(
    on: &impl Queue,
    input: &Slice<T>,
    weights: Quantized<T>,
    output: &mut Slice<T>,
    m: usize,
) -> Result<()> {
    let [n, k] = weights.shape;
    weights.check("matvec_quantized")?;
    check_matrix("matvec_quantized", "input", input.len(), [m, k])?;
    check_matrix("matvec_quantized", "output", output.len(), [m, n])?;
    if is_aligned(input, 16) {
        return T::multiply(on, weights.bits, weights.into(), input, output, m);
    }
    let mut aligned = on.allocate(input.len())?;
    on.copy(input, &mut aligned)?;
    T::multiply(on, weights.bits, weights.into(), &aligned, output, m)
}

/// Rounds the row-major `weights` to integers of 8 or 4 `bits`, writes them to `bytes` and `scales`, and returns the
/// matrix that those hold.
///
/// In each group the weight of the largest magnitude becomes the most negative integer, so a scale may be negative. Every
/// other weight becomes the nearest integer that there is. A group with an infinity or a NaN gets such a scale.
///
/// # Errors
///
/// Unless `weights` has exactly the elements of `shape`, and the other arguments are as [`Quantized`] describes.
pub fn quantize<'a, T: VectorElement>(
    on: &impl Queue,
    weights: &Slice<T>,
    bytes: &'a mut Slice<u8>,
    scales: &'a mut Slice<T>,
    bits: usize,
    group: usize,
    shape: [usize; 2],
) -> Result<Quantized<'a, T>> {
    Quantized { bytes, scales, bits, group, shape }.check("quantize")?;
    check_matrix("quantize", "weights", weights.len(), shape)?;
    if !weights.is_empty() {
        T::quantize(on, weights, &mut bytes.cast_mut()?, scales, bits as u32, group)?;
    }
    Ok(Quantized { bytes, scales, bits, group, shape })
}

trait Kernels: Paired {
    fn multiply(
        on: &impl Queue,
        bits: usize,
        weights: WeightsArgs<Self>,
        input: &Slice<Self>,
        output: &mut Slice<Self>,
        m: usize,
    ) -> Result<()>;

    fn ragged(
        on: &impl Queue,
        weights: &Slice<Self>,
        input: &Slice<Self>,
        output: &mut Slice<Self>,
        shape: [usize; 2],
    ) -> Result<()>;

    fn quantize(
        on: &impl Queue,
        weights: &Slice<Self>,
        words: &mut Slice<u32>,
        scales: &mut Slice<Self>,
        bits: u32,
        group: usize,
    ) -> Result<()>;
}

macro_rules! elements {
    ($($type:ident),*) => {$(
        impl VectorElement for $type {}

        impl Kernels for $type {
            fn multiply(
                on: &impl Queue,
                bits: usize,
                weights: WeightsArgs<Self>,
                input: &Slice<Self>,
                output: &mut Slice<Self>,
                m: usize,
            ) -> Result<()> {
                let launch = Launch::blocks(weights.rows.div_ceil(kernels::ROWS) * m);
                match bits {
                    // For such light work, the CPU would spend half its time on the sums of further warps.
                    16 if !on.backend().is_gpu() => {
                        kernels::product::<Self, 16, 32>(on, launch, weights, input, output, m)
                    }
                    16 => kernels::product::<Self, 16, 128>(on, launch, weights, input, output, m),
                    8 => kernels::product::<Self, 8, 128>(on, launch, weights, input, output, m),
                    _ => kernels::product::<Self, 4, 64>(on, launch, weights, input, output, m),
                }
            }

            fn ragged(
                on: &impl Queue,
                weights: &Slice<Self>,
                input: &Slice<Self>,
                output: &mut Slice<Self>,
                shape: [usize; 2],
            ) -> Result<()> {
                kernels::ragged::<Self>(on, Launch::blocks(output.len()), weights, input, output, shape)
            }

            fn quantize(
                on: &impl Queue,
                weights: &Slice<Self>,
                words: &mut Slice<u32>,
                scales: &mut Slice<Self>,
                bits: u32,
                group: usize,
            ) -> Result<()> {
                let launch = Launch::over(weights.len() / kernels::RUN);
                kernels::quantize::<Self>(on, launch, weights, words, scales, bits, group)
            }
        }
    )*};
}
elements!(f16, bf16);
