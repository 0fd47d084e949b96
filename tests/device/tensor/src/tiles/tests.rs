use warpsmith::device::{bf16, f16};
use warpsmith::{Arg, ErrorKind, F8E5M2, GpuBackend, Kernel, Launch, Queue, Result, Tensor, TensorMut};

use super::kernels;

fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

/// Whole numbers from -2 to 1, whose products sum exactly in every type here.
fn numbers<T>(len: usize, from_f32: fn(f32) -> T) -> Vec<T> {
    let number =
        |index: u32| (index.wrapping_mul(index + len as u32).wrapping_mul(0x9e37_79b9) >> 30) as f32 - 2.0;
    (0..len as u32).map(|index| from_f32(number(index))).collect()
}

type Product = fn(&GpuBackend, Tensor<f16>, Tensor<f16>, TensorMut<f16>, usize) -> Result<()>;

const PRODUCTS: [Product; 3] = [
    |gpu, a, b, c, skip| kernels::product_from::<64, 24>(gpu, a, b, c, skip),
    |gpu, a, b, c, skip| kernels::product_from::<192, 64>(gpu, a, b, c, skip),
    |gpu, a, b, c, skip| kernels::product_from::<256, 256>(gpu, a, b, c, skip),
];

/// Rows have `pad` more elements, and tensors start that far into their buffers. Both matrices of `b` are the same one.
fn check_product(
    gpu: &GpuBackend,
    product: Product,
    [m, n, k]: [usize; 3],
    pad: usize,
    skip: usize,
) -> Result<()> {
    let (a, b) =
        (numbers(2 * m * (k + pad) + pad, f16::from_f32), numbers(n * (k + pad) + pad, f16::from_f32));
    let (on_gpu, mut c) =
        ([gpu.upload(&a)?, gpu.upload(&b)?], gpu.upload(&vec![f16::NAN; 2 * m * (n + pad) + pad])?);
    let (in_a, in_b) = (on_gpu[0].slice(pad..), on_gpu[1].slice(pad..));
    let of_a = Tensor::strided(&in_a, [2, m, k], [m * (k + pad), k + pad, 1])?;
    let of_b = Tensor::strided(&in_b, [2, n, k], [0, k + pad, 1])?;
    product(
        gpu,
        of_a,
        of_b,
        TensorMut::strided(&mut c.slice_mut(pad..), [2, m, n], [m * (n + pad), n + pad, 1])?,
        skip,
    )?;

    for (index, got) in c.to_vec()?.into_iter().enumerate() {
        let (row, column) = (index.wrapping_sub(pad) / (n + pad), index.wrapping_sub(pad) % (n + pad));
        if index < pad || column >= n {
            assert!(got.is_nan(), "element {index} is outside the result");
        } else if got.is_nan() || index % ((m * n / 5000) | 1) == 0 {
            let term = |depth: usize| {
                a[pad + row * (k + pad) + depth].to_f32() * b[pad + column * (k + pad) + depth].to_f32()
            };
            let expected: f32 = (skip..k).map(term).sum();
            assert_eq!(got.to_f32(), expected, "[{row}, {column}] of {m}, {n}, {k} with {pad} and {skip}");
        }
    }
    Ok(())
}

#[test]
fn edges_strides_and_positions_of_any_alignment_give_the_product() -> Result<()> {
    let gpu = gpu();
    let large = gpu.is_gpu().then_some([4100, 1288, 584]);
    for product in PRODUCTS {
        for sizes in [[1, 1, 1], [70, 264, 72], [259, 27, 131]].into_iter().chain(large) {
            for (pad, skip) in [(0, 0), (8, 8), (8, 3), (1, 0)] {
                check_product(&gpu, product, sizes, pad, skip)?;
            }
        }
    }
    Ok(())
}

#[test]
fn sums_become_a_factor_and_rows_are_reduced() -> Result<()> {
    let (gpu, rows) = (gpu(), 300);
    let [a, b] = [rows, 32].map(|rows| numbers(rows * 100, F8E5M2::from_f32));
    let d = numbers(32 * 40, bf16::from_f32);
    let (mut c, mut peaks) = (gpu.allocate(rows * 40)?, gpu.allocate(rows)?);
    kernels::chain(
        &gpu,
        Tensor::new(&gpu.upload(&a)?, [rows, 100])?,
        Tensor::new(&gpu.upload(&b)?, [32, 100])?,
        Tensor::new(&gpu.upload(&d)?, [32, 40])?,
        TensorMut::new(&mut c, [rows, 40])?,
        TensorMut::new(&mut peaks, [rows, 1])?,
    )?;

    for (row, (got, peak)) in c.to_vec()?.chunks(40).zip(peaks.to_vec()?).enumerate() {
        let first: [f32; 32] = std::array::from_fn(|j| {
            (0..100).map(|k| a[row * 100 + k].to_f32() * b[j * 100 + k].to_f32()).sum()
        });
        assert_eq!(peak, first.into_iter().fold(f32::MIN, f32::max) - first.iter().sum::<f32>(), "row {row}");
        let second = |column: usize| {
            (0..32)
                .map(|j| (first[j].clamp(-9.0, 9.0) + ((row + j) % 3) as f32) * d[j * 40 + column].to_f32())
                .sum::<f32>()
        };
        assert_eq!(got, Vec::from_iter((0..40).map(|column| 3.0 * second(column))), "row {row}");
    }
    Ok(())
}

/// `steps` is above the number of stages, so the loader is ahead when the panic comes.
#[test]
fn a_panic_has_its_line_and_hangs_nothing() -> Result<()> {
    let (gpu, steps) = (gpu(), 12);
    let ones = gpu.upload(&[f16::ONE; 64])?;
    let run = |rows: usize, depths: usize, extra: usize| {
        let (a, b) = (Tensor::strided(&ones, [rows, 64], [0, 1])?, Tensor::strided(&ones, [64, 64], [0, 1])?);
        let (mut c, depths, extra) =
            (gpu.allocate(rows * 64)?, gpu.zeros(depths)?, gpu.upload(&vec![0.5; extra])?);
        kernels::by_tables(&gpu, a, b, TensorMut::new(&mut c, [rows, 64])?, &depths, steps, &extra)?;
        c.to_vec()
    };
    let line_of = |text| 1 + include_str!("kernels.rs").lines().position(|line| line.contains(text)).unwrap();
    let far = gpu.is_gpu().then(|| (run(100_500, 1000, 101_000), "assert!(top", "cannot format"));
    let cases = [
        (run(512, 12, 512), "depths[step", "the index is 12"),
        (run(512, 13, 511), "extra[top", "the index is 511"),
    ];
    for (outcome, text, message) in cases.into_iter().chain(far) {
        let error = outcome.unwrap_err();
        assert!(error.kind() == ErrorKind::Panic && error.to_string().contains(message), "{error}");
        assert!(error.to_string().contains(&format!("kernels.rs:{}", line_of(text))), "{error}");
    }
    assert_eq!(run(512, 13, 512)?, [64.0 * 12.0 + 0.5; 512 * 64]);
    Ok(())
}

#[test]
fn a_graph_and_a_launch_by_name_take_tensors() -> Result<()> {
    let gpu = gpu();
    let (mut a, b, mut c) =
        (gpu.zeros::<f16>(3 * 8)?, gpu.upload(&[f16::ONE; 2 * 8])?, gpu.zeros::<f16>(3 * 2)?);
    let (kernel, recorder) = (kernels::product_from::<64, 24>::load(&gpu)?, gpu.record());
    let (of_a, of_b, mut of_c) =
        (Tensor::new(&a, [3, 8])?, Tensor::new(&b, [2, 8])?, TensorMut::new(&mut c, [3, 2])?);
    let args = [Arg::from(&of_a), Arg::from(&of_b), Arg::from(&mut of_c), Arg::value(&0usize)];
    // SAFETY: it is a safe Rust kernel.
    let launch = |launch, args: &[Arg]| unsafe { recorder.launch(&kernel, launch, args) };
    launch(Launch::tiles(), &args)?;
    let error = launch(Launch::over(6), &args).unwrap_err();
    assert!(error.to_string().ends_with("it works on tiles, so it takes `Launch::tiles()`"), "{error}");
    let [_, second, third, fourth] = args;
    let error = launch(Launch::tiles(), &[Arg::buffer(&a), second, third, fourth]).unwrap_err();
    assert!(error.to_string().ends_with("parameter `a` takes a `Tensor`, but got `Arg::buffer`"), "{error}");

    let graph = recorder.finish()?;
    gpu.fill(&mut a, f16::from_f32(2.0))?;
    gpu.replay(&graph)?;
    assert_eq!(c.to_vec()?, [f16::from_f32(16.0); 6]);
    Ok(())
}
