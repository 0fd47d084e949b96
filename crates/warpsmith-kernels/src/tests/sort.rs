use std::cmp::Ordering;

use warpsmith::device::{F8E4M3, F8E5M2, bf16, f16};
use warpsmith::{GpuBackend, Pod, Result, Slice};

use super::{Fenced, assert_refused, bytes_of, gpu, random, random_bits, sizes};
use crate::device::key::Format;
use crate::sort::Sorter;
use crate::{Key, sort, sort_pairs};

/// Checks that `routine` puts `keys` in this `order`, bit for bit, and `values` with them. Both start `skew` elements after an
/// aligned address. Without values, the routine gets an empty slice.
#[track_caller]
fn check<K: Key, V: Pod>(
    gpu: &GpuBackend,
    (keys, values, skew): (&[K], &[V], usize),
    order: fn(&K, &K) -> Ordering,
    routine: impl Fn(&mut Slice<K>, &mut Slice<V>) -> Result<()>,
) -> Result<()> {
    let (mut sorted, mut moved) = (Fenced::input(gpu, keys, skew)?, Fenced::input(gpu, values, skew)?);
    routine(&mut sorted.view_mut(), &mut moved.view_mut())?;
    let mut indices = Vec::from_iter(0..keys.len());
    indices.sort_by(|&a, &b| order(&keys[a], &keys[b]));
    let case = format!("{} of {}, skewed by {skew}", keys.len(), std::any::type_name::<(K, V)>());
    let expected = Vec::from_iter(indices.iter().map(|&index| keys[index]));
    assert!(bytes_of(&sorted.read()?) == bytes_of(&expected), "the keys are wrong: {case}");
    let expected = Vec::from_iter(indices.iter().filter_map(|&index| values.get(index).copied()));
    assert!(bytes_of(&moved.read()?) == bytes_of(&expected), "the values are wrong: {case}");
    Ok(())
}

/// Sorts `keys` alone, and with values.
#[track_caller]
fn check_both<K: Key>(
    gpu: &GpuBackend,
    keys: &[K],
    skew: usize,
    order: fn(&K, &K) -> Ordering,
) -> Result<()> {
    check::<K, u32>(gpu, (keys, &[], skew), order, |keys, _| sort(gpu, keys))?;
    let values = Vec::from_iter(0..keys.len() as u32);
    check(gpu, (keys, &values, skew), order, |keys, values| sort_pairs(gpu, keys, values))
}

/// Random bits, among which many are equal, and which for floats include NaNs.
fn keys<K: Key>(len: usize) -> Vec<K> {
    let choice = random_bits(len.div_ceil(2));
    random(len, |random| choice[random.usize(..choice.len())])
}

#[test]
fn keys_and_pairs_of_any_number_and_spread() -> Result<()> {
    let gpu = gpu();
    // The last masks make many keys equal, also to what fills up a tile.
    let small = [(0, 0, 0), (1, 0, 0), (8192, 0, 0), (8193, 1, 0x7e7e_7e7e), (10_241, 3, u32::MAX)];
    for (len, skew, mask) in sizes(&gpu, &small, &[(5_000_001, 0, 0), (3_000_000, 1, 0xfefe_f0fe)]) {
        check_both(&gpu, &random(len, |random| random.u32(..) | mask), skew, u32::cmp)?;
    }
    Ok(())
}

#[test]
fn every_size_and_format_of_key() -> Result<()> {
    let gpu = gpu();
    for factor in sizes(&gpu, &[1], &[130]) {
        macro_rules! check_all {
            ($order:ident: $($key:ty, $len:literal;)*) => {$(
                check_both(&gpu, &keys::<$key>($len * factor), $len % 4, <$key>::$order)?;
            )*};
        }
        // One type of each size has more than a tile.
        check_all!(cmp: u8, 0; u8, 300; i8, 11_003; u16, 300; i16, 11_001; i32, 301;);
        check_all!(cmp: u64, 300; usize, 7; i64, 302; isize, 9; u128, 30; i128, 4200;);
        check_all!(total_cmp: f16, 1001; bf16, 1002; f32, 9000; f64, 7201;);
    }
    Ok(())
}

#[test]
fn nans_are_at_the_ends_and_the_negative_zero_is_first() -> Result<()> {
    let (gpu, nan, other_nan) = (gpu(), f32::NAN.copysign(1.0), f32::from_bits(0x7fff_ffff));
    let mut keys =
        gpu.upload(&[nan, 0.0, other_nan, f32::INFINITY, -0.0, -nan, 1e-45, -1.0, f32::NEG_INFINITY])?;
    sort(&gpu, &mut keys)?;
    let expected = [-nan, f32::NEG_INFINITY, -1.0, -0.0, 0.0, 1e-45, f32::INFINITY, nan, other_nan];
    assert_eq!(bytes_of(&keys.to_vec()?), bytes_of(&expected));
    Ok(())
}

#[test]
fn floats_of_eight_bits_have_that_order_too() -> Result<()> {
    let gpu = gpu();
    // The sign comes from the bits, because a conversion need not keep that of a NaN.
    fn value(magnitude: f32, bits: u8) -> (f32, i16) {
        let sign = if bits < 0x80 { 1 } else { -1 };
        (magnitude.copysign(sign.into()), sign * i16::from(bits))
    }
    fn order((a, a_bits): (f32, i16), (b, b_bits): (f32, i16)) -> Ordering {
        a.total_cmp(&b).then(a_bits.cmp(&b_bits))
    }
    check_both::<F8E4M3>(&gpu, &keys(3000), 0, |a, b| {
        order(value(a.to_f32(), a.to_bits()), value(b.to_f32(), b.to_bits()))
    })?;
    check_both::<F8E5M2>(&gpu, &keys(3001), 1, |a, b| {
        order(value(a.to_f32(), a.to_bits()), value(b.to_f32(), b.to_bits()))
    })
}

#[test]
fn values_of_every_size_and_alignment() -> Result<()> {
    let gpu = gpu();
    for len in sizes(&gpu, &[0, 700], &[1_000_003]) {
        macro_rules! check_all {
            ($($key:ty, $value:ty, $skew:literal;)*) => {$(
                let input = (&*keys::<$key>(len), &*random_bits::<$value>(len), $skew);
                check(&gpu, input, <$key>::cmp, |keys, values| sort_pairs(&gpu, keys, values))?;
            )*};
        }
        // One access, several words, and then indices with each width of access.
        check_all!(u16, u8, 5; u16, u16, 1; u16, f64, 1; i32, [f32; 4], 0;);
        check_all!(u16, [f32; 3], 1; u8, [u64; 4], 1; u16, [u64; 3], 0;);
        check_all!(u16, [u8; 3], 1; u8, [u16; 3], 1; i64, [u32; 5], 0; u16, [u64; 5], 0; u16, [u32; 16], 0;);
    }
    let large = (&*keys::<u8>(5), &*random_bits::<[u8; 2049]>(5), 0);
    check(&gpu, large, u8::cmp, |keys, values| sort_pairs(&gpu, keys, values))
}

#[test]
fn values_that_are_less_aligned_than_their_size() -> Result<()> {
    let gpu = gpu();
    for offset in [1, 4] {
        let input = (&*keys::<u16>(500), &*random_bits::<[u8; 8]>(500), 0);
        check(&gpu, input, u16::cmp, |keys, values| {
            let mut shifted = Fenced::<u8>::output(&gpu, 4000, offset)?;
            warpsmith::Queue::copy(&gpu, &values.cast()?, &mut shifted.view_mut())?;
            sort_pairs::<u16, [u8; 8]>(&gpu, keys, &mut shifted.view_mut().cast_mut()?)?;
            values.cast_mut()?.copy_from(&shifted.read()?)
        })?;
    }
    Ok(())
}

#[test]
fn counts_are_carried_from_portion_to_portion() -> Result<()> {
    let gpu = gpu();
    for (len, portion) in sizes(&gpu, &[(26_000, 16384)], &[(2_000_001, 300_000)]) {
        let (keys, values, mut sorter) =
            (keys::<i16>(len), random_bits::<u32>(len), Sorter::new(&gpu, Format::Signed));
        sorter.portion = portion;
        check::<_, u32>(&gpu, (&keys, &[], 0), i16::cmp, |keys, _| sorter.keys(2, &mut keys.cast_mut()?))?;
        check(&gpu, (&keys, &values, 1), i16::cmp, |keys, values| {
            sorter.pairs([2, 4], &mut keys.cast_mut()?, &mut values.cast_mut()?)
        })?;
    }
    Ok(())
}

/// With 48 KiB, values of 16 bytes get the smallest tile, and those of 32 bytes get none.
#[test]
fn little_shared_memory_and_wide_indices() -> Result<()> {
    let (gpu, keys) = (gpu(), keys::<u16>(2500));
    let mut sorter = Sorter::new(&gpu, Format::Unsigned);
    (sorter.shared_bytes, sorter.most_narrow_indices) = (sorter.shared_bytes.min(48 << 10), 100);
    check(&gpu, (&keys, &random_bits::<u128>(2500), 0), u16::cmp, |keys, values| {
        sorter.pairs([2, 16], &mut keys.cast_mut()?, &mut values.cast_mut()?)
    })?;
    check(&gpu, (&keys, &random_bits::<[u64; 4]>(2500), 0), u16::cmp, |keys, values| {
        sorter.pairs([2, 32], &mut keys.cast_mut()?, &mut values.cast_mut()?)
    })
}

#[test]
fn each_key_has_a_value() -> Result<()> {
    let gpu = gpu();
    let result = sort_pairs::<u32, u32>(&gpu, &mut gpu.zeros(5)?, &mut gpu.zeros(6)?);
    assert_refused(result, "cannot run `sort_pairs`: `values` has 6 elements, but must have 5");
    Ok(())
}
