//! Tests the products in `epilogues`. Small integers make every sum exact.

use warpsmith::device::f16;
use warpsmith::{GpuBackend, Result, Tensor, TensorMut};

use crate::epilogues::{layer, marked};

fn integers(len: usize) -> Vec<f16> {
    let mut random = fastrand::Rng::with_seed(len as u64);
    Vec::from_iter((0..len).map(|_| f16::from(random.i8(-4..=4))))
}

fn dot<'a>(a: &[f16], b: impl Iterator<Item = &'a f16>) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.to_f32() * b.to_f32()).sum()
}

#[test]
fn a_closure_adds_a_bias_and_an_activation() -> Result<()> {
    let (gpu, [m, n, k]) = (GpuBackend::new(crate::MODULES)?, [130, 135, 72]);
    let (x, weights, bias) =
        (integers(m * k), integers(n * k), Vec::from_iter((0..n).map(|j| j as f32 - 70.0)));
    let (left, right, mut y) = (gpu.upload(&x)?, gpu.upload(&weights)?, gpu.upload(&vec![f32::NAN; m * n])?);
    let (left, right) = (Tensor::new(&left, [m, k])?, Tensor::new(&right, [n, k])?);
    layer(&gpu, left, right, &gpu.upload(&bias)?, TensorMut::new(&mut y, [m, n])?)?;
    let expected = |i: usize| (dot(&x[i / n * k..][..k], weights[i % n * k..].iter()) + bias[i % n]).max(0.0);
    assert_eq!(y.to_vec()?, Vec::from_iter((0..m * n).map(expected)));
    Ok(())
}

#[test]
fn a_closure_gets_each_place_and_one_factor_serves_all_matrices() -> Result<()> {
    let (gpu, [m, n, k]) = (GpuBackend::new(crate::MODULES)?, [70, 72, 80]);
    let (a, b) = (integers(6 * m * k), integers(k * n));
    let (left, right, mut c) = (gpu.upload(&a)?, gpu.upload(&b)?, gpu.upload(&vec![f32::NAN; 6 * m * n])?);
    let (left, right) = (Tensor::new(&left, [2, 3, m, k])?, Tensor::new(&right, [k, n])?);
    marked(&gpu, left, right, TensorMut::new(&mut c, [2, 3, m, n])?)?;
    let expected = |i: usize| {
        let place = ((i / n / m / 3 * 10 + i / n / m % 3) * 100 + i / n % m) * 100 + i % n;
        dot(&a[i / n * k..][..k], b[i % n..].iter().step_by(n)) + place as f32
    };
    assert_eq!(c.to_vec()?, Vec::from_iter((0..6 * m * n).map(expected)));
    Ok(())
}
