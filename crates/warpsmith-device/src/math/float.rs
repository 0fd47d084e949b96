//! The trait that gives kernels their math.

use core::fmt::{Debug, Display};
use core::iter::{Product, Sum};
use core::ops::{Add, AddAssign, Div, DivAssign, Mul, MulAssign, Neg, Rem, RemAssign, Sub, SubAssign};

use super::{basic, error_function, exp, gamma, hardware, hyperbolic, inverse_trig, log, power, trig};
use crate::Pod;

pub(crate) trait Sealed: crate::memory::Sealed {}

/// Gives floats, in a kernel, the methods that otherwise need `std`. It is also the bound for generic code.
///
/// A bound in ulps is the largest distance from the true value, over every argument. Zeros, infinities and NaN
/// come out as they do in `std`. A method with no bound stated is exact or correctly rounded, so a GPU and the CPU
/// agree bit for bit. `f16` and `bf16` compute the others in `f32`, and are within 0.501 ulp.
///
/// On the CPU, `x.exp()` on a plain `f32` or `f64` is `std`'s own method. `Float::exp(x)` and generic code use the
/// GPU's algorithm everywhere.
#[expect(private_bounds, reason = "it seals the trait")]
pub trait Float:
    Sealed
    + Pod
    + Send
    + Sync
    + Default
    + Debug
    + Display
    + PartialOrd
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
    + AddAssign
    + SubAssign
    + MulAssign
    + DivAssign
    + RemAssign
    + Sum
    + Product
{
    /// Positive zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;
    /// The distance from one to the next larger value.
    const EPSILON: Self;
    /// The smallest positive normal value.
    const MIN_POSITIVE: Self;
    /// The most negative finite value.
    const MIN: Self;
    /// The largest finite value.
    const MAX: Self;
    /// Positive infinity.
    const INFINITY: Self;
    /// Negative infinity.
    const NEG_INFINITY: Self;
    /// Not a number.
    const NAN: Self;

    /// The nearest value.
    fn from_f32(value: f32) -> Self;
    /// The nearest value. `f16` and `bf16` round to `f32` first.
    fn from_f64(value: f64) -> Self;
    /// The nearest `f32`.
    fn to_f32(self) -> f32;
    /// The same value as an `f64`.
    fn to_f64(self) -> f64;

    /// Whether this is NaN.
    fn is_nan(self) -> bool;
    /// Whether this is neither infinite nor NaN.
    fn is_finite(self) -> bool;
    /// Whether the sign bit is set, as it is in `-0.0`.
    fn is_sign_negative(self) -> bool;
    /// The magnitude of `self` with the sign of `sign`.
    fn copysign(self, sign: Self) -> Self;
    /// The magnitude.
    fn abs(self) -> Self;
    /// The smaller value, or the other one if one is NaN. Of two zeros it may be either.
    fn min(self, other: Self) -> Self;
    /// The larger value, or the other one if one is NaN. Of two zeros it may be either.
    fn max(self, other: Self) -> Self;
    /// `1 / self`.
    fn recip(self) -> Self;
    /// `self * a + b` with one rounding. Rust never fuses the two operations by itself.
    fn mul_add(self, a: Self, b: Self) -> Self;

    /// The largest integer that is not above `self`.
    fn floor(self) -> Self;
    /// The smallest integer that is not below `self`.
    fn ceil(self) -> Self;
    /// The integer part.
    fn trunc(self) -> Self;
    /// The nearest integer, with halves going away from zero.
    fn round(self) -> Self;
    /// The nearest integer, with halves going to the even one.
    fn round_ties_even(self) -> Self;
    /// `self - self.trunc()`.
    fn fract(self) -> Self;
    /// The quotient that goes with [`rem_euclid`](Self::rem_euclid), rounded as in `std`.
    fn div_euclid(self, divisor: Self) -> Self;
    /// The remainder that is not negative, rounded as in `std`.
    fn rem_euclid(self, divisor: Self) -> Self;

    /// The square root.
    fn sqrt(self) -> Self;
    /// `1 / self.sqrt()`, within 2 ulps.
    fn rsqrt(self) -> Self;
    /// The cube root, within 1 ulp.
    fn cbrt(self) -> Self;
    /// `(self² + other²).sqrt()` with no overflow on the way, within 2 ulps.
    fn hypot(self, other: Self) -> Self;
    /// `self` to the power `n` by repeated squaring, within `|n|` ulps while `self` to the `|n|` is normal.
    fn powi(self, n: i32) -> Self;
    /// `self` to the power `n`, within 2 ulps.
    fn powf(self, n: Self) -> Self;

    /// e to the power `self`, within 3 ulps for `f32` and 1 for `f64`.
    fn exp(self) -> Self;
    /// 2 to the power `self`, within 3 ulps for `f32` and 1 for `f64`.
    fn exp2(self) -> Self;
    /// `self.exp() - 1`, within 2 ulps.
    fn exp_m1(self) -> Self;
    /// The natural logarithm, within 2 ulps.
    fn ln(self) -> Self;
    /// `self.ln() / base.ln()`, within 4 ulps.
    fn log(self, base: Self) -> Self;
    /// The logarithm to base 2, within 1 ulp.
    fn log2(self) -> Self;
    /// The logarithm to base 10, within 2 ulps.
    fn log10(self) -> Self;
    /// `(1 + self).ln()`, within 2 ulps.
    fn ln_1p(self) -> Self;

    /// The sine, within 2 ulps.
    fn sin(self) -> Self;
    /// The cosine, within 2 ulps.
    fn cos(self) -> Self;
    /// The sine and the cosine, for little more than the price of one.
    fn sin_cos(self) -> (Self, Self);
    /// The tangent, within 4 ulps.
    fn tan(self) -> Self;
    /// The sine of `self` times π, within 2 ulps. At an integer it is a zero with the sign of `self`.
    fn sin_pi(self) -> Self;
    /// The cosine of `self` times π, within 2 ulps. Halfway between two integers it is `0.0`.
    fn cos_pi(self) -> Self;
    /// The inverse sine, within 2 ulps.
    fn asin(self) -> Self;
    /// The inverse cosine, within 2 ulps.
    fn acos(self) -> Self;
    /// The inverse tangent, within 2 ulps.
    fn atan(self) -> Self;
    /// The angle of the point `(x, self)`, within 2 ulps.
    fn atan2(self, x: Self) -> Self;

    /// The hyperbolic sine, within 2 ulps.
    fn sinh(self) -> Self;
    /// The hyperbolic cosine, within 2 ulps.
    fn cosh(self) -> Self;
    /// The hyperbolic tangent, within 3 ulps.
    fn tanh(self) -> Self;
    /// The inverse hyperbolic sine, within 3 ulps. `std`'s overflows above `MAX / 2`.
    fn asinh(self) -> Self;
    /// The inverse hyperbolic cosine, within 3 ulps. `std`'s is worse below 1.25, and overflows above `MAX / 2`.
    fn acosh(self) -> Self;
    /// The inverse hyperbolic tangent, within 3 ulps. `std`'s is worse below -0.25.
    fn atanh(self) -> Self;

    /// The error function, within 2 ulps. On a plain `f32` or `f64`, write [`erf(x)`](super::erf()).
    fn erf(self) -> Self;
    /// `1 - erf(self)`, within 4 ulps. On a plain `f32` or `f64`, write [`erfc(x)`](super::erfc()).
    fn erfc(self) -> Self;
    /// The inverse of the error function, within 4 ulps. It is infinite at -1 and 1, and NaN beyond them.
    fn erf_inv(self) -> Self;

    /// The gamma function, within 3 ulps. On a plain `f32` or `f64`, write [`gamma(x)`](super::gamma()).
    ///
    /// `gamma(n + 1)` is exactly `n!` wherever the type can hold that. A zero gives an infinity of its sign, and a negative
    /// integer gives NaN.
    fn gamma(self) -> Self;
    /// The natural logarithm of the magnitude of [`gamma`](Self::gamma), within 2 ulps. On a plain `f32` or `f64`, write
    /// [`ln_gamma(x)`](super::ln_gamma()).
    ///
    /// Below -2 the function passes through zero again and again. A result between -1 and 1 is there within 2 ulps of 1.
    fn ln_gamma(self) -> Self;
}

/// The part of an implementation that comes from the type's own constants and methods of the same names.
macro_rules! inherent {
    ($type:ident) => {
        const EPSILON: Self = $type::EPSILON;
        const MIN_POSITIVE: Self = $type::MIN_POSITIVE;
        const MIN: Self = $type::MIN;
        const MAX: Self = $type::MAX;
        const INFINITY: Self = $type::INFINITY;
        const NEG_INFINITY: Self = $type::NEG_INFINITY;
        const NAN: Self = $type::NAN;

        $crate::math::float::inherent!($type: is_nan() bool, is_finite() bool, is_sign_negative() bool);
        $crate::math::float::inherent!($type: copysign(sign) Self, min(other) Self, max(other) Self);

        #[inline(always)]
        fn recip(self) -> Self {
            Self::ONE / self
        }
    };
    ($type:ident: $($method:ident($($argument:ident)?) $result:ty),*) => {$(
        #[inline(always)]
        fn $method(self $(, $argument: Self)?) -> $result {
            $type::$method(self $(, $argument)?)
        }
    )*};
}
pub(super) use inherent;

/// Methods that call the function of the same name in a module.
macro_rules! forward {
    ($module:ident $(::$inner:ident)?: $method:ident($($argument:ident),*) $($rest:tt)*) => {
        #[inline]
        fn $method(self, $($argument: Self),*) -> Self {
            $module$(::$inner)?::$method(self, $($argument),*)
        }
        forward!($module$(::$inner)?: $($rest)*);
    };
    ($module:ident $(::$inner:ident)?:) => {};
}

macro_rules! float {
    ($type:ident, $instructions:ident) => {
        impl Sealed for $type {}

        impl Float for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            inherent!($type);
            inherent!($type: abs() Self);
            forward!(hardware::$instructions: mul_add(a, b) sqrt() floor() ceil() trunc() round_ties_even());
            forward!(basic: round() fract() div_euclid(divisor) rem_euclid(divisor));
            forward!(power: rsqrt() cbrt() hypot(other) powf(n));
            forward!(exp: exp() exp2() exp_m1());
            forward!(log: ln() log(base) log2() log10() ln_1p());
            forward!(trig: sin() cos() tan() sin_pi() cos_pi());
            forward!(inverse_trig: asin() acos() atan() atan2(x));
            forward!(hyperbolic: sinh() cosh() tanh() asinh() acosh() atanh());
            forward!(error_function: erf() erfc() erf_inv());
            forward!(gamma: gamma() ln_gamma());

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                value as Self
            }

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline]
            fn powi(self, n: i32) -> Self {
                power::powi(self, n)
            }

            #[inline]
            fn sin_cos(self) -> (Self, Self) {
                trig::sin_cos(self)
            }
        }
    };
}

float!(f32, single);
float!(f64, double);
