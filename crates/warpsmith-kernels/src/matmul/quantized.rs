//! Products of quantised weights and many rows.

use warpsmith::device::{bf16, f16};
use warpsmith::{Queue, Result, Slice, Tensor, TensorMut};

use super::choice::Problem;
use super::instances::Finishes;
use super::job::JobArgs;
use super::packing::Packed;
use super::{in_parts, integers};
use crate::Quantized;
use crate::arguments::check_matrix;

/// The types that [`matmul_quantized`] takes: `f16` and `bf16`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait QuantizedElement: Kernels {}

pub(crate) trait Kernels: Finishes {
    fn multiply(
        on: &impl Queue,
        input: Tensor<Self>,
        weights: Quantized<Self>,
        c: TensorMut<f32>,
        job: JobArgs<f32>,
    ) -> Result<()>;
}

macro_rules! elements {
    ($($type:ty)*) => {$(
        impl QuantizedElement for $type {}

        impl Kernels for $type {
            fn multiply(
                on: &impl Queue,
                input: Tensor<Self>,
                Quantized { bytes, scales, bits, group, shape: [n, k] }: Quantized<Self>,
                c: TensorMut<f32>,
                job: JobArgs<f32>,
            ) -> Result<()> {
                let (c, groups, shape) = (c.transposed(), [(k / group) as u32, group.ilog2()], [n, k / 2]);
                match bits {
                    8 => integers::swapped::<Self, u16, 64, 128>(on, Tensor::new(&*bytes.cast()?, shape)?, input, c, scales, groups, job),
                    _ => integers::swapped::<Self, u8, 128, 256>(on, Tensor::new(bytes, shape)?, input, c, scales, groups, job),
                }
            }
        }
    )*};
}

elements!(f16 bf16);

/// Like [`matvec_quantized`](crate::matvec_quantized), on the tensor cores. It is the faster one from a few rows on.
///
/// Each weight is first rounded to `T`. Products are summed in `f32`, in a scratch buffer with the shape of `output`.
///
/// # Errors
///
/// Unless `weights` is as [`Quantized`] describes, and the other matrices have exactly the elements of their shapes.
pub fn matmul_quantized<T: QuantizedElement>(
    on: &impl Queue,
    input: &Slice<T>,
    weights: Quantized<T>,
    output: &mut Slice<T>,
    m: usize,
) -> Result<()> {
    let [n, k] = weights.shape;
    weights.check("matmul_quantized")?;
    check_matrix("matmul_quantized", "input", input.len(), [m, k])?;
    check_matrix("matmul_quantized", "output", output.len(), [m, n])?;
    if output.is_empty() || k == 0 {
        return on.fill(output, T::zeroed());
    }
    let (input, c) = (Tensor::new(input, [m, k])?, TensorMut::new(output, [m, n])?);
    let (packed, splits) =
        (Packed::of(on, input)?, Problem::new(on.backend().device(), c.shape(), k).splits([64, 128]));
    let job = JobArgs { bias: None, ends: None, alpha: 1.0, beta: 0.0, share: k as u32, stride: 0 };
    in_parts(on, splits, c, job, |parts, job| T::multiply(on, packed.or(input)?, weights, parts, job))
}
