//! Logarithms. All use `ln(m) = 2 atanh(s)` with `s = (m - 1) / (m + 1)`, for `m` between √½ and √2.

use core::f64::consts::FRAC_1_SQRT_2;

use super::hardware::single::estimate_log2;
use super::polynomials::{LN, LN_TAIL};
use super::real::{Real, constant};
use super::wide::{LN_2, LOG2_E, LOG10_E, TWO_THIRDS, Wide};

/// `k` and `f` with `x = 2^k * (1 + f)` and `1 + f` between √½ and √2, for a positive normal `x`.
#[inline(always)]
fn split<T: Real>(x: T) -> (i32, T) {
    let k = x.high_word().wrapping_sub(constant::<T>(FRAC_1_SQRT_2).high_word()) >> T::EXPONENT_SHIFT;
    (k, x.add_to_exponent(-k) - T::ONE)
}

/// `ln(2^k * (1 + f))`.
#[inline(always)]
fn ln_of_parts<T: Real>(k: i32, f: T) -> T {
    ln_with_ratio(k, f, f * (f + constant(2.0)).quick_recip())
}

/// `ln(x)` for a positive normal `x`. It uses no estimate, so it has the same bits on every device.
#[inline(always)]
pub fn reproducible_ln<T: Real>(x: T) -> T {
    let (k, f) = split(x);
    ln_with_ratio(k, f, f / (f + constant(2.0)))
}

/// `ln(2^k * (1 + f))`, where `s` is `f / (f + 2)`.
#[inline(always)]
fn ln_with_ratio<T: Real>(k: i32, f: T, s: T) -> T {
    // `2s` is `f - sf`, which leaves the error of `s` only in the small term.
    let square = s * s;
    let ln_1p = s.mul_add(square.mul_add(LN.at(square), -f), f);
    T::from_i32(k).mul_add(LN_2.to().high, ln_1p)
}

/// `logarithm` if the normalized argument `x` is positive and finite, and else what any logarithm gives there.
#[inline(always)]
fn or_special<T: Real>(x: T, logarithm: T) -> T {
    let least = T::MIN_POSITIVE.high_word();
    if (x.high_word().wrapping_sub(least) as u32) < (T::INFINITY.high_word() - least) as u32 {
        logarithm
    } else if T::IS_F32 {
        T::from_f32(estimate_log2(x.to_f32()))
    } else if x == T::ZERO {
        T::NEG_INFINITY
    } else if x < T::ZERO {
        T::NAN
    } else {
        x
    }
}

#[inline]
pub fn ln<T: Real>(x: T) -> T {
    let (x, shift) = x.normalize();
    let (k, f) = split(x);
    or_special(x, ln_of_parts(k + shift, f))
}

#[inline]
pub fn ln_1p<T: Real>(x: T) -> T {
    let sum = T::ONE + x;
    let (k, f) = split(sum);
    // What rounding took from the sum. It has long ceased to matter where the limit on `k` applies.
    let lost = x - (sum - T::ONE);
    let f = lost.mul_add(T::power_of_two(-k.min(100)), f);
    if x == T::ZERO { x } else { or_special(sum, ln_of_parts(k, f)) }
}

/// `ln(x)` with about 11 more bits than `T` has, for a positive finite `x`.
#[inline]
pub fn ln_wide<T: Real>(x: T) -> Wide<T> {
    let (x, shift) = x.normalize();
    let (k, f) = split(x);
    let divisor = Wide::sum(constant(2.0), f);
    let recip = divisor.high.quick_recip();
    let high = f * recip;
    let s = Wide { high, low: (-high).mul_add(divisor.low, (-high).mul_add(divisor.high, f)) * recip };
    let (square, two_thirds) = (s * s, TWO_THIRDS.to::<T>());
    let series = Wide::sum(two_thirds.high, square.high.mul_add(LN_TAIL.at(square.high), two_thirds.low));
    let twice_s = Wide { high: s.high + s.high, low: s.low + s.low };
    LN_2.to().times(T::from_i32(k + shift)) + (twice_s + s * square * series)
}

#[inline]
pub fn log2<T: Real>(x: T) -> T {
    or_special(x.normalize().0, (ln_wide(x) * LOG2_E.to()).rounded())
}

#[inline]
pub fn log10<T: Real>(x: T) -> T {
    or_special(x.normalize().0, (ln_wide(x) * LOG10_E.to()).rounded())
}

#[inline]
pub fn log<T: Real>(x: T, base: T) -> T {
    ln(x) / ln(base)
}
