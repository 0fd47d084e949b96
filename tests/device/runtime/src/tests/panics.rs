use std::thread;

use warpsmith::{ErrorKind, Launch, Queue, Result};

use super::*;

fn give_up(on: &impl Queue, y: &mut Slice<u32>) -> Result<()> {
    kernels::give_up(on, Launch::over(1), y)
}

#[test]
fn every_way_to_wait_for_a_partial_result_reports_the_panic() -> Result<()> {
    type Wait = fn(&Stream, &warpsmith::Pinned<u32>) -> Result<()>;
    let waits: [Wait; 7] = [
        |stream, _| stream.synchronize(),
        |stream, _| stream.backend().synchronize(),
        |stream, _| stream.event()?.wait(),
        |stream, _| pollster::block_on(stream.event()?.into_future()),
        |stream, _| {
            let event = stream.event()?;
            std::iter::repeat_with(|| event.is_done())
                .find(|state| !matches!(state, Ok(false)))
                .unwrap()
                .map(drop)
        },
        |_, host| host.read().map(drop),
        |_, host| host.to_vec().map(drop),
    ];
    let gpu = gpu();
    let ([a, b], mut y, mut host) = (streams(&gpu), gpu.zeros(1)?, gpu.pinned(1)?);
    for wait in waits {
        let outcome = give_up(&a, &mut y).and_then(|()| b.copy(&y, &mut host)).and_then(|()| wait(&b, &host));
        assert_refused(outcome, ErrorKind::Panic, &["gave up"]);
        a.fill(&mut y, 3).and(b.copy(&y, &mut host)).and(wait(&b, &host))?;
        assert_eq!(*host.read()?, [3]);
    }
    Ok(())
}

#[test]
fn an_event_keeps_its_outcome_on_every_thread() -> Result<()> {
    let gpu = gpu();
    let ([stream], mut y) = (streams(&gpu), gpu.zeros(1)?);
    let before = stream.event()?;
    before.wait()?;
    let is_reported_late = give_up(&stream, &mut y).is_ok();
    let early = stream.event()?;
    assert_eq!(
        thread::scope(|scope| scope.spawn(|| gpu.synchronize()).join().unwrap()).is_err(),
        is_reported_late
    );
    let late = stream.event()?;
    for event in [early.clone(), late, early] {
        assert_eq!(thread::spawn(move || event.wait()).join().unwrap().is_err(), is_reported_late);
    }
    before.wait().and(stream.event()?.wait()).and(gpu.synchronize())
}

#[test]
fn a_thread_that_copies_a_partial_result_later_hears_of_the_panic() -> Result<()> {
    let gpu = gpu();
    let ([a, b], x, mut y) = (streams(&gpu), gpu.zeros(1)?, gpu.zeros(1)?);
    let is_reported_late = give_up(&a, &mut y).is_ok();
    assert_eq!(a.synchronize().is_err(), is_reported_late);
    let copy = |from| {
        let work =
            || b.zeros::<u32>(1).and_then(|mut to| b.copy(from, &mut to)).and_then(|()| b.event()?.wait());
        thread::scope(|scope| scope.spawn(work).join().unwrap())
    };
    assert_eq!([copy(&x).is_err(), copy(&y).is_err()], [false, is_reported_late]);
    Ok(())
}

#[test]
fn a_panic_in_a_graph_is_reported_at_each_replay() -> Result<()> {
    let gpu = gpu();
    let (mut y, recorder) = (gpu.zeros(1)?, gpu.record());
    give_up(&recorder, &mut y)?;
    let graph = recorder.finish()?;
    for _ in 0..2 {
        assert_refused(gpu.replay(&graph).and_then(|()| y.to_vec()), ErrorKind::Panic, &["gave up"]);
        gpu.synchronize()?;
    }
    Ok(())
}

#[test]
fn each_task_of_one_thread_hears_of_the_panic_on_its_own_stream() -> Result<()> {
    let gpu = gpu();
    let ([a, b], mut x, mut y) = (streams(&gpu), gpu.zeros(1)?, gpu.zeros(1)?);
    let is_reported_late = give_up(&a, &mut x).is_ok();
    b.copy(&x, &mut y)?;
    assert_eq!(b.event()?.wait().is_err(), is_reported_late);
    assert_eq!(a.event()?.wait().is_err(), is_reported_late);
    a.synchronize().and(b.synchronize())
}

#[test]
fn doubt_spreads_to_what_is_made_of_a_partial_result() -> Result<()> {
    let gpu = gpu();
    let (mut x, mut y) = (gpu.zeros(1)?, gpu.zeros(1)?);
    let is_reported_late = give_up(&gpu, &mut x).is_ok();
    assert_eq!(gpu.synchronize().is_err(), is_reported_late);
    thread::scope(|scope| scope.spawn(|| mix(&gpu, 0, &x, &mut y)).join().unwrap())?;
    assert_eq!(thread::spawn(move || y.to_vec()).join().unwrap().is_err(), is_reported_late);
    Ok(())
}

#[test]
fn a_program_that_never_waits_releases_its_tensors_and_hears_of_the_panic() -> Result<()> {
    if test_support::is_skipped_unless(
        !gpu().device().arch.has_shaders(),
        "memory that other libraries can share",
    ) {
        return Ok(());
    }
    let (gpu, library) = (gpu(), gpu());
    let ([stream], mut y) = (streams(&gpu), gpu.zeros(1)?);
    let tensor = library.default_stream().export(library.upload(&[1u32])?)?.into_versioned();
    // SAFETY: the tensor is ours, and ready.
    let (x, _) = unsafe { stream.import(tensor) }?;
    let is_reported_late = give_up(&stream, &mut y).is_ok();
    mix(&stream, 0, &x, &mut y)?;
    drop(x);
    let start = std::time::Instant::now();
    while library.memory()?.used_bytes > 0 {
        assert!(start.elapsed().as_secs() < 20, "the tensor is never released");
        drop(stream.allocate::<u8>(1)?);
    }
    assert_eq!(stream.export(y).is_err(), is_reported_late);
    Ok(())
}
