//! The inverses of sine, cosine and tangent.

use super::polynomials::{ASIN, ATAN};
use super::real::{Real, constant};
use super::wide::FRAC_PI_2;

/// `right_angles * π/2 + angle`.
#[inline(always)]
fn offset<T: Real>(right_angles: T, angle: T) -> T {
    let right = FRAC_PI_2.to::<T>();
    right_angles.mul_add(right.high, right_angles.mul_add(right.low, angle))
}

/// Whether `|x| <= 1/2`, and then `asin|x|`, or else `acos|x|`.
#[inline(always)]
fn smaller_angle<T: Real>(x: T) -> (bool, T) {
    let (x, half) = (x.abs(), constant::<T>(0.5));
    if x <= half {
        let square = x * x;
        return (true, x.mul_add(square * ASIN.at(square), x));
    }
    // acos(x) = 2 asin(√((1 - x) / 2)). The root's rounding error would count twice, so it is put back.
    let square = x.mul_add(-half, half);
    let root = square.sqrt();
    let lost = (-root).mul_add(root, square) * (root + root).max(T::MIN_POSITIVE).quick_recip();
    let angle = root + (root * square).mul_add(ASIN.at(square), lost);
    (false, angle + angle)
}

#[inline]
pub fn asin<T: Real>(x: T) -> T {
    let (is_asin, angle) = smaller_angle(x);
    if is_asin { angle } else { offset(T::ONE, -angle) }.copysign(x)
}

#[inline]
pub fn acos<T: Real>(x: T) -> T {
    match smaller_angle(x) {
        (true, angle) => offset(T::ONE, -angle.copysign(x)),
        (false, angle) if x < T::ZERO => offset(constant(2.0), -angle),
        (false, angle) => angle,
    }
}

/// `atan(t)` for `t` from 0 to 1.
#[inline(always)]
fn first_octant<T: Real>(t: T) -> T {
    let square = t * t;
    t.mul_add(square * ATAN.at(square), t)
}

#[inline]
pub fn atan<T: Real>(x: T) -> T {
    let is_steep = x.abs() > T::ONE;
    // The limit keeps the reciprocal normal, and is far past where the result stops changing.
    let angle = first_octant(if is_steep { x.abs().min(constant(1e30)).quick_recip() } else { x.abs() });
    if is_steep { offset(T::ONE, -angle) } else { angle }.copysign(x)
}

#[inline]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let is_steep = y.abs() > x.abs();
    let (small, large) = if is_steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros count as level, and two infinities as a diagonal.
    let angle = first_octant(if small == large { small.min(T::ONE).ceil() } else { small / large });
    match (is_steep, x.is_sign_negative()) {
        (true, _) => offset(T::ONE, -angle.copysign(x)),
        (false, true) => offset(constant(2.0), -angle),
        (false, false) => angle,
    }
    .copysign(y)
}
