//! Approximations for `f32` that take one or two of the GPU's instructions.
//!
//! They take a subnormal argument for zero, and may give zero for a subnormal result. The bounds hold for all other
//! arguments. The CPU keeps to the same bounds, but does not give the same bits.

use core::f32::consts::{LN_2, LOG2_E};

use super::hardware::single;

/// e to the power `x`, within `3 + 1.25 |x|` ulps.
#[inline(always)]
pub fn exp(x: f32) -> f32 {
    exp2(x * LOG2_E)
}

/// 2 to the power `x`, within 3 ulps.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    single::estimate_exp2(x)
}

/// The natural logarithm, within 2^-21 times the larger of 1 and the result's magnitude.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    log2(x) * LN_2
}

/// The logarithm to base 2, within 2^-21 times the larger of 1 and the result's magnitude.
#[inline(always)]
pub fn log2(x: f32) -> f32 {
    single::estimate_log2(x)
}

/// The sine, within 2^-21 times `1 + |x|`.
#[inline(always)]
pub fn sin(x: f32) -> f32 {
    single::estimate_sin(x)
}

/// The cosine, within 2^-21 times `1 + |x|`.
#[inline(always)]
pub fn cos(x: f32) -> f32 {
    single::estimate_cos(x)
}

/// The hyperbolic tangent, within 2^-10 of the result's magnitude.
///
/// Code for an architecture before sm_75, which lacks the instruction, uses the precise form.
#[inline(always)]
pub fn tanh(x: f32) -> f32 {
    if crate::has_arch!("sm_75") { single::estimate_tanh(x) } else { super::hyperbolic::tanh(x) }
}

/// The square root, within 2 ulps.
#[inline(always)]
pub fn sqrt(x: f32) -> f32 {
    single::estimate_sqrt(x)
}

/// `1 / x.sqrt()`, within 2 ulps.
#[inline(always)]
pub fn rsqrt(x: f32) -> f32 {
    single::estimate_rsqrt(x)
}

/// `1 / x`, within 1 ulp.
#[inline(always)]
pub fn recip(x: f32) -> f32 {
    single::estimate_recip(x)
}

/// `x / divisor`, within 3 ulps while `|divisor|` is at most 2^126.
#[inline(always)]
pub fn div(x: f32, divisor: f32) -> f32 {
    x * recip(divisor)
}
