//! The generator's bits, which must be the same on every device and in every release, and their distribution.

use std::f64::consts::{SQRT_2, TAU};

use warpsmith::device::{Philox, erfc};
use warpsmith::{Launch, Result};

use super::gpu;
use crate::kernels::random::*;

const STREAMS: usize = 1 << 16;

fn drawn(seed: u64) -> Result<Vec<[u64; 12]>> {
    let gpu = gpu();
    let mut out = gpu.zeros(STREAMS)?;
    draw(&gpu, Launch::over(STREAMS), seed, &mut out)?;
    out.to_vec()
}

/// These are the known answers that Philox's authors publish with Random123.
#[test]
fn the_words_are_those_of_philox() -> Result<()> {
    let places = [[0; 3], [u64::MAX; 3], [0x299f31d0_a4093822, 0x03707344_13198a2e, 0x85a308d3_243f6a88]];
    let expected = [
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ];
    let gpu = gpu();
    let mut out = gpu.zeros(3)?;
    blocks(&gpu, Launch::over(3), &gpu.upload(&places)?, &mut out)?;
    assert_eq!(out.to_vec()?, expected);

    // A stream goes on with its next block, and a jump drops what is left of the last.
    let mut random = Philox::new(0, 0).at_block(u64::MAX);
    let words = [(); 3].map(|()| random.next_u64());
    assert_eq!((words[2], random.at_block(0).next_u32()), (0xe169c58d_6627e8d5, 0x6627e8d5));
    Ok(())
}

#[test]
fn the_bits_are_fixed_on_every_device_and_under_fma() -> Result<()> {
    let (gpu, all) = (gpu(), drawn(2024)?);
    let mut fused = gpu.zeros(STREAMS)?;
    draw_fused(&gpu, Launch::over(STREAMS), 2024, &mut fused)?;
    for (stream, (plain, fused)) in (0..).zip(all.iter().zip(fused.to_vec()?)) {
        assert_eq!([*plain, fused], [variates(2024, stream); 2], "stream {stream}");
    }
    let hash = all
        .as_flattened()
        .iter()
        .fold(0u64, |hash, bits| (hash.rotate_left(7) ^ bits).wrapping_mul(0x100_0000_01b3));
    assert_eq!(hash, 0xf34a93f211a380be, "a seed must keep its numbers");
    Ok(())
}

#[test]
fn the_variates_follow_their_formulas() -> Result<()> {
    for (stream, got) in (0..5000).zip(drawn(3)?) {
        let mut words = Philox::new(3, stream);
        let point = |share: f64, turns: f64| {
            [(TAU * turns).cos(), (TAU * turns).sin()].map(|x| x * (-2.0 * share.ln()).sqrt())
        };
        let share = (words.next_u32() as f32 + 0.5) / 2f32.powi(32);
        let single = point(share.into(), f64::from(words.next_u32() >> 8) / 2f64.powi(24));
        let share = (words.next_u64() as f64 + 0.5) / 2f64.powi(64);
        let double = point(share, (words.next_u64() >> 11) as f64 / 2f64.powi(53));
        for i in 0..2 {
            assert!((f64::from(f32::from_bits(got[i] as u32)) - single[i]).abs() < 1e-6, "stream {stream}");
            assert!((f64::from_bits(got[2 + i]) - double[i]).abs() < 1e-14, "stream {stream}");
        }
        let mut words = words.at_block(3);
        assert_eq!(f32::from_bits(got[6] as u32), (words.next_u32() >> 8) as f32 / 2f32.powi(24));
        assert_eq!(f64::from_bits(got[7]), (words.next_u64() >> 11) as f64 / 2f64.powi(53));
    }
    Ok(())
}

/// Fails if the samples, each of which names one of `bins` equally likely bins, are too uneven or too even for chance.
#[track_caller]
fn assert_even(what: &str, bins: usize, samples: impl Iterator<Item = usize>) {
    let mut counts = vec![0.0; bins];
    samples.for_each(|bin| counts[bin] += 1.0);
    let (mean, freedom) = (counts.iter().sum::<f64>() / bins as f64, bins as f64 - 1.0);
    let chi_square: f64 = counts.iter().map(|count| (count - mean).powi(2) / mean).sum();
    assert!(
        (chi_square - freedom).abs() < 4.5 * (2.0 * freedom).sqrt(),
        "{what}: {chi_square} for {bins} bins"
    );
}

#[test]
fn the_variates_have_their_distributions_and_are_independent() -> Result<()> {
    let (all, other_seed) = (drawn(5)?, drawn(6)?);
    let (single, double) = (|bits: u64| f64::from(f32::from_bits(bits as u32)), f64::from_bits);
    let below = |normal: f64| erfc(-normal / SQRT_2) / 2.0;
    // Each float as its place in its own distribution, from 0 to 1.
    let shares = |v: &[u64; 12]| {
        let [a, b, c, d] = [single(v[0]), single(v[1]), double(v[2]), double(v[3])].map(below);
        [a, b, c, d, single(v[6]), double(v[7])]
    };
    let (own, other) =
        (Vec::from_iter(all.iter().map(shares)), Vec::from_iter(other_seed.iter().map(shares)));
    let square = |x: f64, y: f64| (x * 16.0) as usize * 16 + (y * 16.0) as usize;
    for kind in 0..6 {
        assert_even("alone", 1000, own.iter().map(|v| (v[kind] * 1000.0) as usize));
        assert_even("with the next variate", 256, own.iter().map(|v| square(v[kind], v[(kind + 1) % 6])));
        assert_even("with the next stream", 256, own.chunks(2).map(|v| square(v[0][kind], v[1][kind])));
        assert_even("with the next seed", 256, own.iter().zip(&other).map(|(a, b)| square(a[kind], b[kind])));
    }
    assert_even("small integers", 11, all.iter().map(|v| v[9].wrapping_add(5) as usize));
    // Without the second tries, a third of these integers would be twice as likely as the others.
    assert_even("32 bits", 96, all.iter().map(|v| (v[10] % 3 + 3 * (v[10] / (3 << 25))) as usize));
    assert_even(
        "64 bits",
        96,
        all.iter().map(|v| (v[11] % 3 + 3 * ((v[11] - (1 << 62)) / (3 << 57))) as usize),
    );
    Ok(())
}

#[test]
fn a_range_may_be_one_value_or_all_but_not_empty() -> Result<()> {
    let mut random = Philox::new(0, 0);
    assert_eq!((random.range::<i32>(..), random.range(7..8usize)), (i32::MIN + 0x6627e8d5, 7));
    assert_eq!(random.range::<u64>(..), 0x9b00dbd8_bc57ac4c);

    let gpu = gpu();
    let mut out = gpu.zeros(100)?;
    between(&gpu, Launch::over(100), i32::MAX - 2, i32::MAX, &mut out)?;
    let found = std::collections::BTreeSet::from_iter(out.to_vec()?);
    assert_eq!(Vec::from_iter(found), [i32::MAX - 2, i32::MAX - 1]);
    for (first, end) in [(3, 3), (4, 3), (i32::MIN, i32::MIN)] {
        let error = between(&gpu, Launch::over(100), first, end, &mut out)
            .and_then(|()| gpu.synchronize())
            .unwrap_err();
        let panic = error.panic().unwrap();
        assert!(
            panic.message.contains("empty range") && panic.file.ends_with("kernels/random.rs"),
            "{error}"
        );
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn a_narrow_uniform_variate_stays_below_one() {
    let mut random = Philox::new(1, 1);
    let steps = (0..20_000).map(|_| random.uniform::<warpsmith::device::bf16>().to_f32() * 256.0);
    assert_even(
        "bf16",
        256,
        steps.inspect(|steps| assert_eq!(steps.fract(), 0.0)).map(|steps| steps as usize),
    );
}
