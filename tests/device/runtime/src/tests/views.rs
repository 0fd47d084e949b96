use std::panic::{AssertUnwindSafe, catch_unwind};

use warpsmith::{ErrorKind, Pod, Queue, Result};

use super::*;

#[test]
fn views_reach_just_their_elements() -> Result<()> {
    let gpu = gpu();
    let mut all = gpu.upload(&Vec::from_iter(0..10))?;
    let (front, mut back) = all.split_at_mut(5);
    mix(&gpu, 100, &front.slice(1..).slice(..=1), &mut back.slice_mut(1..3))?;
    all.slice_mut(9..).copy_from(&[0])?;
    assert_eq!(all.to_vec()?, [0, 1, 2, 3, 4, 5, 119, 123, 8, 0]);

    let (middle, mut host) = (all.slice(2..8).slice(3..5), [0; 2]);
    middle.copy_to(&mut host)?;
    assert_eq!(host, [5, 119]);
    assert_refused(middle.copy_to(&mut [0; 3]), ErrorKind::InvalidArgument, &["2 elements", "of 3"]);
    assert!(all.slice(10..).to_vec()?.is_empty());
    mix(&gpu, 0, &gpu.zeros(0)?, &mut all.slice_mut(3..3))
}

#[test]
fn many_chunks_are_written_on_several_streams_and_read_as_one() -> Result<()> {
    let gpu = gpu();
    let (streams, mut all) = (streams::<3>(&gpu), gpu.zeros(599)?);
    slowly(&streams[0], &mut all.slice_mut(..1))?;
    assert_eq!(all.chunks_mut(2).len(), 300);
    for (n, mut chunk) in all.chunks_mut(2).enumerate() {
        streams[(n + 1) % 3].fill(&mut chunk, n as u32)?;
    }
    assert!(all.to_vec()?.into_iter().eq((0..599).map(|i| i / 2)));
    Ok(())
}

#[test]
fn a_range_out_of_bounds_panics_with_both_numbers() -> Result<()> {
    let mut all = gpu().zeros::<u32>(4)?;
    let message = |work: &mut dyn FnMut()| {
        *catch_unwind(AssertUnwindSafe(work)).unwrap_err().downcast::<String>().unwrap()
    };
    assert_eq!(message(&mut || _ = all.slice(2..5)), "the range 2..5 does not lie in a slice of 4 elements");
    assert!(message(&mut || _ = all.slice(..=usize::MAX)).ends_with("of 4 elements"));
    assert!(message(&mut || _ = all.slice(1..).slice(4..)).ends_with("of 3 elements"));
    assert!(message(&mut || _ = all.split_at_mut(5)).contains("0..5"));
    Ok(())
}

#[test]
fn casts_keep_the_bytes_and_refuse_what_does_not_fit() -> Result<()> {
    let gpu = gpu();
    let mut bytes = gpu.upload(&Vec::from_iter(0u8..12))?;
    assert_eq!(bytes.slice(4..).cast::<u32>()?.to_vec()?, [0x0706_0504, 0x0b0a_0908]);
    mix(&gpu, 1, &gpu.zeros(3)?, &mut bytes.cast_mut()?)?;
    assert_eq!(bytes.slice(..4).to_vec()?, [1, 3, 6, 9]);
    assert_refused(bytes.cast::<u64>(), ErrorKind::InvalidArgument, &["12 bytes", "`u64`", "8 bytes"]);
    assert_refused(
        bytes.slice(1..5).cast::<f32>(),
        ErrorKind::InvalidArgument,
        &["1 bytes past a multiple of 4"],
    );
    assert!(bytes.slice(1..1).cast::<u128>()?.is_empty());
    Ok(())
}

#[test]
fn a_fill_takes_any_value_at_any_offset() -> Result<()> {
    fn check<T: Pod + PartialEq + std::fmt::Debug>(gpu: &GpuBackend, value: T) -> Result<()> {
        for (start, len, is_recorded) in
            [(0, 0, false), (1, 1, true), (1, 2, false), (3, 1000, false), (2, 1025, true)]
        {
            let mut all = gpu.zeros::<T>(start + len + 1)?;
            let recorder = gpu.record();
            match is_recorded {
                true => recorder.fill(&mut all.slice_mut(start..start + len), value)?,
                false => gpu.fill(&mut all.slice_mut(start..start + len), value)?,
            }
            gpu.replay(&recorder.finish()?)?;
            let mut expected = gpu.zeros::<T>(all.len())?.to_vec()?;
            expected[start..start + len].fill(value);
            assert_eq!(all.to_vec()?, expected);
        }
        Ok(())
    }
    let gpu = gpu();
    check(&gpu, 7u8).and(check(&gpu, 0x1234u16)).and(check(&gpu, -1.5f32)).and(check(&gpu, 1.0f64))?;
    check(&gpu, u64::MAX).and(check(&gpu, [1u8, 2, 3])).and(check(&gpu, [1u8, 2, 3, 4]))?;
    check(&gpu, [1u16, 2, 3]).and(check(&gpu, [1.0f32, 2.0, 3.0, 4.0, 5.0]))
}

#[test]
fn a_copy_needs_equal_lengths() -> Result<()> {
    let gpu = gpu();
    let (from, mut to) = (gpu.upload(&[1u8, 2, 3])?, gpu.upload(&[9; 2])?);
    assert_refused(gpu.copy(&from, &mut to), ErrorKind::InvalidArgument, &["3 elements", "of 2", "slice"]);
    assert_eq!(to.to_vec()?, [9; 2]);
    gpu.copy(&from.slice(1..), &mut to)?;
    assert_eq!(to.to_vec()?, [2, 3]);
    Ok(())
}

#[test]
fn fills_copies_and_views_reach_past_four_gibibytes() -> Result<()> {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "a buffer of 4 GB") {
        return Ok(());
    }
    let (gpu, len) = (gpu(), (1 << 32) + 24);
    // The fake driver has less, and says so.
    let mut all = match gpu.zeros::<u8>(len) {
        Err(error) if error.kind() == ErrorKind::OutOfMemory => {
            assert!(gpu.memory()?.free_bytes < Some(len));
            return Ok(());
        }
        all => all?,
    };
    // The CPU's untouched pages cost nothing, and a GPU is quick.
    let start = if gpu.is_gpu() { 0 } else { len - 48 };
    let recorder = gpu.record();
    recorder.fill(&mut all.slice_mut(start..), 1)?;
    recorder.fill(&mut all.slice_mut(start..len - 8).cast_mut()?, 0x0807_0605_0403_0201u64)?;
    gpu.replay(&recorder.finish()?)?;
    let (front, mut back) = all.split_at_mut(len - 2);
    gpu.copy(&front.slice(len - 10..len - 8), &mut back)?;
    assert_eq!(all.slice(len - 11..).to_vec()?, [6, 7, 8, 1, 1, 1, 1, 1, 1, 7, 8]);
    Ok(())
}
