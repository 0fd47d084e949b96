use warpsmith::{Launch, Result};

use super::gpu;
use crate::kernels::numbers::*;

macro_rules! float_test {
    ($test:ident, $kernel:ident, $function:ident, $type:ident, $bits:ident) => {
        #[test]
        fn $test() -> Result<()> {
            let (gpu, mut random) = (gpu(), fastrand::Rng::with_seed(3));
            let special =
                [0.0, -1.0, 2.5, -3.5, 1e30, $type::MIN_POSITIVE / 8.0, $type::INFINITY, $type::NAN];
            let mut number = || match random.u8(..4) {
                0 => special[random.usize(..special.len())],
                1 => Some($type::from_bits(random.$bits(..))).filter(|x| !x.is_nan()).unwrap_or(1.0),
                _ => random.$type() * 600.0 - 300.0,
            };
            let mut inputs = Vec::from_iter((0..20_000).map(|_| [number(), number(), number()]));
            if !gpu.device().has(warpsmith::Capability::Subnormals) {
                let is_tiny = |x: &$type| *x != 0.0 && x.abs() < $type::MIN_POSITIVE;
                inputs
                    .retain(|own| !own.iter().chain(&[own[0] * own[1]]).chain(&$function(*own)).any(is_tiny));
            }
            let mut results = gpu.zeros(inputs.len())?;
            $kernel(&gpu, Launch::over(inputs.len()), &gpu.upload(&inputs)?, &mut results)?;
            let bits = |values: [$type; 12]| values.map(|x| (!x.is_nan()).then(|| x.to_bits()));
            for (&input, got) in inputs.iter().zip(results.to_vec()?) {
                assert_eq!(bits(got), bits($function(input)), "{input:?} gave {got:?}");
            }
            // Otherwise the test could not tell a fused multiply-add from an unfused one.
            assert!(inputs.iter().map(|&input| $function(input)).any(|[fused, unfused, ..]| fused < unfused));
            Ok(())
        }
    };
}

float_test!(f32_gives_the_hosts_bits, floats_32, on_f32, f32, u32);
float_test!(f64_gives_the_hosts_bits, floats_64, on_f64, f64, u64);

#[test]
fn integers_give_the_hosts_results() -> Result<()> {
    let (gpu, mut random) = (gpu(), fastrand::Rng::with_seed(4));
    let mut number = || random.u128(..) >> random.u32(..128);
    let inputs = Vec::from_iter((0..20_000).map(|_| [number(), number()]));
    let mut results = gpu.zeros(inputs.len())?;
    integers(&gpu, Launch::over(inputs.len()), &gpu.upload(&inputs)?, &mut results)?;
    assert!(results.to_vec()?.into_iter().eq(inputs.into_iter().map(on_integers)));
    Ok(())
}
