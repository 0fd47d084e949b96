use std::thread;

use rayon::prelude::*;
use warpsmith::{ErrorKind, Graph, Launch, Queue, Result};

use super::*;
use crate::kernels::mixed;
use crate::native::words::mix_words;

#[test]
fn inputs_are_written_and_outputs_read_between_replays() -> Result<()> {
    if test_support::is_skipped_unless(!gpu().device().arch.has_shaders(), "kernels in C") {
        return Ok(());
    }
    let gpu = gpu();
    let ([a, b], mut input, mut output) = (streams(&gpu), gpu.zeros(2)?, gpu.upload(&[8; 2])?);
    let recorder = gpu.record();
    let mut scratch = recorder.zeros(2)?;
    mix(&recorder, 1, &input, &mut scratch)?;
    slowly(&recorder, &mut scratch)?;
    recorder.copy(&scratch, &mut output)?;
    // SAFETY: both have two elements.
    unsafe { mix_words(&recorder, Launch::over(2), 5, &input, &mut output, 2) }?;
    drop(scratch);
    let graph = recorder.finish()?;
    assert_eq!(output.to_vec()?, [8; 2], "recording runs nothing");
    for (step, stream) in (1..).zip([&a, &b, &gpu.default_stream(), &a]) {
        input.copy_from(&[step, 0])?;
        stream.replay(&graph)?;
        b.fill(&mut input, 77)?;
        assert_eq!(output.to_vec()?, [mixed(5, step, slow(step + 1)), mixed(5, 0, slow(1))]);
    }
    Ok(())
}

#[test]
fn a_graph_keeps_its_buffers_and_may_be_dropped_while_it_runs() -> Result<()> {
    let gpu = gpu();
    let ([stream], x, mut y, recorder) = (streams(&gpu), gpu.upload(&[6; 100])?, gpu.zeros(1)?, gpu.record());
    slowly(&recorder, &mut y)?;
    recorder.copy(&x.slice(99..), &mut y)?;
    let graph = recorder.finish()?;
    drop(x);
    let other = gpu.upload(&[0u32; 100])?;
    assert_eq!(gpu.memory()?.used_bytes, 804);
    stream.replay(&graph)?;
    drop((graph, other));
    let _in_its_place = [gpu.zeros::<u32>(100)?, gpu.zeros(100)?];
    assert_eq!((y.to_vec()?, gpu.memory()?.used_bytes), (vec![6], 804));
    Ok(())
}

#[test]
fn a_refused_call_adds_nothing_and_graphs_nest() -> Result<()> {
    let (gpu, other) = (gpu(), gpu());
    let (x, mut y, inner) = (gpu.upload(&[1])?, gpu.zeros(1)?, gpu.record());
    assert_refused(
        kernels::mix(&inner, Launch::blocks(1).threads(1025), 0, &x, &mut y),
        ErrorKind::InvalidLaunch,
        &["1025", "1024"],
    );
    assert_refused(mix(&inner, 0, &other.zeros(1)?, &mut y), ErrorKind::InvalidArgument, &["`x`", "another"]);
    kernels::mix(&inner, Launch::over(0), 9, &x, &mut y.slice_mut(..0))?;
    mix(&inner, 0, &x, &mut y)?;
    let (inner, outer) = (inner.finish()?, gpu.record());
    outer.replay(&inner).and(outer.replay(&gpu.record().finish()?)).and(outer.replay(&inner))?;
    assert_refused(other.replay(&inner), ErrorKind::InvalidArgument, &["a graph of another"]);
    drop((inner, x));
    gpu.replay(&outer.finish()?)?;
    assert_eq!(y.to_vec()?, [4]);
    Ok(())
}

#[test]
fn a_graph_does_not_touch_pinned_memory_that_the_host_is_using() -> Result<()> {
    let gpu = gpu();
    let (mut input, mut output, mut x, recorder) =
        (gpu.pinned(1)?, gpu.pinned(1)?, gpu.zeros(1)?, gpu.record());
    recorder.copy(&input, &mut x).and(slowly(&recorder, &mut x)).and(recorder.copy(&x, &mut output))?;
    let graph = recorder.finish()?;
    for step in 1..3 {
        let mut writing = input.write()?;
        writing[0] = step;
        assert_refused(gpu.replay(&graph), ErrorKind::InvalidArgument, &["pinned", "Drop"]);
        drop(writing);
        let reading_the_input = input.read()?;
        gpu.replay(&graph)?;
        let result = output.read()?;
        assert_eq!([reading_the_input[0], result[0]], [step, slow(step)]);
        assert_refused(gpu.replay(&graph), ErrorKind::InvalidArgument, &["pinned"]);
    }
    Ok(())
}

/// A graph that adds to every element of `y` in two steps, so that a whole replay leaves them equal.
fn in_two_steps(gpu: &GpuBackend, y: &mut Slice<u32>) -> Result<Graph> {
    let (ones, recorder) = (gpu.upload(&vec![1; y.len() / 2])?, gpu.record());
    y.chunks_mut(ones.len()).try_for_each(|mut half| mix(&recorder, 0, &ones, &mut half))?;
    recorder.finish()
}

#[test]
fn threads_that_read_during_replays_see_whole_ones() -> Result<()> {
    let gpu = gpu();
    let (streams, mut y) = (streams::<4>(&gpu), gpu.zeros(2000)?);
    let (graph, y) = (&in_two_steps(&gpu, &mut y)?, &y);
    let work = |(n, stream): (usize, &Stream)| -> Result<()> {
        let mut copy = stream.allocate(y.len())?;
        for _ in 0..200 {
            if n < 2 {
                stream.replay(graph)?
            } else {
                stream.copy(y, &mut copy)?
            }
            let seen = if n == 2 { copy.to_vec()? } else { y.to_vec()? };
            assert!(seen.iter().all(|value| *value == seen[0]));
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads = Vec::from_iter(streams.iter().enumerate().map(|job| scope.spawn(move || work(job))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })?;
    assert_eq!(y.to_vec()?[0], (0..400).fold(0, |y, _| mixed(0, 1, y)));
    Ok(())
}

#[test]
fn rayons_own_threads_can_replay_and_launch() -> Result<()> {
    let (gpu, len) = (gpu(), 1 << 14);
    let mut y = gpu.zeros(len)?;
    let graph = in_two_steps(&gpu, &mut y)?;
    (0..200)
        .into_par_iter()
        .try_for_each(|_| gpu.replay(&graph).and_then(|()| mix(&gpu, 0, &y, &mut gpu.zeros(len)?)))?;
    assert_eq!(y.to_vec()?, vec![(0..200).fold(0, |y, _| mixed(0, 1, y)); len]);
    Ok(())
}
