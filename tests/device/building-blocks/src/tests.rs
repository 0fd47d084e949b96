use warpsmith::check::Options;
use warpsmith::{ErrorKind, GpuBackend, Launch, Result};
use warpsmith_kernels::launch;

use crate::MODULES;
use crate::kernels::*;

fn random_bytes<const N: usize>(len: usize) -> Vec<[u8; N]> {
    let mut items = vec![[0; N]; len];
    fastrand::Rng::with_seed(len as u64).fill(items.as_flattened_mut());
    items
}

/// The factors are odd, so that no map makes the earlier ones irrelevant.
fn maps<const N: usize>(len: usize) -> Vec<Map<N>> {
    let mut maps = random_bytes(len);
    maps.iter_mut().for_each(|map| map[0] |= 1);
    maps
}

/// Each of `maps` joined with those before it, after the identity.
fn prefixes<const N: usize>(maps: &[Map<N>]) -> Vec<Map<N>> {
    let mut all = vec![identity()];
    maps.iter().for_each(|&map| all.push(then(all[all.len() - 1], map)));
    all
}

/// The device that `WARPSMITH_DEVICE` names, and the checker with wide warps and shuffled threads.
fn backends() -> [GpuBackend; 2] {
    [GpuBackend::new(MODULES), GpuBackend::checked(Options::new().seed(3).warp_size(64), MODULES)]
        .map(Result::unwrap)
}

/// The CPU reports a kernel's panic from its launch, and a GPU from the next wait.
#[track_caller]
fn assert_error(gpu: &GpuBackend, result: Result<()>, kind: ErrorKind, parts: &[&str]) {
    let error = result.and(gpu.synchronize()).unwrap_err();
    assert!(error.kind() == kind && parts.iter().all(|part| error.to_string().contains(part)), "{error}");
}

fn check_order<const N: usize>(gpu: &GpuBackend, len: usize, skew: usize) -> Result<()>
where
    reduce<N>: warpsmith::Kernel,
    scan<N>: warpsmith::Kernel,
{
    let (maps, mut result, mut output) = (maps::<N>(skew + len), gpu.zeros(1)?, gpu.zeros(skew + len)?);
    let input = gpu.upload(&maps)?;
    let (input, mut output) = (input.slice(skew..), output.slice_mut(skew..));
    launch::reduce(gpu, &input, &mut result, |launch, input, results, grid| {
        reduce(gpu, launch, input, results, grid)
    })?;
    launch::scan(gpu, &input, &mut output, |launch, input, output, grid| {
        scan(gpu, launch, input, output, grid)
    })?;
    assert!([output.to_vec()?, result.to_vec()?].concat() == prefixes(&maps[skew..]), "{len} of {N} bytes");
    Ok(())
}

#[test]
fn reductions_and_scans_keep_the_order_of_their_operands() -> Result<()> {
    for (gpu, skew) in backends().iter().zip([0, 1]) {
        check_order::<3>(gpu, 0, 0)?;
        check_order::<3>(gpu, 17_003, skew)?;
        check_order::<3>(gpu, 8195, 1 - skew)?;
        // The first length has a second group of tiles.
        check_order::<18>(gpu, [34_001, 2051][skew], skew)?;

        let (maps, offsets) = (maps::<3>(30_000), [1, 1, 8, 41, 2000, 29_000, 29_999]);
        let mut results = gpu.zeros(6)?;
        let (input, on_device) = (gpu.upload(&maps)?, gpu.upload(&offsets)?);
        launch::segmented_reduce(
            gpu,
            &input,
            &on_device,
            &mut results,
            |launch, input, offsets, results, grid| segments(gpu, launch, input, offsets, results, grid),
        )?;
        let expected =
            offsets.windows(2).map(|ends| prefixes(&maps[ends[0] as usize..ends[1] as usize]).pop());
        assert!(results.to_vec()?.into_iter().map(Some).eq(expected));
    }
    Ok(())
}

#[test]
fn a_closure_selects_and_a_key_of_one_byte_sorts() -> Result<()> {
    for gpu in &backends() {
        let mut items = random_bytes::<6>(6001);
        let (mut output, mut count) = (gpu.zeros(6001)?, gpu.zeros(1)?);
        launch::select(
            gpu,
            &gpu.upload(&items)?,
            &mut output,
            &mut count,
            |launch, input, output, count, grid| unique(gpu, launch, input, output, count, grid),
        )?;
        items.dedup_by_key(|item| item[0] >> 6);
        assert!(output.slice(..count.to_vec()?[0] as usize).to_vec()? == items);

        let mut items = random_bytes::<20>(3500);
        let mut sorted = gpu.upload(&items)?;
        launch::sort_by_key(gpu, &mut sorted, 1, |launch, from, to, grid| sort(gpu, launch, from, to, grid))?;
        items.sort_by_key(|item| item[7].cast_signed());
        assert!(sorted.to_vec()? == items);
    }
    Ok(())
}

#[test]
fn a_grid_serves_only_the_call_that_it_was_prepared_for() -> Result<()> {
    let gpu = &GpuBackend::new(MODULES)?;
    let (input, other, mut output) = (gpu.zeros::<Map<3>>(9)?, gpu.zeros(8)?, gpu.zeros(9)?);
    for mistake in 0..3 {
        let result = launch::scan(gpu, &input, &mut output, |launch, input, output, grid| match mistake {
            0 => reduce(gpu, launch, input, output, grid),
            1 => scan(gpu, launch, &other, output, grid),
            _ => scan(gpu, Launch::blocks(2), input, output, grid),
        });
        assert_error(
            gpu,
            result,
            ErrorKind::Panic,
            &["src/kernels.rs:", "the grid was prepared for another call"],
        );
    }

    let mut items = gpu.zeros(9)?;
    let mut run = |size| {
        launch::sort_by_key(gpu, &mut items, size, |launch, from, to, grid| sort(gpu, launch, from, to, grid))
    };
    assert_error(gpu, run(4), ErrorKind::Panic, &["the size of this kernel's key"]);
    assert_error(
        gpu,
        run(3),
        ErrorKind::InvalidArgument,
        &["`key_size` is 3, but a key has 1, 2, 4, 8 or 16 bytes"],
    );
    let result = launch::sort_by_key(gpu, &mut gpu.zeros::<[u8; 1024]>(1)?, 4, |_, _, _, _| unreachable!());
    assert_error(
        gpu,
        result,
        ErrorKind::InvalidArgument,
        &["items of 1024 bytes are too large", "`sort_pairs`"],
    );
    Ok(())
}

#[test]
fn a_block_keeps_the_order_of_its_threads() -> Result<()> {
    let maps = maps::<3>(480);
    let (prefixes, mut sorted) = (prefixes(&maps), maps.clone());
    sorted.sort_by_key(|item| i16::from_le_bytes([item[1] / 64, item[2] & 0x81]));
    let kept = Vec::from_iter(maps.iter().copied().filter(|item| item[2] < 100));
    let expected = [&prefixes[..480], &prefixes[1..], &[prefixes[480]; 480], &sorted, &kept].concat();
    for gpu in &backends() {
        let (mut rows, mut count) = (gpu.zeros::<Map<3>>(5 * 480)?, gpu.zeros(1)?);
        in_one_block(gpu, Launch::blocks(1), &gpu.upload(&maps)?.cast()?, &mut rows.cast_mut()?, &mut count)?;
        assert!(rows.slice(..4 * 480 + count.to_vec()?[0] as usize).to_vec()? == expected);
    }
    Ok(())
}
