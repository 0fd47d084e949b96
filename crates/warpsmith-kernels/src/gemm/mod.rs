//! Products of matrices.

mod ampere;
mod launch;
mod order;
mod path;
mod portable;
mod single;
#[cfg(test)]
mod tests;

use launch::{Kernels, Product};
use path::{Gpu, Path};
use warpsmith::device::{Float, bf16, f16};
use warpsmith::image::Arch;
use warpsmith::{Device, ErrorKind, Queue, Result, Slice};

use crate::arguments::check_matrix;

/// The types that [`gemm`] multiplies: `f32`, `f16` and `bf16`.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait GemmElement: Float + Kernels {}

impl GemmElement for f32 {}
impl GemmElement for f16 {}
impl GemmElement for bf16 {}

/// Sets `c` to the product of `a` and `b`. They are row-major: `a` is `m` by `k`, `b` is `k` by `n`, and `c` is `m` by `n`.
///
/// Products are summed in `f32` and rounded once to `T`, and `f32` is never cut to TF32. Equal calls on one device give
/// equal bits.
///
/// On a GPU, a matrix whose rows do not start at multiples of 16 bytes may first be copied, which takes time and memory.
///
/// # Errors
///
/// Unless each matrix has exactly the elements of its shape.
pub fn gemm<T: GemmElement>(
    on: &impl Queue,
    a: &Slice<T>,
    b: &Slice<T>,
    c: &mut Slice<T>,
    [m, n, k]: [usize; 3],
) -> Result<()> {
    run("gemm", on, false, Product { a, b, c, sizes: [m, n, k] })
}

/// Like [`gemm`], with the transpose of `b`, which is `n` by `k`. That is how a linear layer keeps its weights.
///
/// # Errors
///
/// Unless each matrix has exactly the elements of its shape.
pub fn gemm_transposed<T: GemmElement>(
    on: &impl Queue,
    a: &Slice<T>,
    b: &Slice<T>,
    c: &mut Slice<T>,
    [m, n, k]: [usize; 3],
) -> Result<()> {
    run("gemm_transposed", on, true, Product { a, b, c, sizes: [m, n, k] })
}

fn run<T: Kernels>(routine: &str, on: &impl Queue, is_transposed: bool, product: Product<T>) -> Result<()> {
    let [m, n, k] = product.sizes;
    check_matrix(routine, "a", product.a.len(), [m, k])?;
    check_matrix(routine, "b", product.b.len(), if is_transposed { [n, k] } else { [k, n] })?;
    check_matrix(routine, "c", product.c.len(), [m, n])?;
    let (path, is_one_row) = (choose::<T>(on, product.sizes)?, is_transposed && m == 1);
    // With tiles for more than half of the multiprocessors, whole rows of the weights are read faster than tiles of them.
    let is_long = 2 * n.div_ceil(64) > on.backend().device().multiprocessors;
    launch::launch(
        on,
        if path == Path::Tiles && is_one_row && is_long { Path::OneRow } else { path },
        is_transposed,
        product,
    )
}

/// The fastest path of which the build has an image for this device.
fn choose<T: Kernels>(on: &impl Queue, sizes: [usize; 3]) -> Result<Path> {
    let Device { arch: Arch::Sm(sm), multiprocessors, .. } = *on.backend().device() else {
        return Ok(Path::Portable);
    };
    for path in path::tuned(Gpu { major: sm.major, multiprocessors }, size_of::<T>(), sizes) {
        match launch::load(on.backend(), path) {
            Err(error) if error.kind() == ErrorKind::NoImage => {}
            loaded => return loaded.map(|()| path),
        }
    }
    Ok(Path::Portable)
}
