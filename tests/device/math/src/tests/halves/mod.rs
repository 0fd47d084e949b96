//! 16-bit floats give the bits that the `half` crate gives.

mod replicas;

use fastrand::Rng;
use warpsmith::device::{Float, bf16, bf16x2, f16, f16x2};
use warpsmith::{Launch, Result};

use super::big::big;
use super::bounds::ulps;
use super::{EFFORT, arguments, bits, gpu, may_flush};
use crate::kernels::functions::Function;
use crate::kernels::halves::*;
use crate::kernels::sweep::{distance, ulp};

macro_rules! tests {
    ($module:ident: $half:ident, $pair:ident, $api:ident, $api_kernel:ident, $pair_kernel:ident) => {
        mod $module {
            use super::*;

            /// The arithmetic is that of `f32`, so the tests of all values need its subnormal numbers if the type has those too.
            fn is_skipped() -> bool {
                let tiny = [$half::MIN_POSITIVE_SUBNORMAL.to_f64()];
                test_support::is_skipped_unless(
                    !may_flush(&gpu(), f32::MIN_POSITIVE.into(), &tiny),
                    "subnormal floats",
                )
            }

            /// Every pair of special values, and every value beside an arbitrary one or one of like size.
            fn pairs() -> Vec<[$half; 2]> {
                let (mut rng, mut pairs) = (Rng::with_seed(5), arguments::pairs(0, &mut Rng::new()));
                let mut other = |a: u16| if rng.bool() { rng.u16(..) } else { a ^ rng.u16(..) & 0x87ff };
                pairs.extend((0..=u16::MAX).map(|a| [a, other(a)].map($half::from_bits)));
                pairs
            }

            fn triples() -> Vec<[$half; 3]> {
                let mut rng = Rng::with_seed(6);
                let mut addend = |product: $half| {
                    $half::from_bits(
                        product.to_bits() ^ rng.u16(..).rotate_right(1) >> rng.u8(..16) ^ rng.u16(..2) << 15,
                    )
                };
                pairs().into_iter().map(|[a, b]| [a, b, addend(a * b)]).collect()
            }

            #[test]
            fn the_api_is_that_of_half() -> Result<()> {
                if is_skipped() {
                    return Ok(());
                }
                let (gpu, mut rng) = (gpu(), Rng::with_seed(7));
                let arguments = Vec::from_iter(pairs().into_iter().map(|[a, b]| {
                    // Ties between neighbours, values just beside them, and arbitrary ones.
                    let tie = (a.to_f64() + $half::from_bits(a.to_bits().wrapping_add(1)).to_f64()) / 2.0;
                    let wide = tie.to_bits().wrapping_add_signed(rng.i64(-1..=1) << rng.u8(20..63));
                    [a.to_bits().into(), b.to_bits().into(), wide]
                }));
                let mut results = gpu.zeros(arguments.len())?;
                $api_kernel(&gpu, Launch::over(arguments.len()), &gpu.upload(&arguments)?, &mut results)?;
                for (&arguments, got) in arguments.iter().zip(results.to_vec()?) {
                    let expected = $api(arguments);
                    assert_eq!(got, expected, "the kernel, for {arguments:x?}");
                    assert_eq!(replicas::$api(arguments), expected, "the replica, for {arguments:x?}");
                }
                Ok(())
            }

            #[test]
            fn mul_add_rounds_once() -> Result<()> {
                if is_skipped() {
                    return Ok(());
                }
                // Each product is a tie, which an addend that `f32` would lose must break.
                let unit = $half::EPSILON.recip();
                let (x, tiny) = (unit * $half::from_f32(1.5), $half::MIN_POSITIVE_SUBNORMAL);
                let a = $half::ONE + $half::EPSILON;
                let (gpu, mut arguments) = (gpu(), vec![[x, a, -tiny], [x, a, tiny]]);
                arguments.extend(triples());
                let mut results = gpu.zeros(arguments.len())?;
                fused::<$half>(&gpu, Launch::over(arguments.len()), &gpu.upload(&arguments)?, &mut results)?;
                let results = results.to_vec()?;
                assert_eq!([results[0] - x, results[1] - x].map($half::to_f32), [1.0, 2.0]);
                for (arguments, got) in arguments.into_iter().zip(results) {
                    let [x, a, b] = arguments.map($half::to_f64);
                    if (x * a + b).is_normal() {
                        assert!(ulps(got, big(x) * big(a) + big(b)) <= 0.5, "{arguments:?} gave {got}");
                    } else {
                        assert_eq!(bits(got), bits(x * a + b), "{arguments:?}");
                    }
                }
                Ok(())
            }

            #[test]
            fn pairs_work_on_each_lane() -> Result<()> {
                if is_skipped() {
                    return Ok(());
                }
                assert_eq!((size_of::<$pair>(), align_of::<$pair>()), (4, 4));
                let (gpu, triples) = (gpu(), triples());
                let lanes = triples.as_chunks::<2>().0;
                let arguments =
                    Vec::from_iter(lanes.iter().map(|[a, b]| [0, 1, 2].map(|i| $pair::new(a[i], b[i]))));
                let mut results = gpu.zeros(lanes.len())?;
                $pair_kernel(&gpu, Launch::over(lanes.len()), 1.3, &gpu.upload(&arguments)?, &mut results)?;
                for (lanes, got) in lanes.iter().zip(results.to_vec()?) {
                    for (lane, &[a, b, c]) in lanes.iter().enumerate() {
                        let numbers = || [a, b].into_iter().filter(|x| !x.is_nan());
                        let (min, max) =
                            (numbers().min_by($half::total_cmp), numbers().max_by($half::total_cmp));
                        let (min, max) = (min.unwrap_or(a), max.unwrap_or(a));
                        let (swapped, scaled) = (lanes[1 - lane][0], $half::from_f32(a.to_f32() * 1.3));
                        let expected = [
                            a + b,
                            a - b,
                            a * b,
                            a.mul_add(b, c),
                            a * b + c,
                            min,
                            max,
                            -a.abs(),
                            swapped,
                            scaled,
                        ];
                        assert_eq!(
                            got.map(|pair| bits(pair.to_array()[lane])),
                            expected.map(bits),
                            "{lanes:?}"
                        );
                    }
                }
                Ok(())
            }

            #[test]
            fn atomics_lose_nothing() -> Result<()> {
                let (gpu, threads) = (gpu(), 15 * 64);
                let value = |i: usize| if i == 5 { f32::NAN } else { (i * 7 % 201) as f32 - 100.0 };
                let values = gpu.upload(&Vec::from_iter((0..threads).map(value).map($half::from_f32)))?;
                let mut cells = gpu.zeros(7)?;
                accumulate::<$half>(&gpu, Launch::blocks(15), &values, &mut cells)?;
                let expected = [240.0, 240.0, 240.0, 240.0, -100.0, 100.0, -64.0];
                assert_eq!(cells.to_vec()?, expected.map($half::from_f32));
                Ok(())
            }

            #[test]
            fn roundings_are_correct() -> Result<()> {
                if is_skipped() {
                    return Ok(());
                }
                let (gpu, all) = (gpu(), Vec::from_iter((0..=u16::MAX).map($half::from_bits)));
                let mut results = gpu.zeros(all.len())?;
                rounded::<$half>(&gpu, Launch::over(all.len()), &gpu.upload(&all)?, &mut results)?;
                for (x, got) in all.into_iter().zip(results.to_vec()?) {
                    let expected = roundings(x.to_f64()).map(<$half as Float>::from_f64);
                    assert_eq!(got.map(bits), expected.map(bits), "{x}");
                }
                Ok(())
            }

            #[test]
            fn functions_are_within_half_an_ulp() -> Result<()> {
                if is_skipped() {
                    return Ok(());
                }
                let (gpu, step) = (gpu(), if EFFORT == 1 { 13 } else { 1 });
                let arguments = Vec::from_iter(pairs().into_iter().step_by(step));
                let (buffer, mut results) = (gpu.upload(&arguments)?, gpu.zeros(arguments.len())?);
                for &function in Function::ALL {
                    evaluate::<$half>(
                        &gpu,
                        Launch::over(arguments.len()),
                        function as usize,
                        &buffer,
                        &mut results,
                    )?;
                    for ([x, y], got) in arguments.iter().zip(results.to_vec()?) {
                        let truth = function.generic(x.to_f64(), y.to_f64());
                        let scale = if function.is_absolute(x.to_f64(), truth) { 1.0 } else { truth };
                        let error = distance(got, truth, ulp::<$half>(scale));
                        assert!(error <= 0.501, "{function:?}({x}, {y}) = {got} is {error} ulps off");
                    }
                }
                Ok(())
            }
        }
    };
}

tests!(binary: f16, f16x2, f16_api, on_f16, on_f16_pairs);
tests!(brain: bf16, bf16x2, bf16_api, on_bf16, on_bf16_pairs);
