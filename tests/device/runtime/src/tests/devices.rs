use warpsmith::{ErrorKind, Kernel, Launch, Queue, Result};

use super::*;

#[test]
fn each_listed_device_opens_or_says_why_not() -> Result<()> {
    let devices = warpsmith::devices(crate::MODULES);
    assert!(devices.last().is_some_and(|cpu| cpu.id == "cpu" && !cpu.is_gpu()));
    let unavailable = warpsmith::unavailable_drivers(crate::MODULES);
    for id in ["cuda", "hip"] {
        let has_device = devices.iter().any(|device| device.id.starts_with(id));
        assert_ne!(has_device, unavailable.iter().any(|driver| driver.id == id), "{id}");
    }
    for driver in unavailable {
        assert_refused(GpuBackend::open(&driver.id, crate::MODULES), ErrorKind::NoDevice, &[&driver.reason]);
    }
    for device in devices {
        let opened = GpuBackend::open(&device.id, crate::MODULES);
        match &device.unusable {
            Some(why) => drop(assert_refused(opened, ErrorKind::NoDevice, &[why])),
            None => {
                assert_eq!(*opened?.device(), device);
                assert!(
                    device.multiprocessors > 0
                        && [32, 64].contains(&device.warp_size)
                        && device.shared_bytes >= 32 << 10
                );
                assert!(device.memory_bytes >= Some(1 << 28), "{device:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn two_devices_take_turns_on_one_thread() -> Result<()> {
    let first = gpu();
    let both = [other_gpu(&first), first];
    let mut states = [0, 1].map(|n| {
        (both[n].stream().unwrap(), both[n].upload(&[n as u32 + 1]).unwrap(), both[n].zeros(1).unwrap())
    });
    for _ in 0..3 {
        states.iter_mut().try_for_each(|(stream, x, y)| mix(stream, 0, x, y))?;
    }
    assert_eq!([states[0].2.to_vec()?, states[1].2.to_vec()?], [[13], [26]]);
    Ok(())
}

#[test]
fn whatever_belongs_to_another_backend_is_refused() -> Result<()> {
    let gpu = gpu();
    let (other, [stream]) = (other_gpu(&gpu), streams(&gpu));
    let (mut ours, mut theirs, mut pinned) = (gpu.upload(&[1])?, other.upload(&[2])?, other.pinned(1)?);
    let kernel = kernels::give_up::load(&other)?;
    for result in [
        mix(&stream, 0, &theirs, &mut ours),
        mix(&stream, 0, &ours, &mut theirs.slice_mut(..)),
        stream.copy(&ours, &mut theirs),
        stream.copy(&ours, &mut pinned),
        stream.fill(&mut theirs, 0),
        stream.lend(&theirs).map(drop),
        gpu.record().copy(&theirs, &mut ours),
        // SAFETY: it is a safe kernel.
        unsafe { stream.launch(&kernel, Launch::over(1), &[warpsmith::Arg::buffer_mut(&mut ours)]) },
    ] {
        assert_refused(result, ErrorKind::InvalidArgument, &["of another `GpuBackend`"]);
    }
    assert_eq!([ours.to_vec()?, theirs.to_vec()?], [[1], [2]]);
    Ok(())
}

#[test]
fn a_kernel_tells_what_it_needs() -> Result<()> {
    let gpu = gpu();
    let (roomy, plain) = (kernels::roomy::load(&gpu)?, kernels::mix::load(&gpu)?);
    assert_eq!(
        [roomy.shared_bytes(), roomy.max_threads(), plain.max_threads(), plain.local_bytes()],
        [4000, 128, 1024, 0]
    );
    // Vulkan and Metal do not tell either number.
    let tells = gpu.is_gpu() && !gpu.device().arch.has_shaders();
    assert!(if tells { (8..64).contains(&plain.registers()) } else { plain.registers() == 0 });

    let most = gpu.device().shared_bytes - 4000;
    let blocks = |bytes| roomy.occupancy(Launch::blocks(1).shared_bytes(bytes));
    assert_eq!(blocks(most)?, 1);
    assert!(if tells { blocks(0)? >= 8 } else { blocks(0)? == 1 });
    assert_refused(
        blocks(most + 1),
        ErrorKind::InvalidLaunch,
        &["shared memory", &gpu.device().shared_bytes.to_string()],
    );
    Ok(())
}

#[test]
#[ignore = "it destroys the GPU's context, so it needs a GPU and a process of its own"]
fn a_lost_device_ends_every_wait_with_an_error() -> Result<()> {
    let gpu = gpu();
    assert!(gpu.is_gpu());
    let ([a, b], mut x, mut host) = (streams(&gpu), gpu.upload(&[1])?, gpu.pinned(1)?);
    slowly(&a, &mut x)?;
    b.copy(&x, &mut host)?;
    (0..20).try_for_each(|_| slowly(&b, &mut x))?;
    // SAFETY: this is a GPU.
    unsafe { kernels::fault(&b, Launch::over(1), 8) }?;
    assert_refused(pollster::block_on(b.event()?.into_future()), ErrorKind::DeviceLost, &["new process"]);
    assert_refused(x.to_vec(), ErrorKind::DeviceLost, &[]);
    assert_refused(a.zeros::<u8>(1).and_then(|_| gpu.synchronize()), ErrorKind::DeviceLost, &[]);
    Ok(())
}

/// Handles can be sent and shared.
const _: () = {
    use warpsmith::*;
    const fn both<T: Send + Sync + ?Sized>() {}
    both::<(GpuBackend, Stream, Event, Completion, Graph, KernelHandle, ModuleFile, Device, Error)>();
    both::<(Buffer<f32>, Pinned<f32>, SliceRef<f32>, SliceMut<f32>, dlpack::Export)>();
    both::<Slice<f32>>();
};
