//! Launches the instance of a kernel that has these types and tiles.

use warpsmith::device::{bf16, f16};
use warpsmith::{ErrorKind, Pod, Queue, Result, Slice, Tensor, TensorMut};

use super::choice::Tiles;
use super::job::JobArgs;
use super::passes::{self, Sides};
use super::{general, thin, wide};

/// The two factors, with the rows of `b` as they lie in memory.
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    pub a: Tensor<'a, T>,
    pub b: Tensor<'a, T>,
    /// Whether `b` is `n` by `k`.
    pub is_transposed: bool,
}

/// The products of this type that give an `O`.
pub trait Products<O: Pod>: Pod {
    /// It takes the general tiles if the build has no others for this device.
    fn multiply(
        on: &impl Queue,
        tiles: Tiles,
        factors: Factors<Self>,
        c: TensorMut<O>,
        job: JobArgs<O>,
    ) -> Result<()>;
}

/// A type of result.
pub trait Finishes: Pod {
    fn finish(on: &impl Queue, parts: &Slice<f32>, c: TensorMut<Self>, job: JobArgs<Self>) -> Result<()>;
}

impl<O: Pod> JobArgs<'_, O> {
    fn again(&self) -> JobArgs<'_, O> {
        JobArgs { ..*self }
    }
}

macro_rules! in_general {
    ($type:ty, $out:ty, $on:ident, $factors:ident, $c:ident, $job:ident) => {
        match $factors.is_transposed {
            false => general::plain::<$type, $out>($on, $factors.a, $factors.b, $c, $job),
            true => general::transposed::<$type, $out>($on, $factors.a, $factors.b, $c, $job),
        }
    };
}

macro_rules! products {
    ($($type:ty)*) => {$(
        impl Products<f32> for $type {
            fn multiply(on: &impl Queue, _: Tiles, factors: Factors<Self>, c: TensorMut<f32>, job: JobArgs<f32>) -> Result<()> {
                in_general!($type, f32, on, factors, c, job)
            }
        }

        impl Products<$type> for $type {
            fn multiply(
                on: &impl Queue,
                tiles: Tiles,
                factors: Factors<Self>,
                mut c: TensorMut<Self>,
                job: JobArgs<Self>,
            ) -> Result<()> {
                let (Factors { a, b, is_transposed }, own, again) = (factors, c.reborrow(), job.again());
                let tuned = match (tiles, is_transposed) {
                    (Tiles::Wide([256, 256]), false) => wide::plain::<Self>(on, a, b, own, again),
                    (Tiles::Wide([256, 256]), true) => wide::transposed::<Self, 256, 256, 64>(on, a, b, own, again),
                    (Tiles::Wide([256, 128]), true) => wide::transposed::<Self, 256, 128, 64>(on, a, b, own, again),
                    (Tiles::Wide([128, 192]), true) => wide::transposed::<Self, 128, 192, 64>(on, a, b, own, again),
                    (Tiles::Wide([128, 96]), true) => wide::transposed::<Self, 128, 96, 128>(on, a, b, own, again),
                    (Tiles::Wide([128, 64]), true) => wide::transposed::<Self, 128, 64, 128>(on, a, b, own, again),
                    (Tiles::Thin(16), true) => thin::swapped::<Self, 16, 256>(on, b, a, own.transposed(), again),
                    (Tiles::Thin(32), true) => thin::swapped::<Self, 32, 256>(on, b, a, own.transposed(), again),
                    (Tiles::Thin(64), true) => thin::swapped::<Self, 64, 128>(on, b, a, own.transposed(), again),
                    _ => return in_general!($type, $type, on, factors, c, job),
                };
                match tuned {
                    Err(error) if error.kind() == ErrorKind::NoImage => in_general!($type, $type, on, factors, c, job),
                    outcome => outcome,
                }
            }
        }
    )*};
}

products!(f16 bf16);

macro_rules! finishes {
    ($($type:ty)*) => {$(
        impl Finishes for $type {
            fn finish(on: &impl Queue, parts: &Slice<f32>, c: TensorMut<Self>, job: JobArgs<Self>) -> Result<()> {
                let sides @ Sides { shape: [batches, matrices, rows, columns], .. } =
                    Sides { shape: c.shape(), strides: c.strides() };
                let launch = warpsmith::Launch::over([columns, (batches * matrices * rows).min(65535)]).threads([256, 1]);
                passes::finish::<Self>(on, launch, parts, c.into_elements(), sides, job.bias, [job.alpha, job.beta])
            }
        }
    )*};
}

finishes!(f16 bf16 f32);
