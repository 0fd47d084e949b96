//! The gamma function and the logarithm of its magnitude.
//!
//! A moderate argument is moved to near 2 by the rule `Γ(x + 1) = x Γ(x)`, which keeps the factorials exact and the zeros
//! of the logarithm at 1 and 2. A large one takes Stirling's series, and a very negative one is reflected to that.

use super::exp::Exponential;
use super::log::ln_wide;
use super::polynomials::{LN_GAMMA, STIRLING};
use super::real::{Real, constant, either};
use super::trig::sin_pi;
use super::wide::{PI, Wide};

/// 1 less Euler's constant, which is the slope of `ln Γ` at 2.
const SLOPE: Wide<f64> = Wide { high: 0.42278433509846713, low: 4.942915152430645e-18 };
/// `ln √(2π) - 1/2`.
const STIRLING_OFFSET: Wide<f64> = Wide { high: 0.4189385332046727, low: 1.6728209650585413e-17 };

/// Every factorial that `T` can hold exactly has a smaller argument, and so has every zero of `ln |Γ|` that lies a float
/// or more from its pole.
#[inline(always)]
fn is_moderate<T: Real>(x: T) -> bool {
    x.abs() < either(14.5, 23.5)
}

#[inline(always)]
fn is_pole<T: Real>(x: T) -> bool {
    x <= T::ZERO && x.trunc() == x
}

/// `Γ(x)` as `exp(ln)` times `factors`, or over them if it `divides`.
struct Shifted<T> {
    ln: Wide<T>,
    factors: Wide<T>,
    divides: bool,
}

/// `x` is moderate.
#[inline(always)]
fn shift<T: Real>(x: T) -> Shifted<T> {
    let (whole, n) = x.times_to_integer(T::ONE);
    let t = x - whole;
    let mut factors = Wide::from(T::ONE);
    for k in n.min(2)..n.max(2) {
        factors = factors * Wide::sum(T::from_i32(k), t);
    }
    let ln = (SLOPE.to() + Wide::product(t, LN_GAMMA.at(t))).times(t);
    Shifted { ln, factors, divides: n < 2 }
}

/// `ln Γ(x)` for a finite `x` that is positive and not moderate. Where it overflows, the low part is NaN.
#[inline(always)]
fn stirling<T: Real>(x: T) -> Wide<T> {
    let recip = x.recip();
    let rest = STIRLING_OFFSET.to() + Wide::product(recip, STIRLING.at(recip * recip));
    Wide::sum(x, constant(-0.5)) * (ln_wide(x) + Wide::from(-T::ONE)) + rest
}

/// `ln |Γ(x)|` for a finite `x` that is neither moderate nor a pole.
#[inline(always)]
fn ln_of_large<T: Real>(x: T) -> Wide<T> {
    let ln = stirling(x.abs());
    if x > T::ZERO {
        return ln;
    }
    // Γ(x) Γ(-x) = -π / (x sin πx)
    -ln.plus(ln_of_magnitude(Wide::product(x, sin_pi(x)).over(PI.to())))
}

#[inline(always)]
fn ln_of_magnitude<T: Real>(x: Wide<T>) -> Wide<T> {
    let Wide { high, low } = ln_wide(x.high.abs());
    Wide { high, low: low + x.low / x.high }
}

#[inline]
pub fn gamma<T: Real>(x: T) -> T {
    if x == T::ZERO {
        x.recip()
    } else if is_pole(x) {
        T::NAN
    } else if is_moderate(x) {
        let Shifted { ln, factors, divides } = shift(x);
        // The logarithm is so small that the exponential has no power of two.
        let near_two = Wide::sum(T::ONE, Exponential::of_wide(ln).fraction);
        if divides { near_two.over(factors) } else { near_two * factors }.rounded_or_infinite()
    } else if x.is_finite() {
        let ln = ln_of_large(x);
        let magnitude = Exponential::of_wide(ln).value(ln.high);
        // Below zero, the sign changes at each pole.
        let half = x * constant(0.5);
        if x < T::ZERO && half.floor() - half < constant(-0.5) { -magnitude } else { magnitude }
    } else {
        x
    }
}

#[inline]
pub fn ln_gamma<T: Real>(x: T) -> T {
    if is_pole(x) {
        T::INFINITY
    } else if is_moderate(x) {
        let Shifted { ln, factors, divides } = shift(x);
        let of_factors = ln_of_magnitude(factors);
        ln.plus(if divides { -of_factors } else { of_factors }).rounded()
    } else if x.is_finite() {
        ln_of_large(x).rounded_or_infinite()
    } else {
        x
    }
}
