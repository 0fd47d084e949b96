//! The operations that match `std` bit for bit, integer powers, and the shape of the GPU code.

use fastrand::Rng;
use warpsmith::device::Float;
use warpsmith::{Launch, Result};

use super::big::{ONE, big};
use super::bounds::ulps;
use super::{EFFORT, arguments, bits, gpu, may_flush};
use crate::kernels::exact::{exact, operations, powers};

macro_rules! tests {
    ($type:ident: $exact:ident, $powers:ident) => {
        #[test]
        fn $exact() -> Result<()> {
            let (gpu, arguments) =
                (gpu(), arguments::pairs::<$type>(10_000 * EFFORT, &mut Rng::with_seed(1)));
            let mut results = gpu.zeros(arguments.len())?;
            exact::<$type>(&gpu, Launch::over(arguments.len()), &gpu.upload(&arguments)?, &mut results)?;
            for (&[x, y], got) in arguments.iter().zip(results.to_vec()?) {
                let expected = operations!(x, y);
                let numbers = Vec::from_iter([x, y, x % y].into_iter().chain(expected).map(Float::to_f64));
                if !may_flush(&gpu, $type::MIN_POSITIVE.to_f64(), &numbers) {
                    assert_eq!(got.map(bits), expected.map(bits), "{x:?} and {y:?} gave {got:?}");
                }
            }
            Ok(())
        }

        #[test]
        fn $powers() -> Result<()> {
            let (gpu, mut rng) = (gpu(), Rng::with_seed(2));
            let mut bases = arguments::special::<$type>().repeat(40);
            bases.extend((0..5000).map(|_| arguments::random::<$type>(&mut rng)));
            let exponents = Vec::from_iter(bases.iter().map(|_| rng.i32(-99..100) / rng.i32(1..20)));
            let (mut results, shape) = (gpu.zeros(bases.len())?, Launch::over(bases.len()));
            powers::<$type>(&gpu, shape, &gpu.upload(&bases)?, &gpu.upload(&exponents)?, &mut results)?;
            for ((x, n), got) in bases.into_iter().zip(exponents).zip(results.to_vec()?) {
                if x == 0.0 || !x.is_finite() {
                    assert_eq!(bits(got), bits(x.powi(n)), "{x} to the {n}");
                } else if x.powi(n.abs()).is_normal() {
                    let power = (0..n.abs()).fold(ONE, |power, _| power * big(x.to_f64()));
                    let truth = if n < 0 { ONE / power } else { power };
                    let error = ulps(got, truth).max(ulps(x.powi(n), truth));
                    assert!(error <= n.abs().into(), "{x} to the {n} is {error} ulps off");
                }
            }
            Ok(())
        }
    };
}

tests!(f32: f32_gives_the_bits_of_std, f32_integer_powers_keep_their_bound);
tests!(f64: f64_gives_the_bits_of_std, f64_integer_powers_keep_their_bound);

#[test]
fn no_function_needs_a_stack_frame() {
    let images = crate::MODULES.iter().flat_map(|module| module.images());
    let texts: Vec<_> = images
        .filter(|image| !image.arch().has_shaders())
        .filter_map(|image| std::str::from_utf8(image.bytes()).ok())
        .collect();
    assert!(!texts.is_empty(), "the kernels were not compiled to PTX");
    for text in texts {
        assert!(text.contains("ex2.approx") && !text.contains("__local_depot"));
    }
}
