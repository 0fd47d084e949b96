//! Powers and roots.

use super::exp::Exponential;
use super::hardware::single::{
    estimate_exp2, estimate_log2, estimate_rsqrt, estimate_rsqrt_unflushed, may_be_subnormal,
};
use super::log::ln_wide;
use super::real::{Real, constant};
use super::wide::Wide;

#[inline(always)]
pub fn rsqrt<T: Real>(x: T) -> T {
    if !T::IS_F32 {
        return x.sqrt().recip();
    }
    let x = x.to_f32();
    T::from_f32(if may_be_subnormal(x) { estimate_rsqrt_unflushed(x) } else { estimate_rsqrt(x) })
}

#[inline]
pub fn cbrt<T: Real>(x: T) -> T {
    let (normal, shift) = x.abs().normalize();
    let k = (normal.exponent() + shift).div_euclid(3);
    let m = normal.add_to_exponent(shift - 3 * k);
    let mut root = T::from_f32(estimate_exp2(estimate_log2(m.to_f32()) * (1.0 / 3.0)));
    // Newton's method, from about 21 correct bits.
    for _ in 0..if T::IS_F32 { 1 } else { 2 } {
        let square = Wide::product(root, root);
        let excess = square.low.mul_add(root, square.high.mul_add(root, -m));
        root = excess.mul_add((square.high * constant(-3.0)).quick_recip(), root);
    }
    if x == T::ZERO || !x.is_finite() { x } else { root.add_to_exponent(k).copysign(x) }
}

#[inline]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let (x, y) = (x.abs(), y.abs());
    let (large, small) = if x < y { (y, x) } else { (x, y) };
    let k = large.exponent().clamp(1 - T::BIAS, T::BIAS - 1);
    let (large, small) = (large * T::power_of_two(-k), small * T::power_of_two(-k));
    let length = large.mul_add(large, small * small).sqrt() * T::power_of_two(k);
    if x == T::INFINITY || y == T::INFINITY { T::INFINITY } else { length }
}

#[inline]
pub fn powi<T: Real>(x: T, n: i32) -> T {
    let (mut power, mut square, mut bits) = (T::ONE, x, n.unsigned_abs());
    while bits != 0 {
        if bits & 1 == 1 {
            power *= square;
        }
        square *= square;
        bits >>= 1;
    }
    if n < 0 { power.recip() } else { power }
}

#[inline]
pub fn powf<T: Real>(x: T, y: T) -> T {
    let base = x.abs();
    let is_ordinary = base > T::ZERO && base < T::INFINITY;
    let magnitude = if y == T::ZERO || x == T::ONE || (base == T::ONE && !y.is_nan()) {
        T::ONE
    } else if is_ordinary {
        let ln = ln_wide(base).times(y);
        Exponential::of_wide(ln).value(ln.high)
    } else if x.is_nan() || y.is_nan() {
        x + y
    } else if (base == T::ZERO) == (y < T::ZERO) {
        T::INFINITY
    } else {
        T::ZERO
    };
    if !x.is_sign_negative() {
        return magnitude;
    }
    let half = y * constant(0.5);
    if y.trunc() != y {
        if is_ordinary { T::NAN } else { magnitude }
    } else if half.trunc() != half {
        -magnitude
    } else {
        magnitude
    }
}
