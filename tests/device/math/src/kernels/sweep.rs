//! Kernels that compare `f32` results with `f64` ones over all `f32` values, and keep the worst.

use warpsmith::device::prelude::*;

use super::functions::Function;

/// The distance of `got` from `truth`, in `unit`. Infinity counts as the first value past the finite ones.
pub fn distance<T: Float>(got: T, truth: f64, unit: f64) -> f64 {
    if got.is_nan() || truth.is_nan() {
        return if got.is_nan() == truth.is_nan() { 0.0 } else { f64::INFINITY };
    }
    let end = T::MAX.to_f64() + ulp::<T>(T::MAX.to_f64());
    (got.to_f64().clamp(-end, end) - truth.clamp(-end, end)).abs() / unit
}

/// The spacing of `T` at `value`.
pub fn ulp<T: Float>(value: f64) -> f64 {
    let normal = value.abs().max(T::MIN_POSITIVE.to_f64()).min(T::MAX.to_f64());
    f64::from_bits(normal.to_bits() >> 52 << 52) * T::EPSILON.to_f64()
}

/// Leaves in each element the largest `error` of its share of the values, and the argument that had it.
fn keep_worst(stride: usize, shares: usize, worst: Each<[f64; 2]>, error: impl Fn(f32, f32) -> f64) {
    for (share, worst) in worst {
        for bits in (share * stride..1 << 32).step_by(shares * stride) {
            let (x, y) =
                (f32::from_bits(bits as u32), f32::from_bits((bits as u32).wrapping_mul(0x9e37_79b1)));
            let error = error(x, y);
            if error > worst[0] {
                *worst = [error, x.into()];
            }
        }
    }
}

/// Measures in ulps.
#[kernel]
pub fn sweep(function: usize, stride: usize, shares: usize, worst: Each<[f64; 2]>) {
    let function = Function::ALL[function];
    keep_worst(stride, shares, worst, |x, y| {
        // Nearly all arbitrary exponents overflow or do nothing, so these aim across the range of results.
        let y = if function == Function::Powf { y.to_bits() as i32 as f32 * 5e-8 / x.ln() } else { y };
        let (got, truth) = (function.generic(x, y), function.generic(f64::from(x), f64::from(y)));
        if function.is_absolute(x.into(), truth) {
            return distance(got, truth, ulp::<f32>(1.0));
        } else if !truth.is_nan() && got.is_sign_negative() != truth.is_sign_negative() {
            return f64::INFINITY;
        }
        distance(got, truth, ulp::<f32>(truth))
    });
}

pub const FAST: [&str; 11] =
    ["exp", "exp2", "ln", "log2", "sin", "cos", "tanh", "sqrt", "rsqrt", "recip", "div"];

/// Measures in units of the documented bound.
#[kernel]
pub fn sweep_fast(function: usize, stride: usize, shares: usize, worst: Each<[f64; 2]>) {
    keep_worst(stride, shares, worst, |x, y| {
        let (wide, step) = (f64::from(x), 1.0 / f64::from(1 << 21));
        let ulps = |count: f64, truth: f64| (truth, count * ulp::<f32>(truth));
        let logarithm = |truth: f64| (truth, step * truth.abs().clamp(1.0, 128.0));
        let wave = |truth: f64| (truth, step * (1.0 + wide.abs()));
        let divisor = if y.is_subnormal() || y.abs() > 0.5 / (f32::MIN_POSITIVE * 2.0) { 3.0 } else { y };
        let (got, (truth, bound)) = match function {
            0 => (fast::exp(x), ulps(3.0 + 1.25 * wide.abs().min(200.0), wide.exp())),
            1 => (fast::exp2(x), ulps(3.0, wide.exp2())),
            2 => (fast::ln(x), logarithm(wide.ln())),
            3 => (fast::log2(x), logarithm(wide.log2())),
            4 => (fast::sin(x), wave(wide.sin())),
            5 => (fast::cos(x), wave(wide.cos())),
            6 => (fast::tanh(x), (wide.tanh(), wide.tanh().abs().max(1e-300) / 1024.0)),
            7 => (fast::sqrt(x), ulps(2.0, wide.sqrt())),
            8 => (fast::rsqrt(x), ulps(2.0, wide.rsqrt())),
            9 => (fast::recip(x), ulps(1.0, wide.recip())),
            _ => (fast::div(x, divisor), ulps(3.0, wide / f64::from(divisor))),
        };
        let is_flushed = got == 0.0 && truth.abs() < f64::from(f32::MIN_POSITIVE) + bound;
        if x.is_subnormal() || is_flushed { 0.0 } else { distance(got, truth, bound) }
    });
}
