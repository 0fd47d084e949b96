use warpsmith::{GpuBackend, Result};

use super::{Fenced, assert_panicked, assert_refused, gpu, random, sizes};
use crate::{Number, segmented_max, segmented_min, segmented_sum};

/// The sum, the least and the greatest of each segment.
fn reduce<T: Number>(gpu: &GpuBackend, values: &[T], offsets: &[u32], skew: usize) -> Result<Vec<[T; 3]>> {
    let (input, offsets) = (Fenced::input(gpu, values, skew)?, Fenced::input(gpu, offsets, skew)?);
    let [sums, least, greatest] = [segmented_sum, segmented_min, segmented_max].map(|routine| {
        let mut results = Fenced::output(gpu, offsets.view().len() - 1, skew)?;
        routine(gpu, &input.view(), &offsets.view(), &mut results.view_mut())?;
        results.read()
    });
    Ok(sums?.into_iter().zip(least?).zip(greatest?).map(|((a, b), c)| [a, b, c]).collect())
}

/// The offsets of each case, the elements after its last segment, and its skew.
fn cases(gpu: &GpuBackend) -> Vec<(Vec<u32>, usize, usize)> {
    let offsets = |first: u32, lengths: &[u32]| {
        let ends = lengths.iter().scan(first, |end, len| {
            *end += len;
            Some(*end)
        });
        Vec::from_iter([first].into_iter().chain(ends))
    };
    let mixed = |count, bits: u32| random(count, |random| random.u32(..1 << bits) >> random.u32(..=bits));
    // A warp's share has 6144 elements and ends of segments, and it waits for 64 earlier ones at a time.
    let mut cases = vec![
        (offsets(0, &[]), 0, 0),
        (offsets(3, &[]), 2, 0),
        (offsets(0, &[0, 0]), 0, 0),
        (offsets(0, &[1]), 0, 1),
        (offsets(0, &[6143, 6143, 6144, 0, 6140, 6145, 6110, 20, 20]), 0, 0),
        (offsets(9001, &[31, 32, 33, 34, 35, 36, 1025]), 9002, 3),
        (offsets(0, &[vec![50], vec![0; 13_000], vec![7]].concat()), 0, 0),
        (offsets(0, &mixed(3000, 4)), 0, 0),
        (offsets(2, &mixed(60, 14)), 1, 1),
        (offsets(0, &[40; 1000]), 0, 0),
        (offsets(0, &[5, 410_000, 3]), 0, 0),
    ];
    let large = sizes(gpu, &[], &[(3_000_000, 5), (3000, 18), (8, 25)]);
    cases.extend(large.into_iter().map(|(count, bits)| (offsets(0, &mixed(count, bits)), 0, 0)));
    cases
}

fn segments<'a, T>(values: &'a [T], offsets: &'a [u32]) -> impl Iterator<Item = &'a [T]> {
    offsets.windows(2).map(|ends| &values[ends[0] as usize..ends[1] as usize])
}

#[test]
fn integers_are_exact() -> Result<()> {
    let gpu = gpu();
    for (case, (offsets, rest, skew)) in cases(&gpu).into_iter().enumerate() {
        let values = random(offsets[offsets.len() - 1] as usize + rest, |random| random.i32(..));
        let expected = segments(&values, &offsets).map(|segment| {
            let fold = |first, combine: fn(i32, i32) -> i32| segment.iter().copied().fold(first, combine);
            [fold(0, i32::wrapping_add), fold(i32::MAX, i32::min), fold(i32::MIN, i32::max)]
        });
        assert!(reduce(&gpu, &values, &offsets, skew)?.into_iter().eq(expected), "case {case}");
    }
    let expected = [[2, 3, u32::MAX], [0, u32::MAX, 0]];
    assert_eq!(reduce(&gpu, &[u32::MAX, 3], &[0, 2, 2], 0)?, expected);
    Ok(())
}

#[test]
fn floats_are_close_and_have_the_same_bits_at_any_address() -> Result<()> {
    let gpu = gpu();
    for (offsets, rest, skew) in cases(&gpu).into_iter().skip(7) {
        let values = random(offsets[offsets.len() - 1] as usize + rest, |random| random.f32() * 3.0 - 1.0);
        let results = reduce(&gpu, &values, &offsets, skew)?;
        for (segment, &[total, least, greatest]) in segments(&values, &offsets).zip(&results) {
            let (exact, size) =
                segment.iter().fold((0.0, 0.0), |(a, b), &x| (a + f64::from(x), b + f64::from(x.abs())));
            assert!((f64::from(total) - exact).abs() <= 1e-6 * size, "{total} is not {exact}");
            assert_eq!(least, segment.iter().copied().fold(f32::INFINITY, f32::min));
            assert_eq!(greatest, segment.iter().copied().fold(f32::NEG_INFINITY, f32::max));
        }
        assert!(reduce(&gpu, &values, &offsets, 2)? == results);
    }
    let [[total, least, greatest]] = reduce(&gpu, &[f32::NAN, 2.0, -3.0], &[0, 3], 0)?[..] else { panic!() };
    assert!(total.is_nan() && (least, greatest) == (-3.0, 2.0));
    Ok(())
}

#[test]
fn offsets_that_fall_or_pass_the_end_are_an_error() -> Result<()> {
    let gpu = gpu();
    let one_too_large =
        Vec::from_iter((0..=10_000).map(|index| if index == 6000 { 39_000 } else { 4 * index }));
    let cases: [&[u32]; 5] =
        [&[0, 40_001], &[0, 9, 5, 40_000], &[0, u32::MAX, 7], &[40_000, 0], &one_too_large];
    for offsets in cases {
        let (input, mut results) = (gpu.zeros::<u32>(40_000)?, gpu.zeros(offsets.len() - 1)?);
        let result = segmented_sum(&gpu, &input, &gpu.upload(offsets)?, &mut results);
        assert_panicked(&gpu, result, "the offsets must not fall, or pass the end of the input");
    }
    Ok(())
}

#[test]
fn there_is_one_more_offset_than_results() -> Result<()> {
    let gpu = gpu();
    let result = segmented_min::<u32>(&gpu, &gpu.zeros(5)?, &gpu.zeros(2)?, &mut gpu.zeros(2)?);
    let message =
        "cannot run `segmented_min`: `offsets` has 2 elements, but must have one more than the 2 results";
    assert_refused(result, message);
    Ok(())
}
