//! More than 2³² elements, which only a GPU with much memory has the time for.

use warpsmith::device::bf16;
use warpsmith::{Queue, Result, Slice};

use super::{gpu, random_words};
use crate::{exclusive_scan, histogram, max, rms_norm, segmented_sum, select, softmax, sort, sum, transpose};

/// The input repeats after this many elements. It is odd, so an index that wraps at a power of two finds another value.
const PERIOD: usize = 65537;
const REPEATS: usize = 65544;
const LEN: usize = PERIOD * REPEATS;

/// Fills `all` with copies of its first `period` elements.
fn repeat<T: warpsmith::Pod>(all: &mut Slice<T>, mut period: usize) -> Result<()> {
    let gpu = all.backend().clone();
    while period < all.len() {
        let (done, mut rest) = all.split_at_mut(period);
        let more = period.min(rest.len());
        gpu.copy(&done.slice(..more), &mut rest.slice_mut(..more))?;
        period += more;
    }
    Ok(())
}

#[test]
#[ignore = "it needs a GPU with 48 GiB free"]
fn every_routine_counts_past_32_bits() -> Result<()> {
    let gpu = gpu();
    assert!(gpu.is_gpu() && gpu.memory()?.free_bytes >= Some(48 << 30), "{gpu} is too small");
    let (pattern, mut input, mut output) = (random_words(PERIOD), gpu.allocate(LEN)?, gpu.allocate(LEN)?);
    input.slice_mut(..PERIOD).copy_from(&pattern)?;
    repeat(&mut input, PERIOD)?;
    let places = [0, 1, (1 << 31) - 1, 1 << 31, (1 << 32) - 1, 1 << 32, LEN - 70_000, LEN - 1];
    let at = |all: &Slice<u32>, index: usize| all.slice(index..=index).to_vec().map(|one| one[0]);
    let sum_of = |words: &[u32]| words.iter().copied().fold(0, u32::wrapping_add);
    let before = |i: usize| {
        sum_of(&pattern).wrapping_mul((i / PERIOD) as u32).wrapping_add(sum_of(&pattern[..i % PERIOD]))
    };

    sum(&gpu, &input, &mut output.slice_mut(..1))?;
    assert_eq!(at(&output, 0)?, before(LEN));
    exclusive_scan(&gpu, &input, &mut output)?;
    for index in places {
        assert_eq!(at(&output, index)?, before(index), "the scan at {index}");
    }
    let (offsets, mut parts) = ([1, 1 << 31, u32::MAX], gpu.zeros(2)?);
    segmented_sum(&gpu, &input, &gpu.upload(&offsets)?, &mut parts)?;
    let [a, b, c] = offsets.map(|offset| before(offset as usize));
    assert_eq!(parts.to_vec()?, [b.wrapping_sub(a), c.wrapping_sub(b)]);
    // All but the first element are chosen.
    let (mut flags, mut count) = (gpu.allocate(LEN)?, gpu.zeros(1)?);
    gpu.fill(&mut flags, 1).and(gpu.fill(&mut flags.slice_mut(..1), 0))?;
    select(&gpu, &input, &flags, &mut output, &mut count)?;
    assert_eq!(count.to_vec()?, [LEN as u64 - 1]);
    for index in places.into_iter().skip(1) {
        assert_eq!(at(&output, index - 1)?, pattern[index % PERIOD], "the selection at {index}");
    }
    drop(flags);
    // The second shape is of whole vectors.
    for [rows, columns] in [[REPEATS, PERIOD], [LEN / 8, 8]] {
        gpu.fill(&mut output, 0)?;
        transpose(&gpu, &input, &mut output, [rows, columns])?;
        for index in places {
            assert_eq!(at(&output, index)?, pattern[(index % rows * columns + index / rows) % PERIOD]);
        }
    }

    let (mut counts, mut expected) = (gpu.zeros(256)?, [0; 256]);
    histogram(&gpu, &input.cast()?, &mut counts)?;
    pattern
        .iter()
        .flat_map(|word| word.to_ne_bytes())
        .for_each(|byte| expected[usize::from(byte)] += REPEATS as u64);
    assert_eq!(counts.to_vec()?, expected);
    gpu.fill(&mut output, 0)?;
    gpu.fill(&mut output.slice_mut(LEN - 1..), 0x0100)?;
    histogram(&gpu, &output.cast()?, &mut counts)?;
    assert_eq!(counts.to_vec()?[..2], [4 * LEN as u64 - 1, 1]);
    max(&gpu, &output, &mut counts.cast_mut()?.slice_mut(..1))?;
    assert_eq!(at(&counts.cast()?, 0)?, 0x0100);

    drop(output);
    sort(&gpu, &mut input)?;
    let mut sorted = pattern.clone();
    sorted.sort_unstable();
    for index in places.into_iter().chain((0..LEN).step_by(LEN / 500)) {
        assert_eq!(at(&input, index)?, sorted[index / REPEATS], "the sort at {index}");
    }

    // The last row differs from all others, and has the results that it has alone.
    let (mut input, mut output) = (input.cast_mut::<bf16>()?, gpu.allocate(2 * LEN)?);
    for columns in [8, PERIOD, REPEATS] {
        let row = Vec::from_iter(random_words(columns).iter().map(|word| bf16::from_f32((word % 9) as f32)));
        let (row, last) = (gpu.upload(&row)?, 2 * LEN - columns);
        let (mut alone, rows) = (gpu.zeros(columns)?, 2 * LEN / columns);
        gpu.fill(&mut input, bf16::ONE)?;
        gpu.copy(&row, &mut input.slice_mut(last..))?;
        softmax(&gpu, &input, &mut output, [rows, columns]).and(softmax(
            &gpu,
            &row,
            &mut alone,
            [1, columns],
        ))?;
        assert!(output.slice(last..).to_vec()? == alone.to_vec()?, "softmax of {columns}");
        rms_norm(&gpu, &input, &row, &mut output, [rows, columns], 0.0)?;
        rms_norm(&gpu, &row, &row, &mut alone, [1, columns], 0.0)?;
        assert!(output.slice(last..).to_vec()? == alone.to_vec()?, "RMS norm of {columns}");
    }
    Ok(())
}
