//! The 8-bit floats against their definition, and the packed dot products against plain sums.

use fastrand::Rng;
use warpsmith::{F8E4M3, F8E5M2, Launch, Result};

use super::{EFFORT, bits, gpu};
use crate::kernels::packed::*;

/// The value of each code, from the definition of a format with so many bits of fraction.
fn values(fraction_bits: i32) -> [f32; 256] {
    let (unit, top) = (1 << fraction_bits, 127 >> fraction_bits);
    std::array::from_fn(|code| {
        let (exponent, fraction) = ((code as i32 & 127) / unit, code as i32 % unit);
        let magnitude = match fraction_bits {
            2 if exponent == top && fraction == 0 => f32::INFINITY,
            2 if exponent == top => f32::NAN,
            3 if exponent == top && fraction == 7 => f32::NAN,
            _ => {
                let significand = if exponent == 0 { fraction } else { unit + fraction };
                significand as f32 * 2f32.powi(exponent.max(1) - top / 2 - fraction_bits)
            }
        };
        if code < 128 { magnitude } else { -magnitude }
    })
}

/// The bits of the least magnitude that is nearest to each code, where a tie goes to the even one. The greatest finite code
/// takes all that is larger, and later codes take nothing.
fn firsts(values: &[f32; 256]) -> [u32; 129] {
    std::array::from_fn(|code| match code {
        0 => 0,
        1..128 if values[code].is_finite() => {
            values[code - 1].midpoint(values[code]).to_bits() + code as u32 % 2
        }
        _ => f32::INFINITY.to_bits() + 1,
    })
}

fn nearest(firsts: &[u32; 129], value: f32) -> u8 {
    let code = firsts.partition_point(|&first| first <= value.abs().to_bits()) as u8 - 1;
    if value.is_nan() { 0x7f } else { code | u8::from(value.is_sign_negative()) << 7 }
}

macro_rules! tests {
    ($($module:ident: $type:ident, $fraction_bits:literal, $landmarks:expr, $decode:ident, $encode:ident, $on_pairs:ident, $sweep:ident;)*) => {$(
        mod $module {
            use super::*;

            #[test]
            fn every_code_has_its_value() -> Result<()> {
                let (gpu, values) = (gpu(), values($fraction_bits));
                assert_eq!([values[1], values[0xb8], $type::MAX.to_f32()], $landmarks);
                let codes = Vec::from_iter((0..=255u8).map(|code| [code, !code, code.rotate_left(3)]));
                let mut out = gpu.zeros(256)?;
                $decode(&gpu, Launch::over(256), &gpu.upload(&codes)?.into_cast()?, &mut out)?;
                for ([a, b, c], got) in codes.into_iter().zip(out.to_vec()?) {
                    assert_eq!(got.map(bits), [a, b, c, a].map(|code| bits(values[usize::from(code)])), "{a:#x}");
                    assert_eq!(bits(f32::from($type::from_bits(a))), bits(got[0]), "{a:#x} on the host");
                }
                let [minus_two, minus_one] = $type::from_f32_array([-2.0, -1.0]);
                assert!(minus_two < minus_one && minus_two.to_string() == "-2");
                Ok(())
            }

            #[test]
            fn both_sides_of_every_tie_go_to_the_nearest() -> Result<()> {
                let (gpu, firsts) = (gpu(), firsts(&values($fraction_bits)));
                let around = |first: u32| [first, first.wrapping_sub(1) | 1 << 31, first.wrapping_sub(1), first | 1 << 31];
                let arguments = firsts.map(|first| around(first).map(f32::from_bits));
                let mut out = gpu.zeros(arguments.len())?;
                $encode(&gpu, Launch::over(arguments.len()), &gpu.upload(&arguments)?, &mut out)?;
                for (values, got) in arguments.into_iter().zip(out.to_vec()?) {
                    let expected = values.map(|value| nearest(&firsts, value));
                    assert_eq!(got.map($type::to_bits), expected, "{values:?}");
                    assert_eq!(values.map(|value| $type::from_f32(value).to_bits()), expected, "{values:?} on the host");
                }
                Ok(())
            }

            /// A GPU tries all 2^32 values, and the CPU an even spread of them.
            #[test]
            fn every_f32_goes_to_the_nearest() -> Result<()> {
                let (gpu, firsts) = (gpu(), firsts(&values($fraction_bits)));
                let (stride, threads) = if gpu.is_gpu() { (1, 1 << 20) } else { ((10_000 / EFFORT) | 1, 1 << 10) };
                let mut counts = gpu.zeros(2)?;
                $sweep(&gpu, Launch::over(threads), stride, &gpu.upload(&firsts)?, &mut counts)?;
                assert_eq!(counts.to_vec()?, [(1u64 << 32).div_ceil(stride as u64), 0]);
                Ok(())
            }

            #[cfg(feature = "half")]
            #[test]
            fn every_f16_goes_to_the_nearest_and_back() -> Result<()> {
                use warpsmith::device::f16x2;

                let (gpu, values) = (gpu(), values($fraction_bits));
                let pairs = Vec::from_iter((0..1 << 16).map(|low| f16x2::from_bits((low ^ 0x9234) << 16 | low)));
                let (mut narrow, mut wide, firsts) = (gpu.zeros(1 << 16)?, gpu.zeros(1 << 16)?, firsts(&values));
                $on_pairs(&gpu, Launch::over(pairs.len()), &gpu.upload(&pairs)?, &mut narrow, &mut wide)?;
                for ((pair, narrow), wide) in pairs.into_iter().zip(narrow.to_vec()?).zip(wide.to_vec()?) {
                    let codes = pair.to_f32().map(|value| nearest(&firsts, value));
                    assert_eq!(narrow.map($type::to_bits), codes, "{pair:?}");
                    assert_eq!(wide.to_f32().map(bits), codes.map(|code| bits(values[usize::from(code)])), "{pair:?}");
                }
                Ok(())
            }
        }
    )*};
}

tests! {
    e4m3: F8E4M3, 3, [1.0 / 512.0, -1.0, 448.0], decode_e4m3, encode_e4m3, pairs_e4m3, sweep_e4m3;
    e5m2: F8E5M2, 2, [1.0 / 65536.0, -0.5, 57344.0], decode_e5m2, encode_e5m2, pairs_e5m2, sweep_e5m2;
}

#[test]
fn dot_products_are_wrapping_sums_in_every_form() -> Result<()> {
    let (gpu, mut rng) = (gpu(), Rng::with_seed(9));
    let ends = [0, u32::MAX, 0x8080_8080, 0x7f7f_7f7f, 0x8000_8000, 0x7fff_ffff];
    let mut word = || if rng.bool() { ends[rng.usize(..ends.len())] } else { rng.u32(..) };
    let operands = Vec::from_iter((0..4000).map(|_| [word(), word(), word()]));
    let mut out = gpu.zeros(operands.len())?;
    dot_products(&gpu, Launch::over(operands.len()), &gpu.upload(&operands)?, &mut out)?;
    for (&[a, b, sum], got) in operands.iter().zip(out.to_vec()?) {
        let lane = |word: u32, lane: usize, width: usize, is_signed: bool| {
            let value = i64::from(word) >> (lane * width) & ((1 << width) - 1);
            if is_signed && value >> (width - 1) == 1 { value - (1 << width) } else { value }
        };
        let expected: [u32; 8] = std::array::from_fn(|form| {
            let width = if form < 4 { 8 } else { 16 };
            let products =
                (0..32 / width).map(|i| lane(a, i, width, form & 2 != 0) * lane(b, i, 8, form & 1 != 0));
            (i64::from(sum) + products.sum::<i64>()) as u32
        });
        assert_eq!(got, expected, "{:x?}", [a, b, sum]);
    }

    let (a, b) = (
        gpu.upload(&[1, -2, 3, -4, -128, -128, -128, -128])?,
        gpu.upload(&[5, 6, 7, 8, -128, -128, -128, 127])?,
    );
    let mut sums = gpu.upload(&[100, 0])?;
    dot_vectors(&gpu, Launch::over(2), &a, &b, &mut sums)?;
    assert_eq!(sums.to_vec()?, [82, 32896]);
    Ok(())
}
