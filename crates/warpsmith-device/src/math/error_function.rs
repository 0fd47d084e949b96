//! The error function, its complement and its inverse.

use super::exp::{Exponential, exp};
use super::log::ln;
use super::polynomials::{ERF, ERF_INV, ERF_INV_FAR_TAIL, ERF_INV_TAIL, ERFC, LN_ERFC};
use super::real::{Real, constant, either};
use super::wide::Wide;

#[inline(always)]
fn near_zero<T: Real>(x: T) -> T {
    x.mul_add(ERF.at(x * x), x)
}

#[inline]
pub fn erf<T: Real>(x: T) -> T {
    if x.abs() >= T::ONE {
        // From this limit on, the result rounds to 1.
        (T::ONE - exp(LN_ERFC.at(x.abs().min(either(4.0, 6.0)) - T::ONE))).copysign(x)
    } else {
        near_zero(x)
    }
}

#[inline]
pub fn erfc<T: Real>(x: T) -> T {
    let (half, two, three) = (constant::<T>(0.5), constant::<T>(2.0), constant::<T>(3.0));
    // One formula covers `f32`, so that a warp does not run two.
    if !T::IS_F32 && x.abs() < half {
        return T::ONE - near_zero(x);
    }
    // From this limit on, the result rounds to 0. NaN passes.
    let limit = either(10.1, 27.5);
    let a = if x.abs() > limit { limit } else { x.abs() };
    // The quotient is corrected by its remainder, which also undoes the rounding of the divisor.
    let recip = (a + half).quick_recip();
    let (quotient, remainder) = if T::IS_F32 {
        let excess = ERFC.at(a.mul_add((a + two).quick_recip(), -half));
        let quotient = (excess + half) * recip;
        (quotient, (-quotient).mul_add(half, (-quotient).mul_add(a, half)) + excess)
    } else {
        let scaled = ERFC.at((a - three) * (a + three).quick_recip());
        let quotient = scaled * recip;
        (quotient, (-quotient).mul_add(a, (-quotient).mul_add(half, scaled)))
    };
    let lost = remainder * recip;
    let Exponential { k, fraction } = Exponential::of_wide(Wide::product(-a, a));
    let significand = quotient + quotient.mul_add(fraction, lost.mul_add(fraction, lost));
    // `2^k` may be subnormal, but not with this much added to `k`.
    let tail = significand * T::power_of_two(k.wrapping_add(96)) * T::power_of_two(-96);
    if x < T::ZERO { two - tail } else { tail }
}

/// The result is `x` times a smooth function of `w = -ln(1 - x²)`, which is nearly `√w` in the tails.
#[inline]
pub fn erf_inv<T: Real>(x: T) -> T {
    let w = -ln(x.mul_add(-x, T::ONE));
    let ratio = if w < constant(4.0) {
        ERF_INV.at(w - constant(2.0))
    } else if !w.is_finite() {
        w
    } else if T::IS_F32 || w < constant(16.0) {
        ERF_INV_TAIL.at(w.sqrt() - constant(3.0))
    } else {
        ERF_INV_FAR_TAIL.at(w.sqrt() - constant(5.0))
    };
    x * ratio
}
