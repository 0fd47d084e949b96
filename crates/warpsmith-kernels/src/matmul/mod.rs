//! Products of tensors of 16-bit floats, on tiles.

mod choice;
mod float8;
mod general;
mod instances;
mod integers;
mod job;
mod packing;
mod passes;
mod quantized;
mod scaled;
#[cfg(test)]
pub(crate) mod tests;
mod thin;
mod wide;

use choice::{Problem, Tiles};
use instances::{Factors, Finishes, Products};
use job::JobArgs;
use packing::Packed;
pub use quantized::{QuantizedElement, matmul_quantized};
pub use scaled::{ScaledOutput, Scales, matmul_scaled};
use warpsmith::device::{bf16, f16};
use warpsmith::{GpuBackend, Kernel, KernelHandle, Pod, Queue, Result, Slice, Tensor, TensorMut};

use crate::arguments::{check_len, refuse};

/// The depth of each part of a split is a multiple of this, as are the steps of all kernels.
const LONGEST_STEP: usize = 256;

/// A type that [`matmul`] multiplies to give an `O`. Both `f16` and `bf16` give their own type or `f32`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait MatmulElement<O: Pod>: Sealed<O> {}

pub(crate) trait Sealed<O: Pod>: Pod {
    fn run(
        on: &impl Queue,
        plan: (Tiles, usize),
        factors: Factors<Self>,
        c: TensorMut<O>,
        job: JobArgs<O>,
    ) -> Result<()>;
}

impl<T: Products<O> + Products<f32>, O: Finishes> Sealed<O> for T {
    fn run(
        on: &impl Queue,
        (tiles, splits): (Tiles, usize),
        factors: Factors<T>,
        c: TensorMut<O>,
        job: JobArgs<O>,
    ) -> Result<()> {
        match splits {
            1 => T::multiply(on, tiles, factors, c, job),
            _ => in_parts(on, splits, c, job, |parts, job| T::multiply(on, tiles, factors, parts, job)),
        }
    }
}

impl MatmulElement<f16> for f16 {}
impl MatmulElement<f32> for f16 {}
impl MatmulElement<bf16> for bf16 {}
impl MatmulElement<f32> for bf16 {}

/// What [`matmul`] does besides multiplying. The default is the plain product.
pub struct MatmulOptions<'a, O> {
    /// The factor of the product.
    pub alpha: f32,
    /// The factor of what the result held before. With 0 that is not read, so it may be NaN.
    pub beta: f32,
    /// One number for each column of the result, which is added to it.
    pub bias: Option<&'a Slice<O>>,
    /// The rows of `a` and of the result at which groups end, in ascending order. Each group takes its own matrix of `b`,
    /// as the tokens of an expert do. Rows after the last group are left as they are.
    pub group_ends: Option<&'a Slice<u32>>,
    /// The number of parts into which the depth is split, each of which other multiprocessors sum. `None` lets the sizes and
    /// the device decide. A product with several batches or with groups cannot be split.
    pub splits: Option<usize>,
}

impl<O> Default for MatmulOptions<'_, O> {
    fn default() -> Self {
        Self { alpha: 1.0, beta: 0.0, bias: None, group_ends: None, splits: None }
    }
}

/// Sets `c` to `alpha * a * b + bias + beta * c`, for each of its matrices.
///
/// `a` is `m` by `k`, `b` is `k` by `n`, and `c` is `m` by `n`. For the weights of a linear layer, which are `n` by `k`, pass
/// `weights.transposed()`. A factor with one batch or one matrix serves for all those of `c`. Products are summed in `f32`
/// and rounded once, and equal calls on one device give equal bits.
///
/// On a GPU, a factor whose rows do not consist of aligned vectors of 16 bytes is first copied, which takes time and memory.
///
/// ```
/// # use warpsmith::{Tensor, TensorMut, device::bf16};
/// # use warpsmith_kernels::{MatmulOptions, matmul};
/// # let gpu = warpsmith::GpuBackend::new(warpsmith_kernels::MODULES)?;
/// let (x, weights) = (gpu.upload(&[bf16::ONE; 2 * 8])?, gpu.upload(&[bf16::ONE; 3 * 8])?);
/// let (bias, mut y) = (gpu.upload(&[0.0f32, 1.0, 2.0])?, gpu.zeros(2 * 3)?);
/// let (x, weights) = (Tensor::new(&x, [2, 8])?, Tensor::new(&weights, [3, 8])?);
/// let options = MatmulOptions { bias: Some(&bias), ..Default::default() };
/// matmul(&gpu, x, weights.transposed(), TensorMut::new(&mut y, [2, 3])?, options)?;
/// assert_eq!(y.to_vec()?, [8.0, 9.0, 10.0, 8.0, 9.0, 10.0]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes and the options do not fit together.
pub fn matmul<T: MatmulElement<O>, O: Pod>(
    on: &impl Queue,
    a: Tensor<T>,
    b: Tensor<T>,
    c: TensorMut<O>,
    options: MatmulOptions<O>,
) -> Result<()> {
    run(on, a, b, c, options, None)
}

/// Fails unless the build has the kernels that make [`matmul`] fast on Hopper.
pub(crate) fn load_for_hopper(gpu: &GpuBackend) -> Result<KernelHandle> {
    wide::plain::<bf16>::load(gpu)
}

/// A test may name the tiles.
fn run<T: Sealed<O>, O: Pod>(
    on: &impl Queue,
    a: Tensor<T>,
    b: Tensor<T>,
    c: TensorMut<O>,
    options: MatmulOptions<O>,
    tiles: Option<Tiles>,
) -> Result<()> {
    check([a.shape(), b.shape(), c.shape()], &options)?;
    let (MatmulOptions { alpha, beta, bias, group_ends: ends, splits }, k) = (options, a.shape()[3]);
    if c.shape().contains(&0) {
        return Ok(());
    }
    let is_transposed = b.strides()[3] != 1;
    let b = if is_transposed { b.transposed() } else { b };
    let (packed_a, packed_b) = (Packed::of(on, a)?, Packed::of(on, b)?);
    let factors = Factors { a: packed_a.or(a)?, b: packed_b.or(b)?, is_transposed };

    let (plain, has_groups) = (Problem::new(on.backend().device(), c.shape(), k), ends.is_some());
    let (best, usual) = Problem {
        is_transposed,
        has_groups,
        can_split: plain.can_split && !has_groups && splits.is_none(),
        ..plain
    }
    .best();
    let job = JobArgs { bias, ends, alpha, beta, share: k as u32, stride: 0 };
    T::run(on, (tiles.unwrap_or(best), splits.unwrap_or(usual)), factors, c, job)
}

/// Has `multiply` leave the sums of up to `splits` parts of the depth in `f32`, and then adds those up into `c`.
fn in_parts<O: Finishes>(
    on: &impl Queue,
    splits: usize,
    c: TensorMut<O>,
    job: JobArgs<O>,
    multiply: impl FnOnce(TensorMut<f32>, JobArgs<f32>) -> Result<()>,
) -> Result<()> {
    let (k, [_, matrices, m, n]) = ((job.share as usize).max(1), c.shape());
    let share = k.div_ceil(splits).next_multiple_of(LONGEST_STEP);
    let shape = [k.div_ceil(share), matrices, m, n];
    let mut parts = on.allocate(shape.into_iter().fold(1, usize::saturating_mul))?;
    let plain =
        JobArgs { bias: None, ends: None, alpha: 1.0, beta: 0.0, share: share as u32, stride: share as u32 };
    multiply(TensorMut::new(&mut parts, shape)?, plain)?;
    O::finish(on, &parts, c, job)
}

fn check<O>([a, b, c]: [[usize; 4]; 3], options: &MatmulOptions<O>) -> Result<()> {
    let groups = options.group_ends.map(|ends| ends.len());
    let serves = |own: [usize; 4], at: usize| own[at] == 1 || own[at] == c[at];
    let why = if a[3] != b[2] || [a[2], b[3]] != [c[2], c[3]] {
        format!(
            "`a` is {} by {} and `b` is {} by {}, which cannot make a `c` of {} by {}",
            a[2], a[3], b[2], b[3], c[2], c[3]
        )
    } else if !(serves(a, 0) && serves(a, 1) && serves(b, 0) && (serves(b, 1) || groups.is_some())) {
        format!(
            "the shapes are {a:?}, {b:?} and {c:?}, but a factor has either one batch and matrix or as many as `c`"
        )
    } else if let Some(groups) = groups.filter(|groups| *groups != b[1] || c[1] != 1) {
        format!(
            "there are {groups} groups, so `b` must have {groups} matrices and `c` one, but they have {} and {}",
            b[1], c[1]
        )
    } else if options.splits == Some(0) {
        "`splits` is 0, but must be at least 1".into()
    } else if options.splits > Some(1) && (c[0] > 1 || groups.is_some()) {
        "a product with several batches or with groups cannot be split. Leave `splits` at `None`".into()
    } else {
        return options.bias.map_or(Ok(()), |bias| check_len("matmul", "bias", bias.len(), c[3]));
    };
    Err(refuse("matmul", why))
}
