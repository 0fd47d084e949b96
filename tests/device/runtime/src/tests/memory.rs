use warpsmith::{ErrorKind, Queue, Result};

use super::*;

#[test]
fn the_host_waits_for_pinned_memory_in_both_directions() -> Result<()> {
    let gpu = gpu();
    let ([stream], mut host, mut x) = (streams(&gpu), gpu.pinned(2)?, gpu.zeros(2)?);
    assert_eq!(*host.read()?, [0, 0]);
    host.write()?.copy_from_slice(&[1, 2]);
    slowly(&stream, &mut x)?;
    stream.copy(&host, &mut x)?;
    host.write()?.fill(9);
    slowly(&stream, &mut x)?;
    gpu.copy(&x.slice(1..), &mut host.slice_mut(..1))?;
    assert_eq!(*host.read()?, [slow(2), 9]);
    assert!(gpu.pinned::<f32>(0)?.write()?.is_empty());
    Ok(())
}

#[test]
fn a_pinned_buffer_waits_for_no_later_work() -> Result<()> {
    let gpu = gpu();
    if ran_alone(&gpu) {
        return Ok(());
    }
    let ([stream], mut host, mut x) = (streams(&gpu), gpu.pinned(1)?, gpu.upload(&[5])?);
    stream.copy(&x, &mut host)?;
    (0..20).try_for_each(|_| slowly(&stream, &mut x))?;
    let end = stream.event()?;
    assert_eq!(*host.read()?, [5]);
    assert_got_ahead(&gpu, !end.is_done()?);
    Ok(())
}

#[test]
fn kernels_use_pinned_memory_which_may_be_dropped_at_once() -> Result<()> {
    let gpu = gpu();
    let ([stream], mut input, mut output) = (streams(&gpu), gpu.pinned(1)?, gpu.pinned(1)?);
    input.copy_from(&[4])?;
    slowly(&stream, &mut output)?;
    mix(&stream, 0, &input, &mut output)?;
    drop(input);
    assert_eq!(output.to_vec()?, [kernels::mixed(0, 4, slow(0))]);
    Ok(())
}

#[test]
fn large_slices_make_the_round_trip_in_order() -> Result<()> {
    let gpu = gpu();
    let [stream] = streams(&gpu);
    for len in [(2 << 20) - 1, 2 << 20, (9 << 20) + 3] {
        let data = Vec::from_iter((0..len as u32).map(|i| i.wrapping_mul(2_654_435_761)));
        let mut x = stream.zeros(len + 1)?;
        slowly(&stream, &mut x.slice_mut(..2))?;
        x.slice_mut(1..).copy_from(&data)?;
        slowly(&gpu, &mut x.slice_mut(len..))?;
        let back = x.to_vec()?;
        assert_eq!([back[0], back[len]], [slow(0), slow(data[len - 1])]);
        assert!(back[1..len] == data[..len - 1]);
    }
    Ok(())
}

#[test]
fn memory_is_counted_reused_and_given_back() -> Result<()> {
    let (gpu, bytes) = (gpu(), 64 << 20);
    let [stream] = streams(&gpu);
    let kept = stream.zeros::<u32>(10)?;
    for _ in 0..100 {
        let buffer = stream.allocate::<u8>(bytes)?;
        assert_eq!(gpu.memory()?.used_bytes, buffer.len() + 40);
    }
    let memory = gpu.memory()?;
    assert!(memory.used_bytes == 40 && memory.reserved_bytes <= 3 * bytes, "{memory:?}");
    drop(kept);
    gpu.trim_memory()?;
    // The constants of a module of shaders keep one piece of the pool.
    let most = if gpu.device().arch.has_shaders() { bytes - 1 } else { 0 };
    assert!(gpu.memory()?.reserved_bytes <= most);
    Ok(())
}

#[test]
fn out_of_memory_names_the_sizes_and_the_backend_goes_on() -> Result<()> {
    let gpu = gpu();
    let (mut x, total) = (gpu.upload(&[1])?, gpu.device().memory_bytes.unwrap());
    slowly(&gpu, &mut x)?;
    let free = gpu.memory()?.free_bytes.map_or(String::new(), |_| format!("of its {total} are free"));
    let parts = ["1125899906842624 bytes", &free, "hold 4", "Drop buffers"];
    assert_refused(gpu.zeros::<u8>(1 << 50), ErrorKind::OutOfMemory, &parts);
    assert_refused(gpu.pinned::<u8>(1 << 50), ErrorKind::OutOfMemory, &["1125899906842624 bytes", "pin"]);
    assert_eq!((x.to_vec()?, gpu.zeros::<u8>(1)?.to_vec()?), (vec![slow(1)], vec![0]));
    Ok(())
}

#[test]
#[ignore = "it fills the GPU, so it needs one and a process of its own"]
fn a_full_device_recovers_and_memory_that_is_still_in_use_is_waited_for() -> Result<()> {
    let gpu = gpu();
    assert!(gpu.is_gpu());
    let ([a, b], len) = (streams(&gpu), gpu.memory()?.free_bytes.unwrap() / 4 * 3 / 5);
    let mut first = a.allocate::<u32>(len)?;
    assert_refused(b.allocate::<u32>(len), ErrorKind::OutOfMemory, &[&format!("hold {}", 4 * len)]);
    let (mut left, mut right) = first.split_at_mut(1);
    slowly(&a, &mut left).and(slowly(&b, &mut right.slice_mut(..1)))?;
    drop(first);
    let mut second = gpu.allocate::<u32>(len)?;
    gpu.fill(&mut second.slice_mut(..2), 3)?;
    assert_eq!(second.slice(..2).to_vec()?, [3; 2]);
    Ok(())
}
