//! Asks the CUDA driver and the HIP runtime which GPUs the build machine has.

use std::ffi::{CStr, c_int};

use warpsmith_drivers::cuda::sys::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
};
use warpsmith_drivers::{cuda, hip};
use warpsmith_image::{Arch, CudaVersion, Gfx, Sm};

use crate::cargo;

/// Their architectures. There are none without a driver, or when the program is for another machine.
pub fn gpus(with_nvidia: bool) -> Vec<Arch> {
    if cargo::unwatched_env("HOST") != cargo::unwatched_env("TARGET") {
        return Vec::new();
    }
    let nvidia = with_nvidia.then(ask).flatten().into_iter().flatten().map(Arch::Sm);
    nvidia.chain(ask_hip().into_iter().flatten().map(Arch::Gfx)).collect()
}

/// The kernel's own list would also have the graphics of every Ryzen, for which few want to wait.
fn ask_hip() -> Option<Vec<Gfx>> {
    let names = warpsmith_image::hsaco::rocm::runtime_libraries(cargo::env("ROCM_PATH").as_deref()).ok()?;
    // SAFETY: those are the runtime's names.
    let api = unsafe { hip::Api::open(&names) }.ok()?;
    let gpus = (0..).map_while(|ordinal| api.properties(ordinal).ok()).filter_map(|properties| {
        let name = CStr::from_bytes_until_nul(&properties.gcnArchName).ok()?.to_str().ok()?;
        Gfx::parse(name).map(|gfx| Gfx::new(gfx.id))
    });
    Some(gpus.collect())
}

/// The newest CUDA that the driver supports.
pub fn cuda_driver_version() -> Option<CudaVersion> {
    cuda::version().map(CudaVersion::from_driver)
}

fn ask() -> Option<Vec<Sm>> {
    let (api, succeeded) = (cuda::Api::get().ok()?, |status: c_int| (status == 0).then_some(()));
    // SAFETY: the flags must be 0.
    succeeded(unsafe { (api.cuInit)(0) })?;
    let gpus = (0..).map_while(|ordinal| {
        let (mut device, mut major, mut minor) = (0, 0, 0);
        // SAFETY: each writes one integer.
        unsafe {
            succeeded((api.cuDeviceGet)(&mut device, ordinal))?;
            succeeded((api.cuDeviceGetAttribute)(
                &mut major,
                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                device,
            ))?;
            succeeded((api.cuDeviceGetAttribute)(
                &mut minor,
                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                device,
            ))?;
        }
        Some(Sm::new(major.try_into().ok()?, minor.try_into().ok()?))
    });
    Some(gpus.collect())
}
