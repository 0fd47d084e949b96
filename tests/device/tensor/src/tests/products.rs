use std::fmt::Debug;

use warpsmith::device::tensor::{Factor, Multiplies};
use warpsmith::device::{F8E4M3, F8E5M2, bf16, f16};
use warpsmith::{GpuBackend, Kernel, Launch, Result, TensorMap};

use super::{hopper, whole_numbers};
use crate::kernels::products::*;

/// Whole numbers from -4 to 3. Every format holds them, and the sums of 8-bit floats keep enough bits for their products.
fn small_numbers(len: usize) -> Vec<i8> {
    Vec::from_iter(whole_numbers::<f16>(len).into_iter().map(|number| number.to_f32() as i8 >> 2))
}

#[test]
fn every_format_multiplies_from_tiles_and_from_registers() -> Result<()> {
    /// Each factor comes as a function from a small number to an element and its value.
    fn check<A: Multiplies<B>, B: Factor<Sum: Debug + Into<f64>>, const N: usize>(
        gpu: &GpuBackend,
        to_a: fn(i8) -> (A, f64),
        to_b: fn(i8) -> (B, f64),
    ) -> Result<()>
    where
        any_product<A, B, N>: Kernel,
    {
        let depth = 128 / size_of::<A>();
        let numbers = small_numbers((64 + N) * depth);
        let (a, a_values): (Vec<_>, Vec<_>) = numbers[..64 * depth].iter().copied().map(to_a).unzip();
        let (b, b_values): (Vec<_>, Vec<_>) = numbers[64 * depth..].iter().copied().map(to_b).unzip();
        let (a, b, mut output) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.zeros(2 * 64 * N)?);
        let (a, b) = (TensorMap::new(&a, [64, depth], depth)?, TensorMap::new(&b, [N, depth], depth)?);
        any_product::<A, B, N>(gpu, Launch::blocks(1), &a, &b, &mut output)?;
        for (index, got) in output.to_vec()?.into_iter().enumerate() {
            let (a, b) = (&a_values[index / N % 64 * depth..], &b_values[index % N * depth..]);
            let sum = |flips: usize| (0..depth).map(|k| a[k ^ flips] * b[k]).sum::<f64>();
            let expected = sum(0) + if index < 64 * N { 0.0 } else { sum(depth / 4 * 3) };
            assert_eq!(got.into(), expected, "sum {index} with {N} columns");
        }
        Ok(())
    }
    let gpu = hopper();
    let e4m3 = |n: i8| (F8E4M3::from_f32(n.into()), n.into());
    let e5m2 = |n: i8| (F8E5M2::from_f32(n.into()), n.into());
    let half = |n: i8| (f16::from_f32(n.into()), n.into());
    let signed = |n: i8| (n * 31, (n * 31).into());
    let unsigned = |n: i8| (n.cast_unsigned(), n.cast_unsigned().into());
    check::<_, _, 24>(&gpu, e4m3, e5m2)?;
    check::<_, _, 64>(&gpu, e5m2, e4m3)?;
    check::<_, _, 48>(&gpu, signed, signed)?;
    check::<_, _, 8>(&gpu, unsigned, unsigned)?;
    check::<_, _, 40>(&gpu, half, half)
}

#[test]
fn the_sums_of_one_product_feed_the_next() -> Result<()> {
    let gpu = hopper();
    let numbers = Vec::from_iter(small_numbers(192 * 64).into_iter().map(f32::from));
    let input = gpu.upload(&Vec::from_iter(numbers.iter().copied().map(bf16::from_f32)))?;
    let mut output = gpu.zeros(128)?;
    chain(&gpu, Launch::blocks(1), &TensorMap::new(&input, [192, 64], 64)?, &mut output)?;
    let at = |row: usize, column: usize| numbers[row * 64 + column];
    let score = |index: usize| (0..64).map(|k| at(index / 64, k) * at(64 + index % 64, k)).sum::<f32>();
    let scores = Vec::from_iter((0..64 * 64).map(|index| bf16::from_f32(score(index)).to_f32()));
    for (t, sums) in output.to_vec()?.into_iter().enumerate() {
        let expected: [f32; 32] = std::array::from_fn(|index| {
            let (row, column) =
                (t / 32 * 16 + t % 32 / 4 + index / 2 % 2 * 8, index / 4 * 8 + t % 4 * 2 + index % 2);
            (0..64).map(|k| (scores[row * 64 + k] + at(row, k)) * at(128 + k, column)).sum()
        });
        assert_eq!(sums, expected, "thread {t}");
    }
    Ok(())
}
