//! The products of matrices beside cuBLAS.

use warpsmith::device::{bf16, f16};
use warpsmith::{Buffer, Queue};
use warpsmith_kernels::{GemmElement, gemm, gemm_transposed};

use crate::bench::{Bench, Case, time_on_device};
use crate::cublas::{Cublas, DataType};
use crate::{Result, data};

/// The inputs that take turns are at least this large together, which is twice any L2 cache.
pub const LEAST_INPUT_BYTES: usize = 128 << 20;
/// A GPU at its power limit changes its clock every few hundredths of a second, so a round must be longer.
pub const ROUND_SECONDS: f64 = 0.08;
/// A host may take longer than this to queue a call. A round of such calls is queued while the GPU is kept busy.
const SHORT_SECONDS: f64 = 40e-6;
const SHORT_CALLS: usize = 200;

/// The squares that the kernels are tuned for.
pub fn run(bench: &mut Bench) -> Result {
    with_cublas(bench, |bench, cublas| {
        for side in [2048, 4096, 8192] {
            measure::<bf16>(bench, cublas, "GEMM, bf16", [side; 3], false)?;
        }
        for side in [2048, 4096, 8192] {
            measure::<f16>(bench, cublas, "GEMM, f16", [side; 3], false)?;
        }
        measure::<f32>(bench, cublas, "GEMM, f32", [4096; 3], false)
    })
}

/// The other layout, and shapes that are small, thin or ragged.
pub fn run_others(bench: &mut Bench) -> Result {
    with_cublas(bench, |bench, cublas| {
        let shapes =
            [[4096; 3], [3072; 3], [512, 4096, 4096], [16, 4096, 4096], [2048, 50257, 768], [4095; 3]];
        for sizes in shapes {
            measure::<bf16>(bench, cublas, "GEMM, other shapes", sizes, true)?;
        }
        for sizes in [[4096; 3], [1024; 3]] {
            measure::<f32>(bench, cublas, "GEMM, other shapes", sizes, true)?;
        }
        Ok(())
    })
}

/// The linear layers of Llama 3 8B: queries with keys and values, the output, both halves of the gate, and the way down.
pub fn run_layers(bench: &mut Bench) -> Result {
    with_cublas(bench, |bench, cublas| {
        for [n, k] in [[6144, 4096], [4096, 4096], [28672, 4096], [4096, 14336]] {
            for m in [1, 16, 32, 128, 512, 4096] {
                measure::<bf16>(bench, cublas, "GEMM, Llama's layers", [m, n, k], true)?;
            }
        }
        Ok(())
    })
}

fn with_cublas(bench: &mut Bench, run: impl FnOnce(&mut Bench, &Cublas) -> Result) -> Result {
    let mut workspace = bench.gpu.zeros(32 << 20)?;
    bench.gpu.synchronize()?;
    // SAFETY: the workspace is this function's own.
    let cublas = unsafe { Cublas::open(&mut workspace) }?;
    if !bench.peers.contains(&cublas.version) {
        bench.peers.push(cublas.version.clone());
    }
    run(bench, &cublas).and(cublas.wait())
}

fn measure<T: GemmElement + DataType + Default + Send + Sync>(
    bench: &mut Bench,
    cublas: &Cublas,
    group: &'static str,
    sizes @ [m, n, k]: [usize; 3],
    is_transposed: bool,
) -> Result {
    let gpu = &bench.gpu.clone();
    let random = |len, seed| data::random(len, seed, |random| T::from_f32(random.f32() * 2.0 - 1.0));
    let (a, b, poison) = (random(m * k, 1), random(k * n, 2), vec![T::from_f32(f32::NAN); m * n]);
    let sets = LEAST_INPUT_BYTES.div_ceil((a.len() + b.len()) * size_of::<T>());
    let upload = |_| Ok((gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeros(m * n)?));
    let mut sets = (0..sets).map(upload).collect::<Result<Vec<_>>>()?;
    let queue = |side: usize, (a, b, c): &mut (Buffer<T>, Buffer<T>, Buffer<T>)| match side {
        0 if is_transposed => Ok(gemm_transposed::<T>(gpu, a, b, c, sizes)?),
        0 => Ok(gemm::<T>(gpu, a, b, c, sizes)?),
        // SAFETY: the lengths fit, and each use of cuBLAS ends with a wait.
        _ => unsafe { cublas.gemm([a, b], c, sizes, is_transposed) },
    };

    let element = std::any::type_name::<T>().rsplit(':').next().unwrap_or_default();
    let name = format!("{element}, {m} by {n} by {k}{}", if is_transposed { ", transposed" } else { "" });
    let rounding = if size_of::<T>() == 2 { 1.0 / 256.0 } else { 0.0 };
    for side in 0..2 {
        sets[0].2.copy_from(&poison)?;
        gpu.synchronize()?;
        queue(side, &mut sets[0])?;
        cublas.wait()?;
        // Every element must be written, and a thousand are compared with sums in `f64`.
        data::check(&name, &sets[0].2.to_vec()?, |index, got| {
            let (row, column) = (index / n, index % n);
            let b = |depth: usize| b[if is_transposed { column * k + depth } else { depth * n + column }];
            let sum = || (0..k).map(|depth| a[row * k + depth].to_f64() * b(depth).to_f64()).sum::<f64>();
            let is_near = |sum: f64| (got.to_f64() - sum).abs() <= sum.abs() * rounding + k as f64 * 5e-7;
            !got.is_nan() && (index % ((m * n / 1000) | 1) != 0 || is_near(sum()))
        })?;
    }

    let (count, mut ballast) = (sets.len(), gpu.allocate::<u32>(1 << 28)?);
    let mut run = |side, calls, fills| {
        time_on_device(gpu, calls, |turn| match turn {
            0 => Ok((0..fills).try_for_each(|_| gpu.fill(&mut ballast, 0))?),
            _ => queue(side, &mut sets[turn % count]),
        })
    };
    let seconds = run(1, 8, 2)?;
    let (calls, fills) = if seconds < SHORT_SECONDS {
        (SHORT_CALLS, 20)
    } else {
        ((ROUND_SECONDS / seconds).ceil() as usize, 1)
    };
    let case = Case { group, name, work: 2.0 * (m * n * k) as f64 / 1e12, unit: "TFLOP/s" };
    bench.compare(case, &["cuBLAS"], |side| run(side, calls, fills))
}
