//! Sums of two floats, for the steps that need more than the working precision.

use core::f64::consts;
use core::ops::{Add, Mul, Neg};

use super::real::{Real, constant};

/// The value `high + low`, where `low` is about a rounding error of `high`.
#[derive(Clone, Copy)]
pub struct Wide<T> {
    pub high: T,
    pub low: T,
}

pub const LN_2: Wide<f64> = Wide { high: consts::LN_2, low: 2.3190468138462996e-17 };
pub const LOG2_E: Wide<f64> = Wide { high: consts::LOG2_E, low: 2.0355273740931033e-17 };
pub const LOG10_E: Wide<f64> = Wide { high: consts::LOG10_E, low: 1.098319650216765e-17 };
pub const PI: Wide<f64> = Wide { high: consts::PI, low: 1.2246467991473532e-16 };
pub const FRAC_PI_2: Wide<f64> = Wide { high: consts::FRAC_PI_2, low: 6.123233995736766e-17 };
pub const TWO_THIRDS: Wide<f64> = Wide { high: 2.0 / 3.0, low: 3.700743415417188e-17 };

impl Wide<f64> {
    /// The same constant in the working precision.
    #[inline(always)]
    pub fn to<T: Real>(self) -> Wide<T> {
        let high: T = constant(self.high);
        Wide { high, low: constant(self.high - high.to_f64() + self.low) }
    }
}

impl<T: Real> Wide<T> {
    /// The exact sum, where `large` is zero or at least as large as `small`.
    #[inline(always)]
    pub fn sum(large: T, small: T) -> Self {
        let high = large + small;
        Self { high, low: large - high + small }
    }

    /// The exact product.
    #[inline(always)]
    pub fn product(a: T, b: T) -> Self {
        let high = a * b;
        Self { high, low: a.mul_add(b, -high) }
    }

    #[inline(always)]
    pub fn times(self, factor: T) -> Self {
        let Self { high, low } = Self::product(self.high, factor);
        Self { high, low: self.low.mul_add(factor, low) }
    }

    #[inline(always)]
    pub fn rounded(self) -> T {
        self.high + self.low
    }

    /// Like [`rounded`](Self::rounded), for a value that may have overflowed. Its low part is then NaN.
    #[inline(always)]
    pub fn rounded_or_infinite(self) -> T {
        if self.high.is_finite() { self.rounded() } else { self.high }
    }

    /// The sum, whichever of the two is the larger.
    #[inline(always)]
    pub fn plus(self, other: Self) -> Self {
        if self.high.abs() < other.high.abs() { other + self } else { self + other }
    }

    #[inline(always)]
    pub fn over(self, divisor: Self) -> Self {
        let high = self.high / divisor.high;
        let remainder = (-high).mul_add(divisor.low, (-high).mul_add(divisor.high, self.high) + self.low);
        Self { high, low: remainder / divisor.high }
    }
}

impl<T: Real> From<T> for Wide<T> {
    #[inline(always)]
    fn from(high: T) -> Self {
        Self { high, low: T::ZERO }
    }
}

impl<T: Real> Neg for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

/// The left side must be zero or the larger.
impl<T: Real> Add for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn add(self, small: Self) -> Self {
        let Self { high, low } = Self::sum(self.high, small.high);
        Self { high, low: low + (self.low + small.low) }
    }
}

impl<T: Real> Mul for Wide<T> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let Self { high, low } = self.times(other.high);
        Self { high, low: self.high.mul_add(other.low, low) }
    }
}
