//! The routines elsewhere than on the backend's own stream.

use warpsmith::check::Options;
use warpsmith::{GpuBackend, Queue, Result};

use super::{gpu, random_words};
use crate::{histogram, inclusive_scan, segmented_sum, select, softmax, sort, sort_pairs, sum};

const LEN: usize = 17_000;

/// Queues the routines `on` a queue of `gpu`, and checks them on `rounds` inputs. `finish` returns what runs them again.
fn check<Q: Queue, R: Fn() -> Result<()>>(
    gpu: &GpuBackend,
    on: Q,
    rounds: usize,
    finish: impl FnOnce(Q) -> Result<R>,
) -> Result<()> {
    let (mut keys, mut sums, mut total) = (gpu.upload(&random_words(LEN))?, gpu.zeros(LEN)?, gpu.zeros(1)?);
    let (logits, mut shares, mut counts) = (gpu.upload(&[3.0f32; 1024])?, gpu.zeros(1024)?, gpu.zeros(256)?);
    sort(&on, &mut keys)?;
    inclusive_scan(&on, &keys, &mut sums)?;
    sum(&on, &sums, &mut total)?;
    histogram(&on, &sums.cast()?, &mut counts)?;
    softmax(&on, &logits, &mut shares, [2, 512])?;
    let (flags, offsets) = (gpu.upload(&[[0u8, 1]; LEN / 2])?, gpu.upload(&[0, 10, 100, LEN as u32])?);
    let (mut odd, mut count, mut parts) = (gpu.zeros(LEN / 2)?, gpu.zeros(1)?, gpu.zeros(3)?);
    select(&on, &sums, &flags.cast::<u8>()?, &mut odd, &mut count)?;
    segmented_sum(&on, &sums, &offsets, &mut parts)?;
    let (mut zeros_first, mut dealt) = (gpu.zeros::<u8>(LEN)?, gpu.zeros(LEN)?);
    on.copy(&flags.cast()?, &mut zeros_first).and(on.copy(&sums, &mut dealt))?;
    sort_pairs(&on, &mut zeros_first, &mut dealt)?;
    let run = finish(on)?;

    for round in 0..rounds {
        let mut expected = random_words(LEN + round)[..LEN].to_vec();
        if round > 0 {
            keys.copy_from(&expected)?;
        }
        run()?;
        expected.sort_unstable();
        (1..LEN).for_each(|index| expected[index] = expected[index].wrapping_add(expected[index - 1]));
        assert!(sums.to_vec()? == expected);
        assert_eq!(total.to_vec()?, [expected.iter().copied().fold(0, u32::wrapping_add)]);
        let every_other = |first| expected[first..].iter().copied().step_by(2);
        assert!(odd.to_vec()?.into_iter().eq(every_other(1)) && count.to_vec()? == [LEN as u64 / 2]);
        assert!(dealt.to_vec()?.into_iter().eq(every_other(0).chain(every_other(1))));
        let part = |range: std::ops::Range<usize>| expected[range].iter().copied().fold(0, u32::wrapping_add);
        assert_eq!(parts.to_vec()?, [0..10, 10..100, 100..LEN].map(part));
        let mut bins = [0; 256];
        expected.iter().flat_map(|sum| sum.to_ne_bytes()).for_each(|byte| bins[usize::from(byte)] += 1);
        assert_eq!(counts.to_vec()?, bins);
        assert!(shares.to_vec()?.iter().all(|share| (share * 512.0 - 1.0).abs() < 1e-6));
    }
    Ok(())
}

#[test]
fn on_a_stream() -> Result<()> {
    let gpu = gpu();
    check(&gpu, gpu.stream()?, 1, |stream| Ok(move || stream.synchronize()))
}

#[test]
fn in_a_graph_that_is_replayed_on_new_inputs() -> Result<()> {
    let gpu = &gpu();
    check(gpu, gpu.record(), 3, |recorder| recorder.finish().map(|graph| move || gpu.replay(&graph)))
}

#[test]
fn under_the_checker_with_wide_warps_and_shuffled_threads() -> Result<()> {
    let gpu = GpuBackend::checked(Options::new().seed(7).warp_size(64), &[])?;
    check(&gpu, &gpu, 1, |gpu| Ok(|| gpu.synchronize()))
}
