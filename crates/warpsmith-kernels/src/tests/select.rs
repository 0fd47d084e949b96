use warpsmith::{GpuBackend, Pod, Result};

use super::{Fenced, POISON, assert_panicked, assert_refused, bytes_of, gpu, random, random_bits, sizes};
use crate::select;

/// Selects about this many `percent` of `len` elements, into an output that has room for two more.
#[track_caller]
fn check<T: Pod>(gpu: &GpuBackend, len: usize, percent: u8, skew: usize) -> Result<()> {
    // Any byte but zero chooses its element.
    let flags = random(len, |random| if random.u8(..100) < percent { random.u8(1..) } else { 0 });
    let input = random_bits::<T>(len);
    let expected =
        Vec::from_iter(input.iter().zip(&flags).filter(|(_, flag)| **flag != 0).map(|(item, _)| *item));
    let (mut output, mut count) =
        (Fenced::output(gpu, expected.len() + 2, skew)?, Fenced::output(gpu, 1, 0)?);
    let (input, flags) = (Fenced::input(gpu, &input, skew)?, Fenced::input(gpu, &flags, skew)?);
    select(gpu, &input.view(), &flags.view(), &mut output.view_mut(), &mut count.view_mut())?;

    let case = format!("{percent}% of {len} {}", std::any::type_name::<T>());
    assert_eq!(count.read()?, [expected.len() as u64], "{case}");
    let (output, untouched) = (output.read()?, vec![POISON; 2 * size_of::<T>()]);
    assert!(bytes_of(&output) == [bytes_of(&expected), &untouched].concat(), "{case}");
    Ok(())
}

/// 300,000 elements reach a second group of tiles, and the large size more groups than a warp sees at once.
#[test]
fn any_number_and_share_of_elements() -> Result<()> {
    let gpu = gpu();
    let small = [(0, 50, 0), (1, 100, 0), (8192, 100, 0), (8193, 0, 0), (20_001, 50, 3), (300_000, 2, 0)];
    for (len, percent, skew) in sizes(&gpu, &small, &[(20_000_003, 50, 0), (3_000_000, 99, 1)]) {
        check::<u32>(&gpu, len, percent, skew)?;
    }
    Ok(())
}

#[test]
fn elements_of_every_size_and_alignment() -> Result<()> {
    let gpu = gpu();
    for len in sizes(&gpu, &[9001], &[1_000_003]) {
        check::<u8>(&gpu, len, 60, 1)?;
        check::<[u8; 3]>(&gpu, len, 30, 0)?;
        check::<i16>(&gpu, len, 30, 1)?;
        check::<f64>(&gpu, len, 30, 1)?;
        check::<[f32; 3]>(&gpu, len, 30, 1)?;
        check::<[u128; 2]>(&gpu, len, 30, 0)?;
    }
    check::<[u8; 301]>(&gpu, 40, 50, 0)
}

#[test]
fn a_short_output_is_an_error() -> Result<()> {
    let gpu = gpu();
    let (input, flags) = (gpu.zeros::<u32>(9000)?, gpu.upload(&[1; 9000])?);
    let result = select(&gpu, &input, &flags, &mut gpu.zeros(8999)?, &mut gpu.zeros(1)?);
    assert_panicked(&gpu, result, "`output` is too short for the selected elements");
    Ok(())
}

#[test]
fn each_element_has_a_flag_and_the_count_is_one_element() -> Result<()> {
    let gpu = gpu();
    let run = |flags, count| {
        select::<u32>(&gpu, &gpu.zeros(5)?, &gpu.zeros(flags)?, &mut gpu.zeros(5)?, &mut gpu.zeros(count)?)
    };
    assert_refused(run(4, 1), "cannot run `select`: `flags` has 4 elements, but must have 5");
    assert_refused(run(5, 0), "cannot run `select`: `count` has 0 elements, but must have 1");
    Ok(())
}
