//! Lists the AMD GPUs without opening them, and chooses one.

use std::cmp::Reverse;
use std::ffi::{CStr, c_int};

use warpsmith_image::{Arch, Capabilities, Gfx, Vendor};

use super::api::Api;
use super::sys::*;
use super::{Hip, misfit};
use crate::driver::opening::{Choice, Unavailable, Words, first_usable, ordinal};
use crate::trace::span;
use crate::{Device, Maker, Module, Result};

pub(crate) struct Gpu {
    pub ordinal: usize,
    pub device: Device,
    pub(super) api: &'static Api,
}

pub(crate) fn devices(modules: &[&'static Module]) -> Result<Vec<Device>, Unavailable> {
    let judged = |Gpu { device, .. }| Device { unusable: misfit(&device, modules), ..device };
    Ok(gpus()?.into_iter().map(judged).collect())
}

pub(crate) fn open(number: &str, modules: &[&'static Module]) -> Result<Choice, Unavailable> {
    let (ordinal, mut gpus) = (ordinal(number)?, gpus()?);
    span!(DEBUG, "open");
    // The numbers of AMD's architectures do not say which is faster.
    gpus.sort_by_key(|gpu| (Reverse(gpu.device.multiprocessors), gpu.ordinal));
    let open = |gpu: Gpu| {
        misfit(&gpu.device, modules).map_or_else(|| Hip::open(&gpu).map_err(|e| e.to_string()), Err)
    };
    first_usable(
        Words { driver: "hip", noun: "GPU", rank: "largest" },
        gpus,
        |gpu| &gpu.device,
        ordinal,
        open,
    )
}

/// At least one GPU, or why there is none.
fn gpus() -> Result<Vec<Gpu>, Unavailable> {
    // Every Ryzen with graphics has the kernel's driver, so that alone is no sign of a GPU that anybody wants to use.
    let api = super::api::get()?;
    let mut count = 0;
    // SAFETY: it writes one integer. The first call starts the runtime.
    let status = unsafe { (api.hipGetDeviceCount)(&mut count) };
    if status == hipErrorNoDevice || status == 0 && count == 0 {
        api.forget_failure();
        let is_hidden = ["HIP", "ROCR", "CUDA"]
            .iter()
            .any(|by| std::env::var_os(format!("{by}_VISIBLE_DEVICES")).is_some());
        let has_gpu = !is_hidden && std::path::Path::new("/dev/kfd").exists();
        let hint =
            if has_gpu { ". Run `rocminfo` to see whether this release of ROCm supports it" } else { "" };
        return Err(Unavailable::new(format!("the HIP runtime sees no GPU{hint}"), has_gpu));
    }
    super::api::check(api, status, "hipGetDeviceCount")
        .and_then(|()| (0..count).map(|ordinal| describe(api, ordinal)).collect())
        .map_err(|error| Unavailable::new(error.to_string(), true))
}

fn describe(api: &'static Api, ordinal: c_int) -> Result<Gpu> {
    let properties = api
        .properties(ordinal)
        .map_err(|status| super::api::error(api, status, "hipGetDevicePropertiesR0600"))?;
    let text = |bytes| CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy();
    let target = text(&properties.gcnArchName);
    // A feature that came after this release leaves code that does not state it usable.
    let is_known = |part: &&str| ["gfx", "sramecc", "xnack"].iter().any(|known| part.starts_with(known));
    let gfx = Gfx::parse(&Vec::from_iter(target.split(':').filter(is_known)).join(":"));
    let device = Device {
        id: format!("hip:{ordinal}"),
        name: text(&properties.name).into(),
        detail: format!("hip:{ordinal}, {target}"),
        arch: gfx.map_or(Arch::Generic(Vendor::Amd), Arch::Gfx),
        multiprocessors: properties.multiProcessorCount as usize,
        warp_size: properties.warpSize as usize,
        shared_bytes: properties.sharedMemPerBlock,
        memory_bytes: Some(properties.totalGlobalMem),
        is_cpu: false,
        maker: Maker::Amd,
        capabilities: Capabilities::ALL.iter().filter(|own| *own != crate::Capability::GridBarrier).collect(),
        unusable: gfx.is_none().then(|| format!("`{target}` is no AMD architecture that this release knows")),
    };
    Ok(Gpu { ordinal: ordinal as usize, device, api })
}
