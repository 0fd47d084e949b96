//! Each function to about 90 bits, from its textbook series.

use super::big::{Big, FRAC_PI_2, LN_2, ONE, big};
use crate::kernels::functions::Function::{self, *};

/// The hexadecimal places of 1/2π.
const FRAC_1_TAU: &[u8] = b"28be60db9391054a7f09d5f47d4d377036d8a5664f10e4107f9458eaf7aef1586dc91b8e909374b801924bba\
    827464873f877ac72c4a69cfba208d7d4baed1213a671c09ad17df904e64758e60d4ce7d272117e2ef7e4a0ec7fe25fff7816603fbcb\
    c462d6829b47db4d9fb3c9f2c26dd3d18fd9a797fa8b5d49eeb1faf97c5ecf41ce7de294a4ba9afed7ec47e357421580cc11bf1edaea";

/// Sums the series in which term `n` is `next` of the one before.
fn series(first: Big, next: impl Fn(Big, u32) -> Big) -> Big {
    let (mut sum, mut term) = (first, first);
    for n in 1.. {
        term = next(term, n);
        if term.exponent < (sum.exponent - 104).max(-100_000) {
            break;
        }
        sum = sum + term;
    }
    sum
}

fn exp_m1(x: Big) -> Big {
    if x.exponent < -1 { series(x, |term, n| (term * x).over(n + 1)) } else { exp(x) - ONE }
}

fn exp(x: Big) -> Big {
    if x.exponent > 11 {
        return ONE.scale(if x.is_negative { -5000 } else { 5000 });
    }
    let k = (x.to_f64() / LN_2.to_f64()).round();
    (ONE + exp_m1(x - big(k) * LN_2)).scale(k as i32)
}

/// `x + x * square / 3 + x * square² / 5 + ...`
fn odd_series(x: Big, square: Big) -> Big {
    series(x, |term, n| (term * square * Big::new(false, (2 * n - 1).into(), 127)).over(2 * n + 1))
}

fn ln_1p(x: Big) -> Big {
    if x.exponent >= -1 {
        return ln(ONE + x);
    }
    let s = x / (x + ONE.scale(1));
    odd_series(s, s * s).scale(1)
}

fn ln(x: Big) -> Big {
    let k = (x * big(1.4)).exponent;
    big(k.into()) * LN_2 + ln_1p(x.scale(-k) - ONE)
}

/// The fractional part of `2^k / 2π`, times 2^128.
fn turns_in_power_of_two(k: i32) -> u128 {
    let digit = |at: i32| FRAC_1_TAU.get(at as usize).map_or(0, |&c| char::from(c).to_digit(16).unwrap());
    let whole_digits = (0..32).fold(0, |bits, i| bits << 4 | u128::from(digit((k >> 2) + i)));
    whole_digits << (k & 3) | u128::from(digit((k >> 2) + 32) >> (4 - (k & 3)))
}

fn sin_cos(x: f64) -> (Big, Big) {
    let (mut r, mut quadrant) = (big(x.abs()), 0);
    if x.abs() > 0.75 {
        let (integer, k) = (u128::from(x.to_bits() & ((1 << 52) - 1) | 1 << 52), r.exponent - 52);
        let carry = (integer * (turns_in_power_of_two(k + 128) >> 64)) >> 64;
        let turns = integer.wrapping_mul(turns_in_power_of_two(k)).wrapping_add(carry);
        let rest = (turns << 2) as i128;
        (r, quadrant) = (Big::new(rest < 0, rest.unsigned_abs(), -1) * FRAC_PI_2, (turns >> 125).div_ceil(2));
    }
    let square = -r * r;
    let sin = series(r, |term, n| (term * square).over(2 * n * (2 * n + 1)));
    let cos = (ONE - sin * sin).sqrt();
    let (sin, cos) = (0..quadrant).fold((sin, cos), |(sin, cos), _| (cos, -sin));
    (if x < 0.0 { -sin } else { sin }, cos)
}

fn atan2(y: Big, x: Big) -> Big {
    if y.is_negative {
        return -atan2(-y, x);
    } else if x.is_negative {
        return FRAC_PI_2.scale(1) - atan2(y, -x);
    }
    // Each step halves the angle.
    let t = y / (0..3).fold(x, |x, _| x + (x * x + y * y).sqrt());
    odd_series(t, -t * t).scale(3)
}

/// `erf(x)` and `erfc(x)` for a positive `x`.
fn erf_and_erfc(x: Big) -> (Big, Big) {
    let weight = exp(-x * x) / FRAC_PI_2.scale(1).sqrt();
    if x.to_f64() < 3.0 {
        let erf = weight.scale(1) * series(x, |term, n| (term * x * x).scale(1).over(2 * n + 1));
        return (erf, ONE - erf);
    }
    // Laplace's continued fraction, from its far end.
    let (above, below) = (1..=70)
        .rev()
        .fold((x, ONE), |(above, below), n| (x * above + Big::new(false, n, 126) * below, above));
    let erfc = weight * below / above;
    (ONE - erfc, erfc)
}

/// The sine of `x * π + right_angles * π/2`.
fn sin_pi(x: f64, right_angles: i32) -> Big {
    let (x, steps) = (x % 2.0, (x % 2.0 * 2.0).round());
    let r = big(x - steps / 2.0) * FRAC_PI_2.scale(1);
    let sin = series(r, |term, n| (-term * r * r).over(2 * n * (2 * n + 1)));
    let cos = (ONE - sin * sin).sqrt();
    [sin, cos, -sin, -cos][(steps as i32 + right_angles).rem_euclid(4) as usize]
}

/// `ln Γ(n + t)`, where `n` is 1 or 2, as a sum of terms that each vanish with `t`.
///
/// It is Stirling's series at `40 + t` less that at 40, less the logarithms of the steps from `n` to 40.
fn ln_gamma_beside(n: u32, t: Big) -> Big {
    // Bernoulli's numbers, each over `2k (2k - 1)`.
    const TERMS: [(f64, u32); 10] = [
        (1.0, 12),
        (-1.0, 360),
        (1.0, 1260),
        (-1.0, 1680),
        (1.0, 1188),
        (-691.0, 360360),
        (1.0, 156),
        (-3617.0, 122400),
        (43867.0, 244188),
        (-174611.0, 125400),
    ];
    let sum = |y: Big| {
        let square = ONE / (y * y);
        TERMS.iter().rfold(big(0.0), |sum, &(above, below)| sum * square + big(above).over(below)) / y
    };
    let far = big(40.0);
    let steps = (n..40).fold(big(0.0), |excess, k| excess + t.over(k) * (ONE + excess));
    big(39.5) * ln_1p(t.over(40)) + t * (ln(far + t) - ONE) + (sum(far + t) - sum(far)) - ln_1p(steps)
}

/// `ln |Γ(x)|`.
fn ln_gamma(x: f64) -> Big {
    match x {
        ..0.0 => ln(FRAC_PI_2.scale(1) / (big(x) * sin_pi(x, 0)).abs()) - ln_gamma(-x),
        ..0.5 => ln_gamma_beside(1, big(x)) - ln(big(x)),
        ..1.5 => ln_gamma_beside(1, big(x) - ONE),
        _ => ln_gamma_beside(2, big(x) - ONE.scale(1)),
    }
}

/// One step of Newton's method from the library's own result, for a positive `x`. It would move a wrong result.
fn erf_inv(x: f64) -> Big {
    let y = big(warpsmith::device::erf_inv(x));
    let (erf, erfc) = erf_and_erfc(y);
    let excess = if x < 0.5 { erf - big(x) } else { ONE - big(x) - erfc };
    y - excess * exp(y * y) * FRAC_PI_2.scale(-1).sqrt()
}

/// The true value, for arguments inside the function's domain that are finite and not zero.
pub fn truth(function: Function, x: f64, y: f64) -> Big {
    let (b, a) = (big(x), big(x.abs()));
    let odd = |value: Big| if x < 0.0 { -value } else { value };
    let other_side = || ((ONE - b) * (ONE + b)).sqrt();
    match function {
        Rsqrt => ONE / b.sqrt(),
        Cbrt => odd(exp(ln(a).over(3))),
        Hypot => (b * b + big(y) * big(y)).sqrt(),
        Powf if y % 2.0 == 0.0 => exp(big(y) * ln(a)),
        Powf => odd(exp(big(y) * ln(a))),
        Exp => exp(b),
        Exp2 => exp(b * LN_2),
        ExpM1 => exp_m1(b),
        Ln => ln(b),
        Log => ln(b) / ln(big(y)),
        Log2 => ln(b) / LN_2,
        Log10 => ln(b) / ln(big(10.0)),
        Ln1p => ln_1p(b),
        Sin | SinOfPair => sin_cos(x).0,
        Cos | CosOfPair => sin_cos(x).1,
        Tan => sin_cos(x).0 / sin_cos(x).1,
        Asin => atan2(b, other_side()),
        Acos => atan2(other_side(), b),
        Atan => atan2(b, ONE),
        Atan2 => atan2(b, big(y)),
        Sinh => (exp_m1(b) - exp_m1(-b)).scale(-1),
        Cosh => (exp(b) + exp(-b)).scale(-1),
        Tanh => exp_m1(b.scale(1)) / (exp(b.scale(1)) + ONE),
        Asinh => odd(ln_1p(a + a * a / (ONE + (ONE + a * a).sqrt()))),
        Acosh => ln_1p(b - ONE + ((b - ONE) * (b + ONE)).sqrt()),
        Atanh => (ln_1p(b) - ln_1p(-b)).scale(-1),
        Erf => odd(erf_and_erfc(a).0),
        Erfc if x < 0.0 => ONE + erf_and_erfc(a).0,
        Erfc => erf_and_erfc(a).1,
        SinPi => sin_pi(x, 0),
        CosPi => sin_pi(x, 1),
        ErfInv => odd(erf_inv(x.abs())),
        Gamma if x < 0.0 && x.floor() % 2.0 != 0.0 => -exp(ln_gamma(x)),
        Gamma => exp(ln_gamma(x)),
        LnGamma => ln_gamma(x),
    }
}

/// The values are mpmath's, as the nearest `f64` and the relative error of that.
#[test]
fn the_reference_has_the_bits_that_f64_lacks() {
    for (function, x, nearest, error) in [
        (Sin, 1e300, -0.8178819121159085, 5.846e-17),
        (Cos, 5.319372648326541e255, -4.687165924254628e-19, -9.328e-18),
        (Exp, -700.5, 5.980196118639791e-305, -4.799e-17),
        (Ln, 1.0000001, 9.999999505838704e-8, 1.525e-17),
        (Atan, 0.99, 0.7803730800666359, 4.379e-17),
        (Erf, 2.5, 0.999593047982555, 4.694e-17),
        (Erfc, 2.9, 4.109787809945886e-5, 1.195e-17),
        (Erfc, 3.1, 1.1648657367199589e-5, 3.460e-17),
        (Erfc, 20.0, 5.395865611607901e-176, -4.630e-17),
        (SinPi, 1001.1, -0.30901699437501534, 5.870e-17),
        (CosPi, -0.3, 0.5877852522924731, 3.451e-17),
        (ErfInv, 0.3, 0.2724627147267543, 9.871e-17),
        (ErfInv, 0.999999999999, 5.042031898572696, 3.409e-17),
        (Gamma, 170.3, 1.99158755723589e305, 3.312e-17),
        (Gamma, -30.7, -1.3275373492818893e-33, 5.809e-17),
        (LnGamma, 1.00001, -5.7720744027504825e-6, 2.271e-17),
        (LnGamma, 1.99999, -4.227811104241674e-6, -6.319e-17),
        (LnGamma, 0.1, 2.252712651734206, -3.647e-17),
    ] {
        let value = truth(function, x, 0.0);
        let found = ((value - big(nearest)) / value).to_f64();
        assert!((found - error).abs() < 1e-19, "{function:?}({x}): {found:e}");
    }
}
