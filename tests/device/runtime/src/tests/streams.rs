use std::thread;
use std::time::{Duration, Instant};

use warpsmith::{ErrorKind, Launch, Queue, Result};

use super::*;
use crate::native::words::mix_words;

#[test]
fn a_read_follows_a_write_on_another_stream() -> Result<()> {
    let gpu = gpu();
    let [a, b] = streams(&gpu);
    let (mut x, mut y) = (gpu.upload(&[1, 2])?, gpu.zeros(2)?);
    slowly(&a, &mut x)?;
    mix(&b, 0, &x, &mut y)?;
    assert_eq!(y.to_vec()?, [slow(1), slow(2)]);
    Ok(())
}

#[test]
fn a_write_follows_the_reads_and_writes_of_other_streams() -> Result<()> {
    let gpu = gpu();
    let [a, b, c] = streams(&gpu);
    let (mut x, mut y, mut z) = (gpu.upload(&[5])?, gpu.upload(&[1])?, gpu.upload(&[2])?);
    for (stream, out) in [(&a, &mut y), (&b, &mut z)] {
        slowly(stream, out)?;
        stream.copy(&x, out)?;
    }
    c.fill(&mut x, 9)?;
    slowly(&c, &mut x)?;
    a.fill(&mut x, 4)?;
    assert_eq!([x.to_vec()?, y.to_vec()?, z.to_vec()?], [[4], [5], [5]]);
    Ok(())
}

#[test]
fn raw_pointers_are_ordered_too() -> Result<()> {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "kernels in C") {
        return Ok(());
    }
    let gpu = gpu();
    let [a, b] = streams(&gpu);
    let (mut x, mut y) = (gpu.upload(&[1, 2])?, gpu.zeros(3)?);
    slowly(&a, &mut x)?;
    // SAFETY: both have an element there.
    unsafe { mix_words(&b, Launch::over(1), 0, x.as_ptr().offset(1), &mut y.slice_mut(2..), 1) }?;
    a.fill(&mut x, 0)?;
    assert_eq!(y.to_vec()?, [0, 0, slow(2)]);
    Ok(())
}

#[test]
fn a_buffer_may_be_dropped_right_after_launches_on_other_streams() -> Result<()> {
    let gpu = gpu();
    let [a, b] = streams(&gpu);
    for readers in [&[&a][..], &[&a, &b]] {
        let (x, mut outputs) = (gpu.upload(&[7; 2])?, Vec::new());
        for stream in readers {
            let mut y = stream.zeros(2)?;
            slowly(stream, &mut y)?;
            stream.copy(&x, &mut y)?;
            outputs.push(y);
        }
        drop(x);
        let _in_its_place = [gpu.upload(&[0u32; 2])?, b.zeros(2)?, a.zeros(2)?];
        for y in outputs {
            assert_eq!(y.to_vec()?, [7; 2]);
        }
    }
    Ok(())
}

#[test]
fn a_dropped_streams_work_goes_on() -> Result<()> {
    let gpu = gpu();
    let (mut x, mut expected) = (gpu.upload(&[3])?, 3);
    for _ in 0..4 {
        slowly(&gpu.stream()?, &mut x)?;
        expected = slow(expected);
    }
    assert_eq!(x.to_vec()?, [expected]);
    slowly(&gpu.stream()?, &mut x)
}

#[test]
fn one_thread_allocates_a_second_launches_and_a_third_drops() -> Result<()> {
    let gpu = gpu();
    let [a, b] = streams(&gpu);
    let (mut x, mut y) =
        thread::spawn(move || (a.upload(&[1]).unwrap(), a.zeros(1).unwrap())).join().unwrap();
    let launch = move || slowly(&b, &mut x).and_then(|()| mix(&b, 0, &x, &mut y)).map(|()| (x, y));
    let (x, y) = thread::spawn(launch).join().unwrap()?;
    thread::spawn(move || drop((x, gpu))).join().unwrap();
    assert_eq!(y.to_vec()?, [slow(1)]);
    Ok(())
}

#[test]
fn work_that_does_not_conflict_does_not_wait() -> Result<()> {
    let gpu = gpu();
    if ran_alone(&gpu) {
        return Ok(());
    }
    let [a, b] = streams(&gpu);
    let (shared, mut both) = (gpu.upload(&[1])?, gpu.upload(&[0, 0])?);
    let (mut left, mut right) = both.split_at_mut(1);
    let start = a.event()?;
    start.wait()?;
    (0..20).try_for_each(|_| slowly(&a, &mut left))?;
    mix(&a, 0, &shared, &mut left)?;
    let slow_end = a.event()?;
    mix(&b, 0, &shared, &mut right)?;
    let quick_end = b.event()?;
    assert_eq!(right.to_vec()?, [1]);
    assert_got_ahead(&gpu, quick_end.duration_since(&start)? < slow_end.duration_since(&start)?);
    Ok(())
}

#[test]
fn a_pipelines_uploads_wait_only_for_the_kernel_that_read_their_buffer() -> Result<()> {
    let gpu = gpu();
    if ran_alone(&gpu) {
        return Ok(());
    }
    let [copies, kernels] = streams(&gpu);
    let (host, mut inputs) = (gpu.pinned::<u32>(1)?, [gpu.zeros(1)?, gpu.zeros(1)?]);
    let (mut uploaded, mut computed) = (Vec::new(), Vec::new());
    for step in 0..8 {
        copies.copy(&host, &mut inputs[step % 2])?;
        uploaded.push(copies.event()?);
        (0..if step == 5 { 20 } else { 1 }).try_for_each(|_| slowly(&kernels, &mut inputs[step % 2]))?;
        // An event after step 4 would tell the runtime where that ends.
        computed.extend((step == 5).then(|| kernels.event()).transpose()?);
    }
    let lead = computed[0].duration_since(&uploaded[6])?;
    assert_got_ahead(&gpu, lead > Duration::ZERO);
    assert_eq!(inputs[1].to_vec()?, [slow(0)]);
    Ok(())
}

#[test]
fn events_time_the_work_between_them() -> Result<()> {
    let gpu = gpu();
    let ([stream], mut x, clock) = (streams(&gpu), gpu.upload(&[1])?, Instant::now());
    let start = stream.event()?;
    slowly(&stream, &mut x)?;
    let end = stream.event()?;
    let time = end.duration_since(&start)?;
    assert!(Duration::from_micros(200) < time && time < clock.elapsed(), "{time:?}");
    assert!(start.is_done()? && end.is_done()?);
    assert_eq!(start.duration_since(&end)?, Duration::ZERO);
    let foreign = other_gpu(&gpu).default_stream().event()?;
    assert_refused(end.duration_since(&foreign), ErrorKind::InvalidArgument, &["an event of another"]);
    Ok(())
}

#[test]
fn a_stream_waits_for_an_event_of_any_backend() -> Result<()> {
    let gpu = gpu();
    let [first] = streams(&gpu);
    for second in [gpu.stream()?, other_gpu(&gpu).stream()?, GpuBackend::open("cpu", &[])?.stream()?] {
        let mut x = first.upload(&[1])?;
        slowly(&first, &mut x)?;
        let event = first.event()?;
        second.wait_for(&event)?;
        second.synchronize()?;
        assert!(event.is_done()?);
        first.wait_for(&second.event()?)?;
    }
    Ok(())
}

#[test]
fn the_backend_waits_for_all_its_streams() -> Result<()> {
    let gpu = gpu();
    let ([a, b], mut x, mut y) = (streams(&gpu), gpu.upload(&[1])?, gpu.upload(&[1])?);
    slowly(&a, &mut x).and(slowly(&b, &mut y))?;
    let ends = [a.event()?, b.event()?];
    drop(b);
    gpu.synchronize()?;
    assert!(ends[0].is_done()? && ends[1].is_done()?);
    Ok(())
}
