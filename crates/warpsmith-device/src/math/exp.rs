//! Exponentials.

use super::Float;
use super::hardware::single::{estimate_exp2, saturating_mul_add};
use super::polynomials::EXP;
use super::real::{Real, constant, either};
use super::wide::{LN_2, LOG2_E, Wide};

/// The value `2^k * (1 + fraction)`, which can lie outside the range of `T`.
pub struct Exponential<T> {
    pub k: i32,
    pub fraction: T,
}

impl<T: Real> Exponential<T> {
    /// `exp(x)`, for `|x|` below a few thousand.
    #[inline(always)]
    pub fn of(x: T) -> Self {
        // Adding a negative zero is no operation, so the optimiser drops it.
        Self::of_wide(Wide { high: x, low: -T::ZERO })
    }

    #[inline(always)]
    pub fn of_wide(x: Wide<T>) -> Self {
        let ((steps, k), ln_2) = (x.high.times_to_integer(LOG2_E.to().high), LN_2.to::<T>());
        // The first product cancels exactly.
        Self::of_reduced(
            k,
            Wide { high: steps.mul_add(-ln_2.high, x.high), low: steps.mul_add(-ln_2.low, x.low) },
        )
    }

    /// `2^k * exp(r)`, for `|r| <= 0.35`.
    #[inline(always)]
    fn of_reduced(k: i32, r: Wide<T>) -> Self {
        let sum = r.rounded();
        Self { k, fraction: r.high + (sum * sum).mul_add(EXP.at(sum), r.low) }
    }

    /// The value, of which `ln` is roughly the logarithm.
    #[inline(always)]
    pub fn value(self, ln: T) -> T {
        assemble(T::ONE + self.fraction, self.k, ln)
    }
}

/// `significand * 2^k`, of which `ln` is roughly the logarithm. If that is far out of range, they may be anything.
#[inline(always)]
fn assemble<T: Real>(significand: T, k: i32, ln: T) -> T {
    // The rare case undoes the usual one, which keeps that out of a branch of its own.
    let usual = significand.add_to_exponent(k);
    if ln.is_smaller_than(either(86.0, 707.0)) {
        usual
    } else if ln.is_smaller_than(either(110.0, 760.0)) {
        usual.add_to_exponent(k.wrapping_neg()).scale(k)
    } else if ln < T::ZERO {
        T::ZERO
    } else {
        ln + T::INFINITY
    }
}

#[inline]
pub fn exp<T: Real>(x: T) -> T {
    if T::IS_F32 {
        return T::from_f32(exp_on_hardware(x.to_f32()));
    }
    // This is three operations shorter than an `Exponential`, whose care over small fractions is not needed here.
    let ((steps, k), ln_2) = (x.times_to_integer(LOG2_E.to().high), LN_2.to::<T>());
    let r = steps.mul_add(-ln_2.low, steps.mul_add(-ln_2.high, x));
    assemble(r.mul_add(r.mul_add(EXP.at(r), T::ONE), T::ONE), k, x)
}

/// `2^k * 2^(x log2(e) - k)`, where `2^k` is the nearest normal power of two.
///
/// The second factor takes whatever lies beyond that range, so no argument is a special case.
#[inline(always)]
fn exp_on_hardware(x: f32) -> f32 {
    const SHIFTER: f32 = (1 << 23) as f32;
    let log2_e = LOG2_E.to::<f32>();
    // Saturation is the one clamp that costs no instruction. Here 0 stands for k = -126, and 1 for k = 127.
    let position = saturating_mul_add(x, log2_e.high / 253.0, 126.0 / 253.0);
    let biased = Float::mul_add(position, 253.0, SHIFTER + 1.0);
    let rest = Float::mul_add(x, log2_e.low, Float::mul_add(x, log2_e.high, SHIFTER + 127.0 - biased));
    estimate_exp2(rest) * f32::from_bits(biased.to_bits() << 23)
}

#[inline]
pub fn exp2<T: Real>(x: T) -> T {
    if T::IS_F32 {
        let x = x.to_f32();
        let (x, factor) = if x < -126.0 { (x + 64.0, f32::power_of_two(-64)) } else { (x, 1.0) };
        return T::from_f32(estimate_exp2(x) * factor);
    }
    let ((steps, k), ln_2) = (x.times_to_integer(T::ONE), LN_2.to::<T>());
    Exponential::of_reduced(k, ln_2.times(x - steps)).value(x * ln_2.high)
}

#[inline]
pub fn exp_m1<T: Real>(x: T) -> T {
    // Beyond these limits the result is -1 or infinite.
    let limited = x.max(constant(-40.0)).min(either(89.0, 710.0));
    let Exponential { k, fraction } = Exponential::of(limited);
    // Half of the result, because `2^k` can overflow where the result does not.
    let power = T::power_of_two(k - 1);
    let half = power.mul_add(fraction, power - constant(0.5));
    if x == T::ZERO || x.is_nan() {
        x
    } else if k == 0 {
        fraction
    } else {
        half + half
    }
}
