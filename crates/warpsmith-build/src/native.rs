//! Asks the CUDA driver which GPUs the build machine has.

use std::ffi::{c_int, c_uint};

use libloading::Library;
use warpsmith_image::Sm;

use crate::cargo;

/// Their architectures. There are none without a driver, or when the program is for another machine.
pub fn gpus() -> Vec<Sm> {
    if cargo::unwatched_env("HOST") != cargo::unwatched_env("TARGET") {
        return Vec::new();
    }
    ask().unwrap_or_default()
}

fn ask() -> Option<Vec<Sm>> {
    const MAJOR: c_int = 75;
    const MINOR: c_int = 76;
    let succeeded = |status: c_int| (status == 0).then_some(());
    // SAFETY: these are the driver's documented signatures. It stays loaded, because it starts threads.
    unsafe {
        let driver = Box::leak(Box::new(
            Library::new(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok()?,
        ));
        let init = driver.get::<unsafe extern "system" fn(c_uint) -> c_int>("cuInit").ok()?;
        let get = driver.get::<unsafe extern "system" fn(*mut c_int, c_int) -> c_int>("cuDeviceGet").ok()?;
        let attribute = driver
            .get::<unsafe extern "system" fn(*mut c_int, c_int, c_int) -> c_int>("cuDeviceGetAttribute")
            .ok()?;
        succeeded(init(0))?;
        let gpus = (0..).map_while(|ordinal| {
            let (mut device, mut major, mut minor) = (0, 0, 0);
            succeeded(get(&mut device, ordinal))?;
            succeeded(attribute(&mut major, MAJOR, device))?;
            succeeded(attribute(&mut minor, MINOR, device))?;
            Some(Sm::new(major.try_into().ok()?, minor.try_into().ok()?))
        });
        Some(gpus.collect())
    }
}
