//! Sine, cosine and tangent.

use core::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::polynomials::{COS, SIN};
use super::real::{Real, constant, either};
use super::wide::{PI, Wide};

/// The binary expansion of 2/π, after one word for the places before the point.
#[rustfmt::skip]
static FRAC_2_PI_BITS: [u64; 20] = [
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
];

/// π/4 times 2^64.
const FRAC_PI_4_BITS: u64 = 0xc90fdaa22168c235;

/// `r` and `quadrant` with `x = r + quadrant * π/2` but for whole turns, and `|r|` at most a little over π/4.
#[inline(always)]
fn reduce<T: Real>(x: T) -> (T, i32) {
    if x.abs() > either(131_072.0, 2_147_483_648.0) {
        return reduce_large(x);
    }
    // π/2 in three parts. All are positive, which keeps the sign of a zero.
    let (steps, quadrant) = x.times_to_integer(constant(FRAC_2_PI));
    let r = steps.mul_add(-either::<T>((FRAC_PI_2 as f32).next_down(), FRAC_PI_2), x);
    let r = steps.mul_add(-either::<T>(7.5497894e-8, 6.123233995736765e-17), r);
    (steps.mul_add(-either::<T>(5.390303e-15, 1.082856673921914e-32), r), quadrant)
}

/// Payne and Hanek's method: of the bits of 2/π, only those near the exponent of `x` matter.
///
/// It indexes no local array, so it needs no stack frame.
#[cold]
#[inline(never)]
fn reduce_large<T: Real>(x: T) -> (T, i32) {
    if !x.is_finite() {
        return (T::NAN, 0);
    }
    // |x| is `integer * 2^(exponent - 52)`.
    let exponent = x.abs().exponent();
    let fraction = if T::IS_F32 { (x.low_word() as u64) << 29 } else { x.to_f64().to_bits() };
    let integer = u128::from(fraction & ((1 << 52) - 1) | 1 << 52);

    // Earlier bits than this one only add whole turns.
    let first = (exponent - 52 + 62) as usize;
    let window = |word: usize| {
        let at = (first / 64).min(16) + word;
        let pair = u128::from(FRAC_2_PI_BITS[at]) << 64 | u128::from(FRAC_2_PI_BITS[at + 1]);
        pair << (first % 64) >> 64
    };
    // The angle, where 2^128 is one turn.
    let turns =
        ((integer * window(0)) << 64).wrapping_add(integer * window(1) + ((integer * window(2)) >> 64));

    let quadrant = (turns.wrapping_add(1 << 125) >> 126) as i32;
    let rest = (turns << 2) as i128;
    // No float is within 2^-63 of a multiple of π/2, so the top word is not empty.
    let zeros = ((rest.unsigned_abs() >> 64) as u64).leading_zeros();
    let radians = ((rest.unsigned_abs() << zeros >> 64) * u128::from(FRAC_PI_4_BITS)) >> 64;
    let r = T::from_u64(radians as u64).add_to_exponent(-63 - zeros as i32).negate_if_odd((rest < 0).into());
    if x < T::ZERO { (-r, -quadrant) } else { (r, quadrant) }
}

/// The sine and cosine of a reduced argument.
#[inline(always)]
fn near_zero<T: Real>(r: T) -> (T, T) {
    let square = r * r;
    // Adding zero makes a vanishing factor positive, so that -0 gives -0.
    (r.mul_add(square.mul_add(SIN.at(square), T::ZERO), r), square.mul_add(COS.at(square), T::ONE))
}

/// The sine of `r + quadrant * π/2`, from the sine and cosine of `r`.
#[inline(always)]
fn turn<T: Real>((sin, cos): (T, T), quadrant: i32) -> T {
    if quadrant & 1 == 0 { sin } else { cos }.negate_if_odd(quadrant >> 1)
}

#[inline]
pub fn sin_cos<T: Real>(x: T) -> (T, T) {
    let (r, quadrant) = reduce(x);
    let pair = near_zero(r);
    (turn(pair, quadrant), turn(pair, quadrant.wrapping_add(1)))
}

/// The polynomials of `near_zero` for `f64`, each with its constant term, aligned for wide loads.
#[repr(align(16))]
struct Rows([[f64; 8]; 2]);

static ROWS: Rows = {
    let mut rows = [[0.0; 8], [1.0; 8]];
    rows[0].split_at_mut(1).1.split_at_mut(6).0.copy_from_slice(SIN.double);
    rows[1].split_at_mut(1).1.copy_from_slice(COS.double);
    Rows(rows)
};

/// The sine of `x + right_angles * π/2`.
#[inline(always)]
fn shifted_sin<T: Real>(x: T, right_angles: i32) -> T {
    let (r, quadrant) = reduce(x);
    let quadrant = quadrant.wrapping_add(right_angles);
    if T::IS_F32 {
        return turn(near_zero(r), quadrant);
    }
    // In `f64`, loading one polynomial costs less than evaluating both. The bits are the same.
    let (square, [rest @ .., last]) = (r * r, &ROWS.0[quadrant as usize & 1]);
    let sum = rest.iter().rfold(constant::<T>(*last), |sum, &term| sum.mul_add(square, constant(term)));
    turn((r.mul_add(sum, r), sum), quadrant)
}

#[inline]
pub fn sin<T: Real>(x: T) -> T {
    shifted_sin(x, 0)
}

#[inline]
pub fn cos<T: Real>(x: T) -> T {
    shifted_sin(x, 1)
}

#[inline]
pub fn tan<T: Real>(x: T) -> T {
    let (r, quadrant) = reduce(x);
    let (sin, cos) = near_zero(r);
    let (above, below) = if quadrant & 1 == 0 { (sin, cos) } else { (-cos, sin) };
    above / below
}

/// The sine and the cosine of `x * π`, for `|x|` up to 2. They use no estimate, so they have the same bits on every device.
#[inline(always)]
pub fn sin_cos_pi<T: Real>(x: T) -> (T, T) {
    let (steps, quadrant) = x.times_to_integer(constant(2.0));
    let Wide { high, low } = PI.to().times(steps.mul_add(constant(-0.5), x));
    let square = high * high;
    let sin = high + (high * square).mul_add(SIN.at(square), low);
    let cos = T::ONE + square.mul_add(COS.at(square), -high * low);
    (turn((sin, cos), quadrant), turn((sin, cos), quadrant.wrapping_add(1)))
}

/// What is left of `x` after the nearest even integer, exactly.
#[inline(always)]
fn within_a_period<T: Real>(x: T) -> T {
    (x * constant(0.5)).round_ties_even().mul_add(constant(-2.0), x)
}

#[inline]
pub fn sin_pi<T: Real>(x: T) -> T {
    let (sin, _) = sin_cos_pi(within_a_period(x));
    if sin == T::ZERO { sin.copysign(x) } else { sin }
}

#[inline]
pub fn cos_pi<T: Real>(x: T) -> T {
    let (_, cos) = sin_cos_pi(within_a_period(x));
    // Adding zero makes a zero positive.
    cos + T::ZERO
}
