//! Lists the NVIDIA GPUs without opening them, and chooses one.

use std::cmp::Reverse;
use std::ffi::{CStr, c_int};

use warpsmith_image::{Arch, Capabilities, CudaDevice, CudaVersion, Sm, select};

use super::Cuda;
use super::api::{self, Api, cu};
use super::sys::*;
use crate::driver::opening::{Choice, Unavailable, Words, first_usable, ordinal};
use crate::trace::span;
use crate::{Device, Maker, Module, Result};

pub(crate) struct Gpu {
    pub ordinal: usize,
    pub device: Device,
    pub target: CudaDevice,
    pub(super) api: &'static Api,
    pub(super) handle: c_int,
    pub(super) has_pools: bool,
}

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    Ok(gpus()?.into_iter().map(|gpu| Device { unusable: misfit(&gpu, modules), ..gpu.device }).collect())
}

pub(crate) fn open(number: &str, modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    span!(DEBUG, "open");
    let (ordinal, mut gpus) = (ordinal(number)?, gpus()?);
    gpus.sort_by_key(|gpu| (Reverse((gpu.target.capability, gpu.device.multiprocessors)), gpu.ordinal));
    let open =
        |gpu: Gpu| misfit(&gpu, modules).map_or_else(|| Cuda::open(&gpu).map_err(|e| e.to_string()), Err);
    let words = Words { driver: "cuda", noun: "GPU", rank: "newest and largest" };
    first_usable(words, gpus, |gpu| &gpu.device, ordinal, open)
}

/// Why `gpu` cannot run `modules`.
fn misfit(gpu: &Gpu, modules: &[&'static Module]) -> Option<String> {
    // A file that states a minimum expects to be absent on older GPUs.
    let is_needed =
        |module: &&&Module| module.min_arch().is_none_or(|sm| sm.ptx_runs_on(gpu.target.capability));
    let lacking = modules.iter().filter(is_needed).find_map(|module| select(module, None, gpu.target).err());
    gpu.device.unusable.clone().or(lacking.map(|why| why.to_string()))
}

/// At least one GPU, or why there is none.
fn gpus() -> Result<Vec<Gpu>, Unavailable> {
    let has_kernel_driver = || std::path::Path::new("/proc/driver/nvidia/gpus").exists();
    let api = Api::get().map_err(|why| Unavailable::new(why, has_kernel_driver()))?;
    let no_device = || Unavailable::because("the CUDA driver sees no GPU");
    // SAFETY: the flags must be 0, and it may be called again.
    let gpus = match unsafe { (api.cuInit)(0) } {
        CUDA_ERROR_NO_DEVICE => return Err(no_device()),
        CUDA_ERROR_STUB_LIBRARY => {
            let why = format!(
                "{} is the toolkit's stub and not a driver. Take its folder off the library path",
                api::LIBRARY
            );
            return Err(Unavailable { why, has_gpu: has_kernel_driver(), has_fix: true });
        }
        status => super::api::check(api, status, "cuInit").and_then(|()| list(api)),
    };
    match gpus {
        Ok(gpus) if gpus.is_empty() => Err(no_device()),
        Ok(gpus) => Ok(gpus),
        Err(error) => Err(Unavailable::new(error.to_string(), true)),
    }
}

fn list(api: &'static Api) -> Result<Vec<Gpu>> {
    let (mut count, mut version) = (0, 0);
    // SAFETY: each writes one integer.
    unsafe {
        cu!(api, cuDeviceGetCount(&mut count))?;
        cu!(api, cuDriverGetVersion(&mut version))?;
    }
    let driver = CudaVersion::from_driver(version);
    let describe = |ordinal: c_int| {
        let (mut handle, mut name, mut memory_bytes) = (0, [0u8; 256], 0);
        // SAFETY: the ordinal exists, and the name's last byte stays zero.
        unsafe {
            cu!(api, cuDeviceGet(&mut handle, ordinal))?;
            cu!(api, cuDeviceGetName(name.as_mut_ptr().cast(), 255, handle))?;
            cu!(api, cuDeviceTotalMem_v2(&mut memory_bytes, handle))?;
        }
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { cu!(api, cuDeviceGetAttribute(&mut value, which, handle)) }.map(|()| value)
        };
        let capability = Sm::new(
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
            attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
        );
        let unusable = if attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE)? == CU_COMPUTEMODE_PROHIBITED {
            Some("its compute mode is PROHIBITED. An administrator can change that with nvidia-smi".into())
        } else if attribute(CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING)? == 0 {
            Some("it shares no address space with the host. Build a 64-bit program".into())
        } else {
            None
        };
        let device = Device {
            is_cpu: false,
            maker: Maker::Nvidia,
            capabilities: Capabilities::ALL,
            id: format!("cuda:{ordinal}"),
            name: CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into(),
            detail: format!("cuda:{ordinal}, {capability}"),
            arch: Arch::Sm(capability),
            multiprocessors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            warp_size: 32,
            shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)? as usize,
            memory_bytes: Some(memory_bytes),
            unusable,
        };
        // An older driver refuses the question.
        let has_pools = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED).is_ok_and(|has| has != 0);
        let target = CudaDevice { capability, driver };
        Ok(Gpu { ordinal: ordinal as usize, device, target, api, handle, has_pools })
    };
    (0..count).map(describe).collect()
}
