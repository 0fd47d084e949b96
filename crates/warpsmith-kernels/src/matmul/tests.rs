//! Each product against sums in `f64`, on whichever driver `WARPSMITH_DEVICE` names.

use warpsmith::device::{Float, bf16, f16};
use warpsmith::{Buffer, F8E4M3, GpuBackend, Pod, Result, Tensor, TensorMut};

use super::choice::Tiles;
use super::*;
use crate::Quantized;
use crate::tests::{assert_refused, gpu, sizes};

/// A tensor on the host and on the device, with NaNs between its elements and around them.
pub struct Matrices<T> {
    pub shape: [usize; 4],
    strides: [usize; 4],
    skew: usize,
    values: Vec<T>,
    buffer: Buffer<T>,
}

/// How a test's tensor lies in memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// Rows are padded to vectors.
    Aligned,
    /// The same with columns in the place of rows.
    Transposed,
    /// Rows have one element of padding, and start off a vector.
    Skewed,
    /// The rows of all matrices alternate, as the heads of tokens do.
    Interleaved,
}

impl<T: Float + Pod> Matrices<T> {
    pub fn new(gpu: &GpuBackend, shape: [usize; 4], layout: Layout, value: impl FnMut() -> T) -> Self {
        let ([batches, matrices, rows, columns], mut value) = (shape, value);
        let pad = |len: usize| len.next_multiple_of(8) + 8;
        let (strides, skew) = match layout {
            Layout::Aligned => ([rows * pad(columns), pad(columns), 1], 8),
            Layout::Transposed => ([columns * pad(rows), 1, pad(rows)], 8),
            Layout::Skewed => ([rows * (columns + 1), columns + 1, 1], 3),
            Layout::Interleaved => ([pad(columns), matrices * pad(columns), 1], 8),
        };
        let batch = matrices * pad(rows) * pad(columns);
        let (strides, mut values) =
            ([batch, strides[0], strides[1], strides[2]], vec![T::NAN; batches * batch + 16]);
        for at in positions(shape) {
            values[skew + offset(at, strides)] = value();
        }
        Self { shape, strides, skew, buffer: gpu.upload(&values).unwrap(), values }
    }

    /// From -1 to 1.
    pub fn random(gpu: &GpuBackend, shape: [usize; 4], layout: Layout, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::new(gpu, shape, layout, || T::from_f32(random.f32() * 2.0 - 1.0))
    }

    /// An element as it was before any launch. A side of 1 serves for every position.
    pub fn get(&self, at: [usize; 4]) -> f64 {
        let at = std::array::from_fn(|side| if self.shape[side] == 1 { 0 } else { at[side] });
        self.values[self.skew + offset(at, self.strides)].to_f64()
    }

    pub fn set(&mut self, at: [usize; 4], value: T) {
        self.values[self.skew + offset(at, self.strides)] = value;
    }

    /// Brings what [`set`](Self::set) has changed to the device.
    pub fn upload(&mut self) {
        self.buffer.copy_from(&self.values).unwrap();
    }

    pub fn read<R>(&self, work: impl FnOnce(Tensor<T>) -> R) -> R {
        work(Tensor::strided(&self.buffer.slice(self.skew..), self.shape, self.strides).unwrap())
    }

    pub fn write<R>(&mut self, work: impl FnOnce(TensorMut<T>) -> R) -> R {
        work(TensorMut::strided(&mut self.buffer.slice_mut(self.skew..), self.shape, self.strides).unwrap())
    }

    /// Calls `check` for each element that the device has now, and fails if anything between them was written.
    pub fn check(&self, mut check: impl FnMut([usize; 4], f64)) {
        let mut got = self.buffer.to_vec().unwrap();
        for at in positions(self.shape) {
            check(at, std::mem::replace(&mut got[self.skew + offset(at, self.strides)], T::NAN).to_f64());
        }
        assert!(got.iter().all(|own| own.is_nan()), "it wrote outside {:?}", self.shape);
    }
}

fn offset(at: [usize; 4], strides: [usize; 4]) -> usize {
    at.iter().zip(strides).map(|(at, stride)| at * stride).sum()
}

fn positions([batches, matrices, rows, columns]: [usize; 4]) -> impl Iterator<Item = [usize; 4]> {
    let all = 0..batches * matrices * rows * columns;
    all.map(move |i| {
        [i / columns / rows / matrices, i / columns / rows % matrices, i / columns % rows, i % columns]
    })
}

/// Half the distance from 1 to the next `T`.
pub fn rounding<T: Float>() -> f64 {
    (1..).map(|bits| 0.5f64.powi(bits)).find(|step| T::from_f64(1.0 + step) == T::ONE).unwrap()
}

/// Tells whether to compare the next element, so that a large result costs little.
fn sampler(work: usize) -> impl FnMut() -> bool {
    let mut turns = (0..(work / 300_000) | 1).cycle();
    move || turns.next() == Some(0)
}

/// Fails unless `got` is the sum of `terms`, but for one rounding to `O` and for `drift` times their magnitudes.
#[track_caller]
fn assert_is_sum<O: Float>(
    got: f64,
    terms: impl Iterator<Item = f64>,
    drift: f64,
    what: impl Fn() -> String,
) {
    let (sum, magnitude) = terms.fold((0.0, 0.0), |(sum, all), term| (sum + term, all + term.abs()));
    assert!(
        (got - sum).abs() <= rounding::<O>() * sum.abs() + drift * magnitude + 1e-7,
        "{} is {got}, and not {sum}",
        what()
    );
}

#[derive(Clone, Copy, Debug)]
struct Case {
    tiles: Option<Tiles>,
    /// The batches and the matrices of `a`, `b` and `c`.
    counts: [[usize; 2]; 3],
    sizes: [usize; 3],
    layouts: [Layout; 3],
    has_epilogue: bool,
    splits: Option<usize>,
    group_ends: Option<&'static [u32]>,
}

const PLAIN: Case = Case {
    tiles: None,
    counts: [[1, 1]; 3],
    sizes: [70, 136, 200],
    layouts: [Layout::Aligned, Layout::Transposed, Layout::Aligned],
    has_epilogue: false,
    splits: None,
    group_ends: None,
};

fn check<T: MatmulElement<O> + Float, O: Float + Pod>(gpu: &GpuBackend, case: Case) {
    let Case { tiles, counts, sizes: [m, n, k], layouts, has_epilogue, splits, group_ends } = case;
    let shape = |at: usize, rows, columns| [counts[at][0], counts[at][1], rows, columns];
    let (a, b) = (
        Matrices::<T>::random(gpu, shape(0, m, k), layouts[0], 1),
        Matrices::<T>::random(gpu, shape(1, k, n), layouts[1], 2),
    );
    let mut c = match has_epilogue {
        true => Matrices::<O>::random(gpu, shape(2, m, n), layouts[2], 3),
        false => Matrices::new(gpu, shape(2, m, n), layouts[2], || O::NAN),
    };
    let bias = Vec::from_iter((0..n).map(|column| O::from_f32((column % 7) as f32 - 3.0)));
    let (on_gpu, ends) = (gpu.upload(&bias).unwrap(), group_ends.map(|ends| gpu.upload(ends).unwrap()));
    let mut options = MatmulOptions { group_ends: ends.as_deref(), splits, ..Default::default() };
    if has_epilogue {
        options = MatmulOptions { alpha: -0.75, beta: 2.5, bias: Some(&on_gpu), ..options };
    }
    a.read(|a| b.read(|b| c.write(|c| run(gpu, a, b, c, options, tiles)))).unwrap();

    let mut is_due = sampler(counts[2][0] * counts[2][1] * m * n * k);
    c.check(|at @ [batch, matrix, row, column], got| {
        let group = group_ends.map_or(Some(matrix), |ends| ends.iter().position(|end| row < *end as usize));
        let Some(group) = group else {
            return assert_eq!(got.to_bits(), c.get(at).to_bits(), "{at:?} of {case:?}");
        };
        assert!(!got.is_nan(), "{at:?} of {case:?} is poison");
        if is_due() {
            let (alpha, more) = if has_epilogue {
                (-0.75, [2.5 * c.get(at), bias[column].to_f64()])
            } else {
                (1.0, [0.0; 2])
            };
            let terms = (0..k)
                .map(|step| alpha * a.get([batch, matrix, row, step]) * b.get([batch, group, step, column]));
            assert_is_sum::<O>(got, terms.chain(more), 1e-7 * ((k as f64).sqrt() + 4.0), || {
                format!("{at:?} of {case:?}")
            });
        }
    });
}

#[test]
fn each_kernel_is_right_at_ragged_edges() {
    let gpu = gpu();
    for sizes in sizes(&gpu, &[[1, 1, 1], [70, 264, 136]], &[[129, 257, 65], [255, 136, 2104]]) {
        for (number, (tiles, ..)) in choice::TILES.into_iter().enumerate() {
            let case = Case { tiles: Some(tiles), sizes, ..PLAIN };
            check::<bf16, bf16>(&gpu, Case { has_epilogue: number % 2 == 0, ..case });
            check::<f16, f16>(&gpu, Case { has_epilogue: number % 2 == 1, ..case });
        }
        for tiles in [Tiles::General, Tiles::Wide([256, 256])] {
            let case = Case { tiles: Some(tiles), sizes, layouts: [Layout::Aligned; 3], ..PLAIN };
            check::<bf16, bf16>(&gpu, case);
            check::<f16, f16>(&gpu, Case { has_epilogue: true, ..case });
        }
        check::<bf16, f32>(&gpu, Case { sizes, has_epilogue: true, ..PLAIN });
        check::<f16, f32>(&gpu, Case { sizes, layouts: [Layout::Aligned; 3], ..PLAIN });
    }
}

#[test]
fn a_team_takes_one_tile_after_another() {
    let gpu = gpu();
    let matrices = if gpu.is_gpu() { 3 * gpu.device().multiprocessors } else { 3 };
    std::thread::scope(|scope| {
        for (number, (tiles, ..)) in choice::TILES.into_iter().enumerate() {
            let (counts, gpu) = ([[1, matrices], [1, 1], [1, matrices]], &gpu);
            let case =
                Case { tiles: Some(tiles), counts, sizes: [17, 264, 40 + 288 * (number % 2)], ..PLAIN };
            scope.spawn(move || check::<bf16, bf16>(gpu, case));
        }
    });
}

#[test]
fn any_strides_and_empty_sides_give_the_product() {
    use Layout::*;
    let gpu = gpu();
    for layouts in [[Skewed; 3], [Transposed; 3], [Interleaved; 3], [Aligned, Skewed, Transposed]] {
        check::<bf16, bf16>(
            &gpu,
            Case { layouts, counts: [[2, 3]; 3], sizes: [33, 50, 70], has_epilogue: true, ..PLAIN },
        );
    }
    for sizes in [[0, 5, 3], [5, 0, 3], [5, 3, 0]] {
        check::<f16, f16>(&gpu, Case { sizes, has_epilogue: true, ..PLAIN });
        check::<f16, f32>(&gpu, Case { sizes, splits: Some(3), ..PLAIN });
    }
}

#[test]
fn a_factor_serves_for_several_batches_and_matrices() {
    let gpu = gpu();
    for tiles in [Tiles::General, Tiles::Wide([256, 128]), Tiles::Thin(16)] {
        for counts in [[[2, 3], [1, 1], [2, 3]], [[1, 3], [2, 1], [2, 3]]] {
            check::<bf16, bf16>(&gpu, Case { tiles: Some(tiles), counts, sizes: [20, 72, 40], ..PLAIN });
        }
    }
}

#[test]
fn each_group_takes_its_own_matrix() {
    let gpu = gpu();
    // One group is empty, three share a tile, one spans tiles, and the last rows belong to none.
    let case = Case {
        counts: [[1, 1], [1, 5], [1, 1]],
        group_ends: Some(&[3, 3, 21, 48, 290]),
        sizes: [300, 136, 72],
        ..PLAIN
    };
    for tiles in [None, Some(Tiles::General), Some(Tiles::Wide([256, 256]))] {
        check::<bf16, bf16>(&gpu, Case { tiles, has_epilogue: true, ..case });
        check::<f16, f32>(&gpu, Case { tiles, layouts: [Layout::Aligned; 3], ..case });
    }
}

#[test]
fn a_split_product_has_the_same_sums() {
    let gpu = gpu();
    for splits in [None, Some(2), Some(3), Some(100)] {
        let case = Case { splits, sizes: [9, 40, 2100], counts: [[1, 2]; 3], ..PLAIN };
        check::<bf16, bf16>(&gpu, Case { has_epilogue: true, ..case });
        check::<f16, f32>(&gpu, Case { layouts: [Layout::Skewed; 3], ..case });
    }
}

#[test]
fn shapes_that_do_not_fit_are_refused() {
    let gpu = gpu();
    let (input, mut output) = (gpu.zeros::<f16>(24).unwrap(), gpu.zeros::<f16>(24).unwrap());
    let (ends, bias) = (gpu.upload(&[1u32, 2]).unwrap(), input.slice(..3));
    let mut refuses = |[a, b, c]: [[usize; 4]; 3], options, why: &str| {
        let [a, b] = [a, b].map(|shape| Tensor::strided(&input, shape, [0, 0, 0, 1]).unwrap());
        let c = TensorMut::strided(&mut output, c, [12, 6, 2, 1]).unwrap();
        assert_refused(matmul(&gpu, a, b, c, options), &format!("cannot run `matmul`: {why}"));
    };
    let (plain, two) = (MatmulOptions::default, [1, 1, 2, 2]);
    refuses(
        [[1, 1, 2, 3], two, two],
        plain(),
        "`a` is 2 by 3 and `b` is 2 by 2, which cannot make a `c` of 2 by 2",
    );
    refuses(
        [[3, 1, 2, 2], two, [2, 1, 2, 2]],
        plain(),
        "the shapes are [3, 1, 2, 2], [1, 1, 2, 2] and [2, 1, 2, 2], but a factor has either one batch and matrix or as many as `c`",
    );
    refuses(
        [two; 3],
        MatmulOptions { bias: Some(&bias), ..plain() },
        "`bias` has 3 elements, but must have 2",
    );
    refuses([two; 3], MatmulOptions { splits: Some(0), ..plain() }, "`splits` is 0, but must be at least 1");
    refuses(
        [two; 3],
        MatmulOptions { group_ends: Some(&ends), ..plain() },
        "there are 2 groups, so `b` must have 2 matrices and `c` one, but they have 1 and 1",
    );
    refuses(
        [two, two, [2, 1, 2, 2]],
        MatmulOptions { splits: Some(2), ..plain() },
        "a product with several batches or with groups cannot be split. Leave `splits` at `None`",
    );
}

fn check_scaled<O: ScaledOutput + Float>(
    gpu: &GpuBackend,
    is_wide: bool,
    [m, n, k]: [usize; 3],
    kind: &str,
) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(5);
    let [a, b] =
        [m, n].map(|rows| Vec::from_iter((0..rows * k).map(|_| F8E4M3::from_f32(random.f32() * 8.0 - 4.0))));
    let steps = k.div_ceil(128);
    let counts = match kind {
        "tensor" => [1, 1],
        "rows" => [m, n],
        _ => [m * steps, n.div_ceil(128) * steps],
    };
    let [of_a, of_b] = counts.map(|count| Vec::from_iter((0..count).map(|_| 0.1 + random.f32())));
    let (on_gpu, scales) = ([gpu.upload(&a)?, gpu.upload(&b)?], [gpu.upload(&of_a)?, gpu.upload(&of_b)?]);
    let scales = match kind {
        "blocks" => Scales::Blocks { a: &scales[0], weights: &scales[1] },
        _ => Scales::Rows { a: &scales[0], weights: &scales[1] },
    };
    let mut c = Matrices::new(gpu, [1, 1, m, n], Layout::Aligned, || O::NAN);
    let factors = [Tensor::new(&on_gpu[0], [m, k])?, Tensor::new(&on_gpu[1], [n, k])?];
    c.write(|c| scaled::run(gpu, is_wide, factors, c, scales))?;

    let mut is_due = sampler(m * n * k);
    c.check(|[.., row, column], got| {
        let scale = |depth: usize| match kind {
            "tensor" => of_a[0] * of_b[0],
            "rows" => of_a[row] * of_b[column],
            _ => of_a[row * steps + depth / 128] * of_b[column / 128 * steps + depth / 128],
        };
        let terms =
            (0..k).map(|at| f64::from(a[row * k + at].to_f32() * b[column * k + at].to_f32() * scale(at)));
        assert!(!got.is_nan(), "[{row}, {column}] is poison");
        if is_due() {
            // That allows for Hopper's 14 bits.
            assert_is_sum::<O>(got, terms, 2e-4, || {
                format!("[{row}, {column}] of {m}, {n}, {k} with {kind}")
            });
        }
    });
    Ok(())
}

#[test]
fn eight_bit_floats_get_the_scales_of_their_tensor_row_or_block() -> Result<()> {
    let gpu = gpu();
    for sizes in sizes(&gpu, &[[3, 2, 0], [40, 264, 272], [5, 9, 13]], &[[2309, 2312, 1040]]) {
        for kind in ["tensor", "rows", "blocks"] {
            check_scaled::<bf16>(&gpu, true, sizes, kind)?;
            check_scaled::<f16>(&gpu, kind == "rows", sizes, kind)?;
            check_scaled::<f32>(&gpu, false, sizes, kind)?;
        }
    }
    Ok(())
}

#[test]
fn quantised_weights_multiply_many_rows() -> Result<()> {
    fn check<T: QuantizedElement + Float>(
        gpu: &GpuBackend,
        bits: usize,
        group: usize,
        [m, n, k]: [usize; 3],
    ) -> Result<()> {
        let mut random = fastrand::Rng::with_seed(7);
        let bytes = Vec::from_iter((0..n * k * bits / 8).map(|_| random.u8(..)));
        let [scales, input] = [n * k / group, m * k]
            .map(|len| Vec::from_iter((0..len).map(|_| T::from_f32(random.f32() - 0.5))));
        let weights = Quantized {
            bytes: &gpu.upload(&bytes)?,
            scales: &gpu.upload(&scales)?,
            bits,
            group,
            shape: [n, k],
        };
        let mut output = gpu.upload(&vec![T::NAN; m * n])?;
        matmul_quantized(gpu, &gpu.upload(&input)?, weights, &mut output, m)?;

        let integer = |at: usize| {
            if bits == 8 {
                bytes[at].cast_signed()
            } else {
                (bytes[at / 2] >> (at % 2 * 4) & 15).cast_signed() - 8
            }
        };
        let weight = |at: usize| T::from_f64(f64::from(integer(at)) * scales[at / group].to_f64()).to_f64();
        let mut is_due = sampler(4 * m * n * k);
        for (index, got) in
            output.to_vec()?.into_iter().enumerate().filter(|(_, got)| got.is_nan() || is_due())
        {
            let terms =
                (0..k).map(|depth| input[index / n * k + depth].to_f64() * weight(index % n * k + depth));
            assert_is_sum::<T>(got.to_f64(), terms, 1e-5, || {
                format!("{index} of {m}, {n}, {k} with {bits} bits")
            });
        }
        Ok(())
    }
    let gpu = gpu();
    for (group, sizes) in
        sizes(&gpu, &[(32, [3, 130, 288]), (128, [66, 7, 384]), (64, [2, 3, 0])], &[(64, [200, 1000, 4160])])
    {
        for bits in [4, 8] {
            check::<bf16>(&gpu, bits, group, sizes)?;
            check::<f16>(&gpu, bits, group, sizes)?;
        }
    }
    Ok(())
}
