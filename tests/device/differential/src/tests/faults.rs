//! The right values for what a compiler once got wrong.

use std::fmt::Debug;

use warpsmith::image::Format;
use warpsmith::{GpuBackend, Launch, Pod, Result, Slice};

use crate::faults;

type Launcher<A, B> = fn(&GpuBackend, Launch, &Slice<A>, &mut Slice<B>) -> Result<()>;

#[track_caller]
fn check<A: Pod, B: Pod + PartialEq + Debug>(kernel: Launcher<A, B>, cases: &[(A, B)]) {
    let (inputs, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    for backend in super::backends() {
        let mut results = backend.zeros(cases.len()).unwrap();
        kernel(&backend, Launch::over(cases.len()), &backend.upload(&inputs).unwrap(), &mut results).unwrap();
        assert_eq!(results.to_vec().unwrap(), expected, "on {backend}");
    }
}

const TWO_TO_100: f32 = (1u128 << 100) as f32;

#[test]
fn floats_saturate_to_128_bits() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    check(
        faults::to_u128,
        &[
            (2.75, [2, 6]),
            (TWO_TO_100, [1 << 100, 1 << 101]),
            (-3.0, [0; 2]),
            (nan, [0; 2]),
            (infinity, [!0; 2]),
        ],
    );
    check(
        faults::to_i128,
        &[
            (-2.75, [-2, -5]),
            (-TWO_TO_100, [-1 << 100, -1 << 101]),
            (nan, [0; 2]),
            (f32::MAX, [i128::MAX; 2]),
            (-infinity, [i128::MIN; 2]),
        ],
    );
}

#[test]
fn integers_of_128_bits_round_to_the_nearest_float() {
    let power = |exponent: u64| f64::from_bits((1023 + exponent) << 52);
    // Halfway between two `f32`, and just above that by a bit that an `f64` does not hold.
    let tie = (1 << 100) + (1 << 76);
    let (at_tie, above) =
        ([power(100), power(100) + power(76)], [power(100) + power(77), power(100) + power(76)]);
    check(faults::from_u128, &[(0, [0.0; 2]), (tie, at_tie), (tie + 1, above), (1 << 127, [power(127); 2])]);
    check(faults::from_i128, &[(-1 - tie as i128, above.map(|x| -x)), (i128::MIN, [-power(127); 2])]);
}

#[test]
fn the_least_i16_is_its_own_negation_and_magnitude() {
    check(faults::negate_16, &[(i16::MIN, -32768), (-5, 5), (i16::MAX, -32767)]);
    check(faults::absolute_16, &[(i16::MIN, -32768), (-5, 5), (i16::MAX, 32767)]);
}

#[test]
fn a_wrapped_magnitude_is_negative() {
    check(faults::add_absolute_32, &[([1, i32::MIN], 0), ([-1, i32::MIN], 1), ([1, -i32::MAX], 1)]);
    check(faults::add_absolute_64, &[([1, i64::MIN], 0), ([-1, i64::MIN], 1), ([1, -i64::MAX], 1)]);
}

#[test]
fn a_signed_byte_argument_widens_to_16_bits_only() {
    check(faults::byte_argument, &[(-22, 0x3ffa), (-1, 0x3fff), (127, 31)]);
}

#[test]
fn the_low_bits_of_a_float_are_not_its_value() {
    let (float, double) = (f32::from_bits(0x4000_1234), f64::from_bits(0x4000_0000_1234_5678));
    check(faults::low_byte_of_float, &[(float, 0x34)]);
    check(faults::low_half_of_float, &[(float, 0x1234)]);
    check(faults::low_half_of_double, &[(double, 0x1234_5678)]);
    check(faults::low_half_as_argument, &[(double, !0x1234_5678)]);
}

#[test]
fn a_root_that_is_nan_can_be_given_other_bits() {
    for image in
        crate::MODULES.iter().filter(|module| module.name() == "faults").flat_map(|module| module.images())
    {
        let (Format::Ptx(_), Ok(ptx)) = (image.format(), str::from_utf8(image.bytes())) else { continue };
        let body = ptx.split_once(".entry root_bits").unwrap().1.split(".entry").next().unwrap();
        assert!(
            body.contains("sqrt.rn.f32") && (body.contains("0f7FC00000") || body.contains("2143289344")),
            "{body}"
        );
    }
}

/// The values above go wrong only on a GPU. This fails on any machine.
#[test]
fn no_ptx_has_an_instruction_that_ptxas_gets_wrong() {
    let images = crate::MODULES.iter().flat_map(|module| module.images());
    for image in images.filter(|image| matches!(image.format(), Format::Ptx(_))) {
        for line in str::from_utf8(image.bytes()).unwrap().lines() {
            let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
            let faulty = ["neg.s16 ", "sub.s16 ", "abs.s16 ", "abs.s32 ", "abs.s64 ", "ld.param.s8 %rs"];
            let cuts =
                |ty, register| line.contains(ty) && line.rsplit(", ").next().unwrap().starts_with(register);
            assert!(!(line.starts_with("st.") && cuts(".b32 ", "%rd")), "{line}");
            assert!(!faulty.iter().any(|start| line.starts_with(start)), "{line}");
        }
    }
}
