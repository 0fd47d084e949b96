//! The error function and its complement.

use super::exp::{Exponential, exp};
use super::polynomials::{ERF, ERFC, LN_ERFC};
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
    let (half, three) = (constant::<T>(0.5), constant::<T>(3.0));
    if x.abs() >= half {
        // From this limit on, the result rounds to 0.
        let a = x.abs().min(either(10.5, 27.5));
        let scaled = ERFC.at((a - three) * (a + three).quick_recip());
        // The quotient is corrected by its remainder, which also undoes the rounding of the divisor.
        let recip = (a + half).quick_recip();
        let quotient = scaled * recip;
        let lost = (-quotient).mul_add(a, (-quotient).mul_add(half, scaled)) * recip;
        let Exponential { k, fraction } = Exponential::of_wide(Wide::product(-a, a));
        let tail = (quotient + quotient.mul_add(fraction, lost.mul_add(fraction, lost))).scale(k);
        if x < T::ZERO { constant::<T>(2.0) - tail } else { tail }
    } else {
        T::ONE - near_zero(x)
    }
}
