//! Hyperbolic functions and their inverses.

use core::f64::consts::LOG2_E;

use super::exp::Exponential;
use super::hardware::single::estimate_exp2;
use super::log::ln_1p;
use super::polynomials::{SINH, TANH};
use super::real::{Real, constant, either};
use super::wide::LN_2;

/// `(exp(x) + sign * exp(-x)) / 2`, for an `x` that is not negative.
#[inline(always)]
fn mean_of_exponentials<T: Real>(x: T, sign: T) -> T {
    // The limit lies just past overflow.
    let limit = either(90.0, 711.0);
    let Exponential { k, fraction } = Exponential::of(if x > limit { limit } else { x });
    let weight = sign * T::power_of_two(-2 * k.clamp(0, 60));
    let sum = T::ONE + weight.mul_add((T::ONE + fraction).quick_recip(), fraction);
    sum.scale(k.clamp(0, T::BIAS + 8) - 1)
}

#[inline]
pub fn sinh<T: Real>(x: T) -> T {
    let (a, square) = (x.abs(), x * x);
    if a < T::ONE { a.mul_add(square * SINH.at(square), a) } else { mean_of_exponentials(a, -T::ONE) }
        .copysign(x)
}

#[inline]
pub fn cosh<T: Real>(x: T) -> T {
    mean_of_exponentials(x.abs(), T::ONE)
}

#[inline]
pub fn tanh<T: Real>(x: T) -> T {
    let (a, square) = (x.abs(), x * x);
    let exp_2a = || {
        if T::IS_F32 {
            // The argument's rounding error grows with `a`, but the result depends on it less and less.
            return T::from_f32(estimate_exp2(a.to_f32() * (2.0 * LOG2_E) as f32));
        }
        let Exponential { k, fraction } = Exponential::of((a + a).min(constant(40.0)));
        (T::ONE + fraction).add_to_exponent(k)
    };
    let far = || (exp_2a() + T::ONE).quick_recip().mul_add(constant(-2.0), T::ONE);
    let near = || a.mul_add(square * TANH.at(square), a);
    match a >= constant(0.625) {
        // In `f32` both cost less than a branch on which lanes disagree.
        is_far if T::IS_F32 => core::hint::select_unpredictable(is_far, far(), near()),
        true => far(),
        false => near(),
    }
    .copysign(x)
}

/// `ln(1 + near())`, or for an `x` so large that its square could overflow, `ln(2x)`.
#[inline(always)]
fn ln_1p_or_far<T: Real>(x: T, near: impl FnOnce() -> T) -> T {
    let (argument, rest) = if x > constant(1e18) { (x, LN_2.to().high) } else { (near(), T::ZERO) };
    ln_1p(argument) + rest
}

#[inline]
pub fn asinh<T: Real>(x: T) -> T {
    let a = x.abs();
    ln_1p_or_far(a, || a.mul_add(a * (T::ONE + a.mul_add(a, T::ONE).sqrt()).quick_recip(), a)).copysign(x)
}

#[inline]
pub fn acosh<T: Real>(x: T) -> T {
    if x < T::ONE { T::NAN } else { ln_1p_or_far(x, || x - T::ONE + x.mul_add(x, -T::ONE).sqrt()) }
}

#[inline]
pub fn atanh<T: Real>(x: T) -> T {
    let a = x.abs();
    (ln_1p((a + a) / (T::ONE - a)) * constant(0.5)).copysign(x)
}
