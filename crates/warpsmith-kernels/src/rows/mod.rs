//! Softmax and RMS norm, on each row of a matrix.

mod kernels;
mod path;

use kernels::{RmsNorm, Softmax};
use path::Path;
use warpsmith::device::{Float, bf16, bf16x2, f16, f16x2};
use warpsmith::{Launch, Queue, Result, Slice};

use crate::arguments::{check_len, check_matrix, refuse};
use crate::tuning::{is_aligned, prefetch_distance};

/// The types that [`softmax`] and [`rms_norm`] take: `f32`, `f16` and `bf16`. They compute in `f32`, and round once.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait RowElement: Float + Sealed {}

trait Sealed: Kernels<Softmax> + Kernels<RmsNorm> {}

/// Sets each row of `output` to `exp(x) / sum(exp(x))` of that of `input`. Both are row-major, `rows` by `columns`.
///
/// Minus infinity masks an element. A row with NaN or infinity, or with nothing but minus infinity, becomes NaN.
///
/// # Errors
///
/// Unless each matrix has exactly the elements of its shape.
pub fn softmax<T: RowElement>(
    on: &impl Queue,
    input: &Slice<T>,
    output: &mut Slice<T>,
    shape: [usize; 2],
) -> Result<()> {
    run::<T, Softmax>("softmax", on, Job { input, weights: input, output, shape, epsilon: 0.0 })
}

/// Sets each row of `output` to `x / sqrt(mean(x²) + epsilon) * weights` of that of `input`. Both are row-major, `rows`
/// by `columns`, and `weights` is one row.
///
/// # Errors
///
/// Unless each argument has exactly the elements of its shape, and `epsilon` is finite and not negative.
pub fn rms_norm<T: RowElement>(
    on: &impl Queue,
    input: &Slice<T>,
    weights: &Slice<T>,
    output: &mut Slice<T>,
    shape: [usize; 2],
    epsilon: f32,
) -> Result<()> {
    check_len("rms_norm", "weights", weights.len(), shape[1])?;
    if !(0.0..f32::INFINITY).contains(&epsilon) {
        return Err(refuse(
            "rms_norm",
            format!("`epsilon` is {epsilon}, but must be finite and not negative"),
        ));
    }
    run::<T, RmsNorm>("rms_norm", on, Job { input, weights, output, shape, epsilon })
}

struct Job<'a, T> {
    input: &'a Slice<T>,
    weights: &'a Slice<T>,
    output: &'a mut Slice<T>,
    shape: [usize; 2],
    epsilon: f32,
}

fn run<T: Kernels<O>, O>(routine: &str, on: &impl Queue, job: Job<T>) -> Result<()> {
    check_matrix(routine, "input", job.input.len(), job.shape)?;
    check_matrix(routine, "output", job.output.len(), job.shape)?;
    if job.input.is_empty() {
        return Ok(());
    }
    let [rows, columns] = job.shape;
    let are_aligned = [job.input, job.weights, job.output].iter().all(|slice| is_aligned(slice, 16));
    let (path, team) = Path::choose(columns, size_of::<T>(), are_aligned);
    let shape = kernels::Rows {
        rows,
        columns: if path == Path::Ragged { columns } else { columns * size_of::<T>() / 4 },
        team_bits: team.ilog2() as usize,
        ahead: prefetch_distance::<u32>(on, if matches!(path, Path::Once(4096..)) { 6 } else { 4 }),
        recip_columns: (columns as f32).recip(),
        epsilon: job.epsilon,
    };
    T::launch(on, path, Launch::over(rows * team), job, shape)
}

trait Kernels<O>: Sized {
    fn launch(
        on: &impl Queue,
        path: Path,
        launch: Launch,
        job: Job<Self>,
        shape: kernels::Rows,
    ) -> Result<()>;
}

macro_rules! elements {
    ($($type:ident in $word:ident),*) => {$(
        impl RowElement for $type {}
        impl Sealed for $type {}
        elements!($type in $word for Softmax);
        elements!($type in $word for RmsNorm);
    )*};
    ($type:ident in $word:ident for $operation:ident) => {
        impl Kernels<$operation> for $type {
            fn launch(on: &impl Queue, path: Path, launch: Launch, job: Job<Self>, shape: kernels::Rows) -> Result<()> {
                let Job { input, weights, output, .. } = job;
                let kernel = match path {
                    Path::Ragged => return kernels::ragged::<_, $operation>(on, launch, input, weights, output, shape),
                    Path::Twice => kernels::read_twice::<$word, $operation>,
                    Path::Once(256) => kernels::read_once::<$word, $operation, 256>,
                    Path::Once(512) => kernels::read_once::<$word, $operation, 512>,
                    Path::Once(1024) => kernels::read_once::<$word, $operation, 1024>,
                    Path::Once(2048) => kernels::read_once::<$word, $operation, 2048>,
                    Path::Once(4096) => kernels::read_once::<$word, $operation, 4096>,
                    Path::Once(_) => {
                        let (input, weights, mut output) = (input.cast()?, weights.cast()?, output.cast_mut()?);
                        return kernels::read_once_longest::<$operation>(on, launch, &input, &weights, &mut output, shape);
                    }
                };
                kernel(on, launch, &input.cast()?, &weights.cast()?, &mut output.cast_mut()?, shape)
            }
        }
    };
}
elements!(f32 in f32, f16 in f16x2, bf16 in bf16x2);
