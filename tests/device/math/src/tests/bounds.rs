//! Every function keeps its bound against the 128-bit reference, as Warpsmith's algorithm and as a plain method.

use fastrand::Rng;
use warpsmith::device::Float;
use warpsmith::{Buffer, GpuBackend, Launch, Result};

use super::big::{Big, ONE, big};
use super::{EFFORT, arguments, bits, gpu, may_flush, reference};
use crate::kernels::functions::Function::{self, *};
use crate::kernels::functions::{evaluate_32, evaluate_64, evaluate_fused};

/// The distance in ulps. Infinity counts as the first value past the finite ones, and a wrong sign as infinite.
pub fn ulps<T: Float>(got: T, truth: Big) -> f64 {
    if got.is_nan() || (got.is_sign_negative() != truth.is_negative) {
        return f64::INFINITY;
    }
    let exponent = |x: T| big(x.to_f64()).exponent;
    let end = ONE.scale(exponent(T::MAX) + 1);
    let got = if got.is_finite() { big(got.to_f64().abs()) } else { end };
    let truth = if truth.exponent < end.exponent { truth.abs() } else { end };
    let ulp = truth.exponent.clamp(exponent(T::MIN_POSITIVE), exponent(T::MAX)) + exponent(T::EPSILON);
    (got - truth).scale(-ulp).to_f64().abs()
}

fn takes_two(function: Function) -> bool {
    matches!(function, Hypot | Powf | Log | Atan2)
}

/// The result where convention decides it: at zeros, infinities and poles, and outside the domain.
fn convention(function: Function, x: f64, y: f64) -> Option<f64> {
    let is_special = |x: f64| x == 0.0 || !x.is_finite();
    let limit = if x == 0.0 { x } else { x.signum() };
    let value = match function {
        Rsqrt => x.sqrt().recip(),
        Erf => limit,
        Erfc => 1.0 - limit,
        Atanh | ErfInv if x.abs() > 1.0 => f64::NAN,
        SinPi | CosPi | ErfInv | Gamma | LnGamma => return fixed_value(function, x),
        _ => function.on_f64(x, y),
    };
    let is_at_one = match function {
        Ln | Log2 | Log10 | Acos | Acosh => x == 1.0,
        Log => x == 1.0 || y == 1.0,
        Ln1p => x == -1.0,
        Atanh | Powf => x.abs() == 1.0,
        _ => false,
    };
    (is_special(x) || (takes_two(function) && is_special(y)) || is_at_one || value.is_nan()).then_some(value)
}

/// The same for the functions that `std` lacks. The values are those of IEEE 754 and of C.
fn fixed_value(function: Function, x: f64) -> Option<f64> {
    let is_whole = x.trunc() == x;
    Some(match function {
        _ if x.is_nan() => x,
        SinPi | CosPi if x.is_infinite() => f64::NAN,
        SinPi if is_whole => 0.0f64.copysign(x),
        CosPi if x.fract().abs() == 0.5 => 0.0,
        CosPi if is_whole => 1.0 - 2.0 * (x % 2.0).abs(),
        ErfInv if is_whole => x / (1.0 - x.abs()),
        Gamma if x == 0.0 => x.recip(),
        Gamma if is_whole && x < 0.0 => f64::NAN,
        LnGamma if is_whole && x <= 0.0 => f64::INFINITY,
        LnGamma if x == 1.0 || x == 2.0 => 0.0,
        Gamma | LnGamma if x.is_infinite() => x,
        _ => return None,
    })
}

/// Where the documentation says that `std` falls short.
fn std_is_worse<T: Float>(function: Function, x: T) -> bool {
    let is_huge = x.is_finite() && x.abs() >= T::MAX / T::from_f32(2.0);
    match function {
        Cos | CosOfPair | Tan => x.to_f64().abs() == arguments::NEAREST_TO_A_RIGHT_ANGLE,
        Asinh => is_huge,
        Acosh => is_huge || (T::ONE < x && x < T::from_f32(1.25)),
        Atanh => -T::ONE < x && x < T::from_f32(-0.25),
        _ => false,
    }
}

fn arguments_for<T: Float>(function: Function) -> Vec<[T; 2]> {
    let (mut rng, count) = (Rng::with_seed(function as u64), 10_000 * EFFORT);
    if !takes_two(function) {
        let random = (0..count).map(|i| match function {
            // These have zeros or poles at whole and half numbers.
            SinPi | CosPi | Gamma | LnGamma if i % 3 == 0 => {
                let near = f64::from(rng.i32(-60..60) >> rng.u8(..4)) / 2.0;
                T::from_f64(near + (rng.f64() - 0.5) * 2f64.powi(-rng.i32(0..50)))
            }
            _ => arguments::random(&mut rng),
        });
        return arguments::special().into_iter().chain(random).map(|x| [x, T::ZERO]).collect();
    }
    let mut pairs = arguments::pairs::<T>(count, &mut rng);
    // Half of the random pairs aim across the range of powers, or have two values of like size.
    for [x, y] in pairs.iter_mut().rev().take(count / 2) {
        let share = T::from_f64(rng.f64() * 2.1 - 1.08);
        *y = if function == Powf { share * T::MAX.ln() / x.abs().ln() } else { *x * (share + share) };
    }
    pairs
}

type Evaluate<T> = fn(&GpuBackend, usize, &Buffer<[T; 2]>, &mut Buffer<[T; 2]>) -> Result<()>;

fn check<T: Float>(evaluate: Evaluate<T>, precision: usize) -> Result<()> {
    let (gpu, mut failures) = (gpu(), Vec::new());
    for &function in Function::ALL {
        let arguments = arguments_for::<T>(function);
        let mut results = gpu.zeros(arguments.len())?;
        evaluate(&gpu, function as usize, &gpu.upload(&arguments)?, &mut results)?;
        let mut worst = [(0.0, [T::ZERO; 3]); 2];
        for (&[x, y], results) in arguments.iter().zip(results.to_vec()?) {
            let fixed = convention(function, x.to_f64(), y.to_f64());
            let is_exact = |value: &f64| !value.is_finite() || value.fract() == 0.0;
            let truth = fixed.map_or_else(|| reference::truth(function, x.to_f64(), y.to_f64()), big);
            if may_flush(&gpu, T::MIN_POSITIVE.to_f64(), &[x.to_f64(), y.to_f64(), truth.to_f64()]) {
                continue;
            }
            let forms = if !gpu.is_gpu() && !gpu.device().arch.has_shaders() && std_is_worse(function, x) {
                1
            } else {
                2
            };
            for (got, worst) in results.into_iter().zip(&mut worst).take(forms) {
                let error = match fixed.filter(is_exact) {
                    Some(value) if bits(got) == bits(value) => 0.0,
                    Some(_) => f64::INFINITY,
                    None if function.is_absolute(x.to_f64(), truth.to_f64()) && got.is_finite() => {
                        (big(got.to_f64()) - truth).to_f64().abs() / T::EPSILON.to_f64()
                    }
                    None => ulps(got, truth),
                };
                if error > worst.0 {
                    *worst = (error, [x, y, got]);
                }
            }
        }
        println!(
            "{} {function:?}: {:.2} ulps, as a method {:.2}",
            std::any::type_name::<T>(),
            worst[0].0,
            worst[1].0
        );
        for (form, (error, [x, y, got])) in ["generic", "method"].into_iter().zip(worst) {
            if error > function.bounds()[precision].into() {
                failures.push(format!("{form} {function:?}({x:?}, {y:?}) = {got:?} is {error} ulps off"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
    Ok(())
}

#[test]
fn f32_keeps_its_bounds() -> Result<()> {
    check::<f32>(|gpu, function, x, y| evaluate_32(gpu, Launch::over(x.len()), function, x, y), 0)
}

#[test]
fn f64_keeps_its_bounds() -> Result<()> {
    check::<f64>(|gpu, function, x, y| evaluate_64(gpu, Launch::over(x.len()), function, x, y), 1)
}

#[test]
fn a_kernel_that_fuses_gets_the_same_bits() -> Result<()> {
    let gpu = gpu();
    macro_rules! compare {
        ($type:ty, $plain:ident) => {
            for &function in Function::ALL {
                let arguments = gpu.upload(&arguments::pairs::<$type>(5000, &mut Rng::with_seed(8)))?;
                let (mut plain, mut fused) = (gpu.zeros(arguments.len())?, gpu.zeros(arguments.len())?);
                let shape = Launch::over(arguments.len());
                $plain(&gpu, shape, function as usize, &arguments, &mut plain)?;
                evaluate_fused::<$type>(&gpu, shape, function as usize, &arguments, &mut fused)?;
                for ([plain, _], fused) in plain.to_vec()?.into_iter().zip(fused.to_vec()?) {
                    assert_eq!(bits(fused), bits(plain), "{function:?} gave {fused}, not {plain}");
                }
            }
        };
    }
    compare!(f32, evaluate_32);
    compare!(f64, evaluate_64);
    Ok(())
}

#[test]
fn gamma_gives_every_factorial_that_fits_exactly() -> Result<()> {
    let gpu = gpu();
    macro_rules! compare {
        ($kernel:ident: $type:ty, $last:literal) => {
            let arguments = gpu.upload(&Vec::from_iter((0..=$last).map(|n| [n as $type + 1.0, 0.0])))?;
            let mut results = gpu.zeros(arguments.len())?;
            $kernel(&gpu, Launch::over(arguments.len()), Gamma as usize, &arguments, &mut results)?;
            for (n, got) in (0..).zip(results.to_vec()?) {
                assert_eq!(got, [(1..=n).product::<u128>() as $type; 2], "{n}!");
            }
        };
    }
    compare!(evaluate_32: f32, 13);
    compare!(evaluate_64: f64, 22);
    Ok(())
}

#[test]
fn the_measure_counts_ulps() {
    assert_eq!(ulps(1.0f32.next_up().next_up(), ONE), 2.0);
    assert_eq!(ulps(0.0f64, ONE.scale(-1075)), 0.5);
    assert_eq!(ulps(f32::INFINITY, big(f32::MAX.into())), 1.0);
    assert_eq!(ulps(-0.0f32, ONE.scale(-5000)), f64::INFINITY);
}
