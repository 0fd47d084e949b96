//! Rounding and Euclidean division, which give the same bits as `std`.

use super::real::{Real, either};

#[inline]
pub fn round<T: Real>(x: T) -> T {
    // Adding a full half would carry the largest value below it up to 1.
    let nearly_half: T = either(0.5f32.next_down(), 0.5f64.next_down());
    (x + nearly_half.copysign(x)).trunc()
}

#[inline]
pub fn fract<T: Real>(x: T) -> T {
    x - x.trunc()
}

#[inline]
pub fn div_euclid<T: Real>(x: T, divisor: T) -> T {
    let quotient = (x / divisor).trunc();
    if x % divisor < T::ZERO { quotient - T::ONE.copysign(divisor) } else { quotient }
}

#[inline]
pub fn rem_euclid<T: Real>(x: T, divisor: T) -> T {
    let remainder = x % divisor;
    if remainder < T::ZERO { remainder + divisor.abs() } else { remainder }
}
