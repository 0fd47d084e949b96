//! Whichever entry a launch takes, it does the same.

use warpsmith::{GpuBackend, Launch, Queue, Result};

use super::gpu;
use crate::kernels::entries::*;

/// Numbers of threads. On the largest GPUs, the blocks of these launches take 1, 2, 4 and 8 turns.
fn sizes(on: &GpuBackend) -> &'static [usize] {
    if on.is_gpu() { &[1000, 1_100_003, 4_000_037, 19_000_013] } else { &[1000] }
}

fn numbers(len: usize, end: u32) -> Vec<u32> {
    (0..len as u32).map(|i| (i.wrapping_mul(2_654_435_761) >> 7) % end).collect()
}

#[test]
fn a_loaded_index_is_checked_in_each_turn() -> Result<()> {
    let (gpu, table) = (gpu(), numbers(100, 1000));
    for &len in sizes(&gpu) {
        let (launch, mut keys) = (Launch::over(len).threads(96), numbers(len, 100));
        // The kernel does not read these.
        keys.iter_mut().skip(3).step_by(7).for_each(|key| *key = u32::MAX);
        let (on_device, mut out) = (gpu.upload(&table)?, gpu.upload(&vec![5; len])?);
        gather(&gpu, launch, &on_device, &gpu.upload(&keys)?, &mut out)?;
        let expected = keys.iter().map(|&key| 5 + table.get(key as usize).unwrap_or(&0));
        assert!(out.to_vec()?.into_iter().eq(expected), "with {len}");

        for at in (0..4).map(|turn| (len / 2 + 96 * turn) / 7 * 7) {
            let old = std::mem::replace(&mut keys[at], 100);
            let launched = gather(&gpu, launch, &on_device, &gpu.upload(&keys)?, &mut gpu.zeros(len)?);
            let error = launched.and_then(|()| gpu.synchronize()).unwrap_err();
            assert_eq!(error.panic().map(|own| (own.block[0], own.thread[0])), Some((at / 96, at % 96)));
            test_support::assert_has(&error.to_string(), &["the len is 100 but the index is 100"]);
            keys[at] = old;
        }
    }
    Ok(())
}

#[test]
fn a_load_stays_behind_a_store_to_its_element() -> Result<()> {
    let gpu = gpu();
    for (&len, offset) in sizes(&gpu).iter().flat_map(|len| [(len, 0), (len, 1)]) {
        let old = numbers(2 * len, 1000);
        let mut pairs = gpu.upload(&old)?;
        write_then_read(&gpu, Launch::over(len), offset, &mut pairs)?;
        let expected = old.chunks(2).flat_map(|pair| [pair[0] + 1, 3 * [pair[0] + 1, pair[1]][offset]]);
        assert!(pairs.to_vec()?.into_iter().eq(expected), "with {len} and {offset}");
    }
    Ok(())
}

#[test]
fn turns_along_y_and_z_reach_the_edges() -> Result<()> {
    let gpu = gpu();
    for &len in sizes(&gpu) {
        let side = (len as f64).cbrt() as usize;
        let (sides, len) = ([side + 1, side, side + 2], (side + 1) * side * (side + 2));
        let (x, [width, height, depth]) = (numbers(len, 1000), sides);
        let (on_device, mut out) = (gpu.upload(&x)?, gpu.zeros(len)?);
        neighbours(
            &gpu,
            Launch::over(sides).threads([16, 4, 2]),
            sides.map(|n| n as u32),
            &on_device,
            &mut out,
        )?;
        let expected = (0..len).map(|i| {
            let above = if i / width % height > 0 { x[i - width] } else { 0 };
            x[i] + 2 * above + 3 * x.get(i + width * height).unwrap_or(&0)
        });
        assert!(out.to_vec()?.into_iter().eq(expected), "with {sides:?}");

        let sides = [width * height, depth];
        above(&gpu, Launch::over(sides).threads([32, 3]), sides.map(|n| n as u32), &on_device, &mut out)?;
        let expected = (0..len).map(|i| x[i] + i.checked_sub(sides[0]).map_or(0, |i| 2 * x[i]));
        assert!(out.to_vec()?.into_iter().eq(expected), "with {sides:?}");
    }
    Ok(())
}

#[test]
fn each_turn_does_its_atomics_once() -> Result<()> {
    let gpu = gpu();
    for &len in sizes(&gpu) {
        let (keys, mut bins, mut expected) = (numbers(len, 999), gpu.zeros(999)?, vec![0; 999]);
        count(&gpu, Launch::over(len), &gpu.upload(&keys)?, &mut bins)?;
        keys.iter().for_each(|&key| expected[key as usize] += 1);
        assert_eq!(bins.to_vec()?, expected);
    }
    Ok(())
}

/// A launch with few threads takes a deep entry on a GPU.
#[test]
fn an_unrolled_loop_takes_any_number_of_turns() -> Result<()> {
    let gpu = gpu();
    for width in if gpu.is_gpu() { vec![1, 37, 33_000] } else { vec![1, 37] } {
        for rows in [0, 1, 7, 8, 9, 31, 32, 33, 47, 64, 77] {
            let mut cells = numbers(rows * width, 1000);
            let (mut on_device, mut out) = (gpu.upload(&cells)?, gpu.zeros(width)?);
            column_hashes(&gpu, Launch::over(width), rows, width, &on_device, &mut out)?;
            let hash =
                |at| cells.iter().skip(at).step_by(width).fold(0u32, |hash, x| hash.wrapping_mul(31) ^ x);
            assert!(out.to_vec()?.into_iter().eq((0..width).map(hash)), "{rows} rows of {width}");

            column_sums(&gpu, Launch::over(width), rows, width, &mut on_device)?;
            (width..cells.len()).for_each(|i| cells[i] += cells[i - width]);
            assert!(on_device.to_vec()? == cells, "{rows} rows of {width}");
        }
    }
    Ok(())
}

#[test]
fn a_division_by_an_argument_is_exact() -> Result<()> {
    let gpu = gpu();
    let x = [0, 1, 2, 6, 7, 8, 641, 65_535, 1 << 30, i32::MAX - 1, i32::MAX].map(|x| [x, -x, !x]).concat();
    let (on_device, mut out) = (gpu.upload(&x)?, gpu.zeros(x.len())?);
    for &by in x.iter().filter(|by| **by != 0) {
        divide(&gpu, Launch::over(x.len()), by, &on_device, &mut out)?;
        let unsigned = |x: i32| [x as u32 / by as u32, x as u32 % by as u32].map(u32::cast_signed);
        let expected =
            x.iter().map(|&x| [x.wrapping_div(by), x.wrapping_rem(by), unsigned(x)[0], unsigned(x)[1]]);
        assert_eq!(out.to_vec()?, Vec::from_iter(expected), "by {by}");
    }
    let error = divide(&gpu, Launch::over(x.len()), 0, &on_device, &mut out).and_then(|()| gpu.synchronize());
    test_support::assert_has(&error.unwrap_err().to_string(), &["divide by zero"]);
    Ok(())
}

#[test]
fn a_view_may_start_anywhere_also_in_a_graph() -> Result<()> {
    let (gpu, x) = (gpu(), numbers(405, 1000));
    let on_device = gpu.upload(&x)?;
    for start in 0..5 {
        let (mut launched, mut recorded, recorder) = (gpu.zeros(100)?, gpu.zeros(100)?, gpu.record());
        add_fours(&gpu, Launch::over(100), &on_device.slice(start..), &mut launched)?;
        add_fours(&recorder, Launch::over(100), &on_device.slice(start..), &mut recorded)?;
        gpu.replay(&recorder.finish()?)?;
        let expected = Vec::from_iter(x[start..].chunks(4).take(100).map(|four| four.iter().sum::<u32>()));
        assert_eq!([&launched.to_vec()?, &recorded.to_vec()?], [&expected; 2], "from {start}");
    }
    Ok(())
}

#[test]
fn a_lane_that_has_panicked_is_left_out_of_votes_and_sums() -> Result<()> {
    let gpu = gpu();
    let keys = Vec::from_iter((0..32).map(|lane| if lane == 5 { 2 } else { 1 }));
    let mut out = gpu.zeros(32)?;
    let launched =
        sum_looked_up(&gpu, Launch::over(32), &gpu.upload(&[0, 7])?, &gpu.upload(&keys)?, &mut out);
    assert_eq!(
        launched.and_then(|()| gpu.synchronize()).unwrap_err().panic().map(|own| own.thread[0]),
        Some(5)
    );
    // The CPU stops the other threads too, so they may have written nothing.
    let expected = [u64::from(u32::MAX - (1 << 5)), 31 * 7];
    let others = out.to_vec()?.into_iter().enumerate().filter(|(lane, _)| *lane != 5);
    for (lane, found) in others {
        assert!(found == expected || !gpu.is_gpu() && found == [0; 2], "lane {lane} has {found:?}");
    }
    Ok(())
}

#[test]
fn a_signed_offset_is_checked_in_all_its_bits() -> Result<()> {
    let (gpu, x) = (gpu(), numbers(50, 1000));
    let run = |offsets: &[i32], count| {
        let mut out = gpu.zeros(1)?;
        taps(&gpu, Launch::over(1), &gpu.upload(&x)?, &gpu.upload(offsets)?, count, &mut out)?;
        out.to_vec()
    };
    let mut offsets = Vec::from_iter(0..11);
    assert_eq!(run(&offsets, 11)?, [x[..11].iter().sum()]);
    test_support::assert_has(
        &run(&offsets, 12).unwrap_err().to_string(),
        &["the len is 11 but the index is 11"],
    );
    for (at, wrong) in [(1, -1), (6, i32::MIN), (7, i32::MAX), (10, 50)] {
        let old = std::mem::replace(&mut offsets[at], wrong);
        let message = format!("the len is 50 but the index is {}", wrong as usize);
        test_support::assert_has(&run(&offsets, 11).unwrap_err().to_string(), &[&message]);
        offsets[at] = old;
    }
    Ok(())
}

#[test]
fn long_arrays_are_compared_in_full_and_no_further() -> Result<()> {
    let (gpu, wanted) = (gpu(), [1, 2, 3, 4, 5, 6]);
    let (x, mut out) =
        (gpu.upload(&[wanted, [1, 2, 3, 4, 5, 7], [0, 2, 3, 4, 5, 6], wanted])?, gpu.zeros(4)?);
    equal_arrays(&gpu, Launch::over(4), &x, wanted, &mut out)?;
    assert_eq!(out.to_vec()?, [1, 0, 0, 1]);
    Ok(())
}

#[test]
fn a_large_stencil_loses_all_its_checks() -> Result<()> {
    let signatures = crate::MODULES.iter().flat_map(|module| module.signatures());
    let kernel = signatures.into_iter().find(|own| own.name == "entries::box_sums").expect("it is built");
    test_support::assert_has(&kernel.remarks.join("\n"), &["Checks in the fast entry: none of"]);

    let (gpu, x) = (gpu(), numbers(7 * 3, 1000));
    let mut out = gpu.zeros(x.len())?;
    box_sums(&gpu, Launch::over([7, 3]), &gpu.upload(&x)?, 7, 3, (&mut out, 7))?;
    let at = |i: i32, k: i32| (i / 7 + k / 5 - 2).clamp(0, 2) * 7 + (i % 7 + k % 5 - 2).clamp(0, 6);
    assert!(
        out.to_vec()?.into_iter().eq((0..21).map(|i| (0..25).map(|k| x[at(i, k) as usize]).sum::<u32>()))
    );
    Ok(())
}
