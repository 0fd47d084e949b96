//! Each path against sums in `f64`, on whichever driver `WARPSMITH_DEVICE` names.

use std::any::type_name;

use warpsmith::device::{bf16, f16};
use warpsmith::image::Arch;
use warpsmith::{Buffer, ErrorKind, GpuBackend, Queue};

use super::launch::{self, Kernels, Product};
use super::path::Path;
use super::{GemmElement, gemm, gemm_transposed};

fn gpu() -> GpuBackend {
    GpuBackend::new(crate::MODULES).unwrap()
}

fn random<T: Kernels>(len: usize, seed: u64) -> Vec<T> {
    let mut random = fastrand::Rng::with_seed(seed + len as u64);
    (0..len).map(|_| T::from_f32(random.f32() * 2.0 - 1.0)).collect()
}

/// Fails unless `got` is the sum of `terms` but for the errors of `f32` sums and of one rounding to `T`.
#[track_caller]
fn assert_is_sum<T: Kernels>(got: T, terms: impl Iterator<Item = (T, T)>, what: impl Fn() -> String) {
    let products = Vec::from_iter(terms.map(|(a, b)| a.to_f64() * b.to_f64()));
    let sum = products.iter().sum::<f64>();
    // Each addition errs by 2⁻²⁴ of a partial sum at most, in either direction. TF32 would be far outside this.
    let drift = products.iter().map(|product| product.abs()).sum::<f64>()
        * 6e-8
        * ((products.len() as f64).sqrt() + 4.0);
    let half_ulp =
        (1..).map(|bits| 0.5f64.powi(bits)).find(|step| T::from_f64(1.0 + step) == T::ONE).unwrap();
    // The last term is for the subnormal numbers of `f16`.
    let bound = half_ulp * sum.abs() + drift + if size_of::<T>() == 2 { 3e-8 } else { 0.0 };
    assert!((got.to_f64() - sum).abs() <= bound, "{} is {}, and not {sum}", what(), got.to_f64());
}

/// Runs one product in both layouts, on `path` or else as a user does. Of a large result, all must be written and
/// a sample right.
fn check<T: GemmElement>(gpu: &GpuBackend, path: Option<Path>, sizes @ [m, n, k]: [usize; 3]) {
    let (a, b) = (random::<T>(m * k, 1), random::<T>(k * n, 2));
    let (on_gpu_a, on_gpu_b) = (gpu.upload(&a).unwrap(), gpu.upload(&b).unwrap());
    for is_transposed in [false, true] {
        let mut c = gpu.upload(&vec![T::from_f32(f32::NAN); m * n]).unwrap();
        let product = Product { a: &on_gpu_a, b: &on_gpu_b, c: &mut c, sizes };
        match path {
            Some(path) => launch::launch(gpu, path, is_transposed, product),
            None if is_transposed => gemm_transposed(gpu, product.a, product.b, product.c, sizes),
            None => gemm(gpu, product.a, product.b, product.c, sizes),
        }
        .unwrap();
        let what = || format!("{} {sizes:?} on {path:?}, transposed: {is_transposed}", type_name::<T>());
        let c = c.to_vec().unwrap_or_else(|error| panic!("{}: {error}", what()));
        assert!(c.iter().all(|value| !value.is_nan()), "{} leaves poison", what());
        let step = (m * n * k / 4_000_000) | 1;
        for index in (0..m * n).rev().step_by(step) {
            let (row, column) = (index / n, index % n);
            let b = |depth| if is_transposed { b[column * k + depth] } else { b[depth * n + column] };
            let terms = (0..k).map(|depth| (a[row * k + depth], b(depth)));
            assert_is_sum(c[index], terms, || format!("[{row}, {column}] of {}", what()));
        }
    }
}

/// Whether the device can run `path`. The CPU runs all of them, slowly.
fn has(gpu: &GpuBackend, path: Path) -> bool {
    let has = match (path, gpu.device().arch) {
        (Path::Tiles | Path::OneRow, Arch::Sm(sm)) => sm.major == 9,
        (Path::Single(_) | Path::Ampere, Arch::Sm(sm)) => sm.major >= 8,
        (Path::Single(_) | Path::Ampere, arch) => !arch.has_shaders(),
        _ => true,
    };
    // A list of architectures may leave a path out, but the default must not.
    has && (option_env!("WARPSMITH_ARCHS").is_none() || launch::load(gpu, path).is_ok())
}

/// The usual device if it can run `path`, and otherwise the CPU.
fn device_for(path: Path) -> GpuBackend {
    let gpu = gpu();
    if has(&gpu, path) { gpu } else { GpuBackend::open("cpu", crate::MODULES).unwrap() }
}

/// Sizes around the edges of tiles and vectors, with more steps than stages, and with more tiles than a GPU runs at once.
const ON_A_GPU: &[[usize; 3]] = &[
    [1, 1, 1],
    [7, 5, 3],
    [128, 256, 64],
    [129, 257, 65],
    [255, 136, 1104],
    [16, 2056, 520],
    [2309, 2312, 72],
    [2400, 2304, 192],
    [4200, 1031, 1400],
    [40_000, 24, 200],
];

#[test]
fn any_size_gives_the_product() {
    let gpu = gpu();
    let small =
        [[0, 0, 0], [0, 5, 3], [5, 0, 3], [5, 3, 0], [1, 1, 1], [64, 64, 8], [65, 130, 19], [3, 1, 100]];
    for sizes in small.iter().chain(if gpu.is_gpu() { ON_A_GPU } else { &[] }) {
        check::<f32>(&gpu, None, *sizes);
        check::<f16>(&gpu, None, *sizes);
        check::<bf16>(&gpu, None, *sizes);
    }
}

#[test]
fn the_kernel_for_f32_gives_the_product() {
    let gpu = device_for(Path::Single(1));
    let sizes = if gpu.is_gpu() { ON_A_GPU } else { &[[130, 259, 5], [9, 8, 43]] };
    for sizes in sizes {
        check::<f32>(&gpu, Some(Path::Single(1)), *sizes);
        check::<f32>(&gpu, Some(Path::Single(2)), *sizes);
    }
}

#[test]
fn the_kernel_for_ampere_gives_the_product() {
    let gpu = device_for(Path::Ampere);
    let sizes = if gpu.is_gpu() { ON_A_GPU } else { &[[130, 99, 5], [9, 8, 200]] };
    for sizes in sizes {
        check::<bf16>(&gpu, Some(Path::Ampere), *sizes);
        if gpu.is_gpu() {
            check::<f16>(&gpu, Some(Path::Ampere), *sizes);
        }
    }
}

#[test]
fn the_routines_for_hopper_give_the_product() {
    let gpu = device_for(Path::Tiles);
    for sizes in if gpu.is_gpu() { ON_A_GPU } else { &[[130, 99, 5], [9, 8, 200]] } {
        check::<bf16>(&gpu, Some(Path::Tiles), *sizes);
    }
    check::<f16>(&gpu, None, [1, if gpu.is_gpu() { 9001 } else { 9 }, 136]);
}

/// A kernel that pads by reading on into the next row multiplies that by zero, which shows only on such values.
#[test]
fn an_infinity_reaches_only_its_own_row_and_column() {
    fn check<T: Kernels>(gpu: &GpuBackend, path: Path) {
        let ([m, n, k], infinity) = ([3, 5, 9], T::from_f32(f32::INFINITY));
        for is_transposed in [false, true] {
            let (mut a, mut b) = (vec![T::ONE; m * k], vec![T::ONE; k * n]);
            (a[k], b[if is_transposed { 2 * k } else { 2 }]) = (infinity, infinity);
            let (a, b, mut c) = (gpu.upload(&a).unwrap(), gpu.upload(&b).unwrap(), gpu.zeros(m * n).unwrap());
            launch::launch(gpu, path, is_transposed, Product { a: &a, b: &b, c: &mut c, sizes: [m, n, k] })
                .unwrap();
            let expected =
                (0..m * n).map(|index| if index / n == 1 || index % n == 2 { f32::INFINITY } else { 9.0 });
            assert!(c.to_vec().unwrap().into_iter().map(T::to_f32).eq(expected), "{path:?}");
        }
    }
    let gpu = gpu();
    for path in [Path::Portable, Path::Single(2), Path::Ampere, Path::Tiles] {
        match path {
            _ if !has(&gpu, path) => {}
            Path::Portable | Path::Single(_) => check::<f32>(&gpu, path),
            _ => check::<f16>(&gpu, path),
        }
    }
}

/// The views start off a vector, so a GPU works on copies, which the graph must make anew each time.
#[test]
fn a_graph_replays_products_of_views_and_leaves_their_neighbours_alone() {
    fn check<T: GemmElement>(gpu: &GpuBackend, offset: usize, sizes @ [m, n, k]: [usize; 3]) {
        let poisoned = |len| gpu.upload(&vec![T::from_f32(f32::NAN); len + 64]).unwrap();
        let (mut a, mut b, mut c) = (poisoned(m * k), poisoned(k * n), poisoned(m * n));
        let [in_a, in_b, in_c] = [m * k, k * n, m * n].map(|len| offset..offset + len);
        let recorder = gpu.record();
        gemm(
            &recorder,
            &a.slice(in_a.clone()),
            &b.slice(in_b.clone()),
            &mut c.slice_mut(in_c.clone()),
            sizes,
        )
        .unwrap();
        let graph = recorder.finish().unwrap();
        for seed in [3, 5] {
            let (x, y) = (random::<T>(m * k, seed), random::<T>(k * n, seed + 1));
            a.slice_mut(in_a.clone()).copy_from(&x).unwrap();
            b.slice_mut(in_b.clone()).copy_from(&y).unwrap();
            gpu.replay(&graph).unwrap();
            for (index, got) in c.to_vec().unwrap().into_iter().enumerate() {
                if in_c.contains(&index) {
                    let (row, column) = ((index - offset) / n, (index - offset) % n);
                    let terms = (0..k).map(|depth| (x[row * k + depth], y[depth * n + column]));
                    assert_is_sum(got, terms, || format!("[{row}, {column}] of {sizes:?} from {offset}"));
                } else {
                    assert!(got.is_nan(), "element {index} is outside {in_c:?}");
                }
            }
        }
    }
    let gpu = gpu();
    for (offset, sizes) in [(1, [24, 40, 16]), (8, [24, 40, 16]), (8, [21, 35, 13])] {
        check::<f32>(&gpu, offset, sizes);
        check::<bf16>(&gpu, offset, sizes);
    }
}

#[test]
#[ignore = "it needs a GPU with 40 GiB free"]
fn each_matrix_may_have_more_than_2_to_the_32_elements() {
    /// `len` elements that repeat `pattern`.
    fn repeat<T: Kernels>(gpu: &GpuBackend, pattern: &[T], len: usize) -> Buffer<T> {
        let (mut buffer, mut done) = (gpu.allocate(len).unwrap(), pattern.len().min(len));
        buffer.slice_mut(..done).copy_from(&pattern[..done]).unwrap();
        while done < len {
            let (count, (from, mut to)) = (done.min(len - done), buffer.split_at_mut(done));
            gpu.copy(&from.slice(..count), &mut to.slice_mut(..count)).unwrap();
            done += count;
        }
        buffer
    }
    fn check<T: Kernels>(gpu: &GpuBackend, paths: &[Path], sizes @ [m, n, k]: [usize; 3]) {
        // The length is prime, so an index that wraps gives another value.
        let pattern = random::<T>(100_003, 7);
        let at = |index: usize| pattern[index % pattern.len()];
        let (a, b, mut c) =
            (repeat(gpu, &pattern, m * k), repeat(gpu, &pattern, k * n), gpu.allocate(m * n).unwrap());
        for (path, is_transposed) in
            paths.iter().filter(|path| has(gpu, **path)).flat_map(|p| [(*p, false), (*p, true)])
        {
            gpu.fill(&mut c, T::from_f32(f32::NAN)).unwrap();
            launch::launch(gpu, path, is_transposed, Product { a: &a, b: &b, c: &mut c, sizes }).unwrap();
            for first in (0..=16).map(|part| (m * n - 40) * part / 16) {
                for (index, got) in (first..).zip(c.slice(first..first + 40).to_vec().unwrap()) {
                    let (row, column) = (index / n, index % n);
                    let b = |depth| at(if is_transposed { column * k + depth } else { depth * n + column });
                    let terms = (0..k).map(|depth| (at(row * k + depth), b(depth)));
                    assert_is_sum(got, terms, || format!("[{row}, {column}] of {sizes:?} on {path:?}"));
                }
            }
        }
    }
    let gpu = gpu();
    assert!(gpu.is_gpu() && gpu.memory().unwrap().free_bytes >= Some(40 << 30), "{gpu} is too small");
    for sizes in [[65_600, 65_603, 9], [8_300_000, 8, 523], [8, 8_300_000, 523]] {
        check::<bf16>(&gpu, &[Path::Portable, Path::Ampere, Path::Tiles], sizes);
        gpu.trim_memory().unwrap();
        check::<f32>(&gpu, &[Path::Single(1), Path::Single(2)], sizes);
    }
}

#[test]
fn a_wrong_length_is_refused() {
    let gpu = gpu();
    let (six, mut c) = (gpu.zeros::<f32>(6).unwrap(), gpu.zeros(4).unwrap());
    let refusals = [
        (gemm(&gpu, &six, &six, &mut c, [2, 2, 4]), "`a` has 6 elements, but must have 2 rows of 4"),
        (gemm(&gpu, &six, &six, &mut c, [2, 4, 3]), "`b` has 6 elements, but must have 3 rows of 4"),
        (
            gemm_transposed(&gpu, &six, &six, &mut c, [2, 4, 3]),
            "`b` has 6 elements, but must have 4 rows of 3",
        ),
        (gemm(&gpu, &six, &six, &mut c, [3, 3, 2]), "`c` has 4 elements, but must have 3 rows of 3"),
        (gemm(&gpu, &six, &six, &mut c, [usize::MAX, 2, 2]), "`a` has 6 elements"),
    ];
    for (result, expected) in refusals {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(expected),
            "{error}"
        );
    }
}
