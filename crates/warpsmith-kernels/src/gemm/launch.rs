//! Launches the kernel of a path, on padded copies of the matrices that it cannot take as they are.

use warpsmith::device::tensor::Half;
use warpsmith::device::{Float, bf16, f16};
use warpsmith::{Buffer, GpuBackend, Kernel, Launch, Pod, Queue, Result, Slice, Tensor, TensorMut};

use super::path::Path;
use super::{ampere, portable, single};
use crate::{MatmulElement, MatmulOptions, matmul, matvec};

pub struct Product<'a, T> {
    pub a: &'a Slice<T>,
    pub b: &'a Slice<T>,
    pub c: &'a mut Slice<T>,
    /// `[m, n, k]`, without any padding.
    pub sizes: [usize; 3],
}

/// The instances of the kernels for one type.
pub(crate) trait Kernels: Float + Pod {
    fn portable(on: &impl Queue, is_transposed: bool, product: Product<Self>) -> Result<()>;
    fn tuned(on: &impl Queue, path: Path, is_transposed: bool, product: Product<Self>) -> Result<()>;
    /// Copies `rows` rows from one width to another.
    fn resize_rows(on: &impl Queue, from: &Slice<Self>, to: &mut Slice<Self>, rows: usize) -> Result<()>;
}

/// Loads the module of `path`, whose kernels all need the same architecture.
pub fn load(gpu: &GpuBackend, path: Path) -> Result<()> {
    match path {
        Path::Portable => portable::gemm::<f32>::load(gpu),
        Path::Single(_) => single::gemm::<false, 2>::load(gpu),
        Path::Ampere => ampere::gemm::<bf16, false>::load(gpu),
        Path::Tiles | Path::OneRow => crate::matmul::load_for_hopper(gpu),
    }
    .map(drop)
}

/// The lengths of the matrices fit `sizes`, and `path` suits those and the type.
pub fn launch<T: Kernels>(
    on: &impl Queue,
    path: Path,
    is_transposed: bool,
    product: Product<T>,
) -> Result<()> {
    if path == Path::Portable {
        return T::portable(on, is_transposed, product);
    }
    if path == Path::OneRow {
        return T::tuned(on, path, is_transposed, product);
    }
    let Product { a, b, c, sizes: sizes @ [m, n, k] } = product;
    // The kernel for `f32` copies single elements where rows run along `k`.
    let takes_any_rows = matches!(path, Path::Single(_));
    let padded_a = if takes_any_rows { None } else { padded(on, a, m)? };
    let padded_b = match is_transposed {
        true if takes_any_rows => None,
        true => padded(on, b, n)?,
        false => padded(on, b, k)?,
    };
    let (a, b) = (padded_a.as_deref().unwrap_or(a), padded_b.as_deref().unwrap_or(b));
    let Some(mut padded_c) = room_to_pad(on, c, m)? else {
        return T::tuned(on, path, is_transposed, Product { a, b, c, sizes });
    };
    T::tuned(on, path, is_transposed, Product { a, b, c: &mut padded_c, sizes })?;
    T::resize_rows(on, &padded_c, c, m)
}

/// The width at which each row is whole vectors of 16 bytes.
fn padded_width<T>(width: usize) -> usize {
    width.next_multiple_of(16 / size_of::<T>())
}

/// Memory for a padded copy of `matrix`, unless each of its rows starts at a multiple of 16 bytes.
fn room_to_pad<T: Pod>(on: &impl Queue, matrix: &Slice<T>, rows: usize) -> Result<Option<Buffer<T>>> {
    let len = rows * padded_width::<T>(matrix.len() / rows);
    let is_aligned = len == matrix.len() && matrix.as_ptr().address().is_multiple_of(16);
    (!is_aligned).then(|| on.allocate(len)).transpose()
}

fn padded<T: Kernels>(on: &impl Queue, matrix: &Slice<T>, rows: usize) -> Result<Option<Buffer<T>>> {
    let Some(mut copy) = room_to_pad(on, matrix, rows)? else { return Ok(None) };
    T::resize_rows(on, matrix, &mut copy, rows).map(|()| Some(copy))
}

macro_rules! kernels {
    ($type:ty, $tuned:item) => {
        impl Kernels for $type {
            fn portable(on: &impl Queue, is_transposed: bool, product: Product<Self>) -> Result<()> {
                let Product { a, b, c, sizes: [m, n, k] } = product;
                let launch = Launch::blocks(m.div_ceil(portable::SIDE) * n.div_ceil(portable::SIDE));
                portable::gemm::<Self>(on, launch, a, b, c, [m, n, k], if is_transposed { [1, k] } else { [n, 1] })
            }

            fn resize_rows(on: &impl Queue, from: &Slice<Self>, to: &mut Slice<Self>, rows: usize) -> Result<()> {
                let width = to.len() / rows;
                let launch = Launch::over([width, rows.div_ceil(4).min(65535)]);
                portable::resize_rows::<Self>(on, launch, from, from.len() / rows, (to, width))
            }

            $tuned
        }
    };
    ($type:ty) => {
        kernels! {
            $type,
            fn tuned(on: &impl Queue, path: Path, is_transposed: bool, product: Product<Self>) -> Result<()> {
                match (path, is_transposed) {
                    (Path::OneRow, _) => matvec(on, product.a, product.b, product.c, product.sizes),
                    (Path::Tiles, _) => on_tiles(on, is_transposed, product),
                    (_, false) => on_ampere::<Self, false>(on, product),
                    (_, true) => on_ampere::<Self, true>(on, product),
                }
            }
        }
    };
}

kernels!(f16);
kernels!(bf16);
kernels! {
    f32,
    fn tuned(on: &impl Queue, path: Path, is_transposed: bool, product: Product<Self>) -> Result<()> {
        let Product { a, b, c, sizes: sizes @ [m, n, _] } = product;
        let scale = if path == Path::Single(1) { 1 } else { 2 };
        let gemm = match (is_transposed, scale) {
            (false, 1) => single::gemm::<false, 1>,
            (true, 1) => single::gemm::<true, 1>,
            (false, _) => single::gemm::<false, 2>,
            (true, _) => single::gemm::<true, 2>,
        };
        gemm(on, Launch::blocks(single::tiles([m, n], scale).iter().product::<usize>()), a, b, c, sizes, 1.0)
    }
}

fn on_ampere<T: Half, const TRANSPOSED: bool>(on: &impl Queue, product: Product<T>) -> Result<()>
where
    ampere::gemm<T, TRANSPOSED>: Kernel,
{
    let Product { a, b, c, sizes: sizes @ [m, n, _] } = product;
    let launch = Launch::blocks(m.div_ceil(ampere::SIDE) * n.div_ceil(ampere::SIDE));
    ampere::gemm::<T, TRANSPOSED>(on, launch, a, b, c, sizes)
}

fn on_tiles<T: MatmulElement<T>>(on: &impl Queue, is_transposed: bool, product: Product<T>) -> Result<()> {
    let Product { a, b, c, sizes: [m, n, k] } = product;
    let (along_k, along_n) = ([padded_width::<T>(k), 1], [padded_width::<T>(n), 1]);
    let b = if is_transposed {
        Tensor::strided(b, [n, k], along_k)?.transposed()
    } else {
        Tensor::strided(b, [k, n], along_n)?
    };
    matmul(
        on,
        Tensor::strided(a, [m, k], along_k)?,
        b,
        TensorMut::strided(c, [m, n], along_n)?,
        MatmulOptions::default(),
    )
}
