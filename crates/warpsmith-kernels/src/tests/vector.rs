use warpsmith::device::{bf16, f16};
use warpsmith::{GpuBackend, Launch, Result};

use super::{Fenced, assert_refused, gpu, random, random_bits, sizes};
use crate::vector::kernels::by_vectors;
use crate::{Quantized, VectorElement, matvec, matvec_quantized, quantize};

fn values<T: VectorElement>(len: usize) -> Vec<T> {
    random(len, |random| T::from_f32(random.f32() * 2.0 - 1.0))
}

/// The weights that `bytes` and `scales` stand for.
fn expand<T: VectorElement>(bytes: &[u8], scales: &[T], bits: usize, group: usize) -> Vec<f64> {
    let integer = |index: usize| match bits {
        8 => f64::from(bytes[index].cast_signed()),
        _ => f64::from(bytes[index / 2] >> (index % 2 * 4) & 15) - 8.0,
    };
    Vec::from_iter((0..scales.len() * group).map(|index| integer(index) * scales[index / group].to_f64()))
}

/// A result may be off by one rounding to `T`, and by a small share of the sum of the products' magnitudes.
#[track_caller]
fn compare<T: VectorElement>(got: &[T], input: &[T], weights: &[f64], [m, n, k]: [usize; 3]) {
    assert_eq!(got.len(), m * n);
    for (index, got) in got.iter().map(|got| got.to_f64()).enumerate() {
        let products = (0..k).map(|i| input[index / n * k + i].to_f64() * weights[index % n * k + i]);
        let (sum, magnitudes) = (products.clone().sum::<f64>(), products.map(f64::abs).sum::<f64>());
        let bound = sum.abs() * T::EPSILON.to_f64() / 2.0 + magnitudes * 2e-5 + 1e-7;
        assert!((got - sum).abs() <= bound, "{got} is not {sum} at {index} of {:?}", [m, n, k]);
    }
}

fn check_floats<T: VectorElement>() -> Result<()> {
    let gpu = gpu();
    let small = [[1, 0, 8], [0, 3, 8], [2, 3, 0], [1, 1, 8], [1, 37, 576], [3, 9, 2056], [2, 5, 33]];
    let cases = sizes(&gpu, &small, &[[1, 4099, 4096], [2, 1000, 14336]]);
    let skewed = [[1, 0], [0, 3]].map(|skews| ([2, 6, 64], skews));
    for (shape @ [m, n, k], skews) in cases.into_iter().map(|shape| (shape, [0, 0])).chain(skewed) {
        let (input, weights) = (values::<T>(m * k), values::<T>(n * k));
        let (x, w) = (Fenced::input(&gpu, &input, skews[0])?, Fenced::input(&gpu, &weights, skews[1])?);
        let mut output = Fenced::output(&gpu, m * n, 1)?;
        matvec(&gpu, &x.view(), &w.view(), &mut output.view_mut(), shape)?;
        compare(&output.read()?, &input, &Vec::from_iter(weights.iter().map(|w| w.to_f64())), shape);
    }
    Ok(())
}

#[test]
fn weights_of_16_bits() -> Result<()> {
    check_floats::<f16>().and_then(|()| check_floats::<bf16>())
}

fn check_integers<T: VectorElement>(gpu: &GpuBackend, bits: usize, group: usize) -> Result<()> {
    let small = [[1, 0, 128], [2, 3, 0], [1, 1, group], [1, 37, 5 * group], [3, 17, 4224]];
    for [m, n, k] in sizes(gpu, &small, &[[1, 1001, 4096], [2, 100, 14336]]) {
        let (input, bytes) = (values::<T>(m * k), random_bits::<u8>(n * k * bits / 8));
        let scales = random(n * k / group, |random| T::from_f32((random.f32() - 0.5) / 8.0));
        let (b, s) = (Fenced::input(gpu, &bytes, 0)?, Fenced::input(gpu, &scales, 1)?);
        let weights = Quantized { bytes: &b.view(), scales: &s.view(), bits, group, shape: [n, k] };
        let (x, mut output) = (Fenced::input(gpu, &input, m / 3)?, Fenced::output(gpu, m * n, 1)?);
        matvec_quantized(gpu, &x.view(), weights, &mut output.view_mut(), m)?;
        compare(&output.read()?, &input, &expand(&bytes, &scales, bits, group), [m, n, k]);
    }
    Ok(())
}

#[test]
fn weights_of_8_and_4_bits() -> Result<()> {
    let gpu = gpu();
    for (bits, group) in [8, 4].into_iter().flat_map(|bits| [32, 64, 128].map(|group| (bits, group))) {
        check_integers::<f16>(&gpu, bits, group)?;
        check_integers::<bf16>(&gpu, bits, group)?;
    }
    Ok(())
}

#[test]
fn the_loops_for_nvidia_are_right_on_the_cpu() -> Result<()> {
    let (cpu, [n, k]) = (GpuBackend::open("cpu", crate::MODULES)?, [5, 2176]);
    let (weights, mut output) = (values::<bf16>(n * k), cpu.zeros(n)?);
    let (bytes, scales) = (random_bits::<u8>(n * k), values::<bf16>(n * k / 64));
    for (bits, kernel) in [16, 8, 4].into_iter().zip([by_vectors::<16>, by_vectors::<8>, by_vectors::<4>]) {
        let (bytes, expanded) = match bits {
            16 => (super::bytes_of(&weights), Vec::from_iter(weights.iter().map(|w| w.to_f64()))),
            _ => (&bytes[..n * k * bits / 8], expand(&bytes, &scales, bits, 64)),
        };
        let (bytes, scales) = (&cpu.upload(bytes)?, &cpu.upload(&scales)?);
        let mut run = |input: &[bf16]| {
            let weights = crate::dots::WeightsArgs { bytes, scales, rows: n, columns: k, group: 64 };
            kernel(&cpu, Launch::blocks(n).threads(64), weights, &cpu.upload(input)?, &mut output)?;
            output.to_vec()
        };
        let mut input = values::<bf16>(k);
        input[64..128].fill(bf16::ZERO);
        for outlier in [0.5, 3000.0, -1e30] {
            input[7] = bf16::from_f32(outlier);
            compare(&run(&input)?, &input, &expanded, [1, n, k]);
        }
        for special in [bf16::NAN, bf16::NEG_INFINITY] {
            input[7] = special;
            assert!(run(&input)?.iter().all(|sum| !sum.is_finite()), "{special} was lost at {bits} bits");
        }
    }
    Ok(())
}

fn check_rounding<T: VectorElement>(gpu: &GpuBackend, bits: usize, group: usize) -> Result<()> {
    for shape @ [n, k] in sizes(gpu, &[[0, 128], [3, group], [7, 384]], &[[1001, 4096]]) {
        let mut weights = values::<T>(n * k);
        weights.iter_mut().skip(group).take(group).for_each(|weight| *weight = T::ZERO);
        let (mut bytes, mut scales) =
            (Fenced::output(gpu, n * k * bits / 8, 0)?, Fenced::output(gpu, n * k / group, 1)?);
        let input = Fenced::input(gpu, &weights, 1)?;
        quantize(gpu, &input.view(), &mut bytes.view_mut(), &mut scales.view_mut(), bits, group, shape)?;

        let (scales, limit) = (scales.read()?, f64::from(1 << (bits - 1)));
        let rounded = expand(&bytes.read()?, &scales, bits, group);
        for (index, scale) in scales.iter().map(|scale| scale.to_f64()).enumerate() {
            let own = index * group..(index + 1) * group;
            let largest = weights[own.clone()].iter().map(|weight| weight.to_f64().abs()).fold(0.0, f64::max);
            assert_eq!(scale.abs(), largest / limit, "the scale of group {index} of {shape:?}");
            for (weight, got) in weights[own.clone()].iter().map(|weight| weight.to_f64()).zip(&rounded[own])
            {
                let steps = if scale == 0.0 { 0.0 } else { (weight / scale).clamp(-limit, limit - 1.0) };
                assert!((got - steps * scale).abs() <= scale.abs() * 0.50001, "{weight} became {got}");
            }
        }
    }
    Ok(())
}

#[test]
fn weights_become_the_nearest_integers() -> Result<()> {
    let gpu = gpu();
    for (bits, group) in [8, 4].into_iter().flat_map(|bits| [32, 64, 128].map(|group| (bits, group))) {
        check_rounding::<f16>(&gpu, bits, group)?;
        check_rounding::<bf16>(&gpu, bits, group)?;
    }
    Ok(())
}

#[test]
fn the_arguments_fit_the_shape() -> Result<()> {
    let gpu = gpu();
    let (input, bytes, scales) = (gpu.zeros::<f16>(64)?, gpu.zeros(80)?, gpu.zeros(4)?);
    let mut output = gpu.zeros(2)?;
    let result = matvec(&gpu, &input, &input, &mut output, [1, 2, 64]);
    assert_refused(result, "cannot run `matvec`: `weights` has 64 elements, but must have 2 rows of 64");

    let (aligned, skewed) = (bytes.slice(..64), bytes.slice(4..68));
    let right = Quantized { bytes: &aligned, scales: &scales, bits: 4, group: 32, shape: [2, 64] };
    for (weights, why) in [
        (Quantized { bits: 3, ..right }, "`bits` is 3, but must be 4 or 8"),
        (Quantized { group: 16, ..right }, "`group` is 16, but must be 32, 64 or 128"),
        (Quantized { group: 128, ..right }, "`group` is 128, but must divide the 64 columns"),
        (Quantized { group: 64, ..right }, "`scales` has 4 elements, but must have 2 rows of 1"),
        (Quantized { bits: 8, ..right }, "`bytes` has 64 elements, but must have 2 rows of 64"),
        (
            Quantized { bytes: &skewed, ..right },
            "`bytes` must start at a multiple of 16 bytes. Copy it to a buffer of its own",
        ),
    ] {
        let result = matvec_quantized(&gpu, &input, weights, &mut output, 1);
        assert_refused(result, &format!("cannot run `matvec_quantized`: {why}"));
    }
    Ok(())
}
