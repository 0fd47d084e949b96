//! Products with an epilogue, and of 8-bit floats, beside cuBLASLt.

use warpsmith::device::bf16;
use warpsmith::{Buffer, F8E4M3, Pod, Queue, Slice, Tensor, TensorMut};
use warpsmith_kernels::{Scales, matmul_scaled};

use crate::bench::{Bench, Case, time};
use crate::cublas_lt::{Attribute, Product, wait};
use crate::{Result, data, linear};

const BF16: i32 = 14;
const E4M3: i32 = 28;

/// A kernel of ours on `a`, `weights` and the result.
type Ours<'a, T> = &'a dyn Fn(Tensor<T>, Tensor<T>, TensorMut<bf16>) -> warpsmith::Result<()>;

struct Contest<'a, T> {
    group: &'static str,
    ours: Ours<'a, T>,
    /// The type of the factors, and the attributes, for cuBLASLt.
    theirs: (i32, &'a [Attribute]),
    /// What an element should be, from its sum and its column.
    expected: &'a (dyn Fn(f64, usize) -> f64 + Sync),
}

pub fn run_linear(bench: &mut Bench) -> Result {
    const GELU_AND_BIAS: Attribute = Attribute::Number(7, 36);
    let gpu = &bench.gpu.clone();
    for sizes @ [_, n, _] in [[4096; 3], [8192; 3], [4096, 14336, 4096]] {
        let values = data::random(n, 3, |random| bf16::from_f32(random.f32() * 8.0 - 4.0));
        let bias = gpu.upload(&values)?;
        let gelu = |x: f64| 0.5 * x * (1.0 + (0.797_884_56 * (x + 0.044_715 * x.powi(3))).tanh());
        let contest = Contest {
            group: "GEMM with bias and GELU",
            ours: &|x, weights, y| linear::linear(gpu, x, weights, &bias, y),
            theirs: (BF16, &[GELU_AND_BIAS, Attribute::Address(8, bias.as_ptr().address())]),
            expected: &|sum, column| gelu(sum + values[column].to_f64()),
        };
        measure(bench, contest, sizes, bf16::from_f32, bf16::to_f32)?;
    }
    Ok(())
}

/// Both sides add their partial sums in `f32`. cuBLASLt's "fast accumulation" does not, and is another computation.
pub fn run_float8(bench: &mut Bench) -> Result {
    const BLOCK_MODES: [Attribute; 2] = [Attribute::Number(31, 5), Attribute::Number(32, 4)];
    let gpu = &bench.gpu.clone();
    for (side, has_blocks) in [(4096, false), (8192, false), (4096, true), (8192, true)] {
        let counts = if has_blocks { [side * side / 128, side * side / 128 / 128] } else { [1, 1] };
        // The two libraries lay the scales of blocks out differently, which does not matter if they are all the same.
        let scales = gpu.upload(&vec![0.5f32; counts[0]])?;
        let (a, weights, address) = (&*scales, &*scales.slice(..counts[1]), scales.as_ptr().address());
        let ours = if has_blocks { Scales::Blocks { a, weights } } else { Scales::Rows { a, weights } };
        let mut attributes = vec![Attribute::Address(17, address), Attribute::Address(18, address)];
        attributes.extend(BLOCK_MODES.into_iter().filter(|_| has_blocks));
        let contest = Contest {
            group: if has_blocks { "8-bit GEMM, scales for blocks" } else { "8-bit GEMM, one scale" },
            ours: &|a, weights, c| matmul_scaled(gpu, a, weights, c, ours),
            theirs: (E4M3, &attributes),
            expected: &|sum, _| sum / 4.0,
        };
        measure(bench, contest, [side; 3], F8E4M3::from_f32, F8E4M3::to_f32)?;
    }
    Ok(())
}

fn measure<T: Pod + Default + Send + Sync>(
    bench: &mut Bench,
    Contest { group, ours, theirs, expected }: Contest<T>,
    sizes @ [m, n, k]: [usize; 3],
    narrow: fn(f32) -> T,
    widen: fn(T) -> f32,
) -> Result {
    let (gpu, name) = (&bench.gpu.clone(), format!("{m} by {n} by {k}"));
    let [a, b] = [(m, 1), (n, 2)]
        .map(|(rows, seed)| data::random(rows * k, seed, |random| narrow(random.f32() * 2.0 - 1.0)));
    let count = crate::gemm::LEAST_INPUT_BYTES.div_ceil((m + n) * k * size_of::<T>());
    let upload = |_| Ok((gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeros::<bf16>(m * n)?));
    let mut sets = (0..count).map(upload).collect::<Result<Vec<_>>>()?;
    let addresses = |(a, b, c): &mut (Buffer<T>, Buffer<T>, Buffer<bf16>)| {
        [Slice::as_ptr(a).address(), Slice::as_ptr(b).address(), c.as_mut_ptr().address()]
    };
    gpu.synchronize()?;
    // SAFETY: the buffers have these sizes, and each use of the library ends with a wait.
    let mut peer = unsafe { Product::new(gpu, theirs.0, sizes, theirs.1, addresses(&mut sets[0])) }?;
    let mut queue = |side: usize, set: &mut (Buffer<T>, Buffer<T>, Buffer<bf16>)| match side {
        0 => Ok(ours(
            Tensor::new(&set.0, [m, k])?,
            Tensor::new(&set.1, [n, k])?,
            TensorMut::new(&mut set.2, [m, n])?,
        )?),
        // SAFETY: as above.
        _ => unsafe { peer.queue(addresses(set)) },
    };
    for side in 0..2 {
        gpu.fill(&mut sets[0].2, bf16::NAN)?;
        queue(side, &mut sets[0]).and(wait(gpu))?;
        data::check(&name, &sets[0].2.to_vec()?, |index, got| {
            let terms = a[index / n * k..][..k]
                .iter()
                .zip(&b[index % n * k..])
                .map(|(a, b)| f64::from(widen(*a) * widen(*b)));
            let is_near = |wanted: f64| (got.to_f64() - wanted).abs() <= wanted.abs() / 128.0 + 0.05;
            !got.is_nan() && (index % ((m * n / 1000) | 1) != 0 || is_near(expected(terms.sum(), index % n)))
        })?;
    }
    let mut run = |side, calls: usize| {
        let all = || (0..calls).try_for_each(|turn| queue(side, &mut sets[turn % count])).and(wait(gpu));
        time(gpu, 1, all).map(|seconds| seconds / calls as f64)
    };
    let calls = (crate::gemm::ROUND_SECONDS / run(1, 8)?).ceil() as usize;
    let case = Case { group, name, work: 2.0 * (m * n * k) as f64 / 1e12, unit: "TFLOP/s" };
    bench.compare(case, &["cuBLASLt"], |side| run(side, calls))
}
